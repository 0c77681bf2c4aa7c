/* Makes StarPU's idle workers sleep instead of spinning. Pausing them would stall a program that
   later uses StarPU itself, so they sleep in an idle hook, and Hyla's jobs wake them. They poll
   periodically for the program's tasks. */
#ifndef DAG_RUNTIME_STARPU_WORKERS_H
#define DAG_RUNTIME_STARPU_WORKERS_H

/* Registers the idle hook. Use it only on a StarPU that Hyla has started. */
void workers_enable_sleep(void);

/* Call each of these once, in this order, for every job that runs on a worker. Thread-safe. */
void workers_notify_job_ready(void);
void workers_notify_job_started(void);
void workers_notify_job_ended(void);

/* Adds `change` to the number of StarPU tasks that belong to Hyla. Thread-safe. */
void workers_count_tasks(int change);

#endif
