/* Tests Hyla's effects on the application's process. Each case runs in a new process, which must
   print nothing.

       guest [CALLS]

   CALLS is the number of calls over which the heap size and the thread and descriptor counts must
   not grow. */
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

#include <dirent.h>
#include <fenv.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { THREADS = 8 };

static int64_t leak_test_call_count = SANITIZED ? 1000 : 100000;

static void use_emu(void)
{
    set_setting("HYLA_DEVICES", get_test_devices("emu"));
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "32");
}

static void multiply_ones(int64_t n)
{
    const struct hyla_matrix A = create_filled_matrix(n, n, 1, 1),
                             C = create_filled_matrix(n, n, NAN, NAN);
    CHECK_EQUAL(hdgemm('N', 'N', n, n, n, 1, A.a, n, A.a, n, 0, C.a, n), 0);
    CHECK(has_entries(C, (double)n, (double)n));
    hyla_free(A.a);
    hyla_free(C.a);
}

static void factor_twice_identity(int64_t n)
{
    const struct hyla_matrix A = create_filled_matrix(n, n, 0, 2);
    int *pivots = allocate_or_exit(HYLA_MEMORY_HOST, (size_t)n * sizeof *pivots);
    CHECK_EQUAL(hdgetrf(n, n, A.a, n, pivots), 0);
    CHECK(has_entries(A, 0, 2) && pivots[0] == 1 && pivots[n - 1] == n);
    hyla_free(A.a);
    hyla_free(pivots);
}

static void factor_in_graph(int64_t n)
{
    const struct hyla_matrix A = create_filled_matrix(n, n, 0, 16);
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    hdpotrf('L', n, A.a, n);
    hdpotrf('U', n, A.a, n);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK(has_entries(A, 0, 2));
    hyla_free(A.a);
}

static void offload_once(void)
{
    const int64_t before = get_offload_count();
    factor_twice_identity(70);
    CHECK_EQUAL(get_offload_count(), before + 1);
}

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    if (!CHECK_EQUAL(pthread_create(&thread, NULL, body, argument), 0))
        exit(1);
    return thread;
}

static void *call_concurrently(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (int i = 0; i < 10; i++) {
        multiply_ones(64);
        factor_in_graph(40);
        if (i % 4 == 0)
            hyla_release();
    }
    return NULL;
}

static void test_concurrent_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    use_emu();
    set_setting("HYLA_DEVICES", get_test_devices("emu,emu"));
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        threads[i] = start_thread(call_concurrently, &barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(get_offload_count(), THREADS * 30);
}

static void *call_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    offload_once();
    factor_in_graph(40);
    pthread_testcancel();
    return unused;
}

static void test_cancelled_thread(void)
{
    void *result = NULL;
    use_emu();
    offload_once();
    pthread_join(start_thread(call_while_cancelled, NULL), &result);
    CHECK(result == PTHREAD_CANCELED);
    CHECK_EQUAL(get_offload_count(), 4);
    offload_once();
}

/* The child skips the exit handlers, among them the leak check, which needs all the threads. */
static void run_in_forked_child(void (*body)(void *), void *argument)
{
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        checks_failed = 0;
        body(argument);
        _exit(checks_failed > 0);
    }
    CHECK(wait_for_child_success(child));
}

static void check_host_fallback(void *inherited_graph)
{
    const int64_t before = get_offload_count();
    factor_twice_identity(200);
    factor_in_graph(40);
    CHECK_EQUAL(get_offload_count(), before);
    CHECK_EQUAL(hyla_graph_close(inherited_graph), HYLA_ERROR_RUNTIME);
}

static void test_fork_after_call(void)
{
    use_emu();
    factor_twice_identity(200);
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    run_in_forked_child(check_host_fallback, graph);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    offload_once();
}

/* The call returns at the singular diagonal and does not reach OpenBLAS, whose locks are not
   fork-safe. */
static void solve_singular_system(void *unused)
{
    (void)unused;
    double a = 0, b = 1;
    CHECK_EQUAL(hdtrtrs('L', 'N', 'N', 1, 1, &a, 1, &b, 1), 1);
}

static void *call_until_stopped(void *stop)
{
    while (!*(atomic_bool *)stop)
        solve_singular_system(NULL);
    return NULL;
}

static void test_fork_during_calls(void)
{
    use_emu();
    offload_once();
    for (int pass = 0; pass < 2; pass++) {
        atomic_bool stop = false;
        set_setting("HYLA_OFFLOAD", pass ? "never" : "always");
        const pthread_t thread = start_thread(call_until_stopped, &stop);
        for (int i = 0; i < (SANITIZED ? 5 : 50); i++)
            run_in_forked_child(solve_singular_system, NULL);
        stop = true;
        pthread_join(thread, NULL);
    }
}

/* Counts the entries of a directory in /proc. If `cores` is not NULL, counts only the threads with
   that affinity. */
static int count_entries(const char *directory, const cpu_set_t *cores)
{
    DIR *list = require_nonnull(opendir(directory));
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(list));) {
        cpu_set_t mask;
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        count += entry->d_name[0] != '.' &&
                 (!cores ||
                  (sched_getaffinity(thread, sizeof mask, &mask) == 0 && CPU_EQUAL(&mask, cores)));
    }
    closedir(list);
    return count;
}

static int count_threads(const cpu_set_t *cores)
{
    return count_entries("/proc/self/task", cores);
}

static cpu_set_t bind_to_last_core(void)
{
    cpu_set_t mask;
    CHECK_EQUAL(sched_getaffinity(0, sizeof mask, &mask), 0);
    for (int core = 0; CPU_COUNT(&mask) > 1; core++)
        CPU_CLR(core, &mask);
    CHECK_EQUAL(sched_setaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

static void test_process_affinity(void)
{
    const cpu_set_t core = bind_to_last_core();
    const int thread_count = count_threads(NULL), bound_count = count_threads(&core);
    use_emu();
    offload_once();
    CHECK(count_threads(NULL) > thread_count);
    CHECK_EQUAL(count_threads(&core) - bound_count, count_threads(NULL) - thread_count);
}

static void *call_on_one_core(void *all_cores)
{
    const cpu_set_t core = bind_to_last_core();
    const int before = count_threads(&core);
    offload_once();
    CHECK(CPU_COUNT((cpu_set_t *)all_cores) == 1 || count_threads(&core) == before);
    return NULL;
}

/* Hyla's threads do not inherit the affinity of the thread that starts them. */
static void test_thread_affinity(void)
{
    cpu_set_t all_cores;
    CHECK_EQUAL(sched_getaffinity(0, sizeof all_cores, &all_cores), 0);
    multiply_ones(2);
    use_emu();
    pthread_join(start_thread(call_on_one_core, &all_cores), NULL);
}

static void test_idle_cpu_usage(void)
{
    keep_blas_serial();
    use_emu();
    set_setting("HYLA_PANEL", "cpu");
    offload_once();
    CHECK(is_process_idle());
}

static void test_floating_point_environment(void)
{
    enum { N = 33, TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };
    const struct hyla_matrix A = create_filled_matrix(N, N, 0, 0),
                             C = create_filled_matrix(N, N, 0, 0);
    use_emu();
    const int traps = feenableexcept(TRAPS) < 0 ? 0 : TRAPS;
    CHECK_EQUAL(hdsyrk('L', 'N', N, N, 1, A.a, N, 1, C.a, N), 0);
    CHECK(has_entries(C, 0, 0));
    factor_in_graph(N);

    /* The calling thread itself computes with the scale of these matrices. */
    fill_entries(A, 0, 1e300);
    fill_entries(C, 0, 1e-300);
    CHECK_EQUAL(hdgels('N', N, N, N, A.a, N, C.a, N), 0);
    fill_entries(A, NAN, NAN);
    CHECK_EQUAL(hdgels('N', N, N, N, A.a, N, C.a, N), 0);
    CHECK_EQUAL(get_offload_count(), 5);
    CHECK_EQUAL(fegetexcept(), traps);
    CHECK_EQUAL(fetestexcept(TRAPS), 0);

    /* A call on device memory is offloaded in any rounding mode, and rounds to nearest. */
    double *on_device = allocate_or_exit(HYLA_MEMORY_DEVICE, sizeof(double));
    CHECK_EQUAL(hyla_memcpy(on_device, &(double){4}, sizeof(double)), 0);
    fesetround(FE_UPWARD);
    CHECK(hdpotrf('L', 1, on_device, 1) == 0 && get_offload_count() == 6);
    CHECK_EQUAL(fegetround(), FE_UPWARD);
    hyla_free(on_device);
    hyla_free(A.a);
    hyla_free(C.a);
}

static volatile sig_atomic_t caught_signal;

static void catch_signal(int number)
{
    caught_signal = number;
}

static void test_signals(void)
{
    static struct sigaction before[NSIG];
    struct sigaction action = {.sa_handler = catch_signal};
    sigset_t blocked, mask;
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    use_emu();
    offload_once();
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &blocked, &mask);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == before[number].sa_handler && !sigismember(&mask, number));

    /* None of Hyla's threads receives a signal that the program blocks. */
    kill(getpid(), SIGUSR1);
    offload_once();
    CHECK_EQUAL(caught_signal, 0);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    CHECK_EQUAL(caught_signal, SIGUSR1);
}

static void test_empty_environment(void)
{
    use_emu();
    clearenv();
    CHECK_EQUAL(chdir("/proc"), 0);
    offload_once();
    CHECK(!environ || !environ[0]);
}

static void test_unusable_environment(void)
{
    static const char *const variables[][2] = {
        {"HOME", "/dev/null/home"},  {"XDG_CACHE_HOME", "/proc"},
        {"TMPDIR", "/dev/null/tmp"}, {"STARPU_HOME", "/dev/null/starpu"},
        {"STARPU_SCHED", "dmda"},    {"STARPU_NCPU", "0"},
        {"STARPU_SILENT", "0"},      {"STARPU_PERF_MODEL_DIR", "/dev/null/models"}};
    for (int i = 0; i < LENGTH(variables); i++)
        setenv(variables[i][0], variables[i][1], 1);
    use_emu();
    offload_once();
    for (int i = 0; i < LENGTH(variables); i++)
        CHECK_TEXT(require_nonnull(getenv(variables[i][0])), variables[i][1]);
    CHECK(!getenv("STARPU_WORKERS_NOBIND"));
}

static int64_t get_heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

/* A call on device memory is one task, and so is fast enough to be repeated `count` times. */
static void make_calls(int64_t count, double *on_device)
{
    for (int64_t i = 0; i < count; i++) {
        if (i % 100 == 0)
            factor_twice_identity(40 - i / 100 % 40);
        else if (i % 10 == 0)
            multiply_ones(4);
        else
            CHECK_EQUAL(
                hdgemm('N', 'N', 1, 1, 1, 1, on_device, 1, on_device, 1, 1, on_device + 1, 1), 0);
    }
}

static void test_no_resource_leaks(void)
{
    enum { WARM_UP = SANITIZED ? 100 : 4000, SLACK = 256 << 10 };
    double values[2] = {1, 0};
    use_emu();
    double *on_device = allocate_or_exit(HYLA_MEMORY_DEVICE, sizeof values);
    CHECK_EQUAL(hyla_memcpy(on_device, values, sizeof values), 0);
    make_calls(WARM_UP, on_device);
    const int threads = count_threads(NULL), descriptors = count_entries("/proc/self/fd", NULL);
    const int64_t heap = get_heap_bytes();
    make_calls(leak_test_call_count, on_device);
    CHECK_EQUAL(get_offload_count(), WARM_UP + leak_test_call_count);
    CHECK_EQUAL(count_threads(NULL), threads);
    CHECK_EQUAL(count_entries("/proc/self/fd", NULL), descriptors);
    CHECK(get_heap_bytes() < heap + SLACK);
    CHECK_EQUAL(hyla_memcpy(values, on_device, sizeof values), 0);
    CHECK_EQUAL(values[1],
                WARM_UP + leak_test_call_count - (WARM_UP + leak_test_call_count + 9) / 10);
    hyla_free(on_device);
    hyla_release();
    CHECK_EQUAL(hyla_count(HYLA_COUNT_DEVICE_BYTES) + hyla_count(HYLA_COUNT_PINNED_BYTES), 0);
}

int main(int argc, char **argv)
{
    void (*const cases[])(void) = {
        test_concurrent_threads, test_cancelled_thread,           test_fork_after_call,
        test_fork_during_calls,  test_process_affinity,           test_thread_affinity,
        test_idle_cpu_usage,     test_floating_point_environment, test_signals,
        test_empty_environment,  test_unusable_environment,       test_no_resource_leaks};
    if (argc > 1)
        leak_test_call_count = strtoll(argv[1], NULL, 10);
    for (int i = 0; i < LENGTH(cases); i++)
        if (!CHECK_TEXT(run_in_child(cases[i]), ""))
            fprintf(stderr, "  in case %d\n", i);
    return check_status();
}
