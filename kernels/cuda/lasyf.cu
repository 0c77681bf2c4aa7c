/* A panel of the Bunch-Kaufman factorization, in one cooperative kernel. Each thread block owns a
   range of rows. A step costs one grid barrier for each candidate column, plus one. */
#include "kernels/bunch_kaufman.h"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"

#include <cooperative_groups.h>

namespace hyla
{
namespace
{

/* Each row's dot product is split among SLICES threads, so that more loads are in flight. */
constexpr int ROWS = 128, SLICES = 4, THREADS = ROWS * SLICES;

struct MaxEntry {
    double size;
    int row;
};

template <class T> struct PanelArguments {
    View<T> A, L, W, candidates;
    Matrix<int> pivots;
    int n, width, first, rows_per_block;
    bool hermitian;
    MaxEntry *block_maxima; /* for each candidate and block */
};

/* Ties go to the lowest row. */
INLINE MaxEntry find_warp_max(MaxEntry x)
{
    const double size = warp_reduce(x.size, Max());
    return {size, -warp_reduce_max(x.size == size ? -x.row : -INT32_MAX)};
}

INLINE MaxEntry find_block_max(MaxEntry x)
{
    __shared__ MaxEntry warp_results[THREADS / 32];
    x = find_warp_max(x);
    __syncthreads();
    warp_results[threadIdx.x / 32] = x;
    __syncthreads();
    return find_warp_max(warp_results[threadIdx.x % (THREADS / 32)]);
}

template <class T> class Rows
{
    const PanelArguments<T> &x;
    const int begin = blockIdx.x * x.rows_per_block, end = min(begin + x.rows_per_block, x.n);

    INLINE T conjugate_if_hermitian(T value) const
    {
        return x.hermitian ? conjugate(value) : value;
    }

    /* Returns element (i, j) of the full matrix, for either triangle. */
    INLINE T get_entry(int i, int j) const
    {
        const T stored = x.A(max(i, j), min(i, j));
        return i >= j ? stored : conjugate_if_hermitian(stored);
    }

    /* Stores rows k and later of `column`, with the pending updates applied, as candidate
       `candidate_index`. Returns its largest off-diagonal entry. */
    INLINE MaxEntry update_candidate(int k, int column, int candidate_index) const
    {
        __shared__ T weights[MAX_INDEFINITE_PANEL_WIDTH], sums[SLICES][ROWS];
        const int local_row = threadIdx.x % ROWS, slice = threadIdx.x / ROWS;
        if (threadIdx.x < k)
            weights[threadIdx.x] = -conjugate_if_hermitian(x.W(column, threadIdx.x));
        MaxEntry max_entry = {0, column};
        for (int i = begin + local_row; i - local_row < end; i += ROWS) {
            const bool exists = i >= k && i < end;
            T sum = exists && slice == 0 ? get_entry(i, column) : T();
            __syncthreads();
#pragma unroll 8
            for (int p = slice; p < (exists ? k : 0); p += SLICES)
                sum = multiply_add(x.L(i, p), weights[p], sum);
            sums[slice][local_row] = sum;
            __syncthreads();
            if (!exists || slice > 0)
                continue;
            for (int other = 1; other < SLICES; other++)
                sum = sum + sums[other][local_row];
            x.candidates(i, candidate_index) =
                i == column && x.hermitian ? make_number<T>(real(sum)) : sum;
            if (i != column && magnitude(sum) > max_entry.size)
                max_entry = {magnitude(sum), i};
        }
        MaxEntry *block_maxima = x.block_maxima + candidate_index * gridDim.x;
        max_entry = find_block_max(max_entry);
        if (threadIdx.x == 0)
            block_maxima[blockIdx.x] = max_entry;
        cooperative_groups::this_grid().sync();
        return find_block_max(block_maxima[min(threadIdx.x, gridDim.x - 1)]);
    }

    /* In the first k columns of L and W, moves row `last` to row `pivot` and zeroes the eliminated
       rows. */
    INLINE void exchange_factors(int k, int last, int pivot) const
    {
        const int p = threadIdx.x % (THREADS / 2);
        const View<T> &X = threadIdx.x < THREADS / 2 ? x.L : x.W;
        if (p >= k || blockIdx.x != gridDim.x - 1)
            return;
        X(pivot, p) = X(last, p);
        X(k, p) = X(last, p) = T();
    }

    INLINE void store_factors(int i, int k, T l, T w) const
    {
        x.A(i, k) = x.L(i, k) = l;
        x.W(i, k) = w;
    }

    /* The candidates are not swapped in memory, but are read with swapped indices. A 2 x 2 block is
       divided by its off-diagonal entry, which is its largest. */
    INLINE void eliminate_columns(int k, pivot_choice choice, int pivot, bool regular) const
    {
        const int last = k + (choice == PIVOT_TWO_BY_TWO),
                  candidate_index = choice == PIVOT_OTHER_DIAGONAL;
        const auto candidate = [&](int i, int column) {
            return x.candidates(i == last ? pivot : i == pivot ? last : i, column);
        };
        const T a = candidate(k, candidate_index), b = candidate(last, candidate_index),
                c = candidate(last, last > k);
        const Divisor<T> below(regular ? b : make_number<T>(1)), above(conjugate_if_hermitian(b));
        const T p = below.divide(c), q = above.divide(a), t = reciprocal(p * q - make_number<T>(1));
        for (int i = max(begin, k) + threadIdx.x; i < end; i += THREADS) {
            const T first = candidate(i, candidate_index), second = candidate(i, last > k);
            if (pivot != last && i >= last && i != pivot) {
                const T moved = x.A(i, last);
                const int to = i == last ? pivot : i;
                x.A(max(to, pivot), min(to, pivot)) =
                    to >= pivot ? moved : conjugate_if_hermitian(moved);
            }
            if (i <= last) {
                x.A(i, k) = first;
                if (i > k)
                    x.A(i, i) = second;
                x.pivots(i, PIVOT) = (x.first + pivot + 1) * (last > k ? -1 : 1);
                x.pivots(i, IS_REGULAR) = regular;
            } else if (last == k) {
                store_factors(i, k, below.divide(first), first);
            } else {
                store_factors(i, k, t * above.divide(p * first - second), first);
                store_factors(i, last, t * below.divide(q * second - first), second);
            }
        }
        exchange_factors(k, last, pivot);
    }

  public:
    INLINE explicit Rows(const PanelArguments<T> &panel) : x(panel)
    {
    }

    /* Returns the number of eliminated columns, 1 or 2. */
    INLINE int run_step(int k) const
    {
        const MaxEntry column_max = update_candidate(k, k, 0);
        const double diagonal = magnitude(x.candidates(k, 0));
        pivot_choice choice = PIVOT_CURRENT_DIAGONAL;
        if (needs_second_candidate(diagonal, column_max.size)) {
            const MaxEntry other = update_candidate(k, column_max.row, 1);
            choice = choose_pivot(diagonal, column_max.size,
                                  magnitude(x.candidates(column_max.row, 1)), other.size);
        }
        eliminate_columns(k, choice, choice == PIVOT_CURRENT_DIAGONAL ? k : column_max.row,
                          is_regular_column(diagonal, column_max.size));
        cooperative_groups::this_grid().sync();
        return choice == PIVOT_TWO_BY_TWO ? 2 : 1;
    }
};

/* The first pivot is read before the first barrier, and written after it. */
template <class T>
__global__ void __launch_bounds__(THREADS, 1)
    factor_panel(const __grid_constant__ PanelArguments<T> x)
{
    const Rows<T> rows(x);
    for (int k = x.pivots(0, PIVOT) != 0; k < min(x.width, x.n);)
        k += rows.run_step(k);
}

template <class T>
void launch_lasyf(Queue *queue, bool hermitian, char uplo, Block A, Block pivots, int64_t first,
                  const indefinite_panel &panel)
{
    const int64_t n = A.rows,
                  blocks = min64(min64(ceil_div(n, 32), queue->context->multiprocessors), THREADS);
    PanelArguments<T> x = {View<T>(A),
                           View<T>(panel.L),
                           View<T>(panel.W),
                           View<T>(panel.candidates),
                           pivots,
                           int(n),
                           int(panel.width),
                           int(first),
                           int(ceil_div(n, 32 * blocks) * 32),
                           hermitian,
                           reinterpret_cast<MaxEntry *>(queue->memory->scratch)};
    if (uplo == 'U') {
        for (View<T> *X : {&x.A, &x.L, &x.W, &x.candidates})
            X->reverse_rows(n);
        x.A.reverse_columns(n);
    }
    Launch shape(ceil_div(n, x.rows_per_block), THREADS);
    shape.mode = Launch::COOPERATIVE;
    launch_kernel(queue, shape, factor_panel<T>, x);
}

} // namespace

void lasyf(Queue *queue, bool hermitian, char uplo, Block A, Block pivots, int64_t first,
           Block factors)
{
    set_elements(queue, make_full_band(), ZERO, ZERO, factors);
    dispatch_by_type(A.type, [&](auto zero) {
        launch_lasyf<decltype(zero)>(queue, hermitian, uplo, A, pivots, first,
                                     make_indefinite_panel(factors));
    });
}

} // namespace hyla
