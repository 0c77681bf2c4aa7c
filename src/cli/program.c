#include "src/cli/program.h"

#include "kernels/base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_stop_signal(int signal_number)
{
    return signal_number == SIGTSTP || signal_number == SIGTTIN || signal_number == SIGTTOU;
}

/* The terminal sends these signals to the entire process group, so the child has received them
   already. */
static bool is_from_terminal(const siginfo_t *signal)
{
    const int signal_number = signal->si_signo;
    return signal->si_code == SI_KERNEL &&
           (signal_number == SIGINT || signal_number == SIGQUIT || signal_number == SIGWINCH ||
            is_stop_signal(signal_number));
}

static bool is_stopped(pid_t child)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)child, &change, WSTOPPED | WNOHANG) == 0 && change.si_pid == child;
}

/* Forwards signals until `child` exits, and returns its wait status. After a job control stop
   signal, this process stops once the child has. It does not stop if only the child was signalled,
   since nothing would continue it. */
static int supervise_child(pid_t child, const sigset_t *signals)
{
    int status = 0;
    for (bool is_stop_requested = false; waitpid(child, &status, WNOHANG) == 0;) {
        siginfo_t signal;
        if (is_stop_requested && is_stopped(child))
            raise(SIGSTOP);
        const int signal_number = sigwaitinfo(signals, &signal);
        is_stop_requested =
            is_stop_signal(signal_number) || (is_stop_requested && signal_number != SIGCONT);
        if (signal_number > 0 && signal_number != SIGCHLD && signal.si_pid != child &&
            !is_from_terminal(&signal))
            kill(child, signal_number);
    }
    return status;
}

/* Runs in the child. SIGKILL cannot be forwarded, so the kernel is asked to send it when the parent
   dies. */
static void exec_program(char **argv, pid_t parent, int error_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent)
        execvp(argv[0], argv);
    const int error = errno;
    _exit(write(error_fd, &error, sizeof error) > 0 ? EXIT_CANNOT_RUN : EXIT_FAILURE);
}

static struct program_exit report_start_failure(const char *name, int error)
{
    fprintf(stderr, "hyla: cannot run %s: %s\n", name, strerror(error));
    return (struct program_exit){.status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN};
}

struct program_exit run_program(char **argv)
{
    int error_pipe[2]; /* a successful exec closes the pipe, and a failed one writes errno to it */
    if (pipe2(error_pipe, O_CLOEXEC) != 0)
        return report_start_failure(argv[0], errno);
    sigset_t all_signals, saved_mask;
    struct sigaction saved_sigchld_action;
    sigfillset(&all_signals);
    sigprocmask(SIG_BLOCK, &all_signals, &saved_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &saved_sigchld_action);

    const pid_t parent = getpid(), child = fork();
    if (child == 0) {
        sigaction(SIGCHLD, &saved_sigchld_action, NULL);
        sigprocmask(SIG_SETMASK, &saved_mask, NULL);
        exec_program(argv, parent, error_pipe[1]);
    }
    int error = errno;
    close(error_pipe[1]);
    const bool failed = child < 0 || read(error_pipe[0], &error, sizeof error) > 0;
    close(error_pipe[0]);
    if (failed)
        return report_start_failure(argv[0], error);

    /* Close this process's copies, so that a pipe reaches end of file when the child closes it. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    close_nonstandard_descriptors();
    const int status = supervise_child(child, &all_signals);
    if (WIFSIGNALED(status))
        return (struct program_exit){true, 128 + WTERMSIG(status), WTERMSIG(status)};
    return (struct program_exit){true, WEXITSTATUS(status), 0};
}

int propagate_exit(struct program_exit result)
{
    if (result.signal) {
        sigset_t signal_set;
        sigemptyset(&signal_set);
        sigaddset(&signal_set, result.signal);
        prctl(PR_SET_DUMPABLE, 0); /* do not overwrite the child's core dump */
        signal(result.signal, SIG_DFL);
        raise(result.signal);
        sigprocmask(SIG_UNBLOCK, &signal_set, NULL);
    }
    return result.status;
}

/* Finds the file as execvp does. Returns a descriptor, or -1. */
static int open_program(const char *name)
{
    if (strchr(name, '/'))
        return open(name, O_RDONLY);
    for (const char *directories = getenv("PATH"); directories && *directories;) {
        char path[PATH_MAX];
        const int length = (int)strcspn(directories, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, directories, length ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return open(path, O_RDONLY);
        directories += length + (directories[length] == ':');
    }
    return -1;
}

/* Whether `file` is an ELF file without a program interpreter. */
static bool is_statically_linked(int file)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        const off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

const char *explain_missing_interception(const char *name)
{
    const char *reason = "called none of Hyla's routines, or has its BLAS built in, opens it by "
                         "handle, or clears LD_PRELOAD";
    struct stat status;
    const int file = open_program(name);
    if (file < 0)
        return reason;
    if (is_statically_linked(file))
        reason = "is statically linked; relink it with `pkg-config --libs hyla-lapack`";
    else if (fstat(file, &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)))
        reason = "is set-user-ID or set-group-ID, so the loader ignores LD_PRELOAD";
    close(file);
    return reason;
}
