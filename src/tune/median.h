/* The median of timing samples, shared by the tuner and the benchmarks. */
#ifndef SRC_TUNE_MEDIAN_H
#define SRC_TUNE_MEDIAN_H

#include <stdint.h>
#include <stdlib.h>

static inline int compare_doubles(const void *a, const void *b)
{
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Sorts `samples` in place and returns their median. `count` must be at least 1. */
static inline double compute_median(double *samples, int64_t count)
{
    qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

#endif
