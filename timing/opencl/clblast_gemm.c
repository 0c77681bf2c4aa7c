/* clblast-gemm DEVICE N...: the rate of CLBlast's DGEMM, with the matrices already on
   opencl:DEVICE. This is an upper bound for the OpenCL back end. */
#include "kernels/base/clock.h"
#include "kernels/opencl/opencl.h"
#include "testing/common/random.h"

#include <clblast_c.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 3 };

static void require_success(bool is_success)
{
    if (is_success)
        return;
    fprintf(stderr, "clblast-gemm: %s\n", *get_last_error() ? get_last_error() : "out of memory");
    exit(1);
}

static double time_matrix_square(struct device *device, size_t n, cl_mem A, cl_mem C)
{
    const double start = get_monotonic_seconds();
    require_success(check_result(CLBlastDgemm(CLBlastLayoutColMajor, CLBlastTransposeNo,
                                              CLBlastTransposeNo, n, n, n, 1, A, 0, n, A, 0, n, 0,
                                              C, 0, n, &device->allocation_queue, NULL),
                                 "CLBlast's GEMM") &&
                    check_result(clFinish(device->allocation_queue), "CLBlast's GEMM"));
    return get_monotonic_seconds() - start;
}

/* Checks one element in each of up to 256 columns of C = A A, where A is from random stream 0. */
static bool is_product_correct(size_t n, const double *C)
{
    bool passed = true;
    for (size_t j = 0; j < n; j += n / 256 + 1) {
        const size_t i = n - 1 - j;
        long double sum = 0;
        for (size_t k = 0; k < n; k++)
            sum += (long double)get_random_real(0, i + k * n) * get_random_real(0, k + j * n);
        passed &= fabsl(C[i + j * n] - sum) <= 30 * (double)n * DBL_EPSILON;
    }
    return passed;
}

static bool time_order(struct device *device, size_t n)
{
    const size_t bytes = n * n * sizeof(double);
    double *host = malloc(bytes);
    require_success(host);
    for (size_t i = 0; i < n * n; i++)
        host[i] = get_random_real(0, i);
    cl_int result;
    cl_mem A = clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, bytes, host, &result);
    require_success(check_result(result, "allocating A"));
    cl_mem C = clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, bytes, host, &result);
    require_success(check_result(result, "allocating C"));

    const double first = time_matrix_square(device, n, A, C);
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++)
        best = fmin(best, time_matrix_square(device, n, A, C));
    require_success(check_result(
        clEnqueueReadBuffer(device->allocation_queue, C, CL_TRUE, 0, bytes, host, 0, NULL, NULL),
        "downloading"));
    const bool passed = is_product_correct(n, host);
    printf("n=%zu: first %.3f s, then at best %.4f s, %.1f GFLOP/s, %s\n", n, first, best,
           2e-9 * pow((double)n, 3) / best, passed ? "right" : "WRONG");
    clReleaseMemObject(A);
    clReleaseMemObject(C);
    free(host);
    return passed;
}

/* Returns the integer in `text`, or -1 if it is malformed or exceeds `max_value`. */
static long parse_bounded_integer(const char *text, long max_value)
{
    char *end;
    const long number = strtol(text, &end, 10);
    return end == text || *end || number > max_value ? -1 : number;
}

int main(int argc, char **argv)
{
    enum { MAX_ORDER = 46340 }; /* CLBlast counts elements in an int */
    bool valid = argc > 2 && parse_bounded_integer(argv[1], INT32_MAX) >= 0;
    for (int i = 2; i < argc; i++)
        valid &= parse_bounded_integer(argv[i], MAX_ORDER) > 0;
    if (!valid) {
        fprintf(stderr,
                "usage: clblast-gemm DEVICE N...   as in: clblast-gemm 0 8192\n"
                "Each N is from 1 to %d.\n",
                MAX_ORDER);
        return 2;
    }
    struct device *device = open_device((int)parse_bounded_integer(argv[1], INT32_MAX));
    require_success(device);
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("CLBlast's DGEMM on %s\n", device->description.model);
    bool passed = true;
    for (int i = 2; i < argc; i++)
        passed &= time_order(device, (size_t)parse_bounded_integer(argv[i], MAX_ORDER));
    return !passed;
}
