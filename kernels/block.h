/* Blocks, the kernels' matrix type: column-major storage with a run-time element type. This header
   is both C and C++. */
#ifndef KERNELS_BLOCK_H
#define KERNELS_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum type { TYPE_S, TYPE_D, TYPE_C, TYPE_Z, TYPE_INT };

/* Holds a scalar of any element type. */
struct scalar {
    double re, im;
};

/* Column-major storage. On the host, `buffer` is an address; on a device it is an opaque handle of
   the back end's. `offset` and `ld` count elements. */
struct block {
    enum type type;
    void *buffer;
    int64_t offset;
    int64_t rows, cols, ld;
};

/* The elements (i, j) of a block with low <= i - j <= high. */
struct band {
    int64_t low, high;
};

#define UNBOUNDED (INT64_C(1) << 60)

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t get_element_size(enum type type)
{
    return type == TYPE_Z ? 16 : type == TYPE_D || type == TYPE_C ? 8 : 4;
}

static inline bool is_complex(enum type type)
{
    return type == TYPE_C || type == TYPE_Z;
}

static inline bool is_single(enum type type)
{
    return type == TYPE_S || type == TYPE_C;
}

/* Returns the single-precision type that is real or complex as `type` is. */
static inline enum type get_single_type(enum type type)
{
    return is_complex(type) ? TYPE_C : TYPE_S;
}

/* Returns the real type with the precision of `type`. */
static inline enum type get_real_type(enum type type)
{
    return is_single(type) ? TYPE_S : TYPE_D;
}

static inline struct scalar make_real_scalar(double value)
{
    const struct scalar scalar = {value, 0};
    return scalar;
}

static inline bool scalar_equals(struct scalar scalar, double value)
{
    return scalar.re == value && scalar.im == 0;
}

static inline struct band make_full_band(void)
{
    const struct band band = {-UNBOUNDED, UNBOUNDED};
    return band;
}

/* Whether every element of A is within `band`. */
static inline bool band_covers_block(struct band band, struct block A)
{
    return band.low <= 1 - A.cols && band.high >= A.rows - 1;
}

static inline struct block make_block(enum type type, const void *address, int64_t rows,
                                      int64_t cols, int64_t ld)
{
    const struct block A = {type, (void *)address, 0, rows, cols, ld};
    return A;
}

/* Returns the rows x cols block of A that starts at element (i, j). Bounds are not checked. */
static inline struct block get_sub_block(struct block A, int64_t i, int64_t j, int64_t rows,
                                         int64_t cols)
{
    A.offset += i + j * A.ld;
    A.rows = rows;
    A.cols = cols;
    return A;
}

/* Returns the address of A(i, j). Valid only if A's buffer is an address. */
static inline void *get_element_address(struct block A, int64_t i, int64_t j)
{
    return (char *)A.buffer + (A.offset + i + j * A.ld) * get_element_size(A.type);
}

#endif
