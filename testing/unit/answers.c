/* Calls that are at risk of returning an incorrect result with info = 0. */
#include "testing/unit/calls.h"

#include <complex.h>
#include <fenv.h>
#include <pthread.h>

enum { N = 8, ELEMENT_COUNT = 4 * N * N };

static void inject_device_loss(int64_t operation)
{
    set_number("HYLA_EMU_FAIL", operation);
}

/* A is the top of an array and B every other column of its bottom, so their addresses interleave.
   The rest of the array serves as C. */
static int call_interleaved(const struct routine *routine, double x[ELEMENT_COUNT])
{
    const int64_t n = N;
    int pivots[N];
    for (int i = 0; i < ELEMENT_COUNT; i++)
        x[i] = (double)get_random_index(1, (uint64_t)i, 9) / 8 + (i % (2 * N + 1) == 0 ? N : 0);
    if (routine == &GESV)
        return hdgesv(N, N, x, 2 * n, pivots, x + N, 4 * n);
    if (routine == &GELS)
        return hdgels('N', N, N, N, x, 2 * n, x + N, 4 * n);
    return hdgemm('N', 'N', N, N, N, 1, x, 2 * n, x + 3 * n, 4 * n, 1, x + N, 4 * n);
}

static void test_interleaved_operands(const struct routine *routine)
{
    double expected[ELEMENT_COUNT], x[ELEMENT_COUNT];
    set_setting("HYLA_OFFLOAD", "never");
    CHECK_EQUAL(call_interleaved(routine, expected), 0);
    set_setting("HYLA_OFFLOAD", "always");
    int64_t operation = 0;
    for (bool lost = true; lost;) {
        const int64_t before = get_offload_count();
        inject_device_loss(++operation);
        capture_stderr();
        const int info = call_interleaved(routine, x);
        lost = *end_stderr_capture();
        CHECK(info == 0 && get_offload_count() == before + 1);
        if (!CHECK(are_matrices_close(
                (struct hyla_matrix){'d', ELEMENT_COUNT, 1, x, ELEMENT_COUNT},
                (struct hyla_matrix){'d', ELEMENT_COUNT, 1, expected, ELEMENT_COUNT})))
            fprintf(stderr, "  %s, lost at %d\n", routine->name, (int)operation);
    }
    CHECK(operation > 10);
    inject_device_loss(0);
}

#define CHECK_NAN_IN_GELS(T, gels, everywhere)                                                     \
    do {                                                                                           \
        T a[N * N], b[N];                                                                          \
        for (int i = 0; i < N * N; i++)                                                            \
            a[i] = (everywhere) || i == 0 ? NAN : 0, b[i % N] = 1;                                 \
        const int64_t before = get_offload_count();                                                \
        const int info = gels('N', N, N - 2, 1, a, N, b, N);                                       \
        CHECK(get_offload_count() == before + 1 && (info != 0 || isnan(creal(b[0]))));             \
    } while (0)

static void test_nan_in_gels(bool is_all_nan)
{
    CHECK_NAN_IN_GELS(float, hsgels, is_all_nan);
    CHECK_NAN_IN_GELS(double, hdgels, is_all_nan);
    CHECK_NAN_IN_GELS(float complex, hcgels, is_all_nan);
    CHECK_NAN_IN_GELS(double complex, hzgels, is_all_nan);
}

/* A = 2^-1040 [2 1; 1 2], so every pivot is subnormal, and A x = b for x = (1, 1). */
static void test_subnormal_pivots(const char *offload)
{
    const double unit = 0x1p-1040, matrix[] = {2 * unit, unit, unit, 2 * unit};
    double a[4], b[2];
    int pivots[2];
    set_setting("HYLA_OFFLOAD", offload);
    for (int separately = 0; separately < 2; separately++) {
        memcpy(a, matrix, sizeof a);
        b[0] = b[1] = 3 * unit;
        if (separately)
            CHECK(hdgetrf(2, 2, a, 2, pivots) == 0 && hdgetrs('N', 2, 1, a, 2, pivots, b, 2) == 0);
        else
            CHECK_EQUAL(hdgesv(2, 1, a, 2, pivots, b, 2), 0);
        CHECK(a[1] == 0.5 && a[3] == 1.5 * unit && b[0] == 1 && b[1] == 1);
    }
}

/* The exact product is 1 + 2^-80. */
static void test_directed_rounding(bool in_graph)
{
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    const double a[2] = {1, 0x1p-40};
    for (int i = 0; i < LENGTH(modes); i++) {
        const int64_t before = get_offload_count();
        hyla_graph *graph = in_graph ? require_nonnull(hyla_graph_open()) : NULL;
        double c = 0;
        hyla_graph_record(graph);
        fesetround(modes[i]);
        const int info = hdgemm('T', 'N', 1, 1, 2, 1, a, 2, a, 2, 0, &c, 1);
        fesetround(FE_TONEAREST);
        CHECK(info == 0 && (!graph || hyla_graph_close(graph) == 0));
        CHECK(c == (modes[i] == FE_UPWARD ? 1 + 0x1p-52 : 1));
        CHECK_EQUAL(get_offload_count() - before, modes[i] == FE_TONEAREST);
    }
}

static void test_failure_at_release(bool waits_first)
{
    double a[4] = {1, 2, 2, 4}, b[2] = {1, 1}, c[2] = {1, 1}, other[2] = {1, 1}, unregistered[2];
    const double identity[4] = {1, 0, 0, 1};
    int pivots[2];
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    hdgetrf(2, 2, a, 2, pivots);
    if (waits_first)
        CHECK_EQUAL(hyla_graph_wait(graph), 2);
    hdgetrs('N', 2, 1, a, 2, pivots, b, 2);
    hdgemm('N', 'N', 2, 1, 2, 1, identity, 2, b, 2, 0, c, 2);
    hdtrmm('L', 'L', 'N', 'N', 2, 1, 3, identity, 2, other, 2);
    CHECK_EQUAL(hyla_graph_fetch(graph, (struct hyla_matrix){'d', 2, 1, c, 2}), 2);
    CHECK_EQUAL(hyla_graph_release(graph, (struct hyla_matrix){'d', 2, 1, b, 2}), 2);
    CHECK_EQUAL(hyla_graph_discard(graph, (struct hyla_matrix){'d', 2, 1, c, 2}), 0);
    for (int repetition = 0; repetition < 2; repetition++)
        CHECK(hyla_graph_release(graph, (struct hyla_matrix){'d', 2, 1, other, 2}) == 0 &&
              other[1] == 3);
    CHECK_EQUAL(hyla_graph_release(graph, (struct hyla_matrix){'d', 2, 1, unregistered, 2}), -2);
    CHECK_EQUAL(hyla_graph_fetch(graph, (struct hyla_matrix){'d', 2, 1, unregistered, 2}), -2);
    CHECK_EQUAL(hyla_graph_close(graph), waits_first ? HYLA_ERROR_SKIPPED : 2);
}

/* Returns the number of bytes uploaded. */
static int64_t factor_and_count_uploads(void)
{
    const int64_t before = get_offload_count(), bytes = get_uploaded_bytes();
    CHECK(run_and_verify(make_random_call(&GETRF, 0, 24, 24, 0)) &&
          get_offload_count() == before + 1);
    return get_uploaded_bytes() - bytes;
}

static void test_peer_copies(void)
{
    set_setting("HYLA_DEVICES", "emu,emu");
    set_setting("HYLA_REPRODUCIBLE", "1");
    const int64_t direct_bytes = factor_and_count_uploads();
    set_setting("HYLA_EMU_FAIL", "peer");
    capture_stderr();
    const int64_t fallback_bytes = factor_and_count_uploads();
    CHECK(is_one_line(end_stderr_capture(), "hyla: device emu failed a test copy from emu"));
    set_setting("HYLA_EMU_FAIL", NULL);
    set_setting("HYLA_PEER_COPY", "off");
    CHECK(factor_and_count_uploads() == fallback_bytes && fallback_bytes > direct_bytes);
    set_setting("HYLA_PEER_COPY", NULL);
    set_setting("HYLA_REPRODUCIBLE", NULL);
}

static void test_device_change_with_open_graph(void)
{
    const struct hyla_matrix x = create_filled_matrix(N, N, 0, 16);
    set_setting("HYLA_DEVICES", "emu");
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    for (int i = 0; i < 100; i++) {
        set_setting("HYLA_DEVICES", i % 2 ? "emu,emu,emu" : "none");
        CHECK_EQUAL(hyla_start(), i % 2 ? 3 : 0);
    }
    factor_and_count_uploads();
    const int64_t before = get_offload_count();
    hyla_graph_record(graph);
    hdpotrf('L', N, x.a, N);
    CHECK(hyla_graph_close(graph) == 0 && has_entries(x, 0, 4) &&
          get_offload_count() == before + 1);
    set_setting("HYLA_DEVICES", "none");
    CHECK(hyla_start() == 0 && hyla_count(HYLA_COUNT_DEVICE_BYTES) == 0);
    hyla_free(x.a);
}

static void *reopen_graph(void *graph)
{
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    return hyla_graph_open();
}

static void test_close_from_another_thread(void)
{
    double x = 16;
    pthread_t thread;
    void *new_graph = NULL;
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    CHECK(pthread_create(&thread, NULL, reopen_graph, graph) == 0 &&
          pthread_join(thread, &new_graph) == 0);
    CHECK(hdpotrf('L', 1, &x, 1) == 0 && x == 4);
    CHECK(hyla_graph_record(NULL) == NULL && hyla_graph_steps(new_graph) == 0);
    CHECK_EQUAL(hyla_graph_close(new_graph), 0);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "3");
    set_setting("HYLA_DEVICES", get_test_devices("emu"));
    for (int i = 0; i < 2; i++) {
        test_nan_in_gels(i);
        test_directed_rounding(i);
        test_failure_at_release(i);
    }
    test_subnormal_pivots("never");
    test_subnormal_pivots("always");
    test_close_from_another_thread();
    set_setting("HYLA_DEVICES", "emu");
    test_interleaved_operands(&GESV);
    test_interleaved_operands(&GEMM);
    test_interleaved_operands(&GELS);
    test_peer_copies();
    test_device_change_with_open_graph();
    CHECK_EQUAL(hyla_set("HYLA_HOST_BLAS", "libother.so"), HYLA_ERROR_BUSY);
    return check_status();
}
