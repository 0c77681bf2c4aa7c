/* Measures the energy consumption of a process grid's GPUs. */
#ifndef TIMING_HPL_ENERGY_H
#define TIMING_HPL_ENERGY_H

#include "dag/network.h"
#include "testing/burn/nvml.h"

struct energy {
    int gpu_count;
    double joules;
};

/* Collective. Returns the energy that the GPUs of `grid` have used since the reading `before`,
   counting each GPU once. `joules` is NaN if any rank has no reading. */
struct energy measure_energy_since(const struct network *grid, const struct meters *before);

#endif
