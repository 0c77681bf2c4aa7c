/* Tests when the devices are initialized. Each case runs in its own process. Dry runs replace the
   calls that would be slow. */
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

#include <lapacke.h>
#include <link.h>

static int is_emu(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "/emu.so") != NULL;
}

static bool wait_for_emu_load(int timeout_milliseconds)
{
    while (!dl_iterate_phdr(is_emu, NULL) && timeout_milliseconds-- > 0)
        usleep(1000);
    return dl_iterate_phdr(is_emu, NULL);
}

static int dry_run_product(int64_t n)
{
    double a = 0;
    hyla_dry_run(1);
    return hgemm('N', 'N', n, n, n, 1, &a, n, &a, n, 0, &a, n);
}

static void query_workspace(int n)
{
    double a = 0, size = 0;
    CHECK_EQUAL(LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, n, n, &a, n, &a, &size, -1), 0);
}

static void test_short_program(void)
{
    query_workspace(700);
    CHECK_EQUAL(dry_run_product(700), 0);
    CHECK(!wait_for_emu_load(200));
}

static void test_one_large_call(void)
{
    CHECK(dry_run_product(30000) >= 0 && wait_for_emu_load(0));
}

static void test_many_small_calls(void)
{
    for (int i = 0; i < 100000 && !wait_for_emu_load(0); i++)
        CHECK(dry_run_product(700) >= 0);
    CHECK(wait_for_emu_load(10000));
}

static void test_large_query(void)
{
    query_workspace(30000);
    CHECK(wait_for_emu_load(10000));
}

/* The process forks and exits while the initialization is in progress. */
static void test_exit_during_initialization(void)
{
    query_workspace(30000);
    CHECK_TEXT(run_in_child(test_one_large_call), "");
}

static int64_t order;

static void print_whether_initialized(void)
{
    CHECK(dry_run_product(order) >= 0);
    printf("%d", wait_for_emu_load(0));
}

static void sleep_then_print(void)
{
    sleep(2);
    print_whether_initialized();
}

/* The call saves 60 to 80% of the time for which a new process would initialize the devices. The
   process's age lowers that threshold only under HYLA_REPRODUCIBLE=0. */
static void test_threshold_falls_with_age(void)
{
    setenv("HYLA_REPRODUCIBLE", "0", 1);
    for (order = 700; order < 100000 && *run_in_child(print_whether_initialized) == '0';)
        order += order / 12;
    order = order * 6 / 7;
    CHECK_TEXT(run_in_child(print_whether_initialized), "0");
    CHECK_TEXT(run_in_child(sleep_then_print), "1");
    unsetenv("HYLA_REPRODUCIBLE");
    CHECK_TEXT(run_in_child(sleep_then_print), "0");
}

int main(void)
{
    keep_blas_serial();
    setenv("HYLA_DEVICES", "emu", 1);
    void (*const cases[])(void) = {test_short_program, test_one_large_call, test_many_small_calls,
                                   test_large_query, test_exit_during_initialization};
    for (int i = 0; i < 2 * LENGTH(cases); i++) {
        setenv("HYLA_REPRODUCIBLE", i % 2 ? "1" : "0", 1);
        CHECK_TEXT(run_in_child(cases[i / 2]), "");
    }
    test_threshold_falls_with_age();
    return check_status();
}
