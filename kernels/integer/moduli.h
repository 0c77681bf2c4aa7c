/* The moduli, the number of moduli that a product needs, and their derived constants. C and C++. */
#ifndef KERNELS_INTEGER_MODULI_H
#define KERNELS_INTEGER_MODULI_H

#include "kernels/integer/elements.h"

static inline int get_part_count(enum type type)
{
    return is_complex(type) ? 2 : 1;
}

/* Each list is pairwise coprime. The moduli for complex numbers are odd, and -1 is a square modulo
   each of them. */
static inline int get_modulus(int parts, int t)
{
    static const int lists[2][MAX_MODULI] = {{256, 255, 253, 251, 247, 241, 239, 233, 229, 227,
                                              223, 217, 211, 199, 197, 193, 191, 181, 179, 173},
                                             {241, 233, 229, 221, 205, 197, 193, 181, 173, 157,
                                              149, 137, 113, 109, 101, 97,  89,  73,  61,  53}};
    return lists[parts - 1][t];
}

/* By the Cauchy-Schwarz inequality, the dot product of two vectors with the returned norm is less
   than half the product of the first `count` moduli. The margin covers the rounding of the elements
   and of the norms. */
static inline double compute_max_norm(int parts, int count)
{
    double product = 1;
    for (int t = 0; t < count; t++)
        product *= get_modulus(parts, t);
    return sqrt(product / 2) * (1 - 0x1p-10);
}

/* Returns the minimum number of moduli that allows vectors of the given norm, or 0 if MAX_MODULI
   are not enough. */
static inline int count_moduli_for_norm(int parts, double norm)
{
    for (int count = 1; count <= MAX_MODULI; count++)
        if (compute_max_norm(parts, count) >= norm)
            return count;
    return 0;
}

/* With vectors scaled to a norm between R / 2 and R, the typical error is at most 0.82 |a| |b| / R
   in the 2-norm. The typical error of a double-precision sum of terms with random signs is 0.3 u
   |a| |b|, with u = 2^-53. */
#define TYPICAL_NORM (0.82 / 0.3 * 0x1p53)

/* For smaller k, the error bound of a dot product is too tight to allow for rounding the result. */
enum { MIN_INTEGER_DEPTH = 16 };

static inline int get_min_modulus_count(int parts)
{
    return count_moduli_for_norm(parts, TYPICAL_NORM);
}

/* Returns the number of moduli that reaches the typical error and keeps every entry within half of
   the double-precision error bound, k u sum |a| |b|. The other half is for rounding the result.
   Returns 0 if MAX_MODULI are not enough.

   Rounding the scaled vectors a and b changes their product by at most sqrt(k) (|a| + |b|) / 2 + k
   / 4. For complex vectors, both this change and the bound grow by sqrt(2). At least s k of the
   terms are nonzero, and their mean is at least their geometric mean, so sum |a| |b| is at least s
   |a| |b| 2^-loss. */
static inline int count_required_moduli(int parts, int64_t k, struct range_statistics A,
                                        struct range_statistics B)
{
    const double s = 1 - (double)A.zero_fraction - (double)B.zero_fraction;
    if (s < 0.125)
        return 0;
    const double loss =
        (double)A.lost_bits + B.lost_bits + ((double)A.log_spread + B.log_spread) * (1 / s - 1);
    const double required_norm = 4.04 * exp2(53 + fmin(loss, 100)) / (s * sqrt((double)k));
    return count_moduli_for_norm(parts, fmax(required_norm, TYPICAL_NORM));
}

/* Returns x such that factor x = 1 mod p. */
static inline int compute_modular_inverse(int factor, int p)
{
    int x = 1;
    while (factor * x % p != 1)
        x++;
    return x;
}

static inline struct bigint multiply_bigint(struct bigint x, double factor)
{
    struct bigint result = {{0}};
    add_multiple(&result, factor, &x);
    return propagate_carries(result);
}

static inline struct modulus prepare_modulus(int parts, int count, int t)
{
    const int p = get_modulus(parts, t);
    struct bigint cofactor = {{1}};
    int residue = parts; /* of `cofactor`, doubled where two residues are added */
    for (int i = 0; i < count; i++) {
        const int factor = i == t ? 1 : get_modulus(parts, i);
        cofactor = multiply_bigint(cofactor, factor);
        residue = residue * factor % p;
    }
    int root = 1;
    while (parts == 2 && root * root % p != p - 1)
        root++;
    const struct modulus modulus = {
        (uint32_t)p,
        (double)p,
        1.0 / p,
        (double)((int64_t)RADIX % p),
        (double)root,
        {multiply_bigint(cofactor, compute_modular_inverse(residue, p)),
         multiply_bigint(cofactor, compute_modular_inverse(residue * root % p, p))}};
    return modulus;
}

static inline void prepare_moduli(struct moduli *moduli, int parts, int count)
{
    memset(moduli, 0, sizeof *moduli);
    moduli->count = count;
    moduli->max_norm = compute_max_norm(parts, count);
    moduli->product.limb[0] = 1;
    for (int t = 0; t < count; t++) {
        moduli->items[t] = prepare_modulus(parts, count, t);
        moduli->product = multiply_bigint(moduli->product, moduli->items[t].p);
    }
    moduli->inverse = 1 / convert_bigint_to_double(moduli->product);
}

#endif
