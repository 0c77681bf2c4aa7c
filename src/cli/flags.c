#include "src/cli/flags.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void exit_with_usage_error(const char *message, const char *argument)
{
    fprintf(stderr, "%s: %s '%s'; try %s --help\n", program_invocation_short_name, message,
            argument, program_invocation_short_name);
    exit(EXIT_USAGE);
}

static bool is_full_option_name(const struct option *options, const char *argument)
{
    argument += argument[1] == '-' ? 2 : 1;
    const size_t length = strcspn(argument, "=");
    for (; options->name; options++)
        if (strlen(options->name) == length && strncmp(options->name, argument, length) == 0)
            return true;
    return false;
}

int parse_next_flag(struct flag_parser *parser)
{
    if (!parser->only_operands) {
        const int argument_index = parser->next_index ? parser->next_index : 1;
        int index = FLAGS_OPERAND;
        optind = parser->next_index; /* 0 reinitializes getopt */
        const int result = (parser->allows_single_dash ? getopt_long_only : getopt_long)(
            parser->argc, parser->argv, "-:", parser->options, &index);
        parser->next_index = optind;
        parser->value = optarg;
        parser->only_operands = result == -1;
        if (result == 1)
            return FLAGS_OPERAND;
        if (result != -1) {
            const char *argument = parser->argv[argument_index];
            if (!is_full_option_name(parser->options, argument) ||
                (!parser->allows_single_dash && argument[1] != '-'))
                exit_with_usage_error("unknown option", argument);
            if (result != 0)
                exit_with_usage_error(
                    result == ':' ? "a value must follow" : "no value is taken by", argument);
            return index;
        }
    }
    if (parser->next_index >= parser->argc)
        return FLAGS_END;
    parser->value = parser->argv[parser->next_index++];
    return FLAGS_OPERAND;
}
