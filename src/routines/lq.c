/* The LQ routines: gelqf, orglq and ormlq. Each is the QR routine on the adjoint of A, which is
   also how LAPACK stores the factors. */
#include "src/routines/qr.h"

/* Runs `qr`, which is a QR routine checked with the shape of A^H, on a copy of A^H. */
static int run_on_adjoint(const struct call *x, struct call *qr)
{
    const struct block LQ = x->blocks[A];
    struct workspace copy;
    if (!allocate_host_workspace(&copy, x->type, 1, LQ.rows * LQ.cols))
        return run_call_on_cores(x);
    qr->blocks[A] = make_block(x->type, copy.address, LQ.cols, LQ.rows, max64(LQ.cols, 1));
    host_adjoint(LQ, qr->blocks[A]);
    const int info = run_call_on_host(qr);
    if (info == 0 && x->uses[A].mode & MODE_WRITE)
        host_adjoint(qr->blocks[A], LQ);
    free_host_workspace(&copy);
    return info;
}

static int run_gelqf_on_host(const struct call *x)
{
    const struct block LQ = x->blocks[A];
    struct call qr;
    check_geqrf(init_call(&qr, x->type, x->name), LQ.cols, LQ.rows, LQ.buffer, INT64_MAX,
                x->blocks[TAU].buffer);
    return run_on_adjoint(x, &qr);
}

static int run_orglq_on_host(const struct call *x)
{
    const struct block Q = x->blocks[A], tau = x->blocks[TAU];
    struct call qr;
    check_orgqr(init_call(&qr, x->type, x->name), Q.cols, Q.rows, tau.rows, Q.buffer, INT64_MAX,
                tau.buffer);
    return run_on_adjoint(x, &qr);
}

static int run_ormlq_on_host(const struct call *x)
{
    const struct block X = x->blocks[C], tau = x->blocks[TAU];
    struct call qr;
    check_ormqr(init_call(&qr, x->type, x->name), x->side,
                (char)(x->transa == 'N' ? get_adjoint_option(x->type) : 'N'), X.rows, X.cols,
                tau.rows, x->blocks[A].buffer, INT64_MAX, tau.buffer, X.buffer, X.ld);
    return run_on_adjoint(x, &qr);
}

static int list_gelqf_phases(const struct call *x, struct phase *phases)
{
    *phases = make_phase(x->blocks[A], PHASE_PANELS, FAMILY_GEQRF, 0,
                         count_reflection_flops(x->blocks[A], x->blocks[TAU].rows));
    phases->transposed = true;
    return 1;
}

static void build_gelqf_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_geqrf(g, adjoint(v[A]), v[TAU]);
}

static int64_t get_gelqf_workspace(const struct call *x)
{
    return x->blocks[A].cols > 0 ? x->blocks[A].rows : 0;
}

static const struct routine GELQF = {
    OPERANDS({3, MODE_UPDATE, GENERAL, DATA}, {5, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_gelqf_phases,
    .build = build_gelqf_graph,
    .run_on_host = run_gelqf_on_host,
    .get_min_lwork = get_gelqf_workspace,
    .may_offload_inner_calls = true};

int check_gelqf(struct call *call, int64_t m, int64_t n, void *a, int64_t lda, void *tau)
{
    const int info = check_geqrf(call, m, n, a, lda, tau);
    call->routine = &GELQF;
    return info;
}

static int list_orglq_phases(const struct call *x, struct phase *phases)
{
    list_gelqf_phases(x, phases);
    phases->kind = PHASE_INVERSE;
    phases->flops += count_block_elements(x->blocks[A]);
    return 1;
}

static void build_orglq_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_orgqr(g, adjoint(v[A]), v[TAU]);
}

static const struct routine ORGLQ = {
    OPERANDS({4, MODE_UPDATE, GENERAL, DATA}, {6, MODE_READ, VECTOR, DATA}),
    .list_phases = list_orglq_phases,
    .build = build_orglq_graph,
    .run_on_host = run_orglq_on_host,
    .get_min_lwork = get_gelqf_workspace,
    .may_offload_inner_calls = true};

int check_orglq(struct call *call, int64_t m, int64_t n, int64_t k, void *a, int64_t lda,
                const void *tau)
{
    bind_routine(call, &ORGLQ);
    return check_q_generation(call, 'T', m, n, k, a, lda, tau);
}

int check_unglq(struct call *call, int64_t m, int64_t n, int64_t k, void *a, int64_t lda,
                const void *tau)
{
    return check_orglq(call, m, n, k, a, lda, tau);
}

/* This Q is the adjoint of QR's. */
static void build_ormlq_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_ormqr(g, (x->transa == 'N') == (x->side == 'L'), adjoint(v[A]), v[TAU],
              view_from_left(x, v[C], true));
}

static const struct routine ORMLQ = {OPERANDS({6, MODE_READ, GENERAL, DATA},
                                              {8, MODE_READ, VECTOR, DATA},
                                              {9, MODE_UPDATE, GENERAL, DATA}),
                                     .list_phases = list_ormqr_phases,
                                     .build = build_ormlq_graph,
                                     .run_on_host = run_ormlq_on_host,
                                     .get_min_lwork = get_ormqr_workspace,
                                     .may_offload_inner_calls = true};

int check_ormlq(struct call *call, char side, char trans, int64_t m, int64_t n, int64_t k,
                const void *a, int64_t lda, const void *tau, void *c, int64_t ldc)
{
    bind_routine(call, &ORMLQ);
    return check_q_multiplication(call, 'T', side, trans, m, n, k, a, lda, tau, c, ldc);
}

int check_unmlq(struct call *call, char side, char trans, int64_t m, int64_t n, int64_t k,
                const void *a, int64_t lda, const void *tau, void *c, int64_t ldc)
{
    return check_ormlq(call, side, trans, m, n, k, a, lda, tau, c, ldc);
}
