#include "dag/runtime/memory/transfer.h"

#include "dag/runtime/memory/node.h"
#include "dag/runtime/memory/replica.h"

#include <hyla/control.h>

/* Pageable memory is staged through the ring in chunks of this size. Write-backs that need not be
   atomic use chunks of twice this size. */
static const int64_t TRANSFER_CHUNK_BYTES = 16 << 20;

static struct kernel_call make_copy_call(enum kernel kernel, const struct replica *source,
                                         const struct replica *target, struct region region)
{
    return (struct kernel_call){
        .kernel = kernel,
        .from_peer = source->device && target->device && source->device != target->device,
        .a = {.block = replica_get_block(source, region)},
        .c = {.block = replica_get_block(target, region), .band = region_get_band(region)}};
}

/* High-priority transfers are launched first, and otherwise transfers keep their submission
   order. */
static struct job *create_transfer_job(struct graph *g, const char *name, int64_t count,
                                       bool is_high_priority)
{
    struct job *job = job_create(&g->execution, name, count, 0);
    if (job)
        job->sort_key.step = is_high_priority ? 0 : 1;
    return job;
}

static bool can_copy_directly(const struct replica *source, const struct replica *target)
{
    if (source->device && target->device)
        return device_can_copy_from(target->device, source->device);
    if (source->device || target->device)
        return (source->device ? target : source)->residence == MEMORY_PINNED;
    return true;
}

/* A download waits for the device's last peer copy, so that a panel that another device needs does
   not share the link with its write-back. */
static void order_outgoing_copies(struct graph *g, const struct replica *source,
                                  const struct replica *target, struct job *job)
{
    if (!source->device || source->device == target->device)
        return;
    struct memory_node *node = find_or_add_node(g, source->device);
    if (target->device)
        node->last_peer_copy = job;
    else
        job_add_dependency(job, node->last_peer_copy);
}

static void submit_direct_copy(struct graph *g, struct replica *source, struct replica *target,
                               struct region region, bool is_high_priority)
{
    const enum kernel kernel = !source->device == !target->device ? KERNEL_COPY
                               : target->device                   ? KERNEL_UPLOAD
                                                                  : KERNEL_DOWNLOAD;
    const char *name = kernel == KERNEL_UPLOAD     ? "upload"
                       : kernel == KERNEL_DOWNLOAD ? "download"
                       : target->device            ? "copy"
                                                   : "stage";
    struct job *job = create_transfer_job(g, name, 1, is_high_priority);
    if (!job)
        return;
    job->kernel_calls[0] = make_copy_call(kernel, source, target, region);
    job->device = target->device ? target->device : source->device;
    job->priority = kernel == KERNEL_DOWNLOAD ? PRIORITY_DOWNLOAD : PRIORITY_UPLOAD;
    job->releases_at_launch =
        job->device && device_is_remote(job->device) && kernel != KERNEL_DOWNLOAD;
    if (kernel != KERNEL_COPY && !g->skips_transfer_statistics)
        job->bytes = region_count_elements(region) * get_element_size(target->block.type);
    job->changes_input = target == target->array->origin && target->array->is_input;
    order_outgoing_copies(g, source, target, job);
    accesses_add_read(&source->accesses, job, region);
    accesses_add_write(&target->accesses, job, region);
    job_submit(job);
}

static void transfer_region(struct graph *g, struct replica *source, struct replica *target,
                            struct region region, bool is_high_priority)
{
    const int64_t max_elements = TRANSFER_CHUNK_BYTES / get_element_size(target->block.type);
    if (can_copy_directly(source, target)) {
        const struct replica *origin = source->array->origin;
        /* Transfers of unmodified inputs keep their submission order. */
        is_high_priority &=
            target->is_slot || !origin || !region_set_covers(&origin->valid, region);
        if (!source->device || !target->device || source->device == target->device ||
            g->memory.device_count < 3)
            submit_direct_copy(g, source, target, region, is_high_priority);
        else /* in chunks, which the receiver can forward while more arrive */
            for (struct region partial_column = {0}, chunk;
                 region_pop_chunk(&region, &partial_column, max_elements, &chunk);)
                submit_direct_copy(g, source, target, chunk, is_high_priority);
        return;
    }
    for (struct region column = {0}, chunk;
         region_pop_chunk(&region, &column, max_elements, &chunk);) {
        struct replica *slot =
            replica_create(g, target->array, region_get_bounds(chunk), &g->memory.ring);
        if (!check_allocation(&g->execution, slot))
            return;
        submit_direct_copy(g, source, slot, chunk, false);
        submit_direct_copy(g, slot, target, chunk, false);
        replica_retire(g, slot);
    }
}

/* Lower is better. A device's replica is ready sooner than the origin that it is written back
   to. */
static int get_transfer_cost(const struct replica *source, const struct replica *target)
{
    if (source->device == target->device && source != source->array->origin)
        return 0;
    if (can_copy_directly(source, target))
        return source->device || source != source->array->origin ? 1 : 2;
    return source->device ? 4 : 3;
}

/* Returns whether x is a better source than y. Ties go to the device that precedes the target's
   cyclically. Data that all devices need is then forwarded in a ring, in block column order, and
   crosses each link once. */
static bool is_better_source(const struct replica *x, const struct replica *y,
                             const struct replica *target)
{
    if (get_transfer_cost(x, target) != get_transfer_cost(y, target) || !target->device ||
        !x->device)
        return get_transfer_cost(x, target) < get_transfer_cost(y, target);
    return !y->device || (unsigned)(target->device->number - x->device->number) <
                             (unsigned)(target->device->number - y->device->number);
}

static struct replica *find_best_source(const struct replica *target, struct region requested,
                                        struct region *chunk)
{
    struct replica *best = NULL;
    for (int64_t i = 0; i < target->array->replicas.count; i++) {
        struct replica *source = target->array->replicas.items[i];
        if (source == target || !regions_overlap(source->extent, requested))
            continue;
        for (int64_t j = 0; j < source->valid.regions.count; j++) {
            if (regions_overlap(source->valid.regions.items[j], requested) &&
                (!best || is_better_source(source, best, target))) {
                best = source;
                *chunk = intersect_regions(source->valid.regions.items[j], requested);
            }
        }
    }
    return best;
}

static void fetch_missing_regions(struct graph *g, struct replica *target, struct region region,
                                  bool is_high_priority)
{
    struct region_set missing;
    region_set_find_missing(&g->execution, &missing, &target->valid, region);
    while (missing.regions.count > 0 && !g->execution.error) {
        struct region chunk = missing.regions.items[0];
        struct replica *source = find_best_source(target, chunk, &chunk);
        if (source) {
            transfer_region(g, source, target, chunk, is_high_priority);
            region_set_add(&g->execution, &target->valid, chunk);
        }
        region_set_remove(&g->execution, &missing, chunk);
    }
    region_set_free(&missing);
}

static bool is_valid_in_set(const struct replica *replica, const struct region_set *set)
{
    for (int64_t i = 0; i < set->regions.count; i++)
        if (!region_set_covers(&replica->valid, set->regions.items[i]))
            return false;
    return true;
}

/* Returns a host replica that has all elements of `region` that are invalid in the origin, or NULL
   if there are none. Sets `*is_created` if no existing replica has them all. */
static struct replica *stage_on_host(struct graph *g, struct scalapack_array *array,
                                     struct region region, bool *is_created)
{
    struct region_set pending;
    region_set_find_missing(&g->execution, &pending, &array->origin->valid, region);
    struct replica *replica = NULL;
    struct region hull = pending.regions.count > 0 ? pending.regions.items[0] : region;
    for (int64_t i = 0; i < pending.regions.count; i++)
        hull = region_get_hull(hull, pending.regions.items[i]);
    for (int64_t i = 0; i < array->replicas.count && pending.regions.count > 0; i++)
        if (!array->replicas.items[i]->device &&
            is_valid_in_set(array->replicas.items[i], &pending))
            replica = array->replicas.items[i];
    *is_created = !replica && pending.regions.count > 0;
    if (*is_created) {
        replica = replica_create_on_host(g, array, region_get_bounds(hull));
        for (int64_t i = 0; replica && i < pending.regions.count; i++)
            fetch_missing_regions(g, replica, pending.regions.items[i], false);
    }
    region_set_free(&pending);
    return replica;
}

/* The only path from another replica to the caller's host memory. All of `region` is staged on the
   host before any of it is overwritten, and write-backs run in submission order. */
static void copy_to_origin(struct graph *g, struct scalapack_array *array, struct region region,
                           bool is_checkpoint)
{
    bool is_created;
    struct replica *source = stage_on_host(g, array, region, &is_created), *origin = array->origin;
    struct region_set pending;
    region_set_find_missing(&g->execution, &pending, &origin->valid, region);
    /* Reserve capacity in g->recovery.effects now: recording a change to the caller's memory must
       not fail. */
    if (g->recovery.is_resumable && ++g->recovery.commit_count > g->recovery.effects.capacity)
        check_allocation(&g->execution,
                         list_grow(&g->recovery.effects.items, &g->recovery.effects.capacity,
                                   sizeof(struct effect)));
    struct job *job =
        g->execution.error ? NULL : create_transfer_job(g, "commit", pending.regions.count, false);
    if (!job) {
        region_set_free(&pending);
        return;
    }
    if (is_checkpoint || !array->is_internal)
        job->effect = (struct effect){array, region, g->step.sequence, is_checkpoint, false};
    job->changes_input = array->is_input && pending.regions.count > 0;
    job->priority = PRIORITY_DOWNLOAD;
    for (int64_t i = 0; source && i < pending.regions.count; i++) {
        job->kernel_calls[i] =
            make_copy_call(KERNEL_COPY, source, origin, pending.regions.items[i]);
        accesses_add_read(&source->accesses, job, pending.regions.items[i]);
        accesses_add_write(&origin->accesses, job, pending.regions.items[i]);
    }
    region_set_free(&pending);
    accesses_add_read(&origin->accesses, job, region);
    job_add_dependency(job, g->last_write_back);
    job_submit(job);
    g->last_write_back = job;
    region_set_add(&g->execution, &origin->valid, region);
    if (is_created)
        replica_retire(g, source);
}

void replica_fetch_region(struct graph *g, struct replica *replica, struct region region)
{
    if (g->execution.error || region_set_covers(&replica->valid, region))
        return;
    if (replica->device || replica != replica->array->origin) {
        replica_adjust_lock(replica, +1);
        fetch_missing_regions(g, replica, region, true);
        replica_adjust_lock(replica, -1);
        return;
    }
    const int64_t max_elements = 2 * TRANSFER_CHUNK_BYTES / get_element_size(replica->block.type);
    for (struct region column = {0}, chunk;
         region_pop_chunk(&region, &column, max_elements, &chunk);)
        if (!region_set_covers(&replica->valid, chunk))
            copy_to_origin(g, replica->array, chunk, false);
}

/* Retires the pageable replicas whose valid elements are all valid in the origin too. */
static void retire_redundant_spills(struct graph *g, const struct scalapack_array *array)
{
    for (int64_t i = array->replicas.count - 1; i >= 0; i--) {
        struct replica *replica = array->replicas.items[i];
        if (replica->buffer && replica->residence == MEMORY_PAGEABLE &&
            is_valid_in_set(array->origin, &replica->valid))
            replica_retire(g, replica);
    }
}

void write_back_checkpoint(struct graph *g, struct scalapack_array *array, struct region region)
{
    const int64_t bytes =
        get_packed_bytes(array->shape.type, region.bottom - region.top, region.right - region.left);
    if (bytes > g->step.geometry.max_chunk_bytes)
        g->execution.can_restart = false;
    if (array->origin->device || !is_checkpointing(g) || bytes > g->step.geometry.max_chunk_bytes)
        replica_fetch_region(g, array->origin, region);
    if (!array->origin->device && is_checkpointing(g))
        copy_to_origin(g, array, region, true);
    retire_redundant_spills(g, array);
}

/* Finds a region that is valid only in `replica`. Returns false if there is none. */
static bool find_unique_region(struct graph *g, const struct replica *replica,
                               struct region *unique_region)
{
    const struct scalapack_array *array = replica->array;
    for (int64_t i = 0; i < replica->valid.regions.count; i++) {
        struct region_set remaining;
        region_set_find_missing(&g->execution, &remaining, &(struct region_set){0},
                                replica->valid.regions.items[i]);
        for (int64_t j = 0; j < array->replicas.count && remaining.regions.count > 0; j++) {
            const struct replica *other = array->replicas.items[j];
            for (int64_t k = 0; other != replica && k < other->valid.regions.count; k++)
                region_set_remove(&g->execution, &remaining, other->valid.regions.items[k]);
        }
        const bool found = remaining.regions.count > 0;
        if (found)
            *unique_region = remaining.regions.items[0];
        region_set_free(&remaining);
        if (found)
            return true;
    }
    return false;
}

/* A temporary has no origin, so it reuses the pageable replica to which it was spilled before. */
static struct replica *find_existing_spill(const struct scalapack_array *array,
                                           struct region region)
{
    for (int64_t i = 0; i < array->replicas.count && !array->origin; i++) {
        struct replica *replica = array->replicas.items[i];
        if (replica->residence == MEMORY_PAGEABLE && region_contains(replica->extent, region))
            return replica;
    }
    return NULL;
}

/* Intermediate values in the caller's memory would make resuming impossible. So while
   checkpointing, they are spilled to the origin only once the heap has reached
   g->memory.staging.limit. */
static struct replica *select_spill_replica(struct graph *g, struct scalapack_array *array,
                                            struct region region)
{
    const bool spills_to_heap =
        !array->origin || (is_checkpointing(g) && g->memory.heap.bytes < g->memory.staging.limit);
    struct replica *spill = find_existing_spill(array, region);
    if (!spill && spills_to_heap)
        spill = replica_create(g, array, region_get_bounds(region), &g->memory.heap);
    check_allocation(&g->execution, spill || !spills_to_heap);
    if (!spill)
        g->execution.can_restart = false;
    return spill ? spill : array->origin;
}

/* Saving one region can evict the only other copy of another, so each iteration restarts the
   search. */
void replica_evict(struct graph *g, struct replica *replica)
{
    for (struct region unique_region;
         !g->execution.error && find_unique_region(g, replica, &unique_region);) {
        struct replica *spill = select_spill_replica(g, replica->array, unique_region);
        if (spill)
            replica_fetch_region(g, spill, unique_region);
    }
    replica_retire(g, replica);
}
