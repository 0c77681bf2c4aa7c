/* A set of addresses, as a tree of disjoint ranges. NULL is the empty set. */
#ifndef SRC_API_RANGES_H
#define SRC_API_RANGES_H

#include "kernels/block.h"

/* Adds the range from the first to the last element of `block`. Returns false when out of
   memory. */
bool ranges_add(void **set, struct block block);
/* Whether the range of `block` overlaps any range in `set`. */
bool ranges_overlap_block(void *const *set, struct block block);
void ranges_free(void *set);

#endif
