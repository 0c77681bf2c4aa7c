/* Matrices of any element type. All arithmetic on them is done in double complex, so that each
   generator and each check is written once. */
#ifndef TESTING_COMMON_MATRIX_H
#define TESTING_COMMON_MATRIX_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The number of elements of a column that are converted at a time. */
enum { STRIP_LENGTH = 1024 };

/* Column-major. `type` is 's', 'd', 'c', 'z', or 'i' for pivots. */
struct matrix {
    char type;
    int64_t m, n, ld;
    void *a;
};

/* The rows first <= i < end. */
struct row_range {
    int64_t first, end;
};

/* Properties of a type code: whether it is complex, and its size in bytes. */
bool is_complex(char type);
size_t get_type_bytes(char type);

/* Returns LAPACK's epsilon: half the spacing of the floating-point numbers above 1. */
double get_epsilon(char type);

/* Returns the address of A(i, j), without checking bounds. */
void *locate_element(struct matrix A, int64_t i, int64_t j);
/* Returns the leading m x n block of A, which shares A's memory. */
struct matrix get_leading_block(struct matrix A, int64_t m, int64_t n);

/* Load or store `rows` of column j, converting between A's type and x[0], x[1], ... */
void load_rows(struct matrix A, struct row_range rows, int64_t j, double complex *x);
void store_rows(struct matrix A, struct row_range rows, int64_t j, const double complex *x);

/* Read or write A(i, j). A real matrix discards the imaginary part of `value`. */
double complex get_element(struct matrix A, int64_t i, int64_t j);
void set_element(struct matrix A, int64_t i, int64_t j, double complex value);

/* B = A, converting between any two floating-point types. */
void convert_matrix(struct matrix A, struct matrix B);

/* Returns the rows of column j in the triangle `uplo` ('L' or 'U'), or all m rows for 'G'. */
struct row_range get_triangle_rows(char uplo, bool with_diagonal, int64_t m, int64_t j);

/* Returns an m x n zero matrix of type 'z', valid until free_all_scratch. Neither function is
   thread-safe. */
struct matrix allocate_scratch(int64_t m, int64_t n);
void free_all_scratch(void);

#endif
