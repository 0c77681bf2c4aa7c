/* The OpenCL back end's objects. A block's buffer is a cl_mem. Functions without a comment
   implement the members of struct backend. */
#ifndef KERNELS_OPENCL_OPENCL_H
#define KERNELS_OPENCL_OPENCL_H

#include "kernels/backend.h"
#include "kernels/opencl/vendors.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>

/* A program for each of the four types, and one that only moves elements. */
enum { PROGRAM_MOVES = TYPE_Z + 1, PROGRAM_COUNT };

/* The kernels of Hyla's OpenCL programs. */
enum entry {
    ENTRY_COPY,
    ENTRY_SET,
    ENTRY_SWAP,
    ENTRY_GATHER,
    ENTRY_ADD, /* the first kernel that does arithmetic */
    ENTRY_SOLVE,
    ENTRY_MULTIPLY,
    ENTRY_SCALE_ROWS,
    ENTRY_SCALE_COLUMNS,
    ENTRY_FIND_ZERO,
    ENTRY_COUNT
};

/* The state that all contexts on a GPU share. It is never freed, because CLBlast caches its
   programs by the address of their cl_context. */
struct device {
    cl_device_id id;
    struct gpu_info description;
    int work_group_size;      /* TEAM, in the kernels */
    bool needs_serialization; /* its kernels must not overlap those of any such device */
    cl_context context;
    cl_command_queue allocation_queue;
    cl_program programs[PROGRAM_COUNT];
    _Atomic size_t allocated_bytes;
    _Atomic bool passed_self_test[TYPE_Z + 1];
};

struct context {
    struct device *device;
    cl_kernel kernels[PROGRAM_COUNT][ENTRY_COUNT];
    bool has_multiplied[TYPE_Z + 1];

    /* The driver may call back after the context is closed. */
    pthread_mutex_t lock;
    struct open_options options;
    int reference_count;
};

/* The order of the square block that a queue's scratch buffer holds. */
enum { SCRATCH_ORDER = 256 };

struct queue {
    struct context *context;
    cl_command_queue handle;
    cl_event last_event; /* of the latest command, or NULL */
    void *scratch;
    void *workspace; /* for CLBlast, allocated at first use */
    bool failed;     /* nothing more is enqueued */
};

/* Releases the queue's last event, and returns the address for the next command's event. */
static inline cl_event *reset_last_event(struct queue *queue)
{
    if (queue->last_event)
        clReleaseEvent(queue->last_event);
    queue->last_event = NULL;
    return &queue->last_event;
}

/* errors.c */

/* Sets this thread's last error and returns `status`. */
__attribute__((format(printf, 2, 3))) enum status set_last_error(enum status status,
                                                                 const char *format, ...);
const char *get_last_error(void);
/* Returns whether `result`, an OpenCL or CLBlast code, is CL_SUCCESS. If not, it sets the last
   error to a message that begins with `action`. */
bool check_result(cl_int result, const char *action);
/* As check_result, but an error also sets queue->failed. Returns false if the queue has failed. */
bool check_queue_result(struct queue *queue, cl_int result, const char *action);

/* devices.c */

int probe_gpus(char *text, size_t size);
enum status describe_gpu(int gpu, struct gpu_info *description);
/* Returns the shared state of `gpu`, initialized at the first call, or NULL on failure.
   Thread-safe. */
struct device *open_device(int gpu);

/* description.c */

/* Gets a string property, truncated to `size` bytes. */
void get_device_string(cl_device_id device, cl_device_info property, char *text, size_t size);
/* Returns a 32-bit or 64-bit integer property, or 0 if the device does not report it. */
uint64_t get_device_integer(cl_device_id device, cl_device_info property);
/* Returns the description of `device`, whose position among all OpenCL devices is `index`. */
struct gpu_info read_gpu_info(cl_platform_id platform, cl_device_id device, int index);

/* estimates.c */

/* Fills in the rates of `gpu`, whose other fields must be set. */
void estimate_rates(cl_device_id device, struct gpu_info *gpu);

/* memory.c */

struct location locate_address(const void *address);
enum status get_free_memory(struct context *context, size_t *bytes);
enum status allocate_buffer(struct context *context, size_t bytes, void **buffer);
void release_buffer(struct context *context, void *buffer);
enum status allocate_pinned(struct context *context, size_t bytes, void **address);
void release_pinned(struct context *context, void *address);

/* programs.c */

/* Compiles `source`. Returns a program that the caller must release, or NULL on failure. */
cl_program compile_program(const struct device *device, const char *source, const char *options);
/* Returns the program with index `program`, which `device` owns, or NULL on failure.
   Thread-safe. */
cl_program get_program(struct device *device, int program);
/* Returns a hash of the programs' source, the device's model and its driver's version. */
uint64_t hash_programs(const struct device *device);

/* cache.c */

/* Returns the FNV-1a hash of `size` bytes, starting from `seed`. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t size);
/* Returns the binary cached under `key`, which the caller frees, or NULL if it is missing or
   corrupt. */
unsigned char *cache_read(uint64_t key, size_t *size);
/* Stores `binary` under `key` atomically. Failures are ignored. */
void cache_write(uint64_t key, const unsigned char *binary, size_t size);

/* run.c */

/* Whether this back end implements `kernel`. The next two functions accept only such kernels. */
bool has_kernel(enum kernel kernel);
const char *get_kernel_name(enum kernel kernel);
kernel_function enqueue_opencl_kernel;

#endif
