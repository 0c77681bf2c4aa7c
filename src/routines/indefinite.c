/* Symmetric and Hermitian indefinite systems: sytrf, sytrs, sysv and sytri, and their Hermitian
   forms. */
#include "dag/algorithms/indefinite.h"

#include "src/routines/indefinite.h"

static struct indefinite_system make_indefinite_system(const struct view *v, const struct call *x)
{
    return (struct indefinite_system){x->hermitian, select_triangle(x, v[A]), v[PIVOTS],
                                      -x->uses[PIVOTS].position};
}

/* A panel takes about as long as LU's. */
static int list_sytrf_phases(const struct call *x, struct phase *phases)
{
    const struct block X = x->blocks[A];
    *phases =
        make_phase(X, PHASE_INVERSE, FAMILY_GETRF, 0, count_block_elements(X) * (double)X.rows / 3);
    return x->operand_count > B ? append_solve_phases(phases, x->blocks[B]) : 1;
}

static void build_sytrf_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const struct indefinite_system system = make_indefinite_system(v, x);
    if (dag_sytrf(g, &system) == 0 && x->operand_count > B)
        dag_sytrs(g, &system, v[B]);
}

static int64_t get_unit_workspace(const struct call *x)
{
    (void)x;
    return 1;
}

/* Counts the matrix that is factored or the unpacked factors, and an inverse. */
static double get_indefinite_temporary_bytes(const struct call *x)
{
    return 2 * get_operand_bytes(x->blocks[A]);
}

#define INDEFINITE_FIELDS                                                                          \
    .can_fail = true, .get_temporary_bytes = get_indefinite_temporary_bytes,                       \
    .is_data_dependent = true, .may_offload_inner_calls = true
#define FACTORIZATION_FIELDS                                                                       \
    .list_phases = list_sytrf_phases, .build = build_sytrf_graph,                                  \
    .run_on_host = run_sytrf_on_host, .get_min_lwork = get_unit_workspace,                         \
    .uses_reduced_workspace = true

static const struct routine SYTRF = {
    OPERANDS({3, MODE_UPDATE, TRIANGLE, DATA}, {5, MODE_WRITE, VECTOR, BLOCK_PIVOTS}),
    INDEFINITE_FIELDS, FACTORIZATION_FIELDS};
static const struct routine SYSV = {OPERANDS({4, MODE_UPDATE, TRIANGLE, DATA},
                                             {6, MODE_WRITE, VECTOR, BLOCK_PIVOTS},
                                             {7, MODE_UPDATE, GENERAL, DATA}),
                                    INDEFINITE_FIELDS, FACTORIZATION_FIELDS};

static int list_sytrs_phases(const struct call *x, struct phase *phases)
{
    *phases = make_solve_phase(x->blocks[B], x->blocks[A].rows, 2);
    return 1;
}

static void build_sytrs_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const struct indefinite_system system = make_indefinite_system(v, x);
    dag_sytrs(g, &system, v[B]);
}

static const struct routine SYTRS = {
    OPERANDS({4, MODE_READ, TRIANGLE, DATA}, {6, MODE_READ, VECTOR, BLOCK_PIVOTS},
             {7, MODE_UPDATE, GENERAL, DATA}),
    INDEFINITE_FIELDS, .list_phases = list_sytrs_phases, .build = build_sytrs_graph,
    .run_small_on_host = run_small_sytrs};

static int list_sytri_phases(const struct call *x, struct phase *phases)
{
    *phases = make_solve_phase(x->blocks[A], x->blocks[A].rows, 2.0 / 3);
    return 1;
}

static void build_sytri_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const struct indefinite_system system = make_indefinite_system(v, x);
    dag_sytri(g, &system);
}

static const struct routine SYTRI = {
    OPERANDS({3, MODE_UPDATE, TRIANGLE, DATA}, {5, MODE_READ, VECTOR, BLOCK_PIVOTS}),
    INDEFINITE_FIELDS, .list_phases = list_sytri_phases, .build = build_sytri_graph,
    .run_small_on_host = run_small_sytri};

struct right_hand_sides {
    int64_t count;
    void *b;
    int64_t ld;
};

/* In a routine with right-hand sides, nrhs is argument 3, before A. */
static int check_system(struct call *call, const struct routine *routine, char uplo, int64_t n,
                        const void *a, int64_t lda, const int *ipiv, struct right_hand_sides rhs)
{
    bind_routine(call, routine);
    if (!parse_uplo_option(call, uplo))
        return -1;
    if (n < 0)
        return -2;
    if (rhs.count < 0)
        return -3;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -(call->uses[A].position + 1);
    bind_vector(call, PIVOTS, TYPE_INT, ipiv, n);
    if (call->operand_count > B && !bind_matrix(call, B, rhs.b, n, rhs.count, rhs.ld))
        return -8;
    return check_arrays(call, routine == &SYTRS ? B : A);
}

/* Defines the checks for the sy and he names of a routine. */
#define DEFINE_CHECK(name, is_hermitian, signature, routine, ...)                                  \
    int check_##name(CHECK_PARAMETERS(signature))                                                  \
    {                                                                                              \
        call->hermitian = (is_hermitian) && is_complex(call->type);                                \
        return check_system(call, &(routine), uplo, n, a, lda, ipiv,                               \
                            (struct right_hand_sides){__VA_ARGS__});                               \
    }
#define DEFINE_CHECKS(end, ...)                                                                    \
    DEFINE_CHECK(sy##end, false, __VA_ARGS__) DEFINE_CHECK(he##end, true, __VA_ARGS__)

// NOLINTBEGIN(readability-non-const-parameter)
DEFINE_CHECKS(trf, HYLA_ARGS_sytrf, SYTRF, 0)
DEFINE_CHECKS(trs, HYLA_ARGS_sytrs, SYTRS, nrhs, b, ldb)
DEFINE_CHECKS(sv, HYLA_ARGS_sysv, SYSV, nrhs, b, ldb)
DEFINE_CHECKS(tri, HYLA_ARGS_sytri, SYTRI, 0)
// NOLINTEND(readability-non-const-parameter)
