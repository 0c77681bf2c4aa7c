#include "kernels/sim/rates.h"

#include <math.h>

void compute_cost_terms(struct shape shape, double terms[TERM_COUNT])
{
    const double m = shape.m, n = shape.n, k = shape.k;
    double elements = m * n, flops = m * n * n - n * n * n / 3;
    switch (shape.family) {
    case FAMILY_GEMM:
        flops = 2 * m * n * k;
        break;
    case FAMILY_SYRK:
        elements = n * n / 2, flops = n * n * k;
        break;
    case FAMILY_TRSM:
        flops = m * n * n;
        break;
    case FAMILY_SWAP:
        flops = 0;
        break;
    case FAMILY_POTRF:
        elements = n * n / 2, flops = n * n * n / 3;
        break;
    case FAMILY_GEQRF:
        flops *= 2;
        break;
    default:
        break;
    }
    terms[TERM_STEPS] = shape.family == FAMILY_GEMM || shape.family == FAMILY_SYRK ? k : n;
    terms[TERM_BYTES] = elements * (double)get_element_size(shape.type);
    terms[TERM_FLOPS] = flops * (is_complex(shape.type) ? 4 : 1);
}

struct duration estimate_shape_duration(const struct rates *rates, struct shape shape)
{
    if (shape.m <= 0 || shape.n <= 0)
        return (struct duration){0};
    const double *unit_seconds = rates->seconds[shape.type][shape.family];
    double terms[TERM_COUNT];
    compute_cost_terms(shape, terms);
    const double work_seconds =
        terms[TERM_BYTES] * unit_seconds[TERM_BYTES] + terms[TERM_FLOPS] * unit_seconds[TERM_FLOPS];
    /* With a thin result, reading the input matrices dominates the time. */
    const double read_seconds =
        (shape.m + shape.n) * shape.k * (double)get_element_size(shape.type) / rates->memory;
    /* Swaps spend half their time waiting for scattered elements. */
    const double stall_seconds = shape.family == FAMILY_SWAP ? work_seconds / 2 : 0;
    struct duration duration = {
        rates->launch + terms[TERM_STEPS] * unit_seconds[TERM_STEPS] + stall_seconds,
        fmax(work_seconds - stall_seconds, read_seconds),
        terms[TERM_FLOPS] * rates->seconds[shape.type][FAMILY_GEMM][TERM_FLOPS]};
    if (rates->is_host)
        duration.work_seconds = get_total_seconds(duration), duration.wait_seconds = 0;
    return duration;
}

double estimate_gemm_gflops(const struct rates *rates, enum type type)
{
    const struct shape gemm = {FAMILY_GEMM, type, 8192, 8192, 8192};
    double terms[TERM_COUNT];
    compute_cost_terms(gemm, terms);
    return 1e-9 * terms[TERM_FLOPS] / get_total_seconds(estimate_shape_duration(rates, gemm));
}

double count_band_bytes(struct block A, struct band band)
{
    const bool is_full = band_covers_block(band, A);
    int64_t elements = is_full ? A.rows * A.cols : 0;
    for (int64_t j = 0; j < A.cols && !is_full; j++)
        elements += max64(min64(A.rows, j + band.high + 1) - max64(j + band.low, 0), 0);
    return (double)elements * (double)get_element_size(A.type);
}

/* The host reaches about a tenth of its GEMM's rate with these kernels. */
static struct duration estimate_cost_duration(const struct rates *rates, enum type type,
                                              struct kernel_cost cost)
{
    const double arithmetic =
        cost.flops * (is_complex(type) ? 4 : 1) * rates->seconds[type][FAMILY_GEMM][TERM_FLOPS];
    if (rates->is_host)
        return (struct duration){0, rates->launch + arithmetic / 0.1, 0};
    return (struct duration){rates->launch * (1 + cost.serial_steps),
                             arithmetic / cost.gemm_rate_fraction, arithmetic};
}

struct duration estimate_kernel_duration(const struct rates *rates, enum kernel index,
                                         const struct arguments *args)
{
    const struct kernel_descriptor *kernel = get_kernel_descriptor(index);
    if (kernel->estimate_cost)
        return estimate_cost_duration(rates, args->c.type, kernel->estimate_cost(args));
    if (kernel->family == FAMILY_NONE) {
        const double bytes = is_band_on_input(kernel) ? count_band_bytes(args->a, args->band)
                                                      : 2 * count_band_bytes(args->c, args->band);
        return (struct duration){rates->launch, bytes / rates->memory, 0};
    }
    struct shape shape = {kernel->family, args->c.type == TYPE_INT ? TYPE_S : args->c.type,
                          (double)args->c.rows, (double)args->c.cols, 0};
    if (kernel->family == FAMILY_SWAP && kernel->b.mode) {
        /* A gather or a scatter visits each scattered element once, and a swap twice. */
        shape.m = (double)min64(args->a.cols, args->c.cols);
        shape.n = (double)min64(args->a.rows, args->c.rows) / 2;
    } else if (kernel->family == FAMILY_TRSM || kernel->family == FAMILY_SWAP) {
        shape.m = args->side == 'L' ? shape.n : shape.m;
        shape.n = (double)args->a.rows;
    } else {
        shape.k = (double)(args->transa == 'N' ? args->a.cols : args->a.rows) * kernel->flops / 2;
    }
    return estimate_shape_duration(rates, shape);
}
