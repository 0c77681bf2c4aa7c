#include "kernels/host/panel.h"

#include "kernels/host/thread_pool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CACHE_LINE_BYTES = 64,
    ROW_UNIT = 48,               /* a multiple of the product's tile height in every type */
    CHUNK_ROWS = 192,            /* of an update; an idle thread steals chunks from the others */
    MIN_PARTITION_ROWS = 8 * 48, /* fewer rows take less time than scheduling them */
    MAX_STRIP_BYTES = 24 << 20   /* malloc maps larger blocks again on every call */
};

static int64_t round_up(int64_t value, int64_t unit)
{
    return ceil_div(value, unit) * unit;
}

int64_t get_padded_ld(enum type type, int64_t rows)
{
    const int64_t per_line = CACHE_LINE_BYTES / get_element_size(type);
    return (ceil_div(rows, per_line) | 1) * per_line;
}

/* Returns the number of columns that fill about half of each core's level-2 cache. */
static int64_t count_strip_columns(const struct panel *panel, struct block A)
{
    if (A.rows < 1024 || A.cols <= 8)
        return 0;
    const int64_t size = get_element_size(A.type);
    const int64_t capacity = max64(sysconf(_SC_LEVEL2_CACHE_SIZE), 1 << 20) * 6 / 10;
    int64_t cols = 64;
    while (cols > 16 && (cols * panel->partition_rows * size > capacity ||
                         cols * A.rows * size > MAX_STRIP_BYTES))
        cols /= 2;
    return cols * A.rows * size > MAX_STRIP_BYTES ? 0 : min64(cols, A.cols);
}

int64_t count_row_partitions(struct block A)
{
    return max64(1,
                 min64(min64(thread_pool_get_size(), MAX_PARTITIONS), A.rows / MIN_PARTITION_ROWS));
}

void partition_panel_rows(struct panel *panel, struct block A)
{
    panel->loops = get_vector_loops(A.type);
    panel->rows = A.rows;
    panel->partition_count = count_row_partitions(A);
    panel->partition_rows = round_up(ceil_div(A.rows, panel->partition_count), ROW_UNIT);
}

bool open_panel(struct panel *panel, struct block A, int64_t depth, int64_t workspace_bytes)
{
    partition_panel_rows(panel, A);
    panel->scratch_bytes = get_multiply_scratch_bytes(A.type, depth);

    const int64_t ld = get_padded_ld(A.type, A.rows), cols = count_strip_columns(panel, A);
    const int64_t scratch =
        panel->scratch_bytes * (panel->partition_count > 1 ? thread_pool_get_size() : 1);
    const int64_t strip = ld * cols * get_element_size(A.type);
    panel->scratch = aligned_alloc(
        CACHE_LINE_BYTES, (size_t)(scratch + strip + round_up(workspace_bytes, CACHE_LINE_BYTES)));
    if (!panel->scratch)
        return false;
    panel->strip = make_block(A.type, panel->scratch + scratch, A.rows, cols, ld);
    panel->workspace = panel->scratch + scratch + strip;
    return true;
}

void close_panel(struct panel *panel)
{
    free(panel->scratch);
}

/* Converts the rows begin .. end - 1 of the panel to a range of rows of A. */
static struct row_range clip_rows(const struct panel *panel, struct block A, int64_t begin,
                                  int64_t end)
{
    const int64_t top = panel->rows - A.rows;
    const int64_t first = min64(max64(begin - top, 0), A.rows);
    return (struct row_range){first, max64(min64(end - top, A.rows) - first, 0)};
}

struct row_range get_partition_rows(const struct panel *panel, struct block A, int64_t partition)
{
    return clip_rows(panel, A, partition * panel->partition_rows,
                     (partition + 1) * panel->partition_rows);
}

void multiply_serial(const struct panel *panel, char op, struct block A, struct block B,
                     struct block C)
{
    const int id = panel->partition_count > 1 ? thread_pool_get_thread_id() : 0;
    panel->loops->multiply(op, A, B, C, panel->scratch + id * panel->scratch_bytes);
}

void copy_block_serial(struct block A, struct block C)
{
    for (int64_t j = 0; j < C.cols; j++)
        memcpy(get_element_address(C, 0, j), get_element_address(A, 0, j),
               (size_t)(C.rows * get_element_size(C.type)));
}

struct panel_step {
    const struct panel *panel;
    struct block A, B, C;
    int64_t chunk_count, chunk_rows; /* in each partition */
};

static void update_chunk(int64_t item, void *context)
{
    const struct panel_step *s = context;
    const int64_t top = item / s->chunk_count * s->panel->partition_rows;
    const int64_t begin = top + item % s->chunk_count * s->chunk_rows;
    const struct row_range rows = clip_rows(
        s->panel, s->C, begin, min64(begin + s->chunk_rows, top + s->panel->partition_rows));
    multiply_serial(s->panel, 'N', get_row_range_block(s->A, rows), s->B,
                    get_row_range_block(s->C, rows));
}

void panel_update(const struct panel *panel, struct block A, struct block B, struct block C)
{
    /* For a narrow update, work stealing costs more in cache misses than it saves. */
    const bool uses_full_partitions = panel->partition_count == 1 || B.rows < 64;
    const int64_t chunk_rows = uses_full_partitions ? panel->partition_rows : CHUNK_ROWS;
    struct panel_step step = {panel,     A, B, C, ceil_div(panel->partition_rows, chunk_rows),
                              chunk_rows};
    thread_pool_run(panel->partition_count * step.chunk_count, update_chunk, &step);
}

static void copy_partition(int64_t partition, void *context)
{
    const struct panel_step *s = context;
    const struct row_range rows = get_partition_rows(s->panel, s->C, partition);
    copy_block_serial(get_row_range_block(s->A, rows), get_row_range_block(s->C, rows));
}

void panel_copy(const struct panel *panel, struct block A, struct block C)
{
    thread_pool_run(panel->partition_count, copy_partition, &(struct panel_step){panel, A, .C = C});
}

bool should_use_strip(const struct panel *panel, struct block A)
{
    return A.cols <= panel->strip.cols && A.buffer != panel->strip.buffer;
}

struct block get_strip_block(const struct panel *panel, struct block A)
{
    return get_sub_block(panel->strip, panel->rows - A.rows, 0, A.rows, A.cols);
}

int64_t split_columns(const struct panel *panel, int64_t cols, int64_t unit)
{
    return round_up(cols / 2, cols > panel->strip.cols ? max64(panel->strip.cols, unit) : unit);
}
