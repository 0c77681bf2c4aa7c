/* Computes one matrix's eigenvectors with dgeev, or with dsyev if SYMMETRIC, and returns info. */
#include <lapack.h>

enum { N = 256, LWORK = 64 * N };

int main(void)
{
    static double a[N * N], wr[N], work[LWORK];
    const int n = N, lwork = LWORK;
    int info = 0;
    for (unsigned i = 0; i < N * N; i++)
        a[i] = i * i % 1009;
#ifdef SYMMETRIC
    LAPACK_dsyev("V", "L", &n, a, &n, wr, work, &lwork, &info);
#else
    static double vr[N * N], wi[N];
    LAPACK_dgeev("N", "V", &n, a, &n, wr, wi, vr, &n, vr, &n, work, &lwork, &info);
#endif
    return info;
}
