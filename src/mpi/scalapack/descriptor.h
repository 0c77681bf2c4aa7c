/* Converts ScaLAPACK's descriptors to Hyla's layouts. The checks only choose between Hyla and
   ScaLAPACK: they must reject everything that ScaLAPACK rejects, and ScaLAPACK then reports the
   error. */
#ifndef SRC_MPI_SCALAPACK_DESCRIPTOR_H
#define SRC_MPI_SCALAPACK_DESCRIPTOR_H

#include "src/core/grid.h"
#include "src/mpi/scalapack/blacs.h"

/* The arguments that follow a distributed array: IA, JA and DESCA. */
struct submatrix {
    int i, j;
    const int *descriptor;
};

/* The global array that a descriptor describes, and the 0-based position of a submatrix in it. */
struct scalapack_array {
    struct axis rows, cols;
    int64_t top, left, ld;
    bool has_first_block; /* the descriptor has 11 entries, which only the PBLAS accept */
};

static inline int get_blacs_context(struct submatrix X)
{
    return X.descriptor[1];
}

/* Fills `array` from X's descriptor. Returns whether a submatrix of A's size is legal, and is
   distributed over `grid` without replication. */
bool parse_descriptor(struct scalapack_array *array, struct submatrix X,
                      const struct blacs_grid *grid, struct block A);

/* Whether a matrix `A` to be factored, and its right-hand sides `B`, meet ScaLAPACK's alignment
   requirements. */
bool is_aligned_for_factorization(const struct scalapack_array *A);
bool is_aligned_for_solve(const struct scalapack_array *A, const struct scalapack_array *B);

/* Returns the distribution of the submatrix. On entry `A` has the address of the local array, and
   on return the address and leading dimension of this process's part of the submatrix. */
struct distribution locate_submatrix(const struct scalapack_array *array, struct block *A);

/* Stores this process's entries of `global_pivots` in `ipiv`. ScaLAPACK stores a pivot with its
   row, in every grid column, as an index into the global array. */
void distribute_pivots(const struct scalapack_array *A, struct block global_pivots, int *ipiv);

#endif
