/* An open device: a back end's context, its memory pool, and the dispatcher thread that launches
   its jobs. */
#ifndef DAG_DEVICE_H
#define DAG_DEVICE_H

#include "kernels/backend.h"
#include "kernels/sim/rates.h"

#include <stdatomic.h>
#include <stdlib.h>

struct job;
struct dispatcher;
struct pool;
struct stream;
struct simulation;

/* The speed of a device, or of the host, as measured by earlier calls in one element type. */
struct speed_record {
    _Atomic double log_time_scale; /* log(measured time / time predicted from the rates) */
    _Atomic bool is_warm;
};

/* The properties that all devices of one kind of back end share. */
struct capabilities {
    /* its device memory has addresses that the program can use, and other devices can use the host
       memory that it pins */
    bool has_addressable_memory;
    /* all back ends can use the memory that it pins, but memory that others pin is pageable for it
     */
    bool is_preferred_for_pinning;
    bool has_peer_links;      /* it may have peer access to other physical GPUs */
    bool has_integer_product; /* it can emulate FP64 products with integer arithmetic */
    bool has_split_product;   /* it speeds up FP32 products by splitting them for tensor cores */
    bool is_emulated;         /* it computes on the host's cores, under the HYLA_EMU_ settings */
};

struct device {
    char name[288]; /* includes the host name of a remote device */
    int number;     /* 1-based, in the order in which the process opened its devices */
    const struct backend *backend;
    struct context *context;
    int gpu_index;
    struct open_options options;
    struct gpu_info description;
    struct capabilities capabilities;
    struct rates estimates;
    struct speed_record speed_records[TYPE_INT];
    struct simulation *simulation; /* NULL for a real device */
    struct pool *pool;
    struct pool *pinned_pool; /* shared with the other devices */
    struct dispatcher *dispatcher;
    struct stream *idle_streams; /* protected by pool->lock */
    _Atomic int64_t cached_capacity;
    _Atomic double cache_time;
    _Atomic bool has_run[KERNEL_COUNT][TYPE_INT + 1];
    _Atomic bool no_peer_copies; /* disables peer copies to and from this device */
    _Atomic bool is_recording_loss, is_lost;
    /* the device still works, but its server has asked to reclaim it */
    _Atomic bool is_draining;
    char loss_reason[256];
    _Atomic bool is_recording_warning, has_warning;
    char warning[384]; /* valid once has_warning is set */
};

static inline bool device_supports_type(const struct device *device, enum type type)
{
    return !device->description.single_only || (type != TYPE_D && type != TYPE_Z);
}

static inline bool device_is_remote(const struct device *device)
{
    return device->description.round_trip_seconds > 0;
}

static inline bool device_has_kernel(const struct device *device, enum kernel kernel)
{
    const struct fault fault = device->options.fault;
    return device->backend->kernels.run[kernel] &&
           !(fault.kind == FAULT_MISSING_KERNEL && fault.at == kernel);
}

/* Returns whether a single buffer on the device may have `bytes` bytes. */
static inline bool device_allows_buffer_size(const struct device *device, int64_t bytes)
{
    const size_t max_bytes = device->description.max_buffer_bytes;
    return max_bytes == 0 || (size_t)bytes <= max_bytes;
}

/* Returns whether `device` can copy from `source` without staging in host memory. */
static inline bool device_can_copy_from(const struct device *device, const struct device *source)
{
    return device == source || (device->backend == source->backend && !device->no_peer_copies &&
                                !source->no_peer_copies &&
                                device->backend->can_access_peer(device->context, source->context));
}

/* Calls backend->open, and treats any threads that the driver starts as Hyla's helper threads. */
enum status open_context(const struct backend *backend, const struct open_options *options,
                         struct context **context);

/* Returns a device with no context, or NULL when out of memory. Free it with device_close. */
struct device *device_create(const struct backend *backend, const char *name, int gpu_index);

/* Opens a device and starts its dispatcher. On failure, returns NULL and writes a message to
   `reason`. */
struct device *device_open(const struct backend *backend, const char *name,
                           struct open_options options, char *reason, size_t reason_size);

/* Stops the dispatcher and frees the device. No graph may be using the device. */
void device_close(struct device *device);

/* Returns whether no graph has memory or a reservation on the device. */
bool device_is_idle(struct device *device);

/* Frees the idle memory and streams that `device` caches between calls. If `device` is NULL, frees
   the idle pinned memory. */
void device_trim_memory(struct device *device);

/* Queries the free memory, and returns the maximum bytes that the device's pool may hold, at most
   `cap` unless that is 0. `devices_per_gpu` devices share the GPU's memory equally. Returns 0 if
   the device is lost or the query fails. */
int64_t device_query_capacity(struct device *device, int64_t cap, int devices_per_gpu);

/* Like device_query_capacity, but reuses a result from the last second if that is at least 16 times
   `requested_bytes`. */
int64_t device_get_cached_capacity(struct device *device, int64_t cap, int devices_per_gpu,
                                   int64_t requested_bytes);

/* Marks the device as lost, with the back end's last error as loss_reason. Thread-safe; only the
   first call has an effect. */
void device_mark_lost(struct device *device);

/* Records a problem that degrades the device, for a later warning. Thread-safe; only the first
   message is kept. */
__attribute__((format(printf, 2, 3))) void device_record_warning(struct device *device,
                                                                 const char *format, ...);

/* Passes a ready job to the device's dispatcher, which calls job_end when it completes.
   Thread-safe. */
void device_submit_job(struct device *device, struct job *job);

#endif
