/* Memory nodes, which allocate buffers for the planner. Reusing a buffer never blocks: the new
   replica's jobs depend on the old replica's. The graph is drained only when no buffer fits, to
   replace existing buffers by a larger one. */
#ifndef DAG_RUNTIME_MEMORY_NODE_H
#define DAG_RUNTIME_MEMORY_NODE_H

#include "dag/runtime/state.h"

/* Resets the graph's memory nodes, with `devices` as the compute devices. Releases any scratch
   memory and reservation. */
void nodes_open(struct graph *g, struct device *const *devices, int count);

/* Returns the memory node of `device`, which is added if the graph has none. Returns NULL after
   failing the graph. */
struct memory_node *find_or_add_node(struct graph *g, struct device *device);

/* Returns the index of the device's memory node, or -1 if it is not a compute device of the
   graph. */
int find_device_index(const struct graph *g, const struct device *device);

/* Updates each device node's capacity, limit and budget, unless g->memory.has_current_limits is
 * set. */
void nodes_update_limits(struct graph *g);

/* Returns the node's budget minus the size of its buffers. */
static inline int64_t node_get_unused_budget(const struct memory_node *node)
{
    return node->budget - (node->bytes - node->padding_bytes);
}

/* Reserves each device's limit for the graph. First waits for other calls to end while a limit
   would be less than g->memory.required_bytes. After `starvation_timeout` seconds of waiting, later
   calls queue behind this one. nodes_end_reservation or nodes_open ends the reservation. */
void nodes_reserve_memory(struct graph *g, double starvation_timeout);
void nodes_end_reservation(struct graph *g);

/* Acquires scratch memory on each device that has none: `bytes` for each bulk queue, but in total
   at most a quarter of the unused budget. nodes_release_scratch requires a drained graph. */
void nodes_acquire_scratch(struct graph *g, int64_t bytes);
void nodes_release_scratch(struct graph *g);
/* Returns the node's scratch memory as a column of doubles, which is empty if it has none. */
struct block node_get_scratch(const struct memory_node *node);

/* Releases to the pools the buffers that hold no replica. The graph must be drained. */
void nodes_release_idle_buffers(struct graph *g);

/* Moves `buffer` to the most recently used end of its list, after its replicas have changed or been
   used. `was_occupied` identifies the list that it is in now. */
void buffer_touch(struct buffer *buffer, bool was_occupied, int64_t clock);

/* Returns a buffer of at least `bytes` bytes with no replicas, or NULL. The node owns the buffer.
   May evict replicas that are neither locked nor resident, and may drain the graph. A reused buffer
   that is not pinned exceeds `bytes` by at most `max_excess_bytes`. */
struct buffer *node_acquire_buffer(struct graph *g, struct memory_node *node, int64_t bytes,
                                   int64_t max_excess_bytes);

/* Evicts the replicas in all buffers of `node` that are neither locked nor resident. */
void node_evict_all(struct graph *g, const struct memory_node *node);

#endif
