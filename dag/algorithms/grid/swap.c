#include "dag/algorithms/grid/swap.h"

#include <string.h>

void init_swaps(const struct grid *grid, struct axis rows, const struct swaps *other,
                struct swaps *swaps)
{
    struct graph *g = grid->graph;
    const size_t m = (size_t)rows.length, offset_count = (size_t)rows.process_count + 1;
    *swaps = other ? *other
                   : (struct swaps){grid, .origins = graph_allocate(g, m * sizeof(int)),
                                    .moves = graph_allocate(g, m * sizeof *swaps->moves),
                                    .indices = graph_allocate(g, 2 * m * sizeof(int))};
    swaps->top_offsets = graph_allocate(g, 3 * offset_count * sizeof(int));
    if (!swaps->top_offsets || !swaps->origins)
        return;
    swaps->send_offsets = swaps->top_offsets + offset_count;
    swaps->receive_offsets = swaps->send_offsets + offset_count;
    for (size_t i = 0; i < m && !other; i++)
        swaps->origins[i] = (int)i;
}

int compose_swaps(struct swaps *swaps, struct axis rows, const int *pivots, int64_t count,
                  int64_t first, bool makes_u)
{
    int *origins = swaps->origins, move_count = 0;
    swaps->rows = rows;
    swaps->top_count = makes_u ? count : 0;
    for (int i = 0; i < count; i++) {
        const int other = pivots[i] - 1 - (int)first, origin = origins[other];
        origins[other] = origins[i];
        origins[i] = origin;
    }
    for (int64_t k = 0; k < 2 * count; k++) {
        const int row = k < count ? (int)k : pivots[k - count] - 1 - (int)first;
        if (k < swaps->top_count || origins[row] != row)
            swaps->moves[move_count++] = (struct row_move){origins[row], row};
        origins[row] = row;
    }
    return move_count;
}

/* These two return the index of `process` in this process's send order, and in its receive
   order. */
static int get_receiver_index(struct axis rows, int process)
{
    return (process - rows.self - 1 + rows.process_count) % rows.process_count;
}

static int get_sender_index(struct axis rows, int process)
{
    return (process - rows.self + rows.process_count) % rows.process_count;
}

/* Counts each process's rows, and sets the three offset arrays to the end of each process's
   range. */
static void count_rows(const struct swaps *swaps, int move_count)
{
    const struct axis rows = swaps->rows;
    memset(swaps->top_offsets, 0, 3 * ((size_t)rows.process_count + 1) * sizeof(int));
    for (int i = 0; i < move_count; i++) {
        const int from = get_axis_owner(rows, swaps->moves[i].from),
                  to = get_axis_owner(rows, swaps->moves[i].to);
        swaps->top_offsets[from] += i < swaps->top_count;
        swaps->send_offsets[get_receiver_index(rows, to)] +=
            i >= swaps->top_count && from == rows.self;
        swaps->receive_offsets[get_sender_index(rows, from)] +=
            i >= swaps->top_count && to == rows.self;
    }
    for (int p = 1; p <= rows.process_count; p++) {
        swaps->top_offsets[p] += swaps->top_offsets[p - 1];
        swaps->send_offsets[p] += swaps->send_offsets[p - 1];
        swaps->receive_offsets[p] += swaps->receive_offsets[p - 1];
    }
}

/* A counting sort of the moves by process, which gives the sender and the receiver of each message
   the same order. */
static void sort_moves(struct swaps *swaps, int move_count)
{
    const struct axis rows = swaps->rows;
    const int local_first = rows.self > 0 ? swaps->top_offsets[rows.self - 1] : 0;
    const int64_t top_rows = swaps->top_count,
                  outgoing = top_rows + swaps->top_offsets[rows.self] - local_first;
    const int64_t incoming = outgoing + swaps->send_offsets[rows.process_count];
    const int64_t end = incoming + swaps->receive_offsets[rows.process_count];
    int *list = swaps->indices;
    for (int i = move_count - 1; i >= 0; i--) {
        const struct row_move x = swaps->moves[i];
        const int from = get_axis_owner(rows, x.from), to = get_axis_owner(rows, x.to);
        if (i < swaps->top_count)
            list[i] = --swaps->top_offsets[from];
        if (from == rows.self)
            list[i < swaps->top_count
                     ? top_rows + list[i] - local_first
                     : outgoing + --swaps->send_offsets[get_receiver_index(rows, to)]] =
                (int)get_local_index(rows, x.from);
        if (to == rows.self && i >= swaps->top_count)
            list[incoming + --swaps->receive_offsets[get_sender_index(rows, from)]] =
                (int)get_local_index(rows, x.to);
    }
    swaps->lists = create_integer_list(swaps->grid, list, end);
    swaps->top_order = get_rows_above(swaps->lists, top_rows);
    swaps->top_rows = get_rows(swaps->lists, top_rows, outgoing);
    swaps->outgoing = get_rows(swaps->lists, outgoing, incoming);
    swaps->incoming = get_rows_from(swaps->lists, incoming);
}

void plan_swaps(struct swaps *swaps, struct axis rows, const int *pivots, int64_t count,
                int64_t first, bool makes_u)
{
    if (rows.process_count == 1) {
        swaps->rows = rows;
        for (int64_t i = 0; i < count; i++)
            swaps->indices[i] = pivots[i] - (int)first;
        swaps->lists = create_integer_list(swaps->grid, swaps->indices, count);
        return;
    }
    const int move_count = compose_swaps(swaps, rows, pivots, count, first, makes_u);
    count_rows(swaps, move_count);
    sort_moves(swaps, move_count);
}

void drop_swaps(struct swaps *swaps)
{
    graph_discard(swaps->grid->graph, swaps->lists);
    swaps->lists = (struct view){0};
}

static struct view get_process_rows(struct view A, const int *starts, int index)
{
    return get_rows(A, starts[index], starts[index + 1]);
}

/* Each process broadcasts its rows of U, and sends each displaced row to its new owner. */
static void exchange_rows(const struct swaps *swaps, enum priority_class priority, struct view top,
                          struct view outgoing, struct view incoming)
{
    const struct grid *grid = swaps->grid;
    const struct axis rows = swaps->rows;
    const struct group column = get_column_group(grid);
    for (int p = 0; p < rows.process_count; p++) {
        const int sender = get_member_rank(column, p);
        broadcast_matrix(grid, priority, get_process_rows(top, swaps->top_offsets, p), sender,
                         sender, column);
        for (int q = 0; q < rows.process_count; q++)
            if (p != q && (p == rows.self || q == rows.self))
                send_matrix(grid, priority,
                            p == rows.self ? get_process_rows(outgoing, swaps->send_offsets,
                                                              get_receiver_index(rows, q))
                                           : get_process_rows(incoming, swaps->receive_offsets,
                                                              get_sender_index(rows, p)),
                            sender, get_member_rank(column, q));
    }
}

static struct task make_swap_task(const struct swaps *swaps, const char *name,
                                  enum priority_class priority, struct view C)
{
    return make_task(swaps->grid->graph, name,
                     priority == PRIORITY_HIGH ? priority : PRIORITY_LIGHT, C);
}

static void solve_and_submit(struct task *task, struct view L, struct view U)
{
    task_trsm(task, ONE, L, U);
    task_submit(task);
}

void swap_and_solve(const struct swaps *swaps, enum priority_class priority, struct view C,
                    struct view L, struct view U)
{
    struct graph *g = swaps->grid->graph;
    const struct axis rows = swaps->rows;
    if (C.cols == 0)
        return;
    struct task task = make_swap_task(
        swaps, rows.process_count == 1 ? "swap and solve" : "pack rows", priority, C);
    if (rows.process_count == 1) {
        task_swap(&task, swaps->lists, 0, false, C);
        solve_and_submit(&task, L, U);
        return;
    }
    const int64_t remote_send_count = swaps->send_offsets[rows.process_count - 1];
    const struct view packed = assign_block_index(
        graph_create_temporary(g, C, swaps->top_count + remote_send_count + swaps->incoming.rows,
                               C.cols),
        C.block_index);
    const struct view top = get_rows_above(packed, swaps->top_count);
    const struct view outgoing = get_rows(packed, top.rows, top.rows + swaps->outgoing.rows);
    const struct view incoming = get_rows_from(packed, top.rows + remote_send_count);
    task_gather(&task, C, swaps->top_rows, get_process_rows(top, swaps->top_offsets, rows.self));
    task_gather(&task, C, swaps->outgoing, outgoing);
    task_submit(&task);

    exchange_rows(swaps, priority, top, outgoing, incoming);

    task = make_swap_task(swaps, "unpack and solve", priority, C);
    task_add_operand(&task, swaps->lists, MODE_READ);
    task_gather(&task, top, swaps->top_order, U);
    task_scatter(&task, incoming, swaps->incoming, C);
    solve_and_submit(&task, L, U);
    graph_discard(g, packed);
}

void swap_rows(const struct swaps *swaps, struct view C)
{
    swap_and_solve(swaps, PRIORITY_BULK, C, (struct view){0}, (struct view){0});
}

void swap_finished_rows(const struct swaps *swaps, struct view C)
{
    if (swaps->rows.process_count > 1) {
        swap_rows(swaps, C);
        graph_write_back(swaps->grid->graph, C);
        return;
    }
    struct task task = make_task(swaps->grid->graph, "swap left", PRIORITY_BULK, C);
    task.placement = PLACE_DATA;
    task_swap(&task, swaps->lists, 0, false, C);
    task_submit(&task);
}
