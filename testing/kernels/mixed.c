/* KERNEL_NORMS, KERNEL_LAG2S, and single-precision products in split arithmetic. */
#include "testing/kernels/fixture.h"

#include <math.h>

static const long shapes[][2] = {{1, 1}, {5, 3}, {33, 70}, {1100, 37}};
static const struct band bands[] = {
    {-UNBOUNDED, UNBOUNDED}, {0, UNBOUNDED}, {1, UNBOUNDED}, {-UNBOUNDED, 20}, {0, 0}};

static struct block create_banded_block(enum type type, const long shape[2], struct band band,
                                        double scale)
{
    const struct block A = create_block(type, shape[0], shape[1]);
    fill_constant(A, make_full_band(), NAN);
    fill_random(A, band, scale);
    return A;
}

/* Returns the norm of row i of op(A) combined with the initial c(i). Entries are divided by `scale`
   first, to avoid overflow. */
static double compute_line_norm(const struct arguments *x, long i, double scale)
{
    const bool is_transposed = x->transa != 'N';
    const long length = is_transposed ? x->a.rows : x->a.cols;
    long double norm = 0;
    for (long k = -1; k < length; k++) {
        const long row = is_transposed ? k : i, column = is_transposed ? i : k;
        if (k >= 0 && !is_in_band(x->band, row, column))
            continue;
        const dcomplex a =
            k < 0 ? get_entry(get_snapshot(x->c), i, 0) : get_entry(x->a, row, column);
        const double re = creal(a) / scale, im = x->hermitian ? 0 : cimag(a) / scale;
        if (isnan(re) || isnan(im))
            return NAN;
        const long double modulus =
            hypot(re, im) * (k >= 0 && x->b.buffer ? creal(get_entry(x->b, k, 0)) : 1);
        norm = x->norm == 'M' ? fmaxl(norm, modulus)
                              : norm + (x->norm == 'F' ? modulus * modulus : modulus);
    }
    return (double)(x->norm == 'F' ? sqrtl(norm) : norm) * scale;
}

/* The options that `variant` does not determine are random. */
static void check_norms(enum type type, const long shape[2], struct band band, int variant)
{
    const bool is_transposed = variant % 2;
    const int exponent_sign = (int)next_random_index(3) - 1, special = (int)next_random_index(4);
    const double scale = ldexp(1, exponent_sign * (is_single(type) ? 90 : 900));
    struct arguments x = {.transa = "NT"[is_transposed],
                          .norm = "M1F"[variant / 2],
                          .hermitian = next_random_index(4) == 0,
                          .band = band};
    begin_case(type, "%ld x %ld, from diagonal %ld, %c%c, scale %g, special %d", shape[0], shape[1],
               (long)max64(band.low, -shape[1]), x.norm, x.transa, scale, special);
    x.a = create_banded_block(type, shape, band, scale);
    if (special & 1)
        set_entry(x.a, shape[0] - 1, 0, INFINITY);
    if (special & 2)
        set_entry(x.a, shape[0] - 1, next_random_index(shape[1]),
                  is_complex(type) ? CMPLX(INFINITY, NAN) : CMPLX(NAN, 0));
    if (x.norm == '1' && next_random_index(2))
        x.b = create_block(TYPE_D, shape[!is_transposed], 1);
    for (long k = 0; k < x.b.rows; k++)
        set_entry(x.b, k, 0, 1 + (double)next_random_index(8));
    x.c =
        create_block(next_random_index(2) ? get_real_type(type) : TYPE_D, shape[is_transposed], 1);
    for (long i = 0; i < x.c.rows; i++)
        set_entry(x.c, i, 0, scale * (double)next_random_index(3) / 2);
    run_test_kernel(KERNEL_NORMS, x);

    const double bound = get_unit_roundoff(x.c.type) +
                         (8 + (double)shape[!is_transposed]) * get_unit_roundoff(TYPE_D);
    long mismatches = 0;
    for (long i = 0; i < x.c.rows; i++) {
        const double expected = compute_line_norm(&x, i, scale),
                     actual = creal(get_entry(x.c, i, 0));
        mismatches += isnan(expected)   ? !isnan(actual)
                      : isinf(expected) ? actual != expected
                                        : !(fabs(actual - expected) <= bound * expected);
    }
    expect_true(mismatches == 0, "%ld norms are wrong", mismatches);
}

void test_norms(enum kernel kernel, enum type type)
{
    static const long thin[][2] = {{70001, 2}, {3, 50001}, {600, 700}};
    (void)kernel;
    for (int s = 0; s < COUNT(shapes); s++)
        for (int k = 0; k < 12 * COUNT(bands); k++)
            check_norms(type, shapes[s], bands[k / 12], k % 6);
    for (int s = 0; s < COUNT(thin); s++)
        for (int k = 0; k < 12; k++)
            check_norms(type, thin[s], bands[k < 6 ? 0 : s == 1 ? 3 : 2], k % 6);
}

/* The entries overflow single precision before scaling, and are exactly representable after it. */
static void check_lag2s(enum type type, const long shape[2], struct band band)
{
    begin_case(type, "%ld x %ld, from diagonal %ld", shape[0], shape[1],
               (long)max64(band.low, -shape[1]));
    struct arguments x = {.band = band, .first = next_random_index(3)};
    x.a = create_banded_block(type, shape, band, 0x1p900);
    x.b = create_block(TYPE_D, max64(shape[0], x.first + shape[1]), 2);
    x.c = create_block(get_single_type(type), shape[0], shape[1]);
    for (long i = 0; i < 2 * x.b.rows; i++)
        set_entry(x.b, i / 2, i % 2, ldexp(1, (int)next_random_index(20) - 450));
    run_kernel_in_band(KERNEL_LAG2S, x, band);
    long mismatches = 0;
    for (long j = 0; j < x.c.cols; j++)
        for (long i = 0; i < x.c.rows; i++)
            mismatches += is_in_band(band, i, j) &&
                          get_entry(x.c, i, j) != get_entry(x.b, i, 0) * get_entry(x.a, i, j) *
                                                      get_entry(x.b, x.first + j, 1);
    expect_true(mismatches == 0, "%ld elements are wrong", mismatches);
}

void test_lag2s(enum kernel kernel, enum type type)
{
    (void)kernel;
    for (int s = 0; s < COUNT(shapes) && !is_single(type); s++)
        for (int b = 0; b < COUNT(bands); b++)
            check_lag2s(type, shapes[s], bands[b]);
}

static dcomplex get_op_entry(struct block A, char op, long i, long j)
{
    return op == 'N'   ? get_entry(A, i, j)
           : op == 'T' ? get_entry(A, j, i)
                       : conj(get_entry(A, j, i));
}

/* Checks individual entries, since the error bound of a probe vector would accept half
   precision. */
static void expect_product(const struct arguments *x, struct band band, long depth)
{
    double max_error = 0;
    for (long sample = 0; sample < 3000; sample++) {
        const long i = sample == 0 ? x->c.rows - 1 : next_random_index(x->c.rows);
        const long j = sample == 0 ? x->c.cols - 1 : next_random_index(x->c.cols);
        dcomplex sum = x->beta.re == 0 ? 0 : x->beta.re * get_entry(get_snapshot(x->c), i, j);
        double bound = cabs(sum);
        for (long k = 0; k < depth; k++) {
            const dcomplex term = x->alpha.re * get_op_entry(x->a, x->transa, i, k) *
                                  get_op_entry(x->b, x->transb, k, j);
            sum += term;
            bound += fabs(creal(term)) + fabs(cimag(term));
        }
        const double error =
            cabs(get_entry(x->c, i, j) - (x->hermitian && i == j ? creal(sum) : sum));
        if (is_in_band(band, i, j) && !(error / bound <= max_error))
            max_error = isnan(error) ? INFINITY : error / bound;
    }
    /* Each of the three parts of a term contributes an error of 4 eps, and truncating the sum
       contributes 2 eps after every 16 real terms. The diagonal of a symmetric update approaches
       this bound. */
    const double roundings = 12 + (double)depth * (is_complex(x->c.type) ? 2 : 1) / 8;
    expect_true(max_error <= roundings * get_unit_roundoff(TYPE_S), "an error of %.3g roundings",
                max_error / get_unit_roundoff(TYPE_S));
}

static struct block create_operand(enum type type, char op, long rows, long cols, double scale)
{
    const struct block A =
        op == 'N' ? create_block(type, rows, cols) : create_block(type, cols, rows);
    fill_random(A, make_full_band(), scale);
    return A;
}

/* The scratch memory fits all the split operands, only tiles of them, or too little to be used. */
static void check_split(enum kernel kernel, enum type type, int options)
{
    const bool symmetric = kernel == KERNEL_SYRK;
    const long m = symmetric ? 1901 : 1101, n = symmetric ? m : 803, k = 515;
    const long scratch = (const long[]){3 << 20, 900 << 10, 128}[options % 4 % 3];
    struct arguments x = {.transa = "NTC"[options % 3],
                          .transb = "NTC"[options / 3],
                          .uplo = "LU"[options / 2 % 2],
                          .hermitian = symmetric && options < 6,
                          .alpha = make_real_scalar(-0.75),
                          .beta = make_real_scalar(options % 2),
                          .arithmetic = ARITHMETIC_SPLIT};
    if (symmetric) {
        x.transa = (char)(options % 2 ? 'N' : "TC"[x.hermitian]);
        x.transb = (char)(options % 2 ? "TC"[x.hermitian] : 'N');
    }
    begin_case(type, "split, %c%c, options %d", x.transa, x.transb, options);
    x.scratch = create_dense_block(TYPE_D, scratch, 1);
    x.a = create_operand(type, x.transa, m, k, options < 4 ? 0x1p-6 : 0x1p15);
    x.b = symmetric ? x.a : create_operand(type, x.transb, k, n, 1);
    x.c = create_random_block(type, m, n);
    if (x.beta.re == 0)
        fill_constant(x.c, make_full_band(), NAN);
    const struct band band = symmetric ? make_triangle_band(x.uplo, 'N') : make_full_band();
    run_kernel_in_band(kernel, x, band);
    expect_product(&x, band, k);
    expect_true(scratch < 1 << 20 ||
                    !have_same_bits(x.scratch, 0, 0, get_snapshot(x.scratch), 0, 0),
                "the operands were not split");
}

void test_split(enum kernel kernel, enum type type)
{
    for (int options = 0; options < 9 && has_tensor_cores && is_single(type); options++)
        check_split(kernel, type, options);
}
