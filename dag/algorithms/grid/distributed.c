#include "dag/algorithms/grid/distributed.h"

struct distributed_matrix create_distributed_temporary(const struct grid *grid,
                                                       struct view prototype, struct axis rows,
                                                       struct axis cols)
{
    const struct view local = graph_create_temporary(grid->graph, prototype, get_local_length(rows),
                                                     get_local_length(cols));
    return (struct distributed_matrix){assign_block_index(local, prototype.block_index), rows,
                                       cols};
}

static bool have_same_owners(struct axis a, struct axis b)
{
    if (a.process_count == 1 || b.process_count == 1)
        return a.process_count == b.process_count;
    const int64_t first = min64(a.first_block_size, a.length);
    return a.dimension == b.dimension && a.source == b.source &&
           first == min64(b.first_block_size, b.length) &&
           (first == a.length || a.block_size == b.block_size);
}

/* Distribution over a grid dimension with one process is equivalent to replication. */
struct distributed_matrix get_layout_storage(const struct grid *grid, struct distributed_matrix A,
                                             struct axis rows, struct axis cols)
{
    return have_same_owners(A.rows, rows) && have_same_owners(A.cols, cols)
               ? A
               : create_distributed_temporary(grid, A.local, rows, cols);
}

static int get_coordinate(const struct grid *grid, struct axis axis, int rank)
{
    const int columns = grid->network->shape[GRID_COLUMNS];
    return axis.dimension == GRID_ROWS      ? rank / columns
           : axis.dimension == GRID_COLUMNS ? rank % columns
                                            : 0;
}

int get_owner_rank(const struct grid *grid, struct distributed_matrix A)
{
    const bool is_untransposed = A.rows.dimension == GRID_ROWS;
    return (is_untransposed ? A.rows : A.cols).source * grid->network->shape[GRID_COLUMNS] +
           (is_untransposed ? A.cols : A.rows).source;
}

static bool owns_elements(const struct grid *grid, struct distributed_matrix A, int rank)
{
    return count_owned_below(A.rows, get_coordinate(grid, A.rows, rank), A.rows.length) > 0 &&
           count_owned_below(A.cols, get_coordinate(grid, A.cols, rank), A.cols.length) > 0;
}

/* The indices that this process owns on the axis local_side, and that `peer` owns on peer_side. */
struct index_selection {
    struct axis local_side, peer_side;
    int peer;
    int64_t count, first; /* as local indices */
    bool is_contiguous;
};

/* Sets x->count, x->first and x->is_contiguous. Also writes the local indices to `list`, unless it
   is NULL. */
static void enumerate_indices(struct index_selection *x, int *list)
{
    x->count = 0;
    x->is_contiguous = true;
    for (int64_t i = 0, end; i < x->local_side.length; i = end) {
        end = min64(get_run_end(x->local_side, i), get_run_end(x->peer_side, i));
        if (get_axis_owner(x->local_side, i) != x->local_side.self ||
            get_axis_owner(x->peer_side, i) != x->peer)
            continue;
        const int64_t local = get_local_index(x->local_side, i);
        x->first = x->count == 0 ? local : x->first;
        x->is_contiguous &= local == x->first + x->count;
        for (int64_t k = 0; list && k < end - i; k++)
            list[x->count + k] = (int)(local + k);
        x->count += end - i;
    }
}

static struct index_selection select_indices(const struct grid *grid, struct axis local_side,
                                             struct axis peer_side, int rank)
{
    struct index_selection x = {local_side, peer_side, get_coordinate(grid, peer_side, rank),
                                .is_contiguous = true};
    if (!have_same_owners(local_side, peer_side))
        enumerate_indices(&x, NULL);
    else if (x.peer == local_side.self)
        x.count = get_local_length(local_side);
    return x;
}

/* The elements that this process owns in one matrix, and that a peer owns in another. */
struct overlap {
    struct index_selection rows, cols;
};

static struct overlap compute_overlap(const struct grid *grid, struct distributed_matrix local_side,
                                      struct distributed_matrix peer_side, int rank)
{
    return (struct overlap){select_indices(grid, local_side.rows, peer_side.rows, rank),
                            select_indices(grid, local_side.cols, peer_side.cols, rank)};
}

static bool is_block(const struct overlap *x)
{
    return x->rows.is_contiguous && x->cols.is_contiguous;
}

/* Returns the part of A that the overlap's index list refers to, or the overlap itself if it is a
   contiguous block. */
static struct view get_overlap_view(struct view A, const struct overlap *x)
{
    if (x->cols.is_contiguous)
        A = get_columns(A, x->cols.first, x->cols.first + x->cols.count);
    return is_block(x) ? get_rows(A, x->rows.first, x->rows.first + x->rows.count) : A;
}

static int list_overlap(const struct block *operands, const void *context)
{
    struct overlap x = *(const struct overlap *)context;
    int *list = get_element_address(*operands, 0, 0);
    enumerate_indices(&x.rows, list);
    if (!x.cols.is_contiguous)
        enumerate_indices(&x.cols, list + x.rows.count);
    return 0;
}

/* Copies the overlap x from A to the contiguous `packet`, or back to A if `unpacks`. */
static void copy_packet(const struct grid *grid, enum priority_class priority, bool unpacks,
                        struct view A, const struct overlap *x, struct view packet)
{
    const int64_t index_count =
        is_block(x) ? 0 : x->rows.count + (x->cols.is_contiguous ? 0 : x->cols.count);
    const struct view list = index_count
                                 ? create_index_list(grid, index_count, list_overlap, x, sizeof *x)
                                 : (struct view){0};
    const struct view from = unpacks ? packet : get_overlap_view(A, x),
                      to = unpacks ? get_overlap_view(A, x) : packet;
    struct task task = make_task(grid->graph, unpacks ? "unpack" : "pack",
                                 priority == PRIORITY_HIGH ? priority : PRIORITY_LIGHT, to);
    if (is_block(x))
        task_copy(&task, from, to);
    else
        (unpacks ? task_scatter : task_gather)(&task, from, list, to);
    task_submit(&task);
    graph_discard(grid->graph, list);
}

/* Sends the sender's elements of A to `group`, whose members all need the same elements of B. A
   temporary packet is used only where those elements are not a contiguous block. */
static void send_overlap(const struct grid *grid, enum priority_class priority,
                         struct distributed_matrix A, struct distributed_matrix B, int sender,
                         int entry, struct group group)
{
    const int self = network_get_rank(grid->network);
    const bool sends = self == sender, receives = !sends || self == entry;
    const struct overlap out = sends ? compute_overlap(grid, A, B, entry) : (struct overlap){0};
    const struct overlap in = receives ? compute_overlap(grid, B, A, sender) : (struct overlap){0};
    const int64_t rows = (sends ? out : in).rows.count, cols = (sends ? out : in).cols.count;
    if (rows == 0 || cols == 0)
        return;
    const bool in_source = sends && is_block(&out), in_target = !in_source && is_block(&in);
    const struct view prototype = sends ? A.local : B.local;
    const struct view packet =
        in_source   ? get_overlap_view(A.local, &out)
        : in_target ? get_overlap_view(B.local, &in)
                    : assign_block_index(graph_create_temporary(grid->graph, prototype, rows, cols),
                                         prototype.block_index);
    if (sends && !in_source)
        copy_packet(grid, priority, false, A.local, &out, packet);
    broadcast_matrix(grid, priority, packet, sender, entry, group);
    if (receives && !in_target)
        copy_packet(grid, priority, true, B.local, &in, packet);
    if (!in_source && !in_target)
        graph_discard(grid->graph, packet);
}

static bool is_distributed_along(struct distributed_matrix A, enum dimension d)
{
    return A.rows.dimension == d || A.cols.dimension == d;
}

/* Returns the rank through which the elements of `sender` reach `receiver`, or -1 if `receiver`
   gets them from another sender. Along a dimension in which A is replicated, the sender must have
   the receiver's coordinate. Along a dimension in which only B is replicated, the elements enter at
   the sender's coordinate, and are broadcast. */
static int find_entry_rank(const struct grid *grid, struct distributed_matrix A,
                           struct distributed_matrix B, int sender, int receiver)
{
    const int columns = grid->network->shape[GRID_COLUMNS];
    const int from[] = {sender / columns, sender % columns};
    int to[] = {receiver / columns, receiver % columns};
    for (enum dimension d = GRID_ROWS; d < REPLICATED; d++) {
        if (!is_distributed_along(A, d) && from[d] != to[d])
            return -1;
        to[d] = is_distributed_along(B, d) ? to[d] : from[d];
    }
    return to[GRID_ROWS] * columns + to[GRID_COLUMNS];
}

void redistribute_matrix(const struct grid *grid, enum priority_class priority,
                         struct distributed_matrix A, struct distributed_matrix B)
{
    const int size = network_get_size(grid->network), self = network_get_rank(grid->network);
    bool spans[REPLICATED];
    for (enum dimension d = GRID_ROWS; d < REPLICATED; d++)
        spans[d] = is_distributed_along(A, d) && !is_distributed_along(B, d);
    for (int sender = 0; sender < size && !has_same_array(A, B); sender++) {
        if (sender == self ? is_empty(A.local)
                           : is_empty(B.local) || !owns_elements(grid, A, sender))
            continue;
        const int first = sender == self ? 0 : self, end = sender == self ? size : self + 1;
        for (int receiver = first; receiver < end; receiver++) {
            const int entry = find_entry_rank(grid, A, B, sender, receiver);
            if (entry >= 0 &&
                (sender != self || (entry == receiver && owns_elements(grid, B, entry))))
                send_overlap(
                    grid, priority, A, B, sender, entry,
                    make_process_group(grid, entry, spans[GRID_ROWS], spans[GRID_COLUMNS]));
        }
    }
}

struct distributed_matrix convert_layout(const struct grid *grid, enum priority_class priority,
                                         struct distributed_matrix A, struct axis rows,
                                         struct axis cols)
{
    const struct distributed_matrix B = get_layout_storage(grid, A, rows, cols);
    redistribute_matrix(grid, priority, A, B);
    return B;
}

void drop_layout_copy(const struct grid *grid, struct distributed_matrix copy,
                      struct distributed_matrix A)
{
    if (!has_same_array(copy, A))
        graph_discard(grid->graph, copy.local);
}
