/* Finding and opening the shared libraries that hold the host's BLAS and LAPACK. */
#ifndef KERNELS_HOST_LOADER_H
#define KERNELS_HOST_LOADER_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_HOST_LIBRARIES = 8 };

struct library_set {
    int count;
    void *handles[MAX_HOST_LIBRARIES];
    char files[1024]; /* their paths, for messages */
};

/* Opens the libraries that `choice`, a value of HYLA_HOST_BLAS, names. On failure it returns false
   and writes a message of at most `size` bytes to `reason`. */
bool load_libraries(const char *choice, struct library_set *libraries, char *reason, size_t size);

/* Returns the symbol's address in the first library that defines it, or NULL. */
void *find_symbol(const struct library_set *libraries, const char *name);

/* Identifies the libraries' vendor and version, for host_describe and the rate estimates. */
void identify_library(const struct library_set *libraries);

#endif
