#include "src/machine/backends.h"

#include "kernels/base/caller.h"
#include "kernels/base/process_handlers.h"
#include "kernels/base/thread.h"
#include "kernels/host/host.h"
#include "kernels/opencl/vendors.h"
#include "kernels/ops/ops.h"
#include "src/machine/cuda_driver.h"
#include "src/machine/origin.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MIN_THREADS = 4 };

static struct plug_in plug_ins[BACKEND_COUNT];
static _Atomic bool loaded[BACKEND_COUNT];
static pthread_mutex_t load_mutex = PTHREAD_MUTEX_INITIALIZER;

/* If another thread was loading a back end during the fork, marks every back end that is not loaded
   yet as unavailable in the child. */
static void handle_fork_in_child(void)
{
    if (pthread_mutex_trylock(&load_mutex) == 0) {
        pthread_mutex_unlock(&load_mutex);
        return;
    }
    for (enum backend_id id = 0; id < BACKEND_COUNT; id++)
        if (!atomic_exchange(&loaded[id], true))
            plug_ins[id] = (struct plug_in){.status_text = "the process forked while loading"};
}

__attribute__((constructor)) static void register_fork_handlers(void)
{
    static const struct process_handlers HANDLERS = {.in_child = handle_fork_in_child};
    register_process_handlers(MODULE_BACKENDS, &HANDLERS);
}

/* dlopen holds the dynamic loader's lock throughout, and the driver needs that lock early in its
   initialization. Both together take about 160 ms if dlopen is delayed, and 210 to 300 ms
   otherwise. */
static void *preload_plug_in(void *path)
{
    usleep(60000);
    if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        dlerror(); /* load_plug_in repeats the dlopen and reports the error */
    free(path);
    add_active_work(-1);
    return NULL;
}

/* Initializes NVIDIA's driver while another thread loads the plug-in and cuBLAS. That thread is
   never joined, because the calling thread may hold the dynamic loader's lock. */
static void start_driver_concurrently(const char *path)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*initialize)(unsigned) = driver ? (int (*)(unsigned))dlsym(driver, "cuInit") : NULL;
    char *copy = initialize ? strdup(path) : NULL;
    add_active_work(+1);
    if (copy && thread_start_detached("loader", preload_plug_in, copy)) {
        initialize(0);
    } else {
        free(copy);
        add_active_work(-1);
    }
}

static const struct backend_kind KINDS[BACKEND_COUNT] = {
    [BACKEND_CUDA] = {"cuda",
                      {.has_addressable_memory = true,
                       .is_preferred_for_pinning = true,
                       .has_peer_links = true,
                       .has_integer_product = true,
                       .has_split_product = true},
                      .native_vendor = VENDOR_NVIDIA,
                      .start_driver = start_driver_concurrently},
    [BACKEND_OPENCL] = {"opencl", .needs_host_library = true, .is_slow_to_load = true},
    [BACKEND_EMU] = {"emu",
                     {.has_addressable_memory = true,
                      .has_peer_links = true,
                      .has_integer_product = true,
                      .is_emulated = true},
                     .needs_host_library = true}};

const struct backend_kind *get_backend_kind(enum backend_id id)
{
    return &KINDS[id];
}

static void load_plug_in(enum backend_id id, struct plug_in *plug_in)
{
    char name[32], path[PATH_MAX];
    snprintf(name, sizeof name, "hyla/%s.so", get_backend_name(id));
    if (!get_sibling_path(plug_ins, name, path)) {
        snprintf(plug_in->status_text, sizeof plug_in->status_text,
                 "the library's own directory is unknown");
        return;
    }
    if (access(path, F_OK) != 0) {
        snprintf(plug_in->status_text, sizeof plug_in->status_text, "not in this build");
        return;
    }
    /* Some drivers abort if they cannot create their threads. */
    if (!can_start_threads(MIN_THREADS)) {
        snprintf(plug_in->status_text, sizeof plug_in->status_text, "no threads can be started");
        return;
    }
    if (KINDS[id].start_driver)
        KINDS[id].start_driver(path);
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    backend_entry *entry = handle ? (backend_entry *)dlsym(handle, "hyla_backend") : NULL;
    const struct backend *backend = entry ? entry(&host_kernels) : NULL;
    if (!entry) {
        snprintf(plug_in->status_text, sizeof plug_in->status_text, "%s", dlerror());
    } else if (!backend || backend->version != BACKEND_VERSION) {
        snprintf(plug_in->status_text, sizeof plug_in->status_text,
                 "built for another version of Hyla");
    } else {
        plug_in->backend = backend;
        plug_in->gpu_count = backend->probe_gpus(plug_in->status_text, sizeof plug_in->status_text);
    }
}

const struct plug_in *backend_load(enum backend_id id)
{
    if (!loaded[id]) {
        const struct caller caller = caller_save_state();
        pthread_mutex_lock(&load_mutex);
        if (!loaded[id]) {
            const struct inherited_state saved_attributes = begin_helper_scope("driver");
            const bool was_initialized = is_cuda_driver_initialized();
            load_plug_in(id, &plug_ins[id]);
            if (!was_initialized && is_cuda_driver_initialized())
                record_cuda_initialization();
            end_helper_scope(&saved_attributes);
            reregister_fork_handlers();
        }
        loaded[id] = true;
        pthread_mutex_unlock(&load_mutex);
        caller_restore_state(&caller);
    }
    return &plug_ins[id];
}

const struct backend *get_backend_for_gpu(struct device_name name, char *reason, size_t size)
{
    const struct plug_in *plug_in = backend_load(name.backend);
    if (plug_in->gpu_count == 0)
        snprintf(reason, size, "%s", plug_in->status_text);
    else if (name.gpu >= plug_in->gpu_count)
        snprintf(reason, size, "the highest GPU index is %d", plug_in->gpu_count - 1);
    return name.gpu < plug_in->gpu_count ? plug_in->backend : NULL;
}

struct pointer_attributes get_pointer_attributes(const void *address)
{
    /* No address can be in GPU memory before the driver is initialized. */
    if (!loaded[BACKEND_CUDA] && is_cuda_driver_initialized())
        backend_load(BACKEND_CUDA);
    bool ignores_pinning = false; /* after the back end that is preferred for pinning */
    for (enum backend_id id = 0; id < BACKEND_COUNT; id++) {
        if (!loaded[id] || plug_ins[id].gpu_count == 0)
            continue;
        const struct location location = plug_ins[id].backend->locate_address(address);
        if (location.memory_kind == MEMORY_PINNED && ignores_pinning)
            break;
        ignores_pinning |= KINDS[id].capabilities.is_preferred_for_pinning;
        if (location.memory_kind != MEMORY_PAGEABLE || location.shared)
            return (struct pointer_attributes){location.memory_kind,
                                               {id, .gpu = location.gpu},
                                               location.shared,
                                               location.exclusive};
    }
    return (struct pointer_attributes){.residence = MEMORY_PAGEABLE};
}

bool is_exclusive_memory(const void *address)
{
    static atomic_bool has_warned;
    const bool is_exclusive = get_pointer_attributes(address).exclusive;
    if (is_exclusive && !atomic_exchange(&has_warned, true))
        fputs("hyla: calls on managed memory cannot be offloaded, because a GPU lacks "
              "CONCURRENT_MANAGED_ACCESS; use device, pinned or pageable memory\n",
              stderr);
    return is_exclusive;
}

void synchronize_all_gpus(void)
{
    begin_active_call();
    for (enum backend_id id = 0; id < BACKEND_COUNT; id++)
        if (loaded[id] && plug_ins[id].gpu_count > 0 && plug_ins[id].backend->synchronize_all)
            plug_ins[id].backend->synchronize_all();
    end_active_call();
}

/* A driver query takes longer than a small call does, and most small matrices are in the program's
   data or in the heap that follows it. (A program started through ld.so has its heap elsewhere, and
   AT_BASE is then 0.) */
struct address_range get_program_memory_range(void)
{
    static _Atomic uintptr_t program_start;
    if (!program_start)
        program_start = getauxval(AT_BASE) ? getauxval(AT_PHDR) : UINTPTR_MAX;
    return (struct address_range){program_start, (uintptr_t)sbrk(0)};
}
