/* Opens each module on the command line with RTLD_LOCAL, as an interpreter would, and prints the
   result of its `use`. It closes the last module and any that is named again next, which may unload
   their libraries. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *module = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        void *address = module ? dlsym(module, "use") : NULL;
        if (!address) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        int (*use)(void);
        memcpy(&use, &address, sizeof address);
        printf("%d ", use());
        if (i + 1 == argc || strcmp(argv[i], argv[i + 1]) == 0)
            dlclose(module);
    }
    return 0;
}
