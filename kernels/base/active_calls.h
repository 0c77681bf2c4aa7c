/* Counts active calls and asynchronous work, which fork and exit wait for. A forked child then
   inherits no held lock, and no library is unloaded while a thread is using it. */
#ifndef KERNELS_BASE_ACTIVE_CALLS_H
#define KERNELS_BASE_ACTIVE_CALLS_H

#include <stdbool.h>

/* Begin and end an active call on this thread; they nest. During an active call the thread cannot
   be cancelled, and its signal handlers, which might call exit or longjmp, are deferred. */
void begin_active_call(void);
void end_active_call(void);

/* Adds `delta` to the count of work that proceeds without any of the program's threads. */
void add_active_work(int delta);

/* For a helper thread: add_active_work(1), unless a fork or an exit has begun. Returns whether it
   incremented the count. */
bool try_add_active_work(void);

/* Adds `delta` to the count of work that may be blocked on the program. While that count is
   nonzero, exit waits with a short timeout. */
void add_dependent_work(int delta);

/* Handlers run in the reverse order of their registration. These functions register Hyla's handlers
   again, so that they run before those that a library has just registered. */
void reregister_exit_handler(void);
void reregister_fork_handlers(void);

/* Whether exit has stopped waiting for active calls. The vendor libraries may then be unloaded. */
bool process_is_exiting(void);

/* Sets the function that each fork calls once no call is active. `callback` may be NULL. */
void set_pre_fork_callback(void (*callback)(void));

#endif
