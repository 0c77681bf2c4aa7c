#include "kernels/opencl/self_test.h"

#include "kernels/opencl/operations.h"

#include <clblast_c.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The order exceeds SCRATCH_ORDER and every leaf, and is a multiple of no tile. */
enum { ORDER = 301, ORDER_STEP = 128, MAX_PRODUCT_ORDER = 2500 };

/* The cached result is PASSED, or the kernel that failed. */
enum { PASSED = KERNEL_COUNT, UNKNOWN };

enum operand { A, B, C, INDICES, OPERAND_COUNT };

/* Unless `operands` says otherwise, a, b and c are the square matrices A, B and C. */
static const struct test_case {
    enum kernel kernel;
    char options[8]; /* side, uplo, transa, transb and diag */
    enum { SQUARE, A_IS_COLUMN, A_IS_INDICES, B_IS_INDICES } operands;
} CASES[] = {
    {KERNEL_GEMM, "LLNNN", SQUARE},          {KERNEL_GEMM, "LLCNN", SQUARE},
    {KERNEL_GEMM, "LLNCN", SQUARE},          {KERNEL_GEMM, "LLTTN", SQUARE},
    {KERNEL_COPY, "LLNNN", SQUARE},          {KERNEL_ADJOINT, "LLCNN", SQUARE},
    {KERNEL_SET, "LLNNN", SQUARE},           {KERNEL_SCALE, "LLNNN", SQUARE},
    {KERNEL_ADD, "LLNNN", SQUARE},           {KERNEL_SWAP, "LLNNN", A_IS_INDICES},
    {KERNEL_SWAP, "RLNNN", A_IS_INDICES},    {KERNEL_GATHER, "LLNNN", B_IS_INDICES},
    {KERNEL_SCATTER, "RLNNN", B_IS_INDICES}, {KERNEL_TRSM, "LLNNU", SQUARE},
    {KERNEL_TRSM, "LUNNN", SQUARE},          {KERNEL_TRSM, "RLCNN", SQUARE},
    {KERNEL_TRMM, "LUCNN", SQUARE},          {KERNEL_TRMM, "RLNNU", SQUARE},
    {KERNEL_SYRK, "LLNNN", SQUARE},          {KERNEL_SYR2K, "LUCNN", SQUARE},
    {KERNEL_SYMM, "LLNNN", SQUARE},          {KERNEL_TRTRI, "LUNNN", SQUARE},
    {KERNEL_LAUUM, "LLNNN", SQUARE},         {KERNEL_LARFT, "LUNNN", A_IS_COLUMN},
};

/* CLBlast has another GEMM kernel for large matrices. */
enum { GEMM_CASE_COUNT = 3 };

struct self_test {
    struct queue *queue;
    enum type type;
    kernel_function *run_kernel;
    const struct kernel_table *host;
    struct block on_host[OPERAND_COUNT], on_device[OPERAND_COUNT];
    struct block actual; /* the device's C, downloaded */
    int result;
};

bool needs_self_test(const struct device *device, enum type type)
{
    const struct gpu_info *gpu = &device->description;
    const bool is_tested_driver =
        gpu->platform.is_vendor_driver && gpu->platform.vendor == VENDOR_NVIDIA;
    return gpu->platform.is_gpu && !is_tested_driver && type <= TYPE_Z &&
           (is_single(type) || !gpu->single_only) && !device->passed_self_test[type];
}

static uint64_t compute_cache_key(const struct device *device, enum type type)
{
    const uint64_t key_fields[] = {type,
                                   device->description.identity,
                                   CLBLAST_VERSION_MAJOR,
                                   CLBLAST_VERSION_MINOR,
                                   CLBLAST_VERSION_PATCH,
                                   KERNEL_COUNT};
    return hash_bytes(hash_programs(device), key_fields, sizeof key_fields);
}

static int read_cached_result(const struct device *device, enum type type)
{
    size_t size = 0;
    unsigned char *bytes = cache_read(compute_cache_key(device, type), &size);
    const int result = bytes && size == 1 && bytes[0] <= PASSED ? bytes[0] : UNKNOWN;
    free(bytes);
    return result;
}

static enum status report_failure(enum type type, int kernel)
{
    return set_last_error(
        STATUS_FAILED,
        "it failed the self-test of %s in type %c; to repeat the test, delete hyla/opencl "
        "in the cache directory",
        get_kernel_name(kernel), "sdcz"[type]);
}

enum status check_cached_self_tests(const struct device *device)
{
    for (enum type type = TYPE_S; type <= TYPE_Z; type++) {
        const int result =
            needs_self_test(device, type) ? read_cached_result(device, type) : PASSED;
        if (result < PASSED)
            return report_failure(type, result);
    }
    return STATUS_OK;
}

static size_t count_bytes(struct block X)
{
    return (size_t)(X.rows * X.cols * get_element_size(X.type));
}

/* The number of real and imaginary parts. */
static int64_t count_components(struct block X)
{
    return X.rows * X.cols * (is_complex(X.type) ? 2 : 1);
}

static double get_component(struct block X, int64_t index)
{
    return is_single(X.type) ? ((const float *)X.buffer)[index] : ((const double *)X.buffer)[index];
}

/* The diagonal is real and dominant in the 2-norm, so both triangles are well conditioned. */
static void fill_matrix(struct block X, unsigned short seed)
{
    unsigned short state[3] = {seed, seed, seed};
    const int64_t parts = is_complex(X.type) ? 2 : 1;
    for (int64_t index = 0; index < count_components(X); index++) {
        const double random = erand48(state);
        const bool is_diagonal = index / parts % (X.rows + 1) == 0;
        const double value = !is_diagonal         ? (random - 0.5) / sqrt((double)X.rows)
                             : index % parts == 0 ? 1 + random
                                                  : 0;
        if (is_single(X.type))
            ((float *)X.buffer)[index] = (float)value;
        else
            ((double *)X.buffer)[index] = value;
    }
}

/* The diagonal of C is of order 1, and the bound is that of an inner product with some margin. */
static bool is_within_tolerance(struct block actual, struct block expected)
{
    const double tolerance =
        4 * (double)expected.rows * (is_single(expected.type) ? FLT_EPSILON : DBL_EPSILON);
    for (int64_t index = 0; index < count_components(expected); index++)
        if (!(fabs(get_component(actual, index) - get_component(expected, index)) <= tolerance))
            return false;
    return true;
}

static struct arguments make_arguments(const struct test_case *test_case,
                                       const struct block operands[OPERAND_COUNT])
{
    const char *options = test_case->options;
    const bool is_complex_type = is_complex(operands[C].type);
    const bool has_complex_alpha = is_complex_type && test_case->kernel != KERNEL_SYRK;
    const bool is_hermitian = test_case->kernel == KERNEL_SYRK ||
                              test_case->kernel == KERNEL_SYR2K || test_case->kernel == KERNEL_SYMM;
    return (struct arguments){.side = options[0],
                              .uplo = options[1],
                              .transa = options[2],
                              .transb = options[3],
                              .diag = options[4],
                              .hermitian = is_hermitian,
                              .alpha = {0.75, has_complex_alpha ? 0.25 : 0},
                              .beta = {-0.5, 0},
                              .a = test_case->operands == A_IS_INDICES ? operands[INDICES]
                                   : test_case->operands == A_IS_COLUMN
                                       ? slice_block('R', operands[A], 0, 1)
                                       : operands[A],
                              .b = operands[test_case->operands == B_IS_INDICES ? INDICES : B],
                              .c = operands[C],
                              .band = {-ORDER / 3, ORDER / 2},
                              .first = -1 /* the indices count from 0, and pivots from 1 */};
}

static enum status transfer_block(const struct self_test *test, enum kernel kernel,
                                  struct block source, struct block target)
{
    const struct arguments arguments = {.a = source, .c = target, .band = make_full_band()};
    const enum status status = test->run_kernel(test->queue, kernel, &arguments);
    return check_queue_result(test->queue, clFinish(test->queue->handle), "running the self-test")
               ? status
               : STATUS_FAILED;
}

static enum status run_case(struct self_test *test, const struct test_case *test_case)
{
    const enum kernel kernel = test_case->kernel;
    const struct arguments on_device = make_arguments(test_case, test->on_device);
    const struct arguments on_host = make_arguments(test_case, test->on_host);
    fill_matrix(on_host.c, C);
    enum status status = transfer_block(test, KERNEL_UPLOAD, on_host.c, on_device.c);
    if (status != STATUS_OK || (status = test->run_kernel(test->queue, kernel, &on_device)) ||
        (status = transfer_block(test, KERNEL_DOWNLOAD, on_device.c, test->actual)))
        return status;
    if ((status = test->host->run[kernel](NULL, kernel, &on_host)) != STATUS_OK)
        return set_last_error(status, "the host's %s failed in the self-test",
                              get_kernel_name(kernel));
    if (!is_within_tolerance(test->actual, on_host.c))
        test->result = (int)kernel;
    return STATUS_OK;
}

static enum status create_operand(struct self_test *test, enum operand operand, int64_t order)
{
    struct block X = operand == INDICES ? make_block(TYPE_INT, NULL, order, 1, order)
                                        : make_block(test->type, NULL, order, order, order);
    test->on_device[operand] = X;
    if (!(X.buffer = malloc(count_bytes(X))))
        return set_last_error(STATUS_NO_MEMORY, "no host memory for the self-test");
    test->on_host[operand] = X;
    if (operand != INDICES)
        fill_matrix(X, (unsigned short)operand);
    for (int i = 0; operand == INDICES && i < order; i++)
        ((int *)X.buffer)[i] = (int)((i + 7) % order);
    const enum status status =
        allocate_buffer(test->queue->context, count_bytes(X), &test->on_device[operand].buffer);
    return status == STATUS_OK ? transfer_block(test, KERNEL_UPLOAD, X, test->on_device[operand])
                               : status;
}

/* Runs the first `case_count` cases on matrices of `order`, until one sets test->result. */
static enum status run_cases(struct self_test *test, int64_t order, size_t case_count)
{
    test->actual = make_block(test->type, NULL, order, order, order);
    enum status status = (test->actual.buffer = malloc(count_bytes(test->actual)))
                             ? STATUS_OK
                             : set_last_error(STATUS_NO_MEMORY, "no host memory for the self-test");
    for (enum operand operand = A; operand < OPERAND_COUNT && status == STATUS_OK; operand++)
        status = create_operand(test, operand, order);
    for (size_t i = 0; i < case_count && status == STATUS_OK && test->result == PASSED; i++)
        status = run_case(test, &CASES[i]);
    for (enum operand operand = A; operand < OPERAND_COUNT; operand++) {
        release_buffer(test->queue->context, test->on_device[operand].buffer);
        free(test->on_host[operand].buffer);
        test->on_device[operand].buffer = test->on_host[operand].buffer = NULL;
    }
    free(test->actual.buffer);
    return status;
}

/* Returns an order for which CLBlast uses its kernel for large matrices, which is the one that
   needs padded copies, or 0 if no order up to MAX_PRODUCT_ORDER does. */
static int64_t find_large_product_order(const struct self_test *test)
{
    for (int64_t order = ORDER; order <= MAX_PRODUCT_ORDER; order += ORDER_STEP) {
        const struct block X = make_block(test->type, NULL, order, order, order);
        if (count_bytes(X) > test->queue->context->device->description.max_buffer_bytes)
            break;
        if (get_gemm_workspace_bytes(test->queue, 'N', 'N', X, X, X) > 0)
            return order;
    }
    return 0;
}

static enum status run_all_cases(struct self_test *test)
{
    test->result = PASSED;
    const enum status status = run_cases(test, ORDER, sizeof CASES / sizeof *CASES);
    if (status != STATUS_OK || test->result != PASSED)
        return status;
    const int64_t order = find_large_product_order(test);
    return order > ORDER ? run_cases(test, order, GEMM_CASE_COUNT) : STATUS_OK;
}

/* An error of the driver's may be transient, so only a completed test is cached. */
enum status run_self_test(struct queue *queue, enum type type, kernel_function *run_kernel,
                          const struct kernel_table *host)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct device *device = queue->context->device;
    struct self_test test = {queue, type, run_kernel, .host = host};
    enum status status = STATUS_OK;
    pthread_mutex_lock(&lock);
    test.result = device->passed_self_test[type] ? PASSED : read_cached_result(device, type);
    if (test.result == UNKNOWN && (status = run_all_cases(&test)) == STATUS_OK)
        cache_write(compute_cache_key(device, type), &(unsigned char){(unsigned char)test.result},
                    1);
    if (status == STATUS_OK && test.result != PASSED)
        status = report_failure(type, test.result);
    device->passed_self_test[type] = status == STATUS_OK;
    pthread_mutex_unlock(&lock);
    return status;
}
