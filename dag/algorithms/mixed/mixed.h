/* Solving A X = B by a factorization in single precision, and refinement. */
#ifndef DAG_ALGORITHMS_MIXED_MIXED_H
#define DAG_ALGORITHMS_MIXED_MIXED_H

#include "dag/graph.h"

/* LAPACK's `iter` codes for falling back to double precision. */
enum {
    ITER_NO_SPEEDUP = -1, /* no speedup is predicted, or an allocation or a device failed */
    ITER_OUT_OF_RANGE = -2,
    ITER_NO_FACTORS = -3,
    ITER_NO_CONVERGENCE = -31
};

struct refinement_plan {
    int max_steps;               /* after the first solve; 0 disables the mixed-precision attempt */
    struct tuning factor_tuning; /* of the single-precision factorization */
    int64_t width; /* of the passes over A; 0 for as wide as the memory budget allows */
};

/* Solves A X = B, and waits for the solution. A is general, and P receives its pivots; or A is the
   lower triangle of a positive definite matrix, and P is empty. X may be B. Returns LAPACK's
   `iter`: the number of steps, or a negative ITER_ code, in which case no operand has been
   written. */
int dag_refine(struct graph *g, const struct refinement_plan *plan, struct view A, struct view P,
               struct view B, struct view X);

#endif
