#include "dag/algorithms/layout.h"

#include "dag/block_columns.h"
#include "kernels/host/operations.h"

/* The maximum size of a packed chunk, which occupies pinned memory until it is uploaded. */
enum { PACK_CHUNK_BYTES = 16 << 20 };

struct pack_context {
    struct block block;
    int64_t row_stride;
};

static int pack_chunk(const struct block *operands, const void *context)
{
    const struct pack_context *chunk = context;
    host_convert(chunk->block, chunk->row_stride, operands[0]);
    return 0;
}

/* Returns the part of X in block column j of C, from the first to the last row that intersects
   `band`. */
static struct view get_band_block(const struct block_columns *C, int64_t j, struct band band,
                                  struct view X)
{
    const int64_t left = get_column_start(C, j), right = min64(get_column_end(C, j), X.cols);
    const int64_t top = max64(left + band.low, 0), bottom = min64(right + band.high, X.rows);
    return assign_block_index(get_submatrix(X, top, left, bottom - top, right - left), j);
}

/* A transposing kernel copies full rectangles, so the elements outside `band` are zeroed
   afterwards. */
static void copy_block_column(struct graph *g, struct view A, struct band band,
                              const struct block_columns *C, int64_t j)
{
    const struct view Cj = get_block_column(C, j);
    struct task task = make_task(g, "copy", PRIORITY_BULK, Cj);
    task_add_operand(&task, Cj, MODE_WRITE);
    if (A.rows < Cj.rows || A.cols < get_column_end(C, j))
        task_set(&task, 0, 0, Cj);
    task_copy(&task, get_band_block(C, j, band, A),
              get_band_block(C, j, band, get_submatrix(C->matrix, 0, 0, A.rows, A.cols)));
    const int64_t low = band.low + get_column_start(C, j),
                  high = band.high + get_column_start(C, j);
    if (low > 1 - Cj.cols)
        task_set(&task, 0, 0, restrict_band(Cj, -UNBOUNDED, low - 1));
    if (high < Cj.rows - 1)
        task_set(&task, 0, 0, restrict_band(Cj, high + 1, UNBOUNDED));
    task_submit(&task);
}

void dag_copy_band(struct graph *g, struct view A, struct band band, struct view C)
{
    const struct block_columns columns = partition_columns(g, C);
    for (int64_t j = 0; j < columns.count; j++)
        copy_block_column(g, A, band, &columns, j);
}

/* `packed` is a block of a temporary that has the size of A. */
static void pack_block(struct graph *g, const struct strided_matrix *A, struct view packed)
{
    const int64_t max_rows =
        max64(PACK_CHUNK_BYTES / get_element_size(packed.type) / packed.cols, 1);
    for (int64_t i = 0; i < packed.rows; i += max_rows) {
        const struct view rows = get_rows(packed, i, min64(i + max_rows, packed.rows));
        const struct pack_context chunk = {
            get_sub_block(A->block, rows.top * A->row_stride, rows.left, rows.rows, rows.cols),
            A->row_stride};
        struct task task = make_task(g, "pack", PRIORITY_BULK, rows);
        task.placement = PLACE_CPU;
        task.function = pack_chunk;
        task.context = &chunk;
        task.context_size = sizeof chunk;
        task_add_operand(&task, rows, MODE_WRITE);
        task_add_operand(&task, A->extent, MODE_READ);
        task_submit(&task);
        graph_prefetch(g, rows);
    }
}

void dag_copy_strided(struct graph *g, const struct strided_matrix *A, struct band band,
                      struct view C)
{
    const struct block_columns columns = partition_columns(g, C);
    const struct view packed = graph_create_temporary(g, C, A->block.rows, A->block.cols);
    for (int64_t j = 0; j < columns.count; j++) {
        const struct view part = get_band_block(&columns, j, band, packed);
        if (!is_empty(part))
            pack_block(g, A, part);
        copy_block_column(g, packed, band, &columns, j);
        graph_discard(g, part);
    }
}
