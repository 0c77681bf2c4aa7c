/* The assertions of the unit test programs, in C and C++. A failed check prints its source location
   and the program continues. main ends with `return check_status();`. */
#ifndef TESTING_UNIT_CHECK_H
#define TESTING_UNIT_CHECK_H

#include <stdbool.h>
#include <stdio.h>

/* Each returns whether the check passed. */
#define CHECK(condition) check_true((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)

static long checks_made, checks_failed;

static inline bool record_check(bool passed)
{
    __atomic_add_fetch(&checks_made, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&checks_failed, !passed, __ATOMIC_RELAXED);
    return passed;
}

static inline bool check_true(bool passed, const char *text, const char *file, int line)
{
    if (!passed)
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    return record_check(passed);
}

static inline bool check_equal(long long actual, long long expected, const char *text,
                               const char *file, int line)
{
    if (actual != expected)
        fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, text, actual, expected);
    return record_check(actual == expected);
}

/* Records a failure for a command line that names no test case. */
static inline void reject_unknown_case(const char *name)
{
    fprintf(stderr, "unknown test case: '%s'\n", name);
    record_check(false);
}

/* Prints the totals and returns the exit status. A program that made no check also fails. */
static inline int check_status(void)
{
    printf("%ld checks, %ld wrong\n", checks_made, checks_failed);
    return checks_made == 0 || checks_failed > 0;
}

#endif
