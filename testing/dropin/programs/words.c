/* With LIBRARY, a routine that records its arguments, to be aliased under any name. Otherwise a
   program that calls each name with the arguments 101, 102..., and prints the name and the number
   of arguments that the routine received. Six hidden string lengths must follow those arguments, or
   four for the longest lists. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { WORDS = 33, FIRST = 101 };
#define EIGHT(_, i) _(i##0), _(i##1), _(i##2), _(i##3), _(i##4), _(i##5), _(i##6), _(i##7)
#define OCTALS(_) EIGHT(_, 00), EIGHT(_, 01), EIGHT(_, 02), EIGHT(_, 03), _(040)
#define PARAMETER(i) uintptr_t word##i

extern uintptr_t recorded_arguments[WORDS];
typedef void routine(OCTALS(PARAMETER));

#ifdef LIBRARY
#define NAME(i) word##i
uintptr_t recorded_arguments[WORDS];
routine keep;

void keep(OCTALS(PARAMETER))
{
    memcpy(recorded_arguments, (const uintptr_t[]){OCTALS(NAME)}, sizeof recorded_arguments);
}
#else
#define VALUE(i) (FIRST + (i))

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        routine *function;
        const void *address = dlsym(RTLD_DEFAULT, argv[i]);
        if (!address)
            return 1;
        memcpy(&function, &address, sizeof address);
        memset(recorded_arguments, 0, sizeof recorded_arguments);
        function(OCTALS(VALUE));
        uintptr_t count = 0;
        while (count < WORDS && recorded_arguments[count] == FIRST + count)
            count++;
        for (uintptr_t length = count; length < count + 6 && length < WORDS; length++)
            if (recorded_arguments[length] != 1)
                return 2;
        printf("%s %d\n", argv[i], (int)count);
    }
    return 0;
}
#endif
