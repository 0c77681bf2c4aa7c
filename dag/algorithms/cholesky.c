/* A = L L^H, and solving with the factor. */
#include "dag/algorithms/algorithms.h"
#include "dag/algorithms/triangular.h"

static void factor_panel(struct graph *g, struct view L, int64_t first)
{
    struct task task = make_task(g, "potrf", PRIORITY_HIGH, get_top_square(L));
    task_potrf(&task, get_top_square(L), first);
    task_submit(&task);

    task = make_task(g, "solve", PRIORITY_HIGH, get_rows_below_square(L));
    task_trsm(&task, ONE, get_top_square(L), adjoint(get_rows_below_square(L)));
    task_submit(&task);
}

static void update_block_column(struct graph *g, struct view L, struct view C)
{
    struct task task = make_task(g, "update", PRIORITY_BULK, C);
    task_syrk(&task, true, MINUS_ONE, L, ONE, C);
    task_submit(&task);
}

/* The next diagonal block is factored while the rest of its panel is still being updated. */
static void update_next_panel(struct graph *g, struct view L, struct view C)
{
    const struct view top = get_rows_above(L, C.cols);
    struct task task = make_task(g, "look ahead", PRIORITY_HIGH, get_top_square(C));
    task_syrk(&task, true, MINUS_ONE, top, ONE, get_top_square(C));
    task_submit(&task);

    task = make_task(g, "look ahead", PRIORITY_LIGHT, get_rows_below_square(C));
    task_gemm(&task, MINUS_ONE, get_rows_from(L, C.cols), adjoint(top), ONE,
              get_rows_below_square(C));
    task_submit(&task);
}

void dag_potrf(struct graph *g, struct view matrix)
{
    dag_potrf_with_offset(g, matrix, 0);
}

void dag_potrf_with_offset(struct graph *g, struct view matrix, int64_t info_offset)
{
    const struct block_columns A = partition_columns(g, matrix);
    for (struct superpanel superpanel = make_superpanel_iterator(g, &A);
         advance_superpanel(&superpanel);) {
        for (int64_t k = 0; k < superpanel.end; k++) {
            if (k >= superpanel.first)
                factor_panel(g, get_panel(&A, k), info_offset + get_column_start(&A, k));
            for (int64_t j = max64(k + 1, superpanel.first); j < superpanel.end; j++)
                (j == k + 1 ? update_next_panel : update_block_column)(
                    g, get_rows_from(get_block_column(&A, k), get_column_start(&A, j)),
                    get_panel(&A, j));
            if (k >= superpanel.first)
                graph_write_back(g, get_panel(&A, k));
        }
    }
}

void dag_potrs(struct graph *g, struct view L, struct view rhs)
{
    const struct block_columns B = partition_columns(g, rhs);
    for (struct superpanel superpanel = make_group_iterator(g, &B);
         advance_superpanel(&superpanel);) {
        solve_superpanel(&superpanel, ONE, L);
        solve_superpanel(&superpanel, ONE, adjoint(L));
        write_back_superpanel(&superpanel);
    }
}
