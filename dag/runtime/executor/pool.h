/* Memory pools, which cache allocations between calls: one pool for each device, and one for pinned
   memory. Graphs acquire entire allocations, and release them only when no job uses them. All
   functions are thread-safe. */
#ifndef DAG_RUNTIME_EXECUTOR_POOL_H
#define DAG_RUNTIME_EXECUTOR_POOL_H

#include "kernels/backend.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct device;

struct allocation {
    void *memory;
    int64_t bytes;
    struct device *device; /* whose back end allocated the memory */
    double expires_at;     /* while idle: the get_monotonic_seconds() from which it may be freed */
    TAILQ_ENTRY(allocation) link;
};

struct pool {
    enum memory_kind residence;
    pthread_mutex_t lock;
    TAILQ_HEAD(allocations, allocation) idle; /* the most recently used first */
    int64_t allocated_bytes, in_use_bytes, peak_in_use_bytes;
    _Atomic int64_t reserved_bytes; /* reserved by calls, but not yet acquired */
    atomic_int reservation_count;   /* the number of calls that have a reservation */
    bool is_simulated;              /* excluded from the statistics */
};

extern struct pool pinned_pool;

/* pool_create returns NULL when out of memory. No allocation may be in use when pool_free is
   called. */
struct pool *pool_create(enum memory_kind residence);
void pool_free(struct pool *pool);

/* Returns an idle allocation of `bytes` to `max_bytes` bytes, or else a new one, or NULL. A
   device's pool stays within `capacity`; the pinned pool exceeds it only if all its allocations are
   in use. With `keep_idle`, idle allocations are freed only when necessary, since freeing
   synchronizes the GPU. */
struct allocation *pool_acquire(struct pool *pool, struct device *device, int64_t bytes,
                                int64_t max_bytes, int64_t capacity, bool keep_idle);
/* Makes `allocation` idle. The pool frees it after a timeout, unless it is acquired again. */
void pool_release(struct pool *pool, struct allocation *allocation);

/* Frees idle allocations, oldest first, until the pool holds at most `bytes` or has none idle. */
void pool_trim(struct pool *pool, int64_t bytes);

/* Frees the device's idle allocations that have expired, unless a call has a reservation in the
   pool. Returns the earliest expires_at of the remaining ones, or INFINITY if there is none. */
double pool_free_expired(struct pool *pool, const struct device *device);

/* Reads both counters under the pool's lock. */
void pool_get_usage(struct pool *pool, int64_t *allocated_bytes, int64_t *in_use_bytes);

#endif
