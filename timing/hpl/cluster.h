/* The memory and devices of all ranks, and the problem sizes that suit them. */
#ifndef TIMING_HPL_CLUSTER_H
#define TIMING_HPL_CLUSTER_H

#include "dag/network.h"
#include "timing/hpl/request.h"

/* The ranks that share a node or a set of devices: the lowest rank, and their count. */
struct rank_group {
    int first, count;
};

struct rank_resources {
    struct rank_group node_group, gpu_group;
    int device_count;
    double host_bytes, device_bytes, device_gflops; /* totals, not divided among the group */
};

/* Identical on every rank. */
struct cluster {
    int size;
    struct rank_resources *resources; /* indexed by rank; the caller frees it */
};

/* Collective. Gathers the resources of all ranks. `device_count` is the number of devices that this
   rank has opened. */
struct cluster gather_cluster(const struct network *world, int device_count);

/* Returns the largest order whose matrix fits in 80% of both the host and the device memory of the
   first `ranks` ranks. */
int compute_max_order(const struct cluster *cluster, int ranks);

/* Collective. Returns compute_max_order's result, limited to a solve of about two minutes if any
   rank has no device. */
int suggest_order(const struct network *world, const struct cluster *cluster, int ranks);
/* Returns the block size NB for order n on a rows x columns process grid. */
int suggest_block_size(int n, int rows, int columns);

/* Collective. Returns an order that the first `ranks` ranks solve in a few seconds. */
int choose_default_order(const struct network *world, const struct cluster *cluster, int ranks);

/* Exits with an error if any run of `request` needs more host memory than a node has. */
void require_memory(const struct cluster *cluster, const struct request *request);

#endif
