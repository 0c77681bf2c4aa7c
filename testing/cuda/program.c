/* Tests Hyla in a program that also uses CUDA itself. It needs a GPU. */
#include "testing/cuda/readers.h"

#include <cuda_runtime_api.h>

enum kind { MANAGED, PINNED, DEVICE, POOLED, KIND_COUNT };

static void *allocate_cuda_memory(enum kind kind, size_t bytes)
{
    void *memory = NULL;
    CHECK_EQUAL(kind == MANAGED  ? cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal)
                : kind == PINNED ? cudaMallocHost(&memory, bytes)
                : kind == DEVICE ? cudaMalloc(&memory, bytes)
                                 : cudaMallocAsync(&memory, bytes, NULL),
                cudaSuccess);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    return require_nonnull(memory);
}

static void sleep_briefly(void *unused)
{
    (void)unused;
    usleep(50000);
}

static void test_wait_for_queued_work(void)
{
    const size_t bytes = sizeof(double[ORDER]);
    double *source = allocate_cuda_memory(DEVICE, bytes);
    cudaStream_t stream;
    CHECK_EQUAL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    for (int i = 1; i <= KIND_COUNT * READER_COUNT; i++) {
        const double values[ORDER] = {i};
        double *x = allocate_cuda_memory((i - 1) / READER_COUNT, bytes);
        CHECK_EQUAL(cudaMemcpy(source, values, bytes, cudaMemcpyDefault), cudaSuccess);
        CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
        CHECK_EQUAL(cudaLaunchHostFunc(stream, sleep_briefly, NULL), cudaSuccess);
        CHECK_EQUAL(cudaMemcpyAsync(x, source, bytes, cudaMemcpyDefault, stream), cudaSuccess);
        CHECK_EQUAL(sum_with_reader(i % READER_COUNT, x), i);
    }
}

/* The GPU is opened twice, so that triangles of pooled memory are copied between two devices. */
static void test_pooled_memory_between_devices(void)
{
    enum { N = 1500 };
    const struct hyla_matrix A = create_filled_matrix(N, N, 0, 16);
    double *pooled = allocate_cuda_memory(POOLED, get_matrix_bytes(A));
    set_setting("HYLA_DEVICES", "cuda:0,cuda:0");
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "256");
    CHECK_EQUAL(hyla_memcpy(pooled, A.a, get_matrix_bytes(A)), 0);
    CHECK(hyla_start() == 2 && hdpotrf('L', N, pooled, N) == 0 &&
          hdtrtri('L', 'N', N, pooled, N) == 0);
    CHECK(hyla_memcpy(A.a, pooled, get_matrix_bytes(A)) == 0 && has_entries(A, 0, 0.25));
    hyla_free(A.a);
}

int main(void)
{
    /* A StarPU that was built with CUDA would reset the GPU during its initialization. */
    double value = 0, *preallocated = allocate_cuda_memory(DEVICE, sizeof value);
    CHECK_EQUAL(cudaMemcpy(preallocated, &(double){7}, sizeof value, cudaMemcpyDefault),
                cudaSuccess);
    set_setting("HYLA_DEVICES", "cuda:0");
    CHECK_EQUAL(hyla_start(), 1);
    CHECK(cudaMemcpy(&value, preallocated, sizeof value, cudaMemcpyDefault) == cudaSuccess &&
          value == 7);

    test_wait_for_queued_work();
    test_pooled_memory_between_devices();
    return check_status();
}
