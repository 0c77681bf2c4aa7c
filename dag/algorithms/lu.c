/* P A = L U, and solving with the factors. */
#include "dag/algorithms/algorithms.h"
#include "dag/algorithms/triangular.h"

static void factor_panel(struct graph *g, struct view L, struct view P, int64_t first)
{
    struct task task = make_task(g, "getrf", PRIORITY_HIGH, L);
    task_getrf(&task, L, P, first);
    task_submit(&task);
}

static void update_block_column(struct graph *g, struct view L, struct view P, int64_t first,
                                struct view C, bool is_next_panel)
{
    struct task task = is_next_panel ? make_task(g, "look ahead", PRIORITY_HIGH, C)
                                     : make_task(g, "swap and solve", PRIORITY_LIGHT, C);
    task_swap(&task, P, first, false, C);
    eliminate_block_column(&task, ONE, strictly_lower(L), C);
}

/* Applies pivots from .. to - 1 to the block columns left of their panels. */
static void swap_left_columns(struct graph *g, const struct block_columns *A, struct view P,
                              int64_t from, int64_t to)
{
    for (int64_t k = 0; k < A->count && get_column_end(A, k) < to && from < to; k++) {
        const int64_t first = max64(from, get_column_end(A, k));
        struct task task =
            make_task(g, "swap left", PRIORITY_BULK, get_rows_from(get_block_column(A, k), first));
        task.placement = PLACE_DATA;
        task_swap(&task, get_rows(P, first, to), first, false, task.target);
        task_submit(&task);
    }
}

/* Updates need each panel in its own row order, so the swaps left of the panels are deferred until
   the last superpanel. One pass over L applies most of them while the last columns are still being
   factored, and a second pass applies the pivots of those columns. More passes cost about 15% on
   real hardware. */
void dag_getrf(struct graph *g, struct view matrix, struct view P)
{
    const struct block_columns A = partition_columns_at(g, matrix, P.rows);
    int64_t swapped_count = 0;
    for (struct superpanel superpanel = make_superpanel_iterator(g, &A);
         advance_superpanel(&superpanel);) {
        for (int64_t k = 0; k < superpanel.end; k++) {
            const int64_t first = get_column_start(&A, k),
                          end = min64(get_column_end(&A, k), P.rows);
            const struct view L = get_panel(&A, k), Pk = get_rows(P, first, end);
            if (k >= superpanel.first && first < end)
                factor_panel(g, L, Pk, first);
            for (int64_t j = max64(k + 1, superpanel.first); j < superpanel.end && first < end; j++)
                update_block_column(g, L, Pk, first, get_rows_from(get_block_column(&A, j), first),
                                    j == k + 1);
            if (k < superpanel.first)
                continue;
            graph_write_back(g, Pk);
            graph_write_back(g, get_block_column(&A, k));
            if (!swapped_count && superpanel.end == A.count && end >= P.rows - P.rows * 3 / 10) {
                swap_left_columns(g, &A, P, 0, end);
                swapped_count = end;
            }
        }
    }
    swap_left_columns(g, &A, P, swapped_count, P.rows);
}

/* X = U^-1 L^-1 P B, or P^T L^-T U^-T B. */
void dag_getrs(struct graph *g, struct view LU, struct view P, struct view rhs)
{
    const struct block_columns B = partition_columns(g, rhs);
    for (struct superpanel superpanel = make_group_iterator(g, &B);
         advance_superpanel(&superpanel);) {
        if (LU.transposed) {
            solve_superpanel(&superpanel, ONE, lower(LU));
            solve_superpanel(&superpanel, ONE, strictly_upper(LU));
            swap_superpanel(&superpanel, P, true);
        } else {
            swap_superpanel(&superpanel, P, false);
            solve_superpanel(&superpanel, ONE, strictly_lower(LU));
            solve_superpanel(&superpanel, ONE, upper(LU));
        }
        write_back_superpanel(&superpanel);
    }
}
