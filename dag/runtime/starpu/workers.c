#include "dag/runtime/starpu/workers.h"

#include "dag/runtime/executor/job.h"

#include <math.h>
#include <sched.h>
#include <starpu.h>
#include <time.h>

/* A worker sleeps for SLEEP_FRACTION of the time since it last detected one of the program's tasks,
   up to MAX_SLEEP_SECONDS. */
static const double SLEEP_FRACTION = 0.125, MAX_SLEEP_SECONDS = 0.1;

/* A worker spins between transfers that become ready within this interval. It must not spin
   throughout a long job, because the host library may be using every core. */
static const double SPIN_SECONDS = 500e-6;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t job_available;
static bool is_sleep_enabled;
static int64_t active_job_count, ready_job_count; /* active jobs are ready or running */
static double last_ready_time;
static _Atomic int64_t task_count;

static unsigned sleep_while_idle(void *unused)
{
    static _Thread_local double last_program_task_time = -INFINITY;
    (void)unused;
    pthread_mutex_lock(&lock);
    const double now = get_monotonic_seconds(),
                 end =
                     now + fmin((now - last_program_task_time) * SLEEP_FRACTION, MAX_SLEEP_SECONDS);
    const struct timespec deadline = {(time_t)end, (long)((end - floor(end)) * 1e9)};
    const bool should_spin =
        ready_job_count > 0 || (active_job_count > 0 && now < last_ready_time + SPIN_SECONDS);
    const bool has_timed_out =
        !should_spin && pthread_cond_timedwait(&job_available, &lock, &deadline) != 0;
    pthread_mutex_unlock(&lock);
    /* A job is counted before it is queued, possibly by a thread that is waiting for this core. */
    if (should_spin)
        sched_yield();
    if (has_timed_out && starpu_task_nsubmitted() > task_count)
        last_program_task_time = get_monotonic_seconds();
    return 1;
}

void workers_enable_sleep(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_mutex_lock(&lock);
    is_sleep_enabled = pthread_cond_init(&job_available, &attributes) == 0;
    pthread_mutex_unlock(&lock);
    pthread_condattr_destroy(&attributes);
    if (is_sleep_enabled)
        starpu_idle_hook_register(sleep_while_idle, NULL);
}

/* The program may have paused StarPU. Pauses are counted, so this does no harm if it has not. */
void workers_notify_job_ready(void)
{
    pthread_mutex_lock(&lock);
    if (active_job_count++ == 0)
        starpu_resume();
    ready_job_count++;
    last_ready_time = get_monotonic_seconds();
    const bool should_signal = is_sleep_enabled;
    pthread_mutex_unlock(&lock);
    if (should_signal)
        pthread_cond_signal(&job_available);
}

void workers_notify_job_started(void)
{
    pthread_mutex_lock(&lock);
    ready_job_count--;
    pthread_mutex_unlock(&lock);
}

void workers_notify_job_ended(void)
{
    pthread_mutex_lock(&lock);
    if (--active_job_count == 0)
        starpu_pause();
    pthread_mutex_unlock(&lock);
}

void workers_count_tasks(int change)
{
    task_count += change;
}
