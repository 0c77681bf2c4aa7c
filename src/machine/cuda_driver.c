#include "src/machine/cuda_driver.h"

#include "kernels/base/process_handlers.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REMEDY "To prevent that, use hyla run --devices=none or set HYLA_DEVICES=none"

typedef int device_count_function(int *count);

/* Held during dl_iterate_phdr and fork, so that a child never inherits the dynamic loader's lock in
   the locked state. */
static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_bool should_warn_at_fork, should_check_visible_devices;
static char *initial_visible_devices; /* NULL if the variable was not set */

static void resume_parent(void)
{
    if (atomic_exchange(&should_warn_at_fork, false))
        fputs("hyla: forked children of this process cannot use CUDA, because Hyla has initialized "
              "the driver. " REMEDY "\n",
              stderr);
}

static void resume_child(void)
{
    should_warn_at_fork = should_check_visible_devices = false;
}

__attribute__((constructor)) static void register_fork_handlers(void)
{
    static const struct process_handlers HANDLERS = {.lock = &loader_lock,
                                                     .in_parent = resume_parent,
                                                     .in_child = resume_child,
                                                     .at_exit = check_visible_devices};
    register_process_handlers(MODULE_CUDA_DRIVER, &HANDLERS);
}

static int match_object_name(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return strstr(object->dlpi_name, name) != NULL;
}

static int get_load_count(struct dl_phdr_info *object, size_t size, void *load_count)
{
    (void)size;
    *(unsigned long long *)load_count = object->dlpi_adds;
    return 1;
}

/* The list of loaded objects is searched again only when it has grown. */
static bool is_driver_loaded(void)
{
    static unsigned long long searched_load_count;
    unsigned long long load_count = 0;
    pthread_mutex_lock(&loader_lock);
    dl_iterate_phdr(get_load_count, &load_count);
    const bool is_loaded =
        load_count != searched_load_count && dl_iterate_phdr(match_object_name, "/libcuda.so");
    if (!is_loaded)
        searched_load_count = load_count;
    pthread_mutex_unlock(&loader_lock);
    return is_loaded;
}

/* Before cuInit, cuDeviceGetCount returns an error and has no side effect. */
bool is_cuda_driver_initialized(void)
{
    static device_count_function *_Atomic get_device_count;
    if (!get_device_count && is_driver_loaded()) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        if (driver)
            get_device_count = (device_count_function *)dlsym(driver, "cuDeviceGetCount");
    }
    int count;
    return get_device_count && get_device_count(&count) == 0;
}

/* A program that calls Hyla's native API uses the GPU deliberately, so its forks print no
   warning. */
void record_cuda_initialization(void)
{
    const char *visible_devices = getenv("CUDA_VISIBLE_DEVICES");
    initial_visible_devices = visible_devices ? strdup(visible_devices) : NULL;
    should_check_visible_devices = !visible_devices || initial_visible_devices;
    pthread_mutex_lock(&loader_lock);
    should_warn_at_fork = dl_iterate_phdr(match_object_name, "libhyla_lapack.so");
    pthread_mutex_unlock(&loader_lock);
}

void check_visible_devices(void)
{
    if (!should_check_visible_devices)
        return;
    const char *current = getenv("CUDA_VISIBLE_DEVICES"), *initial = initial_visible_devices;
    const bool has_changed =
        current && initial ? strcmp(current, initial) != 0 : current != initial;
    if (has_changed && atomic_exchange(&should_check_visible_devices, false))
        fputs(
            "hyla: the change of CUDA_VISIBLE_DEVICES has no effect in this process, because Hyla "
            "had initialized the driver. " REMEDY "\n",
            stderr);
}
