/* TRSM, TRMM, TRTRI, LAUUM and POTRF. */
#include "testing/kernels/fixture.h"

#include <math.h>

enum { OPTIONS = 24 };
enum triangle_kind { REGULAR, ZERO_ALPHA, ILL_CONDITIONED, TINY_SCALE, HUGE_SCALE, SUBNORMAL };
static const char *const family_names[] = {"plain", "alpha = 0", "ill-conditioned",
                                           "tiny",  "vast",      "subnormal"};
static const long orders[] = {1, 2, 7, 32, 33, 137, 300, 531};

static struct factor make_triangular_factor(const struct arguments *x)
{
    return (struct factor){x->a, x->transa, x->uplo, x->diag, 0};
}

/* C = op(A) X or X op(A), by the definition. */
static void multiply_by_triangle(const struct arguments *x, struct block X)
{
    const struct band band = make_triangle_band(x->uplo, 'N');
    const bool left = x->side == 'L', stored = left == (x->transa == 'N');
    for (long j = 0; j < X.cols; j++) {
        for (long i = 0; i < X.rows; i++) {
            dcomplex sum = 0;
            for (long k = 0, line = left ? i : j; k < x->a.rows; k++) {
                const long row = stored ? line : k, col = stored ? k : line;
                if (!is_in_band(band, row, col))
                    continue;
                const dcomplex a = row == col && x->diag == 'U' ? 1 : get_entry(x->a, row, col);
                sum += (x->transa == 'C' ? conj(a) : a) *
                       (left ? get_entry(X, k, j) : get_entry(X, i, k));
            }
            set_entry(x->c, i, j, sum);
        }
    }
}

static dcomplex next_small_integer(enum type type)
{
    const dcomplex z = 2 * next_random_value(type);
    return round(creal(z)) + round(cimag(z)) * I;
}

/* Integers times a subnormal, so that substitution is exact and inversion overflows. */
static void check_subnormal_solve(struct arguments x)
{
    const enum type type = x.c.type;
    const struct block X = create_block(type, x.c.rows, x.c.cols);
    for (long j = 0; j < X.cols; j++)
        for (long i = 0; i < X.rows; i++)
            set_entry(X, i, j, next_small_integer(type));
    for (long j = 0; j < x.a.cols; j++) {
        for (long i = 0; i < x.a.rows; i++)
            if (is_in_band(make_triangle_band(x.uplo, 'U'), i, j))
                set_entry(x.a, i, j, next_small_integer(type) * get_subnormal(type));
        set_entry(x.a, j, j, (is_complex(type) && j % 2 ? I : 1) * get_subnormal(type));
    }
    multiply_by_triangle(&x, X);
    x.alpha = make_real_scalar(1);
    run_test_kernel(KERNEL_TRSM, x);
    const struct term terms[] = {{1, .left.A = X}, {-1, .left.A = x.c}};
    expect_zero_sum(X.rows, X.cols, terms, COUNT(terms));
}

/* The inverse of a triangle with random entries of equal magnitude grows exponentially. The
   solution here is small, so multiplying by inverted blocks would leave a large residual. */
static void make_ill_conditioned(const struct arguments *x)
{
    const long n = x->a.rows, block_order = min64(n, is_single(x->a.type) ? 24 : 48);
    const long start = (n - block_order) / 2;
    fill_random(get_sub_block(x->a, start, start, block_order, block_order),
                make_triangle_band(x->uplo, 'U'), x->diag == 'U' ? 3 : 6);
    multiply_by_triangle(x, create_random_block(x->c.type, x->c.rows, x->c.cols));
}

static void scale_triangle(const struct arguments *x, double scale)
{
    for (long j = 0; j < x->a.cols; j++)
        for (long i = 0; i < x->a.rows; i++)
            set_entry(x->a, i, j, scale * get_entry(x->a, i, j));
    fill_random(x->c, make_full_band(), scale);
}

static void check_triangular(enum kernel kernel, enum type type, long order, long width,
                             int options, enum triangle_kind family)
{
    struct arguments x = {.side = "LR"[options % 2],
                          .uplo = "LU"[options / 2 % 2],
                          .transa = "NTC"[options / 4 % 3],
                          .diag = "NU"[options / 12]};
    if (family >= TINY_SCALE && x.diag == 'U')
        return;
    const bool left = x.side == 'L';
    const long m = left ? order : width, n = left ? width : order;
    begin_case(type, "%c%c%c%c, %ld x %ld, %s", x.side, x.uplo, x.transa, x.diag, m, n,
               family_names[family]);
    const dcomplex alpha = family == ZERO_ALPHA   ? 0
                           : next_random_index(2) ? 1
                                                  : next_random_value(type);
    x.alpha = to_scalar(alpha);
    x.a = create_random_triangle(type, x.uplo, x.diag, order);
    x.c = create_random_block(type, m, n);
    if (family == SUBNORMAL) {
        check_subnormal_solve(x);
        return;
    }
    if (family == ZERO_ALPHA) {
        fill_constant(x.a, make_full_band(), NAN);
        fill_constant(x.c, make_full_band(), NAN);
    } else if (family == ILL_CONDITIONED) {
        make_ill_conditioned(&x);
    } else if (family != REGULAR) {
        scale_triangle(&x,
                       ldexp(1, (is_single(type) ? 90 : 950) * (family == TINY_SCALE ? -1 : 1)));
    }
    run_test_kernel(kernel, x);

    const bool solves = kernel == KERNEL_TRSM && alpha != 0;
    const struct factor A = make_triangular_factor(&x), X = {.A = solves ? x.c : get_snapshot(x.c)};
    const struct term terms[] = {
        {solves ? 1 : alpha, left ? A : X, left ? X : A},
        {solves ? -alpha : -1, .left.A = solves ? get_snapshot(x.c) : x.c}};
    expect_zero_sum(m, n, terms, COUNT(terms));
}

void test_triangular(enum kernel kernel, enum type type)
{
    static const long shapes[][2] = {{1, 1},    {2, 5},    {1, 6},   {31, 1}, {33, 70},
                                     {137, 45}, {64, 513}, {531, 1}, {531, 7}};
    for (int options = 0; options < OPTIONS; options++) {
        for (int s = 0; s < COUNT(shapes); s++)
            if (shapes[s][0] < 500 || has_large_cases ||
                (options + options / 4 + s + type) % 3 == 0)
                check_triangular(kernel, type, shapes[s][0], shapes[s][1], options, REGULAR);
        if ((options + type) % 5 == 0)
            check_triangular(kernel, type, 1031, 1 + options / 2 % 3, options, REGULAR);
        check_triangular(kernel, type, 9, 4, options, ZERO_ALPHA);
        for (enum triangle_kind f = ILL_CONDITIONED; kernel == KERNEL_TRSM && f <= SUBNORMAL; f++) {
            check_triangular(kernel, type, 1, 1, options, f);
            check_triangular(kernel, type, 20, 3, options, f);
            check_triangular(kernel, type, 150, 5, options, f);
            if (is_single(type))
                check_triangular(kernel, type, 150, 1, options, f);
        }
        if (has_large_cases && options % 5 == 0) {
            check_triangular(kernel, type, 1030, 4100, options, REGULAR);
            check_triangular(kernel, type, 2048, 300, options, REGULAR);
        }
        /* Larger than the GPU kernel's temporary copy of C. */
        if (backend && kernel == KERNEL_TRMM && type == TYPE_Z && options < 2)
            check_triangular(kernel, type, 301, 7001, options, REGULAR);
    }
    if (kernel == KERNEL_TRSM && has_large_cases)
        for (int options = 0; options < OPTIONS; options += 7)
            for (enum triangle_kind f = ILL_CONDITIONED; f <= SUBNORMAL; f++)
                check_triangular(kernel, type, 260, 600, options, f);
}

void test_trtri(enum kernel kernel, enum type type)
{
    for (int s = 0; s < COUNT(orders); s++) {
        for (int options = 0; options < 4; options++) {
            struct arguments x = {.uplo = "LU"[options % 2], .diag = "NU"[options / 2]};
            const long n = orders[s];
            begin_case(type, "%c%c, order %ld", x.uplo, x.diag, n);
            x.c = create_random_triangle(type, x.uplo, x.diag, n);
            run_kernel_in_band(kernel, x, make_triangle_band(x.uplo, x.diag));
            const struct term terms[] = {
                {1, {x.c, 'N', x.uplo, x.diag, 0}, {get_snapshot(x.c), 'N', x.uplo, x.diag, 0}},
                {.alpha = -1}};
            expect_zero_sum(n, n, terms, COUNT(terms));
        }
    }
}

/* H = T T^H or, with `adjoint_first`, T^H T. */
static void expect_gram_matrix(struct block H, struct block T, char uplo, bool adjoint_first)
{
    const struct term terms[] = {{1,
                                  {T, .op = "NC"[adjoint_first], .uplo = uplo},
                                  {T, .op = "CN"[adjoint_first], .uplo = uplo}},
                                 {-1, .left = {H, .uplo = uplo, .mirror = 'C'}}};
    expect_zero_sum(H.rows, H.cols, terms, COUNT(terms));
}

void test_lauum(enum kernel kernel, enum type type)
{
    for (int s = 0; s < 2 * COUNT(orders); s++) {
        const char uplo = "LU"[s % 2];
        const long n = orders[s / 2];
        begin_case(type, "%c, order %ld", uplo, n);
        const struct block C = create_random_triangle(type, uplo, 'N', n);
        for (long i = 0; i < n; i++)
            set_entry(C, i, i, creal(get_entry(C, i, i)));
        run_kernel_in_band(kernel, (struct arguments){.uplo = uplo, .c = C},
                           make_triangle_band(uplo, 'N'));
        expect_gram_matrix(C, get_snapshot(C), uplo, uplo == 'L');
    }
}

static void expect_potrf_info(char uplo, struct block C, long expected)
{
    const struct arguments x = {.uplo = uplo, .c = C};
    const long info = run_kernel_in_band(KERNEL_POTRF, x, make_triangle_band(uplo, 'N')).info;
    expect_true(info == expected, "info is %ld, not %ld", info, expected);
}

/* The imaginary parts of the diagonal are not zero, and must be ignored. */
static struct block create_positive_definite(enum type type, char uplo, long n)
{
    const struct block C = create_random_triangle(type, uplo, 'N', n);
    for (long i = 0; i < n; i++)
        set_entry(C, i, i, 4 + next_random_value(type));
    return C;
}

static void check_potrf(enum type type, char uplo, long n)
{
    begin_case(type, "%c, order %ld", uplo, n);
    const struct block C = create_positive_definite(type, uplo, n);
    expect_potrf_info(uplo, C, 0);
    expect_gram_matrix(get_snapshot(C), C, uplo, uplo == 'U');

    const double bad_values[] = {-1, NAN};
    for (int k = 0; k < COUNT(bad_values); k++) {
        const long index = next_random_index(n);
        begin_case(type, "%c, order %ld, %g on the diagonal at %ld", uplo, n, bad_values[k], index);
        const struct block indefinite = create_positive_definite(type, uplo, n);
        set_entry(indefinite, n - 1, n - 1, -1);
        set_entry(indefinite, index, index, bad_values[k]);
        expect_potrf_info(uplo, indefinite, index + 1);
    }
}

void test_potrf(enum kernel kernel, enum type type)
{
    (void)kernel;
    for (const char *uplo = "LU"; *uplo; uplo++) {
        for (int s = 0; s < COUNT(orders); s++)
            check_potrf(type, *uplo, orders[s]);
        if (has_large_cases) {
            check_potrf(type, *uplo, 1025);
            check_potrf(type, *uplo, 2048);
        }
        begin_case(type, "%c, NaN beside the diagonal", *uplo);
        expect_potrf_info(
            *uplo, create_block_from_values(type, 2, 2, (const double[]){4, NAN, NAN, 4}), 2);
        begin_case(type, "%c, semidefinite", *uplo);
        expect_potrf_info(*uplo, create_block_from_values(type, 2, 2, (const double[]){4, 2, 2, 1}),
                          2);
        begin_case(type, "%c, subnormal", *uplo);
        const struct block tiny =
            create_block_from_values(type, 1, 1, (const double[]){get_subnormal(type)});
        expect_potrf_info(*uplo, tiny, 0);
        expect_values(tiny, (const double[]){sqrt(get_subnormal(type))});
    }
    begin_case(type, "the other triangle");
    const struct block C = create_block_from_values(type, 2, 2, (const double[]){4, 2, -777, 5});
    expect_potrf_info('U', C, 0);
    expect_values(C, (const double[]){2, 1, -777, 2});
}
