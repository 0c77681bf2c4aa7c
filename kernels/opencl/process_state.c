#include "kernels/opencl/process_state.h"

#include "kernels/base/signals.h"

#include <stdlib.h>

static const char HWLOC_PLUGINS_VARIABLE[] = "HWLOC_PLUGINS_PATH";

void process_save_state(struct process_state *state)
{
    sigset_t all;
    fill_asynchronous_signals(&all);
    pthread_sigmask(SIG_SETMASK, &all, &state->mask);
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        state->saved[signal_number] =
            sigaction(signal_number, NULL, &state->actions[signal_number]) == 0;
    state->hwloc_plugins_path = getenv(HWLOC_PLUGINS_VARIABLE);
    sigaltstack(NULL, &state->stack);
    fegetenv(&state->environment);
    fesetenv(FE_DFL_ENV);
}

void process_restore_state(const struct process_state *state)
{
    fesetenv(&state->environment);
    sigaltstack(&state->stack, NULL);
    for (int signal_number = 1; signal_number < NSIG; signal_number++) {
        struct sigaction current;
        if (state->saved[signal_number] && sigaction(signal_number, NULL, &current) == 0 &&
            current.sa_handler != state->actions[signal_number].sa_handler)
            sigaction(signal_number, &state->actions[signal_number], NULL);
    }
    if (!state->hwloc_plugins_path)
        unsetenv(HWLOC_PLUGINS_VARIABLE);
    else if (getenv(HWLOC_PLUGINS_VARIABLE) != state->hwloc_plugins_path)
        setenv(HWLOC_PLUGINS_VARIABLE, state->hwloc_plugins_path, 1);
    pthread_sigmask(SIG_SETMASK, &state->mask, NULL);
}
