/* The process-wide counters that hyla_count returns. All functions are thread-safe. */
#ifndef DAG_STATISTICS_H
#define DAG_STATISTICS_H

#include <hyla/control.h>

void statistics_add(enum hyla_counter counter, int64_t amount);

/* Increments HYLA_COUNT_CALLS, faster than statistics_add. */
void statistics_count_call(void);

/* Updates the peak counters with `bytes`, the memory currently allocated on one device. */
void statistics_update_peak(int64_t bytes);

/* Resets HYLA_COUNT_PEAK_DEVICE_BYTES to 0. */
void statistics_reset_peak(void);

/* Returns the maximum bytes allocated on any one device since the process started. */
int64_t statistics_get_lifetime_peak(void);

#endif
