/* Tests Hyla together with a program's stream captures and non-primary contexts. It needs a GPU.

       coexistence CASE

   Each case runs in a separate process, because a failure can invalidate the context. */
#include "testing/unit/runtime.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>

/* The tests do not link the driver, which the build machine may lack. */
#define SYMBOL_NAME(name) #name
#define DRIVER(name)                                                                               \
    ((__typeof__(name) *)require_nonnull(                                                          \
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), SYMBOL_NAME(name))))

/* Tall enough for a panel kernel that occupies more multiprocessors than a green context has. */
enum { ROW_COUNT = 40000, COLUMN_COUNT = 256 };
enum { MATRIX_BYTES = sizeof(double[ROW_COUNT][COLUMN_COUNT]) };

struct operands {
    double *matrix;
    int *pivots;
};

static struct operands allocate_operands(enum cudaMemoryType type)
{
    const size_t byte_count = MATRIX_BYTES + sizeof(int[COLUMN_COUNT]);
    void *memory = NULL;
    if (type == cudaMemoryTypeUnregistered)
        memory = malloc(byte_count);
    else if (type == cudaMemoryTypeHost)
        CHECK_EQUAL(cudaMallocHost(&memory, byte_count), cudaSuccess);
    else
        CHECK_EQUAL(cudaMalloc(&memory, byte_count), cudaSuccess);
    return (struct operands){require_nonnull(memory), (int *)((char *)memory + MATRIX_BYTES)};
}

static void sleep_briefly(void *unused)
{
    (void)unused;
    usleep(200000);
}

/* Enqueues 4 times a permuted identity behind a delay, so that a call that starts early reads
   zeros. The source is device memory, from which a copy does not block the host. */
static void enqueue_input(struct operands operands, cudaStream_t stream)
{
    const struct hyla_matrix input = create_filled_matrix(ROW_COUNT, COLUMN_COUNT, 0, 0);
    double *source = allocate_operands(cudaMemoryTypeDevice).matrix;
    CHECK_EQUAL(cudaMemcpy(operands.matrix, input.a, MATRIX_BYTES, cudaMemcpyDefault), cudaSuccess);
    for (int j = 0; j < COLUMN_COUNT; j++)
        *get_entry_pointer(input, ROW_COUNT - 1 - j, j) = 4;
    CHECK_EQUAL(cudaMemcpy(source, input.a, MATRIX_BYTES, cudaMemcpyDefault), cudaSuccess);
    CHECK_EQUAL(cudaDeviceSynchronize(), cudaSuccess);
    CHECK_EQUAL(cudaLaunchHostFunc(stream, sleep_briefly, NULL), cudaSuccess);
    CHECK_EQUAL(cudaMemcpyAsync(operands.matrix, source, MATRIX_BYTES, cudaMemcpyDefault, stream),
                cudaSuccess);
    hyla_free(input.a);
}

static void *factor_matrix(void *argument)
{
    const struct operands *operands = argument;
    const int64_t offload_count = get_offload_count();
    CHECK_EQUAL(hdgetrf(ROW_COUNT, COLUMN_COUNT, operands->matrix, ROW_COUNT, operands->pivots), 0);
    CHECK_EQUAL(get_offload_count(), offload_count + 1);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES), 0);
    return NULL;
}

static void check_factors(struct operands operands, cudaStream_t stream)
{
    const struct hyla_matrix factors = create_filled_matrix(ROW_COUNT, COLUMN_COUNT, 1, 1);
    CHECK_EQUAL(
        cudaMemcpyAsync(factors.a, operands.matrix, MATRIX_BYTES, cudaMemcpyDefault, stream),
        cudaSuccess);
    CHECK_EQUAL(cudaStreamSynchronize(stream), cudaSuccess);
    CHECK(has_entries(factors, 0, 4));
    hyla_free(factors.a);
}

static cudaStream_t create_stream(unsigned flags)
{
    cudaStream_t stream = NULL;
    CHECK_EQUAL(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
    return stream;
}

/* Opens the GPU, makes a call and frees the cached memory. The thread keeps its capture mode. */
static void *use_hyla(void *operands)
{
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    factor_matrix(operands);
    hyla_release();
    CHECK_EQUAL(cudaThreadExchangeStreamCaptureMode(&mode), cudaSuccess);
    CHECK_EQUAL(mode, cudaStreamCaptureModeGlobal);
    return NULL;
}

static void test_concurrent_capture(enum cudaMemoryType type, unsigned stream_flags)
{
    struct operands operands = allocate_operands(type);
    void *target = allocate_operands(cudaMemoryTypeDevice).matrix;
    cudaStream_t producer = create_stream(cudaStreamNonBlocking);
    cudaStream_t capturing = create_stream(stream_flags);
    cudaGraph_t graph = NULL;
    pthread_t thread;
    size_t node_count = 0;
    enqueue_input(operands, producer);
    CHECK_EQUAL(cudaStreamBeginCapture(capturing, cudaStreamCaptureModeGlobal), cudaSuccess);
    CHECK_EQUAL(cudaMemsetAsync(target, 0, 1, capturing), cudaSuccess);
    CHECK(pthread_create(&thread, NULL, use_hyla, &operands) == 0 &&
          pthread_join(thread, NULL) == 0);
    CHECK_EQUAL(cudaStreamEndCapture(capturing, &graph), cudaSuccess);
    CHECK(graph && cudaGraphGetNodes(graph, NULL, &node_count) == cudaSuccess && node_count == 1);
    check_factors(operands, producer);
}

/* Waits until the runtime has freed the idle device's buffers. */
static void wait_for_idle_release(void)
{
    for (int i = 0; i < 100 && hyla_count(HYLA_COUNT_DEVICE_BYTES) > 0; i++)
        usleep(100000);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_DEVICE_BYTES), 0);
    usleep(500000);
}

static void test_capture_during_idle_release(void)
{
    struct operands operands = allocate_operands(cudaMemoryTypeUnregistered);
    cudaStream_t stream = create_stream(cudaStreamNonBlocking);
    cudaGraph_t graph;
    enqueue_input(operands, stream);
    factor_matrix(&operands);
    CHECK_EQUAL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    wait_for_idle_release();
    CHECK_EQUAL(cudaStreamEndCapture(stream, &graph), cudaSuccess);
}

/* After a reset, the program's allocations reuse the addresses of Hyla's stale buffers. */
static void test_device_reset(void)
{
    enum { BUFFER_COUNT = 512, BUFFER_BYTES = 2 << 20 };
    void *buffers[BUFFER_COUNT];
    struct operands operands = allocate_operands(cudaMemoryTypeUnregistered);
    enqueue_input(operands, NULL);
    factor_matrix(&operands);
    CHECK_EQUAL(cudaDeviceReset(), cudaSuccess);
    for (int i = 0; i < BUFFER_COUNT; i++)
        CHECK_EQUAL(cudaMalloc(&buffers[i], BUFFER_BYTES), cudaSuccess);
    hyla_release();
    for (int i = 0; i < BUFFER_COUNT; i++)
        CHECK_EQUAL(cudaFree(buffers[i]), cudaSuccess);
}

static void test_blocking_call(cudaStream_t stream)
{
    struct operands operands = allocate_operands(cudaMemoryTypeDevice);
    /* The first pass opens the GPU, which takes longer than the input's delay. */
    for (int pass = 0; pass < 2; pass++) {
        enqueue_input(operands, stream);
        factor_matrix(&operands);
        check_factors(operands, stream);
    }
}

static void test_recorded_call(cudaStream_t stream)
{
    struct operands operands = allocate_operands(cudaMemoryTypeDevice);
    hyla_graph *graph = require_nonnull(hyla_graph_open_on(stream));
    /* CUDA synchronizes when it loads a kernel, so only the second pass tests the ordering. */
    for (int pass = 0; pass < 2; pass++) {
        enqueue_input(operands, stream);
        hyla_graph_record(graph);
        factor_matrix(&operands);
        hyla_graph_record(NULL);
        check_factors(operands, stream);
    }
    CHECK_EQUAL(hyla_graph_close(graph), 0);
}

/* Makes a new context current, and returns a stream of it. */
static cudaStream_t create_context_stream(void)
{
    CUresult (*create_context)(CUcontext *, unsigned, CUdevice) =
        require_nonnull(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxCreate_v2"));
    CUcontext context;
    CHECK_EQUAL(DRIVER(cuInit)(0), CUDA_SUCCESS);
    CHECK_EQUAL(create_context(&context, 0, 0), CUDA_SUCCESS);
    return create_stream(cudaStreamNonBlocking);
}

#if CUDA_VERSION >= 12050
static cudaStream_t create_green_stream(void)
{
    CUdevResource all, partition;
    CUdevResourceDesc description;
    CUgreenCtx context;
    CUstream stream = NULL;
    unsigned partition_count = 1;
    CHECK_EQUAL(cudaSetDevice(0), cudaSuccess);
    CHECK_EQUAL(DRIVER(cuDeviceGetDevResource)(0, &all, CU_DEV_RESOURCE_TYPE_SM), CUDA_SUCCESS);
    CHECK_EQUAL(DRIVER(cuDevSmResourceSplitByCount)(&partition, &partition_count, &all, NULL, 0, 8),
                CUDA_SUCCESS);
    CHECK_EQUAL(DRIVER(cuDevResourceGenerateDesc)(&description, &partition, 1), CUDA_SUCCESS);
    CHECK_EQUAL(DRIVER(cuGreenCtxCreate)(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM),
                CUDA_SUCCESS);
    CHECK_EQUAL(DRIVER(cuGreenCtxStreamCreate)(&stream, context, CU_STREAM_NON_BLOCKING, 0),
                CUDA_SUCCESS);
    return stream;
}
#endif

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";
    set_setting("HYLA_DEVICES", "cuda:0");
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_PANEL", "device");
    if (strcmp(name, "capture-pageable") == 0)
        test_concurrent_capture(cudaMemoryTypeUnregistered, cudaStreamNonBlocking);
    else if (strcmp(name, "capture-pinned") == 0)
        test_concurrent_capture(cudaMemoryTypeHost, cudaStreamNonBlocking);
    else if (strcmp(name, "capture-device") == 0)
        test_concurrent_capture(cudaMemoryTypeDevice, cudaStreamNonBlocking);
    else if (strcmp(name, "capture-blocking-stream") == 0)
        test_concurrent_capture(cudaMemoryTypeDevice, cudaStreamDefault);
    else if (strcmp(name, "capture-idle") == 0)
        test_capture_during_idle_release();
    else if (strcmp(name, "reset") == 0)
        test_device_reset();
    else if (strcmp(name, "context-blocking") == 0)
        test_blocking_call(create_context_stream());
    else if (strcmp(name, "context-recorded") == 0)
        test_recorded_call(create_context_stream());
#if CUDA_VERSION >= 12050
    else if (strcmp(name, "green-blocking") == 0)
        test_blocking_call(create_green_stream());
    else if (strcmp(name, "green-recorded") == 0)
        test_recorded_call(create_green_stream());
#else
    else if (strncmp(name, "green-", strlen("green-")) == 0)
        return puts("Skipped: green contexts need CUDA 12.5.") == EOF;
#endif
    else
        reject_unknown_case(name);
    return check_status();
}
