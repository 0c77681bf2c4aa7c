/* The Bunch-Kaufman panel factorization: definitions that the host and the GPUs share. This header
   is both C and CUDA.

   Rows and columns are numbered in elimination order, which for an upper triangle starts from the
   last. A panel eliminates `width` columns, or width + 1 to complete a 2 x 2 block, and stores them
   as LAPACK's sytrf does. The trailing matrix has had the interchanges, but L W^T, or L W^H, must
   still be subtracted from it. L and W have zeros in the eliminated rows, so that update is the
   same for width and width + 1 columns. Their rows are stored in the matrix's row order.

   The pivot array has a row for each column that the panel may eliminate, and is initially zero. A
   nonzero first pivot means that the previous panel has eliminated that column. */
#ifndef KERNELS_BUNCH_KAUFMAN_H
#define KERNELS_BUNCH_KAUFMAN_H

#include "kernels/block.h"

#ifdef __CUDACC__
#define PIVOT_INLINE static __host__ __device__ __forceinline__
#else
#define PIVOT_INLINE static inline
#endif

enum { MAX_INDEFINITE_PANEL_WIDTH = 126 };

/* The columns of the pivot array. PIVOT is `first` + the 1-based pivot, negated in both columns of
   a 2 x 2 block. IS_REGULAR is 1 unless the matrix column was zero or its diagonal entry was
   NaN. */
enum { PIVOT, IS_REGULAR, PIVOT_FIELDS };

/* The layout of operand b: L and W, each of `depth` columns, then two pivot candidate columns. */
struct indefinite_panel {
    int64_t width, depth;
    struct block L, W, candidates;
};

/* Returns the number of columns of operand b for a panel of `width` columns. */
static inline int64_t count_lasyf_columns(int64_t width)
{
    return 2 * (width + 2) + 2;
}

static inline struct indefinite_panel make_indefinite_panel(struct block b)
{
    const int64_t depth = (b.cols - 2) / 2;
    const struct indefinite_panel panel = {depth - 2, depth, get_sub_block(b, 0, 0, b.rows, depth),
                                           get_sub_block(b, 0, depth, b.rows, depth),
                                           get_sub_block(b, 0, 2 * depth, b.rows, 2)};
    return panel;
}

/* Whether `ipiv`, in LAPACK's order, is a possible result of sytrf. A pivot block interchanges its
   last eliminated row with a row that is not earlier in elimination order. */
static inline bool are_valid_sytrf_pivots(const int *ipiv, int64_t n, bool lower)
{
    const int64_t direction = lower ? 1 : -1;
    for (int64_t i = lower ? 0 : n - 1; i >= 0 && i < n; i += direction) {
        const int64_t pivot = ipiv[i], row = (pivot < 0 ? -pivot : pivot) - 1;
        i += pivot < 0 ? direction : 0;
        if (i < 0 || i >= n || ipiv[i] != pivot || row < 0 || row >= n || (row - i) * direction < 0)
            return false;
    }
    return true;
}

/* (1 + sqrt(17)) / 8 */
#define BUNCH_KAUFMAN_ALPHA 0.6403882032022076

/* `diagonal` is the magnitude of a column's diagonal entry, and `largest` the maximum magnitude of
   its off-diagonal entries. */
PIVOT_INLINE bool is_regular_column(double diagonal, double largest)
{
    return diagonal > 0 || (diagonal == 0 && largest > 0);
}

PIVOT_INLINE bool needs_second_candidate(double diagonal, double largest)
{
    return diagonal < BUNCH_KAUFMAN_ALPHA * largest;
}

enum pivot_choice { PIVOT_CURRENT_DIAGONAL, PIVOT_OTHER_DIAGONAL, PIVOT_TWO_BY_TWO };

/* `other_diagonal` and `other_largest` describe the second candidate: the column whose index is the
   row of the entry `largest`. */
PIVOT_INLINE enum pivot_choice choose_pivot(double diagonal, double largest, double other_diagonal,
                                            double other_largest)
{
    if (diagonal > 0 && diagonal >= BUNCH_KAUFMAN_ALPHA * largest * (largest / other_largest))
        return PIVOT_CURRENT_DIAGONAL;
    return other_diagonal > 0 && other_diagonal >= BUNCH_KAUFMAN_ALPHA * other_largest
               ? PIVOT_OTHER_DIAGONAL
               : PIVOT_TWO_BY_TWO;
}

#endif
