/* Loads the host BLAS and LAPACK library that HYLA_HOST_BLAS selects. */
#ifndef SRC_MACHINE_HOST_LIBRARY_H
#define SRC_MACHINE_HOST_LIBRARY_H

#include "kernels/host/host.h"
#include "kernels/host/thread_limit.h"

/* Loads the library unless it is already loaded. On failure, returns false and writes at most
   `size` bytes to `reason`. Thread-safe, and preserves errno. */
bool host_open_with_reason(char *reason, size_t size);

/* Updates the library's thread limit, and loads the library if necessary. Returns false on
   failure. */
static inline bool host_open(void)
{
    limit_host_library_threads();
    return host_is_loaded || host_open_with_reason(NULL, 0);
}

#endif
