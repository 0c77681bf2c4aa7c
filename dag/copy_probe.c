#include "dag/copy_probe.h"

#include "kernels/base/clock.h"

#include <string.h>
#include <unistd.h>

struct probe {
    const struct backend *backend;
    struct context *context;
    bool owns_context;
    struct queue *queue;
    struct event *event;
    void *device_buffer, *host_buffer;
};

/* A context's queues belong to its dispatcher, so the probe opens another context. A server allows
   only a few contexts, and a remote context's queues are independent of each other. */
static bool open_probe(struct probe *probe, struct device *device, size_t byte_count)
{
    const struct backend *backend = probe->backend = device->backend;
    struct open_options options = device->options;
    /* an injected fault that counts the operations of the device's main context */
    if (options.fault.at > 0)
        options.fault.kind = FAULT_NONE;
    if (device_is_remote(device))
        probe->context = device->context;
    else if (!(probe->owns_context = open_context(backend, &options, &probe->context) == STATUS_OK))
        return false;
    return (probe->host_buffer = calloc(1, byte_count)) &&
           backend->allocate(probe->context, byte_count, &probe->device_buffer) == STATUS_OK &&
           backend->open_queue(probe->context, true, &probe->queue) == STATUS_OK &&
           backend->open_event(probe->context, &probe->event) == STATUS_OK;
}

static void close_probe(struct probe *probe)
{
    if (probe->queue)
        probe->backend->close_queue(probe->queue);
    if (probe->event)
        probe->backend->close_event(probe->event);
    if (probe->device_buffer)
        probe->backend->release(probe->context, probe->device_buffer);
    if (probe->owns_context)
        probe->backend->close(probe->context);
    free(probe->host_buffer);
    free(probe);
}

/* Returns STATUS_PENDING on a timeout. */
static enum status run_copy(const struct probe *probe, enum kernel kernel,
                            struct arguments arguments)
{
    arguments.band = make_full_band();
    enum status status = probe->backend->kernels.run[kernel](probe->queue, kernel, &arguments);
    if (status != STATUS_OK || (status = probe->backend->record_event(probe->queue, probe->event)))
        return status;
    const double deadline = get_monotonic_seconds() + COPY_PROBE_TIMEOUT_SECONDS;
    /* The last query follows the deadline, in case the process was stopped in between. */
    for (bool is_overdue = false;
         (status = probe->backend->query_event(probe->event)) == STATUS_PENDING && !is_overdue;
         usleep(50))
        is_overdue = get_monotonic_seconds() > deadline;
    return status;
}

/* The target starts as zeros, in case an earlier probe has left the expected values there. */
static enum status copy_and_download(const struct probe *probe, struct block source,
                                     bool is_imported)
{
    const struct block host =
        make_block(source.type, probe->host_buffer, source.rows, 1, source.rows);
    struct block target = host;
    target.buffer = probe->device_buffer;
    enum status status = run_copy(probe, KERNEL_UPLOAD, (struct arguments){.a = host, .c = target});
    if (status == STATUS_OK)
        status =
            run_copy(probe, KERNEL_COPY,
                     (struct arguments){
                         .a = source, .c = target, .from_peer = true, .imported = is_imported});
    if (status == STATUS_OK)
        status = run_copy(probe, KERNEL_DOWNLOAD, (struct arguments){.a = target, .c = host});
    return status;
}

enum probe_result probe_copy(struct device *target, struct block source, bool is_imported,
                             const void *expected)
{
    /* Never closed, because closing it would wait for its unfinished copy. */
    static struct probe *_Atomic abandoned_probe;
    const size_t byte_count = (size_t)(source.rows * get_element_size(source.type));
    struct probe *probe = abandoned_probe ? NULL : calloc(1, sizeof *probe);
    if (!probe)
        return PROBE_FAILED;
    const enum status status = open_probe(probe, target, byte_count)
                                   ? copy_and_download(probe, source, is_imported)
                                   : STATUS_FAILED;
    if (status == STATUS_PENDING) {
        abandoned_probe = probe;
        return PROBE_TIMED_OUT;
    }
    const bool passed =
        status == STATUS_OK && memcmp(probe->host_buffer, expected, byte_count) == 0;
    close_probe(probe);
    return passed ? PROBE_PASSED : PROBE_FAILED;
}
