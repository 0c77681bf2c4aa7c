#include "dag/runtime/executor/dispatcher.h"

#include "dag/runtime/executor/pool.h"
#include "dag/runtime/executor/ready.h"
#include "kernels/base/active_calls.h"
#include "kernels/base/thread.h"
#include "kernels/host/thread_pool.h"

#include <hyla/control.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>

/* The capacity of a queue, in launches. A remote device needs enough to hide a round trip. */
enum { LOCAL_WINDOW = 8, MAX_IN_FLIGHT = 256 };

/* Two bulk queues, so that the end of one GEMM overlaps the start of the next. */
static const struct queue_config {
    const char *name;
    enum priority_class priority;
    int depth;
    int first_partition, partition_count; /* of the scratch memory */
} QUEUE_CONFIGS[] = {{"high priority", PRIORITY_HIGH, 2, 0, 1},
                     {"upload", PRIORITY_UPLOAD, 3, 0, 0},
                     {"download", PRIORITY_DOWNLOAD, 2, 0, 0},
                     {"light", PRIORITY_LIGHT, 1, 1, 1},
                     {"bulk 0", PRIORITY_BULK, 1, 2, BULK_PARTITIONS},
                     {"bulk 1", PRIORITY_BULK, 1, 2 + BULK_PARTITIONS, BULK_PARTITIONS}};

/* Extra high-priority queues follow the base queues, and are opened when several graphs need one
   each. */
enum {
    BASE_QUEUE_COUNT = sizeof QUEUE_CONFIGS / sizeof *QUEUE_CONFIGS,
    MAX_QUEUE_COUNT = BASE_QUEUE_COUNT + 7
};

/* How long the thread of a polled device keeps spinning with no job in flight. */
static const double SPIN_SECONDS = 200e-6;

/* The minimum interval between two attempts to free expired allocations, in seconds. */
static const double MIN_EXPIRY_INTERVAL = 0.1;

struct job_launch {
    struct job *jobs; /* the launched job, followed by the jobs merged into it */
    struct event *event;
    struct kernel_result *result;
    bool is_out_of_memory; /* a kernel could not be enqueued; only the kernels before it run */
};

struct queue_state {
    const struct queue_config *config;
    struct queue *queue;
    struct job_launch entries[MAX_IN_FLIGHT];
    int oldest_index, count;
    double last_end_time;
    const struct execution *execution; /* of its last job */
    const struct dispatcher *dispatcher;
};

struct dispatcher {
    struct device *device;
    pthread_t thread;
    bool is_running;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_initialized, is_woken;
    _Atomic double idle_deadline; /* when to free expired allocations, or INFINITY */
    _Atomic bool is_stopping;
    struct job *_Atomic incoming_jobs;

    struct job *ready[PRIORITY_COUNT];
    struct queue_state queues[MAX_QUEUE_COUNT];
    struct kernel_result *results;
    int window, in_flight;
    int queue_count;
    bool has_queue_open_failed;
};

/* If `error` is not 0, fails each job's execution and ends the job as not run. */
static void end_job_list(struct job *jobs, int error)
{
    for (struct job *job = jobs, *next; job; job = next) {
        next = job->next;
        if (error)
            execution_fail(job->execution, error);
        job_end(job, !error);
    }
}

static void close_queues(struct dispatcher *d)
{
    for (struct queue_state *q = d->queues; q < d->queues + MAX_QUEUE_COUNT; q++) {
        if (q->queue)
            d->device->backend->close_queue(q->queue);
        q->queue = NULL;
    }
}

/* Jobs in flight end only once the queues are closed, since their buffers may then be reused. */
static void handle_device_loss(struct dispatcher *d)
{
    device_mark_lost(d->device);
    close_queues(d);
    for (struct queue_state *q = d->queues; q < d->queues + MAX_QUEUE_COUNT; q++)
        for (; q->count > 0; q->count--)
            end_job_list(q->entries[q->oldest_index++ % d->window].jobs, HYLA_ERROR_DEVICE_LOST);
    d->in_flight = 0;
}

static bool must_restart_job(const struct dispatcher *d, const struct job *job)
{
    return d->device->is_draining && job->execution->can_restart;
}

static bool poll_oldest_launch(struct dispatcher *d, struct queue_state *q)
{
    if (q->count == 0)
        return false;
    const struct job_launch *entry = &q->entries[q->oldest_index];
    const enum status status = d->device->backend->query_event(entry->event);
    if (status == STATUS_PENDING)
        return false;
    if (status != STATUS_OK) {
        handle_device_loss(d);
        return true;
    }
    struct job *job = entry->jobs;
    job->result = *entry->result;
    job->start_time = job->start_time > q->last_end_time ? job->start_time : q->last_end_time;
    job->end_time = q->last_end_time = execution_get_time(job->execution);
    q->oldest_index = (q->oldest_index + 1) % d->window;
    q->count--;
    d->in_flight--;
    end_job_list(job, entry->is_out_of_memory ? HYLA_ERROR_NO_MEMORY : 0);
    return true;
}

/* A high-priority queue serves one graph at a time, and a graph uses one such queue at a time. */
static bool can_use_priority_queue(const struct job *job, const void *context)
{
    const struct queue_state *q = context;
    const struct dispatcher *d = q->dispatcher;
    for (const struct queue_state *x = d->queues; x < d->queues + d->queue_count; x++)
        if (x->count > 0 && x->config->priority == PRIORITY_HIGH && x->execution == job->execution)
            return x == q;
    return q->count == 0;
}

static bool open_next_queue(struct dispatcher *d)
{
    const struct backend *backend = d->device->backend;
    struct queue_state *q = &d->queues[d->queue_count];
    q->dispatcher = d;
    q->config = &QUEUE_CONFIGS[d->queue_count < BASE_QUEUE_COUNT ? d->queue_count : 0];
    if (backend->open_queue(d->device->context, q->config->priority != PRIORITY_BULK, &q->queue))
        return false;
    for (int j = 0; j < d->window; j++) {
        q->entries[j].result = &d->results[d->queue_count * d->window + j];
        if (backend->open_event(d->device->context, &q->entries[j].event))
            return false;
    }
    d->queue_count++;
    return true;
}

static bool needs_priority_queue(struct dispatcher *d)
{
    const struct queue_state unopened = {.dispatcher = d};
    const struct job *job = d->ready[PRIORITY_HIGH];
    while (job && !can_use_priority_queue(job, &unopened))
        job = job->next;
    return job && d->queue_count < MAX_QUEUE_COUNT && !d->has_queue_open_failed &&
           !d->device->is_lost;
}

/* A process grid's messages involve many short jobs. When ranks share a GPU, jobs that are enqueued
   together wait for one time slice instead of one each. */
static bool has_free_entry(const struct queue_state *q)
{
    if (device_is_remote(q->dispatcher->device)) /* the two bulk queues alternate */
        return q->count < MAX_IN_FLIGHT &&
               (q->config != &QUEUE_CONFIGS[BASE_QUEUE_COUNT - 2] || q->count <= q[1].count);
    return q->count < q->config->depth ||
           (q->count < LOCAL_WINDOW && q->config->priority != PRIORITY_BULK &&
            q->execution->network);
}

static bool launch_next_job(struct dispatcher *d, struct queue_state *q)
{
    const struct queue_config *config = q->config;
    struct job **ready = &d->ready[config->priority];
    struct job *job =
        has_free_entry(q)
            ? ready_pop_first(ready,
                              config->priority == PRIORITY_HIGH ? can_use_priority_queue : NULL, q)
            : NULL;
    if (!job)
        return false;
    if (d->device->is_lost || must_restart_job(d, job))
        execution_fail(job->execution, HYLA_ERROR_DEVICE_LOST);
    if (!job_should_run(job)) {
        job_end(job, false);
        return true;
    }
    if (!job->execution->merges_statically)
        ready_merge_jobs(ready, job);
    struct job_launch *entry = &q->entries[(q->oldest_index + q->count++) % d->window];
    d->in_flight++;
    entry->jobs = job;
    q->execution = job->execution;
    job->track = config->name;
    job->start_time = execution_get_time(job->execution);

    const enum status status = job_enqueue(job, d->device, q->queue, config->first_partition,
                                           config->partition_count, entry->result);
    entry->is_out_of_memory = status == STATUS_NO_MEMORY;
    if (status == STATUS_FAILED ||
        d->device->backend->record_event(q->queue, entry->event) != STATUS_OK)
        handle_device_loss(d);
    else
        for (struct job *sent = job; sent && sent->releases_at_launch; sent = sent->next)
            job_release_dependents(sent);
    return true;
}

static void distribute_incoming_jobs(struct dispatcher *d)
{
    struct job *jobs = d->incoming_jobs ? atomic_exchange(&d->incoming_jobs, NULL) : NULL;
    for (struct job *job = jobs, *next; job; job = next) {
        next = job->next;
        /* A high-priority queue has less scratch memory, with which a product would round
           differently. */
        const bool has_scratch = job->call_count > 0 && job->kernel_calls->scratch.buffer;
        const enum priority_class priority =
            job->execution->is_high_priority && job->domain && !has_scratch ? PRIORITY_HIGH
                                                                            : job->priority;
        job->next = d->ready[priority];
        d->ready[priority] = job;
    }
}

/* Launches one job per step, so that the critical path never waits behind several launches. */
bool dispatcher_run_step(struct dispatcher *d)
{
    bool made_progress = false;
    for (int i = 0; i < d->queue_count; i++)
        while (poll_oldest_launch(d, &d->queues[i]))
            made_progress = true;
    distribute_incoming_jobs(d);
    for (int i = 0; i < d->queue_count; i++) {
        /* extra queues are served right after queue 0 */
        const int extra_count = d->queue_count - BASE_QUEUE_COUNT;
        if (launch_next_job(d, &d->queues[i == 0             ? 0
                                          : i <= extra_count ? BASE_QUEUE_COUNT + i - 1
                                                             : i - extra_count]))
            return true;
    }
    if (!needs_priority_queue(d))
        return made_progress;
    d->has_queue_open_failed = !open_next_queue(d);
    return true;
}

/* With no job in flight, this also returns at d->idle_deadline. */
static void sleep_until_woken(struct dispatcher *d)
{
    pthread_mutex_lock(&d->lock);
    while (!d->is_woken) {
        const double deadline = d->in_flight == 0 ? d->idle_deadline : INFINITY;
        if (isinf(deadline)) {
            pthread_cond_wait(&d->changed, &d->lock);
            continue;
        }
        const struct timespec timeout = {(time_t)deadline, (long)(fmod(deadline, 1) * 1e9)};
        if (pthread_cond_timedwait(&d->changed, &d->lock, &timeout) != 0)
            break;
    }
    d->is_woken = false;
    pthread_mutex_unlock(&d->lock);
}

void dispatcher_schedule_expiry(struct dispatcher *d, double deadline)
{
    for (double current = d->idle_deadline; deadline < current;) {
        if (atomic_compare_exchange_weak(&d->idle_deadline, &current, deadline)) {
            dispatcher_wake(d);
            return;
        }
    }
}

/* idle_deadline is cleared first, so that a concurrent pool_release sets it again. */
static void free_expired_allocations(struct dispatcher *d)
{
    if (d->in_flight > 0 || get_monotonic_seconds() < d->idle_deadline)
        return;
    d->idle_deadline = INFINITY;
    double next_expiry = 0;
    if (try_add_active_work()) {
        next_expiry = fmin(pool_free_expired(d->device->pool, d->device),
                           pool_free_expired(&pinned_pool, d->device));
        add_active_work(-1);
    }
    dispatcher_schedule_expiry(d, fmax(next_expiry, get_monotonic_seconds() + MIN_EXPIRY_INTERVAL));
}

bool dispatcher_open_queues(struct dispatcher *d)
{
    const struct backend *backend = d->device->backend;
    struct context *context = d->device->context;
    void *memory = NULL;
    d->window = device_is_remote(d->device) ? MAX_IN_FLIGHT : LOCAL_WINDOW;
    if (backend->allocate_pinned(
            context, sizeof(struct kernel_result[MAX_QUEUE_COUNT]) * (size_t)d->window, &memory))
        return false;
    d->results = memory;
    while (d->queue_count < BASE_QUEUE_COUNT)
        if (!open_next_queue(d))
            return false;
    return true;
}

static void close_resources(struct dispatcher *d)
{
    const struct backend *backend = d->device->backend;
    close_queues(d);
    for (int i = 0; i < MAX_QUEUE_COUNT; i++)
        for (int j = 0; j < MAX_IN_FLIGHT; j++)
            if (d->queues[i].entries[j].event)
                backend->close_event(d->queues[i].entries[j].event);
    if (d->results)
        backend->release_pinned(d->device->context, d->results);
}

static void *run_dispatcher_thread(void *argument)
{
    struct dispatcher *d = argument;
    const bool is_usable = dispatcher_open_queues(d);
    if (!is_usable)
        handle_device_loss(d);
    pthread_mutex_lock(&d->lock);
    d->is_initialized = true;
    pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);

    const bool is_polled =
        !d->device->backend->has_event_callbacks || d->device->description.needs_polling;
    for (double last_progress_time = 0; is_usable && !d->is_stopping;) {
        if (dispatcher_run_step(d)) {
            last_progress_time = get_monotonic_seconds();
        } else if (!is_polled || (d->in_flight == 0 &&
                                  get_monotonic_seconds() > last_progress_time + SPIN_SECONDS)) {
            free_expired_allocations(d);
            sleep_until_woken(d);
        } else if (thread_pool_get_size() == thread_pool_count_cores()) {
            sched_yield(); /* the thread pool occupies every core */
        }
    }
    close_resources(d);
    return NULL;
}

struct dispatcher *dispatcher_create(struct device *device)
{
    struct dispatcher *d = calloc(1, sizeof *d);
    if (d) {
        d->device = device;
        pthread_mutex_init(&d->lock, NULL);
        pthread_condattr_t attributes;
        pthread_condattr_init(&attributes);
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
        pthread_cond_init(&d->changed, &attributes);
        pthread_condattr_destroy(&attributes);
        d->idle_deadline = INFINITY;
    }
    return d;
}

void dispatcher_free(struct dispatcher *d)
{
    pthread_cond_destroy(&d->changed);
    pthread_mutex_destroy(&d->lock);
    free(d);
}

bool dispatcher_start(struct dispatcher *d)
{
    d->is_running = thread_start(&d->thread, "device", run_dispatcher_thread, d);
    if (!d->is_running) {
        snprintf(d->device->loss_reason, sizeof d->device->loss_reason,
                 "no thread could be started");
        return false;
    }
    pthread_mutex_lock(&d->lock);
    while (!d->is_initialized)
        pthread_cond_wait(&d->changed, &d->lock);
    pthread_mutex_unlock(&d->lock);
    return !d->device->is_lost;
}

void dispatcher_stop(struct dispatcher *d)
{
    d->is_stopping = true;
    dispatcher_wake(d);
    if (d->is_running)
        pthread_join(d->thread, NULL);
    else
        close_resources(d);
}

void dispatcher_wake(void *dispatcher)
{
    struct dispatcher *d = dispatcher;
    pthread_mutex_lock(&d->lock);
    d->is_woken = true;
    pthread_cond_broadcast(&d->changed);
    pthread_mutex_unlock(&d->lock);
}

void dispatcher_submit_job(struct dispatcher *d, struct job *job)
{
    job->next = d->incoming_jobs;
    while (!atomic_compare_exchange_weak(&d->incoming_jobs, &job->next, job))
        continue;
    dispatcher_wake(d);
}
