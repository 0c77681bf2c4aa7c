/* Tests a process that exits, forks, calls longjmp or reaches its thread limit while Hyla is
   active. Each case runs in a new process, which must terminate by itself with status 0 and print
   nothing.

       process [CASE [REPEATS]] */
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

/* Large enough for the host library to use several threads. */
enum { N = 400 };

static int repetition;
static atomic_int threads_allowed = 1 << 30, delayed_start_count, solve_count;

/* Simulates RLIMIT_NPROC, which does not apply to root. */
int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    if (delayed_start_count > 0 && delayed_start_count-- > 0)
        usleep(250000);
    if (threads_allowed-- > 0)
        return create(newthread, attr, start_routine, arg);
    threads_allowed++;
    return EAGAIN;
}

int pthread_join(pthread_t th, void **thread_return)
{
    __typeof__(pthread_join) *join = dlsym(RTLD_NEXT, "pthread_join");
    const int error = join(th, thread_return);
    threads_allowed++;
    return error;
}

static int extra_core_count;

/* Adds cores that the kernel then ignores. */
int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    __typeof__(sched_getaffinity) *get = dlsym(RTLD_NEXT, "sched_getaffinity");
    const int result = get(pid, cpusetsize, cpuset);
    for (int core = 0; core < extra_core_count; core++)
        CPU_SET_S(core, cpusetsize, cpuset);
    return result;
}

static void use_devices(const char *devices)
{
    set_setting("HYLA_DEVICES", devices);
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "64");
}

/* The system is in thread-local storage, so that a longjmp leaks no memory. */
static bool solve_system(void)
{
    static _Thread_local float a[N * N], b[N];
    int pivots[N];
    for (int i = 0; i < N * N; i++)
        a[i] = i % (N + 1) ? 1 : N + 1;
    for (int i = 0; i < N; i++)
        b[i] = 2 * N;
    bool is_correct = hsgesv(N, 1, a, N, pivots, b, N) == 0;
    for (int i = 0; i < N; i++)
        is_correct &= fabsf(b[i] - 1) < 1e-3F;
    solve_count++;
    return CHECK(is_correct);
}

static void solve_offloaded(void)
{
    const int64_t before = get_offload_count();
    solve_system();
    CHECK_EQUAL(get_offload_count(), before + 1);
}

static pthread_t start_thread(void *(*body)(void *))
{
    pthread_t thread;
    if (!CHECK_EQUAL(pthread_create(&thread, NULL, body, NULL), 0))
        exit(1);
    return thread;
}

static atomic_bool stop;

static void *solve_until_stopped(void *unused)
{
    while (!stop)
        solve_system();
    return unused;
}

static void exit_amid_calls(void)
{
    use_devices(repetition % 4 == 3 ? "none" : get_test_devices("emu"));
    pthread_detach(start_thread(solve_until_stopped));
    while (solve_count < 2)
        usleep(100);
    usleep(370 * (unsigned)repetition);
    CHECK(repetition % 4 == 3 || get_offload_count() > 0);
}

static void test_exit_with_open_graph(void)
{
    static float a[N * N], c[N * N];
    use_devices(get_test_devices("emu"));
    hyla_graph_record(require_nonnull(hyla_graph_open()));
    for (int i = 0; i < 10; i++)
        CHECK_EQUAL(hsgemm('N', 'N', N, N, N, 1, a, N, a, N, 1, c, N), 0);
    CHECK_EQUAL(get_offload_count(), 10);
}

static pthread_t solver;

static void join_solver(void)
{
    const int before = solve_count;
    while (solve_count < before + 2)
        usleep(1000);
    stop = true;
    pthread_join(solver, NULL);
    _exit(checks_failed > 0);
}

/* Joins a thread from an exit handler, as the destructor of a static thread pool would. */
static void test_join_at_exit(void)
{
    CHECK_EQUAL(atexit(join_solver), 0);
    use_devices(get_test_devices("emu"));
    solve_offloaded();
    solver = start_thread(solve_until_stopped);
}

static void solve_and_exit(void)
{
    _exit(!solve_system() || hyla_count(HYLA_COUNT_RECOVERIES) > 0);
}

static void call_at_exit(void)
{
    CHECK_EQUAL(atexit(solve_and_exit), 0);
    use_devices(get_test_devices("emu"));
    solve_offloaded();
}

static void *solve_after_delay(void *unused)
{
    usleep(300000);
    solve_system();
    return unused;
}

static void check_all_solved(void)
{
    _exit(checks_failed > 0 || solve_count != 2);
}

/* The process terminates when the last of the program's own threads does. */
static void main_thread_ends(void)
{
    CHECK_EQUAL(atexit(check_all_solved), 0);
    use_devices(repetition % 2 ? "none" : get_test_devices("emu"));
    solve_system();
    CHECK_EQUAL(get_offload_count(), repetition % 2 == 0);
    pthread_detach(start_thread(solve_after_delay));
    pthread_exit(NULL);
}

/* The main thread is not counted as a helper thread while it starts one, after another thread that
   started helpers has ended. */
static void test_main_thread_starts_helpers(void)
{
    CHECK_EQUAL(atexit(check_all_solved), 0);
    use_devices("emu");
    pthread_join(start_thread(solve_after_delay), NULL);
    delayed_start_count = 1;
    use_devices("emu,emu");
    CHECK_EQUAL(hyla_start(), 2);
    solve_offloaded();
}

static sigjmp_buf jump_buffer;

static void jump_on_signal(int number)
{
    siglongjmp(jump_buffer, number);
}

static void exit_on_signal(int number)
{
    (void)number;
    exit(checks_failed > 0); // NOLINT(bugprone-signal-handler,cert-sig30-c,cert-msc54-cpp)
}

static void solve_until_signal(void (*handler)(int), int microseconds)
{
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
    for (;;)
        solve_system();
}

static void test_exit_from_handler(void)
{
    use_devices(get_test_devices("emu"));
    solve_offloaded();
    solve_until_signal(exit_on_signal, 1000 + 700 * repetition);
}

static void test_jump_from_handler(void)
{
    static int round;
    use_devices(repetition % 2 ? "none" : get_test_devices("emu"));
    solve_system();
    for (round = 0; round < 10; round++)
        if (sigsetjmp(jump_buffer, true) == 0)
            solve_until_signal(jump_on_signal, 1000 + 900 * round);
    if (repetition % 2 == 0)
        solve_offloaded();
}

static atomic_bool has_task_started;

static int block_in_task(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    (void)m, (void)n, (void)a, (void)lda, (void)context;
    has_task_started = true;
    return pause();
}

/* Ctrl-C does not wait for the end of a call. */
static void test_default_sigint_action(void)
{
    int pipe_ends[2];
    CHECK_EQUAL(pipe(pipe_ends), 0);
    const pid_t child = fork();
    if (child == 0) {
        hyla_graph *graph = hyla_graph_open();
        signal(SIGINT, SIG_DFL);
        hyla_graph_task(graph, block_in_task, NULL, create_filled_matrix(1, 1, 0, 0),
                        HYLA_READ | HYLA_ON_CALLER);
        close(pipe_ends[1]);
        _exit(hyla_graph_wait(graph));
    }
    int status = 0;
    close(pipe_ends[1]);
    CHECK_EQUAL(read(pipe_ends[0], &status, 1), 0);
    usleep(100000);
    kill(child, SIGINT);
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT);
}

/* exit does not wait indefinitely for a user task. */
static void test_exit_during_task(void)
{
    static double x;
    use_devices(get_test_devices("emu"));
    hyla_graph_task(require_nonnull(hyla_graph_open()), block_in_task, NULL,
                    (struct hyla_matrix){'d', 1, 1, &x, 1}, HYLA_READ);
    while (!has_task_started)
        usleep(1000);
}

static void *allocate_until_stopped(void *unused)
{
    while (!stop)
        hyla_free(hyla_malloc(HYLA_MEMORY_PINNED, 1 << 20));
    return unused;
}

static void fork_concurrently(void *(*body)(void *))
{
    use_devices(repetition % 4 == 3 ? "none" : get_test_devices("emu"));
    const pthread_t thread = start_thread(body);
    usleep(50 * (unsigned)(repetition * repetition));
    for (int i = 0; i < 3; i++) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(30);
            hyla_free(hyla_malloc(HYLA_MEMORY_PINNED, 64));
            _exit(!solve_system());
        }
        CHECK(wait_for_child_success(child));
    }
    stop = true;
    pthread_join(thread, NULL);
}

static void test_fork_during_first_call(void)
{
    fork_concurrently(solve_until_stopped);
}

static void test_fork_during_allocation(void)
{
    fork_concurrently(allocate_until_stopped);
}

/* pthread_create fails for each of the threads of a first call, one in each repetition. */
static void test_thread_limit(void)
{
    threads_allowed = repetition;
    use_devices("emu");
    capture_stderr();
    const bool is_correct = solve_system();
    const char *message = end_stderr_capture();
    fputs(is_correct && (!*message || is_one_line(message, "hyla: ")) ? "" : message, stderr);
    CHECK(is_correct &&
          (get_offload_count() == 1 ? !*message
                                    : is_one_line(message, "hyla: HYLA_DEVICES: emu cannot")));
}

/* Runs with the maximum number of StarPU workers, which a small machine would not have. */
static void test_many_cores(void)
{
    extra_core_count = 8;
    keep_blas_serial();
    use_devices("emu,emu");
    set_setting("HYLA_PANEL", "cpu");
    for (int i = 0; i < 5; i++)
        solve_offloaded();
}

/* StarPU neither writes nor reads any file. */
static void no_files(void)
{
    char home[] = "/tmp/hyla-home-XXXXXX";
    CHECK(mkdtemp(home) && setenv("HOME", home, 1) == 0 && unsetenv("XDG_CACHE_HOME") == 0);
    setenv("STARPU_BUS_CALIBRATE", "1", 1);
    setenv("STARPU_HWLOC_INPUT", "/dev/null", 1);
    set_setting("HYLA_PROFILE", "off");
    use_devices("emu");
    solve_offloaded();
    CHECK_EQUAL(rmdir(home), 0);
}

#define CASE(function) #function, function
static const struct test {
    const char *name;
    void (*run)(void);
    int repeats;
    bool breaks_sanitizers; /* their locks and threads are not fork-safe */
} tests[] =
    {
        {CASE(exit_amid_calls), 8, false},
        {CASE(test_exit_with_open_graph), 2, false},
        {CASE(test_join_at_exit), 1, false},
        {CASE(call_at_exit), 1, false},
        {CASE(main_thread_ends), 2, false},
        {CASE(test_exit_from_handler), 4, false},
        {CASE(test_jump_from_handler), 2, false},
        {CASE(test_default_sigint_action), 1, false},
        {CASE(test_exit_during_task), 1, false},
        {CASE(test_fork_during_first_call), 16, true},
        {CASE(test_fork_during_allocation), 8, true},
        {CASE(test_thread_limit), 14, false},
        {CASE(test_main_thread_starts_helpers), 1, false},
        {CASE(test_many_cores), 1, false},
        {CASE(no_files), 1, false},
},
  *test;

static void run_test(void)
{
    alarm(100);
    test->run();
}

int main(int argc, char **argv)
{
    for (test = tests; test < tests + LENGTH(tests); test++) {
        if (argc > 1 ? strcmp(argv[1], test->name) != 0 : SANITIZED && test->breaks_sanitizers)
            continue;
        const long repeats = argc > 2 ? strtol(argv[2], NULL, 10) : test->repeats;
        for (repetition = 0; repetition < repeats; repetition++) {
            const long failures_before = checks_failed;
            CHECK_TEXT(run_in_child(run_test), "");
            if (checks_failed > failures_before)
                fprintf(stderr, "  in %s, repeat %d\n", test->name, repetition);
        }
    }
    return check_status();
}
