/* Tests the SVD, least squares and indefinite systems through LAPACKE, in column-major and
   row-major layout. */
#include "testing/common/random.h"
#include "testing/unit/runtime.h"

#include <complex.h>
#include <lapacke.h>
#include <limits.h>
#include <string.h>

enum { M = 11, N = 7, LD = 12 };

typedef double complex matrix[LD * LD];

static matrix original, a, b, u, vt;
static double s[N];
static int layout;

static double complex *get_entry(matrix A, int i, int j)
{
    return A + (layout == LAPACK_COL_MAJOR ? i + j * LD : j + i * LD);
}

/* The leading square is Hermitian, and b is A times ones. */
static void init_matrices(void)
{
    memset(b, 0, sizeof b);
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < M; i++) {
            const uint64_t index = (uint64_t)(i > j ? i * LD + j : j * LD + i);
            *get_entry(original, i, j) =
                get_random_real(1, index) + I * ((i > j) - (i < j)) * get_random_real(2, index);
            *get_entry(b, i, 0) += *get_entry(original, i, j);
        }
    }
    memcpy(a, original, sizeof a);
}

static bool is_svd(matrix U)
{
    bool is_correct = true;
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < M; i++) {
            double complex sum = -*get_entry(original, i, j);
            for (int k = 0; k < N; k++)
                sum += *get_entry(U, i, k) * s[k] * *get_entry(vt, k, j);
            is_correct &= cabs(sum) < 1e-13;
        }
    }
    return is_correct;
}

static bool is_solution_all_ones(void)
{
    bool is_correct = true;
    for (int i = 0; i < N; i++)
        is_correct &= cabs(*get_entry(b, i, 0) - 1) < 1e-12;
    return is_correct;
}

static void test_layout(void)
{
    const int64_t before = get_offload_count();
    int rank = 0, ipiv[N];
    double superb[N], rcond = 0;
    init_matrices();
    CHECK(LAPACKE_zgesdd(layout, 'S', M, N, a, LD, s, u, LD, vt, LD) == 0 && is_svd(u));
    init_matrices();
    CHECK(LAPACKE_zgesvd(layout, 'O', 'A', M, N, a, LD, s, NULL, 1, vt, LD, superb) == 0 &&
          is_svd(a));
    init_matrices();
    CHECK(LAPACKE_zgelsd(layout, M, N, 1, a, LD, b, LD, s, -1, &rank) == 0 && rank == N &&
          is_solution_all_ones());
    init_matrices();
    CHECK(LAPACKE_zhetrf(layout, 'U', N, a, LD, ipiv) == 0);
    CHECK(LAPACKE_zhetrs(layout, 'U', N, 1, a, LD, ipiv, b, LD) == 0 && is_solution_all_ones());
    CHECK(LAPACKE_zhecon(layout, 'U', N, a, LD, ipiv, N, &rcond) == 0 && rcond > 0 && rcond < 1);
    CHECK_EQUAL(get_offload_count() - before, 6);

    init_matrices();
    a[0] = NAN;
    CHECK_EQUAL(LAPACKE_zgesdd(layout, 'N', M, N, a, LD, s, NULL, 1, NULL, LD), -5);
    double complex work[10 * N];
    CHECK_EQUAL(LAPACKE_zgesdd_work(layout, 'N', M, N, a, LD, s, NULL, 1, NULL, LD, work, 10 * N,
                                    NULL, NULL),
                -5);
}

/* SciPy's solve has called hecon with the pivots of one triangle and the uplo of the other. The
   host library handles such a call, so its result is unchanged. */
static void test_other_triangle(void)
{
    const double complex A[] = {2, 0, 0, 2};
    const int64_t before = get_offload_count();
    double rcond = 0;
    CHECK_EQUAL(LAPACKE_zhecon(LAPACK_COL_MAJOR, 'U', 2, A, 2, (int[]){2, 2}, 2, &rcond), 0);
    CHECK(rcond == 0.5); /* not the true reciprocal condition number */
    CHECK_EQUAL(get_offload_count(), before);
}

/* LAPACK's minimum lwork exceeds 32 bits from `order` on, and its own query then overflows. */
static void test_large_query(char job, int rows_per_column, int order)
{
    for (int n = order - 1; n <= order; n++) {
        const int m = rows_per_column * n;
        double work = 0;
        CHECK_EQUAL(LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, job, m, n, NULL, m, NULL, NULL, m, NULL,
                                        n, &work, -1, NULL),
                    0);
        CHECK(work > 2.147e9 && work <= INT_MAX && (work == INT_MAX - 127) == (n == order));
    }
}

/* An offloaded gelsd leaves in iwork and rwork the sizes that the library's query gives. */
static void test_gelsd_sizes(int m, int n)
{
    enum { MAX_ORDER = 120, WORK_LENGTH = 1 << 16 };
    static double complex A[MAX_ORDER * MAX_ORDER], B[MAX_ORDER], work[WORK_LENGTH];
    static double values[MAX_ORDER], rwork[WORK_LENGTH];
    static int iwork[WORK_LENGTH];
    double real_sizes[2];
    int integer_sizes[2], rank;
    const int64_t before = get_offload_count();
    for (int i = 0; i < 2; i++) {
        rwork[0] = iwork[0] = 0;
        CHECK_EQUAL(LAPACKE_zgelsd_work(LAPACK_COL_MAJOR, m, n, 1, A, m, B, MAX_ORDER, values, -1,
                                        &rank, work, i == 0 ? -1 : WORK_LENGTH, rwork, iwork),
                    0);
        real_sizes[i] = rwork[0];
        integer_sizes[i] = iwork[0];
    }
    CHECK(get_offload_count() == before + 1 && real_sizes[1] == real_sizes[0]);
    CHECK_EQUAL(integer_sizes[1], integer_sizes[0]);
}

int main(void)
{
    set_setting("HYLA_DEVICES", "emu,emu");
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "4");
    layout = LAPACK_COL_MAJOR;
    test_layout();
    layout = LAPACK_ROW_MAJOR;
    test_layout();
    test_other_triangle();
    test_large_query('S', 1, 26754);
    test_large_query('O', 1, 23170);
    test_large_query('A', 2, 23170);
    test_large_query('O', 2, 20724);
    set_setting("HYLA_NB", "32");
    test_gelsd_sizes(12, 5);
    test_gelsd_sizes(20, 30);
    test_gelsd_sizes(120, 60);
    return check_status();
}
