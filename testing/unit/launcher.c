/* Tests the assignment of GPUs and cores to ranks by their local rank on the node. */
#include "kernels/base/launcher.c" // NOLINT(bugprone-suspicious-include): the library hides it
#include "testing/unit/check.h"

#include <hyla.h>

static bool has_local_rank(int rank, int ranks)
{
    return get_local_rank().rank == rank && get_local_rank().rank_count == ranks;
}

static void set_variable_pair(const char *first, const char *a, const char *second, const char *b)
{
    setenv(first, a, 1);
    setenv(second, b, 1);
}

static void test_launcher_precedence(void)
{
    clearenv();
    CHECK(has_local_rank(0, 1));
    set_variable_pair("SLURM_LOCALID", "2", "SLURM_NODEID", "1");
    setenv("SLURM_PROCID", "6", 1);
    CHECK(has_local_rank(0, 1) && get_job_rank() == -1); /* a batch script, and no step */
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x2),3,8(x3)", 1);
    CHECK(has_local_rank(2, 4) && get_job_rank() == 6);
    setenv("PMI_RANK", "0", 1);
    CHECK_EQUAL(get_job_rank(), 0);
    setenv("SLURM_NODEID", "2", 1);
    CHECK(has_local_rank(2, 3));
    setenv("SLURM_NODEID", "5", 1);
    CHECK(has_local_rank(2, 8));
    setenv("SLURM_NODEID", "6", 1);
    CHECK(has_local_rank(0, 1));
    set_variable_pair("MPI_LOCALRANKID", "1", "MPI_LOCALNRANKS", "2");
    CHECK(has_local_rank(1, 2));
    set_variable_pair("OMPI_COMM_WORLD_LOCAL_RANK", "7", "OMPI_COMM_WORLD_LOCAL_SIZE", "7");
    CHECK(has_local_rank(1, 2));
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "4096", 1);
    CHECK(has_local_rank(7, 4096));

    char text[4096];
    hyla_set("HYLA_DEVICES", "none");
    hyla_describe(text, sizeof text);
    CHECK(strstr(text, "  1 cores, as rank 7 of 4096 on this node\n") != NULL);
}

/* Each launcher overrides the variables of an enclosing Slurm step. */
static void test_launcher(const char *local_rank_variable, const char *local_size_variable,
                          const char *job_rank_variable)
{
    clearenv();
    set_variable_pair("SLURM_LOCALID", "0", "SLURM_NODEID", "0");
    set_variable_pair("SLURM_STEP_TASKS_PER_NODE", "1", "SLURM_PROCID", "0");
    set_variable_pair(local_rank_variable, "3", local_size_variable, "4");
    setenv(job_rank_variable, "7", 1);
    if (!CHECK(has_local_rank(3, 4) && get_job_rank() == 7))
        fprintf(stderr, "  with %s\n", local_rank_variable);
}

/* Every GPU is used, and none is shared if there is one for each rank. */
static void test_gpu_assignment(int ranks, int gpu_count)
{
    int rank_counts[8] = {0};
    for (int rank = 0; rank < ranks; rank++) {
        const struct gpu_range assigned =
            get_rank_gpus((struct local_rank){rank, ranks}, gpu_count);
        CHECK(assigned.first >= 0 && assigned.end <= gpu_count &&
              (assigned.first < assigned.end || gpu_count == 0));
        for (int gpu = assigned.first; gpu < assigned.end && gpu < gpu_count; gpu++)
            rank_counts[gpu]++;
    }
    for (int gpu = 0; gpu < gpu_count; gpu++)
        CHECK(rank_counts[gpu] >= 1 && rank_counts[gpu] <= (ranks + gpu_count - 1) / gpu_count);
}

int main(void)
{
    test_launcher_precedence();
    test_launcher("PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_RANKID");
    test_launcher("PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", "PMI_RANK");
    test_launcher("MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_RANK");
    test_launcher("JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_LOCAL_SIZE", "JSM_NAMESPACE_RANK");
    test_launcher("LOCAL_RANK", "LOCAL_WORLD_SIZE", "RANK");
    for (int ranks = 1; ranks <= 12; ranks++)
        for (int cards = 0; cards <= 8; cards++)
            test_gpu_assignment(ranks, cards);
    return check_status();
}
