/* Tests that emu detects contract violations, and injects failures on request. */
#include "testing/kernels/fixture.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 64 };

struct fixture {
    struct context *context;
    struct queue *queue;
    struct event *event;
    struct block device, host;
    double values[LENGTH];
    atomic_int wake_count;
};

static void count_wake(void *argument)
{
    ++*(atomic_int *)argument;
}

static void open_emu_fixture(struct fixture *fixture, const char *name, struct open_options options)
{
    begin_case(TYPE_D, "%s", name);
    *fixture = (struct fixture){.device = make_block(TYPE_D, NULL, LENGTH, 1, LENGTH),
                                .host = make_block(TYPE_D, fixture->values, LENGTH, 1, LENGTH)};
    options.wake = count_wake;
    options.wake_argument = &fixture->wake_count;
    if (!expect_true(backend->open(&options, &fixture->context) == STATUS_OK &&
                         backend->open_queue(fixture->context, false, &fixture->queue) ==
                             STATUS_OK &&
                         backend->open_event(fixture->context, &fixture->event) == STATUS_OK &&
                         backend->allocate(fixture->context, sizeof fixture->values,
                                           &fixture->device.buffer) == STATUS_OK,
                     "%s", backend->get_last_error()))
        exit(1);
}

static void close_emu_fixture(struct fixture *fixture)
{
    backend->close_queue(fixture->queue);
    backend->close_event(fixture->event);
    backend->release(fixture->context, fixture->device.buffer);
    backend->close(fixture->context);
}

static enum status run_emu_kernel(struct fixture *fixture, enum kernel kernel, struct block A,
                                  struct block C)
{
    const struct arguments x = {.side = 'L', .a = A, .c = C, .band = make_full_band()};
    enum status status = backend->kernels.run[kernel](fixture->queue, kernel, &x);
    if (status == STATUS_OK)
        status = backend->record_event(fixture->queue, fixture->event);
    if (status == STATUS_OK)
        while ((status = backend->query_event(fixture->event)) == STATUS_PENDING)
            sched_yield();
    return status;
}

static void expect_device_error(struct fixture *fixture, enum status status,
                                const char *expected_text)
{
    expect_true(status == STATUS_FAILED && strstr(backend->get_last_error(), expected_text),
                "status %d, \"%s\"", (int)status, backend->get_last_error());
    expect_true(backend->query_event(fixture->event) == STATUS_FAILED,
                "the device is still trusted");
    close_emu_fixture(fixture);
}

static void test_violations(void)
{
    const struct open_options defaults = {0};
    struct fixture fixture;
    open_emu_fixture(&fixture, "one element too far", defaults);
    const struct block shifted = get_sub_block(fixture.device, 1, 0, LENGTH, 1);
    expect_device_error(&fixture, run_emu_kernel(&fixture, KERNEL_UPLOAD, fixture.host, shifted),
                        "out of bounds");

    open_emu_fixture(&fixture, "host memory as a buffer", defaults);
    expect_device_error(&fixture,
                        run_emu_kernel(&fixture, KERNEL_COPY, fixture.host, fixture.device),
                        "not in a device buffer");

    open_emu_fixture(&fixture, "unequal sizes", defaults);
    fixture.host.rows--;
    expect_device_error(
        &fixture, run_emu_kernel(&fixture, KERNEL_UPLOAD, fixture.host, fixture.device), "sizes");

    open_emu_fixture(&fixture, "pivots that were never written", defaults);
    const struct block pivots = make_block(TYPE_INT, fixture.device.buffer, 2, 1, 2);
    expect_device_error(&fixture, run_emu_kernel(&fixture, KERNEL_SWAP, pivots, fixture.device),
                        "pivot");

    open_emu_fixture(&fixture, "a released buffer", defaults);
    backend->release(fixture.context, fixture.device.buffer);
    expect_device_error(&fixture,
                        run_emu_kernel(&fixture, KERNEL_UPLOAD, fixture.host, fixture.device),
                        "released");
}

static void test_memory(void)
{
    struct fixture fixture, other;
    open_emu_fixture(&other, "memory",
                     (struct open_options){.ordinal = 1, .fault = {FAULT_LOSS, 1}});
    open_emu_fixture(&fixture, "memory", (struct open_options){.fault = {FAULT_ALLOCATION, 2}});
    expect_true(run_emu_kernel(&fixture, KERNEL_DOWNLOAD, fixture.device, fixture.host) ==
                        STATUS_OK &&
                    isnan(fixture.values[0]) && isnan(fixture.values[LENGTH - 1]),
                "new memory is not poisoned");

    const struct block inside = make_block(TYPE_D, (double *)fixture.device.buffer + 3, 1, 1, 1);
    expect_true(backend->locate_address(inside.buffer).memory_kind == MEMORY_DEVICE,
                "an inner address");
    expect_true(
        run_emu_kernel(&other, KERNEL_UPLOAD, get_sub_block(other.host, 0, 0, 1, 1), inside) ==
                STATUS_OK &&
            run_emu_kernel(&fixture, KERNEL_DOWNLOAD, fixture.device, fixture.host) == STATUS_OK &&
            fixture.values[3] == 0 && isnan(fixture.values[4]),
        "another context cannot use the buffer");

    void *buffer = NULL;
    expect_true(backend->allocate(fixture.context, 8, &buffer) == STATUS_NO_MEMORY, "no refusal");
    expect_true(backend->allocate(fixture.context, (size_t)3 << 30, &buffer) == STATUS_NO_MEMORY,
                "no limit");
    expect_true(backend->allocate(fixture.context, 8, &buffer) == STATUS_OK, "the refusal lasts");
    backend->release(fixture.context, buffer);
    close_emu_fixture(&other);
    close_emu_fixture(&fixture);
    expect_true(fixture.wake_count == 2, "%d wakes for two events", (int)fixture.wake_count);
}

static void test_device_loss(void)
{
    struct fixture fixture;
    open_emu_fixture(&fixture, "a loss during a transfer",
                     (struct open_options){.fault = {FAULT_LOSS, 2}});
    expect_true(run_emu_kernel(&fixture, KERNEL_UPLOAD, fixture.host, fixture.device) == STATUS_OK,
                "failed too early");
    fill_constant(fixture.host, make_full_band(), 1);
    expect_device_error(&fixture,
                        run_emu_kernel(&fixture, KERNEL_DOWNLOAD, fixture.device, fixture.host),
                        "HYLA_EMU_FAIL");
    expect_true(fixture.values[LENGTH / 2 - 1] == 0 && fixture.values[LENGTH / 2] == 1,
                "did not stop halfway");
}

void test_emu(void)
{
    test_violations();
    test_memory();
    test_device_loss();
}
