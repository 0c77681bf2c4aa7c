#include "kernels/base/signals.h"

#include "kernels/base/thread.h"

static _Thread_local int depth;
static _Thread_local sigset_t saved_mask;

/* Synchronous signals cannot be deferred, and SIGPROF need not be. The signals that users send to
   stop a program are deferred only if they have a handler. */
void signals_defer(void)
{
    static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGTSTP};
    if (depth > 0 || is_helper_thread()) {
        depth++;
        return;
    }
    sigset_t deferred;
    fill_asynchronous_signals(&deferred);
    sigdelset(&deferred, SIGPROF);
    for (size_t i = 0; i < sizeof stop_signals / sizeof *stop_signals; i++) {
        struct sigaction action;
        if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigdelset(&deferred, stop_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, &saved_mask);
    depth = 1;
}

void signals_resume(void)
{
    if (--depth == 0 && !is_helper_thread())
        pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
}
