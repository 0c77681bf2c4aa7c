/* Swaps of rows or columns. The list of swaps is split into rounds. One kernel composes each round
   into simultaneous moves. A second kernel applies all rounds to each column or row of the matrix
   while it is in cache. */

#include "kernels/cuda/access.cuh"
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

constexpr int MOVES_PER_THREAD = 8;

constexpr int MAX_THREADS = 512;
constexpr int MAX_ROUND_LENGTH = MOVES_PER_THREAD * MAX_THREADS / 2;
constexpr int COALESCED_ROWS = 8; /* when columns are exchanged, so that accesses coalesce */

/* The swaps of index(s) and partner(s), for s = 0, 1, ... in the order of execution. */
struct Exchanges {
    const int *pivots;
    int64_t base;
    int start, direction, count;

    INLINE int index(int s) const
    {
        return start + direction * s;
    }
    INLINE int partner(int s) const
    {
        return int(pivots[index(s)] - base);
    }
};

/* Writes two moves for each swap of round blockIdx.y. Each thread finds the source of one
   destination by applying the round's swaps in reverse. An index that occurs twice gets the same
   move twice. */
__global__ void compose_moves(Exchanges list, int round_length, Move *moves)
{
    __shared__ int partners[MAX_ROUND_LENGTH];
    trigger_next_kernel();
    const int begin = blockIdx.y * round_length, length = min(round_length, list.count - begin);
    for (int s = threadIdx.x; s < length; s += blockDim.x)
        partners[s] = list.partner(begin + s);
    __syncthreads();

    const int slot = blockIdx.x * blockDim.x + threadIdx.x;
    if (slot >= 2 * length)
        return;
    const int to = slot < length ? list.index(begin + slot) : partners[slot - length];
    int from = to;
#pragma unroll 16
    for (int s = length - 1; s >= 0; s--) {
        const int index = list.index(begin + s), partner = partners[s];
        from = from == index ? partner : from == partner ? index : from;
    }
    moves[2 * begin + slot] = {to, from};
}

/* Moves rows of C. Each group of `group_size` threads has one column, and holds one round of it in
   registers. The groups are interleaved if adjacent columns are contiguous in memory. */
template <class T>
__global__ void __launch_bounds__(MAX_THREADS, 2)
    apply_moves(const Move *moves, int count, int group_size, View<T> C, int64_t cols)
{
    const int group_count = blockDim.x / group_size;
    const int index_in_group =
        C.row_step == 1 ? threadIdx.x % group_size : threadIdx.x / group_count;
    const int group = C.row_step == 1 ? threadIdx.x / group_size : threadIdx.x % group_count;
    wait_for_previous_kernel();
    for (int64_t left = blockIdx.x * group_count; left < cols; left += gridDim.x * group_count)
        for (int begin = 0; begin < count; begin += MOVES_PER_THREAD * group_size) {
            if (left + gridDim.x * group_count >= cols &&
                begin + MOVES_PER_THREAD * group_size >= count)
                trigger_next_kernel();
            const int64_t j = left + group;
            Move move[MOVES_PER_THREAD];
            T values[MOVES_PER_THREAD];
#pragma unroll
            for (int k = 0; k < MOVES_PER_THREAD; k++) {
                const int slot = begin + k * group_size + index_in_group;
                move[k] = slot < count && j < cols ? moves[slot] : Move{0, 0};
            }
            if (begin > 0)
                __syncthreads();
#pragma unroll
            for (int k = 0; k < MOVES_PER_THREAD; k++)
                values[k] = load_if(move[k].to != move[k].from, C(move[k].from, j));
            __syncthreads();
#pragma unroll
            for (int k = 0; k < MOVES_PER_THREAD; k++)
                store_if(move[k].to != move[k].from, C(move[k].to, j), values[k]);
        }
}

void apply_rounds(Queue *queue, char side, const Move *moves, int64_t count, int64_t per_round,
                  Block C)
{
    const int64_t lines = side == 'L' ? C.cols : C.rows;
    const int64_t group_size = ceil_div(min64(count, per_round), MOVES_PER_THREAD);
    const int64_t group_count = MAX_THREADS / group_size,
                  required_blocks = ceil_div(lines, group_count);
    const int64_t multiprocessors = queue->context->multiprocessors;
    /* With many rounds, only a few lines at a time fit in cache. With one round, the kernel is
       memory-bound, and a few high-priority blocks saturate the bandwidth while a GEMM runs
       concurrently: on an H200, 1024 swaps in 8192 columns then delay the GEMM by 0.39 ms instead
       of 0.47. */
    Launch shape(min64(required_blocks, multiprocessors), group_count * group_size);
    if (count <= per_round) {
        shape.blocks.x =
            unsigned(required_blocks <= 4 * multiprocessors ? required_blocks
                                                            : ceil_div(multiprocessors, 4));
        shape.mode = Launch::HIGH_PRIORITY;
    }
    shape.early = true;
    dispatch_by_type(C.type, [&](auto zero) {
        const View<decltype(zero)> view(C);
        launch_kernel(queue, shape, apply_moves<decltype(zero)>, moves, int(count), int(group_size),
                      side == 'L' ? view : view.transposed(), lines);
    });
}

} // namespace

void move_rows(Queue *queue, const Move *moves, int64_t count, Block C)
{
    apply_rounds(queue, 'L', moves, count, count, C);
}

void swap(Queue *queue, char side, bool backward, Block pivots, int64_t first, Block C)
{
    constexpr int64_t BATCH = SCRATCH_BYTES / (2 * sizeof(Move));
    const int round_length = side == 'L' ? MAX_ROUND_LENGTH : MAX_ROUND_LENGTH / COALESCED_ROWS;
    Move *moves = reinterpret_cast<Move *>(queue->memory->scratch);
    for (int64_t done = 0; done < pivots.rows; done += BATCH) {
        const Exchanges list = {static_cast<const int *>(get_element_address(pivots, 0, 0)),
                                first + 1, int(backward ? pivots.rows - 1 - done : done),
                                backward ? -1 : 1, int(min64(BATCH, pivots.rows - done))};
        Launch shape(ceil_div(2 * min64(list.count, round_length), 128), 128);
        shape.blocks.y = unsigned(ceil_div(list.count, round_length));
        shape.mode = Launch::HIGH_PRIORITY;
        launch_kernel(queue, shape, compose_moves, list, round_length, moves);
        apply_rounds(queue, side, moves, 2 * list.count, 2 * round_length, C);
    }
}

} // namespace hyla
