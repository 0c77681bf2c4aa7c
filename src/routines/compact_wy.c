/* QR in the compact WY representation: geqrt and gemqrt. The block size nb is the row count of T.
 */
#include "src/routines/common.h"

enum { A, T, C };

typedef void geqrt_routine(int_arg m, int_arg n, int_arg nb, void *a, int_arg lda, void *t,
                           int_arg ldt, void *work, int *info);
typedef void gemqrt_routine(char_arg side, char_arg trans, int_arg m, int_arg n, int_arg k,
                            int_arg nb, input_arg v, int_arg ldv, input_arg t, int_arg ldt, void *c,
                            int_arg ldc, void *work, int *info, size_t, size_t);

static int list_geqrt_phases(const struct call *x, struct phase *phases)
{
    const struct block QR = x->blocks[A];
    *phases = make_phase(QR, PHASE_PANELS, FAMILY_GEQRF, 0,
                         count_reflection_flops(QR, x->blocks[T].cols) +
                             (double)QR.rows * count_block_elements(x->blocks[T]));
    return 1;
}

static void build_geqrt_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_geqrt(g, v[A], v[T]);
}

static int run_geqrt_on_host(const struct call *x)
{
    static routine_cache cache;
    geqrt_routine *const geqrt = (geqrt_routine *)find_library_routine(x, "geqrt", cache);
    if (!geqrt)
        return run_call_on_cores(x);
    struct workspace work;
    if (!allocate_host_workspace(&work, x->type, 1, x->blocks[T].rows * x->blocks[A].cols))
        return HYLA_ERROR_NO_MEMORY;
    int info = 0;
    host_set(x->blocks[T], make_full_band(), ZERO, ZERO);
    geqrt(ROWS(x->blocks[A]), COLS(x->blocks[A]), ROWS(x->blocks[T]), MATRIX(x->blocks[A]),
          MATRIX(x->blocks[T]), work.address, &info);
    free_host_workspace(&work);
    return info;
}

static const struct routine GEQRT = {
    OPERANDS({4, MODE_UPDATE, GENERAL, DATA}, {6, MODE_WRITE, GENERAL, DATA}),
    .list_phases = list_geqrt_phases, .build = build_geqrt_graph, .run_on_host = run_geqrt_on_host};

static bool is_valid_block_size(int64_t nb, int64_t reflector_count)
{
    return nb >= 1 && (nb <= reflector_count || reflector_count == 0);
}

int check_geqrt(struct call *call, int64_t m, int64_t n, int64_t nb, void *a, int64_t lda, void *t,
                int64_t ldt)
{
    bind_routine(call, &GEQRT);
    if (m < 0)
        return -1;
    if (n < 0)
        return -2;
    if (!is_valid_block_size(nb, min64(m, n)))
        return -3;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -5;
    if (!bind_matrix(call, T, t, nb, min64(m, n), ldt))
        return -7;
    return check_arrays(call, A);
}

static int list_gemqrt_phases(const struct call *x, struct phase *phases)
{
    *phases = make_reflection_phase(x->blocks[C], x->side, x->blocks[T].cols);
    return 1;
}

static void build_gemqrt_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_gemqrt(g, (x->transa != 'N') == (x->side == 'L'), v[A], v[T],
               view_from_left(x, v[C], true));
}

static int run_gemqrt_on_host(const struct call *x)
{
    static routine_cache cache;
    const struct block factors = x->blocks[T], X = x->blocks[C];
    if (factors.cols == 0)
        return 0;
    gemqrt_routine *const gemqrt = (gemqrt_routine *)find_library_routine(x, "gemqrt", cache);
    if (!gemqrt)
        return run_call_on_cores(x);
    struct workspace work;
    if (!allocate_host_workspace(&work, x->type, 1,
                                 factors.rows * (x->side == 'L' ? X.cols : X.rows)))
        return HYLA_ERROR_NO_MEMORY;
    int info = 0;
    gemqrt(&x->side, &x->transa, ROWS(X), COLS(X), COLS(factors), ROWS(factors),
           MATRIX(x->blocks[A]), MATRIX(factors), MATRIX(X), work.address, &info, 1, 1);
    free_host_workspace(&work);
    return info;
}

static const struct routine GEMQRT = {
    OPERANDS({7, MODE_READ, GENERAL, DATA}, {9, MODE_READ, GENERAL, DATA},
             {11, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_gemqrt_phases, .build = build_gemqrt_graph,
    .run_on_host = run_gemqrt_on_host};

int check_gemqrt(struct call *call, char side, char trans, int64_t m, int64_t n, int64_t k,
                 int64_t nb, const void *v, int64_t ldv, const void *t, int64_t ldt, void *c,
                 int64_t ldc)
{
    bind_routine(call, &GEMQRT);
    if (!parse_side_option(call, side))
        return -1;
    if (!parse_adjoint_option(call, trans))
        return -2;
    if (m < 0)
        return -3;
    if (n < 0)
        return -4;
    const int64_t order = call->side == 'L' ? m : n;
    if (k < 0 || k > order)
        return -5;
    if (!is_valid_block_size(nb, k))
        return -6;
    if (!bind_matrix(call, A, v, order, k, ldv))
        return -8;
    if (!bind_matrix(call, T, t, nb, k, ldt))
        return -10;
    if (!bind_matrix(call, C, c, m, n, ldc))
        return -12;
    return check_arrays(call, C);
}
