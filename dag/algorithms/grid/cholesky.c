/* A = L L^H on a grid. One process factors a diagonal block, and its grid column solves for the
   rest of the panel. */
#include "dag/algorithms/grid/algorithms.h"
#include "dag/algorithms/grid/sweep.h"

/* The panel from row `top` down, distributed as A's rows are and as A's columns are. */
struct panel_copies {
    struct distributed_matrix by_rows, by_columns;
    int64_t top;
};

/* Returns L21, on one row or column of the grid. Sets *root to the rank that will have the info. */
static struct distributed_matrix factor_panel(const struct grid *grid, struct distributed_matrix A,
                                              int64_t first, int *root)
{
    const int64_t width = A.cols.length,
                  owner_column = choose_panel_owner_column(grid, A.cols, first);
    const struct distributed_matrix A11 = slice_grid_rows(A, 0, width),
                                    A21 = slice_grid_rows(A, width, A.rows.length);
    const struct axis cols = make_single_owner_axis(A.cols, get_axis_owner(A.cols, owner_column));
    const struct distributed_matrix L11 = convert_layout(
        grid, PRIORITY_HIGH, A11,
        make_single_owner_axis(A11.rows, get_axis_owner(A.rows, owner_column)), cols);
    const struct distributed_matrix L21 = convert_layout(grid, PRIORITY_HIGH, A21, A21.rows, cols);
    struct task task = make_task(grid->graph, "potrf", PRIORITY_HIGH, lower(L11.local));
    task_potrf(&task, lower(L11.local), first);
    task_submit(&task);

    const struct distributed_matrix replicated =
        convert_layout(grid, PRIORITY_HIGH, L11, make_replicated_axis(width), cols);
    task = make_task(grid->graph, "solve", PRIORITY_HIGH, L21.local);
    task_trsm(&task, ONE, lower(replicated.local), adjoint(L21.local));
    task_submit(&task);
    redistribute_matrix(grid, PRIORITY_BULK, L11, A11);
    *root = get_owner_rank(grid, L11);
    drop_layout_copy(grid, replicated, L11);
    drop_layout_copy(grid, L11, A11);
    return L21;
}

static bool prepare_cholesky_panel(const struct sweep *sweep, int slot, struct range panel,
                                   bool needs_factoring, struct range columns)
{
    const struct grid *grid = sweep->grid;
    const int64_t n = sweep->result.rows.length;
    const struct distributed_matrix A = slice_superblock(grid, sweep->result, panel);
    const struct distributed_matrix below = slice_grid_rows(A, columns.first, n);
    const struct axis replicated_axis = make_replicated_axis(A.cols.length);
    struct panel_copies *copies = (struct panel_copies *)sweep->context + slot;
    int root = 0;
    const struct distributed_matrix L =
        needs_factoring ? factor_panel(grid, slice_grid_rows(A, panel.first, n), panel.first, &root)
                        : below;
    copies->top = columns.first;
    copies->by_rows = get_layout_storage(grid, below, below.rows, replicated_axis);
    redistribute_matrix(grid, PRIORITY_HIGH, L, copies->by_rows);
    copies->by_columns = convert_layout(
        grid, PRIORITY_HIGH, slice_grid_rows(copies->by_rows, 0, columns.end - columns.first),
        slice_axis(sweep->result.cols, columns.first, columns.end), replicated_axis);
    if (!has_same_array(L, below))
        redistribute_matrix(grid, PRIORITY_BULK, copies->by_rows, below);
    drop_layout_copy(grid, L, below);
    if (!needs_factoring)
        return true;
    int info = root == network_get_rank(grid->network) ? graph_pop_info(grid->graph) : 0;
    if (broadcast_integers(grid, &info, 1, root))
        graph_set_info(grid->graph, info);
    return info == 0;
}

static void update_columns(const struct sweep *sweep, int slot, struct range columns,
                           int64_t block_index, enum priority_class priority)
{
    const struct panel_copies *L = (const struct panel_copies *)sweep->context + slot;
    const int64_t n = sweep->result.rows.length, first = columns.first - L->top;
    const struct view C = assign_block_index(
        slice_grid_matrix(sweep->result, columns.first, n, columns.first, columns.end).local,
        block_index);
    struct task task = make_task(sweep->grid->graph,
                                 priority == PRIORITY_HIGH ? "look ahead" : "update", priority, C);
    task_gemm(&task, MINUS_ONE, slice_grid_rows(L->by_rows, first, n - L->top).local,
              adjoint(slice_grid_rows(L->by_columns, first, columns.end - L->top).local), ONE, C);
    task_submit(&task);
}

static void drop_copies(const struct sweep *sweep, int slot)
{
    const struct panel_copies *L = (const struct panel_copies *)sweep->context + slot;
    drop_layout_copy(sweep->grid, L->by_columns, L->by_rows);
    drop_layout_copy(sweep->grid, L->by_rows, sweep->result);
}

bool grid_potrf(const struct grid *grid, struct distributed_matrix A)
{
    struct panel_copies copies[PANEL_SLOT_COUNT];
    return run_sweep(&(struct sweep){A, A.cols.length, true, false, prepare_cholesky_panel,
                                     update_columns, drop_copies, grid, copies});
}

void grid_posv(const struct grid *grid, struct distributed_matrix A, struct distributed_matrix B)
{
    if (!grid_potrf(grid, A))
        return;
    grid_trsm(grid, lower, A, B, B);
    grid_trsm(grid, upper, mirror_distributed(A, true), B, B);
}
