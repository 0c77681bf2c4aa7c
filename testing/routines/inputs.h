/* Generation of the operands that several routines have in common. */
#ifndef TESTING_ROUTINES_INPUTS_H
#define TESTING_ROUTINES_INPUTS_H

#include "testing/common/view.h"
#include "testing/routines/routine.h"

/* Returns the scale of the elements of the problem's family. */
double get_problem_scale(const struct problem *p);

/* Return the 0-based indices of the two zero pivots of a singular matrix. The second is at least
   the first. */
int64_t get_first_zero_index(const struct problem *p, int64_t order);
int64_t get_second_zero_index(const struct problem *p, int64_t order);

/* Makes `operand` an m x n matrix with parts uniform between -scale and scale. */
void add_random_operand(struct problem *p, struct operand *operand, int64_t m, int64_t n,
                        double scale);

/* Generate A from the problem's family, and set expected_info if A is singular. */
void add_general_matrix(struct problem *p, int64_t m, int64_t n, double scale);
void add_definite_matrix(struct problem *p);
void add_triangular_matrix(struct problem *p, int64_t order);

/* Poisons the triangle of A opposite to p->uplo. */
void poison_other_triangle(const struct problem *p, struct matrix A, bool with_diagonal);

/* Gives the diagonal of the Hermitian matrix A imaginary parts: nonzero ones, which the routine
   must ignore, if the problem is guarded, and otherwise zeros. */
void set_imaginary_diagonal(const struct problem *p, struct matrix A);

/* For FAMILY_NAN, sets one element in the triangle `uplo` of A to NaN, unless the triangle is
   empty. Returns whether an element was set. */
bool insert_nan(struct problem *p, char uplo, bool with_diagonal);

/* Generates a general A, and allocates tau for its QR or LQ factorization. */
void add_matrix_and_tau(struct problem *p, int64_t m, int64_t n);

/* Adds an m x n output operand, whose initial values the routine must not read. */
void add_output_operand(struct problem *p, struct operand *x, char type, int64_t m, int64_t n);

static inline char get_real_type_code(char type)
{
    return type == 's' || type == 'c' ? 's' : 'd';
}

/* Makes the operand c a real scalar output. */
void add_real_result(struct problem *p);

/* Generates `count` right-hand sides B for A X = B, or for X A = B if `side` is 'R'. */
void add_right_hand_sides(struct problem *p, char side, struct view A, int64_t count);

/* Saves A in p->original, and overwrites A with the factors that the routine `factor` computes. */
void factor_input(struct problem *p, const struct routine *factor);

/* Returns a static workspace for `count` elements of any type, valid until the next call. Not
   thread-safe. */
void *get_lapack_workspace(int64_t count);
/* Returns the lwork that lets LAPACK use its full block width on vectors of `length` elements. */
int64_t get_lapack_lwork(int64_t length);

#endif
