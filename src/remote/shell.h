/* Starts `hyla serve` on another machine. */
#ifndef SRC_REMOTE_SHELL_H
#define SRC_REMOTE_SHELL_H

/* The shell's last line on standard error is this prefix followed by the exit status. */
#define SHELL_EXIT_PREFIX "hyla: the remote shell has ended with status "

struct shell {
    int socket;    /* connected to the shell's standard input and output */
    int stderr_fd; /* reads the shell's standard error */
};

/* Runs `command host hyla serve` with sh, where `command` is shell text from the user and `host` is
   a single argument. The shell inherits none of the program's file descriptors. The caller closes
   both descriptors of `shell`, also on failure. Returns 0 or an errno value. */
int shell_start(const char *command, const char *host, struct shell *shell);

#endif
