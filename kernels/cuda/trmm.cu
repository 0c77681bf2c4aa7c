/* Triangular products in place. cuBLAS's trmm is fast only out of place, so a recursion over GEMM
   leads to leaves that are multiplied from a copy. */
#include "kernels/cuda/split.cuh"

namespace hyla
{
namespace
{

/* On an H200, 1024 x 16384 in double precision ran at 17, 25, 33 and 35 TFLOP/s with workspaces of
   4, 16, 32 and 64 MiB. Leaves of 512 or 2048 were no faster. */
constexpr int64_t LEAF = 1024;
constexpr int64_t TRMM_SCRATCH_BYTES = 32 << 20;

struct Workspace {
    void *memory;
    int64_t bytes;
};

/* Returns queue->trmm_scratch, which is allocated when `bytes` first exceeds SCRATCH_BYTES. Until
   then, or if the allocation fails, returns the queue's smaller scratch memory. */
Workspace get_workspace(Queue *queue, int64_t bytes)
{
    const bool fits_in_scratch = bytes <= int64_t(SCRATCH_BYTES);
    if (!fits_in_scratch && !queue->trmm_scratch &&
        cudaMalloc(&queue->trmm_scratch, TRMM_SCRATCH_BYTES) != cudaSuccess) {
        cudaGetLastError();
        queue->trmm_scratch = nullptr;
    }
    return queue->trmm_scratch ? Workspace{queue->trmm_scratch, TRMM_SCRATCH_BYTES}
                               : Workspace{queue->memory->scratch, SCRATCH_BYTES};
}

void multiply_leaf(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha, Block A,
                   Block C)
{
    const int64_t count = side == 'L' ? C.cols : C.rows;
    const int64_t vector_bytes = ceil_div(A.rows, 4) * 4 * get_element_size(C.type);
    const Workspace workspace = get_workspace(queue, ceil_div(count, 128) * 128 * vector_bytes);
    const int64_t max_count = workspace.bytes / vector_bytes / 128 * 128;
    for (int64_t first = 0; first < count; first += max_count) {
        const Block chunk =
            slice_by_side(side == 'L' ? 'R' : 'L', C, first, min64(max_count, count - first));
        const Block B = make_block(C.type, workspace.memory, chunk.rows, chunk.cols,
                                   ceil_div(chunk.rows, 4) * 4);
        copy(queue, make_full_band(), chunk, B);
        trmm_out_of_place(queue, side, uplo, trans, diag, alpha, A, B, chunk);
    }
}

} // namespace

void trmm(Queue *queue, char side, char uplo, char trans, char diag, Scalar alpha, Block A, Block C)
{
    if (scalar_equals(alpha, 0))
        return set_elements(queue, make_full_band(), ZERO, ZERO, C);
    if (A.rows <= LEAF)
        return multiply_leaf(queue, side, uplo, trans, diag, alpha, A, C);
    const Split split(side, uplo, trans, A, C, choose_split_point(A.rows, LEAF));
    trmm(queue, side, uplo, trans, diag, alpha, split.late.A, split.late.C);
    split.update_late_part(queue, alpha, ONE);
    trmm(queue, side, uplo, trans, diag, alpha, split.early.A, split.early.C);
}

} // namespace hyla
