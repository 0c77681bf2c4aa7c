/* Caches the measured latency and bandwidth of remote links. A link is measured each time it opens,
   and measurement noise would change plans and offload decisions from run to run. The first
   measurement is therefore stored in the user's cache directory, and used while later measurements
   are within the noise tolerance. */
#ifndef SRC_MACHINE_LINK_CACHE_H
#define SRC_MACHINE_LINK_CACHE_H

#include "kernels/backend.h"

/* Replaces the measured round_trip and network_gbs of a device on `host` by the cached ones, or
   else caches them. Does nothing under HYLA_REPRODUCIBLE=0, or with no cache directory. */
void apply_link_cache(const char *host, struct gpu_info *description);

#endif
