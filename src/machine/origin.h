/* Locates Hyla's installed files, relative to the directory of a loaded Hyla library. */
#ifndef SRC_MACHINE_ORIGIN_H
#define SRC_MACHINE_ORIGIN_H

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

/* The suffix is the major number of HYLA_VERSION. */
#define HYLA_SONAME "libhyla.so.0"
#define HYLA_LAPACK_SONAME "libhyla_lapack.so.0"
#define HYLA_SCALAPACK_SONAME "libhyla_scalapack.so.0"

/* Writes to `path` the path of `name` in the directory of the shared library that contains
   `address`. Returns false on failure. The dynamic loader records that directory at load time, so a
   later chdir has no effect. */
static inline bool get_sibling_path(const void *address, const char *name, char path[PATH_MAX])
{
    Dl_info library;
    char directory[PATH_MAX];
    void *handle =
        dladdr(address, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return false;
    const bool found = dlinfo(handle, RTLD_DI_ORIGIN, directory) == 0;
    dlclose(handle);
    return found && snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX;
}

#endif
