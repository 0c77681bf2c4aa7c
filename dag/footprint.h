/* Overlap and containment tests for the memory of the caller's matrices. The blocks' buffers must
   be addresses. */
#ifndef DAG_FOOTPRINT_H
#define DAG_FOOTPRINT_H

#include "dag/region.h"

/* Returns whether A and B share memory. Exact for equal strides; otherwise true whenever the
   address ranges overlap. */
bool footprints_overlap(struct block A, struct block B);

/* Returns the region of `outer` that `inner` occupies, or an empty region if `inner` is not a
   submatrix of `outer`. */
struct region footprint_find_submatrix(struct block outer, struct block inner);

static inline bool footprint_contains(struct block outer, struct block inner)
{
    return !region_is_empty(footprint_find_submatrix(outer, inner));
}

#endif
