/* The rules of the Linpack benchmark, for its runs and its predictions. */
#ifndef SRC_CORE_LINPACK_H
#define SRC_CORE_LINPACK_H

#include "src/core/grid.h"

/* TOP500 forbids emulated arithmetic, and checks only the solution. */
static const struct grid_policy LINPACK_POLICY = {
    .is_forced = true, .requires_native_arithmetic = true, .writes_back_last_operand_only = true};

/* Returns HPL's operation count for order `n`. */
static inline double get_linpack_flops(int64_t n)
{
    return (double)n * (double)n * (2 * (double)n / 3 + 1.5);
}

#endif
