/* Indefinite systems with known solutions, and a comparison with LAPACK's factors. They run on the
   host and on two devices. */
#include "testing/common/random.h"
#include "testing/unit/runtime.h"

#include <lapacke.h>
#include <string.h>

enum { N = 40 };

static double a[N * N], b[N];
static int ipiv[N];

/* The reciprocal of an entry overflows. */
static void test_subnormal_block(char uplo)
{
    fill_entries((struct hyla_matrix){'d', 4, 4, a, 4}, 0x1p-1030, 0);
    for (int i = 0; i < 4; i++)
        b[i] = 3 * 0x1p-1030;
    CHECK_EQUAL(hsysv(uplo, 4, 1, a, 4, ipiv, b, 4), 0);
    for (int i = 0; i < 4; i++)
        CHECK(fabs(b[i] - 1) < 1e-12);
}

/* In the singular case, the interchanges move a zero row from the middle of the matrix. */
static void test_factors_match_lapack(char uplo, bool singular)
{
    static double expected_factors[N * N];
    int expected_pivots[N];
    for (int i = 0; i < N * N; i++)
        a[i] = singular && (i % N == N / 2 || i / N == N / 2) ? 0 : get_random_real(1, (uint64_t)i);
    memcpy(expected_factors, a, sizeof a);
    const int info =
        LAPACKE_dsytrf(LAPACK_COL_MAJOR, uplo, N, expected_factors, N, expected_pivots);
    CHECK_EQUAL(info > 0, singular);
    CHECK_EQUAL(hsytrf(uplo, N, a, N, ipiv), info);
    CHECK(memcmp(ipiv, expected_pivots, sizeof ipiv) == 0);
    for (int i = 0; i < N * N; i++)
        CHECK(fabs(a[i] - expected_factors[i]) < 1e-11);
}

/* For any info the pivots are legal, and the solution is not both finite and incorrect. */
static void test_not_finite(char uplo, double entry)
{
    for (int index = 0; index < N; index += 13) {
        for (int i = 0; i < N * N; i++)
            a[i] = b[i % N] = get_random_real(2, (uint64_t)i);
        a[index + 5 * N] = a[5 + index * N] = entry;
        const int info = hsysv(uplo, N, 1, a, N, ipiv, b, N);
        CHECK(info > 0 || (info == 0 && (isnan(b[index]) || isinf(entry))));
        CHECK_EQUAL(hsytrs(uplo, N, 1, a, N, ipiv, b, N), 0);
    }
}

static void test_illegal_pivots(void)
{
    static const int illegal[][3] = {{0, 2, 3}, {4, 2, 3}, {1, 2, -3}, {-2, -3, 3}, {1, 1, 3}};
    for (int p = 0; p < LENGTH(illegal); p++) {
        fill_entries((struct hyla_matrix){'d', 3, 3, a, 3}, 0, 2);
        b[0] = 1;
        CHECK(hsytrs('L', 3, 1, a, 3, illegal[p], b, 3) == -6 && b[0] == 1);
        CHECK(hsytri('L', 3, a, 3, illegal[p]) == -5 && a[0] == 2);
    }
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "3");
    for (int on_devices = 0; on_devices < 2; on_devices++) {
        set_setting("HYLA_DEVICES", on_devices ? get_test_devices("emu,emu") : "none");
        const int64_t calls = hyla_count(HYLA_COUNT_CALLS);
        for (const char *uplo = "LU"; *uplo; uplo++) {
            test_subnormal_block(*uplo);
            test_factors_match_lapack(*uplo, false);
            test_factors_match_lapack(*uplo, true);
            test_not_finite(*uplo, NAN);
            test_not_finite(*uplo, INFINITY);
        }
        CHECK_EQUAL(get_offload_count(), on_devices ? hyla_count(HYLA_COUNT_CALLS) - calls : 0);
        test_illegal_pivots();
    }
    return check_status();
}
