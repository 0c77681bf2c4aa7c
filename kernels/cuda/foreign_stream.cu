#include "kernels/cuda/foreign_stream.cuh"

#include "kernels/cuda/driver.cuh"

#include <memory>

namespace hyla
{
namespace
{

class ForeignContextScope
{
  public:
    explicit ForeignContextScope(const Queue *queue)
    {
        check_result(get_driver().push_context(queue->foreign_context),
                     "entering the stream's context");
    }
    ForeignContextScope(const ForeignContextScope &) = delete;
    ~ForeignContextScope()
    {
        CUcontext context;
        get_driver().pop_context(&context);
    }
};

using UniqueEvent = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

/* An event can be recorded only on a stream of the context in which it was created. */
UniqueEvent record_foreign_event(const Queue *queue)
{
    const ForeignContextScope scope(queue);
    cudaEvent_t handle;
    check_result(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming), "creating an event");
    UniqueEvent event(handle, cudaEventDestroy);
    check_result(cudaEventRecord(handle, queue->foreign_stream),
                 "recording an event on the stream");
    return event;
}

} // namespace

CUcontext find_foreign_context(const Context *context, cudaStream_t stream)
{
    CUcontext owner = nullptr;
    run_guarded([&] {
        check_result(get_driver().get_stream_context(stream, &owner),
                     "querying the stream's context");
    });
    return owner == context->primary ? nullptr : owner;
}

void wait_for_foreign_stream(Queue *queue)
{
    if (!queue->foreign_context)
        return;
    const ContextScope context_scope(queue->context);
    const UniqueEvent event = record_foreign_event(queue);
    check_result(cudaStreamWaitEvent(queue->stream, event.get()),
                 "waiting for the program's stream");
}

void block_foreign_stream_until(Queue *queue, cudaEvent_t event)
{
    if (!queue->foreign_context)
        return;
    const ForeignContextScope scope(queue);
    check_result(cudaStreamWaitEvent(queue->foreign_stream, event),
                 "ordering the program's stream");
}

} // namespace hyla
