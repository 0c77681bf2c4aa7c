#include "src/core/wall_time.h"

#include "kernels/base/clock.h"
#include "kernels/base/process_handlers.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For each category, the sum of its seconds and those of all earlier categories. */
static _Atomic double cumulative_seconds[TIME_CATEGORY_COUNT];

static void reset_after_fork(void)
{
    for (int s = 0; s < TIME_CATEGORY_COUNT; s++)
        cumulative_seconds[s] = 0;
}

__attribute__((constructor)) static void register_fork_handler(void)
{
    static const struct process_handlers HANDLERS = {.in_child = reset_after_fork};
    register_process_handlers(MODULE_WALL_TIME, &HANDLERS);
}

struct stopwatch stopwatch_start(void)
{
    struct stopwatch watch;
    for (int s = 0; s < TIME_CATEGORY_COUNT; s++)
        watch.cumulative_at_start[s] = cumulative_seconds[s];
    watch.start_time = get_monotonic_seconds();
    return watch;
}

double stopwatch_stop(const struct stopwatch *stopwatch, enum time_category category)
{
    if (stopwatch->start_time == 0)
        return 0;
    const double seconds = get_monotonic_seconds() - stopwatch->start_time;
    for (int s = category; s < TIME_CATEGORY_COUNT; s++) {
        const double updated_seconds = stopwatch->cumulative_at_start[s] + seconds;
        double current_seconds = cumulative_seconds[s];
        while (current_seconds < updated_seconds &&
               !atomic_compare_exchange_weak(&cumulative_seconds[s], &current_seconds,
                                             updated_seconds))
            continue;
    }
    return seconds;
}

/* libhyla may have been loaded long after the process started. The start time is field 22 of
   /proc/self/stat, in ticks since boot. Field 2 is the program's name in parentheses, and may
   contain any character. */
double get_process_age(void)
{
    char text[1024] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *separator = strrchr(text, ')');
    for (int field = 2; separator && field < 22; field++)
        separator = strchr(separator + 1, ' ');
    struct timespec now;
    if (!separator || clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return 0;
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec -
           (double)strtoll(separator, NULL, 10) / (double)sysconf(_SC_CLK_TCK);
}

struct wall_time get_wall_time(void)
{
    struct wall_time time;
    double preceding_seconds = 0;
    for (int s = 0; s < TIME_CATEGORY_COUNT; s++) {
        time.category_seconds[s] = fmax(cumulative_seconds[s] - preceding_seconds, 0);
        preceding_seconds += time.category_seconds[s];
    }
    time.total_seconds = get_process_age();
    return time;
}
