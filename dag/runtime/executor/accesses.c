/* An entry may cover more elements than its job accesses, which can only add unnecessary
   dependencies. accesses_add_read and accesses_add_write each use this once, to keep a
   factorization's access list at one entry per block column.

   Static merging reads the dependencies, so with merges_statically the region of an entry must not
   depend on which jobs have ended. */
#include "dag/runtime/executor/accesses.h"

static void remove_ended_jobs(struct job_list *jobs)
{
    for (int64_t i = jobs->list.count - 1; i >= 0; i--)
        if (jobs->list.items[i]->is_done)
            LIST_DELETE(jobs->list, i);
}

/* Jobs of an earlier epoch have ended, and have been freed. */
static void clear_stale_epoch(struct access_list *accesses, const struct execution *execution)
{
    if (accesses->epoch != execution->epoch)
        accesses_clear(accesses);
    accesses->epoch = execution->epoch;
}

void accesses_add_read(struct access_list *accesses, struct job *job, struct region region)
{
    if (region_is_empty(region))
        return;
    clear_stale_epoch(accesses, job->execution);
    for (int64_t i = 0; i < accesses->writes.count; i++)
        if (regions_overlap(accesses->writes.items[i].region, region))
            job_add_dependency(job, accesses->writes.items[i].job);

    /* Successive updates read the same panel, or shrinking parts of it. */
    for (int64_t i = accesses->reads.count - 1; i >= 0; i--) {
        struct read_access *read = &accesses->reads.items[i];
        if (region_contains(read->region, region) && read->region.bottom == region.bottom &&
            read->region.right == region.right &&
            (read->region.left == region.left || read->region.top == region.top)) {
            if (read->jobs.list.count == read->jobs.list.capacity)
                remove_ended_jobs(&read->jobs);
            CHECKED_ADD(job->execution, read->jobs.list, job);
            return;
        }
    }
    if (CHECKED_ADD(job->execution, accesses->reads, (struct read_access){.region = region}))
        CHECKED_ADD(job->execution, accesses->reads.items[accesses->reads.count - 1].jobs.list,
                    job);
}

/* Tasks of one step with the same block index write shrinking parts of one block column, in
   sequence. */
static bool is_same_column_update(const struct job *job, const struct job *earlier)
{
    return job->domain && job->domain == earlier->domain &&
           job->sort_key.block_index == earlier->sort_key.block_index;
}

void accesses_add_write(struct access_list *accesses, struct job *job, struct region region)
{
    if (region_is_empty(region))
        return;
    clear_stale_epoch(accesses, job->execution);
    const bool prunes_ended = !job->execution->merges_statically;
    for (int64_t i = accesses->reads.count - 1; i >= 0; i--) {
        struct read_access *read = &accesses->reads.items[i];
        if (!regions_overlap(read->region, region))
            continue;
        remove_ended_jobs(&read->jobs);
        for (int64_t j = 0; j < read->jobs.list.count; j++)
            job_add_dependency(job, read->jobs.list.items[j]);
        if ((prunes_ended && read->jobs.list.count == 0) || region_contains(region, read->region)) {
            LIST_FREE(read->jobs.list);
            LIST_DELETE(accesses->reads, i);
        }
    }
    bool is_recorded = false;
    for (int64_t i = accesses->writes.count - 1; i >= 0; i--) {
        struct write_access *write = &accesses->writes.items[i];
        if (regions_overlap(write->region, region))
            job_add_dependency(job, write->job);
        if ((prunes_ended && write->job->is_done) || region_contains(region, write->region)) {
            LIST_DELETE(accesses->writes, i);
        } else if (!is_recorded && !write->is_fence && is_same_column_update(job, write->job) &&
                   region_contains(write->region, region)) {
            write->job = job;
            is_recorded = true;
        }
    }
    if (!is_recorded)
        CHECKED_ADD(job->execution, accesses->writes, (struct write_access){region, .job = job});
}

void accesses_add_fence(struct access_list *accesses, struct job *job, struct region region)
{
    if (!job || job->is_done || region_is_empty(region))
        return;
    clear_stale_epoch(accesses, job->execution);
    CHECKED_ADD(job->execution, accesses->writes,
                (struct write_access){region, job, .is_fence = true});
}

struct job *accesses_join_and_clear(struct access_list *accesses, struct execution *execution)
{
    struct job_list jobs = {0};
    clear_stale_epoch(accesses, execution);
    for (int64_t i = 0; i < accesses->writes.count; i++)
        CHECKED_ADD(execution, jobs.list, accesses->writes.items[i].job);
    for (int64_t i = 0; i < accesses->reads.count; i++)
        for (int64_t j = 0; j < accesses->reads.items[i].jobs.list.count; j++)
            CHECKED_ADD(execution, jobs.list, accesses->reads.items[i].jobs.list.items[j]);
    accesses_clear(accesses);
    struct job *join = job_create_join(execution, &jobs);
    LIST_FREE(jobs.list);
    return join;
}

void accesses_clear(struct access_list *accesses)
{
    for (int64_t i = 0; i < accesses->reads.count; i++)
        LIST_FREE(accesses->reads.items[i].jobs.list);
    LIST_FREE(accesses->reads);
    LIST_FREE(accesses->writes);
}
