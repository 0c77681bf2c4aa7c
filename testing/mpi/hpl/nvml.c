/* A mock of NVML with three GPUs. The second belongs to another job, and the others use 1.5 J
   between two readings. With NVML_WITHOUT_ENERGY set, the last does not report energy. */
#include <stdio.h>
#include <stdlib.h>

enum { GPU_COUNT = 3, NOT_SUPPORTED = 3, NO_PERMISSION = 4 };
static unsigned long long millijoules[GPU_COUNT];

/* Runs in the same process as cuBLAS, so it prints the emulation setting that cuBLAS would read. */
int nvmlInit_v2(void)
{
    const char *emulation = getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
    if (emulation)
        printf("emulation=%s\n", emulation);
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = GPU_COUNT;
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **gpu)
{
    *gpu = &millijoules[index];
    return index == 1 ? NO_PERMISSION : 0;
}

int nvmlDeviceGetUUID(const unsigned long long *gpu, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-%td", gpu - millijoules);
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(unsigned long long *gpu, unsigned long long *total)
{
    *total = *gpu += 1500;
    return getenv("NVML_WITHOUT_ENERGY") && gpu == &millijoules[GPU_COUNT - 1] ? NOT_SUPPORTED : 0;
}
