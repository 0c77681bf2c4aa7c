/* Linpack's solve on HPL's layout, for stock HPL and for hyla-hpl. It makes no call to MPI. */
#ifndef SRC_MPI_HPL_LINPACK_H
#define SRC_MPI_HPL_LINPACK_H

#include "src/core/linpack.h"

/* [A b] has n rows and n + 1 columns, distributed block-cyclically in nb x nb blocks from process
   (0, 0). */
struct linpack_system {
    const struct network *grid;
    int64_t n, nb;
    double *ab; /* this process's part */
    int64_t ld;
};

/* Returns the distribution of [A b]. */
struct distribution linpack_get_layout(const struct linpack_system *system);

/* Turns off cuBLAS's FP64 emulation, which the benchmark's rules forbid. Call before the devices
   are initialized. */
void linpack_require_native(void);

/* Collective. Solves A x = b, and returns the same info on all processes. Each process gets all n
   elements of `x`. The contents of system->ab are unspecified afterwards. A process that could not
   allocate `x` passes NULL, and the solve then fails on all. */
int linpack_solve(const struct linpack_system *system, double *x);

#endif
