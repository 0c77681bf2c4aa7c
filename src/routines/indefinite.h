/* Declarations shared by the indefinite routines' checks and their host functions. */
#ifndef SRC_ROUTINES_INDEFINITE_H
#define SRC_ROUTINES_INDEFINITE_H

#include "src/routines/common.h"

/* The operand indices. sytrf and sytri have no B. */
enum { A, PIVOTS, B };

/* The descriptors' host functions; sysv has sytrf's. Each returns the info, or
 * HYLA_ERROR_NO_MEMORY. */
int run_sytrf_on_host(const struct call *x);
int run_small_sytrs(const struct call *x);
int run_small_sytri(const struct call *x);

#endif
