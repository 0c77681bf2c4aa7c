#include "src/mpi/scalapack/blacs.h"

#include "src/api/standard/target.h"
#include "src/mpi/network.h"

#include <pthread.h>
#include <stddef.h>
#include <unistd.h>

typedef void gridinfo_function(int context, int *rows, int *columns, int *row, int *column);
typedef void blacs_get_function(int context, int what, int *value);
typedef MPI_Comm sys_handle_function(int handle);

static struct symbol gridinfo_symbol = {.symbol_name = "Cblacs_gridinfo"},
                     blacs_get_symbol = {.symbol_name = "Cblacs_get"},
                     sys_handle_symbol = {.symbol_name = "Cblacs2sys_handle"};

bool find_blacs_grid(struct blacs_grid *grid, int context, const void *caller)
{
    gridinfo_function *get_grid_info =
        (gridinfo_function *)find_target(&gridinfo_symbol, caller).function;
    if (!get_grid_info || !find_target(&blacs_get_symbol, caller).function ||
        !find_target(&sys_handle_symbol, caller).function)
        return false;
    *grid = (struct blacs_grid){context, .caller = caller};
    get_grid_info(context, &grid->shape[0], &grid->shape[1], &grid->coordinates[0],
                  &grid->coordinates[1]);
    return grid->shape[0] > 0;
}

static MPI_Comm get_grid_communicator(const struct blacs_grid *grid)
{
    enum { SYSTEM_HANDLE_OF_GRID = 10 };
    blacs_get_function *get_value =
        (blacs_get_function *)find_target(&blacs_get_symbol, grid->caller).function;
    int handle;
    get_value(grid->context, SYSTEM_HANDLE_OF_GRID, &handle);
    return ((sys_handle_function *)find_target(&sys_handle_symbol, grid->caller).function)(handle);
}

/* The BLACS reuse a released context's number for the next grid. So the network is an attribute of
   the grid's communicator, and MPI closes the network when blacs_gridexit frees the
   communicator. */
static int network_key;

static int close_network(MPI_Comm comm, int key, void *network, void *unused)
{
    (void)comm, (void)key, (void)unused;
    network_close(network);
    return MPI_SUCCESS;
}

static void create_key(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_network, &network_key, NULL);
}

const struct network *get_blacs_network(const struct blacs_grid *grid)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    MPI_Comm comm = get_grid_communicator(grid);
    struct network *network;
    int found;
    MPI_Comm_get_attr(comm, network_key, (void *)&network, &found);
    if (found)
        return network;
    network = network_open(comm, grid->shape[0], grid->shape[1], grid->coordinates[0],
                           grid->coordinates[1]);
    if (network)
        MPI_Comm_set_attr(comm, network_key, network);
    return network;
}

/* This weak symbol resolves to the program's handler, its library's handler, or NULL. */
__attribute__((weak)) void PB_Cabort(int context, const char *name, int code);

/* The code is -info, since PB_Cabort interprets a negative code as an argument position. */
void abort_pblas(int context, const char *name, int info)
{
    /* MPICH's launcher drops the output that it has not yet forwarded. */
    usleep(200000);
    if (PB_Cabort)
        PB_Cabort(context, name, -info);
    else
        MPI_Abort(MPI_COMM_WORLD, -info);
}
