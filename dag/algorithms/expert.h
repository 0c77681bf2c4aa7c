/* The expert drivers gesvx and posvx: equilibration, factorization, a condition estimate, and
   iterative refinement with error bounds. */
#ifndef DAG_ALGORITHMS_EXPERT_H
#define DAG_ALGORITHMS_EXPERT_H

#include "dag/graph.h"

/* Which sides of A are multiplied by scale factors. */
struct equilibration {
    bool scales_rows, scales_columns;
};

/* The arguments of gesvx, under LAPACK's names. For posvx, A and AF are lower triangles, R and C
   are both S, trans is 'N', and P and pivot_growth are empty. R and C may be empty if they are
   neither computed nor applied. */
struct expert_system {
    char fact, trans;
    struct equilibration equed; /* of A on entry */
    struct view A, AF, P, R, C, B, X, rcond, ferr, berr, pivot_growth;
    int invalid_r_info, invalid_c_info; /* reported for a scale factor that is not positive */
};

/* Solves the system, waits for the results, and reports LAPACK's info. Returns the equilibration
   of A on exit. */
struct equilibration dag_solve_expert(struct graph *g, const struct expert_system *system);

#endif
