/* The singular value decomposition, and least squares based on it. */
#ifndef DAG_ALGORITHMS_SVD_SVD_H
#define DAG_ALGORITHMS_SVD_SVD_H

#include "dag/graph.h"

/* Computes A = U S VT, and waits for the singular values. U and VT are empty, thin or square, and
   one of them may be a part of A. If A is not finite, the info is 1 and S is NaN. */
void dag_gesvd(struct graph *g, struct view A, struct view S, struct view U, struct view VT);

struct minimum_norm_problem {
    struct view A, B;  /* B has max(m, n) rows, for the right-hand sides and the solution */
    double rcond;      /* singular values up to this fraction of the largest count as zero */
    struct view S, VT; /* VT may be empty */
};

/* Overwrites B with the minimum-norm least-squares solution, and returns the rank. The info is as
   for dag_gesvd. If A is tall and of full rank, the last rows of B have the norms of the
   residuals. */
int64_t dag_gelsd(struct graph *g, const struct minimum_norm_problem *problem);

#endif
