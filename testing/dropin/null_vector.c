/* gecon leaves lacn2's vector at work(n + 1): undocumented, but LAPACK's own tgsyl reads it. */
#include "testing/unit/runtime.h"

#include <complex.h>
#include <lapack.h>

enum { N = 8 };

/* Any matrix with a non-zero diagonal is a pair of LU factors. */
static double get_entry(int k)
{
    return sin(k * k + 1) + (k % (N + 1) == 0 ? 1.5 : 0);
}

static void compute_real_vector(const char *norm, double complex *vector)
{
    double a[N * N], work[4 * N], rcond = 0;
    int iwork[N], info = -1;
    for (int k = 0; k < N * N; k++)
        a[k] = get_entry(k);
    for (int k = 0; k < 4 * N; k++)
        work[k] = NAN;
    LAPACK_dgecon(norm, &(int){N}, a, &(int){N}, &(double){1}, &rcond, work, iwork, &info);
    CHECK_EQUAL(info, 0);
    for (int i = 0; i < N; i++)
        vector[i] = work[N + i];
}

static void compute_complex_vector(const char *norm, double complex *vector)
{
    double complex a[N * N], work[2 * N];
    double rwork[2 * N], rcond = 0;
    int info = -1;
    for (int k = 0; k < N * N; k++)
        a[k] = get_entry(k) + I * cos(k);
    for (int k = 0; k < 2 * N; k++)
        work[k] = NAN;
    LAPACK_zgecon(norm, &(int){N}, a, &(int){N}, &(double){1}, &rcond, work, rwork, &info);
    CHECK_EQUAL(info, 0);
    memcpy(vector, work + N, N * sizeof *vector);
}

static void test_vector(void (*compute_vector)(const char *norm, double complex *vector),
                        const char *norm)
{
    double complex expected[N], actual[N];
    set_setting("HYLA_OFFLOAD", "never");
    compute_vector(norm, expected);
    set_setting("HYLA_OFFLOAD", "always");
    const int64_t before = hyla_count(HYLA_COUNT_OFFLOADED);
    compute_vector(norm, actual);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_OFFLOADED), before + 1);
    double size = 0, error = 0;
    for (int i = 0; i < N; i++) {
        size += cabs(expected[i]);
        error += cabs(actual[i] - expected[i]);
    }
    CHECK(size > 0 && error < 1e-13 * size);
}

int main(void)
{
    set_setting("HYLA_DEVICES", "emu,emu");
    set_setting("HYLA_NB", "3");
    test_vector(compute_real_vector, "1");
    test_vector(compute_real_vector, "I");
    test_vector(compute_complex_vector, "1");
    test_vector(compute_complex_vector, "I");
    return check_status();
}
