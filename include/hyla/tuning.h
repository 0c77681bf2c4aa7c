/* Measuring a machine, and predicting calls on it or on a simulated one. Include <hyla.h> rather
   than this file. */
#ifndef HYLA_TUNING_H
#define HYLA_TUNING_H

#include <hyla/control.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void hyla_progress(const char *line, void *context);

/* Implements `hyla tune`: measures the host and the devices in use, in about `seconds` at most, and
   stores the profile in the file that HYLA_PROFILE selects. `progress` may be NULL; after a
   failure, its last line has the reason. Returns 0 or an error. */
int hyla_tune(double seconds, hyla_progress *progress, void *context);

/* The machine to simulate. A zero-initialized scenario is this machine, with the matrices in
   pageable memory. */
struct hyla_scenario {
    const char *profile;     /* a profile of any machine, to simulate instead of this one */
    int devices;             /* if not 0, this many copies of the first device, up to 32 */
    enum hyla_memory memory; /* where the matrices are; device memory is the first device's */
    const double *speeds;    /* for each device, the speedup factor of its kernels */
    const double *expected;  /* the factors that the planner assumes; NULL means `speeds` */
    double link_gbs;         /* between the host and each device */
    double peer_gbs;         /* between devices; 0 means link_gbs, negative means no peer link */
    double host_gbs;         /* of the host's copies to and from pinned memory */
};

/* Totals over all calls, except that block_width and devices describe the last call. */
struct hyla_prediction {
    double seconds;
    int64_t offloaded, block_width, uploaded_bytes, downloaded_bytes;
    int64_t devices;   /* that had bulk work in the last call */
    double host_flops; /* that the host computed in offloaded calls */
    char problem[256];
};

/* Runs `program`, whose calls of Hyla's routines are planned and scheduled in simulated time, under
   the current settings. Those calls access no matrix, and return 0. Returns the result of
   `program`, or an error with its reason in prediction->problem. */
int hyla_predict(const struct hyla_scenario *scenario, int (*program)(void *context), void *context,
                 struct hyla_prediction *prediction);

/* A grid of ranks, each with the scenario's machine and a dedicated network link. */
struct hyla_grid {
    int rows, columns;
    int64_t n, nb;
    double latency_us, network_gbs; /* of a link, in each direction */

    /* Results. messages and received_bytes are means over the ranks and over random matrices. */
    double messages, received_bytes;
    double flops;        /* HPL's operation count */
    double dgemm_gflops; /* the sustained total of all GPUs */
};

/* Predicts Linpack's solve, as hyla-hpl times it. Call from a `program` of hyla_predict. With one
   rank, the task graph is simulated like that of any call. Several ranks are modelled one panel at
   a time, each with one GPU that holds its part of the matrix. Returns 0 or an error. */
int hyla_predict_linpack(struct hyla_grid *grid);

#ifdef __cplusplus
}
#endif

#endif
