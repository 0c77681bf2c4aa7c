/* Test descriptors of potrf, potrs, posv and potri, and of chain: three calls that run faster as
   one graph. */
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>

/* Returns the stored factor as a lower triangle, so that A = L L^H for either uplo. */
static struct view get_lower_factor(const struct problem *p, struct matrix A)
{
    return op(p->uplo == 'L' ? 'N' : 'C', triangle(A, p->uplo, 'N'));
}

static void prepare_potrf(struct problem *p)
{
    add_definite_matrix(p);
    set_imaginary_diagonal(p, p->a.before);
    p->a.written = p->uplo;
}

static double count_potrf_flops(const struct problem *p)
{
    double n = (double)p->n;
    return n * n * n / 3 + n * n / 2 + n / 6;
}

static int call_hyla_potrf(const struct problem *p)
{
    return HYLA(p, potrf, p->uplo, p->n, MATRIX(p->a));
}

static int call_openblas_potrf(const struct problem *p)
{
    return LAPACK(p, potrf, p->uplo, (int)p->n, LAPACK_MATRIX(p->a));
}

/* ||A - L L^H|| / (n ||A|| eps). After a failure LAPACK specifies only info. */
static double compute_potrf_residual(struct problem *p)
{
    if (p->expected_info)
        return 0;
    require_real_diagonal(p, p->a.after);
    for (int64_t i = 0; i < p->n; i++)
        if (creal(get_element(p->a.after, i, i)) <= 0)
            p->error_message = "the diagonal is not positive";
    struct view A = hermitian(p->a.before, p->uplo), L = get_lower_factor(p, p->a.after);
    struct matrix X = make_probes(p, p->n);
    return compute_scaled_error(p, apply_view(A, X), apply_view(L, apply_view(op('C', L), X)), X,
                                norm(A), (double)p->n);
}

#define CHOLESKY_FAMILIES (DEFAULT_FAMILIES | FAMILY(SINGULAR))

const struct routine POTRF = {"potrf",
                              "uplo,n",
                              CHOLESKY_FAMILIES,
                              .has_panels = true,
                              .prepare = prepare_potrf,
                              count_potrf_flops,
                              call_hyla_potrf,
                              call_openblas_potrf,
                              compute_potrf_residual};

static void prepare_potrs(struct problem *p)
{
    add_definite_matrix(p);
    add_right_hand_sides(p, 'L', hermitian(p->a.before, p->uplo), p->nrhs);
    factor_input(p, &POTRF);
}

static double count_potrs_flops(const struct problem *p)
{
    return 2 * (double)p->n * (double)p->n * (double)p->nrhs;
}

static int call_hyla_potrs(const struct problem *p)
{
    return HYLA(p, potrs, p->uplo, p->n, p->nrhs, MATRIX(p->a), MATRIX(p->b));
}

static int call_openblas_potrs(const struct problem *p)
{
    return LAPACK(p, potrs, p->uplo, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a),
                  LAPACK_MATRIX(p->b));
}

static double compute_solution_residual(const struct problem *p, struct matrix stored)
{
    struct view A = hermitian(stored, p->uplo);
    return compute_solve_residual(p, A, norm(A), make_view(p->b.after), make_view(p->b.before));
}

static double compute_potrs_residual(struct problem *p)
{
    return compute_solution_residual(p, p->original);
}

const struct routine POTRS = {
    "potrs",           "uplo,n,nrhs",   DEFAULT_FAMILIES,    .prepare = prepare_potrs,
    count_potrs_flops, call_hyla_potrs, call_openblas_potrs, compute_potrs_residual};

static void prepare_posv(struct problem *p)
{
    prepare_potrf(p);
    add_right_hand_sides(p, 'L', hermitian(p->a.before, p->uplo), p->nrhs);
}

static double count_posv_flops(const struct problem *p)
{
    return count_potrf_flops(p) + count_potrs_flops(p);
}

static int call_hyla_posv(const struct problem *p)
{
    return HYLA(p, posv, p->uplo, p->n, p->nrhs, MATRIX(p->a), MATRIX(p->b));
}

static int call_openblas_posv(const struct problem *p)
{
    return LAPACK(p, posv, p->uplo, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a),
                  LAPACK_MATRIX(p->b));
}

static double compute_posv_residual(struct problem *p)
{
    return p->expected_info
               ? 0
               : max_or_nan(compute_potrf_residual(p), compute_solution_residual(p, p->a.before));
}

const struct routine POSV = {"posv",
                             "uplo,n,nrhs",
                             CHOLESKY_FAMILIES,
                             .has_panels = true,
                             .prepare = prepare_posv,
                             count_posv_flops,
                             call_hyla_posv,
                             call_openblas_posv,
                             compute_posv_residual};

static void prepare_potri(struct problem *p)
{
    add_definite_matrix(p);
    factor_input(p, &POTRF);
    if (p->family == FAMILY_SINGULAR && p->n > 0) {
        int64_t first = get_first_zero_index(p, p->n), second = get_second_zero_index(p, p->n);
        set_element(p->a.before, first, first, 0);
        set_element(p->a.before, second, second, 0);
        p->expected_info = (int)first + 1;
    } else {
        p->a.written = p->uplo;
    }
}

static double count_potri_flops(const struct problem *p)
{
    double n = (double)p->n;
    return 2 * n * n * n / 3 + n * n / 2 + 5 * n / 6;
}

static int call_hyla_potri(const struct problem *p)
{
    return HYLA(p, potri, p->uplo, p->n, MATRIX(p->a));
}

static int call_openblas_potri(const struct problem *p)
{
    return LAPACK(p, potri, p->uplo, (int)p->n, LAPACK_MATRIX(p->a));
}

static double compute_potri_residual(struct problem *p)
{
    if (p->expected_info)
        return 0;
    require_real_diagonal(p, p->a.after);
    return compute_inverse_residual(p, hermitian(p->original, p->uplo),
                                    hermitian(p->a.after, p->uplo));
}

const struct routine POTRI = {
    "potri",           "uplo,n",        CHOLESKY_FAMILIES,   .prepare = prepare_potri,
    count_potri_flops, call_hyla_potri, call_openblas_potri, compute_potri_residual};

/* Whitening: A = L L^H, W = L^-1, B = W B. */
static void prepare_chain(struct problem *p)
{
    prepare_potrf(p);
    add_random_operand(p, &p->b, p->n, p->n, 1);
    p->b.written = 'G';
}

static struct problem make_trmm_problem(const struct problem *p)
{
    struct problem product = *p;
    product.side = 'L';
    product.trans = p->uplo == 'L' ? 'N' : 'C';
    return product;
}

static double count_chain_flops(const struct problem *p)
{
    return count_potrf_flops(p) + TRTRI.count_flops(p) + TRMM.count_flops(p);
}

static int call_hyla_chain(const struct problem *p)
{
    struct problem product = make_trmm_problem(p);
    int info = call_hyla_potrf(p);
    info = info ? info : TRTRI.call_hyla(p);
    return info ? info : TRMM.call_hyla(&product);
}

static int call_openblas_chain(const struct problem *p)
{
    struct problem product = make_trmm_problem(p);
    int info = call_openblas_potrf(p);
    info = info ? info : TRTRI.call_openblas(p);
    return info ? info : TRMM.call_openblas(&product);
}

/* The larger of ||I - W A W^H|| / (n ||W|| ||A|| ||W^H|| eps) and the residual of trmm. */
static double compute_chain_residual(struct problem *p)
{
    struct view A = hermitian(p->a.before, p->uplo), W = get_lower_factor(p, p->a.after);
    struct matrix X = make_probes(p, p->n),
                  whitened = apply_view(W, apply_view(A, apply_view(op('C', W), X)));
    double scale = norm(W) * norm(A) * norm(op('C', W));
    struct problem product = make_trmm_problem(p);
    product.a.before = p->a.after;
    return max_or_nan(compute_scaled_error(p, whitened, X, X, scale, (double)p->n),
                      TRMM.compute_residual(&product));
}

const struct routine CHAIN = {"chain",
                              "uplo,n",
                              FAMILY(RANDOM),
                              .has_panels = true,
                              .prepare = prepare_chain,
                              count_chain_flops,
                              call_hyla_chain,
                              call_openblas_chain,
                              compute_chain_residual};
