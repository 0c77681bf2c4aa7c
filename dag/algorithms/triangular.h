/* The building blocks of a triangular solve, shared by LU, Cholesky and the inverses. */
#ifndef DAG_ALGORITHMS_TRIANGULAR_H
#define DAG_ALGORITHMS_TRIANGULAR_H

#include "dag/block_columns.h"

/* T is a block column of a triangle, with its diagonal block at the top if it is lower, and at the
   bottom if it is upper. X has the same rows as T. These two functions return the rows of X that
   correspond to the diagonal block, and the remaining rows. */
static inline struct view get_diagonal_rows(struct view T, struct view X)
{
    return is_lower(T) ? get_rows_above(X, T.cols) : get_rows_from(X, X.rows - T.cols);
}

static inline struct view get_off_diagonal_rows(struct view T, struct view X)
{
    return is_lower(T) ? get_rows_from(X, T.cols) : get_rows_above(X, X.rows - T.cols);
}

/* Returns the rows of X in which columns first .. end - 1 of the triangle T have entries. */
static inline struct view get_triangle_rows(struct view T, int64_t first, int64_t end,
                                            struct view X)
{
    return is_lower(T) ? get_rows_from(X, first) : get_rows_above(X, end);
}

/* Appends one substitution step to `task`, and submits the task. T is a block column of a triangle,
   and B the same rows of the right-hand sides. The step solves for the rows of T's diagonal block,
   and eliminates them from the other rows of B. */
void eliminate_block_column(struct task *task, struct scalar alpha, struct view T, struct view B);

/* B = alpha T^-1 B, for the block columns of one superpanel. */
void solve_superpanel(const struct superpanel *B, struct scalar alpha, struct view T);

/* Swaps rows i and P(i) - 1 in each block column of B, in descending order of i if `backward`. */
void swap_superpanel(const struct superpanel *B, struct view P, bool backward);

/* Copies the lower triangle of A to the lower triangle C. If `hermitian`, the diagonal is made
   real. */
void copy_lower_triangle(struct graph *g, bool hermitian, struct view A, struct view C);

#endif
