/* Finds the process grid of a BLACS context. The BLACS library is the caller's, and is looked up in
   the same way as its ScaLAPACK. */
#ifndef SRC_MPI_SCALAPACK_BLACS_H
#define SRC_MPI_SCALAPACK_BLACS_H

#include "dag/network.h"

#include <stdbool.h>

/* The context that the BLACS return to processes that are not in the grid. */
enum { OUTSIDE_GRID = -1 };

struct blacs_grid {
    int context;
    int shape[2], coordinates[2]; /* by enum dimension */
    const void *caller;
};

/* Fills `grid`, using the BLACS of the return address `caller`. Returns false if `context` is not
   valid on this process. Sends no message. */
bool find_blacs_grid(struct blacs_grid *grid, int context, const void *caller);

/* Returns the grid's network, which is cached until the grid is released. The first call for a grid
   is collective. Returns NULL on every process if any is out of memory. */
const struct network *get_blacs_network(const struct blacs_grid *grid);

/* Calls the PBLAS error handler, which aborts the MPI job unless the program has replaced it. */
void abort_pblas(int context, const char *name, int info);

#endif
