/* The algorithms on a process grid. Each is collective, and gives every process the same info. */
#ifndef DAG_ALGORITHMS_GRID_ALGORITHMS_H
#define DAG_ALGORITHMS_GRID_ALGORITHMS_H

#include "dag/algorithms/grid/distributed.h"

/* C = alpha A B + beta C, for any three layouts. The inner dimension is not empty. */
void grid_gemm(const struct grid *grid, struct scalar alpha, struct distributed_matrix A,
               struct distributed_matrix B, struct scalar beta, struct distributed_matrix C);

/* P A = L U. A's rows are distributed over the grid's rows, and every process gets all pivots. */
void grid_getrf(const struct grid *grid, struct distributed_matrix A, struct view P);

/* Like grid_getrf, followed by B = A^-1 B unless the info is positive. The rows of B are
   distributed like those of A. */
void grid_gesv(const struct grid *grid, struct distributed_matrix A, struct view P,
               struct distributed_matrix B);

/* Solves A x = b, where Ab is [A b]. Ab and P are overwritten with unspecified values. Every
   process gets x. */
void grid_linpack(const struct grid *grid, struct distributed_matrix Ab, struct view P,
                  struct view x);

/* A = L L^H. The diagonal square of each superblock (see sweep.h) is also overwritten above the
   diagonal. Returns whether the factorization succeeded. */
bool grid_potrf(const struct grid *grid, struct distributed_matrix A);
/* Like grid_potrf, followed by B = A^-1 B if the factorization succeeded. */
void grid_posv(const struct grid *grid, struct distributed_matrix A, struct distributed_matrix B);

/* grid_trsm computes X = T^-1 B for the triangle of T that `triangle` selects, such as `upper`. X
   may be B. */
typedef struct view triangle_selector(struct view A);
void grid_trsm(const struct grid *grid, triangle_selector *triangle, struct distributed_matrix T,
               struct distributed_matrix B, struct distributed_matrix X);

#endif
