#include "dag/runtime/memory/replica.h"

#include "dag/runtime/memory/node.h"

#include <hyla/control.h>

static struct replica *add_replica(struct graph *g, struct scalapack_array *array,
                                   struct region extent)
{
    struct replica *replica = CHECKED_NEW(&g->execution, array->replicas, sizeof *replica);
    if (replica) {
        replica->array = array;
        replica->extent = extent;
    }
    return replica;
}

struct replica *replica_wrap_argument(struct graph *g, struct scalapack_array *array,
                                      const struct argument *argument)
{
    const struct block block = argument->block;
    struct replica *replica = add_replica(g, array, make_rectangle(0, block.rows, 0, block.cols));
    if (replica) {
        replica->block = block;
        replica->residence = argument->residence;
        replica->device = argument->device;
    }
    return replica;
}

struct replica *replica_create_in_buffer(struct graph *g, struct scalapack_array *array,
                                         struct region extent, struct buffer *buffer,
                                         int64_t offset, int64_t ld)
{
    struct replica *replica = add_replica(g, array, extent);
    if (!replica)
        return NULL;
    if (!CHECKED_ADD(&g->execution, buffer->replicas, replica)) {
        replica_free(replica);
        return NULL;
    }
    buffer_touch(buffer, buffer->replicas.count > 1, ++g->memory.clock);
    replica->buffer = buffer;
    replica->block = (struct block){array->shape.type,
                                    buffer->memory,
                                    offset,
                                    extent.bottom - extent.top,
                                    extent.right - extent.left,
                                    ld};
    replica->residence = buffer->node->residence;
    replica->device = replica->residence == MEMORY_DEVICE ? buffer->node->device : NULL;

    struct job *fence = accesses_join_and_clear(&buffer->fences, &g->execution);
    accesses_add_fence(&buffer->fences, fence, extent);
    accesses_add_fence(&replica->accesses, fence, extent);
    return replica;
}

struct replica *replica_create(struct graph *g, struct scalapack_array *array, struct region extent,
                               struct memory_node *node)
{
    const enum type type = array->shape.type;
    const int64_t rows = extent.bottom - extent.top, cols = extent.right - extent.left;
    const int64_t ld = node == &g->memory.ring ? rows : get_packed_ld(type, rows);
    struct buffer *buffer =
        node_acquire_buffer(g, node, ld * cols * get_element_size(type), UNBOUNDED);
    return buffer ? replica_create_in_buffer(g, array, extent, buffer, 0, ld) : NULL;
}

struct replica *replica_create_on_host(struct graph *g, struct scalapack_array *array,
                                       struct region extent)
{
    struct replica *replica =
        g->memory.staging.device ? replica_create(g, array, extent, &g->memory.staging) : NULL;
    if (!replica)
        replica = replica_create(g, array, extent, &g->memory.heap);
    check_allocation(&g->execution, replica);
    return replica;
}

struct replica *replica_find(const struct device *device, struct view A, bool is_write)
{
    const struct region bounds = view_get_bounds(A);
    struct replica *best = NULL;
    int best_score = -1;
    for (int64_t i = 0; i < A.array->replicas.count; i++) {
        struct replica *replica = A.array->replicas.items[i];
        if (replica->device != device || !region_contains(replica->extent, bounds) ||
            (!device && replica == A.array->origin))
            continue;
        /* Results stay in resident block columns, where adjacent updates can be merged. */
        const int score = 2 * region_set_covers(&replica->valid, view_get_region(A)) +
                          (replica->is_resident || !replica->buffer ? (is_write ? 3 : 1) : 0);
        if (score > best_score)
            best = replica, best_score = score;
    }
    return best;
}

void replica_free(struct replica *replica)
{
    struct scalapack_array *array = replica->array;
    for (int64_t i = 0; i < array->replicas.count; i++)
        if (array->replicas.items[i] == replica)
            LIST_DELETE(array->replicas, i);
    for (int64_t i = 0; replica->buffer && i < replica->buffer->replicas.count; i++)
        if (replica->buffer->replicas.items[i] == replica)
            LIST_DELETE(replica->buffer->replicas, i);
    if (replica->buffer && replica->buffer->replicas.count == 0)
        buffer_touch(replica->buffer, true, replica->buffer->last_use_time);
    accesses_clear(&replica->accesses);
    region_set_free(&replica->valid);
    free(replica);
}

void replica_retire(struct graph *g, struct replica *replica)
{
    struct job *last = accesses_join_and_clear(&replica->accesses, &g->execution);
    if (replica->buffer)
        accesses_add_fence(&replica->buffer->fences, last, replica->extent);
    replica_free(replica);
}

void replica_touch(struct graph *g, const struct replica *replica)
{
    if (replica->buffer)
        buffer_touch(replica->buffer, true, ++g->memory.clock);
}

void replica_adjust_lock(const struct replica *replica, int change)
{
    if (replica->buffer)
        replica->buffer->lock_count += change;
}

struct block replica_get_block(const struct replica *replica, struct region region)
{
    return get_sub_block(replica->block, region.top - replica->extent.top,
                         region.left - replica->extent.left, region.bottom - region.top,
                         region.right - region.left);
}

struct tile replica_get_tile(const struct replica *replica, struct view A)
{
    return (struct tile){replica_get_block(replica, view_get_bounds(A)),
                         A.transposed ? transpose_band(A.band) : A.band, A.transposed,
                         A.conjugated};
}

void replica_mark_written(struct graph *g, struct replica *replica, struct region region,
                          const struct replica *mirror)
{
    const struct scalapack_array *array = replica->array;
    for (int64_t i = 0; i < array->replicas.count; i++) {
        struct replica *other = array->replicas.items[i];
        if (other != replica && other != mirror && regions_overlap(other->extent, region))
            region_set_remove(&g->execution, &other->valid, region);
    }
    region_set_add(&g->execution, &replica->valid, region);
}
