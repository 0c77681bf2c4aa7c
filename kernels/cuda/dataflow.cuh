/* Building blocks for factorizing a square block without pivoting, A = L U, in one kernel.

   Thread blocks acquire tickets for 32 x 32 tiles. A block subtracts from its tile the products of
   finished tiles as they become available, and then factors or solves the tile. A tile depends only
   on earlier tickets, whose owners are already running, so the kernel completes however few of its
   blocks are resident. */
#ifndef KERNELS_CUDA_DATAFLOW_CUH
#define KERNELS_CUDA_DATAFLOW_CUH

#include "kernels/cuda/tile.cuh"

namespace hyla
{

constexpr int TILE_SIZE = 32;
constexpr int TILE_THREADS = 256;
constexpr int MAX_TILES = 64; /* per dimension */

/* Counters in global memory. All are zero between kernels. */
struct Progress {
    int tickets, exited_blocks;
    int row_progress[MAX_TILES];    /* finished tiles of L */
    int column_progress[MAX_TILES]; /* finished tiles of U */

    INLINE int acquire_ticket()
    {
        __shared__ int ticket;
        if (threadIdx.x == 0)
            ticket = atomicAdd(&tickets, 1);
        __syncthreads();
        return ticket;
    }

    /* Every block calls this once, when it has no more work. The last block resets the counters. */
    INLINE void exit_block()
    {
        if (threadIdx.x != 0)
            return;
        __threadfence();
        if (atomicAdd(&exited_blocks, 1) == gridDim.x - 1) {
            __threadfence();
            *this = Progress();
        }
    }

    /* Calls exit_block and returns true if *failure is not 0. If this kernel set *failure, other
       blocks may still be working. */
    INLINE bool exit_if_failed(const volatile int64_t *failure)
    {
        const bool failed = __syncthreads_or(threadIdx.x == 0 && *failure != 0);
        if (failed)
            exit_block();
        return failed;
    }
};
static_assert(sizeof(Progress) <= PROGRESS_BYTES);

/* Waits until both counters are at least `min_count`, and returns the smaller one. All threads of
   the block must call it; one warp polls. */
INLINE int wait_for_counters(const int &count, const int &other_count, int min_count)
{
    __shared__ int result;
    __syncthreads();
    if (threadIdx.x < 32) {
        int observed;
        do
            observed = load_acquire(threadIdx.x % 2 ? other_count : count);
        while (__any_sync(ALL_LANES, observed < min_count));
        observed = min(observed, read_lane(observed, 1));
        if (threadIdx.x == 0)
            result = observed;
    }
    __syncthreads();
    return result;
}

/* Sets `count` to `value` with release semantics, which publishes all earlier writes of this
   block. */
INLINE void publish_progress(int &count, int value)
{
    __syncthreads();
    if (threadIdx.x == TILE_THREADS - 1)
        store_release(count, value);
}

template <class T> struct SharedTile {
    T columns[TILE_SIZE][TILE_SIZE + 1];

    INLINE T &operator()(int i, int j)
    {
        return columns[j][i];
    }
};

/* Calls visit(i, j) for the elements of a tile, distributed over the block's threads. */
template <class Visit> INLINE void for_each_in_tile(Visit visit)
{
#pragma unroll
    for (int j = 0; j < TILE_SIZE; j += TILE_THREADS / TILE_SIZE)
        visit(int(threadIdx.x % TILE_SIZE), int(j + threadIdx.x / TILE_SIZE));
}

/* The same, in the order that coalesces accesses to A. */
template <class T, class Visit> INLINE void for_each_in_tile(View<T> A, Visit visit)
{
    for_each_in_tile([&](int fast, int slow) {
        visit(A.row_step == 1 ? fast : slow, A.row_step == 1 ? slow : fast);
    });
}

/* C = A(I, J) - sum over K < depth of L(I, K) U(K, J). The counters `row` and `column` show which
   tiles of L and U are finished. L is stored in A. With HERMITIAN, U = L^H and only the lower
   triangle is read; otherwise U is stored in A too. */
template <bool HERMITIAN, class T>
INLINE void gather(SharedTile<T> &C, View<T> A, int n, int I, int J, int depth, const int &row,
                   const int &column)
{
    const int warp = threadIdx.x / 32, row_offset = warp % 2 * 16, col_offset = warp / 2 * 8;
    const int top = I * TILE_SIZE + row_offset, left = J * TILE_SIZE + col_offset;
    Tile<T, 16, 8> tile;
    tile.load(A.from(top, left), [&](int i, int j) {
        return (top + i < n) & (HERMITIAN ? left + j <= top + i : left + j < n);
    });
    for (int K = 0, ready = 0; K < depth; K++) {
        if (K >= ready)
            ready = wait_for_counters(row, column, K + 1);
        const Operand<T, 16, TILE_SIZE> L(A.from(top, K * TILE_SIZE),
                                          [&](int i) { return top + i < n; });
        const Operand<T, 8, TILE_SIZE> U((HERMITIAN ? A : A.transposed()).from(left, K * TILE_SIZE),
                                         [&](int j) { return left + j < n; });
        tile.add(L, U.map_elements([](T x) { return HERMITIAN ? -conjugate(x) : -x; }));
    }
    tile.for_each_element([&](int i, int j, T &x) { C(row_offset + i, col_offset + j) = x; });
    __syncthreads();
}

/* Returns a launch that requests most of the shared memory, so that each block has a multiprocessor
   to itself. Sharing one with a GEMM's blocks made the chains of dependent operations four times
   slower on an H200. */
inline Launch make_exclusive_launch(const Context *context, int64_t blocks)
{
    Launch shape(min64(blocks, context->multiprocessors), TILE_THREADS);
    shape.shared_bytes = context->shared_bytes - (36 << 10);
    return shape;
}

/* Solves with the lower triangle of D for each row of C, or with `columns` for each column. */
template <class T>
INLINE void solve_tile(SharedTile<T> &D, bool unit, SharedTile<T> &C, bool columns)
{
    __shared__ Divisor<T> divisors[TILE_SIZE];
    __syncthreads();
    if (const int lane = threadIdx.x; lane < TILE_SIZE) {
        divisors[lane] = Divisor<T>(unit ? make_number<T>(1) : D(lane, lane));
        __syncwarp();
        T *line = columns ? &C(0, lane) : &C(lane, 0);
        const int stride = columns ? 1 : TILE_SIZE + 1;
        T x[TILE_SIZE];
#pragma unroll
        for (int k = 0; k < TILE_SIZE; k++)
            x[k] = line[k * stride];
        substitute_forward(
            x, [&](int i, int k) { return D(i, k); }, divisors);
#pragma unroll
        for (int k = 0; k < TILE_SIZE; k++)
            line[k * stride] = x[k];
    }
    __syncthreads();
}

} // namespace hyla

#endif
