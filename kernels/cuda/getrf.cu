/* The LU panel: a recursion over leaves, and the choice of a kernel for each leaf. Thread blocks
   that wait for each other are launched as a cluster or cooperatively, so that all are resident
   together. */
#include "kernels/cuda/lu_leaf.cuh"

#include <cooperative_groups.h>

namespace hyla
{
namespace
{

constexpr int STREAMED_LEAF = 8;

struct PivotLocation {
    uint64_t key;
    int64_t row;
};

INLINE PivotLocation find_best_pivot(PivotLocation local)
{
    const uint64_t key = block_reduce(local.key, Max());
    return {key, -block_reduce(local.key == key ? -local.row : -INT64_MAX, Max())};
}

/* Factors the leaf A in global memory, for panels too tall for the GPU's registers. `panel` is the
   leaf's rows in all columns of the panel, and gets the row swaps. */
template <class T>
__global__ void __launch_bounds__(LEAF_THREADS)
    factor_streamed(Matrix<T> A, Matrix<T> panel, Pivoting pivoting, PivotLocation *block_best)
{
    const auto grid = cooperative_groups::this_grid();
    const int64_t thread_index = grid.thread_rank(), threads = grid.size();
    for (int j = 0; j < A.cols; j++) {
        PivotLocation best = {0, INT64_MAX};
        for (int64_t i = thread_index; i < A.rows; i += threads)
            if (const uint64_t key = make_pivot_key(A(i, j), i == j);
                i >= j && (key > best.key || best.row == INT64_MAX))
                best = {key, i};
        best = find_best_pivot(best);
        if (threadIdx.x == 0)
            block_best[blockIdx.x] = best;
        grid.sync();

        best = find_best_pivot(block_best[threadIdx.x % gridDim.x]);
        for (int64_t k = thread_index; k < panel.cols; k += threads) {
            const T displaced = panel(j, k);
            panel(j, k) = panel(best.row, k);
            panel(best.row, k) = displaced;
        }
        grid.sync();

        const T pivot = A(j, j);
        if (thread_index == 0) {
            pivoting.set_pivot(j, best.row);
            if (is_zero(pivot))
                pivoting.report_zero(j);
        }
        const Divisor<T> divisor(is_zero(pivot) ? make_number<T>(1) : pivot);
        for (int64_t i = thread_index > j ? thread_index : thread_index + threads; i < A.rows;
             i += threads) {
            T row[STREAMED_LEAF];
            const T multiplier = divisor.divide(A(i, j));
#pragma unroll
            for (int k = 1; k < STREAMED_LEAF; k++)
                if (j + k < A.cols)
                    row[k] = multiply_add(-multiplier, A(j, j + k), A(i, j + k));
            A(i, j) = multiplier;
#pragma unroll
            for (int k = 1; k < STREAMED_LEAF; k++)
                if (j + k < A.cols)
                    A(i, j + k) = row[k];
        }
    }
}

template <class T> class Panel
{
    Queue *const queue;
    const Context &context;
    const Block C;
    Pivoting pivoting;
    const int64_t max_blocks;
    const bool streamed;

    int64_t get_leaf_width() const
    {
        return streamed ? STREAMED_LEAF : LEAF_WIDTH;
    }

    template <int ROWS, template <class> class Exchange> void launch_leaf(Block A, int64_t blocks)
    {
        using Thread = LeafThread<T, ROWS, Exchange>;
        constexpr bool CLUSTER = std::is_same_v<Exchange<int>, ClusterExchange<int>>;
        const auto kernel = factor_leaf<T, ROWS, Exchange>;
        const int64_t rows_per_block = ceil_div(A.rows, blocks * 32 * ROWS) * 32 * ROWS;
        Launch shape(CLUSTER ? blocks : ceil_div(A.rows, rows_per_block), LEAF_THREADS);
        shape.mode = CLUSTER ? Launch::CLUSTER : Launch::COOPERATIVE;
        shape.shared_bytes = sizeof(typename Thread::Shared);
        shape.early = CLUSTER;
        Move *moves = reinterpret_cast<Move *>(queue->memory->scratch);
        launch_kernel(queue, shape, kernel,
                      {A,
                       int(rows_per_block),
                       pivoting,
                       moves,
                       {reinterpret_cast<MessageBuffer *>(queue->memory->message_buffer),
                        reserve_sequences(queue, A.cols)}});
        move_rows(queue, moves, 2 * A.cols, get_rows_from(pivoting.column));
    }

    Block get_rows_from(int64_t i) const
    {
        return get_sub_block(C, i, 0, C.rows - i, C.cols);
    }

    /* Also swaps the rows of the panel's other columns. */
    void factor_one_leaf(int64_t j, int64_t n)
    {
        const int64_t m = C.rows - j;
        const Block A = get_sub_block(C, j, j, m, n);
        pivoting.column = j;
        /* Four rows per thread halve the number of blocks and, in real arithmetic, take 30% longer.
           That is worthwhile for panels so tall that the concurrent updates take longer still. */
        const int64_t block_budget = COMPLEX<T> ? max_blocks : max_blocks / 3;
        if (streamed) {
            Launch shape(max_blocks, LEAF_THREADS);
            shape.mode = Launch::COOPERATIVE;
            launch_kernel(queue, shape, factor_streamed<T>, A, get_rows_from(j), pivoting,
                          reinterpret_cast<PivotLocation *>(queue->memory->scratch));
        } else if (m <= context.max_cluster_size * 2 * LEAF_THREADS) {
            int blocks = 2; /* stores to other blocks are undefined in a cluster of one */
            while (blocks < context.max_cluster_size && blocks * LEAF_THREADS < m)
                blocks *= 2;
            launch_leaf<2, ClusterExchange>(A, blocks);
        } else if (m <= block_budget * 2 * LEAF_THREADS) {
            launch_leaf<2, GridExchange>(A, ceil_div(m, 2 * LEAF_THREADS));
        } else {
            launch_leaf<4, GridExchange>(A, ceil_div(m, 4 * LEAF_THREADS));
        }
    }

  public:
    Panel(Queue *owner, Block panel, Pivoting results)
        : queue(owner), context(*owner->context), C(panel), pivoting(results),
          max_blocks(min64(context.multiprocessors, MAX_GRID_SIZE)),
          streamed(C.rows > max_blocks * 4 * LEAF_THREADS)
    {
    }

    /* Factors columns j to j + n - 1. */
    void factor(int64_t j, int64_t n)
    {
        if (n <= get_leaf_width())
            return factor_one_leaf(j, n);
        const int64_t n1 = choose_split_point(n, get_leaf_width()), n2 = n - n1,
                      below = C.rows - j - n1;
        const Block U12 = get_sub_block(C, j, j + n1, n1, n2);
        factor(j, n1);
        trsm(queue, 'L', 'L', 'N', 'U', ONE, get_sub_block(C, j, j, n1, n1), U12);
        gemm(queue, 'N', 'N', MINUS_ONE, get_sub_block(C, j + n1, j, below, n1), U12, ONE,
             get_sub_block(C, j + n1, j + n1, below, n2));
        factor(j + n1, n2);
    }
};

} // namespace

int find_max_cluster_size(const Context *context)
{
    const auto kernel = factor_leaf<double, 2, ClusterExchange>;
    cudaFuncAttributes attributes;
    check_result(cudaFuncGetAttributes(&attributes, kernel), "loading kernels for the GPU");
    if (attributes.ptxVersion < 90 || !TOOLKIT_HAS_CLUSTERS)
        return 0;
    check_result(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
                 "allowing large clusters");
    const cudaLaunchConfig_t configuration = {MAX_CLUSTER_SIZE, LEAF_THREADS, 0,
                                              nullptr,          nullptr,      0};
    int max_size = 0;
    check_result(cudaOccupancyMaxPotentialClusterSize(&max_size, kernel, &configuration),
                 "asking for the largest cluster");
    int size = MAX_CLUSTER_SIZE;
    while (size > min64(max_size, context->multiprocessors))
        size /= 2;
    return size > 1 ? size : 0;
}

void getrf(Queue *queue, Block C, Block pivots, int64_t first, int64_t *info)
{
    const Pivoting pivoting = {static_cast<int *>(get_element_address(pivots, 0, 0)), first, 0,
                               info};
    dispatch_by_type(
        C.type, [&](auto zero) { Panel<decltype(zero)>(queue, C, pivoting).factor(0, C.cols); });
}

} // namespace hyla
