/* The internal interface of hyla-test: running cases, random sweeps, fault injection and placement
   checks. */
#ifndef TESTING_HARNESS_HARNESS_H
#define TESTING_HARNESS_HARNESS_H

#include "testing/routines/cases.h"

struct harness {
    const char *program;
    const char *check;   /* the value of --check */
    const char *corrupt; /* the value of --corrupt, or NULL */
    bool quiet;
    int64_t passed, failed;
};

/* Runs one case, prints its row and counts it as passed or failed. Returns false if the routine
   does not support the case. */
bool run_case(struct harness *harness, const struct case_spec *case_spec);

/* Installs signal handlers that print the current case's command when the program crashes or is
   terminated. */
void report_fatal_signals(void);

/* Runs `count` random cases for each seed. An axis is sampled from its list if the user gave one,
   and otherwise from built-in values. */
void run_sweep(struct harness *harness, struct options *options, int64_t count);

#define CORRUPTIONS "result,nan,outside"

/* Corrupts one element after a call. `mode` is one of CORRUPTIONS. */
void corrupt_result(struct problem *p, const char *mode);

/* A snapshot of the library's counters. */
struct counters {
    int64_t offloaded, device_tasks, cpu_panels, recoveries;
};

struct counters read_counters(void);

/* Returns the number of OpenCL devices in use. They have no panel kernels, and cannot allocate
   device memory for the caller. */
int count_opencl_devices(void);

/* Checks that the call made since the snapshot `before` ran where the settings require. Returns an
   error message, or NULL. */
const char *check_placement(const struct problem *p, const struct case_spec *case_spec,
                            int device_count, struct counters before);

/* Returns a device memory cap, in bytes, at or above which the call must be offloaded. */
int64_t get_sufficient_memory_cap(const struct problem *p);

#endif
