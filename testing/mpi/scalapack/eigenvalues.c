/* Computes the eigenvalues of T(2, -1) on one process with pdsyevd, pzheevd and pdsygvx, which Hyla
   lacks, and prints "right" if the smallest is 2 - 2 cos(pi / (N + 1)) each time. */
#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_exit(int keeps_mpi);

#define MATRIX(x) void *x, const int *i##x, const int *j##x, const int *desc##x
void pdsyevd_(const char *jobz, const char *uplo, const int *n, MATRIX(a), double *w, MATRIX(z),
              void *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t,
              size_t);
void pzheevd_(const char *jobz, const char *uplo, const int *n, MATRIX(a), double *w, MATRIX(z),
              void *work, const int *lwork, double *rwork, const int *lrwork, int *iwork,
              const int *liwork, int *info, size_t, size_t);
void pdsygvx_(const int *ibtype, const char *jobz, const char *range, const char *uplo,
              const int *n, MATRIX(a), MATRIX(b), const double *vl, const double *vu, const int *il,
              const int *iu, const double *abstol, int *m, int *nz, double *w, const double *orfac,
              MATRIX(z), void *work, const int *lwork, int *iwork, const int *liwork, int *ifail,
              int *iclustr, double *gap, int *info, size_t, size_t, size_t);

enum { N = 48, NB = 8, WORK_SIZE = 16 * N * N };

static double a[N * N], b[N * N], w[N], rwork[WORK_SIZE];
static double complex complex_a[N * N], z[N * N], work[WORK_SIZE];
static int iwork[WORK_SIZE];

static void reset_matrices(void)
{
    for (int i = 0; i < N * N; i++) {
        complex_a[i] = a[i] = i % (N + 1) == 0 ? 2 : i % (N + 1) == 1 ? -1 : 0;
        b[i] = i % (N + 1) == 0;
    }
    w[0] = 0;
}

static bool is_result_correct(int info)
{
    return info == 0 && fabs(w[0] - (2 - 2 * cos(acos(-1) / (N + 1)))) < 1e-13;
}

int main(void)
{
    const int n = N, one = 1, size = WORK_SIZE;
    const double zero = 0;
    double gap[1];
    int context, info = -1, m, nz, ifail[N], iclustr[2];
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", 1, 1);
    const int descriptor[] = {1, context, N, N, NB, NB, 0, 0, N};
#define GLOBAL_MATRIX(x) x, &one, &one, descriptor

    reset_matrices();
    pdsyevd_("V", "L", &n, GLOBAL_MATRIX(a), w, GLOBAL_MATRIX(z), work, &size, iwork, &size, &info,
             1, 1);
    bool is_correct = is_result_correct(info);
    reset_matrices();
    pzheevd_("V", "L", &n, GLOBAL_MATRIX(complex_a), w, GLOBAL_MATRIX(z), work, &size, rwork, &size,
             iwork, &size, &info, 1, 1);
    is_correct &= is_result_correct(info);
    reset_matrices();
    pdsygvx_(&one, "V", "A", "L", &n, GLOBAL_MATRIX(a), GLOBAL_MATRIX(b), &zero, &zero, &one, &n,
             &zero, &m, &nz, w, &zero, GLOBAL_MATRIX(z), work, &size, iwork, &size, ifail, iclustr,
             gap, &info, 1, 1, 1);
    is_correct &= is_result_correct(info);

    puts(is_correct ? "right" : "wrong");
    Cblacs_exit(0);
    return !is_correct;
}
