/* The leaves of the recursion for a distributed LU panel. The hosts' cores factor a leaf, and the
   grid column selects each pivot in one max-loc reduction. */
#ifndef DAG_ALGORITHMS_GRID_LEAF_H
#define DAG_ALGORITHMS_GRID_LEAF_H

#include "dag/algorithms/grid/distributed.h"

enum { MAX_PANEL_LEAF_WIDTH = 32 };

/* The host time of the leaves is proportional to their width, and the time of the row exchanges
   between them to their number. */
static inline int64_t choose_panel_leaf_width(int64_t panel_width)
{
    return min64(max64(panel_width / 32, 2), MAX_PANEL_LEAF_WIDTH);
}

/* Factors A in place, and returns the info. Collective over the grid column that owns A: each of
   its processes gets `pivots`, the info, and in `top` the top square of the factors. That square of
   A is left unspecified. `first` is added to the pivots and to a positive info. */
int factor_leaf(const struct grid *grid, struct distributed_matrix A, struct block top, int *pivots,
                int64_t first);

#endif
