/* The process-wide table of open devices. Devices are opened as the settings require, and closed
   once they are neither selected nor in use. The functions lock the table themselves. */
#ifndef SRC_MACHINE_MACHINE_H
#define SRC_MACHINE_MACHINE_H

#include "dag/runtime.h"
#include "src/machine/backends.h"

/* A snapshot of the usable devices of HYLA_DEVICES. */
struct machine {
    int count;
    struct device *devices[MAX_DEVICES];
    struct device_name names[MAX_DEVICES];
    struct simulated_host *host; /* NULL unless the machine is simulated */
    char error_message[640];     /* for the first device that failed to open, or "" */
};

/* Returns whether machine_enter can skip the first initialization of the devices, because it is
   complete or no device is available. */
bool machine_is_open(const struct device_settings *settings);

/* Returns whether machine_enter would find no device: the settings select none, the process is
   exiting, or it was forked after the devices were opened. */
bool machine_is_unavailable(const struct device_settings *settings);

/* Returns whether machine_enter has been called. Unlike machine_is_open, this ignores
   machine_open_async. */
bool machine_is_in_use(void);

/* The first call starts a background thread that opens the devices; later calls do nothing. The
   caller must be counted as an active call. */
void machine_open_async(void);
/* Returns whether that background thread is running. */
bool machine_is_opening(void);

/* Waits up to `timeout_seconds` for the background thread, and returns false on timeout. The thread
   may be blocked indefinitely if the caller holds the dynamic loader's lock. */
bool machine_wait_for_open(double timeout_seconds);

/* machine_enter opens the devices if necessary, and fills `machine`. The devices stay open until
   the matching machine_leave, which also warns once about each device that is lost, draining or
   short of memory. */
void machine_enter(const struct device_settings *settings, struct machine *machine);
void machine_leave(void);

/* Removes from `machine` the devices that cannot compute in `type` or are draining. */
void machine_filter_by_type(struct machine *machine, enum type type);

/* Removes the remote devices from `machine`. */
void machine_filter_local(struct machine *machine);

/* Prints the pending warnings of machine_leave immediately. */
void machine_print_warnings(void);

/* Disconnects from each draining server whose devices are all idle. Returns whether any draining
   server is still in use. */
bool machine_disconnect_drained(void);

/* Fills `argument` with `block`, `mode` and the block's memory location. If the block is on a GPU
   that is not open, opens that GPU as an extra device. Call it between machine_enter and
   machine_leave. Returns 0 or HYLA_ERROR_NO_DEVICE. */
int machine_make_argument(struct block block, enum mode mode, struct argument *argument);

/* Reduces `machine` to the device of the program's `stream`, opening it as machine_make_argument
   does. Sets *is_listed to whether `machine` already had that device. Returns false if the device
   is unavailable or lost. */
bool machine_filter_by_stream(struct machine *machine, void *stream, bool *is_listed);

/* Opens a graph on the devices of `machine`, with the memory limit, trace file and reproducibility
   of `settings`. `stream` may be NULL. The caller owns the graph. Returns NULL on failure. */
struct graph *machine_open_graph(const struct machine *machine, const struct settings *settings,
                                 void *const *stream);

#endif
