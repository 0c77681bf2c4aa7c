/* C = alpha op(A) op(B) + beta C on the FP64 tensor cores. This kernel loads single elements,
   whereas cuBLAS's fastest kernels load aligned pairs, so it is used for matrices with an odd
   leading dimension or offset. */
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/tile.cuh"

namespace hyla
{
namespace
{

constexpr int THREADS = 128; /* two by two warps */
constexpr int DEPTH = 16;    /* of a k-block of A and B in shared memory */
constexpr int STEPS = DEPTH / 4;
constexpr int STAGES = 3; /* one k-block is in use while two are loading */

/* The size of a block's tile of C. Two blocks share a multiprocessor, so that one multiplies while
   the other waits. At 16384 x 8192 x 1024 an H200 reached 47 TFLOP/s, and 37 with 64 x 64. */
constexpr int ROWS = 128, COLUMNS = 64;
constexpr int M = ROWS / 2, N = COLUMNS / 2; /* of a warp's part */

struct Product {
    Matrix<double> A, B, C;
    int depth;
    double alpha, beta;
    Band band;
};

/* Loads EXTENT rows of X, or of its transpose, into shared memory, one k-block at a time. */
template <int EXTENT, bool TRANSPOSED> class OperandLoader
{
    static constexpr int HEIGHT = TRANSPOSED ? DEPTH : EXTENT, WIDTH = TRANSPOSED ? EXTENT : DEPTH;
    static constexpr int STRIDE = THREADS / HEIGHT, LOADS_PER_STEP = WIDTH / STRIDE / STEPS;

    const int64_t ld;
    const double *next;
    int rows_left, cols_left; /* of X, from this thread's first element of the k-block */

  public:
    struct KBlock {
        double stored[WIDTH][HEIGHT + 4]; /* padded to avoid bank conflicts */

        template <int PART> INLINE Operand<double, PART, 4> get_operand(int top, int step) const
        {
            return Operand<double, PART, 4>([&](int i, int k) {
                return TRANSPOSED ? stored[top + i][4 * step + k] : stored[4 * step + k][top + i];
            });
        }
    };

    INLINE OperandLoader(const Matrix<double> &X, int first) : ld(X.ld)
    {
        const int i = threadIdx.x % HEIGHT + (TRANSPOSED ? 0 : first);
        const int j = threadIdx.x / HEIGHT + (TRANSPOSED ? first : 0);
        next = &X(i, j);
        rows_left = int(X.rows) - i;
        cols_left = int(X.cols) - j;
    }

    /* Starts loading one step's part of the next k-block. Elements beyond the edges of X are
       zero. */
    INLINE void fetch(KBlock &k_block, int step)
    {
        const int end = rows_left > 0 ? cols_left : 0;
#pragma unroll
        for (int e = step * LOADS_PER_STEP; e < (step + 1) * LOADS_PER_STEP; e++) {
            copy_async_or_zero(
                e * STRIDE < end,
                k_block.stored[threadIdx.x / HEIGHT + e * STRIDE][threadIdx.x % HEIGHT], *next);
            advance_pointer(next, STRIDE * ld);
        }
        if (step == STEPS - 1)
            (TRANSPOSED ? rows_left : cols_left) -= DEPTH;
        if (step == STEPS - 1 && TRANSPOSED)
            advance_pointer(next, DEPTH - WIDTH * ld);
    }
};

/* One thread block, and its ROWS x COLUMNS tile of C. */
template <bool TRANSA, bool TRANSB> struct BlockTile {
    using LoaderA = OperandLoader<ROWS, TRANSA>;
    using LoaderB = OperandLoader<COLUMNS, !TRANSB>;

    union Shared {
        struct {
            typename LoaderA::KBlock A;
            typename LoaderB::KBlock B;
        } stages[STAGES];
        double sums[COLUMNS][ROWS + 2];
    };

    const Product &x;
    Shared &shared;
    int top, left;

    /* Tiles are ordered in groups of 1024 rows, so that concurrent blocks share operands in L2. */
    INLINE BlockTile(const Product &problem, Shared &memory) : x(problem), shared(memory)
    {
        constexpr int GROUP_ROWS = 1024 / ROWS;
        const int row_offset = (int(x.C.rows) - 1) / ROWS + 1,
                  col_offset = (int(x.C.cols) - 1) / COLUMNS + 1;
        const int first = blockIdx.x / (GROUP_ROWS * col_offset) * GROUP_ROWS;
        const int index_in_group = blockIdx.x % (GROUP_ROWS * col_offset),
                  height = min(GROUP_ROWS, row_offset - first);
        top = (first + index_in_group % height) * ROWS;
        left = index_in_group / height * COLUMNS;
    }

    INLINE bool intersects_band() const
    {
        return top - left + ROWS > x.band.low && top - left - COLUMNS < x.band.high;
    }

    /* Each step multiplies the operands that the previous step read. */
    INLINE void form_sums() const
    {
        LoaderA A(x.A, top);
        LoaderB B(x.B, left);
        const auto fetch = [&](int stage, int step) {
            A.fetch(shared.stages[stage].A, step);
            B.fetch(shared.stages[stage].B, step);
            if (step == STEPS - 1)
                commit_copy_group();
        };
#pragma unroll
        for (int s = 0; s < (STAGES - 1) * STEPS; s++)
            fetch(s / STEPS, s % STEPS);

        const int row_offset = threadIdx.x / 32 % 2 * M, col_offset = threadIdx.x / 64 * N;
        Tile<double, M, N> sums = {};
        Operand<double, M, 4> a = {};
        Operand<double, N, 4> b = {};
        int full = 0, empty = STAGES - 1;
#pragma unroll 1
        for (int remaining = x.depth; remaining > 0; remaining -= DEPTH) {
            wait_for_copy_groups<STAGES - 2>();
            __syncthreads();
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                const auto next_a = shared.stages[full].A.template get_operand<M>(row_offset, step);
                const auto next_b = shared.stages[full].B.template get_operand<N>(col_offset, step);
                fetch(empty, step);
                sums.add(a, b);
                a = next_a;
                b = next_b;
            }
            empty = full;
            full = full == STAGES - 1 ? 0 : full + 1;
        }
        sums.add(a, b);
        wait_for_async_copies();
        __syncthreads();
        sums.for_each_element(
            [&](int i, int j, double sum) { shared.sums[col_offset + j][row_offset + i] = sum; });
        __syncthreads();
    }

    /* Each thread updates one row, and issues all its loads before the first store. */
    INLINE void update_result() const
    {
        static_assert(ROWS == THREADS);
        const int64_t i = top + threadIdx.x;
        if (i >= x.C.rows)
            return;
        const int begin = int(max(i - left - x.band.high, int64_t(0)));
        const int end = int(min(i - left - x.band.low + 1, x.C.cols - left));
        const int end_of_reads = x.beta != 0 ? end : 0;
        double old_values[COLUMNS], *from = &x.C(i, left), *to = from;
#pragma unroll
        for (int j = 0; j < COLUMNS; j++, advance_pointer(from, x.C.ld))
            old_values[j] = load_if((begin <= j) & (j < end_of_reads), *from);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++, advance_pointer(to, x.C.ld))
            store_if((begin <= j) & (j < end), *to,
                     fma(x.alpha, shared.sums[j][threadIdx.x], x.beta * old_values[j]));
    }
};

template <class P>
__global__ void __launch_bounds__(THREADS, 2) multiply_tiles(const __grid_constant__ Product x)
{
    if (const P tile(x, get_shared_memory<typename P::Shared>()); tile.intersects_band()) {
        tile.form_sums();
        tile.update_result();
    }
}

template <bool TRANSA, bool TRANSB> void launch_tiles(Queue *queue, const Product &x)
{
    using P = BlockTile<TRANSA, TRANSB>;
    Launch shape(ceil_div(x.C.rows, ROWS) * ceil_div(x.C.cols, COLUMNS), THREADS);
    shape.shared_bytes = sizeof(typename P::Shared);
    launch_kernel(queue, shape, multiply_tiles<P>, x);
}

} // namespace

/* With tiles for fewer than half of the multiprocessors, cuBLAS is faster at any alignment. */
bool can_unaligned_gemm_fill_gpu(const Context *context, int64_t elements, int64_t depth)
{
    return context->is_hopper && depth >= 64 &&
           2 * elements >= ROWS * COLUMNS * context->multiprocessors;
}

void gemm_unaligned(Queue *queue, Band band, char transa, char transb, double alpha, Block A,
                    Block B, double beta, Block C)
{
    const Product x = {A, B, C, int(transa == 'N' ? A.cols : A.rows), alpha, beta, band};
    if (transa == 'N')
        (transb == 'N' ? launch_tiles<false, false> : launch_tiles<false, true>)(queue, x);
    else
        (transb == 'N' ? launch_tiles<true, false> : launch_tiles<true, true>)(queue, x);
}

} // namespace hyla
