/* Queues and events. Each queue is a thread, which inserts random delays before its entries. */
#include "kernels/emu/emu.h"

#include "kernels/base/signals.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

struct event {
    struct context *context;
    atomic_int reference_count; /* one for its user, and one for each entry that refers to it */
    _Atomic int64_t record_count, fire_count;
};

struct entry {
    struct entry *next;
    struct context *context;
    atomic_bool *has_run; /* for an entry on the stack of a thread that waits for it */
    int64_t wait_count;   /* the fire_count to wait for; 0 to fire the event */
    struct event *event;  /* NULL for an entry that runs `operation` */
    struct operation operation;
};

struct queue {
    struct context *context;
    pthread_t thread;
    uint64_t random;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct entry *first, **end;
    bool closing;
    struct queue *attached; /* if not NULL, it receives this queue's entries */
};

/* SplitMix64 */
static uint64_t generate_random(uint64_t *state)
{
    uint64_t x = *state += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Usually there is no delay, since tests run millions of operations: the mean is 5 microseconds.
   The rare long delay lets the other queues get far ahead. */
static void delay_randomly(struct queue *queue)
{
    if (queue->context->options.seed == 0)
        return;
    const uint64_t random = generate_random(&queue->random), sample = random % 1024;
    if (sample < 32) {
        const uint64_t max_delay_ns = sample < 2 ? 2000000 : 100000;
        nanosleep(&(struct timespec){.tv_nsec = (long)((random >> 10) % max_delay_ns)}, NULL);
    } else if (sample < 96) {
        sched_yield();
    }
}

void close_event(struct event *event)
{
    if (--event->reference_count == 0)
        free(event);
}

static void run_entry(struct queue *queue, struct entry *entry)
{
    struct context *context = entry->context;
    void (*const wake)(void *) = context->options.wake;
    if (!context->lost)
        delay_randomly(queue);
    if (entry->event) {
        while (entry->event->fire_count < entry->wait_count)
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
        entry->event->fire_count += entry->wait_count == 0;
        close_event(entry->event);
    } else {
        if (!context->lost && run_operation(&entry->operation) != STATUS_OK)
            mark_device_lost(context);
        release_operation(&entry->operation);
    }
    if (wake && (entry->event || context->lost))
        wake(context->options.wake_argument);
}

/* Waits for entries and removes them all. Returns NULL once the queue is closed and empty. */
static struct entry *pop_entries(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->closing)
        pthread_cond_wait(&queue->changed, &queue->lock);
    struct entry *entries = queue->first;
    queue->first = NULL;
    queue->end = &queue->first;
    pthread_mutex_unlock(&queue->lock);
    return entries;
}

static void *run_queue(void *argument)
{
    pthread_setname_np(pthread_self(), "hyla:emu");
    fesetenv(FE_DFL_ENV);
    for (struct entry *entry, *next; (entry = pop_entries(argument));) {
        for (; entry; entry = next) {
            next = entry->next;
            run_entry(argument, entry);
            if (entry->has_run)
                *entry->has_run = true;
            else
                free(entry);
        }
    }
    return NULL;
}

static void append_entry(struct queue *queue, struct entry *entry)
{
    entry->next = NULL;
    entry->context = queue->context;
    queue = queue->attached ? queue->attached : queue;
    pthread_mutex_lock(&queue->lock);
    *queue->end = entry;
    queue->end = &entry->next;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
}

enum status open_queue(struct context *context, bool high_priority, struct queue **queue)
{
    (void)high_priority;
    if (get_device_status(context) != STATUS_OK)
        return STATUS_FAILED;
    struct queue *opened = malloc(sizeof *opened);
    if (!opened)
        return set_last_error(STATUS_NO_MEMORY, "no host memory for a queue");
    uint64_t seed = context->options.seed;
    *opened =
        (struct queue){.context = context,
                       .random = generate_random(&seed) ^ (uint64_t)context->queue_count++ << 32 ^
                                 (uint64_t)context->options.ordinal << 48,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .end = &opened->first};

    sigset_t blocked, saved_mask;
    fill_asynchronous_signals(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved_mask);
    const int error = pthread_create(&opened->thread, NULL, run_queue, opened);
    pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
    if (error != 0) {
        free(opened);
        return set_last_error(STATUS_NO_MEMORY, "could not start a queue's thread");
    }
    *queue = opened;
    return STATUS_OK;
}

void attach_stream(struct queue *queue, void *const *stream)
{
    queue->attached = stream ? *stream : NULL;
}

/* A stream is any queue of emu's, or NULL for none. */
int get_stream_gpu(void *stream)
{
    (void)stream;
    return 0;
}

static void append_and_wait(struct queue *queue, struct entry entry)
{
    atomic_bool has_run = false;
    entry.has_run = &has_run;
    append_entry(queue, &entry);
    while (!has_run)
        sched_yield();
}

void close_queue(struct queue *queue)
{
    if (queue->attached)
        append_and_wait(queue, (struct entry){.event = &(struct event){queue->context, 2, 1, 0}});
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
    pthread_join(queue->thread, NULL);
    free(queue);
}

enum status open_event(struct context *context, struct event **event)
{
    if (get_device_status(context) != STATUS_OK)
        return STATUS_FAILED;
    *event = malloc(sizeof **event);
    if (!*event)
        return set_last_error(STATUS_NO_MEMORY, "no host memory for an event");
    **event = (struct event){context, 1, 0, 0};
    return STATUS_OK;
}

static enum status append_event(struct queue *queue, struct event *event, int64_t wait_count)
{
    if (get_device_status(queue->context) != STATUS_OK)
        return STATUS_FAILED;
    if (event->context != queue->context) {
        set_last_error(STATUS_FAILED, "an event was recorded on another context's queue");
        return mark_device_lost(queue->context);
    }
    event->reference_count++;
    event->record_count += wait_count == 0;
    const struct entry new_entry = {.wait_count = wait_count, .event = event};
    struct entry *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = new_entry;
        append_entry(queue, entry);
    } else {
        append_and_wait(queue, new_entry);
    }
    return STATUS_OK;
}

enum status record_event(struct queue *queue, struct event *event)
{
    return append_event(queue, event, 0);
}

enum status wait_for_event(struct queue *queue, struct event *event)
{
    return event->record_count > 0 ? append_event(queue, event, event->record_count) : STATUS_OK;
}

enum status query_event(struct event *event)
{
    /* Read `pending` first: an event after a failed operation fires only once `lost` is set. */
    const bool pending = event->fire_count < event->record_count;
    if (get_device_status(event->context) != STATUS_OK)
        return STATUS_FAILED;
    return pending ? STATUS_PENDING : STATUS_OK;
}

enum status enqueue_emu_kernel(struct queue *queue, enum kernel kernel,
                               const struct arguments *arguments)
{
    struct context *context = queue->context;
    if (get_device_status(context) != STATUS_OK)
        return STATUS_FAILED;
    const int64_t number = ++context->operation_count;
    if (should_inject_fault(context, FAULT_KERNEL, number))
        return set_last_error(STATUS_NO_MEMORY, "HYLA_EMU_FAIL refused %s",
                              get_descriptor_name(kernel));
    if (arguments->from_peer && context->options.fault.kind == FAULT_PEER)
        return STATUS_OK;
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return set_last_error(STATUS_NO_MEMORY, "no host memory to enqueue %s",
                              get_descriptor_name(kernel));
    entry->event = NULL;
    entry->has_run = NULL;
    if (prepare_operation(&entry->operation, kernel, arguments) != STATUS_OK) {
        release_operation(&entry->operation);
        free(entry);
        return mark_device_lost(context);
    }
    entry->operation.injects_loss = should_inject_fault(context, FAULT_LOSS, number);
    entry->operation.injects_wrong_result =
        kernel == KERNEL_GEMM &&
        should_inject_fault(context, FAULT_WRONG_GEMM, ++context->gemm_count);
    append_entry(queue, entry);
    return STATUS_OK;
}
