/* The functions of the task planner that the message planner also uses. */
#ifndef DAG_RUNTIME_PLANNER_PLANNER_H
#define DAG_RUNTIME_PLANNER_PLANNER_H

#include "dag/runtime/state.h"

/* Call this before creating jobs. It drains the graph if that has too many jobs, and polls the
   messages. Returns false once the graph has failed. */
bool planner_prepare_submission(struct graph *g);

/* Finds or creates the replica in which a task on A's owner would write A, or else one on the host.
   Returns NULL when out of memory. */
struct replica *acquire_owner_replica(struct graph *g, struct view A);

#endif
