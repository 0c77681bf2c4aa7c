/* gemm, symm, hemm, and the rank-k updates. */
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <f77blas.h>
#include <math.h>

static void add_result_matrix(struct problem *p, char uplo)
{
    add_random_operand(p, &p->c, p->m, p->n, get_problem_scale(p));
    p->c.written = uplo;
    p->c.overwritten = p->beta == 0;
    if (p->beta == 0)
        poison_matrix(p, p->c.before, 'G', true);
}

/* ||C - (sum of L[i] R[i] + beta C0)|| / ((sum of ||L[i]|| ||R[i]|| + ||beta C0||) sqrt(k) eps) */
static double compute_product_residual(const struct problem *p, int terms, const struct view *L,
                                       const struct view *R, struct view C0, struct view C)
{
    struct matrix X = make_probes(p, p->n);
    struct matrix sum =
        p->beta == 0 ? allocate_scratch(p->m, X.n) : apply_view(scaled(p->beta, C0), X);
    double scale = norm(scaled(p->beta, C0));
    for (int i = 0; i < terms; i++) {
        sum = add_matrices(sum, apply_view(L[i], apply_view(R[i], X)));
        scale += norm(L[i]) * norm(R[i]);
    }
    return compute_scaled_error(p, apply_view(C, X), sum, X, scale,
                                sqrt((double)count_view_rows(R[0]) + 2));
}

static void prepare_gemm(struct problem *p)
{
    bool a = p->trans == 'N', b = p->transb == 'N';
    add_general_matrix(p, a ? p->m : p->k, a ? p->k : p->m, get_problem_scale(p));
    add_random_operand(p, &p->b, b ? p->k : p->n, b ? p->n : p->k, 1);
    add_result_matrix(p, 'G');
}

static double count_gemm_flops(const struct problem *p)
{
    return 2 * (double)p->m * (double)p->n * (double)p->k;
}

static int call_hyla_gemm(const struct problem *p)
{
    return HYLA(p, gemm, p->trans, p->transb, p->m, p->n, p->k, p->alpha, MATRIX(p->a),
                MATRIX(p->b), p->beta, MATRIX(p->c));
}

static int call_openblas_gemm(const struct problem *p)
{
    BLAS(p, gemm, gemm, FORTRAN_CHAR(p->trans), FORTRAN_CHAR(p->transb), FORTRAN_SIZE(p->m),
         FORTRAN_SIZE(p->n), FORTRAN_SIZE(p->k), FORTRAN_SCALAR(p->typed_alpha),
         FORTRAN_MATRIX(p->a), FORTRAN_MATRIX(p->b), FORTRAN_SCALAR(p->typed_beta),
         FORTRAN_MATRIX(p->c));
    return 0;
}

static double compute_gemm_residual(struct problem *p)
{
    struct view A = scaled(p->alpha, op(p->trans, make_view(p->a.before)));
    struct view B = op(p->transb, make_view(p->b.before));
    return compute_product_residual(p, 1, &A, &B, make_view(p->c.before), make_view(p->c.after));
}

const struct routine GEMM = {"gemm",
                             "trans,transb,m,n,k,alpha,beta",
                             DEFAULT_FAMILIES,
                             .prepare = prepare_gemm,
                             count_gemm_flops,
                             call_hyla_gemm,
                             call_openblas_gemm,
                             compute_gemm_residual};

static struct view make_symmetric_view(const struct problem *p, struct matrix A)
{
    return p->routine->hermitian ? hermitian(A, p->uplo) : symmetric(A, p->uplo);
}

static void prepare_symm(struct problem *p)
{
    int64_t order = p->side == 'L' ? p->m : p->n;
    add_general_matrix(p, order, order, get_problem_scale(p));
    if (p->routine->hermitian)
        set_imaginary_diagonal(p, p->a.before);
    poison_other_triangle(p, p->a.before, false);
    add_random_operand(p, &p->b, p->m, p->n, 1);
    add_result_matrix(p, 'G');
}

static double count_symm_flops(const struct problem *p)
{
    return 2 * (double)p->m * (double)p->n * (double)(p->side == 'L' ? p->m : p->n);
}

static int call_hyla_symm(const struct problem *p)
{
#define ARGUMENTS                                                                                  \
    p->side, p->uplo, p->m, p->n, p->alpha, MATRIX(p->a), MATRIX(p->b), p->beta, MATRIX(p->c)
    return p->routine->hermitian ? HYLA(p, hemm, ARGUMENTS) : HYLA(p, symm, ARGUMENTS);
#undef ARGUMENTS
}

static int call_openblas_symm(const struct problem *p)
{
#define ARGUMENTS                                                                                  \
    FORTRAN_CHAR(p->side), FORTRAN_CHAR(p->uplo), FORTRAN_SIZE(p->m), FORTRAN_SIZE(p->n),          \
        FORTRAN_SCALAR(p->typed_alpha), FORTRAN_MATRIX(p->a), FORTRAN_MATRIX(p->b),                \
        FORTRAN_SCALAR(p->typed_beta), FORTRAN_MATRIX(p->c)
    p->routine->hermitian ? BLAS(p, symm, hemm, ARGUMENTS) : BLAS(p, symm, symm, ARGUMENTS);
#undef ARGUMENTS
    return 0;
}

static double compute_symm_residual(struct problem *p)
{
    struct view A = scaled(p->alpha, make_symmetric_view(p, p->a.before)),
                B = make_view(p->b.before);
    bool left = p->side == 'L';
    return compute_product_residual(p, 1, left ? &A : &B, left ? &B : &A, make_view(p->c.before),
                                    make_view(p->c.after));
}

#define SYMM_DESCRIPTION                                                                           \
    "side,uplo,m,n,alpha,beta", DEFAULT_FAMILIES, .prepare = prepare_symm, count_symm_flops,       \
                                                  call_hyla_symm, call_openblas_symm,              \
                                                  compute_symm_residual
const struct routine SYMM = {"symm", SYMM_DESCRIPTION};
const struct routine HEMM = {"hemm", SYMM_DESCRIPTION, .hermitian = true};

static bool has_two_factors(const struct problem *p)
{
    return p->routine == &SYR2K || p->routine == &HER2K;
}

static void prepare_update(struct problem *p)
{
    int64_t rows = p->trans == 'N' ? p->n : p->k, columns = p->trans == 'N' ? p->k : p->n;
    add_general_matrix(p, rows, columns, sqrt(get_problem_scale(p)));
    if (has_two_factors(p))
        add_random_operand(p, &p->b, rows, columns, sqrt(get_problem_scale(p)));
    add_result_matrix(p, p->uplo);
    if (p->routine->hermitian && p->beta != 0)
        set_imaginary_diagonal(p, p->c.before);
    poison_other_triangle(p, p->c.before, false);
}

static double count_update_flops(const struct problem *p)
{
    return (has_two_factors(p) ? 2 : 1) * (double)p->k * (double)p->n * (double)(p->n + 1);
}

static int call_hyla_update(const struct problem *p)
{
#define FIRST p->uplo, p->trans, p->n, p->k, p->alpha, MATRIX(p->a)
#define LAST p->beta, MATRIX(p->c)
    if (has_two_factors(p))
        return p->routine->hermitian ? HYLA(p, her2k, FIRST, MATRIX(p->b), LAST)
                                     : HYLA(p, syr2k, FIRST, MATRIX(p->b), LAST);
    return p->routine->hermitian ? HYLA(p, herk, FIRST, LAST) : HYLA(p, syrk, FIRST, LAST);
#undef FIRST
#undef LAST
}

static int call_openblas_update(const struct problem *p)
{
#define FIRST                                                                                      \
    FORTRAN_CHAR(p->uplo), FORTRAN_CHAR(p->trans), FORTRAN_SIZE(p->n), FORTRAN_SIZE(p->k),         \
        FORTRAN_SCALAR(p->typed_alpha), FORTRAN_MATRIX(p->a)
#define LAST FORTRAN_SCALAR(p->typed_beta), FORTRAN_MATRIX(p->c)
    if (has_two_factors(p))
        p->routine->hermitian ? BLAS(p, syr2k, her2k, FIRST, FORTRAN_MATRIX(p->b), LAST)
                              : BLAS(p, syr2k, syr2k, FIRST, FORTRAN_MATRIX(p->b), LAST);
    else
        p->routine->hermitian ? BLAS(p, syrk, herk, FIRST, LAST) : BLAS(p, syrk, syrk, FIRST, LAST);
#undef FIRST
#undef LAST
    return 0;
}

static double compute_update_residual(struct problem *p)
{
    bool is_hermitian = p->routine->hermitian;
    char flip = is_hermitian ? 'C' : 'T', trans = (char)(p->trans == 'N' ? 'N' : flip);
    struct view A = op(trans, make_view(p->a.before));
    struct view B = has_two_factors(p) ? op(trans, make_view(p->b.before)) : A;
    struct view L[] = {scaled(p->alpha, A), scaled(is_hermitian ? conj(p->alpha) : p->alpha, B)};
    struct view R[] = {op(flip, B), op(flip, A)};

    bool nothing_to_do = p->beta == 1 && (p->alpha == 0 || p->k == 0);
    if (is_hermitian && !nothing_to_do)
        require_real_diagonal(p, p->c.after);
    return compute_product_residual(p, has_two_factors(p) ? 2 : 1, L, R,
                                    make_symmetric_view(p, p->c.before),
                                    make_symmetric_view(p, p->c.after));
}

#define UPDATE_DESCRIPTION                                                                         \
    "uplo,trans,n,k,alpha,beta", DEFAULT_FAMILIES, .prepare = prepare_update, count_update_flops,  \
                                                   call_hyla_update, call_openblas_update,         \
                                                   compute_update_residual
const struct routine SYRK = {"syrk", UPDATE_DESCRIPTION, .invalid_trans = 'C'};
const struct routine SYR2K = {"syr2k", UPDATE_DESCRIPTION, .invalid_trans = 'C'};
const struct routine HERK = {"herk", UPDATE_DESCRIPTION, .invalid_trans = 'T', .hermitian = true};
const struct routine HER2K = {"her2k", UPDATE_DESCRIPTION, .invalid_trans = 'T', .hermitian = true};
