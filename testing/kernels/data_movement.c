/* The kernels that move, fill or scan elements. */
#include "testing/kernels/fixture.h"

#include <math.h>
#include <stdlib.h>

static const long shapes[][2] = {{1, 1},   {1, 37},   {37, 1},    {7, 5},     {64, 64},
                                 {33, 70}, {301, 97}, {3, 70001}, {70001, 3}, {1100, 1003}};
static const struct band bands[] = {
    {-UNBOUNDED, UNBOUNDED}, {0, UNBOUNDED}, {-UNBOUNDED, 0}, {1, UNBOUNDED},
    {-UNBOUNDED, -1},        {-3, 20},       {0, 0},          {40, UNBOUNDED}};

/* Calls `check` on each shape and band; on the largest shapes, with the first few bands only. */
static void for_each_band(enum kernel kernel, enum type type,
                          void (*check)(enum kernel, enum type, long, long, struct band))
{
    for (int s = 0; s < COUNT(shapes); s++) {
        const long m = shapes[s][0], n = shapes[s][1];
        for (int b = 0; b < (m * n > 100000 ? 2 : COUNT(bands)); b++) {
            begin_case(type, "%ld x %ld, band %g to %g", m, n, (double)bands[b].low,
                       (double)bands[b].high);
            check(kernel, type, m, n, bands[b]);
        }
    }
}

static void check_block_copy(enum kernel kernel, struct block A, struct block C, struct band band)
{
    run_kernel_in_band(kernel, (struct arguments){.a = A, .c = C, .band = band}, band);
    long mismatches = 0;
    for (long j = 0; j < C.cols; j++)
        for (long i = 0; i < C.rows; i++)
            mismatches += is_in_band(band, i, j) && !have_same_bits(A, i, j, C, i, j);
    expect_true(mismatches == 0, "%ld elements differ", mismatches);
}

static void check_copy(enum kernel kernel, enum type type, long m, long n, struct band band)
{
    const struct block A = create_random_block(type, m, n);
    check_block_copy(kernel, A, create_block(type, m, n), band);
}

/* Large enough to bypass the caches, with columns that start anywhere in a cache line. */
static void check_streaming(enum type type)
{
    begin_case(type, "1101 x 1003, streamed");
    check_copy(KERNEL_COPY, type, 1101, 1003, bands[1]);
}

void test_copy(enum kernel kernel, enum type type)
{
    for_each_band(kernel, type, check_copy);
    if (kernel == KERNEL_COPY && !backend)
        for_each_vector_width(type, check_streaming);
    if (type == TYPE_S)
        for_each_band(kernel, TYPE_INT, check_copy);
    for (int b = 0; b < 2; b++) {
        begin_case(type, "1201 x 901 with no gaps, band %d", b);
        const struct block A = create_dense_block(type, 1201, 901);
        fill_random(A, make_full_band(), 1);
        check_block_copy(kernel, A, create_dense_block(type, 1201, 901), bands[b]);
    }
}

void test_adjoint(enum kernel kernel, enum type type)
{
    for (int s = 0; s < 2 * COUNT(shapes); s++) {
        const long m = shapes[s / 2][0], n = shapes[s / 2][1];
        const char trans = "CT"[s % 2];
        begin_case(type, "%c, %ld x %ld", trans, m, n);
        const struct block A = create_random_block(type, n, m), C = create_block(type, m, n);
        run_test_kernel(kernel, (struct arguments){.transa = trans, .a = A, .c = C});
        long mismatches = 0;
        for (long j = 0; j < n; j++)
            for (long i = 0; i < m; i++)
                mismatches += get_entry(C, i, j) !=
                              (trans == 'T' ? get_entry(A, j, i) : conj(get_entry(A, j, i)));
        expect_true(mismatches == 0, "%ld elements differ", mismatches);
    }
}

static void check_set(enum kernel kernel, enum type type, long m, long n, struct band band)
{
    const dcomplex alpha = next_random_index(2) ? next_random_value(type) : 0,
                   beta = next_random_value(type);
    const struct arguments x = {.alpha = to_scalar(alpha),
                                .beta = to_scalar(beta),
                                .c = create_block(type, m, n),
                                .band = band};
    run_kernel_in_band(kernel, x, band);
    long mismatches = 0;
    for (long j = 0; j < n; j++)
        for (long i = 0; i < m; i++)
            mismatches += is_in_band(band, i, j) && get_entry(x.c, i, j) != (i == j ? beta : alpha);
    expect_true(mismatches == 0, "%ld elements differ", mismatches);
}

void test_set(enum kernel kernel, enum type type)
{
    for_each_band(kernel, type, check_set);
}

static void check_scale(enum kernel kernel, enum type type, long m, long n, struct band band)
{
    const bool hermitian = next_random_index(2);
    const dcomplex choices[] = {0, 1, next_random_value(hermitian ? TYPE_D : type)};
    const dcomplex alpha = choices[min64(next_random_index(4), 2)];
    const struct block C = create_random_block(type, m, n);
    if (alpha == 0)
        fill_constant(C, make_full_band(), NAN);
    run_kernel_in_band(
        kernel,
        (struct arguments){.hermitian = hermitian, .alpha = to_scalar(alpha), .c = C, .band = band},
        band);
    long mismatches = 0;
    for (long j = 0; j < n; j++) {
        for (long i = 0; i < m; i++) {
            dcomplex expected = alpha == 0 ? 0 : alpha * get_entry(get_snapshot(C), i, j);
            if (hermitian && i == j)
                expected = creal(expected);
            const dcomplex error = get_entry(C, i, j) - expected;
            mismatches += is_in_band(band, i, j) &&
                          !(fabs(creal(error)) + fabs(cimag(error)) <= 8 * get_unit_roundoff(type));
        }
    }
    expect_true(mismatches == 0, "%ld elements differ, alpha %g, hermitian %d", mismatches,
                creal(alpha), hermitian);
}

void test_scale(enum kernel kernel, enum type type)
{
    for_each_band(kernel, type, check_scale);
}

/* Swaps among `order` rows or columns of `length` elements. LU's pivots satisfy ipiv(i) >= i; those
   of other callers need not. */
static void check_swap(enum type type, char side, bool backward, const long shape[3], bool as_lu)
{
    const long order = shape[0], length = shape[1], count = shape[2],
               first = 17 * next_random_index(3);
    begin_case(type, "side %c, backward %d, %ld pivots%s on %ld lines of %ld", side, backward,
               count, as_lu ? " of an LU" : "", order, length);
    const struct block C = side == 'L' ? create_random_block(type, order, length)
                                       : create_random_block(type, length, order);
    const struct block P = create_block(TYPE_INT, count, 1);
    int *pivots = get_element_address(P, 0, 0);
    for (long i = 0; i < count; i++)
        pivots[i] = (int)(first + 1 +
                          (as_lu ? i + next_random_index(order - i) : next_random_index(order)));
    run_test_kernel(
        KERNEL_SWAP,
        (struct arguments){.side = side, .backward = backward, .a = P, .c = C, .first = first});

    long *source = calloc_or_exit(order, sizeof *source), mismatches = 0;
    for (long i = 0; i < order; i++)
        source[i] = i;
    for (long step = 0; step < count; step++) {
        const long i = backward ? count - 1 - step : step, other = pivots[i] - 1 - first;
        const long saved = source[i];
        source[i] = source[other];
        source[other] = saved;
    }
    for (long j = 0; j < C.cols; j++)
        for (long i = 0; i < C.rows; i++)
            mismatches += !have_same_bits(C, i, j, get_snapshot(C), side == 'L' ? source[i] : i,
                                          side == 'L' ? j : source[j]);
    expect_true(mismatches == 0, "%ld elements differ", mismatches);
    free(source);
}

void test_swap(enum kernel kernel, enum type type)
{
    (void)kernel;
    static const long cases[][3] = {{1, 1, 1},        {5, 3, 5},       {70, 1, 33},
                                    {9, 1300, 9},     {300, 41, 32},   {3000, 19, 513},
                                    {1500, 35, 1500}, {9001, 17, 5000}};
    for (int s = 0; s < COUNT(cases); s++)
        for (int options = 0; options < 8; options++)
            check_swap(type, "LR"[options & 1], options & 2, cases[s], options & 4);
    if (has_large_cases) {
        check_swap(type, 'L', false, (const long[]){100000, 200, 100000}, true);
        check_swap(type, 'L', false, (const long[]){20001, 2048, 2048}, true);
    }
}

void test_find_zero(enum kernel kernel, enum type type)
{
    static const long cases[][3] = {{1, 0, 0},      {1, 1, 1},          {137, 0, 0},
                                    {137, 70, 100}, {1100, 1090, 1100}, {1100, 3, 1030}};
    for (int s = 0; s < COUNT(cases); s++) {
        const long n = cases[s][0], first = cases[s][1], second = cases[s][2];
        begin_case(type, "order %ld, zeros at %ld and %ld", n, first, second);
        const struct block A = create_block(type, n, n);
        fill_constant(A, make_full_band(), 0);
        const dcomplex others[] = {get_subnormal(type), NAN, is_complex(type) ? I : -1};
        for (long i = 0; i < n; i++)
            set_entry(A, i, i, i + 1 == first ? -0.0 : i + 1 == second ? 0 : others[i % 3]);
        const long info = run_test_kernel(kernel, (struct arguments){.a = A}).info;
        expect_true(info == first, "info is %ld", info);
    }
}

void test_check_pivots(enum kernel kernel, enum type type)
{
    static const int orders[] = {1, 2, 137, 2500};
    for (int s = 0; s < 5 * COUNT(orders) && type == TYPE_D; s++) {
        const int n = orders[s / 5], bad[] = {0, n + 1, INT32_MIN, INT32_MAX};
        const int bad_index = s % 5 < 4 ? (int)next_random_index(n) : -1;
        begin_case(TYPE_INT, "%d pivots, bad at %d", n, bad_index);
        const struct arguments x = {
            .a = create_block(TYPE_INT, n, 1), .c = create_block(TYPE_INT, n, 1), .first = -7};
        int *from = get_element_address(x.a, 0, 0), mismatches = 0;
        const int *to = get_element_address(x.c, 0, 0);
        for (int i = 0; i < n; i++)
            from[i] = i == bad_index ? bad[s % 5] : n - i;
        expect_true(run_test_kernel(kernel, x).info == (bad_index >= 0), "the info is wrong");
        for (int i = 0; i < n; i++)
            mismatches += to[i] != (i == bad_index ? i + 1 : n - i);
        expect_true(mismatches == 0, "%d pivots are wrong", mismatches);
    }
}

/* If `listed`, selects every second row or column, in descending order. */
static long get_selected_line(bool listed, long count, long i)
{
    return listed ? 2 * (count - 1 - i) : i;
}

static void check_gather(enum kernel kernel, enum type type, char side, bool both, long m, long n)
{
    const bool rows = both || side == 'L', cols = both || side == 'R';
    begin_case(type, "%ld x %ld, side %c, both lists %d", m, n, side, both);
    const struct block full = create_random_block(type, rows ? 2 * m : m, cols ? 2 * n : n);
    const struct block packed = create_random_block(type, m, n);
    const struct block indices = create_block(TYPE_INT, rows * m + cols * n, 1);
    int *list = get_element_address(indices, 0, 0);
    for (long i = 0; rows && i < m; i++)
        list[(side == 'L' ? 0 : n) + i] = (int)get_selected_line(true, m, i);
    for (long j = 0; cols && j < n; j++)
        list[(side == 'R' ? 0 : m) + j] = (int)get_selected_line(true, n, j);
    const bool gathers = kernel == KERNEL_GATHER;
    run_test_kernel(kernel, (struct arguments){.side = side,
                                               .a = gathers ? full : packed,
                                               .b = indices,
                                               .c = gathers ? packed : full});
    long mismatches = 0;
    for (long j = 0; j < n; j++)
        for (long i = 0; i < m; i++)
            mismatches += !have_same_bits(packed, i, j, full, get_selected_line(rows, m, i),
                                          get_selected_line(cols, n, j));
    for (long j = 0; j < full.cols; j++)
        for (long i = 0; i < full.rows; i++)
            mismatches += ((rows && i % 2) || (cols && j % 2)) &&
                          !have_same_bits(full, i, j, get_snapshot(full), i, j);
    expect_true(mismatches == 0, "%ld elements differ", mismatches);
}

void test_gather(enum kernel kernel, enum type type)
{
    for (int s = 0; s < COUNT(shapes) - 1; s++)
        for (int options = 0; options < 4; options++)
            check_gather(kernel, type, "LR"[options & 1], options & 2, shapes[s][0], shapes[s][1]);
}

void test_add(enum kernel kernel, enum type type)
{
    for (int s = 0; s < COUNT(shapes); s++) {
        const long m = shapes[s][0], n = shapes[s][1];
        begin_case(type, "%ld x %ld", m, n);
        const struct block A = create_random_block(type, m, n), C = create_random_block(type, m, n);
        run_test_kernel(kernel, (struct arguments){.a = A, .c = C});
        long mismatches = 0;
        for (long j = 0; j < n; j++)
            for (long i = 0; i < m; i++)
                mismatches += !(cabs(get_entry(C, i, j) - get_entry(get_snapshot(C), i, j) -
                                     get_entry(A, i, j)) <= 4 * get_unit_roundoff(type));
        expect_true(mismatches == 0, "%ld elements differ", mismatches);
    }
}
