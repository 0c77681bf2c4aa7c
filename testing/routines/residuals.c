#include "testing/routines/residuals.h"

#include "testing/common/program.h"
#include "testing/common/random.h"

#include <cblas.h>
#include <math.h>

struct matrix make_probes(const struct problem *p, int64_t n)
{
    if (p->exact)
        return identity(n, n);
    struct matrix x = allocate_scratch(n, 1);
    for (int64_t i = 0; i < n; i++)
        set_element(x, i, 0, cexp(I * M_PI * get_random_real(~p->seed, i)));
    return x;
}

/* Divides by one scale at a time, because their product could underflow. */
static double scale_error(const struct problem *p, double error, double first, double second)
{
    return error == 0 ? 0 : error / first / second / get_epsilon(p->type);
}

/* For x with random phases, ||E x||_2 estimates the Frobenius norm of E. That equals the 1-norm of
   E if one element is nonzero, and sqrt(n / m) times the 1-norm if all are. */
double compute_scaled_error(const struct problem *p, struct matrix LX, struct matrix RX,
                            struct matrix X, double scale, double growth)
{
    struct matrix E = subtract_matrices(LX, RX);
    double error = norm(make_view(E));
    if (!p->exact && error > 0)
        error = cblas_dznrm2((int)E.m, E.a, 1) * fmin(1, sqrt((double)E.m / (double)X.m));
    return scale_error(p, error, scale, fmax(growth, 1));
}

double compute_solve_residual(const struct problem *p, struct view A, double scale, struct view X,
                              struct view B)
{
    struct matrix W = make_probes(p, count_view_columns(X)), XW = apply_view(X, W);
    struct matrix R = subtract_matrices(apply_view(B, W), apply_view(A, XW));
    if (!p->exact)
        return scale_error(p, norm(make_view(R)), scale,
                           (double)XW.m * sqrt((double)W.m) * norm(X));
    double residual = 0;
    for (int64_t j = 0; j < R.n; j++)
        residual = max_or_nan(
            residual, scale_error(p, compute_column_norm(R, j), scale, compute_column_norm(XW, j)));
    return residual;
}

double compute_inverse_residual(const struct problem *p, struct view L, struct view R)
{
    struct matrix X = make_probes(p, count_view_columns(R));
    return compute_scaled_error(p, apply_view(L, apply_view(R, X)), X, X, norm(L) * norm(R),
                                (double)X.m);
}

double compute_reference_norm(char norm, struct view V)
{
    const struct matrix A = make_dense(op(norm == 'I' ? 'T' : 'N', V));
    long double largest = 0, column = 0, squares = 0;
    for (int64_t j = 0; j < A.n; j++) {
        long double sum = 0;
        for (int64_t i = 0; i < A.m; i++) {
            const long double complex a = get_element(A, i, j);
            const long double square = creall(a) * creall(a) + cimagl(a) * cimagl(a);
            largest = fmaxl(largest, square);
            squares += square;
            sum += sqrtl(square);
        }
        column = fmaxl(column, sum);
    }
    return (double)(norm == 'M' ? sqrtl(largest) : norm == 'F' ? sqrtl(squares) : column);
}

void require_real_diagonal(struct problem *p, struct matrix A)
{
    for (int64_t i = 0; p->guarded && i < min_i64(A.m, A.n); i++)
        if (cimag(get_element(A, i, i)) != 0)
            p->error_message = "the diagonal is not real";
}

double compute_orthogonality_error(const struct problem *p, struct view Q)
{
    struct matrix X = make_probes(p, count_view_columns(Q));
    return compute_scaled_error(p, apply_view(op('C', Q), apply_view(Q, X)), X, X, 1,
                                (double)count_view_rows(Q));
}

double compute_least_squares_residual(const struct problem *p, struct view A, struct view X,
                                      struct view B)
{
    struct view adjoint = op('C', A);
    struct matrix W = make_probes(p, p->nrhs),
                  R = subtract_matrices(apply_view(B, W), apply_view(A, apply_view(X, W)));
    double size = norm(A) * norm(X) + norm(B);
    struct matrix normal = apply_view(adjoint, make_dense(scaled(1 / size, make_view(R))));
    return compute_scaled_error(p, normal, allocate_scratch(normal.m, normal.n), W, norm(adjoint),
                                (double)max_i64(count_view_rows(A), count_view_columns(A)));
}

struct matrix scale_rows_by_values(struct matrix w, struct matrix X)
{
    const struct matrix Y = allocate_scratch(X.m, X.n);
    for (int64_t j = 0; j < X.n; j++)
        for (int64_t i = 0; i < X.m; i++)
            set_element(Y, i, j, get_element(w, i, 0) * get_element(X, i, j));
    return Y;
}
