#include "dag/runtime/executor/trace.h"

#include "dag/device.h"
#include "dag/runtime/executor/domain.h"
#include "kernels/base/process_handlers.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TRACE_ROWS = 256 };

static const char JSON_TRAILER[] = "\n]}\n";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    char name[PATH_MAX];
    bool is_started, has_reported_error;
    double start_time;
    int row_count;
    struct row {
        int process;
        const char *track;
    } rows[MAX_TRACE_ROWS];
} trace_state;

static void reset_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void register_fork_handler(void)
{
    static const struct process_handlers HANDLERS = {.in_child = reset_lock};
    register_process_handlers(MODULE_TRACE, &HANDLERS);
}

static int find_or_add_row(FILE *file, const struct job *job)
{
    const int process = job->device ? job->device->number : 0;
    for (int i = 0; i < trace_state.row_count; i++)
        if (trace_state.rows[i].process == process && trace_state.rows[i].track == job->track)
            return i + 1;
    if (trace_state.row_count == MAX_TRACE_ROWS)
        trace_state.row_count = 0;
    trace_state.rows[trace_state.row_count++] = (struct row){process, job->track};
    fprintf(file,
            ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"%s\"}}"
            ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
            "\"args\":{\"name\":\"%s\"}}",
            process, job->device ? job->device->name : "host", process, trace_state.row_count,
            job->track);
    return trace_state.row_count;
}

/* An integer, so that the output does not depend on the locale's decimal separator. */
static int64_t get_trace_microseconds(double time)
{
    return (int64_t)((time - trace_state.start_time) * 1e6);
}

static void write_job(FILE *file, const struct job *job)
{
    const int row = find_or_add_row(file, job);
    fprintf(file,
            ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64
            ",\"dur\":%" PRId64 ",\"args\":{",
            job->name, job->device ? job->device->number : 0, row,
            get_trace_microseconds(job->start_time),
            get_trace_microseconds(job->end_time) - get_trace_microseconds(job->start_time));
    if (job->domain)
        fprintf(file, "\"step\":%" PRId64 ",\"strip\":%" PRId64 ",\"tasks\":%" PRId64 "}}",
                job->domain->step, job->sort_key.block_index, job->merged_count + 1);
    else
        fprintf(file, "\"bytes\":%" PRId64 "}}", job->bytes + job->message.bytes);
}

static FILE *open_before_trailer(void)
{
    FILE *file = trace_state.is_started ? fopen(trace_state.name, "r+e") : NULL;
    if (file && fseek(file, 1 - (long)sizeof JSON_TRAILER, SEEK_END) == 0)
        return file;
    if (file)
        fclose(file);
    file = fopen(trace_state.name, "we");
    trace_state.is_started = file != NULL;
    trace_state.row_count = 0;
    if (file)
        fputs("{\"traceEvents\":[\n"
              "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"host\"}}",
              file);
    return file;
}

void trace_write_jobs(const char *path, const struct job_list *jobs)
{
    pthread_mutex_lock(&lock);
    if (strcmp(path, trace_state.name) != 0) {
        snprintf(trace_state.name, sizeof trace_state.name, "%s", path);
        trace_state.is_started = trace_state.has_reported_error = false;
    }
    if (!trace_state.is_started) {
        trace_state.start_time = get_monotonic_seconds();
        for (int64_t i = 0; i < jobs->list.count; i++)
            if (jobs->list.items[i]->track &&
                jobs->list.items[i]->start_time < trace_state.start_time)
                trace_state.start_time = jobs->list.items[i]->start_time;
    }
    FILE *file = open_before_trailer();
    for (int64_t i = 0; file && i < jobs->list.count; i++)
        if (jobs->list.items[i]->track && jobs->list.items[i]->has_run)
            write_job(file, jobs->list.items[i]);
    if (file)
        fputs(JSON_TRAILER, file);
    if ((!file || fclose(file) != 0) && !trace_state.has_reported_error) {
        fprintf(stderr, "hyla: HYLA_TRACE: cannot write %s: %s\n", path, strerror(errno));
        trace_state.has_reported_error = true;
    }
    pthread_mutex_unlock(&lock);
}
