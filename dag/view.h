/* Matrix views, on which the algorithms operate. A view describes a submatrix of an array,
   optionally transposed, conjugated or restricted to a band such as a triangle. It owns no storage.
   The functions here take a view by value and return a derived view. Indices are 0-based, and `end`
   is exclusive. */
#ifndef DAG_VIEW_H
#define DAG_VIEW_H

#include "kernels/block.h"

struct scalapack_array;

struct view {
    struct scalapack_array *array;
    int64_t top, left;  /* the position of element (0, 0) in the array */
    int64_t rows, cols; /* like `band`, these apply after any transposition */
    struct band band;
    enum type type;
    bool transposed, conjugated;
    int64_t block_index; /* selects the device that writes this view; low indices run first */
};

static inline bool is_empty(struct view A)
{
    return A.rows <= 0 || A.cols <= 0;
}

/* Returns the rows x cols submatrix of A that starts at (i, j). The band keeps the same
   elements. */
static inline struct view get_submatrix(struct view A, int64_t i, int64_t j, int64_t rows,
                                        int64_t cols)
{
    A.top += A.transposed ? j : i;
    A.left += A.transposed ? i : j;
    A.rows = rows;
    A.cols = cols;
    A.band = (struct band){A.band.low - i + j, A.band.high - i + j};
    return A;
}

static inline struct view get_rows(struct view A, int64_t first, int64_t end)
{
    return get_submatrix(A, first, 0, end - first, A.cols);
}

static inline struct view get_columns(struct view A, int64_t first, int64_t end)
{
    return get_submatrix(A, 0, first, A.rows, end - first);
}

static inline struct view get_rows_from(struct view A, int64_t first)
{
    return get_rows(A, first, A.rows);
}

static inline struct view get_rows_above(struct view A, int64_t end)
{
    return get_rows(A, 0, end);
}

/* Return the leading A.cols x A.cols square of a tall view, and the rows below that square. */
static inline struct view get_top_square(struct view A)
{
    return get_rows_above(A, A.cols);
}

static inline struct view get_rows_below_square(struct view A)
{
    return get_rows_from(A, A.cols);
}

static inline struct band transpose_band(struct band band)
{
    return (struct band){-band.high, -band.low};
}

static inline struct view transposed(struct view A)
{
    const int64_t rows = A.cols;
    A.cols = A.rows;
    A.rows = rows;
    A.band = transpose_band(A.band);
    A.transposed = !A.transposed;
    return A;
}

static inline struct view adjoint(struct view A)
{
    A.conjugated = !A.conjugated;
    return transposed(A);
}

/* Returns A^H if `hermitian`, and otherwise A^T. */
static inline struct view get_transpose_or_adjoint(struct view A, bool hermitian)
{
    return hermitian ? adjoint(A) : transposed(A);
}

/* Restricts A to the elements (i, j) with low <= i - j <= high. */
static inline struct view restrict_band(struct view A, int64_t low, int64_t high)
{
    A.band = (struct band){max64(A.band.low, low), min64(A.band.high, high)};
    return A;
}

static inline struct view lower(struct view A)
{
    return restrict_band(A, 0, UNBOUNDED);
}

static inline struct view upper(struct view A)
{
    return restrict_band(A, -UNBOUNDED, 0);
}

/* When used as triangular matrices, these two views have a unit diagonal. */
static inline struct view strictly_lower(struct view A)
{
    return restrict_band(A, 1, UNBOUNDED);
}

static inline struct view strictly_upper(struct view A)
{
    return restrict_band(A, -UNBOUNDED, -1);
}

static inline bool is_lower(struct view triangle)
{
    return triangle.band.low >= 0;
}

static inline struct view assign_block_index(struct view A, int64_t block_index)
{
    A.block_index = block_index;
    return A;
}

#endif
