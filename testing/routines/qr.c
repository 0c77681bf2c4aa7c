/* geqrf, and the routines that form and apply its Q. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#define QR_FAMILIES (DEFAULT_FAMILIES | FAMILY(DEPENDENT) | FAMILY(SINGULAR))

static void prepare_geqrf(struct problem *p)
{
    add_matrix_and_tau(p, p->m, p->n);
    p->a.written = p->p.written = 'G';
    p->p.overwritten = true;
}

static double count_geqrf_flops(const struct problem *p)
{
    double m = (double)max_i64(p->m, p->n), n = (double)min_i64(p->m, p->n);
    return 2 * m * n * n - 2 * n * n * n / 3 + m * n + n * n + 14 * n / 3;
}

static int call_hyla_geqrf(const struct problem *p)
{
    return HYLA(p, geqrf, p->m, p->n, MATRIX(p->a), p->p.data);
}

static int call_openblas_geqrf(const struct problem *p)
{
    int64_t count = get_lapack_lwork(p->n);
    return LAPACK(p, geqrf, (int)p->m, (int)p->n, LAPACK_MATRIX(p->a), p->p.data,
                  get_lapack_workspace(count), (int)count);
}

struct reflectors {
    struct matrix V, tau, defects;
};

/* I - H^H H = (2 Re(tau) - |tau|^2 v^H v) v v^H */
static void measure_defect(int64_t k, void *context)
{
    const struct reflectors *r = context;
    double complex v[STRIP_LENGTH], part, tau = get_element(r->tau, k, 0);
    double length = 1;
    for (int64_t i = k + 1; i < r->V.m; i += STRIP_LENGTH) {
        struct row_range rows = {i, min_i64(i + STRIP_LENGTH, r->V.m)};
        load_rows(r->V, rows, k, v);
        cblas_zdotc_sub((int)(rows.end - i), v, 1, v, 1, &part);
        length += creal(part);
    }
    set_element(r->defects, k, 0, (2 * creal(tau) - creal(tau * conj(tau)) * length) * length);
}

/* The estimate sums each reflector's deviation from unitarity, which can be computed in
   parallel. */
static double compute_reflector_orthogonality(const struct problem *p, struct matrix V,
                                              struct matrix tau)
{
    if (p->exact)
        return compute_orthogonality_error(
            p, make_view(multiply_by_q('N', V, tau, identity(V.m, V.n))));
    struct reflectors r = {V, tau, allocate_scratch(V.n, 1)};
    parallel_for(V.n, V.m * V.n, measure_defect, &r);
    return compute_scaled_error(p, r.defects, allocate_scratch(V.n, 1), r.defects, 1, (double)V.m);
}

/* ||A - Q R|| / (m ||A|| eps), and the orthogonality of Q. */
static double compute_geqrf_residual(struct problem *p)
{
    int64_t k = min_i64(p->m, p->n);
    struct view A = make_view(p->a.before),
                R = triangle(get_leading_block(p->a.after, k, p->n), 'U', 'N');
    struct matrix V = get_leading_block(p->a.after, p->m, k), tau = p->p.after,
                  X = make_probes(p, p->n);
    struct matrix QRX = multiply_by_q('N', V, tau, pad_rows(apply_view(R, X), p->m));
    require_real_diagonal(p, R.A);
    return max_or_nan(compute_scaled_error(p, apply_view(A, X), QRX, X, norm(A), (double)p->m),
                      compute_reflector_orthogonality(p, V, tau));
}

const struct routine GEQRF = {"geqrf",
                              "m,n",
                              QR_FAMILIES,
                              .has_panels = true,
                              .any_cond = true,
                              .prepare = prepare_geqrf,
                              count_geqrf_flops,
                              call_hyla_geqrf,
                              call_openblas_geqrf,
                              compute_geqrf_residual};

static void prepare_orgqr(struct problem *p)
{
    add_matrix_and_tau(p, p->m, p->n);
    factor_input(p, &GEQRF);
    struct matrix A = p->a.before,
                  trailing = {A.type, A.m, A.n - p->k, A.ld, locate_element(A, 0, p->k)};
    poison_matrix(p, A, 'U', true);
    poison_matrix(p, trailing, 'G', true);
    p->p.before.m = p->k;
    p->a.written = 'G';
}

static double count_orgqr_flops(const struct problem *p)
{
    double m = (double)p->m, n = (double)p->n, k = (double)p->k;
    return 4 * m * n * k - 2 * (m + n) * k * k + 4 * k * k * k / 3 + 3 * n * k - m * k - k * k -
           4 * k / 3;
}

static int call_hyla_orgqr(const struct problem *p)
{
    return p->routine->hermitian ? HYLA(p, ungqr, p->m, p->n, p->k, MATRIX(p->a), p->p.data)
                                 : HYLA(p, orgqr, p->m, p->n, p->k, MATRIX(p->a), p->p.data);
}

static int call_openblas_orgqr(const struct problem *p)
{
    int64_t count = get_lapack_lwork(p->n);
    return LAPACK2(p, orgqr, ungqr, (int)p->m, (int)p->n, (int)p->k, LAPACK_MATRIX(p->a), p->p.data,
                   get_lapack_workspace(count), (int)count);
}

/* ||Q - H(1) ... H(k)|| / (m eps), and the orthogonality of Q. */
static double compute_orgqr_residual(struct problem *p)
{
    struct view Q = make_view(p->a.after);
    struct matrix X = make_probes(p, p->n), V = get_leading_block(p->a.before, p->m, p->k);
    struct matrix HX = multiply_by_q('N', V, p->p.before, pad_rows(X, p->m));
    return max_or_nan(compute_scaled_error(p, apply_view(Q, X), HX, X, 1, (double)p->m),
                      compute_orthogonality_error(p, Q));
}

#define ORGQR_DESCRIPTION                                                                          \
    "m,n,k", QR_FAMILIES, .any_cond = true, .prepare = prepare_orgqr, count_orgqr_flops,           \
                          call_hyla_orgqr, call_openblas_orgqr, compute_orgqr_residual
const struct routine ORGQR = {"orgqr", ORGQR_DESCRIPTION, .orthogonal = true};
const struct routine UNGQR = {"ungqr", ORGQR_DESCRIPTION, .hermitian = true};

static void prepare_ormqr(struct problem *p)
{
    add_matrix_and_tau(p, p->side == 'L' ? p->m : p->n, p->k);
    factor_input(p, &GEQRF);
    poison_matrix(p, p->a.before, 'U', true);
    add_random_operand(p, &p->c, p->m, p->n, get_problem_scale(p));
    p->c.written = 'G';
}

static double count_ormqr_flops(const struct problem *p)
{
    double k = (double)p->k, vector_count = (double)(p->side == 'L' ? p->n : p->m);
    return 4 * (double)p->m * (double)p->n * k - 2 * vector_count * k * k + 3 * vector_count * k;
}

static int call_hyla_ormqr(const struct problem *p)
{
#define ARGUMENTS p->side, p->trans, p->m, p->n, p->k, MATRIX(p->a), p->p.data, MATRIX(p->c)
    return p->routine->hermitian ? HYLA(p, unmqr, ARGUMENTS) : HYLA(p, ormqr, ARGUMENTS);
#undef ARGUMENTS
}

static int call_openblas_ormqr(const struct problem *p)
{
    int64_t count = get_lapack_lwork(p->side == 'L' ? p->n : p->m);
    return LAPACK2(p, ormqr, unmqr, p->side, p->trans, (int)p->m, (int)p->n, (int)p->k,
                   LAPACK_MATRIX(p->a), p->p.data, LAPACK_MATRIX(p->c), get_lapack_workspace(count),
                   (int)count);
}

/* ||C - op(Q) C0|| / (order ||C0|| eps), or the same on the right. */
static double compute_ormqr_residual(struct problem *p)
{
    struct view C0 = make_view(p->c.before);
    struct matrix X = make_probes(p, p->n), V = p->a.before, tau = p->p.before;
    struct matrix expected = p->side == 'L' ? multiply_by_q(p->trans, V, tau, apply_view(C0, X))
                                            : apply_view(C0, multiply_by_q(p->trans, V, tau, X));
    return compute_scaled_error(p, apply_view(make_view(p->c.after), X), expected, X, norm(C0),
                                (double)V.m);
}

#define ORMQR_DESCRIPTION                                                                          \
    "side,trans,m,n,k", QR_FAMILIES, .invalid_trans = 'T', .lapack_trans = true, .any_cond = true, \
                                     .prepare = prepare_ormqr, count_ormqr_flops, call_hyla_ormqr, \
                                     call_openblas_ormqr, compute_ormqr_residual
const struct routine ORMQR = {"ormqr", ORMQR_DESCRIPTION, .orthogonal = true};
const struct routine UNMQR = {"unmqr", ORMQR_DESCRIPTION, .hermitian = true};
