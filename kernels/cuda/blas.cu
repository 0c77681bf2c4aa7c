/* The level-3 operations that cuBLAS provides. Its default mode keeps the full precision. */
#include "kernels/cuda/operations.cuh"

namespace hyla
{
namespace
{

/* Converts implicitly to the pointer type that a cuBLAS function takes. */
struct Address {
    void *address;

    template <class T> operator T *() const
    {
        return static_cast<T *>(address);
    }
};

Address get_address(Block A)
{
    return {get_element_address(A, 0, 0)};
}

/* cuBLAS does not treat -0 as zero, and would multiply C by beta = -0. */
double clear_zero_sign(double x)
{
    return x == 0 ? 0 : x;
}

/* Converts implicitly to a pointer to a scalar of the type that a cuBLAS function takes. */
struct Coefficient {
    const cuDoubleComplex fp64;
    const cuComplex fp32;

    explicit Coefficient(Scalar x)
        : fp64{clear_zero_sign(x.re), clear_zero_sign(x.im)}, fp32{float(fp64.x), float(fp64.y)}
    {
    }
    operator const float *() const
    {
        return &fp32.x;
    }
    operator const double *() const
    {
        return &fp64.x;
    }
    operator const cuComplex *() const
    {
        return &fp32;
    }
    operator const cuDoubleComplex *() const
    {
        return &fp64;
    }
};

template <auto S, auto D, auto C, auto Z, class... Parameters>
void call_cublas(Queue *queue, const char *name, Type type, const Parameters &...parameters)
{
    const cublasHandle_t handle = bind_blas_handle(queue);
    check_result(type == TYPE_S   ? S(handle, parameters...)
                 : type == TYPE_D ? D(handle, parameters...)
                 : type == TYPE_C ? C(handle, parameters...)
                                  : Z(handle, parameters...),
                 name);
}

cublasOperation_t get_operation(char trans, Type type)
{
    return trans == 'N'                       ? CUBLAS_OP_N
           : trans == 'C' && is_complex(type) ? CUBLAS_OP_C
                                              : CUBLAS_OP_T;
}

bool has_aligned_columns(Block A)
{
    return (uintptr_t(get_address(A).address) | A.ld * get_element_size(A.type)) % 16 == 0;
}

/* Whether gemm_unaligned reaches its full rate for `elements` entries of C, each a sum of `depth`
   terms. */
bool should_use_unaligned_gemm(const Queue *queue, Block C, int64_t elements, int64_t depth)
{
    return C.type == TYPE_D && min64(C.rows, C.cols) >= 64 &&
           max64(depth, max64(C.rows, C.cols)) <= INT32_MAX / 2 &&
           can_unaligned_gemm_fill_gpu(queue->context, elements, depth);
}

cublasFillMode_t get_fill_mode(char uplo)
{
    return uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

cublasSideMode_t get_side_mode(char side)
{
    return side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

} // namespace

cublasHandle_t bind_blas_handle(Queue *queue)
{
    Context *context = queue->context;
    if (context->blas_queue != queue) {
        context->blas_queue = nullptr;
        check_result(cublasSetStream(context->blas, queue->stream), "giving cuBLAS a stream");
        check_result(cublasSetWorkspace(context->blas, queue->memory->blas, BLAS_BYTES),
                     "giving cuBLAS a workspace");
        context->blas_queue = queue;
    }
    return context->blas;
}

void gemm(Queue *queue, char transa, char transb, Scalar alpha, Block A, Block B, Scalar beta,
          Block C)
{
    if (scalar_equals(alpha, 0))
        return scale(queue, make_full_band(), false, beta, C);
    if (try_gemm_split_fp16(queue, transa, transb, alpha, A, B, beta, C))
        return;
    const int64_t m = C.rows, n = C.cols, k = transa == 'N' ? A.cols : A.rows;
    const bool aligned = has_aligned_columns(A) && has_aligned_columns(B) && has_aligned_columns(C);
    if (!aligned && should_use_unaligned_gemm(queue, C, m * n, k))
        return gemm_unaligned(queue, make_full_band(), transa, transb, alpha.re, A, B, beta.re, C);
    const auto get_op_block = [](Block X, char trans, int64_t i, int64_t j, int64_t rows,
                                 int64_t cols) {
        return trans == 'N' ? get_sub_block(X, i, j, rows, cols)
                            : get_sub_block(X, j, i, cols, rows);
    };
    const auto multiply = [&](int64_t i, int64_t rows, int64_t j, int64_t cols, int64_t p,
                              int64_t depth) {
        if (rows > 0 && cols > 0 && depth > 0)
            call_cublas<cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64>(
                queue, "cuBLAS gemm", C.type, get_operation(transa, C.type),
                get_operation(transb, C.type), rows, cols, depth, Coefficient(alpha),
                get_address(get_op_block(A, transa, i, p, rows, depth)), A.ld,
                get_address(get_op_block(B, transb, p, j, depth, cols)), B.ld,
                Coefficient(p == 0 ? beta : ONE), get_address(get_sub_block(C, i, j, rows, cols)),
                C.ld);
    };

    /* cuBLAS's fastest double-precision kernels load pairs of elements, so they need every column
       to be aligned and of even length: on an H200, 51 TFLOP/s or more against 42. The last row or
       column of an odd dimension is therefore multiplied separately. */
    const bool peel =
        C.type == TYPE_D && aligned && double(m) * n * k > 4e9 && min64(m, min64(n, k)) > 1;
    const int64_t odd_m = peel ? m % 2 : 0, odd_n = peel && transb != 'N' ? n % 2 : 0;
    const int64_t odd_k = peel && k > 256 && (transa != 'N' || transb == 'N') ? k % 2 : 0;
    multiply(0, m - odd_m, 0, n - odd_n, 0, k - odd_k);
    multiply(0, m - odd_m, 0, n - odd_n, k - odd_k, odd_k);
    multiply(0, m - odd_m, n - odd_n, odd_n, 0, k);
    multiply(m - odd_m, odd_m, 0, n, 0, k);
}

void trmm_out_of_place(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha,
                       Block A, Block B, Block C)
{
    call_cublas<cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64>(
        queue, "cuBLAS trmm", C.type, get_side_mode(side), get_fill_mode(uplo),
        get_operation(trans, C.type), diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, C.rows,
        C.cols, Coefficient(alpha), get_address(A), A.ld, get_address(B), B.ld, get_address(C),
        C.ld);
}

void syrk(Queue *queue, bool hermitian, char uplo, char trans, Scalar alpha, Block A, Scalar beta,
          Block C)
{
    if (scalar_equals(alpha, 0))
        return scale(queue, make_triangle_band(uplo), hermitian && !scalar_equals(beta, 1), beta,
                     C);
    if (try_syrk_split_fp16(queue, hermitian, uplo, trans, alpha, A, beta, C))
        return;
    const int64_t n = C.rows, k = trans == 'N' ? A.cols : A.rows;
    const bool is_pair_aligned =
        has_aligned_columns(A) && has_aligned_columns(C) && (n | A.rows) % 2 == 0;
    if (!is_pair_aligned && should_use_unaligned_gemm(queue, C, n * (n + 1) / 2, k))
        return gemm_unaligned(queue, make_triangle_band(uplo), trans, trans == 'N' ? 'T' : 'N',
                              alpha.re, A, A, beta.re, C);
    const auto update = [&](auto... parameters) {
        if (hermitian)
            call_cublas<cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64>(
                parameters...);
        else
            call_cublas<cublasSsyrk_64, cublasDsyrk_64, cublasCsyrk_64, cublasZsyrk_64>(
                parameters...);
    };
    update(queue, "cuBLAS syrk", C.type, get_fill_mode(uplo), get_operation(trans, C.type), n, k,
           Coefficient(alpha), get_address(A), A.ld, Coefficient(beta), get_address(C), C.ld);
}

void syr2k(Queue *queue, bool hermitian, char uplo, char trans, Scalar alpha, Block A, Block B,
           Scalar beta, Block C)
{
    if (scalar_equals(alpha, 0))
        return scale(queue, make_triangle_band(uplo), hermitian && !scalar_equals(beta, 1), beta,
                     C);
    const auto update = [&](auto... parameters) {
        if (hermitian)
            call_cublas<cublasSsyr2k_64, cublasDsyr2k_64, cublasCher2k_64, cublasZher2k_64>(
                parameters...);
        else
            call_cublas<cublasSsyr2k_64, cublasDsyr2k_64, cublasCsyr2k_64, cublasZsyr2k_64>(
                parameters...);
    };
    update(queue, "cuBLAS syr2k", C.type, get_fill_mode(uplo), get_operation(trans, C.type), C.rows,
           trans == 'N' ? A.cols : A.rows, Coefficient(alpha), get_address(A), A.ld, get_address(B),
           B.ld, Coefficient(beta), get_address(C), C.ld);
}

void symm(Queue *queue, bool hermitian, char side, char uplo, Scalar alpha, Block A, Block B,
          Scalar beta, Block C)
{
    if (scalar_equals(alpha, 0))
        return scale(queue, make_full_band(), false, beta, C);
    const auto multiply = [&](auto... parameters) {
        if (hermitian)
            call_cublas<cublasSsymm_64, cublasDsymm_64, cublasChemm_64, cublasZhemm_64>(
                parameters...);
        else
            call_cublas<cublasSsymm_64, cublasDsymm_64, cublasCsymm_64, cublasZsymm_64>(
                parameters...);
    };
    multiply(queue, "cuBLAS symm", C.type, get_side_mode(side), get_fill_mode(uplo), C.rows, C.cols,
             Coefficient(alpha), get_address(A), A.ld, get_address(B), B.ld, Coefficient(beta),
             get_address(C), C.ld);
}

} // namespace hyla
