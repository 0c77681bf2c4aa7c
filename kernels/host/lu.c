/* The LU panel: Toledo's recursion on the columns, with the rows partitioned among the threads. */
#include "kernels/host/element.h"
#include "kernels/host/library.h"
#include "kernels/host/operations.h"
#include "kernels/host/panel.h"
#include "kernels/host/thread_pool.h"

#include <stdalign.h>

enum {
    LEAF_COLUMNS = 8,  /* columns that are factored one by one */
    CHUNK_BYTES = 4096 /* of a column; a chunk stays in the cache for all stages of a step */
};

struct lu {
    struct panel panel;
    struct block pivots; /* relative to the panel's first row until host_getrf returns */
    int64_t info;
};

/* Returns the index on the panel's diagonal at which A starts. */
static int64_t get_diagonal_index(const struct lu *lu, struct block A)
{
    return lu->panel.rows - A.rows;
}

/* One step of a left-looking leaf, in one pass over the rows from the diagonal down: the last
   column of L is divided by its pivot, then y = y - L u is searched for the next pivot. */
struct column_step {
    const struct panel *panel;
    struct block L, y; /* y is empty in the step that finishes a leaf */
    struct scalar pivot;
    const void *u;
    struct {
        alignas(64) double size;
        int64_t row;
    } found[MAX_PARTITIONS];
};

static void divide_by_pivot(const struct loops *loops, struct block x, struct scalar pivot,
                            struct scalar reciprocal)
{
    if (!scalar_equals(reciprocal, 0))
        loops->scale(reciprocal, x);
    else if (!scalar_equals(pivot, 0))
        divide_block(x, pivot);
}

static void run_column_step(int64_t partition, void *context)
{
    struct column_step *s = context;
    const struct loops *loops = s->panel->loops;
    const struct row_range partition_range = get_partition_rows(s->panel, s->L, partition);
    const int64_t chunk_rows = CHUNK_BYTES / get_element_size(s->L.type),
                  end = partition_range.first + partition_range.count;
    const struct scalar reciprocal = has_safe_reciprocal(s->L.type, s->pivot)
                                         ? divide_scalars(make_real_scalar(1), s->pivot)
                                         : make_real_scalar(0);
    double size = -1;
    int64_t row = 0;
    for (int64_t i = partition_range.first; i < end; i += chunk_rows) {
        const struct row_range rows = {i, min64(chunk_rows, end - i)};
        const struct block L = get_row_range_block(s->L, rows), y = get_row_range_block(s->y, rows);
        if (L.cols > 0)
            divide_by_pivot(loops, get_sub_block(L, 0, L.cols - 1, L.rows, 1), s->pivot,
                            reciprocal);
        if (y.cols == 0)
            continue;
        loops->subtract(L, s->u, y);
        const int64_t index = loops->search(y, &size);
        if (index >= 0)
            row = i + index;
    }
    s->found[partition].size = size;
    s->found[partition].row = row;
}

static int64_t find_best_partition(const struct column_step *s)
{
    int64_t best = 0;
    for (int64_t partition = 1; partition < s->panel->partition_count; partition++)
        if (s->found[partition].size > s->found[best].size)
            best = partition;
    return best;
}

/* As i?amax: returns the first maximum, and a NaN only if it is the first entry. */
static int64_t choose_pivot_row(const struct column_step *s)
{
    const struct scalar first = get_element(s->y, 0, 0);
    return isnan(first.re) || isnan(first.im) ? 0 : s->found[find_best_partition(s)].row;
}

struct largest_entry host_eliminate(struct block L, struct scalar pivot, const void *u,
                                    struct block y)
{
    struct panel panel;
    partition_panel_rows(&panel, L);
    struct column_step step = {&panel, L, y, pivot, .u = u};
    thread_pool_run(panel.partition_count, run_column_step, &step);
    const int64_t best = find_best_partition(&step);
    return (struct largest_entry){step.found[best].size, step.found[best].row};
}

void host_substitute(struct block L, struct block B)
{
    get_vector_loops(L.type)->substitute(L, B);
}

static void factor_leaf(struct lu *lu, struct block A)
{
    const int64_t top = get_diagonal_index(lu, A);
    union element solved[LEAF_COLUMNS];
    struct column_step step;
    step.u = solved;
    step.panel = &lu->panel;
    step.pivot = make_real_scalar(0);
    for (int64_t j = 0; j < A.cols; j++) {
        const struct block u = get_sub_block(A, 0, j, j, 1);
        lu->panel.loops->substitute(A, u);
        copy_block_serial(u, make_block(A.type, solved, j, 1, j));
        step.L = get_sub_block(A, j, 0, A.rows - j, j);
        step.y = get_sub_block(A, j, j, A.rows - j, 1);
        thread_pool_run(lu->panel.partition_count, run_column_step, &step);

        const struct block pivot = get_sub_block(lu->pivots, top + j, 0, 1, 1);
        *(int *)get_element_address(pivot, 0, 0) = (int)(top + j + choose_pivot_row(&step) + 1);
        swap_rows_serial(pivot, top + j, get_sub_block(A, j, 0, A.rows - j, A.cols));
        step.pivot = get_element(A, j, j);
        if (scalar_equals(step.pivot, 0) && lu->info == 0)
            lu->info = top + j + 1;
    }
    step.L = get_sub_block(A, A.cols, 0, A.rows - A.cols, A.cols);
    step.y.cols = 0;
    thread_pool_run(lu->panel.partition_count, run_column_step, &step);
}

/* B = L^-1 B on the calling thread. */
static void solve_serial(const struct panel *panel, struct block L, struct block B)
{
    if (B.rows <= LEAF_COLUMNS) {
        panel->loops->substitute(L, B);
        return;
    }
    const int64_t n1 = ceil_div(B.rows / 2, LEAF_COLUMNS) * LEAF_COLUMNS, n2 = B.rows - n1;
    const struct block B1 = get_sub_block(B, 0, 0, n1, B.cols),
                       B2 = get_sub_block(B, n1, 0, n2, B.cols);
    solve_serial(panel, get_sub_block(L, 0, 0, n1, n1), B1);
    multiply_serial(panel, 'N', get_sub_block(L, n1, 0, n2, n1), B1, B2);
    solve_serial(panel, get_sub_block(L, n1, n1, n2, n2), B2);
}

/* Work on the top rows of C, divided among the threads by columns: applies the row interchanges of
   L and then, unless U is empty, computes top of C = U = L^-1 (top of C). */
struct row_step {
    const struct lu *lu;
    struct block L, C, U;
    int64_t width;
};

static void run_row_step(int64_t item, void *context)
{
    const struct row_step *s = context;
    const int64_t j = item * s->width, cols = min64(s->width, s->C.cols - j), n = s->L.cols;
    const int64_t top = get_diagonal_index(s->lu, s->C);
    swap_rows_serial(get_sub_block(s->lu->pivots, top, 0, n, 1), top,
                     get_sub_block(s->C, 0, j, s->C.rows, cols));
    if (s->U.cols == 0)
        return;
    const struct block C = get_sub_block(s->C, 0, j, n, cols),
                       U = get_sub_block(s->U, 0, j, n, cols);
    copy_block_serial(C, U);
    solve_serial(&s->lu->panel, s->L, U);
    copy_block_serial(U, C);
}

static void apply_pivots(const struct lu *lu, struct block L, struct block C, struct block U)
{
    const int64_t threads = L.cols > LEAF_COLUMNS ? lu->panel.partition_count : 1;
    struct row_step step = {lu, L, C, U, ceil_div(C.cols, threads)};
    if (step.width > LEAF_COLUMNS)
        step.width = ceil_div(step.width, LEAF_COLUMNS) * LEAF_COLUMNS;
    thread_pool_run(ceil_div(C.cols, step.width), run_row_step, &step);
}

static void factor_recursively(struct lu *lu, struct block A)
{
    const struct panel *panel = &lu->panel;
    if (A.cols <= LEAF_COLUMNS) {
        factor_leaf(lu, A);
        return;
    }
    if (should_use_strip(panel, A)) {
        const struct block copy = get_strip_block(panel, A);
        panel_copy(panel, A, copy);
        factor_recursively(lu, copy);
        panel_copy(panel, copy, A);
        return;
    }
    const int64_t n1 = split_columns(panel, A.cols, LEAF_COLUMNS), n2 = A.cols - n1,
                  below = A.rows - n1;
    const struct block left = get_sub_block(A, 0, 0, A.rows, n1);
    const struct block A21 = get_sub_block(A, n1, 0, below, n1),
                       A22 = get_sub_block(A, n1, n1, below, n2);
    const struct block U12 =
        make_block(A.type, panel->workspace, n1, n2, get_padded_ld(A.type, n1));

    factor_recursively(lu, left);
    apply_pivots(lu, left, get_sub_block(A, 0, n1, A.rows, n2), U12);
    panel_update(panel, A21, U12, A22);
    factor_recursively(lu, A22);
    apply_pivots(lu, A22, A21, (struct block){0});
}

static enum status factor_panel(struct block A, struct block pivots, int64_t *info)
{
    struct lu lu = {.pivots = pivots};
    const int64_t U12_elements = get_padded_ld(A.type, A.cols) * ceil_div(A.cols, 2);
    if (!open_panel(&lu.panel, A, A.cols, U12_elements * get_element_size(A.type)))
        return STATUS_NO_MEMORY;
    factor_recursively(&lu, A);
    close_panel(&lu.panel);
    *info = lu.info;
    return STATUS_OK;
}

/* A square block that is wider than any panel is an entire matrix, which the library factors in
   place. */
enum status host_getrf(struct block A, struct block pivots, int64_t first, int64_t *info)
{
    enum { MAX_PANEL_WIDTH = 2048 };
    int *ipiv = get_element_address(pivots, 0, 0), library_info = 0;
    if (A.rows == A.cols && A.cols > MAX_PANEL_WIDTH) {
        host_library[A.type].getrf(ROWS(A), COLS(A), MATRIX(A), ipiv, &library_info);
        *info = library_info;
    } else if (factor_panel(A, pivots, info) != STATUS_OK) {
        return STATUS_NO_MEMORY;
    }
    for (int64_t j = 0; j < A.cols; j++)
        ipiv[j] += (int)first;
    return STATUS_OK;
}
