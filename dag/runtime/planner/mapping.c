#include "dag/runtime/planner/mapping.h"

#include "dag/runtime/memory/node.h"

#include <math.h>
#include <string.h>

static void add_owner(struct mapping *mapping, struct memory_node *node, double speed)
{
    if (!node->is_drained)
        mapping->owners[mapping->count++] = (struct owner){node, speed};
}

static void find_owners(struct graph *g, const struct work_partition *partition)
{
    struct mapping *mapping = &g->step.mapping;
    *mapping = (struct mapping){0};
    for (const struct device_speed *entry = partition->devices;
         entry < partition->devices + partition->count; entry++) {
        const int index = find_device_index(g, entry->device);
        if (index >= 0)
            add_owner(mapping, &g->memory.nodes[index], entry->speed);
    }
    const bool has_listed_device = mapping->count > 0;
    for (int i = 0; i < g->memory.device_count && !has_listed_device; i++)
        add_owner(mapping, &g->memory.nodes[i], 1);
    if (has_listed_device && is_checkpointing(g) && partition->host_speed > 0)
        add_owner(mapping, &g->memory.heap, partition->host_speed);
}

/* Assigns each block index to the owner that would finish it first, so that every prefix of the
   block columns is balanced. Returns the maximum number of indices per owner in one period. */
static int map_weighted_round_robin(struct mapping *mapping)
{
    double max_speed = 0, duration[MAX_OWNERS + 1];
    int mapped_counts[MAX_OWNERS + 1] = {0}, max_count = 0;
    bool is_uniform = true;
    for (int i = 0; i < mapping->count; i++)
        max_speed = fmax(max_speed, mapping->owners[i].speed);
    for (int i = 0; i < mapping->count; i++) {
        duration[i] = mapping->owners[i].speed < EQUAL_SPEED_RATIO * max_speed
                          ? max_speed / mapping->owners[i].speed
                          : 1;
        is_uniform &= duration[i] == 1;
    }
    mapping->period = is_uniform ? mapping->count : MAX_MAPPING_PERIOD;
    for (int block_index = 0; block_index < mapping->period; block_index++) {
        int best_owner = 0;
        for (int i = 1; i < mapping->count; i++)
            if ((mapped_counts[i] + 1) * duration[i] <
                (mapped_counts[best_owner] + 1) * duration[best_owner])
                best_owner = i;
        mapping->order[block_index] = (uint8_t)best_owner;
        max_count = (int)max64(max_count, ++mapped_counts[best_owner]);
    }
    return max_count;
}

void map_block_columns(struct graph *g, struct geometry *geometry)
{
    struct mapping *mapping = &g->step.mapping;
    find_owners(g, &geometry->tuning.partition);
    geometry->max_per_period = (int)max64(map_weighted_round_robin(mapping), 1);
    geometry->period = (int)max64(mapping->period, 1);
    memcpy(geometry->owners, mapping->order, sizeof mapping->order);
    geometry->is_dynamic = geometry->tuning.is_dynamic && is_checkpointing(g) && mapping->count > 1;
    geometry->budget = UNBOUNDED;
    for (int i = 0; i < mapping->count; i++)
        geometry->budget = min64(geometry->budget, mapping->owners[i].node->budget);
}

/* If a device does not support A's type, the owner of the next block index is used. */
struct memory_node *find_owner_node(const struct graph *g, struct view A)
{
    const struct mapping *mapping = &g->step.mapping;
    for (int i = mapping->dynamic_owner ? -1 : 0; i < mapping->period; i++) {
        struct memory_node *node =
            i < 0 ? mapping->dynamic_owner
                  : mapping->owners[mapping->order[(A.block_index + i) % mapping->period]].node;
        if (!node->device || device_supports_type(node->device, A.type))
            return node;
    }
    return NULL;
}

void add_job_to_load(struct memory_node *owner, const struct task *task, struct job *job)
{
    if (!owner || task->priority != PRIORITY_BULK || task->placement != PLACE_OWNER)
        return;
    for (int i = 0; i < task->operation_count; i++)
        job->flops += count_operation_flops(&task->operations[i]);
    job->load = &owner->load;
    owner->load.assigned_flops += job->flops;
}

double graph_get_assigned_flops(const struct graph *g)
{
    double flops = 0;
    for (int i = 0; i < g->step.mapping.count; i++)
        flops += g->step.mapping.owners[i].node->load.assigned_flops;
    return flops;
}

struct run_statistics graph_get_statistics(const struct graph *g, const struct device *device)
{
    const int index = find_device_index(g, device);
    const struct load *load = !device      ? &g->memory.heap.load
                              : index >= 0 ? &g->memory.nodes[index].load
                                           : NULL;
    const bool has_concurrent_calls = g->memory.has_concurrent_calls ||
                                      (device && index >= 0 && device->pool->reservation_count > 1);
    return load ? (struct run_statistics){load->completed_flops,
                                          has_concurrent_calls ? 0 : load->busy_seconds}
                : (struct run_statistics){0, 0};
}

/* Among the owners with a backlog of at most `column_flops`, returns the one that would finish
   another block column first, or NULL. A slow owner is skipped if the others would finish all
   remaining work sooner. */
static struct memory_node *select_dynamic_owner(const struct mapping *mapping, double column_flops,
                                                double total_flops)
{
    double speed[MAX_OWNERS + 1], backlog[MAX_OWNERS + 1], finish_time[MAX_OWNERS + 1];
    double total_speed = 0, min_finish_time = INFINITY;
    for (int i = 0; i < mapping->count; i++) {
        const struct load *load = &mapping->owners[i].node->load;
        /* the weight of the predicted speed */
        const double completed_flops = load->completed_flops, prior_flops = column_flops / 8;
        speed[i] = (completed_flops + prior_flops) /
                   (load->busy_seconds + prior_flops / mapping->owners[i].speed);
        backlog[i] = fmax(load->assigned_flops - completed_flops, 0);
        finish_time[i] = (backlog[i] + column_flops) / speed[i];
        total_speed += speed[i];
        total_flops += backlog[i];
        min_finish_time = fmin(min_finish_time, finish_time[i]);
    }
    int chosen = -1;
    for (int i = 0; i < mapping->count; i++) {
        const double finish_time_without = (total_flops - backlog[i]) / (total_speed - speed[i]);
        if (backlog[i] <= column_flops &&
            finish_time[i] <= fmax(finish_time_without, min_finish_time) &&
            (chosen < 0 || finish_time[i] < finish_time[chosen]))
            chosen = i;
    }
    return chosen < 0 ? NULL : mapping->owners[chosen].node;
}

void graph_assign_dynamically(struct graph *g, double column_flops, double remaining_flops)
{
    while (g->step.mapping.count > 1 && column_flops > 0 && !g->execution.error) {
        const int64_t unfinished_count = g->execution.unfinished_count;
        g->step.mapping.dynamic_owner =
            select_dynamic_owner(&g->step.mapping, column_flops, remaining_flops);
        if (g->step.mapping.dynamic_owner || unfinished_count == 0)
            return;
        execution_wait_for_count(&g->execution, unfinished_count - 1);
    }
}
