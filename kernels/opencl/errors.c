#include "kernels/opencl/opencl.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char error[256];

enum status set_last_error(enum status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error, sizeof error, format, values);
    va_end(values);
    return status;
}

const char *get_last_error(void)
{
    return error;
}

static const char *get_error_string(cl_int result)
{
    switch (result) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
        return "the driver has no compiler";
    case CL_BUILD_PROGRAM_FAILURE:
        return "the driver's compiler failed";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
        return "out of memory";
    case CL_OUT_OF_RESOURCES:
        return "out of resources";
    default:
        return "failed";
    }
}

bool check_result(cl_int result, const char *action)
{
    if (result != CL_SUCCESS)
        set_last_error(STATUS_FAILED, "%s: %s (OpenCL error %d)", action, get_error_string(result),
                       result);
    return result == CL_SUCCESS;
}

bool check_queue_result(struct queue *queue, cl_int result, const char *action)
{
    queue->failed = queue->failed || !check_result(result, action);
    return !queue->failed;
}
