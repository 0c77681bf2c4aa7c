/* Finding and starting the devices of all drivers. */
#include "kernels/opencl/opencl.h"
#include "kernels/opencl/process_state.h"

#include <clblast_c.h>
#include <stdio.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_OPENCL_DEVICES = 64 };
enum { GPU_WORK_GROUP_SIZE = 256, SMALL_WORK_GROUP_SIZE = 32 };

static struct device devices[MAX_OPENCL_DEVICES];
static int device_count;

/* PoCL 3.1 miscounts the references to a kernel's code, and aborts, if a larger launch of that
   kernel begins on any CPU device while another is running. */
static bool is_pocl_cpu(cl_device_id device)
{
    char version[256];
    get_device_string(device, CL_DEVICE_VERSION, version, sizeof version);
    return strstr(version, "HSTR: pthread") || strstr(version, "HSTR: cpu");
}

static void add_devices(cl_platform_id platform, int driver, cl_device_type type)
{
    cl_device_id ids[MAX_OPENCL_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, type, MAX_OPENCL_DEVICES, ids, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count && device_count < MAX_OPENCL_DEVICES; i++, device_count++) {
        struct device *device = &devices[device_count];
        device->id = ids[i];
        device->description = read_gpu_info(platform, ids[i], device_count);
        device->description.platform.driver = driver;
        const bool allows_large_groups =
            get_device_integer(ids[i], CL_DEVICE_MAX_WORK_GROUP_SIZE) >= GPU_WORK_GROUP_SIZE;
        device->work_group_size = type == CL_DEVICE_TYPE_GPU && allows_large_groups
                                      ? GPU_WORK_GROUP_SIZE
                                      : SMALL_WORK_GROUP_SIZE;
        device->needs_serialization = is_pocl_cpu(ids[i]);
    }
}

static void find_devices(void)
{
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                           CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    struct process_state process;
    process_save_state(&process);
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    for (size_t t = 0; t < sizeof types / sizeof *types; t++)
        for (cl_uint p = 0; p < count && p < MAX_PLATFORMS; p++)
            add_devices(platforms[p], (int)p, types[t]);
    process_restore_state(&process);
}

static int count_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    return device_count;
}

int probe_gpus(char *text, size_t size)
{
    if (count_devices() == 0) {
        snprintf(text, size, "no OpenCL driver offers a device");
        return 0;
    }
    size_t length = (size_t)snprintf(text, size, "CLBlast %d.%d.%d", CLBLAST_VERSION_MAJOR,
                                     CLBLAST_VERSION_MINOR, CLBLAST_VERSION_PATCH);
    for (int i = 0; i < device_count && length < size; i++)
        length += (size_t)snprintf(text + length, size - length, "; %d is %s", i,
                                   devices[i].description.model);
    return device_count;
}

static struct device *get_device(int gpu)
{
    if (gpu >= 0 && gpu < count_devices())
        return &devices[gpu];
    set_last_error(STATUS_FAILED, "there is no OpenCL device %d", gpu);
    return NULL;
}

enum status describe_gpu(int gpu, struct gpu_info *description)
{
    const struct device *device = get_device(gpu);
    if (device)
        *description = device->description;
    return device ? STATUS_OK : STATUS_FAILED;
}

/* LLVM installs signal handlers the first time that it compiles. This compilation is brief;
   restoring the handlers after a long one could overwrite those that the program has set
   meanwhile. */
static bool try_compiler(const struct device *device)
{
    cl_program program = compile_program(device, "kernel void nothing(global int *x) {}", "");
    if (program)
        clReleaseProgram(program);
    return program;
}

static void start_device(struct device *device)
{
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)platform, 0};
    cl_int result = CL_SUCCESS;
    if (!device->context)
        device->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
    if (!check_result(result, "opening the device") || !try_compiler(device))
        return;
    device->allocation_queue = clCreateCommandQueue(device->context, device->id, 0, &result);
    check_result(result, "creating a queue");
}

struct device *open_device(int gpu)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct device *device = get_device(gpu);
    if (!device)
        return NULL;
    pthread_mutex_lock(&lock);
    if (!device->allocation_queue) {
        struct process_state process;
        process_save_state(&process);
        start_device(device);
        process_restore_state(&process);
    }
    const bool started = device->allocation_queue;
    pthread_mutex_unlock(&lock);
    return started ? device : NULL;
}
