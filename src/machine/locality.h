/* Assigns a node's GPUs to its ranks, and finds the cores and memory that are local to those GPUs
   with hwloc. */
#ifndef SRC_MACHINE_LOCALITY_H
#define SRC_MACHINE_LOCALITY_H

#include "kernels/base/binding.h"
#include "kernels/base/launcher.h"

#include <stdint.h>

enum { MAX_NODE_GPUS = 64 };

struct locality {
    int count, gpus[MAX_NODE_GPUS]; /* the rank's GPUs, as indices into `slots` */
    struct core_affinity affinity;  /* empty if the GPUs' locations are unknown */
};

/* Returns the GPUs and the affinity of the rank at `node_position`. `slots` has the
   make_pci_address values of the node's `count` GPUs. GPUs are assigned in NUMA node order, which
   is the order in which launchers assign blocks of cores, so the ranks need not communicate. */
struct locality compute_locality(struct local_rank node_position, const uint64_t *slots, int count);

#endif
