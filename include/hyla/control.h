/* Errors, settings, devices, memory and counters. Include <hyla.h> rather than this file. */
#ifndef HYLA_CONTROL_H
#define HYLA_CONTROL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HYLA_VERSION "0.2.0"

/* Failures for which LAPACK has no code. */
enum hyla_error {
    HYLA_ERROR_NO_MEMORY = -1001,   /* host memory, or device memory for device-resident data */
    HYLA_ERROR_DEVICE_LOST = -1002, /* a device failed while it held the only copy of some data */
    HYLA_ERROR_NO_DEVICE = -1003,   /* the request needs a device and none can be used */
    HYLA_ERROR_NO_HOST_BLAS = -1004,
    HYLA_ERROR_SETTING = -1005,   /* unknown setting, or a value that it does not accept */
    HYLA_ERROR_RUNTIME = -1006,   /* the task runtime did not start */
    HYLA_ERROR_SKIPPED = -1007,   /* in a graph: this step depends on one that failed */
    HYLA_ERROR_PENDING = -1008,   /* in a graph: this step has not been waited for */
    HYLA_ERROR_BUSY = -1009,      /* not allowed inside a task, or once the host library is open */
    HYLA_ERROR_TOO_LARGE = -1010, /* a size is beyond what 32-bit pivots and BLAS can index */
    HYLA_ERROR_INTERNAL = -1011   /* an internal error in Hyla, such as a failed host kernel */
};

/* Returns a static string that describes any info that a Hyla function returns. */
const char *hyla_strerror(int info);

/* The version of the loaded library. */
const char *hyla_version(void);

/* Changes a setting, named as in the environment ("HYLA_NB"), for later calls on all threads. A
   NULL `value` restores the default. Returns 0 on success. Changes nothing and returns
   HYLA_ERROR_SETTING for an invalid name or value, or HYLA_ERROR_BUSY for a new HYLA_HOST_BLAS once
   the host library is loaded. */
int hyla_set(const char *name, const char *value);

/* Copies a setting's current value, truncated to `size` bytes. Returns 0 or HYLA_ERROR_SETTING. */
int hyla_get(const char *name, char *value, size_t size);

/* Returns a description of the values that a setting accepts, or NULL for an unknown name. */
const char *hyla_accepts(const char *name);

/* Returns the name of the setting with the 0-based `index`, or NULL after the last. */
const char *hyla_setting_name(int index);

/* Returns HYLA_ERROR_SETTING if a setting in the environment had an invalid value, and otherwise
   0. */
int hyla_check_environment(void);

/* Optional: initializes the devices now instead of in the first large call. Returns the number of
   devices in use, or HYLA_ERROR_NO_DEVICE if HYLA_DEVICES names one that cannot be opened. */
int hyla_start(void);

/* Turns this thread's dry-run mode on or off, and returns the previous mode. In a dry run, h* calls
   access no array. Each returns 1 if it would be offloaded from host memory, 0 if not, or an
   error. */
int hyla_dry_run(int on);

/* Frees the device memory and pinned buffers that are cached between calls. */
void hyla_release(void);

struct hyla_device {
    char name[32];     /* as in HYLA_DEVICES: "cuda:0", "emu" */
    char model[128];   /* the vendor's name for it */
    size_t memory;     /* bytes that Hyla may use on it */
    double gflops;     /* estimated double-precision GEMM rate */
    uint64_t identity; /* identifies a CUDA GPU across processes; 0 for other devices */
};

/* Describes device `index` of those in use, from 0. Returns 0 or HYLA_ERROR_NO_DEVICE. */
int hyla_device(int index, struct hyla_device *device);

/* Writes the full name of device `index`, as snprintf does. With a remote host's name it may be too
   long for struct hyla_device. Returns as hyla_device. */
int hyla_device_name(int index, char *name, size_t size);

/* Runs the server of `hyla serve` on the file descriptors `input` and `output`. The process must do
   no other work. Exports the devices and memory that the settings allow. Blocks SIGTERM and
   SIGPIPE, and terminates the process if a device fails or the client violates the protocol.
   Returns 0 when the client has disconnected, or an error. */
int hyla_serve(int input, int output);

/* Writes what `hyla info` prints, as snprintf does, and returns its full length. */
size_t hyla_describe(char *text, size_t size);

/* Returns the maximum block width of this thread's last offloaded call, or 0 if there was none. */
int64_t hyla_block_width(void);

enum hyla_memory { HYLA_MEMORY_HOST, HYLA_MEMORY_PINNED, HYLA_MEMORY_DEVICE };

/* Allocate and free memory of the given `kind`, for programs that use no vendor API. Device memory
   is on the first device in use that is not an OpenCL device. hyla_malloc returns NULL on failure.
   The routines accept memory from any allocator. */
void *hyla_malloc(enum hyla_memory kind, size_t bytes);
void hyla_free(void *memory);

/* memcpy between any kinds of memory. First waits for the program's work on the GPUs that can
   access `to` or `from`. Returns 0 or an error. */
int hyla_memcpy(void *to, const void *from, size_t bytes);

/* Totals for the process. */
enum hyla_counter {
    HYLA_COUNT_CALLS,             /* valid calls that had work to do */
    HYLA_COUNT_OFFLOADED,         /* calls that ran as a task graph on the devices */
    HYLA_COUNT_DEVICE_TASKS,      /* arithmetic tasks run on a device */
    HYLA_COUNT_CPU_PANELS,        /* panels of offloaded calls that the CPU factored */
    HYLA_COUNT_UPLOADED_BYTES,    /* host to device */
    HYLA_COUNT_DOWNLOADED_BYTES,  /* device to host */
    HYLA_COUNT_RECOVERIES,        /* times that a call resumed after losing a device */
    HYLA_COUNT_DEVICE_BYTES,      /* currently allocated, on all devices */
    HYLA_COUNT_PINNED_BYTES,      /* currently allocated, for all devices */
    HYLA_COUNT_PEAK_DEVICE_BYTES, /* maximum on any one device since the last hyla_release */
    HYLA_COUNT_EMULATED,          /* products computed in integers, under HYLA_EMULATE */
    HYLA_COUNT_MESSAGES,          /* received from other ranks, by any transport */
    HYLA_COUNT_RECEIVED_BYTES     /* in those messages */
};

/* Returns the current value of `counter`. */
int64_t hyla_count(enum hyla_counter counter);

#ifdef __cplusplus
}
#endif

#endif
