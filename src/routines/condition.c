/* Condition estimates: gecon, pocon, sycon and trcon. The call's alpha is anorm. */
#include "src/routines/condition.h"
#include "dag/algorithms/indefinite.h"
#include "kernels/host/element.h"
#include "src/machine/backends.h"

/* The number of solves that lacn2 typically requests. */
enum { TYPICAL_SOLVE_COUNT = 5 };

static int list_gecon_phases(const struct call *x, struct phase *phases)
{
    *phases = make_pass_phase(x, A, TYPICAL_SOLVE_COUNT);
    return 1;
}

/* LAPACK's latdf, under tgsyl and tgsen, takes an approximate null vector from work(n + 1). */
static void build_gecon_graph(struct graph *g, const struct view *v, const struct call *x)
{
    char *null_vector = x->work ? (char *)x->work + v[A].rows * get_element_size(x->type) : NULL;
    dag_gecon(g, x->norm, apply_trans_option(x->transa, v[A]), x->alpha.re, v[RCOND], null_vector);
}

static const struct routine GECON = {
    OPERANDS({3, MODE_READ, GENERAL, DATA}, {6, MODE_WRITE, VECTOR, DATA}),
    .can_fail = true,
    .list_phases = list_gecon_phases,
    .build = build_gecon_graph,
    .run_small_on_host = run_small_gecon,
    .transpose = set_adjoint_transa,
    .is_data_dependent = true};

static int list_pocon_phases(const struct call *x, struct phase *phases)
{
    *phases = make_pass_phase(x, A, INT64_C(2) * TYPICAL_SOLVE_COUNT);
    return 1;
}

static void build_pocon_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_pocon(g, view_as_lower(x, v[A], true), x->alpha.re, v[RCOND]);
}

static const struct routine POCON = {
    OPERANDS({3, MODE_READ, TRIANGLE, DATA}, {6, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_pocon_phases,
    .build = build_pocon_graph,
    .run_small_on_host = run_small_pocon,
    .transpose = transpose_no_op,
    .is_data_dependent = true};

/* Checks the arguments from the second on, except sycon's pivots. anorm is the argument before
   rcond. */
static int check_factors(struct call *call, int64_t n, const void *a, int64_t lda, double anorm,
                         void *rcond)
{
    if (n < 0)
        return -2;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -4;
    bind_vector(call, RCOND, get_real_type(call->type), rcond, 1);
    /* A matrix with a NaN or an infinity has a non-finite anorm. LAPACK rejects it, but still sets
       rcond. */
    if (!isfinite(anorm) && rcond && !is_on_device(rcond))
        put_element(call->blocks[RCOND], 0, 0, make_real_scalar(isnan(anorm) ? NAN : 0));
    if (!isfinite(anorm) || anorm < 0)
        return -(call->uses[RCOND].position - 1);
    call->alpha = make_real_scalar(anorm);
    return check_arrays(call, RCOND);
}

int check_gecon(struct call *call, char norm, int64_t n, const void *a, int64_t lda, double anorm,
                void *rcond)
{
    bind_routine(call, &GECON);
    return parse_norm_option(call, norm, "1I") ? check_factors(call, n, a, lda, anorm, rcond) : -1;
}

int check_pocon(struct call *call, char uplo, int64_t n, const void *a, int64_t lda, double anorm,
                void *rcond)
{
    bind_routine(call, &POCON);
    return parse_uplo_option(call, uplo) ? check_factors(call, n, a, lda, anorm, rcond) : -1;
}

static void build_sycon_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_sycon(g,
              &(struct indefinite_system){x->hermitian, select_triangle(x, v[A]), v[PIVOTS],
                                          -x->uses[PIVOTS].position},
              x->alpha.re, v[RCOND]);
}

static double get_sycon_temporary_bytes(const struct call *x)
{
    return get_operand_bytes(x->blocks[A]);
}

static const struct routine SYCON = {OPERANDS({3, MODE_READ, TRIANGLE, DATA},
                                              {7, MODE_WRITE, VECTOR, DATA},
                                              {5, MODE_READ, VECTOR, BLOCK_PIVOTS}),
                                     .can_fail = true,
                                     .list_phases = list_pocon_phases,
                                     .build = build_sycon_graph,
                                     .run_small_on_host = run_small_sycon,
                                     .get_temporary_bytes = get_sycon_temporary_bytes,
                                     .is_data_dependent = true};

int check_sycon(struct call *call, char uplo, int64_t n, const void *a, int64_t lda,
                const int *ipiv, double anorm, void *rcond)
{
    bind_routine(call, &SYCON);
    bind_vector(call, PIVOTS, TYPE_INT, ipiv, n);
    return parse_uplo_option(call, uplo) ? check_factors(call, n, a, lda, anorm, rcond) : -1;
}

int check_hecon(struct call *call, char uplo, int64_t n, const void *a, int64_t lda,
                const int *ipiv, double anorm, void *rcond)
{
    call->hermitian = is_complex(call->type);
    return check_sycon(call, uplo, n, a, lda, ipiv, anorm, rcond);
}

/* One more pass computes the norm of the triangle. */
static int list_trcon_phases(const struct call *x, struct phase *phases)
{
    *phases = make_pass_phase(x, A, TYPICAL_SOLVE_COUNT + 1);
    return 1;
}

static void build_trcon_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_trcon(g, x->norm, apply_trans_option(x->transa, select_triangle(x, v[A])), v[RCOND]);
}

static const struct routine TRCON = {
    OPERANDS({5, MODE_READ, TRIANGLE, DATA}, {7, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_trcon_phases,
    .build = build_trcon_graph,
    .run_small_on_host = run_small_trcon,
    .transpose = set_adjoint_transa,
    .is_data_dependent = true};

int check_trcon(struct call *call, char norm, char uplo, char diag, int64_t n, const void *a,
                int64_t lda, void *rcond)
{
    bind_routine(call, &TRCON);
    if (!parse_norm_option(call, norm, "1I"))
        return -1;
    if (!parse_uplo_option(call, uplo))
        return -2;
    if (!parse_diag_option(call, diag))
        return -3;
    if (n < 0)
        return -4;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -6;
    bind_vector(call, RCOND, get_real_type(call->type), rcond, 1);
    return check_arrays(call, RCOND);
}
