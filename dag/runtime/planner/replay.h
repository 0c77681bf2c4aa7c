/* Finishes a step that has run out of memory, without allocating. BLAS cannot return an error, so
   once a routine has overwritten part of its result it must compute the rest. */
#ifndef DAG_RUNTIME_PLANNER_REPLAY_H
#define DAG_RUNTIME_PLANNER_REPLAY_H

#include "dag/runtime/state.h"

/* Call this before the step is planned. Returns all the memory that replay_step needs, which the
   caller frees. When out of memory, fails the graph and returns NULL. */
void *replay_allocate_buffer(struct graph *g, const struct step *step);

/* Runs the algorithm again on this thread, in the caller's memory, and skips the tasks whose
   results have been written back. The graph must be drained. Clears the graph's error if the replay
   is possible. */
void replay_step(struct graph *g, const struct step *step, void *buffer);

/* Implements task_submit during replay_step. */
void replay_task(struct graph *g, const struct task *task);

#endif
