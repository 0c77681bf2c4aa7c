#include "src/remote/remote_backend.h"

#include "src/remote/link.h"

#include <stdio.h>
#include <stdlib.h>

/* What a block's `buffer` points to. */
struct remote_buffer {
    int64_t index;
};

static _Thread_local char error[sizeof((struct link *)0)->reason];

const char *remote_get_error(void)
{
    return error;
}

static enum status set_error(enum status status, const char *reason)
{
    snprintf(error, sizeof error, "%s", reason);
    return status;
}

static enum status get_link_status(const struct link *link)
{
    return link->lost ? set_error(STATUS_FAILED, link->reason) : STATUS_OK;
}

static enum status call_server(struct link *link, enum message_kind kind,
                               struct wire_request request, struct reply *reply)
{
    if (!link_call_server(link, kind, request, reply))
        return get_link_status(link);
    return reply->status == STATUS_OK
               ? STATUS_OK
               : set_error(reply->status == STATUS_NO_MEMORY ? STATUS_NO_MEMORY : STATUS_FAILED,
                           reply->text);
}

static int64_t clamp_word(int64_t word, int64_t min_value, int64_t max_value)
{
    return max64(min_value, min64(word, max_value));
}

static const int64_t MAX_REPLY_VALUE = INT64_C(1) << 48;

static enum status open_remote_context(const struct open_options *options, struct context **result)
{
    struct link *link = options->remote_gpu->link;
    struct reply reply;
    const struct wire_request request = {
        {options->remote_gpu->kind, options->gpu, (int64_t)options->seed}};
    const enum status status = call_server(link, REQUEST_OPEN, request, &reply);
    if (status != STATUS_OK)
        return status;
    const int64_t index = reply.words[OPENED_INDEX];
    if ((uint64_t)index >= MAX_SERVED_DEVICES || link->contexts[index])
        return set_error(STATUS_FAILED, "the server has sent what it should not");
    struct context *context = *result = malloc(sizeof *context);
    if (!context)
        return set_error(STATUS_NO_MEMORY, "out of memory");
    *context = (struct context){link, (int)index, (uint32_t)reply.words[OPENED_SOURCE_MASK],
                                options->wake, .wake_argument = options->wake_argument};
    for (int i = 0; i < QUEUES_PER_DEVICE; i++) {
        context->queues[i].context = context;
        STAILQ_INIT(&context->queues[i].pending);
    }
    pthread_mutex_lock(&link->lock);
    for (int i = 0; i < MAX_SERVED_DEVICES; i++)
        if (link->contexts[i] && (reply.words[OPENED_READER_MASK] >> i & 1))
            link->contexts[i]->source_mask |= 1U << index;
    link->contexts[index] = context;
    pthread_mutex_unlock(&link->lock);
    return STATUS_OK;
}

/* The server keeps the device open until the link closes. */
static void close_remote_context(struct context *context)
{
    pthread_mutex_lock(&context->link->lock);
    context->link->contexts[context->index] = NULL;
    pthread_mutex_unlock(&context->link->lock);
    free(context);
}

static bool can_access_peer(struct context *context, struct context *source)
{
    return context->source_mask >> source->index & 1;
}

static enum status synchronize_context(struct context *context)
{
    return get_link_status(context->link);
}

static enum status get_free_memory(struct context *context, size_t *bytes)
{
    struct reply reply;
    const enum status status = call_server(context->link, REQUEST_FREE_BYTES,
                                           (struct wire_request){{context->index}}, &reply);
    *bytes = status == STATUS_OK ? (size_t)clamp_word(reply.words[0], 0, MAX_REPLY_VALUE) : 0;
    return status;
}

static enum status allocate_buffer(struct context *context, size_t bytes, void **result)
{
    struct reply reply;
    struct remote_buffer *buffer = malloc(sizeof *buffer);
    const struct wire_request request = {{context->index, (int64_t)bytes}};
    const enum status status = buffer
                                   ? call_server(context->link, REQUEST_ALLOCATE, request, &reply)
                                   : set_error(STATUS_NO_MEMORY, "out of memory");
    if (status != STATUS_OK) {
        free(buffer);
        return status;
    }
    buffer->index = reply.words[0];
    *result = buffer;
    return STATUS_OK;
}

static void release_buffer(struct context *context, void *buffer)
{
    link_send_request(context->link, REQUEST_RELEASE,
                      (struct wire_request){{((const struct remote_buffer *)buffer)->index}});
    free(buffer);
}

/* Transfers over a link need no pinned memory. */
static enum status allocate_pinned(struct context *context, size_t bytes, void **address)
{
    (void)context;
    return (*address = malloc(bytes)) ? STATUS_OK : set_error(STATUS_NO_MEMORY, "out of memory");
}

static void release_pinned(struct context *context, void *address)
{
    (void)context;
    free(address);
}

/* The server opens the corresponding queue when it receives the first command. */
static enum status open_queue(struct context *context, bool high_priority, struct queue **result)
{
    for (struct queue *queue = context->queues; queue < context->queues + QUEUES_PER_DEVICE;
         queue++) {
        if (atomic_exchange(&queue->is_open, true))
            continue;
        queue->high_priority = high_priority;
        *result = queue;
        return STATUS_OK;
    }
    return set_error(STATUS_NO_MEMORY, "all its queues are open");
}

/* Disconnects if completions are pending, since they would be written to memory that is about to be
   reused. */
static void close_queue(struct queue *queue)
{
    struct link *link = queue->context->link;
    pthread_mutex_lock(&link->lock);
    const bool is_busy = !STAILQ_EMPTY(&queue->pending);
    pthread_mutex_unlock(&link->lock);
    if (is_busy)
        link_disconnect(link);
    for (struct pending_completion *x = STAILQ_FIRST(&queue->pending), *next; x; x = next) {
        next = STAILQ_NEXT(x, next);
        free(x);
    }
    if (is_busy)
        STAILQ_INIT(&queue->pending);
    queue->is_open = false;
}

static enum status open_event(struct context *context, struct event **event)
{
    if (!(*event = malloc(sizeof **event)))
        return set_error(STATUS_NO_MEMORY, "out of memory");
    **event = (struct event){.link = context->link};
    return STATUS_OK;
}

static void close_event(struct event *event)
{
    free(event);
}

static struct command make_command(const struct queue *queue, int kernel)
{
    return (struct command){queue->context->index, queue - queue->context->queues,
                            queue->high_priority, .kernel = kernel};
}

static enum status record_event(struct queue *queue, struct event *event)
{
    const struct command marker = make_command(queue, EVENT_MARKER);
    event->recorded++;
    link_send_command(queue, &marker, NULL, &(struct pending_completion){.event = event});
    return get_link_status(event->link);
}

static enum status query_event(struct event *event)
{
    const bool was_lost = event->link->lost;
    return event->completed == event->recorded ? STATUS_OK
           : was_lost                          ? get_link_status(event->link)
                                               : STATUS_PENDING;
}

static void send_kernel(struct queue *queue, enum kernel kernel, struct arguments x)
{
    const struct kernel_descriptor *descriptor = get_kernel_descriptor(kernel);
    struct command command = make_command(queue, kernel);
    command.side = x.side, command.uplo = x.uplo, command.diag = x.diag, command.norm = x.norm;
    command.transa = x.transa, command.transb = x.transb;
    command.hermitian = (char)x.hermitian, command.backward = (char)x.backward;
    command.alpha = x.alpha, command.beta = x.beta;
    command.band = x.band;
    command.first = x.first;
    command.arithmetic = x.arithmetic;
    for (int i = 0; i < BLOCK_OPERAND_COUNT; i++) {
        const struct block X = *get_block_operand(&x, i);
        const struct remote_buffer *buffer = X.buffer;
        command.blocks[i] =
            !get_operand_mode(descriptor, &x, i) || is_host_operand(kernel, i)
                ? (struct wire_block){.buffer = NO_BUFFER}
                : (struct wire_block){X.type, buffer->index, X.offset, X.rows, X.cols, X.ld};
    }
    const struct pending_completion download = {.target = x.c, .band = x.band},
                                    result = {.result = x.result,
                                              .max_info = max64(x.a.cols, x.c.cols)};
    link_send_command(queue, &command, kernel == KERNEL_UPLOAD ? &x.a : NULL,
                      kernel == KERNEL_DOWNLOAD           ? &download
                      : has_kernel_result(descriptor, &x) ? &result
                                                          : NULL);
}

static enum status run_kernel(struct queue *queue, enum kernel kernel, const struct arguments *x)
{
    send_kernel(queue, kernel, *x);
    return get_link_status(queue->context->link);
}

static enum status run_transfer(struct queue *queue, enum kernel kernel, const struct arguments *x)
{
    const int64_t max_elements = WIRE_CHUNK_BYTES / get_element_size(x->c.type);
    const int64_t height = min64(x->c.rows, max_elements), width = max_elements / height;
    for (int64_t j = 0; j < x->c.cols && !queue->context->link->lost; j += width) {
        for (int64_t i = 0; i < x->c.rows; i += height) {
            const int64_t rows = min64(height, x->c.rows - i), cols = min64(width, x->c.cols - j);
            const struct arguments chunk = {.a = get_sub_block(x->a, i, j, rows, cols),
                                            .c = get_sub_block(x->c, i, j, rows, cols),
                                            .band = {x->band.low - i + j, x->band.high - i + j}};
            if (chunk.band.low < rows && chunk.band.high > -cols)
                send_kernel(queue, kernel, chunk);
        }
    }
    return get_link_status(queue->context->link);
}

static const struct backend REMOTE_BACKEND = {
    .version = BACKEND_VERSION,
    .has_event_callbacks = true,
    .get_last_error = remote_get_error,
    .open = open_remote_context,
    .close = close_remote_context,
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
    .kernels = {{[KERNEL_UPLOAD] = run_transfer,
                 [KERNEL_DOWNLOAD] = run_transfer,
                 [KERNEL_COPY] = run_kernel},
                .get_workspace_size = get_max_workspace_size},
};

int remote_list_gpus(struct link *link, struct remote_name *names, int max_count)
{
    struct reply reply;
    if (call_server(link, REQUEST_LIST, (struct wire_request){0}, &reply) != STATUS_OK)
        return -1;
    const int count = (int)clamp_word(reply.words[0], 0, min64(max_count, MAX_SERVED_DEVICES));
    for (int i = 0; i < count; i++)
        names[i] =
            (struct remote_name){(int)clamp_word(reply.words[1 + 2 * i], 0, BACKEND_KINDS - 1),
                                 (int)clamp_word(reply.words[2 + 2 * i], 0, INT32_MAX)};
    return count;
}

const struct backend *remote_describe_gpu(struct link *link, struct remote_name name,
                                          struct remote_gpu *offer)
{
    struct reply reply;
    if (call_server(link, REQUEST_DESCRIBE, (struct wire_request){{name.kind, name.gpu}}, &reply) !=
        STATUS_OK)
        return NULL;
    int64_t *words = reply.words;
    for (int i = 0; i < GPU_KERNEL_MASK; i++)
        words[i] = clamp_word(words[i], i <= GPU_LINK_RATE, MAX_REPLY_VALUE);
    *offer = (struct remote_gpu){link,
                                 name.kind,
                                 {.memory = (size_t)words[GPU_MEMORY],
                                  .gflops_single = 1e-3 * (double)words[GPU_SINGLE_RATE],
                                  .gflops_double = 1e-3 * (double)words[GPU_DOUBLE_RATE],
                                  .link_gbs = 1e-3 * (double)words[GPU_LINK_RATE],
                                  .max_buffer_bytes = (size_t)words[GPU_MAX_BUFFER_BYTES],
                                  .single_only = words[GPU_SINGLE_ONLY],
                                  .compile_seconds = 1e-3 * (double)words[GPU_COMPILE_MILLISECONDS],
                                  .round_trip_seconds = link->round_trip,
                                  .network_gbs = 1e-9 * link->rate}};
    snprintf(offer->description.model, sizeof offer->description.model, "%.127s", reply.text);

    struct backend *backend = &link->backends[name.kind];
    if (!backend->version) {
        *backend = REMOTE_BACKEND;
        for (enum kernel kernel = KERNEL_COPY + 1; kernel < KERNEL_COUNT; kernel++)
            backend->kernels.run[kernel] = words[GPU_KERNEL_MASK] >> kernel & 1 ? run_kernel : NULL;
    }
    return backend;
}
