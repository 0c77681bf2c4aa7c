/* SVDs and least-squares problems with known solutions. They run on the host and on two devices. */
#include "testing/unit/runtime.h"

#include <float.h>

enum { MAX_ORDER = 26 };

static double a[MAX_ORDER * MAX_ORDER], u[MAX_ORDER * MAX_ORDER], vt[MAX_ORDER * MAX_ORDER],
    s[MAX_ORDER], b[MAX_ORDER];

static void fill_array(double *x, int count, double value)
{
    for (int i = 0; i < count; i++)
        x[i] = value;
}

static bool is_orthogonal(const double *Q, int n)
{
    bool is_close = true;
    for (int j = 0; j < n; j++) {
        for (int k = 0; k <= j; k++) {
            double sum = j == k ? -1 : 0;
            for (int i = 0; i < n; i++)
                sum += Q[i + j * n] * Q[i + k * n];
            is_close &= fabs(sum) < 10 * n * DBL_EPSILON;
        }
    }
    return is_close;
}

static void test_rank_zero_and_one(int m, int n, double entry)
{
    const double largest = entry * sqrt(m * n);
    fill_array(a, m * n, entry);
    CHECK_EQUAL(hgesdd('A', m, n, a, m, s, u, m, vt, n), 0);
    CHECK(is_orthogonal(u, m) && is_orthogonal(vt, n));
    for (int i = 0; i < m && i < n; i++)
        CHECK(fabs(s[i] - (i == 0 ? largest : 0)) <= 10 * DBL_EPSILON * largest);
}

static void test_not_finite(double entry)
{
    enum { N = 6 };
    int rank = -1;
    for (int index = 0; index < N * N; index += 7) {
        fill_entries((struct hyla_matrix){'d', N, N, a, N}, 0.5, 2);
        a[index] = entry;
        CHECK(hgesdd('S', N, N, a, N, s, u, N, vt, N) == 1 && isnan(s[0]));
        CHECK_EQUAL(hgesvd('N', 'N', N, N, a, N, s, NULL, 1, NULL, 1), 1);
        CHECK(hgelsd(N, N, 1, a, N, b, N, s, -1, &rank) == 1 && rank == 0);
    }
}

/* As in LAPACK, a singular value that overflows affects neither the other values nor the
   solution. */
static void test_overflow(void)
{
    const double matrix[] = {1.5e308, 1e308, 1e308, 1.5e308};
    int rank = -1;
    memcpy(a, matrix, sizeof matrix);
    CHECK_EQUAL(hgesdd('S', 2, 2, a, 2, s, u, 2, vt, 2), 0);
    CHECK(s[0] == INFINITY && fabs(s[1] / 5e307 - 1) < 1e-14 && is_orthogonal(u, 2));
    memcpy(b, matrix, 2 * sizeof *b);
    CHECK_EQUAL(hgelsd(2, 2, 1, a, 2, b, 2, s, -1, &rank), 0);
    CHECK(rank == 2 && fabs(b[0] - 1) + fabs(b[1]) < 1e-14);
}

static void test_block_diagonal(void)
{
    memcpy(a, (double[]){2, 1, 0, 1, 2, 0, 0, 0, 1e17}, 9 * sizeof *a);
    CHECK_EQUAL(hgesdd('A', 3, 3, a, 3, s, u, 3, vt, 3), 0);
    CHECK(fabs(s[0] / 1e17 - 1) + fabs(s[1] - 3) + fabs(s[2] - 1) < 1e-14);
    CHECK(fabs(u[3] * u[4] - 0.5) + fabs(vt[2] * vt[5] + 0.5) < 1e-14);
}

static void test_right_hand_side_scales(__typeof__(hsgelsd) *driver)
{
    float identity[] = {1, 0, 0, 1}, x[] = {1e25F, 1e25F, 1e-25F, 1e-25F}, values[2];
    int rank = -1;
    CHECK(driver(2, 2, 2, identity, 2, x, 2, values, -1, &rank) == 0 && rank == 2);
    CHECK(x[0] == 1e25F && x[1] == 1e25F && x[2] == 1e-25F && x[3] == 1e-25F);
}

/* gesvd's two jobs are independent. */
static void test_one_side(void)
{
    enum { M = 9, N = 5 };
    fill_array(a, M * N, 1);
    CHECK_EQUAL(hgesvd('A', 'N', M, N, a, M, s, u, M, NULL, 1), 0);
    CHECK(is_orthogonal(u, M) && fabs(fabs(u[M - 1]) - 1.0 / 3) < 1e-15);
    CHECK_EQUAL(hgesvd('N', 'O', M, N, a, M, s, NULL, 1, NULL, 1), 0);
    CHECK(fabs(fabs(a[(ptrdiff_t)M * (N - 1)]) - sqrt(0.2)) < 1e-15);
    CHECK_EQUAL(hgesvd('O', 'O', M, N, a, M, s, u, M, vt, N), -2);
}

/* diag(1, 1e-3, ... 1e-21) x = 1. A negative rcond is the machine's precision. */
static void test_rcond(void)
{
    enum { N = 8 };
    const double rconds[] = {-1, 1e-4, 1e-20, 0.5};
    const int ranks[] = {6, 2, 7, 1};
    for (int r = 0; r < LENGTH(ranks); r++) {
        int rank = -1;
        fill_array(a, N * N, 0);
        fill_array(b, N, 1);
        for (int i = 0; i < N; i++)
            a[i + i * N] = pow(1e-3, i);
        CHECK_EQUAL(hgelsd(N, N, 1, a, N, b, N, s, rconds[r], &rank), 0);
        CHECK_EQUAL(rank, ranks[r]);
        for (int i = 0; i < N; i++)
            CHECK(fabs(b[i] * pow(1e-3, i) - (i < rank)) < 1e-12 &&
                  fabs(s[i] * pow(1e3, i) - 1) < 1e-14);
    }
}

/* With ones on the diagonal and c = 1e4 above it, the product of the singular values is the
   determinant, 1. All but the smallest are near c. */
static void test_tiny_value(char job, int n)
{
    fill_array(a, n * n, 0);
    for (int i = 0; i < n * n; i += n + 1) {
        a[i] = 1;
        if (i > 0)
            a[i - 1] = 1e4;
    }
    CHECK_EQUAL(hgesvd(job, job, n, n, a, n, s, u, n, vt, n), 0);
    double product = 1;
    for (int i = 0; i < n; i++)
        product *= s[i];
    CHECK(fabs(product - 1) < 1e-12);
}

/* The line through (0, 0), (1, 0), (2, 3) is -1/2 + 3 t / 2, and its squared residuals sum to 3/2.
 */
static void test_residuals(void)
{
    double line[] = {1, 1, 1, 0, 1, 2}, y[] = {0, 0, 3};
    int rank = -1;
    CHECK(hgelsd(3, 2, 1, line, 3, y, 3, s, -1, &rank) == 0 && rank == 2);
    CHECK(fabs(y[0] + 0.5) + fabs(y[1] - 1.5) + fabs(y[2] * y[2] - 1.5) < 1e-14);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "4");
    for (int on_devices = 0; on_devices < 2; on_devices++) {
        set_setting("HYLA_DEVICES", on_devices ? get_test_devices("emu,emu") : "none");
        const int64_t calls = hyla_count(HYLA_COUNT_CALLS);
        test_rank_zero_and_one(16, 4, 0);
        test_rank_zero_and_one(26, 13, 1);
        test_rank_zero_and_one(13, 26, 1e-300);
        test_rank_zero_and_one(20, 20, 1e300);
        test_not_finite(NAN);
        test_not_finite(INFINITY);
        test_one_side();
        test_rcond();
        test_tiny_value('N', 4);
        test_tiny_value('N', MAX_ORDER);
        test_tiny_value('S', MAX_ORDER);
        test_overflow();
        test_block_diagonal();
        test_right_hand_side_scales(hsgelsd);
        test_right_hand_side_scales(hsgelss);
        test_residuals();
        CHECK_EQUAL(get_offload_count(), on_devices ? hyla_count(HYLA_COUNT_CALLS) - calls : 0);
    }
    return check_status();
}
