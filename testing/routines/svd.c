/* gesdd and gesvd, where the operand b is VT and c is U; and gelsd and gelss, where q is the rank.
   The singular values are p. The job V asks for the thin factors. */
#include "testing/common/program.h"
#include "testing/routines/residuals.h"
#include "testing/routines/spectra.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

#define FAMILIES (HERMITIAN_FAMILIES | FAMILY(DEPENDENT) | FAMILY(SINGULAR) | FAMILY(NAN))

/* Up to this many entries the results are compared with those of LAPACK's QR iteration. */
enum { MAX_COMPARED_ELEMENTS = 1 << 19 };

static int64_t get_min_dimension(const struct problem *p)
{
    return min_i64(p->m, p->n);
}

static double get_max_dimension(const struct problem *p)
{
    return (double)max_i64(p->m, p->n);
}

static double get_singular_value(const struct problem *p, int64_t i)
{
    return creal(get_element(p->p.after, i, 0));
}

/* Hyla preserves A unless singular vectors overwrite it. Other libraries destroy A. */
static void add_svd_input(struct problem *p, bool gets_vectors)
{
    add_rectangular_matrix(p);
    p->expected_info = insert_nan(p, 'G', true);
    p->a.written = gets_vectors || !p->guarded ? 'G' : 0;
    add_output_operand(p, &p->p, get_real_type_code(p->type), get_min_dimension(p), 1);
}

/* Returns jobu if `left`, otherwise jobvt. With job 'O', the vectors of A's longer side overwrite
   A. */
static char get_side_job(const struct problem *p, bool left)
{
    return (char)(p->job == 'V' || (p->job == 'O' && left != (p->m >= p->n)) ? 'S' : p->job);
}

static void prepare_svd(struct problem *p)
{
    add_svd_input(p, p->job == 'O');
    if (p->job != 'N' && get_side_job(p, true) != 'O')
        add_output_operand(p, &p->c, p->type, p->m, p->job == 'A' ? p->m : get_min_dimension(p));
    if (p->job != 'N' && get_side_job(p, false) != 'O')
        add_output_operand(p, &p->b, p->type, p->job == 'A' ? p->n : get_min_dimension(p), p->n);
}

/* The flop count of a one-stage reduction and its back-transformations. */
static double count_svd_flops(const struct problem *p)
{
    const double m = get_max_dimension(p), n = (double)get_min_dimension(p);
    return 4 * n * n * (m - n / 3) + (p->job == 'N' ? 0 : n * (p->job == 'A' ? m : n) * 4 * m);
}

/* Returns LAPACK's singular values, and stores the right vectors in VT unless VT is empty. */
static const double *compute_lapack_values(const struct problem *p, struct matrix VT)
{
    const struct matrix A = make_dense(make_view(p->a.before));
    double *values = allocate_scratch(get_min_dimension(p), 1).a;
    const int info = LAPACKE_zgesvd(LAPACK_COL_MAJOR, 'N', VT.m ? 'S' : 'N', (int)A.m, (int)A.n,
                                    A.a, (int)A.ld, values, NULL, 1, VT.a, (int)max_i64(VT.ld, 1),
                                    values + get_min_dimension(p));
    if (info != 0)
        exit_with_error(EXIT_FAILURE, "LAPACK's zgesvd gave info %d", info);
    return values;
}

/* Compares the singular values with LAPACK's or, for a large A, their 2-norm with the Frobenius
   norm of A. */
static double compute_value_residual(struct problem *p)
{
    const double *reference = p->m * p->n <= MAX_COMPARED_ELEMENTS
                                  ? compute_lapack_values(p, allocate_scratch(0, 0))
                                  : NULL;
    const double scale =
        reference ? reference[0] : compute_reference_norm('F', make_view(p->a.before));
    double error = 0;
    long double squares = 0;
    for (int64_t i = 0; i < get_min_dimension(p); i++) {
        if (!(get_singular_value(p, i) >= 0) ||
            (i > 0 && get_singular_value(p, i) > get_singular_value(p, i - 1)))
            p->error_message = "the singular values do not descend to zero";
        error = max_or_nan(error, reference ? fabs(get_singular_value(p, i) - reference[i]) : 0);
        squares += powl(get_singular_value(p, i), 2);
    }
    error = reference ? error : fabs((double)sqrtl(squares) - scale);
    return error == 0 ? 0 : error / scale / get_max_dimension(p) / get_epsilon(p->type);
}

static double compute_svd_residual(struct problem *p)
{
    const int64_t n = get_min_dimension(p);
    if (p->expected_info)
        return isnan(get_singular_value(p, 0)) && isnan(get_singular_value(p, n - 1)) ? 0
                                                                                      : INFINITY;
    if (n == 0 || p->job == 'N')
        return n ? compute_value_residual(p) : 0;
    const struct matrix U = p->c.before.type ? p->c.after : get_leading_block(p->a.after, p->m, n),
                        VT = p->b.before.type ? p->b.after : get_leading_block(p->a.after, n, p->n),
                        X = make_probes(p, p->n);
    const struct view A = make_view(p->a.before);
    const struct matrix product = apply_view(
        make_view(get_leading_block(U, p->m, n)),
        scale_rows_by_values(p->p.after, apply_view(make_view(get_leading_block(VT, n, p->n)), X)));
    return max_or_nan(max_or_nan(compute_scaled_error(p, apply_view(A, X), product, X, norm(A),
                                                      get_max_dimension(p)),
                                 compute_value_residual(p)),
                      max_or_nan(compute_orthogonality_error(p, make_view(U)),
                                 compute_orthogonality_error(p, op('C', make_view(VT)))));
}

#define TRIPLETS                                                                                   \
    (int)p->m, (int)p->n, LAPACK_MATRIX(p->a), p->p.data, p->c.data, (int)max_i64(p->c.ld, 1),     \
        p->b.data, (int)max_i64(p->b.ld, 1)
#define SDD (char)(p->job == 'V' ? 'S' : p->job), TRIPLETS
#define SVD get_side_job(p, true), get_side_job(p, false), TRIPLETS

static int call_hyla_svd(const struct problem *p)
{
    return p->routine == &GESDD ? HYLA(p, gesdd, SDD) : HYLA(p, gesvd, SVD);
}

static int call_openblas_svd(const struct problem *p)
{
    return p->routine == &GESDD
               ? LAPACKE(p, gesdd, SDD)
               : LAPACKE(p, gesvd, SVD, get_lapack_workspace(get_min_dimension(p) + 1));
}

#define SVD_DESCRIPTION                                                                            \
    "job,m,n", FAMILIES, .any_cond = true, .all_jobs = true, .prepare = prepare_svd,               \
                         count_svd_flops, call_hyla_svd, call_openblas_svd, compute_svd_residual
const struct routine GESDD = {"gesdd", SVD_DESCRIPTION};
const struct routine GESVD = {"gesvd", SVD_DESCRIPTION};

/* Returns NumPy's default rcond, rounded as it is passed to the routine. */
static double get_default_rcond(const struct problem *p)
{
    return (float)(2 * get_max_dimension(p) * get_epsilon(p->type));
}

static void prepare_gelsd(struct problem *p)
{
    add_svd_input(p, p->routine == &GELSS);
    add_random_operand(p, &p->b, max_i64(p->m, p->n), p->nrhs, get_problem_scale(p));
    const struct matrix B = p->b.before;
    poison_matrix(p, (struct matrix){B.type, B.m - p->m, B.n, B.ld, locate_element(B, p->m, 0)},
                  'G', true);
    p->b.written = get_min_dimension(p) > 0 && !p->expected_info ? 'G' : 0;
    add_output_operand(p, &p->q, 'i', 1, 1);
}

static double count_gelsd_flops(const struct problem *p)
{
    return count_svd_flops(p) + 4 * (double)(p->m * p->n * p->nrhs);
}

#define LEAST_SQUARES                                                                              \
    (int)p->m, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a), LAPACK_MATRIX(p->b), p->p.data,       \
        (float)get_default_rcond(p), p->q.data

static int call_hyla_gelsd(const struct problem *p)
{
    return p->routine == &GELSD ? HYLA(p, gelsd, LEAST_SQUARES) : HYLA(p, gelss, LEAST_SQUARES);
}

static int call_openblas_gelsd(const struct problem *p)
{
    return p->routine == &GELSD ? LAPACKE(p, gelsd, LEAST_SQUARES)
                                : LAPACKE(p, gelss, LEAST_SQUARES);
}

/* Checks that X is in the span of the first `rank` right singular vectors, with a tolerance
   inversely proportional to the gap after them. */
static double compute_min_norm_residual(const struct problem *p, struct view X, int64_t rank)
{
    const struct matrix VT = allocate_scratch(get_min_dimension(p), p->n),
                        W = make_probes(p, p->nrhs), XW = apply_view(X, W);
    const double *s = compute_lapack_values(p, VT), gap = s[rank - 1] - (rank < VT.m ? s[rank] : 0);
    const struct view span = make_view(get_leading_block(VT, rank, p->n));
    return compute_scaled_error(p, XW, apply_view(op('C', span), apply_view(span, XW)), W, norm(X),
                                get_max_dimension(p) * s[0] / gap);
}

static double compute_gelsd_residual(struct problem *p)
{
    const int64_t n = get_min_dimension(p), rank = *(const int *)p->q.after.a;
    if (p->expected_info || n == 0)
        return rank == 0 ? 0 : INFINITY;
    const double cutoff = get_default_rcond(p) * get_singular_value(p, 0),
                 tolerance = 4 * get_epsilon(p->type);
    if (rank < 0 || rank > n ||
        (rank > 0 && !(get_singular_value(p, rank - 1) > cutoff * (1 - tolerance))) ||
        (rank < n && get_singular_value(p, rank) > cutoff * (1 + tolerance))) {
        p->error_message = "the rank is not that of the singular values";
        return 0;
    }
    const struct view A = make_view(p->a.before),
                      X = make_view(get_leading_block(p->b.after, p->n, p->nrhs)),
                      B = make_view(get_leading_block(p->b.before, p->m, p->nrhs));
    double residual =
        max_or_nan(compute_value_residual(p), rank == 0 && norm(X) != 0 ? INFINITY : 0);
    if (rank > 0 && p->nrhs > 0)
        residual = max_or_nan(residual, compute_least_squares_residual(p, A, X, B));
    if (rank > 0 && rank < p->n && p->m * p->n <= MAX_COMPARED_ELEMENTS)
        residual = max_or_nan(residual, compute_min_norm_residual(p, X, rank));
    if (p->routine == &GELSS && p->guarded)
        residual = max_or_nan(residual,
                              compute_orthogonality_error(
                                  p, op('C', make_view(get_leading_block(p->a.after, n, p->n)))));
    return residual;
}

#define GELSD_DESCRIPTION                                                                          \
    "m,n,nrhs", FAMILIES, .any_cond = true, .prepare = prepare_gelsd, count_gelsd_flops,           \
                          call_hyla_gelsd, call_openblas_gelsd, compute_gelsd_residual
const struct routine GELSD = {"gelsd", GELSD_DESCRIPTION};
const struct routine GELSS = {"gelss", GELSD_DESCRIPTION};
