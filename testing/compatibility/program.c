/* A program that follows the user manual of version 0.1.0. It uses only what that manual shows, and
   changes only if the manual was misread. It expects one emu device and HYLA_OFFLOAD=always. */
#include "testing/unit/check.h"

#include <complex.h>
#include <hyla.h>
#include <math.h>
#include <string.h>

static bool is_close(double actual, double expected)
{
    return fabs(actual - expected) <= 30 * 0x1p-53 * fmax(fabs(expected), 1);
}

static void test_error_codes(void)
{
    const int codes[] = {HYLA_ERROR_NO_MEMORY,    HYLA_ERROR_DEVICE_LOST, HYLA_ERROR_NO_DEVICE,
                         HYLA_ERROR_NO_HOST_BLAS, HYLA_ERROR_SETTING,     HYLA_ERROR_RUNTIME,
                         HYLA_ERROR_SKIPPED,      HYLA_ERROR_PENDING,     HYLA_ERROR_BUSY,
                         HYLA_ERROR_TOO_LARGE};
    for (int i = 0; i < (int)(sizeof codes / sizeof *codes); i++)
        CHECK(codes[i] == -1001 - i && *hyla_strerror(codes[i]));
    double a[4] = {1, 2, 2, 1};
    CHECK_EQUAL(hpotrf('L', 2, a, 1), -4);
    CHECK_EQUAL(hpotrf('L', 2, a, 2), 2);
}

static void test_settings(void)
{
    char original[64], value[64];
    CHECK_EQUAL(hyla_get("HYLA_NB", original, sizeof original), 0);
    CHECK_EQUAL(hyla_set("HYLA_NB", "512"), 0);
    CHECK_EQUAL(hyla_set("HYLA_NB", "wide"), HYLA_ERROR_SETTING);
    CHECK(hyla_get("HYLA_NB", value, sizeof value) == 0 && strcmp(value, "512") == 0);
    CHECK_EQUAL(hyla_set("HYLA_NB", NULL), 0);
    CHECK(hyla_get("HYLA_NB", value, sizeof value) == 0 && strcmp(value, "auto") == 0);
    CHECK_EQUAL(hyla_set("HYLA_NB", original), 0);
    CHECK(strncmp(hyla_setting_name(0), "HYLA_", 5) == 0 && hyla_check_environment() == 0);
}

static void test_devices_and_memory(void)
{
    struct hyla_device device = {0};
    char name[64], description[8192];
    CHECK(hyla_start() == 1 && hyla_device(0, &device) == 0 && strcmp(device.name, "emu") == 0);
    CHECK(*device.model && device.memory > 0 && device.gflops > 0 && device.identity == 0);
    CHECK(hyla_device_name(0, name, sizeof name) == 0 && strcmp(name, "emu") == 0);
    CHECK(hyla_device_name(0, name, 3) == 0 && strcmp(name, "em") == 0);
    CHECK_EQUAL(hyla_device(1, &device), HYLA_ERROR_NO_DEVICE);
    CHECK_EQUAL(hyla_device_name(1, name, sizeof name), HYLA_ERROR_NO_DEVICE);
    hyla_describe(description, sizeof description);
    CHECK(strstr(description, "emu") && strstr(description, hyla_version()));

    const enum hyla_memory kinds[] = {HYLA_MEMORY_HOST, HYLA_MEMORY_PINNED, HYLA_MEMORY_DEVICE};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        float x = 16, *a = hyla_malloc(kinds[i], sizeof x);
        CHECK(hyla_memcpy(a, &x, sizeof x) == 0 && hpotrf('L', 1, a, 1) == 0);
        CHECK(hyla_memcpy(&x, a, sizeof x) == 0 && x == 4 && hyla_block_width() > 0);
        hyla_free(a);
    }
    double untouched = 16;
    hyla_dry_run(1);
    CHECK(hpotrf('L', 1, &untouched, 1) == 1 && untouched == 16);
    hyla_dry_run(0);
}

static void test_linear_systems(void)
{
    double a[4] = {0, 1, 2, 0}, b[2] = {2, 2}, x[2], anorm, rcond;
    int ipiv[2], iter;
    CHECK_EQUAL(hgesv_mixed(2, 1, a, 2, ipiv, b, 2, x, 2, &iter), 0);
    CHECK(is_close(x[0], 2) && is_close(x[1], 1));
    memcpy(a, (double[]){0, 1, 2, 0}, sizeof a);
    CHECK(hlange('1', 2, 2, a, 2, &anorm) == 0 && anorm == 2);
    CHECK(hgesv(2, 1, a, 2, ipiv, b, 2) == 0 && b[0] == 2 && b[1] == 1 && ipiv[0] == 2);
    CHECK(hgecon('1', 2, a, 2, anorm, &rcond) == 0 && is_close(rcond, 0.5));

    double complex h[4] = {0, I, -I, 0}, y[2] = {1, 2};
    CHECK(hhesv('L', 2, 1, h, 2, ipiv, y, 2) == 0 && y[0] == -2 * I && y[1] == I);
    double column[2] = {1, 1}, rhs[2] = {1, 3};
    CHECK(hgels('N', 2, 1, 1, column, 2, rhs, 2) == 0 && is_close(rhs[0], 2));
}

static void test_eigenvalues_and_svd(void)
{
    const double original[4] = {2, 1, 1, 2};
    double a[4], w[2], z[4], vt[4], b[2] = {3, 3};
    int count, isuppz[4], rank;
    memcpy(a, original, sizeof a);
    CHECK(hsyevd('V', 'L', 2, a, 2, w) == 0 && is_close(w[0], 1) && is_close(w[1], 3));
    CHECK(is_close(a[2] * a[3], 0.5));
    memcpy(a, original, sizeof a);
    CHECK_EQUAL(hsyevr('V', 'I', 'L', 2, a, 2, 0, 0, 2, 2, 0, &count, w, z, 2, isuppz), 0);
    CHECK(count == 1 && is_close(w[0], 3) && is_close(z[0] * z[1], 0.5));
    memcpy(a, original, sizeof a);
    CHECK(hgesdd('S', 2, 2, a, 2, w, z, 2, vt, 2) == 0 && is_close(w[0], 3) && is_close(w[1], 1));
    memcpy(a, original, sizeof a);
    CHECK(hgelsd(2, 2, 1, a, 2, b, 2, w, -1, &rank) == 0 && rank == 2 && is_close(b[0], 1));
}

static int fill_with_twos(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    (void)context;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            ((double *)a)[i + j * lda] = 2;
    return 0;
}

static void test_graph(void)
{
    double a[4] = {0, 2, 1, 0}, lu[4], b[2], determinant[3];
    int ipiv[2];
    const struct hyla_matrix B = {'d', 2, 1, b, 2}, LU = {'d', 2, 2, lu, 2};
    hyla_graph *g = hyla_graph_open();
    CHECK(hyla_graph_record(g) == NULL);
    CHECK_EQUAL(hyla_graph_copy(g, 'A', (struct hyla_strided){'d', 2, 2, a, 2, 1},
                                (struct hyla_strided){'d', 2, 2, lu, 1, 2}),
                0);
    CHECK_EQUAL(hyla_graph_task(g, fill_with_twos, NULL, B, HYLA_WRITE | HYLA_ON_CALLER), 0);
    CHECK_EQUAL(hgesv(2, 1, lu, 2, ipiv, b, 2), 0);
    CHECK_EQUAL(hyla_graph_determinant(g, LU, ipiv, determinant), 0);
    CHECK(hyla_graph_steps(g) == 4 && hyla_graph_wait(g) == 0 && hyla_graph_info(g, 2) == 0);
    CHECK(hyla_graph_fetch(g, B) == 0 && b[0] == 2 && b[1] == 1);
    CHECK(hyla_graph_release(g, B) == 0 && hyla_graph_discard(g, LU) == 0);
    CHECK(hyla_graph_close(g) == 0 && is_close(determinant[0], log(2)) && determinant[1] == -1);
}

static void test_counters(void)
{
    CHECK(hyla_count(HYLA_COUNT_CALLS) >= hyla_count(HYLA_COUNT_OFFLOADED));
    CHECK(hyla_count(HYLA_COUNT_OFFLOADED) > 10 && hyla_count(HYLA_COUNT_DEVICE_TASKS) > 10);
    CHECK(hyla_count(HYLA_COUNT_UPLOADED_BYTES) > 0 && hyla_count(HYLA_COUNT_DOWNLOADED_BYTES) > 0);
    CHECK(hyla_count(HYLA_COUNT_CPU_PANELS) >= 0 && hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) > 0);
    CHECK(hyla_count(HYLA_COUNT_MESSAGES) == 0 && hyla_count(HYLA_COUNT_RECEIVED_BYTES) == 0);
    CHECK(hyla_count(HYLA_COUNT_RECOVERIES) == 0 && hyla_count(HYLA_COUNT_EMULATED) == 0);
    hyla_release();
    CHECK(hyla_count(HYLA_COUNT_DEVICE_BYTES) == 0 && hyla_count(HYLA_COUNT_PINNED_BYTES) == 0);
}

int main(void)
{
    test_error_codes();
    test_settings();
    test_devices_and_memory();
    test_linear_systems();
    test_eigenvalues_and_svd();
    test_graph();
    test_counters();
    return check_status();
}
