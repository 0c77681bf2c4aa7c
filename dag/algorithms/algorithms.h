/* The dense algorithms. Each submits tasks to the graph `g` and returns without waiting, unless its
   comment says otherwise. Triangular and symmetric matrices are views of one triangle; the other
   sides and triangles are transposed views of the forms given here. `matrix`, `rhs` and
   `destination` are the overwritten operand, before it is partitioned into block columns. */
#ifndef DAG_ALGORITHMS_ALGORITHMS_H
#define DAG_ALGORITHMS_ALGORITHMS_H

#include "dag/graph.h"

/* The operands of C = alpha A B + beta C and of the other level-3 products. A in symm, and C in
   syrk and syr2k, are lower triangles. */
struct product {
    bool hermitian;
    struct scalar alpha, beta;
    struct view A, B, C;
};

/* Returns whether k is so large that several devices partition k, and not the columns of the m x n
   result. */
static inline bool has_long_inner_dimension(int64_t m, int64_t n, int64_t k)
{
    return k / 16 >= max64(m, n);
}

/* gemm and symm compute C = alpha A B + beta C, syrk C = alpha A A^H + beta C, and syr2k C = alpha
   A B^H + conj(alpha) B A^H + beta C. Nothing is conjugated unless product.hermitian is set. */
void dag_gemm(struct graph *g, struct product product);
void dag_symm(struct graph *g, struct product product);
void dag_syrk(struct graph *g, struct product product);
void dag_syr2k(struct graph *g, struct product product);

/* Multiplies `matrix` by alpha. If `hermitian`, the diagonal is also made real. Does nothing if
   alpha is 1. */
void dag_scale(struct graph *g, bool hermitian, struct scalar alpha, struct view matrix);

/* Copies A to `destination`, which has the same size. */
void dag_copy(struct graph *g, struct view A, struct view destination);

/* B = alpha T^-1 B, and B = alpha T B */
void dag_trsm(struct graph *g, struct scalar alpha, struct view T, struct view B);
void dag_trmm(struct graph *g, struct scalar alpha, struct view T, struct view B);

/* The later tasks of the step run only if the triangle T has no zero on its diagonal. Otherwise the
   info is the 1-based index of a zero. */
void dag_require_nonsingular(struct graph *g, struct view T);

/* L = L^-1, and L = L^-H L^-1, for a lower triangle. */
void dag_trtri(struct graph *g, struct view L);
void dag_potri(struct graph *g, struct view L);

/* getrf factors `matrix` in place as P A = L U. getrs overwrites `rhs` with the solution, and its
   LU may be a transposed view of the factors. getri overwrites LU with A^-1. */
void dag_getrf(struct graph *g, struct view matrix, struct view P);
void dag_getrs(struct graph *g, struct view LU, struct view P, struct view rhs);
void dag_getri(struct graph *g, struct view LU, struct view P);

/* Stores three doubles in `result`: the logarithm of the determinant's modulus, and the real and
   imaginary parts of its sign. LU must not be empty. */
void dag_compute_determinant(struct graph *g, struct view LU, struct view P, struct view result);

/* potrf factors the lower triangle `matrix` in place as A = L L^H; dag_potrf_with_offset adds
   info_offset to a positive info. potrs overwrites `rhs` with the solution. */
void dag_potrf(struct graph *g, struct view matrix);
void dag_potrf_with_offset(struct graph *g, struct view matrix, int64_t info_offset);
void dag_potrs(struct graph *g, struct view L, struct view rhs);

/* geqrf factors `matrix` in place as Q R. orgqr overwrites the reflectors in `matrix` with the
   first columns of Q. ormqr multiplies `matrix` from the left by the Q of V and tau, or by Q^H if
   `inverse`. */
void dag_geqrf(struct graph *g, struct view matrix, struct view tau);
void dag_orgqr(struct graph *g, struct view matrix, struct view tau);
void dag_ormqr(struct graph *g, bool inverse, struct view V, struct view tau, struct view matrix);

/* Like dag_geqrf and dag_ormqr, with the triangular factors of blocks of T.rows reflectors side by
   side in T. geqrt sets the other elements of T to zero, and gemqrt does not read them. */
void dag_geqrt(struct graph *g, struct view matrix, struct view T);
void dag_gemqrt(struct graph *g, bool inverse, struct view V, struct view T, struct view matrix);

/* The matrix that a stored triangle represents. With SYMMETRY_NONE, a strict triangle has an
   implicit unit diagonal. */
enum symmetry { SYMMETRY_NONE, SYMMETRY_SYMMETRIC, SYMMETRY_HERMITIAN };

/* Stores a norm of A in `value`, which is 1 x 1 and real. `norm` is lange's option, in upper case.
   The tasks run where A is stored. */
void dag_compute_norm(struct graph *g, char norm, enum symmetry symmetry, struct view A,
                      struct view value);

/* Stores in `rcond` an estimate of 1 / (|A| |A^-1|), in the 1-norm unless `norm` is 'I'. If the
   factors contain a NaN, rcond is NaN and gecon's info is 1. These functions wait for their solves.
   `null_vector` is NULL, or host memory that receives lacn2's v, an approximate null vector of A
   (of A^H for 'I'). */
void dag_gecon(struct graph *g, char norm, struct view LU, double anorm, struct view rcond,
               void *null_vector);
void dag_pocon(struct graph *g, struct view L, double anorm, struct view rcond);
void dag_trcon(struct graph *g, char norm, struct view T, struct view rcond);

/* Overwrites B with the least-squares or minimum-norm solution of A X = B, or of A^H X = B if
   use_adjoint, and A with its QR or LQ factors. Waits for the norms of A and B. */
void dag_gels(struct graph *g, bool use_adjoint, struct view A, struct view B);

#endif
