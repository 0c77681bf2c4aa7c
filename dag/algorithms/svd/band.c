/* Reduction to an upper band by alternating QR and LQ panels. As for a Hermitian matrix, the panels
   of a block column multiply the trailing matrix without that block column's updates, and the
   products are corrected. The trailing matrix is then updated once for all of these panels. */
#include "dag/algorithms/svd/factors.h"

/* Device memory reserved in addition to the matrix, in block columns: L, R and the panels'
   workspace. */
enum { RESERVED_BLOCK_COLUMNS = 8 };

/* The pending update from the current block column's panels is A - L R^H. A QR panel appends its V
   to L, and A^H V T to R. An LQ panel appends A V T to L, and its V to R. */
struct reducer {
    struct reduction base;
    struct view L, R;
    /* the adjoints of the LQ panels, below the adjoints of A's diagonal blocks */
    struct view P;
    struct view taus[2];
    struct view sums[MAX_OWNERS]; /* each device's partial sum of a product */
};

static void copy_scaled_matrix(const struct reduction *r, double alpha, struct view A)
{
    for (int64_t j = 0; j < r->A.count; j++) {
        const int64_t first = min64(get_column_start(&r->A, j), A.cols),
                      end = min64(get_column_end(&r->A, j), A.cols);
        const struct view padded_column = get_block_column(&r->A, j),
                          source_columns = get_columns(A, first, end);
        const struct view from =
            get_rows_above(source_columns, A.band.high < A.rows - 1 ? end : A.rows);
        struct view to = get_submatrix(padded_column, 0, 0, from.rows, from.cols);
        to.band = from.band;
        struct task task = make_task(r->graph, "fill", PRIORITY_BULK, padded_column);
        task_set(&task, 0, 0, padded_column);
        task_copy(&task, from, to);
        task_scale(&task, false, make_real_scalar(alpha), to);
        task_submit(&task);
    }
}

/* Returns the first `depth` columns of X, from row `top` down. */
static struct view get_leading_columns(struct view X, int64_t top, int64_t depth)
{
    return get_submatrix(X, top, 0, X.rows - top, depth);
}

/* C -= X Y^H, with the first `depth` columns of X and Y. C is the last rows of A, or of its
   adjoint, from column `first` on. */
static void submit_update(struct task *task, struct view X, struct view Y, int64_t depth,
                          int64_t first, struct view C)
{
    task_gemm(task, MINUS_ONE, get_leading_columns(X, X.rows - C.rows, depth),
              adjoint(get_submatrix(Y, first, 0, C.cols, depth)), ONE, C);
    task_submit(task);
}

/* product -= X Y^H VT, with the first `depth` columns of X and Y. */
static void correct_product(const struct reduction *r, struct view X, struct view Y, int64_t depth,
                            struct view VT, struct view product)
{
    const struct view scratch = get_rows_above(r->scratch, depth);
    struct task task = make_task(r->graph, "correct", PRIORITY_HIGH, product);
    task_add_operand(&task, scratch, MODE_SCRATCH);
    task_gemm(&task, ONE, adjoint(get_leading_columns(Y, Y.rows - VT.rows, depth)), VT, ZERO,
              scratch);
    task_gemm(&task, MINUS_ONE, get_leading_columns(X, X.rows - product.rows, depth), scratch, ONE,
              product);
    task_submit(&task);
}

/* Copies to `panel` the adjoint of the LQ panel that starts at row `first`, without the pending
   update. */
static void transpose_lq_panel(const struct reduction *r, int64_t first, struct view panel)
{
    const int64_t left = first + panel.cols;
    for (int64_t j = left / r->A.width; j < r->A.count; j = get_task_group_end(r, j)) {
        const int64_t from = max64(get_column_start(&r->A, j), left),
                      end = get_column_end(&r->A, get_task_group_end(r, j) - 1);
        const struct view to = assign_block_index(get_rows(panel, from - left, end - left), j);
        struct task task = make_task(r->graph, "turn", PRIORITY_LIGHT, to);
        task_copy(&task, adjoint(get_submatrix(r->A.matrix, first, from, to.cols, to.rows)), to);
        task_submit(&task);
    }
}

/* X = A VT, for the last rows and columns of A. Each device sums its own block columns' terms. */
static void multiply_by_trailing(const struct reducer *r, struct view VT, struct view X)
{
    const struct reduction *base = &r->base;
    const struct geometry *geometry = graph_get_geometry(base->graph);
    const int64_t top = base->A.matrix.rows - X.rows;
    const int result_owner = geometry->owners[X.block_index % geometry->period];
    struct view sums[MAX_OWNERS] = {0};
    for (int64_t j = top / base->A.width; j < base->A.count; j = get_task_group_end(base, j)) {
        const int64_t first = max64(get_column_start(&base->A, j), top),
                      end = get_column_end(&base->A, get_task_group_end(base, j) - 1);
        const int owner = geometry->owners[j % geometry->period];
        const struct scalar beta = sums[owner].array ? ONE : ZERO;
        sums[owner] =
            assign_block_index(owner == result_owner ? X : get_rows_from(r->sums[owner], top), j);
        struct task task = make_task(base->graph, "multiply", PRIORITY_BULK, sums[owner]);
        task_gemm(&task, ONE, get_submatrix(base->A.matrix, top, first, X.rows, end - first),
                  get_rows(VT, first - top, end - top), beta, sums[owner]);
        task_submit(&task);
    }
    for (int owner = 0; owner < MAX_OWNERS; owner++) {
        if (owner == result_owner || !sums[owner].array)
            continue;
        struct task task = make_task(base->graph, "add", PRIORITY_HIGH, X);
        (sums[result_owner].array ? task_add : task_copy)(&task, sums[owner], X);
        task_submit(&task);
        sums[result_owner] = X;
    }
}

static void reduce_block_column(const struct reducer *r, int64_t k)
{
    const struct reduction *base = &r->base;
    const int64_t b = base->bandwidth, order = base->A.matrix.rows;
    const struct view L = assign_block_index(r->L, k), R = assign_block_index(r->R, k);
    int64_t depth = 0;
    for (int64_t first = get_column_start(&base->A, k); first < get_column_end(&base->A, k);
         first += b, depth += b) {
        const int64_t top = first + b;
        const struct view column = assign_block_index(
                              get_submatrix(base->A.matrix, first, first, order - first, b), k),
                          lq_panel = assign_block_index(
                              get_submatrix(r->P, first, first, order - first, b), k);
        struct task task = make_task(base->graph, "update", PRIORITY_HIGH, column);
        submit_update(&task, L, R, depth, first, column);
        struct view VT =
            factor_band_panel(base, column, get_rows(r->taus[LEFT_VECTORS], first, top),
                              get_submatrix(L, first, depth, column.rows, b));
        task = make_task(base->graph, "turn", PRIORITY_LIGHT, get_top_square(lq_panel));
        task_copy(&task, adjoint(get_top_square(column)), get_top_square(lq_panel));
        task_submit(&task);
        if (top == order)
            return;
        const struct view Y = get_submatrix(R, top, depth, order - top, b);
        transpose_lq_panel(base, first, get_rows_below_square(lq_panel));
        multiply_by_adjoint(base, VT, Y);
        correct_product(base, R, L, depth, VT, Y);
        depth += b;

        task = make_task(base->graph, "update", PRIORITY_HIGH, get_rows_below_square(lq_panel));
        submit_update(&task, R, L, depth, first, get_rows_below_square(lq_panel));
        VT = factor_band_panel(base, get_rows_below_square(lq_panel),
                               get_rows(r->taus[RIGHT_VECTORS], first, top),
                               get_submatrix(R, top, depth, Y.rows, b));
        const struct view X = get_submatrix(L, top, depth, Y.rows, b);
        multiply_by_trailing(r, VT, X);
        correct_product(base, L, R, depth, VT, X);
    }
    for (int64_t j = k + 1; j < base->A.count; j++) {
        struct task task =
            make_task(base->graph, "update", PRIORITY_BULK,
                      get_rows_from(get_block_column(&base->A, j), get_column_end(&base->A, k)));
        submit_update(&task, L, R, depth, get_column_start(&base->A, j), task.target);
    }
}

struct band_form reduce_to_upper_band(struct graph *g, double alpha, struct view A)
{
    struct band_form form = {.bidiagonal = true};
    struct reducer r = {.base = begin_reduction(g, A.type, A.rows, RESERVED_BLOCK_COLUMNS, &form)};
    const struct view padded = r.base.A.matrix;
    const int64_t n = A.rows, b = form.bandwidth;
    r.L = graph_create_temporary(g, padded, padded.rows, 2 * form.width);
    r.R = graph_create_temporary(g, padded, padded.rows, 2 * form.width);
    r.P = graph_create_temporary(g, padded, padded.rows, padded.cols);
    for (int side = 0; side < 2; side++)
        r.taus[side] = graph_create_temporary(g, padded, padded.rows, 1);
    for (int owner = 0; owner < min64(graph_get_geometry(g)->period, MAX_OWNERS); owner++)
        r.sums[owner] = graph_create_temporary(g, padded, padded.rows, b);
    copy_scaled_matrix(&r.base, alpha, A);
    for (int64_t k = 0; k < r.base.A.count; k++) {
        reduce_block_column(&r, k);
        extract_band(&r.base, r.P, k, &form);
        graph_discard(g, r.L);
        graph_discard(g, r.R);
    }
    end_reduction(&r.base);
    form.panels[LEFT_VECTORS].V = get_submatrix(padded, 0, 0, n, n);
    form.panels[LEFT_VECTORS].tau = get_rows_above(r.taus[LEFT_VECTORS], n);
    form.panels[RIGHT_VECTORS].V = get_submatrix(r.P, b, 0, n - b, n - b);
    form.panels[RIGHT_VECTORS].tau = get_rows_above(r.taus[RIGHT_VECTORS], n - b);
    return form;
}
