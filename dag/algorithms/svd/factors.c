/* One algorithm for gesdd and gesvd: QR unless the matrix is square, two stages to bidiagonal form,
   and divide and conquer. */
#include "dag/algorithms/svd/factors.h"

#include "dag/algorithms/norms.h"
#include "dag/algorithms/stages/ordering.h"
#include "dag/algorithms/svd/svd.h"
#include "kernels/host/element.h"

#include <limits.h>

/* Sets the fields of x that depend on the norms of A, which is not wide. Returns false if A is not
   finite. */
static bool analyze_scales(struct graph *g, struct view A, struct svd_factors *x)
{
    const struct grading rows = measure_grading(read_row_norms(g, 'M', SYMMETRY_NONE, A), A.rows);
    if (!isfinite(rows.max_norm))
        return false;
    const struct grading columns =
        measure_grading(read_row_norms(g, 'M', SYMMETRY_NONE, transposed(A)), A.cols);
    x->exponent = choose_matrix_exponent(A.type, rows.max_norm);
    x->is_steeply_graded = is_steeply_graded(rows, A.cols) || is_steeply_graded(columns, A.cols);
    const bool is_dense = columns.norms && (is_graded(rows) || is_graded(columns)) &&
                          (is_significant_entry(g, A, A.rows - 1, 0, &rows, &columns) ||
                           is_significant_entry(g, A, 0, A.cols - 1, &rows, &columns));
    /* LAPACK also reduces the adjoint of R for a wide matrix. That is more accurate, unless R is
       already bidiagonal. */
    x->reduces_adjoint = x->is_wide && x->is_steeply_graded && is_dense;
    if (is_dense && A.rows <= INT_MAX) {
        x->pivots[LEFT_VECTORS] = create_sorting_pivots(g, &rows, A.cols);
        x->pivots[RIGHT_VECTORS] = create_sorting_pivots(g, &columns, A.cols);
    }
    return true;
}

/* Returns a temporary with A scaled and swapped. */
static struct view copy_ordered(struct graph *g, const struct svd_factors *x, struct view A)
{
    const struct view copy =
        graph_create_temporary(g, (struct view){.type = A.type}, A.rows, A.cols);
    dag_copy(g, A, copy);
    dag_scale(g, false, make_real_scalar(ldexp(1, -x->exponent)), copy);
    apply_pivots(g, x->pivots[RIGHT_VECTORS], false, transposed(copy));
    apply_pivots(g, x->pivots[LEFT_VECTORS], false, copy);
    return copy;
}

/* Returns a temporary with the upper triangle of R and zeros below it, or with its adjoint. */
static struct view expand_triangle(struct graph *g, struct view R, bool as_adjoint)
{
    const struct view square = graph_create_temporary(g, R, R.rows, R.cols);
    struct task task = make_task(g, "fill", PRIORITY_BULK, square);
    task.placement = PLACE_CPU;
    task_copy(&task, as_adjoint ? adjoint(R) : R, square);
    task_set(&task, 0, 0, as_adjoint ? strictly_upper(square) : strictly_lower(square));
    task_submit(&task);
    return square;
}

struct svd_factors factor_svd(struct graph *g, struct view A, int keep_flags, struct view S)
{
    struct svd_factors x = {.is_wide = A.rows < A.cols};
    A = x.is_wide ? adjoint(A) : A;
    if (!analyze_scales(g, A, &x))
        return x;
    const bool factors_qr = A.rows > A.cols || (keep_flags & KEEP_R);
    const bool is_copied = factors_qr || x.is_steeply_graded || !is_empty(x.pivots[LEFT_VECTORS]) ||
                           !is_empty(x.pivots[RIGHT_VECTORS]);
    A = is_copied ? copy_ordered(g, &x, A) : A;
    if (factors_qr) {
        x.QR = A;
        x.tau = graph_create_temporary(g, x.QR, A.cols, 1);
        dag_geqrf(g, x.QR, x.tau);
        A = upper(get_top_square(x.QR));
    }
    if (x.is_steeply_graded) {
        x.form = reduce_in_one_stage(
            g, true, factors_qr ? expand_triangle(g, get_top_square(x.QR), x.reduces_adjoint) : A);
    } else {
        x.form = reduce_to_upper_band(g, is_copied ? 1 : ldexp(1, -x.exponent), A);
        if (is_copied && !factors_qr)
            graph_discard(g, A);
    }
    const struct block scaled_values =
        graph_acquire(g, solve_band(g, &x.form, keep_flags & KEEP_VECTORS), MODE_READ);
    double *values =
        scaled_values.buffer ? graph_allocate(g, (size_t)S.rows * sizeof *values) : NULL;
    double *unscaled = values ? graph_acquire(g, S, MODE_WRITE).buffer : NULL;
    for (int64_t i = 0; unscaled && i < S.rows; i++) {
        values[i] = get_element(scaled_values, i, 0).re;
        unscaled[i] = ldexp(values[i], x.exponent);
    }
    x.values = unscaled && !isnan(*unscaled) ? values : NULL;
    return x;
}

/* Z = Q [Z1 0; 0 I], where Z1 is R's left vectors, in the first `count` columns of Z. */
static void multiply_by_q(struct graph *g, const struct svd_factors *x, int64_t count,
                          struct view Z)
{
    const int64_t n = x->QR.cols;
    const struct block_columns columns = partition_columns_at(g, Z, count);
    for (int64_t j = 0; j < columns.count; j++) {
        const int64_t first = get_column_start(&columns, j);
        const struct view Zj = get_rows_from(get_block_column(&columns, j), first < n ? n : 0);
        struct task task = make_task(g, "identity", PRIORITY_BULK, Zj);
        task_set(&task, 0, 0, Zj);
        if (first >= n)
            task_set(&task, 0, 1, get_rows_from(Zj, first));
        task_submit(&task);
    }
    dag_ormqr(g, false, x->QR, x->tau, Z);
}

void form_r_vectors(struct graph *g, const struct svd_factors *x, enum side side, struct view Z)
{
    form_vectors(g, &x->form, get_r_side(x, x->reduces_adjoint ? !side : side), 0, Z);
}

static void form_side(struct graph *g, const struct svd_factors *x, enum side side, struct view Z)
{
    const int64_t n = x->form.band.cols, count = min64(Z.cols, n);
    form_r_vectors(g, x, side, get_submatrix(Z, 0, 0, n, count));
    side = get_r_side(x, side);
    if (!is_empty(x->QR) && side == LEFT_VECTORS)
        multiply_by_q(g, x, count, Z);
    apply_pivots(g, x->pivots[side], true, Z);
}

void form_u(struct graph *g, const struct svd_factors *x, struct view U)
{
    if (!is_empty(U))
        form_side(g, x, LEFT_VECTORS, U);
}

/* The kernels require stored columns, so V is formed in a temporary and then transposed. */
void form_vt(struct graph *g, const struct svd_factors *x, struct view VT)
{
    if (is_empty(VT))
        return;
    const struct view V = graph_create_temporary(g, VT, VT.cols, VT.rows);
    form_side(g, x, RIGHT_VECTORS, V);
    dag_copy(g, adjoint(V), VT);
    graph_discard(g, V);
}

int store_singular_values(struct graph *g, bool solved, struct view values, struct view S)
{
    const struct block from = graph_acquire(g, values, MODE_READ),
                       to = graph_acquire(g, S, MODE_WRITE);
    if (!from.buffer || !to.buffer)
        return 0;
    for (int64_t i = 0; i < to.rows; i++)
        put_element(to, i, 0, solved ? get_element(from, i, 0) : make_real_scalar(NAN));
    return !solved;
}

/* The context is the view of A. */
static int run_gesvd(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)result;
    struct view *S = &outputs[0], *VT = &outputs[1], *U = &outputs[2];
    const struct view *A = context, values = graph_create_host_matrix(g, TYPE_D, S->rows, 1);
    const struct svd_factors x =
        factor_svd(g, *A, is_empty(*U) && is_empty(*VT) ? 0 : KEEP_VECTORS, values);
    if (!x.values)
        VT->cols = U->cols = 0;
    form_vt(g, &x, *VT);
    form_u(g, &x, *U);
    return store_singular_values(g, x.values, values, *S);
}

void dag_gesvd(struct graph *g, struct view A, struct view S, struct view U, struct view VT)
{
    const struct transaction transaction = {
        run_gesvd, &A, .outputs = {{S, MODE_WRITE}, {VT, MODE_WRITE}, {U, MODE_WRITE}}};
    if (!is_empty(A))
        graph_run_transaction(g, &transaction);
}
