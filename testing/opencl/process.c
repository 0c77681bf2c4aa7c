/* Tests the effects of OpenCL devices on the calling process. The argument names a case; some cases
   need mock.c. */
#include "testing/unit/check.h"

#include <hyla.h>
#include <hyla/graph.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 64 };

static void select_devices(const char *devices)
{
    CHECK(hyla_set("HYLA_DEVICES", devices) == 0 && hyla_set("HYLA_OFFLOAD", "always") == 0 &&
          hyla_set("HYLA_NB", "16") == 0);
}

/* Solves with a lower triangle of ones in the selected precisions, and returns the number of
   offloaded calls. Row i of the right-hand sides is i + 1, so the solutions are all ones. */
static int64_t solve_and_count_offloads(bool floats, bool doubles, bool in_graph)
{
    static float As[N * N], Bs[N * N];
    static double Ad[N * N], Bd[N * N];
    for (int i = 0; i < N * N; i++) {
        Ad[i] = As[i] = 1;
        Bd[i] = Bs[i] = (float)(i % N + 1);
    }
    const int64_t before = hyla_count(HYLA_COUNT_OFFLOADED);
    hyla_graph *graph = in_graph ? hyla_graph_open() : NULL;
    hyla_graph_record(graph);
    CHECK(!floats || hstrsm('L', 'L', 'N', 'N', N, N, 1, As, N, Bs, N) == 0);
    CHECK(!doubles || hdtrsm('L', 'L', 'N', 'N', N, N, 1, Ad, N, Bd, N) == 0);
    CHECK(!in_graph || hyla_graph_close(graph) == 0);
    int mismatches = 0;
    for (int i = 0; i < N * N; i++)
        mismatches += (floats && Bs[i] != 1) + (doubles && Bd[i] != 1);
    CHECK_EQUAL(mismatches, 0);
    return hyla_count(HYLA_COUNT_OFFLOADED) - before;
}

static int is_back_end(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "/opencl.so") || strstr(object->dlpi_name, "/libclblast");
}

static void test_auto_without_gpu(void)
{
    char text[4096];
    select_devices("emu");
    solve_and_count_offloads(true, true, false);
    hyla_describe(text, sizeof text);
    CHECK(!dl_iterate_phdr(is_back_end, NULL));
    select_devices("auto");
    CHECK_EQUAL(solve_and_count_offloads(true, true, false), 0);
    CHECK(hyla_start() == 0 && dl_iterate_phdr(is_back_end, NULL));
}

/* The hash does not depend on the order of the variables. */
static uint64_t hash_environment(void)
{
    uint64_t sum = 0;
    for (char **entry = environ; *entry; entry++) {
        uint64_t entry_hash = 0;
        for (const char *character = *entry; *character; character++)
            entry_hash = 131 * entry_hash + (unsigned char)*character;
        sum += entry_hash;
    }
    return sum;
}

static void ignore_signal(int signal_number)
{
    (void)signal_number;
}

static void check_signals(const char *first_devices, const char *next_devices)
{
    struct sigaction before[NSIG] = {0}, after;
    signal(SIGTERM, ignore_signal);
    signal(SIGFPE, ignore_signal);
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        sigaction(signal_number, NULL, &before[signal_number]);
    setenv("HWLOC_PLUGINS_PATH", "/nowhere", 1);
    const uint64_t environment = hash_environment();
    select_devices(first_devices);
    CHECK_EQUAL(hyla_start(), 1);
    select_devices(next_devices);
    CHECK_EQUAL(solve_and_count_offloads(true, false, false), 1);
    CHECK(hash_environment() == environment);

    sigset_t mask;
    stack_t stack;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        if (sigaction(signal_number, NULL, &after) == 0)
            CHECK(after.sa_handler == before[signal_number].sa_handler &&
                  !sigismember(&mask, signal_number));
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);

    /* No driver thread may consume a signal that the program is waiting for. */
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    kill(getpid(), SIGUSR1);
    CHECK_EQUAL(sigwaitinfo(&mask, NULL), SIGUSR1);
}

static void test_signals(void)
{
    check_signals("opencl:0", "opencl:0,opencl:1");
}

/* Needs one GPU, followed by a CPU device. */
static void test_signals_auto(void)
{
    check_signals("auto", "opencl:1");
}

static int is_driver(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "/libpocl") != NULL;
}

/* Needs a GPU on which context creation fails. StarPU, which would open that GPU, must not even
   load its driver. */
static void test_context_creation_failure(void)
{
    select_devices("emu");
    CHECK(solve_and_count_offloads(true, false, false) == 1 && !dl_iterate_phdr(is_driver, NULL));
    select_devices("auto");
    CHECK(solve_and_count_offloads(true, false, false) == 0 && dl_iterate_phdr(is_driver, NULL));
}

static void test_memory(void)
{
    select_devices("opencl:0");
    CHECK(!hyla_malloc(HYLA_MEMORY_DEVICE, 64));
    void *pinned = hyla_malloc(HYLA_MEMORY_PINNED, 64);
    CHECK(pinned);
    const pid_t child = fork();
    if (child == 0) {
        hyla_free(pinned);
        _exit(solve_and_count_offloads(true, false, false) != 0 || checks_failed > 0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    hyla_free(pinned);

    select_devices("opencl:0,emu");
    void *device_memory = hyla_malloc(HYLA_MEMORY_DEVICE, 64);
    CHECK(device_memory);
    hyla_free(device_memory);
}

static void test_single_only(void)
{
    for (int in_graph = 0; in_graph < 2; in_graph++) {
        select_devices("opencl:0");
        CHECK_EQUAL(solve_and_count_offloads(false, true, in_graph), 0);
        CHECK_EQUAL(solve_and_count_offloads(true, true, in_graph), 1);
        select_devices("opencl:0,emu");
        CHECK_EQUAL(solve_and_count_offloads(true, true, in_graph), 2);
    }
    CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES), 0);
}

static void test_recovery(void)
{
    select_devices("opencl:0,opencl:1");
    CHECK_EQUAL(solve_and_count_offloads(true, false, false), 1);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES), 1);
}

/* With a GPU whose triangular solve does nothing. */
static void test_failed_self_test(void)
{
    select_devices("auto");
    CHECK_EQUAL(hyla_start(), 1);
    solve_and_count_offloads(true, false, false);
}

static void test_cached_self_test_failure(void)
{
    select_devices("auto");
    CHECK_EQUAL(hyla_start(), 0);
    CHECK_EQUAL(solve_and_count_offloads(true, false, false), 0);
}

/* Calls stay on the host until their accumulated predicted savings exceed the cost of compiling the
   kernels. */
static void test_compile_cost_amortization(void)
{
    enum { ORDER = 1500, MAX_CALLS = 5000 };
    float *A = calloc((size_t)2 * ORDER * ORDER, sizeof *A), *C = A + (size_t)ORDER * ORDER;
    CHECK(hyla_set("HYLA_DEVICES", "opencl:0") == 0 && hyla_start() == 1);
    int calls = 0;
    for (; calls < MAX_CALLS && hyla_count(HYLA_COUNT_OFFLOADED) == 0; calls++)
        hsgemm('N', 'N', ORDER, ORDER, ORDER, 1, A, ORDER, A, ORDER, 0, C, ORDER);
    CHECK(calls > 1 && calls < MAX_CALLS);
    free(A);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*test)(void);
    } cases[] = {{"auto", test_auto_without_gpu},
                 {"signals", test_signals},
                 {"signals-auto", test_signals_auto},
                 {"refusing-card", test_context_creation_failure},
                 {"memory", test_memory},
                 {"single-only", test_single_only},
                 {"recovery", test_recovery},
                 {"failed-self-test", test_failed_self_test},
                 {"cached-self-test-failure", test_cached_self_test_failure},
                 {"patience", test_compile_cost_amortization}};
    const char *name = argc == 2 ? argv[1] : "";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(name, cases[i].name) == 0) {
            cases[i].test();
            return check_status();
        }
    }
    reject_unknown_case(name);
    return check_status();
}
