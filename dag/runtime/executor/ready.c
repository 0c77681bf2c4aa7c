#include "dag/runtime/executor/ready.h"

static bool is_ordered_before(struct sort_key a, struct sort_key b)
{
    if (a.deadline != b.deadline)
        return a.deadline < b.deadline;
    if (a.step != b.step)
        return a.step < b.step;
    return a.block_index != b.block_index ? a.block_index < b.block_index : a.serial < b.serial;
}

static struct job *unlink_job(struct job **link)
{
    struct job *job = *link;
    *link = job->next;
    job->next = NULL;
    return job;
}

struct job *ready_pop_first(struct job **ready, job_filter *filter, const void *context)
{
    struct job **first = NULL;
    for (struct job **link = ready; *link; link = &(*link)->next)
        if ((!first || is_ordered_before((*link)->sort_key, (*first)->sort_key)) &&
            (!filter || filter(*link, context)))
            first = link;
    return first ? unlink_job(first) : NULL;
}

static bool can_merge_calls(const struct job *left, const struct job *right)
{
    for (int64_t i = 0; i < left->call_count; i++)
        if (!kernel_call_can_merge(&left->kernel_calls[i], &right->kernel_calls[i]))
            return false;
    return true;
}

bool merge_job_pair(struct job *job, const struct job *other)
{
    if (other->domain != job->domain || other->call_count != job->call_count ||
        kernel_call_get_width(job->kernel_calls) + kernel_call_get_width(other->kernel_calls) >
            job->merge_width)
        return false;
    const bool on_right = can_merge_calls(job, other);
    if (!on_right && !can_merge_calls(other, job))
        return false;
    const struct job *left = on_right ? job : other, *right = on_right ? other : job;
    for (int64_t i = 0; i < job->call_count; i++)
        job->kernel_calls[i] = kernel_call_merge(left->kernel_calls[i], &right->kernel_calls[i]);
    job->merged_count++;
    return true;
}

void ready_merge_jobs(struct job **ready, struct job *job)
{
    for (struct job **link = ready; *link && job->merge_width > 0;) {
        if (!merge_job_pair(job, *link)) {
            link = &(*link)->next;
            continue;
        }
        struct job *other = unlink_job(link);
        other->next = job->next;
        job->next = other;
        link = ready;
    }
}
