/* The MPI implementation of struct network, which the distributed algorithms use. */
#ifndef SRC_MPI_NETWORK_H
#define SRC_MPI_NETWORK_H

#include "dag/network.h"

#include <mpi.h>

/* Collective over `comm`, which holds the processes of a rows x columns grid in any order. This
   process is at (row, column). Hyla's messages use private communicators. Returns NULL on every
   process if any is out of memory. */
struct network *network_open(MPI_Comm comm, int rows, int columns, int row, int column);
/* Collective. Frees `network` and its communicators. */
void network_close(struct network *network);

#endif
