/* Copies between layouts, for graphs whose matrices are not in LAPACK's column-major layout. */
#ifndef DAG_ALGORITHMS_LAYOUT_H
#define DAG_ALGORITHMS_LAYOUT_H

#include "dag/graph.h"

/* A matrix in host memory whose strides no view can represent. Element (i,j) is element (i *
   row_stride, j) of `block`, whose leading dimension is arbitrary too. */
struct strided_matrix {
    struct block block;
    int64_t row_stride;
    struct view extent; /* a column that spans the addresses of all the elements */
};

/* Sets C = A within `band`, and to zero outside `band` and beyond the size of A. C must not be
   transposed. */
void dag_copy_band(struct graph *g, struct view A, struct band band, struct view C);

/* Like dag_copy_band. The host's cores pack A in chunks, converted to C's type, before the
   upload. */
void dag_copy_strided(struct graph *g, const struct strided_matrix *A, struct band band,
                      struct view C);

#endif
