/* The processes of a grid agree on whether to offload a call and how to partition it, and then run
   it. */
#include "dag/algorithms/grid/algorithms.h"
#include "dag/algorithms/grid/sweep.h"
#include "dag/device.h"
#include "dag/runtime.h"
#include "kernels/base/active_calls.h"
#include "src/core/dispatch.h"
#include "src/core/grid_triangle.h"
#include "src/machine/host_library.h"
#include "src/plan/grid_geometry.h"

#include <hyla.h>
#include <math.h>
#include <stdio.h>

struct grid_request {
    struct request request;
    const struct grid_call *global;
    /* see make_local_call and make_per_process_call */
    struct call global_call, local_call, per_process_call;
    struct grid grid;
    int result_index; /* of the operand that is partitioned into panels */
};

static struct grid_request *get_grid_request(const struct call_context *c)
{
    return (struct grid_request *)c->request;
}

static struct call make_local_call(const struct grid_call *global)
{
    struct call local = global->call;
    for (int i = 0; i < local.operand_count; i++)
        if (local.uses[i].storage != VECTOR)
            local.blocks[i] =
                get_sub_block(local.blocks[i], 0, 0, get_local_length(global->layouts[i].rows),
                              get_local_length(global->layouts[i].cols));
    return local;
}

static struct block scale_block(struct block X, double scale)
{
    return get_sub_block(X, 0, 0, (int64_t)ceil((double)X.rows * scale),
                         (int64_t)ceil((double)X.cols * scale));
}

/* Returns a call with one process's fraction of the operations, for the cost model. It has a larger
   fraction of the elements, which accounts for the messages. */
static struct call make_per_process_call(struct call call, const struct network *network)
{
    const double scale = 1 / cbrt(network_get_size(network));
    for (int i = 0; i < call.operand_count; i++)
        call.blocks[i] = scale_block(call.blocks[i], scale);
    return call;
}

static void build_grid_step(struct graph *g, const struct view *v, const void *context)
{
    const struct grid_request *work = context;
    struct distributed_matrix X[MAX_ARGUMENTS];
    (void)g;
    for (int i = 0; i < work->global_call.operand_count; i++)
        X[i] = (struct distributed_matrix){v[i], work->global->layouts[i].rows,
                                           work->global->layouts[i].cols};
    work->global_call.routine->build_on_grid(&work->grid, X, &work->global_call);
}

/* Collective. Returns the number of processes that pass the same `key`, including this one. */
static int count_ranks_with_key(const struct network *network, uint64_t key)
{
    const int size = network_get_size(network);
    uint64_t *keys = malloc((size_t)size * sizeof *keys);
    int64_t ready = keys != NULL;
    network->allreduce_min(network, &ready, 1);
    int count = ready && keys ? 0 : size;
    if (count == 0) {
        network->allgather(network, &key, sizeof key, keys);
        for (int rank = 0; rank < size; rank++)
            count += keys[rank] == key;
    }
    free(keys);
    return count;
}

/* Processes that share a GPU divide its memory evenly, after reserving a tenth for their
   contexts. */
static void partition_gpu_memory(struct call_context *c, const struct network *network)
{
    const struct gpu_info *description =
        c->machine.count > 0 ? &c->machine.devices[0]->description : NULL;
    const uint64_t identity = description ? description->identity : 0;
    const int rank_count = count_ranks_with_key(network, identity);
    if (identity == 0 || rank_count <= 1)
        return;
    get_grid_request(c)->grid.shares_gpu = c->settings.transport != TRANSPORT_PINNED;
    const uint64_t bytes_per_rank = description->memory / 10 * 9 / (uint64_t)rank_count;
    if (c->settings.device_memory == 0 || c->settings.device_memory > bytes_per_rank)
        c->settings.device_memory = bytes_per_rank;
}

static int locate_local_operands(struct call_context *c)
{
    struct grid_request *work = get_grid_request(c);
    if (work->global->policy.requires_native_arithmetic)
        c->settings.emulate = EMULATE_OFF;
    if (c->settings.offload == OFFLOAD_NEVER)
        c->machine.count = 0;
    partition_gpu_memory(c, work->grid.network);
    work->local_call.context = c;
    step_init_from_call(&work->local_call, &c->step);
    if (work->global->simulated)
        return 0;
    return step_locate_operands(&c->step) || step_needs_device(&c->step) ? HYLA_ERROR_NO_DEVICE : 0;
}

/* Returns the axes and type of the operand that is partitioned into panels. */
static struct distributed_matrix get_result_shape(const struct grid_request *work)
{
    const struct distribution layout = work->global->layouts[work->result_index];
    return (struct distributed_matrix){{.type = work->global_call.type}, layout.rows, layout.cols};
}

/* Sets this process's proposal for the grid's geometry. Requires c->graph. */
static enum decision propose_local_geometry(struct call_context *c)
{
    struct grid_request *work = get_grid_request(c);
    work->grid.graph = c->graph;
    const int64_t max_width = propose_geometry(&work->grid, get_result_shape(work), &c->machine,
                                               &c->settings, &c->step.tuning);
    return !work->request.is_forced && max_width < get_min_useful_width(c->settings.offload)
               ? DECISION_NO_MEMORY
               : DECISION_OFFLOADED;
}

/* If any process declines to offload, all decline. */
static enum decision agree_across_ranks(struct call_context *c, enum decision local_decision)
{
    struct grid_request *work = get_grid_request(c);
    if (work->global->is_rejected)
        local_decision = DECISION_UNSUPPORTED;
    else if (local_decision == DECISION_OFFLOADED)
        local_decision = c->graph      ? propose_local_geometry(c)
                         : host_open() ? local_decision
                                       : DECISION_NO_HOST_BLAS;
    int64_t vote = local_decision == DECISION_OFFLOADED ? DECISION_COUNT : local_decision;
    agree_on_geometry(&work->grid, &vote);
    return vote == DECISION_COUNT ? DECISION_OFFLOADED : (enum decision)vote;
}

static int run_for_last_operand(struct call_context *c)
{
    const struct grid_request *work = get_grid_request(c);
    c->step.tuning.skips_write_back = true;
    graph_add_step(c->graph, &c->step);
    const int error =
        graph_release_matrix(c->graph, work->local_call.blocks[work->local_call.operand_count - 1],
                             RELEASE_MODE_WRITE_BACK);
    return error ? error : graph_wait(c->graph);
}

static int run_on_triangle(struct call_context *c)
{
    const struct grid_request *work = get_grid_request(c);
    const struct distribution layout = work->global->layouts[work->result_index];
    const struct block A = work->local_call.blocks[work->result_index];
    const char uplo = work->local_call.uplo;
    const int64_t order =
        get_superblock_width(&work->grid, uplo == 'L' ? layout.cols : layout.rows);
    void *saved = save_diagonal_blocks(A, layout, order);
    if (!saved)
        return HYLA_ERROR_NO_MEMORY;
    const int info = graph_run(c->graph, &c->step);
    restore_opposite_triangle(A, layout, order, uplo, saved);
    return info;
}

static void connect_ranks(struct call_context *c)
{
    static atomic_bool warned;
    struct grid *grid = &get_grid_request(c)->grid;
    const enum transport requested = c->settings.transport;
    const bool automatic = requested == TRANSPORT_AUTO;
    const int transport_mask =
        graph_connect(c->graph, grid->network,
                      (struct connection_options){
                          automatic ? c->settings.devices.peer_copy : requested == TRANSPORT_IPC,
                          automatic || requested == TRANSPORT_DEVICE, grid->chunk_bytes});
    report_transports(transport_mask);
    if (!automatic && transport_mask == 1 << TRANSPORT_PINNED && requested != TRANSPORT_PINNED &&
        network_get_rank(grid->network) == 0 && !atomic_exchange(&warned, true))
        fprintf(stderr, "hyla: HYLA_TRANSPORT=%s falls back to pinned: %s\n",
                get_transport_name(requested),
                requested == TRANSPORT_IPC
                    ? "no other rank's device memory can be opened"
                    : "the MPI does not say that it takes this rank's device memory");
}

/* Runs this process's part of the step. */
static int run_local_step(struct call_context *c)
{
    const struct grid_request *work = get_grid_request(c);
    if (work->global->policy.writes_back_last_operand_only)
        return run_for_last_operand(c);
    const bool is_triangular = work->global_call.uses[work->result_index].storage == TRIANGLE;
    return is_triangular && network_get_size(work->grid.network) > 1
               ? run_on_triangle(c)
               : graph_run(c->graph, &c->step);
}

static int run_grid_step(struct call_context *c)
{
    struct grid_request *work = get_grid_request(c);
    const bool is_single_rank = network_get_size(work->grid.network) == 1;
    if (work->request.is_forced && c->machine.count == 0)
        work->request.decision =
            c->settings.offload == OFFLOAD_NEVER ? DECISION_DISABLED : DECISION_NO_DEVICE;
    if (!is_single_rank || !work->global_call.routine->build) {
        c->step.is_replayable = false;
        c->step.build = build_grid_step;
        c->step.context = work;
    }
    if (!is_single_rank)
        reserve_message_buffers(&work->grid, get_result_shape(work));
    if (work->global->simulated) {
        const int info = is_single_rank ? run_local_step(c) : 0;
        return info ? info
                    : work->global->simulated->finish_prediction(c, &work->grid,
                                                                 get_result_shape(work));
    }
    if (!is_single_rank)
        connect_ranks(c);
    const int info = run_local_step(c);
    return is_single_rank ? info : graph_disconnect(c->graph, info);
}

enum decision dispatch_on_grid(const struct grid_call *call, const struct network *network,
                               int *info)
{
    const struct hooks hooks = {call->simulated ? call->simulated->provide_machine : NULL,
                                locate_local_operands,
                                agree_across_ranks,
                                run_grid_step,
                                .skips_counters = call->simulated,
                                .skips_report = true};
    struct grid_request work = {
        {&hooks, &work.global_call, &work.per_process_call, .is_forced = call->policy.is_forced},
        call,
        call->call,
        make_local_call(call),
        make_per_process_call(call->call, network),
        .grid.network = network};
    while (!(work.global_call.uses[work.result_index].mode & MODE_WRITE))
        work.result_index++;
    add_dependent_work(+1);
    dispatch_request(&work.request);
    add_dependent_work(-1);
    if (work.request.is_complete)
        *info = work.request.info;
    return work.request.decision;
}
