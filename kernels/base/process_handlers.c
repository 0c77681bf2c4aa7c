#include "kernels/base/process_handlers.h"

#include <stdbool.h>

static const struct process_handlers *_Atomic table[MODULE_COUNT];

void register_process_handlers(enum process_module module, const struct process_handlers *handlers)
{
    table[module] = handlers;
}

static struct process_handlers get_handlers(int module)
{
    const struct process_handlers *handlers = table[module];
    return handlers ? *handlers : (struct process_handlers){0};
}

static void acquire_locks(void)
{
    for (int module = 0; module < MODULE_COUNT; module++) {
        pthread_mutex_t *lock = get_handlers(module).lock;
        if (lock)
            pthread_mutex_lock(lock);
    }
}

static void resume_process(bool is_child)
{
    for (int module = MODULE_COUNT - 1; module >= 0; module--) {
        pthread_mutex_t *lock = get_handlers(module).lock;
        if (lock)
            pthread_mutex_unlock(lock);
    }
    for (int module = 0; module < MODULE_COUNT; module++) {
        const struct process_handlers handlers = get_handlers(module);
        void (*const handler)(void) = is_child ? handlers.in_child : handlers.in_parent;
        if (handler)
            handler();
    }
}

static void resume_parent(void)
{
    resume_process(false);
}

static void resume_child(void)
{
    resume_process(true);
}

/* Prepare handlers run in the reverse order of their registration, so this priority puts
   acquire_locks after the wait for active calls. */
__attribute__((constructor(102))) static void register_fork_handlers(void)
{
    pthread_atfork(acquire_locks, resume_parent, resume_child);
}

__attribute__((destructor)) static void run_exit_handlers(void)
{
    for (int module = 0; module < MODULE_COUNT; module++) {
        void (*const handler)(void) = get_handlers(module).at_exit;
        if (handler)
            handler();
    }
}
