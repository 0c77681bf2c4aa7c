/* Helpers for host functions that pass the library a copy, to protect the caller's matrix from the
   library's behaviour on a NaN. */
#ifndef SRC_ROUTINES_HOST_COPIES_H
#define SRC_ROUTINES_HOST_COPIES_H

#include "dag/algorithms/stages/ordering.h"
#include "kernels/host/element.h"
#include "src/routines/common.h"

#include <string.h>

/* Returns a zeroed block with one column of padding, for libraries that read past the end. The
   caller frees the buffer, which is NULL if the allocation fails. */
static inline struct block allocate_padded_block(enum type type, int64_t rows, int64_t cols)
{
    return make_block(type, calloc((size_t)(rows * (cols + 1) + 1), (size_t)get_element_size(type)),
                      rows, cols, rows);
}

/* Like allocate_padded_block, with a copy of the elements of `operand` that the call reads. */
static inline struct block create_padded_copy(const struct call *x, int operand)
{
    const struct block copy =
        allocate_padded_block(x->type, x->blocks[operand].rows, x->blocks[operand].cols);
    if (copy.buffer)
        host_copy(x->blocks[operand], copy, get_operand_band(x, operand));
    return copy;
}

/* Returns whether X is finite within `band`. If `hermitian`, the imaginary parts of the diagonal
   are ignored. */
static inline bool is_finite_block(struct block X, struct band band, bool hermitian)
{
    if (!hermitian)
        return isfinite(find_max_part(X, band));
    for (int64_t i = 0; i < X.cols; i++)
        if (!isfinite(get_element(X, i, i).re))
            return false;
    return isfinite(find_max_part(X, (struct band){max64(band.low, 1), band.high})) &&
           isfinite(find_max_part(X, (struct band){band.low, min64(band.high, -1)}));
}

/* Measures the grading of X within `band`. `transpositions` is "N" for its rows, "T" for its
   columns, or "NT" for the rows of a Hermitian matrix. `norms` receives one double per row or
   column. */
static inline struct grading measure_host_grading(struct block X, struct band band,
                                                  const char *transpositions, double *norms)
{
    const int64_t count = *transpositions == 'N' ? X.rows : X.cols;
    memset(norms, 0, (size_t)count * sizeof *norms);
    for (const char *trans = transpositions; *trans; trans++)
        host_compute_norms('M', *trans, false, X, band, (struct block){0},
                           make_block(TYPE_D, norms, count, 1, count));
    return measure_grading(norms, count);
}

#endif
