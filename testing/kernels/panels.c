/* GETRF, GEQRF and LARFT. */
#include "testing/kernels/fixture.h"

#include <math.h>
#include <stdlib.h>

static const long shapes[][2] = {{1, 1},     {9, 1},     {2, 2},     {8, 8},    {17, 9},
                                 {33, 32},   {137, 137}, {300, 65},  {801, 23}, {1030, 130},
                                 {2500, 37}, {9001, 17}, {1100, 531}};
static const long large_shapes[][2] = {{100000, 33},  {100000, 512}, {65536, 1024}, {32768, 512},
                                       {20001, 2048}, {8192, 1000},  {2048, 2048},  {2100, 2100}};

static void for_each_shape(enum type type, void (*check)(enum type, long, long))
{
    for (int s = 0; s < COUNT(shapes); s++)
        check(type, shapes[s][0], shapes[s][1]);
    for (int s = 0; has_large_cases && s < COUNT(large_shapes); s++)
        if (large_shapes[s][0] * large_shapes[s][1] * get_element_size(type) < 600 << 20)
            check(type, large_shapes[s][0], large_shapes[s][1]);
}

static long get_pivot(struct block P, long j)
{
    return *(const int *)get_element_address(P, j, 0);
}

/* Runs KERNEL_GETRF, checks info, and returns the pivots, 1-based from the panel's first row. */
static struct block factor_lu(struct block A, long expected_info)
{
    const long first = 1000 * next_random_index(2);
    const struct block P = create_block(TYPE_INT, A.cols, 1);
    const long info =
        run_test_kernel(KERNEL_GETRF, (struct arguments){.b = P, .c = A, .first = first}).info;
    expect_true(info == expected_info, "info is %ld, not %ld", info, expected_info);
    long mismatches = 0;
    for (long j = 0; j < A.cols; j++) {
        const long row = get_pivot(P, j) - first;
        mismatches += row <= j || row > A.rows;
        set_entry(P, j, 0, (double)min64(max64(row, j + 1), A.rows));
    }
    expect_true(mismatches == 0, "%ld pivots are out of range", mismatches);
    return P;
}

/* P A = L U, and each pivot was the largest candidate by LAPACK's |re| + |im|. */
static void expect_lu(struct block A, struct block P)
{
    const struct block original = get_snapshot(A);
    long larger_count = 0;
    for (long j = 0; j < A.cols; j++) {
        for (long k = 0; k < A.cols; k++) {
            const dcomplex saved = get_entry(original, k, j);
            set_entry(original, k, j, get_entry(original, get_pivot(P, k) - 1, j));
            set_entry(original, get_pivot(P, k) - 1, j, saved);
        }
        const dcomplex pivot =
            is_complex(A.type) && get_entry(A, j, j) != 0 ? get_entry(A, j, j) : 1;
        const double limit = (fabs(creal(pivot)) + fabs(cimag(pivot))) *
                             (is_complex(A.type) ? 1 + 16 * get_unit_roundoff(A.type) : 1);
        for (long i = j + 1; i < A.rows; i++) {
            const dcomplex candidate = get_entry(A, i, j) * pivot;
            larger_count += !(fabs(creal(candidate)) + fabs(cimag(candidate)) <= limit);
        }
    }
    expect_true(larger_count == 0, "%ld entries were larger than their pivots", larger_count);
    const struct term terms[] = {
        {1, {A, .uplo = 'L', .diag = 'U'}, {get_sub_block(A, 0, 0, A.cols, A.cols), .uplo = 'U'}},
        {-1, .left.A = original}};
    expect_zero_sum(A.rows, A.cols, terms, COUNT(terms));
}

/* Each column has three equal pivot candidates, far apart. The first must be selected. */
static void check_lu_ties(enum type type, long m, long n)
{
    begin_case(type, "%ld x %ld, ties", m, n);
    const struct block A = create_block(type, m, n);
    fill_constant(A, make_full_band(), 0);
    const long stride = (m - n) / 3;
    for (long j = 0; j < n; j++)
        for (long k = 0; k < 3; k++)
            set_entry(A, n + k * stride + j, j,
                      k == 1                       ? -2
                      : is_complex(type) && k == 0 ? 1 + I
                                                   : 2);
    const struct block P = factor_lu(A, 0);
    long mismatches = 0;
    for (long j = 0; j < n; j++)
        mismatches += get_pivot(P, j) != n + j + 1;
    expect_true(mismatches == 0, "%ld ties went to a later row", mismatches);
}

static void check_lu(enum type type, long m, long n)
{
    begin_case(type, "%ld x %ld", m, n);
    struct block A = create_random_block(type, m, n);
    expect_lu(A, factor_lu(A, 0));
    if (m * n > 4000000)
        return;

    const long zero = next_random_index(n);
    begin_case(type, "%ld x %ld, columns %ld and %ld zero", m, n, zero + 1, n);
    A = create_random_block(type, m, n);
    fill_constant(get_sub_block(A, 0, zero, m, 1), make_full_band(), 0);
    fill_constant(get_sub_block(A, 0, n - 1, m, 1), make_full_band(), 0);
    expect_lu(A, factor_lu(A, zero + 1));

    begin_case(type, "%ld x %ld, all NaN", m, n);
    A = create_block(type, m, n);
    fill_constant(A, make_full_band(), NAN);
    factor_lu(A, 0);
    if (m >= 4 * n)
        check_lu_ties(type, m, n);
}

static void check_lu_values(enum type type, const char *name, long n, const double *values,
                            long info, const double *pivots, const double *factors)
{
    begin_case(type, "%s", name);
    const struct block A = create_block_from_values(type, n, n, values), P = factor_lu(A, info);
    for (long j = 0; j < n; j++)
        expect_true(get_pivot(P, j) == (long)pivots[j], "pivot %ld is %ld", j + 1, get_pivot(P, j));
    expect_values(A, factors);
}

static void test_lu_panels(enum type type)
{
    for_each_shape(type, check_lu);
    check_lu_values(type, "zero pivot", 3, (const double[]){0, 1, 1, 0, 2, 1, 0, 4, 4}, 1,
                    (const double[]){1, 3, 3}, (const double[]){0, 1, 1, 0, 4, 4, 0, .5, -1});
    const double s = get_subnormal(type), h = is_single(type) ? 0x1.8p127 : 0x1.8p1023;
    check_lu_values(type, "subnormal pivot", 2, (const double[]){s, 1, s / 2, 1}, 0,
                    (const double[]){1, 2}, (const double[]){s, 1, .5, .5});
    check_lu_values(type, "huge pivot", 2, (const double[]){h / 2, 1, h, 1}, 0,
                    (const double[]){2, 2}, (const double[]){h, 1, .5, .5});
}

void test_getrf(enum kernel kernel, enum type type)
{
    (void)kernel;
    for_each_vector_width(type, test_lu_panels);
}

/* y = (I - tau v v^H) y, for the reflector in column j. */
static void apply_reflector(struct block V, long j, dcomplex tau, dcomplex *y)
{
    dcomplex product = y[j];
    for (long i = j + 1; i < V.rows; i++)
        product += conj(get_entry(V, i, j)) * y[i];
    product *= tau;
    y[j] -= product;
    for (long i = j + 1; i < V.rows; i++)
        y[i] -= get_entry(V, i, j) * product;
}

static double compute_norm2(const dcomplex *x, long length)
{
    long double sum = 0;
    for (long i = 0; i < length; i++)
        sum += (long double)creal(x[i]) * creal(x[i]) + (long double)cimag(x[i]) * cimag(x[i]);
    return (double)sqrtl(sum);
}

/* Q is unitary if each reflector is: |tau|^2 v^H v = 2 Re tau. */
static void expect_unitary(struct block A, struct block tau, dcomplex *v)
{
    double max_error = 0;
    long nonreal_count = 0;
    for (long j = 0; j < A.cols; j++) {
        for (long i = j; i < A.rows; i++)
            v[i] = i == j ? 1 : get_entry(A, i, j);
        const dcomplex t = get_entry(tau, j, 0);
        const double length = cabs(t) * compute_norm2(v + j, A.rows - j);
        const double error = fabs(length * length - 2 * creal(t)) / get_unit_roundoff(A.type);
        max_error = isnan(error) ? INFINITY : fmax(max_error, error);
        nonreal_count += cimag(get_entry(A, j, j)) != 0;
    }
    expect_true(max_error <= 30 * sqrt((double)A.cols + 4),
                "a reflector is %.3g roundings from unitary", max_error);
    expect_true(nonreal_count == 0, "%ld diagonal entries of R are not real", nonreal_count);
}

/* Q R x = A x, for an x that gives every column the same weight. */
static void factor_qr(struct block A)
{
    const long m = A.rows, n = A.cols;
    const struct block tau = create_block(A.type, n, 1);
    run_test_kernel(KERNEL_GEQRF, (struct arguments){.b = tau, .c = A});

    dcomplex *column = calloc_or_exit(3 * m, sizeof *column), *y = column + m, *expected = y + m;
    expect_unitary(A, tau, column);
    for (long j = 0; j < n; j++) {
        for (long i = 0; i < m; i++)
            column[i] = get_entry(get_snapshot(A), i, j);
        const double norm = compute_norm2(column, m);
        const double x = (next_random_index(2) ? 1 : -1) / (norm > 0 ? norm : 1);
        for (long i = 0; i < m; i++)
            expected[i] += column[i] * x;
        for (long i = 0; i <= j; i++)
            y[i] += get_entry(A, i, j) * x;
    }
    for (long j = n - 1; j >= 0; j--)
        apply_reflector(A, j, get_entry(tau, j, 0), y);
    for (long i = 0; i < m; i++)
        y[i] -= expected[i];
    /* The reference's sums have m terms, so in double precision they are no more accurate than the
       kernel's. */
    const double unit =
        get_unit_roundoff(A.type) + get_unit_roundoff(TYPE_D) * sqrt((double)m) / 16;
    const double error = compute_norm2(y, m) / sqrt((double)n) / unit;
    expect_true(error <= 30, "the residual is %.3g roundings", error);
    free(column);
}

/* Returns G diag(1 .. 1 / condition) H, with G random and H a reflector, so that column scaling
   cannot improve the condition number. */
static struct block create_conditioned_block(enum type type, long m, long n, double condition)
{
    const struct block A = create_block(type, m, n);
    dcomplex *row = calloc_or_exit(n, sizeof *row);
    double *sigma = calloc_or_exit(n, sizeof *sigma);
    for (long j = 0; j < n; j++)
        sigma[j] = pow(condition, -(double)j / (double)max64(n - 1, 1));
    for (long i = 0; i < m; i++) {
        dcomplex sum = 0;
        for (long j = 0; j < n; j++)
            sum += row[j] = sigma[j] * next_random_value(type);
        for (long j = 0; j < n; j++)
            set_entry(A, i, j, row[j] - 2 * sum / (double)n);
    }
    free(row);
    free(sigma);
    return A;
}

static void check_qr_edge_cases(enum type type, long m, long n)
{
    for (int digits = 2; digits <= 16; digits += digits < 10 ? 2 : 3) {
        begin_case(type, "%ld x %ld, condition 1e%d", m, n, digits);
        factor_qr(create_conditioned_block(type, m, n, pow(10, digits)));
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        const double scale = ldexp(1, sign * (is_single(type) ? 90 : 900));
        begin_case(type, "%ld x %ld, scaled by %g", m, n, scale);
        const struct block A = create_block(type, m, n);
        fill_random(A, make_full_band(), scale);
        factor_qr(A);
    }
    begin_case(type, "%ld x %ld, a zero column and two equal ones", m, n);
    struct block A = create_random_block(type, m, n);
    fill_constant(get_sub_block(A, 0, 1, m, 1), make_full_band(), 0);
    for (long i = 0; i < m; i++)
        set_entry(A, i, n - 1, get_entry(A, i, 0));
    factor_qr(A);

    begin_case(type, "%ld x %ld, triangular already", m, n);
    A = create_random_block(type, m, n);
    fill_constant(A, make_triangle_band('L', 'U'), 0);
    factor_qr(A);
}

static void check_qr(enum type type, long m, long n)
{
    begin_case(type, "%ld x %ld", m, n);
    factor_qr(create_random_block(type, m, n));
}

static void test_qr_panels(enum type type)
{
    for_each_shape(type, check_qr);
    check_qr_edge_cases(type, 40, 12);
    check_qr_edge_cases(type, 1200, 40);
    if (has_large_cases)
        check_qr_edge_cases(type, 10001, 256);
    const double extreme = is_single(type) ? 1e30 : 1e200, scales[] = {1, extreme, 1 / extreme};
    for (int k = 0; k < COUNT(scales); k++) {
        const double t = scales[k];
        begin_case(type, "the column (3, 4) %g", t);
        const struct block A = create_block_from_values(type, 2, 1, (const double[]){3 * t, 4 * t});
        const struct block tau = create_block(type, 1, 1);
        run_test_kernel(KERNEL_GEQRF, (struct arguments){.b = tau, .c = A});
        expect_values(A, (const double[]){-5 * t, .5});
        expect_values(tau, (const double[]){1.6});
    }
}

void test_geqrf(enum kernel kernel, enum type type)
{
    (void)kernel;
    for_each_vector_width(type, test_qr_panels);
}

/* With G the strict upper triangle of V^H V and D = diag(tau): T + T G D = D. */
void test_larft(enum kernel kernel, enum type type)
{
    static const long orders[] = {1, 2, 7, 32, 33, 137, 531};
    for (int s = 0; s < 2 * COUNT(orders); s++) {
        const long n = orders[s / 2];
        begin_case(type, "order %ld%s", n, s % 2 ? ", some tau zero" : "");
        const struct block T = create_random_triangle(type, 'U', 'U', n),
                           tau = create_block(type, n, 1);
        const struct block GD = create_block(type, n, n), D = create_block(type, n, n);
        fill_constant(GD, make_full_band(), 0);
        fill_constant(D, make_full_band(), 0);
        for (long j = 0; j < n; j++) {
            set_entry(tau, j, 0, s % 2 && j % 5 == 0 ? 0 : 1.25 + next_random_value(type) / 4);
            set_entry(D, j, j, get_entry(tau, j, 0));
            for (long i = 0; i < j; i++)
                set_entry(GD, i, j, get_entry(T, i, j) * get_entry(tau, j, 0));
        }
        run_test_kernel(kernel, (struct arguments){.a = tau, .c = T});
        const struct term terms[] = {
            {1, .left.A = T}, {1, .left.A = T, .right.A = GD}, {-1, .left.A = D}};
        expect_zero_sum(n, n, terms, COUNT(terms));
        long nonzero_count = 0;
        for (long j = 0; j < n; j++)
            for (long i = j + 1; i < n; i++)
                nonzero_count += get_entry(T, i, j) != 0;
        expect_true(nonzero_count == 0, "%ld entries below the diagonal are not zero",
                    nonzero_count);
    }
}
