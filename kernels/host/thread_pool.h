/* The host's thread pool. Its workers start at first use and sleep when idle. */
#ifndef KERNELS_HOST_THREAD_POOL_H
#define KERNELS_HOST_THREAD_POOL_H

#include <stdint.h>

/* Returns count_cores(), cached at the first call. */
int thread_pool_count_cores(void);

/* Calls body(item, context) for each item in 0 .. count - 1, on the calling thread and the idle
   workers, and returns when all have finished. Several threads may call at once. If the workers are
   idle, calls with the same `count` give each worker the same items, whose data is then still in
   its cache. */
void thread_pool_run(int64_t count, void (*body)(int64_t item, void *context), void *context);

/* As thread_pool_run, for items that only move data. It obeys the thread limit for copies. */
void thread_pool_run_copy(int64_t count, void (*body)(int64_t item, void *context), void *context);

/* Returns the maximum number of threads that work on one call. It ignores the limits of
   thread_limit.h, so a kernel that partitions its work by this number gives the same bits under any
   limit. */
int thread_pool_get_size(void);

/* Returns a number below thread_pool_get_size() that is unique among the threads of one call. */
int thread_pool_get_thread_id(void);

#endif
