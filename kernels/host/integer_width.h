/* Detection of BLAS libraries that have 64-bit integers under the standard symbol names. */
#ifndef KERNELS_HOST_INTEGER_WIDTH_H
#define KERNELS_HOST_INTEGER_WIDTH_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Tests the library with the dlopen handle `library` by calling isamax. An LP64 library reads n as
   1, and an ILP64 library reads a negative n and returns 0. */
static inline bool is_ilp64_library(void *library)
{
    int (*isamax)(const int64_t *n, const float *x, const int64_t *incx);
    const void *address = dlsym(library, "isamax_");
    memcpy(&isamax, &address, sizeof address);
    return address && isamax(&(int64_t){1 - (INT64_C(1) << 32)}, &(float){1}, &(int64_t){1}) == 0;
}

#endif
