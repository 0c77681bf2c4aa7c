/* The norms of the rows or of the columns of a band. */
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"

namespace hyla
{
namespace
{

constexpr int WARPS = 8;

/* Long rows or columns are split into chunks until there are this many thread blocks. */
constexpr int64_t TARGET_BLOCKS = 1024;
static_assert(32 * TARGET_BLOCKS * sizeof(double) <= SCRATCH_BYTES);

/* Returns the norm of a vector from the norms of its two parts. */
template <char NORM> struct CombineNorms {
    INLINE double operator()(double x, double y) const
    {
        if constexpr (NORM == 'M')
            return MaxOrNan()(x, y);
        else if constexpr (NORM == 'F')
            return isnan(x) || isnan(y) ? x + y : hypot(x, y);
        else
            return x + y;
    }
};

/* Squares are summed at three scales, at least one of which neither overflows nor underflows. */
template <char NORM> struct Accumulator {
    double unscaled = 0, scaled_down = 0, scaled_up = 0;

    INLINE void add(double size)
    {
        if constexpr (NORM == 'F') {
            unscaled += size * size;
            scaled_down += (size * 0x1p-600) * (size * 0x1p-600);
            scaled_up += (size * 0x1p600) * (size * 0x1p600);
        } else {
            unscaled = CombineNorms<NORM>()(unscaled, size);
        }
    }

    INLINE double norm() const
    {
        if constexpr (NORM == 'F')
            return isinf(unscaled)       ? sqrt(scaled_down) * 0x1p600
                   : unscaled < 0x1p-900 ? sqrt(scaled_up) * 0x1p-600
                                         : sqrt(unscaled);
        else
            return unscaled;
    }
};

struct Scan {
    Band band;
    bool real_parts;
    const double *weights; /* or null */
    int64_t chunk_length;  /* elements of a row or column for one block */
    double *partial;       /* one column per chunk; null for a single chunk */
    int64_t vector_count;
    void *result;
    bool single; /* the result has type float */
};

template <char NORM, class T> INLINE double get_weighted_modulus(const Scan &scan, T x, int64_t k)
{
    double size = fabs(double(real(x)));
    if constexpr (COMPLEX<T>)
        size = CombineNorms<'F'>()(size, scan.real_parts ? 0.0 : fabs(double(x.im)));
    return NORM == '1' && scan.weights ? size * scan.weights[k] : size;
}

template <char NORM> INLINE void store_norm(const Scan &scan, int64_t index, double norm)
{
    float *const floats = static_cast<float *>(scan.result);
    double *const doubles = static_cast<double *>(scan.result);
    if (scan.partial)
        scan.partial[index + blockIdx.y * scan.vector_count] = norm;
    else if (scan.single)
        floats[index] = float(CombineNorms<NORM>()(floats[index], norm));
    else
        doubles[index] = CombineNorms<NORM>()(doubles[index], norm);
}

/* A block handles one chunk of 32 rows, and its warps take the columns round robin. */
template <char NORM, class T> __global__ void compute_row_norms(Scan scan, Matrix<T> A)
{
    __shared__ double warp_results[WARPS][32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int64_t top = int64_t(blockIdx.x) * 32, i = top + lane,
                  left = blockIdx.y * scan.chunk_length;
    const int64_t end = min(min(A.cols, left + scan.chunk_length), top + 32 - scan.band.low);
    Accumulator<NORM> accumulator;
#pragma unroll 8
    for (int64_t j = max(top - scan.band.high, left) + warp; j < end; j += WARPS) {
        const bool is_inside = i < A.rows && is_in_band(scan.band, i, j);
        const double size = get_weighted_modulus<NORM>(scan, is_inside ? A(i, j) : T(), j);
        accumulator.add(is_inside ? size : 0);
    }
    double norm = warp_results[warp][lane] = accumulator.norm();
    __syncthreads();
    if (warp > 0 || i >= A.rows)
        return;
    for (int w = 1; w < WARPS; w++)
        norm = CombineNorms<NORM>()(norm, warp_results[w][lane]);
    store_norm<NORM>(scan, i, norm);
}

/* A block handles one chunk of one column. */
template <char NORM, class T> __global__ void compute_column_norms(Scan scan, Matrix<T> A)
{
    const int64_t j = blockIdx.x, top = blockIdx.y * scan.chunk_length;
    const int64_t end = min(min(A.rows, top + scan.chunk_length), j + scan.band.high + 1);
    Accumulator<NORM> accumulator;
#pragma unroll 8
    for (int64_t i = max(j + scan.band.low, top) + threadIdx.x; i < end; i += 32 * WARPS)
        accumulator.add(get_weighted_modulus<NORM>(scan, A(i, j), i));
    const double norm = block_reduce(accumulator.norm(), CombineNorms<NORM>());
    if (threadIdx.x == 0)
        store_norm<NORM>(scan, j, norm);
}

/* The norms of the chunks form a matrix, whose rows a second launch reduces. */
template <char NORM> void scan_matrix(Queue *queue, Scan scan, bool by_rows, Block A)
{
    const int64_t length = by_rows ? A.cols : A.rows,
                  blocks = by_rows ? ceil_div(A.rows, 32) : A.cols;
    const int64_t chunk_count =
        max64(min64(TARGET_BLOCKS / blocks, length / (by_rows ? 256 : 8192)), 1);
    scan.chunk_length = ceil_div(length, chunk_count);
    scan.partial = chunk_count > 1 ? reinterpret_cast<double *>(queue->memory->scratch) : nullptr;
    Launch shape(blocks, 32 * WARPS);
    shape.blocks.y = unsigned(chunk_count);
    dispatch_by_type(A.type, [&](auto zero) {
        using T = decltype(zero);
        launch_kernel(queue, shape,
                      by_rows ? compute_row_norms<NORM, T> : compute_column_norms<NORM, T>, scan,
                      A);
    });
    if (chunk_count > 1)
        launch_kernel(
            queue, {ceil_div(scan.vector_count, 32), 32 * WARPS}, compute_row_norms<NORM, double>,
            Scan{make_full_band(), false, nullptr, chunk_count, nullptr, scan.vector_count,
                 scan.result, scan.single},
            make_block(TYPE_D, scan.partial, scan.vector_count, chunk_count, scan.vector_count));
}

} // namespace

void compute_norms(Queue *queue, char norm, Band band, char trans, bool real_parts, Block A,
                   Block weights, Block y)
{
    const void *weight = weights.buffer ? get_element_address(weights, 0, 0) : nullptr;
    const Scan scan = {band,    real_parts, static_cast<const double *>(weight), 0,
                       nullptr, y.rows,     get_element_address(y, 0, 0),        is_single(y.type)};
    const auto run = norm == 'M'   ? scan_matrix<'M'>
                     : norm == 'F' ? scan_matrix<'F'>
                                   : scan_matrix<'1'>;
    run(queue, scan, trans == 'N', A);
}

} // namespace hyla
