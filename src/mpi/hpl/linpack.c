#include "src/mpi/hpl/linpack.h"

#include "src/api/interposer.h"

#include <hyla.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char ROUTINE_NAME[] = "HPL_pdgesv";

static struct axis make_cyclic_axis(const struct linpack_system *system, enum dimension d,
                                    int64_t length)
{
    const struct network *grid = system->grid;
    return (struct axis){d,          grid->shape[d], grid->coordinates[d], 0, system->nb,
                         system->nb, length};
}

struct distribution linpack_get_layout(const struct linpack_system *system)
{
    return (struct distribution){make_cyclic_axis(system, GRID_ROWS, system->n),
                                 make_cyclic_axis(system, GRID_COLUMNS, system->n + 1)};
}

void linpack_require_native(void)
{
    static const char EMULATION_VARIABLE[] = "CUBLAS_EMULATE_DOUBLE_PRECISION";
    if (getenv(EMULATION_VARIABLE))
        setenv(EMULATION_VARIABLE, "0", 1);
}

static int dispatch_linpack(const struct linpack_system *system, int *pivots, double *x)
{
    struct grid_call call = {.layouts = {linpack_get_layout(system)}, .policy = LINPACK_POLICY};
    hyla_interposer.check.linpack(init_call(&call.call, TYPE_D, ROUTINE_NAME), system->n,
                                  system->ab, system->ld, pivots, x);
    const struct stopwatch stopwatch = hyla_interposer.start_stopwatch();
    int info = 0;
    const enum decision decision = hyla_interposer.dispatch_on_grid(&call, system->grid, &info);
    hyla_interposer.report_call(ROUTINE_NAME, decision,
                                get_linpack_flops(system->n) / network_get_size(system->grid),
                                &stopwatch);
    return info;
}

int linpack_solve(const struct linpack_system *system, double *x)
{
    const int64_t n = system->n;
    if (n == 0)
        return 0;
    int *pivots = malloc((size_t)n * sizeof *pivots);
    int64_t error = pivots && x ? 0 : HYLA_ERROR_NO_MEMORY;
    if (strcmp(hyla_interposer.version, HYLA_VERSION) != 0) {
        fprintf(stderr, "hyla: the HPL solver has version %s, but libhyla has version %s\n",
                HYLA_VERSION, hyla_interposer.version);
        error = HYLA_ERROR_RUNTIME;
    }
    system->grid->allreduce_min(system->grid, &error, 1);
    const int info = error ? (int)error : dispatch_linpack(system, pivots, x);
    free(pivots);
    return info;
}
