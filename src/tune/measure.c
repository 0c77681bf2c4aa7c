#include "src/tune/measure.h"

#include "dag/runtime.h"
#include "kernels/base/clock.h"
#include "kernels/sim/estimates.h"
#include "src/routines/checks.h"
#include "src/tune/fit.h"
#include "src/tune/median.h"

#include <math.h>

enum { MIN_SIZE = 64, MAX_PROBES = 5, FITTED_SIZES = 3, REPEATS = 3 };

/* The shapes that the algorithms use, in units of size / 32. `variant` is 'T' for a transposed
   first factor, 'R' for a solve from the right, 'A' for swaps of all the rows, or 0. */
static const struct probe {
    int m, n, k;
    char variant;
} SHAPES[FAMILY_COUNT][MAX_PROBES] = {
    [FAMILY_GEMM] =
        {{32, 32, 32, 0}, {128, 8, 4, 0}, {64, 16, 2, 0}, {32, 8, 1, 0}, {4, 8, 64, 'T'}},
    [FAMILY_SYRK] = {{4, 4, 4, 0}, {16, 16, 4, 0}, {16, 16, 1, 0}},
    [FAMILY_TRSM] = {{16, 4, 0, 0}, {16, 1, 0, 0}, {4, 4, 0, 0}, {64, 4, 0, 'R'}, {32, 2, 0, 'R'}},
    [FAMILY_SWAP] = {{16, 4, 0, 0}, {16, 1, 0, 0}, {4, 4, 0, 0}},
    [FAMILY_GETRF] = {{128, 4, 0, 0}, {64, 2, 0, 0}, {32, 4, 0, 0}, {32, 1, 0, 0}},
    [FAMILY_POTRF] = {{4, 4, 0, 0}, {2, 2, 0, 0}},
    [FAMILY_GEQRF] = {{128, 4, 0, 0}, {64, 2, 0, 0}, {32, 4, 0, 0}, {32, 1, 0, 0}},
    [FAMILY_LIBRARY] = {{32, 32, 0, 0}, {24, 24, 0, 0}}};

/* The host applies the swaps to the left of LU's panels, which move nearly every row. */
static const struct probe HOST_SWAPS[MAX_PROBES] = {{4, 128, 0, 'A'}, {8, 64, 0, 'A'}};

static const enum kernel KERNELS[FAMILY_COUNT] = {KERNEL_GEMM,  KERNEL_SYRK,  KERNEL_TRSM,
                                                  KERNEL_SWAP,  KERNEL_GETRF, KERNEL_POTRF,
                                                  KERNEL_GEQRF, KERNEL_GETRF};

/* Returns the total seconds of `count` launches of `kernel` on one queue. */
static double time_kernel(struct bench *bench, enum kernel kernel, struct arguments x, int count)
{
    const double start = get_monotonic_seconds();
    for (int i = 0; i < count; i++)
        bench_run(bench, QUEUE_HIGH_PRIORITY, kernel, x);
    bench_wait(bench, QUEUE_HIGH_PRIORITY);
    return fmax(get_monotonic_seconds() - start, 1e-8);
}

static double time_kernel_median(struct bench *bench, enum kernel kernel, struct arguments x,
                                 int count)
{
    double seconds[1 + REPEATS];
    for (int i = 0; i <= REPEATS; i++)
        seconds[i] = time_kernel(bench, kernel, x, count);
    return compute_median(seconds + 1, REPEATS);
}

static struct arguments make_copy_arguments(struct block from, struct block to)
{
    return (struct arguments){.a = from, .c = to, .band = make_full_band()};
}

/* Returns the KERNEL_SET arguments that make A diagonally dominant: positive definite, with
   well-conditioned triangles. */
static struct arguments make_dominant_arguments(struct block A)
{
    return (struct arguments){.alpha = make_real_scalar(0.5 / (double)A.rows),
                              .beta = make_real_scalar(1),
                              .c = A,
                              .band = make_full_band()};
}

void measure_transfers(struct bench *bench, struct rates *rates)
{
    enum { LAUNCH_COUNT = 100 };
    const struct arguments tiny =
        make_dominant_arguments(bench_get_block(bench, BUFFER_RESULT, TYPE_S, 1, 1));
    bench_fill_source(bench, TYPE_D);
    rates->launch = time_kernel_median(bench, KERNEL_SET, tiny, LAUNCH_COUNT) / LAUNCH_COUNT;
    rates->latency = fmax(time_kernel_median(bench, KERNEL_SET, tiny, 1) - rates->launch, 1e-6);

    const int64_t order = bench->buffer_order;
    const struct block from = bench_get_block(bench, BUFFER_SOURCE, TYPE_S, 4 * order, order);
    const struct block to = bench_get_block(bench, BUFFER_RESULT, TYPE_S, 4 * order, order);
    rates->memory = 2 * count_band_bytes(to, make_full_band()) /
                    time_kernel_median(bench, KERNEL_COPY, make_copy_arguments(from, to), 1);
    if (!bench->backend) {
        estimate_staging(rates);
        return;
    }

    const int64_t half = bench->pinned_bytes / 2, count = half / get_element_size(TYPE_S);
    const struct block pinned = make_block(TYPE_S, bench->pinned, count, 2, count);
    const struct arguments upload =
        make_copy_arguments(get_sub_block(pinned, 0, 0, count, 1),
                            bench_get_block(bench, BUFFER_RESULT, TYPE_S, count, 1));
    const struct arguments download =
        make_copy_arguments(bench_get_block(bench, BUFFER_SOURCE, TYPE_S, count, 1),
                            get_sub_block(pinned, 0, 1, count, 1));
    rates->link = 8 * (double)half /
                  (time_kernel_median(bench, KERNEL_UPLOAD, upload, 4) +
                   time_kernel_median(bench, KERNEL_DOWNLOAD, download, 4));
    const double start = get_monotonic_seconds();
    for (int i = 0; i < 8; i++) {
        bench_run(bench, QUEUE_HIGH_PRIORITY, KERNEL_UPLOAD, upload);
        bench_run(bench, QUEUE_BULK, KERNEL_DOWNLOAD, download);
    }
    bench_wait(bench, QUEUE_HIGH_PRIORITY);
    bench_wait(bench, QUEUE_BULK);
    rates->duplex = fmin(16 * (double)half / (get_monotonic_seconds() - start), 2 * rates->link);
}

static struct arguments prepare_operands(struct bench *bench, struct shape shape, char variant)
{
    const enum type type = shape.type;
    const int64_t m = (int64_t)shape.m, n = (int64_t)shape.n, k = (int64_t)shape.k;
    struct arguments x = {'L',
                          'L',
                          variant == 'T' ? 'T' : 'N',
                          'N',
                          'N',
                          .alpha = make_real_scalar(-1),
                          .beta = make_real_scalar(1),
                          .c = bench_get_block(bench, BUFFER_RESULT, type, m, n)};
    const enum kernel kernel = KERNELS[shape.family];
    if (kernel == KERNEL_GEMM || kernel == KERNEL_SYRK) {
        x.a = bench_get_block(bench, BUFFER_SOURCE, type, variant ? k : m, variant ? m : k);
        x.b = bench_get_block(bench, BUFFER_SOURCE, type, k, n);
    } else if (kernel == KERNEL_TRSM) {
        x.a = bench_get_block(bench, BUFFER_WORK, type, n, n);
        bench_run(bench, QUEUE_HIGH_PRIORITY, KERNEL_SET, make_dominant_arguments(x.a));
        x.alpha = make_real_scalar(1);
        if (variant)
            x.side = 'R', x.transa = 'C';
        else
            x.c = bench_get_block(bench, BUFFER_RESULT, type, n, m);
    } else if (kernel == KERNEL_SWAP) {
        x.a = bench_make_pivots(bench, n, variant ? n : 16 * n);
        x.c = bench_get_block(bench, BUFFER_RESULT, type, variant ? n : 16 * n, m);
    } else if (kernel != KERNEL_POTRF) {
        const int64_t work = bench->kernels->get_workspace_size
                                 ? bench->kernels->get_workspace_size(kernel, type, m, n)
                                 : 0;
        x.b = bench_get_block(bench, BUFFER_VECTOR, kernel == KERNEL_GETRF ? TYPE_INT : type, n, 1);
        x.work = work > 0 ? bench_get_block(bench, BUFFER_WORK, type, work, 1) : x.work;
    }
    return x;
}

static void restore_operand(struct bench *bench, enum family family, struct block C)
{
    if (family == FAMILY_POTRF)
        bench_run(bench, QUEUE_HIGH_PRIORITY, KERNEL_SET, make_dominant_arguments(C));
    else
        bench_run(
            bench, QUEUE_HIGH_PRIORITY, KERNEL_COPY,
            make_copy_arguments(bench_get_block(bench, BUFFER_SOURCE, C.type, C.rows, C.cols), C));
    bench_wait(bench, QUEUE_HIGH_PRIORITY);
}

static double time_library_getrf(struct arguments x)
{
    struct call call;
    check_getrf(init_call(&call, x.c.type, "getrf"), x.c.rows, x.c.cols, x.c.buffer, x.c.ld,
                x.b.buffer);
    const double start = get_monotonic_seconds();
    run_call_on_host(&call);
    return get_monotonic_seconds() - start;
}

static struct sample measure_sample(struct bench *bench, struct shape shape, char variant)
{
    const struct arguments x = prepare_operands(bench, shape, variant);
    double seconds[1 + REPEATS];
    for (int i = 0; i <= REPEATS; i++) {
        restore_operand(bench, shape.family, x.c);
        seconds[i] = shape.family == FAMILY_LIBRARY
                         ? time_library_getrf(x)
                         : time_kernel(bench, KERNELS[shape.family], x, 1);
    }
    return (struct sample){shape, compute_median(seconds + 1, REPEATS)};
}

static void measure_family(struct bench *bench, enum family family, enum type type,
                           double target_seconds, struct rates *rates)
{
    struct sample samples[MAX_FIT_SAMPLES];
    int count = 0, probe_count = 0;
    const struct probe *shapes =
        family == FAMILY_SWAP && !bench->backend ? HOST_SWAPS : SHAPES[family];
    while (probe_count < MAX_PROBES && shapes[probe_count].m > 0)
        probe_count++;
    double max_seconds = 0;
    for (int64_t size = MIN_SIZE; size <= bench->buffer_order && max_seconds < target_seconds;
         size *= 2) {
        const double unit = (double)size / 32;
        for (const struct probe *x = shapes; x < shapes + probe_count; x++) {
            const struct shape shape = {family, type, x->m * unit, x->n * unit, x->k * unit};
            samples[count] = measure_sample(bench, shape, x->variant);
            max_seconds = fmax(max_seconds, samples[count++].seconds);
        }
    }
    const int fitted = (int)min64(count, (int64_t)FITTED_SIZES * probe_count);
    fit_cost_terms(samples + count - fitted, fitted,
                   rates->launch + (bench->backend ? rates->latency : 0),
                   rates->seconds[type][FAMILY_GEMM][TERM_FLOPS], rates->seconds[type][family]);
}

void measure_kernels(struct bench *bench, enum type type, double target_seconds,
                     struct rates *rates)
{
    bench_fill_source(bench, type);
    for (enum family family = 0; family < FAMILY_COUNT && !bench->error_message[0]; family++)
        if (family == FAMILY_LIBRARY ? !bench->backend : !!bench->kernels->run[KERNELS[family]])
            measure_family(bench, family, type, target_seconds, rates);
}

/* Returns the largest GEMM shape predicted to take at most `target_seconds`, with n = m / n_divisor
   and k = m / k_divisor. */
static struct shape choose_gemm_shape(const struct bench *bench, enum type type,
                                      double target_seconds, const struct rates *rates,
                                      double n_divisor, double k_divisor)
{
    const double order = (double)bench->buffer_order;
    struct shape shape = {FAMILY_GEMM, type, order, order / n_divisor, order / k_divisor};
    while (shape.m > MIN_SIZE &&
           get_total_seconds(estimate_shape_duration(rates, shape)) > target_seconds)
        shape.m /= 2, shape.n /= 2, shape.k /= 2;
    return shape;
}

static double measure_contention(struct bench *bench, enum type type, double target_seconds,
                                 const struct rates *rates)
{
    const struct shape update = choose_gemm_shape(bench, type, target_seconds, rates, 2, 8);
    const enum family family = bench->kernels->run[KERNEL_GETRF] ? FAMILY_GETRF : FAMILY_TRSM;
    const struct shape panel = {family, type, update.m, update.m / 16, 0};
    struct arguments update_args = prepare_operands(bench, update, 0);
    /* does not overlap the panel */
    update_args.c.offset = bench->buffer_order * bench->buffer_order / 2;
    const struct arguments panel_args = prepare_operands(bench, panel, 0);
    const double isolated_seconds = measure_sample(bench, panel, 0).seconds;
    const double update_seconds = time_kernel_median(bench, KERNEL_GEMM, update_args, 1);

    double contended_seconds[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        restore_operand(bench, family, panel_args.c);
        for (int j = 0; j < fmin(6 * isolated_seconds / update_seconds + 1, 32); j++)
            bench_run(bench, QUEUE_BULK, KERNEL_GEMM, update_args);
        contended_seconds[i] = time_kernel(bench, KERNELS[family], panel_args, 1);
        bench_wait(bench, QUEUE_BULK);
    }
    const double waiting =
        fmax(estimate_shape_duration(rates, panel).wait_seconds, isolated_seconds / 4);
    return fmax(1 + (compute_median(contended_seconds, REPEATS) - isolated_seconds) / waiting, 1);
}

/* Large products draw the most power. */
static double measure_throttling(struct bench *bench, enum type type, double target_seconds,
                                 const struct rates *rates)
{
    enum { BATCH = 2 };
    const struct shape shape = choose_gemm_shape(bench, type, 4 * target_seconds, rates, 1, 1);
    const struct arguments x = prepare_operands(bench, shape, 0);
    const double unthrottled = get_total_seconds(estimate_shape_duration(rates, shape));
    double throttled = unthrottled;
    for (const double deadline = get_monotonic_seconds() + 300 * target_seconds;
         get_monotonic_seconds() < deadline && !bench->error_message[0];)
        throttled += (time_kernel(bench, KERNEL_GEMM, x, BATCH) / BATCH - throttled) / 12;
    return fmax(throttled / unthrottled, 1);
}

void measure_load(struct bench *bench, enum type type, double target_seconds, struct rates *rates)
{
    bench_fill_source(bench, type);
    rates->contention = bench->backend ? measure_contention(bench, type, target_seconds, rates) : 1;
    rates->throttling = bench->backend ? measure_throttling(bench, type, target_seconds, rates) : 1;
}
