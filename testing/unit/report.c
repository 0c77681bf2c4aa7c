/* Tests HYLA_REPORT. Each case runs in a child process, and jq reads the JSON report that the child
   writes. */
#include "kernels/base/clock.h"
#include "testing/unit/child.h"

#include <hyla.h>
#include <pthread.h>
#include <sys/prctl.h>

enum { N = 8, THREADS = 4, CALLS = 500 };

static void factor_matrix(void)
{
    double a[N * N] = {0};
    int ipiv[N];
    for (int i = 0; i < N * N; i += N + 1)
        a[i] = 2;
    CHECK_EQUAL(hgetrf(N, N, a, N, ipiv), 0);
}

static void multiply_scalars(void)
{
    const float a = 2;
    float c = 0;
    CHECK(hgemm('N', 'N', 1, 1, 1, 1, &a, 1, &a, 1, 0, &c, 1) == 0 && c == 4);
}

static void set_report_destination(const char *destination)
{
    setenv("HYLA_REPORT", destination, 1);
    setenv("HYLA_DEVICES", "emu", 1);
    setenv("HYLA_OFFLOAD", "never", 1);
}

static void call_on_host_and_device(void)
{
    factor_matrix();
    multiply_scalars();
    CHECK_EQUAL(hgetrf(-1, N, NULL, N, NULL), -1);
    CHECK_EQUAL(hyla_set("HYLA_OFFLOAD", "always"), 0);
    factor_matrix();
    factor_matrix();
    hyla_release(); /* which must not lower the peak */
}

static void report_as_json(void)
{
    set_report_destination("report.json");
    call_on_host_and_device();
}

static void report_as_text(void)
{
    set_report_destination("1");
    call_on_host_and_device();
}

static void run_with_report_off(void)
{
    set_report_destination("off");
    call_on_host_and_device();
}

static void report_estimate(void)
{
    const double a[4] = {2, 0, 0, 8};
    double anorm = 0, rcond = 0;
    set_report_destination("report.json");
    CHECK(hlange('1', 2, 2, a, 2, &anorm) == 0 && hyla_set("HYLA_OFFLOAD", "always") == 0);
    CHECK(hgecon('1', 2, a, 2, anorm, &rcond) == 0 && rcond == 0.25);
}

static void run_without_calls(void)
{
    set_report_destination("report.json");
    CHECK_EQUAL(hyla_check_environment(), 0);
}

static void report_to_missing_directory(void)
{
    set_report_destination("missing/report.json");
    factor_matrix();
}

static void *multiply_repeatedly(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        multiply_scalars();
    return unused;
}

static void run_on_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    int started = 0;
    while (started < THREADS && !pthread_create(&threads[started], NULL, work, NULL))
        started++;
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static void call_from_threads_and_at_exit(void)
{
    set_report_destination("report.json");
    CHECK(atexit(multiply_scalars) == 0);
    run_on_threads(multiply_repeatedly);
}

/* Prints the name of its own report, and renames that of its child. */
static void call_around_fork(void)
{
    set_report_destination("%p.json");
    factor_matrix();
    const pid_t child = fork();
    if (child == 0) {
        multiply_scalars();
        exit(checks_failed > 0);
    }
    CHECK(wait_for_child_success(child));
    factor_matrix();
    char name[32];
    snprintf(name, sizeof name, "%d.json", child);
    CHECK(rename(name, "report.json") == 0);
    printf("%d.json", getpid());
}

static void sleep_milliseconds(long milliseconds)
{
    CHECK(nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL) == 0);
}

static int sleep_in_task(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    (void)m, (void)n, (void)a, (void)lda, (void)context;
    sleep_milliseconds(300);
    return 0;
}

static void *wait_for_graph(void *unused)
{
    double a = 0;
    hyla_graph *graph = hyla_graph_open();
    CHECK_EQUAL(hyla_graph_task(graph, sleep_in_task, NULL, (struct hyla_matrix){'d', 1, 1, &a, 1},
                                HYLA_WRITE | HYLA_ON_CALLER),
                0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    return unused;
}

/* Spends 0.2 s before the first call, and then 0.3 s in Hyla on all the threads concurrently. */
static void run_timed_phases(void)
{
    set_report_destination("report.json");
    CHECK(prctl(PR_SET_NAME, "a) 1 2 (b") == 0);
    sleep_milliseconds(200);
    factor_matrix();
    run_on_threads(wait_for_graph);
}

/* The factorization waits for a task of 0.3 s. */
static void wait_for_recorded_call(void)
{
    double a = 1;
    set_report_destination("report.json");
    hyla_graph *graph = hyla_graph_open();
    hyla_graph_record(graph);
    CHECK_EQUAL(hyla_graph_task(graph, sleep_in_task, NULL, (struct hyla_matrix){'d', 1, 1, &a, 1},
                                HYLA_READ),
                0);
    CHECK_EQUAL(hpotrf('L', 1, &a, 1), 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
}

static const char *filter;

static void run_jq(void)
{
    CHECK(execlp("jq", "jq", "--compact-output", filter, "report.json", (char *)NULL) == 0);
}

/* Reads report.json and removes it. */
static const char *query_report(const char *jq_filter)
{
    filter = jq_filter;
    const char *result = run_in_child(run_jq);
    remove("report.json");
    return result;
}

static void test_text(void)
{
    const char *text = run_in_child(report_as_text), *line = strstr(text, "hyla: dgetrf ");
    if (CHECK(line)) {
        char *rest = NULL;
        CHECK_EQUAL(strtol(line + strlen("hyla: dgetrf "), &rest, 10), 3);
        CHECK_EQUAL(strtol(rest, &rest, 10), 2);
        CHECK(strstr(rest, "1 under HYLA_OFFLOAD=never\nhyla: sgemm "));
    }
    CHECK(strstr(text, "\nhyla: wall time: ") && strstr(text, " 0% in routines that Hyla lacks\n"));
}

static void test_wall_time(void)
{
    char bounds[256];
    const double start_seconds = get_monotonic_seconds();
    CHECK_TEXT(run_in_child(run_timed_phases), "");
    snprintf(bounds, sizeof bounds,
             "[.offloaded_seconds + .passed_on_seconds == 0, .host_seconds >= 0.3, "
             ".wall_seconds >= .host_seconds + 0.2, .wall_seconds <= %f]",
             get_monotonic_seconds() - start_seconds + 0.02);
    CHECK_TEXT(query_report(bounds), "[true,true,true,true]\n");

    CHECK_TEXT(run_in_child(wait_for_recorded_call), "");
    CHECK_TEXT(query_report(".routines.dpotrf.seconds >= 0.3"), "true\n");

    CHECK_TEXT(run_in_child(report_as_json), "");
    CHECK_TEXT(
        query_report(
            "[.offloaded_seconds > 0, .host_seconds > 0, .passed_on, "
            "(.offloaded_seconds + .host_seconds - ([.routines[].seconds] | add) | fabs) < 1e-8]"),
        "[true,true,{},true]\n");
}

int main(void)
{
    char directory[] = "hyla-report-XXXXXX", parent_report[32];
    const char *temporary = getenv("TMPDIR");
    if (!CHECK(chdir(temporary ? temporary : P_tmpdir) == 0 && mkdtemp(directory) &&
               chdir(directory) == 0))
        return check_status();

    CHECK_TEXT(run_in_child(report_as_json), "");
    CHECK_TEXT(
        query_report("[(.routines | map_values([.calls, .offloaded, .host])), "
                     ".peak_device_bytes >= 512, .routines.dgetrf.flops > 0]"),
        "[{\"dgetrf\":[3,2,{\"disabled\":1}],\"sgemm\":[1,0,{\"disabled\":1}]},true,true]\n");

    CHECK_TEXT(run_in_child(report_estimate), "");
    CHECK_TEXT(
        query_report(".routines | [.dgecon, .dlange] | map([.calls, .offloaded, .flops > 0])"),
        "[[1,1,true],[1,0,true]]\n");

    CHECK_TEXT(run_in_child(call_from_threads_and_at_exit), "");
    CHECK_TEXT(query_report("[.routines.sgemm.calls, .peak_device_bytes]"), "[2001,0]\n");

    snprintf(parent_report, sizeof parent_report, "%.31s", run_in_child(call_around_fork));
    CHECK_TEXT(query_report(
                   "[(.routines | map_values(.calls)), .host_seconds == .routines.sgemm.seconds]"),
               "[{\"sgemm\":1},true]\n");
    CHECK(rename(parent_report, "report.json") == 0);
    CHECK_TEXT(query_report(".routines | map_values(.calls)"), "{\"dgetrf\":2}\n");

    test_text();
    test_wall_time();
    CHECK_TEXT(run_in_child(run_with_report_off), "");
    CHECK_TEXT(run_in_child(run_without_calls), "");
    CHECK_TEXT(run_in_child(report_to_missing_directory),
               "hyla: cannot write HYLA_REPORT=missing/report.json: No such file or directory\n");

    /* The directory can be removed only if the last three cases wrote no file. */
    CHECK(chdir("..") == 0 && rmdir(directory) == 0);
    return check_status();
}
