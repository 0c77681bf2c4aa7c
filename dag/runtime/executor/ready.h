/* Selects and merges jobs in a ready list, which is linked through job.next. The caller provides
   any locking. */
#ifndef DAG_RUNTIME_EXECUTOR_READY_H
#define DAG_RUNTIME_EXECUTOR_READY_H

#include "dag/runtime/executor/job.h"

typedef bool job_filter(const struct job *job, const void *context);

/* Removes and returns the job with the lowest sort_key among those that `filter` accepts, or NULL.
   A NULL `filter` accepts all jobs. */
struct job *ready_pop_first(struct job **ready, job_filter *filter, const void *context);

/* Extends the kernel calls of `job` with those of `other`, if they apply the same operations to
   adjacent columns and the width stays within job->merge_width. Returns whether they were
   merged. */
bool merge_job_pair(struct job *job, const struct job *other);

/* Merges into `job` the ready jobs that apply the same operations to adjacent columns. They are
   removed from `*ready` and linked to job->next. One wide GEMM is faster than several narrow
   ones. */
void ready_merge_jobs(struct job **ready, struct job *job);

#endif
