/* Helpers for kernels that visit every element of a matrix block. */
#ifndef KERNELS_CUDA_ELEMENTWISE_CUH
#define KERNELS_CUDA_ELEMENTWISE_CUH

#include "kernels/cuda/number.cuh"

namespace hyla
{

/* Returns a launch for a grid-stride loop, over the rows in x and over the columns in y. */
inline Launch make_elementwise_launch(int64_t rows, int64_t cols, int64_t max_blocks = 2048)
{
    const int64_t threads = min64(256, 32 * ceil_div(rows, 32));
    Launch shape(min64(ceil_div(rows, 4 * threads), max_blocks), threads);
    shape.blocks.y = unsigned(min64(cols, max_blocks / shape.blocks.x));
    return shape;
}

template <class Visit> INLINE void for_each_thread_element(int64_t rows, int64_t cols, Visit visit)
{
    for (int64_t j = blockIdx.y; j < cols; j += gridDim.y)
        for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < rows;
             i += gridDim.x * blockDim.x)
            visit(i, j);
}

INLINE bool is_in_band(Band band, int64_t i, int64_t j)
{
    return band.low <= i - j && i - j <= band.high;
}

} // namespace hyla

#endif
