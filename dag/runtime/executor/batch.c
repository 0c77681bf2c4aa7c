/* A deferred job cannot have ended, so every dependency on one is recorded, whatever the timing.
   A job is merged only if it has no such dependency, so merging creates no cycle. */
#include "dag/runtime/executor/batch.h"

#include "dag/runtime/executor/ready.h"

/* MAX_BATCH_TASKS bounds the quadratic cost of a flush. An update has at most MAX_COLUMN_TASKS
   tasks per block column; more indicate a dependency chain on one block column, which deferring
   would only delay. */
enum { MAX_BATCH_TASKS = 256, MAX_COLUMN_TASKS = 4 };

static bool is_mergeable(const struct job *job)
{
    return job->device && job->merge_width > 0;
}

static struct job *get_leader(struct job *job)
{
    return job->batch.leader ? job->batch.leader : job;
}

static bool has_deferred_dependency(const struct job *job)
{
    for (int64_t i = 0; i < job->dependencies.list.count; i++)
        if (get_leader(job->dependencies.list.items[i])->batch.is_deferred)
            return true;
    return false;
}

/* A merged job is unknown to the scheduler, so its dependents wait for its leader. */
static void redirect_dependencies(struct job *job)
{
    for (int64_t i = 0; i < job->dependencies.list.count; i++)
        job->dependencies.list.items[i] = get_leader(job->dependencies.list.items[i]);
}

static void schedule_deferred_job(struct job *job)
{
    redirect_dependencies(job);
    job->batch.is_deferred = false;
    job_schedule(job);
}

static void add_member(struct job *leader, struct job *member)
{
    for (int64_t i = 0; i < member->dependencies.list.count; i++)
        job_add_dependency(leader, member->dependencies.list.items[i]);
    member->batch.is_deferred = false;
    member->batch.leader = leader;
    member->batch.next = leader->batch.members;
    leader->batch.members = member;
}

/* Merges jobs of the list `*link` into `leader`. Transfer and join jobs that they could depend on
   are scheduled during the traversal, since the existence of a join job depends on timing. */
static void collect_members(struct job *leader, struct job **link)
{
    while (*link) {
        struct job *job = *link;
        if (has_deferred_dependency(job) ||
            (is_mergeable(job) &&
             !(job->device == leader->device && job->priority == leader->priority &&
               merge_job_pair(leader, job)))) {
            link = &job->batch.next;
            continue;
        }
        *link = job->batch.next;
        if (is_mergeable(job))
            add_member(leader, job);
        else
            schedule_deferred_job(job);
    }
}

void batch_flush(struct execution *execution)
{
    struct job *remaining = execution->batch.first;
    execution->batch = (struct batch){0};
    while (remaining) {
        struct job *job = remaining;
        remaining = job->batch.next;
        if (is_mergeable(job))
            collect_members(job, &remaining);
        schedule_deferred_job(job);
    }
}

/* A batch holds one pass of an algorithm over the block columns of one window. */
static bool can_extend_batch(const struct batch *batch, const struct job *job)
{
    if (job->batch.merge_window != batch->merge_window || batch->task_count == MAX_BATCH_TASKS)
        return false;
    return job->batch.block_index == batch->block_index
               ? batch->column_task_count < MAX_COLUMN_TASKS
               : job->batch.block_index > batch->block_index;
}

bool batch_defer_job(struct job *job)
{
    struct batch *batch = &job->execution->batch;
    if (is_mergeable(job)) {
        if (!can_extend_batch(batch, job))
            batch_flush(job->execution);
        batch->column_task_count =
            job->batch.block_index == batch->block_index ? batch->column_task_count + 1 : 1;
        batch->block_index = job->batch.block_index;
        batch->merge_window = job->batch.merge_window;
        batch->task_count++;
    } else if (job->domain || job->message.job) {
        batch_flush(job->execution);
    }
    if (!is_mergeable(job) && !has_deferred_dependency(job)) {
        redirect_dependencies(job);
        return false;
    }
    job->batch.is_deferred = true;
    *(batch->first ? &batch->last->batch.next : &batch->first) = job;
    batch->last = job;
    return true;
}
