/* The all-reduce by which the thread blocks of one kernel choose a pivot row, once per column.

   Each block sends its best row, and receives the best of all candidates in shared memory. No
   separate barrier is needed: a block that has all candidates for step s knows that every block has
   finished step s - 1, so double buffering is enough. */
#ifndef KERNELS_CUDA_PIVOT_CUH
#define KERNELS_CUDA_PIVOT_CUH

#include "kernels/cuda/message.cuh"
#include "kernels/cuda/reduce.cuh"

namespace hyla
{

constexpr int LEAF_WARPS = 8;
constexpr int LEAF_THREADS = 32 * LEAF_WARPS;
constexpr bool TOOLKIT_HAS_CLUSTERS = CUDART_VERSION >= 12010; /* for st.async */
constexpr int MAX_CLUSTER_SIZE = 16;
constexpr int MAX_GRID_SIZE = LEAF_THREADS;
constexpr int NO_POSITION = 1 << 26;

struct alignas(16) Candidate {
    uint64_t key;
    int position; /* the row's index after the swaps so far */
    int origin;   /* the row's index in memory */

    INLINE static Candidate make_empty()
    {
        return {0, NO_POSITION, 0};
    }
    INLINE bool is_better_than(const Candidate &other) const
    {
        return (key > other.key) | ((key == other.key) & (position < other.position));
    }
};

/* Returns a key that orders entries as i?amax does: a NaN is the maximum if it is the first entry,
   and otherwise the minimum. */
template <class T> INLINE uint64_t make_pivot_key(T x, bool is_first)
{
    const Real<T> size = magnitude(x);
    const uint64_t bits =
        SINGLE<T> ? uint64_t(__float_as_uint(size)) << 32 : __double_as_longlong(size);
    return isnan(size) ? -uint64_t(is_first) : bits;
}

/* Returns a mask with only the bit of the best lane set. The upper 32 bits of the keys nearly
   always decide. */
INLINE unsigned find_best_lane_mask(const Candidate &local)
{
    const unsigned high = unsigned(local.key >> 32), low = unsigned(local.key);
    bool best = high == warp_reduce_max(high);
    const unsigned tied = __ballot_sync(ALL_LANES, best);
    if (__builtin_expect((tied & (tied - 1)) == 0, 1))
        return tied;
    best &= low == warp_reduce_max(best ? low : 0);
    return 1u << ~warp_reduce_max(best ? ~(unsigned(local.position) * 32 + threadIdx.x % 32) : 0) %
                     32;
}

INLINE int find_best_lane(const Candidate &local)
{
    return 31 - __clz(find_best_lane_mask(local));
}

template <class T, int WIDTH> struct CandidateRow {
    Candidate candidate;
    T row[WIDTH];
};

template <class OfferedRow>
INLINE const OfferedRow &find_best_row(const OfferedRow *candidate_rows, int count)
{
    const int lane = threadIdx.x % 32;
    return candidate_rows[find_best_lane(lane < count ? candidate_rows[lane].candidate
                                                      : Candidate::make_empty())];
}

struct MessageBuffer {
    Message candidates[2][MAX_GRID_SIZE];
    Message rows[2][MAX_GRID_SIZE][32];
};
static_assert(sizeof(MessageBuffer) <= MESSAGE_BUFFER_BYTES);

/* Step s uses the sequence number first_sequence + s, which no earlier message in the buffer
   has. */
struct Channel {
    MessageBuffer *message_buffer;
    uint32_t first_sequence;
};

/* For a cooperative grid: candidates are exchanged through global memory. */
template <class OfferedRow> struct GridExchange {
    static constexpr int WORDS = sizeof(OfferedRow::row) / 8;
    static_assert(WORDS <= 32);
    OfferedRow inbox[LEAF_WARPS];

    INLINE void open()
    {
    }
    INLINE void close()
    {
    }

    INLINE void send(const OfferedRow &block_best, int step, Channel channel)
    {
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const uint32_t sequence = channel.first_sequence + step;
        if (warp == LEAF_WARPS - 1 && lane == 0)
            channel.message_buffer->candidates[step & 1][blockIdx.x].post(
                block_best.candidate.key, block_best.candidate.position, sequence);
        if (warp == LEAF_WARPS - 2 && lane < WORDS)
            channel.message_buffer->rows[step & 1][blockIdx.x][lane].post(
                reinterpret_cast<const uint64_t *>(block_best.row)[lane],
                block_best.candidate.origin, sequence);
    }

    INLINE const OfferedRow &receive(int step, Channel channel)
    {
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const int readers = (gridDim.x + 31) / 32;
        const uint32_t sequence = channel.first_sequence + step;
        const Message *candidates = channel.message_buffer->candidates[step & 1];
        const auto *rows = channel.message_buffer->rows[step & 1];
        if (warp < readers) {
            Candidate received = Candidate::make_empty();
            if (threadIdx.x < gridDim.x) {
                const Message message = candidates[threadIdx.x].wait_for_sequence(sequence);
                received = {message.word, message.number, 0};
            }
            const int best = find_best_lane(received);
            const Message message =
                rows[32 * warp + best][lane % WORDS].wait_for_sequence(sequence);
            if (lane < WORDS)
                reinterpret_cast<uint64_t *>(inbox[warp].row)[lane] = message.word;
            if (lane == best)
                inbox[warp].candidate = {received.key, received.position, message.number};
        }
        __syncthreads();
        return readers == 1 ? inbox[0] : find_best_row(inbox, readers);
    }
};

/* For one cluster: each block stores its candidate in every block's shared memory, where an
   mbarrier counts the bytes that arrive. */
template <class OfferedRow> struct ClusterExchange {
    OfferedRow inbox[2][MAX_CLUSTER_SIZE];
    uint64_t barriers[2];

    INLINE static uint32_t get_shared_address(const void *address)
    {
        return uint32_t(__cvta_generic_to_shared(address));
    }

    INLINE static uint32_t get_cluster_address(unsigned block, const void *address)
    {
        uint32_t cluster_address;
        asm("mapa.shared::cluster.u32 %0, %1, %2;"
            : "=r"(cluster_address)
            : "r"(get_shared_address(address)), "r"(block));
        return cluster_address;
    }

    INLINE static void synchronize()
    {
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
    }

    INLINE void open()
    {
        if (threadIdx.x < 2)
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;"
                         "fence.mbarrier_init.release.cluster;"
                         :
                         : "r"(get_shared_address(&barriers[threadIdx.x]))
                         : "memory");
        synchronize();
    }

    INLINE void close()
    {
        synchronize();
    }

    INLINE void send(const OfferedRow &block_best, int step, Channel)
    {
        constexpr unsigned CHUNK_COUNT = sizeof block_best / 16;
        const uint64_t *barrier = &barriers[step & 1];
        const unsigned block = threadIdx.x / 16;
        static_assert(LEAF_THREADS / 16 == MAX_CLUSTER_SIZE);
#pragma unroll
        for (unsigned first = 0; first < CHUNK_COUNT; first += 16) {
            const unsigned index = first + threadIdx.x % 16;
            const uint4 chunk =
                reinterpret_cast<const uint4 *>(&block_best)[min(index, CHUNK_COUNT - 1)];
            const uint4 *destination =
                reinterpret_cast<uint4 *>(&inbox[step & 1][blockIdx.x]) + index;
            if (index < CHUNK_COUNT && block < gridDim.x)
                asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 "
                             "[%0], {%2, %3, %4, %5}, [%1];"
                             :
                             : "r"(get_cluster_address(block, destination)),
                               "r"(get_cluster_address(block, barrier)), "r"(chunk.x), "r"(chunk.y),
                               "r"(chunk.z), "r"(chunk.w)
                             : "memory");
        }
        if (threadIdx.x == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         :
                         : "r"(get_shared_address(barrier)),
                           "r"(gridDim.x * unsigned(sizeof block_best))
                         : "memory");
    }

    INLINE const OfferedRow &receive(int step, Channel)
    {
        const uint64_t *barrier = &barriers[step & 1];
        for (unsigned arrived = 0; !arrived;)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                         "selp.u32 %0, 1, 0, p; }"
                         : "=r"(arrived)
                         : "r"(get_shared_address(barrier)), "r"(step >> 1 & 1)
                         : "memory");
        return find_best_row(inbox[step & 1], gridDim.x);
    }
};

} // namespace hyla

#endif
