/* The stress test that hyla burn runs on one device. */
#ifndef TESTING_BURN_DEVICE_H
#define TESTING_BURN_DEVICE_H

#include <hyla.h>

struct burn {
    struct hyla_device device;
    char name[288];
    int64_t order; /* 0 selects it automatically */
    double duration;

    int64_t rounds, failed_products, failed_solves;
    double gflops, watts; /* NaN if unknown */
    int error;            /* the HYLA_ERROR_ code that ended the test early, or 0 */
};

/* Runs checked rounds on the device burn->name for burn->duration seconds, and stores the results
   in `burn`. It changes HYLA_DEVICES and HYLA_OFFLOAD, and needs a process that has not called Hyla
   yet. */
void burn_device(struct burn *burn);

#endif
