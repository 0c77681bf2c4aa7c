#include "src/plan/cost.h"

#include "dag/algorithms/algorithms.h"
#include "dag/block_columns.h"
#include "kernels/host/chase.h"

#include <math.h>

/* The threads that stage chunks. Their latencies overlap. */
enum { STAGING_THREAD_COUNT = 3 };

/* Cores that also stage data for the devices compute their block columns at this fraction of their
   rate. */
static const double HOST_EFFICIENCY = 0.7;

static struct duration add_durations(struct duration x, struct duration y)
{
    return (struct duration){x.wait_seconds + y.wait_seconds, x.work_seconds + y.work_seconds,
                             x.arithmetic_seconds + y.arithmetic_seconds};
}

static struct duration estimate_kernel(const struct resource *resource, enum family family,
                                       enum type type, double m, double n, double k)
{
    struct duration duration =
        estimate_shape_duration(resource->rates, (struct shape){family, type, m, n, k});
    duration.work_seconds *= resource->time_scale;
    return duration;
}

static double get_job_latency(const struct resource *resource)
{
    return resource->rates->latency + DISPATCH_SECONDS;
}

double estimate_call_overhead(const struct resources *resources)
{
    return 4 * get_job_latency(&resources->host) + 4 * get_job_latency(resources->devices);
}

static double get_shape_flops(struct shape shape)
{
    double terms[TERM_COUNT];
    compute_cost_terms(shape, terms);
    return terms[TERM_FLOPS];
}

/* Returns k of the GEMM that has the call's result and operation count. */
static double get_equivalent_k(const struct workload *work)
{
    const struct block C = get_result_block(work);
    const struct shape rank_one = {FAMILY_GEMM, C.type, (double)max64(C.rows, 1),
                                   (double)max64(C.cols, 1), 1};
    return work->flops / get_shape_flops(rank_one);
}

/* The bytes that a workload's passes read. */
static double get_pass_bytes(const struct workload *work)
{
    return work->upload_bytes * (double)work->phases->k;
}

/* Returns an upper bound on the depth of a product of a panel and a block column. */
static int64_t get_max_depth(const struct workload *work)
{
    const struct phase *phase = work->phases;
    const int64_t inner = has_panels(work) ? max64(phase->m, phase->n) : phase->k;
    return max64(max64(inner, phase->tiled ? phase->m : get_result_block(work).rows), 1);
}

static const struct phase *find_reduction_phase(const struct workload *work)
{
    const struct phase *last = &work->phases[work->phase_count - 1];
    return last->kind == PHASE_TRIDIAGONAL || last->kind == PHASE_BIDIAGONAL ? last : NULL;
}

/* The host library reads the trailing triangle once for each column, or for an SVD the trailing
   square twice. */
static double estimate_one_stage_reduction(const struct workload *work, const struct rates *host)
{
    const struct phase *phase = find_reduction_phase(work);
    return phase ? pow((double)phase->m, 3) / (phase->kind == PHASE_BIDIAGONAL ? 1.5 : 6) *
                       (double)get_element_size(work->type) / host->memory
                 : 0;
}

/* The two-stage reduction adds bulge chasing and more products. For a device without panel kernels
   the host chases the bulges, and the device applies Q2 in many small products. */
static double estimate_two_stage_reduction(const struct workload *work,
                                           const struct resources *resources,
                                           const struct plan *plan, double relative_speed)
{
    const struct phase *phase = find_reduction_phase(work);
    if (!phase)
        return 0;
    const double n = (double)phase->m, k = (double)phase->k, b = MAX_BANDWIDTH,
                 panels = (phase->kind == PHASE_BIDIAGONAL ? 2 : 1) * n / b;
    const struct resource *gpu = resources->devices,
                          *chase_resource = gpu->has_panels ? gpu : &resources->host;
    const struct arguments band = {.c = make_block(work->type, NULL, 2 * (int64_t)b, phase->m, 0),
                                   .first = phase->m};
    const double small_gemm_seconds = get_total_seconds(
        estimate_kernel(gpu, FAMILY_GEMM, work->type, b, k / relative_speed, 2 * b));
    const double extra_flops = (is_complex(work->type) ? 4 : 1) * n * n * (2 * n / 3 + 3.5 * k);
    return get_total_seconds(estimate_kernel_duration(
               chase_resource->rates, phase->kind == PHASE_BIDIAGONAL ? KERNEL_GB2BD : KERNEL_SB2ST,
               &band)) +
           extra_flops / relative_speed / estimate_bulk_flop_rate(work, resources, gpu, plan) +
           (gpu->has_panels ? 0 : panels * panels * small_gemm_seconds) +
           8 * panels * get_job_latency(gpu);
}

double estimate_host_seconds(const struct workload *work, const struct resources *resources)
{
    const struct rates *rates = resources->host.rates;
    const struct block C = get_result_block(work);
    const double m = (double)max64(C.rows, 1), n = (double)max64(C.cols, 1);
    const double flops = work->flops;
    const struct shape library = {FAMILY_LIBRARY, work->type, fmax(m, n), fmin(m, n), 0};
    const struct shape gemm = {FAMILY_GEMM, work->type, m, n, get_equivalent_k(work)};
    if (is_workload_kind(work, PHASE_PASS))
        return get_pass_bytes(work) / rates->memory;
    if (!has_panels(work))
        return fmax(get_total_seconds(estimate_shape_duration(rates, gemm)),
                    work->upload_bytes / rates->memory);
    /* The host library's other factorizations have about the parallel efficiency of its getrf. */
    const double factorization_flops = fmin(flops, 2 * get_shape_flops(library));
    return get_total_seconds(estimate_shape_duration(rates, library)) * factorization_flops /
               get_shape_flops(library) +
           (flops - factorization_flops) * rates->seconds[work->type][FAMILY_GEMM][TERM_FLOPS] +
           estimate_one_stage_reduction(work, rates);
}

double get_staging_bandwidth(const struct resources *resources)
{
    return fmin(resources->devices->rates->link, resources->host.rates->link);
}

double estimate_bulk_flop_rate(const struct workload *work, const struct resources *resources,
                               const struct resource *resource, const struct plan *plan)
{
    const struct block C = get_result_block(work);
    const double rows = (double)max64(C.rows / (is_workload_kind(work, PHASE_PRODUCT) ? 1 : 2), 1);
    const struct shape shape = {FAMILY_GEMM, work->type, rows, (double)max64(C.cols, 1),
                                (double)min64(plan->depth, get_max_depth(work))};
    const double speed =
        get_shape_flops(shape) /
        estimate_kernel(resource, shape.family, shape.type, shape.m, shape.n, shape.k).work_seconds;
    return resource == &resources->host ? HOST_EFFICIENCY * speed : speed;
}

/* An update of `cols` columns by a panel of m x w. */
static struct duration estimate_update(const struct resource *resource, enum family family,
                                       enum type type, double m, double w, double cols)
{
    if (family == FAMILY_GETRF)
        return add_durations(
            add_durations(estimate_kernel(resource, FAMILY_SWAP, type, cols, w, 0),
                          estimate_kernel(resource, FAMILY_TRSM, type, cols, w, 0)),
            estimate_kernel(resource, FAMILY_GEMM, type, m - w, cols, w));
    if (family == FAMILY_POTRF)
        return add_durations(estimate_kernel(resource, FAMILY_SYRK, type, cols, cols, w),
                             estimate_kernel(resource, FAMILY_GEMM, type, m - w - cols, cols, w));
    return add_durations(add_durations(estimate_kernel(resource, FAMILY_GEMM, type, w, cols, m),
                                       estimate_kernel(resource, FAMILY_GEMM, type, w, cols, w)),
                         estimate_kernel(resource, FAMILY_GEMM, type, m, cols, w));
}

/* The device's work on a factored m x w panel before the updates can begin. */
static struct duration estimate_panel_preparation(const struct resource *resource,
                                                  enum family family, enum type type, double m,
                                                  double w)
{
    if (family == FAMILY_POTRF)
        return estimate_kernel(resource, FAMILY_TRSM, type, m - w, w, 0);
    if (family == FAMILY_GEQRF)
        return add_durations(estimate_kernel(resource, FAMILY_GEMM, type, w, w, m),
                             estimate_kernel(resource, FAMILY_POTRF, type, w, w, 0));
    return (struct duration){0};
}

/* The update of a driver's right-hand sides by an m x w panel that `trailing_cols` columns
   follow. */
static struct duration estimate_rhs_update(const struct workload *work,
                                           const struct resource *resource, double m, double w,
                                           double trailing_cols)
{
    const enum type type = work->type;
    struct duration sum = {0};
    for (const struct phase *phase = work->phases + 1; phase < work->phases + work->phase_count;
         phase++) {
        const double cols = (double)phase->n;
        if (phase->kind == PHASE_SOLVE)
            sum = add_durations(
                sum, add_durations(
                         estimate_kernel(resource, FAMILY_TRSM, type, cols, w, 0),
                         estimate_kernel(resource, FAMILY_GEMM, type, trailing_cols, cols, w)));
        else if (phase->kind == PHASE_REFLECT)
            sum = add_durations(sum, estimate_update(resource, FAMILY_GEQRF, type, m, w, cols));
    }
    return sum;
}

/* Each step takes the longer of its critical path and the devices' time for all its work.
   `relative_speed` is the devices' total speed, in units of the fastest device's. */
static double estimate_factorization(const struct workload *work, const struct resources *resources,
                                     const struct plan *plan, double relative_speed)
{
    const struct resource *gpu = resources->devices;
    const enum family family = work->phases->family;
    const enum type type = work->type;
    const struct block A = get_result_block(work);
    const int64_t order = min64(A.rows, A.cols);
    const double element_bytes = (double)get_element_size(type), link = gpu->rates->link;
    double seconds = 0;
    for (int64_t first = 0, next; first < order; first = next) {
        next = get_next_boundary(first, order, plan->width, plan->min_width);
        const double m = (double)(A.rows - first), w = (double)(next - first);
        const double trailing_cols = (double)(A.cols - next),
                     height = family == FAMILY_POTRF ? w : m;
        const struct duration panel =
            estimate_kernel(plan->cpu_panels ? &resources->host : gpu, family, type, height, w, 0);
        const struct duration preparation = estimate_panel_preparation(gpu, family, type, m, w);
        const struct duration look_ahead = add_durations(
            preparation, estimate_update(gpu, family, type, m, w, fmin(w, trailing_cols)));
        const struct duration high_priority =
            plan->cpu_panels ? look_ahead : add_durations(panel, look_ahead);
        const double bulk = estimate_update(gpu, family, type, m, w, trailing_cols).work_seconds *
                            (1 - fmin(w, trailing_cols) / fmax(trailing_cols, 1));
        const double busy = (high_priority.work_seconds + bulk) / relative_speed,
                     contention = gpu->rates->contention;
        double critical_path =
            get_total_seconds(high_priority) + 3 * get_job_latency(gpu) +
            (contention - 1) * fmin(high_priority.wait_seconds, bulk / relative_speed / contention);
        critical_path *= plan->device_count / relative_speed;
        if (plan->cpu_panels)
            critical_path += get_total_seconds(panel) +
                             2 * (height * w * element_bytes / link + get_job_latency(gpu));
        if (plan->device_count > 1)
            critical_path += m * w * element_bytes / link + get_job_latency(gpu);
        seconds +=
            fmax(critical_path, busy) +
            estimate_rhs_update(work, gpu, m, w, trailing_cols).work_seconds / relative_speed;
    }
    if (is_workload_kind(work, PHASE_PANELS))
        return seconds;
    /* An inverse's other operations are mostly products. */
    const struct shape full_shape = {family, type, (double)max64(A.rows, A.cols), (double)order, 0};
    const double extra_flops = fmax(work->flops - get_shape_flops(full_shape), 0);
    return seconds +
           extra_flops / relative_speed / estimate_bulk_flop_rate(work, resources, gpu, plan);
}

/* One block column of ormqr, including its fraction of the time to form the block reflectors. */
static double estimate_reflector_application(const struct workload *work,
                                             const struct resource *resource,
                                             const struct plan *plan, double block_columns)
{
    const struct block C = get_result_block(work);
    const double k = (double)max64(work->phases->k, 1), blocks = ceil(k / (double)plan->depth);
    const double w = k / blocks, m = (double)C.rows - (k - w) / 2;
    const double cols = (double)min64(plan->width, C.cols);
    return blocks *
           (get_total_seconds(estimate_update(resource, FAMILY_GEQRF, work->type, m, w, cols)) +
            get_total_seconds(
                estimate_panel_preparation(resource, FAMILY_GEQRF, work->type, m, w)) /
                fmax(block_columns, 1));
}

/* One block column of a product or a solve. If a device has several block columns, its two queues
   hide half of the latency. */
static double estimate_block_column(const struct workload *work, const struct resource *resource,
                                    const struct plan *plan, double block_columns)
{
    if (is_workload_kind(work, PHASE_REFLECT))
        return estimate_reflector_application(work, resource, plan, block_columns);
    const struct block C = get_result_block(work);
    const enum type type = work->type;
    const double m = (double)C.rows, w = (double)min64(plan->width, C.cols);
    const double equivalent_k = get_equivalent_k(work);
    const double inner = is_workload_kind(work, PHASE_PRODUCT) ? equivalent_k : m;
    const double blocks = ceil(inner / (double)plan->depth), depth = inner / blocks;
    struct duration task =
        estimate_kernel(resource, FAMILY_GEMM, type, m * equivalent_k / inner, w, depth);
    if (!is_workload_kind(work, PHASE_PRODUCT))
        task = add_durations(task, estimate_kernel(resource, FAMILY_TRSM, type, w, depth, 0));
    return blocks * (task.work_seconds +
                     (task.wait_seconds + get_job_latency(resource)) / (block_columns > 1 ? 2 : 1));
}

/* Each device computes a full-size partial result from its partition of the inner dimension. */
static double estimate_split_k(const struct workload *work, const struct resources *resources,
                               const struct plan *plan)
{
    struct plan full_width = *plan;
    full_width.width = get_result_block(work).cols;
    double rate = 0;
    for (int i = 0; i < plan->device_count; i++)
        rate += 1 / estimate_block_column(work, &resources->devices[i], &full_width, 1);
    return 1 / rate + plan->device_count * get_job_latency(resources->devices);
}

/* Each block column is assigned to the resource that would finish it first. */
static double estimate_independent_columns(const struct workload *work,
                                           const struct resources *resources,
                                           const struct plan *plan)
{
    const struct phase *phase = work->phases;
    if (phase->kind == PHASE_PRODUCT && plan->device_count > 1 &&
        has_long_inner_dimension(phase->m, phase->n, phase->k))
        return estimate_split_k(work, resources, plan);
    const int count = plan->device_count + plan->uses_host;
    const double cols = (double)get_result_block(work).cols,
                 width = fmin((double)plan->width, cols);
    const double block_columns = ceil(cols / width);
    double column_seconds[MAX_DEVICES + 1] = {0}, assigned[MAX_DEVICES + 1] = {0};
    double rate = 0, unassigned = block_columns, end_time = 0;
    for (int i = 0; i < count; i++) {
        column_seconds[i] =
            i < plan->device_count
                ? estimate_block_column(work, &resources->devices[i], plan, block_columns / count)
                : estimate_block_column(work, &resources->host, plan, 1) / HOST_EFFICIENCY;
        rate += 1 / column_seconds[i];
    }
    for (int i = 0; i < count; i++) {
        assigned[i] = floor(block_columns / rate / column_seconds[i]);
        unassigned -= assigned[i];
        end_time = fmax(end_time, assigned[i] * column_seconds[i]);
    }
    for (int64_t remaining = (int64_t)unassigned; remaining > 0; remaining--) {
        int earliest = 0;
        for (int i = 1; i < count; i++)
            earliest = (assigned[i] + 1) * column_seconds[i] <
                               (assigned[earliest] + 1) * column_seconds[earliest]
                           ? i
                           : earliest;
        end_time = fmax(end_time, ++assigned[earliest] * column_seconds[earliest]);
    }
    if (count == 1)
        return end_time * cols / (block_columns * width);
    /* A triangle's tallest block column takes nearly twice the mean time, and may be assigned to
       the slowest resource. */
    for (int i = 0; i < count && work->phases->family == FAMILY_SYRK; i++)
        end_time =
            fmax(end_time, fmin(assigned[i], 1) * column_seconds[i] * (2 - 1 / block_columns));
    return end_time;
}

/* The devices of a remote machine share its link. Even if other devices take part, they may need
   all uploaded data. A call waits for a few round trips, and one more for each result that it
   reads. */
static double estimate_network_seconds(const struct workload *work,
                                       const struct resources *resources, const struct plan *plan,
                                       double bytes)
{
    const double round_trips = 6 + (find_reduction_phase(work) ? 10 : 0) +
                               (is_workload_kind(work, PHASE_PASS) ? (double)work->phases->k : 0);
    double max_seconds = 0;
    for (const struct resource *device = resources->devices;
         device < resources->devices + plan->device_count; device++) {
        int devices_on_link = 0;
        for (int i = 0; i < plan->device_count; i++)
            devices_on_link += resources->devices[i].host == device->host;
        const double link_bytes =
            bytes - work->download_bytes * (1 - (double)devices_on_link / plan->device_count);
        if (device->host)
            max_seconds =
                fmax(max_seconds, link_bytes / device->rates->link +
                                      round_trips * device->device->description.round_trip_seconds);
    }
    return max_seconds;
}

/* A matrix that is s times the device memory is uploaded about 1 + s / 3 times. */
static double estimate_transfer_seconds(const struct workload *work,
                                        const struct resources *resources, const struct plan *plan)
{
    double link = 0, memory = 0;
    for (int i = 0; i < plan->device_count; i++) {
        link += resources->devices[i].rates->link;
        memory += resources->devices[i].memory;
    }
    const double superpanels = work->download_bytes / memory;
    const double bytes =
        work->upload_bytes * (superpanels > 1 ? 1 + superpanels / 3 : 1) + work->download_bytes;
    return fmax(bytes / fmin(link, resources->host.rates->duplex),
                estimate_network_seconds(work, resources, plan, bytes));
}

/* The power limit slows only the arithmetic, and only after an initial burst. */
static double apply_throttling(const struct workload *work, const struct resource *gpu,
                               double relative_speed, double seconds)
{
    const double seconds_per_flop = gpu->rates->seconds[work->type][FAMILY_GEMM][TERM_FLOPS];
    const double arithmetic = fmin(work->flops * seconds_per_flop / relative_speed, seconds);
    return seconds + fmax(arithmetic - BOOST_SECONDS, 0) * (gpu->rates->throttling - 1);
}

double estimate_min_seconds(const struct workload *work, const struct resources *resources)
{
    struct plan all_devices = {.device_count = resources->device_count};
    /* remote ones are optional */
    while (resources->devices[all_devices.device_count - 1].host && !resources->devices->host)
        all_devices.device_count--;
    return estimate_call_overhead(resources) +
           estimate_transfer_seconds(work, resources, &all_devices);
}

/* The passes run in sequence on the first device. If the matrix does not fit there, each pass
   uploads it again. */
static double estimate_passes(const struct workload *work, const struct resources *resources,
                              const struct plan *plan)
{
    const struct resource *gpu = resources->devices;
    const double count = (double)work->phases->k,
                 overhead = estimate_call_overhead(resources) * (count + 1) / 2;
    const double compute_seconds = overhead + get_pass_bytes(work) / gpu->rates->memory;
    if (plan->resident)
        return compute_seconds;
    const double bytes = (work->footprint > gpu->memory ? count : 1) * work->upload_bytes;
    return compute_seconds + fmax(bytes / get_staging_bandwidth(resources),
                                  estimate_network_seconds(work, resources, plan, bytes));
}

double estimate_offloaded_seconds(const struct workload *work, const struct resources *resources,
                                  const struct plan *plan)
{
    if (is_workload_kind(work, PHASE_PASS))
        return estimate_passes(work, resources, plan);
    const struct block C = get_result_block(work);
    double relative_speed = 0;
    for (int i = 0; i < plan->device_count; i++)
        relative_speed += estimate_bulk_flop_rate(work, resources, &resources->devices[i], plan) /
                          estimate_bulk_flop_rate(work, resources, resources->devices, plan);
    const double unthrottled_seconds =
        work->flops == 0   ? 0
        : has_panels(work) ? estimate_factorization(work, resources, plan, relative_speed)
                           : estimate_independent_columns(work, resources, plan);
    const double compute_seconds =
        apply_throttling(work, resources->devices, relative_speed, unthrottled_seconds);
    const double overhead = estimate_call_overhead(resources) +
                            estimate_two_stage_reduction(work, resources, plan, relative_speed);
    if (plan->resident)
        return overhead + compute_seconds;
    /* Arithmetic and transfers overlap well when one takes much longer than the other. Nothing
       overlaps the upload of the first block column or the download of the last. */
    const int64_t exposed_cols =
        min64(min64(plan->width, plan->depth), C.cols) + min64(plan->min_width, C.cols);
    const double blocks = is_workload_kind(work, PHASE_PRODUCT)
                              ? ceil(get_equivalent_k(work) / (double)plan->depth)
                              : 1;
    const int64_t cols = C.cols + get_rhs_count(work);
    const double chunks = ceil((double)cols / (double)plan->width) * (blocks + 1);
    const double transfer_seconds =
        estimate_transfer_seconds(work, resources, plan) +
        chunks * get_job_latency(&resources->host) / STAGING_THREAD_COUNT;
    /* The columns that a later pass scans must be transferred again. */
    double rescan_seconds = 0;
    for (const struct phase *phase = work->phases + 1; phase < work->phases + work->phase_count;
         phase++)
        rescan_seconds +=
            phase->kind == PHASE_PASS ? transfer_seconds * (double)phase->n / (double)cols : 0;
    const double exposed_seconds = (double)(exposed_cols * C.rows * get_element_size(C.type)) /
                                   get_staging_bandwidth(resources);
    return overhead + rescan_seconds +
           fmin(hypot(compute_seconds, transfer_seconds) + exposed_seconds / 2,
                compute_seconds + transfer_seconds);
}
