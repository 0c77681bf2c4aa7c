/* Element-level operations of the integer product, for the host and the GPU. C and CUDA.

   Integers are stored in doubles, and every operation on them is exact. `parts` is 1 for real
   matrices and 2 for complex ones, and is also the number of products for each modulus. */
#ifndef KERNELS_INTEGER_ELEMENTS_H
#define KERNELS_INTEGER_ELEMENTS_H

#include "kernels/block.h"

#include <math.h>
#include <string.h>

#ifdef __CUDACC__
#define INTEGER_INLINE static __host__ __device__ __forceinline__
#else
#define INTEGER_INLINE static inline
#endif

#ifdef __CUDA_ARCH__
#define UNROLL_LOOP _Pragma("unroll")
#else
#define UNROLL_LOOP
#endif

enum { MAX_MODULI = 20, LIMB_COUNT = 4 };

/* The value of a bigint is the sum of limb[i] RADIX^i. */
#define RADIX 0x1p39

struct bigint {
    double limb[LIMB_COUNT];
};

struct modulus {
    uint32_t p_integer;
    double p, inverse;
    double radix; /* RADIX mod p */
    double root;  /* square root of -1 mod p, for complex numbers */
    /* The Chinese remainder weights of a residue in the real part and in the imaginary part, modulo
       the product of the moduli. */
    struct bigint weight[2];
};

struct moduli {
    int count;
    double max_norm; /* the norm of a scaled vector is in (max_norm / 2, max_norm] */
    /* 1 / product, and the product of the moduli. */
    double inverse;
    struct bigint product;
    struct modulus items[MAX_MODULI];
};

/* The rows of op(A), or the columns of op(B). Strides count doubles. */
struct vectors {
    const double *data;
    int64_t count, length;
    int64_t vector_stride, element_stride; /* between vectors, and within a vector */
    double imaginary_sign;                 /* -1 if the vectors are conjugated, else 1 */
    double *norms;                         /* set by the scan; 1 for a zero vector */
};

/* C = alpha A^T B + beta C within the band. */
struct integer_product {
    int parts;
    struct vectors A, B;
    double *C;
    int64_t ldc; /* in doubles */
    struct band band;
    struct scalar alpha, beta;
    bool hermitian; /* the diagonal, which is an edge of the band, is real */
};

INTEGER_INLINE int64_t get_double_bits(double x)
{
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

INTEGER_INLINE double make_power_of_two(int64_t exponent)
{
    const int64_t bits = (exponent + 1023) << 52;
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Adding this offset rounds a number below 2^51 to an integer, which is then in the low bits of the
   sum. */
#define ROUNDING_OFFSET 0x1.8p52

INTEGER_INLINE double round_to_nearest(double x)
{
    return x + ROUNDING_OFFSET - ROUNDING_OFFSET;
}

INTEGER_INLINE uint32_t round_to_uint32(double x)
{
    return (uint32_t)get_double_bits(x + ROUNDING_OFFSET);
}

/* Scan of the operands' dynamic range */

/* Partial sums over elements of one vector. Subnormal numbers count as zeros, except in
   `max_abs`. */
struct accumulator {
    double sum_of_squares, max_abs;
    int64_t nonzero_count, log_sum;
};

/* Each field is the maximum over an operand's nonzero vectors. Logarithms are to base 2. */
struct range_statistics {
    float zero_fraction; /* 1 for a vector that cannot be scaled */
    float log_spread;    /* the mean of log (max_abs / |x|), in which a zero counts as 0 */
    float lost_bits;     /* log_spread + log (root mean square / max_abs) */
};

/* For normal x, returns 2^20 (1023 + log2 |x|), underestimated by up to 9% of 2^20. */
INTEGER_INLINE int32_t estimate_log2(double x)
{
    return (int32_t)(get_double_bits(x) >> 32) & INT32_MAX;
}

INTEGER_INLINE void accumulate_element(struct accumulator *accumulator, const struct vectors *X,
                                       int64_t v, int64_t l, int parts)
{
    const double *x = X->data + v * X->vector_stride + l * X->element_stride;
    const double re = x[0], im = parts == 2 ? x[1] : 0;
    const double magnitude = fmax(fabs(re), fabs(im));
    const int32_t logarithm = estimate_log2(magnitude);
    const bool is_normal = logarithm >= 1 << 20;
    accumulator->sum_of_squares += re * re + im * im;
    accumulator->max_abs = fmax(accumulator->max_abs, magnitude);
    accumulator->nonzero_count += is_normal;
    accumulator->log_sum += is_normal ? logarithm : 0;
}

INTEGER_INLINE struct accumulator merge_accumulators(struct accumulator x, struct accumulator y)
{
    const struct accumulator sum = {x.sum_of_squares + y.sum_of_squares, fmax(x.max_abs, y.max_abs),
                                    x.nonzero_count + y.nonzero_count, x.log_sum + y.log_sum};
    return sum;
}

INTEGER_INLINE struct range_statistics merge_statistics(struct range_statistics x,
                                                        struct range_statistics y)
{
    const struct range_statistics merged = {fmaxf(x.zero_fraction, y.zero_fraction),
                                            fmaxf(x.log_spread, y.log_spread),
                                            fmaxf(x.lost_bits, y.lost_bits)};
    return merged;
}

/* Sets X->norms[v] from the sums over all elements of vector v, and returns its statistics. A norm
   that could make a scale factor or an entry of the product overflow gives zero_fraction = 1, as do
   NaN and Inf. */
INTEGER_INLINE struct range_statistics finalize_accumulator(const struct vectors *X, int64_t v,
                                                            struct accumulator accumulator)
{
    struct range_statistics statistics = {0, 0, 0};
    X->norms[v] = 1;
    if (accumulator.sum_of_squares == 0 && accumulator.max_abs == 0)
        return statistics;
    statistics.zero_fraction = 1;
    if (!(accumulator.sum_of_squares > 0x1p-960 && accumulator.sum_of_squares < 0x1p960))
        return statistics;
    const double length = (double)X->length;
    const int64_t max_log = estimate_log2(accumulator.max_abs);
    const double log_spread =
        (double)(max_log * accumulator.nonzero_count - accumulator.log_sum) * 0x1p-20 / length;
    X->norms[v] = sqrt(accumulator.sum_of_squares);
    statistics.zero_fraction = (float)((double)(X->length - accumulator.nonzero_count) / length);
    statistics.log_spread = (float)log_spread;
    statistics.lost_bits = (float)(log_spread + log2(accumulator.sum_of_squares / length) / 2 -
                                   ((double)max_log * 0x1p-20 - 1023));
    return statistics;
}

/* Conversion to residues */

/* Returns floor(log2 (moduli->max_norm / norm)). */
INTEGER_INLINE int64_t get_scale_exponent(const struct moduli *moduli, double norm)
{
    return (get_double_bits(moduli->max_norm) - get_double_bits(norm)) >> 52;
}

INTEGER_INLINE double get_vector_scale(const struct moduli *moduli, const struct vectors *X,
                                       int64_t v)
{
    return make_power_of_two(get_scale_exponent(moduli, X->norms[v]));
}

/* The integer high RADIX + low, for the real part and for the imaginary part. */
struct split_integer {
    double high[2], low[2];
};

/* Returns element l of vector v, multiplied by `scale` and rounded, or 0 if l >= X->length. */
INTEGER_INLINE struct split_integer load_scaled_element(const struct vectors *X, int64_t v,
                                                        int64_t l, int parts, double scale)
{
    struct split_integer x = {{0}, {0}};
    UNROLL_LOOP
    for (int part = 0; part < parts; part++) {
        const double y =
            (l < X->length ? X->data[v * X->vector_stride + l * X->element_stride + part] : 0) *
            (part ? scale * X->imaginary_sign : scale);
        x.high[part] = round_to_nearest(y * (1 / RADIX));
        x.low[part] = round_to_nearest(y - x.high[part] * RADIX);
    }
    return x;
}

/* Returns the residue of x mod p that has minimum magnitude. Requires |x| < 2^50. */
INTEGER_INLINE double reduce_modulo(const struct modulus *m, double x)
{
    return x - round_to_nearest(x * m->inverse) * m->p;
}

/* Returns a residue of x mod p in the low byte, signed. A complex number has two residues, re +
   root im (residue_index 0) and re - root im (1). The residues of a product are the products of its
   factors' residues. */
INTEGER_INLINE uint32_t compute_residue(const struct modulus *m, const struct split_integer *x,
                                        int parts, int residue_index)
{
    double sum = x->high[0] * m->radix + x->low[0];
    if (parts == 2)
        sum += (residue_index ? -m->root : m->root) *
               reduce_modulo(m, x->high[1] * m->radix + x->low[1]);
    return round_to_uint32(sum) - round_to_uint32(sum * m->inverse) * m->p_integer;
}

/* Reconstruction from residues */

INTEGER_INLINE void add_multiple(struct bigint *sum, double factor, const struct bigint *x)
{
    UNROLL_LOOP
    for (int i = 0; i < LIMB_COUNT; i++)
        sum->limb[i] += factor * x->limb[i];
}

/* Returns x with every limb but the last at most RADIX / 2 in magnitude. */
INTEGER_INLINE struct bigint propagate_carries(struct bigint x)
{
    UNROLL_LOOP
    for (int i = 0; i + 1 < LIMB_COUNT; i++) {
        const double carry = round_to_nearest(x.limb[i] * (1 / RADIX));
        x.limb[i] -= carry * RADIX;
        x.limb[i + 1] += carry;
    }
    return x;
}

/* After propagate_carries, the result is exact if x is representable as a double. */
INTEGER_INLINE double convert_bigint_to_double(struct bigint x)
{
    double value = x.limb[LIMB_COUNT - 1];
    UNROLL_LOOP
    for (int i = LIMB_COUNT - 2; i >= 0; i--)
        value = value * RADIX + x.limb[i];
    return value;
}

/* Adds the term of modulus m in the Chinese remainder theorem to sum[0] (real part) and sum[1]
   (imaginary part). The residues must be less than p in magnitude. */
INTEGER_INLINE void add_residues(struct bigint *sum, const struct modulus *m,
                                 const double *residues, int parts)
{
    if (parts == 1) {
        add_multiple(&sum[0], residues[0], &m->weight[0]);
    } else {
        add_multiple(&sum[0], residues[0] + residues[1], &m->weight[0]);
        add_multiple(&sum[1], residues[0] - residues[1], &m->weight[1]);
    }
}

/* Returns the number of minimum magnitude that is congruent to `sum` modulo moduli->product. */
INTEGER_INLINE double reduce_modulo_product(const struct moduli *moduli, struct bigint sum)
{
    add_multiple(&sum, -round_to_nearest(convert_bigint_to_double(sum) * moduli->inverse),
                 &moduli->product);
    return convert_bigint_to_double(propagate_carries(sum));
}

INTEGER_INLINE bool is_in_product(const struct integer_product *x, int64_t i, int64_t j)
{
    return i < x->A.count && j < x->B.count && i - j >= x->band.low && i - j <= x->band.high;
}

/* Returns factor x. If `factor` is real, an infinite part of x does not make the other part NaN. */
INTEGER_INLINE struct scalar multiply_scalars(struct scalar factor, struct scalar x)
{
    struct scalar result = {factor.re * x.re, factor.re * x.im};
    if (factor.im != 0) {
        result.re -= factor.im * x.im;
        result.im += factor.im * x.re;
    }
    return result;
}

/* The values that update_entry needs from memory, so that the loads of several entries can
   overlap. */
struct entry_inputs {
    struct scalar old_value; /* C(i, j), or 0 if beta = 0 */
    double row_norm;
};

INTEGER_INLINE struct entry_inputs read_entry(const struct integer_product *x, int parts, int64_t i,
                                              int64_t j)
{
    const double *c = x->C + i * parts + j * x->ldc;
    const bool reads_c = is_in_product(x, i, j) && (x->beta.re != 0 || x->beta.im != 0);
    const struct entry_inputs entry = {{reads_c ? c[0] : 0, reads_c && parts == 2 ? c[1] : 0},
                                       i < x->A.count ? x->A.norms[i] : 1};
    return entry;
}

/* Sets C(i, j) = alpha value + beta C(i, j), where value is `sum` reduced and unscaled. Does
   nothing if (i, j) is outside the matrix or the band. */
INTEGER_INLINE void update_entry(const struct integer_product *x, const struct moduli *moduli,
                                 int parts, int64_t i, int64_t j, struct entry_inputs entry,
                                 double column_norm, const struct bigint *sum)
{
    if (!is_in_product(x, i, j))
        return;
    const double row_scale = make_power_of_two(-get_scale_exponent(moduli, entry.row_norm));
    const double column_scale = make_power_of_two(-get_scale_exponent(moduli, column_norm));
    const struct scalar value = {
        reduce_modulo_product(moduli, sum[0]) * row_scale * column_scale,
        parts == 2 ? reduce_modulo_product(moduli, sum[1]) * row_scale * column_scale : 0};
    const struct scalar alpha_term = multiply_scalars(x->alpha, value),
                        beta_term = multiply_scalars(x->beta, entry.old_value);
    const bool is_real_entry = x->hermitian && (i - j == x->band.low || i - j == x->band.high);
    double *c = x->C + i * parts + j * x->ldc;
    c[0] = alpha_term.re + beta_term.re;
    if (parts == 2)
        c[1] = is_real_entry ? 0 : alpha_term.im + beta_term.im;
}

#endif
