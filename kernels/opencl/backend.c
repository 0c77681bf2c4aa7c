/* The back end's table, and the lifetime of contexts, queues and events. */
#include "kernels/opencl/opencl.h"
#include "kernels/opencl/self_test.h"

#include <stdlib.h>

struct event {
    cl_event handle; /* NULL until it is recorded */
};

static enum status open_context(const struct open_options *options, struct context **context)
{
    struct device *device = open_device(options->gpu);
    if (!device || check_cached_self_tests(device) != STATUS_OK)
        return STATUS_FAILED;
    if (!(*context = malloc(sizeof **context)))
        return set_last_error(STATUS_NO_MEMORY, "no host memory for a context");
    **context = (struct context){.device = device,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .options = *options,
                                 .reference_count = 1};
    return STATUS_OK;
}

/* Releases a reference to the locked context and unlocks it. The last reference frees it. */
static void unref_and_unlock(struct context *context)
{
    const bool last = --context->reference_count == 0;
    pthread_mutex_unlock(&context->lock);
    if (last)
        free(context);
}

static void close_context(struct context *context)
{
    for (int program = 0; program < PROGRAM_COUNT; program++)
        for (enum entry entry = 0; entry < ENTRY_COUNT; entry++)
            if (context->kernels[program][entry])
                clReleaseKernel(context->kernels[program][entry]);
    pthread_mutex_lock(&context->lock);
    context->options.wake = NULL;
    unref_and_unlock(context);
}

static bool can_access_peer(struct context *context, struct context *source)
{
    return context->device == source->device;
}

/* The program cannot access the device's buffers, so it has no work to wait for. */
static enum status synchronize_context(struct context *context)
{
    (void)context;
    return STATUS_OK;
}

static void close_queue(struct queue *queue)
{
    if (queue->handle) {
        clFinish(queue->handle);
        reset_last_event(queue);
        clReleaseCommandQueue(queue->handle);
    }
    release_buffer(queue->context, queue->scratch);
    release_buffer(queue->context, queue->workspace);
    free(queue);
}

/* OpenCL 1.2 has no priorities. */
static enum status open_queue(struct context *context, bool high_priority, struct queue **result)
{
    (void)high_priority;
    struct queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return set_last_error(STATUS_NO_MEMORY, "no host memory for a queue");
    cl_int created;
    queue->context = context;
    queue->handle =
        clCreateCommandQueue(context->device->context, context->device->id, 0, &created);
    enum status status = check_result(created, "creating a queue") ? STATUS_OK : STATUS_FAILED;
    if (status == STATUS_OK)
        status = allocate_buffer(context, sizeof(cl_double2[SCRATCH_ORDER][SCRATCH_ORDER]),
                                 &queue->scratch);
    if (status == STATUS_OK)
        *result = queue;
    else
        close_queue(queue);
    return status;
}

static enum status open_event(struct context *context, struct event **event)
{
    (void)context;
    *event = calloc(1, sizeof **event);
    return *event ? STATUS_OK : set_last_error(STATUS_NO_MEMORY, "no host memory for an event");
}

static void release_event_handle(struct event *event)
{
    if (event->handle)
        clReleaseEvent(event->handle);
    event->handle = NULL;
}

static void close_event(struct event *event)
{
    release_event_handle(event);
    free(event);
}

static void CL_CALLBACK on_event_complete(cl_event event, cl_int state, void *argument)
{
    (void)event, (void)state;
    struct context *context = argument;
    pthread_mutex_lock(&context->lock);
    if (context->options.wake)
        context->options.wake(context->options.wake_argument);
    unref_and_unlock(context);
}

static void register_wake_callback(struct queue *queue, cl_event event)
{
    struct context *context = queue->context;
    pthread_mutex_lock(&context->lock);
    context->reference_count++;
    pthread_mutex_unlock(&context->lock);
    if (!check_queue_result(queue,
                            clSetEventCallback(event, CL_COMPLETE, on_event_complete, context),
                            "watching an event"))
        on_event_complete(event, 0, context);
}

/* Reuses the latest command's event, because NVIDIA's markers also wait for the other queues. */
static enum status record_event(struct queue *queue, struct event *event)
{
    release_event_handle(event);
    if (!queue->last_event)
        check_queue_result(queue,
                           clEnqueueMarkerWithWaitList(queue->handle, 0, NULL, &queue->last_event),
                           "recording an event");
    if (queue->failed ||
        !check_queue_result(queue, clRetainEvent(queue->last_event), "recording an event"))
        return STATUS_FAILED;
    event->handle = queue->last_event;
    if (!queue->context->device->description.needs_polling)
        register_wake_callback(queue, event->handle);
    return check_queue_result(queue, clFlush(queue->handle), "starting work") ? STATUS_OK
                                                                              : STATUS_FAILED;
}

static enum status query_event(struct event *event)
{
    cl_int state = CL_COMPLETE;
    if (event->handle &&
        !check_result(clGetEventInfo(event->handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                     &state, NULL),
                      "asking about an event"))
        return STATUS_FAILED;
    if (state > CL_COMPLETE)
        return STATUS_PENDING;
    return check_result(state, "running work on the device") ? STATUS_OK : STATUS_FAILED;
}

static enum status run_serialized(struct queue *queue, enum kernel kernel,
                                  const struct arguments *arguments)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!queue->context->device->needs_serialization || kernel == KERNEL_UPLOAD ||
        kernel == KERNEL_DOWNLOAD)
        return enqueue_opencl_kernel(queue, kernel, arguments);
    pthread_mutex_lock(&lock);
    const enum status status = enqueue_opencl_kernel(queue, kernel, arguments);
    const bool finished =
        check_queue_result(queue, clFinish(queue->handle), "running work on the device");
    pthread_mutex_unlock(&lock);
    return finished ? status : STATUS_FAILED;
}

static const struct kernel_table *host_table;

static enum status run_after_self_test(struct queue *queue, enum kernel kernel,
                                       const struct arguments *arguments)
{
    const enum type type = kernel == KERNEL_FIND_ZERO ? arguments->a.type : arguments->c.type;
    enum status status = STATUS_OK;
    if (needs_self_test(queue->context->device, type)) {
        struct queue *test_queue = NULL;
        status = open_queue(queue->context, false, &test_queue);
        if (!test_queue)
            return status;
        status = run_self_test(test_queue, type, run_serialized, host_table);
        close_queue(test_queue);
    }
    return status == STATUS_OK ? run_serialized(queue, kernel, arguments) : status;
}

static struct backend opencl = {
    .version = BACKEND_VERSION,
    .has_event_callbacks = true,
    .has_exit_handlers = true,
    .probe_gpus = probe_gpus,
    .describe_gpu = describe_gpu,
    .locate_address = locate_address,
    .get_last_error = get_last_error,
    .open = open_context,
    .close = close_context,
    .can_access_peer = can_access_peer,
    .synchronize = synchronize_context,
    .get_free_memory = get_free_memory,
    .allocate = allocate_buffer,
    .release = release_buffer,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .open_event = open_event,
    .close_event = close_event,
    .record_event = record_event,
    .query_event = query_event,
};

backend_entry hyla_backend;

const struct backend *hyla_backend(const struct kernel_table *host)
{
    host_table = host;
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (has_kernel(kernel))
            opencl.kernels.run[kernel] = run_after_self_test;
    return &opencl;
}
