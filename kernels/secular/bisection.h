/* Refines the small eigenvalues or singular values of a tree by multisection. C and CUDA.

   A Sturm count is exact for a matrix whose entries differ from the given ones by a few ulps, so a
   refined value has all the digits that the entries determine. The singular values of a bidiagonal
   matrix of order n are the upper half of the eigenvalues of a tridiagonal matrix of order 2 n,
   which has a zero diagonal and the same entries beside it (Golub and Kahan). */
#ifndef KERNELS_SECULAR_BISECTION_H
#define KERNELS_SECULAR_BISECTION_H

#include "kernels/secular/merge.h"

#include <string.h>

/* One pass over the matrix counts at PROBE_COUNT shifts. A CPU pipelines their divisions. */
enum { PROBES_PER_LANE = LANE_COUNT == 1 ? 8 : 1, PROBE_COUNT = PROBES_PER_LANE * LANE_COUNT };

/* The search runs on the matrix divided by 2^SCALED_EXPONENT. The Sturm counts of a bidiagonal
   matrix would overflow at shifts below MIN_SHIFT. */
#define MIN_SHIFT 0x1p-1000

COLLECTIVE int64_t get_bits(double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Maps the doubles to integers in ascending order, so that bisecting an interval of ordinals finds
   the exponent first. Ordinal 0 represents all magnitudes up to MIN_SHIFT. */
COLLECTIVE int64_t convert_to_ordinal(double x)
{
    const int64_t magnitude = get_bits(fmax(fabs(x), MIN_SHIFT)) - get_bits(MIN_SHIFT);
    return x < 0 ? -magnitude : magnitude;
}

COLLECTIVE double convert_from_ordinal(int64_t ordinal)
{
    const int64_t bits = (ordinal < 0 ? -ordinal : ordinal) + get_bits(MIN_SHIFT);
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return ordinal < 0 ? -magnitude : magnitude;
}

/* The state of the LDL^T factorizations of T - shift I, for one lane's shifts. */
struct sturm_sequences {
    double shifts[PROBES_PER_LANE], pivots[PROBES_PER_LANE], negative_counts[PROBES_PER_LANE];
};

/* Eliminates the next row. `coupling` is its entry left of the diagonal. */
COLLECTIVE void eliminate_row(struct sturm_sequences *s, double coupling, double diagonal)
{
    for (int k = 0; k < PROBES_PER_LANE; k++) {
        const double pivot = (diagonal - s->shifts[k]) - coupling * (coupling / s->pivots[k]);
        s->pivots[k] = pivot == 0 ? -DBL_MIN : pivot;
        s->negative_counts[k] += pivot <= 0 ? 1.0 : 0.0;
    }
}

/* An interval of ordinals that contains the value. */
struct bracket {
    int64_t low, high;
    /* If first_distance is not 0, the probes lie on both sides of `estimate`, at distances that
       grow geometrically from first_distance. Otherwise they divide the interval evenly. */
    int64_t first_distance, estimate;
};

/* Returns the ordinal of probe k. Probes -1 and PROBE_COUNT are the ends of the bracket. */
COLLECTIVE int64_t get_probe(struct bracket b, int64_t k)
{
    if (k < 0 || k == PROBE_COUNT)
        return k < 0 ? b.low : b.high;
    if (b.first_distance == 0)
        return b.low + (int64_t)((double)(b.high - b.low) * (double)(k + 1) / (PROBE_COUNT + 1));
    const int64_t half = PROBE_COUNT / 2, step = k < half ? half - 1 - k : k - half;
    const int64_t distance = b.first_distance << step * (32 / half);
    const int64_t probe = b.estimate + (k < half ? -distance : distance);
    return probe < b.low ? b.low : probe > b.high ? b.high : probe;
}

/* Returns the part of `b` between two adjacent probes that contains eigenvalue `index`, counted
   from 0 in ascending order. */
COLLECTIVE struct bracket narrow_bracket(struct level root, int64_t index, struct bracket b)
{
    const double *d = get_field(root.tree, DIAGONAL), *e = get_field(root.tree, COUPLING);
    const double scale = ldexp(1.0, -SCALED_EXPONENT);
    struct sturm_sequences s;
    for (int k = 0; k < PROBES_PER_LANE; k++) {
        s.shifts[k] = convert_from_ordinal(get_probe(b, LANE_INDEX * PROBES_PER_LANE + k));
        s.pivots[k] = 1;
        s.negative_counts[k] = 0;
    }
    const int64_t order = root.n - root.singular;
    for (int64_t first = 0; first < order; first += LANE_COUNT) {
        const int64_t row = first + LANE_INDEX < order ? first + LANE_INDEX : first;
        const double row_d = scale * d[row], row_e = row > 0 ? scale * e[row - 1] : 0;
        for (int64_t lane = 0; lane < LANE_COUNT && first + lane < order; lane++) {
            const double diagonal = READ_LANE(row_d, lane);
            eliminate_row(&s, READ_LANE(row_e, lane), root.singular ? 0 : diagonal);
            if (root.singular)
                eliminate_row(&s, diagonal, 0);
        }
    }
    double probes_below = 0;
    for (int k = 0; k < PROBES_PER_LANE; k++)
        probes_below += s.negative_counts[k] <= (double)index;
    const int64_t above = (int64_t)reduce_lanes_sum(probes_below);
    const struct bracket narrowed = {get_probe(b, above - 1), get_probe(b, above), 0, 0};
    return narrowed;
}

/* Refines VALUES[row] of a solved tree to the working precision, if an error of a few ulps of the
   largest value could exceed that. A value that the counts confirm is not changed. */
COLLECTIVE void refine_value(struct level root, bool single_precision, int64_t row)
{
    const double precision_ratio = single_precision ? FLT_EPSILON / DBL_EPSILON : 1;
    const double value = ldexp(get_field(root.tree, VALUES)[row], -SCALED_EXPONENT);
    if (row >= root.n - root.singular || fabs(value) * precision_ratio >= 1.0 / 8)
        return;
    const int64_t tolerance = single_precision ? INT64_C(1) << 27 : 4; /* in ulps of a double */
    const int64_t index = root.singular ? 2 * (root.n - 1) - 1 - row : row;
    const int64_t estimate = convert_to_ordinal(value), bound = convert_to_ordinal(1);
    struct bracket b = {root.singular ? 0 : -bound, bound, tolerance, estimate};
    while (b.high - b.low > 2 * tolerance)
        b = narrow_bracket(root, index, b);
    if (estimate >= b.low && estimate <= b.high)
        return;
    const bool is_zero = b.low <= 0 && b.high >= 0;
    get_field(root.tree, VALUES)[row] =
        is_zero ? 0 : ldexp(convert_from_ordinal(b.low + (b.high - b.low) / 2), SCALED_EXPONENT);
}

/* Restores the order of values that refinement has moved past a neighbour by a few ulps, and the
   scale of the matrix. */
COLLECTIVE void finish_values(struct level root)
{
    double *values = get_field(root.tree, VALUES), previous = -INFINITY;
    const double exponent = *get_field(root.tree, EXPONENT);
    const int64_t count = root.n - root.singular;
    for (int64_t first = 0; first < count; first += LANE_COUNT) {
        const int64_t rank = first + LANE_INDEX, row = root.singular ? count - 1 - rank : rank;
        double value = rank < count ? fmax(values[row], previous) : previous;
        for (int distance = 1; distance < LANE_COUNT; distance *= 2)
            value =
                fmax(value, READ_LANE(value, LANE_INDEX >= distance ? LANE_INDEX - distance : 0));
        previous = READ_LANE(value, LANE_COUNT - 1);
        if (rank < count)
            values[row] = isnan(exponent) ? exponent : ldexp(value, (int)exponent);
    }
}

#endif
