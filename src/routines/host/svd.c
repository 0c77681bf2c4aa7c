/* The SVD and its least-squares solvers on the host. gesdd and gesvd call the library's gesdd, and
   gelsd and gelss the library's own, on copies. Where that is unsafe or inaccurate, Hyla's own
   algorithm runs on the host's cores. */
#include "src/routines/svd.h"

#include "src/routines/host/copies.h"

static void store_singular_vectors(const struct call *x, char job, int operand,
                                   struct block computed)
{
    const struct block to = x->blocks[job == 'O' ? A : operand];
    const int64_t rows = min64(computed.rows,
                               job == 'O' && operand == VT ? get_min_dimension(x) : to.rows),
                  cols = min64(computed.cols,
                               job == 'O' && operand == U ? get_min_dimension(x) : to.cols);
    if (job != 'N')
        host_copy(get_sub_block(computed, 0, 0, rows, cols), get_sub_block(to, 0, 0, rows, cols),
                  make_full_band());
}

/* Returns whether gesdd can be less accurate than gesvd on X: on a graded matrix, or on a band
   matrix, which has a zero in a corner. `norms` is workspace for max(m, n) doubles. */
static bool needs_relative_accuracy(struct block X, double *norms)
{
    return min64(X.rows, X.cols) > MAX_QR_ITERATION_ORDER &&
           (scalar_equals(get_element(X, X.rows - 1, 0), 0) ||
            scalar_equals(get_element(X, 0, X.cols - 1), 0) ||
            is_graded(measure_host_grading(X, make_full_band(), "N", norms)) ||
            is_graded(measure_host_grading(X, make_full_band(), "T", norms)));
}

/* Returns false, with no operand written except S, if the library's gesdd is unsafe or inaccurate
   for A, or has failed. */
static bool try_library_gesdd(const struct call *x, bool is_gesvd)
{
    const int64_t m = x->blocks[A].rows, n = x->blocks[A].cols, k = get_min_dimension(x);
    const char job =
        (char)((m >= n ? get_svd_options(x).jobu : get_svd_options(x).jobvt) == 'A' ? 'A'
               : get_svd_options(x).jobu == 'N' && get_svd_options(x).jobvt == 'N'  ? 'N'
                                                                                    : 'S');
    const int64_t lwork = 70 * (m + n + 64) + (job == 'N' ? k * k : 4 * k * k),
                  lrwork = is_complex(x->type)
                               ? 7 * k + (job == 'N' ? 0 : max64(5 * k, 2 * (m + n)) * k)
                               : 0;
    if (k == 0 || max64(lwork, lrwork) > INT_MAX ||
        !is_finite_block(x->blocks[A], make_full_band(), false))
        return false;
    enum { COPY, LEFT, RIGHT, WORK, RWORK, IWORK, BUFFER_COUNT };
    const struct block buffers[BUFFER_COUNT] = {
        create_padded_copy(x, A),
        allocate_padded_block(x->type, m, count_singular_vectors(x, job, m)),
        allocate_padded_block(x->type, count_singular_vectors(x, job, n), n),
        allocate_padded_block(x->type, 1, lwork + m + n),
        allocate_padded_block(get_real_type(x->type), 1, lrwork),
        allocate_padded_block(TYPE_INT, 1, 8 * k)};
    int info = 0;
    for (int i = 0; i < BUFFER_COUNT; i++)
        info |= !buffers[i].buffer;
    if (info == 0 && is_gesvd && job != 'N')
        info = needs_relative_accuracy(x->blocks[A], buffers[WORK].buffer);
#define ARGUMENTS                                                                                  \
    &job, INTEGER(m), INTEGER(n), MATRIX(buffers[COPY]), get_block_address(x->blocks[S]),          \
        MATRIX(buffers[LEFT]), MATRIX(buffers[RIGHT]), buffers[WORK].buffer, INTEGER(lwork)
    if (info == 0 && is_complex(x->type))
        host_library[x->type].gesdd.of_complex(ARGUMENTS, buffers[RWORK].buffer,
                                               buffers[IWORK].buffer, &info, 1);
    else if (info == 0)
        host_library[x->type].gesdd.real(ARGUMENTS, buffers[IWORK].buffer, &info, 1);
#undef ARGUMENTS
    const bool solved = info == 0;
    if (solved) {
        store_singular_vectors(x, get_svd_options(x).jobu, U, buffers[LEFT]);
        store_singular_vectors(x, get_svd_options(x).jobvt, VT, buffers[RIGHT]);
    }
    for (int i = 0; i < BUFFER_COUNT; i++)
        free(buffers[i].buffer);
    return solved;
}

int run_gesdd_on_host(const struct call *x)
{
    return try_library_gesdd(x, false) ? 0 : run_call_on_cores(x);
}

int run_gesvd_on_host(const struct call *x)
{
    return try_library_gesdd(x, true) ? 0 : run_call_on_cores(x);
}

/* gelsd's last workspaces are iwork, or rwork and iwork. gelss has none, or rwork. */
#define LEAST_SQUARES_PARAMETERS                                                                   \
    int_arg m, int_arg n, int_arg nrhs, void *a, int_arg lda, void *b, int_arg ldb, void *s,       \
        input_arg rcond, int *rank, void *work, int_arg lwork
typedef void real_gelss_routine(LEAST_SQUARES_PARAMETERS, int *info);
typedef void one_workspace_routine(LEAST_SQUARES_PARAMETERS, void *more_work, int *info);
typedef void complex_gelsd_routine(LEAST_SQUARES_PARAMETERS, void *rwork, void *iwork, int *info);

/* The library's gelss uses QR iteration, which is slower than Hyla's algorithm above this order. */
enum { MAX_LIBRARY_GELSS_ORDER = 192 };

enum { A_COPY, B_COPY, REAL_WORK, INTEGER_WORK, ELEMENT_WORK, LEAST_SQUARES_BUFFER_COUNT };

static bool is_gelss(const struct call *x)
{
    return get_svd_options(x).jobvt == 'O';
}

/* Returns the library's info. With lwork = -1 this is a query, whose result is in `work`. */
static int call_least_squares(const struct call *x, void *routine, const struct block *buffers,
                              void *work, int lwork)
{
    const union element rcond = to_element(x->type, make_real_scalar(get_svd_options(x).rcond));
    void *rwork = buffers[REAL_WORK].buffer, *iwork = buffers[INTEGER_WORK].buffer;
    int info = 0;
#define ARGUMENTS                                                                                  \
    ROWS(x->blocks[A]), COLS(x->blocks[A]), COLS(x->blocks[B]), MATRIX(buffers[A_COPY]),           \
        MATRIX(buffers[B_COPY]), get_block_address(x->blocks[VALUES]), &rcond,                     \
        x->blocks[RANK].buffer, work, &lwork
    if (is_gelss(x) && !is_complex(x->type))
        ((real_gelss_routine *)routine)(ARGUMENTS, &info);
    else if (!is_gelss(x) && is_complex(x->type))
        ((complex_gelsd_routine *)routine)(ARGUMENTS, rwork, iwork, &info);
    else
        ((one_workspace_routine *)routine)(ARGUMENTS, is_gelss(x) ? rwork : iwork, &info);
#undef ARGUMENTS
    return info;
}

/* Returns false, with only S and the rank written, if an allocation or the library has failed. */
static bool try_library_least_squares(const struct call *x, void *routine)
{
    const int64_t m = x->blocks[A].rows, n = x->blocks[A].cols;
    struct block buffers[LEAST_SQUARES_BUFFER_COUNT] = {
        create_padded_copy(x, A), create_padded_copy(x, B),
        allocate_padded_block(get_real_type(x->type), 1,
                              is_complex(x->type) ? x->routine->get_min_aux_workspace(x, false)
                                                  : 0),
        allocate_padded_block(TYPE_INT, 1, x->routine->get_min_aux_workspace(x, true))};
    bool is_solved = true;
    for (int i = 0; i < ELEMENT_WORK; i++)
        is_solved &= buffers[i].buffer != NULL;
    union element query;
    is_solved = is_solved && call_least_squares(x, routine, buffers, &query, -1) == 0;
    /* The result of a single-precision query may have been rounded down. */
    const double lwork =
        is_solved ? (is_single(x->type) ? query.s[0] : query.d[0]) * (1 + FLT_EPSILON) : 0;
    if (lwork >= 1 && lwork < INT_MAX)
        buffers[ELEMENT_WORK] = allocate_padded_block(x->type, 1, (int64_t)lwork + m + n);
    is_solved =
        buffers[ELEMENT_WORK].buffer &&
        call_least_squares(x, routine, buffers, buffers[ELEMENT_WORK].buffer, (int)lwork) == 0;
    if (is_solved)
        host_copy(buffers[B_COPY], x->blocks[B], make_full_band());
    if (is_solved && is_gelss(x))
        store_singular_vectors(x, 'O', VT, buffers[A_COPY]);
    for (int i = 0; i < LEAST_SQUARES_BUFFER_COUNT; i++)
        free(buffers[i].buffer);
    return is_solved;
}

/* The library's gelss leaves no singular vectors in a wide A. Above MAX_WORKSPACE_ELEMENTS, its
   workspace sizes could overflow. */
int run_gelsd_on_host(const struct call *x)
{
    enum { MAX_WORKSPACE_ELEMENTS = INT_MAX / 16 };
    static routine_cache caches[2];
    void *const routine =
        find_library_routine(x, is_gelss(x) ? "gelss" : "gelsd", caches[is_gelss(x)]);
    const struct block M = x->blocks[A],
                       rhs = get_sub_block(x->blocks[B], 0, 0, M.rows, x->blocks[B].cols);
    const bool is_suitable =
        routine && (!is_gelss(x) || (M.cols <= M.rows && M.cols <= MAX_LIBRARY_GELSS_ORDER)) &&
        count_block_elements(M) + count_block_elements(x->blocks[B]) < MAX_WORKSPACE_ELEMENTS &&
        is_moderate_operand(x, A) &&
        is_moderate_magnitude(x->type, find_max_part(rhs, make_full_band()));
    return is_suitable && try_library_least_squares(x, routine) ? 0 : run_call_on_cores(x);
}
