/* Plans the jobs that copy values between the replicas of an array. These functions may evict other
   replicas and drain the graph, so the caller must not hold an unsubmitted job. */
#ifndef DAG_RUNTIME_MEMORY_TRANSFER_H
#define DAG_RUNTIME_MEMORY_TRANSFER_H

#include "dag/runtime/state.h"

/* Makes `replica` valid in the elements of `region` that are valid in any replica. */
void replica_fetch_region(struct graph *g, struct replica *replica, struct region region);

/* Writes `region` back to the origin, atomically if it fits in geometry.max_chunk_bytes. If the
   graph is checkpointing, records the region as a checkpoint from which a run can resume. */
void write_back_checkpoint(struct graph *g, struct scalapack_array *array, struct region region);

/* Saves the values that are valid only in `replica`, and then retires it. */
void replica_evict(struct graph *g, struct replica *replica);

#endif
