#include "timing/hpl/progress.h"

#include "testing/common/program.h"

#include <hyla.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_t thread;
static atomic_bool running;

static void *show_progress(void *unused)
{
    const struct timespec interval = {.tv_nsec = 200000000};
    double start = get_monotonic_seconds();
    int64_t tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS),
            bytes = hyla_count(HYLA_COUNT_UPLOADED_BYTES);
    for (; running; nanosleep(&interval, NULL))
        fprintf(stderr, "\rSolving: %.1f s, %" PRId64 " device tasks, %.1f GB uploaded\033[K",
                get_monotonic_seconds() - start, hyla_count(HYLA_COUNT_DEVICE_TASKS) - tasks,
                1e-9 * (double)(hyla_count(HYLA_COUNT_UPLOADED_BYTES) - bytes));
    fputs("\r\033[K", stderr);
    return unused;
}

void progress_start(void)
{
    running = isatty(STDERR_FILENO);
    if (running && pthread_create(&thread, NULL, show_progress, NULL) != 0)
        running = false;
}

void progress_stop(void)
{
    if (atomic_exchange(&running, false))
        pthread_join(thread, NULL);
}
