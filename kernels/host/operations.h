/* The host's operations as plain functions. Their contracts are those of kernels/kernel.h, but
   their blocks may be empty. */
#ifndef KERNELS_HOST_OPERATIONS_H
#define KERNELS_HOST_OPERATIONS_H

#include "kernels/kernel.h"

/* elementwise.c. Large blocks are processed on the thread pool. */
void host_copy(struct block A, struct block C, struct band band);
void host_adjoint(struct block A, struct block C);

/* C(i,j) = A(i stride, j), converted to C's type. `stride` and A.ld may have any value. */
void host_convert(struct block A, int64_t stride, struct block C);
void host_set(struct block C, struct band band, struct scalar alpha, struct scalar beta);
void host_scale(struct block C, struct band band, struct scalar alpha, bool hermitian);
void host_add(struct block A, struct block C);
int64_t host_find_zero(struct block A);

/* gather.c; on the thread pool. Copies from `full` to `packed`, or the reverse if `scatters`. */
void host_gather(char side, bool scatters, struct block full, struct block indices,
                 struct block packed);

/* norms.c; KERNEL_NORMS, on the thread pool when A is large. */
void host_compute_norms(char norm, char trans, bool real_parts, struct block A, struct band band,
                        struct block weights, struct block y);
/* Returns max |x(i)| for a column x, or NaN if x contains a NaN. */
double host_find_max_abs(struct block x);
/* Whether A has a nonzero entry below the smallest normal number over eps, which cancellation can
   make subnormal. */
bool has_tiny_entry(struct block A);

/* The state of LAPACK's estimator of the 1-norm of a matrix B. While host_lacn2 returns true, the
   caller replaces x by B x if `kase` is 1, and otherwise by B^H x. */
struct lacn2 {
    void *v;            /* workspace for x.rows elements */
    int *signs;         /* workspace for x.rows integers */
    int kase, saved[3]; /* initially 0 */
    double estimate;
};
bool host_lacn2(struct lacn2 *state, struct block x);

/* lag2s.c; on the thread pool */
void host_lag2s(struct block A, struct block scales, int64_t first, struct block C,
                struct band band);

/* products.c. For one column the library's GEMM and SYMM would first make a packed copy of A. */
void host_gemm(char transa, char transb, struct scalar alpha, struct block A, struct block B,
               struct scalar beta, struct block C);
void host_symm(bool hermitian, char side, char uplo, struct scalar alpha, struct block A,
               struct block B, struct scalar beta, struct block C);

/* swap.c */
void host_swap(char side, bool backward, struct block pivots, int64_t first, struct block C);
/* KERNEL_CHECK_PIVOTS. Returns true if P has an invalid pivot. */
bool host_check_pivots(struct block P, struct block C);
/* As host_swap with side 'L' in forward order, on the calling thread. */
void swap_rows_serial(struct block pivots, int64_t first, struct block C);

/* triangular.c */
struct triangle {
    char side, uplo, trans, diag;
    struct block A;
};

void host_trmm(struct triangle T, struct scalar alpha, struct block B);
void host_trsm(struct triangle T, struct scalar alpha, struct block B);
/* Whether the reciprocals of T's diagonal are finite: OpenBLAS multiplies by them. */
bool has_safe_diagonal(struct triangle T);
/* Whether host_trsm uses more cores on this solve than OpenBLAS would. */
bool is_narrow_solve(int64_t order, int64_t right_hand_sides);
int64_t host_potrf(char uplo, struct block A);
void host_lauum(char uplo, struct block A);
void host_larft(struct block tau, struct block T);

/* lu.c and qr.c. On STATUS_NO_MEMORY their arguments are unchanged. */
enum status host_getrf(struct block A, struct block pivots, int64_t first, int64_t *info);
enum status host_geqrf(struct block A, struct block tau);

/* The first entry with the largest |re| + |im|. `size` is -1 if all entries are NaN. */
struct largest_entry {
    double size;
    int64_t row;
};

/* lu.c. One column of left-looking LU, on the thread pool. Divides the last column of L by `pivot`,
   unless that is 0, computes y = y - L u, and returns the largest entry of y. L and y may have no
   columns. */
struct largest_entry host_eliminate(struct block L, struct scalar pivot, const void *u,
                                    struct block y);
/* B = L^-1 B on the calling thread, for a small unit lower triangle. */
void host_substitute(struct block L, struct block B);

/* indefinite.c: KERNEL_LASYF */
void host_lasyf(bool hermitian, char uplo, struct block A, struct block pivots, int64_t first,
                struct block factors);

/* secular.c: KERNEL_STEDC or KERNEL_BDSDC, KERNEL_LEAF_VECTORS and KERNEL_MERGE_VECTORS */
void host_divide_and_conquer(struct block T, struct block tree);
void host_leaf_vectors(struct block levels, int64_t first, struct block Q);
void host_merge_vectors(struct block rows, struct block pairs, struct block U);

#endif
