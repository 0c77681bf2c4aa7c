/* hyla tune: measures the machine, for the cost model. */
#include "src/cli/commands.h"

#include <hyla.h>
#include <stdio.h>
#include <stdlib.h>

void print_tune_help(void)
{
    puts("\n  --seconds N   about the longest that it may take (45); less gives rougher rates\n"
         "Run it on an idle machine. HYLA_DEVICES chooses the devices, and HYLA_PROFILE the file.");
}

static void print_progress(const char *line, void *unused)
{
    (void)unused;
    puts(line);
    fflush(stdout);
}

int run_tune_command(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"seconds", .has_arg = required_argument}, {0}};
    struct flag_parser flags = {argc, argv, .options = OPTIONS};
    double seconds = 45;
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_END;) {
        char *end;
        if (i == FLAGS_OPERAND)
            exit_with_usage_error("unexpected argument", flags.value);
        seconds = strtod(flags.value, &end);
        if (*end || !(seconds > 0))
            exit_with_usage_error("--seconds takes a positive number, not", flags.value);
    }
    const int error = hyla_tune(seconds, print_progress, NULL);
    if (error)
        fprintf(stderr, "hyla: no profile was stored\n");
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
