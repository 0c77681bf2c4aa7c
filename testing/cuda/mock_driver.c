#include "testing/cuda/mock_driver.h"

#include <cuda.h>
#include <stdlib.h>
#include <sys/mman.h>

static double *memory, queued_value;
static bool is_managed, is_queued, is_initialized;
static _Thread_local int context_depth;
static _Thread_local CUstreamCaptureMode capture_mode;
struct mock_state mock_state = {.concurrent_managed_access = true};

double *mock_queue_fill(double value, bool managed)
{
    if (!memory)
        memory = mmap(NULL, sizeof(double[MOCK_ELEMENTS]), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    is_initialized = true;
    queued_value = value;
    is_managed = managed;
    is_queued = true;
    return memory;
}

static CUresult run_queued_work(bool is_capture_safe)
{
    if (context_depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    mock_state.capture_unsafe_call_count += !is_capture_safe;
    for (int i = 0; i < MOCK_ELEMENTS && is_queued; i++)
        memory[i] = queued_value;
    is_queued = false;
    return CUDA_SUCCESS;
}

/* The definitions keep the parameter names of CUDA's header. */

CUresult cuCtxSynchronize(void)
{
    return run_queued_work(false);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    *dptr = bytesize;
    return context_depth > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    (void)dptr;
    return run_queued_work(capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    const CUstreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 2;
    return is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    (void)dev;
    if (attrib != CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)
        abort();
    *pi = mock_state.concurrent_managed_access;
    return CUDA_SUCCESS;
}

CUresult
cuPointerGetAttributes(unsigned numAttributes,
                       CUpointer_attribute *attributes, // NOLINT(readability-non-const-parameter)
                       void **data, CUdeviceptr ptr)
{
    const bool is_mock_memory = memory && ptr - (CUdeviceptr)memory < sizeof(double[MOCK_ELEMENTS]);
    for (unsigned i = 0; i < numAttributes && is_mock_memory; i++)
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)data[i] = is_managed ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(unsigned *)data[i] = is_managed;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    *flags = 0;
    *active = dev == 1;
    return CUDA_SUCCESS;
}

/* GPU 0 has no context, and Hyla must not create one. */
CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    if (dev != 1)
        abort();
    *pctx = NULL;
    return CUDA_SUCCESS;
}

#define DEFINE_STUB(name, parameters, action)                                                      \
    CUresult name parameters                                                                       \
    {                                                                                              \
        action;                                                                                    \
        return CUDA_SUCCESS;                                                                       \
    }

DEFINE_STUB(cuInit, (unsigned Flags), ((void)Flags, is_initialized = true))
DEFINE_STUB(cuDriverGetVersion, (int *driverVersion), *driverVersion = CUDA_VERSION)
DEFINE_STUB(cuDeviceGet, (CUdevice * device, int ordinal), *device = ordinal)
DEFINE_STUB(cuDevicePrimaryCtxRelease, (CUdevice dev), (void)dev)
DEFINE_STUB(cuCtxPushCurrent, (CUcontext ctx), ((void)ctx, context_depth++))
DEFINE_STUB(cuCtxPopCurrent, (CUcontext * pctx), (*pctx = NULL, context_depth--))

/* Symbols that must resolve but are never called. */
#define DEFINE_ABORTING_STUB(name)                                                                 \
    void unused_##name(void) __asm__(#name);                                                       \
    void unused_##name(void)                                                                       \
    {                                                                                              \
        abort();                                                                                   \
    }

DEFINE_ABORTING_STUB(cuGetErrorString)
DEFINE_ABORTING_STUB(cuDeviceGetName)
DEFINE_ABORTING_STUB(cuDeviceGetUuid_v2)
DEFINE_ABORTING_STUB(cuDeviceTotalMem_v2)
DEFINE_ABORTING_STUB(cuCtxGetCurrent)
DEFINE_ABORTING_STUB(cuCtxGetId)
DEFINE_ABORTING_STUB(cuTensorMapEncodeTiled)
DEFINE_ABORTING_STUB(cuCtxGetDevice)
DEFINE_ABORTING_STUB(cuStreamGetCtx)
DEFINE_ABORTING_STUB(cuStreamIsCapturing)
