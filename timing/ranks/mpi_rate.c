/* Prints the GB/s that each of an even number of ranks receives while all exchange long messages.
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { BYTES = 16 << 20, BUFFERS = 4, ROUNDS = 64 };

int main(int argc, char **argv)
{
    static char sent[BUFFERS][BYTES], received[BUFFERS][BYTES];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(sent, 1, sizeof sent);
    memset(received, 1, sizeof received);
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int i = 0; i < ROUNDS; i++)
        MPI_Sendrecv(sent[i % BUFFERS], BYTES, MPI_BYTE, rank ^ 1, 0, received[i % BUFFERS], BYTES,
                     MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.2f\n", 1e-9 * ROUNDS * BYTES / (MPI_Wtime() - start));
    return MPI_Finalize();
}
