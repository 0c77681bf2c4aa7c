/* Hermitian eigenproblems: syev, syevd, syevr and syevx; sygv, sygvd and sygvx; and sygst. */
#include "src/routines/eigen.h"

#include "dag/algorithms/eigen/eigen.h"

static int64_t count_eigenvectors(const struct call *x)
{
    return get_eigen_options(x).has_vectors ? x->blocks[get_eigenvector_operand(x)].cols : 0;
}

/* The flop count is that of a one-stage reduction and its back-transformation. */
static int list_eigen_phases(const struct call *x, struct phase *phases)
{
    const int64_t order = x->blocks[A].rows, count = count_eigenvectors(x);
    const double n = (double)order, m = (double)count;
    phases[0] =
        make_phase(x->blocks[A], PHASE_INVERSE, FAMILY_GEQRF, 0,
                   n * n * (4 * n / 3 + 2 * m + (get_eigen_options(x).itype ? 4 * n / 3 + m : 0)));
    phases[1] = (struct phase){PHASE_TRIDIAGONAL, FAMILY_NONE, order, 0, count, .flops = 0};
    return 2;
}

void fill_isuppz_or_ifail(const struct call *x, struct block list)
{
    int *entries = list.buffer ? get_element_address(list, 0, 0) : NULL;
    for (int64_t i = 0; entries && i < list.rows; i++)
        entries[i] = get_eigen_options(x).driver == DRIVER_X ? 0
                     : i % 2                                 ? (int)x->blocks[A].rows
                                                             : 1;
}

static void build_eigen_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const struct eigenproblem problem = {
        get_eigen_options(x).itype,
        get_eigen_options(x).requested,
        view_as_lower(x, v[A], true),
        view_as_lower(x, v[B], true),
        v[W],
        get_eigen_options(x).has_vectors ? v[get_eigenvector_operand(x)] : (struct view){0}};
    if (problem.itype) /* m must be 0 if B is not positive definite */
        store_count(g, v[M], 0);
    const int64_t count = dag_syevx(g, &problem);
    store_count(g, v[M], count);
    fill_isuppz_or_ifail(x, graph_acquire(g, v[INDEX_LIST], MODE_WRITE));
}

static int64_t get_eigen_workspace(const struct call *x)
{
    const int64_t n = min64(x->blocks[A].rows, INT_MAX / 2);
    const bool is_complex_name = get_eigen_options(x).has_rwork, is_trivial = n <= 1;
    switch (get_eigen_options(x).driver) {
    case DRIVER_PLAIN:
        return is_complex_name ? 2 * n - 1 : 3 * n - 1;
    case DRIVER_D:
        if (get_eigen_options(x).has_vectors && !is_trivial)
            return is_complex_name ? 2 * n + n * n : 1 + 6 * n + 2 * n * n;
        return is_trivial ? 1 : is_complex_name ? n + 1 : 2 * n + 1;
    case DRIVER_R:
        return is_complex_name ? 2 * n : 26 * n;
    case DRIVER_X:
        break;
    }
    return is_trivial && !get_eigen_options(x).itype ? 1 : is_complex_name ? 2 * n : 8 * n;
}

static int64_t get_eigen_other_workspace(const struct call *x, bool integers)
{
    const int64_t n = min64(x->blocks[A].rows, INT_MAX / 2);
    if (get_eigen_options(x).driver == DRIVER_R)
        return integers ? 10 * n : 24 * n;
    if (get_eigen_options(x).has_vectors && n > 1)
        return integers ? 3 + 5 * n : 1 + 5 * n + 2 * n * n;
    return integers ? 1 : n;
}

/* Counts the reduced matrix; a permuted copy, or 1.5 matrices of workspace for the vectors; and the
   standard form of a generalized problem. */
static double get_eigen_temporary_bytes(const struct call *x)
{
    return ((get_eigen_options(x).has_vectors ? 2.5 : 2) + (get_eigen_options(x).itype != 0)) *
           get_operand_bytes(x->blocks[A]);
}

/* Each check sets the operands of its driver, and their argument positions. */
static const struct routine EIGEN = {.operand_count = INDEX_LIST + 1,
                                     .can_fail = true,
                                     .list_phases = list_eigen_phases,
                                     .build = build_eigen_graph,
                                     .run_on_host = run_eigen_on_host,
                                     .get_min_lwork = get_eigen_workspace,
                                     .get_min_aux_workspace = get_eigen_other_workspace,
                                     .get_temporary_bytes = get_eigen_temporary_bytes,
                                     .is_data_dependent = true,
                                     .may_offload_inner_calls = true};

/* The arguments of any driver. */
struct driver_arguments {
    enum driver driver;
    bool has_rwork, is_generalized;
    int64_t itype;
    char jobz, range, uplo;
    int64_t n;
    void *a, *b;
    int64_t lda, ldb;
    double vl, vu, abstol;
    int64_t il, iu;
    int *m;
    void *w, *z;
    int64_t ldz;
    int *list;
};

/* Checks the arguments from vl on. vl is argument position + 1. */
static int check_subset(struct call *call, const struct driver_arguments *x, int position)
{
    const struct eigen_options options = get_eigen_options(call);
    const char range = options.requested.range;
    const int64_t n = x->n;
    if (range == 'V' && n > 0 && !(x->vl < x->vu))
        return -(position + 2);
    if (range == 'I' && (x->il < 1 || x->il > max64(1, n)))
        return -(position + 3);
    if (range == 'I' && (x->iu < min64(n, x->il) || x->iu > n))
        return -(position + 4);
    const int64_t max_count = range == 'I' ? x->iu - x->il + 1 : n;
    const bool vectors = options.has_vectors;
    if (!bind_matrix(call, Z, x->z, vectors ? n : 0, vectors ? max_count : 0, x->ldz))
        return -(position + 9);
    /* LAPACK fills isuppz only for the whole spectrum, and programs size it accordingly. */
    const int64_t list_length = x->driver == DRIVER_X            ? n
                                : range != 'V' && max_count == n ? 2 * n
                                                                 : 0;
    bind_vector(call, M, TYPE_INT, x->m, 1);
    bind_vector(call, W, get_real_type(call->type), x->w, max_count);
    bind_vector(call, INDEX_LIST, TYPE_INT, x->list, vectors ? list_length : 0);
    set_operand_use(call, M, position + 6, MODE_WRITE, VECTOR);
    set_operand_use(call, W, position + 7, MODE_WRITE, VECTOR);
    set_operand_use(call, Z, position + 8, MODE_WRITE, GENERAL);
    set_operand_use(call, INDEX_LIST, position + 10, MODE_WRITE, VECTOR);
    return check_arrays(call, M);
}

static int check_driver(struct call *call, const struct driver_arguments *x)
{
    const bool supports_subsets = x->driver >= DRIVER_R;
    const char jobz = to_upper_option(x->jobz),
               range = (char)(supports_subsets ? to_upper_option(x->range) : 'A');
    int position = 0; /* of the last argument that has been checked */
    bind_routine(call, &EIGEN);
    for (int i = 0; i < call->operand_count; i++)
        call->blocks[i] = make_block(call->type, NULL, 0, 0, 1);
    set_eigen_options(call, (struct eigen_options){x->driver,
                                                   x->has_rwork,
                                                   jobz == 'V',
                                                   (int)x->itype,
                                                   {range, x->vl, x->vu, x->il, x->iu},
                                                   x->abstol});
    if (x->is_generalized && (position++, x->itype < 1 || x->itype > 3))
        return -position;
    if (position++, jobz != 'N' && jobz != 'V')
        return -position;
    if (supports_subsets && (position++, range != 'A' && range != 'V' && range != 'I'))
        return -position;
    if (position++, !parse_uplo_option(call, x->uplo))
        return -position;
    if (position++, x->n < 0)
        return -position;
    set_operand_use(call, A, position + 1,
                    jobz == 'V' && !supports_subsets ? MODE_UPDATE : MODE_READ, TRIANGLE_TO_FULL);
    if (position += 2, !bind_matrix(call, A, x->a, x->n, x->n, x->lda))
        return -position;
    if (x->is_generalized) {
        set_operand_use(call, B, position + 1, MODE_UPDATE, TRIANGLE);
        if (position += 2, !bind_matrix(call, B, x->b, x->n, x->n, x->ldb))
            return -position;
    }
    if (supports_subsets)
        return check_subset(call, x, position);
    bind_vector(call, W, get_real_type(call->type), x->w, x->n);
    set_operand_use(call, W, position + 1, MODE_WRITE, VECTOR);
    return check_arrays(call, A);
}

/* Defines the checks for the sy and he names of a driver. */
#define DEFINE_CHECK(name, signature, ...)                                                         \
    int check_##name(CHECK_PARAMETERS(signature))                                                  \
    {                                                                                              \
        return check_driver(call, &(struct driver_arguments){__VA_ARGS__});                        \
    }
#define DEFINE_CHECKS(end, signature, ...)                                                         \
    DEFINE_CHECK(sy##end, signature, __VA_ARGS__)                                                  \
    DEFINE_CHECK(he##end, signature, __VA_ARGS__, .has_rwork = true)

#define STANDARD .jobz = jobz, .uplo = uplo, .n = n, .a = a, .lda = lda, .w = w
#define GENERALIZED STANDARD, .is_generalized = true, .itype = itype, .b = b, .ldb = ldb
#define SUBSET                                                                                     \
    .range = range, .vl = vl, .vu = vu, .il = il, .iu = iu, .abstol = abstol, .m = m, .z = z,      \
    .ldz = ldz

// NOLINTBEGIN(readability-non-const-parameter)
DEFINE_CHECKS(ev, HYLA_ARGS_syev, DRIVER_PLAIN, STANDARD)
DEFINE_CHECKS(evd, HYLA_ARGS_syev, DRIVER_D, STANDARD)
DEFINE_CHECKS(evr, HYLA_ARGS_syevr, DRIVER_R, STANDARD, SUBSET, .list = isuppz)
DEFINE_CHECKS(evx, HYLA_ARGS_syevx, DRIVER_X, STANDARD, SUBSET, .list = ifail)
DEFINE_CHECKS(gv, HYLA_ARGS_sygv, DRIVER_PLAIN, GENERALIZED)
DEFINE_CHECKS(gvd, HYLA_ARGS_sygv, DRIVER_D, GENERALIZED)
DEFINE_CHECKS(gvx, HYLA_ARGS_sygvx, DRIVER_X, GENERALIZED, SUBSET, .list = ifail)
// NOLINTEND(readability-non-const-parameter)

static int list_sygst_phases(const struct call *x, struct phase *phases)
{
    *phases = make_solve_phase(x->blocks[A], x->blocks[A].rows, 1);
    return 1;
}

static void build_sygst_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_sygst(g, get_eigen_options(x).itype, view_as_lower(x, v[A], true),
              view_as_lower(x, v[B], true));
}

static double get_sygst_temporary_bytes(const struct call *x)
{
    return get_operand_bytes(x->blocks[A]);
}

static const struct routine SYGST = {
    OPERANDS({4, MODE_UPDATE, TRIANGLE, DATA}, {6, MODE_READ, TRIANGLE, DATA}),
    .list_phases = list_sygst_phases,
    .build = build_sygst_graph,
    .run_on_host = run_sygst_on_host,
    .get_temporary_bytes = get_sygst_temporary_bytes,
    .is_data_dependent = true,
    .may_offload_inner_calls = true};

int check_sygst(struct call *call, int64_t itype, char uplo, int64_t n, void *a, int64_t lda,
                const void *b, int64_t ldb)
{
    bind_routine(call, &SYGST);
    if (itype < 1 || itype > 3)
        return -1;
    if (!parse_uplo_option(call, uplo))
        return -2;
    if (n < 0)
        return -3;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -5;
    if (!bind_matrix(call, B, b, n, n, ldb))
        return -7;
    set_eigen_options(call, (struct eigen_options){.itype = (int)itype});
    return check_arrays(call, A);
}

int check_hegst(struct call *call, int64_t itype, char uplo, int64_t n, void *a, int64_t lda,
                const void *b, int64_t ldb)
{
    return check_sygst(call, itype, uplo, n, a, lda, b, ldb);
}
