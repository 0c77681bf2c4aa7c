#include "dag/runtime/planner/replay.h"

#include "dag/runtime/memory/replica.h"
#include "dag/runtime/planner/resume.h"
#include "dag/statistics.h"

/* The buffer holds the boundaries from partition_columns, whose block columns may be single rows or
   columns. */
void *replay_allocate_buffer(struct graph *g, const struct step *step)
{
    int64_t max_length = 0;
    for (const struct argument *a = step->arguments; a < step->arguments + MAX_ARGUMENTS; a++)
        if (a->mode & MODE_WRITE)
            max_length = max64(max_length, max64(a->block.rows, a->block.cols));
    void *buffer = malloc((size_t)(max_length + 3) * sizeof(int64_t));
    check_allocation(&g->execution, buffer);
    return buffer;
}

/* The geometry is unchanged, so each task's result lies within one chunk, which was either fully
   written back or not at all. A step that submitted no task may have no views, and has changed
   nothing. */
void replay_step(struct graph *g, const struct step *step, void *buffer)
{
    if (g->step.sequence == 0 || g->memory.device_count == 0 || !resume_is_possible(&g->recovery))
        return;
    g->execution.error = 0;
    g->recovery.replay_buffer = buffer;
    g->step.geometry.is_replay = true;
    g->step.mapping = (struct mapping){0};
    step->build(g, g->step.views, step->context);
    g->recovery.replay_buffer = NULL;
    statistics_add(HYLA_COUNT_RECOVERIES, 1);
}

static struct tile get_origin_tile(struct view A)
{
    return is_empty(A) ? (struct tile){0} : replica_get_tile(A.array->origin, A);
}

void replay_task(struct graph *g, const struct task *task)
{
    if (task->operation_count == 0 ||
        resume_is_written_back(&g->recovery, task->target.array, view_get_region(task->target), 0))
        return;
    for (int i = 0; i < task->operation_count && !g->execution.error; i++) {
        const struct operation *x = &task->operations[i];
        const struct kernel_call kernel_call = make_kernel_call(
            x, get_origin_tile(x->a), get_origin_tile(x->b), get_origin_tile(x->c));
        g->recovery.has_modified_input = true;
        run_host_kernel(&g->execution, &kernel_call, &(struct kernel_result){0});
    }
}
