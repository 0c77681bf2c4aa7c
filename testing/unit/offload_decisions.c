/* By default, the offload decision is a function of the sequence of calls. For a call that returns
   eigenvectors or singular vectors, it is a function of that call only. Each sequence runs in its
   own process, and the calls are dry runs. */
#include "testing/unit/child.h"
#include "testing/unit/runtime.h"

#include <sys/utsname.h>

enum { REPETITIONS = 10, MAX_CALLS = 100000 };

static void write_profile_section(FILE *file, const char *heading, int gflops, int latency_us)
{
    static const char *const FAMILIES[] = {"gemm",  "syrk",  "trsm", "swap",
                                           "getrf", "potrf", "geqrf"};
    fprintf(file,
            "%s\n  launch 1 us\n  latency %d us\n  link 40 GB/s\n  duplex 60 GB/s\n"
            "  memory %d GB/s\n  crowding 1 times\n  fatigue 1 times\n",
            heading, latency_us, gflops / 2);
    for (const char *type = "sdcz"; *type; type++)
        for (int i = 0; i < LENGTH(FAMILIES); i++)
            fprintf(file, "  %c %s 0 us 1000 GB/s %d GFLOP/s\n", *type, FAMILIES[i], gflops);
}

/* A profile applies only to the CPU model that it names. */
static void format_host_heading(char *heading, size_t size)
{
    struct utsname system;
    char line[256];
    CHECK_EQUAL(uname(&system), 0);
    snprintf(heading, size, "host 1 threads %s", system.machine);
    FILE *cpuinfo = require_nonnull(fopen("/proc/cpuinfo", "r"));
    while (fgets(line, sizeof line, cpuinfo) && *line != '\n')
        if (strncmp(line, "model name", strlen("model name")) == 0)
            snprintf(heading, size, "host 1 threads%.*s", (int)strcspn(strchr(line, ':') + 1, "\n"),
                     strchr(line, ':') + 1);
    fclose(cpuinfo);
}

/* Makes emu appear as fast as a GPU. */
static void install_profile(void)
{
    char heading[320], path[64];
    const int descriptor = memfd_create("profile", 0);
    FILE *file = require_nonnull(fdopen(dup(descriptor), "w"));
    format_host_heading(heading, sizeof heading);
    fputs("Hyla profile 1\n", file);
    write_profile_section(file, heading, 30, 50);
    write_profile_section(file, "emu 2048 MiB Emulated device", 30000, 5);
    fputs("end\n", file);
    fclose(file);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    setenv("HYLA_PROFILE", path, 1);
}

static useconds_t pause_microseconds;

static void print_first_offloaded_product(void)
{
    enum { N = 1000 };
    double a = 0;
    int call_index = 0;
    hyla_dry_run(1);
    while (call_index < MAX_CALLS && hdgemm('N', 'N', N, N, N, 1, &a, N, &a, N, 0, &a, N) == 0) {
        call_index++;
        if (pause_microseconds > 0)
            usleep(pause_microseconds);
    }
    CHECK(call_index > 0 && call_index < MAX_CALLS);
    printf("%d", call_index);
}

static void test_timing_changes_no_decision(void)
{
    char *expected = require_nonnull(strdup(run_in_child(print_first_offloaded_product)));
    pause_microseconds = 5000;
    CHECK_TEXT(run_in_child(print_first_offloaded_product), expected);
    free(expected);
}

/* Prints one digit for each routine and order, and checks that repetitions agree. */
static void print_vector_decisions(void)
{
    double a = 0;
    hyla_dry_run(1);
    for (int64_t n = 100; n < 3000; n += n / 8) {
        int syevd_count = 0, gesdd_count = 0;
        for (int i = 0; i < REPETITIONS; i++) {
            syevd_count += hdsyevd('V', 'L', n, &a, n, &a);
            gesdd_count += hdgesdd('S', n, n, &a, n, &a, &a, n, &a, n);
        }
        CHECK(syevd_count % REPETITIONS == 0 && gesdd_count % REPETITIONS == 0);
        printf("%d%d", syevd_count / REPETITIONS, gesdd_count / REPETITIONS);
    }
}

static void print_vector_decisions_after_start(void)
{
    CHECK_EQUAL(hyla_start(), 1);
    print_vector_decisions();
}

static void test_equal_decisions(void (*print_expected)(void), void (*print_actual)(void))
{
    char *expected = require_nonnull(strdup(run_in_child(print_expected)));
    CHECK(strstr(expected, "00") && strstr(expected, "11"));
    CHECK_TEXT(run_in_child(print_actual), expected);
    free(expected);
}

static void print_vector_decisions_as_rank(const char *local_rank_count)
{
    setenv("OMPI_COMM_WORLD_RANK", "0", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", "0", 1);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", local_rank_count, 1);
    print_vector_decisions();
}

static void print_vector_decisions_with_all_cores(void)
{
    print_vector_decisions_as_rank("1");
}

static void print_vector_decisions_with_one_core(void)
{
    print_vector_decisions_as_rank("4096");
}

int main(void)
{
    setenv("HYLA_DEVICES", "emu", 1);
    install_profile();
    test_timing_changes_no_decision();
    test_equal_decisions(print_vector_decisions, print_vector_decisions_after_start);
    test_equal_decisions(print_vector_decisions_with_all_cores,
                         print_vector_decisions_with_one_core);
    return check_status();
}
