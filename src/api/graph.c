/* The public graph interface. */
#include "src/api/graph.h"

#include "dag/device.h"
#include "dag/runtime.h"
#include "kernels/base/active_calls.h"
#include "kernels/base/caller.h"
#include "kernels/base/list.h"
#include "kernels/base/process_handlers.h"
#include "src/api/ranges.h"
#include "src/api/route.h"
#include "src/machine/drain.h"
#include "src/machine/host_library.h"

#include <ctype.h>
#include <hyla.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct pending_work {
    const char *name;
    double weight;
};

struct hyla_graph {
    struct graph *graph;
    pthread_mutex_t mutex; /* excludes the thread that drains devices */
    struct machine machine;
    struct call last_call; /* the call of step `last_step` */
    int64_t last_step;
    pid_t process;             /* a forked child has none of the threads that run its jobs */
    void *operand_ranges;      /* the address ranges of all its steps' matrices */
    bool on_stream, is_listed; /* is_listed: the stream's device is in HYLA_DEVICES */
    bool has_offloaded;
    /* For the report: the weight of each routine that was recorded before the latest or the next
       wait. */
    LIST(struct pending_work) pending;
    bool has_waited;
    void *stream;
    uint64_t serial;
    hyla_graph *next;
};

_Thread_local struct recording recording;

static pthread_mutex_t open_graphs_lock = PTHREAD_MUTEX_INITIALIZER;
static hyla_graph *open_graphs;

static void lock_open_graphs(void)
{
    pthread_mutex_lock(&open_graphs_lock);
}

static void unlock_open_graphs(void)
{
    pthread_mutex_unlock(&open_graphs_lock);
}

/* A graph stays in open_graphs while its mutex is held. */
static void drain_open_graphs(void)
{
    lock_open_graphs();
    for (hyla_graph *graph = open_graphs; graph; graph = graph->next) {
        if (pthread_mutex_trylock(&graph->mutex) != 0)
            continue;
        unlock_open_graphs();
        graph_drain_devices(graph->graph, false);
        lock_open_graphs();
        pthread_mutex_unlock(&graph->mutex);
    }
    unlock_open_graphs();
}

__attribute__((constructor(101))) static void register_handlers(void)
{
    static const struct process_handlers HANDLERS = {.lock = &open_graphs_lock};
    register_process_handlers(MODULE_GRAPHS, &HANDLERS);
    register_drain_handler(drain_open_graphs);
}

static void lock_graph(hyla_graph *graph)
{
    begin_active_call();
    pthread_mutex_lock(&graph->mutex);
    graph_drain_devices(graph->graph, true);
}

static void unlock_graph(hyla_graph *graph)
{
    pthread_mutex_unlock(&graph->mutex);
    end_active_call();
}

/* Returns the list link that points to `graph`, or to NULL if `graph` is not open. Requires
   open_graphs_lock. */
static hyla_graph **find_graph_link(const hyla_graph *graph)
{
    hyla_graph **link = &open_graphs;
    while (*link && *link != graph)
        link = &(*link)->next;
    return link;
}

/* Returns 0 if `graph` is not open. A later graph may reuse the address of a closed one, but not
   its serial number. */
static uint64_t get_graph_serial(const hyla_graph *graph)
{
    lock_open_graphs();
    const uint64_t serial = *find_graph_link(graph) ? graph->serial : 0;
    unlock_open_graphs();
    return serial;
}

static hyla_graph *open_graph(bool on_stream, void *stream)
{
    static uint64_t opened_count;
    hyla_graph *graph = is_inside_job() ? NULL : malloc(sizeof *graph);
    if (!graph)
        return NULL;
    struct settings settings;
    begin_active_call();
    settings_read(&settings);
    *graph = (struct hyla_graph){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                 .last_step = -2,
                                 .process = getpid(),
                                 .on_stream = on_stream,
                                 .stream = stream};
    machine_enter(&settings.devices, &graph->machine);
    const struct caller caller = caller_save_state();
    if (!on_stream || machine_filter_by_stream(&graph->machine, stream, &graph->is_listed))
        graph->graph =
            machine_open_graph(&graph->machine, &settings, on_stream ? &graph->stream : NULL);
    caller_restore_state(&caller);
    if (graph->graph) {
        lock_open_graphs();
        graph->serial = ++opened_count;
        graph->next = open_graphs;
        open_graphs = graph;
        unlock_open_graphs();
    } else {
        machine_leave();
        free(graph);
        graph = NULL;
    }
    end_active_call();
    return graph;
}

hyla_graph *hyla_graph_open(void)
{
    return open_graph(false, NULL);
}

hyla_graph *hyla_graph_open_on(void *stream)
{
    return open_graph(true, stream);
}

static hyla_graph *refresh_recording_graph(void)
{
    if (recording.graph && get_graph_serial(recording.graph) != recording.serial)
        recording.graph = NULL;
    return recording.graph;
}

hyla_graph *get_recording_graph(void)
{
    return recording.graph && !is_inside_job() ? refresh_recording_graph() : NULL;
}

hyla_graph *hyla_graph_record(hyla_graph *graph)
{
    hyla_graph *previous = refresh_recording_graph();
    const uint64_t serial = graph ? get_graph_serial(graph) : 0;
    recording = (struct recording){serial ? graph : NULL, serial};
    return previous;
}

static int check_graph_usable(const hyla_graph *graph)
{
    if (!graph)
        return -1;
    if (graph->process != getpid())
        return HYLA_ERROR_RUNTIME;
    return is_inside_job() ? HYLA_ERROR_BUSY : 0;
}

int check_can_add_step(const hyla_graph *graph)
{
    const int error = check_graph_usable(graph);
    if (error || !graph->on_stream)
        return error;
    return graph->machine.devices[0]->backend->get_stream_gpu(graph->stream) < 0 ? HYLA_ERROR_BUSY
                                                                                 : 0;
}

static bool is_inverting_last_factor(const hyla_graph *graph, const struct call *call)
{
    const struct call *last = &graph->last_call;
    const struct block *A = call->blocks, *factor = last->blocks;
    return graph->last_step == graph_get_step_count(graph->graph) - 1 &&
           last->routine->ensures_nonsingular && call->routine->is_inversion &&
           call->type == last->type && A->buffer == factor->buffer && A->ld == factor->ld &&
           A->rows == factor->rows && call->uplo == last->uplo;
}

static int bind_to_stream_device(const hyla_graph *graph, struct argument *argument)
{
    struct device *stream_device = graph->machine.devices[0];
    if (argument->device && (argument->device->backend != stream_device->backend ||
                             argument->device->gpu_index != stream_device->gpu_index))
        return HYLA_ERROR_NO_DEVICE;
    argument->device = argument->device ? stream_device : NULL;
    return 0;
}

/* The program's kernels may still be using a matrix that the graph does not own yet. */
static int register_operand(hyla_graph *graph, struct argument *argument)
{
    const struct block block = argument->block;
    if (!has_elements(&block) || !block.buffer || graph_owns_matrix(graph->graph, block))
        return 0;
    if (graph->machine.count > 0 && is_exclusive_memory(block.buffer))
        return HYLA_ERROR_NO_DEVICE;
    if (!graph->on_stream && get_pointer_attributes(block.buffer).shared)
        synchronize_all_gpus();
    if (!ranges_add(&graph->operand_ranges, block))
        return HYLA_ERROR_NO_MEMORY;
    return graph->on_stream ? bind_to_stream_device(graph, argument) : 0;
}

struct recorded_request {
    struct request request;
    hyla_graph *graph;
};

static hyla_graph *get_request_graph(const struct call_context *c)
{
    return ((const struct recorded_request *)c->request)->graph;
}

static void provide_graph_machine(struct call_context *c)
{
    c->machine = get_request_graph(c)->machine;
    c->graph = get_request_graph(c)->graph;
    c->is_recording = true;
}

static int register_operands(struct call_context *c)
{
    int error = step_locate_operands(&c->step);
    for (int i = 0; i < MAX_ARGUMENTS && !error; i++)
        error = register_operand(get_request_graph(c), &c->step.arguments[i]);
    if (get_request_graph(c)->on_stream && !get_request_graph(c)->is_listed &&
        !step_needs_device(&c->step))
        c->machine.count = 0;
    return error;
}

static void add_pending_work(hyla_graph *graph, const char *name, double weight)
{
    graph->pending.count = graph->has_waited ? 0 : graph->pending.count;
    graph->has_waited = false;
    for (int64_t i = 0; i < graph->pending.count; i++) {
        if (graph->pending.items[i].name == name) {
            graph->pending.items[i].weight += weight;
            return;
        }
    }
    (void)LIST_ADD(graph->pending, (struct pending_work){name, weight});
}

static int add_step(struct call_context *c)
{
    hyla_graph *graph = get_request_graph(c);
    if (c->request->stopwatch.start_time > 0)
        add_pending_work(graph, c->request->call->name, 1 + get_workload_weight(&c->workload));
    graph->last_call = *c->request->call;
    graph->last_step = graph_get_step_count(c->graph);
    graph_add_step(c->graph, &c->step);
    return 0;
}

static int add_device_step(struct call_context *c)
{
    struct call *call = c->request->call;
    c->step.is_speculative = call->is_speculative =
        is_inverting_last_factor(get_request_graph(c), call);
    step_check_pivots(&c->step);
    get_request_graph(c)->has_offloaded = true;
    return add_step(c);
}

static int add_host_step(struct call_context *c)
{
    step_assign_to_host(&c->step);
    return add_step(c);
}

int record_call(hyla_graph *graph, struct call *call)
{
    static const struct hooks RECORDING_HOOKS = {provide_graph_machine, register_operands,
                                                 .run_step = add_device_step,
                                                 .decline_offload = add_host_step};
    const int error = check_can_add_step(graph);
    if (error)
        return error;
    if (call->routine->adapt_to_recording)
        call->routine->adapt_to_recording(call);
    struct recorded_request recorded = {{&RECORDING_HOOKS, .call = call}, graph};
    lock_graph(graph);
    dispatch_request(&recorded.request);
    unlock_graph(graph);
    return recorded.request.info;
}

int add_custom_step(hyla_graph *graph, struct step *step)
{
    if (!host_open())
        return HYLA_ERROR_NO_HOST_BLAS;
    lock_graph(graph);
    int error = step_locate_operands(step);
    for (int i = 0; i < MAX_ARGUMENTS && !error; i++)
        error = register_operand(graph, &step->arguments[i]);
    if (!error)
        graph_add_step(graph->graph, step);
    unlock_graph(graph);
    return error;
}

bool convert_matrix_to_block(struct hyla_matrix matrix, struct block *block)
{
    static const char type_codes[] = {
        [TYPE_S] = 's', [TYPE_D] = 'd', [TYPE_C] = 'c', [TYPE_Z] = 'z', [TYPE_INT] = 'i'};
    for (enum type type = TYPE_S; type <= TYPE_INT; type++) {
        if (type_codes[type] != tolower((unsigned char)matrix.type))
            continue;
        *block = make_block(type, matrix.a, matrix.m, matrix.n, matrix.lda);
        return matrix.m >= 0 && matrix.n >= 0 && matrix.lda >= max64(matrix.m, 1) &&
               (matrix.a || matrix.m == 0 || matrix.n == 0);
    }
    return false;
}

int64_t hyla_graph_steps(const hyla_graph *graph)
{
    return graph ? graph_get_step_count(graph->graph) : -1;
}

/* A recorded call returns immediately, and its time is spent in the function that waits for it. The
   report divides that time among the calls in proportion to their weights. */
static struct stopwatch begin_timed_wait(hyla_graph *graph)
{
    lock_graph(graph);
    return report_start_stopwatch();
}

static void end_timed_wait(hyla_graph *graph, const struct stopwatch *stopwatch)
{
    const double seconds =
        stopwatch_stop(stopwatch, graph->has_offloaded ? TIME_OFFLOADED : TIME_ON_HOST);
    const struct pending_work *pending = graph->pending.items;
    double total_weight = 0;
    for (int64_t i = 0; i < graph->pending.count; i++)
        total_weight += pending[i].weight;
    for (int64_t i = 0; i < graph->pending.count; i++)
        report_add_seconds(pending[i].name, seconds * pending[i].weight / total_weight);
    graph->has_waited = true;
    unlock_graph(graph);
}

int hyla_graph_wait(hyla_graph *graph)
{
    if (check_graph_usable(graph))
        return check_graph_usable(graph);
    const struct stopwatch stopwatch = begin_timed_wait(graph);
    const int info = graph_wait(graph->graph);
    end_timed_wait(graph, &stopwatch);
    return info;
}

int hyla_graph_info(const hyla_graph *graph, int64_t step)
{
    if (!graph)
        return -1;
    return step < 0 || step >= graph_get_step_count(graph->graph)
               ? -2
               : graph_get_info(graph->graph, step);
}

static int release_matrix(hyla_graph *graph, struct hyla_matrix matrix, enum release_mode mode)
{
    struct block block;
    if (check_graph_usable(graph))
        return check_graph_usable(graph);
    if (!convert_matrix_to_block(matrix, &block))
        return -2;
    const struct stopwatch stopwatch = begin_timed_wait(graph);
    const int info = graph_release_matrix(graph->graph, block, mode);
    end_timed_wait(graph, &stopwatch);
    const bool is_unknown =
        has_elements(&block) && !ranges_overlap_block(&graph->operand_ranges, block);
    return info == 0 && is_unknown && mode != RELEASE_MODE_DISCARD ? -2 : info;
}

int hyla_graph_fetch(hyla_graph *graph, struct hyla_matrix matrix)
{
    return release_matrix(graph, matrix, RELEASE_MODE_FETCH);
}

int hyla_graph_release(hyla_graph *graph, struct hyla_matrix matrix)
{
    return release_matrix(graph, matrix, RELEASE_MODE_WRITE_BACK);
}

int hyla_graph_discard(hyla_graph *graph, struct hyla_matrix matrix)
{
    return release_matrix(graph, matrix, RELEASE_MODE_DISCARD);
}

int hyla_graph_close(hyla_graph *graph)
{
    if (check_graph_usable(graph))
        return check_graph_usable(graph);
    const struct stopwatch stopwatch = begin_timed_wait(graph);
    lock_open_graphs();
    *find_graph_link(graph) = graph->next;
    unlock_open_graphs();
    graph_release_all(graph->graph);
    const int info = graph_wait(graph->graph);
    graph_free(graph->graph);
    machine_leave();
    ranges_free(graph->operand_ranges);
    end_timed_wait(graph, &stopwatch);
    LIST_FREE(graph->pending);
    free(graph);
    return info;
}
