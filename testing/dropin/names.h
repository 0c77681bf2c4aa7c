/* The standard names that the tests call, declared as a C program would declare them. */
#ifndef TESTING_DROPIN_NAMES_H
#define TESTING_DROPIN_NAMES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);
void dsyrk_(const char *uplo, const char *trans, const int *n, const int *k, const double *alpha,
            const double *a, const int *lda, const double *beta, double *c, const int *ldc);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *ipiv, int *info);
void dgetrf_64_(const int64_t *m, const int64_t *n, double *a, const int64_t *lda, int64_t *ipiv,
                int64_t *info);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info);
void dposv_(const char *uplo, const int *n, const int *nrhs, double *a, const int *lda, double *b,
            const int *ldb, int *info);
void xerbla_(const char *name, const int *position, size_t length);

/* Returns an n x n matrix, which the caller frees. */
static inline double *create_square_matrix(int n, double diagonal, double off_diagonal)
{
    const size_t elements = (size_t)n * (size_t)n;
    double *a = malloc(elements * sizeof *a);
    if (!a)
        abort();
    for (size_t i = 0; i < elements; i++)
        a[i] = i % ((size_t)n + 1) == 0 ? diagonal : off_diagonal;
    return a;
}

/* Computes C = A A + C with dgemm_ on n x n matrices of ones, and returns whether every entry is n
   + 1. */
static inline bool verify_product_of_ones(int n)
{
    const double one = 1;
    double *a = create_square_matrix(n, 1, 1), *c = create_square_matrix(n, 1, 1);
    dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &one, c, &n);
    bool is_correct = true;
    for (size_t i = 0; i < (size_t)n * (size_t)n; i++)
        is_correct &= c[i] == n + 1;
    free(a);
    free(c);
    return is_correct;
}

#endif
