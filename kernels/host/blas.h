/* The host library's level-3 BLAS on blocks. The functions are inline, because small calls use
   them. */
#ifndef KERNELS_HOST_BLAS_H
#define KERNELS_HOST_BLAS_H

#include "kernels/host/element.h"
#include "kernels/host/library.h"
#include "kernels/host/operations.h"

static inline void blas_gemm(char transa, char transb, struct scalar alpha, struct block A,
                             struct block B, struct scalar beta, struct block C)
{
    const union element a = to_element(C.type, alpha), b = to_element(C.type, beta);
    host_library[C.type].gemm(&transa, &transb, ROWS(C), COLS(C),
                              INTEGER(transa == 'N' ? A.cols : A.rows), &a, MATRIX(A), MATRIX(B),
                              &b, MATRIX(C), 1, 1);
}

static inline void library_gemv(char trans, struct scalar alpha, struct block A, const void *x,
                                struct block y)
{
    const union element a = to_element(y.type, alpha),
                        one = to_element(y.type, make_real_scalar(1));
    host_library[y.type].gemv(&trans, ROWS(A), COLS(A), &a, MATRIX(A), x, INTEGER(1), &one,
                              get_element_address(y, 0, 0), INTEGER(1), 1);
}

/* y = y + alpha op(A) x, for columns x and y. */
static inline void blas_gemv(char trans, struct scalar alpha, struct block A, struct block x,
                             struct block y)
{
    if (trans == 'N' && has_library_overread(x.type) && A.cols > 0) {
        const union element last[2] = {to_element(x.type, get_element(x, --A.cols, 0))};
        library_gemv(trans, alpha, get_sub_block(A, 0, A.cols, A.rows, 1), last, y);
    }
    library_gemv(trans, alpha, A, get_element_address(x, 0, 0), y);
}

static inline void blas_symm(bool hermitian, char side, char uplo, struct scalar alpha,
                             struct block A, struct block B, struct scalar beta, struct block C)
{
    const union element a = to_element(C.type, alpha), b = to_element(C.type, beta);
    host_library[C.type].symm[hermitian](&side, &uplo, ROWS(C), COLS(C), &a, MATRIX(A), MATRIX(B),
                                         &b, MATRIX(C), 1, 1);
}

/* The complex rank-k updates each accept only one of 'T' and 'C'. */
static inline char get_rank_update_trans(enum type type, bool hermitian, char trans)
{
    if (trans == 'N')
        return 'N';
    return hermitian && is_complex(type) ? 'C' : 'T';
}

static inline void blas_syrk(bool hermitian, char uplo, char trans, struct scalar alpha,
                             struct block A, struct scalar beta, struct block C)
{
    const union element a = to_element(C.type, alpha), b = to_element(C.type, beta);
    trans = get_rank_update_trans(C.type, hermitian, trans);
    host_library[C.type].syrk[hermitian](&uplo, &trans, ROWS(C),
                                         INTEGER(trans == 'N' ? A.cols : A.rows), &a, MATRIX(A), &b,
                                         MATRIX(C), 1, 1);
}

static inline void blas_syr2k(bool hermitian, char uplo, char trans, struct scalar alpha,
                              struct block A, struct block B, struct scalar beta, struct block C)
{
    const union element a = to_element(C.type, alpha), b = to_element(C.type, beta);
    trans = get_rank_update_trans(C.type, hermitian, trans);
    host_library[C.type].syr2k[hermitian](&uplo, &trans, ROWS(C),
                                          INTEGER(trans == 'N' ? A.cols : A.rows), &a, MATRIX(A),
                                          MATRIX(B), &b, MATRIX(C), 1, 1);
}

static inline void call_triangular_routine(triangular_routine *routine, struct triangle T,
                                           struct scalar alpha, struct block B)
{
    const union element a = to_element(B.type, alpha);
    routine(&T.side, &T.uplo, &T.trans, &T.diag, ROWS(B), COLS(B), &a, MATRIX(T.A), MATRIX(B), 1, 1,
            1, 1);
}

#endif
