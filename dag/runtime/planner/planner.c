/* Converts each task to a job: chooses its device, finds a replica there for each operand, fetches
   the missing values, and derives the job's dependencies. */
#include "dag/runtime/planner/planner.h"

#include "dag/runtime/executor/batch.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/memory/replica.h"
#include "dag/runtime/memory/transfer.h"
#include "dag/runtime/planner/mapping.h"
#include "dag/runtime/planner/replay.h"
#include "dag/runtime/planner/resume.h"
#include "kernels/host/host.h"

#include <string.h>

/* Bounds the memory for jobs, which take 1 to 2 KiB each and are freed only when the graph
   drains. */
enum { MAX_JOB_COUNT = 32768 };

struct assignment {
    struct memory_node *node; /* NULL for the CPU */
    bool uses_copy;           /* on the CPU: the task must not modify the caller's memory */
    bool is_host_owned;       /* on the CPU: the host owns the task's block column */
    struct operand operands[MAX_OPERANDS + 1];
    struct replica *replicas[MAX_OPERANDS + 1];
    int operand_count;
    bool has_workspace; /* the last operand is the kernel's workspace */
};

static const struct kernel_table *get_kernel_table(const struct memory_node *node)
{
    return node ? &node->device->backend->kernels : &host_kernels;
}

/* A replica of the entire array saves allocations, and allows adjacent tasks to be merged. */
static struct replica *create_device_replica(struct graph *g, struct memory_node *node,
                                             struct view A)
{
    const struct block shape = A.array->shape;
    const int64_t max_array_bytes = node_get_unused_budget(node) / (g->step.out_of_core ? 8 : 2);
    struct replica *replica = NULL;
    if (get_packed_bytes(shape.type, shape.rows, shape.cols) <= max_array_bytes)
        replica = replica_create(g, A.array, make_rectangle(0, shape.rows, 0, shape.cols), node);
    return replica ? replica : replica_create(g, A.array, view_get_bounds(A), node);
}

static bool can_use_origin(const struct assignment *assignment, struct operand operand)
{
    const struct replica *origin = operand.view.array->origin;
    if (assignment->node || !origin || origin->device)
        return false;
    return !assignment->uses_copy ||
           (operand.mode == MODE_READ &&
            region_set_covers(&origin->valid, view_get_region(operand.view)));
}

static struct replica *acquire_operand_replica(struct graph *g, const struct assignment *assignment,
                                               struct operand operand)
{
    const struct view A = operand.view;
    if (can_use_origin(assignment, operand))
        return A.array->origin;
    struct replica *replica = replica_find(assignment->node ? assignment->node->device : NULL, A,
                                           operand.mode & MODE_WRITE);
    if (replica)
        return replica;
    /* A host-owned block column would hold pinned memory for a long time, and delay the devices'
       downloads. */
    if (assignment->is_host_owned &&
        (replica = replica_create(g, A.array, view_get_bounds(A), &g->memory.heap)))
        return replica;
    return assignment->node ? create_device_replica(g, assignment->node, A)
                            : replica_create_on_host(g, A.array, view_get_bounds(A));
}

/* The task's operations run in order, so they share one workspace operand of the maximum size. */
static void add_workspace(struct graph *g, const struct task *task, struct assignment *assignment)
{
    const struct kernel_table *table = get_kernel_table(assignment->node);
    int64_t max_size = 0;
    for (int i = 0; i < task->operation_count && table->get_workspace_size; i++) {
        const struct operation *op = &task->operations[i];
        if (!get_kernel_descriptor(op->kernel)->has_workspace)
            continue;
        const struct view panel = is_empty(op->a) ? op->c : op->a;
        max_size = max64(max_size,
                         table->get_workspace_size(op->kernel, op->c.type, panel.rows, panel.cols));
        if (max_size > g->step.kernel_workspace.rows)
            g->step.kernel_workspace = graph_create_temporary(g, op->c, max_size, 1);
    }
    assignment->has_workspace = max_size > 0 && !g->execution.error;
    if (assignment->has_workspace)
        assignment->operands[assignment->operand_count++] =
            (struct operand){get_rows_above(g->step.kernel_workspace, max_size), MODE_SCRATCH};
}

static void unlock_replicas(const struct assignment *assignment, int count)
{
    for (int i = 0; i < count; i++)
        replica_adjust_lock(assignment->replicas[i], -1);
}

/* Finds and locks a replica for each operand. Returns false, with none locked, if they do not all
   fit. */
static bool find_replicas(struct graph *g, const struct task *task, struct assignment *assignment)
{
    for (assignment->operand_count = 0; assignment->operand_count < task->operand_count;
         assignment->operand_count++)
        assignment->operands[assignment->operand_count] = task->operands[assignment->operand_count];
    add_workspace(g, task, assignment);
    for (int i = 0; i < assignment->operand_count; i++) {
        assignment->replicas[i] = acquire_operand_replica(g, assignment, assignment->operands[i]);
        if (!assignment->replicas[i]) {
            unlock_replicas(assignment, i);
            return false;
        }
        replica_adjust_lock(assignment->replicas[i], +1);
        replica_touch(g, assignment->replicas[i]);
    }
    return true;
}

/* A task that may be skipped must preserve the old values, so it needs them even with
   MODE_WRITE. */
static bool needs_values(const struct graph *g, enum mode mode)
{
    return (mode & MODE_READ) || (mode == MODE_WRITE && domain_is_conditional(g->step.domain));
}

static struct tile get_operand_tile(const struct assignment *assignment, struct view A)
{
    for (int i = 0; i < assignment->operand_count && !is_empty(A); i++)
        if (view_contains(assignment->operands[i].view, A))
            return replica_get_tile(assignment->replicas[i], A);
    return (struct tile){0};
}

/* Windows are aligned to the array, so that successive updates merge the same block columns, and
   the leftmost window can run ahead of the others. */
static int64_t get_merge_window(const struct graph *g, struct view target)
{
    const int64_t first_column = target.transposed ? target.top : target.left;
    const struct tuning *tuning = &g->step.geometry.tuning;
    return first_column / max64(tuning->merge_width / max64(tuning->merge_divisor, 1), 1);
}

static struct job *create_task_job(struct graph *g, const struct task *task,
                                   const struct assignment *assignment)
{
    struct job *job =
        job_create(&g->execution, task->name, task->operation_count, task->context_size);
    if (!job)
        return NULL;
    job->device = assignment->node ? assignment->node->device : NULL;
    job->priority = task->priority;
    job->on_caller = task->placement == PLACE_CALLER;
    /* The processes of a grid stop together, at a point that their algorithm chooses. */
    job->halts = task_can_halt(task) && !g->execution.network;
    job->is_panel = task->placement == PLACE_PANEL;
    job->sort_key.step = g->step.domain->order;
    /* A remote device receives its jobs long before they run, so they keep their submission
       order. */
    const bool is_remote = job->device && device_is_remote(job->device);
    job->sort_key.block_index = is_remote ? 0 : task->target.block_index;
    job->merge_width = task->priority == PRIORITY_HIGH ? 0 : g->step.geometry.tuning.merge_width;
    job->batch.block_index = task->target.block_index;
    job->batch.merge_window = get_merge_window(g, task->target);
    job->sequence = g->step.sequence - 1;
    for (int i = 0; i < task->operation_count; i++) {
        const struct operation *op = &task->operations[i];
        job->kernel_calls[i] = make_kernel_call(op, get_operand_tile(assignment, op->a),
                                                get_operand_tile(assignment, op->b),
                                                get_operand_tile(assignment, op->c));
        if (assignment->node && g->step.geometry.tuning.arithmetic != ARITHMETIC_NATIVE) {
            job->kernel_calls[i].arithmetic = g->step.geometry.tuning.arithmetic;
            job->kernel_calls[i].scratch = node_get_scratch(assignment->node);
        }
        if (assignment->has_workspace)
            job->kernel_calls[i].work =
                get_operand_tile(assignment,
                                 assignment->operands[assignment->operand_count - 1].view)
                    .block;
    }
    job->releases_at_launch =
        is_remote && !(job->priority == PRIORITY_BULK && job_reports_info(job));
    if (task->function) {
        job->function = task->function;
        if (task->context_size > 0)
            memcpy(job->context, task->context, task->context_size);
        for (int i = 0; i < task->operand_count; i++)
            job->operands[i] = get_operand_tile(assignment, task->operands[i].view).block;
    }
    return job;
}

/* Makes the step's status job wait for the result of a remote job. Write-backs also wait, since a
   resumed run would skip the task and need its report. */
static void submit_acknowledgment(struct graph *g, struct job *job)
{
    struct job *acknowledgment =
        g->execution.error ? NULL : job_create(&g->execution, "receipt", 0, 0);
    if (!acknowledgment)
        return;
    acknowledgment->is_acknowledgment = true;
    acknowledgment->domain = job->domain;
    acknowledgment->device = job->device;
    acknowledgment->priority = job->priority;
    job_add_dependency(acknowledgment, job);
    job_submit(acknowledgment);
    CHECKED_ADD(&g->execution, job->domain->reporters.list, acknowledgment);
    struct job *dependencies[] = {g->last_write_back, acknowledgment};
    g->last_write_back = job_create_join(&g->execution, &(struct job_list){{dependencies, 2, 2}});
}

/* `mirror` is a replica to which a separate job applies the same update, or NULL. Returns false if
   the operands do not fit or the graph has failed. */
static bool plan_task(struct graph *g, const struct task *task, struct assignment assignment,
                      const struct replica *mirror)
{
    if (!find_replicas(g, task, &assignment))
        return false;
    for (int i = 0; i < assignment.operand_count; i++)
        if (needs_values(g, assignment.operands[i].mode))
            replica_fetch_region(g, assignment.replicas[i],
                                 view_get_region(assignment.operands[i].view));

    struct job *job = g->execution.error ? NULL : create_task_job(g, task, &assignment);
    if (!job) {
        unlock_replicas(&assignment, assignment.operand_count);
        return false;
    }
    domain_add_job(g->step.domain, job);
    for (int i = 0; i < assignment.operand_count; i++) {
        const enum mode mode = assignment.operands[i].mode;
        const struct region region = view_get_region(assignment.operands[i].view);
        struct replica *replica = assignment.replicas[i];
        if (!(mode & MODE_WRITE)) {
            accesses_add_read(&replica->accesses, job, region);
            continue;
        }
        accesses_add_write(&replica->accesses, job, region);
        job->changes_input |= replica == replica->array->origin && replica->array->is_input;
        if (mode != MODE_SCRATCH)
            replica_mark_written(g, replica, region, mirror);
        if (replica == replica->array->origin && replica->array == task->target.array &&
            !replica->array->is_internal) {
            /* Only PLACE_DATA modifies the origin ahead of a checkpoint. Such a task can be undone
               only if its inputs have been written back. */
            job->effect = (struct effect){replica->array, region, g->step.sequence,
                                          .is_reversible = task->placement == PLACE_DATA &&
                                                           task_is_reversible(task)};
            if (job->effect.is_reversible)
                job_add_dependency(job, g->last_write_back);
        }
    }
    if (job->on_caller) {
        job_add_dependency(job, g->last_caller_job);
        g->last_caller_job = job;
    }
    /* Each host-owned job uses all cores, and the other workers must stay free for transfers. */
    if (assignment.is_host_owned) {
        job_add_dependency(job, g->last_host_owned_job);
        g->last_host_owned_job = job;
    }
    add_job_to_load(assignment.is_host_owned ? &g->memory.heap : assignment.node, task, job);
    job_submit(job);
    if (job->releases_at_launch && job_reports_info(job))
        submit_acknowledgment(g, job);
    unlock_replicas(&assignment, assignment.operand_count);
    return true;
}

/* A task runs on the CPU if its owner lacks one of its kernels. */
static bool can_run_on_device(const struct memory_node *owner, const struct task *task)
{
    bool found = owner && !task->function;
    for (int i = 0; found && i < task->operation_count; i++)
        found = device_has_kernel(owner->device, task->operations[i].kernel);
    return found;
}

/* Plans the task in the origin, or returns false if the target is not valid there. If the task
   writes the target and the owner has a valid replica, the task also runs on the owner, so both
   stay valid. */
static bool plan_in_origin(struct graph *g, const struct task *task, struct memory_node *owner)
{
    const struct view A = task->target;
    struct replica *origin = A.array->origin;
    if (!graph_is_valid_on_host(A))
        return false;
    struct replica *mirror = can_run_on_device(owner, task) &&
                                     (task->operands[0].mode & MODE_WRITE) && !g->step.out_of_core
                                 ? replica_find(owner->device, A, true)
                                 : NULL;
    if (mirror && !region_set_covers(&mirror->valid, view_get_region(A)))
        mirror = NULL;
    if (mirror)
        replica_adjust_lock(mirror, +1);
    const bool is_mirrored =
        mirror && plan_task(g, task, (struct assignment){.node = owner}, origin);
    plan_task(g, task, (struct assignment){0}, is_mirrored ? mirror : NULL);
    if (mirror)
        replica_adjust_lock(mirror, -1);
    return true;
}

/* One operand may have got an oversized buffer that leaves no capacity for the next. For a panel,
   it is worth evicting the node's replicas and retrying. */
static bool plan_on_device(struct graph *g, const struct task *task, struct memory_node *owner)
{
    const struct assignment assignment = {.node = owner};
    if (plan_task(g, task, assignment, NULL))
        return true;
    if (task->placement != PLACE_PANEL)
        return false;
    node_evict_all(g, owner);
    graph_drain_jobs(g);
    nodes_release_idle_buffers(g);
    return plan_task(g, task, assignment, NULL);
}

bool planner_prepare_submission(struct graph *g)
{
    if (g->execution.jobs.list.count - g->execution.join_count >= MAX_JOB_COUNT)
        graph_drain_jobs(g);
    if (g->execution.network)
        execution_poll(&g->execution);
    return !g->execution.error;
}

void task_submit(struct task *task)
{
    struct graph *g = task->graph;
    if (task->has_overflowed)
        execution_fail(&g->execution, HYLA_ERROR_INTERNAL);
    if (g->recovery.replay_buffer) {
        replay_task(g, task);
        return;
    }
    if (task->operation_count == 0 && !task->function)
        return;
    if (!planner_prepare_submission(g) || resume_skip_task(g, task, g->step.sequence++) ||
        domain_is_halted(g->step.domain))
        return;

    struct memory_node *owner = find_owner_node(g, task->target);
    if (owner == &g->memory.heap) {
        plan_task(g, task, (struct assignment){.uses_copy = true, .is_host_owned = true}, NULL);
        return;
    }
    if (task->placement == PLACE_DATA && plan_in_origin(g, task, owner))
        return;
    const bool is_panel = owner && task->placement == PLACE_PANEL;
    const bool on_cpu = !can_run_on_device(owner, task) || task->placement == PLACE_CPU ||
                        task->placement == PLACE_CALLER ||
                        (is_panel && g->step.geometry.tuning.cpu_panels);
    if (on_cpu || !plan_on_device(g, task, owner))
        plan_task(g, task,
                  (struct assignment){.uses_copy = is_panel || (owner && is_checkpointing(g))},
                  NULL);
}

struct replica *acquire_owner_replica(struct graph *g, struct view A)
{
    const struct operand operand = {A, MODE_WRITE};
    struct replica *replica =
        acquire_operand_replica(g, &(struct assignment){.node = find_owner_node(g, A)}, operand);
    if (!replica)
        replica = acquire_operand_replica(g, &(struct assignment){0}, operand);
    if (replica)
        replica_touch(g, replica);
    return replica;
}

void graph_prefetch(struct graph *g, struct view A)
{
    struct replica *replica =
        is_empty(A) || !planner_prepare_submission(g) ? NULL : acquire_owner_replica(g, A);
    if (replica)
        replica_fetch_region(g, replica, view_get_region(A));
}

void graph_write_back(struct graph *g, struct view A)
{
    const bool is_immediate =
        (g->is_blocking && g->step.transaction_depth == 0 && !g->execution.executor->is_in_order) ||
        g->step.out_of_core;
    batch_flush(&g->execution);
    if (is_immediate && !g->recovery.replay_buffer && !g->execution.error &&
        !region_is_empty(view_get_region(A)) && A.array->origin)
        write_back_checkpoint(g, A.array, view_get_region(A));
}
