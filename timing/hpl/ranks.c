#include "timing/hpl/ranks.h"

#include "testing/common/program.h"
#include "testing/common/random.h"
#include "timing/hpl/launch/launch.h"

#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(readability-non-const-parameter): the table gives the signature
static void reduce_self(const struct network *network, int64_t *values, int count)
{
    (void)network, (void)values, (void)count;
}

static void gather_self(const struct network *network, const void *local, size_t bytes, void *all)
{
    (void)network;
    memcpy(all, local, bytes);
}

struct network single_process_network = {
    {1, 1}, .allreduce_min = reduce_self, .allgather = gather_self};

/* Slurm's variables do not imply a launcher: a batch script has them too. */
struct network *world_open(void)
{
    static const char *const NAMES[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "PALS_RANKID"};
    const char *rank = NULL;
    for (size_t i = 0; i < LENGTH(NAMES) && !rank; i++)
        rank = getenv(NAMES[i]);
    struct network *world = rank ? launch_join((int)strtol(rank, NULL, 10)) : NULL;
    return world ? world : &single_process_network;
}

void get_grid_position(int rank, const int shape[2], bool column_major, int position[2])
{
    position[0] = column_major ? rank % shape[0] : rank / shape[1];
    position[1] = column_major ? rank / shape[0] : rank % shape[1];
}

struct network *grid_open(const struct network *world, const int shape[2], bool column_major)
{
    const int rank = network_get_rank(world);
    int position[2];
    get_grid_position(rank, shape, column_major, position);
    return world == &single_process_network
               ? &single_process_network
               : launch_split(rank < shape[0] * shape[1], shape, position);
}

void ranks_close(struct network *network)
{
    if (network != &single_process_network)
        launch_close(network);
}

void *allgather_bytes(const struct network *network, const void *local, size_t bytes)
{
    void *all = allocate_or_exit(network_get_size(network), bytes);
    network->allgather(network, local, bytes, all);
    return all;
}

void broadcast_bytes(const struct network *network, void *data, size_t bytes)
{
    void *all = allgather_bytes(network, data, bytes);
    memcpy(data, all, bytes);
    free(all);
}

void wait_at_barrier(const struct network *network)
{
    network->allreduce_min(network, &(int64_t){0}, 1);
}

uint64_t hash_string(uint64_t key, const char *text)
{
    for (; text && *text; text++)
        key = get_random_bits(key, (unsigned char)*text);
    return key;
}
