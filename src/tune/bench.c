#include "src/tune/bench.h"

#include "kernels/host/host.h"
#include "kernels/ops/ops.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t MAX_PINNED_BYTES = 64 << 20;

static bool check_status(struct bench *bench, enum status status)
{
    if (status != STATUS_OK && !bench->error_message[0])
        snprintf(bench->error_message, sizeof bench->error_message, "%s",
                 bench->backend ? bench->backend->get_last_error() : "out of memory");
    return !bench->error_message[0];
}

static void allocate_memory(struct bench *bench, bool pinned, int64_t bytes, void **memory)
{
    const struct backend *backend = bench->backend;
    if (bench->error_message[0])
        return;
    if (!backend)
        check_status(bench, (*memory = calloc(1, (size_t)bytes)) ? STATUS_OK : STATUS_NO_MEMORY);
    else if (!check_status(bench, (pinned ? backend->allocate_pinned : backend->allocate)(
                                      bench->context, (size_t)bytes, memory)))
        *memory = NULL;
}

static void release_memory(const struct bench *bench, bool pinned, void *memory)
{
    if (!bench->backend)
        free(memory);
    else if (memory)
        (pinned ? bench->backend->release_pinned : bench->backend->release)(bench->context, memory);
}

static void ignore_wakeup(void *unused)
{
    (void)unused;
}

void bench_open(struct bench *bench, const struct backend *backend, int gpu, int64_t buffer_order)
{
    const int64_t buffer_bytes = buffer_order * buffer_order * get_element_size(TYPE_Z);
    *bench = (struct bench){backend, backend ? &backend->kernels : &host_kernels,
                            .buffer_order = buffer_order,
                            .pinned_bytes = min64(buffer_bytes, MAX_PINNED_BYTES)};
    const struct open_options options = {.gpu = gpu, .wake = ignore_wakeup};
    if (backend && !check_status(bench, backend->open(&options, &bench->context))) {
        bench->context = NULL;
        return;
    }
    for (int i = 0; i < QUEUE_COUNT && backend; i++)
        check_status(bench, backend->open_queue(bench->context, i == QUEUE_HIGH_PRIORITY,
                                                &bench->queues[i]));
    if (backend)
        check_status(bench, backend->open_event(bench->context, &bench->event));
    for (enum buffer i = 0; i < BUFFER_COUNT; i++)
        allocate_memory(bench, false,
                        i == BUFFER_VECTOR ? buffer_bytes / buffer_order : buffer_bytes,
                        &bench->buffers[i]);
    allocate_memory(bench, true, bench->pinned_bytes, &bench->pinned);
    void *result = NULL;
    allocate_memory(bench, true, sizeof *bench->result, &result);
    bench->result = result;
}

void bench_close(struct bench *bench)
{
    for (int i = 0; i < QUEUE_COUNT; i++)
        if (bench->queues[i])
            bench->backend->close_queue(bench->queues[i]);
    if (bench->event)
        bench->backend->close_event(bench->event);
    for (enum buffer i = 0; i < BUFFER_COUNT; i++)
        release_memory(bench, false, bench->buffers[i]);
    release_memory(bench, true, bench->pinned);
    release_memory(bench, true, bench->result);
    if (bench->context)
        bench->backend->close(bench->context);
}

struct block bench_get_block(const struct bench *bench, enum buffer buffer, enum type type,
                             int64_t rows, int64_t cols)
{
    return make_block(type, bench->buffers[buffer], rows, cols, rows);
}

void bench_run(struct bench *bench, int queue, enum kernel kernel, struct arguments arguments)
{
    if (bench->error_message[0])
        return;
    if (kernel == KERNEL_GETRF || kernel == KERNEL_POTRF) {
        arguments.result = bench->result;
        *arguments.result = (struct kernel_result){0};
    }
    check_status(bench, bench->kernels->run[kernel](bench->queues[queue], kernel, &arguments));
}

void bench_wait(struct bench *bench, int queue)
{
    if (!bench->backend || bench->error_message[0])
        return;
    enum status status = bench->backend->record_event(bench->queues[queue], bench->event);
    while (status == STATUS_OK &&
           (status = bench->backend->query_event(bench->event)) == STATUS_PENDING) {
        status = STATUS_OK;
        sched_yield();
    }
    check_status(bench, status);
}

static void upload_block(struct bench *bench, struct block to)
{
    const struct block from = make_block(to.type, bench->pinned, to.rows, 1, to.rows);
    bench_run(bench, QUEUE_HIGH_PRIORITY, KERNEL_UPLOAD,
              (struct arguments){.a = from, .c = to, .band = make_full_band()});
    bench_wait(bench, QUEUE_HIGH_PRIORITY);
}

/* The numbers repeat with an odd period, so that no two columns are equal. */
void bench_fill_source(struct bench *bench, enum type type)
{
    const enum type real = is_single(type) ? TYPE_S : TYPE_D;
    const int64_t period = bench->pinned_bytes / get_element_size(TYPE_D) - 1;
    const int64_t element_count = 2 * bench->buffer_order * bench->buffer_order;
    unsigned short state[3] = {1, 2, 3};
    for (int64_t i = 0; i < period && !bench->error_message[0]; i++) {
        if (real == TYPE_S)
            ((float *)bench->pinned)[i] = (float)(erand48(state) - 0.5);
        else
            ((double *)bench->pinned)[i] = erand48(state) - 0.5;
    }
    const struct block source = bench_get_block(bench, BUFFER_SOURCE, real, element_count, 1);
    for (int64_t first = 0; first < element_count; first += period)
        upload_block(bench,
                     get_sub_block(source, first, 0, min64(period, element_count - first), 1));
}

struct block bench_make_pivots(struct bench *bench, int64_t count, int64_t rows)
{
    unsigned short state[3] = {1, 2, 3};
    for (int64_t i = 0; i < count && !bench->error_message[0]; i++)
        ((int *)bench->pinned)[i] = (int)(i + 1 + nrand48(state) % (rows - i));
    const struct block pivots = bench_get_block(bench, BUFFER_VECTOR, TYPE_INT, count, 1);
    upload_block(bench, pivots);
    return pivots;
}
