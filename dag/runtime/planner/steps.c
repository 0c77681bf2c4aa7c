#include "dag/runtime/planner/steps.h"

#include "dag/footprint.h"
#include "dag/runtime/executor/batch.h"
#include "dag/runtime/memory/arrays.h"
#include "dag/runtime/memory/node.h"
#include "dag/runtime/planner/mapping.h"

#include <hyla/control.h>
#include <string.h>

static bool begin_domain(struct graph *g, struct domain *barrier)
{
    static _Atomic int64_t step_counter;
    struct domain *domain = CHECKED_NEW(&g->execution, g->domains, sizeof *domain);
    if (!domain)
        return false;
    domain->step = g->infos.count - 1;
    domain->order = barrier ? barrier->order : ++step_counter;
    domain->barrier = barrier;
    g->step.domain = domain;
    return true;
}

void graph_add_info_barrier(struct graph *g)
{
    domain_close(g->step.domain, &g->execution);
    begin_domain(g, g->step.domain);
}

/* Returns whether the step may start before the producer of `output`, a part of its main result, is
   known to have succeeded. A factorization can then start while its matrix is being generated. */
static bool can_start_speculatively(const struct graph *g, const struct step *step,
                                    const struct output *output)
{
    if (step->is_speculative && output->domain->step == g->step.domain->step - 1)
        return true;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (step->arguments[i].mode & MODE_WRITE)
            return output->domain->allows_speculation && !domain_is_conditional(output->domain) &&
                   footprint_contains(step->arguments[i].block, output->entry.block);
    return false;
}

static void find_parents(struct graph *g, const struct step *step)
{
    struct domain *domain = g->step.domain;
    const struct output *output;
    for (const struct argument *a = step->arguments; a < step->arguments + MAX_ARGUMENTS; a++) {
        FOR_OVERLAPS (output, a->mode & MODE_READ ? g->outputs : NULL, a->block) {
            if (!output->domain)
                domain->inherited_failure = output->failure;
            else
                CHECKED_ADD(&g->execution, domain->parents,
                            (struct parent_domain){output->domain,
                                                   !can_start_speculatively(g, step, output)});
        }
    }
}

static void remove_output(struct graph *g, struct output *output)
{
    index_remove(&g->outputs, &output->entry);
    output->is_removed = true;
    if (!output->domain)
        free(output);
}

void steps_remove_output(struct graph *g, struct block block)
{
    for (struct output *output = index_find_overlap(g->outputs, block, NULL), *next; output;
         output = next) {
        next = index_find_overlap(g->outputs, block, output);
        if (footprint_contains(block, output->entry.block))
            remove_output(g, output);
    }
}

void steps_clear_outputs(struct graph *g)
{
    while (g->outputs)
        remove_output(g, (struct output *)g->outputs);
}

int steps_get_failure(const struct graph *g, struct block block)
{
    const struct output *output, *first = NULL;
    FOR_OVERLAPS (output, g->outputs, block)
        first = !first || output->step < first->step ? output : first;
    return first ? first->failure : 0;
}

static void record_outputs(struct graph *g, const struct step *step)
{
    const bool may_fail = step->can_fail || g->step.domain->inherited_failure ||
                          domain_is_conditional(g->step.domain);
    for (const struct argument *a = step->arguments; a < step->arguments + MAX_ARGUMENTS; a++) {
        if (!(a->mode & MODE_WRITE) || a->block.rows <= 0 || a->block.cols <= 0)
            continue;
        steps_remove_output(g, a->block);
        struct output *output =
            may_fail ? CHECKED_NEW(&g->execution, g->pending_outputs, sizeof *output) : NULL;
        if (output) {
            *output = (struct output){
                {.block = a->block}, g->step.domain->step, .domain = g->step.domain};
            index_insert(&g->outputs, &output->entry);
        }
    }
}

int64_t graph_get_budget(struct graph *g)
{
    nodes_update_limits(g);
    int64_t budget = g->memory.device_count > 0 ? UNBOUNDED : 0;
    for (int i = 0; i < g->memory.device_count; i++)
        budget = g->memory.nodes[i].is_drained ? budget : min64(budget, g->memory.nodes[i].budget);
    return budget;
}

int64_t graph_get_device_budget(struct graph *g, const struct device *device)
{
    nodes_update_limits(g);
    const int index = find_device_index(g, device);
    return index >= 0 ? g->memory.nodes[index].budget : 0;
}

void synchronize_argument_devices(struct graph *g, const struct argument *arguments, int count)
{
    const struct device *last = NULL;
    for (int i = 0; i < count; i++) {
        const struct device *device = arguments[i].device;
        if (device && device != last &&
            (device->is_lost || device->backend->synchronize(device->context) != STATUS_OK))
            execution_fail(&g->execution, HYLA_ERROR_DEVICE_LOST);
        last = device ? device : last;
    }
}

struct geometry configure_step_geometry(struct graph *g, const struct tuning *tuning)
{
    nodes_acquire_scratch(g, tuning->scratch_bytes);
    nodes_update_limits(g);
    const int64_t max_chunk_bytes = g->memory.device_count > 0
                                        ? g->memory.staging.limit / g->memory.device_count / 8 * 7
                                        : UNBOUNDED;
    struct geometry geometry = {*tuning, .max_chunk_bytes = max_chunk_bytes};
    map_block_columns(g, &geometry);
    return geometry;
}

void plan_step(struct graph *g, const struct step *step)
{
    g->recovery.next_transaction = g->recovery.next_persistent_array = 0;
    g->step.sequence = g->step.transaction_depth = 0;
    g->step.out_of_core = false;
    g->step.previous_panel_start_time = g->step.panel_start_time = 0;
    if (g->execution.error || !begin_domain(g, NULL))
        return;
    g->step.domain->allows_speculation = step->allows_speculation;
    find_parents(g, step);
    if (!g->execution.on_stream)
        synchronize_argument_devices(g, step->arguments, MAX_ARGUMENTS);
    if (!g->recovery.is_resuming)
        arrays_resolve_arguments(g, step->arguments, g->step.views);

    const struct geometry geometry = configure_step_geometry(g, &step->tuning);
    if (!g->recovery.is_resuming)
        g->step.base_geometry = geometry;
    g->step.geometry = g->step.base_geometry;
    if (!g->execution.error)
        step->build(g, g->step.views, step->context);

    batch_flush(&g->execution);
    graph_allow_eviction(g);
    arrays_free_temporaries(g, 0);
    domain_close(g->step.domain, &g->execution);
    if (!g->execution.on_stream)
        record_outputs(g, step);
}

void steps_finalize(struct graph *g)
{
    for (int64_t i = 0; i < g->domains.count; i++) {
        g->infos.items[g->domains.items[i]->step] = domain_get_info(g->domains.items[i]);
        domain_resolve_failure(g->domains.items[i]);
    }
    while (g->pending_outputs.count > 0) {
        struct output *output = g->pending_outputs.items[--g->pending_outputs.count];
        output->failure = output->domain->failure;
        output->domain = NULL;
        if (output->is_removed)
            free(output);
        else if (output->failure == 0)
            remove_output(g, output);
    }
    for (int64_t i = 0; i < g->domains.count; i++) {
        if (g->execution.error)
            g->infos.items[g->domains.items[i]->step] = g->execution.error;
        domain_free(g->domains.items[i]);
    }
    g->domains.count = 0;
    while (g->memory.arena.count > 0)
        free(g->memory.arena.items[--g->memory.arena.count]);
    g->memory.arena_bytes = 0;
}

const struct geometry *graph_get_geometry(const struct graph *g)
{
    return &g->step.geometry;
}

bool graph_is_in_place(const struct graph *g, struct view A)
{
    const struct replica *origin = A.array ? A.array->origin : NULL;
    return origin && origin->device && g->step.mapping.count == 1 &&
           origin->device == g->step.mapping.owners[0].node->device;
}

bool graph_is_valid_on_host(struct view A)
{
    const struct replica *origin = A.array ? A.array->origin : NULL;
    return origin && !origin->device && region_set_covers(&origin->valid, view_get_region(A));
}

bool graph_has_device_kernel(const struct graph *g, enum kernel kernel)
{
    bool has_kernel = g->step.mapping.count > 0;
    for (int i = 0; i < g->step.mapping.count; i++) {
        const struct device *device = g->step.mapping.owners[i].node->device;
        has_kernel &= !device || device_has_kernel(device, kernel);
    }
    return has_kernel;
}

bool graph_has_failed(const struct graph *g)
{
    return g->execution.error;
}

void *graph_allocate(struct graph *g, size_t bytes)
{
    if (g->recovery.replay_buffer)
        return memset(g->recovery.replay_buffer, 0, bytes);
    g->memory.arena_bytes += (double)bytes;
    return CHECKED_NEW(&g->execution, g->memory.arena, bytes + 1);
}

bool graph_check_memory(struct graph *g, const void *address)
{
    return check_allocation(&g->execution, address);
}

void graph_record_width(struct graph *g, int64_t width)
{
    g->max_width = max64(g->max_width, width);
}
