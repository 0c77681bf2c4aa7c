/* Makes PoCL's first devices appear as GPUs of other drivers, with a clock of 1 GHz.

       MOCK_CARDS="DRIVER,VENDOR,BUS,UNITS,MODEL ..."

   DRIVER is a name in `drivers`, VENDOR is hexadecimal, and a BUS of 0 is not reported. A MODEL
   such as sm_86 also sets NVIDIA's compute capability. */
#include "testing/opencl/mock.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

enum { DRIVER_COUNT = 5, MAX_DEVICES = 16 };

/* The address of each entry serves as its cl_platform_id. */
static struct driver {
    const char *name, *vendor_name;
} drivers[DRIVER_COUNT] = {{"mesa", "Mesa/X.org"},
                           {"nvidia", "NVIDIA Corporation"},
                           {"amd", "Advanced Micro Devices, Inc."},
                           {"intel", "Intel(R) Corporation"},
                           {"intel2", "Intel(R) Corporation"}};

struct gpu {
    char text[512];
    const char *driver, *model;
    cl_uint vendor, bus, units;
};

static cl_platform_id get_pocl_platform(void)
{
    cl_platform_id platform = NULL;
    REAL(clGetPlatformIDs)(1, &platform, NULL);
    return platform;
}

static cl_uint list_real_devices(cl_device_id devices[MAX_DEVICES])
{
    cl_uint count = 0;
    REAL(clGetDeviceIDs)(get_pocl_platform(), CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count);
    return count;
}

static bool parse_mock_gpu(cl_device_id device, struct gpu *gpu)
{
    const char *list = getenv("MOCK_CARDS");
    if (!list || strlen(list) >= sizeof gpu->text)
        return false;
    cl_device_id devices[MAX_DEVICES];
    const cl_uint count = list_real_devices(devices);
    char *rest = memcpy(gpu->text, list, strlen(list) + 1), *entry = NULL;
    for (cl_uint i = 0; i < count && (entry = strsep(&rest, " ")) && devices[i] != device; i++)
        entry = NULL;
    if (!entry || !strchr(entry, ','))
        return false;
    gpu->driver = strsep(&entry, ",");
    gpu->vendor = (cl_uint)strtoul(entry, &entry, 16);
    gpu->bus = (cl_uint)strtoul(entry + 1, &entry, 10);
    gpu->units = (cl_uint)strtoul(entry + 1, &entry, 10);
    gpu->model = entry + 1;
    return true;
}

static bool write_reply(struct reply reply, const void *value, size_t size)
{
    if (reply.value && reply.capacity >= size)
        memcpy(reply.value, value, size);
    if (reply.size)
        *reply.size = size;
    return true;
}

static bool write_uint_reply(struct reply reply, cl_uint value)
{
    return write_reply(reply, &value, sizeof value);
}

bool get_mock_gpu_info(cl_device_id device, cl_device_info param_name, struct reply reply)
{
    struct gpu gpu;
    if (!parse_mock_gpu(device, &gpu))
        return false;
    const cl_uint capability =
        strncmp(gpu.model, "sm_", 3) == 0 ? (cl_uint)strtoul(gpu.model + 3, NULL, 10) : 0;
    const cl_device_pci_bus_info_khr address = {.pci_bus = gpu.bus};
    switch (param_name) {
    case CL_DEVICE_TYPE:
        return write_reply(reply, &(cl_device_type){CL_DEVICE_TYPE_GPU}, sizeof(cl_device_type));
    case CL_DEVICE_NAME:
        return write_reply(reply, gpu.model, strlen(gpu.model) + 1);
    case CL_DEVICE_VENDOR_ID:
        return write_uint_reply(reply, gpu.vendor);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return write_uint_reply(reply, gpu.units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        return write_uint_reply(reply, 1000);
    case CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV:
        return capability && write_uint_reply(reply, capability / 10);
    case CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV:
        return capability && write_uint_reply(reply, capability % 10);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return gpu.bus && write_reply(reply, &address, sizeof address);
    default:
        return false;
    }
}

static const struct driver *find_driver(cl_platform_id platform)
{
    for (int i = 0; i < DRIVER_COUNT; i++)
        if ((void *)platform == &drivers[i])
            return &drivers[i];
    return NULL;
}

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    if (!getenv("MOCK_CARDS"))
        return REAL(clGetPlatformIDs)(num_entries, platforms, num_platforms);
    for (cl_uint i = 0; platforms && i < num_entries && i <= DRIVER_COUNT; i++)
        platforms[i] = i < DRIVER_COUNT ? (cl_platform_id)&drivers[i] : get_pocl_platform();
    if (num_platforms)
        *num_platforms = DRIVER_COUNT + 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret)
{
    const struct driver *driver = find_driver(platform);
    if (!driver)
        return REAL(clGetPlatformInfo)(platform, param_name, param_value_size, param_value,
                                       param_value_size_ret);
    write_reply((struct reply){param_value, param_value_size, param_value_size_ret},
                driver->vendor_name, strlen(driver->vendor_name) + 1);
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices)
{
    const struct driver *driver = find_driver(platform);
    cl_device_id all[MAX_DEVICES];
    cl_uint found = 0;
    for (cl_uint i = 0, count = list_real_devices(all); i < count; i++) {
        struct gpu gpu;
        const bool is_listed = parse_mock_gpu(all[i], &gpu)
                                   ? driver && strcmp(gpu.driver, driver->name) == 0 &&
                                         (device_type & CL_DEVICE_TYPE_GPU)
                                   : !driver && (device_type & CL_DEVICE_TYPE_CPU);
        if (is_listed && devices && found < num_entries)
            devices[found] = all[i];
        found += is_listed;
    }
    if (num_devices)
        *num_devices = found;
    return found > 0 ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}
