/* gesv_mixed and posv_mixed. The operand b is X, and c is B. In an unguarded problem X is
   initialized to B, so that another library can solve in place. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>
#include <math.h>

/* Below this order the stopping criterion is so close to the residual's rounding error that
   refinement may fail. */
enum { MIN_CONVERGENT_ORDER = 16 };

static _Thread_local int iter; /* of this thread's last call */

static const struct routine *get_double_routine(const struct problem *p)
{
    return p->routine == &GESV_MIXED ? &GESV : &POSV;
}

static void prepare_mixed(struct problem *p)
{
    get_double_routine(p)->prepare(p);
    add_operand(p, &p->c, p->type, p->n, p->nrhs);
    convert_matrix(p->b.before, p->c.before);
    poison_matrix(p, p->b.before, 'G', true);
    p->b.overwritten = p->guarded;
}

static double count_mixed_flops(const struct problem *p)
{
    return get_double_routine(p)->count_flops(p);
}

#define DOUBLE_TYPES(p, d, z, ...) ((p)->type == 'd' ? d(__VA_ARGS__) : z(__VA_ARGS__))

static int call_hyla_gesv_mixed(const struct problem *p)
{
    return DOUBLE_TYPES(p, hdgesv_mixed, hzgesv_mixed, p->n, p->nrhs, MATRIX(p->a), p->p.data,
                        MATRIX(p->c), MATRIX(p->b), &iter);
}

static int call_hyla_posv_mixed(const struct problem *p)
{
    return DOUBLE_TYPES(p, hdposv_mixed, hzposv_mixed, p->uplo, p->n, p->nrhs, MATRIX(p->a),
                        MATRIX(p->c), MATRIX(p->b), &iter);
}

static int call_openblas_mixed(const struct problem *p)
{
    const int64_t double_count = p->n * (p->nrhs + 1);
    double complex *rwork = get_lapack_workspace(double_count + p->n * (p->n + p->nrhs) / 2 + 1);
    void *work = rwork + p->n, *swork = rwork + double_count;
    const int n = (int)p->n, nrhs = (int)p->nrhs;
#define SIDES LAPACK_MATRIX(p->c), LAPACK_MATRIX(p->b), work, swork
    if (p->routine == &GESV_MIXED)
        return p->type == 'd' ? LAPACKE_dsgesv_work(LAPACK_COL_MAJOR, n, nrhs, LAPACK_MATRIX(p->a),
                                                    p->p.data, SIDES, &iter)
                              : LAPACKE_zcgesv_work(LAPACK_COL_MAJOR, n, nrhs, LAPACK_MATRIX(p->a),
                                                    p->p.data, SIDES, (double *)rwork, &iter);
    return p->type == 'd' ? LAPACKE_dsposv_work(LAPACK_COL_MAJOR, p->uplo, n, nrhs,
                                                LAPACK_MATRIX(p->a), SIDES, &iter)
                          : LAPACKE_zcposv_work(LAPACK_COL_MAJOR, p->uplo, n, nrhs,
                                                LAPACK_MATRIX(p->a), SIDES, (double *)rwork, &iter);
#undef SIDES
}

static double find_column_max(struct matrix X, int64_t j)
{
    double largest = 0;
    for (int64_t i = 0; i < X.m; i++)
        largest = max_or_nan(largest,
                             fabs(creal(get_element(X, i, j))) + fabs(cimag(get_element(X, i, j))));
    return largest;
}

/* dsgesv's criterion, with |re| + |im| for the entries of A too. */
static bool meets_stopping_criterion(const struct problem *p, struct view A)
{
    const struct matrix X = make_dense(make_view(p->b.after));
    const struct matrix R = subtract_matrices(make_dense(make_view(p->c.before)), apply_view(A, X));
    const double scale = norm(op('T', A)), bound = sqrt((double)p->n) * get_epsilon(p->type);
    for (int64_t j = 0; j < X.n; j++)
        if (find_column_max(R, j) != 0 && !(find_column_max(R, j) / scale / find_column_max(X, j) <=
                                            bound + get_epsilon(p->type)))
            return false;
    return true;
}

static double compute_mixed_residual(struct problem *p)
{
    if (p->guarded && iter < -1 && p->family == FAMILY_RANDOM && p->n >= MIN_CONVERGENT_ORDER)
        p->error_message = "an ordinary matrix was not refined";
    if (p->guarded && iter < 0) {
        p->a.written = (char)(p->routine == &GESV_MIXED ? 'G' : p->uplo);
        struct problem fallback = *p;
        fallback.b.before = p->c.before;
        const double result = get_double_routine(p)->compute_residual(&fallback);
        p->error_message = fallback.error_message;
        return result;
    }
    const struct view A =
        p->routine == &GESV_MIXED ? make_view(p->a.before) : hermitian(p->a.before, p->uplo);
    if (p->guarded) {
        p->a.written = 0;
        if (!meets_stopping_criterion(p, A))
            p->error_message = "the solution does not meet dsgesv's criterion";
    }
    return p->expected_info ? 0
                            : compute_solve_residual(p, A, norm(A), make_view(p->b.after),
                                                     make_view(p->c.before));
}

const struct routine GESV_MIXED = {"gesv_mixed",
                                   "n,nrhs",
                                   DEFAULT_FAMILIES | FAMILY(SINGULAR) | FAMILY(GROWTH),
                                   .has_panels = true,
                                   .double_only = true,
                                   .prepare = prepare_mixed,
                                   count_mixed_flops,
                                   call_hyla_gesv_mixed,
                                   call_openblas_mixed,
                                   compute_mixed_residual};

const struct routine POSV_MIXED = {
    "posv_mixed",          "uplo,n,nrhs",        DEFAULT_FAMILIES | FAMILY(SINGULAR),
    .has_panels = true,    .double_only = true,  .prepare = prepare_mixed,
    count_mixed_flops,     call_hyla_posv_mixed, call_openblas_mixed,
    compute_mixed_residual};
