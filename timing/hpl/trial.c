#include "timing/hpl/trial.h"

#include "testing/common/program.h"
#include "timing/hpl/progress.h"
#include "timing/hpl/ranks.h"

#include <hyla.h>
#include <stdlib.h>

/* For a grid of one process, which has all of [A b]. */
static int solve_mixed(const struct linpack_system *system, double *x, int *iter)
{
    const int64_t n = system->n, ld = system->ld;
    int *pivots = allocate_or_exit(n, sizeof *pivots);
    const int info =
        hgesv_mixed(n, 1, system->ab, ld, pivots, system->ab + n * ld, ld, x, ld, iter);
    free(pivots);
    return info;
}

static struct trial_result time_solve(const struct linpack_system *system, bool mixed, double *x)
{
    const struct network *grid = system->grid;
    struct trial_result result = {.shape = {grid->shape[0], grid->shape[1]}};
    const int64_t offloaded = hyla_count(HYLA_COUNT_OFFLOADED);
    wait_at_barrier(grid);
    const struct meters meters = meters_read();
    wait_at_barrier(grid);

    result.start_time = time(NULL);
    const double start = get_monotonic_seconds();
    result.info = mixed ? solve_mixed(system, x, &result.iter) : linpack_solve(system, x);
    const int64_t nanoseconds = (int64_t)(1e9 * (get_monotonic_seconds() - start));
    result.end_time = time(NULL);

    int64_t minima[] = {-max_i64(nanoseconds, 1), hyla_count(HYLA_COUNT_OFFLOADED) - offloaded};
    grid->allreduce_min(grid, minima, LENGTH(minima));
    result.energy = measure_energy_since(grid, &meters);
    result.seconds = -1e-9 * (double)minima[0];
    result.offloaded = minima[1] > 0;
    result.gflops = result.info == 0 ? 1e-9 * get_linpack_flops(system->n) / result.seconds : 0;
    result.width = system->n > 0 ? hyla_block_width() : 0;
    return result;
}

struct trial_result trial_run(const struct network *grid, struct trial trial)
{
    struct linpack_system system = {.grid = grid, .n = trial.n, .nb = trial.nb};
    const struct distribution layout = linpack_get_layout(&system);
    system.ld = max_i64(get_local_length(layout.rows), 1);
    system.ab = allocate_or_exit(system.ld * get_local_length(layout.cols), sizeof *system.ab);
    double *x = allocate_or_exit(trial.n, sizeof *x);
    generate_system(&system);

    if (trial.with_progress && network_get_rank(grid) == 0)
        progress_start();
    struct trial_result result = time_solve(&system, trial.mixed, x);
    progress_stop();

    result.passed = result.info == 0;
    if (result.passed && trial.threshold > 0) {
        result.norms = check_solution(grid, trial.n, x);
        result.passed = result.norms.scaled < trial.threshold;
    }
    free(x);
    free(system.ab);
    return result;
}
