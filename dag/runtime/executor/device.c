#include "dag/device.h"

#include "dag/runtime/executor/dispatcher.h"
#include "dag/runtime/executor/pool.h"
#include "dag/runtime/executor/stream.h"
#include "kernels/base/active_calls.h"
#include "kernels/base/thread.h"
#include "kernels/sim/estimates.h"

#include <stdarg.h>
#include <stdio.h>

/* A GPU is reported as nearly full when other processes leave less than 1 / LOW_MEMORY_DIVISOR of
   its memory. */
enum { LOW_MEMORY_DIVISOR = 64 };

struct device *device_create(const struct backend *backend, const char *name, int gpu_index)
{
    static _Atomic int device_count;
    struct device *device = calloc(1, sizeof *device);
    struct pool *pool = pool_create(MEMORY_DEVICE);
    struct dispatcher *dispatcher = device && pool ? dispatcher_create(device) : NULL;
    if (!dispatcher) {
        pool_free(pool);
        free(device);
        return NULL;
    }
    snprintf(device->name, sizeof device->name, "%s", name);
    device->number = ++device_count;
    device->backend = backend;
    device->gpu_index = gpu_index;
    device->dispatcher = dispatcher;
    device->pool = pool;
    device->pinned_pool = &pinned_pool;
    return device;
}

enum status open_context(const struct backend *backend, const struct open_options *options,
                         struct context **context)
{
    const struct inherited_state inheritance = begin_helper_scope("driver");
    const enum status status = backend->open(options, context);
    end_helper_scope(&inheritance);
    if (backend->has_exit_handlers)
        reregister_exit_handler();
    return status;
}

struct device *device_open(const struct backend *backend, const char *name,
                           struct open_options options, char *reason, size_t reason_size)
{
    struct device *device = device_create(backend, name, options.gpu);
    if (!device) {
        snprintf(reason, reason_size, "out of memory");
        return NULL;
    }
    device->options = options;
    options.wake = dispatcher_wake;
    options.wake_argument = device->dispatcher;
    if (options.remote_gpu)
        device->description = options.remote_gpu->description;
    if ((!options.remote_gpu &&
         backend->describe_gpu(options.gpu, &device->description) != STATUS_OK) ||
        open_context(backend, &options, &device->context) != STATUS_OK) {
        snprintf(reason, reason_size, "%s", backend->get_last_error());
        device->context = NULL;
    } else if (dispatcher_start(device->dispatcher)) {
        device->estimates = estimate_gpu_rates(&device->description);
        return device;
    } else {
        snprintf(reason, reason_size, "%s", device->loss_reason);
    }
    device_close(device);
    return NULL;
}

void device_close(struct device *device)
{
    dispatcher_stop(device->dispatcher);
    free_idle_streams(device);
    pool_trim(device->pinned_pool, 0);
    pool_free(device->pool);
    if (device->context)
        device->backend->close(device->context);
    dispatcher_free(device->dispatcher);
    free(device);
}

bool device_is_idle(struct device *device)
{
    int64_t allocated_bytes, in_use_bytes;
    pool_get_usage(device->pool, &allocated_bytes, &in_use_bytes);
    return in_use_bytes == 0 && device->pool->reservation_count == 0;
}

void device_trim_memory(struct device *device)
{
    if (device)
        free_idle_streams(device);
    pool_trim(device ? device->pool : &pinned_pool, 0);
}

int64_t device_query_capacity(struct device *device, int64_t cap, int devices_per_gpu)
{
    size_t free_bytes = 0;
    int64_t allocated_bytes, in_use_bytes;
    if (device->is_lost)
        return 0;
    if (device->backend->get_free_memory(device->context, &free_bytes) != STATUS_OK) {
        device_record_warning(device, "does not answer: %s", device->backend->get_last_error());
        return 0;
    }
    pool_get_usage(device->pool, &allocated_bytes, &in_use_bytes);
    if (free_bytes + (size_t)allocated_bytes <
        device->description.memory / LOW_MEMORY_DIVISOR / (size_t)devices_per_gpu)
        device_record_warning(device, "is nearly full: %zu MiB are free", free_bytes >> 20);
    /* Leave a margin: vendor libraries allocate lazily, and large buffers are rounded up. */
    const int64_t total_bytes = (int64_t)free_bytes / devices_per_gpu + allocated_bytes;
    const int64_t usable_bytes = total_bytes - min64(total_bytes / 8, INT64_C(1) << 30);
    device->cached_capacity = usable_bytes;
    device->cache_time = get_monotonic_seconds();
    return cap > 0 ? min64(cap, usable_bytes) : usable_bytes;
}

int64_t device_get_cached_capacity(struct device *device, int64_t cap, int devices_per_gpu,
                                   int64_t requested_bytes)
{
    const int64_t cached_bytes = device->cached_capacity;
    if (device->is_lost || requested_bytes > cached_bytes / 16 ||
        get_monotonic_seconds() > device->cache_time + 1)
        return device_query_capacity(device, cap, devices_per_gpu);
    return cap > 0 ? min64(cap, cached_bytes) : cached_bytes;
}

void device_mark_lost(struct device *device)
{
    if (atomic_exchange(&device->is_recording_loss, true))
        return;
    snprintf(device->loss_reason, sizeof device->loss_reason, "%s",
             device->backend->get_last_error());
    device->is_lost = true;
}

void device_record_warning(struct device *device, const char *format, ...)
{
    if (atomic_exchange(&device->is_recording_warning, true))
        return;
    va_list values;
    va_start(values, format);
    vsnprintf(device->warning, sizeof device->warning, format, values);
    va_end(values);
    device->has_warning = true;
}

void device_submit_job(struct device *device, struct job *job)
{
    dispatcher_submit_job(device->dispatcher, job);
}
