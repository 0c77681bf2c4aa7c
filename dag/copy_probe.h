/* Tests a direct copy to a device. Behind some IOMMUs and PCIe switches, such a copy reports
   success but transfers no data, or never completes. The test uses a private queue, which can be
   abandoned after a timeout. */
#ifndef DAG_COPY_PROBE_H
#define DAG_COPY_PROBE_H

#include "dag/device.h"

enum { COPY_PROBE_TIMEOUT_SECONDS = 3 };

enum probe_result {
    PROBE_PASSED,
    PROBE_FAILED,
    /* The copy may still be running. The caller must not release or unmap its source. */
    PROBE_TIMED_OUT
};

/* Copies the column `source` to `target`, and compares it with `expected`, in host memory. `source`
   is on another device or, with `is_imported`, belongs to another process. After one timeout, every
   later probe of the process fails without starting a copy. */
enum probe_result probe_copy(struct device *target, struct block source, bool is_imported,
                             const void *expected);

#endif
