/* Pinned host memory that every GPU can access. Both functions need a current context. */
#ifndef KERNELS_CUDA_PINNED_CUH
#define KERNELS_CUDA_PINNED_CUH

#include <cstddef>

namespace hyla
{

/* Throws a Failure if the allocation fails. The caller releases the result with
   free_pinned_memory. */
void *allocate_pinned_memory(size_t bytes);
void free_pinned_memory(void *address);

} // namespace hyla

#endif
