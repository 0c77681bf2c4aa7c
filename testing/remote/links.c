/* Tests calls on remote devices, with links that disconnect, stall, delay or corrupt messages, and
   with servers that drain their devices.

       links RELAY LOG CASE...

   LOGIN in the environment is a remote shell for the host `there`. Without LOGIN the server runs
   locally. */
#include "testing/unit/calls.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>

static const char *relay, *log_name;

struct session {
    int messages, round_trips, status;
};

/* `flags` are the server's options, and `format` is a printf format for the relay's options. */
__attribute__((format(printf, 3, 4))) static void
connect_through_relay(const char *devices, const char *flags, const char *format, ...)
{
    char options[128], shell[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(options, sizeof options, format, values);
    va_end(values);
    const char *login = getenv("LOGIN");
    snprintf(shell, sizeof shell, "f() { %s exec '%s' --log '%s' %s %s \"$@\" %s; }; f",
             login ? "" : "shift;", relay, log_name, options, login ? login : "", flags);
    remove(log_name);
    set_setting("HYLA_REMOTE_SHELL", shell);
    set_setting("HYLA_DEVICES", devices);
}

/* Returns the relay's log of the session. The server must terminate by itself. */
static struct session wait_for_session_end(void)
{
    struct session s = {0};
    char text[64] = "", *cursor = text;
    for (int waited = 0; !strchr(text, '\n') && CHECK(waited++ < 60000); usleep(1000)) {
        FILE *file = fopen(log_name, "r");
        if (file && !fgets(text, sizeof text, file))
            *text = '\0';
        if (file)
            fclose(file);
    }
    s.messages = (int)strtol(cursor, &cursor, 10);
    s.round_trips = (int)strtol(cursor, &cursor, 10);
    s.status = (int)strtol(cursor, &cursor, 10);
    return s;
}

static struct session disconnect_server(void)
{
    set_setting("HYLA_DEVICES", "none");
    hyla_start();
    return wait_for_session_end();
}

/* Runs and verifies the problem, and returns what Hyla printed to stderr. */
static const char *solve_and_capture_stderr(struct problem *x)
{
    problem_restore(x);
    capture_stderr();
    const int info = run_problem(x);
    const char *warning = end_stderr_capture();
    CHECK(verify_result(x, info));
    return warning;
}

static int count_messages(struct problem *x, const char *devices)
{
    const int64_t tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS);
    connect_through_relay(devices, "", "--delay 0");
    CHECK(!*solve_and_capture_stderr(x) && hyla_count(HYLA_COUNT_DEVICE_TASKS) > tasks);
    const struct session s = disconnect_server();
    CHECK_EQUAL(s.status, 0);
    return s.messages;
}

static void disconnect_at_each_message(struct problem call, const char *devices, int stride)
{
    struct problem x = create_problem(call);
    const int64_t recoveries = hyla_count(HYLA_COUNT_RECOVERIES);
    const int messages = count_messages(&x, devices);
    for (int message_index = 1; message_index <= messages && !checks_failed;
         message_index += stride) {
        connect_through_relay(devices, "", "--cut %d", message_index);
        const char *warning = solve_and_capture_stderr(&x);
        if (!CHECK(!*warning ? message_index > messages / 2
                             : is_one_line(warning, "hyla: ") && strstr(warning, "emu@there")) ||
            checks_failed)
            fprintf(stderr, "  at message %d of %d: %s\n", message_index, messages, warning);
        disconnect_server();
    }
    const int disconnect_count = (messages - 1) / stride + 1,
              resumed = (int)(hyla_count(HYLA_COUNT_RECOVERIES) - recoveries);
    printf("%s: the link was cut at %d of %d messages, and %d calls resumed\n", call.routine->name,
           disconnect_count, messages, resumed);
    CHECK(resumed > disconnect_count / 4);
    problem_free(&x);
}

static void test_disconnections(void)
{
    struct problem singular = make_random_call(&GETRF, 0, 6, 6, 1);
    singular.family = FAMILY_SINGULAR;
    disconnect_at_each_message(singular, "emu@there", 1);
    disconnect_at_each_message(make_random_call(&POSV, 0, 12, 12, 2), "emu,emu@there", 7);
    disconnect_at_each_message(make_random_call(&GESDD, 0, 9, 7, 2), "emu@there", 41);
}

static void test_stalls(void)
{
    struct problem x = create_problem(make_random_call(&GESV, 0, 12, 12, 2));
    const int messages = count_messages(&x, "emu@there");
    set_setting("HYLA_REMOTE_TIMEOUT", "1");
    for (int direction = 0; direction < 2; direction++) {
        connect_through_relay("emu@there", "", "--stall-%s %d", direction ? "up" : "down",
                              messages / 3);
        const char *warning = solve_and_capture_stderr(&x);
        CHECK(is_one_line(warning, "hyla: lost device emu@there: nothing has") &&
              strstr(warning, "for 1 s"));
        disconnect_server();
    }
    /* An idle link does not time out. */
    connect_through_relay("emu@there", "", "--delay 0");
    CHECK_EQUAL(hyla_start(), 1);
    sleep(2);
    CHECK(!*solve_and_capture_stderr(&x) && hyla_start() == 1);
    disconnect_server();
    set_setting("HYLA_REMOTE_TIMEOUT", NULL);
    problem_free(&x);
}

/* The round trips are counted by the relay, and include those of opening the device. */
static void test_pipelining(void)
{
    struct problem x = create_problem(make_random_call(&GETRF, 0, 72, 72, 1));
    const int64_t before = hyla_count(HYLA_COUNT_DEVICE_TASKS);
    connect_through_relay("emu@there", "", "--delay 20");
    CHECK(!*solve_and_capture_stderr(&x));
    const int64_t tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS) - before,
                  round_trips = disconnect_server().round_trips;
    printf("LU: %d tasks in %d round trips\n", (int)tasks, (int)round_trips);
    CHECK(round_trips > 0 && round_trips < tasks / 4);
    problem_free(&x);
}

/* Updates are sent before they can merge, so the block columns themselves are wide. */
static void test_block_width(void)
{
    struct problem x = create_problem(make_random_call(&GETRF, 0, 4096, 4096, 1));
    set_setting("HYLA_NB", NULL);
    connect_through_relay("emu@there", "", "--delay 0");
    CHECK_EQUAL(run_problem(&x), 0);
    CHECK(hyla_block_width() >= 4096 / 16);
    disconnect_server();
    set_setting("HYLA_NB", "3");
    problem_free(&x);
}

static void test_server_limits(void)
{
    struct problem x = create_problem(make_random_call(&GETRF, 0, 60, 60, 1));
    struct hyla_device device = {0};
    connect_through_relay("auto@there", "--devices emu,emu --device-memory 32K", "--delay 0");
    capture_stderr();
    CHECK(hyla_start() == 2 && hyla_device(1, &device) == 0);
    CHECK(!*end_stderr_capture());
    CHECK(strcmp(device.name, "emu@there") == 0 && device.memory <= 32 << 10);
    hyla_release();
    const int64_t before = get_offload_count();
    CHECK(!*solve_and_capture_stderr(&x) && get_offload_count() == before + 1);
    CHECK(hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) <= 16 << 10);
    CHECK(hyla_malloc(HYLA_MEMORY_DEVICE, 8) == NULL);
    disconnect_server();

    connect_through_relay("emu@there", "--devices cuda:0", "--delay 0");
    capture_stderr();
    CHECK_EQUAL(hyla_start(), HYLA_ERROR_NO_DEVICE);
    CHECK(strstr(end_stderr_capture(), "emu@there cannot be used: it is not among the server's"));
    disconnect_server();
    problem_free(&x);
}

/* Data move between the two devices only by the server's peer copies. */
static void test_peer_copies(void)
{
    struct problem x = create_problem(make_random_call(&GETRF, 0, 24, 24, 1));
    connect_through_relay("emu@there,emu@there", "", "--delay 0");
    const int64_t uploaded_before = get_uploaded_bytes();
    CHECK(!*solve_and_capture_stderr(&x));
    CHECK_EQUAL(get_uploaded_bytes() - uploaded_before, sizeof(double[24][24]));
    disconnect_server();
    problem_free(&x);

    /* With a local and a remote device, the remote device gets a fraction of the work. */
    x = create_problem(make_random_call(&GETRF, 0, 48, 48, 1));
    const int exclusive_count = count_messages(&x, "emu@there"),
              shared_count = count_messages(&x, "emu,emu@there");
    CHECK(shared_count > exclusive_count / 8 && shared_count < exclusive_count);
    problem_free(&x);
}

#define DRAIN_WARNING "hyla: device emu@there has been asked back"

static void migrate_call(struct problem call, const char *devices, const char *cap)
{
    struct problem x = create_problem(call);
    set_setting("HYLA_DEVICE_MEMORY", cap);
    const int messages = count_messages(&x, devices);
    for (int part = 1; part <= 3; part++) {
        connect_through_relay(devices, "", "--delay 1 --sigterm %d", messages * part / 6);
        CHECK(is_one_line(solve_and_capture_stderr(&x), DRAIN_WARNING));
        CHECK_EQUAL(wait_for_session_end().status, 0);
        CHECK(!*solve_and_capture_stderr(&x));
    }
    set_setting("HYLA_DEVICE_MEMORY", NULL);
    problem_free(&x);
}

/* The factors are only on the devices, and the program is outside Hyla while they migrate. */
static void migrate_graph(const char *devices)
{
    enum { N = 12 };
    const struct hyla_matrix matrix = create_filled_matrix(N, N, 1, N + 1),
                             b = create_filled_matrix(N, 1, 2 * N, 2 * N);
    int ipiv[N];
    connect_through_relay(devices, "", "sh -c 'echo $$ >\"$0\"; exec \"$@\"' '%s.pid'", log_name);
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    CHECK(hgetrf(N, N, (double *)matrix.a, N, ipiv) == 0 && hyla_graph_wait(graph) == 0);
    CHECK(has_entries(matrix, 1, N + 1));

    char name[1024], text[32] = "";
    snprintf(name, sizeof name, "%s.pid", log_name);
    FILE *file = require_nonnull(fopen(name, "r"));
    capture_stderr();
    CHECK(fgets(text, sizeof text, file) && kill((pid_t)strtol(text, NULL, 10), SIGTERM) == 0);
    fclose(file);
    CHECK_EQUAL(wait_for_session_end().status, 0);
    CHECK_EQUAL(hgetrs('N', N, 1, (double *)matrix.a, N, ipiv, b.a, N), 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK(is_one_line(end_stderr_capture(), DRAIN_WARNING));
    for (int i = 0; i < N; i++)
        CHECK(fabs(*get_entry_pointer(b, i, 0) - 1) < 1e-14);
    hyla_free(matrix.a);
    hyla_free(b.a);
}

static void test_migration(void)
{
    const int64_t recoveries = hyla_count(HYLA_COUNT_RECOVERIES);
    migrate_call(make_random_call(&GESV, 0, 30, 30, 2), "emu@there", NULL);
    migrate_call(make_random_call(&SYEVD, 0, 20, 20, 2), "emu,emu@there", NULL);
    CHECK(hyla_count(HYLA_COUNT_RECOVERIES) > recoveries);
    migrate_call(make_random_call(&GEQRF, 0, 24, 24, 2), "emu@there", "3000");
    migrate_graph("emu@there");
    migrate_graph("emu,emu@there");
}

/* The numerical results are unspecified. Neither client nor server may crash, and the server's emu
   must not fail on any command that the validator has accepted. */
static void test_corrupted_messages(void)
{
    static const struct routine *const routines[] = {&GESV,  &GELS,  &SYEVD, &SYSV,
                                                     &GESDD, &POTRI, &GETRI};
    const int count = getenv("TEST_LONG") ? 4000 : SANITIZED ? 150 : 300;
    int rejection_counts[2] = {0};
    for (int seed = 1; seed <= count && !checks_failed; seed++) {
        struct problem x =
            create_problem(make_random_call(routines[seed % LENGTH(routines)], 0, 7, 7, 2));
        const bool is_upstream = seed % 3;
        connect_through_relay("emu@there", "", "--spoil-%s %d --among %d",
                              is_upstream ? "up" : "down", seed, is_upstream ? 120 : 60);
        capture_stderr();
        run_problem(&x);
        const int status = disconnect_server().status;
        const char *warning = end_stderr_capture();
        rejection_counts[is_upstream] +=
            strstr(warning, is_upstream ? "refused a command" : "what it should not") != NULL;
        if (!CHECK(WIFEXITED(status) && WEXITSTATUS(status) <= 1 && !strstr(warning, "Sanitizer") &&
                   !(is_upstream && strstr(warning, "has failed"))))
            fprintf(stderr, "  with seed %d: %s\n", seed, warning);
        problem_free(&x);
    }
    printf("of %d sessions, the client ended %d and the server %d\n", count, rejection_counts[0],
           rejection_counts[1]);
    CHECK(rejection_counts[0] > count / 20 && rejection_counts[1] > count / 20);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {{"cuts", test_disconnections},   {"stalls", test_stalls},
                 {"pipelining", test_pipelining}, {"slice", test_server_limits},
                 {"peers", test_peer_copies},     {"migration", test_migration},
                 {"width", test_block_width},     {"fuzz", test_corrupted_messages}};
    if (argc < 4)
        return EXIT_FAILURE;
    relay = argv[1];
    log_name = argv[2];
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "3");
    for (int i = 3; i < argc; i++) {
        int index = 0;
        while (index < LENGTH(CASES) && strcmp(argv[i], CASES[index].name) != 0)
            index++;
        if (index < LENGTH(CASES))
            CASES[index].run();
        else
            reject_unknown_case(argv[i]);
    }
    return check_status();
}
