/* gecon, pocon, trcon, sycon and hecon. The reciprocal condition number is the operand c. */
#include "testing/common/program.h"
#include "testing/routines/residuals.h"
#include "testing/routines/spectra.h"

#include <lapacke.h>
#include <math.h>

#define FAMILIES (DEFAULT_FAMILIES | FAMILY(SINGULAR) | FAMILY(NAN))

/* Up to this relative rounding error in the solves, the estimator must select the same column as
   LAPACK's. */
#define MAX_STRICT_TOLERANCE 1e-9

static void prepare_gecon(struct problem *p)
{
    GETRF.prepare(p);
    p->anorm = LAPACK(p, lange, p->norm, (int)p->n, (int)p->n, p->a.before.a, (int)p->a.ld,
                      get_lapack_workspace(p->n + 1));
    factor_input(p, &GETRF);
    p->p = (struct operand){0};
    p->a.written = 0;
    p->expected_info = insert_nan(p, 'G', true);
    add_real_result(p);
}

static void prepare_pocon(struct problem *p)
{
    const enum family family = p->family;
    p->family = family == FAMILY_SINGULAR ? FAMILY_RANDOM : family;
    add_definite_matrix(p);
    p->family = family;
    p->anorm = LAPACK2(p, lansy, lanhe, '1', p->uplo, (int)p->n, p->a.before.a, (int)p->a.ld,
                       get_lapack_workspace(p->n + 1));
    factor_input(p, &POTRF);
    if (family == FAMILY_SINGULAR && p->n > 0)
        set_element(p->a.before, get_first_zero_index(p, p->n), get_first_zero_index(p, p->n), 0);
    insert_nan(p, p->uplo, true);
    add_real_result(p);
}

static void prepare_trcon(struct problem *p)
{
    add_triangular_matrix(p, p->n);
    p->expected_info = 0;
    insert_nan(p, p->uplo, p->diag == 'N');
    add_real_result(p);
}

static bool is_indefinite(const struct problem *p)
{
    return p->routine == &SYCON || p->routine == &HECON;
}

static void prepare_sycon(struct problem *p)
{
    add_indefinite_factors(p);
    p->anorm = norm(symmetric(p->original, p->uplo)) + (p->n == 1) * get_problem_scale(p);
    p->anorm = get_real_type_code(p->type) == 's' ? (float)p->anorm : p->anorm;
    p->expected_info = 0;
    add_real_result(p);
}

/* The estimator usually applies the inverse five times. */
static double count_estimator_flops(const struct problem *p)
{
    return (p->routine == &TRCON ? 5 : 10) * (double)p->n * (double)p->n;
}

static int call_hyla_gecon(const struct problem *p)
{
    return HYLA(p, gecon, p->norm, p->n, MATRIX(p->a), p->anorm, p->c.data);
}

static int call_hyla_pocon(const struct problem *p)
{
    return HYLA(p, pocon, p->uplo, p->n, MATRIX(p->a), p->anorm, p->c.data);
}

static int call_hyla_trcon(const struct problem *p)
{
    return HYLA(p, trcon, p->norm, p->uplo, p->diag, p->n, MATRIX(p->a), p->c.data);
}

#define INDEFINITE(M) p->uplo, (int)p->n, M(p->a), p->p.data, p->anorm, p->c.data

static int call_hyla_sycon(const struct problem *p)
{
    return p->routine == &HECON ? HYLA(p, hecon, INDEFINITE(MATRIX))
                                : HYLA(p, sycon, INDEFINITE(MATRIX));
}

static int call_openblas_estimator(const struct problem *p)
{
    if (is_indefinite(p))
        return p->routine == &HECON ? LAPACKE2(p, sycon, hecon, INDEFINITE(LAPACK_MATRIX))
                                    : LAPACKE(p, sycon, INDEFINITE(LAPACK_MATRIX));
    double complex *work = get_lapack_workspace(6 * p->n + 1);
#define RESULT p->c.data, (void *)work, (void *)(work + 4 * p->n)
    const int n = (int)p->n;
    if (p->routine == &TRCON)
        return LAPACK(p, trcon, p->norm, p->uplo, p->diag, n, LAPACK_MATRIX(p->a), RESULT);
    return p->routine == &GECON
               ? LAPACK(p, gecon, p->norm, n, LAPACK_MATRIX(p->a), p->anorm, RESULT)
               : LAPACK(p, pocon, p->uplo, n, LAPACK_MATRIX(p->a), p->anorm, RESULT);
#undef RESULT
}

static double compute_lapack_rcond(const struct problem *p)
{
    struct problem copy = *p;
    struct matrix rcond = allocate_scratch(1, 1);
    rcond.type = p->c.before.type;
    copy.a.data = p->a.before.a;
    copy.p.data = p->p.before.a;
    copy.c.data = rcond.a;
    return call_openblas_estimator(&copy) == 0 ? creal(get_element(rcond, 0, 0)) : NAN;
}

static struct matrix invert_triangle(struct matrix A, char uplo, char diag)
{
    const struct matrix T = make_dense(triangle(A, uplo, diag));
    LAPACKE_ztrtri_work(LAPACK_COL_MAJOR, uplo, 'N', (int)T.n, T.a, (int)T.ld);
    return T;
}

/* ||A|| A^-1, or its transpose, so that its 1-norm is the condition number. */
static struct matrix compute_scaled_inverse(const struct problem *p)
{
    const struct matrix A = p->a.before;
    struct matrix X;
    if (p->routine == &GECON) {
        X = apply_view(scaled(p->anorm, make_view(invert_triangle(A, 'U', 'N'))),
                       invert_triangle(A, 'L', 'U'));
    } else if (is_indefinite(p)) {
        const bool is_hermitian = p->routine == &HECON;
        X = make_dense(triangle(A, p->uplo, 'N'));
        (is_hermitian ? LAPACKE_zhetri : LAPACKE_zsytri)(LAPACK_COL_MAJOR, p->uplo, (int)X.n, X.a,
                                                         (int)X.ld, p->p.before.a);
        X = make_dense(
            scaled(p->anorm, is_hermitian ? hermitian(X, p->uplo) : symmetric(X, p->uplo)));
    } else if (p->routine == &POCON) {
        const struct view W =
            op(p->uplo == 'L' ? 'N' : 'C', make_view(invert_triangle(A, p->uplo, 'N')));
        X = apply_view(op('C', W), make_dense(scaled(p->anorm, W)));
    } else {
        const double size = compute_reference_norm(p->norm, triangle(A, p->uplo, p->diag));
        X = make_dense(scaled(size, make_view(invert_triangle(A, p->uplo, p->diag))));
    }
    return p->norm == 'I' ? make_dense(op('T', make_view(X))) : X;
}

static bool is_close(double x, double y, double tolerance)
{
    return fabs(x / y - 1) <= tolerance;
}

/* Returns whether a column of X has the 1-norm `cond`. The estimator searches the columns of the
   inverse, and a near tie can make it stop at a different column than LAPACK's. */
static bool has_column_with_norm(struct matrix X, double cond, double tolerance)
{
    for (int64_t j = 0; j < X.n; j++) {
        const struct matrix column = {X.type, X.m, 1, X.ld, locate_element(X, 0, j)};
        if (is_close(cond, compute_reference_norm('1', make_view(column)), tolerance))
            return true;
    }
    return false;
}

/* Returns LAPACK's test ratio: the larger of the estimated and true condition numbers over the
   smaller. The estimate must also equal LAPACK's, up to the rounding error of the solves. */
static double compute_estimator_residual(struct problem *p)
{
    const double rcond = creal(get_element(p->c.after, 0, 0));
    const bool unit = p->diag == 'U';
    if (p->n == 0)
        return rcond == 1 ? 0 : INFINITY;
    if (p->family == FAMILY_SINGULAR && !unit)
        return rcond == 0 ? 0 : INFINITY;
    if (p->family == FAMILY_NAN && p->n > unit)
        return isnan(rcond) || (rcond == 0 && p->routine != &GECON) ? 0 : INFINITY;

    const double lapack_rcond = compute_lapack_rcond(p),
                 tolerance = RESIDUAL_THRESHOLD * get_epsilon(p->type) / lapack_rcond;
    const bool matches_lapack = is_close(rcond, lapack_rcond, tolerance);
    if (matches_lapack && !p->exact)
        return fmax(rcond / lapack_rcond, lapack_rcond / rcond);
    const struct matrix X = compute_scaled_inverse(p);
    const double cond = compute_reference_norm('1', make_view(X));
    if (!matches_lapack &&
        !(tolerance > MAX_STRICT_TOLERANCE && has_column_with_norm(X, 1 / rcond, tolerance)))
        p->error_message = "the estimate is not LAPACK's";
    if (rcond * cond < 1 - tolerance)
        p->error_message = "the estimate exceeds the condition number";
    return rcond > 0 ? fmax(rcond * cond, 1 / (rcond * cond)) : INFINITY;
}

const struct routine GECON = {"gecon",
                              "norm,n",
                              FAMILIES,
                              "1I",
                              .prepare = prepare_gecon,
                              count_estimator_flops,
                              call_hyla_gecon,
                              call_openblas_estimator,
                              compute_estimator_residual};
const struct routine POCON = {"pocon",
                              "uplo,n",
                              FAMILIES,
                              .prepare = prepare_pocon,
                              count_estimator_flops,
                              call_hyla_pocon,
                              call_openblas_estimator,
                              compute_estimator_residual};
const struct routine TRCON = {"trcon",
                              "norm,uplo,diag,n",
                              FAMILIES | FAMILY(GROWTH),
                              "1I",
                              .prepare = prepare_trcon,
                              count_estimator_flops,
                              call_hyla_trcon,
                              call_openblas_estimator,
                              compute_estimator_residual};

#define SYCON_DESCRIPTION                                                                          \
    "uplo,n", DEFAULT_FAMILIES | FAMILY(SINGULAR),                                                 \
        .prepare = prepare_sycon, count_estimator_flops, call_hyla_sycon, call_openblas_estimator, \
        compute_estimator_residual
const struct routine SYCON = {"sycon", SYCON_DESCRIPTION};
const struct routine HECON = {"hecon", SYCON_DESCRIPTION, .hermitian = true};
