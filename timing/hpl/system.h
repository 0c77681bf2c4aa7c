/* Generates and checks HPL's linear system. [A b] is filled by columns from one linear congruential
   sequence. */
#ifndef TIMING_HPL_SYSTEM_H
#define TIMING_HPL_SYSTEM_H

#include "src/mpi/hpl/linpack.h"

/* The unit roundoff, as HPL and LAPACK define it. */
#define HPL_EPSILON 0x1p-53

/* Fills this process's part of system->ab. */
void generate_system(const struct linpack_system *system);

/* Infinity norms, except for x_sum, which is the 1-norm of x. */
struct norms {
    double residual, a, b, x, x_sum;
    double scaled; /* ||A x - b|| / (eps (||A|| ||x|| + ||b||) n) */
};

/* Collective. Returns the residual and norms of the solution x, of which every process must have
   all n elements. A and b are regenerated as needed, so no copy of them is stored. */
struct norms check_solution(const struct network *grid, int64_t n, const double *x);

#endif
