/* The kernels of divide and conquer. Each row of a merge, and so each root, is assigned to one
   warp. */
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/secular/bisection.h"

namespace hyla
{
namespace
{

using Level = struct level;
using Table = struct table;

constexpr int WARPS = 4;

template <class T> __global__ void __launch_bounds__(1024) initialize_tree(Matrix<T> A, Level level)
{
    for (int64_t i = threadIdx.x; i < level.n; i += blockDim.x) {
        get_field(level.tree, UNSCALED_DIAGONAL)[i] = i < A.cols ? real(A(0, i)) : 0;
        get_field(level.tree, SUBDIAGONAL)[i] = i + 1 < A.cols ? real(A(1, i)) : 0;
    }
    __syncthreads();
    if (threadIdx.x < 32)
        choose_scale(level.tree, level.n);
    __syncthreads();
    for (int64_t i = threadIdx.x; i < level.n; i += blockDim.x)
        tear_row(level.tree, level.n, level.singular, i);
}

template <merge_phase PHASE> __global__ void merge_rows(Level level)
{
    if (const int64_t row = blockIdx.x * WARPS + threadIdx.x / 32; row < level.n)
        merge_row(level, PHASE, row);
}

__global__ void refine_values(Level root, bool single_precision)
{
    if (const int64_t row = blockIdx.x * WARPS + threadIdx.x / 32; row < root.n)
        refine_value(root, single_precision, row);
}

__global__ void finalize_tree(Level root)
{
    finish_values(root);
}

/* One thread block per column. */
template <class T> __global__ void write_leaf(Table levels, int64_t first, Matrix<T> Q)
{
    __shared__ double x[MAX_TREE_LEAF_SIZE];
    const int i = threadIdx.x;
    double value = i == first + blockIdx.x;
    for (int level = 0; level < count_tree_levels(blockDim.x); level++) {
        x[i] = value;
        __syncthreads();
        value = apply_tree_level(levels, blockDim.x, level, x, i);
        __syncthreads();
    }
    if (i < Q.rows)
        Q(i, blockIdx.x) = make_number<T>(Real<T>(value));
}

template <class T> __global__ void write_merge(Table rows, Table pairs, Matrix<T> U)
{
    for_each_thread_element(U.rows, U.cols, [&](int64_t i, int64_t j) {
        U(i, j) = make_number<T>(Real<T>(compute_merge_entry(rows, i, pairs, j)));
    });
}

} // namespace

void build_secular_tree(Queue *queue, Block A, Block tree)
{
    const int64_t n = tree.rows;
    Level level = {make_table(tree), n, count_tree_levels(n), n > A.cols};
    dispatch_by_type(A.type, [&](auto zero) {
        launch_kernel(queue, {1, 1024}, initialize_tree<decltype(zero)>, A, level);
    });
    while (level.depth-- > 0)
        for (const auto phase :
             {merge_rows<MERGE_SORT>, merge_rows<MERGE_DEFLATE>, merge_rows<MERGE_SOLVE>,
              merge_rows<MERGE_COMPUTE_WEIGHTS>, merge_rows<MERGE_STORE>})
            launch_kernel(queue, {ceil_div(n, WARPS), 32 * WARPS}, phase, level);
    launch_kernel(queue, {ceil_div(n, WARPS), 32 * WARPS}, refine_values, level, is_single(A.type));
    launch_kernel(queue, {1, 32}, finalize_tree, level);
}

void form_leaf_vectors(Queue *queue, Block levels, int64_t first, Block Q)
{
    dispatch_by_type(Q.type, [&](auto zero) {
        launch_kernel(queue, {Q.cols, levels.rows}, write_leaf<decltype(zero)>, make_table(levels),
                      first, Q);
    });
}

void form_merge_vectors(Queue *queue, Block rows, Block pairs, Block U)
{
    dispatch_by_type(U.type, [&](auto zero) {
        launch_kernel(queue, make_elementwise_launch(U.rows, U.cols), write_merge<decltype(zero)>,
                      make_table(rows), make_table(pairs), U);
    });
}

} // namespace hyla
