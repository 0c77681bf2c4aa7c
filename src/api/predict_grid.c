/* hyla_predict_linpack: Linpack on a grid of copies of the simulated machine. */
#include "src/api/route.h"
#include "src/core/linpack.h"
#include "src/routines/checks.h"

#include <hyla.h>
#include <limits.h>
#include <string.h>

enum { MAX_RANKS = 1 << 16 };

/* All processes are identical, so each value already equals its minimum. */
// NOLINTNEXTLINE(readability-non-const-parameter): the table gives the signature
static void simulate_reduce_min(const struct network *network, int64_t *values, int count)
{
    (void)network, (void)values, (void)count;
}

static void simulate_gather(const struct network *network, const void *local, size_t bytes,
                            void *all)
{
    for (int rank = 0; rank < network_get_size(network); rank++)
        memcpy((char *)all + rank * bytes, local, bytes);
}

static int check_grid(const struct hyla_grid *grid)
{
    if (grid->rows < 1 || grid->columns < 1 || grid->rows > MAX_RANKS / grid->columns)
        return fail_prediction(-1, "the grid", "it must have from 1 to 65536 ranks");
    if (grid->n < 1 || grid->n >= INT_MAX || grid->nb < 1 || grid->nb > INT_MAX)
        return fail_prediction(-1, "N and NB", "they must be from 1 to 2147483646");
    if (!(grid->latency_us >= 0 && grid->latency_us <= 1e9))
        return fail_prediction(-1, "the latency", "it must be from 0 to 1e9 microseconds");
    if (!(grid->network_gbs >= 1e-6 && grid->network_gbs <= 1e9))
        return fail_prediction(-1, "a bandwidth", "it must be from 1e-6 to 1e9 GB/s");
    return 0;
}

static struct axis make_cyclic_axis(const struct network *network, enum dimension d, int64_t nb,
                                    int64_t length)
{
    return (struct axis){d, network->shape[d], 0, 0, nb, nb, length};
}

int hyla_predict_linpack(struct hyla_grid *grid)
{
    if (!current_predictor || !grid)
        return grid ? HYLA_ERROR_BUSY : -1;
    const int error = check_grid(grid);
    if (error)
        return error;
    const struct network network = {{grid->rows, grid->columns},
                                    .latency = 1e-6 * grid->latency_us,
                                    .bandwidth = 1e9 * grid->network_gbs,
                                    .allreduce_min = simulate_reduce_min,
                                    .allgather = simulate_gather};
    const int64_t n = grid->n;
    grid->flops = get_linpack_flops(n);
    struct grid_call call = {
        .layouts = {{make_cyclic_axis(&network, GRID_ROWS, grid->nb, n),
                     make_cyclic_axis(&network, GRID_COLUMNS, grid->nb, n + 1)}},
        .policy = LINPACK_POLICY};
    /* The operands need disjoint addresses, which are never dereferenced. */
    char *const pivots = (char *)grid, *const x = pivots + n * sizeof(int);
    check_linpack(init_call(&call.call, TYPE_D, "HPL_pdgesv"), n, x + n * sizeof(double), n,
                  (void *)pivots, x);
    return predict_linpack(&call, &network, grid);
}
