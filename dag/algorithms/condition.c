/* Estimates of 1 / (|A| |A^-1|). LAPACK's lacn2 estimates |A^-1| from a few solves with one vector,
   between which the factors stay on the device.

   LAPACK solves with latrs, which rescales incrementally and is serial. Here the vector is
   multiplied beforehand by sqrt(|A|), which centres the solves in the type's exponent range. If a
   solve still overflows, A is ill-conditioned, and the estimate restarts with a factor of min(1,
   |A|). No term of a solve then exceeds the condition number. */
#include "dag/algorithms/indefinite.h"
#include "dag/algorithms/norms.h"
#include "kernels/host/element.h"
#include "kernels/host/operations.h"

/* A is the product of the triangles `first` and `second`, and `second` may be empty. If `unpacked`
   is not NULL, `first` holds sytrf's factors of a symmetric A, and the solves use `unpacked`. */
struct factors {
    struct view first, second;
    const struct unpacked_factors *unpacked;
};

struct rcond_estimate {
    double rcond;
    bool failed; /* gecon reports info = 1 */
};

static void solve_with_factors(struct graph *g, struct factors A, struct view x)
{
    if (A.unpacked)
        solve_unpacked(g, A.unpacked, x);
    else if (!is_empty(A.first))
        dag_trsm(g, ONE, A.first, x);
    if (!is_empty(A.second))
        dag_trsm(g, ONE, A.second, x);
}

static struct factors get_adjoint_factors(struct factors A)
{
    return A.unpacked ? A : (struct factors){adjoint(A.second), adjoint(A.first), NULL};
}

static bool has_nan(struct graph *g, struct factors A)
{
    return isnan(read_norm(g, 'M', SYMMETRY_NONE, A.first)) ||
           isnan(read_norm(g, 'M', SYMMETRY_NONE, A.second));
}

/* Returns scale |A^-1| in the 1-norm, or infinity if a solution is not finite. `v` receives lacn2's
   v, and may be NULL. */
static double estimate_inverse_norm(struct graph *g, struct factors A, double scale, void *v)
{
    const struct view nonempty = is_empty(A.first) ? A.second : A.first;
    const struct view x = graph_create_host_matrix(g, nonempty.type, nonempty.rows, 1);
    struct lacn2 state = {.v = v ? v
                                 : graph_allocate(g, (size_t)(x.rows * get_element_size(x.type))),
                          .signs = graph_allocate(g, (size_t)x.rows * sizeof(int))};
    struct block vector = graph_acquire(g, x, MODE_WRITE);
    if (!vector.buffer)
        return INFINITY;
    while (host_lacn2(&state, vector)) {
        host_scale(vector, make_full_band(), make_real_scalar(scale), false);
        solve_with_factors(g, state.kase == 1 ? A : get_adjoint_factors(A), x);
        vector = graph_acquire(g, x, MODE_UPDATE);
        if (!vector.buffer || !isfinite(host_find_max_abs(vector)))
            return INFINITY;
    }
    return state.estimate;
}

static struct rcond_estimate estimate_rcond(struct graph *g, char norm, struct factors A,
                                            double anorm, void *v)
{
    if (is_empty(A.first))
        return (struct rcond_estimate){1, false};
    if (!(anorm > 0) || isinf(anorm))
        return (struct rcond_estimate){isnan(anorm) ? NAN : 0, anorm != 0};
    A = norm == 'I' ? get_adjoint_factors(A) : A;
    const int exponent = ilogb(anorm);
    double scale = ldexp(1, exponent / 2), inverse = estimate_inverse_norm(g, A, scale, v);
    if (!isfinite(inverse) && exponent != 0) {
        scale = ldexp(1, exponent < 0 ? exponent : 0);
        inverse = estimate_inverse_norm(g, A, scale, v);
    }
    if (!isfinite(inverse))
        return has_nan(g, A) ? (struct rcond_estimate){NAN, true}
                             : (struct rcond_estimate){0, false};
    const double rcond = inverse > 0 ? scale / anorm / inverse : 0;
    return (struct rcond_estimate){
        rcond, inverse == 0 || rcond > (is_single(A.first.type) ? FLT_MAX : DBL_MAX)};
}

struct rcond_problem {
    char norm;
    struct factors A;
    const double *anorm; /* NULL for the norm of the triangle A.first */
    void *null_vector;
};

static int run_estimator(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)outputs;
    const struct rcond_problem *p = context;
    tune_for_passes(g, UNLIMITED_WIDTH, UNLIMITED_WIDTH);
    const double anorm = p->anorm ? *p->anorm : read_norm(g, p->norm, SYMMETRY_NONE, p->A.first);
    *(struct rcond_estimate *)result = estimate_rcond(g, p->norm, p->A, anorm, p->null_vector);
    return 0;
}

/* Stores the estimate in `rcond`. If `anorm` is NULL, the norm of the triangle A.first is computed
   here. Returns true if the estimate failed. */
static bool compute_rcond(struct graph *g, char norm, struct factors A, const double *anorm,
                          struct view rcond, void *v)
{
    const struct rcond_problem problem = {norm, A, anorm, v};
    struct rcond_estimate computed;
    graph_run_transaction(g, &(struct transaction){run_estimator, &problem, .result = &computed,
                                                   .result_size = sizeof computed});
    const struct block result = graph_acquire(g, rcond, MODE_WRITE);
    if (result.buffer)
        put_element(result, 0, 0, make_real_scalar(computed.rcond));
    graph_write_back(g, rcond);
    return result.buffer && computed.failed;
}

void dag_gecon(struct graph *g, char norm, struct view LU, double anorm, struct view rcond,
               void *null_vector)
{
    if (compute_rcond(g, norm, (struct factors){strictly_lower(LU), upper(LU), NULL}, &anorm, rcond,
                      null_vector))
        graph_set_info(g, 1);
}

void dag_pocon(struct graph *g, struct view L, double anorm, struct view rcond)
{
    compute_rcond(g, '1', (struct factors){L, adjoint(L), NULL}, &anorm, rcond, NULL);
}

void dag_sycon(struct graph *g, const struct indefinite_system *x, double anorm, struct view rcond)
{
    const struct unpacked_factors unpacked =
        is_empty(x->A) ? (struct unpacked_factors){0} : unpack_factors(g, x);
    compute_rcond(g, '1', (struct factors){.first = x->A, .unpacked = &unpacked}, &anorm, rcond,
                  NULL);
}

void dag_trcon(struct graph *g, char norm, struct view T, struct view rcond)
{
    compute_rcond(g, norm, (struct factors){.first = T}, NULL, rcond, NULL);
}
