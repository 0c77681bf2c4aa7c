/* The CUDA driver, loaded at run time so that the back end also loads on machines without one, and
   the queries about GPUs and addresses that need no context. */
#ifndef KERNELS_CUDA_DRIVER_CUH
#define KERNELS_CUDA_DRIVER_CUH

#include "kernels/cuda/device.cuh"

#include <cfenv>

namespace hyla
{

struct Driver {
    decltype(&cuInit) initialize;
    decltype(&cuDriverGetVersion) get_version;
    decltype(&cuGetErrorString) get_error_string;
    decltype(&cuDeviceGetCount) get_gpu_count;
    decltype(&cuDeviceGet) get_gpu;
    decltype(&cuDeviceGetName) get_gpu_name;
    decltype(&cuDeviceGetUuid_v2) get_gpu_uuid;
    decltype(&cuDeviceTotalMem) get_gpu_memory;
    decltype(&cuDeviceGetAttribute) get_gpu_attribute;
    decltype(&cuDevicePrimaryCtxRetain) retain_context;
    decltype(&cuDevicePrimaryCtxRelease) release_context;
    decltype(&cuDevicePrimaryCtxGetState) get_context_state;
    decltype(&cuCtxSynchronize) synchronize;
    decltype(&cuCtxPushCurrent) push_context;
    decltype(&cuCtxPopCurrent) pop_context;
    decltype(&cuCtxGetCurrent) get_current_context;
    decltype(&cuCtxGetId) get_context_id;
    decltype(&cuCtxGetDevice) get_context_gpu;
    decltype(&cuMemAlloc) allocate_memory;
    decltype(&cuMemFree) free_memory;
    decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
    decltype(&cuStreamGetCtx) get_stream_context;
    decltype(&cuStreamIsCapturing) is_capturing;
    decltype(&cuPointerGetAttributes) get_pointer_attributes;
    decltype(&cuTensorMapEncodeTiled) encode_tensor_map;
};

/* Loads the driver on first use. These three throw a Failure if there is no driver, and the last
   two also if `gpu` is not a valid ordinal. */
const Driver &get_driver();
CUdevice get_gpu_handle(int gpu);
int get_gpu_attribute(int gpu, CUdevice_attribute attribute);

/* Entries of struct backend, which has their contracts. They do not throw. */
int probe_gpus(char *text, size_t size);
Status describe_gpu(int gpu, struct gpu_info *description);
struct location locate_address(const void *address);
void synchronize_all_gpus();
int get_stream_gpu(void *stream);

/* Waits for all work of the current context. */
CUresult synchronize_context();

/* Puts the thread in relaxed capture mode until the matching restore_capture_mode; the calls nest.
   In the default mode, an allocation or an event query invalidates the graph that any other thread
   is capturing in global mode. */
void relax_capture_mode();
void restore_capture_mode();

class RelaxedCapture
{
  public:
    RelaxedCapture()
    {
        relax_capture_mode();
    }
    RelaxedCapture(const RelaxedCapture &) = delete;
    ~RelaxedCapture()
    {
        restore_capture_mode();
    }
};

/* Saves the floating-point environment and restores it on destruction, so that exceptions raised in
   the vendor's code do not reach the calling thread. */
class FloatingPointGuard
{
    fenv_t saved;

  public:
    FloatingPointGuard()
    {
        feholdexcept(&saved);
    }
    FloatingPointGuard(const FloatingPointGuard &) = delete;
    ~FloatingPointGuard()
    {
        fesetenv(&saved);
    }
};

} // namespace hyla

#endif
