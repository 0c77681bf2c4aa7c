/* Features of the standard interfaces that Hyla's own interface lacks: row-major matrices, 64-bit
   pivots and the NaN check. All functions except transpose_call require host_open. */
#ifndef SRC_API_CONVERT_H
#define SRC_API_CONVERT_H

#include "src/api/interposer.h"

/* Returns 0, or minus the argument position of the first input with a NaN among the elements that
   the routine reads. */
int find_nan(const struct call *call);

/* Converts a row-major call to column-major, if its routine can do that without moving any element.
   Otherwise leaves `call` unchanged. */
void transpose_call(struct call *call);

/* Sets `call` to a column-major form of `intercepted` with 32-bit pivots, copying operands where
   necessary. Returns false, with no copy left allocated, when out of memory. */
bool convert_operands(const struct intercepted_call *intercepted, struct call *call);

/* Frees the copies that convert_operands made. If `has_run`, first copies the outputs to the
   caller's arrays. */
void convert_results(const struct intercepted_call *intercepted, const struct call *call,
                     bool has_run);

#endif
