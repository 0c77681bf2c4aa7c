/* P A = L U on a grid. A panel's width need not be the layout's block. */
#include "dag/algorithms/algorithms.h"
#include "dag/algorithms/grid/algorithms.h"
#include "dag/algorithms/grid/lu_panel.h"
#include "dag/algorithms/grid/sweep.h"

#include <string.h>

/* Every process has the same pivots and info. */
struct lu {
    struct lu_panel panels[PANEL_SLOT_COUNT];
    int64_t first_rows[PANEL_SLOT_COUNT]; /* of the panel in each slot */
    int *pivots, info;
};

/* The factors are sent directly from the factoring processes to all processes that apply them,
   which include A's owners. */
static bool prepare_lu_panel(const struct sweep *sweep, int slot, struct range panel,
                             bool needs_factoring, struct range columns)
{
    (void)columns;
    const struct grid *grid = sweep->grid;
    struct lu *lu = sweep->context;
    const int64_t width = panel.end - panel.first, m = sweep->result.rows.length - panel.first;
    const struct distributed_matrix A =
        slice_grid_rows(slice_superblock(grid, sweep->result, panel), panel.first, panel.first + m);
    const struct distributed_matrix A11 = slice_grid_rows(A, 0, width),
                                    A21 = slice_grid_rows(A, width, m);
    const struct distributed_matrix L = needs_factoring ? gather_lu_panel(grid, A, panel.first) : A;
    int *pivots = lu->pivots + panel.first;
    const struct pending_pivots pending =
        needs_factoring ? start_lu_panel(grid, &lu->panels[slot].swaps, L, pivots, panel.first)
                        : (struct pending_pivots){0};

    lu->first_rows[slot] = panel.first;
    lu->panels[slot].L11 =
        get_layout_storage(grid, A11, make_replicated_axis(width), make_replicated_axis(width));
    lu->panels[slot].L21 = get_layout_storage(grid, A21, A21.rows, make_replicated_axis(width));
    redistribute_matrix(grid, PRIORITY_HIGH, slice_grid_rows(L, 0, width), lu->panels[slot].L11);
    redistribute_matrix(grid, PRIORITY_HIGH, slice_grid_rows(L, width, m), lu->panels[slot].L21);
    if (!has_same_array(L, A)) {
        redistribute_matrix(grid, PRIORITY_BULK, lu->panels[slot].L11, A11);
        redistribute_matrix(grid, PRIORITY_BULK, lu->panels[slot].L21, A21);
    }
    drop_layout_copy(grid, L, A);

    const int info = needs_factoring ? wait_for_pivots(grid, pending, pivots, width) : 0;
    lu->info = lu->info ? lu->info : info;
    if (!graph_has_failed(grid->graph))
        plan_swaps(&lu->panels[slot].swaps, A.rows, pivots, width, panel.first, true);
    return true;
}

static void update_columns(const struct sweep *sweep, int slot, struct range columns,
                           int64_t block_index, enum priority_class priority)
{
    const struct lu *lu = sweep->context;
    struct distributed_matrix C = slice_grid_matrix(
        sweep->result, lu->first_rows[slot], sweep->result.rows.length, columns.first, columns.end);
    C.local.block_index = block_index;
    apply_lu_panel(&lu->panels[slot], priority, C);
}

static void drop_lu_panel(const struct sweep *sweep, int slot)
{
    struct lu *lu = sweep->context;
    drop_layout_copy(sweep->grid, lu->panels[slot].L11, sweep->result);
    drop_layout_copy(sweep->grid, lu->panels[slot].L21, sweep->result);
    drop_swaps(&lu->panels[slot].swaps);
}

/* Leaves each panel of L in its own row order. Returns false if the graph has failed. */
static bool factor_all_panels(const struct grid *grid, struct distributed_matrix A, int64_t count,
                              struct lu *lu)
{
    *lu = (struct lu){.pivots = graph_allocate(grid->graph, (size_t)(count + 1) * sizeof(int))};
    for (int slot = 0; slot < PANEL_SLOT_COUNT; slot++)
        init_swaps(grid, A.rows, slot > 0 ? &lu->panels->swaps : NULL, &lu->panels[slot].swaps);
    if (!run_sweep(&(struct sweep){A, count, true, true, prepare_lu_panel, update_columns,
                                   drop_lu_panel, grid, lu}))
        return false;
    graph_set_info(grid->graph, lu->info);
    return true;
}

static bool factor_matrix(const struct grid *grid, struct distributed_matrix A, struct view P,
                          struct lu *lu)
{
    if (!factor_all_panels(grid, A, P.rows, lu))
        return false;
    for (int64_t end = grid->width; end < P.rows; end += grid->width) {
        const struct distributed_matrix L = slice_grid_rows(
            slice_superblock(grid, A, (struct range){end - grid->width, end}), end, A.rows.length);
        if (L.local.cols == 0)
            continue;
        graph_begin_panel(grid->graph);
        plan_swaps(&lu->panels->swaps, L.rows, lu->pivots + end, P.rows - end, end, false);
        swap_finished_rows(&lu->panels->swaps, L.local);
        drop_swaps(&lu->panels->swaps);
    }
    const struct block result = graph_acquire(grid->graph, P, MODE_WRITE);
    if (result.buffer)
        memcpy(get_element_address(result, 0, 0), lu->pivots, (size_t)P.rows * sizeof *lu->pivots);
    return !graph_has_failed(grid->graph);
}

void grid_getrf(const struct grid *grid, struct distributed_matrix A, struct view P)
{
    struct lu lu;
    factor_matrix(grid, A, P, &lu);
}

void grid_gesv(const struct grid *grid, struct distributed_matrix A, struct view P,
               struct distributed_matrix B)
{
    struct lu lu;
    if (!factor_matrix(grid, A, P, &lu) || lu.info != 0)
        return;
    const int64_t n = B.cols.length, superblock = get_superblock_width(grid, B.cols);
    plan_swaps(&lu.panels->swaps, B.rows, lu.pivots, P.rows, 0, false);
    for (int64_t j = 0; j < n; j += superblock) {
        graph_begin_panel(grid->graph);
        swap_rows(&lu.panels->swaps,
                  slice_superblock(grid, B, (struct range){j, min64(j + superblock, n)}).local);
    }
    grid_trsm(grid, strictly_lower, A, B, B);
    grid_trsm(grid, upper, A, B, B);
}

void grid_linpack(const struct grid *grid, struct distributed_matrix Ab, struct view P,
                  struct view x)
{
    const int64_t n = x.rows;
    struct lu lu;
    /* A single process sends no messages, so it can use tapered block columns and leftmost-first
       scheduling. */
    if (network_get_size(grid->network) == 1)
        dag_getrf(grid->graph, Ab.local, P);
    else
        factor_all_panels(grid, Ab, n, &lu);
    grid_trsm(grid, upper, slice_grid_columns(Ab, 0, n), slice_grid_columns(Ab, n, n + 1),
              make_replicated_matrix(x));
}
