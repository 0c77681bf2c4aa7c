/* The location of Hyla's cache files. */
#ifndef KERNELS_BASE_CACHE_DIRECTORY_H
#define KERNELS_BASE_CACHE_DIRECTORY_H

#include <stdbool.h>
#include <stddef.h>

/* Creates hyla/NAME in the user's cache directory and stores its path in `path`. Returns false if
   there is no writable cache directory whose path fits in `size` bytes. */
bool create_cache_directory(const char *name, char *path, size_t size);

#endif
