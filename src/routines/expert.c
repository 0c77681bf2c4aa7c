/* The expert drivers gesvx and posvx. */
#include "dag/algorithms/expert.h"

#include "src/routines/common.h"

/* In posvx, R is the argument s, and P, C and PIVOT_GROWTH are empty. */
enum { A, AF, P, R, C, B, X, RCOND, FERR, BERR, PIVOT_GROWTH };

/* The solves of a typical call: the solution, one correction, and those of the error bounds. */
enum { TYPICAL_SOLVE_COUNT = 7 };

struct expert_options {
    char fact;
    struct equilibration equed_on_entry;
    char *equed; /* the caller's argument, which is always in host memory */
};
DEFINE_CALL_OPTIONS(expert_options)

static bool is_definite(const struct call *x)
{
    return x->uses[A].storage == TRIANGLE;
}

static int list_expert_phases(const struct call *x, struct phase *phases)
{
    const double n = (double)x->blocks[A].rows;
    if (get_expert_options(x).fact == 'F') {
        *phases = x->blocks[X].cols > 0
                      ? make_solve_phase(x->blocks[X], x->blocks[A].rows, 2 * TYPICAL_SOLVE_COUNT)
                      : make_pass_phase(x, A, TYPICAL_SOLVE_COUNT);
        return 1;
    }
    phases[0] = is_definite(x)
                    ? make_phase(x->blocks[A], PHASE_PANELS, FAMILY_POTRF, 0, n * n * n / 3)
                    : make_phase(x->blocks[A], PHASE_PANELS, FAMILY_GETRF, 0, 2 * n * n * n / 3);
    phases[1] = phases[2] = make_solve_phase(x->blocks[X], x->blocks[A].rows, TYPICAL_SOLVE_COUNT);
    return x->blocks[X].cols > 0 ? 3 : 1;
}

static void build_expert_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const struct expert_options options = get_expert_options(x);
    const bool definite = is_definite(x);
    const struct equilibration equed = dag_solve_expert(
        g, &(struct expert_system){options.fact, x->transa, options.equed_on_entry,
                                   definite ? view_as_lower(x, v[A], true) : v[A],
                                   definite ? view_as_lower(x, v[AF], true) : v[AF], v[P], v[R],
                                   v[definite ? R : C], v[B], v[X], v[RCOND], v[FERR], v[BERR],
                                   v[PIVOT_GROWTH], -x->uses[R].position, -x->uses[C].position});
    if (options.fact != 'F')
        *options.equed = (definite ? "NNNY" : "NRCB")[equed.scales_rows + 2 * equed.scales_columns];
}

#define SYSTEM_PARAMETERS                                                                          \
    char_arg fact, char_arg trans_or_uplo, int_arg n, int_arg nrhs, void *a, int_arg lda,          \
        void *af, int_arg ldaf
#define SOLUTION_PARAMETERS                                                                        \
    void *b, int_arg ldb, void *x, int_arg ldx, void *rcond, void *ferr, void *berr, void *work,   \
        void *more_work, int *info, size_t, size_t, size_t
typedef void gesvx_routine(SYSTEM_PARAMETERS, int *ipiv, char *equed, void *r, void *c,
                           SOLUTION_PARAMETERS);
typedef void posvx_routine(SYSTEM_PARAMETERS, char *equed, void *s, SOLUTION_PARAMETERS);

/* Returns whether the library's driver would neither call xerbla nor meet a subnormal pivot. */
static bool is_safe_for_library(const struct call *x)
{
    if (get_expert_options(x).fact != 'F')
        return is_moderate_operand(x, A) && (is_definite(x) || !has_tiny_entry(x->blocks[A]));
    for (const struct block *scales = &x->blocks[R]; scales <= &x->blocks[C]; scales++)
        for (int64_t i = 0; i < scales->rows; i++)
            if (!isgreater(get_element(*scales, i, 0).re, 0))
                return false;
    return is_moderate_operand(x, A) && is_moderate_operand(x, AF) &&
           has_safe_diagonal((struct triangle){.diag = 'N', .A = x->blocks[AF]});
}

/* The library solves in a padded copy of X, since it may read past the end of a column. */
static int run_small_expert(const struct call *x)
{
    static routine_cache caches[2];
    const bool definite = is_definite(x);
    void *const routine = find_library_routine(x, definite ? "posvx" : "gesvx", caches[definite]);
    const struct block *v = x->blocks;
    const int64_t n = v[A].rows;
    struct workspace work;
    if (!routine || !is_safe_for_library(x) ||
        !allocate_host_workspace(&work, x->type, 6 * n, n * v[X].cols))
        return run_call_on_cores(x);
    const struct expert_options options = get_expert_options(x);
    const struct block solution = {x->type, work.address, 6 * n, n, v[X].cols, n};
    void *more_work = (char *)work.address + 4 * n * get_element_size(x->type);
    int info = 0;
#define SYSTEM ROWS(v[A]), COLS(v[X]), MATRIX(v[A]), MATRIX(v[AF])
#define SOLUTION                                                                                   \
    MATRIX(v[B]), MATRIX(solution), v[RCOND].buffer, v[FERR].buffer, v[BERR].buffer, work.address, \
        more_work, &info, 1, 1, 1
    if (definite)
        ((posvx_routine *)routine)(&options.fact, &x->uplo, SYSTEM, options.equed, v[R].buffer,
                                   SOLUTION);
    else
        ((gesvx_routine *)routine)(&options.fact, &x->transa, SYSTEM, v[P].buffer, options.equed,
                                   v[R].buffer, v[C].buffer, SOLUTION);
#undef SYSTEM
#undef SOLUTION
    host_copy(make_block(v[RCOND].type, is_complex(x->type) ? more_work : work.address,
                         v[PIVOT_GROWTH].rows, 1, 1),
              v[PIVOT_GROWTH], make_full_band());
    if (info == 0 || info > n)
        host_copy(solution, v[X], make_full_band());
    free_host_workspace(&work);
    return info;
}

#define EXPERT_FIELDS                                                                              \
    .can_fail = true, .list_phases = list_expert_phases, .build = build_expert_graph,              \
    .run_small_on_host = run_small_expert, .is_data_dependent = true, .is_unpredictable = true,    \
    .may_offload_inner_calls = true

/* The modes are those of fact = 'E'. */
static const struct routine GESVX = {
    OPERANDS({5, MODE_UPDATE, GENERAL, DATA}, {7, MODE_WRITE, GENERAL, DATA},
             {9, MODE_WRITE, VECTOR, ROW_PIVOTS}, {11, MODE_WRITE, VECTOR, DATA},
             {12, MODE_WRITE, VECTOR, DATA}, {13, MODE_UPDATE, GENERAL, DATA},
             {15, MODE_WRITE, GENERAL, DATA}, {17, MODE_WRITE, VECTOR, DATA},
             {18, MODE_WRITE, VECTOR, DATA}, {19, MODE_WRITE, VECTOR, DATA},
             {20, MODE_WRITE, VECTOR, DATA}),
    EXPERT_FIELDS};
static const struct routine POSVX = {
    OPERANDS({5, MODE_UPDATE, TRIANGLE, DATA}, {7, MODE_WRITE, TRIANGLE, DATA},
             {0, 0, VECTOR, DATA}, {10, MODE_WRITE, VECTOR, DATA}, {0, 0, VECTOR, DATA},
             {11, MODE_UPDATE, GENERAL, DATA}, {13, MODE_WRITE, GENERAL, DATA},
             {15, MODE_WRITE, VECTOR, DATA}, {16, MODE_WRITE, VECTOR, DATA},
             {17, MODE_WRITE, VECTOR, DATA}, {0, 0, VECTOR, DATA}),
    EXPERT_FIELDS};

/* The arguments of either driver, except the second. */
struct expert_arguments {
    char fact;
    int64_t n, nrhs, lda, ldaf, ldb, ldx;
    void *a, *af, *ipiv, *r, *c, *b, *x, *rcond, *ferr, *berr, *rpivot;
    char *equed;
};

/* Sets the call's options. Returns whether `equed` is valid. */
static bool parse_equed_option(struct call *call, char fact, char *equed)
{
    if (!equed)
        return false;
    if (fact != 'F')
        *equed = 'N';
    const char option = to_upper_option(*equed), both = is_definite(call) ? 'Y' : 'B';
    set_expert_options(
        call, (struct expert_options){
                  fact, {option == 'R' || option == both, option == 'C' || option == both}, equed});
    return option == 'N' || option == both ||
           (!is_definite(call) && (option == 'R' || option == 'C'));
}

/* Binds the vectors, and reduces the modes to those that fact and equed need. */
static void bind_vectors(struct call *call, const struct expert_arguments *x)
{
    const struct expert_options options = get_expert_options(call);
    const enum type real = get_real_type(call->type);
    const bool is_general = !is_definite(call),
               has_r = options.fact == 'E' || options.equed_on_entry.scales_rows,
               has_c = options.fact == 'E' || options.equed_on_entry.scales_columns;
    bind_vector(call, P, TYPE_INT, x->ipiv, is_general ? x->n : 0);
    bind_vector(call, R, real, x->r, has_r ? x->n : 0);
    bind_vector(call, C, real, x->c, has_c && is_general ? x->n : 0);
    bind_vector(call, RCOND, real, x->rcond, 1);
    bind_vector(call, FERR, real, x->ferr, x->nrhs);
    bind_vector(call, BERR, real, x->berr, x->nrhs);
    bind_vector(call, PIVOT_GROWTH, real, x->rpivot, is_general);
    if (options.fact != 'E')
        call->uses[A].mode = MODE_READ;
    if (options.fact == 'F')
        call->uses[AF].mode = call->uses[P].mode = call->uses[R].mode = call->uses[C].mode =
            MODE_READ;
    if (!(call->transa == 'N' ? has_r : has_c))
        call->uses[B].mode = MODE_READ;
}

/* The algorithm validates the given scale factors, which may be on a device. */
static int check_expert_driver(struct call *call, bool is_second_valid,
                               const struct expert_arguments *x)
{
    const char fact = to_upper_option(x->fact);
    if (fact != 'N' && fact != 'E' && fact != 'F')
        return -1;
    if (!is_second_valid)
        return -2;
    if (x->n < 0)
        return -3;
    if (x->nrhs < 0)
        return -4;
    if (!bind_matrix(call, A, x->a, x->n, x->n, x->lda))
        return -6;
    if (!bind_matrix(call, AF, x->af, x->n, x->n, x->ldaf))
        return -8;
    if (!parse_equed_option(call, fact, x->equed))
        return -(call->uses[R].position - 1);
    if (!bind_matrix(call, B, x->b, x->n, x->nrhs, x->ldb))
        return -(call->uses[B].position + 1);
    if (!bind_matrix(call, X, x->x, x->n, x->nrhs, x->ldx))
        return -(call->uses[X].position + 1);
    bind_vectors(call, x);
    const int info = check_arrays(call, RCOND);
    return info == 0 && x->n >= INT_MAX ? HYLA_ERROR_TOO_LARGE : info;
}

// NOLINTBEGIN(readability-non-const-parameter)
int check_gesvx(struct call *call, char fact, char trans, int64_t n, int64_t nrhs, void *a,
                int64_t lda, void *af, int64_t ldaf, int *ipiv, char *equed, void *r, void *c,
                void *b, int64_t ldb, void *x, int64_t ldx, void *rcond, void *ferr, void *berr,
                void *rpivot)
{
    bind_routine(call, &GESVX);
    return check_expert_driver(call, parse_trans_option(&call->transa, trans, call->type),
                               &(struct expert_arguments){fact, n, nrhs, lda, ldaf, ldb, ldx, a, af,
                                                          ipiv, r, c, b, x, rcond, ferr, berr,
                                                          rpivot, equed});
}

int check_posvx(struct call *call, char fact, char uplo, int64_t n, int64_t nrhs, void *a,
                int64_t lda, void *af, int64_t ldaf, char *equed, void *s, void *b, int64_t ldb,
                void *x, int64_t ldx, void *rcond, void *ferr, void *berr)
{
    bind_routine(call, &POSVX);
    return check_expert_driver(call, parse_uplo_option(call, uplo),
                               &(struct expert_arguments){fact, n, nrhs, lda, ldaf, ldb, ldx, a, af,
                                                          NULL, s, NULL, b, x, rcond, ferr, berr,
                                                          NULL, equed});
}
// NOLINTEND(readability-non-const-parameter)
