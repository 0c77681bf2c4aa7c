#include "kernels/cuda/driver.cuh"

#include <cstdio>
#include <cstring>
#include <dlfcn.h>

namespace hyla
{

template <class Function>
static void load_symbol(void *library, const char *name, Function &function)
{
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (!function)
        throw_failure(STATUS_FAILED, "the NVIDIA driver lacks a function", name);
}

static Driver load_driver()
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        throw_failure(STATUS_FAILED, "no NVIDIA driver", dlerror());
    Driver loaded;
    load_symbol(library, "cuInit", loaded.initialize);
    load_symbol(library, "cuDriverGetVersion", loaded.get_version);
    load_symbol(library, "cuGetErrorString", loaded.get_error_string);
    load_symbol(library, "cuDeviceGetCount", loaded.get_gpu_count);
    load_symbol(library, "cuDeviceGet", loaded.get_gpu);
    load_symbol(library, "cuDeviceGetName", loaded.get_gpu_name);
    load_symbol(library, "cuDeviceGetUuid_v2", loaded.get_gpu_uuid);
    load_symbol(library, "cuDeviceTotalMem_v2", loaded.get_gpu_memory);
    load_symbol(library, "cuDeviceGetAttribute", loaded.get_gpu_attribute);
    load_symbol(library, "cuDevicePrimaryCtxRetain", loaded.retain_context);
    load_symbol(library, "cuDevicePrimaryCtxRelease_v2", loaded.release_context);
    load_symbol(library, "cuDevicePrimaryCtxGetState", loaded.get_context_state);
    load_symbol(library, "cuCtxSynchronize", loaded.synchronize);
    load_symbol(library, "cuCtxPushCurrent_v2", loaded.push_context);
    load_symbol(library, "cuCtxPopCurrent_v2", loaded.pop_context);
    load_symbol(library, "cuCtxGetCurrent", loaded.get_current_context);
    load_symbol(library, "cuCtxGetId", loaded.get_context_id);
    load_symbol(library, "cuCtxGetDevice", loaded.get_context_gpu);
    load_symbol(library, "cuMemAlloc_v2", loaded.allocate_memory);
    load_symbol(library, "cuMemFree_v2", loaded.free_memory);
    load_symbol(library, "cuThreadExchangeStreamCaptureMode", loaded.exchange_capture_mode);
    load_symbol(library, "cuStreamGetCtx", loaded.get_stream_context);
    load_symbol(library, "cuStreamIsCapturing", loaded.is_capturing);
    load_symbol(library, "cuPointerGetAttributes", loaded.get_pointer_attributes);
    load_symbol(library, "cuTensorMapEncodeTiled", loaded.encode_tensor_map);
    return loaded;
}

const Driver &get_driver()
{
    static const Driver loaded = load_driver();
    return loaded;
}

CUdevice get_gpu_handle(int gpu)
{
    CUdevice handle;
    check_result(get_driver().initialize(0), "starting the NVIDIA driver");
    check_result(get_driver().get_gpu(&handle, gpu), "finding the GPU");
    return handle;
}

int get_gpu_attribute(int gpu, CUdevice_attribute attribute)
{
    int value;
    check_result(get_driver().get_gpu_attribute(&value, attribute, get_gpu_handle(gpu)),
                 "querying a GPU attribute");
    return value;
}

int probe_gpus(char *text, size_t size)
{
    const FloatingPointGuard fp_guard;
    int count = 0;
    const Status status = run_guarded([&] {
        int version;
        check_result(get_driver().get_version(&version), "asking for the driver's version");
        char versions[96];
        snprintf(versions, sizeof versions, "CUDA %d.%d, cuBLAS %d.%d, driver for CUDA %d.%d",
                 CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, CUBLAS_VER_MAJOR,
                 CUBLAS_VER_MINOR, version / 1000, version % 1000 / 10);
        if (version / 1000 < CUDART_VERSION / 1000)
            throw_failure(STATUS_FAILED, "the NVIDIA driver is too old", versions);
        check_result(get_driver().initialize(0), "starting the NVIDIA driver");
        check_result(get_driver().get_gpu_count(&count), "counting GPUs");
        if (count == 0)
            throw_failure(STATUS_FAILED, "no GPU is visible", versions);
        snprintf(text, size, "%s", versions);
    });
    if (status == STATUS_OK)
        return count;
    snprintf(text, size, "%s", get_last_error());
    return 0;
}

static void estimate_rates(int gpu, struct gpu_info *description)
{
    const auto attribute = [&](CUdevice_attribute name) { return get_gpu_attribute(gpu, name); };
    const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    const int minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    const int lanes = major < 8 || (major == 8 && minor == 0) ? 64 : 128;
    const double peak = 2e-6 * lanes * attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                        attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
    const int fp32_to_fp64_ratio =
        attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO);
    const bool double_tensor_cores = fp32_to_fp64_ratio == 2 && (major == 8 || major == 9);

    /* An H100 sustains 51 and 53 of its 67 TFLOP/s. */
    description->gflops_single = 0.78 * peak;
    description->gflops_double = 0.78 * peak / fp32_to_fp64_ratio * (double_tensor_cores ? 2 : 1);
    /* The rate of 16 PCI Express lanes of the GPU's generation. */
    description->link_gbs = major >= 9 ? 50 : major == 8 ? 24 : 12;
}

Status describe_gpu(int gpu, struct gpu_info *description)
{
    const FloatingPointGuard fp_guard;
    return run_guarded([&] {
        const CUdevice handle = get_gpu_handle(gpu);
        check_result(
            get_driver().get_gpu_name(description->model, sizeof description->model, handle),
            "querying the GPU's name");
        check_result(get_driver().get_gpu_memory(&description->memory, handle),
                     "querying the GPU's memory");
        CUuuid uuid;
        check_result(get_driver().get_gpu_uuid(&uuid, handle), "querying the GPU's identity");
        uint64_t halves[2];
        memcpy(halves, uuid.bytes, sizeof halves);
        description->identity = halves[0] ^ halves[1];
        description->platform.pci_address =
            make_pci_address(get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                             get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                             get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), 0);
        estimate_rates(gpu, description);
    });
}

/* Queries every GPU, because a kernel on any GPU without this attribute blocks the host's
   access. */
static bool supports_concurrent_managed_access()
{
    int count = 0;
    check_result(get_driver().get_gpu_count(&count), "counting GPUs");
    for (int gpu = 0; gpu < count; gpu++)
        if (!get_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS))
            return false;
    return true;
}

/* Managed memory counts as pageable: the host can access it, and it may exceed the GPU's memory. */
struct location locate_address(const void *address)
{
    struct location location = {MEMORY_PAGEABLE, 0, false, false};
    run_guarded([&] {
        unsigned kind = 0, managed = 0;
        int gpu = 0;
        CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                       CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
        void *values[] = {&kind, &managed, &gpu};
        const CUresult result =
            get_driver().get_pointer_attributes(3, names, values, CUdeviceptr(address));
        if (result != CUDA_SUCCESS)
            return;
        if (managed)
            location = {MEMORY_PAGEABLE, 0, true, !supports_concurrent_managed_access()};
        else if (kind == CU_MEMORYTYPE_DEVICE)
            location = {MEMORY_DEVICE, gpu, false, false};
        else if (kind == CU_MEMORYTYPE_HOST)
            location = {MEMORY_PINNED, 0, true, false};
    });
    return location;
}

/* The default streams belong to the thread's current GPU, or to GPU 0 if no context is current. */
int get_stream_gpu(void *stream)
{
    CUdevice gpu = -1;
    run_guarded([&] {
        const auto handle = static_cast<CUstream>(stream);
        CUcontext context;
        CUstreamCaptureStatus capture;
        if (get_driver().get_stream_context(handle, &context) != CUDA_SUCCESS) {
            gpu = !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD ? 0 : -1;
        } else if (get_driver().push_context(context) == CUDA_SUCCESS) {
            if (get_driver().is_capturing(handle, &capture) == CUDA_SUCCESS &&
                capture == CU_STREAM_CAPTURE_STATUS_NONE)
                get_driver().get_context_gpu(&gpu);
            get_driver().pop_context(&context);
        }
    });
    return gpu;
}

static thread_local int relaxation_depth;
static thread_local CUstreamCaptureMode saved_capture_mode;

void relax_capture_mode()
{
    const auto exchange_capture_mode = get_driver().exchange_capture_mode;
    if (relaxation_depth++ > 0)
        return;
    saved_capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    exchange_capture_mode(&saved_capture_mode);
}

void restore_capture_mode()
{
    if (--relaxation_depth == 0)
        get_driver().exchange_capture_mode(&saved_capture_mode);
}

/* cuCtxSynchronize invalidates every capture in the context, whatever the thread's capture mode.
   cuMemFree waits for the same work, and is allowed in relaxed mode. */
CUresult synchronize_context()
{
    CUdeviceptr buffer;
    const CUresult result = get_driver().allocate_memory(&buffer, 1);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return get_driver().synchronize();
    return result == CUDA_SUCCESS ? get_driver().free_memory(buffer) : result;
}

static void synchronize_primary_context(int gpu)
{
    const CUdevice handle = get_gpu_handle(gpu);
    unsigned flags;
    int active = 0;
    CUcontext primary;
    if (get_driver().get_context_state(handle, &flags, &active) != CUDA_SUCCESS || !active ||
        get_driver().retain_context(&primary, handle) != CUDA_SUCCESS)
        return;
    if (get_driver().push_context(primary) == CUDA_SUCCESS) {
        synchronize_context();
        get_driver().pop_context(&primary);
    }
    get_driver().release_context(handle);
}

/* Synchronizes the thread's current context first, which need not be a primary context. Errors of
   the program's work are left for the program to detect. */
void synchronize_all_gpus()
{
    const FloatingPointGuard fp_guard;
    run_guarded([] {
        const RelaxedCapture relaxed;
        int count = 0;
        synchronize_context();
        get_driver().get_gpu_count(&count);
        for (int gpu = 0; gpu < count; gpu++)
            synchronize_primary_context(gpu);
    });
}

} // namespace hyla
