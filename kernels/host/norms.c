/* The norms of the vectors (rows or columns) of a band. A tile is one chunk of each of a few
   vectors. The tiling depends only on the shape, so the result does not depend on the thread
   count. */

/* At -O2 GCC vectorizes few loops. */
#ifndef __clang__
#pragma GCC optimize("O3")
#endif

#include "kernels/host/element.h"
#include "kernels/host/library.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TILE_VECTORS = 512,  /* their sums stay in the level-1 cache */
    ACCUMULATOR_COUNT = 64,  /* the partial sums of one column */
    TILE_ELEMENTS = 1 << 15, /* about 20 microseconds of one core */
    TARGET_TILE_COUNT = 256
};

struct scan {
    char norm;
    bool by_rows, real_parts;
    struct block A, y;
    struct band band;
    const double *weights;        /* or NULL */
    int64_t vector_count, length; /* of a tile */
    double *partial;              /* a column like y for each chunk; NULL if there is one chunk */
};

struct tile {
    int64_t top, bottom, left, right;
};

static inline double max_with_nan(double current, double x)
{
    return ((x > current) | (x != x)) ? x : current;
}

static inline double compute_modulus(double re, double im)
{
    const double square = re * re + im * im;
    return isnormal(square) || isnan(square) ? sqrt(square) : hypot(re, im);
}

/* Returns the norm of a vector from the norms x and y of its two parts. */
static double combine_norms(char norm, double x, double y)
{
    return norm == 'M' ? max_with_nan(x, y) : norm == 'F' ? compute_modulus(x, y) : x + y;
}

static inline void compute_moduli(const struct scan *s, int64_t top, int64_t j, int64_t count,
                                  double *restrict sizes)
{
    const float *floats = get_element_address(s->A, top, j);
    const double *doubles = get_element_address(s->A, top, j);
    if (s->A.type == TYPE_D)
        for (int64_t i = 0; i < count; i++)
            sizes[i] = fabs(doubles[i]);
    else if (s->A.type == TYPE_S)
        for (int64_t i = 0; i < count; i++)
            sizes[i] = fabsf(floats[i]);
    else if (s->A.type == TYPE_Z)
        for (int64_t i = 0; i < count; i++)
            sizes[i] = compute_modulus(doubles[2 * i], s->real_parts ? 0 : doubles[2 * i + 1]);
    else
        for (int64_t i = 0; i < count; i++)
            sizes[i] = compute_modulus(floats[2 * i], s->real_parts ? 0 : floats[2 * i + 1]);
}

/* Adds `count` <= ACCUMULATOR_COUNT entries of column j, each to a separate element of `sums`. */
static inline void accumulate_entries(const struct scan *s, int64_t top, int64_t j, int64_t count,
                                      double scale, double *restrict sums)
{
    double sizes[ACCUMULATOR_COUNT];
    compute_moduli(s, top, j, count, sizes);
    /* In a tile of rows, the column segments are too short for the hardware prefetcher. */
    for (int64_t i = 0; s->by_rows && j + 2 < s->A.cols && i < count;
         i += 64 / get_element_size(s->A.type))
        __builtin_prefetch(get_element_address(s->A, top + i, j + 2), 0, 2);
    const double weight = s->weights && s->by_rows ? s->weights[j] : 1;
    if (s->norm == 'M')
        for (int64_t i = 0; i < count; i++)
            sums[i] = max_with_nan(sums[i], sizes[i]);
    else if (s->norm == 'F')
        for (int64_t i = 0; i < count; i++)
            sums[i] += (sizes[i] * scale) * (sizes[i] * scale);
    else if (s->weights && !s->by_rows)
        for (int64_t i = 0; i < count; i++)
            sums[i] += sizes[i] * s->weights[top + i];
    else
        for (int64_t i = 0; i < count; i++)
            sums[i] += sizes[i] * weight;
}

/* For each vector of the tile: the largest modulus, the sum of the moduli, or the sum of their
   scaled squares. */
static void sum_tile(const struct scan *s, struct tile t, double scale,
                     double sums[MAX_TILE_VECTORS])
{
    double accumulators[ACCUMULATOR_COUNT] = {0};
    memset(sums, 0, (size_t)s->vector_count * sizeof *sums);
    for (int64_t j = t.left; j < t.right; j++) {
        const int64_t top = max64(t.top, j + s->band.low),
                      bottom = min64(t.bottom, j + s->band.high + 1);
        const int64_t used = s->by_rows ? 0 : min64(bottom - top, ACCUMULATOR_COUNT);
        for (int64_t i = top; i < bottom; i += ACCUMULATOR_COUNT)
            accumulate_entries(s, i, j, min64(bottom - i, ACCUMULATOR_COUNT), scale,
                               s->by_rows ? sums + (i - t.top) : accumulators);
        for (int64_t i = 0; i < used; i++) {
            double *sum = &sums[j - t.left];
            *sum = s->norm == 'M' ? max_with_nan(*sum, accumulators[i]) : *sum + accumulators[i];
            accumulators[i] = 0;
        }
    }
}

/* Sums of squares that have overflowed or underflowed are formed again, at another scale. */
static void compute_square_roots(const struct scan *s, struct tile t, int64_t count,
                                 double sums[MAX_TILE_VECTORS])
{
    static const double scales[2] = {0x1p600, 0x1p-600};
    double rescaled[2][MAX_TILE_VECTORS];
    bool formed[2] = {false, false};
    for (int64_t i = 0; i < count; i++) {
        const bool huge = isinf(sums[i]);
        if (!huge && !isless(sums[i], 0x1p-900)) {
            sums[i] = sqrt(sums[i]);
            continue;
        }
        if (!formed[huge])
            sum_tile(s, t, scales[huge], rescaled[huge]);
        formed[huge] = true;
        sums[i] = sqrt(rescaled[huge][i]) / scales[huge];
    }
}

static void update_result(const struct scan *s, int64_t vector_index, double norm)
{
    put_element(
        s->y, vector_index, 0,
        make_real_scalar(combine_norms(s->norm, get_element(s->y, vector_index, 0).re, norm)));
}

static void scan_tile(int64_t item, void *scan)
{
    const struct scan *s = scan;
    const int64_t groups = ceil_div(s->y.rows, s->vector_count), chunk = item / groups;
    const int64_t first = item % groups * s->vector_count,
                  end = min64(first + s->vector_count, s->y.rows);
    const int64_t from = chunk * s->length,
                  to = min64(from + s->length, s->by_rows ? s->A.cols : s->A.rows);
    const struct tile t =
        s->by_rows ? (struct tile){first, end, from, to} : (struct tile){from, to, first, end};
    double norms[MAX_TILE_VECTORS];
    sum_tile(s, t, 1, norms);
    if (s->norm == 'F')
        compute_square_roots(s, t, end - first, norms);
    for (int64_t vector_index = first; vector_index < end; vector_index++)
        if (s->partial)
            s->partial[vector_index + chunk * s->y.rows] = norms[vector_index - first];
        else
            update_result(s, vector_index, norms[vector_index - first]);
}

void host_compute_norms(char norm, char trans, bool real_parts, struct block A, struct band band,
                        struct block weights, struct block y)
{
    if (A.rows == 0 || A.cols == 0)
        return;
    struct scan s = {norm,
                     trans == 'N',
                     real_parts,
                     A,
                     y,
                     band,
                     .weights =
                         norm == '1' && weights.buffer ? get_element_address(weights, 0, 0) : NULL};
    const int64_t length = s.by_rows ? A.cols : A.rows;
    s.vector_count = min64(min64(y.rows, MAX_TILE_VECTORS),
                           s.by_rows ? MAX_TILE_VECTORS : ceil_div(TILE_ELEMENTS, length));
    const int64_t groups = ceil_div(y.rows, s.vector_count);
    int64_t chunk_count =
        min64(TARGET_TILE_COUNT / groups, s.vector_count * length / TILE_ELEMENTS);
    if (chunk_count < 2 ||
        !(s.partial = malloc((size_t)(chunk_count * y.rows) * sizeof *s.partial)))
        chunk_count = 1;
    s.length = ceil_div(length, chunk_count);
    thread_pool_run(groups * chunk_count, scan_tile, &s);
    for (int64_t vector_index = 0; vector_index < y.rows && s.partial; vector_index++) {
        double total = 0;
        for (int64_t chunk = 0; chunk < chunk_count; chunk++)
            total = combine_norms(norm, total, s.partial[vector_index + chunk * y.rows]);
        update_result(&s, vector_index, total);
    }
    free(s.partial);
}

double host_find_max_abs(struct block x)
{
    double largest = 0;
    host_compute_norms('M', 'T', false, x, make_full_band(), (struct block){0},
                       make_block(TYPE_D, &largest, 1, 1, 1));
    return largest;
}

struct tiny_entry_search {
    struct block A;
    int64_t chunk_columns;
    atomic_bool found;
};

static void search_chunk(int64_t chunk, void *context)
{
    struct tiny_entry_search *search = context;
    const struct block A = search->A;
    const int64_t length = A.rows * (is_complex(A.type) ? 2 : 1),
                  first = chunk * search->chunk_columns;
    /* The bits of a magnitude m, as an integer, are in 1 .. bound - 1 if (m - bound) & -m is
       negative. Unlike a comparison, that is vectorized and raises no floating-point flag. */
    int32_t single_signs = 0, single_bits;
    int64_t double_signs = 0, double_bits;
    for (int64_t j = first; j < min64(first + search->chunk_columns, A.cols); j++) {
        const char *column = get_element_address(A, 0, j);
        for (int64_t i = 0; i < length && is_single(A.type); i++) {
            memcpy(&single_bits, column + i * sizeof single_bits, sizeof single_bits);
            single_bits &= INT32_MAX;
            single_signs |= (single_bits - (FLT_MANT_DIG << (FLT_MANT_DIG - 1))) & -single_bits;
        }
        for (int64_t i = 0; i < length && !is_single(A.type); i++) {
            memcpy(&double_bits, column + i * sizeof double_bits, sizeof double_bits);
            double_bits &= INT64_MAX;
            double_signs |=
                (double_bits - ((int64_t)DBL_MANT_DIG << (DBL_MANT_DIG - 1))) & -double_bits;
        }
    }
    if (single_signs < 0 || double_signs < 0)
        search->found = true;
}

bool has_tiny_entry(struct block A)
{
    struct tiny_entry_search search = {A, ceil_div(INT64_C(8) * TILE_ELEMENTS, max64(A.rows, 1)),
                                       false};
    thread_pool_run(ceil_div(A.cols, search.chunk_columns), search_chunk, &search);
    return search.found;
}

bool host_lacn2(struct lacn2 *state, struct block x)
{
    union element estimate = to_element(x.type, make_real_scalar(state->estimate));
    void *vector = get_element_address(x, 0, 0);
    if (is_complex(x.type))
        host_library[x.type].lacn2.of_complex(ROWS(x), state->v, vector, &estimate, &state->kase,
                                              state->saved);
    else
        host_library[x.type].lacn2.real(ROWS(x), state->v, vector, state->signs, &estimate,
                                        &state->kase, state->saved);
    state->estimate = is_single(x.type) ? estimate.s[0] : estimate.d[0];
    return state->kase != 0;
}
