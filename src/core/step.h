/* Converts a call to a step of a graph, and queries the location of the step's operands. */
#ifndef SRC_CORE_STEP_H
#define SRC_CORE_STEP_H

#include "src/core/call.h"

/* Initializes `step` to run the call's algorithm on pageable memory, with no tuning yet. `call`
   must stay valid until the step has been planned. */
void step_init_from_call(const struct call *call, struct step *step);

/* Determines the kind of memory and the device of each operand. Requires machine_enter. Returns 0
   or an error. */
int step_locate_operands(struct step *step);

/* Whether an operand is in memory that the host must not access while a kernel runs. */
bool step_has_exclusive_operand(const struct step *step);

/* Makes the step validate input pivots that could not be checked when the call was made. An invalid
   pivot then sets the step's info. */
void step_check_pivots(struct step *step);

/* Makes the step run the entire call as one CPU task. */
void step_assign_to_host(struct step *step);

/* Whether any operand of the step is in device memory. */
bool step_needs_device(const struct step *step);
/* Whether all operands except the vectors are in the memory of `device`. */
bool step_is_resident(const struct step *step, const struct device *device);

#endif
