#include "dag/runtime/executor/scheduler.h"

#include "dag/device.h"
#include "dag/runtime.h"
#include "dag/runtime/executor/job.h"
#include "dag/runtime/starpu/workarounds.h"
#include "dag/runtime/starpu/workers.h"

#include <hyla/control.h>
#include <starpu.h>
#include <stdio.h>

bool scheduler_start(void)
{
    const bool is_available = acquire_starpu();
    if (is_available)
        release_starpu();
    return is_available;
}

void scheduler_describe(char *text, size_t size)
{
    int major, minor, release;
    starpu_get_version(&major, &minor, &release);
    snprintf(text, size, "StarPU %d.%d.%d", major, minor, release);
}

static bool is_join(const struct job *job)
{
    return job->call_count == 0 && !job->function && !job->message.job && !job->is_acknowledgment;
}

static void wake_workers(void *job)
{
    (void)job;
    workers_notify_job_ready();
}

static void run_on_worker(void *buffers[], void *job)
{
    static const char *const tracks[] = {"worker 0", "worker 1", "worker 2", "worker 3"};
    (void)buffers;
    workers_notify_job_started();
    job_run_on_cpu(job, tracks[starpu_worker_get_id() & 3]);
    workers_notify_job_ended();
}

static struct starpu_codelet cpu_codelet = {
    .where = STARPU_CPU, .cpu_funcs = {run_on_worker}, .name = "hyla"};

/* A task with no codelet needs no worker: the thread that ends its last dependency calls this
   function. */
static void dispatch_ready_job(void *argument)
{
    struct job *job = argument;
    if (is_join(job))
        job_end(job, job_should_run(job));
    else if (job->device)
        device_submit_job(job->device, job);
    else
        job->execution->executor->dispatch_cpu_job(job);
}

static bool runs_outside_workers(const struct job *job)
{
    return !is_join(job) && (job->device || job->on_caller || job->execution->runs_on_caller ||
                             !job->execution->executor->uses_workers);
}

/* StarPU 1.4 notifies a dependency twice if it is declared while its task is terminating. A task
   starts to terminate only after its job is released, which holding execution->lock prevents. */
static void declare_dependencies(const struct job *job, struct starpu_task *task)
{
    for (int64_t i = 0; i < job->dependencies.list.count; i++) {
        const struct job *dependency = job->dependencies.list.items[i];
        pthread_mutex_lock(&job->execution->lock);
        if (!dependency->is_released)
            starpu_task_declare_deps_array(task, 1, &(struct starpu_task *){dependency->handle});
        pthread_mutex_unlock(&job->execution->lock);
    }
}

static void create_starpu_task(struct job *job)
{
    struct starpu_task *task = starpu_task_create();
    /* Later jobs may refer to this task after it has ended. */
    task->destroy = task->detach = 0;
    task->name = job->name;
    if (is_join(job) || runs_outside_workers(job)) {
        task->prologue_callback_pop_func = dispatch_ready_job;
        task->prologue_callback_pop_arg = job;
    } else {
        task->cl = &cpu_codelet;
        task->cl_arg = job;
        task->prologue_callback_func = wake_workers;
        task->priority = job->priority == PRIORITY_HIGH   ? 2
                         : job->priority == PRIORITY_BULK ? 0
                                                          : 1;
    }
    if (runs_outside_workers(job))
        starpu_task_end_dep_add(task, 1);
    declare_dependencies(job, task);
    LIST_FREE(job->dependencies.list);
    job->handle = task;
    workers_count_tasks(+1);
}

void scheduler_submit_job(struct job *job)
{
    if (job->execution->has_scheduler && check_allocation(job->execution, ensure_memory_reserve()))
        create_starpu_task(job);
    if (job->handle && starpu_task_submit(job->handle) == 0)
        return;
    /* StarPU rejects a task only if the program has removed all CPU workers from its context. */
    if (job->handle)
        execution_fail(job->execution, HYLA_ERROR_RUNTIME);
    scheduler_destroy_task(job);
    job->handle = NULL;
    job_run_on_cpu(job, "caller");
}

void scheduler_release_job(struct job *job)
{
    if (job->handle && runs_outside_workers(job))
        starpu_task_end_dep_release(job->handle);
}

void scheduler_wait_for_job(struct job *job)
{
    if (job->handle && starpu_task_wait(job->handle) != 0)
        execution_fail(job->execution, HYLA_ERROR_RUNTIME);
}

void scheduler_destroy_task(struct job *job)
{
    if (!job->handle)
        return;
    starpu_task_destroy(job->handle);
    workers_count_tasks(-1);
}
