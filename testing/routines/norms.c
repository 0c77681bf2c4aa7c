/* lange, lansy and lanhe. The value is the operand c. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>
#include <math.h>

#define NORM_FAMILIES (FAMILY(RANDOM) | FAMILY(GRADED) | FAMILY(HUGE) | FAMILY(TINY) | FAMILY(NAN))

static bool is_general(const struct problem *p)
{
    return p->routine == &LANGE;
}

static void prepare_norm(struct problem *p)
{
    add_general_matrix(p, p->m, p->n, get_problem_scale(p));
    if (p->routine->hermitian)
        set_imaginary_diagonal(p, p->a.before);
    if (!is_general(p))
        poison_other_triangle(p, p->a.before, false);
    insert_nan(p, (char)(is_general(p) ? 'G' : p->uplo), true);
    add_real_result(p);
}

static double count_norm_flops(const struct problem *p)
{
    return (double)p->m * (double)p->n;
}

static int call_hyla_norm(const struct problem *p)
{
    if (is_general(p))
        return HYLA(p, lange, p->norm, p->m, p->n, MATRIX(p->a), p->c.data);
    return p->routine->hermitian ? HYLA(p, lanhe, p->norm, p->uplo, p->n, MATRIX(p->a), p->c.data)
                                 : HYLA(p, lansy, p->norm, p->uplo, p->n, MATRIX(p->a), p->c.data);
}

static double compute_lapack_norm(const struct problem *p, struct matrix A)
{
#define LAST (int)p->n, A.a, (int)A.ld, get_lapack_workspace(p->m + 1)
    if (is_general(p))
        return LAPACK(p, lange, p->norm, (int)p->m, LAST);
    return p->routine->hermitian ? LAPACK2(p, lansy, lanhe, p->norm, p->uplo, LAST)
                                 : LAPACK(p, lansy, p->norm, p->uplo, LAST);
#undef LAST
}

static int call_openblas_norm(const struct problem *p)
{
    struct matrix A = p->a.before, value = p->c.before;
    A.a = p->a.data, value.a = p->c.data;
    set_element(value, 0, 0, compute_lapack_norm(p, A));
    return 0;
}

/* Returns the relative error divided by eps and by the square root of the number of terms in a
   column or row. A large matrix is compared with LAPACK's norm, whose sum of squares has m n
   terms. */
static double compute_norm_residual(struct problem *p)
{
    const struct matrix A = p->a.before;
    const double value = creal(get_element(p->c.after, 0, 0));
    if (p->family == FAMILY_NAN && p->m > 0 && p->n > 0)
        return isnan(value) ? 0 : INFINITY;
    const struct view V = is_general(p)           ? make_view(A)
                          : p->routine->hermitian ? hermitian(A, p->uplo)
                                                  : symmetric(A, p->uplo);
    const double expected =
        p->exact ? compute_reference_norm(p->norm, V) : compute_lapack_norm(p, A);
    const double terms = p->norm == 'M'                ? 1
                         : p->norm == 'F' && !p->exact ? count_norm_flops(p)
                                                       : (double)max_i64(p->m, p->n);
    return value == expected ? 0 : fabs(value / expected - 1) / sqrt(terms) / get_epsilon(p->type);
}

#define DESCRIPTION                                                                                \
    NORM_FAMILIES, .is_single_pass = true, .prepare = prepare_norm, count_norm_flops,              \
                   call_hyla_norm, call_openblas_norm, compute_norm_residual
const struct routine LANGE = {"lange", "norm,m,n", DESCRIPTION};
const struct routine LANSY = {"lansy", "norm,uplo,n", DESCRIPTION};
const struct routine LANHE = {"lanhe", "norm,uplo,n", DESCRIPTION, .hermitian = true};
