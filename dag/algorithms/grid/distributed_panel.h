/* A panel of LU that stays distributed over one grid column, with true partial pivoting. */
#ifndef DAG_ALGORITHMS_GRID_DISTRIBUTED_PANEL_H
#define DAG_ALGORITHMS_GRID_DISTRIBUTED_PANEL_H

#include "dag/algorithms/grid/swap.h"

/* Factors A in place, and returns the info once the last pivot is known. Collective over the grid
   column that owns A: each of its processes gets `pivots` and the info. `first` is added to the
   pivots and to a positive info. */
int factor_distributed_panel(struct swaps *swaps, struct distributed_matrix A, int *pivots,
                             int64_t first);

#endif
