/* The commands of the hyla program. Each gets argv starting at the command's name, and returns the
   exit status. */
#ifndef SRC_CLI_COMMANDS_H
#define SRC_CLI_COMMANDS_H

#include "src/cli/flags.h"

int run_burn_command(int argc, char **argv);
int run_info_command(int argc, char **argv);
int run_program_command(int argc, char **argv);
int run_serve_command(int argc, char **argv);
int run_tune_command(int argc, char **argv);

/* Print the part of a command's help that follows its usage line and summary. */
void print_burn_help(void);
void print_run_help(void);
void print_serve_help(void);
void print_tune_help(void);

#endif
