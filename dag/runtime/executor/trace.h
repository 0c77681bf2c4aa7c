/* Writes the HYLA_TRACE file: a row for each queue and worker, in Chrome's JSON trace format, which
   Perfetto opens. */
#ifndef DAG_RUNTIME_EXECUTOR_TRACE_H
#define DAG_RUNTIME_EXECUTOR_TRACE_H

#include "dag/runtime/executor/job.h"

/* Appends `jobs`, which must have ended, to the file `path`. A different path starts a new file.
   The file is valid JSON after each call. Thread-safe. */
void trace_write_jobs(const char *path, const struct job_list *jobs);

#endif
