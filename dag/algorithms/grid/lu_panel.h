/* A panel of LU on a grid: factoring it, with true partial pivoting, and applying it. */
#ifndef DAG_ALGORITHMS_GRID_LU_PANEL_H
#define DAG_ALGORITHMS_GRID_LU_PANEL_H

#include "dag/algorithms/grid/swap.h"

/* A factored panel on a process that applies it: all of L11, and the local rows of L21. */
struct lu_panel {
    struct swaps swaps;
    struct distributed_matrix L11, L21;
};

/* Returns the panel L, which starts at row `first`, in the layout in which it is factored: on one
   process, or distributed over one grid column. */
struct distributed_matrix gather_lu_panel(const struct grid *grid, struct distributed_matrix L,
                                          int64_t first);

/* The state between start_lu_panel and wait_for_pivots. */
struct pending_pivots {
    struct view device_pivots;
    int root, info;
};

/* Starts the factorization of L, a result of gather_lu_panel. It waits for a distributed panel, but
   not for a panel on one process. */
struct pending_pivots start_lu_panel(const struct grid *grid, struct swaps *swaps,
                                     struct distributed_matrix L, int *pivots, int64_t first);

/* Broadcasts the `count` pivots to every process, and returns the info. pivots[count] is
   overwritten too. */
int wait_for_pivots(const struct grid *grid, struct pending_pivots pending, int *pivots,
                    int64_t count);

/* Swaps the rows of C, solves for its top rows, and updates the remaining rows. */
void apply_lu_panel(const struct lu_panel *panel, enum priority_class priority,
                    struct distributed_matrix C);

#endif
