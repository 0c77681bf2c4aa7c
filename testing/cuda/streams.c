/* Tests calls on CUDA streams. It needs a GPU. */
#include "testing/unit/streams.h"

#include <cuda_runtime_api.h>

static void enqueue_copy(void *stream, double *to, const double *from, int64_t count)
{
    CHECK_EQUAL(cudaMemcpyAsync(to, from, (size_t)count * sizeof *to, cudaMemcpyDefault, stream),
                cudaSuccess);
}

static void enqueue_blocker(void *stream)
{
    CHECK_EQUAL(cudaLaunchHostFunc(stream, wait_for_unblock, NULL), cudaSuccess);
}

static void synchronize_stream(void *stream)
{
    CHECK_EQUAL(cudaStreamSynchronize(stream), cudaSuccess);
}

static void test_capture_is_rejected(cudaStream_t stream)
{
    const struct hyla_matrix X = create_device_matrix(10, 4);
    hyla_graph *g = require_nonnull(hyla_graph_open_on(stream));
    cudaGraph_t captured;
    hyla_graph_record(g);
    CHECK_EQUAL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    CHECK_EQUAL(hdpotrf('L', X.n, X.a, X.lda), HYLA_ERROR_BUSY);
    CHECK_EQUAL(cudaStreamEndCapture(stream, &captured), cudaSuccess);
    CHECK(hyla_graph_close(g) == 0 && verify_and_free_matrix(X, 4));
}

int main(void)
{
    cudaStream_t stream;
    set_setting("HYLA_DEVICES", "cuda:0");
    CHECK_EQUAL(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    run_stream_tests(stream);
    run_stream_tests(NULL);
    run_stream_tests(cudaStreamPerThread);
    test_capture_is_rejected(stream);
    return check_status();
}
