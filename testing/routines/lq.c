/* gelqf, orglq and ormlq. LAPACK stores LQ factors as the adjoints of QR factors, so the QR checks
   are reused. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>

#define LQ_FAMILIES (DEFAULT_FAMILIES | FAMILY(SINGULAR))

static const struct routine *get_qr_routine(const struct problem *p)
{
    return p->routine == &GELQF                      ? &GEQRF
           : routine_has_axis(p->routine, AXIS_SIDE) ? &ORMQR
                                                     : &ORGQR;
}

static struct problem make_qr_problem(const struct problem *p)
{
    struct problem qr = *p;
    qr.routine = get_qr_routine(p);
    if (qr.routine == &ORMQR) {
        qr.trans = p->trans == 'N' ? 'C' : 'N';
    } else {
        qr.m = p->n;
        qr.n = p->m;
    }
    return qr;
}

static double count_lq_flops(const struct problem *p)
{
    const struct problem qr = make_qr_problem(p);
    return qr.routine->count_flops(&qr);
}

static double compute_lq_residual(struct problem *p)
{
    struct problem qr = make_qr_problem(p);
    qr.a.before = make_dense(op('C', make_view(p->a.before)));
    if (p->a.written)
        qr.a.after = make_dense(op('C', make_view(p->a.after)));
    const double ratio = qr.routine->compute_residual(&qr);
    p->error_message = qr.error_message;
    return ratio;
}

static void prepare_gelqf(struct problem *p)
{
    GEQRF.prepare(p);
}

static int call_hyla_gelqf(const struct problem *p)
{
    return HYLA(p, gelqf, p->m, p->n, MATRIX(p->a), p->p.data);
}

static int call_openblas_gelqf(const struct problem *p)
{
    const int64_t count = get_lapack_lwork(p->m);
    return LAPACK(p, gelqf, (int)p->m, (int)p->n, LAPACK_MATRIX(p->a), p->p.data,
                  get_lapack_workspace(count), (int)count);
}

const struct routine GELQF = {"gelqf",
                              "m,n",
                              LQ_FAMILIES,
                              .has_panels = true,
                              .any_cond = true,
                              .prepare = prepare_gelqf,
                              count_lq_flops,
                              call_hyla_gelqf,
                              call_openblas_gelqf,
                              compute_lq_residual};

static void prepare_orglq(struct problem *p)
{
    add_matrix_and_tau(p, p->m, p->n);
    factor_input(p, &GELQF);
    const struct matrix A = p->a.before;
    poison_matrix(p, A, 'L', true);
    poison_matrix(p, (struct matrix){A.type, A.m - p->k, A.n, A.ld, locate_element(A, p->k, 0)},
                  'G', true);
    p->p.before.m = p->k;
    p->a.written = 'G';
}

static int call_hyla_orglq(const struct problem *p)
{
    return p->routine->hermitian ? HYLA(p, unglq, p->m, p->n, p->k, MATRIX(p->a), p->p.data)
                                 : HYLA(p, orglq, p->m, p->n, p->k, MATRIX(p->a), p->p.data);
}

static int call_openblas_orglq(const struct problem *p)
{
    const int64_t count = get_lapack_lwork(p->m);
    return LAPACK2(p, orglq, unglq, (int)p->m, (int)p->n, (int)p->k, LAPACK_MATRIX(p->a), p->p.data,
                   get_lapack_workspace(count), (int)count);
}

#define ORGLQ_DESCRIPTION                                                                          \
    "m,n,k", LQ_FAMILIES, .any_cond = true, .prepare = prepare_orglq, count_lq_flops,              \
                          call_hyla_orglq, call_openblas_orglq, compute_lq_residual
const struct routine ORGLQ = {"orglq", ORGLQ_DESCRIPTION, .orthogonal = true};
const struct routine UNGLQ = {"unglq", ORGLQ_DESCRIPTION, .hermitian = true};

static void prepare_ormlq(struct problem *p)
{
    add_matrix_and_tau(p, p->k, p->side == 'L' ? p->m : p->n);
    factor_input(p, &GELQF);
    poison_matrix(p, p->a.before, 'L', true);
    add_random_operand(p, &p->c, p->m, p->n, get_problem_scale(p));
    p->c.written = 'G';
}

static int call_hyla_ormlq(const struct problem *p)
{
#define ARGUMENTS p->side, p->trans, p->m, p->n, p->k, MATRIX(p->a), p->p.data, MATRIX(p->c)
    return p->routine->hermitian ? HYLA(p, unmlq, ARGUMENTS) : HYLA(p, ormlq, ARGUMENTS);
#undef ARGUMENTS
}

static int call_openblas_ormlq(const struct problem *p)
{
    const int64_t count = get_lapack_lwork(p->side == 'L' ? p->n : p->m);
    return LAPACK2(p, ormlq, unmlq, p->side, p->trans, (int)p->m, (int)p->n, (int)p->k,
                   LAPACK_MATRIX(p->a), p->p.data, LAPACK_MATRIX(p->c), get_lapack_workspace(count),
                   (int)count);
}

#define ORMLQ_DESCRIPTION                                                                          \
    "side,trans,m,n,k", LQ_FAMILIES, .invalid_trans = 'T', .lapack_trans = true, .any_cond = true, \
                                     .prepare = prepare_ormlq, count_lq_flops, call_hyla_ormlq,    \
                                     call_openblas_ormlq, compute_lq_residual
const struct routine ORMLQ = {"ormlq", ORMLQ_DESCRIPTION, .orthogonal = true};
const struct routine UNMLQ = {"unmlq", ORMLQ_DESCRIPTION, .hermitian = true};
