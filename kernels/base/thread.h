/* Helper threads: Hyla's own, and those that libraries start for it. They block the program's
   asynchronous signals, but run its handlers for their own faults, such as SIGSEGV on a protected
   page of a matrix. They have no floating-point traps, and they do not keep the process alive once
   the program's own threads have ended. */
#ifndef KERNELS_BASE_THREAD_H
#define KERNELS_BASE_THREAD_H

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Starts a helper thread named "hyla:" followed by `role`. It may run on any of the process's
   cores, or on the cores that are local to a rank's GPUs. Returns false on failure. */
bool thread_start(pthread_t *thread, const char *role, void *(*body)(void *), void *argument);

/* As thread_start, for a detached thread. */
bool thread_start_detached(const char *role, void *(*body)(void *), void *argument);

/* Whether thread_start started this thread. */
bool is_helper_thread(void);

/* Marks the start or the end of user code on a helper thread; the calls nest. Threads that the user
   code starts count as the program's threads. */
void set_running_user_code(bool is_running);

/* Whether the system's limits allow `count` more threads. It tests this by starting them. */
bool can_start_threads(int count);

/* The state that a new thread inherits from its creator. */
struct inherited_state {
    sigset_t mask;
    fenv_t environment;
    char name[16];
};

/* Threads that a library starts between these calls are helper threads. Pass the result of
   begin_helper_scope to end_helper_scope on the same thread. */
struct inherited_state begin_helper_scope(const char *role);
void end_helper_scope(const struct inherited_state *saved);

#endif
