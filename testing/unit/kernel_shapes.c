/* A vendor's kernels round differently for each shape and leading dimension, which emu's need not.
   So these tests compare the kernel launches of a call: they must not depend on the timing, on the
   free device memory or on other threads' calls. */
#include "testing/unit/calls.h"
#include "testing/unit/emu_backend.h"

#include <pthread.h>
#include <stdatomic.h>

enum { ORDER = 160, BLOCK_WIDTH = 8, OTHER_ORDER = 24 };

static struct backend original_emu;
static _Atomic uint64_t launch_hash;
static _Atomic int64_t merged_launch_count;
static _Atomic size_t max_free_bytes = SIZE_MAX;
static atomic_bool stops_other_thread;

/* The hash is a sum, since the order of the launches may vary. Only the other thread uses floats.
 */
static enum status record_launch(struct queue *queue, enum kernel kernel, const struct arguments *x)
{
    if (x->c.type == TYPE_D) {
        const int64_t fields[] = {x->a.rows, x->a.cols, x->a.ld, x->a.offset, x->b.ld,
                                  x->c.rows, x->c.cols, x->c.ld, x->c.offset};
        uint64_t hash = kernel;
        for (int i = 0; i < LENGTH(fields); i++)
            hash = get_random_bits(hash, (uint64_t)fields[i]);
        launch_hash += hash;
        merged_launch_count += x->c.rows > BLOCK_WIDTH && x->c.cols > BLOCK_WIDTH;
    }
    return original_emu.kernels.run[kernel](queue, kernel, x);
}

static enum status report_free_memory(struct context *context, size_t *bytes)
{
    const enum status status = original_emu.get_free_memory(context, bytes);
    const size_t used_bytes = ((size_t)2 << 30) - *bytes;
    if (max_free_bytes < *bytes)
        *bytes = max_free_bytes > used_bytes ? max_free_bytes - used_bytes : 0;
    return status;
}

static uint64_t hash_launches(const struct routine *routine)
{
    struct problem call = make_random_call(routine, 0, ORDER, ORDER, ORDER);
    call.job = 'V';
    problem_normalize(&call);
    struct problem x = create_problem(call);
    const int64_t offloads_before = get_offload_count();
    launch_hash = 0;
    merged_launch_count = 0;
    CHECK_EQUAL(run_problem(&x), 0);
    CHECK(get_offload_count() > offloads_before);
    problem_free(&x);
    return launch_hash;
}

static void check_launches(const struct routine *routine, uint64_t expected_hash, const char *cause)
{
    if (!CHECK(hash_launches(routine) == expected_hash))
        fprintf(stderr, "  the launches of %s depend on %s\n", routine->name, cause);
}

static void test_timing(const struct routine *routine, const char *devices)
{
    set_setting("HYLA_DEVICES", devices);
    set_setting("HYLA_EMU_SEED", NULL);
    const uint64_t expected_hash = hash_launches(routine);
    /* With several devices, the trapezoids of one device are not adjacent. */
    CHECK(merged_launch_count > 0 || (routine == &POTRF && strchr(devices, ',')));
    for (int seed = 1; seed <= 2; seed++) {
        set_number("HYLA_EMU_SEED", seed);
        check_launches(routine, expected_hash, "timing");
    }
    set_setting("HYLA_EMU_SEED", NULL);
}

/* `matrix_count` counts the operands and the large temporaries. The workspace is 12 block columns,
   and the runtime reserves an eighth of the free memory, and a 64th of the rest, for other
   users. */
static void test_free_memory(const struct routine *routine, int matrix_count)
{
    const uint64_t expected_hash = hash_launches(routine);
    hyla_release();
    max_free_bytes = sizeof(double) * ORDER * (matrix_count * ORDER + 12 * BLOCK_WIDTH) * 6 / 5;
    sleep(1); /* the runtime caches the free memory size for 1 s */
    check_launches(routine, expected_hash, "the free memory");
    max_free_bytes = SIZE_MAX;
}

static void *multiply_until_stopped(void *unused)
{
    static float a[OTHER_ORDER * OTHER_ORDER], c[OTHER_ORDER * OTHER_ORDER];
    const int n = OTHER_ORDER;
    while (!stops_other_thread)
        CHECK_EQUAL(hsgemm('N', 'N', n, n, n, 1, a, n, a, n, 0, c, n), 0);
    return unused;
}

/* Out of core, the size of the superpanels follows from the memory that the call gets. */
static void test_concurrent_calls(const char *device_memory)
{
    pthread_t thread;
    set_setting("HYLA_DEVICE_MEMORY", device_memory);
    const uint64_t expected_hash = hash_launches(&GETRF);
    stops_other_thread = false;
    CHECK_EQUAL(pthread_create(&thread, NULL, multiply_until_stopped, NULL), 0);
    for (int i = 0; i < 3; i++)
        check_launches(&GETRF, expected_hash, "other calls");
    stops_other_thread = true;
    pthread_join(thread, NULL);
    set_setting("HYLA_DEVICE_MEMORY", NULL);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_OFFLOAD", "always");
    set_number("HYLA_NB", BLOCK_WIDTH);
    CHECK_EQUAL(hyla_start(), 1);
    struct backend *emu = get_emu_backend();
    original_emu = *emu;
    emu->kernels.run[KERNEL_GEMM] = emu->kernels.run[KERNEL_SYRK] = record_launch;
    emu->kernels.run[KERNEL_TRSM] = emu->kernels.run[KERNEL_TRMM] = record_launch;
    emu->get_free_memory = report_free_memory;

    const struct routine *const routines[] = {&GETRF, &POTRF, &GEQRF, &GETRI,
                                              &TRSM,  &SYEVD, &GESDD};
    for (int i = 0; i < LENGTH(routines); i++) {
        test_timing(routines[i], "emu,emu");
        test_timing(routines[i], "emu");
    }
    test_concurrent_calls(NULL);
    test_concurrent_calls("150K");
    test_free_memory(&GEMM, 3);
    test_free_memory(&TRSM, 2);
    test_free_memory(&SYEVD, 4);
    return check_status();
}
