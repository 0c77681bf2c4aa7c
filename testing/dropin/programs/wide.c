/* Factors a constant column with an ILP64 LAPACK whose symbols have no suffix. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

void dgeqrf_(const int64_t *m, const int64_t *n, double *a, const int64_t *lda, double *tau,
             double *work, const int64_t *lwork, int64_t *info);

int main(void)
{
    int64_t m = 100, n = 1, info = -1;
    double a[100], tau = 0, work = 0;
    for (int i = 0; i < m; i++)
        a[i] = 1e-300; /* so small that the column must be scaled */
    dgeqrf_(&m, &n, a, &m, &tau, &work, &n, &info);
    puts(info == 0 && fabs(a[0] / -1e-299 - 1) < 1e-14 && fabs(tau - 1.1) < 1e-14 ? "right"
                                                                                  : "wrong");
    return 0;
}
