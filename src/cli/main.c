/* The hyla program: finds the command and runs it. */
#include "src/cli/commands.h"
#include "src/cli/help.h"

#include <hyla.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name, *arguments, *summary;
    int (*run)(int argc, char **argv);
    void (*print_help)(void);
} commands[] = {
    {"info", "", "Shows the devices, the host's BLAS, and why any back end did not load.",
     run_info_command, NULL},
    {"run", " [FLAG...] PROGRAM [ARGUMENT...]",
     "Runs a program with its large BLAS and LAPACK calls offloaded.", run_program_command,
     print_run_help},
    {"tune", " [--seconds N]", "Measures this machine's kernels and transfers for the cost model.",
     run_tune_command, print_tune_help},
    {"burn", " [--seconds N] [--order N]", "Stress-tests every device with checked GEMM and LU.",
     run_burn_command, print_burn_help},
    {"serve", " [--devices LIST] [--device-memory SIZE]",
     "Serves this machine's GPUs to a program on another machine.", run_serve_command,
     print_serve_help},
};

#define COMMAND_COUNT (sizeof commands / sizeof *commands)

static void print_usage(FILE *file)
{
    fputs("usage: hyla COMMAND [--help]\n       hyla --help | --version\n\nCommands:\n", file);
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        fprintf(file, "  %-6s %s\n", commands[i].name, commands[i].summary);
    fputs("\nSettings come from the environment, or from the flags of `hyla run`.\n", file);
    print_settings_help(file, false);
}

static bool is_help_flag(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run_command(const struct command *command, int argc, char **argv)
{
    if (argc == 2 && is_help_flag(argv[1])) {
        printf("usage: hyla %s%s\n%s\n", command->name, command->arguments, command->summary);
        if (command->print_help)
            command->print_help();
        return EXIT_SUCCESS;
    }
    /* The library has already printed which setting is invalid. */
    return hyla_check_environment() != 0 ? EXIT_USAGE : command->run(argc, argv);
}

static int dispatch_command(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return run_command(&commands[i], argc - 1, argv + 1);

    if (!is_help_flag(argv[1]) && strcmp(argv[1], "--version") != 0)
        exit_with_usage_error(argv[1][0] == '-' ? "unknown option" : "unknown command", argv[1]);
    if (argc > 2)
        exit_with_usage_error("unexpected argument", argv[2]);
    if (is_help_flag(argv[1]))
        print_usage(stdout);
    else
        printf("hyla %s\n", hyla_version());
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const int status = dispatch_command(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("hyla: cannot write the output");
    return EXIT_FAILURE;
}
