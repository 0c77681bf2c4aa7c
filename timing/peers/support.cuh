/* Support for the peers plug-in: checked calls, owned device memory, and dispatch over the four
   types. */
#ifndef TIMING_PEERS_SUPPORT_CUH
#define TIMING_PEERS_SUPPORT_CUH

#include "testing/common/peers.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

namespace peer
{

/* Throws std::runtime_error, with `call_name` in the message, unless `status` is success. */
inline void check_status(cudaError_t status, const char *call_name)
{
    if (status != cudaSuccess)
        throw std::runtime_error(std::string(call_name) + ": " + cudaGetErrorString(status));
}

inline void check_status(cublasStatus_t status, const char *call_name)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        throw std::runtime_error(std::string(call_name) + ": " + cublasGetStatusString(status));
}

inline void check_status(cusolverStatus_t status, const char *call_name)
{
    if (status != CUSOLVER_STATUS_SUCCESS)
        throw std::runtime_error(std::string(call_name) + ": cuSOLVER status " +
                                 std::to_string(static_cast<int>(status)));
}

using Memory = std::shared_ptr<void>;

inline Memory allocate_device_memory(size_t bytes)
{
    void *memory = nullptr;
    check_status(cudaMalloc(&memory, std::max<size_t>(bytes, 1)), "cudaMalloc");
    /* An error of cudaFree recurs in the next CUDA call, which can report it. */
    return Memory(memory, [](void *owned) { cudaFree(owned); });
}

inline void copy_bytes(void *to, const void *from, size_t bytes)
{
    check_status(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
}

/* Converts implicitly to the pointer type that a typed function takes. */
struct UntypedPointer {
    void *address;

    template <class T> operator T *() const
    {
        return static_cast<T *>(address);
    }
};

template <class S, class D, class C, class Z, class... Argument>
void call_by_type(char type, const char *call_name, S s, D d, C c, Z z, Argument... argument)
{
    check_status(type == 's'   ? s(argument...)
                 : type == 'd' ? d(argument...)
                 : type == 'c' ? c(argument...)
                               : z(argument...),
                 call_name);
}

/* A call's arguments in the types of cuBLAS and cuSOLVER. The scalars are copied because CUDA's
   complex types need stricter alignment than C's. */
// than C's.
struct Arguments {
    explicit Arguments(const peer_call &call);
    Arguments(const Arguments &) = delete;

    std::string routine;
    char type;
    cudaDataType data_type;
    size_t element_size;
    cublasSideMode_t side;
    cublasFillMode_t uplo;
    cublasOperation_t trans, transb;
    cublasDiagType_t diag;
    cusolverEigMode_t job;
    cusolverEigType_t itype;
    int m, n, k, nrhs, lda, ldb, ldc;
    cuDoubleComplex scalars[2] = {};
    UntypedPointer alpha{&scalars[0]}, beta{&scalars[1]}, a, b, c, p;
};

struct Handles {
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t solver = nullptr;
    cusolverDnParams_t parameters = nullptr;
};

/* Makes `gpu` current, and returns its handles, which last as long as the process. Not
   thread-safe. */
const Handles &select_gpu(int gpu);

/* Enqueues a planned call. It owns the workspace, and refers to the Handles and Arguments that it
   was planned with, which must outlive it. */
using Launch = std::function<void()>;

/* Returns "cuBLAS" or "cuSOLVER", or NULL if neither has the routine. */
const char *get_library_name(const char *routine);

/* Allocates the workspace for x.routine, and returns the function that enqueues the call. The
   operands, `info` and the 64-bit `pivots` must be on the current GPU. */
Launch plan_call(const Handles &handles, const Arguments &x, int64_t *pivots, int *info);

} // namespace peer

#endif
