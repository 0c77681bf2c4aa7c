/* Deterministic warp and block reductions. All threads of the warp or block must call them, and get
   the same result, except from warp_reduce_sums. */
#ifndef KERNELS_CUDA_REDUCE_CUH
#define KERNELS_CUDA_REDUCE_CUH

#include "kernels/cuda/number.cuh"

namespace hyla
{

struct Sum {
    template <class T> INLINE T operator()(T x, T y) const
    {
        return x + y;
    }
};

struct Max {
    template <class T> INLINE T operator()(T x, T y) const
    {
        return max(x, y);
    }
};

struct MaxOrNan {
    INLINE double operator()(double x, double y) const
    {
        return x < y || isnan(y) ? y : x;
    }
};

template <class T, class Combine> INLINE T warp_reduce(T x, Combine combine)
{
    for (int distance = 16; distance > 0; distance /= 2)
        x = combine(x, read_lane(x, threadIdx.x % 32 ^ distance));
    return x;
}

template <class Integer> INLINE Integer warp_reduce_max(Integer x)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, x);
#else
    return warp_reduce(x, Max());
#endif
}

/* Computes N sums over the lanes, at a cost of about N + 1 shuffles. Each lane gets only the sum of
   x[lane / (32 / N)]. */
template <int DISTANCE = 16, class T, int N> INLINE T warp_reduce_sums(const T (&x)[N])
{
    if constexpr (DISTANCE == 0) {
        return x[0];
    } else {
        const bool upper = threadIdx.x & DISTANCE;
        T partial_sums[(N + 1) / 2];
#pragma unroll
        for (int k = 0; k < (N + 1) / 2; k++)
            partial_sums[k] =
                select_value(upper, x[k + N / 2], x[k]) +
                read_lane(select_value(upper, x[k], x[k + N / 2]), threadIdx.x % 32 ^ DISTANCE);
        return warp_reduce_sums<DISTANCE / 2>(partial_sums);
    }
}

template <class T, class Combine> INLINE T block_reduce(T x, Combine combine)
{
    __shared__ T warp_results[32];
    x = warp_reduce(x, combine);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        warp_results[threadIdx.x / 32] = x;
    __syncthreads();
    x = warp_results[0];
    for (unsigned warp = 1; warp < blockDim.x / 32; warp++)
        x = combine(x, warp_results[warp]);
    return x;
}

} // namespace hyla

#endif
