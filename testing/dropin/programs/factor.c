/* Runs one LU that is large enough for an offload decision. Prints whether OpenBLAS was loaded. */
#include <dlfcn.h>
#include <stdio.h>

enum { N = 500 };

void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *ipiv, int *info);

int main(void)
{
    static double a[N * N];
    int n = N, pivots[N], info = -1;
    for (int i = 0; i < N * N; i += N + 1)
        a[i] = 2;
    dgetrf_(&n, &n, a, &n, pivots, &info);
    printf("%s, %s OpenBLAS\n",
           info == 0 && a[N * N - 1] == 2 && pivots[N - 1] == N ? "right" : "wrong",
           dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD) ? "with" : "without");
    return 0;
}
