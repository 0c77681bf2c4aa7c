/* A comparison of a device's kernels with the host's, for drivers on which Hyla's tests have not
   run. It takes place before the first kernel of each type, and its result is cached on disk for
   that GPU, driver and kernel source. */
#ifndef KERNELS_OPENCL_SELF_TEST_H
#define KERNELS_OPENCL_SELF_TEST_H

#include "kernels/opencl/opencl.h"

/* Whether the device must still pass the self-test before it runs a kernel of `type`. */
bool needs_self_test(const struct device *device, enum type type);

/* Returns STATUS_FAILED if the cache has a failure of the device in any type. */
enum status check_cached_self_tests(const struct device *device);

/* Runs the self-test on the idle `queue`, unless its result is cached. `run_kernel` enqueues the
   device's kernels, and `host` has the reference kernels. */
enum status run_self_test(struct queue *queue, enum type type, kernel_function *run_kernel,
                          const struct kernel_table *host);

#endif
