/* The table of links to remote hosts, one for each host name. Every function requires the machine
   lock of machine.c. */
#ifndef SRC_MACHINE_HOSTS_H
#define SRC_MACHINE_HOSTS_H

#include "src/machine/settings.h"

/* The next two functions connect to the host if necessary. On failure they write at most `size`
   bytes to `reason`. */

/* Fills `names` with the devices that ALL_HOST_DEVICES expands to on `host`. Returns their count,
   or 0 on failure. */
int list_remote_devices(const struct device_settings *settings, const char *host,
                        struct device_name names[MAX_DEVICES], char *reason, size_t size);

/* Fills `offer` for the remote device `name`. Returns the back end that can open the device, or
   NULL on failure. */
const struct backend *describe_remote_device(const struct device_settings *settings,
                                             struct device_name name, struct remote_gpu *offer,
                                             char *reason, size_t size);

/* Closes the links that have no open devices. */
void hosts_close_unused(void);

/* Closes the inherited socket of every link. Call it only in a forked child. */
void hosts_detach_after_fork(void);

/* Called on a link's reader thread when the server requests that its devices be drained. */
extern void (*hosts_drain_callback)(void);

#endif
