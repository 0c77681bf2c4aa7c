#include "dag/runtime/executor/job.h"

#include "dag/device.h"
#include "dag/runtime.h"
#include "dag/runtime/executor/batch.h"
#include "dag/runtime/executor/dispatcher.h"
#include "dag/runtime/executor/domain.h"
#include "dag/runtime/executor/progress.h"
#include "dag/runtime/executor/ready.h"
#include "dag/runtime/executor/scheduler.h"
#include "dag/statistics.h"
#include "kernels/base/active_calls.h"
#include "kernels/base/thread.h"
#include "kernels/host/host.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdalign.h>

static _Thread_local bool is_running_job;

/* The number of workers inside a function of the program or of the host library. Such a function
   may wait for another thread whose Hyla call needs a worker. */
static atomic_int workers_in_callbacks;

bool is_inside_job(void)
{
    return is_running_job || is_starpu_worker();
}

double get_real_time(const struct execution *execution)
{
    (void)execution;
    return get_monotonic_seconds();
}

static const struct executor STARPU_EXECUTOR = {.submit_job = scheduler_submit_job,
                                                .dispatch_cpu_job = job_enqueue_for_caller,
                                                .record_statistics = record_job_statistics,
                                                .get_time = get_real_time,
                                                .uses_workers = true};

void execution_open(struct execution *execution, bool is_serial)
{
    execution->executor = &STARPU_EXECUTOR;
    execution->has_scheduler = !is_serial && acquire_starpu();
    execution->runs_on_caller = workers_in_callbacks > 0;
    pthread_mutex_init(&execution->lock, NULL);
    pthread_cond_init(&execution->changed, NULL);
}

void execution_close(struct execution *execution)
{
    if (execution->executor->close)
        execution->executor->close(execution);
    LIST_FREE(execution->jobs.list);
    pthread_cond_destroy(&execution->changed);
    pthread_mutex_destroy(&execution->lock);
    if (execution->has_scheduler)
        release_starpu();
}

double execution_get_time(const struct execution *execution)
{
    return execution->executor->get_time(execution);
}

static bool must_keep_waiting(const struct execution *execution)
{
    return execution->wait_target ? !execution->wait_target->is_done
                                  : execution->unfinished_count > execution->max_unfinished ||
                                        execution->jobless_message_count > 0;
}

static void run_wait_loop(struct execution *execution, int64_t max_unfinished,
                          struct job *wait_target)
{
    const struct executor *executor = execution->executor;
    if (executor->finish_jobs)
        executor->finish_jobs(execution);
    pthread_mutex_lock(&execution->lock);
    execution->max_unfinished = max_unfinished;
    execution->wait_target = wait_target;
    while (must_keep_waiting(execution)) {
        struct job *job = ready_pop_first(&execution->caller_jobs, NULL, NULL);
        if (!job && !executor->advance && execution->messages_in_flight == 0) {
            pthread_cond_wait(&execution->changed, &execution->lock);
            continue;
        }
        pthread_mutex_unlock(&execution->lock);
        if (job)
            job_run_on_cpu(job, "caller");
        else if (executor->advance)
            executor->advance(execution);
        else if (!progress_poll_messages(execution))
            sched_yield();
        pthread_mutex_lock(&execution->lock);
    }
    execution->max_unfinished = 0;
    execution->wait_target = NULL;
    pthread_mutex_unlock(&execution->lock);
}

void execution_poll(struct execution *execution)
{
    progress_poll_messages(execution);
    for (;;) {
        pthread_mutex_lock(&execution->lock);
        struct job *job = ready_pop_first(&execution->caller_jobs, NULL, NULL);
        pthread_mutex_unlock(&execution->lock);
        if (!job)
            return;
        job_run_on_cpu(job, "caller");
    }
}

void execution_wait_for_count(struct execution *execution, int64_t max_unfinished)
{
    batch_flush(execution);
    run_wait_loop(execution, max_unfinished, NULL);
}

void execution_wait_for_job(struct execution *execution, struct job *job)
{
    batch_flush(execution);
    if (job)
        run_wait_loop(execution, 0, job);
}

void execution_wait_all(struct execution *execution)
{
    execution_wait_for_count(execution, 0);
    for (int64_t i = 0; i < execution->jobs.list.count; i++)
        scheduler_wait_for_job(execution->jobs.list.items[i]);
}

void execution_free_jobs(struct execution *execution)
{
    for (int64_t i = 0; i < execution->jobs.list.count; i++) {
        struct job *job = execution->jobs.list.items[i];
        scheduler_destroy_task(job);
        LIST_FREE(job->dependencies.list);
        free(job);
    }
    execution->jobs.list.count = execution->join_count = 0;
    execution->epoch++;
}

struct job *job_create(struct execution *execution, const char *name, int64_t call_count,
                       size_t context_size)
{
    static _Atomic int64_t serial;
    const size_t struct_bytes =
        sizeof(struct job) + (size_t)call_count * sizeof(struct kernel_call);
    const size_t bytes = struct_bytes - struct_bytes % alignof(max_align_t) + alignof(max_align_t);
    struct job *job = CHECKED_NEW(execution, execution->jobs.list, bytes + context_size);
    if (!job)
        return NULL;
    job->context = (char *)job + bytes;
    job->execution = execution;
    job->name = name;
    job->priority = PRIORITY_BULK;
    job->call_count = call_count;
    job->sort_key.deadline = execution->deadline;
    job->sort_key.serial = serial++;
    return job;
}

void job_add_dependency(struct job *job, struct job *dependency)
{
    if (dependency && dependency->batch.leader)
        dependency = dependency->batch.leader;
    if (!dependency || dependency == job || dependency->is_released ||
        dependency->last_dependent == job)
        return;
    dependency->last_dependent = job;
    CHECKED_ADD(job->execution, job->dependencies.list, dependency);
}

static void count_active_job(const struct job *job, int change)
{
    if (!job->execution->executor->uses_workers)
        return;
    add_active_work(change);
    if (job->on_caller)
        add_dependent_work(change);
}

void job_schedule(struct job *job)
{
    struct execution *execution = job->execution;
    if (execution->error)
        job_end(job, false);
    else
        execution->executor->submit_job(job);
}

void job_submit(struct job *job)
{
    struct execution *execution = job->execution;
    count_active_job(job, +1);
    execution->unfinished_count++;
    if (!execution->merges_statically || !batch_defer_job(job))
        job_schedule(job);
    /* no scheduler enforces the dependencies of later jobs */
    if (job->message.job && !job->handle)
        execution_wait_for_job(execution, job);
    if (execution->executor->charge_planning_time)
        execution->executor->charge_planning_time(execution);
}

struct job *job_create_join(struct execution *execution, const struct job_list *jobs)
{
    struct job *previous = NULL, *join = NULL;
    for (int64_t i = 0; i < jobs->list.count; i++) {
        struct job *job = jobs->list.items[i];
        if (!job || job->is_released || job == previous)
            continue;
        if (previous && !join) {
            if (!(join = job_create(execution, "join", 0, 0)))
                return NULL;
            execution->join_count++;
            job_add_dependency(join, previous);
        }
        if (join)
            job_add_dependency(join, job);
        previous = job;
    }
    if (join)
        job_submit(join);
    return join ? join : previous;
}

bool job_should_run(const struct job *job)
{
    return !job->execution->error && !(job->domain && domain_is_halted(job->domain));
}

static const struct kernel_call *find_reporting_call(const struct job *job)
{
    for (const struct kernel_call *x = job->kernel_calls; x < job->kernel_calls + job->call_count;
         x++)
        if (get_kernel_descriptor(x->kernel)->sets_info)
            return x;
    return NULL;
}

bool job_reports_info(const struct job *job)
{
    return job->function || find_reporting_call(job);
}

static struct block get_scratch_partitions(struct block scratch, int first_partition,
                                           int partition_count)
{
    const int64_t partition_rows = scratch.rows / SCRATCH_PARTITIONS / 128 * 128;
    return partition_rows > 0 ? get_sub_block(scratch, first_partition * partition_rows, 0,
                                              partition_count * partition_rows, 1)
                              : (struct block){0};
}

enum status job_enqueue(struct job *job, struct device *device, struct queue *queue,
                        int first_partition, int partition_count, struct kernel_result *result)
{
    enum status status = STATUS_OK;
    *result = (struct kernel_result){0};
    for (struct kernel_call *kernel_call = job->kernel_calls;
         kernel_call < job->kernel_calls + job->call_count && status == STATUS_OK; kernel_call++) {
        kernel_call->scratch =
            get_scratch_partitions(kernel_call->scratch, first_partition, partition_count);
        status = kernel_call_run(kernel_call, &device->backend->kernels, queue, result);
        /* Vendor libraries register exit handlers when each of their components is first used. */
        _Atomic bool *has_run = &device->has_run[kernel_call->kernel][kernel_call->c.block.type];
        if (device->backend->has_exit_handlers && !*has_run && !atomic_exchange(has_run, true))
            reregister_exit_handler();
    }
    if (status == STATUS_NO_MEMORY)
        device_record_warning(device, "refused a kernel for lack of memory: %s",
                              device->backend->get_last_error());
    return status;
}

static void run_job_function(struct job *job)
{
    const bool on_worker = is_starpu_worker();
    workers_in_callbacks += on_worker;
    set_running_user_code(true);
    job->result.info = job->function(job->operands, job->context);
    set_running_user_code(false);
    workers_in_callbacks -= on_worker;
}

bool run_host_kernel(struct execution *execution, const struct kernel_call *kernel_call,
                     struct kernel_result *result)
{
    const enum status status = kernel_call_run(kernel_call, &host_kernels, NULL, result);
    if (status == STATUS_OK)
        return true;
    const int64_t max_ld =
        max64(kernel_call->c.block.ld, max64(kernel_call->a.block.ld, kernel_call->b.block.ld));
    execution_fail(execution, status == STATUS_NO_MEMORY ? HYLA_ERROR_NO_MEMORY
                              : max_ld > INT_MAX         ? HYLA_ERROR_TOO_LARGE
                                                         : HYLA_ERROR_INTERNAL);
    return false;
}

void job_run_on_cpu(struct job *job, const char *track)
{
    if (job->message.job) {
        progress_post_message(job->execution, &job->message);
        return;
    }
    const bool should_run = job_should_run(job);
    if (should_run) {
        /* a task may make a nested call whose jobs run on this thread */
        const bool was_running_job = is_running_job;
        is_running_job = true;
        job->track = track;
        job->start_time = get_monotonic_seconds();
        if (job->function)
            run_job_function(job);
        for (int64_t i = 0; i < job->call_count; i++) {
            if (!run_host_kernel(job->execution, &job->kernel_calls[i], &job->result)) {
                job->effect.is_checkpoint = false;
                break;
            }
        }
        job->end_time = get_monotonic_seconds();
        is_running_job = was_running_job;
    }
    job_end(job, should_run);
}

void job_enqueue_for_caller(struct job *job)
{
    pthread_mutex_lock(&job->execution->lock);
    job->next = job->execution->caller_jobs;
    job->execution->caller_jobs = job;
    pthread_cond_signal(&job->execution->changed);
    pthread_mutex_unlock(&job->execution->lock);
}

void record_job_statistics(const struct job *job)
{
    if (job->result.emulated_count)
        statistics_add(HYLA_COUNT_EMULATED, job->result.emulated_count);
    if (job->bytes)
        statistics_add(job->priority == PRIORITY_UPLOAD ? HYLA_COUNT_UPLOADED_BYTES
                                                        : HYLA_COUNT_DOWNLOADED_BYTES,
                       job->bytes);
    else if (job->domain && job->device && !job->is_acknowledgment)
        statistics_add(HYLA_COUNT_DEVICE_TASKS, 1);
    else if (job->is_panel)
        statistics_add(HYLA_COUNT_CPU_PANELS, 1);
}

static void record_job_result(struct job *job)
{
    const struct kernel_call *kernel_call = find_reporting_call(job);
    if (kernel_call && job->result.info)
        job->result.info += kernel_call->first;
    if (job_reports_info(job))
        domain_report_result(job->domain, job->result, job->halts);
    job->execution->executor->record_statistics(job);
}

/* Time during which the two bulk queues overlap is counted once. */
static void update_load(struct load *load, const struct job *job)
{
    load->completed_flops = load->completed_flops + job->flops;
    if (!job->has_run || !job->track)
        return;
    load->busy_seconds =
        load->busy_seconds + job->end_time - fmax(job->start_time, load->last_end_time);
    load->last_end_time = job->end_time;
}

void job_release_dependents(struct job *job)
{
    pthread_mutex_lock(&job->execution->lock);
    job->is_released = true;
    pthread_mutex_unlock(&job->execution->lock);
    scheduler_release_job(job);
}

/* The execution outlives this call, because execution_wait_all also waits for each job's scheduler
   task. */
void job_end(struct job *job, bool has_run)
{
    struct execution *execution = job->execution;
    for (struct job *member = job->batch.members; member; member = member->batch.next)
        job_end(member, has_run);
    job->has_run = has_run;
    if (has_run)
        record_job_result(job);
    if (job->load)
        update_load(job->load, job);
    count_active_job(job, -1);
    pthread_mutex_lock(&execution->lock);
    const bool was_released = atomic_exchange(&job->is_released, true);
    job->is_done = true;
    execution->unfinished_count--;
    if (!must_keep_waiting(execution))
        pthread_cond_signal(&execution->changed);
    pthread_mutex_unlock(&execution->lock);
    if (!was_released)
        scheduler_release_job(job);
}
