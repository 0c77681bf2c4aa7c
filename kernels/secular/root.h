/* Computes one root of the secular equation, 1 + sum of squares[j] / (poles[j] - x) = 0. Compiles
   as C and CUDA.

   Each step solves a model with two poles, as in R.-C. Li's "Solving secular equations stably and
   efficiently" (LAPACK Working Note 89). A bracket safeguards the iteration. */
#ifndef KERNELS_SECULAR_ROOT_H
#define KERNELS_SECULAR_ROOT_H

#include "kernels/secular/lanes.h"
#include "kernels/secular/tree.h"

#include <float.h>
#include <stdbool.h>

/* After MODEL_STEPS steps the iteration only bisects. The remaining steps suffice to close any
   bracket. */
enum { MODEL_STEPS = 24, MAX_ROOT_STEPS = MODEL_STEPS + 80 };

/* `poles` is strictly ascending, and `squares` is positive. */
struct secular_equation {
    const double *poles, *squares;
    int64_t count;
    bool singular; /* the equation is in the squares of the poles and of x */
};

struct root {
    double origin, shift; /* the nearest pole, and the distance from it */
};

struct partial_sum {
    double value, derivative;
};

COLLECTIVE struct partial_sum sum_terms(const struct secular_equation *x, int64_t first,
                                        int64_t end, struct root estimate)
{
    struct partial_sum sum = {0, 0};
    for (int64_t j = first + LANE_INDEX; j < end; j += LANE_COUNT) {
        const double inverse =
            1 / (get_pole_distance(x->singular, x->poles[j], estimate.origin) - estimate.shift);
        sum.value += x->squares[j] * inverse;
        sum.derivative += x->squares[j] * inverse * inverse;
    }
    sum.value = reduce_lanes_sum(sum.value);
    sum.derivative = reduce_lanes_sum(sum.derivative);
    return sum;
}

/* Returns the root t of c - a / t + b / (gap - t): between the poles 0 and `gap` if is_interior,
   and otherwise on the other side of 0. */
COLLECTIVE double solve_two_pole_model(double a, double b, double c, double gap, bool is_interior)
{
    const double leading = c * gap, middle = leading + a + b, offset = leading - a + b;
    const double sum = middle + copysign(sqrt(offset * offset + 4 * a * b), middle);
    return gap * ((middle > 0) == is_interior ? 2 * a / sum : sum / (2 * leading));
}

/* Uses the geometric mean while the bracket is wide, since a root may be very close to its pole. */
COLLECTIVE double bisect_bracket(double near, double far)
{
    return fabs(far) > 4 * fabs(near) ? copysign(sqrt(fabs(near)) * sqrt(fabs(far)), far)
                                      : (near + far) / 2;
}

/* Returns root i, which lies between poles i and i + 1, or above the last pole. */
COLLECTIVE struct root solve_secular_equation(const struct secular_equation *x, int64_t i)
{
    const bool is_interior = i + 1 < x->count;
    int64_t origin_index = i, other_index = is_interior ? i + 1 : i - 1;
    struct root estimate = {x->poles[i], x->squares[i]};
    if (x->count == 1)
        return estimate;
    /* |z| <= 1, and after deflation no root is closer to a pole than `near`. */
    double near = 0x1p-700,
           far = is_interior
                     ? get_pole_distance(x->singular, x->poles[other_index], estimate.origin) / 2
                     : 1.5;
    estimate.shift = far;
    if (is_interior && 1 + sum_terms(x, 0, x->count, estimate).value < 0) {
        origin_index = other_index, other_index = i;
        near = -near, far = -far;
        estimate.origin = x->poles[origin_index];
        estimate.shift = far;
    }

    const double gap = get_pole_distance(x->singular, x->poles[other_index], estimate.origin),
                 square = x->squares[origin_index];
    bool fixed_weight = true;
    double previous_f = 0;
    for (int step = 0; step < MAX_ROOT_STEPS; step++) {
        const struct partial_sum below = sum_terms(x, 0, origin_index, estimate),
                                 above = sum_terms(x, origin_index + 1, x->count, estimate);
        const double t = estimate.shift, f = 1 + below.value + above.value - square / t;
        if (fabs(f) <= DBL_EPSILON * (1 - below.value + above.value + fabs(square / t)))
            break;
        *((f > 0) == (t > 0) ? &far : &near) = t;

        /* With fixed_weight, the model assigns all other terms to the other pole. Otherwise it
           assigns each term to the pole on its side (Li's "middle way"). */
        fixed_weight ^= is_interior && f * previous_f > 0 && fabs(f) > fabs(previous_f) / 10;
        const double origin_side_derivative =
                         other_index > origin_index ? below.derivative : above.derivative,
                     other_side_derivative =
                         other_index > origin_index ? above.derivative : below.derivative;
        const double a = square + (fixed_weight ? 0 : t * (t * origin_side_derivative)),
                     b = (gap - t) * (gap - t) *
                         (other_side_derivative + (fixed_weight ? origin_side_derivative : 0));
        const double next = solve_two_pole_model(a, b, f + a / t - b / (gap - t), gap, is_interior);
        if (fmin(fabs(next - t), fabs(far - near)) <= 4 * DBL_EPSILON * fabs(t))
            break;
        estimate.shift = step < MODEL_STEPS && next / near > 1 && next / far < 1
                             ? next
                             : bisect_bracket(near, far);
        previous_f = f;
    }
    return estimate;
}

#endif
