/* An SVD in factored form, from which the drivers form their results. It is valid until the end of
   the transaction. */
#ifndef DAG_ALGORITHMS_SVD_FACTORS_H
#define DAG_ALGORITHMS_SVD_FACTORS_H

#include "dag/algorithms/stages/stages.h"

/* A / 2^exponent, or its adjoint if A is wide, is Q R once its rows and columns have been swapped.
   The band form is that of the square R. */
struct svd_factors {
    bool is_wide, is_steeply_graded;
    bool reduces_adjoint; /* the band form is that of R^H */
    int exponent;
    struct view pivots[2]; /* of those swaps, indexed by R's side; either may be empty */
    struct view QR, tau;   /* empty if Q is I */
    struct band_form form;
    const double *values; /* R's, in descending order; NULL if the SVD or the graph has failed */
};

enum { KEEP_VECTORS = 1, KEEP_R = 2 };

/* Factors A, waits for its singular values, and stores them unscaled in the host matrix S.
   keep_flags is a mask: KEEP_VECTORS allows forming vectors afterwards, and KEEP_R forces the QR
   factorization even if A is square. */
struct svd_factors factor_svd(struct graph *g, struct view A, int keep_flags, struct view S);

/* Returns the side of R that corresponds to `side` of A. */
static inline enum side get_r_side(const struct svd_factors *x, enum side side)
{
    return x->is_wide ? !side : side;
}

/* Sets Z to the first singular vectors of R, on the side that corresponds to `side` of A. */
void form_r_vectors(struct graph *g, const struct svd_factors *x, enum side side, struct view Z);

/* Sets U to the first columns of A's U, or VT to the first rows of A's V^H. The view may be
   empty. */
void form_u(struct graph *g, const struct svd_factors *x, struct view U);
void form_vt(struct graph *g, const struct svd_factors *x, struct view VT);

/* Copies `values` to S if `solved`, and otherwise fills S with NaN. Returns the info, which is 1 if
   it stored NaN. */
int store_singular_values(struct graph *g, bool solved, struct view values, struct view S);

/* Returns the upper band form of alpha A, where A is square or an upper triangle (band.c). */
struct band_form reduce_to_upper_band(struct graph *g, double alpha, struct view A);

#endif
