/* Concurrent calls from several threads: --callers and --beside. */
#include "timing/time/timing.h"

#include "src/tune/median.h"
#include "testing/common/program.h"
#include "testing/common/view.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* Each thread has CALLS_PER_ROUND problems, so that it makes consecutive calls without restoring
   inputs. It has only one if the operands of all threads would exceed MAX_OPERAND_BYTES. */
enum { CALLS_PER_ROUND = 4, MAX_SAMPLES = 100000, PAUSE_MICROSECONDS = 500 };
#define MAX_OPERAND_BYTES 4e9

struct task {
    struct problem p;
    bool in_graph;
    int info; /* the last unexpected info, or expected_info */
};

/* Each `seed_offset` gives different data, so a result that is delivered to the wrong caller fails
   the check. */
static struct task create_task(const struct case_spec *choice, int64_t seed_offset)
{
    const char *memory = choice->value[AXIS_MEMORY];
    struct task task = {.in_graph = strcmp(choice->value[AXIS_MODE], "graph") == 0};
    problem_define(&task.p, choice);
    task.p.seed += seed_offset;
    problem_use_private_buffers(&task.p);
    problem_prepare(&task.p);
    if (!problem_stage_operands(&task.p, memory))
        exit_with_error(EXIT_FAILURE, "the operands of all threads do not fit in %s memory",
                        memory);
    task.info = task.p.expected_info;
    return task;
}

static double time_task(struct task *task)
{
    const double start = get_monotonic_seconds();
    const int info = problem_call(&task->p, task->in_graph);
    if (info != task->p.expected_info)
        task->info = info;
    return get_monotonic_seconds() - start;
}

/* Checks the last result, and frees the task's operands. */
static void finish_task(struct task *task, struct row *row)
{
    problem_fetch_results(&task->p);
    row->residual = max_or_nan(row->residual, problem_check(&task->p, task->info));
    row->failure_reason = row->failure_reason ? row->failure_reason : task->p.error_message;
    problem_free(&task->p);
}

static void start_thread(pthread_t *thread, void *(*body)(void *), void *argument)
{
    const int error = pthread_create(thread, NULL, body, argument);
    if (error)
        exit_with_error(EXIT_FAILURE, "cannot start a thread: %s", strerror(error));
}

struct calling_thread {
    pthread_t thread;
    pthread_barrier_t *barrier;
    struct task *tasks;
    int64_t count, rounds;
    double start, end; /* of the last round */
};

static void *call_in_rounds(void *argument)
{
    struct calling_thread *self = argument;
    for (int64_t round = 0; round < self->rounds; round++) {
        pthread_barrier_wait(self->barrier);
        self->start = get_monotonic_seconds();
        for (int64_t i = 0; i < self->count; i++)
            time_task(&self->tasks[i]);
        self->end = get_monotonic_seconds();
        pthread_barrier_wait(self->barrier);
    }
    return NULL;
}

/* From the first call's start to the last call's end. */
static double time_round(const struct calling_thread *threads, int64_t callers)
{
    pthread_barrier_wait(threads->barrier);
    pthread_barrier_wait(threads->barrier);
    double start = INFINITY, end = 0;
    for (int64_t t = 0; t < callers; t++)
        start = fmin(start, threads[t].start), end = fmax(end, threads[t].end);
    return end - start;
}

static double count_operand_bytes(const struct problem *p)
{
    double bytes = 0;
    for (const struct operand *x = p->operands; x < p->operands + OPERAND_COUNT; x++)
        bytes += (double)(x->before.ld * x->before.n) * (double)get_type_bytes(x->before.type);
    return bytes;
}

struct row measure_callers(const struct problem *p, const struct case_spec *choice, int64_t callers,
                           int64_t repeats, double serial_seconds)
{
    const bool small =
        count_operand_bytes(p) * (double)callers * CALLS_PER_ROUND < MAX_OPERAND_BYTES;
    const int64_t calls_per_thread = small ? CALLS_PER_ROUND : 1,
                  calls = callers * calls_per_thread, rounds = repeats + 1;
    struct task *tasks = allocate_or_exit(calls, sizeof *tasks);
    struct calling_thread *threads = allocate_or_exit(callers, sizeof *threads);
    double *samples = allocate_or_exit(rounds, sizeof *samples);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, (unsigned)callers + 1);
    for (int64_t i = 0; i < calls; i++)
        tasks[i] = create_task(choice, i + 1);
    for (int64_t t = 0; t < callers; t++) {
        threads[t] = (struct calling_thread){.barrier = &barrier,
                                             .tasks = tasks + t * calls_per_thread,
                                             .count = calls_per_thread,
                                             .rounds = rounds};
        start_thread(&threads[t].thread, call_in_rounds, &threads[t]);
    }

    int64_t offloaded = 0;
    wait_for_idle_cores();
    for (int64_t round = 0; round < rounds; round++) {
        for (int64_t i = 0; i < calls; i++)
            problem_restore(&tasks[i].p);
        const int64_t before = hyla_count(HYLA_COUNT_OFFLOADED);
        samples[round] = time_round(threads, callers) / (double)calls;
        offloaded += hyla_count(HYLA_COUNT_OFFLOADED) - before;
    }
    for (int64_t t = 0; t < callers; t++)
        pthread_join(threads[t].thread, NULL);
    pthread_barrier_destroy(&barrier);

    struct row row = {.seconds = compute_median(samples + 1, repeats), .first_seconds = samples[0]};
    snprintf(row.implementation, sizeof row.implementation, "%" PRId64 " caller%s", callers,
             callers > 1 ? "s" : "");
    snprintf(row.note, sizeof row.note,
             "%.2f times the throughput alone; %" PRId64 " of %" PRId64 " calls offloaded",
             serial_seconds / row.seconds, offloaded, calls * rounds);
    for (int64_t i = 0; i < calls; i++)
        finish_task(&tasks[i], &row);
    free(samples);
    free(threads);
    free(tasks);
    return row;
}

struct background {
    struct task task;
    atomic_bool in_call, stop;
    _Atomic int64_t calls;
    double seconds; /* of all its calls */
};

static void *call_until_stopped(void *argument)
{
    struct background *self = argument;
    while (!self->stop) {
        problem_restore(&self->task.p);
        self->in_call = true;
        self->seconds += time_task(&self->task);
        self->in_call = false;
        self->calls++;
    }
    return NULL;
}

/* Only calls that start during a background call are timed. Sampling continues for `repeats`
   background calls, so that it covers each phase of the background call. */
struct row measure_under_load(const struct case_spec *choice, const char *order, int64_t repeats)
{
    struct case_spec other = *choice;
    other.value[AXIS_SHAPE] = "none";
    other.value[AXIS_N] = other.value[AXIS_M] = other.value[AXIS_K] = order;
    struct background background = {.task = create_task(&other, 1)};
    struct task task = create_task(choice, 2);
    double *samples = allocate_or_exit(MAX_SAMPLES, sizeof *samples);
    time_task(&background.task);

    pthread_t thread;
    int64_t count = 0;
    start_thread(&thread, call_until_stopped, &background);
    while ((count < repeats || background.calls < repeats) && count < MAX_SAMPLES) {
        problem_restore(&task.p);
        do
            usleep(PAUSE_MICROSECONDS);
        while (!background.in_call);
        samples[count++] = time_task(&task);
    }
    background.stop = true;
    pthread_join(thread, NULL);

    struct row row = {.seconds = compute_median(samples, count)};
    snprintf(row.implementation, sizeof row.implementation, "beside %s", order);
    snprintf(row.note, sizeof row.note,
             "worst %.3f ms of %" PRId64 " calls; the other thread's took %.3f ms each",
             1e3 * samples[count - 1], count, 1e3 * background.seconds / (double)background.calls);
    finish_task(&task, &row);
    finish_task(&background.task, &row);
    free(samples);
    return row;
}
