/* Eigenproblems with known solutions, on which other libraries have failed. They run on the host
   and on two devices. */
#include "testing/unit/runtime.h"

#include <complex.h>
#include <float.h>
#include <limits.h>
#include <malloc.h>

enum { MAX_ORDER = 300 };

static double a[MAX_ORDER * MAX_ORDER], b[MAX_ORDER * MAX_ORDER], z[MAX_ORDER * MAX_ORDER],
    w[MAX_ORDER];
static int indices[2 * MAX_ORDER], eigenvalue_count;

static void fill_tridiagonal(double *T, int n, double diagonal, double off_diagonal)
{
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            T[i + j * n] = i == j ? diagonal : abs(i - j) == 1 ? off_diagonal : 0;
}

/* Returns whether Z^T T Z = I within 50 n eps, where the tridiagonal T has the entries `diagonal`
   and `off_diagonal`. */
static bool is_orthonormal(const double *Z, int n, int count, double diagonal, double off_diagonal)
{
    bool is_close = true;
    for (int j = 0; j < count; j++) {
        for (int k = 0; k <= j; k++) {
            const double *x = Z + (ptrdiff_t)j * n, *y = Z + (ptrdiff_t)k * n;
            double sum = j == k ? -1 : 0;
            for (int i = 0; i < n; i++)
                sum += x[i] * (diagonal * y[i] + off_diagonal * ((i > 0 ? y[i - 1] : 0) +
                                                                 (i + 1 < n ? y[i + 1] : 0)));
            is_close &= fabs(sum) < 50 * n * DBL_EPSILON;
        }
    }
    return is_close;
}

static bool is_near(double value, double expected, int n)
{
    return fabs(value - expected) < 4 * n * DBL_EPSILON;
}

static void test_scales(void)
{
    const double scales[] = {1e-16, 1e-290, 1e290};
    for (int s = 0; s < LENGTH(scales); s++) {
        fill_tridiagonal(a, MAX_ORDER, 2 * scales[s], -scales[s]);
        CHECK_EQUAL(hsyevd('V', 'L', MAX_ORDER, a, MAX_ORDER, w), 0);
        for (int k = 0; k < MAX_ORDER; k++)
            CHECK(is_near(w[k] / scales[s], 2 - 2 * cos((k + 1) * M_PI / (MAX_ORDER + 1)),
                          MAX_ORDER));
        CHECK(is_orthonormal(a, MAX_ORDER, MAX_ORDER, 1, 0));
    }
    /* As in LAPACK, an eigenvalue that overflows affects neither the other eigenvalues nor any
       vector. */
    fill_tridiagonal(a, 2, 1.5e308, 1e308);
    CHECK_EQUAL(hsyevd('V', 'L', 2, a, 2, w), 0);
    CHECK(is_near(w[0] / 5e307, 1, 2) && w[1] == INFINITY && is_orthonormal(a, 2, 2, 1, 0));
    fill_tridiagonal(a, 2, 3 * DBL_TRUE_MIN, DBL_TRUE_MIN);
    CHECK(hsyevd('N', 'L', 2, a, 2, w) == 0 && w[0] == 2 * DBL_TRUE_MIN && w[1] == 2 * w[0]);
}

static void test_block_diagonal(double small_scale, double large)
{
    const double blocks[] = {
        2 * small_scale, small_scale, 0, small_scale, 2 * small_scale, 0, 0, 0, large};
    for (const char *uplo = "LU"; *uplo; uplo++) {
        memcpy(a, blocks, sizeof blocks);
        CHECK_EQUAL(hsyevd('V', *uplo, 3, a, 3, w), 0);
        CHECK(is_near(w[0] / small_scale, 1, 3) && is_near(w[1] / small_scale, 3, 3) &&
              is_near(w[2] / large, 1, 3));
        CHECK(is_near(a[0] * a[1], -0.5, 3) && is_near(a[3] * a[4], 0.5, 3) && fabs(a[8]) == 1);
    }
}

/* A penalty on the first row of T(2, -1) leaves the eigenvalues of the other rows, to O(1 /
 * penalty).
 */
static void test_penalty(double penalty)
{
    enum { N = 100 };
    const double expected = 4 * pow(sin(M_PI / (2 * N)), 2);
    for (const char *job = "NV"; *job; job++) {
        fill_tridiagonal(a, N, 2, -1);
        a[0] = penalty;
        CHECK_EQUAL(hsyevd(*job, 'L', N, a, N, w), 0);
        CHECK(fabs(w[0] / expected - 1) < 1e-12);
    }
}

/* Deviations of 1e9, 1 and 1e-3 in every order, with correlations of 1/2. */
static void test_covariance(void)
{
    const double deviations[] = {1e9, 1, 1e-3};
    for (int order = 0; order < 6; order++) {
        const int stride = 1 + order / 3;
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                a[i + 3 * j] = deviations[(order + i * stride) % 3] *
                               deviations[(order + j * stride) % 3] * (i == j ? 1 : 0.5);
        CHECK_EQUAL(hsyevd('V', 'L', 3, a, 3, w), 0);
        CHECK(fabs(w[0] / 6.66666592592535e-7 - 1) < 1e-12);
    }
}

static void test_graded_metric(void)
{
    memcpy(a, (double[]){2, 1, 0, 1, 1.5, 0, 0, 0, 1}, 9 * sizeof *a);
    memcpy(b, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1e-18}, 9 * sizeof *b);
    CHECK_EQUAL(hsygv(1, 'V', 'L', 3, a, 3, b, 3, w), 0);
    CHECK(is_near(w[0], (7 - sqrt(17)) / 4, 3) && is_near(w[1], (7 + sqrt(17)) / 4, 3) &&
          is_near(w[2] / 1e18, 1, 3));
}

/* With a zero diagonal and off-diagonal entries 1e-3, 1, 1e-3, ... all rows have one scale, and
   only bisection finds the two tiny eigenvalues. The positive ones multiply to 1e-3^(N / 2). */
static void test_abstol(void)
{
    enum { N = 30 };
    fill_tridiagonal(a, N, 0, 1);
    for (int i = 0; i < N; i += 2)
        a[i + 1 + i * N] = 1e-3;
    CHECK_EQUAL(hsyevx('V', 'V', 'L', N, a, N, 0, 9, 0, 0, 2 * DBL_MIN, &eigenvalue_count, w, z, N,
                       indices),
                0);
    double product = 1;
    for (int i = 0; i < eigenvalue_count; i++)
        product *= w[i] / 1e-3;
    CHECK(eigenvalue_count == N / 2 && is_near(product, 1, N));
}

static void test_index_in_cluster(void)
{
    enum { N = 15 };
    __typeof__(hdsyevr) *const drivers[] = {hdsyevr, hdsyevx};
    for (int d = 0; d < LENGTH(drivers); d++) {
        fill_entries((struct hyla_matrix){'d', N, N, a, N}, -1.0 / N, 1 - 1.0 / N);
        CHECK_EQUAL(
            drivers[d]('V', 'I', 'L', N, a, N, 0, 0, N, N, 0, &eigenvalue_count, w, z, N, indices),
            0);
        CHECK(eigenvalue_count == 1 && is_near(w[0], 1, N) && is_orthonormal(z, N, 1, 1, 0));
    }
}

static void test_not_finite(double value)
{
    enum { N = 6 };
    for (int position = 0; position < 3; position++) {
        for (int driver = position / 2 * 2; driver < 4; driver++) {
            fill_tridiagonal(a, N, 3, 0.5);
            fill_tridiagonal(b, N, 4, 1);
            *(position == 0 ? &a[N + 1] : position == 1 ? &a[N + 2] : &b[N + 1]) = value;
            w[0] = eigenvalue_count = 1;
            const int info = driver == 0   ? hsyev('V', 'L', N, a, N, w)
                             : driver == 1 ? hsyevr('N', 'V', 'L', N, a, N, 0, 9, 0, 0, 0,
                                                    &eigenvalue_count, w, z, 1, indices)
                             : driver == 2 ? hsygvd(1, 'N', 'L', N, a, N, b, N, w)
                                           : hsygvx(2, 'V', 'A', 'L', N, a, N, b, N, 0, 0, 0, 0, 0,
                                                    &eigenvalue_count, w, z, N, indices);
            const bool is_indefinite = position == 2 && isnan(value);
            CHECK_EQUAL(info, is_indefinite ? N + 2 : 1);
            CHECK((is_indefinite || isnan(w[0])) && (driver % 2 == 0 || eigenvalue_count == 0));
        }
    }
}

static void test_hermitian(void)
{
    enum { N = 40 };
    static double complex h[N * N];
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++)
            h[i + j * N] = i < j ? NAN : i == j ? 2 + 7 * I : i == j + 1 ? I : 0;
    CHECK_EQUAL(hheevd('V', 'L', N, h, N, w), 0);
    for (int k = 0; k < N; k++)
        CHECK(is_near(w[k], 2 - 2 * cos((k + 1) * M_PI / (N + 1)), N));
}

static void test_range_and_index_arrays(void)
{
    enum { N = 5 };
    fill_tridiagonal(a, N, 0, 0);
    for (int i = 0; i < N; i++)
        a[i + i * N] = i + 1;
    memset(indices, -1, sizeof indices);
    CHECK_EQUAL(hsyevr('V', 'V', 'U', N, a, N, 2, 4, 0, 0, 0, &eigenvalue_count, w, z, N, indices),
                0);
    CHECK(eigenvalue_count == 2 && w[0] == 3 && w[1] == 4 && indices[0] == -1);
    CHECK_EQUAL(hsyevr('V', 'A', 'U', N, a, N, 0, 0, 0, 0, 0, &eigenvalue_count, w, z, N, indices),
                0);
    CHECK(eigenvalue_count == N && indices[0] == 1 && indices[2 * N - 1] == N &&
          indices[(ptrdiff_t)2 * N] == -1);
    CHECK_EQUAL(hsyevx('V', 'V', 'U', N, a, N, 5, 9, 0, 0, 0, &eigenvalue_count, w, z, N, indices),
                0);
    CHECK(eigenvalue_count == 0 && indices[0] == 0);
    CHECK_EQUAL(
        hsyevx('V', 'V', 'U', N, a, N, NAN, 9, 0, 0, 0, &eigenvalue_count, w, z, N, indices), -8);
}

static void test_generalized(void)
{
    enum { N = 30 };
    fill_tridiagonal(a, N, 2, -1);
    fill_tridiagonal(b, N, 4, 1);
    fill_tridiagonal(z, N, 77, 77);
    CHECK_EQUAL(
        hsygvx(1, 'V', 'I', 'U', N, a, N, b, N, 0, 0, 2, 4, 0, &eigenvalue_count, w, z, N, indices),
        0);
    CHECK(eigenvalue_count == 3 && is_orthonormal(z, N, 3, 4, 1) && z[3 + 3 * N] == 77);
    for (int k = 0; k < 3; k++) {
        const double c = cos((k + 2) * M_PI / (N + 1));
        CHECK(is_near(w[k], (1 - c) / (2 + c), N));
    }
    fill_tridiagonal(b, N, 4, 1);
    b[4 + 4 * N] = -1;
    CHECK_EQUAL(hsygv(1, 'V', 'U', N, a, N, b, N, w), 35);
}

/* A later step reads Z, and is skipped after a failure. */
static void test_graph(void)
{
    enum { N = 40 };
    for (int fails = 0; fails < 2; fails++) {
        fill_tridiagonal(a, N, fails ? NAN : 2, -1);
        hyla_graph *graph = require_nonnull(hyla_graph_open());
        hyla_graph_record(graph);
        CHECK_EQUAL(hsyevd('V', 'U', N, a, N, w), 0);
        CHECK_EQUAL(hgemm('T', 'N', N, N, N, 1, a, N, a, N, 0, z, N), 0);
        CHECK_EQUAL(hyla_graph_wait(graph), fails);
        CHECK_EQUAL(hyla_graph_info(graph, 1), fails ? HYLA_ERROR_SKIPPED : 0);
        hyla_graph_close(graph);
        CHECK(fails || (is_orthonormal(z, N, N, 1, 0) && is_near(z[0], 1, N)));
    }
}

static int64_t get_heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static int record_heap_bytes(int64_t m, int64_t n, void *matrix, int64_t ld, void *bytes)
{
    (void)m, (void)n, (void)matrix, (void)ld;
    *(int64_t *)bytes = get_heap_bytes();
    return 0;
}

/* Out of core, the matrix being reduced is written back to the same host buffer each time. A graph
   retains that buffer until the program waits for the graph. */
static void test_host_memory(void)
{
    /* The staging ring has two pinned slots here, whose size does not depend on the matrix. */
    enum { N = 1500, BYTES = sizeof(double) * N * N, RING_BYTES = 2 * (16 << 20) };
    const struct hyla_matrix A = create_filled_matrix(N, N, 1, 2),
                             values = create_filled_matrix(N, 1, 0, 0);
    set_setting("HYLA_NB", "64");
    set_setting("HYLA_DEVICE_MEMORY", "10M");
    set_setting("HYLA_DEVICES", "emu");
    const int64_t before = get_heap_bytes(), calls = get_offload_count();
    int64_t after = 0;
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    CHECK_EQUAL(hdsyevd('N', 'L', N, A.a, N, values.a), 0);
    CHECK_EQUAL(hyla_graph_task(graph, record_heap_bytes, &after, values, HYLA_READ), 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK(get_offload_count() == calls + 1 &&
          is_near(*get_entry_pointer(values, N - 1, 0) / (N + 1), 1, N));
    CHECK(after - before - RING_BYTES < INT64_C(2) * BYTES);
    hyla_free(A.a);
    hyla_free(values.a);
}

/* LAPACK's minimum workspace for this order does not fit in 32 bits. */
static void test_large_query(void)
{
    typedef void syevd(const char *, const char *, const int *, void *, const int *, void *, void *,
                       const int *, int *, const int *, int *);
    extern syevd hdsyevd_, hssyevd_;
    const int n = 32767, query = -1;
    int info, iwork;
    double work;
    float single;
    hdsyevd_("V", "L", &n, NULL, &n, NULL, &work, &query, &iwork, &query, &info);
    CHECK(info == 0 && work > 2e9 && work <= INT_MAX && iwork == 3 + 5 * n);
    hssyevd_("V", "L", &n, NULL, &n, NULL, &single, &query, &iwork, &query, &info);
    CHECK(info == 0 && single == work);
    /* The queried lwork is accepted, so the illegal argument is liwork. */
    hdsyevd_("V", "L", &n, a, &n, w, &work, &(int){(int)work}, &iwork, &(int){1}, &info);
    CHECK_EQUAL(info, -10);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    for (int on_devices = 0; on_devices < 2; on_devices++) {
        set_setting("HYLA_DEVICES", on_devices ? get_test_devices("emu,emu") : "none");
        const int64_t calls = hyla_count(HYLA_COUNT_CALLS);
        set_setting("HYLA_NB", "64");
        test_scales();
        set_setting("HYLA_NB", "4");
        test_block_diagonal(1, 1e17);
        test_block_diagonal(1e-200, 1e200);
        test_penalty(1e12);
        test_penalty(1e20);
        test_covariance();
        test_graded_metric();
        test_abstol();
        test_index_in_cluster();
        test_not_finite(NAN);
        test_not_finite(INFINITY);
        test_hermitian();
        test_range_and_index_arrays();
        test_generalized();
        CHECK_EQUAL(get_offload_count(), on_devices ? hyla_count(HYLA_COUNT_CALLS) - calls : 0);
        test_graph();
    }
    test_large_query();
    if (!SANITIZED) /* the sanitizers replace the heap */
        test_host_memory();
    return check_status();
}
