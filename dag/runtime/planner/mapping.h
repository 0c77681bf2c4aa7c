/* Maps each block column to its owner: a device's memory node, or graph.heap for the host's
   cores. */
#ifndef DAG_RUNTIME_PLANNER_MAPPING_H
#define DAG_RUNTIME_PLANNER_MAPPING_H

#include "dag/runtime/state.h"

/* Builds g->step.mapping from the entries of geometry->tuning.partition that are devices of the
   graph, and fills in the mapping and budget fields of `geometry`. */
void map_block_columns(struct graph *g, struct geometry *geometry);

/* Returns the owner of A's block index, or NULL if no owner supports A's type. */
struct memory_node *find_owner_node(const struct graph *g, struct view A);

/* For a bulk task with PLACE_OWNER, sets job->flops and adds it to the load of `owner`, which may
   be NULL. */
void add_job_to_load(struct memory_node *owner, const struct task *task, struct job *job);

#endif
