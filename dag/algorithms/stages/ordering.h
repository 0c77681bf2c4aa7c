/* The order in which a reduction processes the rows and columns of a graded matrix.

   Householder reflections preserve the relative accuracy of the small values only if the large rows
   and columns come first, so a dense matrix is sorted. A band or block-diagonal matrix is not
   sorted, since a reflection would then exchange rows of different scales, and lose the smaller
   row. */
#ifndef DAG_ALGORITHMS_STAGES_ORDERING_H
#define DAG_ALGORITHMS_STAGES_ORDERING_H

#include "dag/graph.h"

/* How the scales of a matrix's rows vary. A row's norm is its largest modulus. */
struct grading {
    const double *norms;
    int64_t row_count;
    double max_norm, min_norm; /* max_norm is NaN if any norm is; min_norm ignores zero rows */
    bool increases;            /* some row is several times as large as an earlier nonzero one */
    bool decreases;            /* some nonzero row is several times as small as an earlier one */
};

/* Returns the grading of row_count rows, which keeps the pointer `norms`. `norms` may be NULL after
   a failure, which counts as a NaN. */
struct grading measure_grading(const double *norms, int64_t row_count);

static inline bool is_graded(struct grading rows)
{
    return rows.increases || rows.decreases;
}

/* Returns whether the scales vary so fast that a matrix of this `order` must be reduced in one
   stage. */
bool is_steeply_graded(struct grading rows, int64_t order);

/* Waits for A(i,j), and returns whether it is significant relative to the norms of row i and column
   j. A significant off-diagonal corner shows that A is neither a band matrix nor block-diagonal. */
bool is_significant_entry(struct graph *g, struct view A, int64_t i, int64_t j,
                          const struct grading *rows, const struct grading *columns);

/* Returns the pivots that move the `pivot_count` largest rows to the top, in descending order to
   within a factor of 2. The view is empty if the rows are in order already. */
struct view create_sorting_pivots(struct graph *g, const struct grading *rows, int64_t pivot_count);

/* Returns the pivots that reverse the order of `row_count` rows. */
struct view create_reversing_pivots(struct graph *g, int64_t row_count);

/* Applies `pivots`, which may be empty, to the rows of X; with `backward`, undoes them. */
void apply_pivots(struct graph *g, struct view pivots, bool backward, struct view X);

#endif
