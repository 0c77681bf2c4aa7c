/* Result rows that hyla_predict simulates. */
#include "timing/time/timing.h"

#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_GPUS = 32 };

static double parse_option_number(const char *option, const char *text, bool may_be_zero)
{
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !(number > 0 || (may_be_zero && number == 0)))
        exit_with_error(EXIT_USAGE, "--%s takes a positive number, not '%s'", option, text);
    return number;
}

static void require_prediction(int info, const struct hyla_prediction *x)
{
    if (info != 0)
        exit_with_error(*x->problem ? EXIT_USAGE : EXIT_FAILURE, "no prediction: %s",
                        *x->problem ? x->problem : hyla_strerror(info));
}

static int call_routine(void *problem)
{
    const struct problem *p = problem;
    return p->routine->call_hyla(p);
}

/* The operands get address space but no memory. Each is a square matrix of the problem's largest
   dimension. */
static struct row predict_row(const struct hyla_scenario *scenario, struct problem p)
{
    const int64_t max_dimension = max_i64(max_i64(max_i64(p.m, p.n), max_i64(p.k, p.nrhs)), 1);
    const double operand_bytes =
        (double)max_dimension * (double)max_dimension * (double)get_type_bytes(p.type);
    const size_t bytes = (size_t)fmin(operand_bytes, 1e13);
    char *mapping = mmap(NULL, OPERAND_COUNT * bytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED || operand_bytes > (double)bytes)
        exit_with_error(EXIT_FAILURE, "no addresses for operands of %.3g GB", 1e-9 * operand_bytes);
    for (int i = 0; i < OPERAND_COUNT; i++)
        p.operands[i] = (struct operand){.data = mapping + i * bytes, .ld = max_dimension};

    struct hyla_prediction x;
    const int info = hyla_predict(scenario, call_routine, &p, &x);
    munmap(mapping, OPERAND_COUNT * bytes);
    if (info == HYLA_ERROR_BUSY)
        return (struct row){"Prediction", NAN, .residual = NAN, .note = "depends on the numbers"};
    require_prediction(info, &x);
    struct row row = {"Prediction",
                      x.seconds,
                      .residual = NAN,
                      .is_hyla = true,
                      .offloaded = x.offloaded > 0,
                      .simulated = true,
                      .block_width = x.block_width,
                      .uploaded = x.uploaded_bytes,
                      .downloaded = x.downloaded_bytes};
    if (scenario->devices > 0)
        snprintf(row.implementation, sizeof row.implementation, "%d card%s", scenario->devices,
                 scenario->devices > 1 ? "s" : "");
    if (row.offloaded && (x.host_flops > 0 || x.devices < scenario->devices))
        snprintf(row.note, sizeof row.note, "uses %d%s", (int)x.devices,
                 x.host_flops > 0 ? " and the host" : "");
    return row;
}

/* The scenario that the options describe, with the values of --cards or --speeds. */
struct scenarios {
    struct hyla_scenario scenario;
    struct list values;
    double speeds[MAX_GPUS];
    int count;
};

static void read_scenarios(const struct simulation_options *x, enum hyla_memory memory,
                           struct scenarios *scenarios)
{
    if (x->gpus && x->speeds)
        exit_with_error(EXIT_USAGE, "--speeds gives the number of GPUs, so --cards cannot");
    *scenarios = (struct scenarios){
        .scenario = {
            x->profile, .link_gbs = x->link ? parse_option_number("link", x->link, false) : 0,
            .host_gbs = x->host_copy ? parse_option_number("host-copy", x->host_copy, false) : 0,
            .memory = memory}};
    if (x->peer_link &&
        (scenarios->scenario.peer_gbs = parse_option_number("peer-link", x->peer_link, true)) == 0)
        scenarios->scenario.peer_gbs = -1;
    if (x->gpus || x->speeds)
        list_extend(&scenarios->values, x->gpus ? "cards" : "speeds",
                    x->gpus ? x->gpus : x->speeds);
    for (int i = 0; x->speeds && i < scenarios->values.count && i < MAX_GPUS; i++)
        scenarios->speeds[i] = parse_option_number("speeds", scenarios->values.values[i], false);
    scenarios->scenario.speeds = x->speeds ? scenarios->speeds : NULL;
    scenarios->count = x->gpus ? scenarios->values.count : 1;
}

static const struct hyla_scenario *select_scenario(struct scenarios *scenarios, int i)
{
    const bool has_gpu_counts = scenarios->values.count > 0 && !scenarios->scenario.speeds;
    scenarios->scenario.devices =
        (int)min_i64(has_gpu_counts ? parse_integer("cards", scenarios->values.values[i], 1)
                                    : scenarios->values.count,
                     INT32_MAX);
    return &scenarios->scenario;
}

int predict_case(const struct simulation_options *x, const struct problem *p,
                 const struct case_spec *choice, double measured_seconds)
{
    const int64_t memory = find_word_index("host,pinned,device", choice->value[AXIS_MEMORY]);
    if (memory < 0 || strcmp(choice->value[AXIS_MODE], "graph") == 0)
        exit_with_error(EXIT_USAGE,
                        "only blocking calls on host, pinned or device memory can be predicted");
    struct scenarios scenarios;
    read_scenarios(x, (enum hyla_memory)memory, &scenarios);
    for (int i = 0; i < scenarios.count; i++) {
        const struct row row = predict_row(select_scenario(&scenarios, i), *p);
        print_result_row(p, choice, &row, measured_seconds);
    }
    list_free(&scenarios.values);
    return scenarios.count;
}

static int simulate_linpack(void *grid)
{
    return hyla_predict_linpack(grid);
}

static void predict_on_grid(const struct hyla_scenario *scenario, struct hyla_grid grid)
{
    struct hyla_prediction x;
    require_prediction(hyla_predict(scenario, simulate_linpack, &grid, &x), &x);
    struct row row = {
        .seconds = x.seconds, .residual = NAN, .simulated = true, .block_width = x.block_width};
    const int gpu_count = grid.rows * grid.columns * (int)x.devices;
    snprintf(row.implementation, sizeof row.implementation, "%d x %d, %d card%s", grid.rows,
             grid.columns, gpu_count, gpu_count > 1 ? "s" : "");
    print_linpack_prediction(&grid, &row);
}

static void read_shape(const char *text, struct hyla_grid *grid)
{
    char *rows = strdup(text), *columns = rows ? strpbrk(rows, "xX") : NULL;
    if (!columns)
        exit_with_error(EXIT_USAGE, "--grid takes rows and columns, as in 2x4, not '%s'", text);
    *columns++ = '\0';
    grid->rows = (int)min_i64(parse_integer("grid", rows, 1), INT32_MAX);
    grid->columns = (int)min_i64(parse_integer("grid", columns, 1), INT32_MAX);
    free(rows);
}

int predict_grids(const struct simulation_options *x, const struct list *orders,
                  const struct list *widths)
{
    struct hyla_grid grid = {
        .nb = x->layout ? parse_integer("layout", x->layout, 1) : 1024,
        .latency_us = x->latency ? parse_option_number("latency", x->latency, true) : 2,
        .network_gbs = x->network ? parse_option_number("network", x->network, false) : 25};
    struct list shapes = {0};
    struct scenarios scenarios;
    list_extend(&shapes, "grid", x->grids);
    read_scenarios(x, HYLA_MEMORY_HOST, &scenarios);
    const int rows_per_size = shapes.count * scenarios.count,
              rows = orders->count * widths->count * rows_per_size;
    for (int i = 0; i < rows; i++) {
        hyla_set("HYLA_NB", widths->values[i / rows_per_size % widths->count]);
        grid.n = parse_integer("n", orders->values[i / rows_per_size / widths->count], 1);
        read_shape(shapes.values[i % rows_per_size / scenarios.count], &grid);
        predict_on_grid(select_scenario(&scenarios, i % scenarios.count), grid);
    }
    list_free(&shapes);
    list_free(&scenarios.values);
    return rows;
}
