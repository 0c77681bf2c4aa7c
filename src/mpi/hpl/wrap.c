/* libhyla_hpl: the solver that stock HPL calls when it is linked with --wrap=HPL_pdgesv. */
#include "src/mpi/cuda_support.h"
#include "src/mpi/hpl/linpack.h"
#include "src/mpi/network.h"

#include <hyla.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The first members of HPL's grid structure. `row` and `column` are valid under either process
   mapping. */
struct hpl_grid {
    MPI_Comm grid_comm, row_comm, column_comm;
    int mapping, rank, row, column, rows, columns;
};

struct hpl_matrix {
    double *ab;
    double *x; /* an element for each of this process's columns of A, in every row of the grid */
    int n, nb, ld, local_rows, local_columns, info;
};

void __wrap_HPL_pdgesv(const struct hpl_grid *grid, const void *tuning, struct hpl_matrix *A);
int __wrap_MPI_Init(int *argc, char ***argv);

int __wrap_MPI_Init(int *argc, char ***argv)
{
    return initialize_mpi(argc, argv);
}

static int solve_hpl_system(const struct network *network, const struct hpl_matrix *A)
{
    const struct linpack_system system = {network, A->n, A->nb, A->ab, A->ld};
    const struct axis columns = linpack_get_layout(&system).cols;
    double *x = malloc((size_t)A->n * sizeof *x);
    const int info = linpack_solve(&system, x);
    for (int64_t j = 0; j < A->n; j++)
        if (get_axis_owner(columns, j) == columns.self)
            A->x[get_local_index(columns, j)] = x && info == 0 ? x[j] : NAN;
    free(x);
    return info;
}

void __wrap_HPL_pdgesv(const struct hpl_grid *grid, const void *tuning, struct hpl_matrix *A)
{
    (void)tuning;
    if (A->n <= 0)
        return;
    linpack_require_native();
    struct network *network =
        network_open(grid->grid_comm, grid->rows, grid->columns, grid->row, grid->column);
    A->info = network ? solve_hpl_system(network, A) : HYLA_ERROR_NO_MEMORY;
    if (network)
        network_close(network);

    /* HPL prints a rate before it tests info, and never tests info if its residual check is
       disabled. */
    if (A->info != 0 && grid->row == 0 && grid->column == 0)
        fprintf(stderr, "hyla: the solve of N=%d failed, so HPL's rate for it is void: %s\n", A->n,
                hyla_strerror(A->info));
}
