/* getrf, getrs, gesv and getri. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>

static struct view get_lower_factor(struct matrix A)
{
    return triangle(get_leading_block(A, A.m, min_i64(A.m, A.n)), 'L', 'U');
}

static struct view get_upper_factor(struct matrix A)
{
    return triangle(get_leading_block(A, min_i64(A.m, A.n), A.n), 'U', 'N');
}

/* The backward error of LU is relative to U, which only Wilkinson's matrix makes large. */
static double compute_norm_with_growth(const struct problem *p, struct view A,
                                       struct matrix factors)
{
    return p->family == FAMILY_GROWTH ? norm(A) + norm(get_upper_factor(factors)) : norm(A);
}

static void prepare_getrf(struct problem *p)
{
    add_general_matrix(p, p->m, p->n, get_problem_scale(p));
    add_operand(p, &p->p, 'i', min_i64(p->m, p->n), 1);
    poison_matrix(p, p->p.before, 'G', true);
    p->a.written = p->p.written = 'G';
    p->p.overwritten = true;
}

static double count_getrf_flops(const struct problem *p)
{
    double m = (double)max_i64(p->m, p->n), n = (double)min_i64(p->m, p->n);
    return m * n * n - n * n * n / 3 - n * n / 2 + 5 * n / 6;
}

static int call_hyla_getrf(const struct problem *p)
{
    return HYLA(p, getrf, p->m, p->n, MATRIX(p->a), p->p.data);
}

static int call_openblas_getrf(const struct problem *p)
{
    return LAPACK(p, getrf, (int)p->m, (int)p->n, LAPACK_MATRIX(p->a), p->p.data);
}

/* Applies the row swaps of ipiv to X, and reports an invalid pivot. In a column of Wilkinson's
   matrix all candidates tie, and LAPACK selects the first. */
static void apply_pivots(struct problem *p, struct matrix X)
{
    const int *ipiv = p->p.after.a;
    for (int64_t i = 0; i < p->p.after.m; i++) {
        if (ipiv[i] <= i || ipiv[i] > p->m) {
            p->error_message = "a pivot is out of range";
            return;
        }
        if (p->family == FAMILY_GROWTH && i < p->n - 1 && ipiv[i] != i + 1)
            p->error_message = "a tie did not go to the first row";
        for (int64_t j = 0; j < X.n; j++) {
            double complex saved = get_element(X, i, j);
            set_element(X, i, j, get_element(X, ipiv[i] - 1, j));
            set_element(X, ipiv[i] - 1, j, saved);
        }
    }
}

/* ||P A - L U|| / (n ||A|| eps). Complex pivots are chosen by |re| + |im|, so |L| <= sqrt(2). */
static double compute_getrf_residual(struct problem *p)
{
    struct view A = make_view(p->a.before), L = get_lower_factor(p->a.after),
                U = get_upper_factor(p->a.after);
    if (find_max_squared_modulus(L) >
        (is_complex(p->type) ? 2 : 1) * (1 + 16 * get_epsilon(p->type)))
        p->error_message = "a pivot is not the largest in its column";
    struct matrix X = make_probes(p, p->n), PAX = apply_view(A, X);
    apply_pivots(p, PAX);
    return compute_scaled_error(p, PAX, apply_view(L, apply_view(U, X)), X,
                                compute_norm_with_growth(p, A, p->a.after), (double)p->n);
}

#define LU_FAMILIES (DEFAULT_FAMILIES | FAMILY(SINGULAR) | FAMILY(GROWTH))

const struct routine GETRF = {"getrf",
                              "m,n",
                              LU_FAMILIES,
                              .has_panels = true,
                              .prepare = prepare_getrf,
                              count_getrf_flops,
                              call_hyla_getrf,
                              call_openblas_getrf,
                              compute_getrf_residual};

static void prepare_getrs(struct problem *p)
{
    prepare_getrf(p);
    add_right_hand_sides(p, 'L', op(p->trans, make_view(p->a.before)), p->nrhs);
    factor_input(p, &GETRF);
    p->a.written = p->p.written = 0;
}

static double count_getrs_flops(const struct problem *p)
{
    return (double)p->nrhs * (double)p->n * (double)(2 * p->n - 1);
}

static int call_hyla_getrs(const struct problem *p)
{
    return HYLA(p, getrs, p->trans, p->n, p->nrhs, MATRIX(p->a), p->p.data, MATRIX(p->b));
}

static int call_openblas_getrs(const struct problem *p)
{
    return LAPACK(p, getrs, p->trans, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a), p->p.data,
                  LAPACK_MATRIX(p->b));
}

static double compute_getrs_residual(struct problem *p)
{
    struct view A = op(p->trans, make_view(p->original));
    return compute_solve_residual(p, A, compute_norm_with_growth(p, A, p->a.before),
                                  make_view(p->b.after), make_view(p->b.before));
}

const struct routine GETRS = {"getrs",
                              "trans,n,nrhs",
                              DEFAULT_FAMILIES | FAMILY(GROWTH),
                              .prepare = prepare_getrs,
                              count_getrs_flops,
                              call_hyla_getrs,
                              call_openblas_getrs,
                              compute_getrs_residual};

static void prepare_gesv(struct problem *p)
{
    prepare_getrf(p);
    add_right_hand_sides(p, 'L', make_view(p->a.before), p->nrhs);
}

static double count_gesv_flops(const struct problem *p)
{
    return count_getrf_flops(p) + count_getrs_flops(p);
}

static int call_hyla_gesv(const struct problem *p)
{
    return HYLA(p, gesv, p->n, p->nrhs, MATRIX(p->a), p->p.data, MATRIX(p->b));
}

static int call_openblas_gesv(const struct problem *p)
{
    return LAPACK(p, gesv, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a), p->p.data,
                  LAPACK_MATRIX(p->b));
}

static double compute_gesv_residual(struct problem *p)
{
    double factors = compute_getrf_residual(p);
    if (p->expected_info)
        return factors;
    struct view A = make_view(p->a.before);
    return max_or_nan(factors,
                      compute_solve_residual(p, A, compute_norm_with_growth(p, A, p->a.after),
                                             make_view(p->b.after), make_view(p->b.before)));
}

const struct routine GESV = {"gesv",
                             "n,nrhs",
                             LU_FAMILIES,
                             .has_panels = true,
                             .prepare = prepare_gesv,
                             count_gesv_flops,
                             call_hyla_gesv,
                             call_openblas_gesv,
                             compute_gesv_residual};

static void prepare_getri(struct problem *p)
{
    prepare_getrf(p);
    factor_input(p, &GETRF);
    p->a.written = p->expected_info ? 0 : 'G';
    p->p.written = 0;
}

static double count_getri_flops(const struct problem *p)
{
    double n = (double)p->n;
    return 4 * n * n * n / 3 - n * n + 5 * n / 3;
}

static int call_hyla_getri(const struct problem *p)
{
    return HYLA(p, getri, p->n, MATRIX(p->a), p->p.data);
}

static int call_openblas_getri(const struct problem *p)
{
    int64_t count = get_lapack_lwork(p->n);
    return LAPACK(p, getri, (int)p->n, LAPACK_MATRIX(p->a), p->p.data, get_lapack_workspace(count),
                  (int)count);
}

static double compute_getri_residual(struct problem *p)
{
    return p->expected_info
               ? 0
               : compute_inverse_residual(p, make_view(p->a.after), make_view(p->original));
}

const struct routine GETRI = {"getri",
                              "n",
                              DEFAULT_FAMILIES | FAMILY(SINGULAR),
                              .prepare = prepare_getri,
                              count_getri_flops,
                              call_hyla_getri,
                              call_openblas_getri,
                              compute_getri_residual};
