/* Contexts, queues, error handling and kernel launches, on which every file of the CUDA back end
   builds.

   A call that fails throws a Failure, which run_guarded converts to a status before control leaves
   the back end. */
#ifndef KERNELS_CUDA_DEVICE_CUH
#define KERNELS_CUDA_DEVICE_CUH

#include "kernels/backend.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

struct context {
    int gpu;
    CUcontext primary;
    int multiprocessors;
    int shared_bytes; /* the maximum for one thread block */
    /* In blocks that each fill a multiprocessor; 0 if clusters are not supported. */
    int max_cluster_size;
    bool is_hopper;
    bool has_had_queue;
    int high_priority;
    const void *configured_kernels[127]; /* cache for raise_limits */
    cublasHandle_t blas;
    const struct queue *blas_queue; /* the queue that `blas` is bound to */
    unsigned long long primary_id;  /* changes when the program resets the device */
};

constexpr size_t SCRATCH_BYTES = 4 << 20;
constexpr size_t BLAS_BYTES = 4 << 20;
constexpr size_t MESSAGE_BUFFER_BYTES = 288 << 10;
constexpr size_t PROGRESS_BYTES = 1 << 10;

struct QueueMemory {
    char scratch[SCRATCH_BYTES];               /* for one operation at a time */
    char blas[BLAS_BYTES];                     /* cuBLAS's workspace */
    char message_buffer[MESSAGE_BUFFER_BYTES]; /* see message.cuh */
    char progress[PROGRESS_BYTES];             /* see dataflow.cuh */
};

struct queue {
    struct context *context;
    cudaStream_t stream, private_stream; /* `stream` may be the program's */
    QueueMemory *memory;                 /* device memory, initially zero */
    void *trmm_scratch;                  /* allocated on first use */
    uint32_t sequence_count;             /* sequence numbers used in message_buffer */
    /* Copied from the arguments of the kernel that is being enqueued, so that nested products use
       them too. */
    enum arithmetic arithmetic;
    struct block scratch;
    /* May be NULL. If the flag is not 0 when they run on the GPU, trsm and potrf may skip their
       work. */
    const int64_t *abort_flag;
    void *range_statistics; /* pinned; allocated on first use */
    /* An adopted stream of a green or non-primary context; foreign_context is NULL if there is
       none. See foreign_stream.cuh. */
    CUcontext foreign_context;
    cudaStream_t foreign_stream;
};

namespace hyla
{

using Arguments = struct arguments;
using Band = struct band;
using Block = struct block;
using Context = struct context;
using Queue = struct queue;
using Scalar = struct scalar;
using Status = enum status;
using Type = enum type;

struct Failure {
    Status status;
};

/* throw_failure stores "action: reason" as the calling thread's last error, and throws a Failure.
   check_result does so unless `result` is success, with STATUS_NO_MEMORY for a failed allocation
   and STATUS_FAILED otherwise. */
[[noreturn]] void throw_failure(Status status, const char *action, const char *reason);
void check_result(cudaError_t result, const char *action);
void check_result(cublasStatus_t result, const char *action);
void check_result(CUresult result, const char *action);
const char *get_last_error();

/* enter_context makes `context` current on this thread, and leave_context restores the previous
   context. enter_context fails after a reset of the device, since the context's addresses and
   handles may now belong to the program. */
void enter_context(const Context *context);
void leave_context();

class ContextScope
{
  public:
    explicit ContextScope(const Context *context)
    {
        enter_context(context);
    }
    ContextScope(const ContextScope &) = delete;
    ~ContextScope()
    {
        leave_context();
    }
};

/* Runs `work`, and returns STATUS_OK or the status of the Failure that it throws. The second
   overload makes `context` current for the duration. */
template <class Work> Status run_guarded(Work work)
{
    try {
        work();
        return STATUS_OK;
    } catch (const Failure &failure) {
        return failure.status;
    }
}

template <class Work> Status run_guarded(const Context *context, Work work)
{
    return run_guarded([&] {
        const ContextScope current(context);
        work();
    });
}

struct Launch {
    dim3 blocks, threads;
    size_t shared_bytes = 0;
    enum {
        PLAIN,
        HIGH_PRIORITY, /* regardless of the queue's priority */
        COOPERATIVE,   /* all blocks are resident together */
        CLUSTER        /* the same, with distributed shared memory */
    } mode = PLAIN;
    bool early = false; /* only for kernels that call wait_for_previous_kernel */

    Launch(int64_t block_count, int64_t thread_count)
        : blocks(unsigned(block_count)), threads(unsigned(thread_count))
    {
    }
};

/* Enqueues `kernel` on the queue's stream; `parameters` points to the addresses of its arguments.
   The queue's context must be current. launch_kernel is the type-checked form. */
void launch_untyped(Queue *queue, const Launch &shape, const void *kernel, void **parameters);

template <class T> struct TypeIdentity {
    using type = T;
};

template <class... Parameters>
void launch_kernel(Queue *queue, const Launch &shape, void (*kernel)(Parameters...),
                   typename TypeIdentity<Parameters>::type... parameters)
{
    void *addresses[] = {&parameters...};
    launch_untyped(queue, shape, reinterpret_cast<const void *>(kernel), addresses);
}

} // namespace hyla

#endif
