/* Symmetric and Hermitian indefinite systems, in the storage format of LAPACK's sytrf. Its upper
   and lower formats are not transposes of each other, so A is a view of the triangle as it is
   stored. */
#ifndef DAG_ALGORITHMS_INDEFINITE_INDEFINITE_H
#define DAG_ALGORITHMS_INDEFINITE_INDEFINITE_H

#include "dag/graph.h"

struct indefinite_system {
    bool hermitian;
    struct view A, P;
    int invalid_pivot_info; /* the info to report if P is not a valid output of sytrf */
};

/* Factors x->A in place and stores the pivots in x->P. Waits for the factors, and returns the
   info. */
int dag_sytrf(struct graph *g, const struct indefinite_system *x);

/* The factors in the form P T D T^H P^T, where T is an ordinary unit triangle. The views are
   temporaries that are valid until the end of the step. */
struct unpacked_factors {
    bool hermitian;
    struct view T;
    /* per row: the row to swap with, and the offset to the other row of a 2 x 2 block */
    struct view pivot_table;
    struct view D; /* per column: the diagonal entry, and the stored off-diagonal entry */
};

/* Converts sytrf's factors on the host. The later tasks of the step run only if the pivots are
   valid. */
struct unpacked_factors unpack_factors(struct graph *g, const struct indefinite_system *x);

/* Overwrites `rhs` with A^-1 rhs. */
void solve_unpacked(struct graph *g, const struct unpacked_factors *x, struct view rhs);

/* Overwrites B with A^-1 B, given sytrf's factors in x. */
void dag_sytrs(struct graph *g, const struct indefinite_system *x, struct view B);

/* Overwrites sytrf's factors in x->A with that triangle of A^-1. The info is i if D(i,i) is a 1 x 1
   block and is zero. */
void dag_sytri(struct graph *g, const struct indefinite_system *x);

/* Like dag_pocon, for sytrf's factors. */
void dag_sycon(struct graph *g, const struct indefinite_system *x, double anorm, struct view rcond);

#endif
