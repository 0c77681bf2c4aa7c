#include "kernels/cuda/device.cuh"
#include "kernels/cuda/driver.cuh"

#include <cstdio>
#include <iterator>

namespace hyla
{

static thread_local char message[256];

const char *get_last_error()
{
    return message;
}

void throw_failure(Status status, const char *action, const char *reason)
{
    snprintf(message, sizeof message, "%s: %s", action, reason);
    throw Failure{status};
}

void check_result(cudaError_t result, const char *action)
{
    if (result == cudaSuccess)
        return;
    cudaGetLastError();
    throw_failure(result == cudaErrorMemoryAllocation ? STATUS_NO_MEMORY : STATUS_FAILED, action,
                  cudaGetErrorString(result));
}

void check_result(cublasStatus_t result, const char *action)
{
    if (result != CUBLAS_STATUS_SUCCESS)
        throw_failure(result == CUBLAS_STATUS_ALLOC_FAILED ? STATUS_NO_MEMORY : STATUS_FAILED,
                      action, cublasGetStatusString(result));
}

void check_result(CUresult result, const char *action)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *reason = nullptr;
    get_driver().get_error_string(result, &reason);
    throw_failure(result == CUDA_ERROR_OUT_OF_MEMORY ? STATUS_NO_MEMORY : STATUS_FAILED, action,
                  reason ? reason : "unknown error");
}

void enter_context(const Context *context)
{
    unsigned long long id;
    check_result(get_driver().get_context_id(context->primary, &id),
                 "making the GPU's context current");
    if (id != context->primary_id)
        throw_failure(STATUS_FAILED, "making the GPU's context current",
                      "the program has reset the device");
    check_result(get_driver().push_context(context->primary), "making the GPU's context current");
    relax_capture_mode();
}

void leave_context()
{
    CUcontext popped;
    restore_capture_mode();
    get_driver().pop_context(&popped);
}

/* Always sets the same values, because other contexts may be launching the kernel concurrently. */
static void raise_limits(Context *context, const void *kernel, bool cluster)
{
    const void *&cached =
        context
            ->configured_kernels[uintptr_t(kernel) / 16 % std::size(context->configured_kernels)];
    if (cached == kernel)
        return;
    cudaFuncAttributes attributes;
    check_result(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
    check_result(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      context->shared_bytes - int(attributes.sharedSizeBytes)),
                 "reserving shared memory");
    if (cluster)
        check_result(
            cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1),
            "allowing large clusters");
    cached = kernel;
}

void launch_untyped(Queue *queue, const Launch &shape, const void *kernel, void **parameters)
{
    cudaLaunchAttribute attributes[2] = {};
    unsigned count = 0;
    const auto add_attribute = [&](cudaLaunchAttributeID name) -> cudaLaunchAttributeValue & {
        attributes[count].id = name;
        return attributes[count++].val;
    };
    if (shape.mode == Launch::HIGH_PRIORITY)
        add_attribute(cudaLaunchAttributePriority).priority = queue->context->high_priority;
    if (shape.mode == Launch::COOPERATIVE)
        add_attribute(cudaLaunchAttributeCooperative).cooperative = 1;
    if (shape.mode == Launch::CLUSTER)
        add_attribute(cudaLaunchAttributeClusterDimension).clusterDim = {shape.blocks.x, 1, 1};
    if (shape.early && queue->context->max_cluster_size > 0) /* both need Hopper */
        add_attribute(cudaLaunchAttributeProgrammaticStreamSerialization)
            .programmaticStreamSerializationAllowed = 1;

    if (shape.shared_bytes > 0)
        raise_limits(queue->context, kernel, shape.mode == Launch::CLUSTER);
    const cudaLaunchConfig_t configuration = {shape.blocks,  shape.threads, shape.shared_bytes,
                                              queue->stream, attributes,    count};
    check_result(cudaLaunchKernelExC(&configuration, kernel, parameters), "launching a kernel");
}

} // namespace hyla
