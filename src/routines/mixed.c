/* The mixed-precision solvers, which are gesv and posv with more arguments. */
#include "dag/algorithms/mixed/mixed.h"
#include "kernels/host/thread_pool.h"
#include "src/core/dispatch.h"
#include "src/routines/common.h"

/* posv has no pivots. B is empty if X is to overwrite it. */
enum { A, P, B, X };

/* The number of steps for a typical matrix, and the bounds on the step limit: LAPACK's own limit,
   and the maximum size of the GMRES basis. */
enum { TYPICAL_STEPS = 6, MIN_STEP_LIMIT = 30, MAX_STEP_LIMIT = 200 };

/* The speedup of a single-precision factorization from split-FP16 products. */
static const double SPLIT_SPEEDUP = 2.5;

struct mixed_options {
    int *iter; /* NULL if the call must not refine */
};
DEFINE_CALL_OPTIONS(mixed_options)

static const struct routine GESV_MIXED, POSV_MIXED;

/* Returns the equivalent call of gesv or posv, with X as its right-hand sides. */
static struct call make_fp64_call(const struct call *x)
{
    const struct block M = x->blocks[A], S = x->blocks[X];
    struct call call;
    init_call(&call, x->type, x->name);
    if (x->routine == &GESV_MIXED)
        check_gesv(&call, M.rows, S.cols, M.buffer, INT64_MAX, x->blocks[P].buffer, S.buffer,
                   INT64_MAX);
    else
        check_posv(&call, x->uplo, M.rows, S.cols, M.buffer, INT64_MAX, S.buffer, INT64_MAX);
    call.blocks[A] = M;
    call.blocks[call.operand_count - 1] = S;
    return call;
}

static int list_mixed_phases(const struct call *x, struct phase *phases)
{
    const struct call call = make_fp64_call(x);
    return call.routine->list_phases(&call, phases);
}

/* The factors in single precision. */
static double get_mixed_temporary_bytes(const struct call *x)
{
    return count_block_elements(x->blocks[A]) * (double)get_element_size(get_single_type(x->type));
}

struct mixed_costs {
    double fp64_seconds, fp32_seconds; /* of the factorization */
    /* before the fp32 factorization can start, since the scales need all of A */
    double upload_seconds;
    double step_latency;         /* seconds */
    double bandwidth, flop_rate; /* bytes and flops per second, in the passes over the matrix */
};

static struct workload make_fp32_workload(struct workload work)
{
    work.type = get_single_type(work.type);
    work.upload_bytes /= 2, work.download_bytes /= 2, work.footprint /= 2;
    return work;
}

static struct mixed_costs estimate_host_costs(const struct workload *fp64,
                                              const struct resources *resources)
{
    const struct workload fp32 = make_fp32_workload(*fp64);
    const struct rates *rates = resources->host.rates;
    return (struct mixed_costs){estimate_host_seconds(fp64, resources),
                                estimate_host_seconds(&fp32, resources),
                                .step_latency = DISPATCH_SECONDS, rates->memory / 2,
                                1e9 * estimate_gemm_gflops(rates, fp64->type)};
}

/* The steps run on the first device, and stream the data that does not fit there. */
static struct mixed_costs estimate_device_costs(const struct call *x, const struct workload *fp64,
                                                const struct resources *resources, double bytes)
{
    const struct call_context *c = x->context;
    const struct workload fp32 = make_fp32_workload(*fp64);
    const struct rates *rates = resources->devices->rates;
    const bool resident = c->step.arguments[A].device;
    const bool fits = (resident ? bytes / 3 : bytes) <= (double)graph_get_budget(c->graph);
    const double speedup =
        c->machine.devices[0]->capabilities.has_split_product ? SPLIT_SPEEDUP : 1;
    return (struct mixed_costs){
        estimate_device_seconds(fp64, &c->machine, &c->settings, resident, 1),
        estimate_device_seconds(&fp32, &c->machine, &c->settings, true, speedup),
        resident ? 0 : fp64->upload_bytes / get_staging_bandwidth(resources),
        estimate_call_overhead(resources),
        fits ? rates->memory : get_staging_bandwidth(resources),
        1e9 * estimate_gemm_gflops(rates, x->type)};
}

/* Returns the number of steps that take about as long as a double-precision solve, or 0 if that
   solve is predicted to be faster. */
static int choose_max_steps(const struct call *x)
{
    const struct call_context *c = x->context;
    const struct call call = make_fp64_call(x);
    const struct workload fp64 = get_call_workload(&call);
    const double n = (double)x->blocks[A].rows, nrhs = (double)x->blocks[X].cols;
    const double size = (double)get_element_size(x->type);
    const double bytes = 1.5 * n * n * size; /* of the matrix and its factors */
    const struct machine *machine = c->machine.count > 0 ? &c->machine : NULL;
    struct resources resources;
    resources_init(machine, x->type, &c->settings, &resources);
    const struct mixed_costs costs = machine ? estimate_device_costs(x, &fp64, &resources, bytes)
                                             : estimate_host_costs(&fp64, &resources);

    /* Each right-hand side uses one core, for about ten passes over its vectors. */
    const double vector_seconds =
        10 * n * size * fmax(nrhs, thread_pool_count_cores()) / resources.host.rates->memory;
    const double product_seconds =
        4 * n * n * nrhs * (is_complex(x->type) ? 4 : 1) / costs.flop_rate;
    const double step_seconds =
        costs.step_latency + vector_seconds + fmax(bytes / costs.bandwidth, product_seconds);
    const double setup_seconds = costs.upload_seconds +
                                 3 * (costs.step_latency + bytes / costs.bandwidth) +
                                 costs.fp32_seconds;
    if (c->settings.offload != OFFLOAD_ALWAYS &&
        setup_seconds + TYPICAL_STEPS * step_seconds >= costs.fp64_seconds)
        return 0;
    return (int)fmin(fmax(costs.fp64_seconds / step_seconds, MIN_STEP_LIMIT), MAX_STEP_LIMIT);
}

/* A run that resumes after a failed attempt finds a negative iter, and does not try again. */
static struct refinement_plan plan_refinement(const struct call *x)
{
    const struct call_context *c = x->context;
    struct refinement_plan plan = {*get_mixed_options(x).iter < 0 ? 0 : choose_max_steps(x),
                                   {INT32_MAX, INT32_MAX, INT32_MAX, .group_width = INT32_MAX},
                                   0};
    if (plan.max_steps == 0 || c->machine.count == 0)
        return plan;
    struct call factor_call = make_fp64_call(x);
    factor_call.blocks[factor_call.operand_count - 1].cols = 0;
    const struct workload work = make_fp32_workload(get_call_workload(&factor_call));
    plan.width = min64(c->settings.nb, INT32_MAX);
    plan.factor_tuning = choose_tuning(&work, &c->machine, &c->settings, true);
    plan.factor_tuning.arithmetic = ARITHMETIC_SPLIT;
    /* Three FP16 numbers for each real part of a panel, of twice the size if it is complex. */
    const int64_t n = x->blocks[A].rows, depth = min64(plan.factor_tuning.width, n);
    plan.factor_tuning.scratch_bytes = 2 * n * depth * (is_complex(x->type) ? 24 : 6);
    return plan;
}

static void build_mixed_graph(struct graph *g, const struct view *v, const struct call *x)
{
    const bool lu = x->routine == &GESV_MIXED, in_place = is_empty(v[B]);
    const struct view M = lu ? v[A] : view_as_lower(x, v[A], true);
    int *iter = get_mixed_options(x).iter;
    if (iter) {
        const struct refinement_plan plan = plan_refinement(x);
        *iter = dag_refine(g, &plan, M, v[P], in_place ? v[X] : v[B], v[X]);
        /* On the host, the library runs the double-precision fallback faster. */
        if (*iter >= 0 || !x->context->request)
            return;
    }
    if (lu)
        dag_getrf(g, M, v[P]);
    else
        dag_potrf(g, M);
    if (is_empty(v[X]))
        return;
    graph_add_info_barrier(g);
    if (!in_place)
        dag_copy(g, v[B], v[X]);
    if (lu)
        dag_getrs(g, M, v[P], v[X]);
    else
        dag_potrs(g, M, v[X]);
}

/* X is written only once the factorization has succeeded. */
static int run_mixed_on_host(const struct call *x)
{
    struct call call = make_fp64_call(x);
    int *iter = get_mixed_options(x).iter;
    if (iter) {
        const bool may_be_faster = settings_get_offload() == OFFLOAD_ALWAYS ||
                                   get_call_workload(&call).flops >= MIN_OFFLOAD_FLOPS;
        if (!may_be_faster || run_call_on_cores(x) != 0)
            *iter = ITER_NO_SPEEDUP;
        if (*iter >= 0)
            return 0;
    }
    if (!has_elements(&x->blocks[B]))
        return run_call_on_host(&call);
    const int info = call.routine->factorization->run_on_host(&call);
    if (info != 0)
        return info;
    const struct block M = x->blocks[A], S = x->blocks[X];
    host_copy(x->blocks[B], S, make_full_band());
    if (x->routine == &POSV_MIXED)
        check_potrs(&call, x->uplo, M.rows, S.cols, M.buffer, M.ld, S.buffer, S.ld);
    else
        check_getrs(&call, 'N', M.rows, S.cols, M.buffer, M.ld, x->blocks[P].buffer, S.buffer,
                    S.ld);
    return run_call_on_host(&call);
}

/* Refinement would wait for results, so a recorded call solves in double precision. */
static void disable_refinement(struct call *x)
{
    if (!x->is_empty)
        *get_mixed_options(x).iter = ITER_NO_SPEEDUP;
    set_mixed_options(x, (struct mixed_options){NULL});
}

static const struct routine GESV_MIXED = {
    OPERANDS({3, MODE_UPDATE, GENERAL, DATA}, {5, MODE_WRITE, VECTOR, ROW_PIVOTS},
             {6, MODE_READ, GENERAL, DATA}, {8, MODE_WRITE, GENERAL, DATA}),
    .list_phases = list_mixed_phases,
    .build = build_mixed_graph,
    .run_on_host = run_mixed_on_host,
    .get_temporary_bytes = get_mixed_temporary_bytes,
    .can_fail = true,
    .adapt_to_recording = disable_refinement,
    .is_data_dependent = true,
    .is_unpredictable = true};

static const struct routine POSV_MIXED = {
    OPERANDS({4, MODE_UPDATE, TRIANGLE, DATA}, {5, MODE_WRITE, VECTOR, DATA},
             {6, MODE_READ, GENERAL, DATA}, {8, MODE_WRITE, GENERAL, DATA}),
    .list_phases = list_mixed_phases,
    .build = build_mixed_graph,
    .run_on_host = run_mixed_on_host,
    .get_temporary_bytes = get_mixed_temporary_bytes,
    .can_fail = true,
    .adapt_to_recording = disable_refinement,
    .is_data_dependent = true,
    .is_unpredictable = true};

/* Continues from a check that returned `info` and bound B as its last operand. */
static int check_solution(struct call *call, const struct routine *routine, int info, void *x,
                          int64_t ldx, int *iter)
{
    if (iter)
        *iter = 0;
    if (info != 0)
        return info;
    const struct block rhs = call->blocks[B] = call->blocks[call->operand_count - 1];
    bind_routine(call, routine);
    if (routine == &POSV_MIXED)
        bind_vector(call, P, TYPE_INT, NULL, 0);
    if (!bind_matrix(call, X, x, rhs.rows, rhs.cols, ldx))
        return -9;
    if (x == rhs.buffer) {
        if (ldx != rhs.ld && rhs.rows > 0 && rhs.cols > 1 && !call->row_major)
            return -9;
        call->blocks[B].cols = 0;
        call->uses[X].mode = MODE_UPDATE;
    }
    set_mixed_options(call, (struct mixed_options){iter});
    info = check_arrays(call, A);
    return info || iter ? info : -10;
}

int check_gesv_mixed(struct call *call, int64_t n, int64_t nrhs, void *a, int64_t lda, int *ipiv,
                     const void *b, int64_t ldb, void *x, int64_t ldx, int *iter)
{
    const int info = check_gesv(call, n, nrhs, a, lda, ipiv, (void *)b, ldb);
    return check_solution(call, &GESV_MIXED, info, x, ldx, iter);
}

int check_posv_mixed(struct call *call, char uplo, int64_t n, int64_t nrhs, void *a, int64_t lda,
                     const void *b, int64_t ldb, void *x, int64_t ldx, int *iter)
{
    const int info = check_posv(call, uplo, n, nrhs, a, lda, (void *)b, ldb);
    return check_solution(call, &POSV_MIXED, info, x, ldx, iter);
}
