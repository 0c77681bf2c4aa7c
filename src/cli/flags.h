/* A wrapper of getopt_long for hyla and its test and timing programs. A usage error prints one line
   on standard error and exits with EXIT_USAGE. */
#ifndef SRC_CLI_FLAGS_H
#define SRC_CLI_FLAGS_H

#include <getopt.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2 };
enum { FLAGS_END = -1, FLAGS_OPERAND = -2 };

struct flag_parser {
    int argc;
    char **argv;
    const struct option *options; /* only `name` and `has_arg`; ends with a null name */
    bool allows_single_dash;      /* -NB is an option too */

    const char *value; /* the last option's argument, or the last operand */
    int next_index;    /* in argv; initially 0 */
    bool only_operands;
};

/* Returns the next option's index in parser->options, FLAGS_OPERAND or FLAGS_END. Exits on a usage
   error. Abbreviations are rejected, so that a new option breaks no script. Not thread-safe. */
int parse_next_flag(struct flag_parser *parser);

/* Prints "MESSAGE 'ARGUMENT'" on standard error, and exits with EXIT_USAGE. */
_Noreturn void exit_with_usage_error(const char *message, const char *argument);

#endif
