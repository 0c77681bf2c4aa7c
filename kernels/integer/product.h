/* Double-precision GEMM and SYRK from products of 8-bit integers: the Ozaki scheme II. C and C++.

   The rows of op(A) and the columns of op(B) are scaled by powers of two and rounded to integers.
   Their product is computed exactly modulo each of several small numbers, and reconstructed by the
   Chinese remainder theorem. A back end supplies the four steps of struct integer_steps. */
#ifndef KERNELS_INTEGER_PRODUCT_H
#define KERNELS_INTEGER_PRODUCT_H

#include "kernels/integer/tiling.h"
#include "kernels/kernel.h"

/* Matrices of residues or of their sums, `parts` matrices for each modulus. `rows` and `cols` are
   multiples of TILE_ALIGNMENT, and each column of residues is one vector. `stride` counts
   elements. */
struct planes {
    char *data;
    int64_t rows, cols, stride;
};

struct integer_steps {
    int sum_bytes;
    /* Sets the norms of A and B and stores their statistics. Blocks until the device has
       finished. */
    void (*scan)(struct queue *queue, const struct integer_product *x,
                 struct range_statistics statistics[2]);
    /* Computes the residues of X. Zeroes the rows from X->length on, and does not write the columns
       from X->count on. */
    void (*convert)(struct queue *queue, const struct moduli *moduli, int parts,
                    const struct vectors *X, struct planes residues);
    /* sums = A^T B, plane by plane */
    void (*multiply)(struct queue *queue, const struct moduli *moduli, int parts, struct planes A,
                     struct planes B, struct planes sums);
    /* Reconstructs the tile's product from `sums`, and updates C. */
    void (*combine)(struct queue *queue, const struct moduli *moduli,
                    const struct integer_product *tile, struct planes sums);
};

static inline bool allows_integer_product(enum kernel kernel, const struct arguments *x)
{
    return (x->arithmetic == ARITHMETIC_INTEGER || x->arithmetic == ARITHMETIC_ALWAYS_INTEGER) &&
           (kernel == KERNEL_GEMM || kernel == KERNEL_SYRK) && !is_single(x->c.type) &&
           x->scratch.rows > 0;
}

static inline struct vectors make_vectors(struct block X, bool columns, bool conjugated)
{
    const int64_t row_stride = get_part_count(X.type), col_stride = row_stride * X.ld;
    const struct vectors vectors = {(const double *)get_element_address(X, 0, 0),
                                    columns ? X.cols : X.rows,
                                    columns ? X.rows : X.cols,
                                    columns ? col_stride : row_stride,
                                    columns ? row_stride : col_stride,
                                    conjugated ? -1.0 : 1.0,
                                    NULL};
    return vectors;
}

static inline struct integer_product make_integer_product(enum kernel kernel,
                                                          const struct arguments *x)
{
    const bool syrk = kernel == KERNEL_SYRK, hermitian = syrk && x->hermitian;
    const bool is_transposed = x->transa != 'N';
    const struct integer_product product = {
        get_part_count(x->c.type),
        make_vectors(x->a, is_transposed, syrk ? hermitian && is_transposed : x->transa == 'C'),
        syrk ? make_vectors(x->a, is_transposed, hermitian && !is_transposed)
             : make_vectors(x->b, x->transb == 'N', x->transb == 'C'),
        (double *)get_element_address(x->c, 0, 0),
        x->c.ld * get_part_count(x->c.type),
        {syrk && x->uplo == 'L' ? 0 : -UNBOUNDED, syrk && x->uplo == 'U' ? 0 : UNBOUNDED},
        hermitian ? make_real_scalar(x->alpha.re) : x->alpha,
        hermitian ? make_real_scalar(x->beta.re) : x->beta,
        hermitian};
    return product;
}

/* Returns `count` vectors from `first` on, each with `length` elements from `first_element` on,
   clipped to X. */
static inline struct vectors slice_vectors(struct vectors X, int64_t first, int64_t count,
                                           int64_t first_element, int64_t length)
{
    X.data += first * X.vector_stride + first_element * X.element_stride;
    X.norms += first;
    X.count = min64(count, X.count - first);
    X.length = min64(length, X.length - first_element);
    return X;
}

/* Returns the tile that starts at C(i, j) and at index l of the inner dimension. */
static inline struct integer_product get_product_tile(struct integer_product x, int64_t i,
                                                      int64_t j, int64_t l, struct extent size)
{
    x.A = slice_vectors(x.A, i, size.rows, l, size.depth);
    x.B = slice_vectors(x.B, j, size.cols, l, size.depth);
    x.C += i * x.parts + j * x.ldc;
    x.band.low -= i - j;
    x.band.high -= i - j;
    x.beta = l == 0 ? x.beta : make_real_scalar(1);
    return x;
}

static inline struct planes make_planes(char *data, int64_t rows, int64_t cols)
{
    struct planes planes = {NULL, pad_tile_size(rows), pad_tile_size(cols),
                            pad_tile_size(rows) * pad_tile_size(cols)};
    planes.data = data;
    return planes;
}

/* Converts one block of B to residues once, and multiplies it by each row tile of A. */
static inline void multiply_block(const struct integer_steps *steps, struct queue *queue,
                                  const struct moduli *moduli, const struct integer_product *x,
                                  struct extent size, char *memory)
{
    const int64_t plane_count = (int64_t)x->parts * moduli->count;
    const struct planes B_residues = make_planes(memory, x->B.length, x->B.count);
    char *const A_buffer = memory + plane_count * size.cols * size.depth;
    char *const sum_buffer = A_buffer + plane_count * size.rows * size.depth;
    steps->convert(queue, moduli, x->parts, &x->B, B_residues);
    for (int64_t i = 0; i < x->A.count; i += size.rows) {
        const int64_t first = max64(i - x->band.high, 0) / TILE_ALIGNMENT * TILE_ALIGNMENT;
        size.cols = min64(i + size.rows - x->band.low, x->B.count) - first;
        if (size.cols <= 0)
            continue;
        const struct integer_product tile = get_product_tile(*x, i, first, 0, size);
        const struct planes A = make_planes(A_buffer, tile.A.length, tile.A.count);
        struct planes B = B_residues;
        B.data += first * B.rows;
        B.cols = ceil_div(size.cols, TILE_ALIGNMENT) * TILE_ALIGNMENT;
        const struct planes sums = {sum_buffer, A.cols, B.cols, A.cols * B.cols};
        steps->convert(queue, moduli, x->parts, &tile.A, A);
        steps->multiply(queue, moduli, x->parts, A, B, sums);
        steps->combine(queue, moduli, &tile, sums);
    }
}

/* Runs a kernel for which allows_integer_product is true. Returns false, with c unchanged, if the
   product must use native arithmetic instead. */
static inline bool multiply_integers(const struct integer_steps *steps, struct queue *queue,
                                     enum kernel kernel, const struct arguments *arguments)
{
    struct integer_product x = make_integer_product(kernel, arguments);
    const int64_t m = x.A.count, n = x.B.count, k = x.A.length;
    struct problem_size size = {{m, n, k},
                                kernel == KERNEL_SYRK,
                                x.parts,
                                get_min_modulus_count(x.parts),
                                steps->sum_bytes};
    const int64_t norm_slots = get_padded_norm_count(size.total);
    const int64_t bytes = (arguments->scratch.rows - norm_slots) * get_element_size(TYPE_D);
    const bool is_forced = arguments->arithmetic == ARITHMETIC_ALWAYS_INTEGER;
    if (k < MIN_INTEGER_DEPTH || scalar_equals(x.alpha, 0) || !isfinite(x.alpha.re + x.alpha.im) ||
        !(is_forced ? choose_integer_tile(&size, bytes).cols > 0
                    : is_integer_profitable(&size, bytes)))
        return false;

    struct range_statistics statistics[2];
    x.A.norms = (double *)get_element_address(arguments->scratch, 0, 0);
    x.B.norms = x.A.norms + m;
    steps->scan(queue, &x, statistics);
    size.modulus_count = count_required_moduli(x.parts, k, statistics[0], statistics[1]);
    if (size.modulus_count == 0)
        return false;
    const struct extent tile = choose_integer_tile(&size, bytes),
                        column = {m, tile.cols, tile.depth};
    if (!(is_forced ? tile.cols > 0 : is_tile_profitable(&size, tile)))
        return false;

    struct moduli moduli;
    prepare_moduli(&moduli, x.parts, size.modulus_count);
    for (int64_t l = 0; l < k; l += tile.depth) {
        for (int64_t j = 0; j < n; j += tile.cols) {
            const struct integer_product block = get_product_tile(x, 0, j, l, column);
            multiply_block(steps, queue, &moduli, &block, tile, (char *)(x.A.norms + norm_slots));
        }
    }
    arguments->result->emulated_count++;
    return true;
}

#endif
