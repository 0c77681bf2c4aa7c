/* The measurements of `hyla tune`. Kernel sizes double until one kernel takes `target_seconds`. */
#ifndef SRC_TUNE_MEASURE_H
#define SRC_TUNE_MEASURE_H

#include "kernels/sim/rates.h"
#include "src/tune/bench.h"

/* Call these in order, since each uses the earlier results in `rates`. measure_transfers sets the
   launch time, latency and bandwidths; measure_kernels the kernel rates of `type`; and measure_load
   the contention and throttling factors. A failure sets bench->error_message. */
void measure_transfers(struct bench *bench, struct rates *rates);
void measure_kernels(struct bench *bench, enum type type, double target_seconds,
                     struct rates *rates);
void measure_load(struct bench *bench, enum type type, double target_seconds, struct rates *rates);

#endif
