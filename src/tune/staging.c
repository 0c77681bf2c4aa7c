#include "src/tune/staging.h"

#include "dag/runtime.h"
#include "kernels/base/clock.h"
#include "kernels/base/thread.h"
#include "src/tune/median.h"

#include <hyla/control.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COLUMN_LENGTH = 1 << 16, ROUNDS_PER_SAMPLE = 2 };

struct transfer {
    struct device *device;
    struct argument from, to;
    int error;
};

static void *run_transfer(void *argument)
{
    struct transfer *x = argument;
    struct graph *g = graph_open(&(struct graph_options){.devices = &x->device, .device_count = 1});
    const int error = g ? graph_copy_matrix(g, &x->to, &x->from) : HYLA_ERROR_NO_MEMORY;
    if (g)
        graph_free(g);
    x->error = x->error ? x->error : error;
    return NULL;
}

/* Returns the seconds to run `first` and, concurrently, `second` unless it is NULL. */
static double time_transfers(struct transfer *first, struct transfer *second)
{
    pthread_t thread;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    const double start = get_monotonic_seconds();
    const bool has_thread = second && thread_start(&thread, "staging", run_transfer, second);
    run_transfer(first);
    if (has_thread)
        pthread_join(thread, NULL);
    else if (second)
        run_transfer(second);
    return get_monotonic_seconds() - start;
}

/* The left half of the columns is uploaded, and the right half is downloaded. */
static void measure_round(struct staging *s, struct block device_block)
{
    const int64_t half = s->host_block.cols / 2;
    struct transfer upload = {
        s->device,
        {get_sub_block(s->host_block, 0, 0, COLUMN_LENGTH, half), MODE_READ, MEMORY_PAGEABLE, NULL},
        {get_sub_block(device_block, 0, 0, COLUMN_LENGTH, half), MODE_WRITE, MEMORY_DEVICE,
         s->device},
        0};
    struct transfer download = {s->device, upload.to, upload.from, 0}, small = upload;
    download.from.mode = MODE_READ, download.to.mode = MODE_WRITE;
    download.from.block.offset = download.to.block.offset = COLUMN_LENGTH * half;
    small.from.block.cols = small.to.block.cols = 1;

    s->sequential[s->rounds] = time_transfers(&upload, NULL) + time_transfers(&download, NULL);
    s->duplex[s->rounds] = time_transfers(&upload, &download);
    s->single_column[s->rounds++] = time_transfers(&small, NULL);
    s->error = upload.error ? upload.error : download.error ? download.error : small.error;
}

static size_t get_block_bytes(const struct staging *s)
{
    return (size_t)(s->host_block.cols * COLUMN_LENGTH * get_element_size(TYPE_S));
}

void staging_open(struct staging *s, struct device *device, int64_t bytes)
{
    const int64_t cols = 2 * max64(bytes / COLUMN_LENGTH / get_element_size(TYPE_S) / 2, 1);
    *s = (struct staging){device, make_block(TYPE_S, NULL, COLUMN_LENGTH, cols, COLUMN_LENGTH),
                          .rounds = 0};
    if ((s->host_block.buffer = malloc(get_block_bytes(s))))
        memset(s->host_block.buffer, 1, get_block_bytes(s));
    else
        s->error = HYLA_ERROR_NO_MEMORY;
}

void staging_sample(struct staging *s)
{
    struct device *device = s->device;
    struct block device_block = s->host_block;
    if (s->error)
        return;
    if (device->backend->allocate(device->context, get_block_bytes(s), &device_block.buffer) !=
        STATUS_OK) {
        s->error = HYLA_ERROR_NO_MEMORY;
        return;
    }
    for (int i = 0; i < ROUNDS_PER_SAMPLE && s->rounds < MAX_STAGING_ROUNDS && !s->error; i++)
        measure_round(s, device_block);
    device->backend->release(device->context, device_block.buffer);
}

/* The median also discounts the first round, which allocates pinned buffers. */
int staging_close(struct staging *s, struct rates *host)
{
    free(s->host_block.buffer);
    if (s->error || s->rounds == 0)
        return s->error;
    host->link = (double)get_block_bytes(s) / compute_median(s->sequential, s->rounds);
    host->duplex =
        fmax((double)get_block_bytes(s) / compute_median(s->duplex, s->rounds), host->link);
    host->latency = compute_median(s->single_column, s->rounds) / 2;
    return 0;
}
