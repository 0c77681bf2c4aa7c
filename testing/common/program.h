/* Utilities for the test and timing programs: fatal errors, allocation, a clock and parallel
   loops. */
#ifndef TESTING_COMMON_PROGRAM_H
#define TESTING_COMMON_PROGRAM_H

#include "kernels/base/clock.h"
#include "src/cli/flags.h"

#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Prints the program's name and the message to stderr, and exits with `status`. */
_Noreturn void exit_with_error(int status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Return zeroed memory or a formatted string, which the caller frees. Both exit when out of
   memory. */
void *allocate_or_exit(size_t count, size_t size);
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns the number of cores in the calling thread's affinity mask. */
int count_allowed_cores(void);

/* Calls body(i, context) for 0 <= i < count, and returns when all calls have ended. The number of
   threads grows with `elements`, the total number of elements processed. */
void parallel_for(int64_t count, int64_t elements, void (*body)(int64_t, void *), void *context);

/* A multithreaded memcpy. */
void parallel_copy(void *to, const void *from, size_t bytes);

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ceil_div_i64(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

#endif
