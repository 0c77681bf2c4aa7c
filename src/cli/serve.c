/* hyla serve: exports this machine's devices to the client on standard input and output. */
#include "src/cli/commands.h"

#include <fcntl.h>
#include <hyla.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void print_serve_help(void)
{
    puts(
        "\n  --devices LIST         the only ones that the client may use (all)\n"
        "  --device-memory SIZE   the most that it may take on each (all)\n"
        "A client starts it, for a device such as cuda:0@HOST in HYLA_DEVICES. On SIGTERM it asks\n"
        "the client to move out, and ends when that has. A second SIGTERM ends it at once.");
}

int run_serve_command(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"devices", .has_arg = required_argument},
                                            {"device-memory", .has_arg = required_argument},
                                            {0}};
    static const char *const SETTINGS[] = {"HYLA_DEVICES", "HYLA_DEVICE_MEMORY"};
    /* Ignore the environment's values, which srun may have copied from the client. */
    hyla_set(SETTINGS[0], NULL);
    hyla_set(SETTINGS[1], NULL);
    struct flag_parser flags = {argc, argv, .options = OPTIONS};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_END;) {
        if (i == FLAGS_OPERAND)
            exit_with_usage_error("unexpected argument", flags.value);
        if (!*flags.value || strchr(flags.value, '@') || hyla_set(SETTINGS[i], flags.value) != 0)
            exit_with_usage_error(i == 0 ? "--devices takes devices of this machine, not"
                                         : "--device-memory takes a size such as 20G, not",
                                  flags.value);
    }
    if (isatty(STDIN_FILENO))
        exit_with_usage_error("a terminal is no client for", "serve");
    /* Output that a library prints must not reach the client. */
    const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        perror("hyla: serve");
        return EXIT_FAILURE;
    }
    return hyla_serve(STDIN_FILENO, output) ? EXIT_FAILURE : EXIT_SUCCESS;
}
