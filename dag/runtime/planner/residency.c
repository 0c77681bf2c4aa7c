/* Keeps block columns resident on their owners. Each device's block columns are contiguous in one
   buffer, so that their updates can be merged, or in as few buffers as the device's maximum buffer
   size allows. */
#include "dag/block_columns.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/memory/replica.h"
#include "dag/runtime/planner/mapping.h"

/* Returns a block column without the rows above its triangle. */
static struct view get_stored_rows(struct view A)
{
    return get_rows_from(A, min64(max64(A.band.low - 1, 0), A.rows));
}

/* A resident block column cannot be evicted, so its buffer must not be much larger than needed. */
static int64_t get_max_excess_bytes(const struct memory_node *node)
{
    return node->budget / (4 * (int64_t)MIN_BUDGET_COLUMNS);
}

/* Returns an existing replica of B that can be kept resident, or NULL. Out of core the entire
   budget is assigned, and a superpanel buffer from earlier work may be wider than this
   superpanel. */
static struct replica *find_reusable_replica(const struct memory_node *node, struct view B,
                                             bool out_of_core)
{
    struct replica *replica = replica_find(node->device, B, true);
    if (!replica || !replica->buffer || replica->is_resident)
        return replica;
    const struct block shape = B.array->shape;
    const int64_t max_bytes =
        get_packed_bytes(shape.type, shape.rows, shape.cols) + get_max_excess_bytes(node);
    return !out_of_core && replica->buffer->bytes <= max_bytes ? replica : NULL;
}

static void mark_resident(struct graph *g, struct replica *replica)
{
    if (!replica)
        return;
    replica->is_resident = true;
    if (replica->buffer && !replica->buffer->is_resident) {
        replica->buffer->is_resident = true;
        replica->buffer->next_resident = g->memory.resident_buffers;
        g->memory.resident_buffers = replica->buffer;
    }
}

/* Returns the view for one replica: all of block columns first .. end - 1 with one owner, and
   otherwise block column p. */
static struct view get_replica_view(const struct graph *g, const struct block_columns *A, int64_t p,
                                    int64_t first, int64_t end)
{
    const struct view columns = get_block_columns(A, first, end);
    const struct view rows = get_stored_rows(columns);
    return g->step.mapping.count == 1
               ? rows
               : get_rows_from(get_block_column(A, p), columns.rows - rows.rows);
}

/* Returns the index of the first block column from p on that `node` owns, or `end`. */
static int64_t find_next_owned_column(const struct graph *g, const struct block_columns *A,
                                      const struct memory_node *node, int64_t p, int64_t end)
{
    while (p < end && find_owner_node(g, assign_block_index(A->matrix, p)) != node)
        p++;
    return min64(p, end);
}

static void keep_owned_resident(struct graph *g, const struct block_columns *A, int64_t first,
                                int64_t end, struct memory_node *node, int64_t reserved_bytes)
{
    const int64_t first_owned = find_next_owned_column(g, A, node, first, end);
    const int64_t stride = g->step.mapping.count == 1 ? end - first : 1;
    if (first_owned == end)
        return;
    int64_t cols = 0;
    for (int64_t p = first_owned; p < end;
         p = find_next_owned_column(g, A, node, p + stride, end)) {
        struct replica *replica =
            find_reusable_replica(node, get_replica_view(g, A, p, first, end), reserved_bytes > 0);
        if (replica)
            mark_resident(g, replica);
        else
            cols += get_replica_view(g, A, p, first, end).cols;
    }
    const struct view first_view = get_replica_view(g, A, first_owned, first, end);
    const int64_t stored_rows = first_view.transposed ? cols : first_view.rows;
    const int64_t bytes = get_packed_bytes(first_view.type, stored_rows,
                                           first_view.transposed ? first_view.rows : cols);
    const int64_t middle = (first_owned + end) / 2;
    if (!device_allows_buffer_size(node->device, bytes) && middle > first_owned) {
        keep_owned_resident(g, A, first, middle, node, 0);
        keep_owned_resident(g, A, middle, end, node, 0);
        return;
    }
    if (!device_allows_buffer_size(node->device, reserved_bytes))
        reserved_bytes = 0;
    struct buffer *buffer = bytes > 0 ? node_acquire_buffer(g, node, max64(bytes, reserved_bytes),
                                                            get_max_excess_bytes(node))
                                      : NULL;
    if (!buffer)
        return; /* Each task then allocates replicas for its operands. */

    const int64_t ld = get_packed_ld(first_view.type, stored_rows);
    int64_t filled_cols = 0;
    for (int64_t p = first_owned; p < end;
         p = find_next_owned_column(g, A, node, p + stride, end)) {
        const struct view B = get_replica_view(g, A, p, first, end);
        const struct replica *existing = replica_find(node->device, B, true);
        if (existing && existing->is_resident)
            continue;
        const int64_t column_offset = A->backward ? cols - filled_cols - B.cols : filled_cols;
        mark_resident(g, replica_create_in_buffer(g, B.array, view_get_bounds(B), buffer,
                                                  B.transposed ? column_offset : column_offset * ld,
                                                  ld));
        filled_cols += B.cols;
    }
}

void graph_keep_resident(struct graph *g, const struct block_columns *A, int64_t first, int64_t end,
                         int64_t reserved_bytes)
{
    g->step.out_of_core |= reserved_bytes > 0;
    if (is_empty(A->matrix) || g->execution.error || domain_is_halted(g->step.domain))
        return;
    for (int i = 0; i < g->step.mapping.count; i++)
        if (g->step.mapping.owners[i].node->device)
            keep_owned_resident(g, A, first, end, g->step.mapping.owners[i].node, reserved_bytes);
}

void graph_allow_eviction(struct graph *g)
{
    for (; g->memory.resident_buffers;
         g->memory.resident_buffers = g->memory.resident_buffers->next_resident) {
        for (int64_t i = 0; i < g->memory.resident_buffers->replicas.count; i++)
            g->memory.resident_buffers->replicas.items[i]->is_resident = false;
        g->memory.resident_buffers->is_resident = false;
    }
    g->step.mapping.dynamic_owner = NULL;
}
