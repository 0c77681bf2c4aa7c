/* Sets of elements, stored as unions of disjoint regions. If an update runs out of memory, it loses
   some elements and fails `execution`. */
#ifndef DAG_RUNTIME_REGION_SET_H
#define DAG_RUNTIME_REGION_SET_H

#include "dag/runtime/executor/job.h"

struct region_set {
    LIST(struct region) regions;
};

void region_set_add(struct execution *execution, struct region_set *set, struct region a);
void region_set_remove(struct execution *execution, struct region_set *set, struct region a);
bool region_set_covers(const struct region_set *set, struct region a);

/* Initializes `*missing` to the elements of `a` that are not in `set`. The caller frees it with
   region_set_free. */
void region_set_find_missing(struct execution *execution, struct region_set *missing,
                             const struct region_set *set, struct region a);

static inline void region_set_free(struct region_set *set)
{
    LIST_FREE(set->regions);
}

#endif
