/* The process's rank within its node, from the environment that its launcher has set: Open MPI,
   MPICH, MVAPICH, Cray's PALS or PMI, jsrun, Slurm or torchrun. It needs no MPI. */
#ifndef KERNELS_BASE_LAUNCHER_H
#define KERNELS_BASE_LAUNCHER_H

struct local_rank {
    int rank, rank_count; /* 0 and 1 for a process without a launcher */
};

/* Returns the process's rank within its node, and the number of ranks on the node. */
struct local_rank get_local_rank(void);

/* Returns the rank in the entire job, or -1 for a process that no launcher has started. */
long get_job_rank(void);

/* A rank's GPUs are first .. end - 1. With fewer GPUs than ranks, adjacent ranks share one. */
struct gpu_range {
    int first, end;
};

/* Returns the GPUs of `local_rank` on a node that has `gpu_count` GPUs. */
struct gpu_range get_rank_gpus(struct local_rank local_rank, int gpu_count);

#endif
