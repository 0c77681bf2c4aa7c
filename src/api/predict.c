/* hyla_predict: times calls on a simulated machine, without computing anything. */
#include "dag/algorithms/grid/sweep.h"
#include "dag/runtime.h"
#include "dag/simulation.h"
#include "kernels/base/caller.h"
#include "src/api/route.h"
#include "src/machine/host_library.h"
#include "src/plan/cost.h"
#include "src/plan/grid_cost.h"

#include <hyla.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct predictor {
    const struct hyla_scenario *scenario;
    struct hyla_prediction *prediction;
    struct profile profile;
    struct simulation simulation;
    struct machine machine;
    struct simulated_host host;
    struct hyla_grid *grid; /* of the Linpack that is being predicted */
};

_Thread_local struct predictor *current_predictor;

static int set_prediction_error(struct predictor *predictor, int error, const char *subject,
                                const char *reason)
{
    snprintf(predictor->prediction->problem, sizeof predictor->prediction->problem, "%.90s: %s",
             subject, reason);
    return error;
}

int fail_prediction(int error, const char *subject, const char *reason)
{
    return set_prediction_error(current_predictor, error, subject, reason);
}

/* Fills `profile` with the rates of the host and the devices in use. */
static void describe_machine(struct profile *profile)
{
    struct settings settings;
    struct machine machine;
    settings_read(&settings);
    machine_enter(&settings.devices, &machine);
    profile->host.rates = get_host_rates(&machine, &settings);
    for (; profile->count < machine.count; profile->count++) {
        const struct device *device = machine.devices[profile->count];
        struct profile_section *section = &profile->gpus[profile->count];
        section->size = (int64_t)(device->description.memory >> 20);
        section->rates = *get_device_rates(&machine, profile->count, &settings);
        for (enum type type = TYPE_S; type < TYPE_INT; type++)
            for (enum family family = 0; family < FAMILY_COUNT; family++)
                if (!device_supports_type(device, type) ||
                    (family == FAMILY_GETRF && !device->backend->kernels.run[KERNEL_GETRF]))
                    for (enum term term = 0; term < TERM_COUNT; term++)
                        section->rates.seconds[type][family][term] = 0;
    }
    machine_leave();
}

static struct rates scale_device_rates(struct rates rates, const double *speeds, int index)
{
    for (enum type type = TYPE_S; type < TYPE_INT && speeds; type++)
        for (enum family family = 0; family < FAMILY_COUNT; family++)
            for (enum term term = 0; term < TERM_COUNT; term++)
                rates.seconds[type][family][term] /= speeds[index];
    rates.memory *= speeds ? speeds[index] : 1;
    return rates;
}

/* Sets the host's copy bandwidth. Row swaps are bound by the same memory, so they are scaled
   too. */
static struct rates scale_host_bandwidth(struct rates host, double bandwidth)
{
    const double scale = bandwidth / host.link;
    host.link = bandwidth;
    host.duplex *= scale;
    host.memory *= scale;
    for (enum type type = TYPE_S; type < TYPE_INT; type++)
        host.seconds[type][FAMILY_SWAP][TERM_BYTES] /= scale;
    return host;
}

static bool add_device(struct predictor *predictor, const struct profile_section *section,
                       int index)
{
    const struct hyla_scenario *scenario = predictor->scenario;
    struct rates rates = section->rates;
    if (scenario->link_gbs > 0) {
        rates.duplex *= 1e9 * scenario->link_gbs / rates.link;
        rates.link = 1e9 * scenario->link_gbs;
    }
    const struct device_model model = {
        scale_device_rates(rates, scenario->speeds, index), (size_t)section->size << 20,
        scenario->peer_gbs == 0 ? rates.link : 1e9 * fmax(scenario->peer_gbs, 0)};
    char name[32];
    snprintf(name, sizeof name, "simulated %d", index);
    struct device *device = simulation_add_device(&predictor->simulation, name, &model,
                                                  has_family(&rates, TYPE_S, FAMILY_GETRF));
    if (!device)
        return false;
    device->estimates =
        scenario->expected ? scale_device_rates(rates, scenario->expected, index) : model.rates;
    device->description.single_only = !has_family(&rates, TYPE_D, FAMILY_GEMM);
    predictor->machine.names[index] = (struct device_name){BACKEND_COUNT, .gpu = index};
    predictor->machine.devices[predictor->machine.count++] = device;
    return true;
}

static bool are_valid_speeds(const double *speeds, int count)
{
    bool is_valid = !speeds || count > 0;
    for (int i = 0; speeds && i < count; i++)
        is_valid &= speeds[i] >= 1e-6 && speeds[i] <= 1e6;
    return is_valid;
}

static bool is_valid_bandwidth(double gbs)
{
    return gbs == 0 || (gbs >= 1e-6 && gbs <= 1e9);
}

static int init_predictor(struct predictor *predictor)
{
    const struct hyla_scenario *scenario = predictor->scenario;
    char reason[REASON_BYTES];
    if (scenario->devices < 0 || scenario->devices > MAX_DEVICES)
        return set_prediction_error(predictor, -1, "the number of devices",
                                    "it must be from 1 to 32");
    if (!are_valid_speeds(scenario->speeds, scenario->devices) ||
        !are_valid_speeds(scenario->expected, scenario->devices))
        return set_prediction_error(predictor, -1, "speeds",
                                    "each device needs one, from 1e-6 to 1e6");
    if (!is_valid_bandwidth(scenario->link_gbs) || !is_valid_bandwidth(fabs(scenario->peer_gbs)) ||
        !is_valid_bandwidth(scenario->host_gbs))
        return set_prediction_error(predictor, -1, "a bandwidth",
                                    "it must be from 1e-6 to 1e9 GB/s");
    if ((unsigned)scenario->memory > HYLA_MEMORY_DEVICE)
        return set_prediction_error(predictor, -1, "memory", "there is no such kind");
    if (!scenario->profile)
        describe_machine(&predictor->profile);
    else if (!profile_read(scenario->profile, &predictor->profile, reason))
        return set_prediction_error(predictor, -1, scenario->profile, reason);
    if (predictor->profile.count == 0 &&
        (scenario->devices > 0 || scenario->memory != HYLA_MEMORY_HOST))
        return set_prediction_error(predictor, HYLA_ERROR_NO_DEVICE,
                                    scenario->profile ? scenario->profile : "this machine",
                                    "it has no device to simulate");
    if (predictor->profile.count > 0 && !scheduler_start())
        return set_prediction_error(predictor, HYLA_ERROR_RUNTIME, "simulating the devices",
                                    "the task runtime did not start, or this is a forked child");

    predictor->machine.host = &predictor->host;
    predictor->host.rates = predictor->profile.host.rates;
    if (scenario->host_gbs > 0)
        predictor->host.rates =
            scale_host_bandwidth(predictor->host.rates, 1e9 * scenario->host_gbs);
    bool added = true;
    for (int i = 0;
         i < (scenario->devices > 0 ? scenario->devices : predictor->profile.count) && added; i++)
        added = add_device(predictor, &predictor->profile.gpus[scenario->devices > 0 ? 0 : i], i);
    if (added &&
        simulation_add_device(&predictor->simulation, "simulated host",
                              &(struct device_model){.rates = predictor->host.rates}, true))
        return 0;
    return set_prediction_error(predictor, HYLA_ERROR_NO_MEMORY, "simulating the devices",
                                "out of memory");
}

static void provide_simulated_machine(struct call_context *c)
{
    c->machine = current_predictor->machine;
}

static int set_simulated_residence(struct call_context *c)
{
    const enum hyla_memory memory =
        c->machine.count > 0 ? current_predictor->scenario->memory : HYLA_MEMORY_HOST;
    for (struct argument *a = c->step.arguments; a < c->step.arguments + MAX_ARGUMENTS; a++) {
        a->residence = memory == HYLA_MEMORY_HOST     ? MEMORY_PAGEABLE
                       : memory == HYLA_MEMORY_PINNED ? MEMORY_PINNED
                                                      : MEMORY_DEVICE;
        a->device =
            a->mode && memory == HYLA_MEMORY_DEVICE ? current_predictor->machine.devices[0] : NULL;
    }
    return 0;
}

static int simulate_step(struct call_context *c)
{
    struct hyla_prediction *prediction = current_predictor->prediction;
    const int info = run_blocking(c);
    prediction->offloaded++;
    prediction->block_width = graph_get_max_width(c->graph);
    prediction->host_flops += graph_get_statistics(c->graph, NULL).flops;
    for (int i = 0; i < c->machine.count; i++)
        prediction->devices += graph_get_statistics(c->graph, c->machine.devices[i]).flops > 0;
    return info;
}

static int simulate_host_call(struct call_context *c)
{
    if (step_needs_device(&c->step))
        return HYLA_ERROR_NO_MEMORY;
    struct resources resources;
    resources_init(&c->machine, c->workload.type, &c->settings, &resources);
    simulation_advance_time(&current_predictor->simulation,
                            c->workload.flops > 0 ? estimate_host_seconds(&c->workload, &resources)
                                                  : 0);
    return 0;
}

int predict_call(struct call *call)
{
    static const struct hooks PREDICTION_HOOKS = {
        provide_simulated_machine, set_simulated_residence,
        .run_step = simulate_step, .decline_offload = simulate_host_call,
        .skips_counters = true,    .skips_report = true};
    if (call->routine->is_unpredictable)
        return set_prediction_error(current_predictor, HYLA_ERROR_BUSY, call->name,
                                    "its steps depend on the numbers");
    current_predictor->prediction->block_width = current_predictor->prediction->devices = 0;
    struct request request = {&PREDICTION_HOOKS, .call = call};
    dispatch_request(&request);
    return request.info;
}

static int predict_grid_run(struct call_context *c, const struct grid *grid,
                            struct distributed_matrix A)
{
    current_predictor->prediction->block_width = graph_get_max_width(c->graph);
    if (network_get_size(grid->network) == 1)
        return 0;
    if (c->machine.count != 1)
        return fail_prediction(-1, "a grid", "each of several ranks must have one GPU");
    if (get_unused_device_bytes(grid, A, true) < 0)
        return fail_prediction(HYLA_ERROR_NO_MEMORY, "N",
                               "on several ranks the matrix must fit on the GPUs");
    struct resources resources;
    resources_init(&c->machine, TYPE_D, &c->settings, &resources);
    const double seconds =
        estimate_linpack_seconds(&(struct grid_model){&resources, grid, TYPE_D}, A);
    const struct traffic_estimate traffic = estimate_linpack_traffic(grid, A);
    current_predictor->grid->messages = traffic.messages / network_get_size(grid->network);
    current_predictor->grid->received_bytes = traffic.bytes / network_get_size(grid->network);
    current_predictor->prediction->block_width = grid->width;
    current_predictor->simulation.uploaded_bytes +=
        get_max_local_length(A.rows) * get_max_local_length(A.cols) * get_element_size(TYPE_D);
    simulation_advance_time(&current_predictor->simulation, seconds);
    return seconds < 0 ? HYLA_ERROR_NO_MEMORY : 0;
}

int predict_linpack(struct grid_call *call, const struct network *network, struct hyla_grid *grid)
{
    static const struct simulated_grid SIMULATED_GRID = {provide_simulated_machine,
                                                         predict_grid_run};
    struct predictor *predictor = current_predictor;
    if (predictor->machine.count == 0)
        return set_prediction_error(predictor, HYLA_ERROR_NO_DEVICE, "a grid",
                                    "there is no device to simulate");
    predictor->grid = grid;
    grid->messages = grid->received_bytes = grid->dgemm_gflops = 0;
    for (int i = 0; i < predictor->machine.count; i++) {
        const struct rates *rates = &predictor->machine.devices[i]->estimates;
        grid->dgemm_gflops +=
            network_get_size(network) * estimate_gemm_gflops(rates, TYPE_D) / rates->throttling;
    }
    int info = 0;
    call->simulated = &SIMULATED_GRID;
    dispatch_on_grid(call, network, &info);
    predictor->prediction->offloaded++;
    predictor->prediction->devices = predictor->machine.count;
    return info;
}

int hyla_predict(const struct hyla_scenario *scenario, int (*program)(void *context), void *context,
                 struct hyla_prediction *prediction)
{
    if (!scenario || !program || !prediction)
        return !scenario ? -1 : !program ? -2 : -4;
    *prediction = (struct hyla_prediction){0};
    struct predictor *predictor =
        current_predictor || is_inside_job() || !host_open() ? NULL : calloc(1, sizeof *predictor);
    if (!predictor) {
        const int error = current_predictor || is_inside_job() ? HYLA_ERROR_BUSY
                          : host_open()                        ? HYLA_ERROR_NO_MEMORY
                                                               : HYLA_ERROR_NO_HOST_BLAS;
        snprintf(prediction->problem, sizeof prediction->problem, "%s", hyla_strerror(error));
        return error;
    }
    predictor->scenario = scenario;
    predictor->prediction = prediction;
    const struct caller caller = caller_save_state();
    int info = init_predictor(predictor);
    caller_restore_state(&caller);
    if (!info) {
        current_predictor = predictor;
        info = program(context);
        current_predictor = NULL;
    }
    prediction->seconds = predictor->simulation.simulator.now;
    prediction->uploaded_bytes = predictor->simulation.uploaded_bytes;
    prediction->downloaded_bytes = predictor->simulation.downloaded_bytes;
    simulation_close(&predictor->simulation);
    free(predictor);
    return info;
}
