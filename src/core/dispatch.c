#include "src/core/dispatch.h"

#include "dag/device.h"
#include "dag/statistics.h"
#include "kernels/base/caller.h"
#include "src/machine/cuda_driver.h"

#include <errno.h>
#include <hyla/control.h>
#include <math.h>

static _Thread_local int64_t last_block_width;

void record_block_width(int64_t width)
{
    last_block_width = width;
}

int64_t hyla_block_width(void)
{
    return last_block_width;
}

static bool has_device_replica(const struct graph *g, const struct step *step)
{
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        if (step->arguments[i].mode && graph_has_copy(g, step->arguments[i].block))
            return true;
    return false;
}

static struct workload get_decision_workload(const struct call_context *c)
{
    return c->request->per_process_call
               ? get_priced_workload(c->request->per_process_call, &c->settings)
               : c->workload;
}

static enum decision agree_on_decision(struct call_context *c, enum decision local_decision)
{
    return c->request->hooks->agree_on_decision
               ? c->request->hooks->agree_on_decision(c, local_decision)
               : local_decision;
}

/* The part of the decision that needs no initialized device. Devices always round to nearest. */
static enum decision decide_before_init(struct call_context *c)
{
    const struct request *r = c->request;
    if (!r->is_forced && r->call->rounding != FE_TONEAREST)
        return DECISION_ROUNDING;
    if (is_inside_job())
        return DECISION_NESTED;
    if (r->is_forced || c->settings.offload != OFFLOAD_AUTO)
        return DECISION_OFFLOADED;
    const struct workload workload = get_decision_workload(c);
    return decide_on_start_cost(&workload, &c->settings, r->hooks->has_host_library,
                                r->hooks->is_dry_run);
}

void prepare_for_call(const struct call *call)
{
    const struct workload workload = get_call_workload(call);
    if (settings_get_offload() != OFFLOAD_AUTO ||
        get_workload_weight(&workload) < MIN_OFFLOAD_FLOPS || is_inside_job())
        return;
    const int saved_errno = errno;
    struct settings settings;
    begin_active_call();
    const struct caller caller = caller_save_state();
    settings_read(&settings);
    const struct workload priced_workload = get_priced_workload(call, &settings);
    start_init_for_call(&priced_workload, &settings);
    caller_restore_state(&caller);
    end_active_call();
    errno = saved_errno;
}

/* Decides on a call that may also run on the host. Under HYLA_OFFLOAD=auto, stores the best plan in
   `search`. */
static enum decision decide_by_speedup(struct call_context *c, struct search *search)
{
    if (c->workload.flops == 0)
        return DECISION_TOO_SMALL;
    if (c->settings.offload != OFFLOAD_AUTO)
        return DECISION_OFFLOADED;
    const double saved_seconds = search_estimate_savings(search);
    if (saved_seconds <= 0) {
        resources_decay_corrections(&c->machine, c->workload.type);
        return DECISION_TOO_SMALL;
    }
    return is_worth_compiling(&c->workload, &c->machine, &c->settings, saved_seconds)
               ? DECISION_OFFLOADED
               : DECISION_START_COST;
}

/* Sets c->step.tuning. A standalone call, which shares neither its graph nor its matrices, may
   exclude devices and assign block columns dynamically. Any other call gives each device a fixed
   partition. */
static void tune_step(struct call_context *c, struct search *search, bool is_standalone)
{
    const bool resident =
        c->machine.count == 1 && step_is_resident(&c->step, c->machine.devices[0]);
    if (!is_standalone || c->settings.offload != OFFLOAD_AUTO) {
        search_begin(search, &c->workload, &c->machine, &c->settings);
        search_use_all_devices(search, resident);
    }
    c->step.tuning = search_get_tuning(search);
    c->step.tuning.is_dynamic = is_standalone && !c->settings.reproducible;
    c->predicted_seconds = search->seconds;
}

/* Replaces c->graph with a new graph, and reserves device memory for it. The processes of a grid do
   not wait for memory, since each may hold memory that another needs. */
static bool open_call_graph(struct call_context *c)
{
    if (c->graph)
        graph_free(c->graph);
    c->graph = machine_open_graph(&c->machine, &c->settings, NULL);
    if (!c->graph || c->request->per_process_call)
        return c->graph;
    double needed_bytes = c->workload.footprint;
    for (const struct argument *a = c->step.arguments; a < c->step.arguments + MAX_ARGUMENTS; a++)
        needed_bytes -= a->device ? get_operand_bytes(a->block) : 0;
    if (c->settings.reproducible)
        needed_bytes += get_workspace_bytes(&c->workload, &c->step.tuning);
    else if (c->step.tuning.needs_workspace)
        needed_bytes = fmax(needed_bytes, get_budget_for_width(&c->workload, MIN_BLOCK_WIDTH));
    const int64_t max_useful_bytes = get_max_useful_budget(&c->workload, &c->step.tuning);
    graph_reserve_memory(c->graph, (int64_t)fmin(needed_bytes, (double)max_useful_bytes),
                         max_useful_bytes, c->predicted_seconds);
    return true;
}

/* Returns the offload decision. On DECISION_OFFLOADED, c->step.tuning and c->graph are set. */
static enum decision decide_offload(struct call_context *c)
{
    const struct request *r = c->request;
    const enum offload policy = c->settings.offload;
    const bool must_offload = r->is_forced || step_needs_device(&c->step);
    if (!must_offload && policy == OFFLOAD_NEVER)
        return DECISION_DISABLED;
    if (!must_offload && c->machine.count == 0)
        return DECISION_NO_DEVICE;
    if (!must_offload && r->call->rounding != FE_TONEAREST)
        return DECISION_ROUNDING;
    if (step_has_exclusive_operand(&c->step))
        return DECISION_UNSUPPORTED;

    const bool is_optional =
        !must_offload && !(c->is_recording && has_device_replica(c->graph, &c->step));
    const bool is_standalone = is_optional && !c->is_recording && !r->per_process_call;
    const struct workload workload = get_decision_workload(c);
    struct search search;
    search_begin(&search, &workload, &c->machine, &c->settings);
    enum decision decision = is_optional ? decide_by_speedup(c, &search) : DECISION_OFFLOADED;
    if (decision != DECISION_OFFLOADED)
        return decision;
    tune_step(c, &search, is_standalone);
    if (!c->is_recording && !open_call_graph(c))
        return DECISION_NO_MEMORY;
    if (is_standalone && policy == OFFLOAD_AUTO &&
        exclude_low_memory_devices(&workload, &c->machine, c->graph, &c->settings)) {
        search_begin(&search, &workload, &c->machine, &c->settings);
        if ((decision = decide_by_speedup(c, &search)) != DECISION_OFFLOADED)
            return decision;
        tune_step(c, &search, is_standalone);
        if (!open_call_graph(c))
            return DECISION_NO_MEMORY;
    }
    const int64_t budget = graph_get_budget(c->graph);
    /* Dynamically assigned block columns would each upload again the inputs that do not fit on the
       devices. */
    c->step.tuning.is_dynamic &= workload.upload_bytes <= 0.75 * (double)budget;
    return is_optional && !r->per_process_call &&
                   get_width_for_budget(&workload, budget) < get_min_useful_width(policy)
               ? DECISION_NO_MEMORY
               : DECISION_OFFLOADED;
}

int run_blocking(struct call_context *c)
{
    const struct call *call = c->step.context;
    const int pivots = find_pivot_operand(call);
    if (pivots >= 0 && c->step.arguments[pivots].device)
        step_check_pivots(&c->step);
    const int info = graph_run(c->graph, &c->step);
    if (info == 0 && !call->routine->is_data_dependent &&
        c->step.tuning.arithmetic == ARITHMETIC_NATIVE)
        resources_update_speeds(&c->machine, &c->workload, c->graph, &c->step.tuning.partition);
    return info;
}

/* After HYLA_ERROR_NO_MEMORY, a call whose matrices are unmodified can still fall back to the
   host. */
static enum decision run_offloaded(struct call_context *c)
{
    struct request *r = c->request;
    r->is_complete = true;
    r->decision = DECISION_OFFLOADED;
    r->info = r->hooks->run_step ? r->hooks->run_step(c) : run_blocking(c);
    if (graph_get_max_width(c->graph) > 0 && !c->machine.host)
        record_block_width(graph_get_max_width(c->graph));
    const bool can_fall_back =
        r->hooks->run_on_host && !r->is_forced && !step_needs_device(&c->step);
    if (r->info != HYLA_ERROR_NO_MEMORY || !can_fall_back || !graph_has_intact_inputs(c->graph))
        return r->decision;
    r->is_complete = false;
    return DECISION_NO_MEMORY;
}

/* Requires c->machine to be set. */
static enum decision decide_and_run(struct call_context *c)
{
    struct request *r = c->request;
    const struct hooks *hooks = r->hooks;
    machine_filter_by_type(&c->machine, r->call->type);
    /* Return early, since locating the matrices might load a back end. */
    if (c->machine.count == 0 && hooks->run_on_host && !r->is_forced)
        return DECISION_NO_DEVICE;
    step_init_from_call(r->call, &c->step);
    r->info = hooks->locate_operands ? hooks->locate_operands(c) : step_locate_operands(&c->step);
    r->is_complete = r->info && !hooks->agree_on_decision;
    if (r->is_complete)
        return r->info == HYLA_ERROR_NO_MEMORY ? DECISION_NO_MEMORY : DECISION_NO_DEVICE;
    const enum decision decision =
        agree_on_decision(c, r->info ? DECISION_UNSUPPORTED : decide_offload(c));
    if (decision == DECISION_OFFLOADED)
        return run_offloaded(c);
    r->is_complete = hooks->decline_offload;
    r->info = hooks->decline_offload ? hooks->decline_offload(c) : 0;
    return decision;
}

/* Preserves the thread's errno and floating-point flags, and disables floating-point traps. Not
   inlined, so that small calls do not pay for its stack frame. */
__attribute__((noinline)) static enum decision try_offload(struct request *r)
{
    const int saved_errno = errno;
    r->call->rounding = get_rounding_mode();
    const struct caller caller = caller_save_state();
    struct call_context c = {.request = r};
    r->call->context = &c;
    settings_read(&c.settings);
    c.workload = get_priced_workload(r->call, &c.settings);
    r->is_history_independent = is_history_independent(&c.workload, &c.settings);
    enum decision decision = r->hooks->provide_machine
                                 ? DECISION_OFFLOADED
                                 : agree_on_decision(&c, decide_before_init(&c));
    if (decision == DECISION_OFFLOADED) {
        if (r->hooks->provide_machine)
            r->hooks->provide_machine(&c);
        else
            machine_enter(&c.settings.devices, &c.machine);
        decision = decide_and_run(&c);
        if (c.graph && !c.is_recording)
            graph_free(c.graph);
        if (!r->hooks->provide_machine)
            machine_leave();
    }
    r->call->context = NULL;
    if (r->is_forced && !r->is_complete) {
        r->is_complete = true;
        r->info = decision == DECISION_NO_MEMORY      ? HYLA_ERROR_NO_MEMORY
                  : decision == DECISION_NO_HOST_BLAS ? HYLA_ERROR_NO_HOST_BLAS
                  : decision == DECISION_UNSUPPORTED  ? HYLA_ERROR_NO_DEVICE
                                                      : HYLA_ERROR_BUSY;
    }
    caller_restore_state(&caller);
    errno = saved_errno;
    return decision;
}

void dispatch_end(const struct request *r)
{
    report_call(r->call->name, r->decision, r->flops, &r->stopwatch);
}

/* Only large calls are counted as active calls, because that takes system calls. */
__attribute__((always_inline)) static inline void
dispatch_screened(struct request *r, const struct hooks *hooks, double weight)
{
    if (!hooks->skips_report && is_report_enabled())
        r->stopwatch = stopwatch_start();
    const bool may_offload =
        r->decision == DECISION_OFFLOADED || r->is_forced || hooks->provide_machine;
    const bool is_large = may_offload || weight >= MIN_OFFLOAD_FLOPS;
    if (is_large) {
        begin_active_call();
        r->decision = may_offload ? try_offload(r) : r->decision;
    }
    if (!r->is_complete && hooks->run_on_host) {
        r->is_complete = true;
        r->info = hooks->run_on_host(r);
    }
    r->needs_dispatch_end = !r->is_complete && (may_offload || r->stopwatch.start_time > 0);
    if (r->is_complete && !hooks->skips_counters) {
        const bool offloaded = r->decision == DECISION_OFFLOADED;
        if (offloaded || !r->call->is_empty)
            statistics_count_call();
        if (offloaded)
            statistics_add(HYLA_COUNT_OFFLOADED, 1);
        if (r->stopwatch.start_time > 0)
            dispatch_end(r);
    }
    if (is_large)
        end_active_call();
}

void dispatch_request(struct request *r)
{
    struct workload w;
    count_call_flops(r->call, &w);
    r->flops = w.flops;
    const double weight = get_workload_weight(&w);
    r->decision = screen_by_weight(weight);
    dispatch_screened(r, r->hooks, weight);
}

/* Returns whether any operand is in device memory. If the program's kernels can access any operand,
   waits for those kernels. The program may have pinned any address, even in the heap. */
static bool locate_operands(const struct call *call)
{
    if (!machine_is_in_use() && !is_cuda_driver_initialized())
        return false; /* no driver is loaded, so no operand needs a lookup */
    bool on_device = false, is_gpu_accessible = false;
    for (const struct block *X = call->blocks; X < call->blocks + call->operand_count; X++) {
        if (!X->buffer || !has_elements(X))
            continue;
        const struct pointer_attributes attributes = get_pointer_attributes(X->buffer);
        on_device |= attributes.residence == MEMORY_DEVICE;
        is_gpu_accessible |= attributes.shared;
    }
    if (is_gpu_accessible && !is_inside_job())
        synchronize_all_gpus();
    return on_device;
}

static int run_blocking_on_host(struct request *r)
{
    return run_call_on_host(r->call);
}

int dispatch_blocking(struct call *call)
{
    static const struct hooks BLOCKING_HOOKS = {.run_on_host = run_blocking_on_host,
                                                .has_host_library = true};
    struct workload w;
    count_call_flops(call, &w);
    const double weight = get_workload_weight(&w);
    struct request r = {&BLOCKING_HOOKS, call, .is_forced = locate_operands(call),
                        .decision = screen_by_weight(weight), .flops = w.flops};
    r.info = call->routine->can_fail ? check_pivots(call) : 0;
    if (r.info == 0)
        dispatch_screened(&r, &BLOCKING_HOOKS, weight);
    return r.info;
}

static int skip_hook(struct call_context *c)
{
    (void)c;
    return 0;
}

bool would_offload(struct call *call)
{
    static const struct hooks DRY_RUN_HOOKS = {.locate_operands = skip_hook,
                                               .run_step = skip_hook,
                                               .skips_counters = true,
                                               .skips_report = true,
                                               .is_dry_run = true,
                                               .has_host_library = true};
    struct request r = {&DRY_RUN_HOOKS, .call = call};
    /* the dispatch may initialize the devices */
    const struct stopwatch stopwatch = report_start_stopwatch();
    dispatch_request(&r);
    stopwatch_stop(&stopwatch, r.decision == DECISION_OFFLOADED ? TIME_OFFLOADED : TIME_ON_HOST);
    return r.decision == DECISION_OFFLOADED;
}
