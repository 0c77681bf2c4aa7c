/* Declarations shared by the condition estimators' checks and their host function. */
#ifndef SRC_ROUTINES_CONDITION_H
#define SRC_ROUTINES_CONDITION_H

#include "src/routines/common.h"

/* The operand indices. Only sycon has pivots. */
enum { A, RCOND, PIVOTS };

/* The descriptors' host functions. Each returns the info, or HYLA_ERROR_NO_MEMORY. */
int run_small_gecon(const struct call *x);
int run_small_pocon(const struct call *x);
int run_small_sycon(const struct call *x);
int run_small_trcon(const struct call *x);

#endif
