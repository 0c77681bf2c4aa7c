/* The QR panel, by Cholesky QR twice and reconstruction of the Householder vectors:

       A^H A = R1^H R1,    Q = A R1^-1,    Q^H Q = R2^H R2,    Q - [S R2; 0] = V U,    R = S R2 R1

   The last factorization is an LU without pivoting, in which each sign of the diagonal S is chosen
   as larfg would choose it. Q R1 = A holds to rounding for any R1, so the result is as accurate as
   Householder QR whenever Q^H Q is near I. The GPU checks that condition. Until then all work is on
   a copy, and a rejected panel falls back to householder.cu. */
#include "kernels/cuda/dataflow.cuh"
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

constexpr int64_t MIN_WIDTH = 8; /* below this, geqrf_householder's single launch is faster */
constexpr int64_t MAX_WIDTH = TILE_SIZE * MAX_TILES;
constexpr int64_t HEADER_ELEMENTS = 64; /* of the workspace, for the `rejected` flag */

/* Sets *rejected unless all entries of Q^H Q - I are below 1 / 2n, which bounds Q's condition
   number by sqrt(3). Also zeroes the lower triangles, so that R2 R1 can be a GEMM. */
template <class T>
__global__ void check_orthogonality(Matrix<T> R1, Matrix<T> gram, int64_t *rejected)
{
    for_each_thread_element(gram.rows, gram.cols, [&](int64_t i, int64_t j) {
        if (i > j)
            R1(i, j) = gram(i, j) = T();
        else if (!(magnitude(gram(i, j) - make_number<T>(i == j)) * (2 * gram.rows) < 1))
            *rejected = 1;
    });
}

template <class T> struct Reconstruction {
    Matrix<T> Q, R2, signs, tau;
    int64_t *rejected;

    /* The last reflector of a real square panel is I, and keeps the sign. */
    INLINE bool is_trivial(int j) const
    {
        return !COMPLEX<T> && j == Q.rows - 1;
    }
    INLINE Real<T> choose_sign(int j, T entry) const
    {
        return (real(entry) >= 0) == is_trivial(j) ? 1 : -1;
    }

    /* The LU of C - S D, where C and D are the diagonal tiles of Q and R2 that begin at `top`. */
    INLINE void factor_tile(SharedTile<T> &C, SharedTile<T> &D, int top, int n) const
    {
        __shared__ T inverses[TILE_SIZE];
        __shared__ Real<T> tile_signs[TILE_SIZE];
        for (int k = 0; k < n; k++) {
            const Real<T> s = choose_sign(top + k, C(k, k));
            const T inverse = reciprocal(C(k, k) - D(k, k) * s);
            if (threadIdx.x == 0) {
                inverses[k] = inverse;
                tile_signs[k] = s;
            }
            T updated[TILE_SIZE * TILE_SIZE / TILE_THREADS], *next = updated;
            for_each_in_tile([&](int i, int j) {
                if (i > k && j > k)
                    *next = multiply_add(-C(i, k) * inverse, C(k, j) - D(k, j) * s, C(i, j));
                next++;
            });
            next = updated;
            for_each_in_tile([&](int i, int j) {
                if (i > k && j > k)
                    C(i, j) = *next;
                next++;
            });
            __syncthreads();
        }
        for_each_in_tile([&](int i, int j) {
            if (i >= n || j >= n)
                return;
            C(i, j) = i > j ? C(i, j) * inverses[j] : C(i, j) - D(i, j) * tile_signs[i];
            if (i == j)
                store_sign_and_tau(top + j, tile_signs[j],
                                   C(j, j) * (-tile_signs[j] / real(D(j, j))));
        });
    }

    /* tau = 2 means that the column was zero or nearly zero below the diagonal. If it was exactly
       zero, larfg returns tau = 0 and the opposite sign. Only Householder QR can distinguish the
       two cases, so the panel is rejected. */
    INLINE void store_sign_and_tau(int j, Real<T> s, T value) const
    {
        signs(j) = make_number<T>(s);
        tau(j) = is_trivial(j) ? T() : value;
        if (!is_trivial(j) && !(real(value) < 2 - 64 * EPSILON<T>))
            *rejected = 1;
    }
};

/* Overwrites the top square of Q with V and U. */
template <class T>
__global__ void __launch_bounds__(TILE_THREADS, 1)
    reconstruct_reflectors(Reconstruction<T> x, Progress *progress)
{
    __shared__ SharedTile<T> C, D;
    const Matrix<T> &Q = x.Q;
    const int n = int(Q.cols), tiles = (n + TILE_SIZE - 1) / TILE_SIZE;
    if (progress->exit_if_failed(x.rejected))
        return;
    for (;;) {
        /* Ticket order: each diagonal tile, then alternately the tiles below it and to its
           right. */
        int K = 0, ticket = progress->acquire_ticket();
        for (; K < tiles && ticket >= 2 * (tiles - K) - 1; K++)
            ticket -= 2 * (tiles - K) - 1;
        if (K == tiles)
            return progress->exit_block();
        const int outer_tile = K + (ticket + 1) / 2, I = ticket % 2 ? outer_tile : K,
                  J = ticket % 2 ? K : outer_tile;

        const int top = I * TILE_SIZE, left = J * TILE_SIZE, diagonal_start = K * TILE_SIZE;
        const auto is_inside = [&](int i, int j) { return top + i < n && left + j < n; };
        gather<false>(C, Q.from(0, 0), n, I, J, K, progress->row_progress[I],
                      progress->column_progress[J]);
        if (I == J) {
            for_each_in_tile(
                [&](int i, int j) { D(i, j) = is_inside(i, j) ? x.R2(top + i, left + j) : T(); });
            __syncthreads();
            x.factor_tile(C, D, top, min(TILE_SIZE, n - top));
        } else {
            wait_for_counters(progress->row_progress[K], progress->row_progress[K], K + 1);
            for_each_in_tile([&](int i, int j) {
                (I < J ? D(i, j) : D(j, i)) = Q(diagonal_start + i, diagonal_start + j);
                if (I < J && is_inside(i, j))
                    C(i, j) = C(i, j) - x.R2(top + i, left + j) * real(x.signs(top + i));
            });
            solve_tile(D, I < J, C, I < J);
        }
        for_each_in_tile([&](int i, int j) {
            if (is_inside(i, j))
                Q(top + i, left + j) = C(i, j);
        });
        publish_progress(I < J ? progress->column_progress[J] : progress->row_progress[I], K + 1);
    }
}

template <class T>
__global__ void store_accepted_panel(Matrix<T> V, Matrix<T> R, Matrix<T> signs, Matrix<T> C,
                                     const int64_t *rejected)
{
    if (*rejected)
        return;
    for_each_thread_element(C.rows, C.cols, [&](int64_t i, int64_t j) {
        C(i, j) = i > j ? V(i, j) : R(i, j) * real(signs(i));
    });
}

int64_t pad_rows(int64_t rows)
{
    return ceil_div(rows, 4) * 4;
}

/* Returns a rows x cols block at the start of `work`, and advances `work` past it. */
Block reserve_block(Block &work, int64_t rows, int64_t cols)
{
    const Block A =
        make_block(work.type, get_element_address(work, 0, 0), rows, cols, pad_rows(rows));
    work.offset += A.ld * cols;
    return A;
}

template <class T>
void run_cholesky_qr(Queue *queue, Block C, Block tau, Block work, int64_t *rejected)
{
    const int64_t m = C.rows, n = C.cols;
    const Block Q = reserve_block(work, m, n), R1 = reserve_block(work, n, n),
                R2 = reserve_block(work, n, n);
    const Block R = reserve_block(work, n, n), signs = reserve_block(work, n, 1);

    queue->abort_flag = rejected;
    copy(queue, make_full_band(), C, Q);
    gemm(queue, 'C', 'N', ONE, Q, Q, ZERO, R1);
    potrf(queue, 'U', R1, rejected);
    trsm(queue, 'R', 'U', 'N', 'N', ONE, R1, Q);

    gemm(queue, 'C', 'N', ONE, Q, Q, ZERO, R2);
    launch_kernel(queue, make_elementwise_launch(n, n), check_orthogonality<T>, R1, R2, rejected);
    potrf(queue, 'U', R2, rejected);
    gemm(queue, 'N', 'N', ONE, R2, R1, ZERO, R);

    launch_kernel(queue, make_exclusive_launch(queue->context, 2 * ceil_div(n, TILE_SIZE)),
                  reconstruct_reflectors<T>, {Q, R2, signs, tau, rejected},
                  reinterpret_cast<Progress *>(queue->memory->progress));
    if (m > n)
        trsm(queue, 'R', 'U', 'N', 'N', ONE, get_sub_block(Q, 0, 0, n, n),
             get_sub_block(Q, n, 0, m - n, n));
    launch_kernel(queue, make_elementwise_launch(m, n), store_accepted_panel<T>, Q, R, signs, C,
                  rejected);
}

} // namespace

int64_t get_geqrf_workspace_size(int64_t rows, int64_t cols)
{
    return HEADER_ELEMENTS + max64(pad_rows(rows) * cols + pad_rows(cols) * (3 * cols + 1),
                                   get_householder_workspace_size(rows, cols));
}

void geqrf(Queue *queue, Block C, Block tau, Block work)
{
    if (C.cols < MIN_WIDTH || C.cols > MAX_WIDTH)
        return geqrf_householder(queue, C, tau, work, nullptr);
    const Block header = reserve_block(work, HEADER_ELEMENTS / 2, 1);
    /* Rounding up skips at most the rest of the header. */
    work.offset += -uintptr_t(get_element_address(work, 0, 0)) % 128 / get_element_size(work.type);
    int64_t *rejected = reinterpret_cast<int64_t *>((uintptr_t(header.buffer) + 7) / 8 * 8);
    set_elements(queue, make_full_band(), ZERO, ZERO, header);
    dispatch_by_type(
        C.type, [&](auto zero) { run_cholesky_qr<decltype(zero)>(queue, C, tau, work, rejected); });
    geqrf_householder(queue, C, tau, work, rejected);
}

} // namespace hyla
