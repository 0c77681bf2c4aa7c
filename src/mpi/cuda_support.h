/* Whether the MPI library can be given CUDA device memory. Open MPI's MPIX_Query_cuda_support does
   not tell: in version 4 it is a constant of the build, and in version 5 it is true even if the
   transport in use lacks CUDA support, or failed to start for lack of a CUDA context. */
#ifndef SRC_MPI_CUDA_SUPPORT_H
#define SRC_MPI_CUDA_SUPPORT_H

#include <stdbool.h>

/* True if support is certain, or if it is possible and HYLA_TRANSPORT is `device`. */
bool can_pass_device_memory(void);

/* MPI_Init. With HYLA_TRANSPORT=device under Open MPI, the context of this rank's GPU is current
   during the call: without one, version 5 disables its shared-memory transport for device memory,
   and falls back to one that is orders of magnitude slower. */
int initialize_mpi(int *argc, char ***argv);

#endif
