/* Norms: lange, lansy and lanhe. */
#include "src/routines/common.h"

enum { A, VALUE };

static int list_norm_phases(const struct call *x, struct phase *phases)
{
    *phases = make_pass_phase(x, A, 1);
    return 1;
}

static void build_lange_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_compute_norm(g, x->norm, SYMMETRY_NONE, apply_trans_option(x->transa, v[A]), v[VALUE]);
}

#define NORM_PARAMETERS                                                                            \
    char_arg norm, input_arg m_or_uplo, int_arg n, input_arg a, int_arg lda, void *work, size_t,   \
        size_t
typedef float single_norm_routine(NORM_PARAMETERS);
typedef double double_norm_routine(NORM_PARAMETERS);

/* Some versions of LAPACK's lassq are inaccurate near overflow and underflow, so only a moderate
   result is used. */
static int run_small_norm(const struct call *x)
{
    static const char *const STEMS[] = {"lange", "lansy", "lanhe"};
    static routine_cache caches[3];
    const int variant = x->uses[A].storage == GENERAL ? 0 : 1 + x->hermitian;
    void *const routine = find_library_routine(x, STEMS[variant], caches[variant]);
    const struct block X = x->blocks[A];
    struct workspace work;
    if (!routine || x->transa != 'N' || !allocate_host_workspace(&work, x->type, X.rows, 0))
        return run_call_on_cores(x);
    const int m = (int)X.rows;
    const void *second = variant == 0 ? (const void *)&m : &x->uplo;
    const double value = is_single(x->type)
                             ? ((single_norm_routine *)routine)(&x->norm, second, COLS(X),
                                                                MATRIX(X), work.address, 1, 1)
                             : ((double_norm_routine *)routine)(&x->norm, second, COLS(X),
                                                                MATRIX(X), work.address, 1, 1);
    free_host_workspace(&work);
    if (!is_moderate_magnitude(x->type, value))
        return run_call_on_cores(x);
    put_element(x->blocks[VALUE], 0, 0, make_real_scalar(value));
    return 0;
}

static const struct routine LANGE = {
    OPERANDS({4, MODE_READ, GENERAL, DATA}, {6, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_norm_phases, .build = build_lange_graph,
    .run_small_on_host = run_small_norm, .transpose = set_adjoint_transa};

static void build_lansy_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_compute_norm(g, x->norm, x->hermitian ? SYMMETRY_HERMITIAN : SYMMETRY_SYMMETRIC,
                     select_triangle(x, v[A]), v[VALUE]);
}

static const struct routine LANSY = {
    OPERANDS({4, MODE_READ, TRIANGLE, DATA}, {6, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_norm_phases, .build = build_lansy_graph,
    .run_small_on_host = run_small_norm, .transpose = transpose_no_op};

/* Checks the arguments from the third on. */
static int check_matrix(struct call *call, int64_t m, int64_t n, const void *a, int64_t lda,
                        void *value)
{
    if (n < 0)
        return -3;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -5;
    bind_vector(call, VALUE, get_real_type(call->type), value, 1);
    return check_arrays(call, VALUE);
}

int check_lange(struct call *call, char norm, int64_t m, int64_t n, const void *a, int64_t lda,
                void *value)
{
    bind_routine(call, &LANGE);
    if (!parse_norm_option(call, norm, "M1IF"))
        return -1;
    return m < 0 ? -2 : check_matrix(call, m, n, a, lda, value);
}

int check_lansy(struct call *call, char norm, char uplo, int64_t n, const void *a, int64_t lda,
                void *value)
{
    bind_routine(call, &LANSY);
    if (!parse_norm_option(call, norm, "M1IF"))
        return -1;
    return parse_uplo_option(call, uplo) ? check_matrix(call, n, n, a, lda, value) : -2;
}

int check_lanhe(struct call *call, char norm, char uplo, int64_t n, const void *a, int64_t lda,
                void *value)
{
    call->hermitian = is_complex(call->type);
    return check_lansy(call, norm, uplo, n, a, lda, value);
}
