/* Copies, fills and scans. They are memory-bound, so large blocks are tiled for the thread pool. */
#include "kernels/host/element.h"
#include "kernels/host/loops.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_BYTES = 128 << 10, /* about 15 microseconds of one core */
    /* below this, waking the workers takes longer than the work */
    MIN_PARALLEL_BYTES = 512 << 10,
    /* above this, a copy would only evict other data from the caches */
    MIN_STREAM_BYTES = 4 << 20,
};

struct sweep {
    /* Works on rows i .. i + length - 1 of column j. */
    void (*segment)(struct sweep *sweep, int64_t i, int64_t j, int64_t length);
    struct block A, C;
    struct band band;
    struct scalar alpha, beta;
    bool hermitian, streams, is_copy;
    int64_t stride; /* between the rows of A */
    int64_t tile_rows, tile_cols;
};

static int64_t count_block_bytes(struct block A)
{
    return A.rows * A.cols * get_element_size(A.type);
}

static void sweep_rectangle(struct sweep *s, int64_t top, int64_t left, int64_t rows, int64_t cols)
{
    const int64_t bottom = min64(top + rows, s->C.rows), right = min64(left + cols, s->C.cols);
    for (int64_t j = left; j < right; j++) {
        const int64_t begin = max64(top, j + s->band.low);
        const int64_t end = min64(bottom, j + s->band.high + 1);
        if (begin < end)
            s->segment(s, begin, j, end - begin);
    }
    if (s->streams)
        end_streaming();
}

static void sweep_tile(int64_t tile, void *context)
{
    struct sweep *s = context;
    const int64_t tiles_per_column = ceil_div(s->C.rows, s->tile_rows);
    sweep_rectangle(s, tile % tiles_per_column * s->tile_rows,
                    tile / tiles_per_column * s->tile_cols, s->tile_rows, s->tile_cols);
}

/* Visits the part of C that is within the band. */
static void run_sweep(struct sweep *s)
{
    if (count_block_bytes(s->C) < MIN_PARALLEL_BYTES) {
        sweep_rectangle(s, 0, 0, s->C.rows, s->C.cols);
        return;
    }
    const int64_t elements = TILE_BYTES / get_element_size(s->C.type);
    if (s->tile_rows == 0)
        s->tile_rows = min64(s->C.rows, elements);
    s->tile_cols = elements / s->tile_rows;
    const int64_t tile_count =
        ceil_div(s->C.rows, s->tile_rows) * ceil_div(s->C.cols, s->tile_cols);
    (s->is_copy ? thread_pool_run_copy : thread_pool_run)(tile_count, sweep_tile, s);
}

static void copy_segment(struct sweep *s, int64_t i, int64_t j, int64_t length)
{
    const int64_t bytes = length * get_element_size(s->C.type);
    if (s->streams && bytes >= INT64_C(8) * CACHE_LINE)
        get_vector_loops(s->C.type)->stream(get_element_address(s->C, i, j),
                                            get_element_address(s->A, i, j), (size_t)bytes);
    else
        memcpy(get_element_address(s->C, i, j), get_element_address(s->A, i, j), (size_t)bytes);
}

void host_copy(struct block A, struct block C, struct band band)
{
    if (A.ld == C.rows && C.ld == C.rows && band_covers_block(band, C)) {
        A = get_sub_block(A, 0, 0, C.rows * C.cols, 1);
        C = get_sub_block(C, 0, 0, C.rows * C.cols, 1);
        band = make_full_band();
    }
    run_sweep(&(struct sweep){copy_segment, A, C, band,
                              .streams = count_block_bytes(C) >= MIN_STREAM_BYTES,
                              .is_copy = true});
}

static void copy_adjoint_segment(struct sweep *s, int64_t i, int64_t j, int64_t length)
{
    const struct block A = s->A, C = s->C;
    for (int64_t row = i; row < i + length; row++)
        put_element(C, row, j, conjugate_scalar(get_element(A, j, row)));
}

void host_adjoint(struct block A, struct block C)
{
    /* The cache lines of A that one column of a tile reads stay cached for the next columns. */
    run_sweep(&(struct sweep){copy_adjoint_segment, A, C, make_full_band(), .is_copy = true,
                              .tile_rows = 32});
}

static void convert_segment(struct sweep *s, int64_t i, int64_t j, int64_t length)
{
    const struct block A = s->A, C = s->C;
    const int64_t stride = s->stride;
    for (int64_t row = i; row < i + length; row++)
        put_element(C, row, j, get_element(A, row * stride, j));
}

void host_convert(struct block A, int64_t stride, struct block C)
{
    run_sweep(&(struct sweep){convert_segment, A, C, make_full_band(), .stride = stride,
                              .tile_rows = llabs(stride) > llabs(A.ld) ? 32 : 0});
}

static union element to_any_element(enum type type, struct scalar value)
{
    return type == TYPE_INT ? (union element){.integer = (int)value.re} : to_element(type, value);
}

static void set_segment(struct sweep *s, int64_t i, int64_t j, int64_t length)
{
    const union element alpha = to_any_element(s->C.type, s->alpha);
    const union element beta = to_any_element(s->C.type, s->beta);
    const int64_t size = get_element_size(s->C.type), bytes = length * size;
    char *to = get_element_address(s->C, i, j);
    memcpy(to, &alpha, (size_t)size);
    for (int64_t filled = size; filled < bytes; filled *= 2)
        memcpy(to + filled, to, (size_t)min64(filled, bytes - filled));
    if (i <= j && j < i + length)
        memcpy(get_element_address(s->C, j, j), &beta, (size_t)size);
}

void host_set(struct block C, struct band band, struct scalar alpha, struct scalar beta)
{
    run_sweep(&(struct sweep){set_segment, .C = C, .band = band, .alpha = alpha, .beta = beta});
}

static void scale_segment(struct sweep *s, int64_t i, int64_t j, int64_t length)
{
    get_vector_loops(s->C.type)->scale(s->alpha, get_sub_block(s->C, i, j, length, 1));
    if (s->hermitian && i <= j && j < i + length)
        put_element(s->C, j, j, make_real_scalar(get_element(s->C, j, j).re));
}

void host_scale(struct block C, struct band band, struct scalar alpha, bool hermitian)
{
    if (scalar_equals(alpha, 0))
        host_set(C, band, make_real_scalar(0), make_real_scalar(0));
    else
        run_sweep(&(struct sweep){scale_segment, .C = C, .band = band, .alpha = alpha,
                                  .hermitian = hermitian});
}

static void add_segment(struct sweep *s, int64_t i, int64_t j, int64_t length)
{
    for (int64_t row = i; row < i + length; row++) {
        const struct scalar a = get_element(s->A, row, j), c = get_element(s->C, row, j);
        put_element(s->C, row, j, (struct scalar){c.re + a.re, c.im + a.im});
    }
}

void host_add(struct block A, struct block C)
{
    run_sweep(&(struct sweep){add_segment, A, C, .band = make_full_band()});
}

static bool is_zero(enum type type, struct scalar value)
{
    (void)type;
    return scalar_equals(value, 0);
}

int64_t host_find_zero(struct block A)
{
    return find_on_diagonal(A, is_zero);
}
