/* The back end's function table, and the lifetime of contexts, memory, queues and events. */
#include "kernels/cuda/blas_handles.cuh"
#include "kernels/cuda/driver.cuh"
#include "kernels/cuda/foreign_stream.cuh"
#include "kernels/cuda/integer.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/pinned.cuh"

#include <cstring>
#include <new>
#include <utility>

struct event {
    struct context *context;
    cudaEvent_t handle;
};

namespace hyla
{
namespace
{

using Event = struct event;

/* Allocates an object and initializes it with `prepare`. On failure, `close` releases the partly
   initialized object and *result is NULL. */
template <class Object, class Prepare>
Status create_object(Object **result, void (*close)(Object *), Prepare prepare)
{
    Object *object = new (std::nothrow) Object();
    const Status status = run_guarded([&] {
        if (!object)
            throw_failure(STATUS_NO_MEMORY, "allocating host memory", "out of memory");
        prepare(object);
    });
    if (status != STATUS_OK && object)
        close(object);
    *result = status == STATUS_OK ? object : nullptr;
    return status;
}

/* Runs `work` in the context and discards any CUDA error, so that a later call does not report it.
   For releases, whose failure cannot be handled. */
template <class Work> void run_ignoring_errors(const Context *context, Work work)
{
    run_guarded(context, [&] {
        work();
        cudaGetLastError();
    });
}

void close_context(Context *context)
{
    if (context->blas)
        run_ignoring_errors(context, [&] { release_blas_handle(context->blas); });
    if (context->primary)
        run_guarded([&] {
            const RelaxedCapture relaxed;
            get_driver().release_context(get_gpu_handle(context->gpu));
        });
    delete context;
}

Status open_context(const struct open_options *options, Context **result)
{
    const FloatingPointGuard fp_guard;
    return create_object(result, close_context, [&](Context *context) {
        const RelaxedCapture relaxed;
        const int gpu = context->gpu = options->gpu;
        check_result(get_driver().retain_context(&context->primary, get_gpu_handle(gpu)),
                     "opening the GPU");
        check_result(get_driver().get_context_id(context->primary, &context->primary_id),
                     "opening the GPU");
        const ContextScope context_scope(context);
        context->multiprocessors = get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        context->shared_bytes =
            get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
        context->max_cluster_size = find_max_cluster_size(context);
        /* and the code is compiled for it */
        context->is_hopper =
            context->max_cluster_size > 0 &&
            get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) == 9;
        check_result(cudaDeviceGetStreamPriorityRange(nullptr, &context->high_priority),
                     "asking for the range of priorities");
        context->blas = acquire_blas_handle();
    });
}

bool enable_peer_access(Context *context, Context *source)
{
    if (context->gpu == source->gpu)
        return true;
    bool enabled = false;
    run_ignoring_errors(context, [&] {
        const cudaError_t result = cudaDeviceEnablePeerAccess(source->gpu, 0);
        enabled = result == cudaSuccess || result == cudaErrorPeerAccessAlreadyEnabled;
    });
    return enabled;
}

/* The operands may also belong to a non-primary context that is current on the calling thread. */
Status synchronize_gpu(Context *context)
{
    return run_guarded([&] {
        const RelaxedCapture relaxed;
        CUcontext program_context = nullptr;
        CUdevice gpu;
        get_driver().get_current_context(&program_context);
        if (program_context && program_context != context->primary &&
            get_driver().get_context_gpu(&gpu) == CUDA_SUCCESS && gpu == context->gpu)
            synchronize_context();
        const ContextScope context_scope(context);
        check_result(synchronize_context(), "synchronizing the GPU");
    });
}

Status get_free_memory(Context *context, size_t *bytes)
{
    size_t total;
    return run_guarded(
        context, [&] { check_result(cudaMemGetInfo(bytes, &total), "measuring free memory"); });
}

Status allocate_buffer(Context *context, size_t bytes, void **buffer)
{
    return run_guarded(
        context, [&] { check_result(cudaMalloc(buffer, bytes), "allocating device memory"); });
}

void release_buffer(Context *context, void *buffer)
{
    run_ignoring_errors(context, [&] { cudaFree(buffer); });
}

static_assert(sizeof(cudaIpcMemHandle_t) <= sizeof(memory_handle), "a handle must fit");

Status export_memory(Context *context, void *buffer, struct memory_handle *handle)
{
    cudaIpcMemHandle_t exported;
    return run_guarded(context, [&] {
        check_result(cudaIpcGetMemHandle(&exported, buffer), "sharing device memory");
        memcpy(handle, &exported, sizeof exported);
    });
}

Status import_memory(Context *context, const struct memory_handle *handle, void **buffer)
{
    cudaIpcMemHandle_t imported;
    memcpy(&imported, handle, sizeof imported);
    return run_guarded(context, [&] {
        check_result(cudaIpcOpenMemHandle(buffer, imported, cudaIpcMemLazyEnablePeerAccess),
                     "opening another process's device memory");
    });
}

void close_import(Context *context, void *buffer)
{
    run_ignoring_errors(context, [&] { cudaIpcCloseMemHandle(buffer); });
}

Status allocate_pinned(Context *context, size_t bytes, void **address)
{
    return run_guarded(context, [&] { *address = allocate_pinned_memory(bytes); });
}

void release_pinned(Context *context, void *address)
{
    run_ignoring_errors(context, [&] { free_pinned_memory(address); });
}

void close_queue(Queue *queue)
{
    run_ignoring_errors(queue->context, [&] {
        if (queue->stream) {
            cudaStreamSynchronize(queue->stream);
            if (queue->context->blas_queue == queue)
                cublasSetStream(queue->context->blas, nullptr);
            cudaStreamDestroy(queue->private_stream);
        }
        cudaFree(queue->memory);
        cudaFree(queue->trmm_scratch);
        if (queue->range_statistics)
            free_pinned_memory(queue->range_statistics);
    });
    if (queue->context->blas_queue == queue)
        queue->context->blas_queue = nullptr;
    delete queue;
}

/* cuBLAS takes 60 ms to load its kernels for the first GEMM. Opening a queue can overlap with work
   on the host, whereas a call cannot. */
void preload_blas_kernels(Queue *queue)
{
    constexpr int64_t N = 64;
    const Block zeros = make_block(TYPE_D, queue->memory->scratch, N, 2 * N, N);
    const Block A = get_sub_block(zeros, 0, 0, N, N), C = get_sub_block(zeros, 0, N, N, N);
    run_ignoring_errors(queue->context, [&] { gemm(queue, 'N', 'N', ONE, A, A, ZERO, C); });
}

Status open_queue(Context *context, bool is_high_priority, Queue **result)
{
    return create_object(result, close_queue, [&](Queue *queue) {
        queue->context = context;
        const ContextScope context_scope(context);
        check_result(cudaStreamCreateWithPriority(&queue->stream, cudaStreamNonBlocking,
                                                  is_high_priority ? context->high_priority : 0),
                     "creating a stream");
        queue->private_stream = queue->stream;
        check_result(cudaMalloc(&queue->memory, sizeof(QueueMemory)),
                     "allocating a queue's memory");
        check_result(cudaMemsetAsync(queue->memory, 0, sizeof(QueueMemory), queue->stream),
                     "clearing a queue's memory");
        if (!std::exchange(context->has_had_queue, true))
            preload_blas_kernels(queue);
        check_result(cudaStreamSynchronize(queue->stream), "clearing a queue's memory");
    });
}

void close_event(Event *event)
{
    if (event->handle)
        run_ignoring_errors(event->context, [&] { cudaEventDestroy(event->handle); });
    delete event;
}

Status open_event(Context *context, Event **result)
{
    return create_object(result, close_event, [&](Event *event) {
        event->context = context;
        const ContextScope context_scope(context);
        check_result(cudaEventCreateWithFlags(&event->handle, cudaEventDisableTiming),
                     "creating an event");
    });
}

Status record_event(Queue *queue, Event *event)
{
    return run_guarded(queue->context, [&] {
        wait_for_foreign_stream(queue);
        check_result(cudaEventRecord(event->handle, queue->stream), "recording an event");
        block_foreign_stream_until(queue, event->handle);
    });
}

Status query_event(Event *event)
{
    cudaError_t result = cudaSuccess;
    const Status status = run_guarded(event->context, [&] {
        result = cudaEventQuery(event->handle);
        if (result != cudaErrorNotReady)
            check_result(result, "running work on the GPU");
    });
    return result == cudaErrorNotReady ? STATUS_PENDING : status;
}

Status wait_for_event(Queue *queue, Event *event)
{
    return run_guarded(queue->context, [&] {
        check_result(cudaStreamWaitEvent(queue->stream, event->handle), "waiting for an event");
    });
}

void adopt_stream(Queue *queue, void *const *stream)
{
    const cudaStream_t adopted =
        stream ? static_cast<cudaStream_t>(*stream) : queue->private_stream;
    queue->foreign_context = stream ? find_foreign_context(queue->context, adopted) : nullptr;
    queue->foreign_stream = adopted;
    const cudaStream_t launch_stream = queue->foreign_context ? queue->private_stream : adopted;
    if (launch_stream != queue->stream)
        queue->context->blas_queue = nullptr;
    queue->stream = launch_stream;
}

struct kernel_table device_kernels;

Status enqueue_kernel(Queue *queue, enum kernel kernel, const Arguments *arguments)
{
    const Status status = run_guarded([&] { wait_for_foreign_stream(queue); });
    return status == STATUS_OK ? device_kernels.run[kernel](queue, kernel, arguments) : status;
}

struct backend make_table(const struct kernel_table *host)
{
    struct backend table = {};
    table.version = BACKEND_VERSION;
    table.has_exit_handlers = true;
    table.probe_gpus = probe_gpus;
    table.describe_gpu = describe_gpu;
    table.locate_address = locate_address;
    table.get_last_error = get_last_error;
    table.open = open_context;
    table.close = close_context;
    table.can_access_peer = enable_peer_access;
    table.synchronize = synchronize_gpu;
    table.synchronize_all = synchronize_all_gpus;
    table.get_free_memory = get_free_memory;
    table.allocate = allocate_buffer;
    table.release = release_buffer;
    table.allocate_pinned = allocate_pinned;
    table.release_pinned = release_pinned;
    table.export_memory = export_memory;
    table.import_memory = import_memory;
    table.close_import = close_import;
    table.get_mpi_address = [](void *buffer) { return buffer; };
    table.needs_cuda_aware_mpi = true;
    table.enter_context = [](Context *context) {
        return run_guarded([&] { enter_context(context); });
    };
    table.leave_context = [](Context *) { leave_context(); };
    table.open_queue = open_queue;
    table.close_queue = close_queue;
    table.open_event = open_event;
    table.close_event = close_event;
    table.record_event = record_event;
    table.query_event = query_event;
    table.wait_for_event = wait_for_event;
    table.attach_stream = adopt_stream;
    table.get_stream_gpu = get_stream_gpu;
    table.kernels = device_kernels = make_kernel_table(host);
    for (kernel_function *&function : table.kernels.run)
        function = function ? enqueue_kernel : nullptr;
    return table;
}

} // namespace
} // namespace hyla

extern "C" const struct backend *hyla_backend(const struct kernel_table *host)
{
    static const struct backend table = hyla::make_table(host);
    return &table;
}
