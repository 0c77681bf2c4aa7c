/* LU with partial pivoting of LEAF_WIDTH columns, in one kernel. While a GEMM fills the GPU, every
   launch waits for free multiprocessors, so a single kernel is faster than many.

   Each thread owns ROWS rows, and factors a strip of WIDTH columns of them in its registers. The
   rest of the leaf is then updated, and the next strip follows. Rows are not swapped: each row only
   tracks the position that LAPACK would have given it, and the kernel ends by listing the moves to
   those positions. */
#ifndef KERNELS_CUDA_LU_LEAF_CUH
#define KERNELS_CUDA_LU_LEAF_CUH

#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/pivot.cuh"
#include "kernels/cuda/tile.cuh"

namespace hyla
{

/* Wider leaves save launches, but update on few multiprocessors. On an H200, 8192 x 512 took 1.0,
   1.2 and 1.8 ms with 128, 256 and 512, and 1.4, 1.5 and 1.9 ms beside a GEMM. */
constexpr int LEAF_WIDTH = 128;

/* The destination of a leaf's pivots and info. Column j of the leaf is column `column` + j of the
   panel. */
struct Pivoting {
    int *pivots;
    int64_t first, column;
    int64_t *info;

    INLINE void set_pivot(int j, int64_t row) const
    {
        pivots[column + j] = int(first + column + row + 1);
    }
    INLINE void report_zero(int j) const
    {
        if (*info == 0)
            *info = column + j + 1;
    }
};

template <class T> struct Leaf {
    Matrix<T> A;
    int rows_per_block; /* a multiple of 32 ROWS */
    Pivoting pivoting;
    Move *moves; /* two per column */
    Channel channel;
};

/* A strip takes 128 registers of each thread, or 64 for float. */
template <class T, int ROWS> constexpr int STRIP_WIDTH = (sizeof(T) == 16 ? 32 : 64) / ROWS;

/* A column of the strip's rows of U, padded against bank conflicts. */
template <class T, int WIDTH> struct alignas(16) UpperColumn {
    T entries[WIDTH], padding[4];
};

template <class T, int ROWS, template <class> class Exchange> struct LeafThread {
    static constexpr int WIDTH = STRIP_WIDTH<T, ROWS>;
    using OfferedRow = CandidateRow<T, WIDTH>;
    using Column = UpperColumn<T, WIDTH>;

    struct Shared {
        Exchange<OfferedRow> exchange;
        Candidate warp_best[LEAF_WARPS];
        OfferedRow block_best;
        Column pending[2]; /* the previous pivot row where it applies to `a`, else zeros */
        Column top[WIDTH]; /* the strip's pivot rows: L and U */
        Column right[LEAF_WIDTH - WIDTH]; /* the same rows to the right of the strip */
        Move pivots[LEAF_WIDTH]; /* each pivot row's position when chosen, and its origin */
        int first_zero;
    };

    const Leaf<T> &leaf;
    Shared &shared;
    const int n, first_row;
    /* Registers need constant indices, so the strip is rotated by one column at each step. The
       current column is always a[.][1], and is up to date. The later columns still lack the
       previous step's update, whose multipliers are a[.][0]; it is applied while the candidate rows
       are in flight. */
    T a[ROWS][WIDTH];
    int position[ROWS]; /* less than the current column for finished or nonexistent rows */

    INLINE LeafThread(const Leaf<T> &task, Shared &memory)
        : leaf(task), shared(memory), n(int(task.A.cols)),
          first_row(blockIdx.x * task.rows_per_block + threadIdx.x / 32 * 32 * ROWS +
                    threadIdx.x % 32)
    {
        const int64_t end = min(leaf.A.rows, int64_t(blockIdx.x + 1) * leaf.rows_per_block);
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            position[r] = origin(r) < end ? origin(r) : -1;
    }

    INLINE int origin(int r) const
    {
        return first_row + 32 * r;
    }

    INLINE void send_best_row(int j)
    {
        Candidate local;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const bool active = position[r] >= j;
            const uint64_t key = make_pivot_key(a[r][1], position[r] == j);
            const Candidate row = {active ? key : 0, active ? position[r] : NO_POSITION, origin(r)};
            local = r == 0 || row.is_better_than(local) ? row : local;
        }
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const bool is_warp_best = find_best_lane_mask(local) >> lane & 1;
        if (is_warp_best)
            shared.warp_best[warp] = local;
        __syncthreads();
        const Candidate warp_candidate =
            lane < LEAF_WARPS ? shared.warp_best[lane] : Candidate::make_empty();
        if (find_best_lane_mask(warp_candidate) >> warp & is_warp_best) {
            shared.block_best.candidate = local;
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (local.origin == origin(r))
#pragma unroll
                    for (int k = 0; k < WIDTH; k++)
                        shared.block_best.row[k] = a[r][k];
        }
        __syncthreads();
        shared.exchange.send(shared.block_best, j, leaf.channel);
    }

    INLINE static bool is_pending(int step, int k)
    {
        return step > 0 && k >= 2 && k <= WIDTH - step;
    }

    /* The zeros in `pending` leave the other columns unchanged only if the multiplier is finite, so
       a NaN or infinite multiplier is propagated separately. */
    INLINE void update_and_rotate(int step)
    {
        const T *u = shared.pending[step & 1].entries;
        T multiplier[ROWS], finite_multiplier[ROWS];
        bool finite[ROWS], all_finite = true;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            multiplier[r] = a[r][0];
            all_finite &= finite[r] = isfinite(magnitude(multiplier[r]));
            finite_multiplier[r] = finite[r] ? multiplier[r] : T();
            a[r][0] = a[r][1];
        }
#pragma unroll
        for (int k = 2; k < WIDTH; k++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                a[r][k - 1] = multiply_add(-finite_multiplier[r], u[k], a[r][k]);
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            a[r][WIDTH - 1] = multiplier[r];
        if (__all_sync(ALL_LANES, all_finite))
            return;
#pragma unroll
        for (int k = 2; k < WIDTH; k++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                if (!finite[r] && is_pending(step, k))
                    a[r][k - 1] = a[r][k - 1] + multiplier[r];
    }

    /* Returns entry k of a candidate row, with the pending update applied. */
    INLINE T get_updated_entry(const OfferedRow &candidate_row, int step, int k) const
    {
        const T updated = multiply_add(-candidate_row.row[0], shared.pending[step & 1].entries[k],
                                       candidate_row.row[k]);
        return is_pending(step, k) ? updated : candidate_row.row[k];
    }

    /* The registers of finished rows are still updated, but never used. */
    INLINE void eliminate_column(int strip, int step)
    {
        const int j = strip + step;
        send_best_row(j);
        update_and_rotate(step);
        const OfferedRow &winner = shared.exchange.receive(j, leaf.channel);
        const Candidate chosen = winner.candidate;
        const T pivot = winner.row[1], next_entry = get_updated_entry(winner, step, 2);
        const unsigned k = threadIdx.x % WIDTH, next_k = (k - 1) % WIDTH;
        const T entry = get_updated_entry(winner, step, k);
        const Divisor<T> divisor(is_zero(pivot) ? make_number<T>(1) : pivot);
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            a[r][0] = divisor.divide(a[r][0]);
            if (step < WIDTH - 1)
                a[r][1] = multiply_add(-a[r][0], next_entry, a[r][1]);
            position[r] = position[r] == chosen.position ? j
                          : position[r] == j             ? chosen.position
                                                         : position[r];
        }
        if (threadIdx.x < WIDTH) {
            shared.top[(step + next_k) % WIDTH].entries[step] = entry;
            shared.pending[~step & 1].entries[next_k] = is_pending(step + 1, next_k) ? entry : T();
            shared.pivots[j] = {chosen.position, chosen.origin};
        }
    }

    INLINE void factor_strip(int strip, int width)
    {
        const View<T> local = leaf.A.from(first_row, strip);
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                a[r][(k + 1) % WIDTH] =
                    load_if(k < width && position[r] >= strip, local(32 * r, k));
#pragma unroll 1
        for (int step = 0; step < width; step++)
            eliminate_column(strip, step);
        /* Together with the fence after update_trailing, this makes every block's updates visible
           to the others. */
        __threadfence();
        __syncthreads();
#pragma unroll
        for (int k = 0; k < WIDTH; k++) {
            const int column = unsigned(width + k - 1) % WIDTH;
#pragma unroll
            for (int r = 0; r < ROWS; r++)
                store_if(column < width && position[r] >= strip + width, local(32 * r, column),
                         a[r][k]);
        }
        if (const int k = threadIdx.x; k < width && is_zero(shared.top[k].entries[k]))
            atomicMin(&shared.first_zero, strip + k);
    }

    /* Every block has the same copy of the pivot rows, so the stores are distributed over all
       blocks. */
    INLINE void store_pivot_rows(const Column *columns, int strip, int rows, int left, int cols)
    {
        for (int e = blockIdx.x * LEAF_THREADS + threadIdx.x; e < WIDTH * cols;
             e += gridDim.x * LEAF_THREADS)
            if (const int i = e % WIDTH, j = e / WIDTH; i < rows)
                leaf.A(shared.pivots[strip + i].from, left + j) = columns[j].entries[i];
    }

    /* U12 = L11^-1 A12, in every block. */
    INLINE void solve_u12(int strip)
    {
        for (int j = threadIdx.x; strip + WIDTH + j < n; j += LEAF_THREADS) {
            T x[WIDTH];
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                x[i] = load_from_l2(leaf.A(shared.pivots[strip + i].from, strip + WIDTH + j));
            substitute_forward(x, [&](int i, int k) { return shared.top[k].entries[i]; });
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                shared.right[j].entries[i] = x[i];
        }
    }

    /* A22 -= L21 U12 in 32 rows of this warp. `active` has a bit set for each row that is not yet a
       pivot row. */
    INLINE void update_rows(int top, unsigned active, int strip)
    {
        constexpr int N = sizeof(T) == 16 ? 8 : 16;
        const int cols = n - strip - WIDTH;
        const View<T> A22 = leaf.A.from(top, strip + WIDTH);
        const auto is_active = [&](int i) { return bool(active >> i & 1); };
        const Operand<T, 32, WIDTH> L21(leaf.A.from(top, strip), is_active);
        Tile<T, 32, N> next;
        next.load(A22, [&](int i, int j) { return is_active(i) & (j < cols); });
#pragma unroll 1
        for (int left = 0; left < cols; left += N) {
            Tile<T, 32, N> tile = next;
            next.load(A22.from(0, left + N),
                      [&](int i, int j) { return is_active(i) & (left + N + j < cols); });
            tile.add(L21, Operand<T, N, WIDTH>(
                              [&](int j, int k) { return -shared.right[left + j].entries[k]; }));
            tile.store(A22.from(0, left),
                       [&](int i, int j) { return is_active(i) & (left + j < cols); });
        }
    }

    INLINE void update_trailing(int strip)
    {
        unsigned local = 0;
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            local |= unsigned(position[r] >= strip + WIDTH) << r;
#pragma unroll 1
        for (int r = 0; r < ROWS; r++)
            if (const unsigned active = __ballot_sync(ALL_LANES, local >> r & 1))
                update_rows(origin(r) - threadIdx.x % 32, active, strip);
        __syncwarp();
    }

    /* Only pivot rows and the first n rows can have changed position. */
    INLINE void list_moves() const
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const Move move = {position[r], origin(r)};
            if (move.to >= 0 && move.to < n)
                leaf.moves[move.to] = move;
            if (move.to >= 0 && move.from < n)
                leaf.moves[n + move.from] = move.to < n ? Move{0, 0} : move;
        }
    }

    INLINE void factor()
    {
        if (threadIdx.x < WIDTH) {
            shared.first_zero = n;
            shared.pending[0].entries[threadIdx.x] = T();
        }
        shared.exchange.open();
        wait_for_previous_kernel();
        for (int strip = 0; strip < n; strip += WIDTH) {
            const int width = min(WIDTH, n - strip);
            if (strip + 2 * WIDTH >= n)
                trigger_next_kernel();
            factor_strip(strip, width);
            store_pivot_rows(shared.top, strip, width, strip, width);
            /* No block reads the previous strip's A12 after this point, so it can be
               overwritten. */
            if (strip > 0)
                store_pivot_rows(shared.right, strip - WIDTH, WIDTH, strip, n - strip);
            if (strip + WIDTH >= n)
                break;
            __syncthreads();
            solve_u12(strip);
            __syncthreads();
            update_trailing(strip);
            __threadfence();
        }
        list_moves();
        __syncthreads();
        for (int j = blockIdx.x * LEAF_THREADS + threadIdx.x; j < n; j += gridDim.x * LEAF_THREADS)
            leaf.pivoting.set_pivot(j, shared.pivots[j].to);
        if (blockIdx.x == 0 && threadIdx.x == 0 && shared.first_zero < n)
            leaf.pivoting.report_zero(shared.first_zero);
        shared.exchange.close();
    }
};

template <class T, int ROWS, template <class> class Exchange>
__global__ void __launch_bounds__(LEAF_THREADS, 1) factor_leaf(const __grid_constant__ Leaf<T> leaf)
{
#if __CUDA_ARCH__ < 900
    constexpr bool CLUSTERS = false;
#else
    constexpr bool CLUSTERS = TOOLKIT_HAS_CLUSTERS;
#endif
    if constexpr (CLUSTERS || !std::is_same_v<Exchange<int>, ClusterExchange<int>>) {
        using Thread = LeafThread<T, ROWS, Exchange>;
        Thread(leaf, get_shared_memory<typename Thread::Shared>()).factor();
    }
}

} // namespace hyla

#endif
