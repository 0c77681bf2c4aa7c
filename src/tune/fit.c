#include "src/tune/fit.h"

#include "src/routines/checks.h"

#include <math.h>
#include <string.h>

/* Fits only the terms in `term_mask`. Returns the residual sum of squares, or infinity if the solve
   fails or a coefficient is not positive. */
static double fit_term_subset(const struct sample *samples, int count, double overhead,
                              double min_flop_seconds, unsigned term_mask,
                              double seconds[TERM_COUNT])
{
    double A[TERM_COUNT][MAX_FIT_SAMPLES], b[MAX_FIT_SAMPLES];
    int columns = 0;
    for (int i = 0; i < count; i++) {
        double terms[TERM_COUNT];
        compute_cost_terms(samples[i].shape, terms);
        b[i] =
            fmax(1 - (overhead + min_flop_seconds * terms[TERM_FLOPS]) / samples[i].seconds, 0.01);
        columns = 0;
        for (enum term term = 0; term < TERM_COUNT; term++)
            if (term_mask >> term & 1)
                A[columns++][i] = terms[term] / samples[i].seconds;
    }
    struct call call;
    check_gels(init_call(&call, TYPE_D, "dgels"), 'N', count, columns, 1, A, MAX_FIT_SAMPLES, b,
               MAX_FIT_SAMPLES);
    if (columns > count || run_call_on_host(&call) != 0)
        return INFINITY;
    double squares = 0;
    for (int i = columns; i < count; i++)
        squares += b[i] * b[i];
    const double *solution = b;
    for (enum term term = 0; term < TERM_COUNT; term++) {
        seconds[term] = term_mask >> term & 1 ? *solution++ : 0;
        if (term_mask >> term & 1 && !(seconds[term] > 0))
            return INFINITY;
    }
    return squares;
}

/* dominant_term determines the time of kernels larger than any sample, so its coefficient is never
   left at 0. */
void fit_cost_terms(const struct sample *samples, int count, double overhead,
                    double min_flop_seconds, double seconds[TERM_COUNT])
{
    const enum term dominant_term = samples->shape.family == FAMILY_SWAP ? TERM_BYTES : TERM_FLOPS;
    double min_squares = INFINITY, candidate[TERM_COUNT];
    min_flop_seconds = dominant_term == TERM_FLOPS ? min_flop_seconds : 0;
    for (unsigned term_mask = min_flop_seconds > 0 ? 1 : 1U << dominant_term;
         term_mask < 2U << dominant_term; term_mask++) {
        const double squares =
            fit_term_subset(samples, count, overhead, min_flop_seconds, term_mask, candidate);
        if (squares < min_squares) {
            min_squares = squares;
            memcpy(seconds, candidate, sizeof candidate);
        }
    }
    seconds[TERM_FLOPS] += min_flop_seconds;
}
