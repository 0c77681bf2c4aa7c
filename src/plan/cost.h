/* The cost model: estimates a call's duration on the host and on the devices, as the sum of the
   kernel durations that cannot overlap. An estimate takes microseconds, whereas a prediction
   simulates the task graph. */
#ifndef SRC_PLAN_COST_H
#define SRC_PLAN_COST_H

#include "src/plan/resources.h"
#include "src/plan/workload.h"

/* A candidate configuration for running a call. */
struct plan {
    int device_count; /* the plan uses this many of resources->devices, from the first */
    bool uses_host, cpu_panels;
    bool resident; /* the matrices are in device memory, so there are no transfers */
    int64_t width, min_width, depth;
};

/* Return the duration of `work` in the host library, and on the devices under `plan`. */
double estimate_host_seconds(const struct workload *work, const struct resources *resources);
double estimate_offloaded_seconds(const struct workload *work, const struct resources *resources,
                                  const struct plan *plan);

/* Returns the fixed seconds of an offloaded call: opening a graph, waking its threads, uploading
   the first chunk and downloading the last. */
double estimate_call_overhead(const struct resources *resources);

/* Returns a lower bound on the duration of any plan for matrices in host memory. */
double estimate_min_seconds(const struct workload *work, const struct resources *resources);

/* Returns the operations per second at which `resource` would run the plan's bulk tasks. */
double estimate_bulk_flop_rate(const struct workload *work, const struct resources *resources,
                               const struct resource *resource, const struct plan *plan);

/* Returns the bytes per second from pageable memory to the fastest device. */
double get_staging_bandwidth(const struct resources *resources);

#endif
