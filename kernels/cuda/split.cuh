/* One level of the recursions of trsm and trmm. */
#ifndef KERNELS_CUDA_SPLIT_CUH
#define KERNELS_CUDA_SPLIT_CUH

#include "kernels/cuda/operations.cuh"

#include <utility>

namespace hyla
{

/* Whether the solution's rows (side 'L') or columns ('R') are computed in ascending order. */
inline bool is_forward_solve(char side, char uplo, char trans)
{
    return ((uplo == 'L') == (trans == 'N')) == (side == 'L');
}

/* Returns `count` rows (side 'L') or columns ('R') of C, from `first` on. */
inline Block slice_by_side(char side, Block C, int64_t first, int64_t count)
{
    return side == 'L' ? get_sub_block(C, first, 0, count, C.cols)
                       : get_sub_block(C, 0, first, C.rows, count);
}

/* The triangle A and the matrix C, split after n1. In op(A) C or C op(A), the `early` part of the
   result depends only on the `early` part of C. */
class Split
{
    const char side, trans;
    Block off_diagonal;

  public:
    struct {
        Block A, C;
    } early, late;

    Split(char on_side, char uplo, char op, Block A, Block C, int64_t n1) : side(on_side), trans(op)
    {
        const Halves halves(A, uplo, n1);
        early = {halves.first, slice_by_side(side, C, 0, n1)};
        late = {halves.second, slice_by_side(side, C, n1, A.rows - n1)};
        if (!is_forward_solve(side, uplo, trans))
            std::swap(early, late);
        off_diagonal = halves.off_diagonal;
    }

    /* late.C = beta late.C + alpha (the product of early.C and the off-diagonal block of op(A)) */
    void update_late_part(Queue *queue, Scalar alpha, Scalar beta) const
    {
        if (side == 'L')
            gemm(queue, trans, 'N', alpha, off_diagonal, early.C, beta, late.C);
        else
            gemm(queue, 'N', trans, alpha, early.C, off_diagonal, beta, late.C);
    }
};

} // namespace hyla

#endif
