/* Blocked Householder QR in one cooperative kernel, so that a flag on the GPU can skip it without
   synchronizing with the host.

   Each thread block owns a range of rows, and caches a strip of their columns in shared memory if
   it fits. Each column costs one exchange of messages, and each strip three grid barriers. */
#include "kernels/cuda/message.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/reflector.cuh"
#include "kernels/cuda/tile.cuh"

#include <cooperative_groups.h>

namespace hyla
{
namespace
{

constexpr int STRIP = 32, WARPS = 16, THREADS = 32 * WARPS;
constexpr int WARP_COLS = STRIP / WARPS; /* a warp's columns of the strip */
constexpr int SENDERS = 64, MAX_BLOCKS = SENDERS - 1, MIN_ROWS = 64;
constexpr int PADDING = 4; /* avoids bank conflicts */
constexpr int NO_EXPONENT = -4096;

int64_t get_block_count(int64_t rows)
{
    return min64(ceil_div(rows, MIN_ROWS), MAX_BLOCKS);
}

/* For each column, one product from each block, followed by the entry in the diagonal's row. A
   block that has received all messages of a step knows that every block has finished the previous
   step, so double buffering is enough. */
template <class T> struct MessageBuffer {
    ElementMessage<T> messages[2][STRIP][SENDERS];
};
static_assert(sizeof(MessageBuffer<Complex<double>>) <= MESSAGE_BUFFER_BYTES);

template <class T> struct Panel {
    Matrix<T> A, tau;
    T *products; /* STRIP x cols for each block */
    int rows_per_block;
    MessageBuffer<T> *message_buffer;
    uint32_t first_sequence;
};

/* The data for a column x that every block has after the exchange of products. */
template <class T> struct Step {
    Reflector<T> H;            /* generated from scale x */
    int exponent;              /* scale = 2^-exponent */
    T sums[STRIP], row[STRIP]; /* scale x^H A below the diagonal's row, and that row */

    /* Returns the multiple of v that is subtracted from column c. */
    INLINE T get_coefficient(int c) const
    {
        return conjugate(H.tau) * multiply_add(conjugate(H.v_scale), sums[c], row[c]);
    }
};

/* With CACHED, the strip is in shared memory. */
template <class T, bool CACHED> class Rows
{
    using R = Real<T>;
    static constexpr int WIDTH = sizeof(T) == 16 ? 8 : 16; /* of a warp's part of an update */
    static constexpr int UNROLL_COUNT = 3;
    static constexpr int DEPTH = sizeof(T) == 16 ? 16 : 32;

    struct Shared {
        Step<T> steps[2];
        int exponents[WARPS];
    };

    const Panel<T> &x;
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int64_t begin = int64_t(blockIdx.x) * x.rows_per_block;
    const int count = int(min(int64_t(x.rows_per_block), x.A.rows - begin)), cols = int(x.A.cols);
    int left, width; /* of the strip */
    int top;         /* The local row of the strip's first diagonal entry, clamped to -2 STRIP. */
    T *const cache = &get_shared_memory<T>();

    INLINE static Shared &shared()
    {
        __shared__ Shared memory;
        return memory;
    }

    INLINE T &S(int i, int k) const
    {
        return CACHED ? cache[i + k * (x.rows_per_block + PADDING)] : A(i, left + k);
    }

    INLINE T &A(int i, int j) const
    {
        return x.A(begin + i, j);
    }

    template <bool WRITE_BACK> INLINE void copy_strip() const
    {
        for (int k = warp; k < width && CACHED; k += WARPS)
#pragma unroll 4
            for (int i = max(top, 0) + lane; i < count; i += 32)
                if (WRITE_BACK)
                    A(i, left + k) = S(i, k);
                else
                    S(i, k) = A(i, left + k);
        __syncthreads();
    }

    /* Overwrites column k - 1 with v, and applies that reflector to column k. Returns the scaling
       exponent of this block's part of column k. */
    INLINE int prepare_column(int k) const
    {
        const Step<T> &previous = shared().steps[~k & 1];
        int exponent = -MAX_SCALE_EXPONENT<T>;
#pragma unroll 1
        for (int i = max(top + k - (k > 0), 0) + threadIdx.x; i < count; i += THREADS) {
            T a = k < width ? S(i, k) : T();
            if (k > 0 && !is_zero(previous.H.tau)) {
                const bool first = i == top + k - 1;
                const T v = first ? make_number<T>(1)
                                  : S(i, k - 1) * make_power_of_two<R>(-previous.exponent) *
                                        previous.H.v_scale;
                S(i, k - 1) =
                    first
                        ? make_number<T>(previous.H.beta * make_power_of_two<R>(previous.exponent))
                        : v;
                if (k < width)
                    S(i, k) = a = multiply_add(-v, previous.get_coefficient(k), a);
            }
            exponent = i >= top + k ? max(exponent, get_scaling_exponent(a)) : exponent;
        }
        shared().exponents[warp] = warp_reduce_max(exponent);
        __syncthreads();
        return warp_reduce_max(shared().exponents[lane % WARPS]);
    }

    /* A warp has work until all its columns are finished. Until then, get_column substitutes column
       k for a finished one. */
    INLINE bool has_work(int k) const
    {
        return warp < width && warp + (width - 1 - warp) / WARPS * WARPS >= k;
    }

    INLINE int get_column(int warp_col, int k) const
    {
        const int c = warp + warp_col * WARPS;
        return c > k && c < width ? c : k;
    }

    INLINE ElementMessage<T> *messages(int warp_col, int k) const
    {
        return x.message_buffer->messages[k & 1][warp + warp_col * WARPS];
    }

    /* Applies the previous reflector to the warp's columns after k, and sends their products with
       column k. */
    INLINE void send_products(int k, int exponent) const
    {
        const Step<T> &previous = shared().steps[~k & 1];
        const R scale = make_power_of_two<R>(-exponent);
        const bool reflects = k > 0 && !is_zero(previous.H.tau);
        const int diagonal = top + k;
        T coefficients[WARP_COLS], sums[WARP_COLS] = {};
#pragma unroll
        for (int warp_col = 0; warp_col < WARP_COLS; warp_col++)
            coefficients[warp_col] = -previous.get_coefficient(get_column(warp_col, k));
#pragma unroll 1
        for (int first = max(diagonal - (k > 0), 0) + lane; first < count;
             first += UNROLL_COUNT * 32) {
            T v[UNROLL_COUNT], column[UNROLL_COUNT], a[UNROLL_COUNT][WARP_COLS];
#pragma unroll
            for (int e = 0; e < UNROLL_COUNT; e++) {
                const int i = min(first + 32 * e, count - 1);
                v[e] = select_value(i < diagonal, make_number<T>(1), S(i, max(k - 1, 0)));
                column[e] = S(i, k) * scale;
#pragma unroll
                for (int warp_col = 0; warp_col < WARP_COLS; warp_col++)
                    a[e][warp_col] = select_value(get_column(warp_col, k) > k,
                                                  S(i, get_column(warp_col, k)), column[e]);
            }
#pragma unroll
            for (int e = 0; e < UNROLL_COUNT; e++)
#pragma unroll
                for (int warp_col = 0; warp_col < WARP_COLS; warp_col++) {
                    const int i = first + 32 * e, c = get_column(warp_col, k);
                    if (reflects & (c > k) & (i < count))
                        S(i, c) = a[e][warp_col] =
                            multiply_add(v[e], coefficients[warp_col], a[e][warp_col]);
                    if ((i > diagonal) & (i < count))
                        sums[warp_col] =
                            multiply_add(conjugate(column[e]), a[e][warp_col], sums[warp_col]);
                }
        }
        __syncwarp();
        const int warp_col = lane / (32 / WARP_COLS), role = lane % (32 / WARP_COLS);
        const uint32_t sequence = x.first_sequence + left + k;
        if (role == 1 && diagonal >= 0 && diagonal < count)
            messages(warp_col, k)[gridDim.x].post(S(diagonal, get_column(warp_col, k)), NO_EXPONENT,
                                                  sequence);
        if (const T sum = warp_reduce_sums(sums); role == 0)
            messages(warp_col, k)[blockIdx.x].post(sum, exponent, sequence);
    }

    /* Sums the blocks' products, each of which has its own scale. The last message of the last lane
       is always the entry in the diagonal's row. */
    INLINE void receive_products(int k) const
    {
        constexpr int PER_LANE = SENDERS / 32;
        ElementMessage<T> copies[WARP_COLS][PER_LANE];
        for (bool has_all = false; !has_all;) {
#pragma unroll
            for (int e = 0; e < WARP_COLS * PER_LANE; e++)
                copies[e / PER_LANE][e % PER_LANE] =
                    messages(e / PER_LANE, k)[min(lane + e % PER_LANE * 32, int(gridDim.x))].read();
            has_all = true;
#pragma unroll
            for (int e = 0; e < WARP_COLS * PER_LANE; e++)
                has_all &=
                    copies[e / PER_LANE][e % PER_LANE].has_sequence(x.first_sequence + left + k);
        }
        static_assert(PER_LANE == 2 && WARP_COLS == 2);
        const int exponent = warp_reduce_max(max(copies[0][0].number(), copies[0][1].number()));
        T sums[WARP_COLS] = {};
#pragma unroll
        for (int e = 0; e < WARP_COLS * PER_LANE; e++) {
            const ElementMessage<T> &copy = copies[e / PER_LANE][e % PER_LANE];
            const int power =
                (copy.number() - exponent) * (get_column(e / PER_LANE, k) == k ? 2 : 1);
            if (copy.number() != NO_EXPONENT)
                sums[e / PER_LANE] =
                    sums[e / PER_LANE] + copy.value() * make_power_of_two<R>(power);
        }
        const int warp_col = lane / (32 / WARP_COLS), c = warp + warp_col * WARPS;
        const T sum = warp_reduce_sums(sums),
                row = select_value(warp_col, read_lane(copies[1][1].value(), 31),
                                   read_lane(copies[0][1].value(), 31));
        Step<T> &step = shared().steps[k & 1];
        step.sums[c] = sum;
        step.row[c] = row;
        if (c == k) {
            const Reflector<T> H(row * make_power_of_two<R>(-exponent), real(sum));
            step.exponent = exponent;
            step.H = H;
            if (blockIdx.x == 0)
                x.tau(left + k) = H.tau;
        }
    }

    /* Element (i, k) of the unit lower trapezoid of Householder vectors that the strip stores. */
    INLINE T V(int i, int k) const
    {
        const T stored = S(min(i, count - 1), k);
        return i >= count || i < top + k ? T() : i == top + k ? make_number<T>(1) : stored;
    }

    INLINE T *get_product(int block, int j) const
    {
        return x.products + (int64_t(block) * cols + j) * STRIP;
    }

    /* Computes this block's partial sum of V^H [V, A2], where A2 is all columns to the right of the
       strip. */
    INLINE void multiply_trailing() const
    {
        for (int first = left + warp * WIDTH; first < cols; first += WARPS * WIDTH) {
            Tile<T, STRIP, WIDTH> tile = {};
            for (int row = max(top, 0); row < count; row += DEPTH) {
                Operand<T, WIDTH, 4> right[DEPTH / 4];
#pragma unroll
                for (int s = 0; s < DEPTH / 4; s++)
                    right[s] = Operand<T, WIDTH, 4>([&](int j, int e) {
                        const int i = row + 4 * s + e;
                        return first < left + STRIP
                                   ? V(i, first - left + j)
                                   : load_if((i < count) & (first + j < cols), A(i, first + j));
                    });
#pragma unroll
                for (int s = 0; s < DEPTH / 4; s++)
                    tile.add(Operand<T, STRIP, 4>(
                                 [&](int k, int e) { return conjugate(V(row + 4 * s + e, k)); }),
                             right[s]);
            }
            tile.store(View<T>(get_product(blockIdx.x, first), 1, STRIP),
                       [&](int, int j) { return first + j < cols; });
        }
    }

    /* The totals overwrite the partial products of block 0. */
    INLINE void sum_partial_products() const
    {
        for (int j = left + blockIdx.x + warp * gridDim.x; j < cols; j += WARPS * gridDim.x) {
            T sum = T();
#pragma unroll 16
            for (int block = 0; block < gridDim.x; block++)
                sum = sum + get_product(block, j)[lane];
            get_product(0, j)[lane] = sum;
        }
    }

    /* Y = T^H V^H A2, by y(k) = conj(tau(k)) (w(k) - sum over i < k of v(k)^H v(i) y(i)). */
    INLINE void solve_for_y() const
    {
        const T t = conjugate(x.tau(left + lane));
        for (int j = left + STRIP + blockIdx.x + warp * gridDim.x; j < cols;
             j += WARPS * gridDim.x) {
            T w = get_product(0, j)[lane];
#pragma unroll
            for (int i = 0; i < STRIP; i++) {
                const T gram = get_product(0, left + i)[lane], y = read_lane(t * w, i);
                w = i < lane ? multiply_add(-gram, y, w) : w;
            }
            get_product(0, j)[lane] = t * w;
        }
    }

    /* A2 -= V Y */
    INLINE void update_trailing() const
    {
        const int col_tiles = (cols - left - STRIP + WIDTH - 1) / WIDTH,
                  row_groups = max(WARPS / col_tiles, 1);
        for (int task = warp; task < col_tiles * row_groups; task += WARPS) {
            const int first = left + STRIP + task % col_tiles * WIDTH;
            Operand<T, WIDTH, 4> minus_Y[STRIP / 4];
#pragma unroll
            for (int s = 0; s < STRIP / 4; s++)
                minus_Y[s] = Operand<T, WIDTH, 4>([&](int j, int k) {
                    return -load_if(first + j < cols, get_product(0, first + j)[4 * s + k]);
                });
            for (int row = max(top, 0) + task / col_tiles * DEPTH; row < count;
                 row += row_groups * DEPTH) {
                const auto exists = [&](int i, int j) {
                    return (row + i < count) & (first + j < cols);
                };
                Tile<T, DEPTH, WIDTH> tile;
                tile.load(x.A.from(begin + row, first), exists);
#pragma unroll
                for (int s = 0; s < STRIP / 4; s++)
                    tile.add(
                        Operand<T, DEPTH, 4>([&](int i, int k) { return V(row + i, 4 * s + k); }),
                        minus_Y[s]);
                tile.store(x.A.from(begin + row, first), exists);
            }
        }
        __syncthreads();
    }

  public:
    INLINE explicit Rows(const Panel<T> &panel) : x(panel)
    {
    }

    INLINE void factor_panel()
    {
        const auto grid = cooperative_groups::this_grid();
        for (left = 0; left < cols; left += STRIP) {
            width = min(STRIP, cols - left);
            top = int(max(left - begin, int64_t(-2 * STRIP)));
            copy_strip<false>();
            for (int k = 0;; k++) {
                const int exponent = prepare_column(k);
                if (k == width)
                    break;
                if (has_work(k)) {
                    send_products(k, exponent);
                    receive_products(k);
                }
                __syncthreads();
            }
            copy_strip<true>();
            if (left + STRIP >= cols)
                break;
            multiply_trailing();
            grid.sync();
            sum_partial_products();
            grid.sync();
            solve_for_y();
            grid.sync();
            update_trailing();
        }
    }
};

template <class T, bool CACHED>
__global__ void __launch_bounds__(THREADS, 1)
    factor_panel(const __grid_constant__ Panel<T> x, const int64_t *is_needed)
{
    if (!is_needed || *is_needed)
        Rows<T, CACHED>(x).factor_panel();
}

template <class T>
void launch_householder(Queue *queue, Block C, Block tau, Block work, const int64_t *is_needed)
{
    const int64_t blocks = min64(get_block_count(C.rows), queue->context->multiprocessors);
    const int64_t rows_per_block = ceil_div(C.rows, 32 * blocks) * 32;
    const int64_t bytes = (rows_per_block + PADDING) * min64(C.cols, STRIP) * sizeof(T);
    const bool cached = bytes <= queue->context->shared_bytes - (4 << 10);
    Launch shape(ceil_div(C.rows, rows_per_block), THREADS);
    shape.mode = Launch::COOPERATIVE;
    shape.shared_bytes = cached ? bytes : 0;
    launch_kernel(queue, shape, cached ? factor_panel<T, true> : factor_panel<T, false>,
                  {C, tau, static_cast<T *>(get_element_address(work, 0, 0)), int(rows_per_block),
                   reinterpret_cast<MessageBuffer<T> *>(queue->memory->message_buffer),
                   reserve_sequences(queue, uint32_t(C.cols))},
                  is_needed);
}

} // namespace

int64_t get_householder_workspace_size(int64_t rows, int64_t cols)
{
    return STRIP * get_block_count(rows) * cols;
}

void geqrf_householder(Queue *queue, Block C, Block tau, Block work, const int64_t *is_needed)
{
    dispatch_by_type(C.type, [&](auto zero) {
        launch_householder<decltype(zero)>(queue, C, tau, work, is_needed);
    });
}

} // namespace hyla
