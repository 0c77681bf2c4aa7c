/* Condition estimates and norms at the limits of the floating-point range, and of matrices with NaN
   or Inf. Debian's LAPACK fails some of these cases, so the expected values are explicit. */
#include "testing/common/matrix.h"
#include "testing/routines/routine.h"
#include "testing/unit/runtime.h"

#include <float.h>

enum { N = 7, UNSET = -1 };

static struct {
    char type;
    double largest, smallest, eps; /* `smallest` is the smallest normal number */
    double complex storage[N * N];
    struct matrix A, result;
} fixture;

static void init_fixture(char type)
{
    static double result;
    const bool single = type == 's' || type == 'c';
    fixture.type = type;
    fixture.largest = single ? FLT_MAX : DBL_MAX, fixture.smallest = single ? FLT_MIN : DBL_MIN;
    fixture.eps = get_epsilon(type);
    fixture.A = (struct matrix){type, N, N, N, fixture.storage};
    fixture.result = (struct matrix){single ? 's' : 'd', 1, 1, 1, &result};
}

static void set_matrix(double diagonal, double off_diagonal)
{
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            set_element(fixture.A, i, j, i == j ? diagonal : off_diagonal);
}

static void expect_result(int info, int expected_info, double expected, const char *name, int line)
{
    const double value = creal(get_element(fixture.result, 0, 0));
    const bool is_close =
        value == expected ||
        (isnan(expected) ? isnan(value) : fabs(value / expected - 1) < 16 * fixture.eps);
    if (!check_true(info == expected_info && is_close, name, __FILE__, line))
        fprintf(stderr, "  in %c: %g with info %d, not %g with %d\n", fixture.type, value, info,
                expected, expected_info);
    set_element(fixture.result, 0, 0, UNSET);
}

#define EXPECT(info, value, name, ...)                                                             \
    expect_result(HYLA(&fixture, name, __VA_ARGS__, fixture.result.a), info, value, #name, __LINE__)

static void test_estimates(void)
{
    for (const char *norm = "1OI"; *norm; norm++) {
        for (int n = 1; n <= N; n += N - 1) {
            set_matrix(fixture.largest, 0);
            EXPECT(0, 1, gecon, *norm, n, fixture.A.a, N, fixture.largest);
            EXPECT(0, 1, trcon, *norm, 'U', 'N', n, fixture.A.a, N);
            set_matrix(NAN, 0);
            EXPECT(1, NAN, gecon, *norm, n, fixture.A.a, N, 1);
            EXPECT(-5, NAN, gecon, *norm, n, fixture.A.a, N, NAN);
            EXPECT(-5, 0, gecon, *norm, n, fixture.A.a, N, INFINITY);
            EXPECT(-5, UNSET, gecon, *norm, n, fixture.A.a, N, -1);
            EXPECT(0, 1, trcon, *norm, 'L', 'U', n, fixture.A.a, N);
            set_matrix(1, 0);
            EXPECT(0, 0, gecon, *norm, n, fixture.A.a, N, 0);
            EXPECT(0, 0, pocon, 'L', n, fixture.A.a, N, 0);
        }
        /* The inverse overflows, and so the condition number does. */
        set_matrix(sqrt(fixture.smallest), 1);
        EXPECT(0, 0, trcon, *norm, 'U', 'N', N, fixture.A.a, N);
        EXPECT(0, 0, gecon, *norm, N, fixture.A.a, N, N);
        EXPECT(0, 0, pocon, 'U', N, fixture.A.a, N, N);
    }
}

/* A = I, except for a first row that is multiplied by a huge or a tiny `scale`. The condition
   number of A is far beyond the square root of the type's range, but within that range. */
static void test_scaled_row(double scale)
{
    const double norm = fmax(scale, 1), rcond = fmin(scale, 1 / scale);
    set_matrix(1, 0);
    set_element(fixture.A, 0, 0, scale);
    set_element(fixture.A, 0, 1, scale);
    const double inverse_norm = fmax(2, 1 / scale);
    EXPECT(0, 1 / norm / inverse_norm, gecon, '1', N, fixture.A.a, N, norm);
    EXPECT(0, 1 / norm / inverse_norm, trcon, '1', 'U', 'N', N, fixture.A.a, N);
    set_matrix(sqrt(scale), 0);
    set_element(fixture.A, 0, 0, 1);
    EXPECT(0, rcond, pocon, 'L', N, fixture.A.a, N, norm);
}

static void test_norms(void)
{
    /* The squares overflow or underflow, and the norm does not. */
    const double scales[] = {fixture.largest / 8, fixture.smallest};
    for (int i = 0; i < LENGTH(scales); i++) {
        set_matrix(scales[i], scales[i]);
        for (const char *norm = "FE1OIM"; *norm; norm++) {
            const double expected = *norm == 'M' ? scales[i] : N * scales[i];
            EXPECT(0, expected, lange, *norm, N, N, fixture.A.a, N);
            EXPECT(0, expected, lansy, *norm, 'L', N, fixture.A.a, N);
            EXPECT(0, expected, lanhe, *norm, 'U', N, fixture.A.a, N);
        }
    }
    for (const char *norm = "F1IM"; *norm; norm++) {
        set_matrix(0, 0);
        EXPECT(0, 0, lange, *norm, N, N, fixture.A.a, N);
        set_matrix(INFINITY, 1);
        EXPECT(0, INFINITY, lange, *norm, N, N, fixture.A.a, N);
        EXPECT(0, INFINITY, lanhe, *norm, 'L', N, fixture.A.a, N);
        set_element(fixture.A, 3, 2, NAN);
        EXPECT(0, NAN, lange, *norm, N, N, fixture.A.a, N);
        EXPECT(0, NAN, lansy, *norm, 'L', N, fixture.A.a, N);
        EXPECT(0, INFINITY, lansy, *norm, 'U', N, fixture.A.a, N);
    }
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_DEVICES", get_test_devices("emu,emu"));
    set_setting("HYLA_NB", "3");
    for (int offloaded = 0; offloaded < 2; offloaded++) {
        set_setting("HYLA_OFFLOAD", offloaded ? "always" : "never");
        for (const char *type = "sdcz"; *type; type++) {
            init_fixture(*type);
            test_estimates();
            test_scaled_row(pow(fixture.largest, 0.9));
            test_scaled_row(pow(fixture.smallest, 0.9));
            test_norms();
        }
        CHECK_EQUAL(get_offload_count() > 0, offloaded);
    }
    return check_status();
}
