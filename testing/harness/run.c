/* Runs one test case and prints its result. */
#include "testing/harness/harness.h"

#include "testing/common/program.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_EXACT_SIZE = 512, CASE_WIDTH = 100 };

static char repeat_line[4096];
static struct sigaction previous_actions[NSIG];

static void handle_fatal_signal(int signal_number)
{
    static const char NOTICE[] = "stopped by a signal\n";
    if (write(STDERR_FILENO, NOTICE, sizeof NOTICE - 1) > 0)
        (void)!write(STDERR_FILENO, repeat_line, strlen(repeat_line));
    sigaction(signal_number, &previous_actions[signal_number], NULL);
    raise(signal_number);
}

void report_fatal_signals(void)
{
    static const int FATAL[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGTERM, SIGINT};
    for (size_t i = 0; i < LENGTH(FATAL); i++)
        sigaction(FATAL[i], &(struct sigaction){.sa_handler = handle_fatal_signal},
                  &previous_actions[FATAL[i]]);
}

static void write_repeat_line(const struct harness *harness, const struct problem *p,
                              const struct case_spec *case_spec)
{
    FILE *line = fmemopen(repeat_line, sizeof repeat_line - 1, "w");
    if (!line)
        exit_with_error(EXIT_FAILURE, "out of memory");
    fprintf(line, "  repeat: %s ", harness->program);
    print_arguments(line, p, case_spec);
    fprintf(line, " --check %s", harness->check);
    if (harness->corrupt)
        fprintf(line, " --corrupt %s", harness->corrupt);
    fputc('\n', line);
    fclose(line);
}

static bool should_check_exactly(const struct harness *harness, const struct problem *p)
{
    if (strcmp(harness->check, "auto") != 0)
        return strcmp(harness->check, "exact") == 0;
    return max_i64(max_i64(p->m, p->n), max_i64(p->k, p->nrhs)) <= MAX_EXACT_SIZE;
}

static void report_case(struct harness *harness, const struct problem *p,
                        const struct case_spec *case_spec, int info, double residual)
{
    ++*(p->error_message ? &harness->failed : &harness->passed);
    if (harness->quiet && !p->error_message)
        return;
    int length = print_case(stdout, p, case_spec);
    printf("%*s %9.2e  %s", (int)max_i64(CASE_WIDTH - length, 0), "", residual,
           p->error_message ? "FAILED" : "passed");
    if (p->error_message)
        printf(": %s", p->error_message);
    if (info != p->expected_info)
        printf(" (info %d, not %d)", info, p->expected_info);
    printf("\n%s", p->error_message ? repeat_line : "");
    fflush(stdout);
}

bool run_case(struct harness *harness, const struct case_spec *case_spec)
{
    struct problem p;
    if (!problem_define(&p, case_spec))
        return false;
    write_repeat_line(harness, &p, case_spec);
    const char *memory = case_spec->value[AXIS_MEMORY];
    int device_count = apply_settings(case_spec);
    if (device_count == 0 && needs_device(memory))
        exit_with_error(EXIT_USAGE, "--memory %s needs a device, and none is in use", memory);

    p.guarded = true;
    p.exact = should_check_exactly(harness, &p);
    problem_prepare(&p);
    int info = p.expected_info;
    double residual = NAN;
    if (problem_stage_operands(&p, memory)) {
        if (strcmp(case_spec->value[AXIS_DEVICE_MEMORY], "auto") != 0)
            hyla_release();
        struct counters before = read_counters();
        info = problem_call(&p, strcmp(case_spec->value[AXIS_MODE], "graph") == 0);
        const char *placement_error = check_placement(&p, case_spec, device_count, before);
        problem_fetch_results(&p);
        if (harness->corrupt)
            corrupt_result(&p, harness->corrupt);
        residual = problem_check(&p, info);
        p.error_message = p.error_message ? p.error_message : placement_error;
    } else {
        p.error_message = "hyla_malloc could not hold the operands";
    }
    problem_unstage_operands(&p);
    report_case(harness, &p, case_spec, info, residual);
    return true;
}
