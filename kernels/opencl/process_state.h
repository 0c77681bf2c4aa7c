/* Saves and restores the process-wide state that OpenCL drivers change as they initialize. */
#ifndef KERNELS_OPENCL_PROCESS_STATE_H
#define KERNELS_OPENCL_PROCESS_STATE_H

#include <fenv.h>
#include <signal.h>
#include <stdbool.h>

/* Drivers install signal handlers and an alternate signal stack, and start threads, which inherit
   the signal mask and the floating-point mode. PoCL also sets an environment variable that disables
   hwloc's plug-ins. */
struct process_state {
    struct sigaction actions[NSIG];
    bool saved[NSIG];
    sigset_t mask;
    stack_t stack;
    fenv_t environment;
    const char *hwloc_plugins_path;
};

/* process_save_state also blocks asynchronous signals and sets the default floating-point mode.
   process_restore_state, on the same thread, reverts all changes to the saved state. */
void process_save_state(struct process_state *state);
void process_restore_state(const struct process_state *state);

#endif
