/* A pool of cuBLAS handles for each context. cublasDestroy synchronizes the device, which
   invalidates any graph that the program is capturing, so handles are destroyed only when the last
   one of their context is released. Both functions use the current context. */
#ifndef KERNELS_CUDA_BLAS_HANDLES_CUH
#define KERNELS_CUDA_BLAS_HANDLES_CUH

#include "kernels/cuda/device.cuh"

namespace hyla
{

/* The handle may still be bound to a previous user's stream and workspace. */
cublasHandle_t acquire_blas_handle();
void release_blas_handle(cublasHandle_t handle);

} // namespace hyla

#endif
