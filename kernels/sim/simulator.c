#include "kernels/sim/simulator.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum resource { PROCESSORS, INBOUND, OUTBOUND, RESOURCE_COUNT };

struct operation {
    struct duration remaining;
    struct context *uses[RESOURCE_COUNT]; /* the context whose resource it needs, or NULL */
    struct event *event;                  /* if not NULL, it only fires this event */
    bool is_staging_copy;                 /* a copy by the host's cores */
    double enqueue_time, speed, throttled_speed;
    struct operation *next;
};

struct queue {
    struct context *context;
    bool high_priority;
    struct operation *first, *last;
    struct queue *next;
};

struct event {
    struct context *context;
    double fire_time;
    struct event *next;
};

struct context {
    struct simulator *simulator;
    struct device_model model;
    size_t allocated;
    double busy_seconds, idle_since;
    struct queue *queues;
    struct event *events;
    struct context *next;

    /* The operations that are in their work phase now. */
    int users[RESOURCE_COUNT], high_priority_users;
    const struct operation *oldest_bulk;
};

struct simulated_buffer {
    struct context *context;
    size_t bytes;
    struct simulated_buffer *next;
};

#define UNLINK(head, item)                                                                         \
    for (__typeof__(item) *link = &(head); *link; link = &(*link)->next)                           \
        if (*link == (item)) {                                                                     \
            *link = (item)->next;                                                                  \
            break;                                                                                 \
        }

static enum status append_operation(struct queue *queue, struct operation operation)
{
    struct operation *last = malloc(sizeof *last);
    if (!last)
        return STATUS_NO_MEMORY;
    *last = operation;
    /* The power limit slows only a kernel whose arithmetic intensity is high enough to reach it. */
    const double throttled =
        last->remaining.arithmetic_seconds * queue->context->model.rates.throttling;
    last->throttled_speed =
        throttled > last->remaining.work_seconds ? last->remaining.work_seconds / throttled : 1;
    last->enqueue_time = queue->context->simulator->now;
    *(queue->first ? &queue->last->next : &queue->first) = last;
    queue->last = last;
    return STATUS_OK;
}

/* The caller's own device memory is on the first device. */
static struct context *find_buffer_owner(const struct simulator *simulator, const void *address)
{
    for (const struct simulated_buffer *buffer = simulator->buffers; buffer; buffer = buffer->next)
        if (buffer == address)
            return buffer->context;
    struct context *first = simulator->contexts;
    while (first->next)
        first = first->next;
    return first;
}

static enum status enqueue_emu_kernel(struct queue *queue, enum kernel kernel,
                                      const struct arguments *x)
{
    struct context *context = queue->context;
    const struct rates *rates = &context->model.rates;
    struct operation operation = {estimate_kernel_duration(rates, kernel, x),
                                  .uses[PROCESSORS] = context};
    const double bytes = count_band_bytes(x->c, x->band);
    struct context *source = kernel == KERNEL_COPY && !rates->is_host
                                 ? find_buffer_owner(context->simulator, x->a.buffer)
                                 : context;
    if (kernel == KERNEL_UPLOAD || kernel == KERNEL_DOWNLOAD) {
        operation = (struct operation){.remaining = {rates->launch, bytes / rates->link, 0}};
        operation.uses[kernel == KERNEL_UPLOAD ? INBOUND : OUTBOUND] = context;
    } else if (source != context) {
        operation = (struct operation){{rates->launch, bytes / context->model.peer_bandwidth, 0},
                                       .uses = {[INBOUND] = context, [OUTBOUND] = source}};
    } else if (kernel == KERNEL_COPY && rates->is_host) {
        operation.remaining.work_seconds = bytes / rates->link / STAGING_RATE_FRACTION;
        operation.is_staging_copy = true;
    }
    /* The host's latency is the cores' wake-up time, which is at most the time that they have
       slept. */
    if (rates->is_host && !queue->first)
        operation.remaining.wait_seconds =
            fmin(rates->latency, context->simulator->now - context->idle_since);
    return append_operation(queue, operation);
}

static void count_users(const struct queue *queue)
{
    const struct operation *x = queue->first;
    struct context *context = queue->context;
    if (!x || x->remaining.wait_seconds > 0)
        return;
    for (enum resource r = 0; r < RESOURCE_COUNT; r++)
        if (x->uses[r])
            x->uses[r]->users[r]++;
    if (x->uses[PROCESSORS] && queue->high_priority)
        context->high_priority_users++;
    else if (x->uses[PROCESSORS] &&
             (!context->oldest_bulk || x->enqueue_time < context->oldest_bulk->enqueue_time))
        context->oldest_bulk = x;
}

static double get_link_fraction(const struct context *endpoint, enum resource direction)
{
    if (!endpoint)
        return 1;
    const struct rates *rates = &endpoint->model.rates;
    const bool is_duplex = endpoint->users[INBOUND] > 0 && endpoint->users[OUTBOUND] > 0;
    return (is_duplex ? fmin(rates->duplex / 2 / rates->link, 1) : 1) / endpoint->users[direction];
}

/* A GPU runs its high-priority queues first, and then the oldest kernel. The host's cores are
   divided equally. */
static double compute_speed(const struct queue *queue)
{
    const struct operation *x = queue->first;
    const struct context *context = queue->context;
    const struct rates *rates = &context->model.rates;
    if (x->remaining.wait_seconds > 0)
        return x->uses[PROCESSORS] && queue->high_priority && context->oldest_bulk
                   ? 1 / rates->contention
                   : 1;
    if (!x->uses[PROCESSORS])
        return fmin(get_link_fraction(x->uses[INBOUND], INBOUND),
                    get_link_fraction(x->uses[OUTBOUND], OUTBOUND));
    const double clock = context->busy_seconds < BOOST_SECONDS ? 1 : x->throttled_speed;
    if (rates->is_host)
        return fmin(
            (x->is_staging_copy ? rates->duplex / rates->link : 1) / context->users[PROCESSORS], 1);
    return queue->high_priority
               ? clock / context->high_priority_users
               : clock * (context->high_priority_users == 0 && x == context->oldest_bulk);
}

static double *get_remaining_phase(struct operation *x)
{
    return x->remaining.wait_seconds > 0 ? &x->remaining.wait_seconds : &x->remaining.work_seconds;
}

static void retire_finished(struct queue *queue)
{
    const struct context *context = queue->context;
    const double latency = context->model.rates.is_host ? 0 : context->model.rates.latency;
    for (struct operation *x; (x = queue->first) && get_total_seconds(x->remaining) <= 0; free(x)) {
        if (x->event)
            x->event->fire_time = context->simulator->now + latency + DISPATCH_SECONDS;
        queue->first = x->next;
    }
}

/* Sets the speed of every running operation, and returns the time of the next state change. */
static double compute_next_change(struct simulator *simulator)
{
    const double tick = fmax(1e-6, simulator->now * DBL_EPSILON); /* enough to move the clock */
    double next = INFINITY;
    for (struct context *c = simulator->contexts; c; c = c->next) {
        c->users[PROCESSORS] = c->users[INBOUND] = c->users[OUTBOUND] = c->high_priority_users = 0;
        c->oldest_bulk = NULL;
    }
    for (struct context *c = simulator->contexts; c; c = c->next)
        for (struct queue *queue = c->queues; queue; queue = queue->next)
            retire_finished(queue), count_users(queue);
    for (struct context *c = simulator->contexts; c; c = c->next) {
        for (struct queue *queue = c->queues; queue; queue = queue->next)
            if (queue->first && (queue->first->speed = compute_speed(queue)) > 0)
                next = fmin(next, simulator->now +
                                      *get_remaining_phase(queue->first) / queue->first->speed);
        for (const struct event *event = c->events; event; event = event->next)
            if (event->fire_time > simulator->now)
                next = fmin(next, event->fire_time);
        if (c->users[PROCESSORS] > 0 && c->busy_seconds < BOOST_SECONDS)
            next = fmin(next, simulator->now + fmax(BOOST_SECONDS - c->busy_seconds, tick));
    }
    return next;
}

bool simulator_advance(struct simulator *simulator, double limit)
{
    const double next = fmin(compute_next_change(simulator), limit),
                 elapsed = next - simulator->now;
    if (isinf(next))
        return false;
    for (struct context *c = simulator->contexts; c; c = c->next) {
        if (c->users[PROCESSORS] > 0)
            c->busy_seconds += elapsed, c->idle_since = next;
        for (struct queue *queue = c->queues; queue; queue = queue->next) {
            struct operation *x = queue->first;
            if (!x || x->speed == 0)
                continue;
            double *remaining = get_remaining_phase(x);
            *remaining = simulator->now + *remaining / x->speed <= next
                             ? 0
                             : *remaining - elapsed * x->speed;
        }
    }
    simulator->now = next;
    return true;
}

struct context *simulator_open(struct simulator *simulator, const struct device_model *model)
{
    struct context *context = malloc(sizeof *context);
    if (!context)
        return NULL;
    *context =
        (struct context){simulator, *model, .idle_since = -INFINITY, .next = simulator->contexts};
    return simulator->contexts = context;
}

static void close_context(struct context *context)
{
    UNLINK(context->simulator->contexts, context)
    free(context);
}

static const char *get_last_error(void)
{
    return "out of memory";
}

static bool can_access_peer(struct context *context, struct context *source)
{
    return context->model.peer_bandwidth > 0 && source->model.peer_bandwidth > 0;
}

static enum status synchronize_context(struct context *context)
{
    (void)context;
    return STATUS_OK;
}

static enum status get_free_memory(struct context *context, size_t *bytes)
{
    *bytes = context->model.memory - context->allocated;
    return STATUS_OK;
}

static enum status allocate_buffer(struct context *context, size_t bytes, void **address)
{
    struct simulated_buffer *buffer =
        bytes <= context->model.memory - context->allocated ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return STATUS_NO_MEMORY;
    *buffer = (struct simulated_buffer){context, bytes, context->simulator->buffers};
    *address = context->simulator->buffers = buffer;
    context->allocated += bytes;
    return STATUS_OK;
}

static void release_buffer(struct context *context, void *address)
{
    struct simulated_buffer *buffer = address;
    context->allocated -= buffer->bytes;
    UNLINK(context->simulator->buffers, buffer)
    free(buffer);
}

/* Only kernel results are ever accessed, and they are small. */
static enum status allocate_pinned(struct context *context, size_t bytes, void **address)
{
    (void)context;
    *address = malloc(bytes < 4096 ? bytes : 4096);
    return *address ? STATUS_OK : STATUS_NO_MEMORY;
}

static void release_pinned(struct context *context, void *address)
{
    (void)context;
    free(address);
}

static enum status open_queue(struct context *context, bool high_priority, struct queue **queue)
{
    if (!(*queue = malloc(sizeof **queue)))
        return STATUS_NO_MEMORY;
    **queue = (struct queue){context, high_priority, .next = context->queues};
    context->queues = *queue;
    return STATUS_OK;
}

static void close_queue(struct queue *queue)
{
    for (struct operation *x; (x = queue->first); free(x))
        queue->first = x->next;
    UNLINK(queue->context->queues, queue)
    free(queue);
}

static enum status open_event(struct context *context, struct event **event)
{
    if (!(*event = malloc(sizeof **event)))
        return STATUS_NO_MEMORY;
    **event = (struct event){context, .next = context->events};
    context->events = *event;
    return STATUS_OK;
}

static void close_event(struct event *event)
{
    UNLINK(event->context->events, event)
    free(event);
}

static enum status record_event(struct queue *queue, struct event *event)
{
    event->fire_time = INFINITY;
    return append_operation(queue, (struct operation){.event = event});
}

static enum status query_event(struct event *event)
{
    return event->fire_time <= event->context->simulator->now ? STATUS_OK : STATUS_PENDING;
}

struct backend simulator_make_backend(bool has_panels)
{
    struct backend backend = {.version = BACKEND_VERSION,
                              .get_last_error = get_last_error,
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
                              .query_event = query_event};
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (has_panels || (kernel != KERNEL_GETRF && kernel != KERNEL_POTRF &&
                           kernel != KERNEL_GEQRF && !get_kernel_descriptor(kernel)->estimate_cost))
            backend.kernels.run[kernel] = enqueue_emu_kernel;
    return backend;
}
