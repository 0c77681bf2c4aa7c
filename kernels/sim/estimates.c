/* The coefficients are those that `hyla tune` measures on an H200 with 16 Xeon cores. */
#include "kernels/sim/estimates.h"

#include <math.h>

struct family_coefficients {
    double step;               /* seconds */
    double passes;             /* over the bytes, at the memory's bandwidth */
    double gemm_rate_fraction; /* the fraction of the GEMM rate that the family reaches */
};

static const struct family_coefficients GPU_COEFFICIENTS[FAMILY_COUNT] = {
    [FAMILY_GEMM] = {5e-9, 2.4, 1.2},     [FAMILY_SYRK] = {40e-9, 6, 1.2},
    [FAMILY_TRSM] = {0.09e-6, 0, 0.7},    [FAMILY_SWAP] = {14e-9, 25, 1},
    [FAMILY_GETRF] = {1.05e-6, 26, 0.45}, [FAMILY_POTRF] = {0.23e-6, 17, 1.2},
    [FAMILY_GEQRF] = {1.3e-6, 19, 0.45},  [FAMILY_LIBRARY] = {0, 0, 1}};

/* `step` is the time for each thread beyond the first. */
static const struct family_coefficients HOST_COEFFICIENTS[FAMILY_COUNT] = {
    [FAMILY_GEMM] = {6e-9, 3, 0.85},      [FAMILY_SYRK] = {30e-9, 6, 0.75},
    [FAMILY_TRSM] = {10e-9, 14, 0.45},    [FAMILY_SWAP] = {1e-9, 4, 1},
    [FAMILY_GETRF] = {0.4e-6, 12, 0.55},  [FAMILY_POTRF] = {0.06e-6, 120, 0.75},
    [FAMILY_GEQRF] = {0.15e-6, 70, 0.75}, [FAMILY_LIBRARY] = {0.43e-6, 0, 0.7}};

static void fill_family_rates(struct rates *rates, const struct family_coefficients *coefficients,
                              double step_scale, double gflops_single, double gflops_double)
{
    for (enum type type = TYPE_S; type < TYPE_INT; type++) {
        const double gemm = 1e9 * fmax(is_single(type) ? gflops_single : gflops_double, 1e-3);
        for (enum family family = 0; family < FAMILY_COUNT; family++) {
            double *seconds = rates->seconds[type][family];
            seconds[TERM_STEPS] = coefficients[family].step * step_scale;
            seconds[TERM_BYTES] = coefficients[family].passes / rates->memory;
            seconds[TERM_FLOPS] = 1 / (coefficients[family].gemm_rate_fraction * gemm);
        }
    }
}

struct rates estimate_gpu_rates(const struct gpu_info *gpu)
{
    /* GPUs that are built for double precision have more memory bandwidth. */
    const double gbs = fmax(gpu->gflops_single / 60, gpu->gflops_double / 14);
    const double link =
        1e9 * fmin(gpu->link_gbs, gpu->round_trip_seconds > 0 ? gpu->network_gbs : INFINITY);
    struct rates rates = {.launch = 5e-6,
                          .latency = 8e-6,
                          .link = link,
                          .duplex = 1.5 * link,
                          .memory = 1e9 * fmax(gbs, 2 * gpu->link_gbs),
                          .contention = 1.8,
                          .throttling = 1.2};
    fill_family_rates(&rates, GPU_COEFFICIENTS, 1, gpu->gflops_single, gpu->gflops_double);
    return rates;
}

void estimate_staging(struct rates *host)
{
    host->link = 0.3 * host->memory;
    host->duplex = 0.38 * host->memory;
    host->latency = 120e-6;
}

struct rates estimate_host_rates(int cores, int threads, double gflops)
{
    struct rates rates = {.is_host = true,
                          .launch = 1e-7,
                          .memory = 7e9 * fmin(cores + 1, 17),
                          .contention = 1,
                          .throttling = 1};
    estimate_staging(&rates);
    fill_family_rates(&rates, HOST_COEFFICIENTS, threads - 1, 2 * gflops, gflops);
    return rates;
}
