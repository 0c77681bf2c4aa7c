/* Queries of a device's properties. */
#include "kernels/opencl/opencl.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* CLBlast's kernels count elements in an int. */
static const size_t MAX_BUFFER_BYTES = sizeof(float) * INT32_MAX;

static bool query_device(cl_device_id device, cl_device_info property, void *value, size_t size)
{
    return clGetDeviceInfo(device, property, size, value, NULL) == CL_SUCCESS;
}

void get_device_string(cl_device_id device, cl_device_info property, char *text, size_t size)
{
    char full_text[1024] = "";
    query_device(device, property, full_text, sizeof full_text - 1);
    snprintf(text, size, "%s", full_text);
}

uint64_t get_device_integer(cl_device_id device, cl_device_info property)
{
    union {
        cl_ulong as_ulong;
        cl_uint as_uint;
    } value = {0};
    size_t size = 0;
    if (clGetDeviceInfo(device, property, sizeof value, &value, &size) != CL_SUCCESS)
        return 0;
    return size == sizeof value.as_uint ? value.as_uint : value.as_ulong;
}

static uint64_t get_pci_address(cl_device_id device)
{
    cl_device_pci_bus_info_khr address;
    return query_device(device, CL_DEVICE_PCI_BUS_INFO_KHR, &address, sizeof address)
               ? make_pci_address(address.pci_domain, address.pci_bus, address.pci_device,
                                  address.pci_function)
               : 0;
}

/* Mesa and PoCL are drivers for other vendors' GPUs. */
static bool is_vendor_platform(cl_platform_id platform, uint32_t vendor)
{
    const char *vendor_name = vendor == VENDOR_NVIDIA  ? "NVIDIA"
                              : vendor == VENDOR_AMD   ? "Advanced Micro Devices"
                              : vendor == VENDOR_INTEL ? "Intel"
                                                       : NULL;
    char platform_vendor[256] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_VENDOR, sizeof platform_vendor - 1, platform_vendor,
                      NULL);
    return vendor_name && strstr(platform_vendor, vendor_name);
}

/* NVIDIA's UUIDs are unique, and give the same identity as in the CUDA back end. Other vendors'
   UUIDs may identify only a model or a PCI slot, which other nodes have too. */
static uint64_t compute_identity(cl_device_id device, const struct gpu_info *gpu, int index)
{
    uint64_t uuid[2];
    if (gpu->platform.vendor == VENDOR_NVIDIA &&
        query_device(device, CL_DEVICE_UUID_KHR, uuid, sizeof uuid))
        return uuid[0] ^ uuid[1];
    char host_name[256] = "";
    gethostname(host_name, sizeof host_name - 1);
    const uint64_t location = gpu->platform.pci_address
                                  ? gpu->platform.pci_address
                                  : hash_bytes((uint64_t)index, gpu->model, strlen(gpu->model));
    return hash_bytes(location, host_name, strlen(host_name));
}

struct gpu_info read_gpu_info(cl_platform_id platform, cl_device_id device, int index)
{
    const size_t largest = get_device_integer(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    const uint32_t vendor = (uint32_t)get_device_integer(device, CL_DEVICE_VENDOR_ID);
    struct gpu_info gpu = {
        .memory = get_device_integer(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer_bytes = largest < MAX_BUFFER_BYTES ? largest : MAX_BUFFER_BYTES,
        .single_only = get_device_integer(device, CL_DEVICE_DOUBLE_FP_CONFIG) == 0,
        .flushes_subnormals =
            !(get_device_integer(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM),
        .platform = {.is_gpu = get_device_integer(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU,
                     .is_vendor_driver = is_vendor_platform(platform, vendor),
                     .vendor = vendor,
                     .pci_address = get_pci_address(device)}};
    get_device_string(device, CL_DEVICE_NAME, gpu.model, sizeof gpu.model);
    gpu.needs_polling = gpu.platform.is_gpu; /* NVIDIA's driver calls back only every 20 ms */
    gpu.identity = compute_identity(device, &gpu, index);
    estimate_rates(device, &gpu);
    return gpu;
}
