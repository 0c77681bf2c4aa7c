/* Equilibration: the powers of two, R and S, for which R A S is within the range of the
   low-precision types. */
#include "dag/algorithms/mixed/system.h"
#include "kernels/host/operations.h"

#include <float.h>
#include <math.h>

/* The column sums of a general matrix, or the diagonal of a Hermitian one, are scaled to about
   2^TARGET_EXPONENT. This allows for element growth within the range of half precision, and keeps
   the entries of a large dense matrix above its underflow threshold. */
enum { TARGET_EXPONENT = 7 };

/* Sets scales(i) to about (2^target / magnitudes(i))^(1 / root). Returns 0 or an ITER_ code. */
static int compute_scales(struct block magnitudes, int target, int root, struct block scales)
{
    const double *magnitude = get_element_address(magnitudes, 0, 0);
    double *scale = get_element_address(scales, 0, 0);
    for (int64_t i = 0; i < magnitudes.rows; i++) {
        if (magnitude[i] == 0)
            return ITER_NO_FACTORS;
        if (!isnormal(magnitude[i]) || (target - ilogb(magnitude[i])) / root >= DBL_MAX_EXP)
            return ITER_OUT_OF_RANGE;
        scale[i] = ldexp(1, (target - ilogb(magnitude[i])) / root);
    }
    return 0;
}

/* sums = |A| weights, where empty `weights` means all ones. Returns false if the graph has
   failed. */
static bool sum_rows(const struct mixed_system *s, struct view A, struct view weights,
                     struct host_vectors sums)
{
    dag_compute_row_norms(s->graph, '1', s->hermitian ? SYMMETRY_HERMITIAN : SYMMETRY_NONE, A,
                          weights, sums.view);
    reacquire_vectors(s->graph, s->scales);
    return graph_acquire(s->graph, sums.view, MODE_UPDATE).buffer;
}

int compute_equilibration(struct mixed_system *s)
{
    const int64_t n = s->A.rows;
    const struct view ones = {0};
    s->scales = create_host_vectors(s->graph, TYPE_D, n, 2);
    const struct host_vectors sums = create_host_vectors(s->graph, TYPE_D, n, 1);
    const struct block R = get_column_vector(s->scales.block, 0),
                       S = get_column_vector(s->scales.block, 1);
    if (!sum_rows(s, s->A, ones, sums))
        return ITER_NO_SPEEDUP;
    s->norm = host_find_max_abs(sums.block);
    if (!isfinite(s->norm))
        return ITER_OUT_OF_RANGE;

    int iter;
    if (s->hermitian) {
        iter = sum_rows(s, restrict_band(s->A, 0, 0), ones, sums)
                   ? compute_scales(sums.block, TARGET_EXPONENT, 2, R)
                   : ITER_NO_SPEEDUP;
        host_copy(R, S, make_full_band());
    } else if ((iter = compute_scales(sums.block, 0, 1, R)) == 0) {
        iter = sum_rows(s, transposed(s->A), get_columns(s->scales.view, 0, 1), sums)
                   ? compute_scales(sums.block, TARGET_EXPONENT, 1, S)
                   : ITER_NO_SPEEDUP;
    }
    if (iter != 0)
        return iter;
    if (!sum_rows(s, s->A, get_columns(s->scales.view, 1, 2), sums))
        return ITER_NO_SPEEDUP;
    double *sum = get_element_address(sums.block, 0, 0);
    for (int64_t i = 0; i < n; i++)
        sum[i] *= *(const double *)get_element_address(R, i, 0);
    s->scaled_norm = host_find_max_abs(sums.block);
    return s->scaled_norm <= FLT_MAX ? 0 : ITER_OUT_OF_RANGE;
}
