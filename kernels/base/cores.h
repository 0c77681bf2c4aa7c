/* The CPU cores that this process may use. */
#ifndef KERNELS_BASE_CORES_H
#define KERNELS_BASE_CORES_H

#include <sched.h>
#include <stdbool.h>

/* Gets the main thread's affinity mask, since the calling thread may be a worker that is bound to
   one core. Returns false on failure. */
bool get_process_affinity(cpu_set_t *mask);

/* Returns the number of cores in the process's affinity mask, limited to this rank's fraction of
   the node's cores and of the cgroup's quota. The result is at least 1. */
int count_cores(void);

#endif
