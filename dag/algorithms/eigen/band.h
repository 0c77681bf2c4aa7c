/* The first stage of the eigensolver: reduction of a Hermitian matrix to band form. */
#ifndef DAG_ALGORITHMS_EIGEN_BAND_H
#define DAG_ALGORITHMS_EIGEN_BAND_H

#include "dag/algorithms/stages/stages.h"

/* Sets both triangles of C to alpha A, where A is a lower triangle. Rows and columns of C beyond
   the order of A are zeroed. */
void expand_hermitian(struct graph *g, double alpha, struct view A, const struct block_columns *C);

/* Returns the band form of alpha A, where A is a lower triangle. A is not modified. */
struct band_form reduce_to_band(struct graph *g, double alpha, struct view A);

#endif
