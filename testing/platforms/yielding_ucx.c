/* A preloaded library that lets MPICH run more ranks than there are cores, by yielding the core
   when polling finds no event. */
#include <dlfcn.h>
#include <sched.h>

typedef unsigned progress_function(void *worker);
progress_function ucp_worker_progress;

unsigned ucp_worker_progress(void *worker)
{
    static progress_function *next;
    if (!next)
        next = (progress_function *)dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = next(worker);
    if (events == 0)
        sched_yield();
    return events;
}
