#include "kernels/cuda/integer.cuh"

#include "kernels/cuda/number.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/cuda/pinned.cuh"

namespace hyla
{
namespace
{

using RangeStatistics = struct range_statistics;
using Product = struct integer_product;
using Vectors = struct vectors;

constexpr int THREADS = 256;

/* A block scans VECTORS_PER_BLOCK vectors at a time. Each operand gets at most MAX_SCAN_BLOCKS
   blocks. */
constexpr int VECTORS_PER_BLOCK = 8, MAX_SCAN_BLOCKS = 2048;

template <int PARTS> INLINE RangeStatistics scan_group(const Vectors &X, int64_t first)
{
    constexpr int THREADS_PER_VECTOR = THREADS / VECTORS_PER_BLOCK;
    __shared__ struct accumulator accumulators[VECTORS_PER_BLOCK][THREADS_PER_VECTOR + 1];
    const bool is_contiguous = X.element_stride < X.vector_stride;
    const int v =
        is_contiguous ? threadIdx.x / THREADS_PER_VECTOR : threadIdx.x % VECTORS_PER_BLOCK;
    const int thread_in_vector =
        is_contiguous ? threadIdx.x % THREADS_PER_VECTOR : threadIdx.x / VECTORS_PER_BLOCK;
    struct accumulator accumulator = {};
    if (first + v < X.count) {
#pragma unroll 8
        for (int64_t l = thread_in_vector; l < X.length; l += THREADS_PER_VECTOR)
            accumulate_element(&accumulator, &X, first + v, l, PARTS);
    }
    __syncthreads();
    accumulators[v][thread_in_vector] = accumulator;
    __syncthreads();
    if (threadIdx.x >= VECTORS_PER_BLOCK || first + threadIdx.x >= X.count)
        return {};
    accumulator = {};
    for (int i = 0; i < THREADS_PER_VECTOR; i++)
        accumulator = merge_accumulators(accumulator, accumulators[threadIdx.x][i]);
    return finalize_accumulator(&X, first + threadIdx.x, accumulator);
}

/* blockIdx.y chooses the operand. */
template <int PARTS>
__global__ void __launch_bounds__(THREADS)
    scan_vectors(const __grid_constant__ Product x, RangeStatistics *statistics)
{
    __shared__ RangeStatistics partial[VECTORS_PER_BLOCK];
    const Vectors X = blockIdx.y ? x.B : x.A;
    RangeStatistics merged = {};
    for (int64_t first = blockIdx.x * VECTORS_PER_BLOCK; first < X.count;
         first += gridDim.x * VECTORS_PER_BLOCK)
        merged = merge_statistics(merged, scan_group<PARTS>(X, first));
    if (threadIdx.x < VECTORS_PER_BLOCK)
        partial[threadIdx.x] = merged;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int v = 1; v < VECTORS_PER_BLOCK; v++)
        merged = merge_statistics(merged, partial[v]);
    statistics[blockIdx.y * gridDim.x + blockIdx.x] = merged;
}

/* Uses one high-priority launch that writes to pinned memory, so that the host does not wait for
   other queues' work. */
void scan_operands(Queue *queue, const Product *x, RangeStatistics statistics[2])
{
    RangeStatistics *const partial = static_cast<RangeStatistics *>(queue->range_statistics);
    const int64_t blocks =
        min64(ceil_div(max64(x->A.count, x->B.count), VECTORS_PER_BLOCK), MAX_SCAN_BLOCKS);
    Launch shape(blocks, THREADS);
    shape.blocks.y = 2;
    shape.mode = Launch::HIGH_PRIORITY;
    launch_kernel(queue, shape, x->parts == 1 ? scan_vectors<1> : scan_vectors<2>, *x, partial);
    check_result(cudaStreamSynchronize(queue->stream), "surveying the operands of a product");
    statistics[0] = statistics[1] = {};
    for (int64_t i = 0; i < 2 * blocks; i++)
        statistics[i >= blocks] = merge_statistics(statistics[i >= blocks], partial[i]);
}

/* A thread converts a run of consecutive elements of one vector, and a block `runs` runs of each of
   several vectors. */
constexpr int RUN_LENGTH = 8;

INLINE uint32_t pack_low_bytes(const uint32_t *x)
{
    return __byte_perm(__byte_perm(x[0], x[1], 0x40), __byte_perm(x[2], x[3], 0x40), 0x5410);
}

template <int PARTS>
__global__ void __launch_bounds__(THREADS)
    convert_vectors(const __grid_constant__ Moduli moduli, Vectors X, Planes residues,
                    int interleave, int runs)
{
    /* Adjacent threads take `interleave` vectors, so that both reads and writes fill whole
       sectors. */
    const int64_t v = int64_t(blockIdx.x) * (THREADS / runs) + threadIdx.x % interleave +
                      threadIdx.x / (interleave * runs) * interleave;
    const int64_t l = (blockIdx.y * runs + threadIdx.x / interleave % runs) * RUN_LENGTH;
    if (v >= X.count || l >= residues.rows)
        return;
    const double scale = get_vector_scale(&moduli, &X, v);
    struct split_integer x[RUN_LENGTH];
#pragma unroll
    for (int e = 0; e < RUN_LENGTH; e++)
        x[e] = load_scaled_element(&X, v, l + e, PARTS, scale);
    char *to = residues.data + l + v * residues.rows;
    for (int t = 0; t < moduli.count; t++) {
#pragma unroll
        for (int residue_index = 0; residue_index < PARTS; residue_index++, to += residues.stride) {
            uint32_t r[RUN_LENGTH];
#pragma unroll
            for (int e = 0; e < RUN_LENGTH; e++)
                r[e] = compute_residue(&moduli.items[t], &x[e], PARTS, residue_index);
            *reinterpret_cast<uint2 *>(to) = {pack_low_bytes(r), pack_low_bytes(r + 4)};
        }
    }
}

void convert_to_residues(Queue *queue, const Moduli *moduli, int parts, const Vectors *X,
                         Planes residues)
{
    const int runs = X->element_stride < X->vector_stride ? 32 : 16;
    Launch shape(ceil_div(X->count, THREADS / runs), THREADS);
    shape.blocks.y = unsigned(ceil_div(residues.rows, RUN_LENGTH * runs));
    launch_kernel(queue, shape, parts == 1 ? convert_vectors<1> : convert_vectors<2>, *moduli, *X,
                  residues, X->element_stride < X->vector_stride ? 1 : 4, runs);
}

void multiply_with_cublas(Queue *queue, const Moduli *moduli, int parts, Planes A, Planes B,
                          Planes sums)
{
    const int32_t one = 1, zero = 0;
    check_result(cublasGemmStridedBatchedEx_64(
                     bind_blas_handle(queue), CUBLAS_OP_T, CUBLAS_OP_N, sums.rows, sums.cols,
                     A.rows, &one, A.data, CUDA_R_8I, A.rows, A.stride, B.data, CUDA_R_8I, B.rows,
                     B.stride, &zero, sums.data, CUDA_R_32I, sums.rows, sums.stride,
                     parts * moduli->count, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
                 "cuBLAS gemm of integers");
}

/* Faster than the conversion instruction. */
INLINE double convert_to_double(int32_t x)
{
    return __hiloint2double(0x43300000, x ^ INT32_MIN) - (0x1p52 + 0x1p31);
}

/* Each thread reconstructs this many real numbers, which share the loads of the weights. They are
   32 rows apart in one column, and each warp takes one span of the column. */
constexpr int VALUES_PER_THREAD = 4, WARPS = THREADS / 32;

template <int PARTS, class Sum>
__global__ void __launch_bounds__(THREADS, 3)
    combine_sums(const __grid_constant__ Moduli moduli, const __grid_constant__ Product x,
                 Planes sums, unsigned spans)
{
    constexpr int ENTRIES = VALUES_PER_THREAD / PARTS;
    const unsigned span = blockIdx.x * WARPS + threadIdx.x / 32;
    const int top = span % spans * 32 * ENTRIES + threadIdx.x % 32, rows = int(x.A.count) - top;
    const int64_t j = span / spans;
    if (j >= x.B.count)
        return;
    const double column_norm = x.B.norms[j];
    struct entry_inputs entries[ENTRIES];
#pragma unroll
    for (int e = 0; e < ENTRIES; e++)
        entries[e] = read_entry(&x, PARTS, top + 32 * e, j);

    struct bigint sum[ENTRIES][PARTS] = {};
    const Sum *from = reinterpret_cast<const Sum *>(sums.data) + top + j * sums.rows;
#pragma unroll(PARTS == 1 ? 7 : 5) /* the usual counts are 14 and 15 */
    for (int t = 0; t < moduli.count; t++, from += PARTS * sums.stride) {
#pragma unroll
        for (int e = 0; e < ENTRIES; e++) {
            double residues[PARTS];
#pragma unroll
            for (int residue_index = 0; residue_index < PARTS; residue_index++) {
                const double r = convert_to_double(
                    32 * e < rows ? from[residue_index * sums.stride + 32 * e] : 0);
                residues[residue_index] = sizeof(Sum) == 1 ? r : reduce_modulo(&moduli.items[t], r);
            }
            add_residues(sum[e], &moduli.items[t], residues, PARTS);
        }
    }
#pragma unroll
    for (int e = 0; e < ENTRIES; e++)
        update_entry(&x, &moduli, PARTS, top + 32 * e, j, entries[e], column_norm, sum[e]);
}

template <class Sum>
void combine_residues(Queue *queue, const Moduli *moduli, const Product *x, Planes sums)
{
    const int64_t spans = ceil_div(x->A.count * x->parts, 32 * VALUES_PER_THREAD);
    launch_kernel(queue, Launch(ceil_div(spans * x->B.count, WARPS), THREADS),
                  x->parts == 1 ? combine_sums<1, Sum> : combine_sums<2, Sum>, *moduli, *x, sums,
                  unsigned(spans));
}

const struct integer_steps CUBLAS_STEPS = {4, scan_operands, convert_to_residues,
                                           multiply_with_cublas, combine_residues<int32_t>};
const struct integer_steps HOPPER_STEPS = {1, scan_operands, convert_to_residues, multiply_modular,
                                           combine_residues<uint8_t>};

bool ensure_statistics_buffer(Queue *queue)
{
    if (!queue->range_statistics)
        run_guarded([&] {
            queue->range_statistics =
                allocate_pinned_memory(sizeof(RangeStatistics[2][MAX_SCAN_BLOCKS]));
        });
    return queue->range_statistics;
}

} // namespace

Status run_product(Queue *queue, enum kernel kernel, const Arguments *arguments)
{
    if (!allows_integer_product(kernel, arguments))
        return run(queue, kernel, arguments);
    bool done = false;
    const Status status = run_guarded(queue->context, [&] {
        done =
            ensure_statistics_buffer(queue) &&
            multiply_integers(has_modular_product(queue->context) ? &HOPPER_STEPS : &CUBLAS_STEPS,
                              queue, kernel, arguments);
    });
    return done || status != STATUS_OK ? status : run(queue, kernel, arguments);
}

} // namespace hyla
