/* Norm computations for algorithms whose tasks depend on a norm. */
#ifndef DAG_ALGORITHMS_NORMS_H
#define DAG_ALGORITHMS_NORMS_H

#include "dag/algorithms/algorithms.h"

/* Sets y(i) to the norm of row i of A, where `norm` is 'M', '1' or 'F'. If `weights` is not empty,
   y = |A| weights. The tasks run on y's device, which keeps A for later tasks. */
void dag_compute_row_norms(struct graph *g, char norm, enum symmetry symmetry, struct view A,
                           struct view weights, struct view y);

/* Like dag_compute_norm, but waits for the norm and returns it, or NaN after a failure. Call it
   within a transaction, for a matrix that later tasks use. */
double read_norm(struct graph *g, char norm, enum symmetry symmetry, struct view A);

/* Like read_norm, but returns the norm of each row, or NULL after a failure. The graph owns the
   array, which is valid until the end of the transaction. */
const double *read_row_norms(struct graph *g, char norm, enum symmetry symmetry, struct view A);

/* Within a transaction, tune_for_passes retunes the graph for tasks that read each element of a
   matrix once. Their blocks have the given `width` and `depth`, as far as the memory budget allows.
 */
enum { UNLIMITED_WIDTH = INT32_MAX };
void tune_for_passes(struct graph *g, int64_t width, int64_t depth);

#endif
