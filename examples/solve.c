/* Solves A x = b. Usage: solve [N]

       cc solve.c -lhyla -lm */
#include <float.h>
#include <hyla.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns a pseudorandom entry of A. It can be recomputed, so the residual needs no copy of A. */
static double compute_entry(long i, long j)
{
    return sin((double)(i + 1) * (double)(j + 1) + (double)i);
}

/* |A x - b| / (n eps |A| |x|) in the infinity norm, where b is all ones. */
static double compute_scaled_residual(long n, const double *x)
{
    double residual = 0, norm_a = 0, norm_x = 0;
    for (long i = 0; i < n; i++) {
        double r = -1, row_sum = 0;
        for (long j = 0; j < n; j++) {
            const double a = compute_entry(i, j);
            r += a * x[j];
            row_sum += fabs(a);
        }
        if (isnan(r))
            return r;
        residual = fmax(residual, fabs(r));
        norm_a = fmax(norm_a, row_sum);
        norm_x = fmax(norm_x, fabs(x[i]));
    }
    return residual / ((double)n * DBL_EPSILON * norm_a * norm_x);
}

static int solve_system(long n, double *a, double *x, int *ipiv)
{
    for (long j = 0; j < n; j++) {
        for (long i = 0; i < n; i++)
            a[i + j * n] = compute_entry(i, j);
        x[j] = 1;
    }

    const int info = hgesv(n, 1, a, n, ipiv, x, n);
    if (info != 0) {
        fprintf(stderr, "hgesv: %s\n", hyla_strerror(info));
        return EXIT_FAILURE;
    }

    const double residual = compute_scaled_residual(n, x);
    printf("n = %ld, scaled residual %.2g\n", n, residual);
    return residual < 16 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    char *end = "";
    const long n = argc > 1 ? strtol(argv[1], &end, 10) : 500;
    if (argc > 2 || *end || n < 1 || n > 1000000) {
        fputs("usage: solve [N], with N from 1 to 1000000\n", stderr);
        return 2;
    }

    double *a = malloc(n * n * sizeof *a), *x = malloc(n * sizeof *x);
    int *ipiv = malloc(n * sizeof *ipiv);
    int status = EXIT_FAILURE;
    if (a && x && ipiv)
        status = solve_system(n, a, x, ipiv);
    else
        fputs("out of memory\n", stderr);
    free(a);
    free(x);
    free(ipiv);
    return status;
}
