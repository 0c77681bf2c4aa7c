#include "dag/simulation.h"

#include "dag/runtime/executor/dispatcher.h"
#include "dag/runtime/executor/job.h"
#include "dag/runtime/executor/pool.h"
#include "dag/runtime/executor/scheduler.h"

#include <math.h>

struct device *simulation_add_device(struct simulation *s, const char *name,
                                     const struct device_model *model, bool has_panels)
{
    if (!s->pinned && !(s->pinned = pool_create(MEMORY_PINNED)))
        return NULL;
    s->pinned->is_simulated = true;
    struct backend *backend = &s->backends[model->rates.is_host ? 2 : has_panels];
    *backend = simulator_make_backend(has_panels);
    struct device *device = device_create(backend, name, s->device_count);
    if (!device)
        return NULL;
    s->devices[s->device_count++] = device;
    device->simulation = s;
    device->pinned_pool = s->pinned;
    device->pool->is_simulated = true;
    device->capabilities.has_integer_product = true;
    device->description.memory = model->memory;
    device->context = simulator_open(&s->simulator, model);
    if (model->rates.is_host)
        s->host = device;
    return device->context && dispatcher_open_queues(device->dispatcher) ? device : NULL;
}

void simulation_close(struct simulation *s)
{
    while (s->device_count > 0)
        device_close(s->devices[--s->device_count]);
    pool_free(s->pinned);
}

static bool step_dispatchers(struct simulation *s)
{
    bool made_progress = false;
    for (int i = 0; i < s->device_count; i++)
        made_progress |= dispatcher_run_step(s->devices[i]->dispatcher);
    return made_progress;
}

void simulation_advance_time(struct simulation *s, double seconds)
{
    for (const double end = s->simulator.now + seconds; s->simulator.now < end;)
        if (!step_dispatchers(s))
            simulator_advance(&s->simulator, end);
}

static void advance_to_next_event(struct execution *execution)
{
    if (!step_dispatchers(execution->simulation))
        simulator_advance(&execution->simulation->simulator, INFINITY);
}

static void charge_planning_time(struct execution *execution)
{
    simulation_advance_time(execution->simulation, PLANNING_SECONDS);
}

static void dispatch_to_simulated_host(struct job *job)
{
    device_submit_job(job->execution->simulation->host, job);
}

static void count_transferred_bytes(const struct job *job)
{
    struct simulation *s = job->execution->simulation;
    *(job->priority == PRIORITY_UPLOAD ? &s->uploaded_bytes : &s->downloaded_bytes) += job->bytes;
}

static double get_simulated_time(const struct execution *execution)
{
    return execution->simulation->simulator.now;
}

void simulation_attach(struct execution *execution, struct simulation *simulation)
{
    static const struct executor EXECUTOR = {.submit_job = scheduler_submit_job,
                                             .dispatch_cpu_job = dispatch_to_simulated_host,
                                             .record_statistics = count_transferred_bytes,
                                             .get_time = get_simulated_time,
                                             .charge_planning_time = charge_planning_time,
                                             .advance = advance_to_next_event,
                                             .is_simulated = true};
    execution->executor = &EXECUTOR;
    execution->simulation = simulation;
}
