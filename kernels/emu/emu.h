/* The emulated device, for testing. It runs the host's kernels on private threads and in private
   memory, so that a missing dependency, a missing transfer or an out-of-bounds index fails on any
   machine. Functions without a comment implement the members of struct backend. */
#ifndef KERNELS_EMU_EMU_H
#define KERNELS_EMU_EMU_H

#include "kernels/backend.h"
#include "kernels/ops/contract.h"

#include <stdatomic.h>

#define EMU_MEMORY ((size_t)2 << 30)
#define POISON 0xff /* repeated, this byte is a NaN of any type and an invalid pivot */

enum { REASON_SIZE = 256 };

struct context {
    struct open_options options;
    _Atomic int64_t operation_count, allocation_count, gemm_count, queue_count;
    _Atomic size_t allocated_bytes;
    atomic_flag loss_claimed;
    atomic_bool lost;
    char reason[REASON_SIZE]; /* valid once `lost` */
};

/* backend.c */

extern const struct kernel_table *host_table;

/* Sets this thread's last error and returns `status`. */
enum status set_last_error(enum status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Marks the device as lost, with this thread's last error as the reason. Returns STATUS_FAILED. */
enum status mark_device_lost(struct context *context);
/* Returns STATUS_OK, or if the device is lost, STATUS_FAILED with the reason as the last error. */
enum status get_device_status(struct context *context);

/* Whether HYLA_EMU_FAIL requests a fault of `kind` at occurrence number `count`. */
static inline bool should_inject_fault(const struct context *context, int kind, int64_t count)
{
    return (int)context->options.fault.kind == kind && context->options.fault.at == count;
}

/* memory.c */

struct allocation {
    char *address; /* the caller's address; for device memory, an inaccessible range */
    char *storage;
    size_t bytes;
    bool pinned;
    bool shared; /* `storage` maps file_descriptor, which other processes may map too */
    int file_descriptor;
    struct context *owner;
    atomic_bool released;
    atomic_int reference_count; /* the allocation is freed when this reaches 0 */
};

enum status allocate_device(struct context *context, size_t bytes, void **buffer);
enum status allocate_pinned(struct context *context, size_t bytes, void **address);
void release_device(struct context *context, void *buffer);
void release_pinned(struct context *context, void *address);
enum status export_memory(struct context *context, void *buffer, struct memory_handle *handle);
enum status import_memory(struct context *context, const struct memory_handle *handle,
                          void **buffer);
void *get_mpi_address(void *buffer);
/* Clears the owner of the context's allocations, which outlive the context. */
void detach_allocations(const struct context *context);
struct location locate_address(const void *address);

/* Returns the allocation that contains `address`, even a recently released one, or NULL. The caller
   must drop the reference with unref_allocation, which accepts NULL. Both are thread-safe. */
struct allocation *acquire_allocation(const void *address);
void unref_allocation(struct allocation *allocation);

/* operation.c */

enum { OPERAND_RESULT = BLOCK_OPERAND_COUNT, OPERAND_COUNT };

const char *get_descriptor_name(enum kernel kernel);

struct operation {
    enum kernel kernel;
    struct arguments arguments; /* with addresses that the host can use */
    struct allocation *allocations[OPERAND_COUNT];
    bool injects_loss;         /* HYLA_EMU_FAIL loses the device here */
    bool injects_wrong_result; /* or silently corrupts one entry of the output */
};

/* Validates `arguments` against the kernel's contract, and holds references to their memory. The
   caller must call release_operation, also after a failure. */
enum status prepare_operation(struct operation *operation, enum kernel kernel,
                              const struct arguments *arguments);
/* Runs a prepared operation on the calling thread, after checking its indices and that its buffers
   have not been released. */
enum status run_operation(struct operation *operation);
void release_operation(struct operation *operation);

/* integer.c */

/* Calls multiply_integers, on addresses that the host can use. Returns false, with c unchanged, if
   the product needs native arithmetic. */
bool run_integer_product(enum kernel kernel, const struct arguments *arguments);

/* queue.c */

enum status open_queue(struct context *context, bool high_priority, struct queue **queue);
void close_queue(struct queue *queue);
enum status open_event(struct context *context, struct event **event);
void close_event(struct event *event);
enum status record_event(struct queue *queue, struct event *event);
enum status query_event(struct event *event);
enum status wait_for_event(struct queue *queue, struct event *event);
void attach_stream(struct queue *queue, void *const *stream);
int get_stream_gpu(void *stream);
kernel_function enqueue_emu_kernel;

#endif
