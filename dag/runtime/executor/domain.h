/* Failure domains. A domain is a sequence of one step's tasks that succeed or fail together. Most
   steps have one domain. A domain whose parent fails is skipped. */
#ifndef DAG_RUNTIME_EXECUTOR_DOMAIN_H
#define DAG_RUNTIME_EXECUTOR_DOMAIN_H

#include "dag/runtime/executor/job.h"

struct parent_domain {
    struct domain *domain;
    /* for its status job; otherwise jobs wait only for its data, and run speculatively */
    bool must_wait;
};

struct domain {
    int64_t step;
    int64_t order;          /* among the steps of all graphs */
    struct domain *barrier; /* the previous domain of the same step, whose info is propagated */
    LIST(struct parent_domain) parents; /* in other steps */
    bool allows_speculation;            /* copied from the step */
    /* the failure of an already finalized step whose result this one reads */
    int inherited_failure;
    int failure; /* set by domain_resolve_failure */

    _Atomic int info;
    _Atomic bool is_halted;

    struct job_list reporters;
    struct job *status_job; /* ends when it is known whether the domain has failed */
};

/* Returns whether the domain's remaining jobs are to be skipped. Thread-safe. */
bool domain_is_halted(struct domain *domain);
/* Keeps the minimum nonzero result.info. If that is not 0 and `halts` is set, halts the domain.
   Thread-safe. */
void domain_report_result(struct domain *domain, struct kernel_result result, bool halts);

/* Returns whether the failure of another domain may still cause a planned job to be skipped. */
bool domain_is_conditional(const struct domain *domain);

/* Adds `job` to the domain, and makes it depend on the required status jobs. Call it before
   job_submit. */
void domain_add_job(struct domain *domain, struct job *job);

/* Submits the domain's status job, if it needs one. No job may be added afterwards. */
void domain_close(struct domain *domain, struct execution *execution);

/* Returns the domain's info, or HYLA_ERROR_SKIPPED if a parent has failed. All jobs of the domain
   and of its parents must have ended. */
int domain_get_info(struct domain *domain);

/* Sets and returns domain->failure: the domain's info, or that of the failed step for which it was
   skipped. Call it after the jobs have ended, and on the parents first. */
int domain_resolve_failure(struct domain *domain);

void domain_free(struct domain *domain);

#endif
