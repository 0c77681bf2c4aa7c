#include "src/core/step.h"

#include "src/machine/machine.h"
#include <string.h>

static void build_call(struct graph *g, const struct view *v, const void *context)
{
    const struct call *call = context;
    call->routine->build(g, v, call);
}

void step_init_from_call(const struct call *call, struct step *step)
{
    *step = (struct step){.can_fail = call->routine->can_fail,
                          .is_replayable = call->routine->is_blas,
                          .build = build_call,
                          .context = call};
    for (int i = 0; i < call->operand_count; i++) {
        const struct block X = call->blocks[i];
        step->arguments[i].block = X;
        step->arguments[i].mode = X.buffer && has_elements(&X) ? call->uses[i].mode : 0;
    }
}

bool step_has_exclusive_operand(const struct step *step)
{
    for (const struct argument *a = step->arguments; a < step->arguments + MAX_ARGUMENTS; a++)
        if (a->mode && !a->device && is_exclusive_memory(a->block.buffer))
            return true;
    return false;
}

int step_locate_operands(struct step *step)
{
    int error = 0;
    for (struct argument *a = step->arguments; a < step->arguments + MAX_ARGUMENTS && !error; a++)
        error = machine_make_argument(a->block, a->mode, a);
    return error;
}

/* The algorithm gets a sanitized copy of the pivots, since on a stream it runs even if the check
   fails. */
static void build_with_pivot_check(struct graph *g, const struct view *v, const void *context)
{
    const struct call *call = context;
    const int p = find_pivot_operand(call);
    struct view checked[MAX_ARGUMENTS];
    memcpy(checked, v, sizeof checked);
    checked[p] = graph_create_temporary(g, v[p], v[p].rows, 1);
    struct task task = make_task(g, "check pivots", PRIORITY_LIGHT, checked[p]);
    task_check_pivots(&task, v[p], -call->uses[p].position - 1, checked[p]);
    task_submit(&task);
    graph_add_info_barrier(g);
    build_call(g, checked, call);
}

void step_check_pivots(struct step *step)
{
    const struct call *call = step->context;
    const int pivots = find_pivot_operand(call);
    if (pivots >= 0 && !call->is_empty && step->arguments[pivots].mode == MODE_READ)
        step->build = build_with_pivot_check;
}

/* The matrices are at the caller's addresses, so `operands` is not needed. */
static int run_host_task(const struct block *operands, const void *context)
{
    (void)operands;
    const struct call *call = context;
    int info = check_pivots(call);
    fesetround(call->rounding);
    if (info == 0)
        info = run_call_on_host(call);
    fesetround(FE_TONEAREST);
    return info;
}

static void build_host_task(struct graph *g, const struct view *v, const void *context)
{
    const struct call *call = context;
    if (call->operand_count > MAX_OPERANDS) { /* too many for a task, so it runs on this thread */
        for (int i = 0; i < call->operand_count; i++)
            if (v[i].array && !graph_acquire(g, v[i], call->uses[i].mode | MODE_READ).buffer)
                return;
        graph_set_info(g, run_host_task(NULL, call));
        return;
    }
    struct task task = make_task(g, call->name, PRIORITY_BULK, (struct view){0});
    task.placement = PLACE_CPU;
    task.function = run_host_task;
    task.context = call;
    task.context_size = sizeof *call;
    /* Outputs are also declared as read, because the call may write only a triangle of them. */
    for (int i = 0; i < call->operand_count; i++)
        if (v[i].array)
            task_add_operand(&task, v[i], call->uses[i].mode | MODE_READ);
    task_submit(&task);
}

void step_assign_to_host(struct step *step)
{
    step->build = build_host_task;
}

bool step_needs_device(const struct step *step)
{
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (step->arguments[i].device)
            return true;
    return false;
}

bool step_is_resident(const struct step *step, const struct device *device)
{
    const struct call *call = step->context;
    for (int i = 0; i < call->operand_count; i++)
        if (step->arguments[i].mode && call->uses[i].storage != VECTOR &&
            step->arguments[i].device != device)
            return false;
    return true;
}
