/* Jacobi's methods in long double, which find the small values of a graded matrix to high relative
   accuracy. Both take a real column-major matrix with no padding. */
#ifndef TESTING_COMMON_JACOBI_H
#define TESTING_COMMON_JACOBI_H

#include <stdint.h>

/* Stores the eigenvalues of the symmetric n x n matrix `a` in ascending order. */
void compute_reference_eigenvalues(int64_t n, const double *a, double *values);

/* Stores the n singular values of the m x n matrix `a` in descending order, for m >= n. */
void compute_reference_singular_values(int64_t m, int64_t n, const double *a, double *values);

#endif
