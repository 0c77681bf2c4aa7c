/* The steps of the integer product, as plain loops. */
#include "kernels/emu/emu.h"
#include "kernels/integer/product.h"

static void scan_ranges(struct queue *queue, const struct integer_product *x,
                        struct range_statistics statistics[2])
{
    (void)queue;
    for (int side = 0; side < 2; side++) {
        const struct vectors *X = side ? &x->B : &x->A;
        statistics[side] = (struct range_statistics){0};
        for (int64_t v = 0; v < X->count; v++) {
            struct accumulator accumulator = {0};
            for (int64_t l = 0; l < X->length; l++)
                accumulate_element(&accumulator, X, v, l, x->parts);
            statistics[side] =
                merge_statistics(statistics[side], finalize_accumulator(X, v, accumulator));
        }
    }
}

static void convert_to_residues(struct queue *queue, const struct moduli *moduli, int parts,
                                const struct vectors *X, struct planes residues)
{
    (void)queue;
    for (int64_t v = 0; v < X->count; v++) {
        for (int64_t l = 0; l < residues.rows; l++) {
            const struct split_integer x =
                load_scaled_element(X, v, l, parts, get_vector_scale(moduli, X, v));
            uint8_t *to = (uint8_t *)residues.data + l + v * residues.rows;
            for (int t = 0; t < parts * moduli->count; t++)
                to[t * residues.stride] =
                    (uint8_t)compute_residue(&moduli->items[t / parts], &x, parts, t % parts);
        }
    }
}

/* The inner loop has a fixed length so that it is vectorized. */
__attribute__((no_sanitize("address", "undefined"))) static int32_t
compute_dot(const int8_t *a, const int8_t *b, int64_t length)
{
    int32_t sum = 0;
    for (int64_t l = 0; l < length; l += TILE_ALIGNMENT)
        for (int i = 0; i < TILE_ALIGNMENT; i++)
            sum += a[l + i] * b[l + i];
    return sum;
}

static void multiply_residues(struct queue *queue, const struct moduli *moduli, int parts,
                              struct planes A, struct planes B, struct planes sums)
{
    (void)queue;
    for (int t = 0; t < parts * moduli->count; t++)
        for (int64_t j = 0; j < sums.cols; j++)
            for (int64_t i = 0; i < sums.rows; i++)
                ((int32_t *)sums.data)[t * sums.stride + i + j * sums.rows] =
                    compute_dot((const int8_t *)A.data + t * A.stride + i * A.rows,
                                (const int8_t *)B.data + t * B.stride + j * B.rows, A.rows);
}

static void combine_residues(struct queue *queue, const struct moduli *moduli,
                             const struct integer_product *tile, struct planes sums)
{
    (void)queue;
    const int parts = tile->parts;
    for (int64_t j = 0; j < tile->B.count; j++) {
        for (int64_t i = 0; i < tile->A.count; i++) {
            const int32_t *from = (const int32_t *)sums.data + i + j * sums.rows;
            struct bigint sum[2] = {{{0}}};
            for (int t = 0; t < moduli->count; t++) {
                double residues[2] = {0};
                for (int component = 0; component < parts; component++)
                    residues[component] = reduce_modulo(
                        &moduli->items[t], from[(t * parts + component) * sums.stride]);
                add_residues(sum, &moduli->items[t], residues, parts);
            }
            update_entry(tile, moduli, parts, i, j, read_entry(tile, parts, i, j), tile->B.norms[j],
                         sum);
        }
    }
}

bool run_integer_product(enum kernel kernel, const struct arguments *arguments)
{
    static const struct integer_steps steps = {sizeof(int32_t), scan_ranges, convert_to_residues,
                                               multiply_residues, combine_residues};
    return multiply_integers(&steps, NULL, kernel, arguments);
}
