/* Linear algebra for the residual checks. A view interprets a stored matrix as an operator:
   triangular, Hermitian or transposed. Applying a view to one vector costs O(n^2), runs on all
   cores and copies no matrix. */
#ifndef TESTING_COMMON_VIEW_H
#define TESTING_COMMON_VIEW_H

#include "testing/common/matrix.h"

struct view {
    struct matrix A;
    char uplo;   /* 'L', 'U', or 'G' for the full matrix */
    char diag;   /* 'N' as stored, 'U' ones, 'R' its real part, '0' zeros */
    char mirror; /* the other triangle is the transpose ('T'), the adjoint ('C') or zero (0) */
    bool transposed, conjugated, absolute;
    double complex factor;
};

/* Views of A: the full matrix, its triangle `uplo`, or the symmetric or Hermitian matrix stored in
   that triangle. */
struct view make_view(struct matrix A);
struct view triangle(struct matrix A, char uplo, char diag);
struct view symmetric(struct matrix A, char uplo);
struct view hermitian(struct matrix A, char uplo);

/* op(V), where `trans` is 'N', 'T' or 'C', and factor V. */
struct view op(char trans, struct view V);
struct view scaled(double complex factor, struct view V);

int64_t count_view_rows(struct view V);
int64_t count_view_columns(struct view V);

/* The functions below return scratch matrices, and their arguments X and Y must be scratch
   matrices. apply_view returns V X. */
struct matrix make_dense(struct view V);
struct matrix identity(int64_t m, int64_t n);
struct matrix apply_view(struct view V, struct matrix X);
struct matrix add_matrices(struct matrix X, struct matrix Y);
struct matrix subtract_matrices(struct matrix X, struct matrix Y);

/* Returns a copy of X, extended to m rows with zeros. */
struct matrix pad_rows(struct matrix X, int64_t m);

/* Q X, or Q^H X for 'C', where Q is the product of the reflectors in V's columns and tau. */
struct matrix multiply_by_q(char trans, struct matrix V, struct matrix tau, struct matrix X);

/* Returns the 1-norm of V, or of column j of X, with |re| + |im| as the absolute value. */
double norm(struct view V);
double compute_column_norm(struct matrix X, int64_t j);

/* Returns the largest squared modulus among the stored elements of V. */
double find_max_squared_modulus(struct view V);

/* Returns the larger of a and b, or NaN if either is NaN. */
double max_or_nan(double a, double b);

#endif
