/* Chooses the partitioning of a call on a process grid. Each process proposes values, and all use
   the minimum of each. */
#ifndef SRC_PLAN_GRID_GEOMETRY_H
#define SRC_PLAN_GRID_GEOMETRY_H

#include "dag/algorithms/grid/distributed.h"
#include "src/plan/resources.h"

/* Stores this process's proposal in `grid`, whose graph and network must be set. `A` is the matrix
   that is partitioned into panels; only its axes and type are read. Returns the maximum panel width
   that fits in memory. */
int64_t propose_geometry(struct grid *grid, struct distributed_matrix A,
                         const struct machine *machine, const struct settings *settings,
                         const struct tuning *tuning);

/* Collective. Replaces each proposed value in `grid`, and *vote, by its minimum over the
   processes. */
void agree_on_geometry(struct grid *grid, int64_t *vote);

/* Sets the maximum message size of `grid`, and subtracts the message buffers from its memory
   budget. */
void reserve_message_buffers(struct grid *grid, struct distributed_matrix A);

#endif
