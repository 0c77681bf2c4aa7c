#include "dag/runtime/executor/pool.h"

#include "dag/device.h"
#include "dag/runtime/executor/dispatcher.h"
#include "dag/statistics.h"
#include "kernels/base/binding.h"
#include "kernels/base/clock.h"

#include <inttypes.h>
#include <math.h>

/* The seconds after which an idle allocation is freed. On an H200, allocating device memory again
   adds 0.5 ms to a getrf of order 8192, and pinning again adds 48 ms to its 32 ms. */
static const double DEVICE_IDLE_TIMEOUT = 2, PINNED_IDLE_TIMEOUT = 10;

struct pool pinned_pool = {MEMORY_PINNED, PTHREAD_MUTEX_INITIALIZER,
                           .idle = TAILQ_HEAD_INITIALIZER(pinned_pool.idle)};

struct pool *pool_create(enum memory_kind residence)
{
    struct pool *pool = malloc(sizeof *pool);
    if (pool)
        *pool = (struct pool){residence, PTHREAD_MUTEX_INITIALIZER,
                              .idle = TAILQ_HEAD_INITIALIZER(pool->idle)};
    return pool;
}

void pool_free(struct pool *pool)
{
    if (pool)
        pool_trim(pool, 0);
    free(pool);
}

static void update_allocated_bytes(struct pool *pool, int64_t change)
{
    const bool pinned = pool->residence == MEMORY_PINNED;
    pool->allocated_bytes += change;
    if (pool->is_simulated)
        return;
    statistics_add(pinned ? HYLA_COUNT_PINNED_BYTES : HYLA_COUNT_DEVICE_BYTES, change);
    if (!pinned && change > 0)
        statistics_update_peak(pool->allocated_bytes);
}

static void free_idle_allocation(struct pool *pool, struct allocation *allocation)
{
    const struct device *device = allocation->device;
    TAILQ_REMOVE(&pool->idle, allocation, link);
    if (pool->residence == MEMORY_PINNED)
        device->backend->release_pinned(device->context, allocation->memory);
    else
        device->backend->release(device->context, allocation->memory);
    update_allocated_bytes(pool, -allocation->bytes);
    free(allocation);
}

static void trim_idle_allocations(struct pool *pool, int64_t bytes)
{
    struct allocation *oldest = TAILQ_LAST(&pool->idle, allocations);
    for (struct allocation *newer; oldest && pool->allocated_bytes > bytes; oldest = newer) {
        newer = TAILQ_PREV(oldest, allocations, link);
        free_idle_allocation(pool, oldest);
    }
}

static struct allocation *create_allocation(struct pool *pool, struct device *device, int64_t bytes)
{
    struct allocation *allocation = calloc(1, sizeof *allocation);
    if (!allocation)
        return NULL;
    const struct backend *backend = device->backend;
    const bool pinned = pool->residence == MEMORY_PINNED;
    const struct saved_affinity saved_binding =
        pinned ? binding_bind_to_memory() : (struct saved_affinity){0};
    const enum status status = (pinned ? backend->allocate_pinned : backend->allocate)(
        device->context, (size_t)bytes, &allocation->memory);
    binding_restore_affinity(&saved_binding);
    if (status != STATUS_OK) {
        device_record_warning(device, "refused %" PRId64 " bytes of %s memory: %s", bytes,
                              pinned ? "pinned" : "its", backend->get_last_error());
        free(allocation);
        return NULL;
    }
    allocation->bytes = bytes;
    allocation->device = device;
    update_allocated_bytes(pool, bytes);
    return allocation;
}

static struct allocation *pop_idle_allocation(struct pool *pool, const struct device *device,
                                              int64_t bytes, int64_t max_bytes)
{
    struct allocation *best = NULL;
    for (struct allocation *x = TAILQ_FIRST(&pool->idle); x && !(best && best->bytes == bytes);
         x = TAILQ_NEXT(x, link))
        if (x->device == device && x->bytes >= bytes && x->bytes <= max_bytes &&
            (!best || x->bytes < best->bytes))
            best = x;
    if (best)
        TAILQ_REMOVE(&pool->idle, best, link);
    return best;
}

/* Calls of varying sizes would fill a GPU with allocations that fit no later call. So a device's
   pool keeps at most peak_in_use_bytes idle. */
struct allocation *pool_acquire(struct pool *pool, struct device *device, int64_t bytes,
                                int64_t max_bytes, int64_t capacity, bool keep_idle)
{
    const bool pinned = pool->residence == MEMORY_PINNED;
    pthread_mutex_lock(&pool->lock);
    struct allocation *allocation = pop_idle_allocation(pool, device, bytes, max_bytes);
    if (!allocation && (pinned || pool->in_use_bytes + bytes <= capacity)) {
        trim_idle_allocations(
            pool,
            min64(capacity - bytes,
                  pinned || keep_idle ? UNBOUNDED : pool->in_use_bytes + pool->peak_in_use_bytes));
        allocation = create_allocation(pool, device, bytes);
        if (!allocation && !TAILQ_EMPTY(&pool->idle)) {
            trim_idle_allocations(pool, 0);
            allocation = create_allocation(pool, device, bytes);
        }
    }
    if (allocation) {
        pool->in_use_bytes += allocation->bytes;
        pool->peak_in_use_bytes = max64(pool->peak_in_use_bytes, pool->in_use_bytes);
    }
    pthread_mutex_unlock(&pool->lock);
    return allocation;
}

void pool_release(struct pool *pool, struct allocation *allocation)
{
    struct dispatcher *dispatcher = allocation->device->dispatcher;
    const double expires_at =
        get_monotonic_seconds() +
        (pool->residence == MEMORY_PINNED ? PINNED_IDLE_TIMEOUT : DEVICE_IDLE_TIMEOUT);
    allocation->expires_at = expires_at;
    pthread_mutex_lock(&pool->lock);
    pool->in_use_bytes -= allocation->bytes;
    TAILQ_INSERT_HEAD(&pool->idle, allocation, link);
    pthread_mutex_unlock(&pool->lock);
    dispatcher_schedule_expiry(dispatcher, expires_at);
}

/* Freeing synchronizes the GPU, and so would stall a running call. */
double pool_free_expired(struct pool *pool, const struct device *device)
{
    const double now = get_monotonic_seconds();
    double next_expiry = INFINITY;
    pthread_mutex_lock(&pool->lock);
    for (struct allocation *x = TAILQ_FIRST(&pool->idle), *next; x; x = next) {
        next = TAILQ_NEXT(x, link);
        if (x->device != device)
            continue;
        if (pool->reservation_count == 0 && now >= x->expires_at)
            free_idle_allocation(pool, x);
        else
            next_expiry = fmin(next_expiry, x->expires_at);
    }
    pthread_mutex_unlock(&pool->lock);
    return next_expiry;
}

void pool_trim(struct pool *pool, int64_t bytes)
{
    pthread_mutex_lock(&pool->lock);
    trim_idle_allocations(pool, bytes);
    if (bytes == 0)
        pool->peak_in_use_bytes = pool->in_use_bytes;
    pthread_mutex_unlock(&pool->lock);
}

void pool_get_usage(struct pool *pool, int64_t *allocated_bytes, int64_t *in_use_bytes)
{
    pthread_mutex_lock(&pool->lock);
    *allocated_bytes = pool->allocated_bytes;
    *in_use_bytes = pool->in_use_bytes;
    pthread_mutex_unlock(&pool->lock);
}
