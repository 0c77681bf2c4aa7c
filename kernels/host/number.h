/* Elements of any type as C's complex doubles, for arithmetic that is not worth compiling four
 * times.
 */
#ifndef KERNELS_HOST_NUMBER_H
#define KERNELS_HOST_NUMBER_H

#include "kernels/host/element.h"

#include <complex.h>

typedef double complex number;

static inline number get_number(struct block A, int64_t i, int64_t j)
{
    const struct scalar x = get_element(A, i, j);
    return __builtin_complex(x.re, x.im);
}

static inline void put_number(struct block A, int64_t i, int64_t j, number x)
{
    put_element(A, i, j, (struct scalar){creal(x), cimag(x)});
}

/* Returns |re| + |im|, by which LAPACK chooses pivots. */
static inline double get_abs1(number x)
{
    return fabs(creal(x)) + fabs(cimag(x));
}

/* x / d = (x s) (1 / (d s)). The power of two s keeps the reciprocal of a subnormal or huge d in
   range. */
struct divisor {
    number inverse;
    double scale;
};

static inline struct divisor make_divisor(number d)
{
    const double size = get_abs1(d), tiny = 2 * DBL_MIN;
    const double scale = size < tiny ? 4 / DBL_EPSILON : size > 1 / tiny ? 0.125 : 1;
    return (struct divisor){1 / (d * scale), scale};
}

static inline number divide_number(number x, struct divisor d)
{
    return x * d.scale * d.inverse;
}

#endif
