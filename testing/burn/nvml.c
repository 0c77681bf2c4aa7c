#include "testing/burn/nvml.h"

#include <dlfcn.h>
#include <math.h>
#include <string.h>

/* NVML's functions return 0 for success. */
static int (*read_millijoules)(void *gpu, unsigned long long *total);
static void *handles[MAX_METERS];
static struct meters opened_meters;

/* Parses a UUID of the form GPU-xxxxxxxx-xxxx-... and XORs its two halves, as the cuda back end
   does. */
static uint64_t parse_uuid_identity(const char *uuid)
{
    static const char DIGITS[] = "0123456789abcdef";
    unsigned char bytes[16] = {0};
    for (size_t count = 0; *uuid && count < 2 * sizeof bytes; uuid++) {
        const char *digit = strchr(DIGITS, *uuid);
        if (digit) {
            bytes[count / 2] |= (unsigned char)((digit - DIGITS) << (count % 2 ? 0 : 4));
            count++;
        }
    }
    uint64_t halves[2];
    memcpy(halves, bytes, sizeof halves);
    return halves[0] ^ halves[1];
}

void meters_open(void)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!nvml)
        return;
    int (*initialize)(void), (*count_gpus)(unsigned *), (*find_gpu)(unsigned, void **);
    int (*read_uuid)(void *, char *, unsigned);
    *(void **)&initialize = dlsym(nvml, "nvmlInit_v2");
    *(void **)&count_gpus = dlsym(nvml, "nvmlDeviceGetCount_v2");
    *(void **)&find_gpu = dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2");
    *(void **)&read_uuid = dlsym(nvml, "nvmlDeviceGetUUID");
    *(void **)&read_millijoules = dlsym(nvml, "nvmlDeviceGetTotalEnergyConsumption");
    unsigned count = 0;
    if (!initialize || !count_gpus || !find_gpu || !read_uuid || !read_millijoules ||
        initialize() != 0 || count_gpus(&count) != 0)
        return;

    /* The count may include GPUs that belong to other jobs and cannot be opened. */
    for (unsigned i = 0; i < count && opened_meters.count < MAX_METERS; i++) {
        char uuid[96];
        void **gpu = &handles[opened_meters.count];
        if (find_gpu(i, gpu) == 0 && read_uuid(*gpu, uuid, sizeof uuid) == 0)
            opened_meters.entries[opened_meters.count++].gpu_identity = parse_uuid_identity(uuid);
    }
}

struct meters meters_read(void)
{
    struct meters meters = opened_meters;
    for (int i = 0; i < meters.count; i++) {
        unsigned long long total;
        meters.entries[i].joules =
            read_millijoules(handles[i], &total) == 0 ? 1e-3 * (double)total : NAN;
    }
    return meters;
}
