/* The test of the type-generic names, which compiles as C and as C++. */
#ifndef TESTING_UNIT_GENERIC_H
#define TESTING_UNIT_GENERIC_H

#include "testing/unit/check.h"

#include <hyla.h>
#include <string.h>

static bool are_bytes_equal(const void *x, const void *y, size_t size)
{
    return memcmp(x, y, size) == 0;
}

/* Calls the typed and the generic name, each on `x` initialized from `start`. Both calls must
   modify `x`, with identical results. */
#define SAME(name, ...)                                                                            \
    (x = start, CHECK(TYPED(name)(__VA_ARGS__) == 0), y = x, x = start,                            \
     CHECK(h##name(__VA_ARGS__) == 0),                                                             \
     CHECK(are_bytes_equal(&x, &y, sizeof x) && !are_bytes_equal(&x, &start, sizeof x)))

// NOLINTBEGIN(readability-duplicate-include)
#define TEST test_float
#define T float
#define R float
#define TYPED(name) hs##name
#include "testing/unit/generic.inc"

#define TEST test_double
#define T double
#define R double
#define TYPED(name) hd##name
#define HAS_MIXED
#include "testing/unit/generic.inc"

#define TEST test_complex_float
#define T hyla_complex_float
#define R float
#define TYPED(name) hc##name
#include "testing/unit/generic.inc"

#define TEST test_complex_double
#define T hyla_complex_double
#define R double
#define TYPED(name) hz##name
#define HAS_MIXED
#include "testing/unit/generic.inc"
// NOLINTEND(readability-duplicate-include)

/* NULL and void * select double, and the name without arguments is the function for doubles. */
static void test_untyped(void)
{
    double a[] = {4, 9, 16};
    void *untyped = a;
    int (*const function)(char, int64_t, double *, int64_t) = hpotrf;
    CHECK_EQUAL(hpotrf('L', 0, NULL, 1), 0);
    CHECK_EQUAL(hpotrf('L', 1, untyped, 1), 0);
    CHECK_EQUAL(function('L', 1, a + 1, 1), 0);
    CHECK(a[0] == 2 && a[1] == 3 && a[2] == 16);

    double *next = a + 2;
    CHECK_EQUAL(hpotrf('L', 1, next++, 1), 0);
    CHECK(a[2] == 4 && next == a + 3); /* evaluated once */
}

/* (1 + 2i)(3 + 4i) + i (1 + 2i) = -7 + 11i: both parts of a complex scalar reach the library. */
static void test_complex_scalars(void)
{
    const float single_parts[] = {1, 2, 3, 4, 1, 0, 0, 1, -7, 11};
    const double double_parts[] = {1, 2, 3, 4, 1, 0, 0, 1, -7, 11};
    hyla_complex_float c[5];
    hyla_complex_double z[5];
    memcpy((void *)c, single_parts, sizeof c);
    memcpy((void *)z, double_parts, sizeof z);
    CHECK_EQUAL(hgemm('N', 'N', 1, 1, 1, c[0], c + 1, 1, c + 2, 1, c[3], c, 1), 0);
    CHECK_EQUAL(hgemm('N', 'N', 1, 1, 1, z[0], z + 1, 1, z + 2, 1, z[3], z, 1), 0);
    CHECK(c[0] == c[4] && z[0] == z[4]);
}

static int test_generic_names(void)
{
    test_float();
    test_double();
    test_complex_float();
    test_complex_double();
    test_untyped();
    test_complex_scalars();
    return check_status();
}

#endif
