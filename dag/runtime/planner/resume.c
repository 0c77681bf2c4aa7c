#include "dag/runtime/planner/resume.h"

#include "kernels/host/host.h"

void resume_record_job(struct recovery_log *recovery, const struct job *job)
{
    if (!job->has_run)
        return;
    const struct effect *effect = &job->effect;
    recovery->has_modified_input |= job->changes_input;
    if (!recovery->is_resumable)
        return;
    if (effect->is_reversible)
        recovery->is_resumable &= LIST_ADD(recovery->reversible_calls, job->kernel_calls[0]);
    else if (effect->array)
        recovery->is_resumable &= LIST_ADD(recovery->effects, *effect);
    if (job_reports_info(job))
        recovery->is_resumable &=
            LIST_ADD(recovery->reports, (struct task_report){job->sequence, job->result});
}

void resume_discard_reports(struct recovery_log *recovery, int64_t sequence)
{
    for (int64_t i = recovery->reports.count - 1; i >= 0; i--)
        if (recovery->reports.items[i].sequence >= sequence)
            LIST_DELETE(recovery->reports, i);
}

bool resume_is_written_back(const struct recovery_log *recovery,
                            const struct scalapack_array *array, struct region region,
                            int64_t sequence)
{
    for (int64_t i = 0; i < recovery->effects.count; i++) {
        const struct effect *effect = &recovery->effects.items[i];
        if (effect->is_checkpoint && effect->array == array && effect->sequence >= sequence &&
            region_contains(effect->region, region))
            return true;
    }
    return false;
}

bool resume_is_possible(const struct recovery_log *recovery)
{
    for (int64_t i = 0; i < recovery->effects.count; i++) {
        const struct effect *effect = &recovery->effects.items[i];
        if (!effect->is_checkpoint &&
            !resume_is_written_back(recovery, effect->array, effect->region, effect->sequence))
            return false;
    }
    return recovery->is_resumable;
}

void resume_undo_calls(struct recovery_log *recovery)
{
    while (recovery->reversible_calls.count > 0) {
        struct kernel_call *call =
            &recovery->reversible_calls.items[--recovery->reversible_calls.count];
        call->backward = !call->backward;
        kernel_call_run(call, &host_kernels, NULL, NULL);
    }
}

bool resume_skip_task(struct graph *g, const struct task *task, int64_t sequence)
{
    if (!g->recovery.is_resuming || g->step.transaction_depth > 0)
        return false;
    const struct task_report *report = NULL;
    for (int64_t i = 0; i < g->recovery.reports.count; i++)
        if (g->recovery.reports.items[i].sequence == sequence)
            report = &g->recovery.reports.items[i];
    /* The input of a read-only task may have been overwritten since the task ran. */
    const bool is_read_only = task->operands[0].mode == MODE_READ;
    if (is_read_only ? !report
                     : !resume_is_written_back(&g->recovery, task->target.array,
                                               view_get_region(task->target), sequence + 1))
        return false;
    if (report)
        domain_report_result(g->step.domain, report->result, task_can_halt(task));
    return true;
}

void resume_free_log(struct recovery_log *recovery)
{
    while (recovery->transactions.count > 0)
        free(recovery->transactions.items[--recovery->transactions.count]);
    LIST_FREE(recovery->transactions);
    LIST_FREE(recovery->effects);
    LIST_FREE(recovery->reports);
    LIST_FREE(recovery->reversible_calls);
}
