/* Fits the cost model's seconds per step, byte and flop to the timings of one kernel family. */
#ifndef SRC_TUNE_FIT_H
#define SRC_TUNE_FIT_H

#include "kernels/sim/rates.h"

enum { MAX_FIT_SAMPLES = 64 };

struct sample {
    struct shape shape;
    double seconds;
};

/* Writes to `seconds` the nonnegative coefficients that minimize the squared relative error over
   `count` samples, at most MAX_FIT_SAMPLES. Each sample includes `overhead` seconds. Except for
   swaps, seconds[TERM_FLOPS] is at least `min_flop_seconds`. */
void fit_cost_terms(const struct sample *samples, int count, double overhead,
                    double min_flop_seconds, double seconds[TERM_COUNT]);

#endif
