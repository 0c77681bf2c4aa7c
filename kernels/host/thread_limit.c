#include "kernels/host/thread_limit.h"

#include "kernels/base/active_calls.h"
#include "kernels/base/cores.h"
#include "kernels/base/list.h"
#include "kernels/base/thread.h"
#include "kernels/block.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>

enum { MAX_PROGRAM_LIBRARIES = 16 };

/* The setter is NULL for a library that Hyla never sets. */
static const struct {
    const char *getter, *setter;
} THREAD_FUNCTIONS[] = {
    {"openblas_get_num_threads", "openblas_set_num_threads"},
    {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"},
    {"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
    {"nvpl_blas_get_max_threads", "nvpl_blas_set_num_threads"},
    {"bli_thread_get_num_threads", NULL},
    {"openblas_get_num_threads64_", NULL},
    {"scipy_openblas_get_num_threads", NULL},
    {"scipy_openblas_get_num_threads64_", NULL},
};

enum { THREAD_FUNCTION_COUNT = sizeof THREAD_FUNCTIONS / sizeof *THREAD_FUNCTIONS };

atomic_int requested_thread_count;

/* Filled from index 0, and never emptied. */
static thread_count_getter *_Atomic program_getters[MAX_PROGRAM_LIBRARIES];

/* Hyla's host library, if it is threaded and is not one of the program's. */
static struct {
    thread_count_getter *_Atomic get_count; /* stored last */
    void (*set_count)(int);
    int initial_count;
    atomic_int applied_limit; /* INT_MAX while the library has its own setting */
    atomic_int applied_count; /* the result of get_count after applying applied_limit */
} private_library;

static atomic_int environment_limit = INT_MAX;

/* A serial OpenBLAS reports one thread, which the program has not asked for. */
static bool is_serial_openblas(int (*get_parallel)(void))
{
    return get_parallel && get_parallel() == 0;
}

static void add_program_getter(thread_count_getter *getter)
{
    for (int i = 0; i < MAX_PROGRAM_LIBRARIES; i++) {
        thread_count_getter *existing = NULL;
        if (atomic_compare_exchange_strong(&program_getters[i], &existing, getter) ||
            existing == getter)
            return;
    }
}

static bool is_program_getter(thread_count_getter *getter)
{
    for (int i = 0; i < MAX_PROGRAM_LIBRARIES; i++)
        if (program_getters[i] == getter)
            return true;
    return false;
}

/* The handle stays open if its getter is kept. */
static void add_program_library(const char *path)
{
    void *handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return;
    thread_count_getter *getter = NULL;
    for (int i = 0; i < THREAD_FUNCTION_COUNT && !getter; i++)
        getter = dlsym(handle, THREAD_FUNCTIONS[i].getter);
    if (getter && getter != private_library.get_count &&
        !is_serial_openblas(dlsym(handle, "openblas_get_parallel")))
        add_program_getter(getter);
    else
        dlclose(handle);
}

typedef LIST(char *) path_list;

/* dlopen must not be called while dl_iterate_phdr holds its lock. */
static int collect_blas_path(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    path_list *paths = context;
    const char *name = basename(object->dlpi_name);
    const bool is_blas = strstr(name, "blas") || strstr(name, "blis") || strstr(name, "mkl_rt") ||
                         strstr(name, "mkl_intel_lp64") || strstr(name, "mkl_gf_lp64");
    char *path = is_blas ? strdup(object->dlpi_name) : NULL;
    if (path && !LIST_ADD(*paths, path))
        free(path);
    return 0;
}

/* OMP_NUM_THREADS may be a list, whose first number is for the outermost level. */
static int read_environment_limit(void)
{
    static const char *const VARIABLES[] = {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                            "OMP_NUM_THREADS"};
    for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++) {
        const char *text = getenv(VARIABLES[i]);
        const long count = text ? strtol(text, NULL, 10) : 0;
        if (count > 0)
            return (int)min64(count, INT_MAX);
    }
    return INT_MAX;
}

void find_program_blas_libraries(void)
{
    path_list paths = {0};
    dl_iterate_phdr(collect_blas_path, &paths);
    for (int64_t i = 0; i < paths.count; i++) {
        add_program_library(paths.items[i]);
        free(paths.items[i]);
    }
    LIST_FREE(paths);
    dlerror(); /* clears the failed lookups, which the program would otherwise see */
    environment_limit = read_environment_limit();
}

thread_count_getter *register_host_library(const struct library_set *libraries)
{
    for (int i = 0; i < THREAD_FUNCTION_COUNT; i++) {
        thread_count_getter *getter = find_symbol(libraries, THREAD_FUNCTIONS[i].getter);
        if (!getter)
            continue;
        if (!is_program_getter(getter) &&
            !is_serial_openblas(find_symbol(libraries, "openblas_get_parallel"))) {
            const char *setter = THREAD_FUNCTIONS[i].setter;
            private_library.set_count = setter ? find_symbol(libraries, setter) : NULL;
            private_library.initial_count = getter();
            private_library.applied_limit = INT_MAX;
            private_library.get_count = getter;
        }
        return getter;
    }
    return NULL;
}

/* BLIS returns -1 if no count has been set. */
static int query_limit(thread_count_getter *getter)
{
    const int count = getter();
    return count > 0 ? count : INT_MAX;
}

/* Returns HYLA_NUM_THREADS, or else the minimum thread count of the program's libraries, or
   INT_MAX. */
static int get_program_limit(void)
{
    const int requested = requested_thread_count;
    if (requested > 0)
        return requested;
    int limit = INT_MAX;
    for (int i = 0; i < MAX_PROGRAM_LIBRARIES && program_getters[i]; i++)
        limit = (int)min64(limit, query_limit(program_getters[i]));
    return limit;
}

/* A program with no BLAS of its own can still set Hyla's, as threadpoolctl does. */
int get_compute_thread_limit(void)
{
    const int limit = get_program_limit();
    if (limit < INT_MAX)
        return limit;
    thread_count_getter *getter = private_library.get_count;
    return getter ? query_limit(getter) : environment_limit;
}

int get_copy_thread_limit(void)
{
    const int requested = requested_thread_count;
    return requested > 0 ? requested : INT_MAX;
}

/* OpenBLAS starts the threads that it lacks, and raises SIGINT if it cannot. */
static void apply_limit(int limit)
{
    const int error = errno;
    begin_active_call();
    const int count =
        limit == INT_MAX ? private_library.initial_count : (int)min64(limit, count_cores());
    if (count <= private_library.initial_count || can_start_threads(count - 1)) {
        const struct inherited_state saved = begin_helper_scope("blas");
        private_library.set_count(count);
        end_helper_scope(&saved);
    }
    private_library.applied_count = private_library.get_count();
    private_library.applied_limit = limit;
    end_active_call();
    errno = error;
}

/* threadpoolctl also sets the private library, and may restore an outdated count. */
void limit_host_library_threads(void)
{
    if (!private_library.get_count || !private_library.set_count)
        return;
    const int limit = get_program_limit();
    if (limit != private_library.applied_limit ||
        (limit < INT_MAX && private_library.get_count() != private_library.applied_count))
        apply_limit(limit);
}
