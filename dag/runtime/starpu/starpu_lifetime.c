/* Starts StarPU, or attaches to the instance that the program has started. */
#include "dag/runtime/executor/scheduler.h"

#include "dag/runtime/starpu/workarounds.h"
#include "dag/scheduler_failure.h"
#include "kernels/base/caller.h"
#include "kernels/base/process_handlers.h"

#include <pthread.h>
#include <starpu.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_attempted_start, is_forked_child;
static _Atomic bool is_started_by_hyla;
static const char *_Atomic failure_reason;

static void record_fork(void)
{
    is_forked_child = true;
}

/* StarPU counts its initializations, and stops at the last shutdown. Hyla holds a reference only
   while it has work, so that the program can shut StarPU down. */
static bool attach_to_program_starpu(void)
{
    if (!starpu_is_initialized() || starpu_init(NULL) != 0)
        return false;
    if (starpu_cpu_worker_get_count() > 0)
        return true;
    starpu_shutdown();
    return false;
}

/* The layouts of StarPU's structures change with its minor version. */
static bool has_compiled_version(void)
{
    int major, minor, release;
    starpu_get_version(&major, &minor, &release);
    return major == STARPU_MAJOR_VERSION && minor == STARPU_MINOR_VERSION;
}

/* Requires `lock`. */
static bool start_or_attach_starpu(void)
{
    if (!has_compiled_version()) {
        failure_reason = "the program's StarPU is not of the version that Hyla was built with";
        return false;
    }
    if (!has_attempted_start && !starpu_is_initialized()) {
        has_attempted_start = true;
        failure_reason = start_starpu();
        is_started_by_hyla = !failure_reason;
    }
    return is_started_by_hyla || attach_to_program_starpu();
}

const char *scheduler_get_failure_reason(void)
{
    const char *reason = failure_reason;
    return is_forked_child ? "this is a forked child"
           : reason        ? reason
                           : "the program's StarPU has no CPU worker";
}

bool acquire_starpu(void)
{
    if (is_forked_child || is_started_by_hyla)
        return !is_forked_child;
    const struct caller caller = caller_save_state();
    static const struct process_handlers HANDLERS = {.in_child = record_fork};
    register_process_handlers(MODULE_STARPU, &HANDLERS);
    pthread_mutex_lock(&lock);
    const bool is_available = start_or_attach_starpu();
    pthread_mutex_unlock(&lock);
    caller_restore_state(&caller);
    return is_available;
}

void release_starpu(void)
{
    if (!is_started_by_hyla)
        starpu_shutdown();
}

bool is_starpu_worker(void)
{
    return starpu_worker_get_id() >= 0;
}
