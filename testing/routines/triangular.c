/* trmm, trsm, trtri and trtrs. */
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>
#include <math.h>

/* f77blas.h cannot be included: its LAPACK declarations conflict with those of lapacke.h. */
typedef void triangular_blas(char *side, char *uplo, char *trans, char *diag, int *m, int *n,
                             void *alpha, void *a, int *lda, void *b, int *ldb);
triangular_blas strmm_, dtrmm_, ctrmm_, ztrmm_, strsm_, dtrsm_, ctrsm_, ztrsm_;

#define ARGUMENTS                                                                                  \
    p->side, p->uplo, p->trans, p->diag, p->m, p->n, p->alpha, MATRIX(p->a), MATRIX(p->b)
#define FORTRAN_ARGUMENTS                                                                          \
    FORTRAN_CHAR(p->side), FORTRAN_CHAR(p->uplo), FORTRAN_CHAR(p->trans), FORTRAN_CHAR(p->diag),   \
        FORTRAN_SIZE(p->m), FORTRAN_SIZE(p->n), FORTRAN_SCALAR(p->typed_alpha),                    \
        FORTRAN_MATRIX(p->a), FORTRAN_MATRIX(p->b)

static struct view get_operator(const struct problem *p)
{
    return op(p->trans, triangle(p->a.before, p->uplo, p->diag));
}

static int64_t get_triangle_order(const struct problem *p)
{
    return p->side == 'L' ? p->m : p->n;
}

/* An equation with A on the right is checked as its transpose. */
static struct view transpose_if_right(const struct problem *p, struct view V)
{
    return op(p->side == 'R' ? 'T' : 'N', V);
}

static double count_trmm_flops(const struct problem *p)
{
    return (double)p->m * (double)p->n * (double)get_triangle_order(p);
}

static void prepare_trmm(struct problem *p)
{
    add_triangular_matrix(p, get_triangle_order(p));
    add_random_operand(p, &p->b, p->m, p->n, p->diag == 'U' ? get_problem_scale(p) : 1);
    p->b.written = 'G';
}

static int call_hyla_trmm(const struct problem *p)
{
    return HYLA(p, trmm, ARGUMENTS);
}

static int call_openblas_trmm(const struct problem *p)
{
    BLAS(p, trmm, trmm, FORTRAN_ARGUMENTS);
    return 0;
}

static double compute_trmm_residual(struct problem *p)
{
    struct view A = scaled(p->alpha, transpose_if_right(p, get_operator(p)));
    struct view B0 = transpose_if_right(p, make_view(p->b.before)),
                B = transpose_if_right(p, make_view(p->b.after));
    struct matrix X = make_probes(p, count_view_columns(B));
    return compute_scaled_error(p, apply_view(B, X), apply_view(A, apply_view(B0, X)), X,
                                norm(A) * norm(B0), sqrt((double)get_triangle_order(p) + 2));
}

const struct routine TRMM = {"trmm",
                             "side,uplo,trans,diag,m,n,alpha",
                             DEFAULT_FAMILIES,
                             .prepare = prepare_trmm,
                             count_trmm_flops,
                             call_hyla_trmm,
                             call_openblas_trmm,
                             compute_trmm_residual};

static void prepare_trsm(struct problem *p)
{
    add_triangular_matrix(p, get_triangle_order(p));
    add_right_hand_sides(p, p->side, get_operator(p), p->side == 'L' ? p->n : p->m);
}

static int call_hyla_trsm(const struct problem *p)
{
    return HYLA(p, trsm, ARGUMENTS);
}

static int call_openblas_trsm(const struct problem *p)
{
    BLAS(p, trsm, trsm, FORTRAN_ARGUMENTS);
    return 0;
}

static double compute_trsm_residual(struct problem *p)
{
    if (p->expected_info)
        return 0;
    struct view A = transpose_if_right(p, get_operator(p));
    return compute_solve_residual(p, A, norm(A), transpose_if_right(p, make_view(p->b.after)),
                                  scaled(p->alpha, transpose_if_right(p, make_view(p->b.before))));
}

const struct routine TRSM = {"trsm",
                             "side,uplo,trans,diag,m,n,alpha",
                             DEFAULT_FAMILIES | FAMILY(GROWTH),
                             .prepare = prepare_trsm,
                             count_trmm_flops,
                             call_hyla_trsm,
                             call_openblas_trsm,
                             compute_trsm_residual};

static void prepare_trtrs(struct problem *p)
{
    add_triangular_matrix(p, p->n);
    add_right_hand_sides(p, 'L', get_operator(p), p->nrhs);
}

static double count_trtrs_flops(const struct problem *p)
{
    return (double)p->n * (double)p->n * (double)p->nrhs;
}

static int call_hyla_trtrs(const struct problem *p)
{
    return HYLA(p, trtrs, p->uplo, p->trans, p->diag, p->n, p->nrhs, MATRIX(p->a), MATRIX(p->b));
}

static int call_openblas_trtrs(const struct problem *p)
{
    return LAPACK(p, trtrs, p->uplo, p->trans, p->diag, (int)p->n, (int)p->nrhs,
                  LAPACK_MATRIX(p->a), LAPACK_MATRIX(p->b));
}

const struct routine TRTRS = {"trtrs",
                              "uplo,trans,diag,n,nrhs",
                              DEFAULT_FAMILIES | FAMILY(SINGULAR) | FAMILY(GROWTH),
                              .prepare = prepare_trtrs,
                              count_trtrs_flops,
                              call_hyla_trtrs,
                              call_openblas_trtrs,
                              compute_trsm_residual};

static void prepare_trtri(struct problem *p)
{
    add_triangular_matrix(p, p->n);
    if (!p->expected_info)
        p->a.written = p->uplo;
    p->a.unit_diagonal = p->diag == 'U';
}

static double count_trtri_flops(const struct problem *p)
{
    double n = (double)p->n;
    return n * (n * n + 2) / 3;
}

static int call_hyla_trtri(const struct problem *p)
{
    return HYLA(p, trtri, p->uplo, p->diag, p->n, MATRIX(p->a));
}

static int call_openblas_trtri(const struct problem *p)
{
    return LAPACK(p, trtri, p->uplo, p->diag, (int)p->n, LAPACK_MATRIX(p->a));
}

static double compute_trtri_residual(struct problem *p)
{
    if (p->expected_info)
        return 0;
    return compute_inverse_residual(p, get_operator(p), triangle(p->a.after, p->uplo, p->diag));
}

const struct routine TRTRI = {"trtri",
                              "uplo,diag,n",
                              DEFAULT_FAMILIES | FAMILY(SINGULAR),
                              .prepare = prepare_trtri,
                              count_trtri_flops,
                              call_hyla_trtri,
                              call_openblas_trtri,
                              compute_trtri_residual};
