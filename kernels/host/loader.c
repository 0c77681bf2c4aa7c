#include "kernels/host/loader.h"

#include "kernels/base/thread.h"
#include "kernels/host/integer_width.h"

#include <link.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Each name selects the first of its files that can be opened. On Fedora and RHEL, libopenblas is
   the serial build. */
static const struct known {
    const char *name, *files[5];
} known[] = {
    {"openblas", {"libopenblasp.so.0", "libopenblaso.so.0", "libopenblas.so.0", "libopenblas.so"}},
    {"mkl", {"libmkl_rt.so.3", "libmkl_rt.so.2", "libmkl_rt.so.1", "libmkl_rt.so"}},
    {"flexiblas", {"libflexiblas.so.3"}},
    {"nvpl", {"libnvpl_lapack_lp64_gomp.so.0"}},
};

/* A library calls its own functions by name. If the program has an ILP64 library under those names,
   or a build of OpenBLAS, RTLD_DEEPBIND must isolate the two. It is not used otherwise, because it
   also bypasses the program's malloc, and the sanitizers do not allow it. */
static int get_dlopen_flags(void)
{
    const bool has_symbol_conflict =
        is_ilp64_library(RTLD_DEFAULT) || dlsym(RTLD_DEFAULT, "openblas_get_config");
    const bool sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace");
    return RTLD_LAZY | RTLD_LOCAL | (has_symbol_conflict && !sanitized ? RTLD_DEEPBIND : 0);
}

static void *open_library_by_name(const char *name)
{
    const int mode = get_dlopen_flags();
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcasecmp(name, known[i].name) != 0)
            continue;
        void *handle = NULL;
        for (const char *const *file = known[i].files; *file && !handle; file++)
            handle = dlopen(*file, mode);
        return handle;
    }
    return dlopen(name, mode);
}

/* As it loads, OpenBLAS starts a thread for each core of the affinity mask, and raises SIGINT if it
   cannot. */
static void *open_in_helper_scope(const char *name)
{
    cpu_set_t mask, single_core;
    CPU_ZERO(&single_core);
    CPU_SET(sched_getcpu(), &single_core);
    const bool is_restricted = sched_getaffinity(0, sizeof mask, &mask) == 0 &&
                               !can_start_threads(CPU_COUNT(&mask) - 1) &&
                               sched_setaffinity(0, sizeof single_core, &single_core) == 0;
    const struct inherited_state saved = begin_helper_scope("blas");
    void *handle = open_library_by_name(name);
    end_helper_scope(&saved);
    if (is_restricted)
        sched_setaffinity(0, sizeof mask, &mask);
    return handle;
}

/* MKL's default threading layer gives wrong results in a process that has GNU's OpenMP runtime. The
   layer can be chosen only before MKL's first call. */
static void match_mkl_threading(void *handle)
{
    enum { MKL_THREADING_GNU = 3 };
    int (*set_threading_layer)(int) = dlsym(handle, "MKL_Set_Threading_Layer");
    if (set_threading_layer && dlsym(RTLD_DEFAULT, "GOMP_parallel") &&
        !getenv("MKL_THREADING_LAYER"))
        set_threading_layer(MKL_THREADING_GNU);
}

static bool add_library(struct library_set *libraries, const char *name, char *reason, size_t size)
{
    const struct link_map *map = NULL;
    void *handle = open_in_helper_scope(name);
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) {
        snprintf(reason, size, "%s", dlerror());
        return false;
    }
    match_mkl_threading(handle);
    if (is_ilp64_library(handle)) {
        snprintf(reason, size, "%s has 64-bit integers, and Hyla needs 32", map->l_name);
        return false;
    }
    const size_t length = strlen(libraries->files);
    snprintf(libraries->files + length, sizeof libraries->files - length, "%s%s",
             length ? ", " : "", map->l_name);
    libraries->handles[libraries->count++] = handle;
    return true;
}

bool load_libraries(const char *choice, struct library_set *libraries, char *reason, size_t size)
{
    char list[sizeof libraries->files], *rest = NULL;
    snprintf(list, sizeof list, "%s", strcasecmp(choice, "auto") == 0 ? HOST_BLAS : choice);
    *libraries = (struct library_set){0};
    snprintf(reason, size, "HYLA_HOST_BLAS must name 1 to %d libraries", MAX_HOST_LIBRARIES);
    for (char *name = strtok_r(list, ",:", &rest); name; name = strtok_r(NULL, ",:", &rest)) {
        name += strspn(name, " ");
        if (!*name) /* dlopen would return the main program */
            continue;
        if (libraries->count == MAX_HOST_LIBRARIES || !add_library(libraries, name, reason, size))
            return false;
    }
    return libraries->count > 0;
}

void *find_symbol(const struct library_set *libraries, const char *name)
{
    void *address = NULL;
    for (int i = 0; i < libraries->count && !address; i++)
        address = dlsym(libraries->handles[i], name);
    return address;
}
