/* Regardless of its configuration, starpu_init calibrates the machine unless it finds the results
   on disk: it opens every OpenCL GPU, resets every CUDA GPU, and times each pair of NUMA nodes. It
   aborts on any GPU, file or thread error. So STARTUP_IMPORTS replace its imports during startup
   with stubs that cannot fail, and that present a few cores, no GPUs, and in-memory files. Hyla
   creates the worker threads beforehand.

   StarPU also aborts if an allocation fails. So ALLOCATOR_IMPORTS permanently replace its allocator
   with one that frees a memory reserve and retries. */
#include "dag/runtime/starpu/workarounds.h"

#include "dag/runtime/starpu/imports.h"
#include "dag/runtime/starpu/workers.h"
#include "kernels/base/thread.h"
#include "kernels/host/thread_pool.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_WORKER_COUNT = 3, MAX_FILE_COUNT = 8, FILE_BYTES = 1 << 20, MAX_HOME_LENGTH = 128 };

/* StarPU includes the host name in the name of each calibration file. */
#define HOST_NAME "hyla-in-memory"

static struct starpu_driver drivers[MAX_WORKER_COUNT];
static int worker_count;
static sem_t start_semaphore;
static bool is_started;
static bool is_getenv_replaced; /* StarPU has called get_private_variable */

static FILE *null_stream;
static struct file {
    int descriptor;
    char suffix[32]; /* what follows HOST_NAME; empty until StarPU makes the file */
} files[MAX_FILE_COUNT];

/* RESERVE_BYTES is small enough to come from malloc's heap, where small allocations can reuse
   it. */
enum { RESERVE_BYTES = 120 << 10, MAX_RETRIES = 1000 };

static void *_Atomic reserve;

bool ensure_memory_reserve(void)
{
    if (reserve)
        return true;
    void *memory = malloc(RESERVE_BYTES);
    free(atomic_exchange(&reserve, memory));
    return memory;
}

/* Frees the reserve, and from the second retry on sleeps so that other threads may free memory.
   Returns whether to retry. */
static bool prepare_retry(size_t bytes, int retry_count)
{
    free(atomic_exchange(&reserve, NULL));
    if (retry_count > 0)
        usleep(1000);
    return bytes > 0 && retry_count < MAX_RETRIES;
}

static void *realloc_with_retry(void *old, size_t bytes)
{
    void *memory;
    for (int retry_count = 0; !(memory = realloc(old, bytes)) && prepare_retry(bytes, retry_count);
         retry_count++)
        continue;
    return memory;
}

static void *malloc_with_retry(size_t bytes)
{
    return realloc_with_retry(NULL, bytes);
}

static void *calloc_with_retry(size_t count, size_t size)
{
    void *memory;
    for (int retry_count = 0; !(memory = calloc(count, size)) && prepare_retry(size, retry_count);
         retry_count++)
        continue;
    return memory;
}

static const struct import ALLOCATOR_IMPORTS[] = {{"malloc", malloc_with_retry},
                                                  {"calloc", calloc_with_retry},
                                                  {"realloc", realloc_with_retry},
                                                  {0}};

/* Replaces getenv. The real STARPU_ variables are meant for a StarPU that the program starts. HOME
   is passed through, because a program that later shares Hyla's StarPU has its performance models
   there. */
static const char *get_private_variable(const char *name)
{
    static const char *const variables[][2] = {{"STARPU_HOSTNAME", HOST_NAME},
                                               {"STARPU_SILENT", "1"},
                                               {"STARPU_WORKERS_NOBIND", "1"},
                                               {"STARPU_WORKERS_GETBIND", "0"}};
    is_getenv_replaced = true;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (strcmp(name, variables[i][0]) == 0)
            return variables[i][1];
    const char *value = strcmp(name, "HOME") == 0 ? getenv(name) : NULL;
    return value && strlen(value) < MAX_HOME_LENGTH ? value : NULL;
}

static int report_no_platforms(unsigned capacity, void *platforms, unsigned *count)
{
    (void)capacity, (void)platforms;
    *count = 0;
    return 0;
}

static int report_no_gpus(int *count)
{
    *count = 0;
    return 0;
}

/* Replaces functions that must have no effect, and that have no output parameters. */
static int return_success(void)
{
    return 0;
}

static const char *return_empty_string(void)
{
    return "";
}

/* hwloc is a dependency of StarPU, and so of Hyla. With flags 0 it does not treat the synthetic
   topology as the real one, and binds no thread. */
static int load_synthetic_topology(void *topology)
{
    int (*set_flags)(void *, unsigned long) = dlsym(RTLD_DEFAULT, "hwloc_topology_set_flags");
    int (*set_synthetic)(void *, const char *) =
        dlsym(RTLD_DEFAULT, "hwloc_topology_set_synthetic");
    int (*load)(void *) = dlsym(RTLD_DEFAULT, "hwloc_topology_load");
    char description[32];
    snprintf(description, sizeof description, "package:1 core:%d pu:1", MAX_WORKER_COUNT);
    set_flags(topology, 0);
    set_synthetic(topology, description);
    return load(topology);
}

static int fail_with_enoent(void)
{
    errno = ENOENT;
    return -1;
}

static struct file *find_memory_file(const char *path, bool create)
{
    const char *suffix = strstr(path, HOST_NAME);
    for (struct file *file = files; suffix && file < files + MAX_FILE_COUNT; file++) {
        if (create && !file->suffix[0])
            snprintf(file->suffix, sizeof file->suffix, "%s", suffix + strlen(HOST_NAME));
        if (strcmp(file->suffix, suffix + strlen(HOST_NAME)) == 0)
            return file;
    }
    errno = ENOENT;
    return NULL;
}

static int access_in_memory(const char *path, int mode)
{
    (void)mode;
    return find_memory_file(path, false) ? 0 : -1;
}

static FILE *open_in_memory(const char *path, const char *mode)
{
    const struct file *file = find_memory_file(path, *mode != 'r');
    if (!file || (*mode == 'w' && ftruncate(file->descriptor, 0) != 0))
        return NULL;
    lseek(file->descriptor, 0, SEEK_SET);
    return fdopen(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), mode);
}

static const struct import STARTUP_IMPORTS[] = {{"getenv", get_private_variable},
                                                {"stderr", &null_stream},
                                                {"clGetPlatformIDs", report_no_platforms},
                                                {"cudaGetDeviceCount", report_no_gpus},
                                                {"hipGetDeviceCount", report_no_gpus},
                                                {"nvmlInit_v2", return_success},
                                                {"PAPI_library_init", return_success},
                                                {"PAPI_thread_init", return_success},
                                                {"PAPI_strerror", return_empty_string},
                                                {"hwloc_topology_load", load_synthetic_topology},
                                                {"pthread_setname_np", return_success},
                                                {"stat", fail_with_enoent},
                                                {"stat64", fail_with_enoent},
                                                {"__xstat", fail_with_enoent},
                                                {"__xstat64", fail_with_enoent},
                                                {"mkdir", return_success},
                                                {"access", access_in_memory},
                                                {"fopen", open_in_memory},
                                                {"fopen64", open_in_memory},
                                                {0}};

static void release_workers(void)
{
    for (int i = 0; i < worker_count; i++)
        sem_post(&start_semaphore);
}

/* A worker that runs this has finished starting. */
static void run_empty_task(void *unused)
{
    (void)unused;
}

static void initialize_starpu(void)
{
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    if (!is_getenv_replaced)
        return;
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION > 3
    starpu_conf_noworker(&conf);
#else
    conf.ncuda = conf.nopencl = conf.nmic = conf.nmpi_ms = 0;
#endif
    conf.ncpus = worker_count;
    conf.not_launched_drivers = drivers;
    conf.n_not_launched_drivers = (unsigned)worker_count;
    conf.sched_policy_name = "prio";
    conf.catch_signals = 0;
    is_started = starpu_init(&conf) == 0;
    if (!is_started)
        return;
    workers_enable_sleep();
    release_workers();
    starpu_execute_on_each_worker(run_empty_task, NULL, STARPU_CPU);
}

static void initialize_in_memory(const void *starpu_function)
{
    struct rlimit limit;
    int count = 0;
    while (count < MAX_FILE_COUNT &&
           (files[count].descriptor = memfd_create("hyla", MFD_CLOEXEC)) >= 0)
        count++;
    null_stream = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (count == MAX_FILE_COUNT && null_stream && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur >= FILE_BYTES)
        run_with_imports(starpu_function, STARTUP_IMPORTS, initialize_starpu);
    while (count > 0)
        close(files[--count].descriptor);
    if (null_stream)
        fclose(null_stream);
}

static void *run_worker_thread(void *driver)
{
    while (sem_wait(&start_semaphore) != 0)
        continue;
    if (is_started)
        starpu_driver_run(driver);
    return NULL;
}

/* Without these replacements, starpu_init would use the real environment and file system. */
static bool has_required_imports(const void *starpu_function)
{
    return has_import(starpu_function, "getenv") && has_import(starpu_function, "access") &&
           has_import(starpu_function, "mkdir") &&
           (has_import(starpu_function, "fopen") || has_import(starpu_function, "fopen64"));
}

/* There are few workers because they spin, and because a large job is parallelized on the thread
   pool. */
const char *start_starpu(void)
{
    const void *starpu_function = find_dependency_function("starpu_init");
    if (!starpu_function)
        return "the program has its own copy of StarPU, such as a statically linked one, and has "
               "not started it";
    if (!has_required_imports(starpu_function) ||
        !run_with_imports(starpu_function, ALLOCATOR_IMPORTS, NULL))
        return "the imports of StarPU's shared library cannot be replaced";
    const int requested_count = thread_pool_count_cores() >= 8   ? MAX_WORKER_COUNT
                                : thread_pool_count_cores() >= 4 ? 2
                                                                 : 1;
    sem_init(&start_semaphore, 0, 0);
    for (; worker_count < requested_count; worker_count++) {
        struct starpu_driver *driver = &drivers[worker_count];
        *driver = (struct starpu_driver){STARPU_CPU_WORKER, .id.cpu_id = (unsigned)worker_count};
        if (!thread_start_detached("worker", run_worker_thread, driver))
            break;
    }
    if (worker_count > 0 && ensure_memory_reserve())
        initialize_in_memory(starpu_function);
    if (!is_started)
        release_workers();
    return is_started ? NULL : "StarPU could not be initialized";
}
