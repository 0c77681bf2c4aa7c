#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"

namespace hyla
{
namespace
{

template <class T>
__global__ void copy_adjoint_tiles(bool conjugated, Matrix<T> A, Matrix<T> C, int64_t row_tiles)
{
    __shared__ T tile[32][33];
    const int64_t top = blockIdx.x % row_tiles * 32, left = blockIdx.x / row_tiles * 32;
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
    for (int j = warp; j < 32; j += warps)
        if (top + lane < A.rows && left + j < A.cols)
            tile[j][lane] = A(top + lane, left + j);
    __syncthreads();
    for (int i = warp; i < 32; i += warps)
        if (top + i < A.rows && left + lane < A.cols)
            C(left + lane, top + i) = conjugated ? conjugate(tile[lane][i]) : tile[lane][i];
}

template <class T> __global__ void set_band(Band band, T off_diagonal, T diagonal, Matrix<T> C)
{
    for_each_thread_element(C.rows, C.cols, [&](int64_t i, int64_t j) {
        if (is_in_band(band, i, j))
            C(i, j) = i == j ? diagonal : off_diagonal;
    });
}

template <class T> __global__ void scale_band(Band band, bool hermitian, T alpha, Matrix<T> C)
{
    for_each_thread_element(C.rows, C.cols, [&](int64_t i, int64_t j) {
        if (!is_in_band(band, i, j))
            return;
        if (hermitian && i == j)
            C(i, j) = make_number<T>(real(alpha) * real(C(i, j)));
        else
            C(i, j) = scale_number(alpha, C(i, j));
    });
}

template <class T> __global__ void add_elements(Matrix<T> A, Matrix<T> C)
{
    for_each_thread_element(C.rows, C.cols,
                            [&](int64_t i, int64_t j) { C(i, j) = C(i, j) + A(i, j); });
}

template <class T> __global__ void find_first_zero(Matrix<T> A, int64_t *position)
{
    const int64_t n = min(A.rows, A.cols);
    int64_t distance_to_end = 0;
    for (int64_t i = threadIdx.x; i < n && distance_to_end == 0; i += blockDim.x)
        if (is_zero(A(i, i)))
            distance_to_end = n - i;
    distance_to_end = block_reduce(distance_to_end, Max());
    if (threadIdx.x == 0 && distance_to_end > 0)
        *position = n - distance_to_end + 1;
}

__global__ void replace_invalid_pivots(Matrix<int> P, Matrix<int> C, int64_t *info)
{
    bool found = false;
    for (int64_t i = threadIdx.x; i < P.rows; i += blockDim.x) {
        const int pivot = P(i);
        const bool is_invalid = pivot < 1 || pivot > P.rows;
        C(i) = is_invalid ? int(i + 1) : pivot;
        found |= is_invalid;
    }
    if (__syncthreads_or(found) && threadIdx.x == 0)
        *info = 1;
}

} // namespace

void copy_adjoint(Queue *queue, bool conjugated, Block A, Block C)
{
    const int64_t row_tiles = ceil_div(A.rows, 32);
    dispatch_by_type(C.type, [&](auto zero) {
        launch_kernel(queue, {row_tiles * ceil_div(A.cols, 32), 256},
                      copy_adjoint_tiles<decltype(zero)>, conjugated, A, C, row_tiles);
    });
}

void set_elements(Queue *queue, Band band, Scalar off_diagonal, Scalar diagonal, Block C)
{
    dispatch_by_type(C.type, [&](auto zero) {
        using T = decltype(zero);
        launch_kernel(queue, make_elementwise_launch(C.rows, C.cols), set_band<T>, band,
                      make_number<T>(off_diagonal), make_number<T>(diagonal), C);
    });
}

void scale(Queue *queue, Band band, bool hermitian, Scalar alpha, Block C)
{
    if (scalar_equals(alpha, 0))
        return set_elements(queue, band, ZERO, ZERO, C);
    dispatch_by_type(C.type, [&](auto zero) {
        using T = decltype(zero);
        launch_kernel(queue, make_elementwise_launch(C.rows, C.cols), scale_band<T>, band,
                      hermitian, make_number<T>(alpha), C);
    });
}

void add(Queue *queue, Block A, Block C)
{
    dispatch_by_type(C.type, [&](auto zero) {
        launch_kernel(queue, make_elementwise_launch(C.rows, C.cols), add_elements<decltype(zero)>,
                      A, C);
    });
}

void find_zero_diagonal(Queue *queue, Block A, int64_t *position)
{
    dispatch_by_type(A.type, [&](auto zero) {
        launch_kernel(queue, {1, 256}, find_first_zero<decltype(zero)>, A, position);
    });
}

void check_pivots(Queue *queue, Block P, Block C, int64_t *info)
{
    launch_kernel(queue, {1, 1024}, replace_invalid_pivots, P, C, info);
}

} // namespace hyla
