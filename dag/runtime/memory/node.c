#include "dag/runtime/memory/node.h"

#include "dag/runtime/executor/dispatcher.h"
#include "dag/runtime/memory/transfer.h"

#include <hyla/control.h>

#define MIB (INT64_C(1) << 20)

/* Pinned memory totals 1 GiB per device, including a margin for each device's small allocations. */
static const int64_t STAGING_BYTES = 896 * MIB, RING_BYTES = 120 * MIB;

/* A pinned buffer is reused for requests up to this many times smaller. */
enum { MAX_PINNED_SIZE_RATIO = 8 };

static void update_reservation(struct memory_node *node)
{
    const int64_t reserved_bytes = node->has_reservation ? max64(node->limit - node->bytes, 0) : 0;
    if (reserved_bytes != node->reserved_bytes)
        node->pool->reserved_bytes += reserved_bytes - node->reserved_bytes;
    node->reserved_bytes = reserved_bytes;
}

/* The pinned pool's capacity scales with the number of concurrent calls. */
static int64_t get_pool_capacity(const struct memory_node *node)
{
    return node->capacity *
           (node->residence == MEMORY_PINNED ? max64(node->pool->reservation_count, 1) : 1);
}

static void open_node(struct memory_node *node, struct memory_node settings)
{
    *node = settings;
    TAILQ_INIT(&node->buffers[0]);
    TAILQ_INIT(&node->buffers[1]);
}

static void open_pinned_nodes(struct graph *g)
{
    struct device *pinning_device = g->memory.nodes[0].device;
    for (int i = g->memory.node_count - 1; i >= 0; i--)
        if (g->memory.nodes[i].device->capabilities.is_preferred_for_pinning)
            pinning_device = g->memory.nodes[i].device;
    const int n = g->memory.device_count;
    g->memory.staging.residence = g->memory.ring.residence = MEMORY_PINNED;
    g->memory.staging.device = g->memory.ring.device = pinning_device;
    g->memory.staging.pool = g->memory.ring.pool = pinning_device->pinned_pool;
    g->memory.staging.capacity = g->memory.ring.capacity = n * (STAGING_BYTES + RING_BYTES);
    g->memory.staging.limit = n * STAGING_BYTES;
    g->memory.ring.limit = n * RING_BYTES;
    g->memory.staging.reuse_depth = 2 + n;
    for (int i = 0; i < n; i++) /* otherwise each buffer reuse would wait for a round trip */
        g->memory.staging.reuse_depth += device_is_remote(g->memory.nodes[i].device) ? 256 : 0;
    g->memory.ring.reuse_depth = 6 * n;
}

int find_device_index(const struct graph *g, const struct device *device)
{
    for (int i = 0; i < g->memory.device_count; i++)
        if (g->memory.nodes[i].device == device)
            return i;
    return -1;
}

struct memory_node *find_or_add_node(struct graph *g, struct device *device)
{
    for (int i = 0; i < g->memory.node_count; i++)
        if (g->memory.nodes[i].device == device)
            return &g->memory.nodes[i];
    if (!g->execution.has_scheduler ||
        g->memory.node_count == (g->execution.executor->is_in_order ? 1 : MAX_OWNERS)) {
        execution_fail(&g->execution,
                       g->execution.has_scheduler ? HYLA_ERROR_NO_DEVICE : HYLA_ERROR_RUNTIME);
        return NULL;
    }
    struct memory_node *node = &g->memory.nodes[g->memory.node_count++];
    open_node(node,
              (struct memory_node){MEMORY_DEVICE, device, .reuse_depth = 3, .pool = device->pool});
    g->memory.has_current_limits = false;
    if (g->memory.device_count == 0) {
        g->memory.device_count = 1;
        open_pinned_nodes(g);
    }
    return node;
}

void nodes_open(struct graph *g, struct device *const *devices, int count)
{
    nodes_release_scratch(g);
    nodes_end_reservation(g);
    open_node(&g->memory.staging, (struct memory_node){0});
    open_node(&g->memory.ring, (struct memory_node){0});
    open_node(&g->memory.heap,
              (struct memory_node){.limit = UNBOUNDED, .budget = UNBOUNDED, .reuse_depth = 3});
    g->memory.node_count = g->memory.device_count = 0;
    for (int i = 0; i < count; i++)
        find_or_add_node(g, devices[i]);
    g->memory.device_count = count;
    if (count > 0)
        open_pinned_nodes(g);
}

/* The limit of a node whose device has no other user in the process. Unless there is a cap, a call
   leaves a little memory for concurrent small calls. */
static int64_t get_exclusive_limit(const struct graph *g, const struct memory_node *node)
{
    const bool leaves_margin = g->expected_seconds > 0 && g->memory.cap == 0;
    return min64(node->capacity - (leaves_margin ? min64(node->capacity / 64, 1024 * MIB) : 0),
                 g->memory.max_bytes);
}

static int64_t get_budget(const struct graph *g, const struct memory_node *node)
{
    const int64_t scratch_bytes = node->scratch ? node->scratch->bytes : 0;
    if (!g->is_deterministic || node->limit + scratch_bytes < g->memory.required_bytes)
        return node->limit;
    return g->memory.cap > 0 ? min64(g->memory.cap - scratch_bytes, g->memory.max_bytes)
                             : g->memory.max_bytes;
}

void nodes_update_limits(struct graph *g)
{
    for (int i = 0; i < g->memory.node_count && !g->memory.has_current_limits; i++) {
        struct memory_node *node = &g->memory.nodes[i];
        if (node->is_drained)
            continue;
        /* A GPU that is listed several times is divided equally among its devices. */
        int devices_per_gpu = 0;
        for (int j = 0; j < g->memory.node_count; j++)
            devices_per_gpu += g->memory.nodes[j].device->backend == node->device->backend &&
                               g->memory.nodes[j].device->gpu_index == node->device->gpu_index;
        int64_t allocated_bytes, in_use_bytes;
        node->capacity = device_get_cached_capacity(node->device, g->memory.cap, devices_per_gpu,
                                                    g->memory.max_bytes);
        pool_trim(node->pool, max64(node->capacity, 1));
        pool_get_usage(node->pool, &allocated_bytes, &in_use_bytes);
        const int64_t other_graph_bytes =
            in_use_bytes - node->bytes + node->pool->reserved_bytes - node->reserved_bytes;
        node->limit =
            min64(max64(node->capacity - other_graph_bytes, 0), get_exclusive_limit(g, node));
        node->budget = get_budget(g, node);
        update_reservation(node);
    }
    g->memory.has_current_limits = true;
}

static pthread_mutex_t reservation_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t reservation_ended = PTHREAD_COND_INITIALIZER;

/* Whether a waiting call has exceeded its starvation_timeout. Protected by reservation_lock. */
static bool has_overdue_waiter;

/* An out-of-core call would be blocked differently with less memory than its exclusive limit. */
static bool should_wait_for_memory(struct graph *g)
{
    g->memory.has_current_limits = false;
    nodes_update_limits(g);
    for (const struct memory_node *node = g->memory.nodes;
         node < g->memory.nodes + g->memory.device_count; node++) {
        const int64_t attainable =
            g->is_deterministic ? get_exclusive_limit(g, node) : node->capacity / 4 * 3;
        if (node->pool->reservation_count > 0 &&
            node->limit < min64(g->memory.required_bytes, attainable))
            return true;
    }
    return false;
}

void nodes_reserve_memory(struct graph *g, double starvation_timeout)
{
    if (g->memory.device_count == 0)
        return;
    const double overdue_at = get_monotonic_seconds() + starvation_timeout;
    bool is_overdue = false;
    pthread_mutex_lock(&reservation_lock);
    /* With runs_on_caller, waiting could deadlock: other calls may be waiting for a worker that is
       waiting for this call. */
    while ((should_wait_for_memory(g) || (has_overdue_waiter && !is_overdue)) &&
           !g->execution.runs_on_caller) {
        if (!has_overdue_waiter && get_monotonic_seconds() > overdue_at)
            has_overdue_waiter = is_overdue = true;
        pthread_cond_wait(&reservation_ended, &reservation_lock);
    }
    if (is_overdue) {
        has_overdue_waiter = false;
        pthread_cond_broadcast(&reservation_ended);
    }
    for (struct memory_node *node = g->memory.nodes;
         node < g->memory.nodes + g->memory.device_count; node++) {
        g->memory.has_concurrent_calls |= node->pool->reservation_count++ > 0;
        node->has_reservation = true;
        update_reservation(node);
    }
    g->memory.staging.pool->reservation_count++;
    pthread_mutex_unlock(&reservation_lock);
}

void nodes_end_reservation(struct graph *g)
{
    if (g->memory.device_count == 0 || !g->memory.nodes->has_reservation)
        return;
    pthread_mutex_lock(&reservation_lock);
    for (struct memory_node *node = g->memory.nodes;
         node < g->memory.nodes + g->memory.device_count; node++) {
        node->pool->reservation_count--;
        node->has_reservation = false;
        update_reservation(node);
    }
    g->memory.staging.pool->reservation_count--;
    pthread_cond_broadcast(&reservation_ended);
    pthread_mutex_unlock(&reservation_lock);
}

void nodes_acquire_scratch(struct graph *g, int64_t bytes)
{
    for (int i = 0; i < g->memory.device_count && bytes > 0; i++) {
        struct memory_node *node = &g->memory.nodes[i];
        nodes_update_limits(g);
        const int64_t size =
            min64(bytes / BULK_PARTITIONS * SCRATCH_PARTITIONS, node_get_unused_budget(node) / 4);
        if (node->scratch || size <= 0 || !device_allows_buffer_size(node->device, size))
            continue;
        node->scratch = pool_acquire(node->pool, node->device, size, size, node->capacity,
                                     g->execution.on_stream);
        node->limit -= node->scratch ? size : 0;
        node->budget -= node->scratch ? size : 0;
        update_reservation(node);
    }
}

void nodes_release_scratch(struct graph *g)
{
    for (struct memory_node *node = g->memory.nodes; node < g->memory.nodes + g->memory.node_count;
         node++) {
        if (node->scratch)
            pool_release(node->pool, node->scratch);
        node->scratch = NULL;
    }
}

struct block node_get_scratch(const struct memory_node *node)
{
    const int64_t rows = node->scratch ? node->scratch->bytes / get_element_size(TYPE_D) : 0;
    return rows ? make_block(TYPE_D, node->scratch->memory, rows, 1, rows) : (struct block){0};
}

void buffer_touch(struct buffer *buffer, bool was_occupied, int64_t clock)
{
    TAILQ_REMOVE(&buffer->node->buffers[was_occupied], buffer, link);
    TAILQ_INSERT_TAIL(&buffer->node->buffers[buffer->replicas.count > 0], buffer, link);
    buffer->last_use_time = clock;
}

static bool is_locked_or_resident(const struct buffer *buffer)
{
    return buffer->lock_count > 0 || buffer->is_resident;
}

/* `sign` is +1 for a buffer that the node acquires, and -1 for one that it releases. */
static void count_buffer(struct memory_node *node, const struct buffer *buffer, int sign)
{
    const int64_t allocated_bytes = buffer->allocation ? buffer->allocation->bytes : buffer->bytes;
    node->bytes += sign * allocated_bytes;
    node->padding_bytes += sign * (allocated_bytes - buffer->bytes);
    update_reservation(node);
}

static void release_idle_buffers(struct memory_node *node)
{
    for (struct buffer *buffer = TAILQ_FIRST(&node->buffers[0]), *next; buffer; buffer = next) {
        next = TAILQ_NEXT(buffer, link);
        if (is_locked_or_resident(buffer))
            continue;
        TAILQ_REMOVE(&node->buffers[0], buffer, link);
        count_buffer(node, buffer, -1);
        if (buffer->allocation)
            pool_release(node->pool, buffer->allocation);
        else
            free(buffer->memory);
        LIST_FREE(buffer->replicas);
        accesses_clear(&buffer->fences);
        free(buffer);
    }
}

void nodes_release_idle_buffers(struct graph *g)
{
    release_idle_buffers(&g->memory.staging);
    release_idle_buffers(&g->memory.ring);
    release_idle_buffers(&g->memory.heap);
    for (int i = 0; i < g->memory.node_count; i++)
        release_idle_buffers(&g->memory.nodes[i]);
    if (g->memory.device_count > 0)
        pool_trim(g->memory.staging.pool, get_pool_capacity(&g->memory.staging));
}

/* Pinning is slow, so pinned buffers come in few sizes, which later requests are likely to fit. */
static int64_t round_buffer_size(const struct graph *g, const struct memory_node *node,
                                 int64_t bytes)
{
    if (node->residence != MEMORY_PINNED)
        return bytes;
    int64_t size = 64 << 10;
    while (size < bytes)
        size *= node == &g->memory.ring ? 16 : 2;
    if (node == &g->memory.staging && size / 4 * 3 >= max64(bytes, 64 * MIB))
        size = size / 4 * 3;
    return max64(bytes, min64(size, node->limit - MIB));
}

static struct buffer *allocate_buffer(struct graph *g, struct memory_node *node, int64_t bytes)
{
    bytes = round_buffer_size(g, node, bytes);
    if (node->bytes + bytes > node->limit)
        return NULL;
    /* The sizes of the pool's idle allocations depend on timing, so a deterministic plan ignores
       their padding, and accepts no padding when memory is constrained. */
    const bool hides_padding = g->is_deterministic && node->residence == MEMORY_DEVICE;
    const bool is_constrained =
        g->memory.max_bytes == UNBOUNDED ? g->memory.cap > 0 : node->limit < g->memory.max_bytes;
    /* The ring uses few sizes, and has no capacity for buffers much larger than requested. */
    const int64_t max_padding = node == &g->memory.staging ? (MAX_PINNED_SIZE_RATIO - 1) * bytes
                                : hides_padding && is_constrained ? 0
                                                                  : bytes / 16;
    const int64_t max_bytes = min64(bytes + max_padding, node->limit - node->bytes);
    struct buffer *buffer = calloc(1, sizeof *buffer);
    if (!check_allocation(&g->execution, buffer))
        return NULL;
    if (node->device)
        buffer->allocation = pool_acquire(node->pool, node->device, bytes, max_bytes,
                                          get_pool_capacity(node), g->execution.on_stream);
    else
        buffer->memory = malloc((size_t)bytes);
    if (!buffer->allocation && !buffer->memory) {
        free(buffer);
        return NULL;
    }
    if (buffer->allocation)
        buffer->memory = buffer->allocation->memory;
    buffer->bytes = buffer->allocation && !hides_padding ? buffer->allocation->bytes : bytes;
    count_buffer(node, buffer, +1);
    buffer->node = node;
    TAILQ_INSERT_TAIL(&node->buffers[0], buffer, link);
    return buffer;
}

enum occupancy { EMPTY = 1, OCCUPIED = 2, EITHER = EMPTY | OCCUPIED };

/* Returns the least recently used evictable buffer of `min_bytes` to `max_bytes` bytes, or NULL if
   there are fewer than `min_candidates` such buffers. */
static struct buffer *find_lru_buffer(const struct memory_node *node, int64_t min_bytes,
                                      int64_t max_bytes, enum occupancy occupancy,
                                      int min_candidates)
{
    struct buffer *best = NULL;
    for (int occupied = 0; occupied < 2; occupied++) {
        struct buffer *buffer = occupancy & (occupied ? OCCUPIED : EMPTY)
                                    ? TAILQ_FIRST(&node->buffers[occupied])
                                    : NULL;
        for (; buffer; buffer = TAILQ_NEXT(buffer, link)) {
            if (is_locked_or_resident(buffer) || buffer->bytes < min_bytes ||
                buffer->bytes > max_bytes)
                continue;
            if (!best || buffer->last_use_time < best->last_use_time)
                best = buffer;
            if (--min_candidates <= 0)
                break;
        }
    }
    return min_candidates <= 0 ? best : NULL;
}

static struct buffer *evict_buffer_replicas(struct graph *g, struct buffer *buffer)
{
    buffer->lock_count++;
    while (buffer->replicas.count > 0)
        replica_evict(g, buffer->replicas.items[0]);
    buffer->lock_count--;
    return buffer;
}

void node_evict_all(struct graph *g, const struct memory_node *node)
{
    for (struct buffer *buffer; (buffer = find_lru_buffer(node, 0, UNBOUNDED, OCCUPIED, 1));)
        evict_buffer_replicas(g, buffer);
}

static int64_t count_used_bytes(const struct memory_node *node, bool excludes_evictable)
{
    int64_t bytes = 0;
    const struct buffer *buffer;
    for (int occupied = 0; occupied < 2; occupied++)
        TAILQ_FOREACH (buffer, &node->buffers[occupied], link)
            bytes += is_locked_or_resident(buffer) || (occupied && !excludes_evictable)
                         ? buffer->bytes
                         : 0;
    return bytes;
}

/* Evicts and releases least recently used buffers until `bytes` fit, then allocates a buffer. If
   the pool fails although node->limit allows the size, another user has taken the memory, and a
   second pass evicts every buffer that is neither locked nor resident. Returns NULL on failure. */
static struct buffer *evict_and_allocate(struct graph *g, struct memory_node *node, int64_t bytes)
{
    const int64_t size = round_buffer_size(g, node, bytes);
    if (count_used_bytes(node, true) + size > node->limit)
        return NULL;
    for (int pass = 0; pass < 2; pass++) {
        struct buffer *buffer;
        for (int64_t used_bytes = count_used_bytes(node, false);
             (pass > 0 || used_bytes + size > node->limit) &&
             (buffer = find_lru_buffer(node, 0, UNBOUNDED, OCCUPIED, 1));)
            used_bytes -= evict_buffer_replicas(g, buffer)->bytes;
        graph_drain_jobs(g);
        release_idle_buffers(node);
        if ((buffer = allocate_buffer(g, node, bytes)))
            return buffer;
    }
    return NULL;
}

struct buffer *node_acquire_buffer(struct graph *g, struct memory_node *node, int64_t bytes,
                                   int64_t max_excess_bytes)
{
    if (g->execution.error ||
        (node->residence == MEMORY_DEVICE && !device_allows_buffer_size(node->device, bytes)))
        return NULL;
    const bool pinned = node->residence == MEMORY_PINNED;
    const int64_t size = round_buffer_size(g, node, bytes);
    const int64_t preferred_max_bytes = size + min64(size, max_excess_bytes),
                  fallback_max_bytes = size + min64(15 * size, max_excess_bytes);
    struct buffer *buffer =
        pinned
            ? find_lru_buffer(node, bytes, MAX_PINNED_SIZE_RATIO * size, EITHER, node->reuse_depth)
            : find_lru_buffer(node, bytes, preferred_max_bytes, EMPTY,
                              g->step.panel_start_time ? 1 : node->reuse_depth);
    if (buffer && !pinned && g->step.panel_start_time &&
        buffer->last_use_time >= g->step.previous_panel_start_time)
        buffer = NULL;
    if (!buffer)
        buffer = allocate_buffer(g, node, bytes);
    if (node->residence == MEMORY_PAGEABLE)
        return buffer;
    if (!buffer)
        buffer = find_lru_buffer(node, bytes, preferred_max_bytes, EITHER, 1);
    if (!buffer)
        buffer = find_lru_buffer(node, bytes, fallback_max_bytes, EITHER, 1);
    if (!buffer)
        buffer = evict_and_allocate(g, node, bytes);
    return buffer ? evict_buffer_replicas(g, buffer) : NULL;
}
