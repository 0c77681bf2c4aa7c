/* Prints the largest singular value of (ones + 200 I) / 4, which is 100. */
#include <lapack.h>
#include <stdio.h>

enum { N = 200, WORK = 10 * N * N };

int main(void)
{
    static double a[N * N], u[N * N], vt[N * N], s[N], work[WORK];
    static int iwork[12 * N];
    const int n = N, lwork = WORK;
    double bound = 0;
    int info = 0, value_count = 0;
    for (int i = 0; i < N * N; i++)
        a[i] = i % (N + 1) ? 0.25 : 50.25;
    LAPACK_dgesvdx("V", "V", "A", &n, &n, a, &n, &bound, &bound, &n, &n, &value_count, s, u, &n, vt,
                   &n, work, &lwork, iwork, &info);
    printf("%.6f\n", s[0]);
    return info;
}
