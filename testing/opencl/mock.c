/* A preloaded library that makes PoCL behave like more limited drivers, as these variables select:

       MOCK_LARGEST_BUFFER=BYTES  the maximum buffer size; total memory is 32 times as much
       MOCK_SINGLE_ONLY=1         no double precision
       MOCK_NO_SUBNORMALS=1       single precision flushes subnormals to zero
       MOCK_FAILING_LAUNCH=N      launch N fails, counting from 1
       MOCK_SKIPPED_KERNEL=NAME   launches of that OpenCL kernel succeed and do nothing
       MOCK_NO_SOURCE=1           Hyla's OpenCL programs do not compile
       MOCK_FAST=1                10000 compute units
       MOCK_NO_CONTEXT=1          no device can be opened
       MOCK_OBLONG_TILES=1        the tuning with which CLBlast before 1.6.3 is incorrect
       MOCK_STRICT=1              rejects a rectangular write that reaches a buffer's last row */
#include "testing/opencl/mock.h"

#include <clblast_c.h>
#include <stdlib.h>
#include <string.h>

static cl_ulong get_env_integer(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

/* The definitions keep the parameter names of OpenCL's header. */

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret)
{
    if (get_mock_gpu_info(device, param_name,
                          (struct reply){param_value, param_value_size, param_value_size_ret}))
        return CL_SUCCESS;
    const cl_int result = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                                param_value_size_ret);
    const cl_ulong max_buffer_bytes = get_env_integer("MOCK_LARGEST_BUFFER");
    if (result != CL_SUCCESS || !param_value)
        return result;
    if (max_buffer_bytes && param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)param_value = max_buffer_bytes;
    if (max_buffer_bytes && param_name == CL_DEVICE_GLOBAL_MEM_SIZE)
        *(cl_ulong *)param_value = 32 * max_buffer_bytes;
    if (get_env_integer("MOCK_SINGLE_ONLY") && param_name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value = 0;
    if (get_env_integer("MOCK_NO_SUBNORMALS") && param_name == CL_DEVICE_SINGLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value &= ~(cl_device_fp_config)CL_FP_DENORM;
    if (get_env_integer("MOCK_FAST") && param_name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)param_value = 10000;
    return result;
}

static void *fail_with_error(cl_int result, cl_int *errcode_ret)
{
    if (errcode_ret)
        *errcode_ret = result;
    return NULL;
}

static void set_nonsquare_tiles(cl_device_id device)
{
    const char *names[] = {"GEMMK", "KREG",  "KWG", "KWI", "MWG",  "NWG",  "MDIMA", "MDIMC",
                           "NDIMB", "NDIMC", "SA",  "SB",  "STRM", "STRN", "VWM",   "VWN"};
    static const size_t values[] = {1, 1, 1, 1, 16, 32, 4, 4, 4, 4, 0, 0, 0, 0, 1, 1};
    if (CLBlastOverrideParameters(device, "Xgemm", CLBlastPrecisionSingle, 16, names, values) ||
        CLBlastOverrideParameters(device, "GemmRoutine", CLBlastPrecisionSingle, 1,
                                  &(const char *){"XGEMM_MIN_INDIRECT_SIZE"}, &(size_t){1}))
        abort();
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *pfn_notify)(const char *, const void *, size_t,
                                                         void *),
                           void *user_data, cl_int *errcode_ret)
{
    if (get_env_integer("MOCK_OBLONG_TILES"))
        set_nonsquare_tiles(*devices);
    return get_env_integer("MOCK_NO_CONTEXT")
               ? fail_with_error(CL_OUT_OF_HOST_MEMORY, errcode_ret)
               : REAL(clCreateContext)(properties, num_devices, devices, pfn_notify, user_data,
                                       errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret)
{
    const cl_ulong max_buffer_bytes = get_env_integer("MOCK_LARGEST_BUFFER");
    return max_buffer_bytes && size > max_buffer_bytes
               ? fail_with_error(CL_INVALID_BUFFER_SIZE, errcode_ret)
               : REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    return get_env_integer("MOCK_NO_SOURCE") && strstr(strings[0], "struct layout")
               ? fail_with_error(CL_COMPILER_NOT_AVAILABLE, errcode_ret)
               : REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data)
{
    if (get_env_integer("MOCK_SINGLE_ONLY") && options && strstr(options, "DOUBLE=1"))
        return CL_BUILD_PROGRAM_FAILURE;
    return REAL(clBuildProgram)(program, num_devices, device_list, options, pfn_notify, user_data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    static _Atomic cl_ulong launches;
    if (++launches == get_env_integer("MOCK_FAILING_LAUNCH"))
        return CL_OUT_OF_RESOURCES;
    char name[64] = "";
    const char *skipped_name = getenv("MOCK_SKIPPED_KERNEL");
    REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (skipped_name && strcmp(name, skipped_name) == 0)
        return REAL(clEnqueueMarkerWithWaitList)(command_queue, num_events_in_wait_list,
                                                 event_wait_list, event);
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue command_queue, cl_mem buffer,
                                cl_bool blocking_write, const size_t *buffer_origin,
                                const size_t *host_origin, const size_t *region,
                                size_t buffer_row_pitch, size_t buffer_slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                                cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                cl_event *event)
{
    size_t size = 0;
    REAL(clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (get_env_integer("MOCK_STRICT") && (buffer_origin[1] + region[1]) * buffer_row_pitch >= size)
        return CL_INVALID_VALUE;
    return REAL(clEnqueueWriteBufferRect)(command_queue, buffer, blocking_write, buffer_origin,
                                          host_origin, region, buffer_row_pitch, buffer_slice_pitch,
                                          host_row_pitch, host_slice_pitch, ptr,
                                          num_events_in_wait_list, event_wait_list, event);
}
