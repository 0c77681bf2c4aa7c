#include "timing/hpl/launch/launch.h"

#include "src/mpi/cuda_support.h"
#include "src/mpi/network.h"
#include "testing/common/program.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct network *world;

/* MPICH's launcher discards unread output when a rank aborts. Waits for at most 1 s until the
   standard error pipe is empty. */
static void wait_for_stderr_drain(void)
{
    struct stat file_status;
    if (fstat(STDERR_FILENO, &file_status) != 0 || !S_ISFIFO(file_status.st_mode))
        return;
    for (int i = 0, unread; i < 1000 && ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0;
         i++)
        usleep(1000);
}

/* Not every launcher terminates the other ranks when one exits, and they would wait for it
   indefinitely. */
static void abort_all_ranks(int status, void *unused)
{
    (void)unused;
    if (!world)
        return;
    wait_for_stderr_drain();
    MPI_Abort(MPI_COMM_WORLD, status);
}

static struct network *open_network_or_exit(MPI_Comm members, const int shape[2],
                                            const int position[2])
{
    struct network *network = network_open(members, shape[0], shape[1], position[0], position[1]);
    if (!network)
        exit_with_error(EXIT_FAILURE, "out of memory");
    return network;
}

struct network *launch_join(int rank)
{
    int size;
    initialize_mpi(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    world = open_network_or_exit(MPI_COMM_WORLD, (int[]){1, size}, (int[]){0, rank});
    on_exit(abort_all_ranks, NULL);
    return world;
}

struct network *launch_split(bool is_member, const int shape[2], const int position[2])
{
    MPI_Comm members;
    MPI_Comm_split(MPI_COMM_WORLD, is_member ? 0 : MPI_UNDEFINED, 0, &members);
    if (!is_member)
        return NULL;
    struct network *network = open_network_or_exit(members, shape, position);
    MPI_Comm_free(&members);
    return network;
}

void launch_close(struct network *network)
{
    const bool last = network == world;
    network_close(network);
    if (last) {
        world = NULL;
        MPI_Finalize();
    }
}
