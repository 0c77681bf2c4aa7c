/* Residuals of matrix equations by reference loops. A small residual is formed column by column; a
   large one is applied to a random vector, which reads each matrix once. */
#include "testing/kernels/fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A value, and the sum of the absolute values of its terms. */
struct bounded_value {
    dcomplex value;
    double bound;
};

static void add_product(struct bounded_value *sum, dcomplex factor, struct bounded_value x)
{
    sum->value += factor * x.value;
    sum->bound += (fabs(creal(factor)) + fabs(cimag(factor))) * x.bound;
}

/* y += op(A) x */
static void apply_factor(struct factor F, const struct bounded_value *x, struct bounded_value *y)
{
    const struct band band = F.uplo ? make_triangle_band(F.uplo, 'N') : make_full_band();
    const bool transposed = F.op == 'T' || F.op == 'C';
    for (int64_t j = 0; j < F.A.cols; j++) {
        if (!transposed && !F.mirror && x[j].bound == 0)
            continue;
        for (int64_t i = max64(j + band.low, 0); i < min64(j + band.high + 1, F.A.rows); i++) {
            dcomplex a = i == j && F.diag == 'U' ? 1 : get_entry(F.A, i, j);
            if (i == j && F.mirror == 'C')
                a = creal(a);
            if (!transposed)
                add_product(&y[i], a, x[j]);
            if (transposed || (F.mirror && i != j))
                add_product(&y[j], F.op == 'C' || F.mirror == 'C' ? conj(a) : a, x[i]);
        }
    }
}

static int64_t get_max_dimension(int64_t rows, int64_t cols, const struct term *terms, int count)
{
    int64_t max_dimension = max64(rows, cols);
    for (int t = 0; t < count; t++)
        max_dimension = max64(max_dimension, max64(terms[t].left.A.rows, terms[t].left.A.cols));
    return max_dimension;
}

static void add_term(const struct term *term, const struct bounded_value *x, int64_t length,
                     struct bounded_value *sum)
{
    struct bounded_value *scaled = calloc_or_exit(2 * length, sizeof *x), *middle = scaled + length;
    for (int64_t i = 0; i < length; i++)
        add_product(&scaled[i], term->alpha, x[i]);
    if (term->right.A.buffer)
        apply_factor(term->right, scaled, middle);
    else
        middle = scaled;
    if (term->left.A.buffer)
        apply_factor(term->left, middle, sum);
    else
        for (int64_t i = 0; i < length; i++)
            add_product(&sum[i], 1, middle[i]);
    free(scaled);
}

void expect_zero_sum(int64_t rows, int64_t cols, const struct term *terms, int count)
{
    const enum type type = terms[0].left.A.type;
    const int64_t length = get_max_dimension(rows, cols, terms, count);
    const bool by_columns = cols * length * min64(length, 100) <= 200000;
    struct bounded_value *x = calloc_or_exit(2 * length, sizeof *x), *sum = x + length;
    double residual = 0, bound = 0;
    for (int64_t probe = 0; probe < (by_columns ? cols : 1); probe++) {
        memset(x, 0, 2 * (size_t)length * sizeof *x);
        for (int64_t j = 0; j < cols; j++) {
            x[j].value = by_columns ? j == probe
                                    : (next_random_index(2) ? 1 : -1) + next_random_value(type) / 2;
            x[j].bound = cabs(x[j].value);
        }
        for (int t = 0; t < count; t++)
            if (terms[t].alpha != 0)
                add_term(&terms[t], x, length, sum);
        for (int64_t i = 0; i < rows; i++) {
            const double modulus = cabs(sum[i].value);
            residual = isfinite(modulus) ? fmax(residual, modulus) : INFINITY;
            bound = fmax(bound, sum[i].bound);
        }
    }
    free(x);
    expect_true(isfinite(residual) && residual <= 30 * get_unit_roundoff(type) * bound,
                "the residual is %.3g roundings", residual / bound / get_unit_roundoff(type));
}
