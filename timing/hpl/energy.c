#include "timing/hpl/energy.h"

#include "timing/hpl/ranks.h"

#include <math.h>
#include <stdlib.h>

static bool is_gpu_counted(const struct meters *ranks, int count, uint64_t gpu_id)
{
    for (int rank = count - 1; rank >= 0; rank--)
        for (int i = 0; i < ranks[rank].count; i++)
            if (ranks[rank].entries[i].gpu_identity == gpu_id)
                return true;
    return false;
}

struct energy measure_energy_since(const struct network *grid, const struct meters *before)
{
    struct meters local = meters_read();
    for (int i = 0; i < local.count; i++)
        local.entries[i].joules -= before->entries[i].joules;

    struct meters *all = allgather_bytes(grid, &local, sizeof local);
    struct energy energy = {0};
    for (int rank = 0; rank < network_get_size(grid); rank++) {
        /* A sum without one rank's GPUs would overstate the efficiency. */
        if (all[rank].count == 0)
            energy.joules = NAN;
        for (int i = 0; i < all[rank].count; i++) {
            if (is_gpu_counted(all, rank, all[rank].entries[i].gpu_identity))
                continue;
            energy.gpu_count++;
            energy.joules += all[rank].entries[i].joules;
        }
    }
    free(all);
    return energy;
}
