#include "src/machine/drain.h"

#include "kernels/base/active_calls.h"
#include "kernels/base/thread.h"
#include "src/machine/hosts.h"
#include "src/machine/machine.h"

#include <unistd.h>

static void (*drain_handler)(void);

static void *drain_devices(void *unused)
{
    for (bool has_busy_server = true; has_busy_server && !process_is_exiting(); usleep(10000)) {
        add_active_work(+1);
        machine_print_warnings();
        drain_handler();
        has_busy_server = machine_disconnect_drained();
        add_active_work(-1);
    }
    return unused;
}

static void start_drain_thread(void)
{
    thread_start_detached("vacating", drain_devices, NULL);
}

void register_drain_handler(void (*drain_graphs)(void))
{
    drain_handler = drain_graphs;
    hosts_drain_callback = start_drain_thread;
}
