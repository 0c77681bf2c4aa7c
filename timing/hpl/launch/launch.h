/* The MPI operations that hyla-hpl needs. mpi.c implements them, and none.c has the stubs for a
   build without MPI. */
#ifndef TIMING_HPL_LAUNCH_LAUNCH_H
#define TIMING_HPL_LAUNCH_LAUNCH_H

#include "dag/network.h"

#include <stdbool.h>

/* Initializes MPI, and returns all the ranks as a grid of one row. Without MPI, returns NULL, or
   exits if `rank`, from the launcher's environment, is above 0. */
struct network *launch_join(int rank);

/* Collective over all ranks. Returns a grid of `shape` with this rank at `position`, or NULL if
   `is_member` is false. */
struct network *launch_split(bool is_member, const int shape[2], const int position[2]);

/* Closes a network from either function. Closing that of launch_join finalizes MPI. */
void launch_close(struct network *network);

#endif
