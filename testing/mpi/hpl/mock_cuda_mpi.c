/* Preloaded into hyla-hpl, this makes emu need a CUDA-aware MPI, and the MPI claim to be one.

       MOCK_EMU=PATH           emu.so
       MOCK_MPI_VERSION=TEXT   what MPI_Get_library_version returns
       MOCK_STALLED_COPIES=1   copies from other processes never complete */
#include "testing/unit/stalled_copy.h"

#include <dlfcn.h>
#include <hyla.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int MPIX_Query_cuda_support(void);

int MPIX_Query_cuda_support(void)
{
    return 1;
}

int MPI_Get_library_version(char *version, int *resultlen)
{
    *resultlen =
        snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", getenv("MOCK_MPI_VERSION"));
    return MPI_SUCCESS;
}

int MPI_Init(int *argc, char ***argv)
{
    hyla_start();
    void *library = dlopen(getenv("MOCK_EMU"), RTLD_NOW | RTLD_NOLOAD);
    struct backend *emu = (struct backend *)((backend_entry *)dlsym(library, "hyla_backend"))(NULL);
    emu->needs_cuda_aware_mpi = true;
    if (getenv("MOCK_STALLED_COPIES"))
        stall_peer_copies(emu);
    return PMPI_Init(argc, argv);
}
