/* The duration of a kernel on one device, or on the host. Both planning and prediction use this
   model.

   A duration has a wait time, for the launch and for sequential steps, and a work time, for bytes
   and flops. During the wait time other kernels can use a GPU, but not the host's cores, so on the
   host the entire duration counts as work. */
#ifndef KERNELS_SIM_RATES_H
#define KERNELS_SIM_RATES_H

#include "kernels/backend.h"
#include "kernels/ops/ops.h"

enum term { TERM_STEPS, TERM_BYTES, TERM_FLOPS, TERM_COUNT };

struct shape {
    enum family family;
    enum type type;
    double m, n, k;
};

/* The delay between a job and its predecessor, in addition to the device's latency. */
#define DISPATCH_SECONDS 15e-6

/* During a call's other work, the cores stage its block columns at this fraction of the rate of
   plain copies. It is fitted to getrf, potrf, geqrf and gemm on three hosts of an H200. */
#define STAGING_RATE_FRACTION 0.85

/* A GPU that has been idle keeps its full clock rate for this many seconds of work. */
#define BOOST_SECONDS 0.1

/* Times are in seconds, and bandwidths in bytes per second. The host's `link` is the bandwidth from
   pageable memory to a device. */
struct rates {
    bool is_host;
    double launch;     /* of one more kernel in a queue */
    double latency;    /* from a kernel's end until the host detects it, or of waking the cores */
    double link;       /* of pinned transfers, in one direction */
    double duplex;     /* of pinned transfers, the sum of both directions */
    double memory;     /* bandwidth, counting both reads and writes */
    double contention; /* factor on a high-priority kernel's wait time during bulk work */
    double throttling; /* factor on the arithmetic time at the power limit */
    double seconds[TYPE_INT][FAMILY_COUNT][TERM_COUNT]; /* for one unit of each term */
};

struct duration {
    double wait_seconds, work_seconds;
    double arithmetic_seconds; /* the time of its flops at GEMM's full rate */
};

static inline double get_total_seconds(struct duration duration)
{
    return duration.wait_seconds + duration.work_seconds;
}

/* Stores the step, byte and flop counts of `shape` in `terms`. */
void compute_cost_terms(struct shape shape, double terms[TERM_COUNT]);

/* Returns a zero duration for an empty shape. */
struct duration estimate_shape_duration(const struct rates *rates, struct shape shape);

/* Returns the rate of a large square GEMM. */
double estimate_gemm_gflops(const struct rates *rates, enum type type);

/* Returns the duration of a call of any kernel except a transfer. */
struct duration estimate_kernel_duration(const struct rates *rates, enum kernel index,
                                         const struct arguments *args);

/* Returns the number of bytes of A that are within `band`. */
double count_band_bytes(struct block A, struct band band);

#endif
