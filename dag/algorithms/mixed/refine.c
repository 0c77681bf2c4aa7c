/* Iterative refinement. Each step solves with the factors and multiplies by A, for all right-hand
   sides at once. The vector operations in between run on the host. Residuals are row-scaled: R (b -
   A x). */
#include "dag/algorithms/mixed/gmres.h"
#include "dag/algorithms/mixed/system.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <float.h>
#include <math.h>

/* dsgesv accepts |r| <= sqrt(n) 2^-53 |A| |x|, in the infinity norm. Half of that bound is required
   here, so that dsgesv's test holds however the residual is rounded. A normwise test would accept
   the single-precision solution of a badly scaled system, so the scaled system must pass the test
   too, with a larger tolerance. */
static const double TOLERANCE_FACTOR = 0.5, SCALED_TOLERANCE_FACTOR = 8;

/* Refinement switches to GMRES when a classical step leaves more than this fraction of a
   residual. */
static const double STALL_RATIO = 0.01;

/* The convergence rate of GMRES is first tested after this many steps, or after max_steps / 8 if
   that is more. Rounding in the solves costs about ten steps for each singular value that is too
   small for single precision. */
enum { MIN_GMRES_STEPS = 16 };

/* The block depth of a Hermitian product, whose diagonal blocks are slow with few right-hand
   sides. */
enum { HERMITIAN_DEPTH = 2048 };

struct rhs_state {
    double error;          /* relative to the tolerance; at most 1 after convergence */
    double residual;       /* the infinity norm */
    double residual_ratio; /* the residual divided by the previous step's */
    double rhs_scale;      /* the divisor of the solve's right-hand side */
    struct gmres *gmres;
};

struct refinement {
    const struct mixed_system *system;
    const double *row_scales, *column_scales;
    int shift; /* 1 for complex types: real component e is in row e >> shift */
    int64_t real_count;
    struct block B, R;
    struct host_vectors X, Z, W, fp32;
    struct rhs_state *states;
    bool in_gmres;
    int step_count, max_steps;
};

static double *get_real_column(struct block X, int64_t j)
{
    return get_element_address(X, 0, j);
}

static bool has_converged(const struct rhs_state *state)
{
    return state->error <= 1;
}

static double get_max_or_nan(double current_max, double x)
{
    return x > current_max || isnan(x) ? x : current_max;
}

/* Updates the state of column j. `residual` is the infinity norm of the unscaled b - A x, or 0 if
   that is unknown. A residual that underflows when it is scaled still counts as error, which no
   step can then reduce. */
static void measure_error(const struct refinement *s, int64_t j, double residual)
{
    const double *r = get_real_column(s->R, j), *x = get_real_column(s->X.block, j);
    double solution = 0, scaled_residual = 0, scaled_solution = 0;
    for (int64_t i = 0; i < s->X.block.rows; i++) {
        const double ri = s->shift ? fabs(r[2 * i]) + fabs(r[2 * i + 1]) : fabs(r[i]);
        const double xi = s->shift ? fabs(x[2 * i]) + fabs(x[2 * i + 1]) : fabs(x[i]);
        residual = get_max_or_nan(residual, ri / s->row_scales[i]);
        solution = get_max_or_nan(solution, xi);
        scaled_residual = get_max_or_nan(scaled_residual, ri);
        scaled_solution = get_max_or_nan(scaled_solution, xi / s->column_scales[i]);
    }
    const double tolerance = sqrt((double)s->X.block.rows) * DBL_EPSILON / 2;
    const double error = residual / solution / s->system->norm / (TOLERANCE_FACTOR * tolerance);
    const double scaled_error = scaled_residual / scaled_solution / s->system->scaled_norm /
                                (SCALED_TOLERANCE_FACTOR * tolerance);
    struct rhs_state *state = &s->states[j];
    if (scaled_residual == 0)
        state->error = residual == 0 || error <= 1 ? 0 : NAN;
    else
        state->error = isinf(solution) ? NAN : get_max_or_nan(error, scaled_error);
    state->residual_ratio = scaled_residual / state->residual;
    state->residual = scaled_residual;
}

/* Computes column j of the residual, given W = A X. */
static void compute_residual(int64_t j, void *refinement)
{
    const struct refinement *s = refinement;
    const double *b = get_real_column(s->B, j), *w = get_real_column(s->W.block, j);
    double *r = get_real_column(s->R, j), max_abs = 0;
    for (int64_t e = 0; e < s->real_count; e++) {
        r[e] = s->row_scales[e >> s->shift] * (b[e] - w[e]);
        max_abs = get_max_or_nan(max_abs, fabs(b[e] - w[e]));
    }
    measure_error(s, j, max_abs);
}

static void prepare_solve(int64_t j, void *refinement)
{
    const struct refinement *s = refinement;
    struct rhs_state *state = &s->states[j];
    const bool from_basis = s->in_gmres && !has_converged(state);
    const double *v = get_real_column(
        from_basis ? gmres_get_last_vector(state->gmres) : get_column_vector(s->R, j), 0);
    float *fp32 = get_element_address(s->fp32.block, 0, j);
    state->rhs_scale = from_basis || state->residual == 0 ? 1 : state->residual;
    for (int64_t e = 0; e < s->real_count; e++)
        fp32[e] = (float)(v[e] / state->rhs_scale);
}

/* Converts column j of the solve's result to the direction z. A classical step also adds z to x. */
static void unscale_direction(int64_t j, void *refinement)
{
    const struct refinement *s = refinement;
    const struct rhs_state *state = &s->states[j];
    const float *fp32 = get_element_address(s->fp32.block, 0, j);
    double *z = get_real_column(s->Z.block, j), *x = get_real_column(s->X.block, j);
    for (int64_t e = 0; e < s->real_count; e++)
        z[e] = fp32[e] * state->rhs_scale * s->column_scales[e >> s->shift];
    for (int64_t e = 0; e < s->real_count && !s->in_gmres && !has_converged(state); e++)
        x[e] += z[e];
}

/* Runs one GMRES step for column j, given W = A Z. */
static void advance_gmres(int64_t j, void *refinement)
{
    const struct refinement *s = refinement;
    if (has_converged(&s->states[j]))
        return;
    double *w = get_real_column(s->W.block, j);
    for (int64_t e = 0; e < s->real_count; e++)
        w[e] *= s->row_scales[e >> s->shift];
    gmres_run_step(s->states[j].gmres, get_column_vector(s->Z.block, j),
                   get_column_vector(s->W.block, j), get_column_vector(s->X.block, j),
                   get_column_vector(s->R, j));
    measure_error(s, j, 0);
}

/* X = (R A S)^-1 X, in single precision. */
static void solve_in_single(const struct mixed_system *s, struct host_vectors X)
{
    tune_for_passes(s->graph, s->width, s->width);
    if (s->hermitian)
        dag_potrs(s->graph, s->factors, X.view);
    else
        dag_getrs(s->graph, s->factors, s->P, X.view);
    reacquire_vectors(s->graph, X);
}

/* Y = A X */
static void multiply_by_a(const struct mixed_system *s, struct host_vectors X,
                          struct host_vectors Y)
{
    const bool in_blocks = s->hermitian && s->width == UNLIMITED_WIDTH;
    tune_for_passes(s->graph, s->width, in_blocks ? HERMITIAN_DEPTH : s->width);
    (s->hermitian ? dag_symm : dag_gemm)(
        s->graph, (struct product){s->hermitian, ONE, ZERO, s->A, X.view, Y.view});
    reacquire_vectors(s->graph, Y);
    reacquire_vectors(s->graph, X);
}

static void for_each_column(struct refinement *s, void (*body)(int64_t j, void *refinement))
{
    if (!graph_has_failed(s->system->graph))
        thread_pool_run(s->X.block.cols, body, s);
}

static void compute_residuals(struct refinement *s)
{
    multiply_by_a(s->system, s->X, s->W);
    for_each_column(s, compute_residual);
}

static void compute_directions(struct refinement *s)
{
    for_each_column(s, prepare_solve);
    solve_in_single(s->system, s->fp32);
    for_each_column(s, unscale_direction);
    s->step_count++;
}

/* Returns NaN if the graph has failed or any column cannot converge. */
static double get_max_error(const struct refinement *s)
{
    double max_error = graph_has_failed(s->system->graph) ? NAN : 0;
    for (int64_t j = 0; j < s->X.block.cols; j++)
        max_error = get_max_or_nan(max_error, s->states[j].error);
    return max_error;
}

static bool has_stalled(const struct refinement *s)
{
    for (int64_t j = 0; j < s->X.block.cols; j++)
        if (!has_converged(&s->states[j]) && s->states[j].residual_ratio > STALL_RATIO)
            return true;
    return false;
}

static bool start_gmres(struct refinement *s)
{
    for (int64_t j = 0; j < s->X.block.cols; j++) {
        struct rhs_state *state = &s->states[j];
        if (has_converged(state))
            continue;
        if (!state->gmres &&
            !(state->gmres =
                  gmres_create(s->system->graph, get_column_vector(s->X.block, j), s->max_steps)))
            return false;
        gmres_start(state->gmres, get_column_vector(s->X.block, j), get_column_vector(s->R, j));
    }
    return s->in_gmres = true;
}

/* Iterates until the estimated errors are within the tolerance. Returns false as soon as the
   convergence rate since the previous check predicts more than max_steps steps. */
static bool run_gmres(struct refinement *s)
{
    const int check_interval = (int)max64(MIN_GMRES_STEPS, s->max_steps / 8) / 2;
    double previous_error = get_max_error(s);
    for (int k = 1; s->step_count < s->max_steps; k++) {
        compute_directions(s);
        multiply_by_a(s->system, s->Z, s->W);
        for_each_column(s, advance_gmres);
        const double error = get_max_error(s);
        if (!(error > 1))
            return error <= 1;
        if (k % check_interval != 0)
            continue;
        if (k > check_interval &&
            log(error) * check_interval > log(previous_error / error) * s->max_steps)
            return false;
        previous_error = error;
    }
    return false;
}

static bool iterate_to_convergence(struct refinement *s)
{
    host_set(s->X.block, make_full_band(), ZERO, ZERO);
    host_set(s->W.block, make_full_band(), ZERO, ZERO);
    for_each_column(s, compute_residual);
    do {
        if (s->step_count < 0 || !(s->in_gmres || has_stalled(s)))
            compute_directions(s);
        else if (!start_gmres(s) || !run_gmres(s))
            return false;
        compute_residuals(s);
    } while (get_max_error(s) > 1 && s->step_count < s->max_steps);
    return get_max_error(s) <= 1;
}

int refine_solution(const struct mixed_system *system, int max_steps, struct block B,
                    struct host_vectors X)
{
    struct graph *g = system->graph;
    struct refinement s = {system,
                           get_real_column(system->scales.block, 0),
                           get_real_column(system->scales.block, 1),
                           is_complex(B.type),
                           B.rows << is_complex(B.type),
                           B,
                           .R = create_host_vectors(g, B.type, B.rows, B.cols).block,
                           .X = X,
                           .Z = create_host_vectors(g, B.type, B.rows, B.cols),
                           .W = create_host_vectors(g, B.type, B.rows, B.cols),
                           .fp32 = create_host_vectors(g, get_single_type(B.type), B.rows, B.cols),
                           .states = graph_allocate(g, (size_t)B.cols * sizeof *s.states),
                           .step_count = -1,
                           .max_steps = max_steps};
    if (graph_has_failed(g))
        return ITER_NO_SPEEDUP;
    return iterate_to_convergence(&s) ? s.step_count : ITER_NO_CONVERGENCE;
}
