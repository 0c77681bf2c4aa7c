/* Tiling of an integer product to fit its scratch memory, and the cost model that compares it with
   native arithmetic. C and C++. */
#ifndef KERNELS_INTEGER_TILING_H
#define KERNELS_INTEGER_TILING_H

#include "kernels/integer/moduli.h"

struct extent {
    int64_t rows, cols, depth;
};

struct problem_size {
    struct extent total;
    bool is_triangular;
    int parts, modulus_count;
    int sum_bytes; /* of a sum of products of residues, as the device stores it */
};

enum { TILE_ALIGNMENT = 16, LARGE_TILE_ALIGNMENT = 256 };
enum { MAX_TILE_DEPTH = 1 << 16 }; /* keeps sums within 2^30 */
/* taller tiles are no faster, and waste more work on a triangle */
enum { MAX_TILE_ROWS = 4096 };

static inline int64_t get_tile_alignment(int64_t size)
{
    return size > LARGE_TILE_ALIGNMENT ? LARGE_TILE_ALIGNMENT : TILE_ALIGNMENT;
}

static inline int64_t pad_tile_size(int64_t size)
{
    return ceil_div(size, get_tile_alignment(size)) * get_tile_alignment(size);
}

static inline double get_extent_volume(struct extent x)
{
    return (double)x.rows * (double)x.cols * (double)x.depth;
}

/* The rates are measured on an H200. No other GPU has a higher ratio of FP64 to INT8 throughput. */
static inline double estimate_native_seconds(const struct problem_size *x)
{
    return get_extent_volume(x->total) * x->parts * x->parts * (x->is_triangular ? 1 : 2) / 55e12;
}

#define INTEGER_OVERHEAD_SECONDS 200e-6

static inline double estimate_integer_seconds(const struct problem_size *x, struct extent tile)
{
    const double m = (double)x->total.rows, n = (double)x->total.cols, k = (double)x->total.depth;
    const double row_tiles = ceil(m / (double)tile.rows), col_tiles = ceil(n / (double)tile.cols);
    const double depth_tiles = ceil(k / (double)tile.depth);
    const double fraction = x->is_triangular ? (1 + 1 / fmax(row_tiles, col_tiles)) / 2 : 1;
    const double scan_bytes = 8 * (m + n) * k;
    const double convert_bytes = (10 + x->modulus_count) * (m * col_tiles + n) * k;
    /* mostly overlapped */
    const double reread_bytes =
        x->modulus_count * (m * col_tiles + n * row_tiles) * k * fraction / 4;
    const double combine_bytes =
        (28 + x->modulus_count * x->sum_bytes) * m * n * depth_tiles * fraction;
    const double operations = 2 * x->modulus_count * get_extent_volume(x->total) * fraction;
    return x->parts * ((scan_bytes + convert_bytes + reread_bytes + combine_bytes) / 2.8e12 +
                       operations / 1420e12) +
           INTEGER_OVERHEAD_SECONDS + 20e-6 * row_tiles * col_tiles * depth_tiles;
}

/* Returns the padded size of the minimum number of equal tiles that cover `total` without exceeding
   `max_size`, or 0 if max_size < TILE_ALIGNMENT. */
static inline int64_t choose_tile_size(int64_t total, int64_t max_size)
{
    max_size = max_size / get_tile_alignment(max_size) * get_tile_alignment(max_size);
    return max_size > 0 ? pad_tile_size(ceil_div(total, ceil_div(total, max_size))) : 0;
}

/* Returns the fastest tile whose residues of A and B and sums fit in `bytes`, or an empty tile if
   none fits. */
static inline struct extent choose_integer_tile(const struct problem_size *x, int64_t bytes)
{
    const int64_t plane_bytes = bytes / x->parts / x->modulus_count;
    struct extent best = {0, 0, 0}, tile = best;
    for (int64_t max_depth = MAX_TILE_DEPTH;
         (tile.depth = choose_tile_size(x->total.depth, max_depth)) > 0;
         max_depth = tile.depth * 7 / 8) {
        for (int64_t max_rows = MAX_TILE_ROWS;
             (tile.rows = choose_tile_size(x->total.rows, max_rows)) > 0;
             max_rows = tile.rows * 3 / 4) {
            tile.cols =
                choose_tile_size(x->total.cols, (plane_bytes - tile.rows * tile.depth) /
                                                    (tile.depth + tile.rows * x->sum_bytes));
            if (tile.cols > 0 && (!best.cols || estimate_integer_seconds(x, tile) <
                                                    estimate_integer_seconds(x, best)))
                best = tile;
        }
    }
    return best;
}

static inline int64_t get_tile_scratch_bytes(const struct problem_size *x, struct extent tile)
{
    return ((tile.rows + tile.cols) * tile.depth + tile.rows * tile.cols * x->sum_bytes) *
           x->parts * x->modulus_count;
}

/* The norms of A and B come first in the scratch memory. Their count is padded so that the planes
   after them are aligned. */
static inline int64_t get_padded_norm_count(struct extent total)
{
    return ceil_div(total.rows + total.cols, 128) * 128;
}

static inline bool is_tile_profitable(const struct problem_size *x, struct extent tile)
{
    return tile.cols > 0 && estimate_integer_seconds(x, tile) < 0.95 * estimate_native_seconds(x);
}

/* The first condition rejects a small product without searching for a tile. */
static inline bool is_integer_profitable(const struct problem_size *x, int64_t bytes)
{
    return estimate_native_seconds(x) > INTEGER_OVERHEAD_SECONDS &&
           is_tile_profitable(x, choose_integer_tile(x, bytes));
}

#endif
