/* hyla burn: a checked stress test on all devices concurrently. Each device runs in a separate
   process, so that a crash or a hang is attributed to its device, as an incorrect result is. */
#include "src/cli/commands.h"
#include "testing/burn/device.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_DEVICES = 32, DEFAULT_SECONDS = 60, GRACE_SECONDS = 600, MAX_OPTION_VALUE = 1000000 };

/* Mapped as shared memory between the parent and the child processes. */
struct shared_state {
    int count; /* the number of devices, or a negative error code */
    struct burn burns[MAX_DEVICES];
};

void print_burn_help(void)
{
    printf("\n  --seconds N   how long to run (%d)\n"
           "  --order N     of the matrices; by default a round takes about a quarter of a second\n"
           "Exits with 1, and names the device, if one gives a wrong result or fails.\n",
           DEFAULT_SECONDS);
}

static void parse_arguments(int argc, char **argv, struct burn *request)
{
    enum { SECONDS, ORDER, COUNT };
    static const struct option OPTIONS[COUNT + 1] = {
        [SECONDS] = {"seconds", .has_arg = required_argument},
        [ORDER] = {"order", .has_arg = required_argument}};
    struct flag_parser flags = {argc, argv, .options = OPTIONS};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_END;) {
        if (i == FLAGS_OPERAND)
            exit_with_usage_error("unexpected argument", flags.value);
        const bool is_order = i == ORDER;
        char *end;
        const long value = strtol(flags.value, &end, 10);
        if (end == flags.value || *end || value < is_order || value > MAX_OPTION_VALUE)
            exit_with_usage_error(is_order ? "--order takes a whole number from 1 to 1000000, not"
                                           : "--seconds takes a whole number up to 1000000, not",
                                  flags.value);
        if (is_order)
            request->order = value;
        else
            request->duration = (double)value;
    }
}

static void find_devices(struct shared_state *shared_state, int unused)
{
    (void)unused;
    shared_state->count = hyla_start();
    for (int i = 0; i < shared_state->count; i++) {
        hyla_device(i, &shared_state->burns[i].device);
        hyla_device_name(i, shared_state->burns[i].name, sizeof shared_state->burns[i].name);
    }
}

static void run_device_child(struct shared_state *shared_state, int index)
{
    /* HYLA_EMU_FAIL applies to the first emu device, and in a child process every emu device is the
       first. */
    for (int i = 0; i < index; i++)
        if (strcmp(shared_state->burns[i].name, "emu") == 0)
            hyla_set("HYLA_EMU_FAIL", NULL);
    burn_device(&shared_state->burns[index]);
}

/* A child cannot use devices that its parent has opened, so this process opens none. */
static pid_t start_child(void (*body)(struct shared_state *shared_state, int index),
                         struct shared_state *shared_state, int index)
{
    fflush(stdout);
    const pid_t child = fork();
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm((unsigned)shared_state->burns[index].duration + GRACE_SECONDS);
    body(shared_state, index);
    _exit(EXIT_SUCCESS);
}

/* Returns NULL if the child exited successfully, or else an error message. */
static const char *wait_for_child(pid_t child)
{
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return "its process could not be started";
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM ? "it did not finish" : strsignal(WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ? NULL : "its process failed";
}

static void print_number(double value)
{
    if (isnan(value))
        printf(" %9s", "-");
    else
        printf(" %9.*f", value < 10 ? 2 : 0, value);
}

static bool report_device(const struct burn *burn, int index, const char *process_error)
{
    const int64_t failure_count = burn->failed_products + burn->failed_solves;
    const char *error_message = process_error   ? process_error
                                : failure_count ? "it gave wrong results"
                                : burn->error   ? hyla_strerror(burn->error)
                                                : NULL;
    printf("%2d %-10s %6" PRId64 " %7" PRId64, index, burn->name, burn->order, burn->rounds);
    print_number(burn->gflops);
    print_number(burn->watts);
    printf(" %10" PRId64 " %8" PRId64 "  %s  %s\n", burn->failed_products, burn->failed_solves,
           error_message ? "FAILED" : "passed", burn->device.model);
    fflush(stdout);
    if (error_message)
        fprintf(stderr, "hyla: device %d, %s, failed: %s\n", index, burn->name, error_message);
    return !error_message;
}

static int burn_all_devices(struct shared_state *shared_state)
{
    const char *process_error = wait_for_child(start_child(find_devices, shared_state, 0));
    if (process_error || shared_state->count <= 0) {
        fprintf(stderr, "hyla: nothing to burn: %s; `hyla info` says more\n",
                process_error ? process_error
                              : hyla_strerror(shared_state->count ? shared_state->count
                                                                  : HYLA_ERROR_NO_DEVICE));
        return EXIT_FAILURE;
    }
    printf("Checked GEMM and LU in double precision, for %.0f s\n", shared_state->burns->duration);
    pid_t children[MAX_DEVICES];
    const int count = shared_state->count;
    for (int i = 0; i < count; i++)
        children[i] = start_child(run_device_child, shared_state, i);
    puts("   Device      Order  Rounds   GFLOP/s     Watts Wrong GEMM Wrong LU");
    fflush(stdout);
    bool passed = true;
    for (int i = 0; i < count; i++) {
        process_error = wait_for_child(children[i]);
        passed &= report_device(&shared_state->burns[i], i, process_error);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_burn_command(int argc, char **argv)
{
    struct burn request = {.duration = DEFAULT_SECONDS, .gflops = NAN, .watts = NAN};
    parse_arguments(argc, argv, &request);
    struct shared_state *shared_state =
        mmap(NULL, sizeof *shared_state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared_state == MAP_FAILED) {
        fprintf(stderr, "hyla: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    for (int i = 0; i < MAX_DEVICES; i++)
        shared_state->burns[i] = request;
    /* if SIGCHLD were ignored, waitpid could not return the exit statuses */
    signal(SIGCHLD, SIG_DFL);
    const int status = burn_all_devices(shared_state);
    munmap(shared_state, sizeof *shared_state);
    return status;
}
