/* One benchmark run: generates a system, times its solution, and checks the residual. */
#ifndef TIMING_HPL_TRIAL_H
#define TIMING_HPL_TRIAL_H

#include "timing/hpl/energy.h"
#include "timing/hpl/system.h"

#include <time.h>

struct trial {
    int64_t n, nb;
    double threshold; /* the residual is checked only if this is positive */
    bool with_progress, mixed;
};

struct trial_result {
    int shape[2], info;
    int iter;      /* of a mixed-precision solve */
    int64_t width; /* of the panels */
    bool offloaded /* on every rank */, passed;
    double seconds /* of the slowest rank */, gflops;
    time_t start_time, end_time;
    struct norms norms;
    struct energy energy;
};

/* Collective. Runs `trial` on `grid`. Exits if the matrix cannot be allocated. */
struct trial_result trial_run(const struct network *grid, struct trial trial);

#endif
