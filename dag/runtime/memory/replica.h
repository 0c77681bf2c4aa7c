/* Creates, finds and frees the replicas of an array. The array owns its replicas, which initially
   have no valid region. Every function that creates a replica may return NULL. */
#ifndef DAG_RUNTIME_MEMORY_REPLICA_H
#define DAG_RUNTIME_MEMORY_REPLICA_H

#include "dag/runtime/state.h"

/* Creates a replica for the memory of `argument`, which the runtime does not own. */
struct replica *replica_wrap_argument(struct graph *g, struct scalapack_array *array,
                                      const struct argument *argument);

/* Creates a replica that starts `offset` elements into `buffer`. */
struct replica *replica_create_in_buffer(struct graph *g, struct scalapack_array *array,
                                         struct region extent, struct buffer *buffer,
                                         int64_t offset, int64_t ld);

/* Creates a replica in a separate buffer of `node`, or returns NULL if the node has no capacity.
   May evict other replicas and drain the graph. */
struct replica *replica_create(struct graph *g, struct scalapack_array *array, struct region extent,
                               struct memory_node *node);

/* Like replica_create, in pinned memory or else in pageable memory. If both fail, the graph
   fails. */
struct replica *replica_create_on_host(struct graph *g, struct scalapack_array *array,
                                       struct region extent);

/* Returns a replica on `device` that contains A, or NULL. Valid and resident replicas are
   preferred; with `is_write`, residency takes precedence. If `device` is NULL, searches the host
   replicas other than the origin. */
struct replica *replica_find(const struct device *device, struct view A, bool is_write);

/* Frees a replica without saving its values. The next user of its buffer waits for its jobs. */
void replica_retire(struct graph *g, struct replica *replica);

/* Like replica_retire, for a replica with no unfinished jobs. */
void replica_free(struct replica *replica);

/* Marks the replica's buffer as the most recently used. */
void replica_touch(struct graph *g, const struct replica *replica);

/* Adds `change`, 1 or -1, to the lock count of the replica's buffer. A locked buffer is not
   evicted. */
void replica_adjust_lock(const struct replica *replica, int change);

/* Returns the block in which the replica stores the bounding rectangle of `region`. */
struct block replica_get_block(const struct replica *replica, struct region region);
/* Returns the replica's storage for A, with A's band, transposition and conjugation. */
struct tile replica_get_tile(const struct replica *replica, struct view A);

/* Marks `region` as valid in `replica`, and invalidates it in all other replicas except `mirror`,
   which may be NULL. */
void replica_mark_written(struct graph *g, struct replica *replica, struct region region,
                          const struct replica *mirror);

#endif
