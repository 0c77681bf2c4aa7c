/* Calls gemv through both interfaces in every precision, and no other routine. Prints "right" if
   every result is correct. */
#include <cblas.h>
#include <complex.h>
#include <stdbool.h>
#include <stdio.h>

typedef void fortran_gemv(const char *trans, const int *m, const int *n, const void *alpha,
                          const void *a, const int *lda, const void *x, const int *incx,
                          const void *beta, void *y, const int *incy);
fortran_gemv sgemv_, dgemv_, cgemv_, zgemv_;

#define BY_VALUE(scalar) scalar
#define BY_ADDRESS(scalar) &scalar

/* y = 2 [1 3 5; 2 4 6] (1, 10, 100) + 3 y, twice. */
#define DEFINE_TEST(p, type, PASS)                                                                 \
    static bool test_##p##gemv(void)                                                               \
    {                                                                                              \
        const int m = 2, n = 3, incx = 1, incy = 2;                                                \
        const type alpha = 2, beta = 3, a[] = {1, 2, 3, 4, 5, 6}, x[] = {1, 10, 100};              \
        type y[] = {1, 7, 2};                                                                      \
        p##gemv_("N", &m, &n, &alpha, a, &m, x, &incx, &beta, y, &incy);                           \
        cblas_##p##gemv(CblasColMajor, CblasNoTrans, m, n, PASS(alpha), a, m, x, incx, PASS(beta), \
                        y, incy);                                                                  \
        return y[0] == 4257 && y[1] == 7 && y[2] == 5154;                                          \
    }

DEFINE_TEST(s, float, BY_VALUE)
DEFINE_TEST(d, double, BY_VALUE)
DEFINE_TEST(c, float complex, BY_ADDRESS)
DEFINE_TEST(z, double complex, BY_ADDRESS)

int main(void)
{
    bool is_correct = true;
    for (int round = 0; round < 3; round++)
        is_correct &= test_sgemv() && test_dgemv() && test_cgemv() && test_zgemv();
    puts(is_correct ? "right" : "wrong");
    return !is_correct;
}
