/* gels. A wide matrix is factored as its adjoint, which stores the LQ factors as LAPACK does. */
#include "dag/algorithms/norms.h"

#include <float.h>

/* Returns the factor that scales a matrix with largest modulus max_abs into the range where no step
   overflows or underflows. */
static double choose_scale_factor(enum type type, double max_abs)
{
    const double safe_min = is_single(type) ? FLT_MIN / FLT_EPSILON : DBL_MIN / DBL_EPSILON;
    if (max_abs > 0 && max_abs < safe_min)
        return safe_min / max_abs;
    return max_abs > 1 / safe_min ? 1 / safe_min / max_abs : 1;
}

/* The context is A, the right-hand sides, and B. The result is the max norms of the first two. */
static int read_max_moduli(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)outputs;
    const struct view *matrices = context;
    double *max_abs = result;
    max_abs[0] = is_empty(matrices[2]) ? 0 : read_norm(g, 'M', SYMMETRY_NONE, matrices[0]);
    max_abs[1] = max_abs[0] == 0 ? 0 : read_norm(g, 'M', SYMMETRY_NONE, matrices[1]);
    return 0;
}

void dag_gels(struct graph *g, bool use_adjoint, struct view A, struct view B)
{
    const struct view rhs = get_rows_above(B, use_adjoint ? A.cols : A.rows);
    const struct view X = get_rows_above(B, use_adjoint ? A.rows : A.cols);
    double max_abs[2];
    const struct view matrices[] = {A, rhs, B};
    graph_run_transaction(g, &(struct transaction){read_max_moduli, matrices, .result = max_abs,
                                                   .result_size = sizeof max_abs});
    if (max_abs[0] == 0) {
        dag_scale(g, false, ZERO, B);
        return;
    }
    const double a_factor = choose_scale_factor(A.type, max_abs[0]),
                 b_factor = choose_scale_factor(B.type, max_abs[1]);
    dag_scale(g, false, make_real_scalar(a_factor), A);
    dag_scale(g, false, make_real_scalar(b_factor), rhs);

    const struct view QR = A.rows >= A.cols ? A : adjoint(A), R = upper(get_top_square(QR));
    const struct view tau = graph_create_host_matrix(g, A.type, QR.cols, 1);
    dag_geqrf(g, QR, tau);
    dag_require_nonsingular(g, R);
    if (use_adjoint == QR.transposed) { /* X = R^-1 Q^H B */
        dag_ormqr(g, true, QR, tau, B);
        dag_trsm(g, ONE, R, X);
    } else { /* X = Q [R^-H B; 0] */
        dag_trsm(g, ONE, adjoint(R), rhs);
        dag_scale(g, false, ZERO, get_rows_from(B, rhs.rows));
        dag_ormqr(g, false, QR, tau, B);
    }
    dag_scale(g, false, make_real_scalar(a_factor), X);
    dag_scale(g, false, make_real_scalar(1 / b_factor), X);
}
