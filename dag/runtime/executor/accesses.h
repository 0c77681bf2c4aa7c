/* Access lists: the unfinished jobs that read and write each region of one replica. Job
   dependencies are derived from them. Only the planning thread uses an access list. */
#ifndef DAG_RUNTIME_EXECUTOR_ACCESSES_H
#define DAG_RUNTIME_EXECUTOR_ACCESSES_H

#include "dag/runtime/executor/job.h"

struct write_access {
    struct region region;
    struct job *job;
    bool is_fence; /* added by accesses_add_fence */
};

struct read_access {
    struct region region;
    struct job_list jobs;
};

struct access_list {
    LIST(struct write_access) writes;
    LIST(struct read_access) reads;
    int64_t epoch;
};

/* Record that `job` reads or writes `region`, and make it depend on the earlier conflicting
   accesses. Call them before job_submit. */
void accesses_add_read(struct access_list *accesses, struct job *job, struct region region);
void accesses_add_write(struct access_list *accesses, struct job *job, struct region region);

/* Makes later accesses to `region` depend on `job`, which may be NULL. */
void accesses_add_fence(struct access_list *accesses, struct job *job, struct region region);

/* Empties the access list, and returns a job that ends after all jobs in the list, or NULL if there
   is none to wait for. */
struct job *accesses_join_and_clear(struct access_list *accesses, struct execution *execution);

/* Empties the access list and frees its storage, without waiting for any job. */
void accesses_clear(struct access_list *accesses);

#endif
