/* Simulated devices and a simulated host. A graph that is opened on them is planned and dispatched
   like any other, but on one thread, in simulated time, and without accessing any matrix. */
#ifndef DAG_SIMULATION_H
#define DAG_SIMULATION_H

#include "dag/runtime.h"
#include "kernels/sim/simulator.h"

/* The approximate time that the calling thread spends planning one job. */
#define PLANNING_SECONDS 4e-6

/* A zero-initialized simulation is valid, and has no devices. */
struct simulation {
    struct simulator simulator;
    struct backend backends[3]; /* devices without and with panels, and the host */
    int device_count;
    struct device *devices[MAX_OWNERS + 1];
    struct device *host; /* runs the CPU jobs */
    struct pool *pinned;
    int64_t uploaded_bytes, downloaded_bytes;
};

/* Adds a device, which the simulation owns until simulation_close. Add the host last. Returns NULL
   when out of memory. */
struct device *simulation_add_device(struct simulation *simulation, const char *name,
                                     const struct device_model *model, bool has_panels);
void simulation_close(struct simulation *simulation);

/* Runs the devices for `seconds` of simulated time, during which the calling thread is busy. */
void simulation_advance_time(struct simulation *simulation, double seconds);

#endif
