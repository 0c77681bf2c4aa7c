#include "src/api/standard/loader.h"

#include "src/machine/origin.h"

#include <errno.h>
#include <hyla/control.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct interposer *_Atomic interposer;
static atomic_bool has_failed;
static atomic_int loading_count;

/* A child cannot use a library that was partly loaded at the time of the fork. */
static void disable_if_loading(void)
{
    if (loading_count > 0 && !interposer)
        has_failed = true;
}

/* The timeout is short, since the dynamic loader may be waiting for this fork. */
static void wait_for_loading(void)
{
    for (int milliseconds = 0; loading_count > 0 && milliseconds < 1000; milliseconds++)
        usleep(1000);
}

__attribute__((constructor)) static void register_fork_handlers(void)
{
    pthread_atfork(wait_for_loading, NULL, disable_if_loading);
}

static void disable_with_warning(const char *reason)
{
    if (!atomic_exchange(&has_failed, true))
        fprintf(stderr, "hyla: nothing will be offloaded: %s\n", reason);
}

static void warn_about_version(const char *loaded_version)
{
    char reason[128];
    snprintf(reason, sizeof reason, "libhyla %.32s and libhyla_lapack %s are of different versions",
             loaded_version, HYLA_VERSION);
    disable_with_warning(reason);
}

/* It takes no lock, for the reason given in target.c. */
__attribute__((noinline)) static void load_libhyla(void)
{
    const int saved_errno = errno;
    const char *marker = secure_getenv(MARKER_VARIABLE);
    if (marker)
        mkdir(marker, 0700);

    /* A program that also calls Hyla's h* names has loaded libhyla already. */
    char path[PATH_MAX];
    loading_count++;
    void *library = dlopen(HYLA_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = dlopen(get_sibling_path(&has_failed, HYLA_SONAME, path) ? path : HYLA_SONAME,
                         RTLD_LAZY);
    const struct interposer *found = library ? dlsym(library, "hyla_interposer") : NULL;
    if (!found)
        disable_with_warning(dlerror());
    else if (strcmp(found->version, HYLA_VERSION) != 0)
        warn_about_version(found->version);
    else
        interposer = found;
    loading_count--;
    errno = saved_errno;
}

const struct interposer *open_interposer(void)
{
    if (!interposer && !has_failed)
        load_libhyla();
    return interposer;
}
