/* Rates for a device that has not been measured. OpenCL reports the number of compute units and
   their clock rate, but neither their SIMD width nor their rate in double precision. */
#include "kernels/opencl/opencl.h"

#include <CL/cl_ext.h>
#include <math.h>
#include <string.h>

struct gpu_family {
    uint32_t vendor;
    const char *name;  /* a substring of the model name */
    int lanes;         /* of a compute unit, in single precision */
    int fp64_slowdown; /* the fp32 rate over the fp64 rate */
    double link_gbs;
};

/* The first match is used. AMD's driver reports the architecture as the name, and from gfx10 on it
   counts pairs of compute units. An unknown GPU gets a low rate, which keeps marginal calls on the
   host. */
static const struct gpu_family FAMILIES[] = {
    {VENDOR_AMD, "gfx906", 64, 4, 12},    {VENDOR_AMD, "gfx908", 64, 2, 24},
    {VENDOR_AMD, "gfx90a", 64, 1, 24},    {VENDOR_AMD, "gfx94", 64, 1, 50},
    {VENDOR_AMD, "gfx95", 64, 1, 50},     {VENDOR_AMD, "gfx10", 128, 16, 12},
    {VENDOR_AMD, "gfx1", 128, 32, 12},    {VENDOR_AMD, "", 64, 16, 12},
    {VENDOR_INTEL, "GPU Max", 16, 1, 50}, {VENDOR_INTEL, "", 8, 16, 12},
    {VENDOR_NVIDIA, "", 64, 32, 12}};

/* From 6.0 on, only compute capabilities x.0 up to 10.0 have fast double precision. */
static struct gpu_family get_nvidia_family(uint64_t major, uint64_t minor)
{
    const bool has_fast_fp64 = minor == 0 && major >= 6 && major <= 10;
    return (struct gpu_family){.lanes = major == 7 || (has_fast_fp64 && major <= 8) ? 64 : 128,
                               .fp64_slowdown = has_fast_fp64 ? 2
                                                : major < 8   ? 32
                                                              : 64,
                               .link_gbs = major >= 9   ? 50
                                           : major == 8 ? 24
                                                        : 12};
}

static struct gpu_family find_gpu_family(cl_device_id device, const struct gpu_info *gpu)
{
    if (!gpu->platform.is_gpu)
        return (struct gpu_family){.lanes = 2, .fp64_slowdown = 2, .link_gbs = 10};
    const uint64_t major = get_device_integer(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    if (major > 0)
        return get_nvidia_family(major,
                                 get_device_integer(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV));
    for (size_t i = 0; i < sizeof FAMILIES / sizeof *FAMILIES; i++)
        if (FAMILIES[i].vendor == gpu->platform.vendor && strstr(gpu->model, FAMILIES[i].name))
            return FAMILIES[i];
    return (struct gpu_family){.lanes = 8, .fp64_slowdown = 32, .link_gbs = 6};
}

void estimate_rates(cl_device_id device, struct gpu_info *gpu)
{
    const struct gpu_family family = find_gpu_family(device, gpu);
    const double gigahertz =
        (double)get_device_integer(device, CL_DEVICE_MAX_CLOCK_FREQUENCY) / 1000;
    const double peak = 2 * family.lanes * (gigahertz > 0 ? gigahertz : 1) *
                        (double)get_device_integer(device, CL_DEVICE_MAX_COMPUTE_UNITS);
    /* Memory loads limit CLBlast to 24 of an H200's 67 TFLOP/s in fp32, and 12.5 of 33.5 in fp64.
       Slow fp64 arithmetic hides the loads. */
    gpu->gflops_single = 0.37 * peak;
    gpu->gflops_double =
        gpu->single_only ? 0 : fmin(gpu->gflops_single / 2, 0.8 * peak / family.fp64_slowdown);
    /* An integrated GPU's transfers are copies within host memory. */
    gpu->link_gbs = get_device_integer(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 6 : family.link_gbs;
    /* The compile times of CLBlast's GEMM on an H100, and on PoCL. */
    gpu->compile_seconds = gpu->platform.is_gpu ? 3 : 15;
}
