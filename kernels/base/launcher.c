#include "kernels/base/launcher.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LOCAL_RANKS = 1 << 16 };

/* Returns -1 if `variable` is not set to a number. */
static long read_env_number(const char *variable)
{
    const char *text = secure_getenv(variable);
    char *end = NULL;
    const long number = text ? strtol(text, &end, 10) : -1;
    return text && end != text && *end == '\0' ? number : -1;
}

/* Slurm lists the tasks on each node as in "4(x2),3". */
static long count_slurm_ranks(void)
{
    const char *list = secure_getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long node = read_env_number("SLURM_NODEID"); list && node >= 0;) {
        char *rest;
        const long tasks = strtol(list, &rest, 10);
        const long nodes = strncmp(rest, "(x", 2) == 0 ? strtol(rest + 2, NULL, 10) : 1;
        if (node < nodes || nodes < 1)
            return tasks;
        node -= nodes;
        list = strchr(rest, ',') ? strchr(rest, ',') + 1 : NULL;
    }
    return -1;
}

/* A launcher inside another one's job inherits the outer launcher's variables, so the innermost
   comes first: torchrun, then the MPI launchers, then Slurm. */
struct local_rank get_local_rank(void)
{
    const long candidates[][2] = {
        {read_env_number("LOCAL_RANK"), read_env_number("LOCAL_WORLD_SIZE")},
        {read_env_number("OMPI_COMM_WORLD_LOCAL_RANK"),
         read_env_number("OMPI_COMM_WORLD_LOCAL_SIZE")},
        {read_env_number("MPI_LOCALRANKID"), read_env_number("MPI_LOCALNRANKS")},
        {read_env_number("MV2_COMM_WORLD_LOCAL_RANK"),
         read_env_number("MV2_COMM_WORLD_LOCAL_SIZE")},
        {read_env_number("PALS_LOCAL_RANKID"), read_env_number("PALS_LOCAL_SIZE")},
        {read_env_number("JSM_NAMESPACE_LOCAL_RANK"), read_env_number("JSM_NAMESPACE_LOCAL_SIZE")},
        {read_env_number("PMI_LOCAL_RANK"), read_env_number("PMI_LOCAL_SIZE")},
        {read_env_number("SLURM_LOCALID"), count_slurm_ranks()}};
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (candidates[i][0] >= 0 && candidates[i][0] < candidates[i][1] &&
            candidates[i][1] <= MAX_LOCAL_RANKS)
            return (struct local_rank){(int)candidates[i][0], (int)candidates[i][1]};
    return (struct local_rank){0, 1};
}

/* A Slurm batch script has SLURM_PROCID too, but is in no step. */
long get_job_rank(void)
{
    const long ranks[] = {read_env_number("LOCAL_WORLD_SIZE") > 0 ? read_env_number("RANK") : -1,
                          read_env_number("OMPI_COMM_WORLD_RANK"),
                          read_env_number("PMIX_RANK"),
                          read_env_number("PMI_RANK"),
                          read_env_number("MV2_COMM_WORLD_RANK"),
                          read_env_number("PALS_RANKID"),
                          read_env_number("JSM_NAMESPACE_RANK"),
                          count_slurm_ranks() > 0 ? read_env_number("SLURM_PROCID") : -1};
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++)
        if (ranks[i] >= 0)
            return ranks[i];
    return -1;
}

struct gpu_range get_rank_gpus(struct local_rank local_rank, int gpu_count)
{
    const int first = local_rank.rank * gpu_count / local_rank.rank_count,
              end = (local_rank.rank + 1) * gpu_count / local_rank.rank_count;
    return (struct gpu_range){first, end == first && gpu_count > 0 ? first + 1 : end};
}
