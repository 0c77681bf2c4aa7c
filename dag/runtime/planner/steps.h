/* Plans one step, and tracks the dependencies between steps through which failures propagate. */
#ifndef DAG_RUNTIME_PLANNER_STEPS_H
#define DAG_RUNTIME_PLANNER_STEPS_H

#include "dag/runtime/state.h"

/* Submits the tasks of the graph's last step. */
void plan_step(struct graph *g, const struct step *step);

/* Waits for the program's pending work on each device that holds one of `arguments`. Fails the
   graph if such a device is lost. */
void synchronize_argument_devices(struct graph *g, const struct argument *arguments, int count);

/* Maps the block columns for `tuning`, acquires its scratch memory, and returns the geometry. */
struct geometry configure_step_geometry(struct graph *g, const struct tuning *tuning);

/* Sets each step's info, and frees the domains and the arena. Call it between steps, on a drained
   graph. */
void steps_finalize(struct graph *g);

/* After steps_finalize: returns the failure that has left part of `block` without its result, or
   0. */
int steps_get_failure(const struct graph *g, struct block block);

/* Remove the outputs contained in `block`, or all outputs, so that later steps no longer depend on
   the success of the steps that wrote them. */
void steps_remove_output(struct graph *g, struct block block);
void steps_clear_outputs(struct graph *g);

#endif
