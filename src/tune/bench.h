/* A benchmark fixture: a device or the host, with the queues and buffers on which its kernels are
   timed. */
#ifndef SRC_TUNE_BENCH_H
#define SRC_TUNE_BENCH_H

#include "kernels/backend.h"

enum buffer {
    BUFFER_SOURCE, /* random numbers, which nothing overwrites */
    BUFFER_RESULT,
    BUFFER_WORK,
    BUFFER_VECTOR, /* pivots or tau */
    BUFFER_COUNT
};

enum { QUEUE_HIGH_PRIORITY, QUEUE_BULK, QUEUE_COUNT };

struct bench {
    const struct backend *backend; /* NULL for the host */
    const struct kernel_table *kernels;
    struct context *context;
    struct queue *queues[QUEUE_COUNT];
    struct event *event;
    int64_t buffer_order; /* a matrix buffer holds buffer_order^2 elements of any type */
    void *buffers[BUFFER_COUNT];
    void *pinned;
    int64_t pinned_bytes;
    struct kernel_result *result;
    char error_message[256]; /* the first failure; once set, no more kernels run */
};

/* bench_open opens GPU index `gpu` of `backend`, or the host if `backend` is NULL, and allocates
   the buffers. On failure it sets error_message. Call bench_close in either case. */
void bench_open(struct bench *bench, const struct backend *backend, int gpu, int64_t buffer_order);
void bench_close(struct bench *bench);

/* Returns a rows x cols block at the start of `buffer`, with ld = rows. */
struct block bench_get_block(const struct bench *bench, enum buffer buffer, enum type type,
                             int64_t rows, int64_t cols);

/* Fills BUFFER_SOURCE with random numbers in the precision of `type`, and waits for the upload. */
void bench_fill_source(struct bench *bench, enum type type);
/* Uploads `count` random pivot indices of at most `rows` to BUFFER_VECTOR, waits, and returns their
   block. */
struct block bench_make_pivots(struct bench *bench, int64_t count, int64_t rows);

/* bench_run enqueues a kernel on `queue`, or runs it immediately on the host. bench_wait waits
   until `queue` is idle. Both record a failure in error_message. */
void bench_run(struct bench *bench, int queue, enum kernel kernel, struct arguments arguments);
void bench_wait(struct bench *bench, int queue);

#endif
