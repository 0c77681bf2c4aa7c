/* The plug-in's function table, and the timing of calls. Allocation is excluded, and transfers are
   timed separately. */
#include "timing/peers/support.cuh"

#include <cublasXt.h>

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace peer
{

const Handles &select_gpu(int gpu)
{
    static std::map<int, Handles> handles_by_gpu;
    check_status(cudaSetDevice(gpu), "cudaSetDevice");
    Handles &handles = handles_by_gpu[gpu];
    if (!handles.blas)
        check_status(cublasCreate(&handles.blas), "cublasCreate");
    if (!handles.solver)
        check_status(cusolverDnCreate(&handles.solver), "cusolverDnCreate");
    if (!handles.parameters)
        check_status(cusolverDnCreateParams(&handles.parameters), "cusolverDnCreateParams");
    return handles;
}

namespace
{

template <class Work> double measure_seconds(Work work)
{
    check_status(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    auto start = std::chrono::steady_clock::now();
    work();
    check_status(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work> const char *catch_error_message(Work work)
{
    static std::string message;
    try {
        work();
        return nullptr;
    } catch (const std::exception &error) {
        cudaGetLastError();
        message = error.what();
        return message.c_str();
    }
}

/* cuSOLVER's 64-bit interface uses 64-bit pivots. */
template <class To, class From> void convert_pivots(void *to, const void *from, size_t count)
{
    std::vector<From> original(count);
    copy_bytes(original.data(), from, count * sizeof(From));
    std::vector<To> converted(original.begin(), original.end());
    copy_bytes(to, converted.data(), count * sizeof(To));
}

/* Runs the call once and restores the operands that it reads and overwrites. Does nothing if their
   backups do not fit in device memory. */
void run_warm_up(const peer_call &call, const Launch &launch)
{
    std::vector<std::pair<const peer_operand *, Memory>> backups;
    for (const peer_operand &operand : call.operands) {
        if (!operand.read || !operand.written)
            continue;
        size_t available = 0, total = 0;
        check_status(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
        if (operand.bytes > available / 10 * 9)
            return;
        backups.emplace_back(&operand, allocate_device_memory(operand.bytes));
        copy_bytes(backups.back().second.get(), operand.data, operand.bytes);
    }
    measure_seconds(launch);
    for (const auto &[operand, memory] : backups)
        copy_bytes(operand->data, memory.get(), operand->bytes);
}

void run(int gpu, const peer_call &original, bool warm_up, peer_result &result)
{
    const Handles &handles = select_gpu(gpu);
    peer_call resident = original;
    std::vector<Memory> owned;
    result = {};
    for (peer_operand &operand : resident.operands) {
        if (!operand.data || operand.on_device)
            continue;
        const void *source = operand.data;
        owned.push_back(allocate_device_memory(operand.bytes));
        operand.data = owned.back().get();
        if (operand.read)
            result.copy_seconds +=
                measure_seconds([&] { copy_bytes(operand.data, source, operand.bytes); });
    }

    const Arguments x(resident);
    const bool has_output_pivots =
        x.routine == "getrf" || x.routine == "gesv" || x.routine == "gesv_mixed";
    const size_t pivot_count = std::min(x.m, x.n);
    Memory pivots = allocate_device_memory(pivot_count * sizeof(int64_t)),
           info = allocate_device_memory(sizeof(int));
    check_status(cudaMemset(info.get(), 0, sizeof(int)), "cudaMemset");
    if (x.routine == "getrs")
        convert_pivots<int64_t, int>(pivots.get(), x.p.address, pivot_count);

    Launch launch = plan_call(handles, x, UntypedPointer{pivots.get()}, UntypedPointer{info.get()});
    if (warm_up)
        run_warm_up(resident, launch);
    result.resident_seconds = measure_seconds(launch);

    copy_bytes(&result.info, info.get(), sizeof(int));
    if (has_output_pivots)
        convert_pivots<int, int64_t>(x.p.address, pivots.get(), pivot_count);
    check_status(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    for (size_t i = 0; i < std::size(original.operands); i++) {
        const peer_operand &host_operand = original.operands[i];
        if (host_operand.written && !host_operand.on_device)
            result.copy_seconds += measure_seconds([&] {
                copy_bytes(host_operand.data, resident.operands[i].data, host_operand.bytes);
            });
    }
}

double run_tiled(gpu_list gpus, const peer_call &call, int tile)
{
    check_status(cudaSetDevice(gpus.ordinals[0]), "cudaSetDevice");
    cublasXtHandle_t handle = nullptr;
    check_status(cublasXtCreate(&handle), "cublasXtCreate");
    std::unique_ptr<cublasXtContext, decltype(&cublasXtDestroy)> owner(handle, cublasXtDestroy);
    check_status(cublasXtDeviceSelect(handle, gpus.count, gpus.ordinals), "cublasXtDeviceSelect");
    check_status(cublasXtSetBlockDim(handle, tile), "cublasXtSetBlockDim");

    const Arguments x(call);
    auto gemm = [&](size_t m, size_t n, size_t k, UntypedPointer c, size_t ldc) {
        call_by_type(x.type, "cuBLASXt gemm", cublasXtSgemm, cublasXtDgemm, cublasXtCgemm,
                     cublasXtZgemm, handle, x.trans, x.transb, m, n, k, x.alpha, x.a, size_t(x.lda),
                     x.b, size_t(x.ldb), x.beta, c, ldc);
    };
    /* Multiplying a small corner into scratch memory makes the handle allocate its tiles before
       timing starts. */
    // runs.
    const int corner = std::min({x.m, x.n, x.k, 256});
    std::vector<cuDoubleComplex> scratch(corner * corner);
    gemm(corner, corner, corner, UntypedPointer{scratch.data()}, corner);
    return measure_seconds([&] { gemm(x.m, x.n, x.k, x.c, x.ldc); });
}

/* A GPU's power draw, and so its clock rate, depends on the data. */
__global__ void fill_uniform(double *x, size_t count)
{
    size_t stride = size_t(gridDim.x) * blockDim.x;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += stride) {
        uint64_t z = (i + 1) * 0x9e3779b97f4a7c15U;
        z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
        z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
        x[i] = double(int64_t(z ^ (z >> 31))) * 0x1p-63;
    }
}

void measure_sustained_dgemm(int gpu, int64_t &order, double &gflops)
{
    const Handles &handles = select_gpu(gpu);
    size_t available = 0, total = 0;
    check_status(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
    int n = 16384;
    while (n > 1 && 4 * sizeof(double) * n * n > available)
        n /= 2;
    const size_t count = size_t(n) * n;
    Memory memory = allocate_device_memory(3 * count * sizeof(double));
    double *a = UntypedPointer{memory.get()}, *b = a + count, *c = b + count;
    fill_uniform<<<1024, 256>>>(a, 2 * count);
    check_status(cudaGetLastError(), "fill_uniform");

    const double one = 1, zero = 0;
    auto gemm = [&] {
        check_status(cublasDgemm(handles.blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n,
                                 &zero, c, n),
                     "cublasDgemm");
    };
    measure_seconds(gemm);
    double seconds = 0, calls = 0;
    for (; seconds < 3; calls++)
        seconds += measure_seconds(gemm);
    order = n;
    gflops = 2e-9 * calls * double(count) * n / seconds;
}

const char *get_library_version(const char *library)
{
    static std::string text;
    const auto get_property = [&](libraryPropertyType name) {
        int value = 0;
        if (std::string(library) == "cuSOLVER")
            cusolverGetProperty(name, &value);
        else
            cublasGetProperty(name, &value);
        return std::to_string(value);
    };
    text = get_property(MAJOR_VERSION) + "." + get_property(MINOR_VERSION) + "." +
           get_property(PATCH_LEVEL);
    return text.c_str();
}

const peers TABLE = {
    get_library_name,
    get_library_version,
    [](int gpu, const peer_call *call, bool warm_up, peer_result *result) {
        return catch_error_message([&] { run(gpu, *call, warm_up, *result); });
    },
    [](const gpu_list *gpus, const peer_call *call, int tile, double *seconds) {
        return catch_error_message([&] { *seconds = run_tiled(*gpus, *call, tile); });
    },
    [](int gpu, int64_t *order, double *gflops) {
        return catch_error_message([&] { measure_sustained_dgemm(gpu, *order, *gflops); });
    },
};

} // namespace
} // namespace peer

const peers *hyla_peers(void)
{
    return &peer::TABLE;
}
