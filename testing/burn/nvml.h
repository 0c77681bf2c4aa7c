/* GPU energy counters, from NVML if it is installed. */
#ifndef TESTING_BURN_NVML_H
#define TESTING_BURN_NVML_H

#include <stdint.h>

enum { MAX_METERS = 32 };

/* A reading of every GPU that NVML exposes to this process. */
struct meters {
    int count;
    struct meter {
        uint64_t gpu_identity; /* comparable with `identity` in struct hyla_device */
        double joules;         /* NaN if the GPU does not report energy */
    } entries[MAX_METERS];
};

/* Loads NVML and opens its GPUs. Call it once, before meters_read. */
void meters_open(void);
/* Reads each GPU's cumulative energy. The count is 0 if NVML has not been loaded. */
struct meters meters_read(void);

#endif
