/* A program that uses both StarPU and Hyla. The argument names a test case; see starpu_host.sh. */
#include "testing/unit/runtime.h"

#include <starpu.h>

/* Debian 13's StarPU initializes PAPI, which can crash on a second initialization, also in a
   program without Hyla. These stubs replace PAPI's functions. */
int PAPI_library_init(int version);
int PAPI_library_init(int version)
{
    return version;
}

int PAPI_thread_init(unsigned long (*identify)(void));
int PAPI_thread_init(unsigned long (*identify)(void))
{
    (void)identify;
    return 0;
}

void PAPI_shutdown(void);
void PAPI_shutdown(void)
{
}

static void check_factorization(int64_t expected_offloads)
{
    const struct hyla_matrix A = create_filled_matrix(40, 40, 0, 4);
    const int64_t before = get_offload_count();
    CHECK_EQUAL(hdpotrf('L', A.n, A.a, A.lda), 0);
    CHECK(has_entries(A, 0, 2));
    CHECK_EQUAL(get_offload_count(), before + expected_offloads);
    hyla_free(A.a);
}

static void increment_counter(void *buffers[], void *count)
{
    (void)buffers;
    ++*(int *)count;
}

static void call_hyla(void *buffers[], void *count)
{
    check_factorization(0);
    CHECK(hyla_graph_open() == NULL);
    increment_counter(buffers, count);
}

static void run_tasks(starpu_cpu_func_t function, int count)
{
    struct starpu_codelet codelet = {.where = STARPU_CPU, .cpu_funcs = {function}};
    int completed_count = 0;
    for (int i = 0; i < count; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->cl_arg = &completed_count;
        CHECK_EQUAL(starpu_task_submit(task), 0);
        CHECK_EQUAL(starpu_task_wait_for_all(), 0);
    }
    CHECK_EQUAL(completed_count, count);
}

static void test_shared_starpu(void)
{
    CHECK_EQUAL(starpu_init(NULL), 0);
    run_tasks(increment_counter, 3);
    check_factorization(1);
    run_tasks(increment_counter, 100);
    run_tasks(call_hyla, 2);
    starpu_pause();
    check_factorization(1);
    starpu_resume();
    run_tasks(increment_counter, 3);
    starpu_shutdown();
}

static void test_program_starts_first(void)
{
    for (int round = 0; round < 2; round++) {
        test_shared_starpu();
        CHECK(!starpu_is_initialized());
    }
    check_factorization(1);
}

static void test_hyla_starts_first(void)
{
    check_factorization(1);
    test_shared_starpu();
    check_factorization(1);
    CHECK(is_process_idle());
}

/* In a non-PIE program, this address is that of a stub in the program. */
static void test_function_addresses(void)
{
    const void *volatile addresses[] = {starpu_initialize, starpu_init};
    CHECK(addresses[0] != addresses[1]);
    check_factorization(1);
}

/* With a StarPU that Hyla cannot initialize, calls run on the host, and the program's imports are
   not patched. */
static void test_host_fallback(void)
{
    void *(*volatile malloc_before)(size_t) = malloc;
    check_factorization(0);
    check_factorization(0);
    void *(*volatile malloc_after)(size_t) = malloc;
    CHECK(malloc_before == malloc_after);
    CHECK(!starpu_is_initialized());
}

#ifdef OTHER_VERSION
void starpu_get_version(int *major, int *minor, int *release)
{
    *major = STARPU_MAJOR_VERSION + 1;
    *minor = *release = 0;
}
#endif

int main(int argc, char **argv)
{
    set_setting("HYLA_DEVICES", get_test_devices("emu"));
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "8");
    set_setting("HYLA_PANEL", "cpu");
    const char *name = argc == 2 ? argv[1] : "";
    if (strcmp(name, "program_first") == 0)
        test_program_starts_first();
    else if (strcmp(name, "hyla_first") == 0)
        test_hyla_starts_first();
    else if (strcmp(name, "take_function_addresses") == 0)
        test_function_addresses();
    else if (strcmp(name, "use_host") == 0)
        test_host_fallback();
    else if (strcmp(name, "work_together") == 0)
        test_shared_starpu();
    else
        reject_unknown_case(name);
    return check_status();
}
