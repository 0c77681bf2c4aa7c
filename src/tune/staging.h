/* Measures transfers between pageable memory and a device. They go through the runtime, so that the
   rate includes thread wake-ups and the contention between the cores and the link. On a shared host
   the rate varies by 10% from one second to the next, so the samples are interleaved with other
   measurements. */
#ifndef SRC_TUNE_STAGING_H
#define SRC_TUNE_STAGING_H

#include "dag/device.h"

enum { MAX_STAGING_ROUNDS = 16 };

struct staging {
    struct device *device;
    struct block host_block;
    int error, rounds;
    double sequential[MAX_STAGING_ROUNDS], duplex[MAX_STAGING_ROUNDS],
        single_column[MAX_STAGING_ROUNDS]; /* seconds */
};

/* Allocates a host buffer of about `bytes` for transfers to and from `device`. An error here or in
   staging_sample is returned by staging_close. */
void staging_open(struct staging *staging, struct device *device, int64_t bytes);

/* Times a few rounds of transfers. Device memory is allocated only during the call. */
void staging_sample(struct staging *staging);

/* Frees the host buffer and, if any round was timed, sets host->link, host->duplex and
   host->latency. Returns 0 or a HYLA_ERROR code. */
int staging_close(struct staging *staging, struct rates *host);

#endif
