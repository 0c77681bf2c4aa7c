/* The singular value decomposition, gesdd and gesvd, and the least-squares solvers based on it,
   gelsd and gelss. */
#include "dag/algorithms/svd/svd.h"

#include "src/routines/svd.h"

#include <float.h>

/* The flop count is that of a QR factorization, a one-stage reduction, and their
   back-transformations. */
static int list_phases_for_vectors(const struct call *x, int64_t left_count, int64_t right_count,
                                   struct phase *phases)
{
    const struct block X = x->blocks[A];
    const int64_t order = get_min_dimension(x),
                  count = min64(left_count, order) + min64(right_count, order);
    const double n = (double)order, m = (double)max64(X.rows, X.cols);
    const double long_vector_count = (double)(X.rows < X.cols ? right_count : left_count);
    const double qr_flops =
        m > n ? count_reflection_flops(X, order) + (4 * m - 2 * n) * n * long_vector_count : 0;
    phases[0] = make_phase(X, PHASE_INVERSE, FAMILY_GEQRF, 0,
                           qr_flops + n * n * (8 * n / 3 + 2 * (double)count));
    phases[0].transposed = X.rows < X.cols;
    phases[1] = (struct phase){PHASE_BIDIAGONAL, FAMILY_NONE, order, 0, count, .flops = 0};
    return 2;
}

static int list_svd_phases(const struct call *x, struct phase *phases)
{
    return list_phases_for_vectors(
        x, count_singular_vectors(x, get_svd_options(x).jobu, x->blocks[A].rows),
        count_singular_vectors(x, get_svd_options(x).jobvt, x->blocks[A].cols), phases);
}

static void build_svd_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_gesvd(g, v[A], v[S],
              get_svd_options(x).jobu == 'O' ? get_columns(v[A], 0, get_min_dimension(x)) : v[U],
              get_svd_options(x).jobvt == 'O' ? get_rows_above(v[A], get_min_dimension(x)) : v[VT]);
}

/* No version of LAPACK accepts a smaller lwork. */
static int64_t get_svd_workspace(const struct call *x)
{
    return 3 * get_min_dimension(x);
}

/* With vectors, Reference LAPACK needs a few squares of order min(m, n): one more if it starts with
   a QR factorization, and one more if it overwrites A. That size is required only where 32 bits
   cannot hold it, so that no library is given the call. */
static int64_t get_gesdd_workspace(const struct call *x)
{
    const double k = (double)get_min_dimension(x),
                 max_dimension = (double)max64(x->blocks[A].rows, x->blocks[A].cols);
    const int squares = (is_complex(x->type) ? 0 : 3) +
                        (max_dimension >= floor(k * (is_complex(x->type) ? 17.0 / 9 : 11.0 / 6))) +
                        (get_svd_options(x).jobu == 'O' || get_svd_options(x).jobvt == 'O');
    const double lwork = (squares * k + (is_complex(x->type) ? 3 : 7)) * k;
    return get_svd_options(x).jobu != 'N' && lwork > INT_MAX ? (int64_t)fmin(lwork, 0x1p62)
                                                             : get_svd_workspace(x);
}

/* Counts the QR factors and V, of A's size, and 3.5 squares: the reduced matrix, its LQ panels, the
   bulge-chasing reflectors and one child's vectors. */
static double get_svd_temporary_bytes(const struct call *x)
{
    const double aspect_ratio = (double)get_min_dimension(x) /
                                (double)max64(max64(x->blocks[A].rows, x->blocks[A].cols), 1);
    return (2 + 3.5 * aspect_ratio) * get_operand_bytes(x->blocks[A]);
}

#define SVD                                                                                        \
    .operand_count = VT + 1, .can_fail = true, .list_phases = list_svd_phases,                     \
    .build = build_svd_graph, .get_temporary_bytes = get_svd_temporary_bytes,                      \
    .is_data_dependent = true, .may_offload_inner_calls = true, .uses_reduced_workspace = true
static const struct routine GESDD = {SVD, .run_on_host = run_gesdd_on_host,
                                     .get_min_lwork = get_gesdd_workspace,
                                     .reports_nan_as_argument = true},
                            GESVD = {SVD, .run_on_host = run_gesvd_on_host,
                                     .get_min_lwork = get_svd_workspace};

static bool is_valid_svd_job(char job)
{
    return job == 'A' || job == 'S' || job == 'O' || job == 'N';
}

/* Checks the arguments from m on. m is argument `position`. */
static int check_svd_operands(struct call *call, int position, int64_t m, int64_t n, void *a,
                              int64_t lda, void *s, void *u, int64_t ldu, void *vt, int64_t ldvt)
{
    if (m < 0)
        return -position;
    if (n < 0)
        return -(position + 1);
    if (!bind_matrix(call, A, a, m, n, lda))
        return -(position + 3);
    const struct svd_options options = get_svd_options(call);
    const bool has_u = options.jobu == 'A' || options.jobu == 'S',
               has_vt = options.jobvt == 'A' || options.jobvt == 'S';
    if (!bind_matrix(call, U, u, has_u ? m : 0,
                     has_u ? count_singular_vectors(call, options.jobu, m) : 0, ldu))
        return -(position + 6);
    if (!bind_matrix(call, VT, vt, has_vt ? count_singular_vectors(call, options.jobvt, n) : 0,
                     has_vt ? n : 0, ldvt))
        return -(position + 8);
    bind_vector(call, S, get_real_type(call->type), s, get_min_dimension(call));
    const bool overwrites = options.jobu == 'O' || options.jobvt == 'O';
    set_operand_use(call, A, position + 2, overwrites ? MODE_UPDATE : MODE_READ, GENERAL);
    set_operand_use(call, S, position + 4, MODE_WRITE, VECTOR);
    set_operand_use(call, U, position + 5, MODE_WRITE, GENERAL);
    set_operand_use(call, VT, position + 7, MODE_WRITE, GENERAL);
    return check_arrays(call, A);
}

/* With jobz = 'O', A receives the vectors of its longer side. */
int check_gesdd(struct call *call, char jobz, int64_t m, int64_t n, void *a, int64_t lda, void *s,
                void *u, int64_t ldu, void *vt, int64_t ldvt)
{
    bind_routine(call, &GESDD);
    struct svd_options options = {.jobu = to_upper_option(jobz), .jobvt = to_upper_option(jobz)};
    if (!is_valid_svd_job(options.jobu))
        return -1;
    if (options.jobu == 'O')
        *(m >= n ? &options.jobvt : &options.jobu) = 'S';
    set_svd_options(call, options);
    return check_svd_operands(call, 2, m, n, a, lda, s, u, ldu, vt, ldvt);
}

int check_gesvd(struct call *call, char jobu, char jobvt, int64_t m, int64_t n, void *a,
                int64_t lda, void *s, void *u, int64_t ldu, void *vt, int64_t ldvt)
{
    bind_routine(call, &GESVD);
    const struct svd_options options = {.jobu = to_upper_option(jobu),
                                        .jobvt = to_upper_option(jobvt)};
    set_svd_options(call, options);
    if (!is_valid_svd_job(options.jobu))
        return -1;
    if (!is_valid_svd_job(options.jobvt) || (options.jobu == 'O' && options.jobvt == 'O'))
        return -2;
    return check_svd_operands(call, 3, m, n, a, lda, s, u, ldu, vt, ldvt);
}

static int list_gelsd_phases(const struct call *x, struct phase *phases)
{
    const int count = list_phases_for_vectors(
        x, 0, count_singular_vectors(x, get_svd_options(x).jobvt, 0), phases);
    phases->flops += 4 * count_block_elements(x->blocks[A]) * (double)x->blocks[B].cols;
    return count;
}

static void build_gelsd_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const struct view vectors =
        get_rows_above(v[A], count_singular_vectors(x, get_svd_options(x).jobvt, 0));
    store_count(g, v[RANK],
                dag_gelsd(g, &(struct minimum_norm_problem){v[A], v[B], get_svd_options(x).rcond,
                                                            v[VALUES], vectors}));
}

/* Returns LAPACK's minimum length of iwork (if `integers`) or rwork, which gelsd returns in the
   array's first entry. */
static int64_t get_gelsd_other_workspace(const struct call *x, bool integers)
{
    const double k = (double)get_min_dimension(x), nrhs = (double)x->blocks[B].cols,
                 leaf = MAX_QR_ITERATION_ORDER;
    const double levels = fmax(trunc(log2(k / (leaf + 1))) + 1, 0);
    const double reals =
        k * (10 + 2 * leaf + 8 * levels) + 3 * leaf * nrhs +
        fmax((leaf + 1) * (leaf + 1), (double)x->blocks[A].cols * (1 + nrhs) + 2 * nrhs);
    return k == 0 ? 1 : (int64_t)fmin(integers ? k * (3 * levels + 11) : reals, 0x1p62);
}

static const struct routine GELSD = {
    OPERANDS({4, MODE_READ, GENERAL, DATA}, {6, MODE_UPDATE, GENERAL, DATA},
             {8, MODE_WRITE, VECTOR, DATA}, {10, MODE_WRITE, VECTOR, DATA}),
    .can_fail = true,
    .list_phases = list_gelsd_phases,
    .build = build_gelsd_graph,
    .run_on_host = run_gelsd_on_host,
    .get_min_lwork = get_svd_workspace,
    .get_min_aux_workspace = get_gelsd_other_workspace,
    .get_temporary_bytes = get_svd_temporary_bytes,
    .is_data_dependent = true,
    .may_offload_inner_calls = true,
    .uses_reduced_workspace = true};

static int check_least_squares(struct call *call, int64_t m, int64_t n, int64_t nrhs, void *a,
                               int64_t lda, void *b, int64_t ldb, void *s, int *rank)
{
    if (m < 0)
        return -1;
    if (n < 0)
        return -2;
    if (nrhs < 0)
        return -3;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -5;
    if (!bind_matrix(call, B, b, max64(m, n), nrhs, ldb))
        return -7;
    bind_vector(call, VALUES, get_real_type(call->type), s, min64(m, n));
    bind_vector(call, RANK, TYPE_INT, rank, 1);
    return check_arrays(call, RANK);
}

static double get_call_epsilon(const struct call *call)
{
    return is_single(call->type) ? FLT_EPSILON : DBL_EPSILON;
}

/* gelsd and gelss have different defaults and valid ranges for rcond. */
int check_gelsd(struct call *call, int64_t m, int64_t n, int64_t nrhs, void *a, int64_t lda,
                void *b, int64_t ldb, void *s, double rcond, int *rank)
{
    bind_routine(call, &GELSD);
    set_svd_options(
        call, (struct svd_options){'N', 'N',
                                   rcond > 0 && rcond < 1 ? rcond : get_call_epsilon(call) / 2});
    return check_least_squares(call, m, n, nrhs, a, lda, b, ldb, s, rank);
}

int check_gelss(struct call *call, int64_t m, int64_t n, int64_t nrhs, void *a, int64_t lda,
                void *b, int64_t ldb, void *s, double rcond, int *rank)
{
    bind_routine(call, &GELSD);
    call->uses[A].mode = MODE_UPDATE;
    set_svd_options(call,
                    (struct svd_options){'N', 'O', rcond >= 0 ? rcond : get_call_epsilon(call)});
    return check_least_squares(call, m, n, nrhs, a, lda, b, ldb, s, rank);
}
