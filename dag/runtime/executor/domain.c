#include "dag/runtime/executor/domain.h"

#include <hyla/control.h>

static bool has_domain_failed(const struct domain *domain)
{
    return domain && (domain->info != 0 || domain->is_halted);
}

static bool has_failed_parent(const struct domain *domain)
{
    bool found = domain->inherited_failure != 0;
    for (int64_t i = 0; i < domain->parents.count; i++)
        found |= has_domain_failed(domain->parents.items[i].domain);
    return found;
}

/* Only direct parents need checking: a parent's status job has already checked its parents. */
bool domain_is_halted(struct domain *domain)
{
    if (!domain->is_halted && (has_domain_failed(domain->barrier) || has_failed_parent(domain)))
        domain->is_halted = true;
    return domain->is_halted;
}

void domain_report_result(struct domain *domain, struct kernel_result result, bool halts)
{
    const int info = (int)result.info;
    int current = domain->info;
    while (info != 0 && (current == 0 || info < current) &&
           !atomic_compare_exchange_weak(&domain->info, &current, info))
        continue;
    if (info != 0 && halts)
        domain->is_halted = true;
}

bool domain_is_conditional(const struct domain *domain)
{
    return domain->barrier || domain->parents.count > 0;
}

static void add_parent_dependencies(const struct domain *domain, struct job *job,
                                    bool includes_speculative)
{
    if (domain->barrier)
        job_add_dependency(job, domain->barrier->status_job);
    for (int64_t i = 0; i < domain->parents.count; i++)
        if (includes_speculative || domain->parents.items[i].must_wait)
            job_add_dependency(job, domain->parents.items[i].domain->status_job);
}

void domain_add_job(struct domain *domain, struct job *job)
{
    job->domain = domain;
    add_parent_dependencies(domain, job, false);
    if (job_reports_info(job))
        CHECKED_ADD(job->execution, domain->reporters.list, job);
}

void domain_close(struct domain *domain, struct execution *execution)
{
    if (domain->reporters.list.count == 0 && !domain_is_conditional(domain)) {
        domain_is_halted(domain);
        return;
    }
    struct job *status_job = job_create(execution, "verdict", 0, 0);
    if (!status_job)
        return;
    status_job->domain = domain;
    add_parent_dependencies(domain, status_job, true);
    for (int64_t i = 0; i < domain->reporters.list.count; i++)
        job_add_dependency(status_job, domain->reporters.list.items[i]);
    job_submit(status_job);
    domain->status_job = status_job;
}

int domain_get_info(struct domain *domain)
{
    domain_is_halted(domain);
    if (has_failed_parent(domain))
        return HYLA_ERROR_SKIPPED;
    return has_domain_failed(domain->barrier) ? domain_get_info(domain->barrier) : domain->info;
}

int domain_resolve_failure(struct domain *domain)
{
    int failure = domain->inherited_failure;
    for (int64_t i = 0; i < domain->parents.count && !failure; i++)
        failure = domain->parents.items[i].domain->failure;
    if (!failure)
        failure = has_domain_failed(domain->barrier) ? domain->barrier->failure : domain->info;
    return domain->failure = failure;
}

void domain_free(struct domain *domain)
{
    LIST_FREE(domain->parents);
    LIST_FREE(domain->reporters.list);
    free(domain);
}
