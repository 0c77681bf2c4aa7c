/* Manages the arrays of a graph. A matrix that is contained in a known array becomes a view of it.
   A matrix that only overlaps known arrays becomes a new array, and the conflicting arrays are
   written back first. */
#ifndef DAG_RUNTIME_MEMORY_ARRAYS_H
#define DAG_RUNTIME_MEMORY_ARRAYS_H

#include "dag/runtime/state.h"

/* Stores a view of arguments[i] in views[i], creating and retiring arrays as needed. */
void arrays_resolve_arguments(struct graph *g, const struct argument arguments[MAX_ARGUMENTS],
                              struct view views[MAX_ARGUMENTS]);

/* Returns a new array, owned by the graph, whose origin has no valid region. Returns NULL after
   failing the graph. */
struct scalapack_array *array_create(struct graph *g, const struct argument *origin);

/* Plans the transfers of graph_release_matrix, without waiting for them. */
void arrays_release_matrix(struct graph *g, struct block block, enum release_mode release_mode);
/* Both plan the write-back of every array. arrays_retire_all also retires the arrays and their
   replicas. */
void arrays_write_back(struct graph *g);
void arrays_retire_all(struct graph *g);

/* Frees the temporaries from index `first` on. */
void arrays_free_temporaries(struct graph *g, int64_t first);

/* The remaining functions require a drained graph. arrays_clear_jobs clears the arrays' pointers to
   jobs that are about to be freed. */
void arrays_clear_jobs(struct graph *g);
void arrays_free_retired(struct graph *g);

/* Frees all replicas except the origins, and marks the origins as valid everywhere. */
void arrays_discard_replicas(struct graph *g);
void arrays_free_all(struct graph *g);

#endif
