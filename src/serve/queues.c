/* The server's command queues. An entry waits for the earlier entries of other queues that access
   the same memory, so the client can send a complete factorization without waiting. */
#include "dag/footprint.h"
#include "kernels/base/clock.h"
#include "src/serve/server.h"

#include <sched.h>
#include <stdlib.h>

void notify_server_threads(void *server)
{
    struct server *s = server;
    pthread_mutex_lock(&s->lock);
    s->change_count++;
    pthread_mutex_unlock(&s->lock);
    pthread_cond_broadcast(&s->changed);
}

/* Waits for at most 0.1 s. */
static void wait_for_change(struct server *s, int64_t seen)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += 100000000;
    deadline = (struct timespec){deadline.tv_sec + deadline.tv_nsec / 1000000000,
                                 deadline.tv_nsec % 1000000000};
    pthread_mutex_lock(&s->lock);
    if (s->change_count == seen)
        pthread_cond_timedwait(&s->changed, &s->lock, &deadline);
    pthread_mutex_unlock(&s->lock);
}

static void wait_for_count(struct server *s, const _Atomic int64_t *count, int64_t min_count)
{
    for (int64_t seen = s->change_count; *count < min_count; seen = s->change_count)
        wait_for_change(s, seen);
}

static void require_success(struct server *s, const struct served_device *device,
                            enum status status)
{
    if (status != STATUS_OK)
        server_abort(s, "a remote GPU has failed: %s", device->backend->get_last_error());
}

static void *allocate_pinned(struct server *s, const struct served_device *device, size_t bytes)
{
    void *memory = NULL;
    require_success(s, device, device->backend->allocate_pinned(device->context, bytes, &memory));
    return memory;
}

struct served_queue *get_served_queue(struct server *s, struct served_device *device, int index,
                                      bool high_priority)
{
    if (device->queues[index])
        return device->queues[index];
    struct served_queue *queue = device->queues[index] = calloc(1, sizeof *queue);
    if (!queue)
        server_abort(s, "the server is out of memory");
    queue->device = device;
    queue->index = index;
    queue->high_priority = high_priority;
    queue->results = allocate_pinned(s, device, sizeof(struct kernel_result[ENTRIES_PER_QUEUE]));
    queue->next = s->queues;
    s->queues = queue;
    return queue;
}

static struct queue_entry *get_entry(struct served_queue *queue, int64_t position)
{
    return &queue->entries[position % ENTRIES_PER_QUEUE];
}

static bool has_conflict(const struct queue_entry *first, const struct queue_entry *second)
{
    for (const struct block_access *x = first->accesses; x < first->accesses + first->access_count;
         x++)
        for (const struct block_access *y = second->accesses;
             y < second->accesses + second->access_count; y++)
            if (x->block.buffer == y->block.buffer && (x->written || y->written) &&
                footprints_overlap(x->block, y->block))
                return true;
    return false;
}

static void append_entry(struct server *s, struct served_queue *queue,
                         const struct queue_entry *source)
{
    wait_for_count(s, &queue->retired, queue->received + 1 - ENTRIES_PER_QUEUE);
    struct queue_entry *entry = get_entry(queue, queue->received);
    *entry = *source;
    entry->arguments.result = &queue->results[entry - queue->entries];
    *entry->arguments.result = (struct kernel_result){0};
    for (struct served_queue *other = s->queues; other && entry->access_count > 0;
         other = other->next) {
        int64_t end = other == queue ? 0 : other->received;
        while (end > other->finished && !has_conflict(get_entry(other, end - 1), entry))
            end--;
        if (entry->dependency_count == MAX_DEPENDENCIES)
            wait_for_count(s, &other->finished, end);
        else if (end > other->finished)
            entry->dependencies[entry->dependency_count++] = (struct queue_position){other, end};
    }
    queue->received++;
    notify_server_threads(s);
}

/* Assigns X a pinned slot, reserved for the next `entry_count` entries of `queue`. Returns the
   value that queue->retired must reach before the slot is used. */
static int64_t acquire_slot(struct server *s, struct served_queue *queue, int entry_count,
                            struct block *X)
{
    struct slot *slot = &queue->slots[queue->slots_acquired++ % SLOTS_PER_QUEUE];
    const int64_t min_retired = slot->min_retired;
    X->buffer = slot->memory =
        slot->memory ? slot->memory : allocate_pinned(s, queue->device, WIRE_CHUNK_BYTES);
    slot->min_retired = queue->received + entry_count;
    return min_retired;
}

static void fetch_indices(struct server *s, struct served_queue *queue, struct queue_entry *entry)
{
    const struct block X =
        *get_block_operand(&entry->arguments, get_index_operand((enum kernel)entry->kernel));
    entry->indices = make_block(X.type, NULL, X.rows, 1, X.rows);
    const int64_t min_retired = acquire_slot(s, queue, 2, &entry->indices);
    append_entry(s, queue,
                 &(struct queue_entry){KERNEL_DOWNLOAD,
                                       {.a = X, .c = entry->indices, .band = make_full_band()},
                                       .access_count = 1,
                                       .accesses = {{X, false}},
                                       .min_retired = min_retired});
}

bool enqueue_command(struct server *s, struct served_queue *queue, struct queue_entry *entry)
{
    struct arguments *x = &entry->arguments;
    if (entry->kernel == KERNEL_UPLOAD) {
        wait_for_count(s, &queue->retired, acquire_slot(s, queue, 1, &x->a));
        if (!channel_read_block(&s->in, x->a, x->band))
            return false;
    } else if (entry->kernel == KERNEL_DOWNLOAD) {
        entry->min_retired = acquire_slot(s, queue, 1, &x->c);
    } else if (entry->kernel != EVENT_MARKER &&
               get_index_operand((enum kernel)entry->kernel) >= 0) {
        fetch_indices(s, queue, entry);
    }
    append_entry(s, queue, entry);
    return true;
}

void clear_buffer(struct server *s, const struct served_buffer *buffer)
{
    enum { HEIGHT = 1 << 16 };
    struct served_queue *queue = get_served_queue(s, buffer->device, INTERNAL_QUEUE, false);
    const int64_t words = buffer->bytes / get_element_size(TYPE_S),
                  remainder_words = words % HEIGHT;
    const struct block full_block = make_block(TYPE_S, buffer->memory, words, 1, words),
                       parts[] = {
                           make_block(TYPE_S, buffer->memory, HEIGHT, words / HEIGHT, HEIGHT),
                           {TYPE_S, buffer->memory, words - remainder_words, remainder_words, 1,
                            remainder_words}};
    for (int i = 0; i < 2; i++)
        if (parts[i].rows > 0 && parts[i].cols > 0)
            append_entry(s, queue,
                         &(struct queue_entry){KERNEL_SET,
                                               {.c = parts[i], .band = make_full_band()},
                                               .access_count = 1,
                                               .accesses = {{full_block, true}}});
    wait_for_count(s, &queue->finished, queue->received);
}

static bool is_ready(const struct served_queue *queue, const struct queue_entry *entry)
{
    bool ready = queue->retired >= entry->min_retired &&
                 (!entry->indices.buffer || queue->finished == queue->launched);
    for (int i = 0; i < entry->dependency_count; i++)
        ready &= entry->dependencies[i].queue->finished >= entry->dependencies[i].finished;
    return ready;
}

static void check_indices(struct server *s, const struct queue_entry *entry)
{
    const enum kernel kernel = (enum kernel)entry->kernel;
    struct arguments x = entry->arguments;
    *get_block_operand(&x, get_index_operand(kernel)) = entry->indices;
    if (!has_valid_indices(kernel, &x))
        server_abort(s, "the server has refused a command: an index is out of bounds");
}

static bool launch_next_entry(struct server *s, struct served_queue *queue)
{
    const struct served_device *device = queue->device;
    const struct backend *backend = device->backend;
    const struct queue_entry *entry = get_entry(queue, queue->launched);
    if (queue->launched == min64(queue->received, queue->finished + LAUNCHES_PER_QUEUE) ||
        !is_ready(queue, entry))
        return false;
    if (entry->kernel != EVENT_MARKER) {
        const enum kernel kernel = (enum kernel)entry->kernel;
        struct event **event = &queue->events[queue->launched % LAUNCHES_PER_QUEUE];
        if (!queue->backend_queue)
            require_success(
                s, device,
                backend->open_queue(device->context, queue->high_priority, &queue->backend_queue));
        if (!*event)
            require_success(s, device, backend->open_event(device->context, event));
        if (get_index_operand(kernel) >= 0)
            check_indices(s, entry);
        require_success(
            s, device,
            backend->kernels.run[kernel](queue->backend_queue, kernel, &entry->arguments));
        require_success(s, device, backend->record_event(queue->backend_queue, *event));
    }
    queue->launched++;
    return true;
}

static bool finish_next_entry(struct server *s, struct served_queue *queue)
{
    if (queue->finished == queue->launched)
        return false;
    if (get_entry(queue, queue->finished)->kernel != EVENT_MARKER) {
        const enum status status = queue->device->backend->query_event(
            queue->events[queue->finished % LAUNCHES_PER_QUEUE]);
        if (status == STATUS_PENDING)
            return false;
        require_success(s, queue->device, status);
    }
    queue->finished++;
    return true;
}

/* In each iteration, the high-priority queues launch all their ready entries, and then each other
   queue launches at most one. */
void *launch_commands(void *server)
{
    struct server *s = server;
    for (bool should_continue = true; should_continue;) {
        const int64_t seen = s->change_count;
        bool finished = false, launched = false, needs_polling = false;
        should_continue = !s->stopping;
        for (struct served_queue *queue = s->queues; queue; queue = queue->next)
            while (finish_next_entry(s, queue))
                finished = true;
        for (struct served_queue *queue = s->queues; queue; queue = queue->next)
            while (queue->high_priority && launch_next_entry(s, queue))
                launched = true;
        for (struct served_queue *queue = s->queues; queue; queue = queue->next) {
            launched |= !queue->high_priority && launch_next_entry(s, queue);
            needs_polling |= queue->device->polled && queue->finished < queue->launched;
            should_continue |= queue->finished < queue->received;
        }
        if (finished)
            notify_server_threads(s);
        else if (!launched && needs_polling)
            sched_yield();
        else if (!launched && should_continue)
            wait_for_change(s, seen);
    }
    return NULL;
}

static void send_completion(struct server *s, const struct served_queue *queue,
                            const struct queue_entry *entry)
{
    const struct arguments *x = &entry->arguments;
    const struct block elements = entry->kernel == KERNEL_DOWNLOAD ? x->c : (struct block){0};
    const struct wire_completion completion = {queue->device - s->devices, queue->index,
                                               *x->result};
    pthread_mutex_lock(&s->send_lock);
    channel_send(&s->out, RESPONSE_COMPLETION, &completion, sizeof completion,
                 count_bytes_in_band(elements, x->band));
    if (elements.buffer)
        channel_write_block(&s->out, elements, x->band);
    pthread_mutex_unlock(&s->send_lock);
}

/* Completions are discarded after the client has disconnected. */
void *send_completions(void *server)
{
    struct server *s = server;
    double last_heartbeat = get_monotonic_seconds();
    for (bool should_continue = true; should_continue;) {
        const int64_t seen = s->change_count;
        bool has_retired = false;
        should_continue = !s->stopping;
        for (struct served_queue *queue = s->queues; queue; queue = queue->next) {
            should_continue |= queue->retired < queue->received;
            if (queue->retired == queue->finished)
                continue;
            if (get_entry(queue, queue->retired)->needs_completion)
                send_completion(s, queue, get_entry(queue, queue->retired));
            queue->retired++;
            has_retired = true;
        }
        if (s->heartbeat_milliseconds > 0 &&
            get_monotonic_seconds() > last_heartbeat + 1e-3 * (double)s->heartbeat_milliseconds) {
            server_send_reply(s, RESPONSE_HEARTBEAT,
                              &(struct reply){.words = {s->in.bytes, s->in.is_waiting}}, 0);
            last_heartbeat = get_monotonic_seconds();
        }
        if (has_retired) {
            notify_server_threads(s);
            continue;
        }
        pthread_mutex_lock(&s->send_lock);
        channel_flush(&s->out);
        pthread_mutex_unlock(&s->send_lock);
        if (should_continue)
            wait_for_change(s, seen);
    }
    return NULL;
}

void free_served_queues(struct server *s)
{
    for (struct served_queue *queue = s->queues, *next; queue; queue = next) {
        const struct served_device *device = queue->device;
        next = queue->next;
        if (queue->backend_queue)
            device->backend->close_queue(queue->backend_queue);
        for (int i = 0; i < LAUNCHES_PER_QUEUE; i++)
            if (queue->events[i])
                device->backend->close_event(queue->events[i]);
        for (int i = 0; i < SLOTS_PER_QUEUE; i++)
            if (queue->slots[i].memory)
                device->backend->release_pinned(device->context, queue->slots[i].memory);
        device->backend->release_pinned(device->context, queue->results);
        free(queue);
    }
}
