#include "dag/algorithms/grid/lu_panel.h"

#include "dag/algorithms/grid/distributed_panel.h"

#include <string.h>

/* Every process of a grid column solves for all of U's rows, which it needs for its update. */
void apply_lu_panel(const struct lu_panel *panel, enum priority_class priority,
                    struct distributed_matrix C)
{
    const struct grid *grid = panel->swaps.grid;
    const int64_t width = panel->L11.rows.length;
    const bool high_priority = priority == PRIORITY_HIGH;
    if (C.local.cols == 0)
        return;
    const struct distributed_matrix C1 = slice_grid_rows(C, 0, width);
    const struct distributed_matrix U =
        get_layout_storage(grid, C1, make_replicated_axis(width), C.cols);
    const struct view C2 = slice_grid_rows(C, width, C.rows.length).local;

    swap_and_solve(&panel->swaps, priority, C.local, strictly_lower(panel->L11.local), U.local);
    redistribute_matrix(grid, priority, U, C1);
    struct task task =
        make_task(grid->graph, high_priority ? "look ahead" : "update", priority, C2);
    task_gemm(&task, MINUS_ONE, panel->L21.local, U.local, ONE, C2);
    task_submit(&task);
    drop_layout_copy(grid, U, C1);
}

struct distributed_matrix gather_lu_panel(const struct grid *grid, struct distributed_matrix L,
                                          int64_t first)
{
    const int64_t owner_column = choose_panel_owner_column(grid, L.cols, first);
    return convert_layout(grid, PRIORITY_HIGH, L,
                          is_gathered(grid, L.rows.length)
                              ? make_single_owner_axis(L.rows, get_axis_owner(L.rows, owner_column))
                              : L.rows,
                          make_single_owner_axis(L.cols, get_axis_owner(L.cols, owner_column)));
}

struct pending_pivots start_lu_panel(const struct grid *grid, struct swaps *swaps,
                                     struct distributed_matrix L, int *pivots, int64_t first)
{
    struct pending_pivots pending = {.root = get_owner_rank(grid, L)};
    if (!is_gathered(grid, L.rows.length) && L.local.cols > 0) {
        pending.info = factor_distributed_panel(swaps, L, pivots, first);
    } else if (!is_empty(L.local)) {
        pending.device_pivots =
            graph_create_temporary(grid->graph, (struct view){.type = TYPE_INT}, L.local.cols, 1);
        struct task task = make_task(grid->graph, "getrf", PRIORITY_HIGH, L.local);
        task_getrf(&task, L.local, pending.device_pivots, first);
        task_submit(&task);
    }
    return pending;
}

int wait_for_pivots(const struct grid *grid, struct pending_pivots pending, int *pivots,
                    int64_t count)
{
    if (!is_empty(pending.device_pivots)) {
        const struct block host_pivots =
            graph_acquire(grid->graph, pending.device_pivots, MODE_READ);
        if (host_pivots.buffer)
            memcpy(pivots, get_element_address(host_pivots, 0, 0), (size_t)count * sizeof *pivots);
        pending.info = graph_pop_info(grid->graph);
        graph_discard(grid->graph, pending.device_pivots);
    }
    pivots[count] = pending.info;
    return broadcast_integers(grid, pivots, count + 1, pending.root) ? pivots[count] : 0;
}
