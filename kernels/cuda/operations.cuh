/* The operations of kernels/kernel.h, which has their contracts, as functions that enqueue work on
   `queue`. The queue's context must be current, and errors throw a Failure. All but the copies need
   their blocks aligned to the element size. */
#ifndef KERNELS_CUDA_OPERATIONS_CUH
#define KERNELS_CUDA_OPERATIONS_CUH

#include "kernels/cuda/device.cuh"

namespace hyla
{

constexpr Scalar ZERO = {0, 0}, ONE = {1, 0}, MINUS_ONE = {-1, 0};

inline Band make_triangle_band(char uplo, char diag = 'N')
{
    const int64_t edge = diag == 'U';
    return uplo == 'L' ? Band{edge, UNBOUNDED} : Band{-UNBOUNDED, -edge};
}

/* A square block split after n1 rows and columns. `off_diagonal` is the quadrant in the `uplo`
   triangle. */
struct Halves {
    Block first, off_diagonal, second;

    Halves(Block A, char uplo, int64_t n1)
        : first(get_sub_block(A, 0, 0, n1, n1)),
          off_diagonal(uplo == 'L' ? get_sub_block(A, n1, 0, A.rows - n1, n1)
                                   : get_sub_block(A, 0, n1, n1, A.rows - n1)),
          second(get_sub_block(A, n1, n1, A.rows - n1, A.rows - n1))
    {
    }
};

/* Returns the split point of a recursion on n > leaf: a multiple of `leaf` near n / 2. */
inline int64_t choose_split_point(int64_t n, int64_t leaf)
{
    return ceil_div(n, leaf) / 2 * leaf;
}

/* Returns the first address in `work` that is aligned for T. */
template <class T> T *get_aligned_workspace(Block work)
{
    char *const first = static_cast<char *>(get_element_address(work, 0, 0));
    return reinterpret_cast<T *>(first + -uintptr_t(first) % alignof(T));
}

/* run.cu. `run` is a kernel_function: it enters the context itself, and returns a status instead of
   throwing. make_kernel_table keeps the pointer `host`, for the kernels' descriptors. */
Status run(Queue *queue, enum kernel kernel, const Arguments *arguments);
struct kernel_table make_kernel_table(const struct kernel_table *host);

/* copy.cu: C = A within `band`. `copy` is within one GPU, and copy_from_peer from another GPU of
   this process. transfer_band is to or from host memory, or from imported memory. */
void copy(Queue *queue, Band band, Block A, Block C);
void copy_from_peer(Queue *queue, Band band, Block A, Block C);
void transfer_band(Queue *queue, Band band, Block A, Block C);

/* elementwise.cu */
void copy_adjoint(Queue *queue, bool conjugated, Block A, Block C);
void set_elements(Queue *queue, Band band, Scalar off_diagonal, Scalar diagonal, Block C);
void scale(Queue *queue, Band band, bool hermitian, Scalar alpha, Block C);
void add(Queue *queue, Block A, Block C);
void find_zero_diagonal(Queue *queue, Block A, int64_t *position);
void check_pivots(Queue *queue, Block P, Block C, int64_t *info);

/* gather.cu. Copies from `full` to `packed`, or in the opposite direction with `is_scatter`. */
void gather(Queue *queue, char side, bool is_scatter, Block full, Block indices, Block packed);

/* swap.cu. The moves of one call are simultaneous, and a move with to = from does nothing. */
struct alignas(8) Move {
    int to, from;
};
void move_rows(Queue *queue, const Move *moves, int64_t count, Block C);
void swap(Queue *queue, char side, bool backward, Block pivots, int64_t first, Block C);

/* blas.cu. bind_blas_handle returns the context's cuBLAS handle, bound to the queue's stream and
   workspace. */
cublasHandle_t bind_blas_handle(Queue *queue);
void gemm(Queue *queue, char transa, char transb, Scalar alpha, Block A, Block B, Scalar beta,
          Block C);
void trmm_out_of_place(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha,
                       Block A, Block B, Block C); /* reads B and writes C */
void syrk(Queue *queue, bool hermitian, char uplo, char trans, Scalar alpha, Block A, Scalar beta,
          Block C);
void syr2k(Queue *queue, bool hermitian, char uplo, char trans, Scalar alpha, Block A, Block B,
           Scalar beta, Block C);
void symm(Queue *queue, bool hermitian, char side, char uplo, Scalar alpha, Block A, Block B,
          Scalar beta, Block C);

/* split_fp16.cu: gemm and syrk with ARITHMETIC_SPLIT. They return false, with C unchanged, if the
   queue does not allow that arithmetic, if it would be slower, or if the scratch memory is too
   small. */
bool try_gemm_split_fp16(Queue *queue, char transa, char transb, Scalar alpha, Block A, Block B,
                         Scalar beta, Block C);
bool try_syrk_split_fp16(Queue *queue, bool hermitian, char uplo, char trans, Scalar alpha, Block A,
                         Scalar beta, Block C);

/* norms.cu and lag2s.cu */
void compute_norms(Queue *queue, char norm, Band band, char trans, bool real_parts, Block A,
                   Block weights, Block y);
void lag2s(Queue *queue, Band band, Block A, Block scales, int64_t first, Block C);

/* gemm_unaligned.cu: gemm within a band of C, for real doubles, at a rate that is independent of
   alignment. It is faster than cuBLAS only if can_unaligned_gemm_fill_gpu. */
bool can_unaligned_gemm_fill_gpu(const Context *context, int64_t elements, int64_t depth);
void gemm_unaligned(Queue *queue, Band band, char transa, char transb, double alpha, Block A,
                    Block B, double beta, Block C);

/* trmm.cu and trsm.cu */
void trmm(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha, Block A,
          Block C);
void trsm(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha, Block A,
          Block C);

/* trsv.cu: trsm from the left on one column. Returns false, with x unchanged, if there is no kernel
   for the type or the size. */
bool trsv(Queue *queue, char uplo, char trans, char diag, Scalar alpha, Block A, Block x);

/* triangular.cu */
void trtri(Queue *queue, char uplo, char diag, Block C);
void lauum(Queue *queue, char uplo, Block C);
void larft(Queue *queue, Block tau, Block C);

/* getrf.cu and potrf.cu. A failure at column j sets *info to j, unless *info is already nonzero.
   The first function returns the maximum number of LU leaf blocks in a cluster, or 0 without
   clusters. */
int find_max_cluster_size(const Context *context);
void getrf(Queue *queue, Block C, Block pivots, int64_t first, int64_t *info);
void potrf(Queue *queue, char uplo, Block C, int64_t *info);

/* geqrf.cu. Workspace sizes, here and below, count elements. */
int64_t get_geqrf_workspace_size(int64_t rows, int64_t cols);
void geqrf(Queue *queue, Block C, Block tau, Block work);

/* householder.cu: geqrf for a panel of any condition. If `is_needed` is not NULL and points to zero
   when the kernel runs, the kernel does nothing. */
int64_t get_householder_workspace_size(int64_t rows, int64_t cols);
void geqrf_householder(Queue *queue, Block C, Block tau, Block work, const int64_t *is_needed);

/* chase.cu and apply_q2.cu */
int64_t get_chase_workspace_size(int64_t rows, int64_t cols);
void chase_bulges(Queue *queue, bool bidiagonal, int64_t sweeps, Block band, Block reflectors,
                  Block work);
int64_t get_apply_q2_workspace_size(int64_t rows, int64_t cols);
void apply_q2(Queue *queue, Block reflectors, Block Z, Block work);

/* lasyf.cu */
void lasyf(Queue *queue, bool hermitian, char uplo, Block A, Block pivots, int64_t first,
           Block factors);

/* secular.cu */
void build_secular_tree(Queue *queue, Block A, Block tree);
void form_leaf_vectors(Queue *queue, Block levels, int64_t first, Block Q);
void form_merge_vectors(Queue *queue, Block rows, Block pairs, Block U);

} // namespace hyla

#endif
