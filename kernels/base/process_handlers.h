/* The table of libhyla's fork and exit handlers. A fork first waits for the active calls
   (active_calls.h), which may need the locks, and then acquires the locks in the table's order. */
#ifndef KERNELS_BASE_PROCESS_HANDLERS_H
#define KERNELS_BASE_PROCESS_HANDLERS_H

#include <pthread.h>

/* The rows of the table. Handlers run in this order. */
enum process_module {
    MODULE_BACKENDS,
    MODULE_SETTINGS,
    MODULE_CUDA_DRIVER,
    MODULE_ALLOCATIONS,
    MODULE_GRAPHS,
    MODULE_TRACE,
    MODULE_WALL_TIME,
    MODULE_HOST_LIBRARY,
    MODULE_MACHINE,
    MODULE_STARPU,
    MODULE_THREAD_POOL,
    MODULE_REPORT,
    MODULE_COUNT
};

/* Each member may be NULL. */
struct process_handlers {
    pthread_mutex_t *lock;   /* held during a fork, and released in both processes */
    void (*in_parent)(void); /* runs after a fork, once all locks have been released */
    void (*in_child)(void);  /* likewise */
    void (*at_exit)(void);   /* runs after the program's exit handlers */
};

/* Sets the row of `module` to `handlers`, which must be static. Thread-safe and idempotent. A row
   with a lock must be set by a constructor, so that it does not change during a fork. */
void register_process_handlers(enum process_module module, const struct process_handlers *handlers);

#endif
