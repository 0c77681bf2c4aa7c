/* Scaled residuals. Each check applies both sides of an equation to probe vectors and measures the
   difference. With the identity as the probes this is LAPACK's test; with one random vector it is
   an O(n^2) estimate of the same ratio. */
#ifndef TESTING_ROUTINES_RESIDUALS_H
#define TESTING_ROUTINES_RESIDUALS_H

#include "testing/common/view.h"
#include "testing/routines/problem.h"

/* Returns the probes for an operator with n columns: the identity if p->exact, otherwise one random
   vector. */
struct matrix make_probes(const struct problem *p, int64_t n);

/* ||L - R|| / (scale growth eps), from L X and R X, where X is the probes. */
double compute_scaled_error(const struct problem *p, struct matrix LX, struct matrix RX,
                            struct matrix X, double scale, double growth);

/* ||b - A x|| / (scale ||x|| eps), maximized over the columns. The estimate, which is for large n,
   also divides by n, as HPL does. */
double compute_solve_residual(const struct problem *p, struct view A, double scale, struct view X,
                              struct view B);

/* ||I - L R|| / (n ||L|| ||R|| eps) */
double compute_inverse_residual(const struct problem *p, struct view L, struct view R);

/* ||I - Q^H Q|| / (m eps) */
double compute_orthogonality_error(const struct problem *p, struct view Q);

/* The residual is orthogonal to A's range: ||A^H (B - A X)|| / (||A|| (||A|| ||X|| + ||B||) max(m,
 * n) eps) */
double compute_least_squares_residual(const struct problem *p, struct view A, struct view X,
                                      struct view B);

/* diag(w) X */
struct matrix scale_rows_by_values(struct matrix w, struct matrix X);

/* Returns LAPACK's norm '1', 'I', 'M' or 'F' of V, using true moduli and sums in long double. */
double compute_reference_norm(char norm, struct view V);

/* Sets p->error_message if a diagonal element of A has an imaginary part. Only guarded problems are
   checked, since other libraries need not follow LAPACK's output format exactly. */
void require_real_diagonal(struct problem *p, struct matrix A);

#endif
