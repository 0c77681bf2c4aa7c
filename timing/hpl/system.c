#include "timing/hpl/system.h"

#include "testing/common/program.h"
#include "timing/hpl/ranks.h"

#include <math.h>
#include <stdlib.h>

/* x -> multiplier x + increment, modulo 2^64 */
struct lcg_step {
    uint64_t multiplier, increment;
};

static const struct lcg_step UNIT_STEP = {6364136223846793005U, 1};
static const uint64_t SEED = 100;

static uint64_t apply_step(struct lcg_step step, uint64_t x)
{
    return step.multiplier * x + step.increment;
}

/* Composes `count` steps of the generator into one, by repeated squaring. */
static struct lcg_step make_jump_ahead(uint64_t count)
{
    struct lcg_step total = {1, 0};
    for (struct lcg_step power = UNIT_STEP; count > 0; count /= 2) {
        if (count % 2)
            total = (struct lcg_step){power.multiplier * total.multiplier,
                                      apply_step(power, total.increment)};
        power = (struct lcg_step){power.multiplier * power.multiplier,
                                  apply_step(power, power.increment)};
    }
    return total;
}

/* The state that gives element `index` of [A b]. */
static uint64_t compute_state(int64_t index)
{
    return apply_step(make_jump_ahead(index + 1), SEED);
}

/* 1/2 - x / 2^64, converted in halves because a signed conversion needs no branch. */
static double convert_state(uint64_t x)
{
    return 0.5 -
           ((double)(int64_t)(x >> 32) + (double)(int64_t)(x & UINT32_MAX) * 0x1p-32) * 0x1p-32;
}

/* After each of its row blocks, a process skips the row blocks of the other processes. */
static void generate_column(int64_t local, void *context)
{
    const struct linpack_system *system = context;
    const struct distribution layout = linpack_get_layout(system);
    const int64_t nb = system->nb, rows = get_local_length(layout.rows);
    const int64_t j = (local / nb * layout.cols.process_count + layout.cols.self) * nb + local % nb;
    const struct lcg_step skip_other_rows = make_jump_ahead((layout.rows.process_count - 1) * nb);
    double *column = system->ab + local * system->ld;
    uint64_t x = compute_state(j * system->n + layout.rows.self * nb);
    for (int64_t first = 0; first < rows; first += nb, x = apply_step(skip_other_rows, x))
        for (int64_t i = first; i < min_i64(first + nb, rows); i++, x = apply_step(UNIT_STEP, x))
            column[i] = convert_state(x);
}

void generate_system(const struct linpack_system *system)
{
    const int64_t columns = get_local_length(linpack_get_layout(system).cols);
    parallel_for(columns, columns * system->ld, generate_column, (void *)system);
}

/* Unlike fmax, this keeps a NaN. */
static double max_with_nan(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* The rows of a group are independent sequences, which the CPU can pipeline. */
enum { ROWS_PER_GROUP = 8 };

struct check_context {
    int64_t n, first_group;
    const double *x;
    struct norms *by_group;
};

static void check_rows(int64_t group, void *context)
{
    const struct check_context *check = context;
    int64_t n = check->n, first = (check->first_group + group) * ROWS_PER_GROUP;
    struct lcg_step column_step = make_jump_ahead(n);
    uint64_t state[ROWS_PER_GROUP];
    double product[ROWS_PER_GROUP] = {0}, sum[ROWS_PER_GROUP] = {0};
    for (int i = 0; i < ROWS_PER_GROUP; i++)
        state[i] = compute_state(first + i);
    for (int64_t j = 0; j < n; j++)
        for (int i = 0; i < ROWS_PER_GROUP; i++) {
            double a = convert_state(state[i]);
            product[i] += a * check->x[j];
            sum[i] += fabs(a);
            state[i] = apply_step(column_step, state[i]);
        }

    struct norms *norms = &check->by_group[group];
    for (int i = 0; i < min_i64(ROWS_PER_GROUP, n - first); i++) {
        double b = convert_state(state[i]);
        norms->residual = max_with_nan(norms->residual, fabs(product[i] - b));
        norms->a = max_with_nan(norms->a, sum[i]);
        norms->b = max_with_nan(norms->b, fabs(b));
    }
}

/* Returns the maximum of each norm over `parts`, and frees `parts`. */
static struct norms reduce_norms(struct norms *parts, int64_t count)
{
    struct norms norms = {0};
    for (int64_t i = 0; i < count; i++) {
        norms.residual = max_with_nan(norms.residual, parts[i].residual);
        norms.a = max_with_nan(norms.a, parts[i].a);
        norms.b = max_with_nan(norms.b, parts[i].b);
    }
    free(parts);
    return norms;
}

/* The rows are partitioned equally among the processes, independently of the matrix layout. */
struct norms check_solution(const struct network *grid, int64_t n, const double *x)
{
    const int64_t groups = ceil_div_i64(n, ROWS_PER_GROUP), size = network_get_size(grid);
    const int64_t first = groups * network_get_rank(grid) / size;
    const int64_t count = groups * (network_get_rank(grid) + 1) / size - first;
    struct check_context check = {n, first, x, allocate_or_exit(count, sizeof(struct norms))};
    parallel_for(count, count * ROWS_PER_GROUP * n, check_rows, &check);

    const struct norms local_norms = reduce_norms(check.by_group, count);
    struct norms norms =
        reduce_norms(allgather_bytes(grid, &local_norms, sizeof local_norms), size);
    for (int64_t i = 0; i < n; i++) {
        norms.x = max_with_nan(norms.x, fabs(x[i]));
        norms.x_sum += fabs(x[i]);
    }
    if (n > 0)
        norms.scaled = norms.residual / (HPL_EPSILON * (norms.a * norms.x + norms.b) * (double)n);
    return norms;
}
