#include "dag/runtime/region_set.h"

static void append_region(struct execution *execution, struct region_set *set, struct region a)
{
    a = region_tighten(a);
    if (!region_is_empty(a))
        CHECKED_ADD(execution, set->regions, a);
}

/* Appends the parts of `a` outside each of the six bounds of `removed`, which `a` must contain. */
static void append_difference(struct execution *execution, struct region_set *set, struct region a,
                              struct region removed)
{
    append_region(execution, set,
                  (struct region){a.top, a.bottom, a.left, removed.left, a.low, a.high});
    append_region(execution, set,
                  (struct region){a.top, a.bottom, removed.right, a.right, a.low, a.high});
    a.left = removed.left, a.right = removed.right;
    append_region(
        execution, set,
        (struct region){a.top, a.bottom, a.left, a.right, a.low, min64(a.high, removed.low - 1)});
    append_region(
        execution, set,
        (struct region){a.top, a.bottom, a.left, a.right, max64(a.low, removed.high + 1), a.high});
    append_region(execution, set,
                  (struct region){a.top, removed.top, a.left, a.right, removed.low, removed.high});
    append_region(
        execution, set,
        (struct region){removed.bottom, a.bottom, a.left, a.right, removed.low, removed.high});
}

/* Merges each region from index `first` on with any other region if their union is a region. */
static void coalesce_regions(struct region_set *set, int64_t first)
{
    for (int64_t i = first; i < set->regions.count; i++) {
        for (int64_t j = 0; j < i; j++) {
            const struct region a = set->regions.items[i], b = set->regions.items[j];
            const struct region hull = region_get_hull(a, b);
            if (region_count_elements(hull) != region_count_elements(a) + region_count_elements(b))
                continue;
            /* The union is appended, so it is examined again, as are the regions moved to indices i
               and j. */
            LIST_DELETE(set->regions, i);
            LIST_DELETE(set->regions, j);
            set->regions.items[set->regions.count++] = hull;
            i = max64(min64(i - 2, set->regions.count - 2), -1);
            break;
        }
    }
}

void region_set_remove(struct execution *execution, struct region_set *set, struct region a)
{
    int64_t unchanged_count = set->regions.count;
    for (int64_t i = set->regions.count - 1; i >= 0; i--) {
        const struct region old = set->regions.items[i];
        if (!regions_overlap(old, a))
            continue;
        set->regions.items[i] = set->regions.items[--unchanged_count];
        LIST_DELETE(set->regions, unchanged_count);
        append_difference(execution, set, old, intersect_regions(old, a));
    }
    coalesce_regions(set, unchanged_count);
}

bool region_set_covers(const struct region_set *set, struct region a)
{
    int64_t missing_count = region_count_elements(a);
    for (int64_t i = 0; i < set->regions.count && missing_count > 0; i++)
        missing_count -= region_count_elements(intersect_regions(set->regions.items[i], a));
    return missing_count == 0;
}

void region_set_add(struct execution *execution, struct region_set *set, struct region a)
{
    if (region_set_covers(set, a))
        return;
    region_set_remove(execution, set, a);
    CHECKED_ADD(execution, set->regions, a);
    coalesce_regions(set, set->regions.count - 1);
}

void region_set_find_missing(struct execution *execution, struct region_set *missing,
                             const struct region_set *set, struct region a)
{
    *missing = (struct region_set){0};
    append_region(execution, missing, a);
    for (int64_t i = 0; i < set->regions.count; i++)
        region_set_remove(execution, missing, set->regions.items[i]);
}
