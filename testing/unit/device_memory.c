/* Memory that Hyla shares with the program, and memory that it keeps between calls. */
#include "testing/unit/emu_backend.h"

#include <pthread.h>

enum { N = 64, COPY_COUNT = 200 };

static struct backend original_emu;

/* Heap memory that the program has pinned, and to which a transfer is in flight. */
static double *pinned_heap_element;

static struct location locate_pinned_heap(const void *address)
{
    return address == pinned_heap_element
               ? (struct location){.memory_kind = MEMORY_PINNED, .shared = true}
               : original_emu.locate_address(address);
}

static void complete_transfer(void)
{
    *pinned_heap_element = 3;
}

static void test_small_call_waits_for_pinned_heap(struct backend *emu)
{
    const double two = 2;
    double product = 0;
    pinned_heap_element = require_nonnull(calloc(1, sizeof *pinned_heap_element));
    emu->locate_address = locate_pinned_heap;
    emu->synchronize_all = complete_transfer;
    CHECK_EQUAL(hdgemm('N', 'N', 1, 1, 1, 1, pinned_heap_element, 1, &two, 1, 0, &product, 1), 0);
    CHECK(product == 6);
    emu->locate_address = original_emu.locate_address;
    emu->synchronize_all = original_emu.synchronize_all;
    free(pinned_heap_element);
}

struct writer {
    uint16_t *destination;
    int lost_write_count;
};

static void *write_and_verify(void *argument)
{
    struct writer *writer = argument;
    for (int i = 1; i <= COPY_COUNT; i++) {
        const uint16_t expected = (uint16_t)i;
        uint16_t actual = 0;
        writer->lost_write_count += hyla_memcpy(writer->destination, &expected, sizeof expected) ||
                                    hyla_memcpy(&actual, writer->destination, sizeof actual) ||
                                    actual != expected;
    }
    return NULL;
}

static void test_concurrent_adjacent_copies(void)
{
    uint16_t *word = allocate_or_exit(HYLA_MEMORY_DEVICE, 2 * sizeof *word);
    struct writer writers[] = {{.destination = word}, {.destination = word + 1}};
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, write_and_verify, &writers[0]), 0);
    write_and_verify(&writers[1]);
    pthread_join(thread, NULL);
    CHECK_EQUAL(writers[0].lost_write_count + writers[1].lost_write_count, 0);
    hyla_free(word);
}

static bool wait_until_zero(enum hyla_counter counter, int timeout_seconds)
{
    for (int i = 0; i < 10 * timeout_seconds && hyla_count(counter) > 0; i++)
        usleep(100000);
    return hyla_count(counter) == 0;
}

static void multiply_and_check(void)
{
    const struct hyla_matrix a = create_filled_matrix(N, N, 0, 2),
                             c = create_filled_matrix(N, N, 0, 0);
    const int64_t offloads_before = get_offload_count();
    CHECK_EQUAL(hdgemm('N', 'N', N, N, N, 1, a.a, N, a.a, N, 0, c.a, N), 0);
    CHECK(get_offload_count() == offloads_before + 1 && has_entries(c, 0, 4));
    hyla_free(a.a);
    hyla_free(c.a);
}

static void test_idle_buffers_are_freed(void)
{
    multiply_and_check();
    CHECK(hyla_count(HYLA_COUNT_DEVICE_BYTES) > 0 && hyla_count(HYLA_COUNT_PINNED_BYTES) > 0);
    CHECK(wait_until_zero(HYLA_COUNT_DEVICE_BYTES, 8));
    CHECK(wait_until_zero(HYLA_COUNT_PINNED_BYTES, 30));
    multiply_and_check();
}

static enum status drop_pivot_downloads(struct queue *queue, enum kernel kernel,
                                        const struct arguments *x)
{
    return x->c.type == TYPE_INT ? STATUS_OK : original_emu.kernels.run[kernel](queue, kernel, x);
}

/* The host's swap kernel rejects the pivots, which keep the poison of emu's pinned memory. */
static void test_failed_host_kernel_is_internal_error(struct backend *emu)
{
    const struct hyla_matrix a = create_filled_matrix(N, N, 1, N);
    int pivots[N];
    hyla_release();
    emu->kernels.run[KERNEL_DOWNLOAD] = drop_pivot_downloads;
    const int64_t recoveries_before = hyla_count(HYLA_COUNT_RECOVERIES);
    CHECK_EQUAL(hdgetrf(N, N, a.a, N, pivots), HYLA_ERROR_INTERNAL);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_RECOVERIES), recoveries_before);
    emu->kernels.run[KERNEL_DOWNLOAD] = original_emu.kernels.run[KERNEL_DOWNLOAD];
    hyla_free(a.a);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_NB", "8");
    CHECK_EQUAL(hyla_start(), 1);
    struct backend *emu = get_emu_backend();
    original_emu = *emu;
    test_small_call_waits_for_pinned_heap(emu);
    test_concurrent_adjacent_copies();
    set_setting("HYLA_OFFLOAD", "always");
    test_failed_host_kernel_is_internal_error(emu);
    test_idle_buffers_are_freed();
    return check_status();
}
