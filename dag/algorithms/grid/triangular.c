/* Substitution on a grid. The triangle is not redistributed: each process accumulates the updates
   of the right-hand sides by its local elements, and these partial sums are reduced one block of
   rows at a time. */
#include "dag/algorithms/grid/algorithms.h"
#include "dag/algorithms/grid/sweep.h"

/* Returns Y, which has one group of columns for each process's partial sums. The first group is
   initialized to B, and the others to zero. */
static struct distributed_matrix create_partial_sums(const struct grid *grid,
                                                     struct distributed_matrix T,
                                                     struct distributed_matrix B)
{
    struct axis sum_axis = T.cols;
    sum_axis.first_block_size = sum_axis.block_size = B.cols.length;
    sum_axis.length = sum_axis.process_count * B.cols.length;
    const struct distributed_matrix Y =
        create_distributed_temporary(grid, B.local, T.rows, sum_axis);
    struct task task = make_task(grid->graph, "set", PRIORITY_HIGH, Y.local);
    task_set(&task, 0, 0, Y.local);
    task_submit(&task);
    redistribute_matrix(grid, PRIORITY_HIGH, B, slice_grid_columns(Y, 0, B.cols.length));
    return Y;
}

/* Solves for one block of rows, on the process that owns the first element of the diagonal block.
   Returns the sums, whose first columns have become the solution. */
static struct distributed_matrix solve_block(const struct grid *grid, triangle_selector *triangle,
                                             struct distributed_matrix T,
                                             struct distributed_matrix Y)
{
    const int64_t n = Y.cols.length / Y.cols.process_count;
    const struct axis rows = make_single_owner_axis(T.rows, T.rows.source);
    const struct distributed_matrix diagonal =
        convert_layout(grid, PRIORITY_HIGH, T, rows, make_single_owner_axis(T.cols, T.cols.source));
    const struct distributed_matrix sums =
        convert_layout(grid, PRIORITY_HIGH, Y, rows, make_single_owner_axis(Y.cols, T.cols.source));
    const struct view X = slice_grid_columns(sums, 0, n).local;
    for (int64_t j = n; j <= Y.cols.length && !is_empty(X); j += n) {
        struct task task = make_task(grid->graph, "solve", PRIORITY_HIGH, X);
        if (j < Y.cols.length)
            task_add(&task, get_columns(sums.local, j, j + n), X);
        else
            task_trsm(&task, ONE, triangle(diagonal.local), X);
        task_submit(&task);
    }
    drop_layout_copy(grid, diagonal, T);
    return sums;
}

static void update_sums(const struct grid *grid, enum priority_class priority,
                        struct distributed_matrix T, struct view X, struct distributed_matrix Y,
                        struct range rows)
{
    const struct view sums = slice_grid_rows(Y, rows.first, rows.end).local;
    struct task task = make_task(grid->graph, "update", priority, sums);
    task_gemm(&task, MINUS_ONE, slice_grid_rows(T, rows.first, rows.end).local, X, ONE, sums);
    task_submit(&task);
}

static void solve_columns(const struct grid *grid, triangle_selector *triangle,
                          struct distributed_matrix T, struct distributed_matrix B,
                          struct distributed_matrix X)
{
    const int64_t m = T.rows.length, n = B.cols.length, width = grid->width,
                  block_count = ceil_div(m, width);
    const bool forward = is_lower(triangle(T.local));
    struct distributed_matrix Y = create_partial_sums(grid, T, B);
    for (int64_t k = 0; k < block_count && !graph_has_failed(grid->graph); k++) {
        const int64_t first = (forward ? k : block_count - 1 - k) * width,
                      end = min64(first + width, m);
        const struct distributed_matrix Tk = slice_superblock(grid, T, (struct range){first, end});
        graph_begin_panel(grid->graph);
        Y.local.block_index = Tk.local.block_index;
        const struct distributed_matrix sums = solve_block(
            grid, triangle, slice_grid_rows(Tk, first, end), slice_grid_rows(Y, first, end));
        const struct distributed_matrix Xk = slice_grid_columns(sums, 0, n);
        const struct distributed_matrix local_solution =
            convert_layout(grid, PRIORITY_HIGH, Xk, Tk.cols, make_replicated_axis(n));

        const int64_t edge = forward ? min64(end + width, m) : max64(first - width, 0);
        update_sums(grid, PRIORITY_HIGH, Tk, local_solution.local, Y,
                    forward ? (struct range){end, edge} : (struct range){edge, first});
        update_sums(grid, PRIORITY_BULK, Tk, local_solution.local, Y,
                    forward ? (struct range){edge, m} : (struct range){0, edge});
        redistribute_matrix(grid, PRIORITY_BULK, Xk, slice_grid_rows(X, first, end));
        drop_layout_copy(grid, local_solution, Xk);
        drop_layout_copy(grid, sums, Y);
    }
    graph_discard(grid->graph, Y.local);
}

void grid_trsm(const struct grid *grid, triangle_selector *triangle, struct distributed_matrix T,
               struct distributed_matrix B, struct distributed_matrix X)
{
    for (int64_t j = 0, end; j < B.cols.length; j = end) {
        end = min64(j + grid->width, B.cols.length);
        solve_columns(grid, triangle, T, slice_grid_columns(B, j, end),
                      slice_grid_columns(X, j, end));
    }
}
