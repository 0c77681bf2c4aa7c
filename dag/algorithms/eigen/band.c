/* Reduction to band form, with two levels of blocking. Each panel is as wide as the band. A panel
   is multiplied by the trailing matrix without the updates of the current block column, and the
   product is corrected. The trailing matrix is then updated once for the full block column.

   Both triangles are stored, so that the owner of a block column computes its rows of each product
   without communication. */
#include "dag/algorithms/eigen/band.h"

/* Device memory reserved in addition to the matrix, in block columns: V, W and the panel's
   workspace. */
enum { RESERVED_BLOCK_COLUMNS = 5 };

void expand_hermitian(struct graph *g, double alpha, struct view A, const struct block_columns *C)
{
    const int64_t n = A.rows, width = min64(C->width, n);
    const struct view identity = graph_create_temporary(g, C->matrix, width, width);
    for (int64_t j = 0; j < C->count; j++) {
        const int64_t first = min64(get_column_start(C, j), n),
                      cols = min64(get_column_end(C, j), n) - first;
        const struct view padded_column = get_block_column(C, j),
                          Cj = get_submatrix(padded_column, 0, 0, n, cols);
        const struct view column = get_submatrix(A, first, first, n - first, cols),
                          unit = get_submatrix(identity, 0, 0, cols, cols);
        struct task task = make_task(g, "expand", PRIORITY_BULK, padded_column);
        task_set(&task, 0, 0, padded_column);
        task_add_operand(&task, column, MODE_READ);
        task_add_operand(&task, unit, MODE_SCRATCH);
        task_copy(&task, adjoint(get_submatrix(A, first, 0, cols, first)),
                  get_rows_above(Cj, first));
        task_copy(&task, get_rows_below_square(column), get_rows_from(Cj, first + cols));
        task_scale(&task, false, make_real_scalar(alpha), Cj);
        task_set(&task, 0, 1, unit);
        task_symm(&task, true, make_real_scalar(alpha), get_top_square(column), unit, ZERO,
                  get_rows(Cj, first, first + cols));
        task_submit(&task);
    }
    graph_discard(g, identity);
}

/* The pending update from the current block column's panels is A - V W^H - W V^H. */
struct reducer {
    struct reduction base;
    struct view V, W, tau;
};

/* Applies the first `depth` columns of V and W to `columns`, which start at column `first` of A,
   from row `top` down. */
static void update_columns(const struct reducer *r, enum priority_class priority, int64_t depth,
                           struct view columns, int64_t first, int64_t top)
{
    const struct view C = get_rows_from(columns, top), V = get_columns(r->V, 0, depth),
                      W = get_columns(r->W, 0, depth);
    struct task task = make_task(r->base.graph, "update", priority, C);
    task_gemm(&task, MINUS_ONE, get_rows_from(V, top), adjoint(get_rows(W, first, first + C.cols)),
              ONE, C);
    task_gemm(&task, MINUS_ONE, get_rows_from(W, top), adjoint(get_rows(V, first, first + C.cols)),
              ONE, C);
    task_submit(&task);
}

/* V and W end with the new panel's columns. On entry those columns of W hold Y = A X without the
   pending update. They become Y - V X^H Y / 2, for the Y of the updated matrix. */
static void correct_product(const struct reducer *r, struct view V, struct view W, struct view X)
{
    const int64_t previous_cols = V.cols - X.cols;
    const struct view Y = get_columns(W, previous_cols, W.cols),
                      scratch = get_rows_above(r->base.scratch, V.cols),
                      product = get_rows_above(scratch, previous_cols);
    struct task task = make_task(r->base.graph, "correct", PRIORITY_HIGH, Y);
    task_add_operand(&task, Y, MODE_UPDATE);
    task_add_operand(&task, V, MODE_READ);
    task_add_operand(&task, scratch, MODE_SCRATCH);
    task_gemm(&task, ONE, adjoint(get_columns(W, 0, previous_cols)), X, ZERO, product);
    task_gemm(&task, MINUS_ONE, get_columns(V, 0, previous_cols), product, ONE, Y);
    task_gemm(&task, ONE, adjoint(get_columns(V, 0, previous_cols)), X, ZERO, product);
    task_gemm(&task, MINUS_ONE, get_columns(W, 0, previous_cols), product, ONE, Y);
    task_gemm(&task, ONE, adjoint(X), Y, ZERO, get_top_square(scratch));
    task_gemm(&task, make_real_scalar(-0.5), get_columns(V, previous_cols, V.cols),
              get_top_square(scratch), ONE, Y);
    task_submit(&task);
}

/* Copies the adjoint of block column j to the upper triangle. On one device, this is cheaper than
   updating that triangle. */
static void mirror_block_column(const struct reducer *r, int64_t j)
{
    const struct view below = get_rows_below_square(get_panel(&r->base.A, j));
    struct task task = make_task(
        r->base.graph, "mirror", PRIORITY_BULK,
        assign_block_index(get_submatrix(r->base.A.matrix, get_column_start(&r->base.A, j),
                                         get_column_end(&r->base.A, j), below.cols, below.rows),
                           j));
    task_copy(&task, adjoint(below), task.target);
    task_submit(&task);
}

static void reduce_block_column(const struct reducer *r, int64_t k)
{
    const struct view Ak = get_block_column(&r->base.A, k);
    const int64_t b = r->base.bandwidth;
    for (int64_t left = 0; left < Ak.cols; left += b) {
        const int64_t first = get_column_start(&r->base.A, k) + left, top = first + b;
        const struct view columns = get_columns(Ak, left, left + b);
        const struct view V = get_rows_from(get_columns(r->V, 0, left + b), top),
                          W = assign_block_index(get_rows_from(get_columns(r->W, 0, left + b), top),
                                                 k);
        update_columns(r, PRIORITY_HIGH, left, columns, first, first);
        if (top == Ak.rows)
            return;
        const struct view X =
            factor_band_panel(&r->base, get_rows_from(columns, top), get_rows(r->tau, first, top),
                              get_columns(V, left, left + b));
        multiply_by_adjoint(&r->base, X, get_columns(W, left, left + b));
        correct_product(r, V, W, X);
    }
    for (int64_t j = k + 1; j < r->base.A.count; j++)
        update_columns(r, PRIORITY_BULK, Ak.cols, get_block_column(&r->base.A, j),
                       get_column_start(&r->base.A, j),
                       k + 1 < r->base.first_merged ? get_column_end(&r->base.A, k)
                                                    : get_column_start(&r->base.A, j));
    for (int64_t j = k + 1; j < r->base.A.count && k + 1 >= r->base.first_merged; j++)
        mirror_block_column(r, j);
}

struct band_form reduce_to_band(struct graph *g, double alpha, struct view A)
{
    struct band_form form = {.bidiagonal = false};
    const struct reduction base = begin_reduction(g, A.type, A.rows, RESERVED_BLOCK_COLUMNS, &form);
    const struct view padded = form.scratch_square = base.A.matrix;
    const struct reducer r = {base, graph_create_temporary(g, padded, padded.rows, form.width),
                              graph_create_temporary(g, padded, padded.rows, form.width),
                              graph_create_temporary(g, padded, padded.rows, 1)};
    expand_hermitian(g, alpha, A, &base.A);
    for (int64_t k = 0; k < base.A.count; k++) {
        reduce_block_column(&r, k);
        extract_band(&base, padded, k, &form);
        graph_discard(g, r.V);
        graph_discard(g, r.W);
    }
    end_reduction(&base);
    const int64_t count = A.rows - form.bandwidth;
    form.panels[RIGHT_VECTORS].V = get_submatrix(padded, form.bandwidth, 0, count, count);
    form.panels[RIGHT_VECTORS].tau = get_rows_above(r.tau, count);
    return form;
}
