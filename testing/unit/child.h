/* Runs a function in a child process, for tests of the behavior at first use and at exit. */
#ifndef TESTING_UNIT_CHILD_H
#define TESTING_UNIT_CHILD_H

#include "testing/unit/check.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Waits for `child`, and returns whether it exited with status 0. */
static inline bool wait_for_child_success(pid_t child)
{
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Runs `body` in a child process, whose checks must pass. Returns the child's stdout and stderr, in
   a static buffer that the next call overwrites. */
static inline const char *run_in_child(void (*body)(void))
{
    static char output[8192];
    int pipe_ends[2];
    if (!CHECK(pipe(pipe_ends) == 0))
        return "";
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        dup2(pipe_ends[1], STDOUT_FILENO);
        dup2(pipe_ends[1], STDERR_FILENO);
        checks_failed = 0;
        body();
        exit(checks_failed > 0);
    }
    close(pipe_ends[1]);
    size_t length = 0;
    for (ssize_t bytes_read;
         (bytes_read = read(pipe_ends[0], output + length, sizeof output - 1 - length)) > 0;)
        length += (size_t)bytes_read;
    output[length] = '\0';
    close(pipe_ends[0]);
    if (!CHECK(wait_for_child_success(child)))
        fputs(output, stderr);
    return output;
}

#define CHECK_TEXT(actual, expected) check_text(actual, expected, __FILE__, __LINE__)

static inline bool check_text(const char *actual, const char *expected, const char *file, int line)
{
    const bool is_equal = strcmp(actual, expected) == 0;
    if (!is_equal)
        fprintf(stderr, "%s:%d: got\n%s\ninstead of\n%s\n", file, line, actual, expected);
    return record_check(is_equal);
}

#endif
