/* Products of 8-bit integers modulo p, with Hopper's wgmma. cuBLAS would store each sum in four
   bytes, and moving those bytes takes as long as computing a sum of a thousand terms.

   A pair of thread blocks computes a square tile of one plane. Each block takes half of the tile's
   columns, and loads half of the vectors of A for both. In each block, one producer warp loads and
   eight consumer warps multiply. */
#include "kernels/cuda/driver.cuh"
#include "kernels/cuda/integer.cuh"
#include "kernels/cuda/number.cuh"

namespace hyla
{
namespace
{

constexpr int TILE_SIZE = 256, HALF_TILE = TILE_SIZE / 2;
constexpr int DEPTH = 128; /* of a k-block: one row of the swizzled layout */
constexpr int STAGES = 4;
constexpr int CONSUMER_THREADS = 256, THREADS = CONSUMER_THREADS + 32;
constexpr int SWIZZLE_BYTES = 1024; /* the layout's period, and the alignment of k-blocks */

/* Constants that compute x mod p for |x| <= 2^30 with a multiplication instead of a division. */
struct Divisor {
    uint32_t p, offset, reciprocal, shift;
};

struct ModularProduct {
    CUtensorMap A, B;
    Planes sums;
    Divisor divisors[2 * MAX_MODULI];
    int row_tiles, col_tiles, tile_count, k_block_count;
    int wave, tiles_per_pair; /* `wave` pairs run concurrently */
};

struct Shared {
    struct {
        int8_t A[TILE_SIZE][DEPTH], B[HALF_TILE][DEPTH];
    } stages[STAGES];
    uint64_t full[STAGES], empty[STAGES];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

INLINE uint32_t get_shared_address(const void *shared)
{
    return uint32_t(__cvta_generic_to_shared(shared));
}

INLINE void init_barrier(uint64_t &barrier, int arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(get_shared_address(&barrier)),
                 "r"(arrivals));
}

INLINE void wait_for_phase(uint64_t &barrier, uint32_t parity)
{
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;"
                 "@!p bra again; }" ::"r"(get_shared_address(&barrier)),
                 "r"(parity)
                 : "memory");
}

INLINE void arrive_in_block(uint64_t &barrier, int block)
{
    asm volatile(
        "{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [a]; }" ::"r"(get_shared_address(&barrier)),
        "r"(block)
        : "memory");
}

INLINE void synchronize_pair()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

struct Tile {
    int plane, top, left; /* `left` is that of this block's half */
};

/* Calls `work` for each tile of this pair. Tiles are ordered in groups of GROUP_ROWS tile rows, so
   that concurrent tiles share operands in L2. */
template <class Work> INLINE void for_each_tile(const ModularProduct &problem, Work work)
{
    constexpr int GROUP_ROWS = 8;
    int index = blockIdx.y / problem.wave * problem.wave * problem.tiles_per_pair +
                blockIdx.y % problem.wave;
    for (int iteration = 0; iteration < problem.tiles_per_pair && index < problem.tile_count;
         iteration++, index += problem.wave) {
        const int index_in_plane = index % (problem.row_tiles * problem.col_tiles);
        const int first = index_in_plane / (GROUP_ROWS * problem.col_tiles) * GROUP_ROWS;
        const int height = min(GROUP_ROWS, problem.row_tiles - first),
                  index_in_group = index_in_plane - first * problem.col_tiles;
        work(Tile{index / (problem.row_tiles * problem.col_tiles),
                  (first + index_in_group % height) * TILE_SIZE,
                  index_in_group / height * TILE_SIZE + int(blockIdx.x) * HALF_TILE});
    }
}

/* The copies fill elements beyond the edges of a plane with zeros. */
INLINE void fetch_k_blocks(const ModularProduct &problem, Shared &shared)
{
    uint32_t count = 0;
    for_each_tile(problem, [&](Tile tile) {
        for (int k_block = 0; k_block < problem.k_block_count; k_block++, count++) {
            auto &stage = shared.stages[count % STAGES];
            const uint32_t full = get_shared_address(&shared.full[count % STAGES]);
            wait_for_phase(shared.empty[count % STAGES], ~(count / STAGES) & 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full),
                         "n"(sizeof stage)
                         : "memory");
            asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::"
                         "bytes.multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(
                             get_shared_address(stage.A[blockIdx.x * HALF_TILE])),
                         "l"(&problem.A), "r"(k_block * DEPTH),
                         "r"(tile.top + blockIdx.x * HALF_TILE), "r"(tile.plane), "r"(full),
                         "h"(uint16_t(3))
                         : "memory");
            asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::"
                         "bytes [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(get_shared_address(stage.B)),
                         "l"(&problem.B), "r"(k_block * DEPTH), "r"(tile.left), "r"(tile.plane),
                         "r"(full)
                         : "memory");
        }
    });
}

/* Four warps hold 64 columns of a tile. A thread's sums[4 g + 2 h + e] is in row 8 g + 2 (lane % 4)
   + e, and column 16 warp + lane / 4 + 8 h. */
using Sums = int32_t[TILE_SIZE / 2];

INLINE uint64_t make_matrix_descriptor(const int8_t *vectors)
{
    constexpr uint64_t SWIZZLED = uint64_t(1) << 62 | uint64_t(SWIZZLE_BYTES / 16) << 32 | 1 << 16;
    return SWIZZLED | get_shared_address(vectors) % (1 << 18) / 16;
}

#define FOUR_SUMS(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define SIXTEEN_SUMS(i) FOUR_SUMS(i), FOUR_SUMS(i + 4), FOUR_SUMS(i + 8), FOUR_SUMS(i + 12)
#define ALL_SUMS                                                                                   \
    SIXTEEN_SUMS(0), SIXTEEN_SUMS(16), SIXTEEN_SUMS(32), SIXTEEN_SUMS(48), SIXTEEN_SUMS(64),       \
        SIXTEEN_SUMS(80), SIXTEEN_SUMS(96), SIXTEEN_SUMS(112)

/* Starts adding 32 terms to each sum. */
INLINE void add_terms(Sums &sums, uint64_t B, uint64_t A, bool accumulate)
{
    asm volatile(
        "{ .reg .pred keep; setp.ne.b32 keep, %130, 0;"
        "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
        "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
        "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
        "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
        "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
        "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, "
        "%103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, "
        "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127 "
        "}, %128, %129, keep; }"
        : ALL_SUMS
        : "l"(B), "l"(A), "r"(int(accumulate)));
}

INLINE uint32_t pack_two_residues(const Divisor &d, int32_t first, int32_t second)
{
    const auto residue = [&](uint32_t x) {
        return x - (__umulhi(x, d.reciprocal) >> d.shift) * d.p;
    };
    return __byte_perm(residue(first + d.offset), residue(second + d.offset), 0x40);
}

/* Four lanes exchange their pairs of rows, so that each lane stores eight adjacent rows. */
INLINE void store_residues(const ModularProduct &problem, Tile tile, const Sums &sums)
{
    const Divisor d = problem.divisors[tile.plane];
    const int lane = threadIdx.x % 32, top = tile.top + lane % 4 * 8;
#pragma unroll
    for (int h = 0; h < 2; h++) {
        const int64_t j = tile.left + threadIdx.x / 32 * 16 + lane / 4 + 8 * h;
        char *const to =
            problem.sums.data + tile.plane * problem.sums.stride + j * problem.sums.rows + top;
        const int rows = j < problem.sums.cols ? int(problem.sums.rows) - top : 0;
#pragma unroll
        for (int i = 0; i < TILE_SIZE; i += 32) {
            const auto pair = [&](int g) {
                return pack_two_residues(d, sums[i / 2 + 4 * g + 2 * h],
                                         sums[i / 2 + 4 * g + 2 * h + 1]);
            };
            const uint32_t low = __byte_perm(pair(0), pair(1), 0x5410);
            const uint32_t high = __byte_perm(pair(2), pair(3), 0x5410);
            const uint32_t from_xor2 = __shfl_xor_sync(ALL_LANES, lane & 2 ? low : high, 2);
            const uint32_t x = lane & 2 ? from_xor2 : low, y = lane & 2 ? high : from_xor2;
            const uint32_t kept = __byte_perm(x, y, lane & 1 ? 0x7632 : 0x5410);
            const uint32_t from_xor1 =
                __shfl_xor_sync(ALL_LANES, __byte_perm(x, y, lane & 1 ? 0x5410 : 0x7632), 1);
            if (i < rows)
                *reinterpret_cast<uint2 *>(to + i) = {
                    __byte_perm(kept, from_xor1, lane & 1 ? 0x1054 : 0x5410),
                    __byte_perm(kept, from_xor1, lane & 1 ? 0x3276 : 0x7632)};
        }
    }
}

/* A stage is released, in both blocks, while the next stage is being multiplied. */
INLINE void multiply_k_blocks(const ModularProduct &problem, Shared &shared)
{
    const int first_column = read_lane(int(threadIdx.x / 128 * 64), 0);
    uint32_t count = 0;
    const auto release_previous = [&] {
        if (threadIdx.x % 32 < 2)
            arrive_in_block(shared.empty[(count - 1) % STAGES], threadIdx.x % 32);
    };
    Sums sums = {};
    for_each_tile(problem, [&](Tile tile) {
        for (int k_block = 0; k_block < problem.k_block_count; k_block++, count++) {
            const auto &stage = shared.stages[count % STAGES];
            const uint64_t A = make_matrix_descriptor(stage.A[0]),
                           B = make_matrix_descriptor(stage.B[first_column]);
            wait_for_phase(shared.full[count % STAGES], count / STAGES & 1);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
            for (int l = 0; l < DEPTH; l += 32)
                add_terms(sums, B + l / 16, A + l / 16, k_block > 0 || l > 0);
            asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                             : "memory");
            if (k_block > 0)
                release_previous();
        }
        asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS::"memory");
        release_previous();
        store_residues(problem, tile, sums);
    });
}

__global__ void __launch_bounds__(THREADS, 1)
    multiply_tiles(const __grid_constant__ ModularProduct problem)
{
    extern __shared__ uint4 dynamic_memory[];
    Shared &shared = *static_cast<Shared *>(__cvta_shared_to_generic(
        (get_shared_address(dynamic_memory) + SWIZZLE_BYTES - 1) / SWIZZLE_BYTES * SWIZZLE_BYTES));
    if (threadIdx.x < STAGES) {
        init_barrier(shared.full[threadIdx.x], 1);
        init_barrier(shared.empty[threadIdx.x], 2 * CONSUMER_THREADS / 32);
        asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async;" ::: "memory");
    }
    __syncwarp();
    synchronize_pair();
    if (read_lane(int(threadIdx.x), 0) < CONSUMER_THREADS)
        multiply_k_blocks(problem, shared);
    else if (threadIdx.x == CONSUMER_THREADS)
        fetch_k_blocks(problem, shared);
    __syncwarp();
    synchronize_pair(); /* the other block may still access this block's barriers */
}

#else

/* The launch bound of 1 tells has_modular_product that the code is not compiled for sm_90a. */
__global__ void __launch_bounds__(1) multiply_tiles(const __grid_constant__ ModularProduct)
{
}

#endif

CUtensorMap make_tensor_map(Planes X, int planes)
{
    const cuuint64_t sizes[] = {cuuint64_t(X.rows), cuuint64_t(X.cols), cuuint64_t(planes)};
    const cuuint64_t strides[] = {cuuint64_t(X.rows), cuuint64_t(X.stride)};
    const cuuint32_t box[] = {DEPTH, HALF_TILE, 1}, steps[] = {1, 1, 1};
    CUtensorMap map;
    check_result(get_driver().encode_tensor_map(
                     &map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 3, X.data, sizes, strides, box, steps,
                     CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                     CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                 "describing residues to the GPU");
    return map;
}

Divisor make_divisor(uint32_t p)
{
    const uint32_t shift = ilogb(p - 1);
    return {p, uint32_t(ceil_div(1 << 30, p) * p),
            uint32_t(ceil_div(int64_t(1) << (32 + shift), p)), shift};
}

} // namespace

bool has_modular_product(const Context *context)
{
    cudaFuncAttributes attributes = {};
    if (context->is_hopper)
        check_result(cudaFuncGetAttributes(&attributes, multiply_tiles), "loading a kernel");
    return attributes.maxThreadsPerBlock >= THREADS;
}

void multiply_modular(Queue *queue, const Moduli *moduli, int parts, Planes A, Planes B,
                      Planes sums)
{
    /* A pair runs for about this many k-blocks, or 0.15 ms, and then frees its multiprocessors for
       high-priority work. */
    constexpr int K_BLOCKS_PER_PAIR = 256;
    constexpr int MAX_PAIRS = 60000; /* in a grid's second dimension */
    const int planes = parts * moduli->count;
    ModularProduct problem = {
        make_tensor_map(A, planes), make_tensor_map(B, planes), sums, {}, 0, 0, 0, 0, 0, 0};
    for (int t = 0; t < planes; t++)
        problem.divisors[t] = make_divisor(get_modulus(parts, t / parts));
    problem.row_tiles = int(ceil_div(sums.rows, TILE_SIZE));
    problem.col_tiles = int(ceil_div(sums.cols, TILE_SIZE));
    problem.tile_count = problem.row_tiles * problem.col_tiles * planes;
    problem.k_block_count = int(ceil_div(A.rows, DEPTH));
    problem.wave = queue->context->multiprocessors / 2;
    problem.tiles_per_pair = int(max64(ceil_div(K_BLOCKS_PER_PAIR, problem.k_block_count),
                                       ceil_div(problem.tile_count, MAX_PAIRS)));

    Launch shape(2, THREADS);
    shape.blocks.y = unsigned(ceil_div(problem.tile_count, problem.wave * problem.tiles_per_pair) *
                              problem.wave);
    shape.shared_bytes = sizeof(Shared) + SWIZZLE_BYTES;
    shape.mode = Launch::CLUSTER;
    launch_kernel(queue, shape, multiply_tiles, problem);
}

} // namespace hyla
