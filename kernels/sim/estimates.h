/* Estimated rates for devices and hosts that have not been measured. */
#ifndef KERNELS_SIM_ESTIMATES_H
#define KERNELS_SIM_ESTIMATES_H

#include "kernels/sim/rates.h"

/* Derives kernel and transfer rates from the nominal rates in `gpu`. */
struct rates estimate_gpu_rates(const struct gpu_info *gpu);

/* Sets the host's link, duplex and latency from its memory's bandwidth. */
void estimate_staging(struct rates *host);

/* `threads` is the host library's thread count, and `gflops` its GEMM rate in double precision. */
struct rates estimate_host_rates(int cores, int threads, double gflops);

#endif
