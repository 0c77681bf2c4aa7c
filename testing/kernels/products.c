/* GEMM and the symmetric products. */
#include "testing/kernels/fixture.h"

#include <math.h>

static const long shapes[][3] = {{1, 1, 1}, {5, 1, 9}, {2, 7, 1}, {1, 2, 2},    {1, 13, 21},
                                 {2, 1, 1}, {1, 3, 1}, {3, 2, 2}, {33, 18, 41}, {130, 67, 257}};

/* A result large enough to occupy a whole GPU, for which misaligned doubles have a dedicated
   kernel. */
static const long large_shape[3] = {1101, 579, 67};

/* op(X) is rows x cols. */
static struct block create_random_operand(enum type type, char op, long rows, long cols)
{
    const long stored_rows = op == 'N' ? rows : cols;
    return create_random_block(type, stored_rows, rows + cols - stored_rows);
}

/* The scalar variants include beta = 0, of either sign, and alpha = 0. The operands that a zero
   multiplies are NaN. */
enum { SCALAR_CASES = 4 };

static void choose_scalars(int variant, struct arguments *x, enum type alpha_type,
                           enum type beta_type)
{
    x->alpha = to_scalar(variant == 3 ? 0 : variant == 2 ? -1 : next_random_value(alpha_type));
    x->beta = to_scalar(variant == 1 ? 0 : variant == 2 ? 1 : next_random_value(beta_type));
    if (variant == 1) {
        x->beta =
            (struct scalar){next_random_index(2) ? 0.0 : -0.0, next_random_index(2) ? 0.0 : -0.0};
        fill_constant(x->c, make_full_band(), NAN);
    }
    if (variant == 3) {
        fill_constant(x->a, make_full_band(), NAN);
        fill_constant(x->b, make_full_band(), NAN);
    }
}

static dcomplex to_dcomplex(struct scalar scalar)
{
    return scalar.re + scalar.im * I;
}

static void check_gemm(enum kernel kernel, enum type type, const long shape[3], int options)
{
    const long m = shape[0], n = shape[1], k = shape[2];
    struct arguments x = {.transa = "NTC"[options % 3], .transb = "NTC"[options / 3 % 3]};
    begin_case(type, "%c%c, %ld x %ld x %ld, scalars %d", x.transa, x.transb, m, n, k, options / 9);
    x.a = create_random_operand(type, x.transa, m, k);
    x.b = create_random_operand(type, x.transb, k, n);
    x.c = create_random_block(type, m, n);
    choose_scalars(options / 9, &x, type, type);
    run_test_kernel(kernel, x);
    const struct term terms[] = {
        {to_dcomplex(x.alpha), {x.a, .op = x.transa}, {x.b, .op = x.transb}},
        {to_dcomplex(x.beta), .left.A = get_snapshot(x.c)},
        {-1, .left.A = x.c}};
    expect_zero_sum(m, n, terms, COUNT(terms));
}

void test_gemm(enum kernel kernel, enum type type)
{
    for (int s = 0; s < COUNT(shapes); s++)
        for (int options = 0; options < 9 * SCALAR_CASES; options++)
            check_gemm(kernel, type, shapes[s], options);
    for (int options = 0; backend && type == TYPE_D && options < 9 * SCALAR_CASES; options++)
        check_gemm(kernel, type, large_shape, options);
    test_split(kernel, type);
}

static void check_rank_update(enum kernel kernel, enum type type, long n, long k, int options)
{
    const bool hermitian = options & 1, is_rank_2k = kernel == KERNEL_SYR2K;
    const char mirror = "TC"[hermitian], ops[] = {'N', mirror};
    const char op = ops[options / 2 % 2], other = ops[op == 'N'];
    struct arguments x = {.uplo = "LU"[options / 4 % 2], .transa = op, .hermitian = hermitian};
    begin_case(type, "%c%c, hermitian %d, order %ld, rank %ld, scalars %d", x.uplo, op, hermitian,
               n, k, options / 8);
    x.a = create_random_operand(type, op, n, k);
    if (is_rank_2k)
        x.b = create_random_operand(type, op, n, k);
    x.c = create_random_block(type, n, n);
    choose_scalars(options / 8, &x, hermitian && !is_rank_2k ? TYPE_D : type,
                   hermitian ? TYPE_D : type);
    run_kernel_in_band(kernel, x, make_triangle_band(x.uplo, 'N'));

    const dcomplex alpha = to_dcomplex(x.alpha), mirrored = hermitian ? conj(alpha) : alpha;
    const struct term terms[] = {
        {alpha, {x.a, .op = op}, {is_rank_2k ? x.b : x.a, .op = other}},
        {is_rank_2k ? mirrored : 0, {x.b, .op = op}, {x.a, .op = other}},
        {to_dcomplex(x.beta), .left = {get_snapshot(x.c), .uplo = x.uplo, .mirror = mirror}},
        {-1, .left = {x.c, .uplo = x.uplo, .mirror = mirror}}};
    expect_zero_sum(n, n, terms, COUNT(terms));
    long nonreal_count = 0;
    for (long i = 0; hermitian && i < n; i++)
        nonreal_count += cimag(get_entry(x.c, i, i)) != 0;
    expect_true(nonreal_count == 0, "%ld diagonal entries are not real", nonreal_count);
}

void test_rank_update(enum kernel kernel, enum type type)
{
    for (int s = 0; s < COUNT(shapes); s++)
        for (int options = 0; options < 8 * SCALAR_CASES; options++)
            check_rank_update(kernel, type, shapes[s][0], shapes[s][2], options);
    if (backend && type == TYPE_D && kernel == KERNEL_SYRK)
        for (int options = 0; options < 8 * SCALAR_CASES; options += 2)
            check_rank_update(kernel, type, large_shape[0], large_shape[2], options);
    if (kernel == KERNEL_SYRK)
        test_split(kernel, type);
}

void test_symm(enum kernel kernel, enum type type)
{
    for (int s = 0; s < COUNT(shapes); s++) {
        for (int options = 0; options < 8 * SCALAR_CASES; options++) {
            const long m = shapes[s][0], n = shapes[s][1];
            struct arguments x = {
                .side = "LR"[options % 2], .uplo = "LU"[options / 2 % 2], .hermitian = options & 4};
            begin_case(type, "%c%c, hermitian %d, %ld x %ld, scalars %d", x.side, x.uplo,
                       x.hermitian, m, n, options / 8);
            x.a = create_random_triangle(type, x.uplo, 'N', x.side == 'L' ? m : n);
            x.b = create_random_block(type, m, n);
            x.c = create_random_block(type, m, n);
            choose_scalars(options / 8, &x, type, type);
            run_test_kernel(kernel, x);
            const struct factor A = {x.a, .uplo = x.uplo, .mirror = "TC"[x.hermitian]};
            const struct factor B = {.A = x.b};
            const struct term terms[] = {
                {to_dcomplex(x.alpha), x.side == 'L' ? A : B, x.side == 'L' ? B : A},
                {to_dcomplex(x.beta), .left.A = get_snapshot(x.c)},
                {-1, .left.A = x.c}};
            expect_zero_sum(m, n, terms, COUNT(terms));
        }
    }
}
