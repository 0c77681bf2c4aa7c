/* Tests Hyla's effects on the application's process, through the standard names. Each case runs in
   its own process: with no argument this program executes itself once for each case. */
#include "testing/dropin/names.h"
#include "testing/unit/child.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <hyla.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

enum { THREADS = 8, ROUNDS = 6 };

static int64_t get_offload_count(void)
{
    return hyla_count(HYLA_COUNT_OFFLOADED);
}

static bool verify_lu_of_diagonal(int n)
{
    double *a = create_square_matrix(n, 2, 0), *expected = create_square_matrix(n, 2, 0);
    int ipiv[n], info = -1;
    dgetrf_(&n, &n, a, &n, ipiv, &info);
    bool is_correct = info == 0;
    for (int i = 0; i < n * n; i++)
        is_correct &= a[i] == expected[i] && ipiv[i % n] == i % n + 1;
    free(a);
    free(expected);
    return is_correct;
}

/* Counts the process's threads, and checks that each has the affinity `expected`, unless that is
   NULL. */
static int count_threads(const cpu_set_t *expected)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        const pid_t id = (pid_t)strtol(task->d_name, NULL, 10);
        cpu_set_t mask;
        count += id > 0;
        if (id > 0 && expected && sched_getaffinity(id, sizeof mask, &mask) == 0)
            CHECK(CPU_EQUAL(&mask, expected));
    }
    CHECK(tasks && closedir(tasks) == 0);
    return count;
}

static void *multiply_concurrently(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (int i = 0; i < ROUNDS; i++)
        CHECK(verify_product_of_ones(64));
    return NULL;
}

static void threads(void)
{
    pthread_barrier_t barrier;
    pthread_t ids[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&ids[i], NULL, multiply_concurrently, &barrier) != 0)
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
    CHECK_EQUAL(get_offload_count(), THREADS * ROUNDS);
}

static void test_openmp(void)
{
#pragma omp parallel for num_threads(THREADS) schedule(static, 1)
    for (int i = 0; i < THREADS * ROUNDS; i++)
        CHECK(i % 3 ? verify_product_of_ones(40 + i) : verify_lu_of_diagonal(40 + i));
    CHECK_EQUAL(get_offload_count(), THREADS * ROUNDS);
}

/* The function has no stack variables, since AddressSanitizer would not detect their unwinding. */
static void *multiply_until_cancelled(void *barrier)
{
    static double a[64 * 64], c[64 * 64];
    static const int n = 64;
    static const double one = 1;
    pthread_barrier_wait(barrier);
    for (;; pthread_testcancel())
        dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n);
    return NULL;
}

/* A thread that was cancelled inside a call would never release the devices. */
static void test_cancellation(void)
{
    pthread_barrier_t barrier;
    pthread_t id;
    CHECK(verify_product_of_ones(64));
    pthread_barrier_init(&barrier, NULL, 2);
    if (pthread_create(&id, NULL, multiply_until_cancelled, &barrier) != 0)
        abort();
    pthread_barrier_wait(&barrier);
    CHECK(pthread_cancel(id) == 0 && pthread_join(id, NULL) == 0);
    CHECK(verify_product_of_ones(64) && get_offload_count() >= 3);
}

static void test_fork(void)
{
    CHECK(verify_lu_of_diagonal(200));
    const pid_t child = fork();
    const bool is_correct = verify_lu_of_diagonal(200);
    if (child == 0)
        _exit(!is_correct);
    CHECK(is_correct && wait_for_child_success(child));
    CHECK_EQUAL(get_offload_count(), 2);
}

/* Each allocation fails in sequence. A retry must not accumulate into C twice. */
static void test_device_out_of_memory(void)
{
    CHECK(freopen("/dev/null", "w", stdout) && dup2(STDOUT_FILENO, STDERR_FILENO) >= 0);
    for (int i = 1; i <= 12; i++) {
        char fault[32];
        snprintf(fault, sizeof fault, "alloc:%d", i);
        CHECK(hyla_set("HYLA_EMU_FAIL", fault) == 0 && verify_product_of_ones(96));
    }
    CHECK(hyla_set("HYLA_EMU_FAIL", NULL) == 0 && hyla_set("HYLA_DEVICE_MEMORY", "64K") == 0);
    const int64_t before = get_offload_count();
    CHECK(verify_product_of_ones(96) && before > 0 && get_offload_count() == before + 1);
    CHECK(hyla_set("HYLA_DEVICE_MEMORY", "1") == 0 && verify_product_of_ones(96));
}

/* start_test has restricted the affinity mask before executing this process, as taskset would. */
static void test_affinity(void)
{
    cpu_set_t mask;
    CHECK(sched_getaffinity(0, sizeof mask, &mask) == 0 && CPU_COUNT(&mask) == 1);
    CHECK(verify_lu_of_diagonal(200) && get_offload_count() == 1);
    CHECK(count_threads(&mask) > 1);
}

static void test_idle_cpu_usage(void)
{
    CHECK(verify_product_of_ones(64) && get_offload_count() == 1);
    const clock_t before = clock();
    sleep(1);
    CHECK(clock() - before < CLOCKS_PER_SEC / 20);
}

static void test_small_calls(void)
{
    CHECK(hyla_set("HYLA_OFFLOAD", "auto") == 0);
    bool is_correct = true;
    for (int i = 0; i < 10000; i++)
        is_correct &= verify_product_of_ones(4);
    CHECK(is_correct && get_offload_count() == 0);
    CHECK_EQUAL(count_threads(NULL), 1);
}

static struct {
    int calls, position;
    char name[7];
    pthread_t thread;
} xerbla_record;

static void *multiply_ones(void *unused)
{
    CHECK(verify_product_of_ones(64));
    return unused;
}

/* If Hyla held a lock while calling xerbla_, one of the two products would deadlock. */
void xerbla_(const char *name, const int *position, size_t length)
{
    pthread_t other;
    xerbla_record.calls++;
    xerbla_record.position = *position;
    xerbla_record.thread = pthread_self();
    snprintf(xerbla_record.name, sizeof xerbla_record.name, "%.*s", (int)length, name);
    multiply_ones(NULL);
    CHECK(pthread_create(&other, NULL, multiply_ones, NULL) == 0 && pthread_join(other, NULL) == 0);
}

void scipy_dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info);

/* No library defines the second name. */
static void xerbla(void)
{
    for (int i = 1; i <= 2; i++) {
        double a[4] = {1, 0, 0, 1};
        int info = 0;
        (i == 1 ? dpotrf_ : scipy_dpotrf_)("U", &(int){2}, a, &(int){0}, &info);
        CHECK(info == -4 && xerbla_record.calls == i && xerbla_record.position == 4);
        CHECK_TEXT(xerbla_record.name, "DPOTRF");
        CHECK(pthread_equal(xerbla_record.thread, pthread_self()));
        CHECK_EQUAL(get_offload_count(), 2 * i);
    }
}

static void integer_width(void)
{
    for (int iteration = 0; iteration < 2; iteration++) {
        double a[4] = {1, 4, 2, 4}, b[4] = {1, 4, 2, 4};
        int lp64[5] = {-1, -1, -1, -1, -1};
        int64_t ilp64[5] = {-1, -1, -1, -1, -1};
        dgetrf_(&(int){2}, &(int){2}, a, &(int){2}, lp64, lp64 + 3);
        dgetrf_64_(&(int64_t){2}, &(int64_t){2}, b, &(int64_t){2}, ilp64, ilp64 + 3);
        for (int i = 0; i < 5; i++)
            CHECK(lp64[i] == ((int[]){2, 2, -1, 0, -1})[i] && ilp64[i] == lp64[i]);
        CHECK(get_offload_count() == 2 && hyla_set("HYLA_OFFLOAD", "never") == 0);
    }
}

/* Only the first name is defined by a library. */
static void cblas_spellings(void)
{
    static const char *const names[] = {"cblas_dgemm", "scipy_cblas_dgemm", "cblas_dgemm64_",
                                        "cblas_dgemm_64", "scipy_cblas_dgemm64_"};
    for (int iteration = 0; iteration < 10; iteration++) {
        void (*gemm)(int, int, int, int64_t, int64_t, int64_t, double, const double *, int64_t,
                     const double *, int64_t, double, double *, int64_t);
        const void *address = dlsym(RTLD_DEFAULT, names[iteration % 5]);
        memcpy(&gemm, &address, sizeof address);
        /* An LP64 name must ignore the upper half of a register. */
        const int64_t two = iteration % 5 < 2 ? 2 - (INT64_C(1) << 40) : 2;
        const double a[2] = {1, 2}, b[4] = {3, 4, 5, 6};
        double c[2] = {1, 1};
        CHECK(hyla_set("HYLA_OFFLOAD", iteration < 5 ? "always" : "never") == 0);
        const int64_t before = get_offload_count();
        gemm(101, 111, 112, 1, two, two, 2, a, two, b, two, 1, c, two);
        CHECK_EQUAL(get_offload_count() - before, iteration < 5);
        gemm(101, 111, 112, 1, two, two, 2, a, two, b, two, 1, c, 1);
        CHECK(c[0] == 23 && c[1] == 35 && xerbla_record.calls == iteration + 1 &&
              xerbla_record.position == 13);
    }
}

static void string_lengths(void)
{
    void (*with_length)(const char *, const int *, const int *, double *, const int *, double *,
                        const int *, int *, size_t) =
        (__typeof__(with_length))(void (*)(void))dposv_;
    for (int iteration = 0; iteration < 8; iteration++) {
        const char *uplo = iteration & 1 ? "Lower" : "l";
        double a[4] = {4, 2, -777, 5}, b[2] = {8, 12};
        int n = 2, info = -1;
        CHECK(hyla_set("HYLA_OFFLOAD", iteration & 4 ? "never" : "always") == 0);
        if (iteration & 2)
            with_length(uplo, &n, &(int){1}, a, &n, b, &n, &info, strlen(uplo));
        else
            dposv_(uplo, &n, &(int){1}, a, &n, b, &n, &info);
        CHECK(info == 0 && b[0] == 1 && b[1] == 2 && a[2] == -777);
    }
    CHECK_EQUAL(get_offload_count(), 4);
}

/* Not even root can write in /proc. */
static void test_no_configuration(void)
{
    CHECK(clearenv() == 0 && setenv("HOME", "/proc/nobody", 1) == 0 && chdir("/proc") == 0);
    CHECK(verify_lu_of_diagonal(200) && get_offload_count() == 1);
}

static void floating_point(void)
{
    const int n = 33, traps = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    double *a = create_square_matrix(n, 0, 0), *c = create_square_matrix(n, 0, 0);
    const int enabled = feenableexcept(traps) == -1 ? 0 : traps;
    dsyrk_("L", "N", &n, &n, &(double){1}, a, &n, &(double){1}, c, &n);
    CHECK(fegetexcept() == enabled && !fetestexcept(traps));
    CHECK(c[n * n - 1] == 0 && get_offload_count() == 1);
    fesetround(FE_UPWARD);
    a[0] = 1, a[1] = 0x1p-40;
    dgemm_("T", "N", &(int){1}, &(int){1}, &(int){2}, &(double){1}, a, &n, a, &n, &(double){0}, c,
           &n);
    CHECK(c[0] == 1 + 0x1p-52 && fegetround() == FE_UPWARD && get_offload_count() == 1);
    free(a);
    free(c);
}

static void test_signals_and_errno(void)
{
    static struct sigaction before[NSIG];
    sigset_t mask;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    errno = EDOM;
    CHECK(verify_product_of_ones(64) && errno == EDOM && get_offload_count() == 1);
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            CHECK(action.sa_handler == before[number].sa_handler && !sigismember(&mask, number));
    }
}

void sgeqrf_(const int *m, const int *n, float *a, const int *lda, float *tau, float *work,
             const int *lwork, int *info);
void sgeqrf_64_(const int64_t *m, const int64_t *n, float *a, const int64_t *lda, float *tau,
                float *work, const int64_t *lwork, int64_t *info);

/* The host library multiplies n by its block width, which overflows. Without a library the result
   is n, which is not representable as a float. */
static void test_workspace_queries(void)
{
    float size = 0;
    for (int n = (1 << 24) + 1; n < 1 << 30; n = 2 * n - 1) {
        int info = -1;
        sgeqrf_(&n, &n, NULL, &n, NULL, &size, &(int){-1}, &info);
        CHECK(info == 0 && (double)size >= n);
    }
    for (int64_t n = (1 << 24) + 1; n < INT64_C(1) << 34; n = 2 * n - 1) {
        int64_t info = -1;
        sgeqrf_64_(&n, &n, NULL, &n, NULL, &size, &(int64_t){-1}, &info);
        CHECK(info == 0 && (int64_t)size >= n);
    }
    /* The result must include the host library's block width, or the calls forwarded to that
       library would be slow. */
    const int n = 1000;
    sgeqrf_(&n, &n, NULL, &n, NULL, &size, &(int){-1}, &(int){0});
    CHECK(size >= 16.0 * n);
}

/* A call with the minimum workspace is offloaded, and one with less is rejected. */
static void test_min_workspace(void)
{
    float a[4] = {3, 4, 0, 1}, tau[2], work[2];
    int n = 2, info = 0;
    sgeqrf_(&n, &n, a, &n, tau, work, &n, &info);
    CHECK(info == 0 && a[0] == -5 && work[0] >= 2 && get_offload_count() == 1);
    sgeqrf_(&n, &n, a, &n, tau, work, &(int){1}, &info);
    CHECK(info == -7 && xerbla_record.position == 7 && a[0] == -5);
}

/* A standard name has finished when it returns, even on a thread that is recording a graph. */
static void test_recording(void)
{
    hyla_graph *graph = hyla_graph_open();
    hyla_graph_record(graph);
    CHECK(graph && verify_product_of_ones(64) && get_offload_count() == 1);
    hyla_graph_record(NULL);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
}

#define CASE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }
static const struct test {
    const char *name;
    void (*run)(void);
} tests[] = {
    CASE(threads),
    CASE(test_openmp),
    CASE(test_cancellation),
    CASE(test_fork),
    CASE(test_device_out_of_memory),
    CASE(test_affinity),
    CASE(test_idle_cpu_usage),
    CASE(test_small_calls),
    CASE(xerbla),
    CASE(integer_width),
    CASE(string_lengths),
    CASE(test_no_configuration),
    CASE(floating_point),
    CASE(test_signals_and_errno),
    CASE(test_workspace_queries),
    CASE(test_min_workspace),
    CASE(test_recording),
    CASE(cblas_spellings),
};

static const struct test *test;

static void start_test(void)
{
    cpu_set_t one_core;
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    if (test->run == test_affinity)
        CHECK(sched_setaffinity(0, sizeof one_core, &one_core) == 0);
    /* Otherwise the threads are those of the program's OpenBLAS. */
    if (test->run == test_small_calls || test->run == test_idle_cpu_usage)
        setenv("OPENBLAS_NUM_THREADS", "1", 1);
    alarm(120);
    CHECK(execl("/proc/self/exe", "life", test->name, (char *)NULL) == 0);
}

int main(int argc, char **argv)
{
    const char *devices = getenv("TEST_DEVICES");
    for (test = tests; test < tests + sizeof tests / sizeof *tests; test++) {
        if (argc == 1 && !CHECK_TEXT(run_in_child(start_test), ""))
            fprintf(stderr, "To repeat it: %s %s\n", argv[0], test->name);
        if (argc == 1 || strcmp(argv[1], test->name) != 0)
            continue;
        CHECK(hyla_set("HYLA_DEVICES", devices ? devices : "emu,emu") == 0 &&
              hyla_set("HYLA_OFFLOAD", "always") == 0 && hyla_set("HYLA_NB", "32") == 0);
        test->run();
        return checks_failed > 0;
    }
    return check_status();
}
