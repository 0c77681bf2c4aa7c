/* Tests the eigensolvers by their standard names: each symbol name and layout, and the offloading
   inside a call that Hyla declines. */
#include "testing/unit/runtime.h"

#include <complex.h>
#include <dlfcn.h>
#include <lapacke.h>
#include <limits.h>

enum { N = 12, LD = 13, COUNT = 4, FIRST = 3, WORK_LENGTH = 2000 };

static double complex a[LD * N], b[LD * N], z[LD * N];
static double w[N];

/* A is T(2, i) and B is 2 I, with NaN in the triangle that is not used. */
static void init_matrices(int layout)
{
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < N; i++) {
            const int index = layout == LAPACK_COL_MAJOR ? i + j * LD : j + i * LD;
            a[index] = i < j ? NAN : i == j ? 2 : i == j + 1 ? I : 0;
            b[index] = i < j ? NAN : i == j ? 2 : 0;
        }
    }
}

static bool are_eigenpairs(int layout, const double complex *Z, int first, int count, double scale)
{
    const int row_stride = layout == LAPACK_COL_MAJOR ? 1 : LD, column_stride = LD + 1 - row_stride;
    bool is_correct = true;
    for (int k = 0; k < count; k++) {
        const double complex *x = Z + (ptrdiff_t)k * column_stride;
        const double value = 2 - 2 * cos((first + k) * M_PI / (N + 1));
        double squares = 0;
        is_correct &= fabs(w[k] * scale - value) < 1e-14;
        for (ptrdiff_t i = 0; i < N; i++) {
            const double complex off_diagonal_terms = (i > 0 ? I * x[(i - 1) * row_stride] : 0) -
                                                      (i + 1 < N ? I * x[(i + 1) * row_stride] : 0);
            is_correct &= cabs(off_diagonal_terms + (2 - value) * x[i * row_stride]) < 1e-14;
            squares += pow(cabs(x[i * row_stride]), 2);
        }
        is_correct &= fabs(squares * scale - 1) < 1e-14;
    }
    return is_correct;
}

static void test_lapacke(int layout)
{
    const int64_t before = get_offload_count();
    const int last = FIRST + COUNT - 1;
    int m, indices[2 * N];
    init_matrices(layout);
    CHECK_EQUAL(LAPACKE_zheev(layout, 'V', 'L', N, a, LD, w), 0);
    CHECK(are_eigenpairs(layout, a, 1, N, 1));
    init_matrices(layout);
    CHECK_EQUAL(LAPACKE_zhegvd(layout, 1, 'V', 'L', N, a, LD, b, LD, w), 0);
    CHECK(are_eigenpairs(layout, a, 1, N, 2) && fabs(creal(b[0]) - sqrt(2)) < 1e-15);
    init_matrices(layout);
    CHECK_EQUAL(LAPACKE_zheevr(layout, 'V', 'I', 'L', N, a, LD, 0, 0, FIRST, last, 0, &m, w, z, LD,
                               indices),
                0);
    CHECK(m == COUNT && are_eigenpairs(layout, z, FIRST, COUNT, 1));
    init_matrices(layout);
    CHECK_EQUAL(LAPACKE_zhegvx(layout, 1, 'V', 'V', 'L', N, a, LD, b, LD, -1, 1, 0, 0, 0, &m, w, z,
                               LD, indices),
                0);
    CHECK(m == N / 2 && indices[0] == 0 && are_eigenpairs(layout, z, 1, N / 2, 2));
    CHECK_EQUAL(get_offload_count() - before, 4);

    init_matrices(layout);
    a[0] = NAN;
    CHECK_EQUAL(LAPACKE_zheevd(layout, 'V', 'L', N, a, LD, w), -5);
}

/* No library in this program defines zheevr_64_. Programs pass NULL for the bounds that they do not
   use. */
static void test_ilp64(void)
{
    typedef const int64_t *size;
    void (*zheevr)(const char *, const char *, const char *, size, void *, size, void *, void *,
                   size, size, void *, int64_t *, double *, void *, size, int64_t *, void *, size,
                   double *, size, int64_t *, size, int64_t *);
    const void *address = require_nonnull(dlsym(RTLD_DEFAULT, "zheevr_64_"));
    memcpy(&zheevr, &address, sizeof address);
    static double complex work[WORK_LENGTH];
    static double rwork[WORK_LENGTH];
    static int64_t iwork[WORK_LENGTH];
    const int64_t n = N, ld = LD;
    int64_t m = -1, info = -1, support[2 * N];
    for (int64_t lwork = -1; lwork <= WORK_LENGTH; lwork += WORK_LENGTH + 1) {
        init_matrices(LAPACK_COL_MAJOR);
        zheevr("V", "A", "L", &n, a, &ld, NULL, NULL, NULL, NULL, &(double){0}, &m, w, z, &ld,
               support, work, &lwork, rwork, &lwork, iwork, &lwork, &info);
        CHECK(info == 0 && work[0] == 2 * N && rwork[0] == 24 * N && iwork[0] == 10 * n);
    }
    CHECK(m == N && support[0] == 1 && support[2 * N - 1] == N);
    CHECK(are_eigenpairs(LAPACK_COL_MAJOR, z, 1, N, 1));
}

/* The host library's own result would overflow. */
static void test_large_query(void)
{
    double work;
    int iwork;
    CHECK_EQUAL(LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', 32767, NULL, 32767, NULL, &work, -1,
                                    &iwork, -1),
                0);
    CHECK(work > 2e9 && work <= INT_MAX);
}

/* The device memory is sufficient for the products inside the host library's solver, but not for
   Hyla's solver. */
static void test_declined(void)
{
    enum { ORDER = 200 };
    static double A[ORDER * ORDER], values[ORDER];
    for (int i = 0; i < ORDER * ORDER; i++)
        A[i] = sin((double)i * i);
    set_setting("HYLA_DEVICE_MEMORY", "16K");
    set_setting("HYLA_NB", "64");
    const int64_t before = get_offload_count();
    CHECK_EQUAL(LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', ORDER, A, ORDER, values), 0);
    CHECK(get_offload_count() > before + 1);
}

int main(void)
{
    set_setting("HYLA_DEVICES", "emu,emu");
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "4");
    test_lapacke(LAPACK_COL_MAJOR);
    test_lapacke(LAPACK_ROW_MAJOR);
    test_ilp64();
    test_large_query();
    test_declined();
    return check_status();
}
