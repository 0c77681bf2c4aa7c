#include "dag/runtime/executor/stream.h"

#include "dag/device.h"
#include "dag/runtime/executor/dispatcher.h"
#include "dag/runtime/executor/pool.h"
#include "dag/runtime/executor/ready.h"

#include <sched.h>

/* Within each flush, the other two queues fork from MAIN_QUEUE and join it again. */
enum { MAIN_QUEUE, HIGH_PRIORITY_QUEUE, LIGHT_QUEUE };

enum { EVENTS_PER_QUEUE = 16, MAX_RESULTS = 2048, MAX_MERGE_CANDIDATES = 128 };

/* Linked through stream_state.next_in_stream. */
struct job_fifo {
    struct job *first, *last;
};

struct stream {
    struct device *device;
    struct context *context; /* private, since a context's queues belong to one thread */
    struct channel {
        struct queue *queue;
        /* Event number i is at index i mod EVENTS_PER_QUEUE. Overwriting it with a later event only
           makes a wait longer. */
        struct event *events[EVENTS_PER_QUEUE];
        int64_t last_event, last_waited_events[STREAM_QUEUE_COUNT];
    } channels[STREAM_QUEUE_COUNT];
    /* the main queue's event that the others start from, or 0 if they are unused */
    int64_t fork_event;
    struct job_fifo pending, launched;
    struct kernel_result *results;
    int result_count;
    bool has_failed;
    struct stream *next_idle;
};

static void close_queues(struct stream *s)
{
    for (struct channel *x = s->channels; x < s->channels + STREAM_QUEUE_COUNT; x++) {
        if (x->queue)
            s->device->backend->close_queue(x->queue);
        x->queue = NULL;
    }
}

static void destroy_stream(struct stream *s)
{
    const struct backend *backend = s->device->backend;
    close_queues(s);
    for (const struct channel *x = s->channels; x < s->channels + STREAM_QUEUE_COUNT; x++)
        for (int i = 0; i < EVENTS_PER_QUEUE && x->events[i]; i++)
            backend->close_event(x->events[i]);
    if (s->results)
        backend->release_pinned(s->context, s->results);
    if (s->context)
        backend->close(s->context);
    free(s);
}

static struct stream *create_stream(struct device *device)
{
    const struct backend *backend = device->backend;
    struct stream *s = calloc(1, sizeof *s);
    if (!s)
        return NULL;
    void *results = NULL;
    s->device = device;
    bool opened = open_context(backend, &device->options, &s->context) == STATUS_OK &&
                  backend->allocate_pinned(s->context, sizeof(struct kernel_result[MAX_RESULTS]),
                                           &results) == STATUS_OK;
    s->results = results;
    for (int q = 0; q < STREAM_QUEUE_COUNT && opened; q++) {
        opened =
            backend->open_queue(s->context, q != MAIN_QUEUE, &s->channels[q].queue) == STATUS_OK;
        for (int i = 0; i < EVENTS_PER_QUEUE && opened; i++)
            opened = backend->open_event(s->context, &s->channels[q].events[i]) == STATUS_OK;
    }
    if (opened)
        return s;
    destroy_stream(s);
    return NULL;
}

static struct stream *acquire_stream(struct device *device, void *const *program_stream)
{
    if (!device->backend->wait_for_event)
        return NULL;
    pthread_mutex_lock(&device->pool->lock);
    struct stream *s = device->idle_streams;
    device->idle_streams = s ? s->next_idle : NULL;
    pthread_mutex_unlock(&device->pool->lock);
    if ((s || (s = create_stream(device))) && program_stream)
        device->backend->attach_stream(s->channels[MAIN_QUEUE].queue, program_stream);
    return s;
}

static void release_stream(struct execution *execution)
{
    struct stream *s = execution->stream;
    struct device *device = s->device;
    if (s->has_failed) {
        destroy_stream(s);
        return;
    }
    device->backend->attach_stream(s->channels[MAIN_QUEUE].queue, NULL);
    pthread_mutex_lock(&device->pool->lock);
    s->next_idle = device->idle_streams;
    device->idle_streams = s;
    pthread_mutex_unlock(&device->pool->lock);
}

void free_idle_streams(struct device *device)
{
    pthread_mutex_lock(&device->pool->lock);
    struct stream *idle = device->idle_streams;
    device->idle_streams = NULL;
    pthread_mutex_unlock(&device->pool->lock);
    for (struct stream *s = idle, *next; s; s = next) {
        next = s->next_idle;
        destroy_stream(s);
    }
}

static void append_job(struct job_fifo *fifo, struct job *job)
{
    job->stream_state.next_in_stream = NULL;
    *(fifo->first ? &fifo->last->stream_state.next_in_stream : &fifo->first) = job;
    fifo->last = job;
}

static struct job *pop_first_job(struct job_fifo *fifo)
{
    struct job *job = fifo->first;
    fifo->first = job ? job->stream_state.next_in_stream : NULL;
    return job;
}

static void buffer_job(struct job *job)
{
    append_job(&job->execution->stream->pending, job);
}

/* On failure the queues are closed, so that their kernels can no longer access memory. */
static void check_stream_status(struct stream *s, enum status status)
{
    if (status == STATUS_OK)
        return;
    device_mark_lost(s->device);
    close_queues(s);
    s->has_failed = true;
}

static int64_t record_stream_event(struct stream *s, int q)
{
    struct channel *x = &s->channels[q];
    if (!s->has_failed)
        check_stream_status(s, s->device->backend->record_event(
                                   x->queue, x->events[++x->last_event % EVENTS_PER_QUEUE]));
    return x->last_event;
}

/* Makes queue `q` wait for event number `event` of queue `other`. */
static void wait_for_queue_event(struct stream *s, int q, int other, int64_t event)
{
    struct channel *x = &s->channels[q];
    if (s->has_failed || other == q || event <= x->last_waited_events[other])
        return;
    x->last_waited_events[other] = event;
    check_stream_status(s, s->device->backend->wait_for_event(
                               x->queue, s->channels[other].events[event % EVENTS_PER_QUEUE]));
}

static void join_queues(struct stream *s)
{
    for (int q = 0; q < STREAM_QUEUE_COUNT; q++)
        wait_for_queue_event(s, MAIN_QUEUE, q, s->channels[q].last_event);
    record_stream_event(s, MAIN_QUEUE);
}

/* Requires a preceding join_queues. */
static void end_launched_jobs(struct stream *s)
{
    const struct channel *main_channel = &s->channels[MAIN_QUEUE];
    enum status status = STATUS_OK;
    while (!s->has_failed && main_channel->last_event > 0 &&
           (status = s->device->backend->query_event(
                main_channel->events[main_channel->last_event % EVENTS_PER_QUEUE])) ==
               STATUS_PENDING)
        sched_yield();
    check_stream_status(s, status);
    for (struct job *job; (job = pop_first_job(&s->launched));) {
        if (s->has_failed)
            execution_fail(job->execution, HYLA_ERROR_DEVICE_LOST);
        else if (job->stream_state.result)
            job->result = *job->stream_state.result;
        job_end(job,
                !s->has_failed && (job->has_run || (job->call_count == 0 && job_should_run(job))));
    }
    s->result_count = 0;
}

static void synchronize_stream(struct stream *s)
{
    join_queues(s);
    end_launched_jobs(s);
}

static int select_queue(const struct job *job)
{
    return job->priority == PRIORITY_HIGH    ? HIGH_PRIORITY_QUEUE
           : job->priority == PRIORITY_LIGHT ? LIGHT_QUEUE
                                             : MAIN_QUEUE;
}

static bool is_ready(const struct job *job)
{
    for (int64_t i = 0; i < job->dependencies.list.count; i++)
        if (!job->dependencies.list.items[i]->stream_state.is_launched &&
            !job->dependencies.list.items[i]->is_done)
            return false;
    return !job->stream_state.is_launched;
}

static void merge_neighbours(const struct stream *s, struct job *job)
{
    struct job *ready = NULL, **end = &ready, *other = s->pending.first;
    for (int i = 0; i < MAX_MERGE_CANDIDATES && other && job->merge_width > 0;
         i++, other = other->stream_state.next_in_stream) {
        if (other->device && other->priority == job->priority && is_ready(other)) {
            *end = other;
            end = &other->next;
        }
    }
    *end = NULL;
    ready_merge_jobs(&ready, job);
}

/* Makes job->stream_state.events cover the dependencies of `job` and of the jobs merged into it. */
static void inherit_events(struct job *job)
{
    for (const struct job *x = job; x; x = x->next)
        for (int64_t i = 0; i < x->dependencies.list.count; i++)
            for (int q = 0; q < STREAM_QUEUE_COUNT; q++)
                job->stream_state.events[q] =
                    max64(job->stream_state.events[q],
                          x->dependencies.list.items[i]->stream_state.events[q]);
}

static void launch_job(struct stream *s, struct job *job)
{
    static const int partitions[STREAM_QUEUE_COUNT][2] = {[MAIN_QUEUE] = {2, 2 * BULK_PARTITIONS},
                                                          [HIGH_PRIORITY_QUEUE] = {0, 1},
                                                          [LIGHT_QUEUE] = {1, 1}};
    const int q = s->fork_event ? select_queue(job) : MAIN_QUEUE;
    merge_neighbours(s, job);
    inherit_events(job);
    for (int other = 0; other < STREAM_QUEUE_COUNT; other++)
        wait_for_queue_event(
            s, q, other,
            max64(job->stream_state.events[other], other == MAIN_QUEUE ? s->fork_event : 0));

    struct kernel_result *result = &s->results[s->result_count++];
    const enum status status = s->has_failed
                                   ? STATUS_OK
                                   : job_enqueue(job, s->device, s->channels[q].queue,
                                                 partitions[q][0], partitions[q][1], result);
    if (check_allocation(job->execution, status != STATUS_NO_MEMORY))
        check_stream_status(s, status);
    job->stream_state.result = result;
    if (s->fork_event)
        job->stream_state.events[q] = record_stream_event(s, q);
    for (struct job *x = job; x; x = x->next) {
        memmove(x->stream_state.events, job->stream_state.events, sizeof x->stream_state.events);
        x->has_run = x->stream_state.is_launched = true;
    }
}

static void start_job(struct stream *s, struct job *job)
{
    const bool is_join = job->call_count == 0 && !job->function;
    /* The jobs after a status job need its result, except on the program's stream, where they
       always run. */
    const bool is_status_job = is_join && job->domain && !job->execution->on_stream;
    job->next = NULL;
    if (is_status_job || (!is_join && !job->device) || s->result_count == MAX_RESULTS)
        synchronize_stream(s);
    if (s->has_failed || s->device->is_lost)
        execution_fail(job->execution, HYLA_ERROR_DEVICE_LOST);
    if (is_status_job || (!is_join && !job->device)) {
        job_run_on_cpu(job, NULL);
        return;
    }
    if (!is_join && job_should_run(job))
        launch_job(s, job);
    else
        inherit_events(job);
    job->stream_state.is_launched = true;
    append_job(&s->launched, job);
}

void stream_flush(struct stream *s)
{
    if (!s->pending.first)
        return;
    unsigned queue_mask = 0;
    for (const struct job *job = s->pending.first; job; job = job->stream_state.next_in_stream)
        queue_mask |= job->device ? 1U << select_queue(job) : 0;
    s->fork_event = queue_mask & (queue_mask - 1) ? record_stream_event(s, MAIN_QUEUE) : 0;
    for (struct job *job; (job = pop_first_job(&s->pending));) {
        if (job->stream_state.is_launched)
            append_job(&s->launched, job);
        else
            start_job(s, job);
    }
    join_queues(s);
}

static void finish_jobs(struct execution *execution)
{
    struct stream *s = execution->stream;
    stream_flush(s);
    if (s->launched.first)
        end_launched_jobs(s);
}

bool stream_attach(struct execution *execution, struct device *device, void *const *program_stream)
{
    static const struct executor EXECUTOR = {.submit_job = buffer_job,
                                             .record_statistics = record_job_statistics,
                                             .get_time = get_real_time,
                                             .finish_jobs = finish_jobs,
                                             .close = release_stream,
                                             .is_in_order = true};
    struct stream *s = acquire_stream(device, program_stream);
    if (!s)
        return false;
    execution->executor = &EXECUTOR;
    execution->stream = s;
    execution->merges_statically = false; /* merging in submission order is deterministic too */
    return true;
}
