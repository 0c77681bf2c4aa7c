/* A main function for the copy of HPL inside HPC Challenge. That copy reads hpccinf.txt, which has
   the format of HPL.dat, and appends its results to hpccoutf.txt. */
#include <mpi.h>
#include <stdio.h>

int HPL_main(int argc, char **argv, void *best_run, int *failed);
int HPCC_Defaults(void);

/* HPL calls this function when its input is invalid. The arguments that HPL passes are ignored. */
int HPCC_Defaults(void)
{
    fputs("HPL refused hpccinf.txt\n", stderr);
    return MPI_Abort(MPI_COMM_WORLD, 2);
}

int main(int argc, char **argv)
{
    double best_run[32] = {0}; /* larger than HPL's struct for the best run */
    int failed = 0;
    MPI_Init(&argc, &argv);
    HPL_main(argc, argv, best_run, &failed);
    MPI_Finalize();
    return failed;
}
