/* LAPACK's routines on a triangle that may be singular: trtri, potri and trtrs. */
#include "src/routines/common.h"

enum { A, B };

static int list_trtri_phases(const struct call *x, struct phase *phases)
{
    const double n = (double)x->blocks[A].rows;
    *phases = make_phase(x->blocks[A], PHASE_INVERSE, FAMILY_POTRF, 0, n * n * n / 3);
    return 1;
}

static struct view require_invertible(struct graph *g, const struct view *v, const struct call *x)
{
    if (!x->is_speculative)
        dag_require_nonsingular(g, select_triangle(x, v[A]));
    return view_as_lower(x, v[A], true);
}

static void build_trtri_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_trtri(g, require_invertible(g, v, x));
}

static int find_zero_diagonal(const struct call *x)
{
    return x->diag == 'N' ? (int)host_find_zero(x->blocks[A]) : 0;
}

static int run_trtri_on_host(const struct call *x)
{
    int info = find_zero_diagonal(x);
    if (info == 0)
        host_library[x->type].trtri(&x->uplo, &x->diag, ROWS(x->blocks[A]), MATRIX(x->blocks[A]),
                                    &info, 1, 1);
    return info;
}

static const struct routine TRTRI = {OPERANDS({4, MODE_UPDATE, TRIANGLE, DATA}),
                                     .list_phases = list_trtri_phases,
                                     .build = build_trtri_graph,
                                     .run_on_host = run_trtri_on_host,
                                     .can_fail = true,
                                     .transpose = transpose_no_op,
                                     .is_inversion = true};

int check_trtri(struct call *call, char uplo, char diag, int64_t n, void *a, int64_t lda)
{
    bind_routine(call, &TRTRI);
    if (!parse_uplo_option(call, uplo))
        return -1;
    if (!parse_diag_option(call, diag))
        return -2;
    if (n < 0)
        return -3;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -5;
    return check_arrays(call, A);
}

static int list_potri_phases(const struct call *x, struct phase *phases)
{
    list_trtri_phases(x, phases);
    phases->flops *= 2;
    return 1;
}

static void build_potri_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_potri(g, require_invertible(g, v, x));
}

static int run_potri_on_host(const struct call *x)
{
    const int info = run_trtri_on_host(x);
    if (info == 0)
        host_lauum(x->uplo, x->blocks[A]);
    return info;
}

static const struct routine POTRI = {OPERANDS({3, MODE_UPDATE, TRIANGLE, DATA}),
                                     .list_phases = list_potri_phases,
                                     .build = build_potri_graph,
                                     .run_on_host = run_potri_on_host,
                                     .can_fail = true,
                                     .transpose = transpose_no_op,
                                     .is_inversion = true};

int check_potri(struct call *call, char uplo, int64_t n, void *a, int64_t lda)
{
    const int info = check_potrf(call, uplo, n, a, lda);
    call->routine = &POTRI;
    return info;
}

static int list_trtrs_phases(const struct call *x, struct phase *phases)
{
    *phases = make_solve_phase(x->blocks[B], x->blocks[A].rows, 1);
    phases->flops += (double)phases->k;
    return 1;
}

static void build_trtrs_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_require_nonsingular(g, select_triangle(x, v[A]));
    dag_trsm(g, ONE, apply_trans_option(x->transa, select_triangle(x, v[A])), v[B]);
}

static int run_trtrs_on_host(const struct call *x)
{
    const int info = find_zero_diagonal(x);
    if (info == 0)
        host_solve(x->uplo, x->transa, x->diag, x->blocks[A], x->blocks[B]);
    return info;
}

static const struct routine TRTRS = {
    OPERANDS({6, MODE_READ, TRIANGLE, DATA}, {8, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_trtrs_phases, .build = build_trtrs_graph, .run_on_host = run_trtrs_on_host,
    .can_fail = true};

int check_trtrs(struct call *call, char uplo, char trans, char diag, int64_t n, int64_t nrhs,
                const void *a, int64_t lda, void *b, int64_t ldb)
{
    bind_routine(call, &TRTRS);
    if (!parse_uplo_option(call, uplo))
        return -1;
    if (!parse_trans_option(&call->transa, trans, call->type))
        return -2;
    if (!parse_diag_option(call, diag))
        return -3;
    if (n < 0)
        return -4;
    if (nrhs < 0)
        return -5;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -7;
    if (!bind_matrix(call, B, b, n, nrhs, ldb))
        return -9;
    /* The diagonal is searched for zeros even when there is nothing to solve. */
    return check_arrays(call, call->diag == 'N' ? A : B);
}
