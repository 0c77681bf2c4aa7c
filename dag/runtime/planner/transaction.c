/* Transactions: stages their outputs in host memory, logs their completion, and commits them. */
#include "dag/runtime/memory/arrays.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/planner/resume.h"
#include "kernels/host/operations.h"

#include <string.h>

/* Returns whether a transaction that starts now would be restarted after a device loss. */
static bool needs_staging(const struct graph *g)
{
    return g->step.transaction_depth == 0 &&
           (g->recovery.is_resuming || (g->recovery.is_resumable && g->memory.device_count > 0 &&
                                        !g->execution.executor->is_simulated));
}

/* Returns a host matrix with the shape, layout and band of `output`. */
static struct view create_staging_matrix(struct graph *g, struct view output)
{
    const struct view stored = output.transposed ? transposed(output) : output;
    struct view staged = graph_create_host_matrix(g, stored.type, stored.rows, stored.cols);
    staged.band = stored.band;
    staged.conjugated = stored.conjugated;
    return output.transposed ? transposed(staged) : staged;
}

/* Does nothing if `source` is `target`, or if the graph or the step has failed. */
static void copy_on_host(struct graph *g, struct view source, struct view target)
{
    if (source.array == target.array)
        return;
    const struct block from = graph_acquire(g, source, MODE_READ),
                       to = graph_acquire(g, target, MODE_WRITE);
    if (from.buffer && to.buffer)
        host_copy(from, to, target.transposed ? transpose_band(target.band) : target.band);
}

/* Frees the temporaries from index `first_temporary` on, and restores the step's tuning. */
static void release_resources(struct graph *g, int64_t first_temporary)
{
    graph_allow_eviction(g);
    arrays_free_temporaries(g, first_temporary);
    if (g->step.geometry.tuning.scratch_bytes != g->step.base_geometry.tuning.scratch_bytes) {
        graph_drain_jobs(g);
        nodes_release_scratch(g);
        g->memory.has_current_limits = false;
    }
    graph_set_tuning(g, NULL);
}

static void append_record(struct graph *g, const struct transaction *transaction,
                          const struct view *staged, int info)
{
    struct transaction_record *record = CHECKED_NEW(&g->execution, g->recovery.transactions,
                                                    sizeof *record + transaction->result_size);
    if (!record)
        return;
    record->sequence = g->step.sequence;
    record->info = info;
    for (int i = 0; i < MAX_TRANSACTION_OUTPUTS; i++) {
        record->committed[i].rows = staged[i].rows;
        record->committed[i].cols = staged[i].cols;
    }
    if (transaction->result)
        memcpy(record->result, transaction->result, transaction->result_size);
    g->recovery.next_transaction++;
}

/* Has the effect of run_and_log, from the next record of the log. */
static int restore_record(struct graph *g, const struct transaction *transaction,
                          struct view *staged)
{
    const struct transaction_record *record =
        g->recovery.transactions.items[g->recovery.next_transaction++];
    g->step.sequence = record->sequence;
    for (int i = 0; i < MAX_TRANSACTION_OUTPUTS; i++) {
        staged[i].rows = record->committed[i].rows;
        staged[i].cols = record->committed[i].cols;
    }
    if (transaction->result)
        memcpy(transaction->result, record->result, transaction->result_size);
    return record->info;
}

/* Returns the info, once each staging matrix is complete in host memory. */
static int run_and_log(struct graph *g, const struct transaction *transaction, struct view *staged)
{
    const struct operand *outputs = transaction->outputs;
    const int64_t first_temporary = g->memory.temporaries.count;
    if (g->step.transaction_depth++ == 0)
        resume_discard_reports(&g->recovery, g->step.sequence);
    for (int i = 0; i < MAX_TRANSACTION_OUTPUTS; i++)
        if (outputs[i].mode & MODE_READ)
            copy_on_host(g, outputs[i].view, staged[i]);
    const int info = transaction->run(g, staged, transaction->context, transaction->result);
    for (int i = 0; i < MAX_TRANSACTION_OUTPUTS; i++)
        if (staged[i].array != outputs[i].view.array)
            graph_acquire(g, staged[i], MODE_READ);
    if (--g->step.transaction_depth > 0)
        return info;
    release_resources(g, first_temporary);
    if (g->recovery.is_resumable && !g->execution.error)
        append_record(g, transaction, staged, info);
    return info;
}

int graph_run_transaction(struct graph *g, const struct transaction *transaction)
{
    struct view staged[MAX_TRANSACTION_OUTPUTS];
    for (int i = 0; i < MAX_TRANSACTION_OUTPUTS; i++) {
        const struct view output = transaction->outputs[i].view;
        staged[i] =
            !is_empty(output) && needs_staging(g) ? create_staging_matrix(g, output) : output;
    }
    if (transaction->prepare)
        transaction->prepare(g, transaction->context);
    const bool is_logged = g->step.transaction_depth == 0 &&
                           g->recovery.next_transaction < g->recovery.transactions.count;
    const int info =
        is_logged ? restore_record(g, transaction, staged) : run_and_log(g, transaction, staged);
    for (int i = 0; i < MAX_TRANSACTION_OUTPUTS; i++)
        copy_on_host(
            g, staged[i],
            get_submatrix(transaction->outputs[i].view, 0, 0, staged[i].rows, staged[i].cols));
    if (info != 0)
        graph_set_info(g, info);
    return info;
}
