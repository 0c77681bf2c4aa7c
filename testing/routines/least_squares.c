/* The test descriptor of gels. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>
#include <math.h>

/* Checking that a solution has the minimum norm takes a QR factorization, and is skipped above this
   flop count. */
#define MAX_CHECK_FLOPS 2e10

static struct view get_operator(const struct problem *p)
{
    return op(p->trans, make_view(p->a.before));
}

/* For these problems LAPACK returns X = 0 and does not modify A. */
static bool is_trivial(const struct problem *p)
{
    int64_t rank = min_i64(p->m, p->n);
    return rank == 0 || p->nrhs == 0 || (rank == 1 && p->family == FAMILY_SINGULAR);
}

static void prepare_gels(struct problem *p)
{
    add_general_matrix(p, p->m, p->n, get_problem_scale(p));
    add_random_operand(p, &p->b, max_i64(p->m, p->n), p->nrhs, get_problem_scale(p));
    struct matrix B = p->b.before;
    int64_t input_rows = count_view_rows(get_operator(p));
    poison_matrix(
        p, (struct matrix){B.type, B.m - input_rows, B.n, B.ld, locate_element(B, input_rows, 0)},
        'G', true);
    p->b.written = 'G';
    if (is_trivial(p))
        p->expected_info = 0;
    else
        p->a.written = 'G';
}

static double count_gels_flops(const struct problem *p)
{
    double m = (double)max_i64(p->m, p->n), n = (double)min_i64(p->m, p->n);
    return GEQRF.count_flops(p) + (double)p->nrhs * (4 * m * n - n * n);
}

static int call_hyla_gels(const struct problem *p)
{
    return HYLA(p, gels, p->trans, p->m, p->n, p->nrhs, MATRIX(p->a), MATRIX(p->b));
}

static int call_openblas_gels(const struct problem *p)
{
    int64_t count = get_lapack_lwork(max_i64(min_i64(p->m, p->n), p->nrhs));
    return LAPACK(p, gels, p->trans, (int)p->m, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a),
                  LAPACK_MATRIX(p->b), get_lapack_workspace(count), (int)count);
}

/* Checks that X is in the range of A^H = Q R, with a tolerance that grows with the condition number
   of A. */
static double compute_min_norm_residual(const struct problem *p, struct view A, struct view X)
{
    struct matrix V = make_dense(scaled(1 / norm(A), op('C', A))), tau = allocate_scratch(V.n, 1);
    double rcond;
    if (LAPACKE_zgeqrf(LAPACK_COL_MAJOR, (int)V.m, (int)V.n, V.a, (int)V.ld, tau.a) != 0 ||
        LAPACKE_ztrcon(LAPACK_COL_MAJOR, '1', 'U', 'N', (int)V.n, V.a, (int)V.ld, &rcond) != 0)
        return NAN;
    struct matrix W = make_probes(p, p->nrhs), Y = multiply_by_q('C', V, tau, apply_view(X, W));
    return compute_scaled_error(p, Y, pad_rows(get_leading_block(Y, V.n, Y.n), Y.m), W, norm(X),
                                max_or_nan((double)V.m, 1 / rcond));
}

/* A is overwritten by its QR or LQ factors, whose triangle can be checked without tau. */
static double compute_triangle_residual(const struct problem *p)
{
    int64_t rank = min_i64(p->m, p->n);
    char to_tall = p->m >= p->n ? 'N' : 'C';
    struct view A = op(to_tall, make_view(p->a.before));
    struct view R = op(to_tall, triangle(get_leading_block(p->a.after, rank, rank),
                                         p->m >= p->n ? 'U' : 'L', 'N'));
    struct matrix W = make_probes(p, rank);
    return compute_scaled_error(p, apply_view(op('C', A), apply_view(A, W)),
                                apply_view(op('C', R), apply_view(R, W)), W,
                                norm(op('C', A)) * norm(A), (double)max_i64(p->m, p->n));
}

static double compute_gels_residual(struct problem *p)
{
    if (is_trivial(p))
        return norm(make_view(p->b.after)) == 0 ? 0 : INFINITY;
    if (p->expected_info)
        return 0;
    struct view A = get_operator(p);
    int64_t rows = count_view_rows(A), columns = count_view_columns(A);
    struct view X = make_view(get_leading_block(p->b.after, columns, p->nrhs));
    struct view B = make_view(get_leading_block(p->b.before, rows, p->nrhs));

    /* LAPACK scales a matrix near overflow or underflow, and returns the factors of the scaled
       matrix. */
    double residual = get_problem_scale(p) == 1 ? compute_triangle_residual(p) : 0;
    if (rows > columns)
        return max_or_nan(residual, compute_least_squares_residual(p, A, X, B));
    double scale = norm(A) * (p->exact ? (double)columns : 1);
    residual = max_or_nan(residual, compute_solve_residual(p, A, scale, X, B));
    if (rows < columns && GEQRF.count_flops(p) < MAX_CHECK_FLOPS)
        residual = max_or_nan(residual, compute_min_norm_residual(p, A, X));
    return residual;
}

const struct routine GELS = {"gels",
                             "trans,m,n,nrhs",
                             DEFAULT_FAMILIES | FAMILY(SINGULAR),
                             .invalid_trans = 'T',
                             .lapack_trans = true,
                             .has_panels = true,
                             .prepare = prepare_gels,
                             count_gels_flops,
                             call_hyla_gels,
                             call_openblas_gels,
                             compute_gels_residual};
