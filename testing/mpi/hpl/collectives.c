/* A preloaded library that counts the MPI collectives that Hyla could call, and prints the count in
   MPI_Finalize. */
#include <mpi.h>
#include <stdio.h>

static long collective_count;

int MPI_Allreduce(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    collective_count++;
    return PMPI_Allreduce(own, all, count, type, op, comm);
}

int MPI_Iallreduce(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    collective_count++;
    return PMPI_Iallreduce(own, all, count, type, op, comm, request);
}

int MPI_Allgather(const void *own, int own_count, MPI_Datatype own_type, void *all, int count,
                  MPI_Datatype type, MPI_Comm comm)
{
    collective_count++;
    return PMPI_Allgather(own, own_count, own_type, all, count, type, comm);
}

int MPI_Bcast(void *values, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    collective_count++;
    return PMPI_Bcast(values, count, type, root, comm);
}

int MPI_Finalize(void)
{
    printf("%ld collectives\n", collective_count);
    return PMPI_Finalize();
}
