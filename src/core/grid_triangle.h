/* Preserves the unreferenced triangle during a distributed Cholesky factorization. The algorithm
   updates full square blocks along the diagonal, since a process's part of a triangle is not itself
   a triangle. */
#ifndef SRC_CORE_GRID_TRIANGLE_H
#define SRC_CORE_GRID_TRIANGLE_H

#include "src/core/grid.h"

/* Copies the diagonal blocks of the given `order` from the local part `A`. Returns the buffer, or
   NULL when out of memory. */
void *save_diagonal_blocks(struct block A, struct distribution layout, int64_t order);
/* Restores the triangle opposite to `uplo` from `saved`, a result of save_diagonal_blocks, and
   frees `saved`. */
void restore_opposite_triangle(struct block A, struct distribution layout, int64_t order, char uplo,
                               void *saved);

#endif
