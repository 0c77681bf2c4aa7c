/* Single-precision products on the FP16 tensor cores. Each entry is split into two FP16 numbers, x
   = high + low, and

       A B = [low(A) high(A) high(A)] [high(B); low(B); high(B)]

   except for low(A) low(B), which is below single precision. That is one GEMM of three times the
   depth. The small terms come first, since the tensor cores truncate each sum. A complex product is
   computed as the real one in which a + b i becomes [a -b; b a] in A, and [a; b] in B and C. */
#include "kernels/cuda/elementwise.cuh"
#include "kernels/cuda/operations.cuh"

#include <cuda_fp16.h>

namespace hyla
{
namespace
{

/* In the small terms, the low part is multiplied and the high part divided by this factor. The low
   part would otherwise be subnormal for entries under 1/8. */
constexpr float LOW_PART_SCALE = 32;

constexpr int64_t LD_ALIGNMENT = 64; /* in FP16 elements */
constexpr int64_t MIN_TILE_SIZE = 256;

/* Diagonal blocks of a symmetric update up to this order are computed in full, with both
   triangles. */
constexpr int64_t DIAGONAL_BLOCK = 1024;

/* An operand split into FP16 parts. It has the same orientation as its source, so that no
   transposition is needed. `outer` counts the rows of op(A) or the columns of op(B). */
struct SplitOperand {
    __half *origin;
    int64_t outer, depth, ld;
    bool is_outer_contiguous;

    SplitOperand(void *memory, int64_t outer_size, int64_t inner_size, bool outer_contiguous)
        : origin(static_cast<__half *>(memory)), outer(outer_size), depth(inner_size),
          ld(ceil_div(outer_contiguous ? outer : 3 * depth, LD_ALIGNMENT) * LD_ALIGNMENT),
          is_outer_contiguous(outer_contiguous)
    {
    }

    int64_t get_bytes() const
    {
        return ld * (is_outer_contiguous ? 3 * depth : outer) * int64_t(sizeof(__half));
    }

    template <bool LEFT> INLINE void store_split(int64_t o, int64_t p, float x) const
    {
        const __half high = __float2half_rn(x);
        const __half low = __float2half_rn((x - __half2float(high)) * LOW_PART_SCALE);
        const __half scaled_high = __float2half_rn(__half2float(high) * (1 / LOW_PART_SCALE));
        __half *first = origin + (is_outer_contiguous ? o + p * ld : p + o * ld);
        const int64_t next = is_outer_contiguous ? depth * ld : depth;
        first[0] = LEFT ? low : scaled_high;
        first[next] = LEFT ? scaled_high : low;
        first[2 * next] = high;
    }
};

constexpr int COLS_PER_THREAD = 8; /* loaded before the first store */

template <class T, bool LEFT>
__global__ void split_operand(Matrix<T> A, bool conjugated, SplitOperand H)
{
    const int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    for (int64_t left = blockIdx.y * COLS_PER_THREAD; left < A.cols && i < A.rows;
         left += gridDim.y * COLS_PER_THREAD) {
        T values[COLS_PER_THREAD];
#pragma unroll
        for (int c = 0; c < COLS_PER_THREAD; c++)
            values[c] = A(i, min(left + c, A.cols - 1));
#pragma unroll
        for (int c = 0; c < COLS_PER_THREAD; c++) {
            const int64_t j = min(left + c, A.cols - 1);
            const int64_t o = H.is_outer_contiguous ? i : j, p = H.is_outer_contiguous ? j : i;
            const T x = conjugated ? conjugate(values[c]) : values[c];
            if constexpr (!COMPLEX<T>) {
                H.store_split<LEFT>(o, p, x);
            } else if constexpr (LEFT) {
                H.store_split<LEFT>(2 * o, 2 * p, x.re);
                H.store_split<LEFT>(2 * o + 1, 2 * p, x.im);
                H.store_split<LEFT>(2 * o, 2 * p + 1, -x.im);
                H.store_split<LEFT>(2 * o + 1, 2 * p + 1, x.re);
            } else {
                H.store_split<LEFT>(o, 2 * p, x.re);
                H.store_split<LEFT>(o, 2 * p + 1, x.im);
            }
        }
    }
}

/* C = W + beta C, within a triangle. */
template <class T>
__global__ void add_triangle(Band band, bool hermitian, Matrix<T> W, float beta, Matrix<T> C)
{
    for_each_thread_element(C.rows, C.cols, [&](int64_t i, int64_t j) {
        if (!is_in_band(band, i, j))
            return;
        const T sum = beta == 0 ? W(i, j) : W(i, j) + C(i, j) * beta;
        C(i, j) = hermitian && i == j ? make_number<T>(real(sum)) : sum;
    });
}

int64_t get_part_count(Type type)
{
    return is_complex(type) ? 2 : 1;
}

/* The left or right factor of a product, with its transposition option. */
template <bool LEFT> struct Factor {
    Block full;
    char trans;

    bool is_outer_contiguous() const
    {
        return (trans == 'N') == LEFT;
    }

    SplitOperand make_layout(void *memory, int64_t outer) const
    {
        const int64_t reals = get_part_count(full.type);
        return {memory, LEFT ? outer * reals : outer,
                (is_outer_contiguous() ? full.cols : full.rows) * reals, is_outer_contiguous()};
    }

    /* Splits `outer` rows of op(A), or columns of op(B), from `first` on. */
    SplitOperand split_into(Queue *queue, void *memory, int64_t first, int64_t outer) const
    {
        const Block A = is_outer_contiguous() ? get_sub_block(full, first, 0, outer, full.cols)
                                              : get_sub_block(full, 0, first, full.rows, outer);
        const SplitOperand H = make_layout(memory, outer);
        Launch shape(ceil_div(A.rows, 256), 256);
        shape.blocks.y = unsigned(min64(ceil_div(A.cols, COLS_PER_THREAD), 65535));
        if (is_complex(A.type))
            launch_kernel(queue, shape, split_operand<Complex<float>, LEFT>, A, trans == 'C', H);
        else
            launch_kernel(queue, shape, split_operand<float, LEFT>, A, false, H);
        return H;
    }
};

void multiply_split(Queue *queue, float alpha, const SplitOperand &A, const SplitOperand &B,
                    float beta, Block C)
{
    check_result(
        cublasGemmEx_64(bind_blas_handle(queue), A.is_outer_contiguous ? CUBLAS_OP_N : CUBLAS_OP_T,
                        B.is_outer_contiguous ? CUBLAS_OP_T : CUBLAS_OP_N, A.outer, B.outer,
                        3 * A.depth, &alpha, A.origin, CUDA_R_16F, A.ld, B.origin, CUDA_R_16F, B.ld,
                        &beta, get_element_address(C, 0, 0), CUDA_R_32F,
                        C.ld * get_part_count(C.type), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cuBLAS gemm of halves");
}

/* Multiplies in tiles of C whose operands fit in `scratch`. Returns false, with C unchanged, if no
   tile fits. */
bool multiply_tiles(Queue *queue, Block scratch, float alpha, Factor<true> A, Factor<false> B,
                    float beta, Block C)
{
    int64_t height = C.rows, width = C.cols;
    while (A.make_layout(nullptr, height).get_bytes() + B.make_layout(nullptr, width).get_bytes() >
           scratch.rows * get_element_size(scratch.type)) {
        int64_t &longer = height >= width ? height : width;
        if (longer <= MIN_TILE_SIZE)
            return false;
        longer = ceil_div(longer, 2 * MIN_TILE_SIZE) * MIN_TILE_SIZE;
    }
    char *A_buffer = static_cast<char *>(get_element_address(scratch, 0, 0));
    char *B_buffer = A_buffer + A.make_layout(nullptr, height).get_bytes();
    for (int64_t j = 0; j < C.cols; j += width) {
        const int64_t cols = min64(width, C.cols - j);
        const SplitOperand right = B.split_into(queue, B_buffer, j, cols);
        for (int64_t i = 0; i < C.rows; i += height) {
            const int64_t rows = min64(height, C.rows - i);
            multiply_split(queue, alpha, A.split_into(queue, A_buffer, i, rows), right, beta,
                           get_sub_block(C, i, j, rows, cols));
        }
    }
    return true;
}

/* Smaller products take less time than splitting their operands. */
bool should_use_split_fp16(const Queue *queue, Scalar alpha, Scalar beta, Block C, int64_t depth)
{
    const int64_t reals = get_part_count(C.type);
    return queue->arithmetic == ARITHMETIC_SPLIT && is_single(C.type) && alpha.im == 0 &&
           beta.im == 0 && min64(min64(C.rows, C.cols), depth) * reals >= 256 &&
           double(C.rows) * C.cols * depth * reals * reals >= 4e8;
}

} // namespace

bool try_gemm_split_fp16(Queue *queue, char transa, char transb, Scalar alpha, Block A, Block B,
                         Scalar beta, Block C)
{
    return should_use_split_fp16(queue, alpha, beta, C, transa == 'N' ? A.cols : A.rows) &&
           multiply_tiles(queue, queue->scratch, float(alpha.re), {A, transa}, {B, transb},
                          beta.re == 0 ? 0 : float(beta.re), C);
}

bool try_syrk_split_fp16(Queue *queue, bool hermitian, char uplo, char trans, Scalar alpha, Block A,
                         Scalar beta, Block C)
{
    const int64_t n = C.rows, k = trans == 'N' ? A.cols : A.rows;
    if (!should_use_split_fp16(queue, alpha, beta, C, k))
        return false;
    const char adjoint_option = hermitian ? 'C' : 'T';
    const char transa = trans == 'N' ? 'N' : adjoint_option,
               transb = trans == 'N' ? adjoint_option : 'N';
    if (n > DIAGONAL_BLOCK) {
        const int64_t n1 = choose_split_point(n, DIAGONAL_BLOCK);
        const Halves halves(C, uplo, n1);
        const auto get_op_rows = [&](int64_t first, int64_t count) {
            return trans == 'N' ? get_sub_block(A, first, 0, count, k)
                                : get_sub_block(A, 0, first, k, count);
        };
        const Block A1 = get_op_rows(0, n1), A2 = get_op_rows(n1, n - n1);
        syrk(queue, hermitian, uplo, trans, alpha, A1, beta, halves.first);
        gemm(queue, transa, transb, alpha, uplo == 'L' ? A2 : A1, uplo == 'L' ? A1 : A2, beta,
             halves.off_diagonal);
        syrk(queue, hermitian, uplo, trans, alpha, A2, beta, halves.second);
        return true;
    }

    const Block scratch = queue->scratch;
    const int64_t ld = ceil_div(n, LD_ALIGNMENT) * LD_ALIGNMENT;
    const int64_t W_elements = ld * n * get_element_size(C.type) / get_element_size(scratch.type);
    if (W_elements >= scratch.rows)
        return false;
    const Block W = make_block(C.type, get_element_address(scratch, 0, 0), n, n, ld);
    if (!multiply_tiles(queue, get_sub_block(scratch, W_elements, 0, scratch.rows - W_elements, 1),
                        float(alpha.re), {A, transa}, {A, transb}, 0, W))
        return false;
    const auto add = [&](auto zero) {
        launch_kernel(queue, make_elementwise_launch(n, n), add_triangle<decltype(zero)>,
                      make_triangle_band(uplo), hermitian, W, float(beta.re), C);
    };
    is_complex(C.type) ? add(Complex<float>()) : add(float());
    return true;
}

} // namespace hyla
