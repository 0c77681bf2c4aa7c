/* Regions: exact sets of an array's elements. A region is a rectangle bounded by two diagonals.
   This form represents triangles and trapezoids, and is closed under intersection. */
#ifndef DAG_REGION_H
#define DAG_REGION_H

#include "dag/view.h"

/* The stored elements (i, j) with top <= i < bottom, left <= j < right and low <= i - j <= high. In
   a nonempty region, all six bounds are tight. */
struct region {
    int64_t top, bottom, left, right, low, high;
};

static inline bool region_is_empty(struct region a)
{
    return a.top >= a.bottom || a.left >= a.right || a.low > a.high;
}

static inline bool region_contains(struct region outer, struct region inner)
{
    return region_is_empty(inner) ||
           (outer.top <= inner.top && inner.bottom <= outer.bottom && outer.left <= inner.left &&
            inner.right <= outer.right && outer.low <= inner.low && inner.high <= outer.high);
}

/* Returns the same set of elements as `a`, with all six bounds tight. */
struct region region_tighten(struct region a);

/* `bottom` and `right` are exclusive. */
struct region make_rectangle(int64_t top, int64_t bottom, int64_t left, int64_t right);
struct region intersect_regions(struct region a, struct region b);
bool regions_overlap(struct region a, struct region b);
int64_t region_count_elements(struct region a);

/* Return the smallest rectangle that contains `a`, and the smallest region that contains `a` and
   `b`. */
struct region region_get_bounds(struct region a);
struct region region_get_hull(struct region a, struct region b);

/* Returns the band of `a` relative to its top left corner. */
struct band region_get_band(struct region a);

/* Removes the next chunk from `*remaining` and stores it in `*chunk`. The chunk's bounding
   rectangle has at most `max_elements` elements. `*column` holds a partly consumed column between
   calls, and must initially be empty. Returns false when no elements remain. */
bool region_pop_chunk(struct region *remaining, struct region *column, int64_t max_elements,
                      struct region *chunk);

/* Return the elements of A, and the bounding rectangle of A, in the array's stored coordinates. */
struct region view_get_region(struct view A);
struct region view_get_bounds(struct view A);
/* Returns whether both views have the same array, and `outer` contains the bounds and the elements
   of `inner`. */
bool view_contains(struct view outer, struct view inner);

/* Return the leading dimension and the size of a rows x cols matrix in a runtime buffer. */
int64_t get_packed_ld(enum type type, int64_t rows);
int64_t get_packed_bytes(enum type type, int64_t rows, int64_t cols);

#endif
