/* Static merging. A vendor's GEMM rounds differently for each shape, so the set of jobs that become
   one kernel must be a function of the sequence of tasks. Mergeable jobs are deferred in a batch,
   which is merged and scheduled at points that depend only on that sequence. */
#ifndef DAG_RUNTIME_EXECUTOR_BATCH_H
#define DAG_RUNTIME_EXECUTOR_BATCH_H

#include "dag/runtime/executor/job.h"

/* Adds `job` to its execution's batch if it is mergeable or depends on a deferred job. It may flush
   the batch first. Returns false if the caller must schedule the job. */
bool batch_defer_job(struct job *job);

/* Merges and schedules all deferred jobs. The points at which this is called must not depend on
   timing. */
void batch_flush(struct execution *execution);

#endif
