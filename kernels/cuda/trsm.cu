/* Triangular solves by substitution, which is backward stable whatever the triangle's condition.
   A recursion gives most of the work to GEMM, and one kernel solves each leaf. */
#include "kernels/cuda/split.cuh"
#include "kernels/cuda/tile.cuh"

namespace hyla
{
namespace
{

constexpr int STEP = 16;  /* rows solved at a time */
constexpr int GROUPS = 4; /* pairs of warps, which take the steps round robin */
constexpr int THREADS = 64 * GROUPS;

/* Without tensor cores the leaf kernel is slower relative to GEMM, so SINGLE_LEAF is smaller. On an
   H200, 1024 x 8192 ran at 26 TFLOP/s in double precision with leaves of 512, and at 23 with 256 or
   1024. */
constexpr int64_t DOUBLE_LEAF = 512, SINGLE_LEAF = 256;

/* X = alpha L^-1 X, with L lower triangular and optionally conjugated. Every case of trsm reduces
   to this one by transposing or reversing the views. */
template <class T> struct System {
    View<T> L, X;
    int n;
    int64_t cols;
    bool conjugated, unit;
    T alpha;
    const int64_t *abort_flag;
};

/* A STEP x STEP diagonal block of L. */
template <class T> struct alignas(16) Diagonal {
    T packed[STEP * (STEP - 1) / 2];
    Divisor<T> divisors[STEP];

    INLINE T &below(int i, int k)
    {
        return packed[k * (2 * STEP - 1 - k) / 2 + i - k - 1];
    }
};

/* A thread block solves a slab of 2 N columns, PASS rows at a time. The rows of a pass stay in
   registers as L X - alpha B, and accumulate one term in each step: first from the rows of earlier
   passes, then from the rows of this pass as they are solved. Substitution and products alternate,
   because they share the FP64 units and a chain of dependent operations is very slow while tensor
   core products run. */
template <class T, int N, int TILES> struct Slab {
    static constexpr int COLUMNS = 2 * N;
    static constexpr int PASS = GROUPS * TILES * STEP;
    static constexpr int THREAD_ELEMENTS = STEP * 2 * N / THREADS; /* of a step's X, per thread */

    struct Shared {
        Diagonal<T> diagonals[PASS / STEP];
        T solved[2][STEP][2 * N + 4];
        T coefficients[2][PASS / STEP][STEP * STEP]; /* fetched a step ahead */
    };

    /* Returns the swizzled index of (i, k), so that accesses by row, by column and as an Operand
       have no bank conflicts. */
    INLINE static int swizzle_index(int i, int k)
    {
        return i * STEP + (k ^ (i % 4 * 4 + i / 4));
    }

    const System<T> &system;
    Shared &shared;
    const View<T> X;
    const int cols, group, left;
    int base;
    Tile<T, STEP, N> tiles[TILES];

    INLINE Slab(const System<T> &task, Shared &memory, int64_t first)
        : system(task), shared(memory), X(task.X.from(0, first)),
          cols(int(min(int64_t(2 * N), task.cols - first))), group(threadIdx.x / 64),
          left(threadIdx.x / 32 % 2 * N)
    {
    }

    INLINE int top(int tile) const
    {
        return base + (tile * GROUPS + group) * STEP;
    }

    /* conj(L) X = B is solved as L conj(X) = conj(B). */
    INLINE T apply_conjugation(T x) const
    {
        return system.conjugated ? conjugate(x) : x;
    }

    /* This thread's element of a STEP x STEP block of A, chosen so that accesses coalesce. */
    INLINE static int2 get_thread_element(const View<T> &A)
    {
        const int fast = threadIdx.x % STEP, slow = threadIdx.x / STEP;
        return abs(A.row_step) == 1 ? int2{fast, slow} : int2{slow, fast};
    }

    INLINE void fetch_coefficients(int start)
    {
        const auto [i, k] = get_thread_element(system.L);
        const int first = max(0, (start - base) / STEP + 1);
        const int end = min(PASS, system.n - base - i + STEP - 1) / STEP;
        const unsigned block_mask = ~0u << first & ~(~0u << end);
        const T *from = &system.L(base + i, start + k);
        T *to = &shared.coefficients[start / STEP & 1][0][swizzle_index(i, k)];
#pragma unroll
        for (int d = 0; d < PASS / STEP; d++) {
            copy_async_if(block_mask & 1u << d, to[d * STEP * STEP], *from);
            advance_pointer(from, STEP * system.L.row_step);
        }
    }

    INLINE void begin_pass()
    {
        fetch_coefficients(0);
        const auto [i, k] = get_thread_element(system.L);
        const View<T> thread_view = system.L.from(base + i, base + k);
        if (k < i)
#pragma unroll
            for (int d = 0; d < PASS / STEP; d++)
                copy_async_if(base + d * STEP + i < system.n, shared.diagonals[d].below(i, k),
                              thread_view(d * STEP, d * STEP));
        const int row = base + threadIdx.x;
        const bool divides = threadIdx.x < PASS && row < system.n && !system.unit;
        const T pivot = load_if(divides, system.L(row, row));
#pragma unroll
        for (int t = 0; t < TILES; t++)
            tiles[t].load(X.from(top(t), left), [&](int r, int j) {
                return (top(t) + r < system.n) & (left + j < cols);
            });

        if (threadIdx.x < PASS)
            shared.diagonals[threadIdx.x / STEP].divisors[threadIdx.x % STEP] =
                Divisor<T>(divides ? pivot : make_number<T>(1));
#pragma unroll
        for (int t = 0; t < TILES; t++)
            tiles[t].for_each_element(
                [&](int, int, T &x) { x = -apply_conjugation(scale_number(system.alpha, x)); });
        wait_for_async_copies();
        __syncthreads();
    }

    /* Calls visit(e, element in shared memory, element of X, whether it exists) for this thread's
       part of one step's rows. */
    template <class Visit> INLINE void for_each_thread_element(int start, Visit visit)
    {
        const int2 element = get_thread_element(X);
        const int i = element.x, j = element.y;
        const View<T> thread_view = X.from(start + i, j);
#pragma unroll
        for (int e = 0; e < THREAD_ELEMENTS; e++)
            visit(e, shared.solved[start / STEP & 1][i][j + e * STEP], thread_view(0, e * STEP),
                  (start + i < system.n) & (j + e * STEP < cols));
    }

    /* Begins with the step's barrier. */
    INLINE void add_products(int start)
    {
        wait_for_async_copies();
        __syncthreads();
        fetch_coefficients(start + STEP);
        const int buffer_index = start / STEP & 1;
        const Operand<T, N, STEP> solved(
            [&](int j, int k) { return shared.solved[buffer_index][k][left + j]; });
#pragma unroll
        for (int t = 0; t < TILES; t++)
            if (const T *L = shared.coefficients[buffer_index][t * GROUPS + group];
                top(t) > start && top(t) < system.n)
                tiles[t].add(
                    Operand<T, STEP, STEP>([&](int i, int k) { return L[swizzle_index(i, k)]; }),
                    solved);
    }

    INLINE void add_earlier_passes()
    {
        T values[THREAD_ELEMENTS];
        const auto fetch = [&](int start) {
            for_each_thread_element(start, [&](int e, T &, const T &x, bool exists) {
                values[e] = load_if(exists & (start < base), x);
            });
        };
        fetch(0);
#pragma unroll 1
        for (int start = 0; start < base; start += STEP) {
            for_each_thread_element(
                start, [&](int e, T &x, T &, bool) { x = apply_conjugation(values[e]); });
            fetch(start + STEP);
            add_products(start);
        }
    }

    /* For the warps that hold the step's rows. One lane solves each column. */
    INLINE void solve_step(int start)
    {
        auto &solved = shared.solved[start / STEP & 1];
#pragma unroll
        for (int t = 0; t < TILES; t++)
            if (top(t) == start)
                tiles[t].for_each_element(
                    [&](int i, int j, const T &x) { solved[i][left + j] = x; });
        __syncwarp();
        if (const int lane = threadIdx.x % 32; lane < N) {
            Diagonal<T> &diagonal = shared.diagonals[(start - base) / STEP];
            const auto below = [&](int i, int k) { return diagonal.below(i, k); };
            T x[STEP];
#pragma unroll
            for (int i = 0; i < STEP; i++)
                x[i] = -solved[i][left + lane];
            if (system.unit)
                substitute_forward(x, below);
            else
                substitute_forward(x, below, diagonal.divisors);
#pragma unroll
            for (int i = 0; i < STEP; i++)
                solved[i][left + lane] = x[i];
        }
    }

    INLINE void solve()
    {
        for (base = 0; base < system.n; base += PASS) {
            begin_pass();
            add_earlier_passes();
#pragma unroll 1
            for (int start = base; start < min(system.n, base + PASS); start += STEP) {
                if (start / STEP % GROUPS == group)
                    solve_step(start);
                if (start + PASS < system.n)
                    for_each_thread_element(start + PASS, [](int, T &, const T &x, bool exists) {
                        prefetch_if(exists, x);
                    });
                add_products(start);
                for_each_thread_element(start, [&](int, const T &x, T &target, bool exists) {
                    store_if(exists, target, apply_conjugation(x));
                });
            }
        }
    }
};

template <class Solver, class T>
__global__ void __launch_bounds__(THREADS, 1) solve_slabs(const __grid_constant__ System<T> system)
{
    wait_for_previous_kernel();
    if (system.abort_flag && *system.abort_flag)
        return;
    Solver(system, get_shared_memory<typename Solver::Shared>(),
           int64_t(blockIdx.x) * Solver::COLUMNS)
        .solve();
}

template <class Solver, class T> void launch_slabs(Queue *queue, const System<T> &system)
{
    Launch shape(ceil_div(system.cols, Solver::COLUMNS), THREADS);
    shape.shared_bytes = sizeof(typename Solver::Shared);
    shape.early = true;
    launch_kernel(queue, shape, solve_slabs<Solver, T>, system);
}

/* Narrow slabs have lower latency, and wide slabs have higher throughput per multiprocessor. */
template <class T> void choose_and_launch_slabs(Queue *queue, const System<T> &system)
{
    constexpr int SIZE = sizeof(T) == 16 ? 1 : 2;
    using Wide = Slab<T, 16 * SIZE, 2 * SIZE>;
    using Narrow = Slab<T, 8 * SIZE, 2 * SIZE>;
    using Small = Slab<T, 8 * SIZE, SIZE>;
    const size_t shared_bytes = queue->context->shared_bytes;
    const bool has_many_columns = system.cols > Narrow::COLUMNS * queue->context->multiprocessors;
    if (has_many_columns && sizeof(typename Wide::Shared) <= shared_bytes)
        launch_slabs<Wide>(queue, system);
    else if (system.n > Small::PASS && sizeof(typename Narrow::Shared) <= shared_bytes)
        launch_slabs<Narrow>(queue, system);
    else
        launch_slabs<Small>(queue, system);
}

template <class T>
void solve_leaf(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha, Block A,
                Block C)
{
    System<T> system = {
        View<T>(A),   View<T>(C),  int(A.rows),           side == 'L' ? C.cols : C.rows,
        trans == 'C', diag == 'U', make_number<T>(alpha), queue->abort_flag};
    if ((trans == 'N') != (side == 'L'))
        system.L = system.L.transposed();
    if (side == 'R')
        system.X = system.X.transposed();
    if (!is_forward_solve(side, uplo, trans)) {
        system.L.reverse_rows(A.rows);
        system.L.reverse_columns(A.rows);
        system.X.reverse_rows(A.rows);
    }
    choose_and_launch_slabs(queue, system);
}

} // namespace

void trsm(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha, Block A, Block C)
{
    if (scalar_equals(alpha, 0))
        return set_elements(queue, make_full_band(), ZERO, ZERO, C);
    if (side == 'L' && C.cols == 1 && trsv(queue, uplo, trans, diag, alpha, A, C))
        return;
    const int64_t n = A.rows;
    const int64_t leaf = is_single(C.type) ? SINGLE_LEAF : DOUBLE_LEAF;
    if (n <= leaf)
        return dispatch_by_type(C.type, [&](auto zero) {
            solve_leaf<decltype(zero)>(queue, side, uplo, trans, diag, alpha, A, C);
        });

    const Split split(side, uplo, trans, A, C, choose_split_point(n, leaf));
    trsm(queue, side, uplo, trans, diag, alpha, split.early.A, split.early.C);
    split.update_late_part(queue, MINUS_ONE, alpha);
    trsm(queue, side, uplo, trans, diag, ONE, split.late.A, split.late.C);
}

} // namespace hyla
