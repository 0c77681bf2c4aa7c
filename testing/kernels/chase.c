/* KERNEL_SB2ST, KERNEL_GB2BD and KERNEL_APPLY_Q2. */
#include "kernels/host/chase.h"

#include "testing/kernels/fixture.h"

#include <math.h>
#include <stdlib.h>

/* y += A x, where A is Hermitian or lower triangular, and rows 0 to `bandwidth` of `band` hold its
   diagonals. */
static void multiply_band(struct block band, int64_t bandwidth, bool hermitian, const dcomplex *x,
                          dcomplex *y)
{
    for (int64_t j = 0; j < band.cols; j++) {
        y[j] += get_entry(band, 0, j) * x[j];
        for (int64_t i = j + 1; i <= min64(j + bandwidth, band.cols - 1); i++) {
            y[i] += get_entry(band, i - j, j) * x[j];
            y[j] += hermitian ? conj(get_entry(band, i - j, j)) * x[i] : 0;
        }
    }
}

/* x = Q x, one reflector at a time. */
static void apply_chase_reflectors(struct block reflectors, int64_t bandwidth, dcomplex *x)
{
    const int64_t n = reflectors.rows;
    for (int64_t sweep = reflectors.cols - 1; sweep >= 0; sweep--) {
        for (int64_t top = sweep + 1; top < n; top += bandwidth) {
            const int64_t end = min64(top + bandwidth, n);
            dcomplex sum = x[top];
            for (int64_t i = top + 1; i < end; i++)
                sum += conj(get_entry(reflectors, i, sweep)) * x[i];
            sum *= get_entry(reflectors, top, sweep);
            for (int64_t i = top; i < end; i++)
                x[i] -= (i > top ? get_entry(reflectors, i, sweep) : 1) * sum;
        }
    }
}

enum band_kind { DENSE, SPARSE, TINY, HUGE, BAND_KINDS };

/* Returns a band matrix with a real diagonal, stored below `above` rows of zeros. */
static struct block create_random_band(enum type type, int64_t n, int64_t bandwidth, int64_t above,
                                       double scale, bool sparse)
{
    const struct block band = create_block(type, above + 2 * bandwidth, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = -above; i < 2 * bandwidth && i + j < n; i++)
            set_entry(band, above + i, j,
                      i < 0 || i > bandwidth || (sparse && next_random_index(8))
                          ? 0
                          : scale * (i ? next_random_value(type) : creal(next_random_value(type))));
    return band;
}

/* Checks that A P x = Q T x for a random x, and that T is real. For a Hermitian band P is Q. Each
   kernel call performs `sweeps` sweeps. */
static void check_chase(enum kernel kernel, enum type type, int64_t n, int64_t bandwidth,
                        int64_t sweeps, enum band_kind kind)
{
    begin_case(type, "order %ld, bandwidth %ld, sweeps %ld, kind %d", (long)n, (long)bandwidth,
               (long)sweeps, kind);
    const double small = is_single(type) ? 0x1p-90 : 0x1p-900;
    const double scale = kind == TINY ? small : kind == HUGE ? 1 / small : 1;
    const bool hermitian = kernel == KERNEL_SB2ST;
    const int64_t above = hermitian ? 0 : bandwidth, sides = hermitian ? 1 : 2;
    const struct block storage =
                           create_random_band(type, n, bandwidth, above, scale, kind == SPARSE),
                       band = get_sub_block(storage, above, 0, 2 * bandwidth, n),
                       A = create_block(type, band.rows, n);
    const struct block Q = create_block(type, n, n - 1),
                       P = hermitian ? Q : create_block(type, n, n - 1),
                       new_reflectors = create_block(type, n, sides * sweeps);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= bandwidth && i + j < n; i++)
            set_entry(A, i, j, get_entry(band, i, j));
    for (int64_t first = 0; first < n - 1; first += sweeps) {
        const int64_t count = min64(sweeps, n - 1 - first);
        run_test_kernel(kernel,
                        (struct arguments){
                            .b = get_sub_block(new_reflectors, first, 0, n - first, sides * count),
                            .c = get_sub_block(storage, 0, first, storage.rows, n - first),
                            .first = count});
        for (int64_t j = 0; j < sides * count; j++)
            for (int64_t i = first + j % count + 1; i < n; i++)
                set_entry(j < count ? Q : P, i, first + j % count, get_entry(new_reflectors, i, j));
    }

    dcomplex *x = calloc_or_exit(3 * n, sizeof *x), *left = x + n, *right = left + n;
    for (int64_t i = 0; i < n; i++)
        x[i] = next_random_value(type), left[i] = right[i] = 0;
    multiply_band(band, 1, hermitian, x, right);
    apply_chase_reflectors(Q, bandwidth, right);
    apply_chase_reflectors(P, bandwidth, x);
    multiply_band(A, bandwidth, hermitian, x, left);
    long mismatches = 0;
    for (int64_t i = 0; i < n; i++)
        mismatches +=
            !(cabs(left[i] - right[i]) <= 30 * (double)n * get_unit_roundoff(type) * scale) ||
            cimag(get_entry(band, 0, i)) != 0 || (i + 1 < n && cimag(get_entry(band, 1, i)) != 0);
    expect_true(mismatches == 0, "%ld rows are wrong", mismatches);
    free(x);
}

/* The last shape has more windows than fit on a GPU at once. */
void test_chase(enum kernel kernel, enum type type)
{
    static const int64_t shapes[][3] = {{2, 1, 1},     {2, 2, 1},     {3, 2, 2},    {17, 1, 5},
                                        {40, 3, 1},    {97, 8, 96},   {64, 64, 63}, {130, 2, 7},
                                        {150, 33, 50}, {200, 64, 70}, {601, 2, 256}};
    for (int s = 0; s < COUNT(shapes); s++)
        for (enum band_kind kind = DENSE; kind < (shapes[s][0] < 200 ? BAND_KINDS : TINY); kind++)
            check_chase(kernel, type, shapes[s][0], shapes[s][1], shapes[s][2], kind);
}

/* tau = (1 + phase) / v^H v with |phase| = 1, so that H is unitary. */
struct block create_random_reflectors(enum type type, int64_t n, int64_t sweeps)
{
    const struct block reflectors = create_block(type, n, sweeps);
    for (int64_t sweep = 0; sweep < sweeps; sweep++) {
        for (int64_t top = sweep + 1; top < n; top += MAX_BANDWIDTH) {
            double squares = 1;
            for (int64_t i = top + 1; i < min64(top + MAX_BANDWIDTH, n); i++) {
                set_entry(reflectors, i, sweep, next_random_value(type) / 4);
                squares += pow(cabs(get_entry(reflectors, i, sweep)), 2);
            }
            const dcomplex phase = is_complex(type) ? cexp(I * creal(next_random_value(type))) : 1;
            set_entry(reflectors, top, sweep, next_random_index(16) ? (1 + phase) / squares : 0);
        }
    }
    return reflectors;
}

static void check_apply_q2(enum type type, int64_t n, int64_t sweeps, int64_t cols, bool aligned)
{
    begin_case(type, "order %ld, %ld sweeps, %ld columns, aligned %d", (long)n, (long)sweeps,
               (long)cols, aligned);
    const struct block reflectors = create_random_reflectors(type, n, sweeps);
    const struct block Z = (aligned ? create_dense_block : create_block)(type, n, cols);
    fill_random(Z, make_full_band(), 1);
    run_test_kernel(KERNEL_APPLY_Q2, (struct arguments){.a = reflectors, .c = Z});

    dcomplex *x = calloc_or_exit(n, sizeof *x);
    long mismatches = 0;
    for (int64_t j = 0; j < cols; j += j < 2 ? 1 : 1 + next_random_index(cols / 8 + 1)) {
        for (int64_t i = 0; i < n; i++)
            x[i] = get_entry(get_snapshot(Z), i, cols - 1 - j);
        apply_chase_reflectors(reflectors, MAX_BANDWIDTH, x);
        for (int64_t i = 0; i < n; i++)
            mismatches += !(cabs(x[i] - get_entry(Z, i, cols - 1 - j)) <=
                            30 * sqrt((double)n) * get_unit_roundoff(type));
    }
    expect_true(mismatches == 0, "%ld entries are wrong", mismatches);
    free(x);
}

void test_apply_q2(enum kernel kernel, enum type type)
{
    (void)kernel;
    static const int64_t shapes[][3] = {{2, 1, 1},   {9, 8, 3},     {64, 63, 16},   {65, 64, 17},
                                        {66, 65, 8}, {130, 7, 140}, {258, 130, 33}, {330, 200, 5}};
    for (int s = 0; s < 2 * COUNT(shapes); s++)
        check_apply_q2(type, shapes[s / 2][0], shapes[s / 2][1], shapes[s / 2][2], s % 2);
    if (has_large_cases)
        check_apply_q2(type, 3000, 1024, 5000, true);
}
