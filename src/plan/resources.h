/* The devices and the host, with the rates that the cost model assumes for them. */
#ifndef SRC_PLAN_RESOURCES_H
#define SRC_PLAN_RESOURCES_H

#include "dag/device.h"
#include "src/machine/machine.h"
#include "src/machine/profile.h"
#include "src/plan/workload.h"

struct resource {
    struct device *device; /* NULL for the host, and for a GPU that is not initialized yet */
    const struct rates *rates;
    double time_scale; /* measured time divided by the time that `rates` predicts */
    double memory;
    bool has_panels, is_emu;
    const char *host; /* the remote machine's name; NULL if local */
};

/* Contains pointers to its own members, so it must not be copied. */
struct resources {
    int device_count;
    struct resource
        devices[MAX_DEVICES]; /* local before remote; in each group, the fastest first */
    struct resource host;
    struct rates host_rates, gpu_rates;
};

struct simulated_host {
    struct rates rates;
    struct speed_record records[TYPE_INT];
};

/* Return the rates of the host and of device `index`: from the profile if it has them, otherwise
   estimated. */
struct rates get_host_rates(const struct machine *machine, const struct settings *settings);
const struct rates *get_device_rates(const struct machine *machine, int index,
                                     const struct settings *settings);

/* The rates of `core_count` cores, whether or not the host's library has been loaded. */
struct rates get_nominal_host_rates(int core_count, const struct settings *settings);

/* Fills `resources` for calls of the given type. If `machine` is NULL, the only device is the
   profile's fastest GPU, or without one a typical fast GPU. */
void resources_init(const struct machine *machine, enum type type, const struct settings *settings,
                    struct resources *resources);

/* Returns the end, exclusive, of the range of devices from `first` that are on the same machine and
   about equally fast. */
int find_speed_class_end(const struct resources *resources, int first, enum type type);

/* Updates the speed corrections from the timing of the single step of `g`, which ran with
   `shares`. */
void resources_update_speeds(const struct machine *machine, const struct workload *work,
                             const struct graph *g, const struct work_partition *shares);

/* Decays all speed corrections, after a call that stayed on the host. */
void resources_decay_corrections(const struct machine *machine, enum type type);

#endif
