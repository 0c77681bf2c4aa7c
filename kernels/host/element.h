/* Single elements of host blocks, for the code that is not worth compiling once for each type. */
#ifndef KERNELS_HOST_ELEMENT_H
#define KERNELS_HOST_ELEMENT_H

#include "kernels/block.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Storage for an element of any type. A real element aliases the real part of a complex one. */
union element {
    float s[2];
    double d[2];
    int integer;
};

static inline union element to_element(enum type type, struct scalar value)
{
    if (is_single(type))
        return (union element){.s = {(float)value.re, (float)value.im}};
    return (union element){.d = {value.re, value.im}};
}

static inline struct scalar get_element(struct block A, int64_t i, int64_t j)
{
    const float *s = get_element_address(A, i, j);
    const double *d = get_element_address(A, i, j);
    if (is_single(A.type))
        return (struct scalar){s[0], is_complex(A.type) ? s[1] : 0};
    return (struct scalar){d[0], is_complex(A.type) ? d[1] : 0};
}

static inline void put_element(struct block A, int64_t i, int64_t j, struct scalar value)
{
    float *s = get_element_address(A, i, j);
    double *d = get_element_address(A, i, j);
    if (is_single(A.type))
        s[0] = (float)value.re;
    else
        d[0] = value.re;
    if (A.type == TYPE_C)
        s[1] = (float)value.im;
    if (A.type == TYPE_Z)
        d[1] = value.im;
}

/* With a constant `size`, this compiles to one move. */
static inline void copy_element(int64_t size, const void *from, void *to)
{
    if (size == 4)
        memmove(to, from, 4);
    else if (size == 8)
        memmove(to, from, 8);
    else
        memmove(to, from, 16);
}

typedef bool element_predicate(enum type type, struct scalar value);

__attribute__((always_inline)) static inline int64_t scan_diagonal(struct block A, enum type type,
                                                                   element_predicate *predicate)
{
    A.type = type;
    for (int64_t i = 0; i < min64(A.rows, A.cols); i++)
        if (predicate(type, get_element(A, i, i)))
            return i + 1;
    return 0;
}

/* Returns the 1-based index of the first diagonal entry that satisfies `predicate`, or 0. Each type
   has a separate loop, because in a small solve this scan takes as long as the arithmetic. */
__attribute__((always_inline)) static inline int64_t find_on_diagonal(struct block A,
                                                                      element_predicate *predicate)
{
    return A.type == TYPE_D   ? scan_diagonal(A, TYPE_D, predicate)
           : A.type == TYPE_S ? scan_diagonal(A, TYPE_S, predicate)
           : A.type == TYPE_Z ? scan_diagonal(A, TYPE_Z, predicate)
                              : scan_diagonal(A, TYPE_C, predicate);
}

static inline struct scalar conjugate_scalar(struct scalar value)
{
    return (struct scalar){value.re, -value.im};
}

/* Whether multiplying by 1 / value is as accurate as dividing by `value`. False for zero and
   NaN. */
static inline bool has_safe_reciprocal(enum type type, struct scalar value)
{
    const double size = fabs(value.re) + fabs(value.im);
    const double min_size = 4 * (is_single(type) ? FLT_MIN : DBL_MIN);
    return isgreaterequal(size, min_size) && islessequal(size, 1 / min_size);
}

/* Returns x / y, without intermediate overflow or underflow. */
struct scalar divide_scalars(struct scalar x, struct scalar y);

/* A = A / divisor, by true division. */
void divide_block(struct block A, struct scalar divisor);

#endif
