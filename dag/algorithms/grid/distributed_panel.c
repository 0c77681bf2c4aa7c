/* Toledo's recursive LU, in which the devices compute everything except the leaves. As in HPL,
   every process keeps its own copy of the pivot rows, the top of the panel. So the only messages
   are those within each leaf, and one exchange after the leaf for the other columns of the swapped
   rows. */
#include "dag/algorithms/grid/distributed_panel.h"

#include "dag/algorithms/grid/leaf.h"
#include "kernels/host/element.h"
#include "kernels/host/operations.h"

#include <stdlib.h>

struct panel {
    struct swaps *swaps;
    struct distributed_matrix A;
    struct view top;
    int *pivots;
    int64_t first;
    int info;
};

/* The row moves of one leaf whose source or destination is on this process: their indices, and the
   local rows. */
struct local_moves {
    int move_indices[2 * MAX_PANEL_LEAF_WIDTH], rows[2 * MAX_PANEL_LEAF_WIDTH];
    int count;
};

/* Every process gets all the moves to the top. */
static struct local_moves select_local_moves(const struct swaps *swaps, int move_count,
                                             bool is_incoming)
{
    struct local_moves local = {.count = 0};
    for (int i = 0; i < move_count; i++) {
        const int row = is_incoming ? swaps->moves[i].to : swaps->moves[i].from;
        if (get_axis_owner(swaps->rows, row) != swaps->rows.self &&
            !(is_incoming && i < swaps->top_count))
            continue;
        local.move_indices[local.count] = i;
        local.rows[local.count++] = (int)get_local_index(swaps->rows, row);
    }
    return local;
}

/* Packs or unpacks the rows of A in `list`, except for the leaf's columns left .. right - 1. */
static void copy_outside_leaf(struct task *task, bool unpacks, struct view A, struct view list,
                              struct view packed, int64_t left, int64_t right)
{
    const int64_t edges[] = {0, left, right, A.cols};
    for (int side = 0; side < 4; side += 2) {
        const struct view a = get_columns(A, edges[side], edges[side + 1]);
        const struct view p = get_columns(packed, edges[side], edges[side + 1]);
        (unpacks ? task_scatter : task_gather)(task, unpacks ? p : a, list, unpacks ? a : p);
    }
}

/* Copies local_rows to their positions in all_rows, or from those positions if is_incoming. */
static void copy_on_host(struct graph *g, bool is_incoming, struct view local_rows,
                         const struct local_moves *moves, struct block all_rows)
{
    const struct block X = graph_acquire(g, local_rows, is_incoming ? MODE_WRITE : MODE_READ);
    if (X.buffer)
        host_gather('L', !is_incoming, all_rows,
                    make_block(TYPE_INT, moves->move_indices, X.rows, 1, X.rows), X);
}

/* A bitwise OR suffices, since each row is zero on every process except its sender. */
static void merge_bits(void *accumulator, const void *other, const void *bytes)
{
    for (int64_t i = 0; i < *(const int64_t *)bytes / (int64_t)sizeof(uint32_t); i++)
        ((uint32_t *)accumulator)[i] |= ((const uint32_t *)other)[i];
}

static void all_reduce_rows(const struct grid *grid, struct block all_rows, void *scratch)
{
    const int64_t total = all_rows.rows * all_rows.cols * get_element_size(all_rows.type);
    for (int64_t done = 0, bytes; done < total; done += bytes) {
        bytes = min64(total - done, MAX_MESSAGE_BYTES);
        all_reduce(grid, get_column_group(grid), (char *)all_rows.buffer + done, scratch, bytes,
                   merge_bits, &bytes);
    }
}

/* The rows are few, so they pass through the hosts in one reduction. */
static void swap_outside_leaf(const struct panel *panel, struct distributed_matrix A, int64_t left,
                              struct block square)
{
    const struct grid *grid = panel->swaps->grid;
    struct graph *g = grid->graph;
    const int64_t right = left + square.cols, width = A.cols.length;
    const int move_count = compose_swaps(panel->swaps, A.rows, panel->pivots + left, square.cols,
                                         panel->first + left, true);
    const struct local_moves out = select_local_moves(panel->swaps, move_count, false),
                             in = select_local_moves(panel->swaps, move_count, true);
    const size_t bytes = (size_t)(move_count * width * get_element_size(square.type));
    char *memory = calloc(2, bytes);
    graph_check_memory(g, memory);
    if (!memory)
        return;
    const struct block all_rows = make_block(square.type, memory, move_count, width, move_count);
    const struct view outgoing = assign_block_index(
        graph_create_temporary(g, A.local, out.count, width), A.local.block_index);
    const struct view incoming = assign_block_index(
        graph_create_temporary(g, A.local, in.count, width), A.local.block_index);
    const struct view from = create_integer_list(grid, out.rows, out.count);
    const struct view to = create_integer_list(grid, in.rows + square.rows, in.count - square.rows);

    struct task task = make_task(g, "pack rows", PRIORITY_HIGH, A.local);
    task_set(&task, 0, 0, outgoing);
    copy_outside_leaf(&task, false, A.local, from, outgoing, left, right);
    task_submit(&task);
    copy_on_host(g, false, outgoing, &out, all_rows);
    all_reduce_rows(grid, all_rows, memory + bytes);
    host_copy(square, get_sub_block(all_rows, 0, left, square.rows, square.cols), make_full_band());
    copy_on_host(g, true, incoming, &in, all_rows);
    free(memory);

    task = make_task(g, "unpack rows", PRIORITY_HIGH, A.local);
    task_add_operand(&task, incoming, MODE_READ);
    task_copy(&task, get_rows_above(incoming, square.rows), get_rows(panel->top, left, right));
    copy_outside_leaf(&task, true, A.local, to, get_rows_from(incoming, square.rows), left, right);
    task_submit(&task);
    graph_discard(g, outgoing);
    graph_discard(g, incoming);
    graph_discard(g, from);
    graph_discard(g, to);
}

static void factor_recursively(struct panel *panel, int64_t left, int64_t right)
{
    const struct grid *grid = panel->swaps->grid;
    const int64_t m = panel->A.rows.length, n = right - left,
                  leaf = choose_panel_leaf_width(grid->width);
    if (n <= leaf) {
        union element elements[MAX_PANEL_LEAF_WIDTH * MAX_PANEL_LEAF_WIDTH];
        const struct block square = make_block(panel->top.type, elements, n, n, n);
        const int info = factor_leaf(grid, slice_grid_matrix(panel->A, left, m, left, right),
                                     square, panel->pivots + left, panel->first + left);
        panel->info = panel->info ? panel->info : info;
        if (!graph_has_failed(grid->graph))
            swap_outside_leaf(panel, slice_grid_rows(panel->A, left, m), left, square);
        return;
    }
    const int64_t middle = left + ceil_div(n / 2, leaf) * leaf;
    const struct view pivot_rows = get_rows(panel->top, left, middle),
                      U12 = get_columns(pivot_rows, middle, right);
    const struct view below = slice_grid_rows(panel->A, middle, m).local;
    factor_recursively(panel, left, middle);
    struct task task = make_task(grid->graph, "update panel", PRIORITY_HIGH, below);
    task_trsm(&task, ONE, strictly_lower(get_columns(pivot_rows, left, middle)), U12);
    task_gemm(&task, MINUS_ONE, get_columns(below, left, middle), U12, ONE,
              get_columns(below, middle, right));
    task_submit(&task);
    factor_recursively(panel, middle, right);
}

int factor_distributed_panel(struct swaps *swaps, struct distributed_matrix A, int *pivots,
                             int64_t first)
{
    const struct grid *grid = swaps->grid;
    const int64_t width = A.cols.length;
    const struct distributed_matrix top =
        create_distributed_temporary(grid, A.local, make_replicated_axis(width), A.cols);
    struct panel panel = {swaps, A, top.local, .first = first};
    panel.pivots = pivots;
    factor_recursively(&panel, 0, width);
    redistribute_matrix(grid, PRIORITY_HIGH, top, slice_grid_rows(A, 0, width));
    graph_discard(grid->graph, top.local);
    return panel.info;
}
