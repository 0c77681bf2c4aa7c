/* geqrt and gemqrt. The operand p is T, and --nrhs is their block size nb. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>
#include <math.h>

#define QR_FAMILIES (DEFAULT_FAMILIES | FAMILY(DEPENDENT) | FAMILY(SINGULAR))

static void add_matrix_and_factors(struct problem *p, int64_t m, int64_t n)
{
    add_general_matrix(p, m, n, get_problem_scale(p));
    p->expected_info = 0;
    add_output_operand(p, &p->p, p->type, p->nrhs, min_i64(m, n));
}

static void prepare_geqrt(struct problem *p)
{
    add_matrix_and_factors(p, p->m, p->n);
    p->a.written = 'G';
}

static double count_geqrt_flops(const struct problem *p)
{
    return GEQRF.count_flops(p) + (double)p->m * (double)min_i64(p->m, p->n) * (double)p->nrhs;
}

static int call_hyla_geqrt(const struct problem *p)
{
    return HYLA(p, geqrt, p->m, p->n, p->nrhs, MATRIX(p->a), MATRIX(p->p));
}

static int call_openblas_geqrt(const struct problem *p)
{
    return LAPACK(p, geqrt, (int)p->m, (int)p->n, (int)p->nrhs, LAPACK_MATRIX(p->a),
                  LAPACK_MATRIX(p->p), get_lapack_workspace(p->nrhs * p->n + 1));
}

/* Returns the diagonals of T's blocks, as a column. */
static struct matrix extract_tau(struct matrix T)
{
    const struct matrix tau = allocate_scratch(T.n, 1);
    for (int64_t j = 0; j < T.n; j++)
        set_element(tau, j, 0, get_element(T, j % T.m, j));
    return tau;
}

static struct matrix get_column_range(struct matrix A, int64_t rows, int64_t first, int64_t count)
{
    return (struct matrix){A.type, rows, count, A.ld, locate_element(A, 0, first)};
}

/* Returns the product of the block reflectors I - V T V^H, times X. */
static struct matrix apply_block_reflectors(struct matrix stored, struct matrix T, struct matrix X)
{
    const struct matrix V = make_dense(triangle(stored, 'L', 'U'));
    for (int64_t first = (T.n - 1) / T.m * T.m; first >= 0 && T.n > 0; first -= T.m) {
        const int64_t order = min_i64(T.m, T.n - first);
        const struct view Vb = make_view(get_column_range(V, V.m, first, order)),
                          Tb = triangle(get_column_range(T, order, first, order), 'U', 'N');
        X = subtract_matrices(X, apply_view(Vb, apply_view(Tb, apply_view(op('C', Vb), X))));
    }
    return X;
}

/* geqrf's residuals, and ||Q - the product of the block reflectors|| / (m eps). */
static double compute_geqrt_residual(struct problem *p)
{
    struct problem unblocked = *p;
    const struct matrix V = get_leading_block(p->a.after, p->m, p->p.after.n),
                        tau = unblocked.p.after = extract_tau(p->p.after), X = make_probes(p, p->m);
    const double residual = GEQRF.compute_residual(&unblocked);
    p->error_message = unblocked.error_message;
    return max_or_nan(residual,
                      compute_scaled_error(p, apply_block_reflectors(V, p->p.after, X),
                                           multiply_by_q('N', V, tau, X), X, 1, (double)p->m));
}

const struct routine GEQRT = {"geqrt",
                              "m,n,nrhs",
                              QR_FAMILIES,
                              .has_panels = true,
                              .any_cond = true,
                              .prepare = prepare_geqrt,
                              count_geqrt_flops,
                              call_hyla_geqrt,
                              call_openblas_geqrt,
                              compute_geqrt_residual};

/* The elements below the diagonals of T's blocks must not be used. */
static void prepare_gemqrt(struct problem *p)
{
    add_matrix_and_factors(p, p->side == 'L' ? p->m : p->n, p->k);
    for (int64_t j = 0; j < p->k; j++)
        for (int64_t i = 0; i < p->nrhs; i++)
            set_element(p->p.before, i, j, p->guarded && i == j % p->nrhs + 1 ? NAN : 0);
    factor_input(p, &GEQRT);
    poison_matrix(p, p->a.before, 'U', true);
    add_random_operand(p, &p->c, p->m, p->n, get_problem_scale(p));
    p->p.written = 0;
    p->c.written = 'G';
}

static double count_gemqrt_flops(const struct problem *p)
{
    return ORMQR.count_flops(p);
}

static int call_hyla_gemqrt(const struct problem *p)
{
    return HYLA(p, gemqrt, p->side, p->trans, p->m, p->n, p->k, p->nrhs, MATRIX(p->a), MATRIX(p->p),
                MATRIX(p->c));
}

static int call_openblas_gemqrt(const struct problem *p)
{
    return LAPACK(p, gemqrt, p->side, p->trans, (int)p->m, (int)p->n, (int)p->k, (int)p->nrhs,
                  LAPACK_MATRIX(p->a), LAPACK_MATRIX(p->p), LAPACK_MATRIX(p->c),
                  get_lapack_workspace(p->nrhs * max_i64(p->m, p->n) + 1));
}

static double compute_gemqrt_residual(struct problem *p)
{
    struct problem unblocked = *p;
    unblocked.p.before = extract_tau(p->p.before);
    return ORMQR.compute_residual(&unblocked);
}

const struct routine GEMQRT = {"gemqrt",
                               "side,trans,m,n,k,nrhs",
                               QR_FAMILIES,
                               .invalid_trans = 'T',
                               .lapack_trans = true,
                               .any_cond = true,
                               .prepare = prepare_gemqrt,
                               count_gemqrt_flops,
                               call_hyla_gemqrt,
                               call_openblas_gemqrt,
                               compute_gemqrt_residual};
