#include "src/plan/search.h"

#include "dag/block_columns.h"
#include "src/plan/emulation.h"

#include <math.h>

int64_t get_width_for_budget(const struct workload *work, int64_t budget)
{
    int64_t rows = max64(get_result_block(work).rows, 1);
    if (work->phases->tiled)
        rows =
            min64(rows, (int64_t)sqrt((double)budget / (double)get_element_size(work->type)) + 1);
    return budget / MIN_BUDGET_COLUMNS / (rows * get_element_size(work->type));
}

double get_budget_for_width(const struct workload *work, int64_t width)
{
    const double rows = (double)max64(get_result_block(work).rows, 1);
    return MIN_BUDGET_COLUMNS * (double)width * rows * (double)get_element_size(work->type);
}

/* Each of a device's queues for kernels has its own scratch: 3 times tuning->scratch in all. */
double get_workspace_bytes(const struct workload *work, const struct tuning *tuning)
{
    const int64_t width =
        tuning->needs_workspace ? min64(tuning->width, get_result_block(work).cols) : 0;
    return get_budget_for_width(work, width) + 3 * (double)tuning->scratch_bytes;
}

int64_t get_max_useful_budget(const struct workload *work, const struct tuning *tuning)
{
    const int64_t width =
        tuning->needs_workspace ? min64(tuning->width, get_result_block(work).cols) : 0;
    const double block_columns = get_budget_for_width(work, max64(width, MAX_BLOCK_WIDTH));
    const double matrices = 2 * fmax(work->footprint, work->upload_bytes + work->download_bytes);
    return (int64_t)fmin(block_columns + matrices + 8 * (double)tuning->scratch_bytes,
                         (double)UNBOUNDED);
}

static int64_t clamp_to_power_of_two(int64_t min_size, int64_t requested, int64_t max_size)
{
    int64_t size = min_size;
    while (2 * size <= min64(requested, max_size))
        size *= 2;
    return size;
}

static void evaluate_plan(struct search *search, struct plan plan)
{
    plan.width = min64(plan.width, search->max_width);
    plan.min_width = min64(plan.min_width, search->max_width);
    plan.depth = min64(plan.depth, search->max_width);
    const double seconds = estimate_offloaded_seconds(search->work, &search->resources, &plan);
    if (search->best.device_count == 0 || seconds < search->seconds) {
        search->best = plan;
        search->seconds = seconds;
    }
}

int64_t get_transfer_width(struct block C)
{
    return (16 << 20) / get_element_size(C.type) / max64(C.rows, 1);
}

/* A GPU factors an FP64 Cholesky block of up to twice MAX_BLOCK_WIDTH in one kernel. That is faster
   for a resident matrix that consists of one or two nearly full blocks of that order. */
static int64_t get_panel_width_limit(const struct workload *work, struct plan plan)
{
    const int64_t double_width = INT64_C(2) * MAX_BLOCK_WIDTH, n = get_result_block(work).rows;
    const bool cholesky =
        is_workload_kind(work, PHASE_PANELS) && work->phases->family == FAMILY_POTRF;
    const bool fits = n <= 2 * double_width && (n - 1) % double_width >= double_width * 3 / 4;
    return cholesky && fits && work->type == TYPE_D && plan.resident && !plan.cpu_panels
               ? double_width
               : MAX_BLOCK_WIDTH;
}

/* Block columns taper only if panels leave a resource idle, which never happens to a single device
   that factors its own panels. The model omits two effects. Narrow CPU panels suffer most from
   sharing the cores with transfers: getrf at n=16384 takes 720, 640 and 440 ms with 128, 256 and
   512 columns. And a remote device's updates are sent before they can merge at launch: with the
   matrix on a remote GPU, that getrf takes 178 ms with 256 columns. */
static void try_panel_widths(struct search *search, struct plan plan)
{
    const struct block A = get_result_block(search->work);
    const int taper = plan.cpu_panels || plan.device_count > 1 ? 4 : 1;
    const int64_t min_width = plan.cpu_panels ? INT64_C(2) * MIN_BLOCK_WIDTH : MIN_BLOCK_WIDTH;
    const bool is_remote = search->resources.devices[plan.device_count - 1].host;
    plan.width = plan.cpu_panels ? clamp_to_power_of_two(min_width, A.rows / 32, 512)
                 : is_remote
                     ? clamp_to_power_of_two(min_width, min64(A.rows, A.cols) / 16, MAX_BLOCK_WIDTH)
                     : min_width;
    for (; plan.width <= get_panel_width_limit(search->work, plan); plan.width *= 2) {
        plan.depth = plan.width;
        for (plan.min_width = plan.width; plan.min_width >= max64(plan.width / taper, min_width);
             plan.min_width /= 2)
            evaluate_plan(search, plan);
        if (plan.width >= min64(A.rows, A.cols))
            break;
    }
}

static void try_product_widths(struct search *search, struct plan plan)
{
    const struct block C = get_result_block(search->work);
    const int64_t transfer_width = get_transfer_width(C);
    const int64_t min_width =
        plan.device_count + plan.uses_host > 1 ? transfer_width / 4 : transfer_width;
    if (plan.resident) {
        plan.width = plan.min_width = plan.depth = INT32_MAX;
        evaluate_plan(search, plan);
        return;
    }
    plan.depth = clamp_to_power_of_two(MAX_BLOCK_WIDTH, transfer_width, UNBOUNDED);
    plan.width = clamp_to_power_of_two(MIN_BLOCK_WIDTH, min_width, UNBOUNDED);
    for (const int64_t max_width = max64(plan.width, MAX_BLOCK_WIDTH); plan.width <= max_width;
         plan.width *= 2) {
        plan.min_width = min64(plan.width, MAX_BLOCK_WIDTH);
        evaluate_plan(search, plan);
    }
}

static void try_solve_widths(struct search *search, struct plan plan)
{
    const struct block B = get_result_block(search->work);
    for (plan.depth = INT64_C(2) * MIN_BLOCK_WIDTH; plan.depth <= MAX_BLOCK_WIDTH;
         plan.depth *= 2) {
        plan.width = plan.min_width =
            clamp_to_power_of_two(plan.depth, get_transfer_width(B), UNBOUNDED);
        evaluate_plan(search, plan);
    }
}

/* From host memory, block columns are just wide enough for efficient transfers. */
static void try_pass_widths(struct search *search, struct plan plan)
{
    const int64_t transfer_width = get_transfer_width(get_result_block(search->work));
    plan.width = plan.min_width = plan.depth =
        plan.resident ? INT32_MAX
                      : clamp_to_power_of_two(MAX_BLOCK_WIDTH, transfer_width, UNBOUNDED);
    evaluate_plan(search, plan);
}

static void try_widths(struct search *search, struct plan plan)
{
    const struct workload *work = search->work;
    plan.width = plan.min_width = plan.depth = min64(search->settings->nb, INT32_MAX);
    if (plan.width > 0)
        evaluate_plan(search, plan);
    else
        (is_workload_kind(work, PHASE_PRODUCT) ? try_product_widths
         : is_workload_kind(work, PHASE_PASS)  ? try_pass_widths
         : has_panels(work)                    ? try_panel_widths
                                               : try_solve_widths)(search, plan);
}

/* Tries panels on the device and on the CPU. emu prefers device panels: it computes on the CPU
   anyway, and exists to test the device path. For a short call on a resident matrix, the search
   would take longer than CPU panels could save. */
static void try_panel_placements(struct search *search, struct plan plan)
{
    const struct resource *gpu = search->resources.devices;
    const enum panel setting = search->settings->panel;
    const bool panels = has_panels(search->work);
    if (!panels || (gpu->has_panels && setting != PANEL_CPU))
        try_widths(search, plan);
    plan.cpu_panels = true;
    const bool may_be_faster = !gpu->is_emu && !(plan.resident && search->seconds < 0.01);
    if (panels &&
        (!gpu->has_panels || setting == PANEL_CPU || (setting == PANEL_AUTO && may_be_faster)))
        try_widths(search, plan);
}

/* A slower extra resource gets its inputs late, and its last block column may finish long after the
   others, which the model omits. So it is used only if the estimated speedup reaches
   MODEL_MARGIN. */
static void try_extra_resources(struct search *search, struct plan plan, int max_device_count)
{
    const struct plan previous_best = search->best;
    const double seconds = search->seconds;
    for (; plan.device_count <= max_device_count; plan.device_count++)
        try_panel_placements(search, plan);
    if (previous_best.device_count > 0 && search->seconds * MODEL_MARGIN > seconds) {
        search->best = previous_best;
        search->seconds = seconds;
    }
}

static void choose_resources(struct search *search)
{
    for (int first = 0, end; first < search->resources.device_count; first = end) {
        end = find_speed_class_end(&search->resources, first, search->work->type);
        try_extra_resources(search, (struct plan){.device_count = first + 1}, end);
    }
    const int device_count = search->best.device_count;
    if (search->work->phases->can_use_host)
        try_extra_resources(search, (struct plan){device_count, .uses_host = true}, device_count);
}

void search_begin(struct search *search, const struct workload *work, const struct machine *machine,
                  const struct settings *settings)
{
    search->work = work;
    search->machine = machine;
    search->settings = settings;
    search->max_width = UNBOUNDED;
    search->best = (struct plan){0};
    search->seconds = INFINITY;
    resources_init(machine, work->type, settings, &search->resources);
    if (work->nominal_core_count > 0 && !(machine && machine->host))
        search->resources.host_rates = get_nominal_host_rates(work->nominal_core_count, settings);
}

double search_estimate_savings(struct search *search)
{
    const double host_seconds = estimate_host_seconds(search->work, &search->resources);
    const double min_seconds = estimate_min_seconds(search->work, &search->resources);
    if (min_seconds * MODEL_MARGIN >= host_seconds)
        return host_seconds - min_seconds * MODEL_MARGIN;
    choose_resources(search);
    return host_seconds - search->seconds * MODEL_MARGIN;
}

void search_use_all_devices(struct search *search, bool resident)
{
    if (search->resources.device_count == 0) /* the CPU runs every task */
        search->resources.devices[search->resources.device_count++] = search->resources.host;
    try_panel_placements(search,
                         (struct plan){search->resources.device_count, .resident = resident});
}

double estimate_device_seconds(const struct workload *work, const struct machine *machine,
                               const struct settings *settings, bool resident, double speedup)
{
    struct search search;
    search_begin(&search, work, machine, settings);
    for (int i = 0; i < search.resources.device_count; i++)
        search.resources.devices[i].time_scale /= speedup;
    search_use_all_devices(&search, resident);
    return search.seconds;
}

/* Out of core, the narrowest block columns take up to twice the estimated time. */
static double estimate_seconds_in_budget(const struct workload *work, const struct machine *machine,
                                         const struct settings *settings, int64_t budget)
{
    struct search search;
    search_begin(&search, work, machine, settings);
    search.max_width = get_width_for_budget(work, budget);
    if (search.max_width < get_min_useful_width(OFFLOAD_AUTO))
        return INFINITY;
    for (int i = 0; i < search.resources.device_count; i++)
        search.resources.devices[i].memory = (double)budget;
    choose_resources(&search);
    const bool is_narrow =
        search.max_width < min64(INT64_C(2) * MIN_BLOCK_WIDTH, get_result_block(work).cols);
    return is_narrow ? 2 * search.seconds : search.seconds;
}

static void filter_devices_by_budget(struct machine *machine, struct graph *g, int64_t budget)
{
    int kept_count = 0;
    for (int i = 0; i < machine->count; i++) {
        if (graph_get_device_budget(g, machine->devices[i]) < budget)
            continue;
        machine->names[kept_count] = machine->names[i];
        machine->devices[kept_count++] = machine->devices[i];
    }
    machine->count = kept_count;
}

/* Returns the smallest device budget that exceeds twice `budget`, or UNBOUNDED. */
static int64_t find_next_budget(const struct machine *machine, struct graph *g, int64_t budget)
{
    int64_t next = UNBOUNDED;
    for (int i = 0; i < machine->count; i++) {
        const int64_t device_budget = graph_get_device_budget(g, machine->devices[i]);
        next = device_budget > 2 * budget ? min64(next, device_budget) : next;
    }
    return next;
}

/* Whether a larger budget would change nothing. */
static bool is_budget_sufficient(const struct workload *work, int64_t budget)
{
    return (double)budget > 2 * (work->upload_bytes + work->download_bytes) &&
           get_width_for_budget(work, budget) >= MAX_BLOCK_WIDTH;
}

bool exclude_low_memory_devices(const struct workload *work, struct machine *machine,
                                struct graph *g, const struct settings *settings)
{
    int64_t budget = graph_get_budget(g);
    if (is_budget_sufficient(work, budget) || find_next_budget(machine, g, budget) == UNBOUNDED)
        return false;
    const int count = machine->count;
    struct machine remaining = *machine;
    for (double min_seconds = INFINITY; budget != UNBOUNDED;
         budget = find_next_budget(&remaining, g, budget)) {
        filter_devices_by_budget(&remaining, g, budget);
        const double seconds = estimate_seconds_in_budget(work, &remaining, settings, budget);
        if (seconds <= min_seconds)
            *machine = remaining;
        min_seconds = fmin(min_seconds, seconds * MODEL_MARGIN);
        if (is_budget_sufficient(work, budget))
            break;
    }
    return machine->count < count;
}

static struct work_partition make_device_shares(const struct search *search)
{
    const struct resources *resources = &search->resources;
    const struct plan *plan = &search->best;
    struct work_partition shares = {0};
    for (const struct resource *device = resources->devices;
         device < resources->devices + plan->device_count; device++)
        shares.devices[shares.count++] = (struct device_speed){
            device->device, estimate_bulk_flop_rate(search->work, resources, device, plan)};
    shares.host_speed =
        plan->uses_host ? estimate_bulk_flop_rate(search->work, resources, &resources->host, plan)
                        : 0;
    return shares;
}

/* The first group of block columns must have enough work to hide the upload of the inputs that all
   groups need, with a margin: 8192 columns at 58 TFLOP/s and 35 GB/s. If those inputs do not fit on
   the devices, they are uploaded again for each group, so the groups are made larger. */
static int64_t get_group_columns(const struct search *search, const struct work_partition *shares)
{
    const enum type type = search->work->type;
    const double bytes_per_flop = (double)get_element_size(type) / (is_complex(type) ? 8 : 2);
    const double bytes =
        search->work->upload_bytes + search->work->download_bytes / fmax(shares->count, 1);
    const double safety_factor = bytes > search->resources.devices->memory ? 4 : 1.2;
    const double columns = safety_factor * shares->devices->speed * bytes_per_flop /
                           get_staging_bandwidth(&search->resources);
    const int64_t width = search->best.width;
    return max64(llround(fmin(columns, INT32_MAX) / (double)width), 1) * width;
}

/* Several merged updates must be in flight to keep the bulk queues full. From host memory they are
   narrower still, so that block columns finish, and are written back, at a steady rate: getrf at
   n=32768 takes 690, 726 and 768 ms with 2048, 4096 and 8192 columns on an H200. */
static int64_t get_merged_columns(const struct workload *work, bool resident)
{
    const int64_t cols = get_result_block(work).cols;
    if (has_panels(work))
        return clamp_to_power_of_two(2048, cols / (resident ? 4 : 16), 8192);
    return is_workload_kind(work, PHASE_PRODUCT) ? 0 : resident ? max64(4096, cols / 2) : 2048;
}

/* A statically merged update waits for the upload of all its block columns, whereas merging at
   launch uses only those that are ready. On an H200, getrf from host memory at n=8192 takes 3, 11
   and 23% longer with windows of 1024, 2048 and 4096 columns than with merging at launch. QR's
   products need more columns to fill the GPU. */
static int64_t get_merge_window_columns(const struct workload *work, struct plan plan)
{
    const int64_t cols = get_result_block(work).cols;
    if (!has_panels(work))
        return plan.resident ? UNBOUNDED : 1024;
    if (plan.resident)
        return 2048;
    const bool is_qr = work->phases->family == FAMILY_GEQRF && plan.device_count == 1;
    return cols < 8192 ? 512 : clamp_to_power_of_two(1024, cols / (is_qr ? 8 : 16), 2048);
}

struct tuning search_get_tuning(const struct search *search)
{
    const struct workload *work = search->work;
    const struct settings *settings = search->settings;
    const struct plan plan = search->best;
    struct tuning tuning = {plan.width,
                            plan.min_width,
                            plan.depth,
                            .group_width = 4096,
                            .partition = make_device_shares(search),
                            .cpu_panels = plan.cpu_panels,
                            .needs_workspace = !plan.resident || has_panels(work) ||
                                               is_workload_kind(work, PHASE_REFLECT) ||
                                               is_workload_kind(work, PHASE_PASS)};
    if (is_workload_kind(work, PHASE_PRODUCT))
        tuning.group_width = plan.resident
                                 ? INT32_MAX
                                 : min64(get_group_columns(search, &tuning.partition),
                                         max64(get_result_block(work).cols / 2, plan.width));
    tuning.merge_width = get_merged_columns(work, plan.resident);
    tuning.merge_divisor = tuning.merge_width / get_merge_window_columns(work, plan);
    if (settings->emulate != EMULATE_OFF) {
        tuning.arithmetic =
            settings->emulate == EMULATE_ALWAYS ? ARITHMETIC_ALWAYS_INTEGER : ARITHMETIC_INTEGER;
        tune_for_emulation(work, search->machine, plan.resident, &tuning);
        /* each kernel converts its operands, so wide kernels are faster */
        tuning.merge_divisor = 1;
    }
    if (settings->nb > 0) {
        tuning.width = tuning.min_width = tuning.depth = plan.width;
        tuning.group_width = min64(max64(tuning.group_width, 2 * plan.width), 8 * plan.width);
    }
    return tuning;
}

struct tuning choose_tuning(const struct workload *work, const struct machine *machine,
                            const struct settings *settings, bool resident)
{
    struct search search;
    search_begin(&search, work, machine, settings);
    search_use_all_devices(&search, resident);
    return search_get_tuning(&search);
}
