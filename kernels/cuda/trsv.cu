/* Single-precision triangular solves with one column, in one kernel. Iterative refinement makes
   dozens of them, and they are latency-bound: each chunk of the solution depends on the previous
   one.

   Thread blocks acquire tickets for 64 rows each. A block loads each tile of its rows before the
   chunk that multiplies it is available, and ends with a substitution. It waits only for earlier
   tickets, whose owners are already running. Chunks overwrite a sentinel bit pattern that no result
   has, so they need no flags. */
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/reduce.cuh"
#include "kernels/cuda/tile.cuh"

namespace hyla
{
namespace
{

constexpr int TILE_SIZE = 64, GROUPS = 4, THREAD_ELEMENTS = TILE_SIZE / GROUPS;
constexpr int STEP = 4; /* rows that are substituted between two shuffles */
constexpr int SENTINEL = -1;

struct SolutionBuffer {
    int tickets, padding[31]; /* initially SENTINEL, like `words` */
    int words[SCRATCH_BYTES / sizeof(int) - 32];
};

/* x = alpha L^-1 x, with L lower triangular and optionally conjugated. */
template <class T> struct System {
    View<T> L, x;
    int n;
    bool conjugated, unit;
    T alpha;
    SolutionBuffer *solution;
};

template <class T> constexpr int WORDS = sizeof(T) / sizeof(float);

template <class T> INLINE void publish_entry(SolutionBuffer *solution, int i, T x)
{
    volatile int *words = solution->words + i * WORDS<T>;
    for (int w = 0; w < WORDS<T>; w++) {
        const int word = __float_as_int(w ? imaginary(x) : real(x));
        words[w] = word == SENTINEL ? INT32_MAX : word; /* a NaN other than SENTINEL */
    }
}

/* Polls for entry i. A block with more tiles remaining is off the critical path, and polls less
   often. */
template <class T> INLINE T wait_for_entry(SolutionBuffer *solution, int i, int tiles_remaining)
{
    const volatile int *words = solution->words + i * WORDS<T>;
    for (;;) {
        const int re = words[0], im = COMPLEX<T> ? words[1] : 0;
        if (re != SENTINEL && im != SENTINEL)
            return make_number<T>(__int_as_float(re), __int_as_float(im));
        if (tiles_remaining > 1)
            __nanosleep(min(tiles_remaining, 16) * 128);
    }
}

/* Runs in one warp, in which each lane has rows `lane` and `lane` + 32 of v. */
template <class T>
INLINE void substitute_tile(const T (&D)[TILE_SIZE][TILE_SIZE + 1], const Divisor<T> *divisors,
                            T (&v)[2])
{
    const int lane = threadIdx.x;
#pragma unroll
    for (int top = 0; top < TILE_SIZE; top += STEP) {
        T x[STEP];
#pragma unroll
        for (int k = 0; k < STEP; k++)
            x[k] = read_lane(v[top / 32], top % 32 + k);
        substitute_forward(
            x, [&](int i, int k) { return D[top + k][top + i]; }, divisors + top);
#pragma unroll
        for (int half = top / 32; half < 2; half++)
#pragma unroll
            for (int k = 0; k < STEP; k++) {
                const int row = 32 * half + lane;
                const T updated = multiply_add(-x[k], D[top + k][row], v[half]);
                v[half] = row == top + k ? x[k] : row >= top + STEP ? updated : v[half];
            }
    }
}

/* With ROWS_CONTIGUOUS, adjacent threads load adjacent rows of L; otherwise adjacent columns. */
template <class T, bool ROWS_CONTIGUOUS>
__global__ void __launch_bounds__(TILE_SIZE *GROUPS)
    solve_column(const __grid_constant__ System<T> c)
{
    __shared__ T D[TILE_SIZE][TILE_SIZE + 1], chunks[2][TILE_SIZE], sums[GROUPS][TILE_SIZE];
    __shared__ Divisor<T> divisors[TILE_SIZE];
    __shared__ int ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(&c.solution->tickets, 1) - SENTINEL;
    __syncthreads();
    const int top = ticket * TILE_SIZE, fast = threadIdx.x % TILE_SIZE,
              group = threadIdx.x / TILE_SIZE;
    const auto row = [&](int e) { return ROWS_CONTIGUOUS ? fast : group * THREAD_ELEMENTS + e; };
    const auto column = [&](int e) { return ROWS_CONTIGUOUS ? group * THREAD_ELEMENTS + e : fast; };
    const auto apply_conjugation = [&](T x) { return c.conjugated ? conjugate(x) : x; };

#pragma unroll
    for (int e = 0; e < THREAD_ELEMENTS; e++)
        D[column(e)][row(e)] =
            load_if(row(e) > column(e) && top + row(e) < c.n, c.L(top + row(e), top + column(e)));
    if (group == 0)
        divisors[fast] = Divisor<T>(top + fast < c.n && !c.unit ? c.L(top + fast, top + fast)
                                                                : make_number<T>(1));
    T v[2];
    for (int half = 0; half < 2; half++)
        if (const int i = top + 32 * half + threadIdx.x; threadIdx.x < 32)
            v[half] = apply_conjugation(scale_number(c.alpha, load_if(i < c.n, c.x(i, 0))));

    T sum[ROWS_CONTIGUOUS ? 1 : THREAD_ELEMENTS] = {};
    for (int left = 0; left < top; left += TILE_SIZE) {
        T values[THREAD_ELEMENTS], *chunk = chunks[left / TILE_SIZE % 2];
#pragma unroll
        for (int e = 0; e < THREAD_ELEMENTS; e++)
            values[e] = load_if(top + row(e) < c.n, c.L(top + row(e), left + column(e)));
        if (group == 0)
            chunk[fast] = wait_for_entry<T>(c.solution, left + fast, (top - left) / TILE_SIZE - 1);
        __syncthreads();
#pragma unroll
        for (int e = 0; e < THREAD_ELEMENTS; e++)
            sum[ROWS_CONTIGUOUS ? 0 : e] =
                multiply_add(values[e], chunk[column(e)], sum[ROWS_CONTIGUOUS ? 0 : e]);
    }

    if constexpr (ROWS_CONTIGUOUS) {
        sums[group][fast] = sum[0];
    } else {
#pragma unroll
        for (int e = 0; e < THREAD_ELEMENTS; e++)
            if (const T total = warp_reduce(sum[e], Sum()); fast % 32 == 0)
                sums[fast / 32][row(e)] = total;
    }
    __syncthreads();
    if (threadIdx.x >= 32)
        return;
    for (int half = 0; half < 2; half++)
        for (int part = 0; part < (ROWS_CONTIGUOUS ? GROUPS : 2); part++)
            v[half] = v[half] - sums[part][32 * half + threadIdx.x];
    substitute_tile(D, divisors, v);
    for (int half = 0; half < 2; half++)
        if (const int i = top + 32 * half + threadIdx.x; i < c.n) {
            publish_entry(c.solution, i, v[half]);
            c.x(i, 0) = apply_conjugation(v[half]);
        }
}

template <class T>
void launch_trsv(Queue *queue, char uplo, char trans, char diag, Scalar alpha, Block A, Block x)
{
    System<T> c = {View<T>(A),
                   View<T>(x),
                   int(A.rows),
                   trans == 'C',
                   diag == 'U',
                   make_number<T>(alpha),
                   reinterpret_cast<SolutionBuffer *>(queue->memory->scratch)};
    if (trans != 'N')
        c.L = c.L.transposed();
    if ((uplo == 'L') != (trans == 'N')) {
        c.L.reverse_rows(A.rows);
        c.L.reverse_columns(A.rows);
        c.x.reverse_rows(A.rows);
    }
    check_result(cudaMemsetAsync(c.solution, SENTINEL,
                                 offsetof(SolutionBuffer, words) + A.rows * sizeof(T),
                                 queue->stream),
                 "clearing a board");
    launch_kernel(queue, {ceil_div(A.rows, TILE_SIZE), TILE_SIZE * GROUPS},
                  trans == 'N' ? solve_column<T, true> : solve_column<T, false>, c);
}

} // namespace

bool trsv(Queue *queue, char uplo, char trans, char diag, Scalar alpha, Block A, Block x)
{
    if (!is_single(x.type) ||
        size_t(A.rows * get_element_size(x.type)) > sizeof(SolutionBuffer::words))
        return false;
    (is_complex(x.type) ? launch_trsv<Complex<float>> : launch_trsv<float>)(queue, uplo, trans,
                                                                            diag, alpha, A, x);
    return true;
}

} // namespace hyla
