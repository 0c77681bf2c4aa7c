/* The LU routines: getrf, getrs, gesv, getri, and Linpack's solve. */
#include "dag/algorithms/grid/algorithms.h"
#include "src/routines/common.h"

enum { A, P, B };

enum { GETRI_BLOCK_WIDTH = 64 /* LAPACK's block width for getri */, SMALL_SYSTEM_ORDER = 512 };

static inline int check_lu_arrays(struct call *call, int main_operand)
{
    const int info = check_arrays(call, main_operand);
    return !call->is_empty && call->blocks[A].rows > INT_MAX ? HYLA_ERROR_TOO_LARGE : info;
}

static inline int list_getrf_phases(const struct call *x, struct phase *phases)
{
    const struct block LU = x->blocks[A];
    *phases = make_phase(LU, PHASE_PANELS, FAMILY_GETRF, 0,
                         count_reflection_flops(LU, min64(LU.rows, LU.cols)) / 2);
    return 1;
}

static void build_getrf_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_getrf(g, v[A], v[P]);
}

static void build_getrf_on_grid(const struct grid *grid, const struct distributed_matrix *X,
                                const struct call *x)
{
    (void)x;
    grid_getrf(grid, X[A], X[P].local);
}

static int factor_in_library(const struct call *x)
{
    int info = 0;
    host_library[x->type].getrf(ROWS(x->blocks[A]), COLS(x->blocks[A]), MATRIX(x->blocks[A]),
                                get_block_address(x->blocks[P]), &info);
    return info;
}

/* On a subnormal pivot OpenBLAS returns wrong factors with info = 0, and Hyla's panels do not. */
static int run_getrf_on_host(const struct call *x)
{
    return has_tiny_entry(x->blocks[A]) ? run_call_on_cores(x) : factor_in_library(x);
}

static const struct routine GETRF = {
    OPERANDS({3, MODE_UPDATE, GENERAL, DATA}, {5, MODE_WRITE, VECTOR, ROW_PIVOTS}),
    .list_phases = list_getrf_phases,
    .build = build_getrf_graph,
    .run_on_host = run_getrf_on_host,
    .can_fail = true,
    .build_on_grid = build_getrf_on_grid};

int check_getrf(struct call *call, int64_t m, int64_t n, void *a, int64_t lda, int *ipiv)
{
    bind_routine(call, &GETRF);
    if (m < 0)
        return -1;
    if (n < 0)
        return -2;
    if (!bind_matrix(call, A, a, m, n, lda))
        return -4;
    bind_vector(call, P, TYPE_INT, ipiv, min64(m, n));
    return check_lu_arrays(call, A);
}

static int list_getrs_phases(const struct call *x, struct phase *phases)
{
    *phases = make_solve_phase(x->blocks[B], x->blocks[A].rows, 2);
    return 1;
}

static void build_getrs_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_getrs(g, apply_trans_option(x->transa, v[A]), v[P], v[B]);
}

static int run_getrs_on_host(const struct call *x)
{
    const char trans = x->transa;
    int info = 0;
    if (!is_narrow_solve(x->blocks[A].rows, x->blocks[B].cols) && !is_unsafe_column(x->blocks[B]) &&
        has_safe_diagonal((struct triangle){.diag = 'N', .A = x->blocks[A]})) {
        host_library[x->type].getrs(&trans, ROWS(x->blocks[A]), COLS(x->blocks[B]),
                                    MATRIX(x->blocks[A]), get_block_address(x->blocks[P]),
                                    MATRIX(x->blocks[B]), &info, 1);
    } else if (trans == 'N') {
        host_swap('L', false, x->blocks[P], 0, x->blocks[B]);
        host_solve('L', 'N', 'U', x->blocks[A], x->blocks[B]);
        host_solve('U', 'N', 'N', x->blocks[A], x->blocks[B]);
    } else {
        host_solve('U', trans, 'N', x->blocks[A], x->blocks[B]);
        host_solve('L', trans, 'U', x->blocks[A], x->blocks[B]);
        host_swap('L', true, x->blocks[P], 0, x->blocks[B]);
    }
    return info;
}

static const struct routine GETRS = {OPERANDS({4, MODE_READ, GENERAL, DATA},
                                              {6, MODE_READ, VECTOR, ROW_PIVOTS},
                                              {7, MODE_UPDATE, GENERAL, DATA}),
                                     .list_phases = list_getrs_phases, .build = build_getrs_graph,
                                     .run_on_host = run_getrs_on_host, .can_fail = true};

int check_getrs(struct call *call, char trans, int64_t n, int64_t nrhs, const void *a, int64_t lda,
                const int *ipiv, void *b, int64_t ldb)
{
    bind_routine(call, &GETRS);
    if (!parse_trans_option(&call->transa, trans, call->type))
        return -1;
    if (n < 0)
        return -2;
    if (nrhs < 0)
        return -3;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -5;
    if (!bind_matrix(call, B, b, n, nrhs, ldb))
        return -8;
    bind_vector(call, P, TYPE_INT, ipiv, n);
    return check_lu_arrays(call, B);
}

static int list_gesv_phases(const struct call *x, struct phase *phases)
{
    list_getrf_phases(x, phases);
    return append_solve_phases(phases, x->blocks[B]);
}

static void build_gesv_graph(struct graph *g, const struct view *v, const struct call *x)
{
    build_getrf_graph(g, v, x);
    if (is_empty(v[B]))
        return;
    graph_add_info_barrier(g);
    build_getrs_graph(g, v, x);
}

/* OpenBLAS's gesv does not factor if there is no right-hand side. Some versions use one core when
   there are few right-hand sides, which is faster only for small matrices. */
static int run_gesv_on_host(const struct call *x)
{
    int info = 0;
    if (has_tiny_entry(x->blocks[A]))
        return run_call_on_cores(x);
    if (x->blocks[A].rows < SMALL_SYSTEM_ORDER && has_elements(&x->blocks[B]) &&
        !is_unsafe_column(x->blocks[B])) {
        host_library[x->type].gesv(ROWS(x->blocks[A]), COLS(x->blocks[B]), MATRIX(x->blocks[A]),
                                   get_block_address(x->blocks[P]), MATRIX(x->blocks[B]), &info);
        return info;
    }
    info = factor_in_library(x);
    return info != 0 || !has_elements(&x->blocks[B]) ? info : run_getrs_on_host(x);
}

static void build_gesv_on_grid(const struct grid *grid, const struct distributed_matrix *X,
                               const struct call *x)
{
    (void)x;
    grid_gesv(grid, X[A], X[P].local, X[B]);
}

static const struct routine GESV = {OPERANDS({3, MODE_UPDATE, GENERAL, DATA},
                                             {5, MODE_WRITE, VECTOR, ROW_PIVOTS},
                                             {6, MODE_UPDATE, GENERAL, DATA}),
                                    .list_phases = list_gesv_phases,
                                    .build = build_gesv_graph,
                                    .run_on_host = run_gesv_on_host,
                                    .can_fail = true,
                                    .build_on_grid = build_gesv_on_grid,
                                    .factorization = &GETRF};

int check_gesv(struct call *call, int64_t n, int64_t nrhs, void *a, int64_t lda, int *ipiv, void *b,
               int64_t ldb)
{
    bind_routine(call, &GESV);
    if (n < 0)
        return -1;
    if (nrhs < 0)
        return -2;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -4;
    if (!bind_matrix(call, B, b, n, nrhs, ldb))
        return -7;
    bind_vector(call, P, TYPE_INT, ipiv, n);
    return check_lu_arrays(call, A);
}

static int list_getri_phases(const struct call *x, struct phase *phases)
{
    const double n = (double)x->blocks[A].rows;
    *phases = make_phase(x->blocks[A], PHASE_INVERSE, FAMILY_GETRF, 0, 4 * n * n * n / 3);
    return 1;
}

static void build_getri_graph(struct graph *g, const struct view *v, const struct call *x)
{
    (void)x;
    dag_getri(g, v[A], v[P]);
}

static int run_getri_on_host(const struct call *x)
{
    const int64_t n = x->blocks[A].rows;
    struct workspace work;
    if (!allocate_host_workspace(&work, x->type, n > GETRI_BLOCK_WIDTH ? n * GETRI_BLOCK_WIDTH : n,
                                 0))
        return HYLA_ERROR_NO_MEMORY;
    int info = (int)host_find_zero(x->blocks[A]);
    if (info == 0)
        host_library[x->type].getri(ROWS(x->blocks[A]), MATRIX(x->blocks[A]),
                                    get_block_address(x->blocks[P]), work.address,
                                    &work.element_count, &info);
    free_host_workspace(&work);
    return info;
}

static int64_t get_getri_workspace(const struct call *x)
{
    return x->blocks[A].cols;
}

static const struct routine GETRI = {
    OPERANDS({2, MODE_UPDATE, GENERAL, DATA}, {4, MODE_READ, VECTOR, ROW_PIVOTS}),
    .list_phases = list_getri_phases,
    .build = build_getri_graph,
    .run_on_host = run_getri_on_host,
    .can_fail = true,
    .get_min_lwork = get_getri_workspace};

int check_getri(struct call *call, int64_t n, void *a, int64_t lda, const int *ipiv)
{
    bind_routine(call, &GETRI);
    if (n < 0)
        return -1;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -3;
    bind_vector(call, P, TYPE_INT, ipiv, n);
    return check_lu_arrays(call, A);
}

static void build_linpack_on_grid(const struct grid *grid, const struct distributed_matrix *X,
                                  const struct call *x)
{
    (void)x;
    grid_linpack(grid, X[A], X[P].local, X[B].local);
}

static const struct routine LINPACK = {
    OPERANDS({2, MODE_UPDATE, GENERAL, DATA}, {4, MODE_WRITE, VECTOR, ROW_PIVOTS},
             {5, MODE_WRITE, VECTOR, DATA}),
    .list_phases = list_gesv_phases, .can_fail = true, .build_on_grid = build_linpack_on_grid};

int check_linpack(struct call *call, int64_t n, void *ab, int64_t ld, int *ipiv, void *x)
{
    bind_routine(call, &LINPACK);
    call->blocks[A] = make_block(call->type, ab, n, n + 1, ld);
    bind_vector(call, P, TYPE_INT, ipiv, n);
    bind_vector(call, B, call->type, x, n);
    return n < 0 ? -1 : 0;
}
