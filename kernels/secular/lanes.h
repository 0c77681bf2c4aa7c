/* Warp-level primitives for code that compiles as C and CUDA. A COLLECTIVE function runs on all
   lanes of a warp, which partition its long loops. On the host there is one lane. */
#ifndef KERNELS_SECULAR_LANES_H
#define KERNELS_SECULAR_LANES_H

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define COLLECTIVE static __device__ __forceinline__
#define LANE_COUNT 32
#define LANE_INDEX ((int64_t)threadIdx.x % LANE_COUNT)
#define READ_LANE(x, lane) __shfl_sync(~0u, x, (int)(lane))
#else
#define COLLECTIVE static inline
#define LANE_COUNT 1
#define LANE_INDEX INT64_C(0)
#define READ_LANE(x, lane) (x)
#endif

/* These three reductions return the result in every lane. */
COLLECTIVE double reduce_lanes_sum(double x)
{
    for (int distance = LANE_COUNT / 2; distance > 0; distance /= 2)
        x += READ_LANE(x, LANE_INDEX ^ distance);
    return x;
}

COLLECTIVE double reduce_lanes_product(double x)
{
    for (int distance = LANE_COUNT / 2; distance > 0; distance /= 2)
        x *= READ_LANE(x, LANE_INDEX ^ distance);
    return x;
}

COLLECTIVE double reduce_lanes_max(double x)
{
    for (int distance = LANE_COUNT / 2; distance > 0; distance /= 2)
        x = fmax(x, READ_LANE(x, LANE_INDEX ^ distance));
    return x;
}

#endif
