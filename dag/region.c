#include "dag/region.h"

struct region region_tighten(struct region a)
{
    return (struct region){
        max64(a.top, a.left + a.low),        min64(a.bottom, a.right + a.high),
        max64(a.left, a.top - a.high),       min64(a.right, a.bottom - a.low),
        max64(a.low, a.top - (a.right - 1)), min64(a.high, a.bottom - 1 - a.left),
    };
}

struct region make_rectangle(int64_t top, int64_t bottom, int64_t left, int64_t right)
{
    return (struct region){top, bottom, left, right, top - (right - 1), bottom - 1 - left};
}

struct region intersect_regions(struct region a, struct region b)
{
    return region_tighten((struct region){max64(a.top, b.top), min64(a.bottom, b.bottom),
                                          max64(a.left, b.left), min64(a.right, b.right),
                                          max64(a.low, b.low), min64(a.high, b.high)});
}

bool regions_overlap(struct region a, struct region b)
{
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom &&
           !region_is_empty(intersect_regions(a, b));
}

struct region region_get_bounds(struct region a)
{
    return make_rectangle(a.top, a.bottom, a.left, a.right);
}

int64_t region_count_elements(struct region a)
{
    if (region_is_empty(a))
        return 0;
    const struct region bounds = region_get_bounds(a);
    const int64_t above = a.low - bounds.low, below = bounds.high - a.high;
    return (a.bottom - a.top) * (a.right - a.left) - above * (above + 1) / 2 -
           below * (below + 1) / 2;
}

struct region region_get_hull(struct region a, struct region b)
{
    return (struct region){min64(a.top, b.top),   max64(a.bottom, b.bottom),
                           min64(a.left, b.left), max64(a.right, b.right),
                           min64(a.low, b.low),   max64(a.high, b.high)};
}

struct band region_get_band(struct region a)
{
    return (struct band){a.low - (a.top - a.left), a.high - (a.top - a.left)};
}

/* Removes the first `count` columns from `*remaining` and returns them. pop_rows is analogous. */
static struct region pop_columns(struct region *remaining, int64_t count)
{
    struct region front = *remaining;
    front.right = remaining->left = min64(remaining->left + count, remaining->right);
    *remaining = region_tighten(*remaining);
    return region_tighten(front);
}

static struct region pop_rows(struct region *remaining, int64_t count)
{
    struct region front = *remaining;
    front.bottom = remaining->top = min64(remaining->top + count, remaining->bottom);
    *remaining = region_tighten(*remaining);
    return region_tighten(front);
}

bool region_pop_chunk(struct region *remaining, struct region *column, int64_t max_elements,
                      struct region *chunk)
{
    if (region_is_empty(*column)) {
        if (region_is_empty(*remaining))
            return false;
        *column =
            pop_columns(remaining, max64(max_elements / (remaining->bottom - remaining->top), 1));
    }
    *chunk = pop_rows(column, max_elements);
    return true;
}

struct region view_get_bounds(struct view A)
{
    return make_rectangle(A.top, A.top + (A.transposed ? A.cols : A.rows), A.left,
                          A.left + (A.transposed ? A.rows : A.cols));
}

struct region view_get_region(struct view A)
{
    const struct band band = A.transposed ? transpose_band(A.band) : A.band;
    struct region a = view_get_bounds(A);
    a.low = band.low + A.top - A.left;
    a.high = band.high + A.top - A.left;
    return region_tighten(a);
}

bool view_contains(struct view outer, struct view inner)
{
    return outer.array == inner.array &&
           region_contains(view_get_bounds(outer), view_get_bounds(inner)) &&
           region_contains(view_get_region(outer), view_get_region(inner));
}

/* Columns are aligned to 128 bytes, unless they are so short that the padding is significant. */
int64_t get_packed_ld(enum type type, int64_t rows)
{
    const int64_t line_elements = 128 / get_element_size(type);
    return rows < 16 * line_elements ? max64(rows, 1)
                                     : ceil_div(rows, line_elements) * line_elements;
}

int64_t get_packed_bytes(enum type type, int64_t rows, int64_t cols)
{
    return rows > 0 ? get_packed_ld(type, rows) * cols * get_element_size(type) : 0;
}
