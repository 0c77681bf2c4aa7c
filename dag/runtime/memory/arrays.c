#include "dag/runtime/memory/arrays.h"

#include "dag/footprint.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/memory/replica.h"
#include "dag/runtime/memory/transfer.h"
#include <sys/mman.h>

static struct region get_array_region(const struct scalapack_array *array)
{
    return make_rectangle(0, array->shape.rows, 0, array->shape.cols);
}

static struct view make_array_view(struct scalapack_array *array, enum type type,
                                   struct region region)
{
    return (struct view){.array = array,
                         .type = type,
                         .top = region.top,
                         .left = region.left,
                         .rows = region.bottom - region.top,
                         .cols = region.right - region.left,
                         .band = make_full_band()};
}

static void free_array(struct scalapack_array *array)
{
    while (array->replicas.count > 0)
        replica_free(array->replicas.items[0]);
    LIST_FREE(array->replicas);
    free(array);
}

struct scalapack_array *array_create(struct graph *g, const struct argument *origin)
{
    if (origin->device && !find_or_add_node(g, origin->device))
        return NULL;
    if (origin->device)
        g->execution.can_restart = g->recovery.is_resumable = false;
    struct scalapack_array *array = calloc(1, sizeof *array);
    if (!check_allocation(&g->execution, array))
        return NULL;
    array->shape = origin->block;
    array->serial = ++g->memory.clock;
    if (!(array->origin = replica_wrap_argument(g, array, origin))) {
        free_array(array);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&g->memory.arrays, array, link);
    index_insert(&g->memory.array_index, &array->entry);
    return array;
}

static void retire_replicas(struct graph *g, struct scalapack_array *array)
{
    for (int64_t i = array->replicas.count - 1; i >= 0; i--)
        if (array->replicas.items[i] != array->origin)
            replica_retire(g, array->replicas.items[i]);
}

static void retire_array(struct graph *g, struct scalapack_array *array)
{
    replica_fetch_region(g, array->origin, get_array_region(array));
    retire_replicas(g, array);
    array->retirement_job = accesses_join_and_clear(&array->origin->accesses, &g->execution);
    array->is_retired = true;
    TAILQ_REMOVE(&g->memory.arrays, array, link);
    TAILQ_INSERT_TAIL(&g->memory.retired_arrays, array, link);
}

/* Returns the oldest array that contains `block` and is not retired, or NULL. */
static struct scalapack_array *find_containing_array(const struct graph *g, struct block block)
{
    struct scalapack_array *array, *best = NULL;
    FOR_OVERLAPS (array, g->memory.array_index, block)
        if (!array->is_retired && footprint_contains(array->shape, block) &&
            (!best || array->serial < best->serial))
            best = array;
    return best;
}

/* Read-only arrays may overlap each other, and so may the arguments of one step. */
static void retire_conflicting_arrays(struct graph *g, const struct argument *argument)
{
    struct scalapack_array *array, *container = find_containing_array(g, argument->block);
    FOR_OVERLAPS (array, g->memory.array_index, argument->block)
        if (array != container && !array->is_retired &&
            (array->is_written || (argument->mode & MODE_WRITE)))
            retire_array(g, array);
}

static struct view resolve_argument(struct graph *g, const struct argument *argument)
{
    struct scalapack_array *old, *array = find_containing_array(g, argument->block);
    if (!array) {
        if (!(array = array_create(g, argument)))
            return (struct view){0};
        region_set_add(&g->execution, &array->origin->valid, get_array_region(array));
    }
    array->is_input |= (argument->mode & MODE_READ) != 0;
    array->is_written |= (argument->mode & MODE_WRITE) != 0;
    const struct region region = footprint_find_submatrix(array->shape, argument->block);
    FOR_OVERLAPS (old, g->memory.array_index, argument->block) {
        const struct region subregion = footprint_find_submatrix(array->shape, old->shape);
        accesses_add_fence(&array->origin->accesses, old->retirement_job,
                           region_is_empty(subregion) ? region : subregion);
    }
    return make_array_view(array, array->shape.type, region);
}

static bool is_unused(const struct argument *argument)
{
    return argument->block.rows <= 0 || argument->block.cols <= 0 || !argument->mode;
}

void arrays_resolve_arguments(struct graph *g, const struct argument arguments[MAX_ARGUMENTS],
                              struct view views[MAX_ARGUMENTS])
{
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (!is_unused(&arguments[i]))
            retire_conflicting_arrays(g, &arguments[i]);
    for (int i = 0; i < MAX_ARGUMENTS; i++) {
        const struct block block = arguments[i].block;
        views[i] =
            is_unused(&arguments[i])
                ? make_array_view(NULL, block.type, make_rectangle(0, block.rows, 0, block.cols))
                : resolve_argument(g, &arguments[i]);
    }
}

void arrays_release_matrix(struct graph *g, struct block block, enum release_mode release_mode)
{
    struct scalapack_array *array;
    FOR_OVERLAPS (array, g->memory.array_index, block) {
        if (array->is_retired)
            continue;
        const bool is_contained = footprint_contains(block, array->shape);
        const struct region subregion =
            is_contained ? get_array_region(array) : footprint_find_submatrix(array->shape, block);
        if (release_mode != RELEASE_MODE_DISCARD)
            replica_fetch_region(g, array->origin,
                                 region_is_empty(subregion) ? get_array_region(array) : subregion);
        if (release_mode == RELEASE_MODE_FETCH)
            continue;
        replica_mark_written(g, array->origin, subregion, NULL);
        if (is_contained || region_is_empty(subregion))
            retire_array(g, array);
    }
}

void arrays_write_back(struct graph *g)
{
    struct scalapack_array *array;
    TAILQ_FOREACH (array, &g->memory.arrays, link)
        replica_fetch_region(g, array->origin, get_array_region(array));
}

void arrays_retire_all(struct graph *g)
{
    while (!TAILQ_EMPTY(&g->memory.arrays))
        retire_array(g, TAILQ_FIRST(&g->memory.arrays));
}

bool graph_owns_matrix(const struct graph *g, struct block block)
{
    return find_containing_array(g, block);
}

bool graph_has_copy(const struct graph *g, struct block block)
{
    const struct scalapack_array *array;
    FOR_OVERLAPS (array, g->memory.array_index, block) {
        const struct region subregion = footprint_find_submatrix(array->shape, block);
        for (int64_t j = 0; j < array->replicas.count && !region_is_empty(subregion); j++) {
            const struct replica *replica = array->replicas.items[j];
            for (int64_t k = 0; replica->device && k < replica->valid.regions.count; k++)
                if (regions_overlap(replica->valid.regions.items[k], subregion))
                    return true;
        }
    }
    return false;
}

struct view graph_create_temporary(struct graph *g, struct view prototype, int64_t rows,
                                   int64_t cols)
{
    struct scalapack_array *array =
        CHECKED_NEW(&g->execution, g->memory.temporaries, sizeof *array);
    const struct block shape = prototype.transposed
                                   ? make_block(prototype.type, NULL, cols, rows, cols)
                                   : make_block(prototype.type, NULL, rows, cols, rows);
    if (array)
        *array = (struct scalapack_array){.shape = shape, .is_internal = true};
    struct view A =
        make_array_view(array, prototype.type, make_rectangle(0, shape.rows, 0, shape.cols));
    A.conjugated = prototype.conjugated;
    return prototype.transposed ? transposed(A) : A;
}

/* Each page is touched at most once, so this requests huge pages: page faults would otherwise take
   as long as the computation. */
static void *allocate_matrix(struct block A)
{
    const size_t huge_page_bytes = 2 << 20,
                 column_bytes = (size_t)(max64(A.rows, 1) * get_element_size(A.type));
    size_t bytes;
    void *memory = NULL;
    if (!__builtin_mul_overflow(column_bytes, (size_t)max64(A.cols, 1), &bytes) &&
        posix_memalign(&memory, bytes >= huge_page_bytes ? huge_page_bytes : 64, bytes) == 0 &&
        bytes >= huge_page_bytes)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

struct view graph_create_host_matrix(struct graph *g, enum type type, int64_t rows, int64_t cols)
{
    const bool is_persistent = is_checkpointing(g);
    if (is_persistent && g->recovery.next_persistent_array < g->recovery.persistent_arrays.count)
        return make_array_view(
            g->recovery.persistent_arrays.items[g->recovery.next_persistent_array++], type,
            make_rectangle(0, rows, 0, cols));

    const struct view A = graph_create_temporary(g, (struct view){.type = type}, rows, cols);
    struct scalapack_array *array = A.array;
    if (!array || !CHECKED_ADD(&g->execution, g->memory.arena, NULL))
        return A;
    g->memory.arena_bytes += (double)rows * (double)cols * (double)get_element_size(type);
    array->shape.ld = max64(rows, 1);
    array->shape.buffer = g->memory.arena.items[g->memory.arena.count - 1] =
        allocate_matrix(array->shape);
    if (!check_allocation(&g->execution, array->shape.buffer) ||
        !(array->origin =
              replica_wrap_argument(g, array, &(struct argument){.block = array->shape})))
        return A;
    region_set_add(&g->execution, &array->origin->valid, get_array_region(array));
    if (is_persistent && CHECKED_ADD(&g->execution, g->recovery.persistent_arrays, array)) {
        g->recovery.next_persistent_array++;
        g->memory.temporaries.count--;
        g->memory.arena.count--;
    }
    return A;
}

void graph_discard(struct graph *g, struct view A)
{
    if (is_empty(A) || g->execution.error)
        return;
    for (int64_t i = A.array->replicas.count - 1; i >= 0; i--) {
        struct replica *replica = A.array->replicas.items[i];
        if (replica == A.array->origin)
            region_set_add(&g->execution, &replica->valid, view_get_bounds(A));
        else if (region_contains(view_get_bounds(A), replica->extent))
            replica_retire(g, replica);
        else
            region_set_remove(&g->execution, &replica->valid, view_get_bounds(A));
    }
}

void arrays_free_temporaries(struct graph *g, int64_t first)
{
    while (g->memory.temporaries.count > first) {
        retire_replicas(g, g->memory.temporaries.items[g->memory.temporaries.count - 1]);
        free_array(g->memory.temporaries.items[--g->memory.temporaries.count]);
    }
    g->step.kernel_workspace = (struct view){0};
}

void arrays_clear_jobs(struct graph *g)
{
    struct scalapack_array *array;
    TAILQ_FOREACH (array, &g->memory.retired_arrays, link)
        array->retirement_job = NULL;
}

void arrays_free_retired(struct graph *g)
{
    for (struct scalapack_array *array = TAILQ_FIRST(&g->memory.retired_arrays), *next; array;
         array = next) {
        next = TAILQ_NEXT(array, link);
        index_remove(&g->memory.array_index, &array->entry);
        free_array(array);
    }
    TAILQ_INIT(&g->memory.retired_arrays);
}

static void discard_replicas(struct graph *g, struct scalapack_array *array)
{
    for (int64_t j = array->replicas.count - 1; j >= 0; j--)
        if (array->replicas.items[j] != array->origin)
            replica_free(array->replicas.items[j]);
    region_set_add(&g->execution, &array->origin->valid, get_array_region(array));
}

void arrays_discard_replicas(struct graph *g)
{
    struct scalapack_array *array;
    TAILQ_FOREACH (array, &g->memory.arrays, link)
        discard_replicas(g, array);
    for (int64_t i = 0; i < g->recovery.persistent_arrays.count; i++)
        discard_replicas(g, g->recovery.persistent_arrays.items[i]);
}

void arrays_free_all(struct graph *g)
{
    TAILQ_CONCAT(&g->memory.retired_arrays, &g->memory.arrays, link);
    g->memory.array_index = NULL;
    arrays_free_retired(g);
    for (int64_t i = 0; i < g->recovery.persistent_arrays.count; i++) {
        free(g->recovery.persistent_arrays.items[i]->shape.buffer);
        free_array(g->recovery.persistent_arrays.items[i]);
    }
    LIST_FREE(g->memory.temporaries);
    LIST_FREE(g->recovery.persistent_arrays);
}
