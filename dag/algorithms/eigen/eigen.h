/* Hermitian eigenproblems. Every matrix argument but Z is a lower triangle. */
#ifndef DAG_ALGORITHMS_EIGEN_EIGEN_H
#define DAG_ALGORITHMS_EIGEN_EIGEN_H

#include "dag/algorithms/eigen/spectrum.h"
#include "dag/graph.h"

struct eigenproblem {
    /* 0 for A z = w z. LAPACK's 1, 2 and 3 are A z = w B z, A B z = w z and B A z = w z. */
    int itype;
    struct spectrum requested;
    struct view A, B; /* B becomes its Cholesky factor */
    struct view W, Z; /* Z is empty for eigenvalues only, and may be A's full array */
};

/* Waits for the eigenvalues, and returns how many are stored in W. The info is n + i if leading
   minor i of B is not positive. If the standard problem is not finite, the info is 1 and W is
   NaN. */
int64_t dag_syevx(struct graph *g, const struct eigenproblem *problem);

/* Overwrites A with L^-1 A L^-H if itype is 1, and otherwise with L^H A L. */
void dag_sygst(struct graph *g, int itype, struct view A, struct view L);

#endif
