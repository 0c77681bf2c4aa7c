/* Each round computes C = A A and solves C x = y by LU, where y = A (A v) is computed on the host.
   Both C v and A (A x) must then equal y. Only those vectors are downloaded, so the device is
   rarely idle. */
#include "testing/burn/device.h"

#include "kernels/base/clock.h"
#include "testing/burn/nvml.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const double ROUND_SECONDS = 0.25, THRESHOLD = 16, EPSILON = 0x1p-53;
enum { MAX_ORDER = 16384 };

/* The columns of `vectors`. The first three are transferred in every round. */
enum { X, C_V, A_A_X, A_X, V, Y, VECTOR_COUNT };

struct system {
    int64_t n;
    double *a, *c, *vectors;
    int *pivots;
};

static double *get_vector(const struct system *s, int index)
{
    return s->vectors + index * s->n;
}

static double count_round_flops(int64_t n)
{
    return 8 * pow((double)n, 3) / 3;
}

static int64_t choose_order(const struct hyla_device *device)
{
    const double time_limited = cbrt(ROUND_SECONDS * 1e9 * device->gflops / count_round_flops(1));
    const double memory_limited = sqrt((double)device->memory / sizeof(double) / 3);
    return (int64_t)fmax(floor(fmin(fmin(time_limited, memory_limited), MAX_ORDER) / 128), 1) * 128;
}

static void multiply_on_host(const struct system *s, const double *x, double *y)
{
    memset(y, 0, (size_t)s->n * sizeof *y);
    for (int64_t j = 0; j < s->n; j++)
        for (int64_t i = 0; i < s->n; i++)
            y[i] += s->a[i + j * s->n] * x[j];
}

/* No entry of v is small, so that an error in any entry of C affects C v. */
static void fill_system(const struct system *s)
{
    unsigned short state[3] = {1, 2, 3};
    for (int64_t i = 0; i < s->n * s->n; i++)
        s->a[i] = 2 * erand48(state) - 1;
    for (int64_t i = 0; i < s->n; i++)
        get_vector(s, V)[i] = (1 + erand48(state)) / 2;
    multiply_on_host(s, get_vector(s, V), get_vector(s, A_X));
    multiply_on_host(s, get_vector(s, A_X), get_vector(s, Y));
}

static int multiply_vector(const struct system *s, const double *matrix, int x, int y)
{
    return hgemm('N', 'N', s->n, 1, s->n, 1.0, matrix, s->n, get_vector(s, x), s->n, 0.0,
                 get_vector(s, y), s->n);
}

static int run_round(hyla_graph *graph, const struct system *s)
{
    const int64_t n = s->n;
    memcpy(get_vector(s, X), get_vector(s, Y), (size_t)n * sizeof(double));
    int info = hgemm('N', 'N', n, n, n, 1.0, s->a, n, s->a, n, 0.0, s->c, n);
    info = info ? info : multiply_vector(s, s->c, V, C_V);
    info = info ? info : hgesv(n, 1, s->c, n, s->pivots, get_vector(s, X), n);
    info = info ? info : multiply_vector(s, s->a, X, A_X);
    info = info ? info : multiply_vector(s, s->a, A_X, A_A_X);
    info = info ? info : hyla_graph_wait(graph);
    const int error = hyla_graph_release(graph, (struct hyla_matrix){'d', n, A_X, s->vectors, n});
    return error ? error : info;
}

/* Returns whether vector `index` equals y to within THRESHOLD * scale rounding errors. False for
   NaN. */
static bool is_close_to_y(const struct system *s, int index, double scale)
{
    for (int64_t i = 0; i < s->n; i++)
        if (!(fabs(get_vector(s, index)[i] - get_vector(s, Y)[i]) <= THRESHOLD * EPSILON * scale))
            return false;
    return true;
}

/* The solve is checked by HPL's test, in which a row of |C| sums to about n^1.5 / 4 and x is about
   v. An incorrect product would fail that test too, and is counted only once. */
static void check_round(struct burn *burn, const struct system *s, int info)
{
    const double n = (double)s->n;
    if (!is_close_to_y(s, C_V, n * n))
        burn->failed_products++;
    else if (info != 0 || !is_close_to_y(s, A_A_X, n * (n * sqrt(n) / 4 + n)))
        burn->failed_solves++;
    burn->rounds++;
}

static double read_joules(const struct hyla_device *device)
{
    const struct meters meters = meters_read();
    for (int i = 0; i < meters.count; i++)
        if (meters.entries[i].gpu_identity == device->identity)
            return meters.entries[i].joules;
    return NAN;
}

/* The first round loads the kernels, and is checked but not timed. */
static void run_rounds(struct burn *burn, hyla_graph *graph, const struct system *s)
{
    double start_time = 0, joules = 0;
    while (burn->rounds < 2 || get_monotonic_seconds() < start_time + burn->duration) {
        const int64_t offloaded = hyla_count(HYLA_COUNT_OFFLOADED);
        const int info = run_round(graph, s);
        if (info < 0 || hyla_count(HYLA_COUNT_OFFLOADED) < offloaded + 5) {
            burn->error = info < 0 ? info : HYLA_ERROR_NO_MEMORY;
            return;
        }
        check_round(burn, s, info);
        if (burn->rounds == 1) {
            start_time = get_monotonic_seconds();
            joules = read_joules(&burn->device);
        }
    }
    const double seconds = get_monotonic_seconds() - start_time;
    burn->gflops = 1e-9 * count_round_flops(s->n) * (double)(burn->rounds - 1) / seconds;
    burn->watts = (read_joules(&burn->device) - joules) / seconds;
}

void burn_device(struct burn *burn)
{
    hyla_set("HYLA_DEVICES", burn->name);
    hyla_set("HYLA_OFFLOAD", "always");
    if (hyla_start() != 1) {
        burn->error = HYLA_ERROR_NO_DEVICE;
        return;
    }
    meters_open();
    const int64_t n = burn->order = burn->order ? burn->order : choose_order(&burn->device);
    const size_t column = (size_t)n * sizeof(double);
    const struct system s = {n, calloc((size_t)n, column), calloc((size_t)n, column),
                             calloc(VECTOR_COUNT, column), calloc((size_t)n, sizeof(int))};
    hyla_graph *graph = s.a && s.c && s.vectors && s.pivots ? hyla_graph_open() : NULL;
    if (graph) {
        fill_system(&s);
        hyla_graph_record(graph);
        run_rounds(burn, graph, &s);
        hyla_graph_discard(graph, (struct hyla_matrix){'d', n, n, s.c, n});
        hyla_graph_close(graph);
    } else {
        burn->error = HYLA_ERROR_NO_MEMORY;
    }
    free(s.a);
    free(s.c);
    free(s.vectors);
    free(s.pivots);
}
