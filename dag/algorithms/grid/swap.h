/* Row exchanges between the processes of each grid column. The calling thread has the pivots, so
   only rows that move are sent, and the devices pack and unpack them. */
#ifndef DAG_ALGORITHMS_GRID_SWAP_H
#define DAG_ALGORITHMS_GRID_SWAP_H

#include "dag/algorithms/grid/distributed.h"

/* One list of swaps, ready to be applied to any columns. */
struct swaps {
    const struct grid *grid;
    struct axis rows;
    /* the number of rows that become U, which every process of the grid column gets */
    int64_t top_count;

    /* Each has process_count + 1 entries: the offset of a process's rows among the rows of U, among
       the rows that this process sends, and among those that it receives. Rows that only move
       within this process are last in the send order, and first in the receive order. */
    int *top_offsets, *send_offsets, *receive_offsets;
    struct view lists, top_rows, top_order, outgoing, incoming;

    int *origins; /* between plans, origins[i] == i */
    struct row_move {
        int from, to;
    } * moves;
    int *indices;
};

/* Initializes `swaps` for matrices of up to rows.length rows, with memory that the graph owns. If
   `other` is not NULL, the two share their planning workspace. No swaps may be planned once the
   graph has failed. */
void init_swaps(const struct grid *grid, struct axis rows, const struct swaps *other,
                struct swaps *swaps);

/* Plans the swaps of rows i and pivots[i] - 1 - first, for i = 0 .. count - 1, as getrf returns
   them. If makes_u, the top `count` rows become U. */
void plan_swaps(struct swaps *swaps, struct axis rows, const int *pivots, int64_t count,
                int64_t first, bool makes_u);
/* Drops the index lists that plan_swaps created. */
void drop_swaps(struct swaps *swaps);

/* The first stage of plan_swaps. Fills swaps->moves with row moves that can be applied
   simultaneously, the moves to U first, and returns their number. */
int compose_swaps(struct swaps *swaps, struct axis rows, const int *pivots, int64_t count,
                  int64_t first, bool makes_u);

/* Applies the planned swaps to C, the local part of a matrix with the axis swaps->rows. */
void swap_rows(const struct swaps *swaps, struct view C);

/* Applies a plan with makes_u to C, and sets U to L^-1 times the new top rows. With several
   processes in the grid column, the top rows are not stored in C. With one process, U must be the
   top of C. */
void swap_and_solve(const struct swaps *swaps, enum priority_class priority, struct view C,
                    struct view L, struct view U);

/* Like swap_rows, for columns that have been written back. With one process in the grid column, C
   is swapped where it is stored, which avoids a second write-back. */
void swap_finished_rows(const struct swaps *swaps, struct view C);

#endif
