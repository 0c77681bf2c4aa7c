/* Thousands of small offloaded solves, which must be correct and print nothing. Their jobs complete
   about as fast as they are planned, which exposes races in the scheduler.

       stress [CALLS] */
#include "testing/common/random.h"
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

enum { N = 96 };

static int64_t call_count = SANITIZED ? 100 : 3000;

static bool solve_and_verify(uint64_t seed)
{
    static double a[N * N], b[N];
    int pivots[N];
    memset(b, 0, sizeof b);
    for (int i = 0; i < N * N; i++) {
        a[i] =
            (double)get_random_index(seed, (uint64_t)i, 3) - 1 + (i % N == (i / N + 7) % N ? N : 0);
        b[i % N] += a[i];
    }
    bool is_correct = hdgesv(N, 1, a, N, pivots, b, N) == 0;
    for (int i = 0; i < N; i++)
        is_correct &= fabs(b[i] - 1) < 1e-12;
    return is_correct;
}

static void test_repeated_solves(void)
{
    keep_blas_serial();
    set_setting("HYLA_DEVICES", get_test_devices("emu,emu"));
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "16");
    for (int64_t i = 0; i < call_count && checks_failed == 0; i++) {
        set_setting("HYLA_PANEL", i % 2 ? "cpu" : "device");
        CHECK(solve_and_verify((uint64_t)i));
    }
    CHECK_EQUAL(get_offload_count(), call_count);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        call_count = strtoll(argv[1], NULL, 10);
    CHECK_TEXT(run_in_child(test_repeated_solves), "");
    return check_status();
}
