/* kernel-test: checks each kernel of one back end against reference loops, in four types. */
#include "testing/kernels/fixture.h"

#include "kernels/host/loops.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MAX_PRINTED_FAILURES = 12 /* failures of one kernel */ };

static test_function *const tests[KERNEL_COUNT] = {
    [KERNEL_UPLOAD] = test_copy,
    [KERNEL_DOWNLOAD] = test_copy,
    [KERNEL_COPY] = test_copy,
    [KERNEL_ADJOINT] = test_adjoint,
    [KERNEL_SET] = test_set,
    [KERNEL_SCALE] = test_scale,
    [KERNEL_SWAP] = test_swap,
    [KERNEL_GEMM] = test_gemm,
    [KERNEL_TRSM] = test_triangular,
    [KERNEL_TRMM] = test_triangular,
    [KERNEL_SYRK] = test_rank_update,
    [KERNEL_SYR2K] = test_rank_update,
    [KERNEL_SYMM] = test_symm,
    [KERNEL_NORMS] = test_norms,
    [KERNEL_LAG2S] = test_lag2s,
    [KERNEL_GETRF] = test_getrf,
    [KERNEL_POTRF] = test_potrf,
    [KERNEL_GEQRF] = test_geqrf,
    [KERNEL_LARFT] = test_larft,
    [KERNEL_TRTRI] = test_trtri,
    [KERNEL_LAUUM] = test_lauum,
    [KERNEL_FIND_ZERO] = test_find_zero,
    [KERNEL_CHECK_PIVOTS] = test_check_pivots,
    [KERNEL_GATHER] = test_gather,
    [KERNEL_SCATTER] = test_gather,
    [KERNEL_ADD] = test_add,
    [KERNEL_SB2ST] = test_chase,
    [KERNEL_GB2BD] = test_chase,
    [KERNEL_BDSDC] = test_bdsdc,
    [KERNEL_LASYF] = test_lasyf,
    [KERNEL_APPLY_Q2] = test_apply_q2,
    [KERNEL_STEDC] = test_secular,
    [KERNEL_LEAF_VECTORS] = test_secular,
    [KERNEL_MERGE_VECTORS] = test_secular,
};

bool has_large_cases;
char case_name[256];
static long passed_checks, failed_checks, previous_failures;

void for_each_vector_width(enum type type, void (*test)(enum type))
{
    const bool all = has_large_cases;
    for (int bytes = backend ? get_max_vector_bytes() : 16; bytes <= get_max_vector_bytes();
         bytes *= 2) {
        set_vector_bytes(bytes);
        has_large_cases = all && bytes == get_max_vector_bytes();
        test(type);
    }
}

bool expect_true(bool passed, const char *format, ...)
{
    passed_checks += passed;
    failed_checks += !passed;
    if (!passed && failed_checks - previous_failures <= MAX_PRINTED_FAILURES) {
        va_list values;
        va_start(values, format);
        printf("  FAILED %s: ", case_name);
        vprintf(format, values);
        printf("\n");
        va_end(values);
    }
    return passed;
}

double read_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int print_usage(const char *message, const char *argument)
{
    fprintf(stderr,
            "kernel-test: %s%s\n"
            "usage: kernel-test host|emu|cuda|opencl [--large] [--time] [KERNEL...]\n"
            "  --large  adds panels of up to 100000 rows and 2048 columns\n"
            "  --time   prints rates instead of checking\n"
            "kernels:",
            message, argument);
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        fprintf(stderr, " %s", get_kernel_descriptor(kernel)->name);
    fprintf(stderr, "\n");
    return 2;
}

static void check_kernel(const char *backend_name, enum kernel kernel)
{
    for (enum type type = TYPE_S; type <= TYPE_Z; type++) {
        seed_random(4 * kernel + type);
        tests[kernel](kernel, type);
    }
    if (failed_checks > previous_failures)
        printf("  %ld failed; repeat with: kernel-test %s%s %s\n",
               failed_checks - previous_failures, backend_name, has_large_cases ? " --large" : "",
               get_kernel_descriptor(kernel)->name);
    previous_failures = failed_checks;
}

static void process_kernel(const char *backend_name, enum kernel kernel, bool timed)
{
    printf("%s\n", get_kernel_descriptor(kernel)->name);
    if (!has_kernel(kernel)) {
        begin_case(TYPE_D, "an empty slot");
        if (expect_true(backend && kernel > KERNEL_SYMM, "it may not be empty"))
            printf("  left to the CPU\n");
    } else if (timed) {
        time_kernel(kernel);
    } else {
        check_kernel(backend_name, kernel);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2 || argv[1][0] == '-')
        return print_usage("name a back end first", "");
    bool timed = false, selected[KERNEL_COUNT] = {false}, all = true;
    for (int i = 2; i < argc; i++) {
        enum kernel kernel = 0;
        while (kernel < KERNEL_COUNT && strcmp(argv[i], get_kernel_descriptor(kernel)->name) != 0)
            kernel++;
        if (kernel < KERNEL_COUNT) {
            selected[kernel] = true;
            all = false;
        } else if (strcmp(argv[i], "--large") == 0) {
            has_large_cases = true;
        } else if (strcmp(argv[i], "--time") == 0) {
            timed = true;
        } else {
            return print_usage("unknown argument ", argv[i]);
        }
    }

    setvbuf(stdout, NULL, _IOLBF, 0);
    open_fixture(argv[1], (size_t)(has_large_cases || timed ? 1536 : 96) << 20);
    for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (all || selected[kernel])
            process_kernel(argv[1], kernel, timed);
    if (all && !timed && !backend)
        test_thread_pool();
    if (all && !timed && strcmp(argv[1], "emu") == 0)
        test_emu();
    close_fixture();
    if (!timed)
        printf("%ld passed, %ld failed\n", passed_checks, failed_checks);
    return failed_checks > 0;
}
