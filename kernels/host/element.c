#include "kernels/host/element.h"

static int get_exponent(struct scalar x)
{
    int exponent = 0;
    const double larger = fmax(fabs(x.re), fabs(x.im));
    if (isfinite(larger))
        frexp(larger, &exponent);
    return exponent;
}

static struct scalar scale_by_power_of_two(struct scalar x, int exponent)
{
    return (struct scalar){ldexp(x.re, exponent), ldexp(x.im, exponent)};
}

struct scalar divide_scalars(struct scalar x, struct scalar y)
{
    if (y.im == 0)
        return (struct scalar){x.re / y.re, x.im / y.re};
    const int x_exponent = get_exponent(x), y_exponent = get_exponent(y);
    x = scale_by_power_of_two(x, -x_exponent);
    y = scale_by_power_of_two(y, -y_exponent);
    const double square = y.re * y.re + y.im * y.im;
    const struct scalar ratio = {(x.re * y.re + x.im * y.im) / square,
                                 (x.im * y.re - x.re * y.im) / square};
    return scale_by_power_of_two(ratio, x_exponent - y_exponent);
}

void divide_block(struct block A, struct scalar divisor)
{
    for (int64_t j = 0; j < A.cols; j++)
        for (int64_t i = 0; i < A.rows; i++)
            put_element(A, i, j, divide_scalars(get_element(A, i, j), divisor));
}
