/* A preloaded mock of the CUDA runtime that reports one GPU, and aborts if it is selected or
   reset. */
#include <stdlib.h>

int cudaGetDeviceCount(int *count);
int cudaSetDevice(int device);
int cudaDeviceReset(void);

int cudaGetDeviceCount(int *count)
{
    *count = 1;
    return 0;
}

int cudaSetDevice(int device)
{
    (void)device;
    abort();
}

int cudaDeviceReset(void)
{
    abort();
}
