/* The Cholesky routines: potrf, potrs and posv. */
#include "dag/algorithms/grid/algorithms.h"
#include "src/routines/common.h"

enum { A, B };

static int list_potrf_phases(const struct call *x, struct phase *phases)
{
    const double n = (double)x->blocks[A].rows;
    *phases = make_phase(x->blocks[A], PHASE_PANELS, FAMILY_POTRF, 0, n * n * n / 3);
    return 1;
}

static void build_potrf_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_potrf(g, view_as_lower(x, v[A], true));
}

static struct distributed_matrix view_as_lower_on_grid(const struct call *x,
                                                       struct distributed_matrix X)
{
    return x->uplo == 'L' ? X : mirror_distributed(X, true);
}

static void build_potrf_on_grid(const struct grid *grid, const struct distributed_matrix *X,
                                const struct call *x)
{
    grid_potrf(grid, view_as_lower_on_grid(x, X[A]));
}

static int run_potrf_on_host(const struct call *x)
{
    return (int)host_potrf(x->uplo, x->blocks[A]);
}

static const struct routine POTRF = {OPERANDS({3, MODE_UPDATE, TRIANGLE, DATA}),
                                     .list_phases = list_potrf_phases,
                                     .build = build_potrf_graph,
                                     .run_on_host = run_potrf_on_host,
                                     .can_fail = true,
                                     .transpose = transpose_no_op,
                                     .build_on_grid = build_potrf_on_grid,
                                     .ensures_nonsingular = true};

int check_potrf(struct call *call, char uplo, int64_t n, void *a, int64_t lda)
{
    bind_routine(call, &POTRF);
    if (!parse_uplo_option(call, uplo))
        return -1;
    if (n < 0)
        return -2;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -4;
    return check_arrays(call, A);
}

static int list_potrs_phases(const struct call *x, struct phase *phases)
{
    *phases = make_solve_phase(x->blocks[B], x->blocks[A].rows, 2);
    return 1;
}

static void build_potrs_graph(struct graph *g, const struct view *v, const struct call *x)
{
    dag_potrs(g, view_as_lower(x, v[A], true), v[B]);
}

static int run_potrs_on_host(const struct call *x)
{
    host_solve(x->uplo, x->uplo == 'L' ? 'N' : 'C', 'N', x->blocks[A], x->blocks[B]);
    host_solve(x->uplo, x->uplo == 'L' ? 'C' : 'N', 'N', x->blocks[A], x->blocks[B]);
    return 0;
}

static const struct routine POTRS = {
    OPERANDS({4, MODE_READ, TRIANGLE, DATA}, {6, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_potrs_phases, .build = build_potrs_graph, .run_on_host = run_potrs_on_host};

static int list_posv_phases(const struct call *x, struct phase *phases)
{
    list_potrf_phases(x, phases);
    return append_solve_phases(phases, x->blocks[B]);
}

static void build_posv_graph(struct graph *g, const struct view *v, const struct call *x)
{
    build_potrf_graph(g, v, x);
    if (is_empty(v[B]))
        return;
    graph_add_info_barrier(g);
    build_potrs_graph(g, v, x);
}

static void build_posv_on_grid(const struct grid *grid, const struct distributed_matrix *X,
                               const struct call *x)
{
    grid_posv(grid, view_as_lower_on_grid(x, X[A]), X[B]);
}

static int run_posv_on_host(const struct call *x)
{
    const int info = run_potrf_on_host(x);
    return info != 0 ? info : run_potrs_on_host(x);
}

static const struct routine POSV = {
    OPERANDS({4, MODE_UPDATE, TRIANGLE, DATA}, {6, MODE_UPDATE, GENERAL, DATA}),
    .list_phases = list_posv_phases,
    .build = build_posv_graph,
    .run_on_host = run_posv_on_host,
    .can_fail = true,
    .build_on_grid = build_posv_on_grid,
    .factorization = &POTRF};

static int check_solve(struct call *call, char uplo, int64_t n, int64_t nrhs, const void *a,
                       int64_t lda, void *b, int64_t ldb)
{
    if (!parse_uplo_option(call, uplo))
        return -1;
    if (n < 0)
        return -2;
    if (nrhs < 0)
        return -3;
    if (!bind_matrix(call, A, a, n, n, lda))
        return -5;
    if (!bind_matrix(call, B, b, n, nrhs, ldb))
        return -7;
    return check_arrays(call, call->routine == &POSV ? A : B);
}

int check_potrs(struct call *call, char uplo, int64_t n, int64_t nrhs, const void *a, int64_t lda,
                void *b, int64_t ldb)
{
    bind_routine(call, &POTRS);
    return check_solve(call, uplo, n, nrhs, a, lda, b, ldb);
}

int check_posv(struct call *call, char uplo, int64_t n, int64_t nrhs, void *a, int64_t lda, void *b,
               int64_t ldb)
{
    bind_routine(call, &POSV);
    return check_solve(call, uplo, n, nrhs, a, lda, b, ldb);
}
