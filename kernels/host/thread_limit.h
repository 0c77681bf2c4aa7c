/* How many threads the program lets one host kernel use. HYLA_NUM_THREADS decides if it is set.
   Otherwise Hyla follows the program's BLAS libraries, which already interpret OMP_NUM_THREADS,
   their own variables, threadpoolctl and calls such as openblas_set_num_threads. */
#ifndef KERNELS_HOST_THREAD_LIMIT_H
#define KERNELS_HOST_THREAD_LIMIT_H

#include "kernels/host/loader.h"

#include <stdatomic.h>

/* The value of HYLA_NUM_THREADS, or 0 for auto. */
extern atomic_int requested_thread_count;

/* Each returns INT_MAX if there is no limit. Launchers set OMP_NUM_THREADS=1 by default, and one
   core cannot saturate a GPU's link, so only HYLA_NUM_THREADS limits copies. */
int get_compute_thread_limit(void);
int get_copy_thread_limit(void);

/* Registers the BLAS libraries that are loaded now as the program's. They stay loaded. */
void find_program_blas_libraries(void);

typedef int thread_count_getter(void);

/* Registers Hyla's host library, which was opened after find_program_blas_libraries. Returns the
   library's function that gives its thread count, or NULL. */
thread_count_getter *register_host_library(const struct library_set *libraries);

/* Applies the compute limit to Hyla's host library, unless that is one of the program's. It makes
   no system call while the limit stays the same. */
void limit_host_library_threads(void);

#endif
