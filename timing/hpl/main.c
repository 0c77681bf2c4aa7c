/* hyla-hpl: the Linpack benchmark with HPL's input format, problem, flop count, residual check and
   output format, in one or many processes. */
#include "testing/common/peers.h"
#include "testing/common/program.h"
#include "timing/hpl/output.h"
#include "timing/hpl/ranks.h"

#include <hyla.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WARM_UP_ORDER = 4096, WARM_UP_BLOCK = 256 };

/* Rank 0 is in every grid, so its counters cover all runs. `out` is NULL on the other ranks. */
struct session {
    const struct network *world;
    struct request request;
    struct cluster cluster;
    FILE *out;
    int passed, failed;
    struct trial_result best;
};

static int open_devices(const struct request *request)
{
    if (request->width[0])
        hyla_set("HYLA_NB", request->width);
    /* Otherwise a small system would silently be solved in double precision. */
    char policy[16] = "";
    if (request->mixed && hyla_get("HYLA_OFFLOAD", policy, sizeof policy) == 0 &&
        strcmp(policy, "auto") == 0)
        hyla_set("HYLA_OFFLOAD", "always");
    const int devices = hyla_start();
    if (devices < 0)
        exit_with_error(EXIT_FAILURE, "%s", hyla_strerror(devices));
    const char *reason;
    if (request->compare_dgemm && !peers_open(&reason))
        exit_with_error(EXIT_USAGE, "--share: %s", reason);
    if (devices > 0)
        meters_open();
    return devices;
}

/* Chooses the missing order and block size. Only a plan without an input file lacks them, and such
   a plan has one grid. */
static void complete_plan(struct session *session)
{
    struct plan *plan = &session->request.plan;
    const int rows = plan->rows.items[0], columns = plan->columns.items[0];
    if (plan->orders.count == 0)
        plan->orders = make_single_value_list(
            session->request.suggest
                ? suggest_order(session->world, &session->cluster, rows * columns)
                : choose_default_order(session->world, &session->cluster, rows * columns));
    if (plan->block_sizes.count == 0)
        plan->block_sizes =
            make_single_value_list(suggest_block_size(plan->orders.items[0], rows, columns));
}

/* A GPU loads each kernel at its first launch, and MPI connects ranks at their first message. */
static bool needs_warm_up(const struct session *session)
{
    const struct value_list *orders = &session->request.plan.orders;
    bool large = false;
    for (int i = 0; i < orders->count; i++)
        large |= orders->items[i] > 2 * WARM_UP_ORDER;
    return large && session->cluster.resources[0].device_count > 0;
}

static void warm_up(const struct session *session, const struct network *grid)
{
    if (needs_warm_up(session))
        trial_run(grid, (struct trial){.n = WARM_UP_ORDER,
                                       .nb = WARM_UP_BLOCK,
                                       .mixed = session->request.mixed});
}

static void run_trials(struct session *session, const struct network *grid)
{
    const struct plan *plan = &session->request.plan;
    warm_up(session, grid);
    for (int i = 0; i < plan->orders.count; i++) {
        for (int j = 0; j < plan->block_sizes.count; j++) {
            const struct trial trial = {plan->orders.items[i], plan->block_sizes.items[j],
                                        plan->threshold, .with_progress = true,
                                        session->request.mixed};
            const struct trial_result result = trial_run(grid, trial);
            session->passed += result.passed;
            session->failed += !result.passed;
            if (result.passed && result.gflops > session->best.gflops)
                session->best = result;
            if (session->out)
                print_trial_result(session->out, plan, trial, &result);
        }
    }
}

static void run_grids(struct session *session)
{
    const struct plan *plan = &session->request.plan;
    for (int i = 0; i < plan->rows.count; i++) {
        const int shape[] = {plan->rows.items[i], plan->columns.items[i]};
        struct network *grid = grid_open(session->world, shape, plan->column_major);
        if (!grid)
            continue;
        run_trials(session, grid);
        ranks_close(grid);
        hyla_release(); /* the next grid may partition the GPUs differently */
    }
}

/* Of the ranks that share GPUs, only the lowest measures DGEMM. */
static void compare_with_dgemm(const struct session *session)
{
    const int self = network_get_rank(session->world);
    int64_t order = 0;
    wait_at_barrier(session->world);
    const double local_gflops = session->cluster.resources[self].gpu_group.first == self
                                    ? measure_sustained_gflops(&order)
                                    : 0;
    double *all = allgather_bytes(session->world, &local_gflops, sizeof local_gflops), total = 0;
    for (int rank = 0; rank < session->best.shape[0] * session->best.shape[1]; rank++)
        total += all[rank];
    free(all);
    if (session->out && total > 0)
        fprintf(session->out,
                "Sustained DGEMM (n=%" PRId64 "): %.0f Gflops, of which the %s reached %.1f%%\n",
                order, total, session->passed > 1 ? "best solve" : "solve",
                100 * session->best.gflops / total);
}

static void run_benchmark(struct session *session, double startup_seconds)
{
    if (network_get_rank(session->world) == 0) {
        require_memory(&session->cluster, &session->request);
        session->out = output_open(&session->request);
        print_header(session->out, &session->request, &session->cluster, startup_seconds);
    }
    run_grids(session);
    if (session->out)
        print_summary(session->out, &session->request.plan, session->passed, session->failed);
    if (session->request.compare_dgemm)
        compare_with_dgemm(session);
    if (session->out)
        output_close(session->out);
}

/* The reference HPL has no untimed warm-up, so the suggested input lists the warm-up as an extra
   order. */
static void print_suggested_input(const struct session *session)
{
    struct plan plan = session->request.plan;
    if (needs_warm_up(session) && plan.orders.count == 1)
        plan.orders =
            (struct value_list){.count = 2, .items = {WARM_UP_ORDER, plan.orders.items[0]}};
    input_write(stdout, &plan);
    output_close(stdout);
}

static void execute_request(struct session *session)
{
    const double start = get_monotonic_seconds();
    session->cluster = gather_cluster(session->world, open_devices(&session->request));
    complete_plan(session);
    if (!session->request.suggest)
        run_benchmark(session, get_monotonic_seconds() - start);
    else if (network_get_rank(session->world) == 0)
        print_suggested_input(session);
    free(session->cluster.resources);
}

int main(int argc, char **argv)
{
    if (hyla_check_environment() != 0)
        return EXIT_USAGE; /* the library has printed the error */
    linpack_require_native();
    struct network *world = world_open();
    struct session session = {.world = world};
    if (network_get_rank(world) == 0)
        request_read(&session.request, argc, argv, network_get_size(world));
    broadcast_bytes(world, &session.request, sizeof session.request);
    if (!session.request.help)
        execute_request(&session);
    else if (network_get_rank(world) == 0)
        fputs(USAGE, stdout);
    ranks_close(world);
    return session.failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
