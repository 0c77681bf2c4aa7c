/* gelsd: X = R^+ Q^H B for a tall A = Q R, and Q (R^H)^+ B for a wide A. If R is well-conditioned,
   R^+ is applied by a triangular solve, and no singular vector is formed. */
#include "dag/algorithms/norms.h"
#include "dag/algorithms/stages/ordering.h"
#include "dag/algorithms/svd/factors.h"
#include "dag/algorithms/svd/svd.h"
#include "kernels/host/element.h"

static int divide_rows(const struct block *operands, const void *context)
{
    const double *values = *(const double *const *)context;
    for (int64_t j = 0; j < operands->cols; j++) {
        for (int64_t i = 0; i < operands->rows; i++) {
            const struct scalar y = get_element(*operands, i, j);
            put_element(*operands, i, j, (struct scalar){y.re / values[i], y.im / values[i]});
        }
    }
    return 0;
}

/* C = V S^-1 U^H C, with the first `rank` triplets of R or of its adjoint. */
static void apply_pseudoinverse(struct graph *g, const struct svd_factors *x, int64_t rank,
                                struct view C)
{
    const struct view Y = graph_create_temporary(g, C, rank, C.cols),
                      Z = graph_create_temporary(g, C, C.rows, rank);
    if (rank > 0) {
        form_r_vectors(g, x, LEFT_VECTORS, Z);
        dag_gemm(g, (struct product){false, ONE, ZERO, adjoint(Z), C, Y});
        struct task task = make_task(g, "divide", PRIORITY_BULK, Y);
        task.function = divide_rows;
        task.context = &x->values;
        task.context_size = sizeof x->values;
        task_add_operand(&task, Y, MODE_UPDATE);
        task_submit(&task);
        form_r_vectors(g, x, RIGHT_VECTORS, Z);
    }
    dag_gemm(g, (struct product){false, ONE, ZERO, Z, Y, C});
}

/* Returns the rank. */
static int64_t solve_minimum_norm(struct graph *g, const struct minimum_norm_problem *p,
                                  const struct svd_factors *x, struct view B)
{
    const int64_t n = x->QR.cols;
    const double epsilon = is_single(B.type) ? FLT_EPSILON : DBL_EPSILON;
    int64_t rank = 0;
    while (rank < n && x->values[rank] > p->rcond * x->values[0])
        rank++;
    if (is_empty(B))
        return rank;

    const struct view rhs = get_rows_above(B, p->A.rows), R = upper(get_top_square(x->QR)),
                      C = get_rows_above(B, n);
    const double max_abs = read_norm(g, 'M', SYMMETRY_NONE, get_rows_above(p->B, rhs.rows));
    const int exponent = choose_exponent(B.type, max_abs, get_safe_exponent(B.type));
    if (B.array != p->B.array)
        dag_copy(g, get_rows_above(p->B, rhs.rows), rhs);
    dag_scale(g, false, make_real_scalar(ldexp(1, -exponent)), rhs);
    apply_pivots(g, x->pivots[get_r_side(x, LEFT_VECTORS)], false, rhs);
    if (!x->is_wide)
        dag_ormqr(g, true, x->QR, x->tau, B);
    if (rank == n && x->values[n - 1] > 4 * sqrt((double)n) * epsilon * x->values[0])
        dag_trsm(g, ONE, x->is_wide ? adjoint(R) : R, C);
    else
        apply_pseudoinverse(g, x, rank, C);
    if (x->is_wide) {
        dag_scale(g, false, ZERO, get_rows_from(B, n));
        dag_ormqr(g, false, x->QR, x->tau, B);
    }
    apply_pivots(g, x->pivots[get_r_side(x, RIGHT_VECTORS)], true, get_rows_above(B, p->A.cols));

    /* 2^exponent_difference may be out of range, so it is applied as two factors on the same side
       of 1. */
    const int exponent_difference = exponent - x->exponent;
    dag_scale(g, false, make_real_scalar(ldexp(1, exponent_difference / 2)),
              get_rows_above(B, p->A.cols));
    dag_scale(g, false, make_real_scalar(ldexp(1, exponent_difference - exponent_difference / 2)),
              get_rows_above(B, p->A.cols));
    dag_scale(g, false, make_real_scalar(ldexp(1, exponent)), get_rows_from(B, p->A.cols));
    return rank;
}

/* The result is the rank, as an int64_t. */
static int run_gelsd(struct graph *g, struct view *outputs, const void *context, void *result)
{
    const struct minimum_norm_problem *problem = context;
    struct view *S = &outputs[0], *B = &outputs[1], *VT = &outputs[2];
    const struct view values = graph_create_host_matrix(g, TYPE_D, S->rows, 1);
    const struct svd_factors x = factor_svd(g, problem->A, KEEP_VECTORS | KEEP_R, values);
    *(int64_t *)result = x.values ? solve_minimum_norm(g, problem, &x, *B) : 0;
    if (!x.values)
        B->cols = VT->cols = 0;
    form_vt(g, &x, *VT);
    return store_singular_values(g, x.values, values, *S);
}

int64_t dag_gelsd(struct graph *g, const struct minimum_norm_problem *problem)
{
    int64_t rank = 0;
    const struct transaction transaction = {
        .run = run_gelsd,
        .context = problem,
        .outputs = {{problem->S, MODE_WRITE}, {problem->B, MODE_WRITE}, {problem->VT, MODE_WRITE}},
        .result = &rank,
        .result_size = sizeof rank};
    if (!is_empty(problem->A))
        graph_run_transaction(g, &transaction);
    return rank;
}
