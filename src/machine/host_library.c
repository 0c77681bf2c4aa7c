#include "src/machine/host_library.h"

#include "kernels/base/active_calls.h"
#include "kernels/base/process_handlers.h"
#include "src/machine/settings.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void reset_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void register_fork_handlers(void)
{
    static const struct process_handlers HANDLERS = {.in_child = reset_lock};
    register_process_handlers(MODULE_HOST_LIBRARY, &HANDLERS);
}

bool host_open_with_reason(char *reason, size_t size)
{
    const int saved_errno = errno;
    struct settings settings;
    begin_active_call();
    settings_read(&settings);
    pthread_mutex_lock(&lock);
    if (!host_is_loaded && host_load(settings.host_blas, reason, size)) {
        settings_freeze_host_blas();
        reregister_fork_handlers();
        reregister_exit_handler();
    }
    pthread_mutex_unlock(&lock);
    end_active_call();
    errno = saved_errno;
    return host_is_loaded;
}
