/* Matrix products by the library's level-3 BLAS, or by its gemv if the result is one column. */
#include "kernels/host/blas.h"

enum { DIAGONAL_BLOCK = 128 };

static void scale_column(struct scalar beta, struct block y)
{
    if (!scalar_equals(beta, 1))
        host_scale(y, make_full_band(), beta, false);
}

void host_gemm(char transa, char transb, struct scalar alpha, struct block A, struct block B,
               struct scalar beta, struct block C)
{
    if (C.cols > 1 || transb != 'N') {
        blas_gemm(transa, transb, alpha, A, B, beta, C);
        return;
    }
    scale_column(beta, C);
    blas_gemv(transa, alpha, A, B, C);
}

void host_symm(bool hermitian, char side, char uplo, struct scalar alpha, struct block A,
               struct block B, struct scalar beta, struct block C)
{
    if (C.cols > 1 || side != 'L') {
        blas_symm(hermitian, side, uplo, alpha, A, B, beta, C);
        return;
    }
    scale_column(beta, C);
    for (int64_t j = 0; j < A.cols; j += DIAGONAL_BLOCK) {
        const int64_t width = min64(DIAGONAL_BLOCK, A.cols - j);
        const int64_t top = uplo == 'L' ? j + width : 0, rows = uplo == 'L' ? A.rows - top : j;
        const struct block off_diagonal = get_sub_block(A, top, j, rows, width);
        const struct block Bj = get_sub_block(B, j, 0, width, 1),
                           Cj = get_sub_block(C, j, 0, width, 1);
        blas_symm(hermitian, 'L', uplo, alpha, get_sub_block(A, j, j, width, width), Bj,
                  make_real_scalar(1), Cj);
        blas_gemv('N', alpha, off_diagonal, Bj, get_sub_block(C, top, 0, rows, 1));
        blas_gemv(hermitian ? 'C' : 'T', alpha, off_diagonal, get_sub_block(B, top, 0, rows, 1),
                  Cj);
    }
}
