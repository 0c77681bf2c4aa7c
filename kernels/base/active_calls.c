#include "kernels/base/active_calls.h"

#include "kernels/base/clock.h"
#include "kernels/base/signals.h"
#include "kernels/base/thread.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* The timeout of waits for a thread that may itself be blocked. */
static const double TIMEOUT_SECONDS = 3;

static atomic_int active_count, dependent_count, fork_count;
static atomic_bool exiting;
static _Atomic double exit_deadline = INFINITY;
static void (*_Atomic pre_fork_callback)(void);

static _Thread_local struct {
    int depth, fork_depth, cancel_state;
    bool is_registered, is_exiting;
} thread_state;

static bool must_wait_for_fork(void)
{
    return fork_count > 0 && thread_state.fork_depth == 0;
}

/* A thread normally waits here until the process ends. After exit_deadline, an exit handler is
   presumably waiting to join the thread, so it continues. */
static bool must_wait_for_exit(void)
{
    return exiting && !thread_state.is_exiting && get_monotonic_seconds() < exit_deadline;
}

void add_active_work(int delta)
{
    active_count += delta;
}

bool try_add_active_work(void)
{
    active_count++;
    if (fork_count == 0 && !exiting)
        return true;
    active_count--;
    return false;
}

void add_dependent_work(int delta)
{
    dependent_count += delta;
}

/* A thread inside an active call would wait for itself. */
static bool can_thread_wait(void)
{
    return thread_state.depth == 0 && !is_helper_thread();
}

static void wait_until_idle(bool without_timeout)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const double deadline = get_monotonic_seconds() + TIMEOUT_SECONDS;
    while (active_count > 0 &&
           ((without_timeout && dependent_count == 0) || get_monotonic_seconds() < deadline))
        usleep(200);
    pthread_setcancelstate(cancel_state, NULL);
}

static void prepare_exit(void)
{
    if (atomic_exchange(&exiting, true))
        return;
    thread_state.is_exiting = true;
    wait_until_idle(can_thread_wait());
    exit_deadline = get_monotonic_seconds() + TIMEOUT_SECONDS;
}

void reregister_exit_handler(void)
{
    if (!exiting)
        (void)!atexit(prepare_exit);
}

/* glibc's support for C++'s thread_local. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;

static void on_main_thread_exit(void *unused)
{
    (void)unused;
    prepare_exit();
}

/* When the main thread calls exit, and only then, its thread-local destructors run. They come
   before all handlers, even one that a library is registering at that moment. */
static void register_main_thread_destructor(void)
{
    if (!thread_state.is_registered && gettid() == getpid())
        __cxa_thread_atexit_impl(on_main_thread_exit, NULL, &__dso_handle);
    thread_state.is_registered = true;
}

bool process_is_exiting(void)
{
    return exit_deadline < INFINITY;
}

void begin_active_call(void)
{
    signals_defer();
    if (thread_state.depth++ > 0 || is_helper_thread())
        return;
    register_main_thread_destructor();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &thread_state.cancel_state);
    for (active_count++; must_wait_for_fork() || must_wait_for_exit(); active_count++) {
        active_count--;
        usleep(1000);
    }
}

/* A first call continues directly into the host library, so it lets a pending fork complete
   first. */
void end_active_call(void)
{
    if (--thread_state.depth == 0 && !is_helper_thread()) {
        active_count--;
        while (must_wait_for_fork())
            usleep(1000);
        pthread_setcancelstate(thread_state.cancel_state, NULL);
    }
    signals_resume();
}

/* The wait has a timeout, since the active work may need a lock that another fork handler holds. */
static void prepare_fork(void)
{
    if (thread_state.fork_depth++ > 0)
        return;
    fork_count++;
    if (!can_thread_wait())
        return;
    wait_until_idle(false);
    void (*const callback)(void) = pre_fork_callback;
    if (callback && active_count == 0)
        callback();
}

static void resume_parent(void)
{
    if (thread_state.fork_depth > 0 && --thread_state.fork_depth == 0)
        fork_count--;
}

static void reset_in_child(void)
{
    active_count = thread_state.depth > 0 && !is_helper_thread();
    dependent_count = fork_count = thread_state.fork_depth = 0;
    if (!thread_state.is_exiting) {
        exiting = false;
        exit_deadline = INFINITY;
    }
}

void reregister_fork_handlers(void)
{
    pthread_atfork(prepare_fork, resume_parent, reset_in_child);
}

void set_pre_fork_callback(void (*callback)(void))
{
    pre_fork_callback = callback;
}

/* Registers at load time, because a fork that has begun runs no handler that is registered later,
   and the main thread may never make a call. */
__attribute__((constructor)) static void register_process_handlers(void)
{
    reregister_fork_handlers();
    register_main_thread_destructor();
}
