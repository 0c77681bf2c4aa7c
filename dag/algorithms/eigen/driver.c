/* One algorithm for all of LAPACK's drivers: a two-stage reduction to tridiagonal form, and divide
   and conquer. It computes every eigenvalue, and then the requested eigenvectors. */
#include "dag/algorithms/eigen/band.h"
#include "dag/algorithms/eigen/eigen.h"
#include "dag/algorithms/norms.h"
#include "dag/algorithms/stages/ordering.h"
#include "dag/algorithms/triangular.h"
#include "kernels/host/element.h"

/* Returns a temporary with both triangles of the Hermitian matrix alpha A. */
static struct view copy_hermitian(struct graph *g, double alpha, struct view A)
{
    const struct block_columns C = partition_columns(
        g, graph_create_temporary(g, (struct view){.type = A.type}, A.rows, A.cols));
    keep_trailing_resident(g, &C, 3);
    expand_hermitian(g, alpha, A, &C);
    return C.matrix;
}

/* Returns the lower triangle of a temporary that holds the standard problem. */
static struct view reduce_to_standard_form(struct graph *g, int itype, struct view A, struct view L)
{
    const struct view C = copy_hermitian(g, 1, A);
    for (int side = 0; side < 2; side++) {
        const struct view X = side == A.transposed ? adjoint(C) : C;
        if (itype == 1)
            dag_trsm(g, ONE, L, X);
        else
            dag_trmm(g, ONE, adjoint(L), X);
    }
    return lower(A.transposed ? adjoint(C) : C);
}

static int run_sygst(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)result;
    const struct eigenproblem *p = context;
    copy_lower_triangle(g, true, reduce_to_standard_form(g, p->itype, p->A, p->B), outputs[0]);
    return 0;
}

void dag_sygst(struct graph *g, int itype, struct view A, struct view L)
{
    const struct eigenproblem problem = {itype, .A = A, .B = L};
    graph_run_transaction(g,
                          &(struct transaction){run_sygst, &problem, .outputs = {{A, MODE_WRITE}}});
}

/* The status that select_values writes. A prediction reads every entry as 1, which selects the full
   spectrum. */
enum { SUCCEEDED, FIRST_FROM_BOTTOM, LAST_FROM_TOP, STATUS_LENGTH };

struct selection_context {
    struct spectrum requested;
    enum type type;
    int exponent; /* the matrix has been divided by 2^exponent */
};

/* Unscales and rounds the eigenvalues first, so that the selection applies to the values that are
   returned. */
static int select_values(const struct block *operands, const void *context)
{
    const struct selection_context *x = context;
    const struct block values = operands[0];
    const double *scaled_values = get_element_address(operands[2], 0, 0);
    double *w = get_element_address(values, 0, 0), *status = get_element_address(operands[1], 0, 0);
    for (int64_t i = 0; i < values.rows; i++) {
        w[i] = ldexp(scaled_values[i], x->exponent);
        w[i] = is_single(x->type) ? (float)w[i] : w[i];
    }
    const struct eigenvalue_selection selected = select_eigenvalues(&x->requested, values);
    status[SUCCEEDED] = !isnan(*scaled_values);
    status[FIRST_FROM_BOTTOM] = (double)(selected.first + 1);
    status[LAST_FROM_TOP] = (double)(values.rows - selected.first - selected.count + 1);
    return 0;
}

static const struct eigenvalue_selection FAILED_SELECTION = {.count = -1};

/* Waits for scaled_values, stores them unscaled in `values`, and returns the requested range or
   FAILED_SELECTION. */
static struct eigenvalue_selection read_selection(struct graph *g, struct selection_context x,
                                                  struct view scaled_values, struct view values)
{
    const int64_t n = values.rows;
    const struct view status = graph_create_host_matrix(g, TYPE_D, STATUS_LENGTH, 1);
    struct task task = make_task(g, "choose", PRIORITY_HIGH, values);
    task.function = select_values;
    task.context = &x;
    task.context_size = sizeof x;
    task_add_operand(&task, values, MODE_WRITE);
    task_add_operand(&task, status, MODE_WRITE);
    task_add_operand(&task, scaled_values, MODE_READ);
    task_submit(&task);

    const double *status_data = graph_acquire(g, status, MODE_READ).buffer;
    if (!status_data || status_data[SUCCEEDED] == 0)
        return FAILED_SELECTION;
    if (x.requested.range == 'I')
        return select_eigenvalues(&x.requested, (struct block){0});
    const int64_t first = (int64_t)status_data[FIRST_FROM_BOTTOM] - 1;
    return (struct eigenvalue_selection){first,
                                         n - first - ((int64_t)status_data[LAST_FROM_TOP] - 1)};
}

/* Returns the pivots that put A's large rows first, or an empty view. A matrix that is not dense
   can only be reversed. If its scale both increases and decreases, it is reduced in the order of
   LAPACK, which starts an upper triangle at its last row. */
static struct view choose_pivots(struct graph *g, struct view A, const struct grading *rows)
{
    if (!rows->increases || is_significant_entry(g, A, A.rows - 1, 0, rows, rows))
        return create_sorting_pivots(g, rows, A.rows);
    return !rows->decreases || A.transposed ? create_reversing_pivots(g, A.rows) : (struct view){0};
}

/* Reduces alpha P A P^T, where P is the permutation of `pivots`. */
static struct band_form reduce_permuted(struct graph *g, double alpha, struct view A,
                                        struct view pivots, bool one_stage)
{
    if (is_empty(pivots) && !one_stage)
        return reduce_to_band(g, alpha, A);
    const struct view C = copy_hermitian(g, alpha, A);
    apply_pivots(g, pivots, false, C);
    apply_pivots(g, pivots, false, transposed(C));
    if (one_stage)
        return reduce_in_one_stage(g, false, C);
    const struct band_form form = reduce_to_band(g, 1, lower(C));
    graph_discard(g, C);
    return form;
}

static struct eigenvalue_selection solve_eigenproblem(struct graph *g, const struct eigenproblem *p,
                                                      struct view values, struct view Z)
{
    if (p->itype && !isfinite(read_norm(g, 'M', SYMMETRY_NONE, p->B)))
        return FAILED_SELECTION;
    const struct view A = p->itype ? reduce_to_standard_form(g, p->itype, p->A, p->B) : p->A;
    const struct grading rows =
        measure_grading(read_row_norms(g, 'M', SYMMETRY_HERMITIAN, A), A.rows);
    if (!isfinite(rows.max_norm))
        return FAILED_SELECTION;
    const struct view pivots = choose_pivots(g, A, &rows);
    const struct selection_context x = {p->requested, A.type,
                                        choose_matrix_exponent(A.type, rows.max_norm)};
    struct band_form form =
        reduce_permuted(g, ldexp(1, -x.exponent), A, pivots, is_steeply_graded(rows, A.rows));
    if (p->itype)
        graph_discard(g, A);
    const struct eigenvalue_selection selected =
        read_selection(g, x, solve_band(g, &form, !is_empty(Z)), values);
    if (selected.count <= 0 || is_empty(Z))
        return selected;

    Z = get_columns(Z, 0, selected.count);
    form_vectors(g, &form, RIGHT_VECTORS, selected.first, Z);
    apply_pivots(g, pivots, true, Z);
    if (p->itype == 3)
        dag_trmm(g, ONE, p->B, Z);
    else if (p->itype)
        dag_trsm(g, ONE, adjoint(p->B), Z);
    return selected;
}

/* The outputs are W and Z, and the result is the number of eigenvalues, as an int64_t. */
static int run_syevx(struct graph *g, struct view *outputs, const void *context, void *result)
{
    const struct eigenproblem *p = context;
    struct view *W = &outputs[0], *Z = &outputs[1];
    const struct view values = graph_create_host_matrix(g, TYPE_D, p->A.rows, 1);
    const struct eigenvalue_selection selected = solve_eigenproblem(g, p, values, *Z);
    const bool failed = selected.count < 0;
    *(int64_t *)result = max64(selected.count, 0);
    W->rows = failed ? W->rows : selected.count;
    Z->cols = min64(Z->cols, max64(selected.count, 0));

    const struct block from = graph_acquire(g, values, MODE_READ),
                       to = graph_acquire(g, *W, MODE_WRITE);
    if (!from.buffer || !to.buffer)
        return 0;
    for (int64_t i = 0; i < to.rows; i++)
        put_element(to, i, 0,
                    failed ? make_real_scalar(NAN) : get_element(from, selected.first + i, 0));
    return failed;
}

static void factor_b(struct graph *g, const void *context)
{
    const struct eigenproblem *p = context;
    dag_potrf_with_offset(g, p->B, p->A.rows);
    graph_add_info_barrier(g);
}

int64_t dag_syevx(struct graph *g, const struct eigenproblem *problem)
{
    int64_t count = 0;
    const struct transaction transaction = {
        .run = run_syevx,
        .context = problem,
        .outputs = {{problem->W, MODE_WRITE}, {problem->Z, MODE_WRITE}},
        .result = &count,
        .result_size = sizeof count,
        .prepare = problem->itype ? factor_b : NULL};
    if (problem->A.rows > 0)
        graph_run_transaction(g, &transaction);
    return count;
}
