/* Jobs, the units of execution. The planner converts each task to a job whose operands are bound to
   memory, and adds jobs for the transfers. An execution holds one graph's jobs since the graph was
   last drained. */
#ifndef DAG_RUNTIME_EXECUTOR_JOB_H
#define DAG_RUNTIME_EXECUTOR_JOB_H

#include "dag/kernel_call.h"
#include "dag/network.h"
#include "dag/region.h"
#include "dag/runtime/executor/executor.h"
#include "dag/task.h"
#include "kernels/base/clock.h"
#include "kernels/base/list.h"
#include <hyla/control.h>

#include <pthread.h>
#include <stdatomic.h>

struct device;
struct domain;
struct stream;

struct job_list {
    LIST(struct job *) list;
};

struct execution {
    struct job_list jobs;
    bool has_scheduler; /* otherwise each job runs on the CPU when it is submitted */
    _Atomic int error;  /* once set, the remaining jobs end without running */
    _Atomic int64_t unfinished_count, max_unfinished;
    const struct executor *executor;
    union { /* the executor's state */
        struct simulation *simulation;
        struct stream *stream;
    };
    bool on_stream;           /* `stream` is ordered on one of the program's streams */
    double deadline;          /* the graph with the earliest deadline has priority */
    _Atomic bool can_restart; /* the call can abandon a draining device and resume elsewhere */
    /* a short call concurrent with others: all its kernels have high priority */
    bool is_high_priority;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job *caller_jobs; /* ready jobs for the calling thread, linked through `next` */
    struct job *wait_target; /* the job that the calling thread is waiting for, or NULL */
    bool runs_on_caller;     /* the calling thread runs all CPU jobs */
    int64_t epoch;           /* how many times the jobs have been freed */
    int64_t join_count;      /* the jobs made by job_create_join; depends on timing */

    bool merges_statically; /* jobs are merged by batch.c, and not when they are launched */
    struct batch {
        struct job *first, *last;          /* linked through `batch.next` */
        int task_count, column_task_count; /* in total, and with the last block index */
        int64_t merge_window, block_index; /* of the last task */
    } batch;

    const struct network *network; /* NULL unless the graph is connected */
    int64_t messages_in_flight;
    _Atomic int64_t jobless_message_count; /* the messages in flight that have no job */
};

/* A change to the caller's memory. */
struct effect {
    const struct scalapack_array *array;
    struct region region;
    int64_t sequence;   /* the region has the results of all tasks with lower sequence numbers */
    bool is_checkpoint; /* a run can resume from the region */
    bool is_reversible; /* a resumed run first undoes the change */
};

/* The bulk work of one device, or of the host. The jobs that update one load never end
   concurrently. */
struct load {
    double assigned_flops;
    _Atomic double completed_flops, busy_seconds;
    double last_end_time;
};

/* Jobs are launched in ascending lexicographic order of these fields. */
struct sort_key {
    double deadline;
    int64_t step, block_index, serial;
};

enum { STREAM_QUEUE_COUNT = 3 };

struct job {
    struct execution *execution;
    const char *name;
    struct domain *domain; /* NULL for a transfer, which runs whether or not its step has failed */
    struct device *device; /* NULL for the CPU */
    enum priority_class priority;
    bool on_caller, is_panel;
    /* On a remote device, a job with releases_at_launch releases its dependents as soon as it has
       been sent. Jobs that need its result depend on an acknowledgment job, which follows it in the
       same queue. */
    bool releases_at_launch, is_acknowledgment;
    _Atomic bool is_released;
    bool halts; /* a nonzero info from this job halts its domain */
    struct sort_key sort_key;
    int64_t merge_width; /* the maximum number of columns after merging */
    int64_t sequence;    /* of its task within the step */
    int64_t bytes;       /* transferred between host and device */
    struct load *load;   /* or NULL */
    double flops;
    struct effect effect;
    bool changes_input; /* the job overwrites an input in the caller's memory */

    struct job_list dependencies;
    struct job *last_dependent; /* prevents duplicates in `dependencies` */
    void *handle;               /* the scheduler's task, or NULL */
    struct job *next;           /* the link in a list of ready or merged jobs */

    struct {
        int64_t merge_window; /* only jobs with equal values are merged */
        int64_t block_index;  /* of its task */
        bool is_deferred;     /* the job is in the execution's batch */
        struct job *next;     /* in the batch; afterwards, among the jobs merged into one leader */
        struct job *leader;   /* the job that this one was merged into, or NULL */
        struct job *members;  /* the jobs that were merged into this one */
    } batch;

    struct { /* used only by stream.c */
        struct job *next_in_stream;
        bool is_launched;
        int64_t events[STREAM_QUEUE_COUNT]; /* for each queue, the last event that must complete
                                               before the job ends */
        const struct kernel_result *result;
    } stream_state;
    _Atomic bool is_done;
    bool has_run;
    struct kernel_result result;
    const char *track; /* for the trace; NULL if merged into another job */
    double start_time, end_time;
    int64_t merged_count;

    /* if message.job is set, the job only sends or receives this message */
    struct message message;
    task_function *function;
    struct block operands[MAX_OPERANDS];
    void *context; /* points into this allocation, after kernel_calls */
    int64_t call_count;
    struct kernel_call kernel_calls[];
};

/* Initializes a zeroed execution. Its executor is StarPU, or the calling thread if `is_serial` is
   set or StarPU is unavailable. Call execution_free_jobs before execution_close. */
void execution_open(struct execution *execution, bool is_serial);
void execution_close(struct execution *execution);

/* Records `error`, unless the execution already has one. Thread-safe. */
static inline void execution_fail(struct execution *execution, int error)
{
    int none = 0;
    atomic_compare_exchange_strong(&execution->error, &none, error);
}

/* Returns `allocated`, and fails the execution with HYLA_ERROR_NO_MEMORY if that is false. No job
   starts after an error, so a dependency or a copy that could not be allocated is harmless, and the
   planner need only run to completion. */
static inline bool check_allocation(struct execution *execution, bool allocated)
{
    if (!allocated)
        execution_fail(execution, HYLA_ERROR_NO_MEMORY);
    return allocated;
}

#define CHECKED_ADD(execution, list, ...) check_allocation(execution, LIST_ADD(list, __VA_ARGS__))

/* Allocates `bytes` zeroed bytes and appends the pointer to `list`. Evaluates to the pointer, or to
   NULL after failing the execution. */
#define CHECKED_NEW(execution, list, bytes)                                                        \
    (CHECKED_ADD(execution, list, NULL) &&                                                         \
             check_allocation(execution,                                                           \
                              (((list).items[(list).count - 1] = calloc(1, bytes)) != NULL) ||     \
                                  ((list).count--, false))                                         \
         ? (list).items[(list).count - 1]                                                          \
         : NULL)

/* Waits for all submitted jobs, and meanwhile runs the jobs that are assigned to the calling
   thread. */
void execution_wait_all(struct execution *execution);

/* Like execution_wait_all, but returns once at most `max_unfinished` jobs are unfinished and all
   messages that have no job have completed. */
void execution_wait_for_count(struct execution *execution, int64_t max_unfinished);

/* Like execution_wait_all, but returns once `job` has ended. `job` may be NULL. */
void execution_wait_for_job(struct execution *execution, struct job *job);

/* Polls the messages and runs the calling thread's ready jobs, without waiting for others. */
void execution_poll(struct execution *execution);

/* Returns the current time in seconds, which is simulated time in a simulation. */
double execution_get_time(const struct execution *execution);

/* Frees all jobs and starts a new epoch. Requires a preceding execution_wait_all. */
void execution_free_jobs(struct execution *execution);

/* Returns a job that the execution owns, with space for `call_count` kernel calls and
   `context_size` bytes of context. A job with no kernel calls, function or message only joins its
   dependencies. When out of memory, fails the execution and returns NULL. */
struct job *job_create(struct execution *execution, const char *name, int64_t call_count,
                       size_t context_size);

/* Makes `job`, which is not yet scheduled, wait for `dependency`, which may be NULL. */
void job_add_dependency(struct job *job, struct job *dependency);
/* Counts the job as unfinished, and schedules it or defers it for merging. */
void job_submit(struct job *job);

/* Passes a submitted job to the executor. None of its dependencies may be
   deferred. */
void job_schedule(struct job *job);

/* Returns a submitted job that ends after all of `jobs`, which may be one of them. Returns NULL if
   all have been released already, or when out of memory. */
struct job *job_create_join(struct execution *execution, const struct job_list *jobs);

/* The remaining functions are for executors. job_should_run returns false once the execution has
   failed or the job's domain has halted. */
bool job_should_run(const struct job *job);
/* Enqueues the job's kernels on `queue`, with `partition_count` partitions of the scratch memory
   starting at `first_partition`. `result` must be in pinned memory. */
enum status job_enqueue(struct job *job, struct device *device, struct queue *queue,
                        int first_partition, int partition_count, struct kernel_result *result);
/* Runs one kernel call on this thread. If the kernel fails, fails the execution and returns
   false. */
bool run_host_kernel(struct execution *execution, const struct kernel_call *kernel_call,
                     struct kernel_result *result);
/* Runs and ends the job on this thread; for a message job, only posts the message. `track` names
   the row in the trace. */
void job_run_on_cpu(struct job *job, const char *track);
/* Queues a ready job for the thread that waits for the execution. Thread-safe. */
void job_enqueue_for_caller(struct job *job);
/* Allows the job's dependents to start before the job has ended. */
void job_release_dependents(struct job *job);
/* Ends the job and its batch members: records the result if `has_run`, releases the dependents, and
   wakes the waiting thread. Call it once per job, from any thread. */
void job_end(struct job *job, bool has_run);

/* Returns whether the job can produce an info for its step. */
bool job_reports_info(const struct job *job);

#endif
