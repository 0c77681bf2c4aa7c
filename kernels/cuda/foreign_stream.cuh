/* Adopted streams of green and other non-primary contexts. The back end's events and kernels belong
   to the primary context, and its cooperative launches need all multiprocessors. So the queue
   launches on its own stream, and events order that stream with the program's. */
#ifndef KERNELS_CUDA_FOREIGN_STREAM_CUH
#define KERNELS_CUDA_FOREIGN_STREAM_CUH

#include "kernels/cuda/device.cuh"

namespace hyla
{

/* Returns the context of `stream`, or NULL if that is context->primary. A default stream belongs to
   the thread's current context. */
CUcontext find_foreign_context(const Context *context, cudaStream_t stream);

/* wait_for_foreign_stream orders the queue's later work after the foreign stream's work so far.
   block_foreign_stream_until orders the foreign stream's later work after `event`. Neither blocks
   the host, and both do nothing if the queue has no foreign stream. */
void wait_for_foreign_stream(Queue *queue);
void block_foreign_stream_until(Queue *queue, cudaEvent_t event);

} // namespace hyla

#endif
