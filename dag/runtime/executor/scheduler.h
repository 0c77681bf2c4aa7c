/* The interface to StarPU, which tracks dependencies, orders and runs the CPU jobs, and passes each
   device job to its dispatcher when it becomes ready. */
#ifndef DAG_RUNTIME_EXECUTOR_SCHEDULER_H
#define DAG_RUNTIME_EXECUTOR_SCHEDULER_H

#include <stdbool.h>
#include <stddef.h>

struct job;

/* Keeps StarPU running until release_starpu, or returns false if it is unavailable. If the program
   has not started StarPU, Hyla starts it for the lifetime of the process. Thread-safe. */
bool acquire_starpu(void);
void release_starpu(void);

/* Returns whether this thread is a StarPU worker, which must not wait for tasks. */
bool is_starpu_worker(void);

/* Creates and submits the job's StarPU task. If the execution has no scheduler or the submission
   fails, runs or skips the job on this thread. */
void scheduler_submit_job(struct job *job);
/* Allows the task of a job that runs outside StarPU's workers to finish, which releases its
   dependents. */
void scheduler_release_job(struct job *job);
/* Waits until StarPU has finished with the job's task. Call this before scheduler_destroy_task. */
void scheduler_wait_for_job(struct job *job);
void scheduler_destroy_task(struct job *job);

#endif
