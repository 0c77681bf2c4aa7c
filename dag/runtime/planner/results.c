/* Gives algorithms access to their intermediate results and infos. */
#include "dag/runtime/memory/arrays.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/memory/replica.h"
#include "dag/runtime/memory/transfer.h"
#include "dag/runtime/planner/steps.h"
#include "kernels/host/operations.h"

static struct replica *acquire_host_replica(struct graph *g, struct view A, enum mode mode)
{
    struct replica *replica = A.array->origin;
    if (!replica || replica->device)
        replica = replica_find(NULL, A, mode & MODE_WRITE);
    return replica ? replica : replica_create_on_host(g, A.array, view_get_bounds(A));
}

struct block graph_acquire(struct graph *g, struct view A, enum mode mode)
{
    const struct block null_block = make_block(A.type, NULL, A.rows, A.cols, A.rows);
    const struct region region = view_get_region(A);
    struct replica *replica =
        g->execution.error || is_empty(A) ? NULL : acquire_host_replica(g, A, mode);
    if (replica && ((mode & MODE_READ) || domain_is_conditional(g->step.domain)))
        replica_fetch_region(g, replica, region);
    struct job *job =
        replica && !g->execution.error ? job_create(&g->execution, "acquire", 0, 0) : NULL;
    if (!job)
        return null_block;
    domain_add_job(g->step.domain, job);
    (mode & MODE_WRITE ? accesses_add_write : accesses_add_read)(&replica->accesses, job, region);
    job_submit(job);
    execution_wait_for_job(&g->execution, job);
    if (!job_should_run(job))
        return null_block;
    if (mode & MODE_WRITE)
        replica_mark_written(g, replica, region, NULL);

    struct block block = replica_get_block(replica, view_get_bounds(A));
    if (!g->execution.executor->is_simulated) {
        g->recovery.has_modified_input |= (mode & MODE_WRITE) && A.array->is_input;
        return block;
    }
    /* the replica has only simulated memory */
    if (!A.array->is_internal || replica != A.array->origin)
        block = make_block(A.type,
                           graph_allocate(g, (size_t)(A.rows * A.cols * get_element_size(A.type))),
                           block.rows, block.cols, block.rows);
    if (block.buffer && (mode & MODE_READ))
        host_set(block, make_full_band(), ONE, ONE);
    return block;
}

int graph_pop_info(struct graph *g)
{
    execution_wait_for_job(&g->execution,
                           job_create_join(&g->execution, &g->step.domain->reporters));
    if (g->execution.error)
        return 0;
    g->step.domain->is_halted = false;
    return atomic_exchange(&g->step.domain->info, 0);
}

void graph_set_info(struct graph *g, int info)
{
    domain_report_result(g->step.domain, (struct kernel_result){.info = info}, false);
}

void graph_set_tuning(struct graph *g, const struct tuning *tuning)
{
    const struct tuning *requested = tuning ? tuning : &g->step.base_geometry.tuning;
    graph_allow_eviction(g);
    g->step.out_of_core = false;
    const struct geometry geometry = configure_step_geometry(g, requested);
    g->step.geometry = tuning ? geometry : g->step.base_geometry;
}
