/* The host library's Fortran routines, found through its own handle: by name they could resolve to
   another BLAS of the program's, or to Hyla itself. Valid once host_load has returned true. */
#ifndef KERNELS_HOST_LIBRARY_H
#define KERNELS_HOST_LIBRARY_H

#include "kernels/block.h"

#include <limits.h>

/* Each character argument has a hidden length at the end of the argument list. */
typedef const char *char_arg;
typedef const int *int_arg;
typedef const void *input_arg;

typedef void triangular_routine(char_arg side, char_arg uplo, char_arg trans, char_arg diag,
                                int_arg m, int_arg n, input_arg alpha, input_arg a, int_arg lda,
                                void *b, int_arg ldb, size_t, size_t, size_t, size_t);

/* In each array of two, [0] is the symmetric routine and [1] the Hermitian one. For real types they
   are equal. */
struct library {
    void (*gemv)(char_arg trans, int_arg m, int_arg n, input_arg alpha, input_arg a, int_arg lda,
                 input_arg x, int_arg incx, input_arg beta, void *y, int_arg incy, size_t);
    void (*trsv)(char_arg uplo, char_arg trans, char_arg diag, int_arg n, input_arg a, int_arg lda,
                 void *x, int_arg incx, size_t, size_t, size_t);
    void (*gemm)(char_arg transa, char_arg transb, int_arg m, int_arg n, int_arg k, input_arg alpha,
                 input_arg a, int_arg lda, input_arg b, int_arg ldb, input_arg beta, void *c,
                 int_arg ldc, size_t, size_t);
    void (*symm[2])(char_arg side, char_arg uplo, int_arg m, int_arg n, input_arg alpha,
                    input_arg a, int_arg lda, input_arg b, int_arg ldb, input_arg beta, void *c,
                    int_arg ldc, size_t, size_t);
    void (*syrk[2])(char_arg uplo, char_arg trans, int_arg n, int_arg k, input_arg alpha,
                    input_arg a, int_arg lda, input_arg beta, void *c, int_arg ldc, size_t, size_t);
    void (*syr2k[2])(char_arg uplo, char_arg trans, int_arg n, int_arg k, input_arg alpha,
                     input_arg a, int_arg lda, input_arg b, int_arg ldb, input_arg beta, void *c,
                     int_arg ldc, size_t, size_t);
    triangular_routine *trmm, *trsm;

    void (*getrf)(int_arg m, int_arg n, void *a, int_arg lda, int *ipiv, int *info);
    void (*getrs)(char_arg trans, int_arg n, int_arg nrhs, input_arg a, int_arg lda, int_arg ipiv,
                  void *b, int_arg ldb, int *info, size_t);
    void (*gesv)(int_arg n, int_arg nrhs, void *a, int_arg lda, int *ipiv, void *b, int_arg ldb,
                 int *info);
    void (*getri)(int_arg n, void *a, int_arg lda, int_arg ipiv, void *work, int_arg lwork,
                  int *info);
    void (*potrf)(char_arg uplo, int_arg n, void *a, int_arg lda, int *info, size_t);
    void (*lauum)(char_arg uplo, int_arg n, void *a, int_arg lda, int *info, size_t);
    void (*trtri)(char_arg uplo, char_arg diag, int_arg n, void *a, int_arg lda, int *info, size_t,
                  size_t);
    union {
        void (*real)(int_arg n, void *v, void *x, int *isgn, void *est, int *kase, int *isave);
        void (*of_complex)(int_arg n, void *v, void *x, void *est, int *kase, int *isave);
    } lacn2;
    void (*larfg)(int_arg n, void *alpha, void *x, int_arg incx, void *tau);
    void (*geqrf)(int_arg m, int_arg n, void *a, int_arg lda, void *tau, void *work, int_arg lwork,
                  int *info);
    void (*orgqr)(int_arg m, int_arg n, int_arg k, void *a, int_arg lda, input_arg tau, void *work,
                  int_arg lwork, int *info);
    void (*ormqr)(char_arg side, char_arg trans, int_arg m, int_arg n, int_arg k, void *a,
                  int_arg lda, input_arg tau, void *c, int_arg ldc, void *work, int_arg lwork,
                  int *info, size_t, size_t);
    void (*gels)(char_arg trans, int_arg m, int_arg n, int_arg nrhs, void *a, int_arg lda, void *b,
                 int_arg ldb, void *work, int_arg lwork, int *info, size_t);
    void (*sygst)(int_arg itype, char_arg uplo, int_arg n, void *a, int_arg lda, void *b,
                  int_arg ldb, int *info, size_t);
    union {
        void (*real)(char_arg jobz, char_arg uplo, int_arg n, void *a, int_arg lda, void *w,
                     void *work, int_arg lwork, int *iwork, int_arg liwork, int *info, size_t,
                     size_t);
        void (*of_complex)(char_arg jobz, char_arg uplo, int_arg n, void *a, int_arg lda, void *w,
                           void *work, int_arg lwork, void *rwork, int_arg lrwork, int *iwork,
                           int_arg liwork, int *info, size_t, size_t);
    } syevd;
    union {
        void (*real)(char_arg jobz, int_arg m, int_arg n, void *a, int_arg lda, void *s, void *u,
                     int_arg ldu, void *vt, int_arg ldvt, void *work, int_arg lwork, int *iwork,
                     int *info, size_t);
        void (*of_complex)(char_arg jobz, int_arg m, int_arg n, void *a, int_arg lda, void *s,
                           void *u, int_arg ldu, void *vt, int_arg ldvt, void *work, int_arg lwork,
                           void *rwork, int *iwork, int *info, size_t);
    } gesdd;
    void (*sytd2)(char_arg uplo, int_arg n, void *a, int_arg lda, void *d, void *e, void *tau,
                  int *info, size_t);
    void (*gebd2)(int_arg m, int_arg n, void *a, int_arg lda, void *d, void *e, void *tauq,
                  void *taup, void *work, int *info);
    void (*sytrf[2])(char_arg uplo, int_arg n, void *a, int_arg lda, int *ipiv, void *work,
                     int_arg lwork, int *info, size_t);
};

extern struct library host_library[TYPE_Z + 1];

/* In OpenBLAS 0.3.21 built by GCC 12, as on Debian 12, the strided dot and gemv 'N' read one stride
   past the end of x. That address can be outside the caller's memory, so calls must not pass the
   last row or column of a matrix to those kernels. */
static inline bool has_library_overread(enum type type)
{
    return is_complex(type);
}

/* A block's fields as Fortran arguments. They are valid until the end of the enclosing braces. */
#define INTEGER(value) (&(const int){(int)(value)})
#define ROWS(A) INTEGER((A).rows)
#define COLS(A) INTEGER((A).cols)
#define MATRIX(A) get_element_address(A, 0, 0), INTEGER(get_leading_dimension(A))

/* The leading dimension of a single column is unused, but the library still validates it. */
static inline int64_t get_leading_dimension(struct block A)
{
    return max64(A.cols > 1 ? A.ld : A.rows, 1);
}

/* Whether A's dimensions fit in the library's 32-bit integers. */
static inline bool fits_lp64(struct block A)
{
    return (A.rows | A.cols | get_leading_dimension(A)) <= INT_MAX;
}

#endif
