/* Blocking and deferring asynchronous signals. */
#ifndef KERNELS_BASE_SIGNALS_H
#define KERNELS_BASE_SIGNALS_H

#include <signal.h>

/* Fills `set` with every signal that a thread may block. A fault raises the others on the faulting
   thread, and if they are blocked the kernel kills the process without running its handler. */
static inline void fill_asynchronous_signals(sigset_t *set)
{
    const int synchronous[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigfillset(set);
    for (unsigned i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(set, synchronous[i]);
}

/* Between these calls, which nest, this thread runs no signal handler that might call exit or
   longjmp. */
void signals_defer(void);
void signals_resume(void);

#endif
