/* The dispatcher: the thread that owns a device's queues. It keeps only a few jobs in flight, so
   that priorities determine the execution order, and ends each job when its event completes. */
#ifndef DAG_RUNTIME_EXECUTOR_DISPATCHER_H
#define DAG_RUNTIME_EXECUTOR_DISPATCHER_H

#include "dag/device.h"

/* The queues divide a job's scratch memory into SCRATCH_PARTITIONS equal partitions, of which each
   bulk queue has BULK_PARTITIONS. */
enum { BULK_PARTITIONS = 2, SCRATCH_PARTITIONS = 2 + 2 * BULK_PARTITIONS };

/* Returns a dispatcher with no thread, or NULL when out of memory. Call dispatcher_stop before
   dispatcher_free. */
struct dispatcher *dispatcher_create(struct device *device);
void dispatcher_free(struct dispatcher *d);

/* Starts the thread and waits until it has opened the queues. On failure, returns false with the
   reason in device->loss_reason. */
bool dispatcher_start(struct dispatcher *d);
/* Joins the thread, if there is one, and closes the queues. */
void dispatcher_stop(struct dispatcher *d);

/* A simulation calls these on its own thread, instead of dispatcher_start. dispatcher_open_queues
   returns false on failure. dispatcher_run_step ends completed jobs, launches at most one, and
   returns whether it made progress. */
bool dispatcher_open_queues(struct dispatcher *d);
bool dispatcher_run_step(struct dispatcher *d);

/* Queues a ready job for launch. This function and dispatcher_wake are thread-safe. */
void dispatcher_submit_job(struct dispatcher *d, struct job *job);
void dispatcher_wake(void *dispatcher);

/* Makes the dispatcher free its device's expired allocations no later than `deadline`, a
   get_monotonic_seconds() value, or as soon afterwards as no job is in flight. Thread-safe. */
void dispatcher_schedule_expiry(struct dispatcher *d, double deadline);

#endif
