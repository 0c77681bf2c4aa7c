/* Measures Hyla's overhead on a 4 x 4 dgemm and dgemv. Link with OpenBLAS, and start with `hyla
   run`. */
#include "kernels/base/clock.h"
#include "testing/dropin/names.h"

#include <cblas.h>
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 4, CALLS = 10000, BATCHES = 100 };

enum routine { DGEMM, CBLAS_DGEMM, CBLAS_DGEMV, ROUTINE_COUNT };
static const char *const ROUTINE_NAMES[] = {"dgemm_", "cblas_dgemm", "cblas_dgemv"};

struct library {
    __typeof__(dgemm_) *fortran;
    __typeof__(cblas_dgemm) *c;
    __typeof__(cblas_dgemv) *gemv;
};

static struct library resolve_library(void *handle)
{
    struct library library;
    void *fortran = dlsym(handle, "dgemm_"), *c = dlsym(handle, "cblas_dgemm");
    memcpy(&library.fortran, &fortran, sizeof fortran);
    memcpy(&library.c, &c, sizeof c);
    library.gemv = dlsym(handle, "cblas_dgemv");
    return library;
}

static double time_batch(struct library library, enum routine routine, const double *a, double *c)
{
    const int n = N;
    const double one = 1, zero = 0, start_ns = 1e9 * get_monotonic_seconds();
    for (int i = 0; i < CALLS; i++) {
        if (routine == CBLAS_DGEMV)
            library.gemv(CblasColMajor, CblasNoTrans, N, N, 1, a, N, a, 1, 0, c, 1);
        else if (routine == CBLAS_DGEMM)
            library.c(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, a, N, 0, c, N);
        else
            library.fortran("N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n);
    }
    return (1e9 * get_monotonic_seconds() - start_ns) / CALLS;
}

int main(void)
{
    void *openblas = dlopen("libopenblas.so.0", RTLD_LAZY);
    const struct library baseline = resolve_library(openblas), hyla = resolve_library(RTLD_DEFAULT);
    if (!openblas || baseline.fortran == hyla.fortran) {
        fputs("This needs OpenBLAS, and `hyla run`.\n", stderr);
        return 2;
    }
    double *a = create_square_matrix(N, 1, 1), *c = create_square_matrix(N, 0, 0);
    for (enum routine routine = 0; routine < ROUTINE_COUNT; routine++) {
        double baseline_ns = INFINITY, hyla_ns = INFINITY;
        for (int i = 0; i < BATCHES; i++) {
            baseline_ns = fmin(baseline_ns, time_batch(baseline, routine, a, c));
            hyla_ns = fmin(hyla_ns, time_batch(hyla, routine, a, c));
        }
        printf("4 x 4 %-12s %5.1f ns in OpenBLAS, %5.1f ns through Hyla: %.1f ns more\n",
               ROUTINE_NAMES[routine], baseline_ns, hyla_ns, hyla_ns - baseline_ns);
    }
    const bool is_correct = c[N * N - 1] == N;
    free(a);
    free(c);
    return !is_correct;
}
