/* A back end that computes nothing: its kernels take the time that the rates predict, on a
   simulated clock. One thread uses all the contexts of a simulator. */
#ifndef KERNELS_SIM_SIMULATOR_H
#define KERNELS_SIM_SIMULATOR_H

#include "kernels/sim/rates.h"

/* The device that a context simulates. */
struct device_model {
    struct rates rates;
    size_t memory;
    double peer_bandwidth; /* the bandwidth of copies from other devices; 0 if they pass through the
                              host */
};

struct simulator {
    double now;
    struct context *contexts;
    struct simulated_buffer *buffers;
};

/* Returns the simulator's table, which has no probe_gpus, describe_gpu, locate_address or open.
   Without `has_panels` it omits the panel kernels and the kernels that have an estimate_cost. */
struct backend simulator_make_backend(bool has_panels);

/* Opens a context with a copy of `model`, or returns NULL when out of memory. The table's `close`
   frees it. */
struct context *simulator_open(struct simulator *simulator, const struct device_model *model);

/* Advances the clock to the next state change, or to `limit` if that is earlier. Returns false if
   there is no further change and `limit` is infinite. */
bool simulator_advance(struct simulator *simulator, double limit);

#endif
