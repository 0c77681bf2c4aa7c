#include "src/remote/shell.h"

#include "kernels/base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The command runs in the background, so that the program has no child process of Hyla's to reap,
   and keeps its remote devices after Ctrl-C. */
static const char SCRIPT[] = "exec 3<&0; { (eval \"$0\"' \"$@\"') <&3 3<&-; "
                             "echo \"" SHELL_EXIT_PREFIX "$?\" >&2; } &";

static int spawn_shell(const char *command, const char *host, int socket, int stderr_fd)
{
    posix_spawn_file_actions_t file_actions;
    posix_spawnattr_t attributes;
    sigset_t empty_mask, default_signals;
    sigemptyset(&empty_mask);
    sigemptyset(&default_signals);
    sigaddset(&default_signals, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &empty_mask);
    posix_spawnattr_setsigdefault(&attributes, &default_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&file_actions);
    const char *const arguments[] = {"sh", "-c", SCRIPT, command, host, "hyla", "serve", NULL};
    pid_t child = 0;
    int error = posix_spawn_file_actions_adddup2(&file_actions, socket, STDIN_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&file_actions, socket, STDOUT_FILENO);
    error =
        error ? error : posix_spawn_file_actions_adddup2(&file_actions, stderr_fd, STDERR_FILENO);
    /* An inherited descriptor, such as popen's pipe, would stay open after the program closes
       it. */
    error = error ? error : add_nonstandard_close_actions(&file_actions);
    error = error ? error
                  : posix_spawn(&child, "/bin/sh", &file_actions, &attributes,
                                (char *const *)arguments, environ);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&file_actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int shell_start(const char *command, const char *host, struct shell *shell)
{
    int sockets[2] = {-1, -1}, stderr_pipe[2] = {-1, -1};
    const int error =
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) || pipe2(stderr_pipe, O_CLOEXEC)
            ? errno
            : spawn_shell(command, host, sockets[1], stderr_pipe[1]);
    close(sockets[1]);
    close(stderr_pipe[1]);
    *shell = (struct shell){sockets[0], stderr_pipe[0]};
    return error;
}
