/* Runs a program as a child process, forwarding its signals and exit status so that the wrapper is
   nearly transparent. */
#ifndef SRC_CLI_PROGRAM_H
#define SRC_CLI_PROGRAM_H

#include <stdbool.h>

/* The exit statuses that the shell and env use. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

struct program_exit {
    bool has_started;
    int status;
    int signal; /* the signal that killed the program, or 0 */
};

/* Runs argv[0] and forwards signals to it until it exits. If the program started, all signals stay
   blocked afterwards, and every file descriptor except standard error is closed. */
struct program_exit run_program(char **argv);

/* Terminates this process with result.signal if that is not 0. Otherwise returns result.status. */
int propagate_exit(struct program_exit result);

/* Returns the most likely reason why the preloaded library intercepted no call of the program
   `name`. The result is a static phrase to print after the name. */
const char *explain_missing_interception(const char *name);

#endif
