/* The back-transformation Z = Q Z with the reflectors of bulge chasing, on the FP64 tensor cores.

   One step of 8 consecutive sweeps is a block reflector I - Y V^H on 72 rows, of which an eighth is
   zeros. A pass applies 64 sweeps to a block of columns of Z, from top to bottom. Each warp keeps
   128 rows of its columns in registers, transposed, so that the result of one product has the
   layout of an operand of the next. Passes follow each other a few steps apart, and so find Z in
   the L2 cache. */
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/tile.cuh"

namespace hyla
{
namespace
{

constexpr int BAND = 64, GROUP = 8, GROUPS = BAND / GROUP, TILES = GROUPS + 1;
constexpr int PAIRS = 2 * GROUPS; /* per lane and row block */
constexpr int WARPS = 8, THREADS = 32 * WARPS;
constexpr int STAGES = 3;            /* one is in use while two are loading */
constexpr int CONCURRENT_PASSES = 4; /* more would wait longer for each other */

template <class T> constexpr int PARTS = COMPLEX<T> ? 2 : 1;
/* Columns of Z per warp. The real and imaginary parts of a complex column are two rows of a
   tile. */
template <class T> constexpr int COLUMNS = 16 / PARTS<T>;

/* 8 x 8 fragments, each in the order in which the lanes read it. */
template <class T> struct alignas(16) BlockReflector {
    Real<T> V[TILES][PARTS<T>][GROUP][8];
    Real<T> minus_Y[TILES][PARTS<T>][8][GROUP];
};

template <class T> struct BackTransform {
    Matrix<T> reflectors, Z;
    BlockReflector<T> *blocks; /* ordered by pass, then row block, then descending group */
    int passes, row_blocks, column_blocks;
    int concurrent_blocks;   /* column blocks that start together */
    int *tickets, *progress; /* `progress` counts each pass's finished row blocks */

    INLINE BlockReflector<T> *get_blocks(int pass, int row_block) const
    {
        return blocks + (int64_t(pass) * row_blocks + row_block) * GROUPS;
    }
};

/* One warp forms each block reflector. Column j of Y is tau (v - Y V^H v), where Y and V are the
   first j columns. */
template <class T> __global__ void __launch_bounds__(THREADS) form_blocks(BackTransform<T> x)
{
    const int row_block = blockIdx.x, pass = blockIdx.y, lane = threadIdx.x % 32;
    const int group = threadIdx.x / 32, top = row_block * BAND + group * GROUP;
    if (row_block < pass)
        return;
    BlockReflector<T> &block = x.get_blocks(pass, row_block)[GROUPS - 1 - group];
    T V[GROUP][3], Y[GROUP][3];
#pragma unroll
    for (int j = 0; j < GROUP; j++)
#pragma unroll
        for (int e = 0; e < 3; e++) {
            const int i = lane + 32 * e, sweep = pass * BAND + group * GROUP + j;
            V[j][e] = load_if((i > j) & (i <= j + BAND) & (top + i < x.reflectors.rows) &
                                  (sweep < x.reflectors.cols),
                              x.reflectors(top + i, sweep));
        }
#pragma unroll
    for (int j = 0; j < GROUP; j++) {
        const T tau = read_lane(V[j][0], j + 1);
        V[j][0] = lane == j + 1 ? make_number<T>(1) : V[j][0];
#pragma unroll
        for (int e = 0; e < 3; e++)
            Y[j][e] = V[j][e];
#pragma unroll
        for (int k = 0; k < j; k++) {
            T dot = T();
#pragma unroll
            for (int e = 0; e < 3; e++)
                dot = multiply_add(conjugate(V[k][e]), V[j][e], dot);
            dot = warp_reduce(dot, Sum());
#pragma unroll
            for (int e = 0; e < 3; e++)
                Y[j][e] = multiply_add(-Y[k][e], dot, Y[j][e]);
        }
#pragma unroll
        for (int e = 0; e < 3; e++) {
            Y[j][e] = Y[j][e] * tau;
            const int tile = lane / 8 + 4 * e;
            for (int part = 0; part < PARTS<T> && tile < TILES; part++) {
                block.V[tile][part][j][lane % 8] = part ? imaginary(V[j][e]) : real(V[j][e]);
                block.minus_Y[tile][part][lane % 8][j] =
                    -(part ? imaginary(Y[j][e]) : real(Y[j][e]));
            }
        }
    }
}

/* One warp's columns of Z in memory. A lane has two pairs of numbers of each tile: two rows of each
   of two columns, or two complex elements. */
template <class T> class Columns
{
    using S = Real<T>;
    using Pair = Complex<S>;

    S *first;
    int64_t pair_stride;
    int rows, cols; /* from this lane's first element */
    bool is_pair_aligned;

    INLINE bool has_element(int row, int pair, int second) const
    {
        return COMPLEX<T> ? (row + pair < rows) & (cols > 0)
                          : (row + second < rows) & (8 * pair < cols);
    }

    /* Calls visit_pair(pair of Z, pair of x) for pairs begin .. end - 1. At an edge of Z, or if Z
       is misaligned, calls part(whether it exists, number of Z, number of x) for each number
       instead. */
    template <class Buffer, class VisitPair, class VisitScalar>
    INLINE void visit(int row_block, Buffer &x, int begin, int end, VisitPair visit_pair,
                      VisitScalar part) const
    {
        S *const base = first + int64_t(row_block) * BAND * PARTS<T>;
        const auto position = [&](int k) {
            return base + k % 2 * pair_stride + k / 2 * 8 * PARTS<T>;
        };
        if (is_pair_aligned && (row_block + 1) * BAND <= rows + int(threadIdx.x % 4 * 2)) {
#pragma unroll
            for (int k = begin; k < end; k++)
                visit_pair(*reinterpret_cast<Pair *>(position(k)), x[k]);
        } else {
#pragma unroll
            for (int k = begin; k < end; k++) {
                part(has_element(row_block * BAND + k / 2 * 8, k % 2, 0), position(k)[0], x[k].re);
                part(has_element(row_block * BAND + k / 2 * 8, k % 2, 1), position(k)[1], x[k].im);
            }
        }
    }

  public:
    using RowBlock = Pair[PAIRS];

    /* A row block for each thread, in shared memory. */
    struct StagingBuffer {
        Pair pairs[PAIRS][THREADS];

        INLINE Pair &operator[](int k)
        {
            return pairs[k][threadIdx.x];
        }
    };

    /* Returns element (i, j) of this lane's pairs, in the numbering of Tile. */
    INLINE static S &element(Pair (&tile_pairs)[2], int i, int j)
    {
        Pair &pair = tile_pairs[COMPLEX<T> ? j : i];
        return (COMPLEX<T> ? i : j) ? pair.im : pair.re;
    }

    INLINE Columns(const Matrix<T> &Z, int64_t left)
    {
        const int row = threadIdx.x % 4 * 2, column = threadIdx.x % 32 / 4;
        first = reinterpret_cast<S *>(&Z(row, left + column));
        pair_stride = COMPLEX<T> ? 2 : 8 * Z.ld;
        rows = int(Z.rows) - row;
        cols = int(Z.cols - left) - column;
        is_pair_aligned = left + COLUMNS<T> <= Z.cols &&
                          (uintptr_t(Z.origin) | Z.ld * sizeof(T)) % sizeof(Pair) == 0;
    }

    INLINE void load(int row_block, RowBlock &x) const
    {
        visit(
            row_block, x, 0, PAIRS, [](const Pair &z, Pair &to) { to = load_if(true, z); },
            [](bool exists, const S &z, S &to) { to = load_if(exists, z); });
    }

    INLINE void fetch(int row_block, StagingBuffer &x, int begin = 0, int end = PAIRS) const
    {
        visit(
            row_block, x, begin, end, [](const Pair &z, Pair &to) { copy_async_if(true, to, z); },
            [](bool exists, const S &z, S &to) { copy_async_or_zero(exists, to, z); });
    }

    template <class Buffer>
    INLINE void store(int row_block, Buffer &x, int begin = 0, int end = PAIRS) const
    {
        visit(
            row_block, x, begin, end, [](Pair &z, const Pair &from) { store_if(true, z, from); },
            [](bool exists, S &z, const S &from) { store_if(exists, z, from); });
    }
};

/* 128 rows of a warp's columns of Z, in registers. R is the type of the arithmetic. */
template <class T, class R> struct Window {
    using Fragment = Tile<R, 16, 8>;

    Fragment tiles[2 * GROUPS];

    /* A lane's two adjacent elements in a row of the result become columns k and k + 4 of the
       operand. */
    INLINE static Operand<R, 16, 8> make_operand(const Fragment &x)
    {
        Operand<R, 16, 8> operand;
#pragma unroll
        for (int e = 0; e < 4; e++)
            operand.registers[e % 2][e / 2] = x.registers[e / 2][0][e % 2];
        return operand;
    }

    INLINE static Operand<R, 8, 8> make_operand(const Real<T> (&fragment)[8][8])
    {
        const auto pair = reinterpret_cast<const Complex<Real<T>> *>(fragment)[threadIdx.x % 32];
        Operand<R, 8, 8> operand;
        operand.registers[0][0] = pair.re;
        operand.registers[1][0] = pair.im;
        return operand;
    }

    /* Not inlined, because without tensor cores ptxas takes many minutes to compile a window's
       inlined products. */
    __device__ __noinline__ static Fragment add_out_of_line(Fragment x, Operand<R, 16, 8> A,
                                                            Operand<R, 8, 8> B)
    {
        x.add(A, B);
        return x;
    }

    INLINE static void add(Fragment &x, const Fragment &A, const Real<T> (&B)[8][8])
    {
        if constexpr (ON_TENSOR_CORES<R>)
            x.add(make_operand(A), make_operand(B));
        else
            x = add_out_of_line(x, make_operand(A), make_operand(B));
    }

    INLINE static Fragment multiply_by_i(const Fragment &x)
    {
        return {{{{-x.registers[1][0][0], -x.registers[1][0][1]}},
                 {{x.registers[0][0][0], x.registers[0][0][1]}}}};
    }

    INLINE void apply_reflector(int group, const BlockReflector<T> &H)
    {
        /* Two accumulators: for the real and the imaginary part of V or, if T is real, for the even
           and the odd tiles. */
        Fragment W = {}, other = {};
#pragma unroll
        for (int k = 0; k < TILES; k++)
#pragma unroll
            for (int part = 0; part < PARTS<T>; part++)
                add((COMPLEX<T> ? part : k % 2) ? other : W, tiles[group + k], H.V[k][part]);
        if (COMPLEX<T>)
            other = multiply_by_i(other);
#pragma unroll
        for (int e = 0; e < 4; e++)
            W.registers[e / 2][0][e % 2] +=
                (COMPLEX<T> ? -1 : 1) * other.registers[e / 2][0][e % 2];
#pragma unroll
        for (int part = 0; part < PARTS<T>; part++)
#pragma unroll
            for (int k = 0; k < TILES; k++)
                add(tiles[group + k], part ? multiply_by_i(W) : W, H.minus_Y[k][part]);
    }

    /* Shifts the row block in x into the bottom of the window, and returns the former top row block
       in x. */
    template <class Buffer> INLINE void slide_window(Buffer &x)
    {
#pragma unroll
        for (int k = 0; k < GROUPS; k++) {
            const Fragment finished = tiles[k];
            tiles[k] = tiles[GROUPS + k];
            Complex<Real<T>> pairs[2] = {x[2 * k], x[2 * k + 1]};
#pragma unroll
            for (int e = 0; e < 4; e++) {
                Real<T> &element = Columns<T>::element(pairs, e / 2, e % 2);
                tiles[GROUPS + k].registers[e / 2][0][e % 2] = element;
                element = Real<T>(finished.registers[e / 2][0][e % 2]);
            }
            x[2 * k] = pairs[0];
            x[2 * k + 1] = pairs[1];
        }
    }
};

/* Loads a pass's block reflectors into shared memory, one stage at a time. */
template <class T> class ReflectorLoader
{
  public:
    static constexpr int BLOCKS_PER_STAGE = 2 / PARTS<T>;
    using Stage = BlockReflector<T>[BLOCKS_PER_STAGE];

  private:
    Stage *const stages;
    const BlockReflector<T> *next, *const end;
    int empty = 0;

    INLINE void fetch()
    {
        using Word = Complex<double>;
        constexpr int WORDS = sizeof(Stage) / sizeof(Word);
#pragma unroll
        for (int first = 0; first < WORDS; first += THREADS)
            copy_async_uncached_if((next < end) & (first + threadIdx.x < WORDS),
                                   reinterpret_cast<Word *>(stages[empty])[first + threadIdx.x],
                                   reinterpret_cast<const Word *>(next)[first + threadIdx.x]);
        commit_copy_group();
        next += BLOCKS_PER_STAGE;
        empty = empty == STAGES - 1 ? 0 : empty + 1;
    }

  public:
    INLINE ReflectorLoader(const BackTransform<T> &x, int pass, Stage *memory)
        : stages(memory), next(x.get_blocks(pass, pass)), end(x.get_blocks(pass, x.row_blocks))
    {
        for (int s = 0; s < STAGES - 1; s++)
            fetch();
    }

    /* Waits for the next stage and returns it. Includes a block barrier. */
    INLINE const Stage &acquire_stage()
    {
        wait_for_copy_groups<STAGES - 2>();
        __syncthreads();
        fetch();
        return stages[empty];
    }
};

/* Hopper has enough shared memory to overlap the loads and stores of Z with the arithmetic. Its
   tensor cores are also faster in double precision than its other units in single precision. */
template <class T, bool HOPPER> struct Shared {
    typename ReflectorLoader<T>::Stage stages[STAGES];
    std::conditional_t<HOPPER, typename Columns<T>::StagingBuffer, char> staging;
};

/* A pass waits only for an earlier ticket, whose owner is already running. */
template <class T, bool HOPPER>
__global__ void __launch_bounds__(THREADS, 1) apply_pass(const __grid_constant__ BackTransform<T> x)
{
    __shared__ int ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(x.tickets, 1);
    __syncthreads();
    const int first = ticket / (x.concurrent_blocks * x.passes) * x.concurrent_blocks,
              position = ticket - first * x.passes;
    const int width = min(x.concurrent_blocks, x.column_blocks - first);
    const int pass = x.passes - 1 - position / width, column_block = first + position % width;
    int *const progress = x.progress + column_block * x.passes + pass;
    int observed = pass == x.passes - 1 ? x.row_blocks : 0;
    const auto wait_for_row_block = [&](int row_block) {
        while (threadIdx.x == 32 && observed <= min(row_block, x.row_blocks - 1))
            observed = load_acquire(progress[1]);
    };

    auto &shared = get_shared_memory<Shared<T, HOPPER>>();
    ReflectorLoader<T> loader(x, pass, shared.stages);
    const Columns<T> Z(x.Z, int64_t(column_block * WARPS + threadIdx.x / 32) * COLUMNS<T>);
    Window<T, std::conditional_t<HOPPER, double, Real<T>>> window = {};
    typename Columns<T>::RowBlock transfer_buffer;
    wait_for_row_block(pass + 1);
    __syncthreads();
    if constexpr (HOPPER)
        Z.fetch(pass + 1, shared.staging);
    Z.load(pass, transfer_buffer);
    window.slide_window(transfer_buffer);
#pragma unroll 1
    for (int row_block = pass; row_block < x.row_blocks; row_block++) {
        if constexpr (HOPPER) {
            wait_for_async_copies();
            window.slide_window(shared.staging);
        } else {
            Z.load(row_block + 1, transfer_buffer);
            window.slide_window(transfer_buffer);
            if (row_block > pass)
                Z.store(row_block - 1, transfer_buffer);
        }
        wait_for_row_block(row_block + 2);
#pragma unroll
        for (int done = 0; done < GROUPS; done += ReflectorLoader<T>::BLOCKS_PER_STAGE) {
            const auto &stage = loader.acquire_stage();
            if (done == 0 && threadIdx.x == 0)
                store_release(*progress, row_block - 1);
#pragma unroll
            for (int k = 0; k < ReflectorLoader<T>::BLOCKS_PER_STAGE; k++) {
                /* Z is stored and loaded during the first half of the step, four pairs with each
                   group. */
                const int begin = 4 * (done + k), end = min(begin + 4, PAIRS);
                if constexpr (HOPPER) {
                    if (row_block > pass)
                        Z.store(row_block - 1, shared.staging, begin, end);
                    Z.fetch(row_block + 2, shared.staging, begin, end);
                }
                window.apply_reflector(GROUPS - 1 - done - k, stage[k]);
            }
        }
    }
    wait_for_async_copies();
    window.slide_window(transfer_buffer);
    Z.store(x.row_blocks - 1, transfer_buffer);
    __syncthreads();
    if (threadIdx.x == 0)
        store_release(*progress, x.row_blocks);
}

template <class T> void launch_passes(Queue *queue, Block reflectors, Block Z, Block work)
{
    constexpr int64_t WIDTH = WARPS * COLUMNS<T>;
    const bool is_hopper = queue->context->is_hopper;
    int *const counters = reinterpret_cast<int *>(queue->memory->scratch);
    BackTransform<T> x = {reflectors,
                          Z,
                          get_aligned_workspace<BlockReflector<T>>(work),
                          int(ceil_div(reflectors.cols, BAND)),
                          int(ceil_div(Z.rows, BAND)),
                          0,
                          0,
                          counters,
                          counters + 1};
    Launch form_shape(x.row_blocks, THREADS);
    form_shape.blocks.y = x.passes;
    launch_kernel(queue, form_shape, form_blocks<T>, x);

    const int64_t max_cols = (SCRATCH_BYTES / sizeof *counters - 1) / x.passes * WIDTH;
    for (int64_t left = 0; left < Z.cols; left += max_cols) {
        x.Z = get_sub_block(Z, 0, left, Z.rows, min64(max_cols, Z.cols - left));
        x.column_blocks = int(ceil_div(x.Z.cols, WIDTH));
        x.concurrent_blocks =
            int(ceil_div(x.column_blocks, ceil_div(x.column_blocks * CONCURRENT_PASSES,
                                                   queue->context->multiprocessors)));
        Launch shape(x.column_blocks * x.passes, THREADS);
        shape.shared_bytes = is_hopper ? sizeof(Shared<T, true>) : sizeof(Shared<T, false>);
        check_result(
            cudaMemsetAsync(counters, 0, (shape.blocks.x + 1) * sizeof *counters, queue->stream),
            "clearing counters");
        launch_kernel(queue, shape, is_hopper ? apply_pass<T, true> : apply_pass<T, false>, x);
    }
}

} // namespace

int64_t get_apply_q2_workspace_size(int64_t rows, int64_t cols)
{
    return ceil_div(rows, BAND) * ceil_div(cols, BAND) * GROUPS * sizeof(BlockReflector<float>) /
               sizeof(float) +
           4;
}

void apply_q2(Queue *queue, Block reflectors, Block Z, Block work)
{
    dispatch_by_type(Z.type,
                     [&](auto zero) { launch_passes<decltype(zero)>(queue, reflectors, Z, work); });
}

} // namespace hyla
