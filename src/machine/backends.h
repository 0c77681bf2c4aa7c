/* Loads the back ends on first use, from the plug-ins in the hyla/ directory next to the library,
   and queries which kind of memory an address is in. */
#ifndef SRC_MACHINE_BACKENDS_H
#define SRC_MACHINE_BACKENDS_H

#include "dag/device.h"
#include "src/machine/settings.h"

struct plug_in {
    const struct backend *backend; /* NULL if the plug-in failed to load */
    int gpu_count;
    char status_text[512]; /* vendor library versions, or the reason that gpu_count is 0 */
};

/* The properties of a back end that are known without loading it. */
struct backend_kind {
    const char *name;
    struct capabilities capabilities; /* of its local devices */
    /* It lists only the GPUs that the vendor's driver makes visible. All of them are selected
       automatically, and no other back end's GPUs of this vendor. 0 for any other back end. */
    uint32_t native_vendor;
    bool needs_host_library;
    bool is_slow_to_load; /* it is loaded only if HYLA_DEVICES may select it */
    /* If set, initializes the driver before the plug-in at `path` is loaded. */
    void (*start_driver)(const char *path);
};

/* Returns the static description of the back end `id`. */
const struct backend_kind *get_backend_kind(enum backend_id id);

static inline const char *get_backend_name(enum backend_id id)
{
    return get_backend_kind(id)->name;
}

/* Loads and probes the back end on the first call. Thread-safe. The result is never NULL, and is
   valid for the life of the process. */
const struct plug_in *backend_load(enum backend_id id);

/* Returns the back end of the local device `name`, loading it if necessary. If the device does not
   exist, returns NULL and writes at most `size` bytes to `reason`. */
const struct backend *get_backend_for_gpu(struct device_name name, char *reason, size_t size);

struct pointer_attributes {
    enum memory_kind residence;
    struct device_name gpu; /* for MEMORY_DEVICE */
    bool shared;            /* host memory that the program's kernels can also access */
    bool exclusive;         /* the host must not access it while any kernel is running */
};

/* Returns the kind of memory that contains `address`. Loads the CUDA back end only if the program
   has already initialized the CUDA driver. */
struct pointer_attributes get_pointer_attributes(const void *address);

/* Returns whether `address` is in exclusive memory, which no graph can use: the graph's CPU tasks
   would access it while kernels run. The first true result prints a warning. */
bool is_exclusive_memory(const void *address);

/* Waits for the work that the program has submitted to any GPU. Call it before accessing shared
   memory. */
void synchronize_all_gpus(void);

/* The half-open address range [first, end). */
struct address_range {
    uintptr_t first, end;
};

/* Returns a range that is known to be host memory without a driver query: the program's data and
   its brk heap. The range may be empty. */
struct address_range get_program_memory_range(void);

static inline bool is_null_or_in_range(struct address_range range, const void *address)
{
    return !address || ((uintptr_t)address >= range.first && (uintptr_t)address < range.end);
}

static inline bool is_on_device(const void *address)
{
    return !is_null_or_in_range(get_program_memory_range(), address) &&
           get_pointer_attributes(address).residence == MEMORY_DEVICE;
}

#endif
