/* Cholesky of a diagonal block. Transposing A = U^H U gives A^T = L L^H with L = U^T, so the upper
   case is the lower one in a transposed view. */
#include "kernels/cuda/dataflow.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

constexpr int64_t LEAF = 1024;

/* Returns 1 / sqrt(x) for positive x. It has no branches, so that other instructions can hide its
   latency. */
template <class R> INLINE R compute_rsqrt(R x)
{
    R estimate;
    if constexpr (SINGLE<R>)
        estimate = rsqrtf(x);
    else
        asm("rsqrt.approx.ftz.f64 %0, %1;"
            : "=d"(estimate)
            : "d"(x < 0x1p-1000 ? x * 0x1p+200 : x));
    if constexpr (!SINGLE<R>)
        estimate = x < 0x1p-1000 ? estimate * 0x1p+100 : estimate;
    const R error = fma(-x * estimate, estimate, R(1));
    return isinf(x) ? 0 : fma(estimate * error, fma(error, R(0.375), R(0.5)), estimate);
}

/* Runs in one warp, with one row per lane. Returns the index of the first pivot that is not
   positive, or TILE_SIZE if there is none. */
template <class T> INLINE int factor_tile(SharedTile<T> &C)
{
    __shared__ alignas(16) T unscaled[2][TILE_SIZE];
    const int lane = threadIdx.x;
    T row[TILE_SIZE];
#pragma unroll
    for (int j = 0; j < TILE_SIZE; j++)
        row[j] = C(lane, j);
    Real<T> lane_pivot = 0;
#pragma unroll
    for (int j = 0; j < TILE_SIZE; j++) {
        T *column = unscaled[j % 2];
        column[lane] = row[j];
        __syncwarp();
        const Real<T> pivot = real(column[j]), scale = compute_rsqrt(pivot);
        lane_pivot = lane == j ? pivot : lane_pivot;
        C(lane, j) = row[j] * scale;
        const T multiplier = -(row[j] * scale * scale);
#pragma unroll
        for (int k = j + 1; k < TILE_SIZE; k++)
            row[k] = multiply_add(multiplier, conjugate(column[k]), row[k]);
    }
    C(lane, lane) = make_number<T>(lane_pivot > 0 ? sqrt(lane_pivot) : lane_pivot);
    return __clz(__brev(__ballot_sync(ALL_LANES, !(lane_pivot > 0))));
}

template <class T>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    factor_leaf(View<T> A, int n, Progress *progress, int64_t column, volatile int64_t *info,
                const int64_t *abort_flag)
{
    __shared__ SharedTile<T> C, D;
    const int tiles = (n + TILE_SIZE - 1) / TILE_SIZE;
    if (abort_flag && progress->exit_if_failed(abort_flag))
        return;
    for (;;) {
        int J = 0, I = progress->acquire_ticket();
        for (; J < tiles && I >= tiles; J++)
            I -= tiles - J - 1;
        if (J == tiles)
            return progress->exit_block();

        const int top = I * TILE_SIZE, left = J * TILE_SIZE;
        const auto is_inside = [&](int i, int j) { return top + i < n && top + i >= left + j; };
        gather<true>(C, A, n, I, J, J, progress->row_progress[I], progress->row_progress[J]);
        if (I == J) {
            if (threadIdx.x < TILE_SIZE)
                if (const int failure = factor_tile(C);
                    failure < min(TILE_SIZE, n - top) && threadIdx.x == 0 && *info == 0)
                    *info = column + top + failure + 1;
            __syncthreads();
        } else {
            wait_for_counters(progress->row_progress[J], progress->row_progress[J], J + 1);
            T loaded[TILE_SIZE * TILE_SIZE / TILE_THREADS], *next = loaded;
            for_each_in_tile(
                A, [&](int i, int j) { *next++ = load_if(i >= j, A(left + i, left + j)); });
            next = loaded;
            for_each_in_tile(A, [&](int i, int j) { D(i, j) = conjugate(*next++); });
            solve_tile(D, false, C, false);
        }
        for_each_in_tile(
            A, [&](int i, int j) { store_if(is_inside(i, j), A(top + i, left + j), C(i, j)); });
        publish_progress(progress->row_progress[I], J + 1);
    }
}

void factor_recursively(Queue *queue, char uplo, Block C, int64_t column, int64_t *info,
                        int64_t leaf = LEAF)
{
    if (C.rows <= leaf)
        return dispatch_by_type(C.type, [&](auto zero) {
            const View<decltype(zero)> A(C);
            /* Enough blocks to work ahead of the diagonal; more were no faster on an H200. */
            launch_kernel(
                queue, make_exclusive_launch(queue->context, ceil_div(3 * C.rows, 2 * TILE_SIZE)),
                factor_leaf<decltype(zero)>, uplo == 'L' ? A : A.transposed(), int(C.rows),
                reinterpret_cast<Progress *>(queue->memory->progress), column, info,
                queue->abort_flag);
        });
    const int64_t n1 = choose_split_point(C.rows, LEAF);
    const Halves halves(C, uplo, n1);
    factor_recursively(queue, uplo, halves.first, column, info);
    trsm(queue, uplo == 'L' ? 'R' : 'L', uplo, 'C', 'N', ONE, halves.first, halves.off_diagonal);
    syrk(queue, true, uplo, uplo == 'L' ? 'N' : 'C', MINUS_ONE, halves.off_diagonal, ONE,
         halves.second);
    factor_recursively(queue, uplo, halves.second, column + n1, info);
}

} // namespace

void potrf(Queue *queue, char uplo, Block C, int64_t *info)
{
    /* A real block of up to twice LEAF is still limited by the latency of its diagonal tiles. */
    factor_recursively(queue, uplo, C, 0, info, is_complex(C.type) ? LEAF : MAX_TILES * TILE_SIZE);
}

} // namespace hyla
