/* Times consecutive DGEMM calls on a CUDA stream, with Hyla and with cuBLAS.

       stream-time [N [CALLS]] */
#include "kernels/base/clock.h"
#include "src/tune/median.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <hyla.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 5 };

static cudaStream_t stream;
static cublasHandle_t handle;
static double *a, *c;
static int n, calls;

static void require_condition(bool condition, const char *message)
{
    if (condition)
        return;
    fprintf(stderr, "stream-time: %s\n", message);
    exit(EXIT_FAILURE);
}

static bool multiply_with_hyla(void)
{
    return hdgemm('N', 'N', n, n, n, 1, a, n, a, n, 1, c, n) == 0;
}

static bool multiply_with_cublas(void)
{
    const double one = 1;
    return !cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &one, c, n);
}

/* A is all ones, so each call adds n to every entry of C. */
static double time_per_call(bool (*multiply)(void))
{
    double corner = 0;
    require_condition(!cudaMemset(c, 0, sizeof *c * n * n) && !cudaDeviceSynchronize(),
                      "cannot clear C");
    const double start = get_monotonic_seconds();
    for (int i = 0; i < calls; i++)
        require_condition(multiply(), "a call failed");
    require_condition(!cudaStreamSynchronize(stream), "the stream failed");
    const double seconds = get_monotonic_seconds() - start;
    cudaMemcpy(&corner, c + (size_t)n * n - 1, sizeof corner, cudaMemcpyDefault);
    require_condition(corner == (double)n * calls, "the result is wrong");
    return seconds / calls;
}

int main(int argc, char **argv)
{
    n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1024;
    calls = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 2000;
    require_condition(n > 0 && calls > 0 && argc <= 3, "usage: stream-time [N [CALLS]]");
    require_condition(!cudaMallocManaged((void **)&c, sizeof *c * n * n, cudaMemAttachGlobal),
                      "no GPU, or no memory");
    for (size_t i = 0; i < (size_t)n * n; i++)
        c[i] = 1;
    require_condition(!cudaMalloc((void **)&a, sizeof *a * n * n) &&
                          !cudaMemcpy(a, c, sizeof *a * n * n, cudaMemcpyDefault) && !cudaFree(c) &&
                          !cudaMalloc((void **)&c, sizeof *c * n * n) &&
                          !cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) &&
                          !cublasCreate(&handle) && !cublasSetStream(handle, stream),
                      "cannot start");
    hyla_graph *graph = hyla_graph_open_on(stream);
    require_condition(graph, "Hyla cannot use the stream");
    hyla_graph_record(graph);

    double hyla_samples[1 + REPEATS], cublas_samples[1 + REPEATS];
    for (int i = 0; i <= REPEATS; i++) {
        hyla_samples[i] = time_per_call(multiply_with_hyla);
        cublas_samples[i] = time_per_call(multiply_with_cublas);
    }
    require_condition(hyla_graph_close(graph) == 0, "a step failed");
    const double hyla = compute_median(hyla_samples + 1, REPEATS),
                 cublas = compute_median(cublas_samples + 1, REPEATS);
    printf("dgemm n=%d: Hyla %.1f us, cuBLAS %.1f us, ratio %.2f\n", n, 1e6 * hyla, 1e6 * cublas,
           cublas / hyla);
    return EXIT_SUCCESS;
}
