#include "src/api/ranges.h"

#include <search.h>
#include <stdlib.h>

struct address_range {
    uintptr_t first, end;
};

static struct address_range get_address_range(struct block A)
{
    return (struct address_range){(uintptr_t)get_element_address(A, 0, 0),
                                  (uintptr_t)get_element_address(A, A.rows, A.cols - 1)};
}

/* Overlapping ranges compare equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *x = left, *y = right;
    return x->end <= y->first ? -1 : y->end <= x->first;
}

bool ranges_add(void **set, struct block block)
{
    struct address_range *range = malloc(sizeof *range), **overlapping;
    if (!range)
        return false;
    *range = get_address_range(block);
    while ((overlapping = tfind(range, set, compare_ranges))) {
        struct address_range *old = *overlapping;
        range->first = old->first < range->first ? old->first : range->first;
        range->end = old->end > range->end ? old->end : range->end;
        tdelete(old, set, compare_ranges);
        free(old);
    }
    if (tsearch(range, set, compare_ranges))
        return true;
    free(range);
    return false;
}

bool ranges_overlap_block(void *const *set, struct block block)
{
    const struct address_range range = get_address_range(block);
    return tfind(&range, set, compare_ranges);
}

void ranges_free(void *set)
{
    tdestroy(set, free);
}
