/* Adjusts the partitioning of a call for HYLA_EMULATE. */
#ifndef SRC_PLAN_EMULATION_H
#define SRC_PLAN_EMULATION_H

#include "src/plan/search.h"

/* Increases the widths and depths in `tuning` for integer products, and sets tuning->scratch.
   Resets tuning->arithmetic to ARITHMETIC_NATIVE if emulation does not apply or, unless it is
   forced, would not be faster. `resident` means that the matrices are in device memory. */
void tune_for_emulation(const struct workload *work, const struct machine *machine, bool resident,
                        struct tuning *tuning);

#endif
