/* Code that the LU and QR panels share. The rows of a tall matrix are partitioned among the threads
   once, so that in every step each thread finds its rows in its cache. */
#ifndef KERNELS_HOST_PANEL_H
#define KERNELS_HOST_PANEL_H

#include "kernels/host/loops.h"

enum { MAX_PARTITIONS = 64 };

/* Every block passed to these functions ends at the panel's last row, so the block's row count
   determines its position in the panel. */
struct panel {
    const struct loops *loops;
    int64_t rows, partition_count, partition_rows;
    /* A copy in which columns are factored if they fit in the threads' caches. In place, a leading
       dimension such as 32768 would map all columns to the same few cache sets. It may be empty. */
    struct block strip;
    char *scratch, *workspace;
    int64_t scratch_bytes; /* for each thread */
};

/* Returns the number of row partitions for the panel A. */
int64_t count_row_partitions(struct block A);

/* Initializes only the fields of `panel` that get_partition_rows needs. It allocates nothing. */
void partition_panel_rows(struct panel *panel, struct block A);

/* Initializes `panel` for A, and allocates buffers that close_panel frees. `depth` bounds the inner
   dimension of the products. panel->workspace gets `workspace_bytes` bytes for the caller. Returns
   false when out of memory. */
bool open_panel(struct panel *panel, struct block A, int64_t depth, int64_t workspace_bytes);
void close_panel(struct panel *panel);

/* The rows first .. first + count - 1 of a block; `count` may be 0. */
struct row_range {
    int64_t first, count;
};

/* Returns the rows of A that belong to `partition`. */
struct row_range get_partition_rows(const struct panel *panel, struct block A, int64_t partition);

static inline struct block get_row_range_block(struct block A, struct row_range range)
{
    return get_sub_block(A, range.first, 0, range.count, A.cols);
}

/* Returns a leading dimension of at least `rows` that is an odd number of cache lines. */
int64_t get_padded_ld(enum type type, int64_t rows);

/* C = C - op(A) B on the calling thread, for blocks of any shape. */
void multiply_serial(const struct panel *panel, char op, struct block A, struct block B,
                     struct block C);

/* C = A on the calling thread. */
void copy_block_serial(struct block A, struct block C);

/* C = C - A B and C = A, on the thread pool, each thread on its row partition. */
void panel_update(const struct panel *panel, struct block A, struct block B, struct block C);
void panel_copy(const struct panel *panel, struct block A, struct block C);

/* Whether A fits in the strip and is not there yet; and the block of the strip for A's copy. */
bool should_use_strip(const struct panel *panel, struct block A);
struct block get_strip_block(const struct panel *panel, struct block A);

/* Returns the index at which to split `cols` columns: near the middle, at a multiple of the strip's
   width or else of `unit`. */
int64_t split_columns(const struct panel *panel, int64_t cols, int64_t unit);

#endif
