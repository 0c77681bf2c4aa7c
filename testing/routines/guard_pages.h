/* Memory followed by guard pages, so that an access past the end of a matrix raises SIGSEGV. */
#ifndef TESTING_ROUTINES_GUARD_PAGES_H
#define TESTING_ROUTINES_GUARD_PAGES_H

#include "testing/common/matrix.h"

/* Returns the bytes from A's first element through its last, without the last column's padding. */
size_t get_span_bytes(struct matrix A);

/* Maps memory for the span of A, directly followed by guard pages at least one column long. Returns
   NULL on failure. */
void *allocate_with_guard_pages(struct matrix A);
/* Unmaps `memory`. A must have the type and shape that it was allocated for. */
void free_with_guard_pages(void *memory, struct matrix A);

#endif
