#include "kernels/base/thread.h"

#include "kernels/base/binding.h"
#include "kernels/base/cores.h"
#include "kernels/base/signals.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local bool is_helper;

/* Inside a helper scope, one of the program's threads temporarily has a helper's name. */
static atomic_uint scopes_begun, scopes_ended;

bool is_helper_thread(void)
{
    return is_helper;
}

void set_running_user_code(bool is_running)
{
    static _Thread_local char name[16];
    static _Thread_local int depth;
    if (!is_helper || (is_running ? depth++ : --depth) > 0)
        return;
    if (is_running)
        pthread_getname_np(pthread_self(), name, sizeof name);
    pthread_setname_np(pthread_self(), is_running ? "task" : name);
}

/* Whether the thread has ended, or has a helper's name. NVIDIA's driver renames its threads. */
static bool is_helper_or_zombie(const char *thread)
{
    char path[320], line[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const char *name = fgets(line, sizeof line, file) ? strchr(line, '(') : NULL;
    fclose(file);
    return name && (strstr(name, ") Z ") || strncmp(name, "(hyla:", 6) == 0 ||
                    strncmp(name, "(cuda-EvtHandlr)", 16) == 0 || strncmp(name, "(cuda0", 6) == 0);
}

static bool has_only_helper_threads(void)
{
    const unsigned ended = scopes_ended;
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return false;
    bool only_helpers = true;
    for (const struct dirent *entry; only_helpers && (entry = readdir(threads));)
        only_helpers = entry->d_name[0] == '.' || is_helper_or_zombie(entry->d_name);
    closedir(threads);
    return only_helpers && scopes_begun == ended;
}

/* A process exits with its last thread, but few libraries can be told to stop their threads. This
   function checks twice, because a listing can miss a thread while another is exiting. */
static void *exit_after_program(void *unused)
{
    for (int confirmations = 0; confirmations < 2; usleep(confirmations ? 1000 : 100000))
        confirmations = has_only_helper_threads() ? confirmations + 1 : 0;
    exit(EXIT_SUCCESS);
    return unused;
}

/* The program's last thread cannot exit before a thread that has created helpers exits. */
static void on_creator_thread_exit(void *unused)
{
    static _Atomic pid_t watched_pid;
    if (atomic_exchange(&watched_pid, getpid()) != getpid())
        thread_start_detached("watch", exit_after_program, unused);
}

static pthread_key_t creator_key;
static bool has_key;

static void create_creator_key(void)
{
    has_key = pthread_key_create(&creator_key, on_creator_thread_exit) == 0;
}

struct inherited_state begin_helper_scope(const char *role)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct inherited_state saved = {0};
    char name[sizeof saved.name];
    sigset_t blocked;
    fill_asynchronous_signals(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved.mask);
    fegetenv(&saved.environment);
    fesetenv(FE_DFL_ENV);
    pthread_getname_np(pthread_self(), saved.name, sizeof saved.name);
    snprintf(name, sizeof name, "hyla:%s", role);
    scopes_begun++;
    pthread_setname_np(pthread_self(), name);
    pthread_once(&once, create_creator_key);
    if (has_key && !is_helper)
        pthread_setspecific(creator_key, &creator_key);
    return saved;
}

void end_helper_scope(const struct inherited_state *saved)
{
    pthread_setname_np(pthread_self(), saved->name);
    scopes_ended++;
    fesetenv(&saved->environment);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

struct thread_entry {
    void *(*body)(void *);
    void *argument;
};

static void *run_helper(void *argument)
{
    const struct thread_entry entry = *(struct thread_entry *)argument;
    free(argument);
    is_helper = true;
    binding_apply_to_thread();
    return entry.body(entry.argument);
}

/* The creator's affinity is not inherited, since OpenMP may have bound the creator to one core. */
bool thread_start(pthread_t *thread, const char *role, void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    struct thread_entry *entry = malloc(sizeof *entry);
    if (!entry || pthread_attr_init(&attributes) != 0) {
        free(entry);
        return false;
    }
    *entry = (struct thread_entry){body, argument};
    cpu_set_t cores;
    if (get_process_affinity(&cores))
        pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    const struct inherited_state saved = begin_helper_scope(role);
    const bool started = pthread_create(thread, &attributes, run_helper, entry) == 0;
    end_helper_scope(&saved);
    pthread_attr_destroy(&attributes);
    if (!started)
        free(entry);
    return started;
}

bool thread_start_detached(const char *role, void *(*body)(void *), void *argument)
{
    pthread_t thread;
    return thread_start(&thread, role, body, argument) && pthread_detach(thread) == 0;
}

/* Each thread starts the next, so that all exist at once. */
static void *start_thread_chain(void *remaining)
{
    pthread_t next;
    if (--*(int *)remaining > 0 && thread_start(&next, "probe", start_thread_chain, remaining))
        pthread_join(next, NULL);
    return NULL;
}

bool can_start_threads(int count)
{
    int remaining = count + 1;
    start_thread_chain(&remaining);
    return remaining <= 0;
}
