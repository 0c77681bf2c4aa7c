#include "testing/common/jacobi.h"

#include "testing/common/program.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MAX_SWEEPS = 100 };

struct rotation {
    long double cosine, sine;
};

/* Finds the rotation that diagonalizes [a b; b c]. Returns false if b is negligible already. */
static bool find_rotation(long double a, long double b, long double c, struct rotation *rotation)
{
    if (fabsl(b) <= DBL_EPSILON / 16 * sqrtl(fabsl(a)) * sqrtl(fabsl(c)))
        return false;
    const long double cotangent = (c - a) / (2 * b);
    const long double tangent = copysignl(1, cotangent) / (fabsl(cotangent) + hypotl(1, cotangent));
    rotation->cosine = 1 / hypotl(1, tangent);
    rotation->sine = tangent * rotation->cosine;
    return true;
}

static void rotate_vectors(struct rotation r, int64_t length, int64_t stride, long double *x,
                           long double *y)
{
    for (int64_t i = 0; i < length * stride; i += stride) {
        const long double rotated = r.cosine * x[i] - r.sine * y[i];
        y[i] = r.sine * x[i] + r.cosine * y[i];
        x[i] = rotated;
    }
}

static long double compute_dot_product(int64_t length, const long double *x, const long double *y)
{
    long double sum = 0;
    for (int64_t i = 0; i < length; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Annihilates entry (p, q) of A, or of A^T A if it is not `symmetric`. Returns whether A changed.
 */
static bool rotate_pair(bool symmetric, int64_t m, long double *a, int64_t p, int64_t q)
{
    long double *x = a + p * m, *y = a + q * m;
    struct rotation r;
    if (symmetric ? !find_rotation(x[p], x[q], y[q], &r)
                  : !find_rotation(compute_dot_product(m, x, x), compute_dot_product(m, x, y),
                                   compute_dot_product(m, y, y), &r))
        return false;
    rotate_vectors(r, m, 1, x, y);
    if (symmetric) {
        rotate_vectors(r, m, m, a + p, a + q);
        x[q] = y[p] = 0;
    }
    return true;
}

static int compare_doubles(const void *first, const void *second)
{
    const double x = *(const double *)first, y = *(const double *)second;
    return (x > y) - (x < y);
}

/* Stores the eigenvalues, or the negated singular values, in ascending order. */
static void run_jacobi(bool symmetric, int64_t m, int64_t n, const double *input, double *values)
{
    long double *a = calloc((size_t)(m * n), sizeof *a);
    if (!a)
        exit_with_error(EXIT_FAILURE, "out of memory for a %ld x %ld matrix", (long)m, (long)n);
    for (int64_t i = 0; i < m * n; i++)
        a[i] = input[i];
    bool changed = true;
    for (int sweep = 0; changed; sweep++) {
        if (sweep == MAX_SWEEPS)
            exit_with_error(EXIT_FAILURE, "Jacobi's method did not converge in %d sweeps",
                            MAX_SWEEPS);
        changed = false;
        for (int64_t p = 0; p < n; p++)
            for (int64_t q = p + 1; q < n; q++)
                changed |= rotate_pair(symmetric, m, a, p, q);
    }
    for (int64_t j = 0; j < n; j++) {
        const long double *column = a + j * m;
        values[j] =
            (double)(symmetric ? column[j] : -sqrtl(compute_dot_product(m, column, column)));
    }
    qsort(values, (size_t)n, sizeof *values, compare_doubles);
    free(a);
}

void compute_reference_eigenvalues(int64_t n, const double *a, double *values)
{
    run_jacobi(true, n, n, a, values);
}

void compute_reference_singular_values(int64_t m, int64_t n, const double *a, double *values)
{
    run_jacobi(false, m, n, a, values);
    for (int64_t j = 0; j < n; j++)
        values[j] = -values[j];
}
