/* Isolates Hyla's work from the state of the calling thread, and that state from Hyla's work. */
#ifndef KERNELS_BASE_CALLER_H
#define KERNELS_BASE_CALLER_H

#include "kernels/base/active_calls.h"

#include <fenv.h>

struct caller {
    fenv_t environment;
};

/* Returns the FE_ rounding mode. On x86 a program may set only MXCSR, which fegetround ignores. */
static inline int get_rounding_mode(void)
{
#ifdef __x86_64__
    return (int)(__builtin_ia32_stmxcsr() >> 3 & FE_TOWARDZERO);
#else
    return fegetround();
#endif
}

/* Begins an active call and sets the default floating-point environment. Pass the result to
   caller_restore_state on the same thread. */
static inline struct caller caller_save_state(void)
{
    struct caller caller;
    begin_active_call();
    fegetenv(&caller.environment);
    fesetenv(FE_DFL_ENV);
    return caller;
}

static inline void caller_restore_state(const struct caller *caller)
{
    fesetenv(&caller->environment);
    end_active_call();
}

#endif
