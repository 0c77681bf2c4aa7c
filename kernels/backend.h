/* The interface of a device back end: a plug-in, lib/hyla/NAME.so, that exports one function,
   hyla_backend.

   Any thread may call the table's functions, which preserve the thread's state (the current CUDA
   context, the floating-point mode). Queues and events are not thread-safe: one thread at a time
   opens, uses and closes all queues and events of a context. No function prints, exits or
   aborts. */
#ifndef KERNELS_BACKEND_H
#define KERNELS_BACKEND_H

#include "kernels/kernel.h"

#define BACKEND_VERSION 7

struct context; /* one open instance of a GPU; a GPU can be opened several times */
struct event;

/* Packs a PCI address into one integer, which is never 0. */
static inline uint64_t make_pci_address(uint64_t domain, unsigned bus, unsigned device,
                                        unsigned function)
{
    return (domain + 1) << 16 | bus << 8 | device << 3 | function;
}

struct gpu_info {
    char model[128];
    size_t memory;
    uint64_t identity; /* equal in all processes that see this GPU; 0 if it cannot be shared */
    double gflops_single, gflops_double; /* estimated GEMM rates */
    double link_gbs;                     /* estimated rate of pinned transfers */
    size_t max_buffer_bytes;             /* 0 if only `memory` limits a buffer's size */
    bool single_only;                    /* it copies doubles, but does not compute with them */
    double compile_seconds;              /* estimated delay of the first call in each type */
    bool needs_polling;                  /* although its back end has_event_callbacks */
    bool flushes_subnormals;             /* to zero, in single precision */
    /* The network round-trip time of a remote GPU, or 0 for a local GPU. A remote GPU's queues run
       calls that access the same memory in enqueue order, and an upload has read its source when
       the call returns. */
    double round_trip_seconds;
    double network_gbs;    /* measured bandwidth of the link to a remote GPU */
    struct platform_info { /* for selecting among the GPUs */
        bool is_gpu;
        bool is_vendor_driver; /* the driver comes from the GPU's vendor */
        int driver;            /* the driver's index */
        uint32_t vendor;       /* PCI vendor ID */
        uint64_t pci_address;  /* from make_pci_address; 0 if unknown */
    } platform;
};

/* The fault that HYLA_EMU_FAIL injects into emu. `at` is the 1-based number of an operation, an
   allocation or a GEMM. */
struct fault {
    enum {
        FAULT_NONE,
        FAULT_LOSS,           /* the device is lost at operation `at` */
        FAULT_ALLOCATION,     /* allocation `at` fails */
        FAULT_KERNEL,         /* operation `at` fails with STATUS_NO_MEMORY */
        FAULT_WRONG_GEMM,     /* GEMM `at` silently gives a wrong result */
        FAULT_MISSING_KERNEL, /* no device has the kernel whose number is `at` */
        FAULT_PEER            /* copies from other devices silently do nothing */
    } kind;
    int64_t at;
};

struct open_options {
    int gpu;
    int ordinal; /* the number of earlier contexts of this back end in HYLA_DEVICES */
    /* A back end with has_event_callbacks calls `wake`, on any thread, whenever an event fires or
       fails. */
    void (*wake)(void *argument);
    void *wake_argument;
    uint64_t seed; /* for emu's random delays */
    struct fault fault;
    struct remote_gpu *remote_gpu; /* for a remote GPU, as its server has described it */
};

struct remote_gpu {
    struct link *link;
    int kind; /* the kind of the GPU's back end on the server */
    struct gpu_info description;
};

enum memory_kind { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE };

struct location {
    enum memory_kind memory_kind;
    int gpu;     /* for MEMORY_DEVICE, where the address serves as a block's buffer */
    bool shared; /* in host memory, but accessible to the program's GPU kernels */
    /* Managed memory that the host must not access while any kernel of the process is running. */
    bool exclusive;
};

/* Identifies a device buffer to the other processes on the same node. */
struct memory_handle {
    uint64_t words[8];
};

struct backend {
    int version;
    bool has_event_callbacks; /* if false, its events must be polled */
    /* its vendor libraries register them as their components are first used */
    bool has_exit_handlers;

    /* Returns the number of GPUs. `text` receives the vendor's version numbers or, if there is no
       GPU, the reason. probe_gpus, describe_gpu and locate_address create no context on any GPU. */
    int (*probe_gpus)(char *text, size_t size);
    enum status (*describe_gpu)(int gpu, struct gpu_info *description);
    struct location (*locate_address)(const void *address);
    /* Returns the error message of the last failed call on this thread. */
    const char *(*get_last_error)(void);

    enum status (*open)(const struct open_options *options, struct context **context);
    void (*close)(struct context *context);
    /* Whether KERNEL_COPY on `context` can read the memory of `source`, of the same back end. */
    bool (*can_access_peer)(struct context *context, struct context *source);
    /* Waits for the work that the program itself has submitted to the GPU. */
    enum status (*synchronize)(struct context *context);
    /* Synchronizes all GPUs, for memory that locate_address reports as shared. Creates no
       context. */
    void (*synchronize_all)(void);

    enum status (*get_free_memory)(struct context *context, size_t *bytes);
    enum status (*allocate)(struct context *context, size_t bytes, void **buffer);
    void (*release)(struct context *context, void *buffer);
    enum status (*allocate_pinned)(struct context *context, size_t bytes, void **address);
    void (*release_pinned)(struct context *context, void *address);

    /* For messages between processes; a back end has all of these functions or none. Exporting an
       idle buffer may discard its contents. An imported buffer is a source for KERNEL_COPY, and
       must be closed before its owner releases it. The device remains usable after a failure. */
    enum status (*export_memory)(struct context *context, void *buffer,
                                 struct memory_handle *handle);
    enum status (*import_memory)(struct context *context, const struct memory_handle *handle,
                                 void **buffer);
    void (*close_import)(struct context *context, void *buffer);
    void *(*get_mpi_address)(void *buffer);
    bool needs_cuda_aware_mpi; /* for the result of get_mpi_address */
    /* Optional. They make the context current on this thread, and undo that. Some MPI libraries
       accept the result of get_mpi_address only while the context is current. */
    enum status (*enter_context)(struct context *context);
    void (*leave_context)(struct context *context);

    /* A queue runs its work in order. The GPU schedules a high-priority queue before the others. */
    enum status (*open_queue)(struct context *context, bool high_priority, struct queue **queue);
    /* Returns only when no work of the queue can access memory any more, also after a failure. */
    void (*close_queue)(struct queue *queue);
    enum status (*open_event)(struct context *context, struct event **event);
    void (*close_event)(struct event *event);
    /* The event fires when all work enqueued so far has completed. It can then be recorded
       again. */
    enum status (*record_event)(struct queue *queue, struct event *event);
    enum status (*query_event)(struct event *event);

    /* A back end has all three of the following functions or none. wait_for_event makes the queue's
       later work wait for the latest recording of `event`. */
    enum status (*wait_for_event)(struct queue *queue, struct event *event);
    /* Makes an idle queue submit its work to a stream of the program's, or to its private stream
       again if `stream` is NULL. The stream's later work is ordered after the queue's work up to
       the last recorded event. */
    void (*attach_stream)(struct queue *queue, void *const *stream);
    /* Returns the GPU of a stream of the program's, or -1 if the stream cannot accept work now. */
    int (*get_stream_gpu)(void *stream);

    struct kernel_table kernels;
};

/* The type of hyla_backend. `host` is the host's kernel table, for back ends that compute on the
   CPU. */
typedef const struct backend *backend_entry(const struct kernel_table *host);

#endif
