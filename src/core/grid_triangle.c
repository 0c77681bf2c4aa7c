#include "src/core/grid_triangle.h"

#include "kernels/host/operations.h"

#include <stdlib.h>

static struct distribution get_diagonal_block_layout(struct distribution layout, int64_t first,
                                                     int64_t order)
{
    const int64_t end = min64(first + order, layout.rows.length);
    return (struct distribution){slice_axis(layout.rows, first, end),
                                 slice_axis(layout.cols, first, end)};
}

static struct block get_local_diagonal_block(struct block A, struct distribution layout,
                                             int64_t first, int64_t order)
{
    const struct distribution square = get_diagonal_block_layout(layout, first, order);
    return get_sub_block(A, get_local_index(layout.rows, first),
                         get_local_index(layout.cols, first), get_local_length(square.rows),
                         get_local_length(square.cols));
}

/* The saved blocks are contiguous. Returns the block at *memory, and advances *memory past it. */
static struct block get_next_saved_block(struct block shape, char **memory)
{
    const struct block saved = make_block(shape.type, *memory, shape.rows, shape.cols, shape.rows);
    *memory += shape.rows * shape.cols * get_element_size(shape.type);
    return saved;
}

void *save_diagonal_blocks(struct block A, struct distribution layout, int64_t order)
{
    int64_t element_count = 1;
    for (int64_t first = 0; first < layout.rows.length; first += order) {
        const struct block square = get_local_diagonal_block(A, layout, first, order);
        element_count += square.rows * square.cols;
    }
    char *const saved = malloc((size_t)(element_count * get_element_size(A.type))), *next = saved;
    for (int64_t first = 0; saved && first < layout.rows.length; first += order) {
        const struct block square = get_local_diagonal_block(A, layout, first, order);
        if (square.rows > 0 && square.cols > 0)
            host_copy(square, get_next_saved_block(square, &next), make_full_band());
    }
    return saved;
}

static void restore_diagonal_block(struct block saved, struct block A, struct distribution square,
                                   char uplo)
{
    const struct axis rows = square.rows, cols = square.cols;
    for (int64_t j = 0; j < cols.length; j = get_run_end(cols, j)) {
        for (int64_t i = 0; i < rows.length && get_axis_owner(cols, j) == cols.self;
             i = get_run_end(rows, i)) {
            if (get_axis_owner(rows, i) != rows.self)
                continue;
            const int64_t top = get_local_index(rows, i), left = get_local_index(cols, j);
            const int64_t m = get_run_end(rows, i) - i, n = get_run_end(cols, j) - j;
            host_copy(get_sub_block(saved, top, left, m, n), get_sub_block(A, top, left, m, n),
                      uplo == 'L' ? (struct band){-UNBOUNDED, j - i - 1}
                                  : (struct band){j - i + 1, UNBOUNDED});
        }
    }
}

void restore_opposite_triangle(struct block A, struct distribution layout, int64_t order, char uplo,
                               void *saved)
{
    char *next = saved;
    for (int64_t first = 0; first < layout.rows.length; first += order) {
        const struct block square = get_local_diagonal_block(A, layout, first, order);
        restore_diagonal_block(get_next_saved_block(square, &next), square,
                               get_diagonal_block_layout(layout, first, order), uplo);
    }
    free(saved);
}
