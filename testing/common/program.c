#include "testing/common/program.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 64, ELEMENTS_PER_THREAD = 1 << 18, COPY_CHUNK_BYTES = 1 << 22 };

void exit_with_error(int status, const char *format, ...)
{
    fflush(stdout);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(status);
}

void *allocate_or_exit(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        exit_with_error(EXIT_FAILURE, "no memory for %zu items of %zu bytes", count, size);
    return memory;
}

char *format_string(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        exit_with_error(EXIT_FAILURE, "out of memory");
    return text;
}

int count_allowed_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct loop {
    _Atomic int64_t next;
    int64_t count;
    void (*body)(int64_t, void *);
    void *context;
};

static void *run_iterations(void *shared)
{
    struct loop *loop = shared;
    for (int64_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->body(i, loop->context);
    return NULL;
}

void parallel_for(int64_t count, int64_t elements, void (*body)(int64_t, void *), void *context)
{
    struct loop loop = {0, count, body, context};
    int64_t thread_count = min_i64(min_i64(count, elements / ELEMENTS_PER_THREAD), MAX_THREADS);
    if (thread_count > 1)
        thread_count = min_i64(thread_count, count_allowed_cores());

    pthread_t threads[MAX_THREADS];
    int started = 0;
    while (started + 1 < thread_count &&
           pthread_create(&threads[started], NULL, run_iterations, &loop) == 0)
        started++;
    run_iterations(&loop);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

struct copy {
    char *to;
    const char *from;
    int64_t bytes;
};

static void copy_chunk(int64_t chunk, void *context)
{
    const struct copy *copy = context;
    int64_t first = chunk * COPY_CHUNK_BYTES;
    memcpy(copy->to + first, copy->from + first, min_i64(COPY_CHUNK_BYTES, copy->bytes - first));
}

void parallel_copy(void *to, const void *from, size_t bytes)
{
    struct copy copy = {to, from, (int64_t)bytes};
    parallel_for(ceil_div_i64(copy.bytes, COPY_CHUNK_BYTES), copy.bytes / 8, copy_chunk, &copy);
}
