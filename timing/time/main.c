/* hyla-time: times Hyla's routines and compares them with other libraries. */
#include "timing/time/timing.h"

#include "testing/common/peers.h"
#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <stdlib.h>
#include <string.h>

static const char USAGE[] = "usage: hyla-time [ROUTINE...] [sustained] [OPTION...]\n"
                            "Prints the median time of each case, and of its peers on the same "
                            "data, and checks the answers.\n"
                            "`sustained` is cuBLAS's DGEMM repeated for 3 s. `chain` is potrf, "
                            "trtri and trmm as one graph.\n";

static const char TIMING_OPTIONS_HELP[] =
    "Other options:\n"
    "  --peers " PEER_NAMES "\n"
    "                       cuda: cuBLAS or cuSOLVER, with and without copies; blocking: a "
    "graph's\n"
    "                       calls one by one; auto: all that take no more than a few seconds\n"
    "  --repeats N          timed calls after the first (3)   --peer-repeats N (the same)\n"
    "  --tiles N,...        cuBLASXt's tile sizes (2048,4096,8192)\n"
    "  --callers N,...      also N threads at once, each on its own operands: their joint rate\n"
    "  --beside N,...       also while another thread keeps running the routine at order N\n"
    "  --csv                CSV instead of the table   --save FILE  CSV beside it\n"
    "  --predict            runs each task graph in simulated time, and computes nothing\n"
    "  --compare            measures, and shows the prediction as a peer\n"
    "The machine that these two imagine is this one, but for:\n"
    "  --profile FILE       the host and GPUs of any machine's `hyla tune`\n"
    "  --cards N,...        N copies of its first GPU   --speeds X,...  GPUs X times as "
    "fast\n"
    "  --link GB/S          to each GPU   --peer-link GB/S  between GPUs (the same); 0 for none\n"
    "  --host-copy GB/S     at which the cores move pageable memory to and from pinned memory\n"
    "With --predict and no routine, Linpack of order --n on ranks that each have that machine:\n"
    "  --grid PxQ,...       the ranks   --layout NB  the block size, as in HPL.dat (1024)\n"
    "  --latency US         of the network (2)   --network GB/S  of each rank's link to it (25)\n";

/* State that is reused between cases, since consecutive cases mostly differ only in Hyla's
   settings. */
struct session {
    struct plan plan;
    struct simulation_options simulation;
    bool mode_given;
    struct problem p;
    bool defined;
    int devices;
    struct row peers[MAX_PEER_ROWS], openblas, uncapped;
    int peer_count; /* -1 until the peers have been timed */
    int64_t cases, failures;
};

static void start_devices(struct session *s, const struct case_spec *choice, bool sustained)
{
    double start = get_monotonic_seconds();
    s->devices = apply_settings(choice);
    print_startup(choice, s->devices, get_monotonic_seconds() - start);
    if (sustained) {
        int64_t order = 0;
        double gflops = measure_sustained_gflops(&order);
        print_sustained_rate(choice, order, gflops);
        s->cases++;
    }
}

/* Repeats only the setup steps that depend on the axis `changed`. */
static void set_up_case(struct session *s, const struct case_spec *choice, enum axis changed)
{
    const char *memory = choice->value[AXIS_MEMORY];
    apply_settings(choice);
    if (changed < AXIS_MEMORY) {
        s->defined = problem_define(&s->p, choice);
        if (s->defined)
            problem_prepare(&s->p);
    }
    if (changed <= AXIS_MEMORY && s->defined) {
        if (s->devices == 0 && needs_device(memory))
            exit_with_error(EXIT_USAGE, "--memory %s needs a device, and none is in use", memory);
        if (needs_device(memory))
            hyla_release();
        if (!problem_stage_operands(&s->p, memory))
            exit_with_error(EXIT_FAILURE, "the operands do not fit in %s memory", memory);
        s->peer_count = -1;
        s->openblas.seconds = 0;
    }
    if (changed < AXIS_DEVICE_MEMORY)
        s->uncapped.seconds = 0;
}

static void report_row(struct session *s, const struct case_spec *choice, const struct row *row,
                       double baseline_seconds)
{
    print_result_row(&s->p, choice, row, baseline_seconds);
    s->failures += row->failure_reason != NULL;
}

static void rename_row(struct row *row, const char *name)
{
    snprintf(row->implementation, sizeof row->implementation, "%s", name);
}

static void time_case(struct session *s, struct case_spec choice)
{
    if (s->p.routine == &CHAIN && !s->mode_given)
        choice.value[AXIS_MODE] = "graph";
    bool graph = strcmp(choice.value[AXIS_MODE], "graph") == 0;
    bool capped = strcmp(choice.value[AXIS_DEVICE_MEMORY], "auto") != 0;
    if (capped)
        hyla_release();

    print_case_heading(&s->p, &choice);
    bool openblas = should_time_openblas(&s->plan, &s->p);
    struct row hyla_row = measure_problem(&s->p, graph ? CALLER_GRAPH : CALLER_BLOCKING,
                                          s->plan.repeats, openblas ? &s->openblas : NULL);
    if (capped)
        hyla_row.peak_bytes = hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES);
    report_row(s, &choice, &hyla_row, 0);
    s->cases++;
    if (s->plan.predicts)
        predict_case(&s->simulation, &s->p, &choice, hyla_row.seconds);
    if (!capped) {
        s->uncapped = hyla_row;
        rename_row(&s->uncapped, "Hyla uncapped");
    } else if (s->uncapped.seconds > 0) {
        report_row(s, &choice, &s->uncapped, hyla_row.seconds);
    }
    if (graph && (list_has(&s->plan.peers, "auto") || list_has(&s->plan.peers, "blocking"))) {
        struct row blocking = measure_problem(&s->p, CALLER_BLOCKING, s->plan.repeats, NULL);
        rename_row(&blocking, "Hyla one by one");
        report_row(s, &choice, &blocking, hyla_row.seconds);
    }
    for (int i = 0; i < s->plan.callers.count; i++) {
        const int64_t callers = parse_integer("callers", s->plan.callers.values[i], 1);
        const struct row row =
            measure_callers(&s->p, &choice, callers, s->plan.repeats, hyla_row.seconds);
        report_row(s, &choice, &row, hyla_row.seconds);
    }
    for (int i = 0; i < s->plan.background_orders.count; i++) {
        const struct row row =
            measure_under_load(&choice, s->plan.background_orders.values[i], s->plan.repeats);
        report_row(s, &choice, &row, hyla_row.seconds);
    }

    if (openblas && s->openblas.seconds == 0)
        s->openblas = measure_problem(&s->p, CALLER_OPENBLAS, s->plan.peer_repeats, NULL);
    if (openblas)
        report_row(s, &choice, &s->openblas, hyla_row.seconds);
    if (s->peer_count < 0)
        s->peer_count = measure_peers(&s->plan, &s->p, s->peers);
    for (int i = 0; i < s->peer_count; i++)
        report_row(s, &choice, &s->peers[i], hyla_row.seconds);
}

/* With --profile, the devices are simulated and none is opened. */
static void run_prediction(struct session *s, struct case_spec choice)
{
    if (s->simulation.profile)
        choice.value[AXIS_DEVICES] = "none";
    apply_settings(&choice);
    if (!problem_define(&s->p, &choice))
        return;
    choice.value[AXIS_DEVICES] = s->simulation.profile ? "auto" : choice.value[AXIS_DEVICES];
    print_case_heading(&s->p, &choice);
    s->cases += predict_case(&s->simulation, &s->p, &choice, 0);
}

/* Removes "sustained" from `routines`. Returns whether it was present. */
static bool remove_sustained(struct list *routines)
{
    int original_count = routines->count;
    routines->count = 0;
    for (int i = 0; i < original_count; i++)
        if (strcmp(routines->values[i], "sustained") == 0)
            free(routines->values[i]);
        else
            routines->values[routines->count++] = routines->values[i];
    return routines->count < original_count;
}

static void run_cases(struct session *s, struct options *options, bool csv, const char *save)
{
    bool sustained = remove_sustained(&options->axes[AXIS_ROUTINE]);
    bool only_sustained = sustained && options->axes[AXIS_ROUTINE].count == 0;
    s->mode_given = options->given[AXIS_MODE];
    options_set_defaults(options, "--routine getrf,potrf,geqrf,gemm --n 2000");
    options_complete(options);
    expand_routines(options);
    output_open(csv, save);

    struct case_iterator cases;
    start_cases(&cases, options);
    if (!s->plan.measures && sustained)
        exit_with_error(EXIT_USAGE, "`sustained` cannot be predicted");
    if (!s->plan.measures)
        print_simulation_header();
    do {
        if (!s->plan.measures) {
            run_prediction(s, cases.case_spec);
            continue;
        }
        if (cases.changed_axis <= AXIS_MEMORY)
            problem_unstage_operands(&s->p);
        if (cases.changed_axis < AXIS_ROUTINE)
            start_devices(s, &cases.case_spec, sustained);
        if (only_sustained)
            continue;
        set_up_case(s, &cases.case_spec, cases.changed_axis);
        if (s->defined)
            time_case(s, cases.case_spec);
    } while (advance_case(&cases));
    problem_unstage_operands(&s->p);
    free_pinned_operands();
    output_close();
}

static void run_on_grids(struct session *s, struct options *options, bool csv, const char *save)
{
    if (s->plan.measures || options->axes[AXIS_ROUTINE].count > 0 || !options->given[AXIS_N])
        exit_with_error(EXIT_USAGE,
                        "--grid needs --predict and --n, and no routine: it is for Linpack");
    options_complete(options);
    output_open(csv, save);
    print_simulation_header();
    s->cases += predict_grids(&s->simulation, &options->axes[AXIS_N], &options->axes[AXIS_NB]);
    output_close();
}

static void read_counts(struct list *list, const char *option, const char *text)
{
    if (text)
        list_extend(list, option, text);
    for (int i = 0; i < list->count; i++)
        parse_integer(option, list->values[i], 1);
}

int main(int argc, char **argv)
{
    const char *peers = "auto", *repeats = "3", *peer_repeats = NULL, *tiles = "2048,4096,8192",
               *save = NULL, *callers = NULL, *background_orders = NULL;
    bool csv = false, help = false, predict = false, compare = false;
    struct session s = {0};
    const struct extra_option extras[] = {{"peers", &peers, NULL},
                                          {"repeats", &repeats, NULL},
                                          {"peer-repeats", &peer_repeats, NULL},
                                          {"tiles", &tiles, NULL},
                                          {"callers", &callers, NULL},
                                          {"beside", &background_orders, NULL},
                                          {"save", &save, NULL},
                                          {"predict", NULL, &predict},
                                          {"compare", NULL, &compare},
                                          {"profile", &s.simulation.profile, NULL},
                                          {"cards", &s.simulation.gpus, NULL},
                                          {"speeds", &s.simulation.speeds, NULL},
                                          {"link", &s.simulation.link, NULL},
                                          {"peer-link", &s.simulation.peer_link, NULL},
                                          {"host-copy", &s.simulation.host_copy, NULL},
                                          {"grid", &s.simulation.grids, NULL},
                                          {"layout", &s.simulation.layout, NULL},
                                          {"latency", &s.simulation.latency, NULL},
                                          {"network", &s.simulation.network, NULL},
                                          {"csv", NULL, &csv},
                                          {"help", NULL, &help},
                                          {NULL, NULL, NULL}};
    struct options options;
    options_parse(&options, argc, argv, extras);

    s.plan.predicts = predict || compare;
    s.plan.measures = !predict || compare;
    if (!s.plan.predicts &&
        memcmp(&s.simulation, &(struct simulation_options){0}, sizeof s.simulation) != 0)
        exit_with_error(EXIT_USAGE, "an imagined machine needs --predict or --compare");
    if (!s.simulation.grids &&
        (s.simulation.layout || s.simulation.latency || s.simulation.network))
        exit_with_error(EXIT_USAGE, "--layout, --latency and --network need --grid");
    s.plan.repeats = parse_integer("repeats", repeats, 1);
    s.plan.peer_repeats = parse_integer("peer-repeats", peer_repeats ? peer_repeats : repeats, 1);
    list_extend(&s.plan.peers, "peers", peers);
    for (int i = 0; i < s.plan.peers.count; i++)
        parse_choice("peers", s.plan.peers.values[i], PEER_NAMES);
    read_counts(&s.plan.tiles, "tiles", tiles);
    read_counts(&s.plan.callers, "callers", callers);
    read_counts(&s.plan.background_orders, "beside", background_orders);
    if (!s.plan.measures && (callers || background_orders))
        exit_with_error(EXIT_USAGE, "--callers and --beside cannot be predicted");

    if (help) {
        fputs(USAGE, stdout);
        print_routine_names();
        printf("%s%s", OPTIONS_HELP, TIMING_OPTIONS_HELP);
    } else {
        (s.simulation.grids ? run_on_grids : run_cases)(&s, &options, csv, save);
    }
    options_free(&options);
    list_free(&s.plan.peers);
    list_free(&s.plan.tiles);
    list_free(&s.plan.callers);
    list_free(&s.plan.background_orders);
    if (!help && s.cases == 0)
        exit_with_error(EXIT_USAGE, "no routine named has a case with these options");
    return s.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
