/* The host back end: a BLAS and LAPACK, opened when first needed, and Hyla's own CPU panels. */
#ifndef KERNELS_HOST_HOST_H
#define KERNELS_HOST_HOST_H

#include "kernels/kernel.h"

#include <stdatomic.h>

/* Opens the library that `choice`, a value of HYLA_HOST_BLAS, names. On failure it returns false
   and writes a message to `reason`. One thread at a time may call it, until it has succeeded.
   Before that, only host_get_thread_count and host_estimate_gflops may be called. */
bool host_load(const char *choice, char *reason, size_t size);
extern atomic_bool host_is_loaded;

/* Returns the address of a symbol of the loaded library, or NULL. */
void *host_find_symbol(const char *name);

/* Writes the library's version, CPU kernel, thread count and file names to `text`. */
void host_describe(char *text, size_t size);

/* Returns the number of threads that the library uses, or the core count before it is loaded. */
int host_get_thread_count(void);

/* Estimates the library's GEMM rate on the cores that this process may use. */
double host_estimate_gflops(enum type type);

#endif
