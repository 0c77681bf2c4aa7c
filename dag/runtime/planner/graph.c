/* The lifecycle of a graph: opening, planning, draining, resuming and freeing. */
#include "dag/runtime/executor/stream.h"
#include "dag/runtime/executor/trace.h"
#include "dag/runtime/memory/arrays.h"
#include "dag/runtime/memory/message_buffer.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/memory/replica.h"
#include "dag/runtime/memory/transfer.h"
#include "dag/runtime/planner/replay.h"
#include "dag/runtime/planner/resume.h"
#include "dag/runtime/planner/steps.h"
#include "dag/statistics.h"
#include "kernels/base/caller.h"

#include <math.h>
#include <string.h>

/* A status job completes its successors recursively, so bounding the chain bounds the stack. */
enum { MAX_DOMAIN_COUNT = 512 };

/* A shorter call benefits more from low latency than from the dispatcher's scheduling. */
static const double SHORT_CALL_SECONDS = 0.01;

/* deadline = start time + DEADLINE_FACTOR * expected seconds. The earliest deadline has
   priority. */
static const double DEADLINE_FACTOR = 8;

struct graph *graph_open(const struct graph_options *options)
{
    struct graph *g = calloc(1, sizeof *g);
    char *trace_path = options->trace_path ? strdup(options->trace_path) : NULL;
    if (!g || (options->trace_path && !trace_path)) {
        free(g);
        free(trace_path);
        return NULL;
    }
    execution_open(&g->execution, options->is_serial);
    if (options->device_count > 0 && options->devices[0]->simulation)
        simulation_attach(&g->execution, options->devices[0]->simulation);
    TAILQ_INIT(&g->memory.arrays);
    TAILQ_INIT(&g->memory.retired_arrays);
    g->trace_path = trace_path;
    g->memory.cap = options->cap;
    g->memory.max_bytes = g->memory.required_bytes = UNBOUNDED;
    g->is_deterministic = options->is_deterministic;
    nodes_open(g, options->devices, g->execution.has_scheduler ? options->device_count : 0);
    g->execution.on_stream = options->stream;
    g->execution.merges_statically = options->is_deterministic && g->memory.device_count > 0;
    if (options->stream && (g->memory.device_count != 1 ||
                            !stream_attach(&g->execution, options->devices[0], options->stream))) {
        graph_free(g);
        return NULL;
    }
    return g;
}

void graph_reserve_memory(struct graph *g, int64_t required_bytes, int64_t max_bytes,
                          double expected_seconds)
{
    g->memory.max_bytes = max_bytes;
    g->expected_seconds = fmax(expected_seconds, 1e-9);
    g->memory.required_bytes = min64(required_bytes, max_bytes);
    nodes_reserve_memory(g, DEADLINE_FACTOR * expected_seconds);
    g->execution.is_high_priority =
        g->memory.has_concurrent_calls && expected_seconds < SHORT_CALL_SECONDS;
    g->execution.runs_on_caller |= g->execution.is_high_priority;
}

void graph_drain_jobs(struct graph *g)
{
    const struct caller caller = caller_save_state();
    execution_wait_all(&g->execution);
    for (int64_t i = 0; g->is_blocking && i < g->execution.jobs.list.count; i++)
        resume_record_job(&g->recovery, g->execution.jobs.list.items[i]);
    if (g->trace_path && g->execution.jobs.list.count > 0)
        trace_write_jobs(g->trace_path, &g->execution.jobs);
    arrays_clear_jobs(g);
    for (int64_t i = 0; i < g->domains.count; i++) {
        g->domains.items[i]->reporters.list.count = 0;
        g->domains.items[i]->status_job = NULL;
    }
    g->last_write_back = g->last_caller_job = g->last_host_owned_job = NULL;
    if (g->connection)
        g->connection->last_receives[0] = g->connection->last_receives[1] = NULL;
    for (int i = 0; i < g->memory.node_count; i++)
        g->memory.nodes[i].last_peer_copy = NULL;
    execution_free_jobs(&g->execution);
    caller_restore_state(&caller);
}

/* If earlier steps hold more host memory than this, the next step first waits for them. */
enum { MAX_ARENA_BYTES = 64 << 20 };

static void drain_and_finalize(struct graph *g)
{
    graph_drain_jobs(g);
    steps_finalize(g);
    arrays_free_retired(g);
}

void graph_add_step(struct graph *g, const struct step *step)
{
    const struct caller caller = caller_save_state();
    if (g->domains.count >= MAX_DOMAIN_COUNT || g->memory.arena_bytes > MAX_ARENA_BYTES)
        drain_and_finalize(g);
    if (g->execution.jobs.list.count == 0)
        g->execution.deadline =
            get_monotonic_seconds() +
            DEADLINE_FACTOR * (g->expected_seconds > 0 ? g->expected_seconds : 1);
    if (CHECKED_ADD(&g->execution, g->infos, HYLA_ERROR_PENDING))
        plan_step(g, step);
    if (g->execution.on_stream) {
        arrays_retire_all(g);
        stream_flush(g->execution.stream);
        arrays_free_retired(g);
    }
    caller_restore_state(&caller);
}

int64_t graph_get_step_count(const struct graph *g)
{
    return g->infos.count;
}

int64_t graph_get_max_width(const struct graph *g)
{
    return g->max_width;
}

/* Afterwards the graph holds only the buffers that contain its matrices. Returns the graph's
   error. */
static int drain_and_release_memory(struct graph *g)
{
    const struct caller caller = caller_save_state();
    node_evict_all(g, &g->memory.staging);
    drain_and_finalize(g);
    nodes_release_idle_buffers(g);
    nodes_release_scratch(g);
    g->memory.has_current_limits = false;
    caller_restore_state(&caller);
    return g->execution.error;
}

int graph_get_info(const struct graph *g, int64_t step)
{
    const int info = g->infos.items[step];
    return info == HYLA_ERROR_PENDING && g->execution.error ? g->execution.error : info;
}

int graph_wait(struct graph *g)
{
    int info = drain_and_release_memory(g);
    for (; g->first_unreported < g->infos.count; g->first_unreported++)
        info = info ? info : graph_get_info(g, g->first_unreported);
    return info;
}

int graph_release_matrix(struct graph *g, struct block block, enum release_mode release_mode)
{
    const struct caller caller = caller_save_state();
    arrays_release_matrix(g, block, release_mode);
    caller_restore_state(&caller);
    int error = drain_and_release_memory(g);
    if (!error && release_mode != RELEASE_MODE_DISCARD)
        error = steps_get_failure(g, block);
    if (release_mode != RELEASE_MODE_FETCH)
        steps_remove_output(g, block);
    return error;
}

void graph_release_all(struct graph *g)
{
    const struct caller caller = caller_save_state();
    arrays_write_back(g);
    graph_drain_jobs(g);
    caller_restore_state(&caller);
}

void graph_drain_devices(struct graph *g, bool is_caller)
{
    if (!is_caller && g->last_caller_job && !g->last_caller_job->is_done)
        return;
    for (struct memory_node *node = g->memory.nodes;
         node < g->memory.nodes + g->memory.device_count; node++) {
        if (node->is_drained || !node->device->is_draining)
            continue;
        const struct caller caller = caller_save_state();
        node_evict_all(g, node);
        graph_drain_jobs(g);
        node->is_drained = true;
        nodes_release_idle_buffers(g);
        nodes_release_scratch(g);
        g->memory.has_current_limits = false;
        caller_restore_state(&caller);
    }
}

/* Reopens the graph on the remaining devices. If no device was lost, the failure was in pinned
   memory, and the step resumes on the host only. */
static bool prepare_to_resume(struct graph *g)
{
    if (g->memory.device_count == 0 || g->execution.error == HYLA_ERROR_INTERNAL ||
        !resume_is_possible(&g->recovery))
        return false;
    g->execution.error = 0;
    arrays_discard_replicas(g);
    struct device *remaining_devices[MAX_OWNERS];
    int count = 0;
    for (int i = 0; i < g->memory.device_count; i++)
        if (!g->memory.nodes[i].device->is_lost && !g->memory.nodes[i].device->is_draining)
            remaining_devices[count++] = g->memory.nodes[i].device;
    resume_undo_calls(&g->recovery);
    nodes_release_idle_buffers(g);
    nodes_open(g, remaining_devices, count < g->memory.device_count ? count : 0);
    if (g->expected_seconds > 0)
        nodes_reserve_memory(g, DEADLINE_FACTOR * g->expected_seconds);
    steps_clear_outputs(g);
    g->recovery.is_resuming |= g->step.sequence > 0;
    statistics_add(HYLA_COUNT_RECOVERIES, 1);
    return !g->execution.error;
}

/* Returns whether this is a short call whose matrices are all on its only device. */
static bool should_use_stream(const struct graph *g, const struct step *step)
{
    if (g->memory.device_count != 1 || g->expected_seconds == 0 ||
        g->expected_seconds >= SHORT_CALL_SECONDS || g->trace_path || step->tuning.cpu_panels)
        return false;
    bool has_device_argument = false;
    for (const struct argument *a = step->arguments; a < step->arguments + MAX_ARGUMENTS; a++) {
        if (a->mode && a->device != g->memory.nodes->device && (a->device || a->block.cols > 1))
            return false;
        has_device_argument |= a->mode && a->device;
    }
    return has_device_argument;
}

int graph_run(struct graph *g, const struct step *step)
{
    if (should_use_stream(g, step))
        stream_attach(&g->execution, g->memory.nodes->device, NULL);
    g->is_blocking = true;
    g->execution.can_restart = g->recovery.is_resumable = !g->execution.network;
    void *replay_buffer = step->is_replayable ? replay_allocate_buffer(g, step) : NULL;
    if (g->execution.error)
        return g->execution.error;
    bool needs_replay;
    do {
        graph_add_step(g, step);
        graph_release_all(g);
        needs_replay = replay_buffer && g->execution.error == HYLA_ERROR_NO_MEMORY;
        if (needs_replay)
            replay_step(g, step, replay_buffer);
        steps_finalize(g);
    } while (g->execution.error && !needs_replay && prepare_to_resume(g));
    free(replay_buffer);
    return g->execution.error ? g->execution.error : graph_get_info(g, g->infos.count - 1);
}

bool graph_has_intact_inputs(const struct graph *g)
{
    return !g->recovery.has_modified_input;
}

int graph_copy_matrix(struct graph *g, const struct argument *target, const struct argument *source)
{
    const struct caller caller = caller_save_state();
    g->skips_transfer_statistics = true;
    synchronize_argument_devices(g, (struct argument[]){*target, *source}, 2);
    struct scalapack_array *array = array_create(g, target);
    struct replica *source_replica =
        array && (!source->device || find_or_add_node(g, source->device))
            ? replica_wrap_argument(g, array, source)
            : NULL;
    if (source_replica) {
        region_set_add(&g->execution, &source_replica->valid, source_replica->extent);
        replica_fetch_region(g, array->origin, source_replica->extent);
    }
    graph_drain_jobs(g);
    caller_restore_state(&caller);
    return g->execution.error;
}

void graph_free(struct graph *g)
{
    drain_and_finalize(g);
    arrays_free_all(g);
    nodes_release_idle_buffers(g);
    nodes_open(g, NULL, 0);
    execution_close(&g->execution);
    LIST_FREE(g->infos);
    LIST_FREE(g->domains);
    steps_clear_outputs(g);
    LIST_FREE(g->pending_outputs);
    LIST_FREE(g->memory.arena);
    resume_free_log(&g->recovery);
    free(g->trace_path);
    free(g);
}
