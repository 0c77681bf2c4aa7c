/* gesvx and posvx. --itype 1, 2 and 3 select fact = 'E', 'N' and 'F'. The operand c is X, f is AF,
   and r holds all the real arguments. */
#include "testing/common/program.h"
#include "testing/routines/inputs.h"
#include "testing/routines/residuals.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum real_argument { RCOND, RPIVOT, FERR, BERR, ROW_SCALES, COLUMN_SCALES, REALS_END };

/* Returns the index in the operand r at which `argument` starts. */
static int64_t get_offset(const struct problem *p, enum real_argument argument)
{
    const int64_t lengths[] = {1, 1, p->nrhs, p->nrhs, p->n, p->n};
    int64_t offset = 0;
    for (enum real_argument earlier = RCOND; earlier < argument; earlier++)
        offset += lengths[earlier];
    return offset;
}

static void *locate_argument(const struct problem *p, enum real_argument argument)
{
    return (char *)p->r.data +
           get_offset(p, argument) * get_type_bytes(get_real_type_code(p->type));
}

static double get_result(const struct problem *p, enum real_argument argument, int64_t i)
{
    return creal(get_element(p->r.after, get_offset(p, argument) + i, 0));
}

static char get_fact(const struct problem *p)
{
    return "ENF"[p->itype - 1];
}

static bool is_definite(const struct problem *p)
{
    return p->routine == &POSVX;
}

/* equed is a host variable in every kind of memory, so it is a field and not an operand. */
static char *get_equed_argument(const struct problem *p)
{
    return (char *)&p->equed;
}

#define SOLUTION(MATRIX)                                                                           \
    MATRIX(p->b), MATRIX(p->c), locate_argument(p, RCOND), locate_argument(p, FERR),               \
        locate_argument(p, BERR)
#define GESVX_ARGUMENTS(MATRIX, size_type)                                                         \
    get_fact(p), p->trans, (size_type)p->n, (size_type)p->nrhs, MATRIX(p->a), MATRIX(p->f),        \
        p->p.data, get_equed_argument(p), locate_argument(p, ROW_SCALES),                          \
        locate_argument(p, COLUMN_SCALES), SOLUTION(MATRIX), locate_argument(p, RPIVOT)
#define POSVX_ARGUMENTS(MATRIX, size_type)                                                         \
    get_fact(p), p->uplo, (size_type)p->n, (size_type)p->nrhs, MATRIX(p->a), MATRIX(p->f),         \
        get_equed_argument(p), locate_argument(p, ROW_SCALES), SOLUTION(MATRIX)

static int call_hyla_expert(const struct problem *p)
{
    return is_definite(p) ? HYLA(p, posvx, POSVX_ARGUMENTS(MATRIX, int64_t))
                          : HYLA(p, gesvx, GESVX_ARGUMENTS(MATRIX, int64_t));
}

static int call_openblas_expert(const struct problem *p)
{
    return is_definite(p) ? LAPACKE(p, posvx, POSVX_ARGUMENTS(LAPACK_MATRIX, int))
                          : LAPACKE(p, gesvx, GESVX_ARGUMENTS(LAPACK_MATRIX, int));
}

/* Returns a problem whose operands are scratch copies of p's initial values. */
static struct problem copy_inputs(const struct problem *p)
{
    struct problem copy = *p;
    for (struct operand *x = copy.operands; x < copy.operands + OPERAND_COUNT; x++) {
        if (!x->before.type)
            continue;
        x->after = x->before;
        x->data = x->after.a = allocate_scratch(x->ld, x->before.n + 1).a;
        memcpy(x->data, x->before.a, x->ld * x->before.n * get_type_bytes(x->before.type));
    }
    return copy;
}

/* Leaves the outputs of LAPACK's call with fact = 'E' as the inputs for fact = 'F'. A singular
   matrix has no valid factors, so it keeps fact = 'E'. */
static void prepare_given_factors(struct problem *p)
{
    p->itype = 1;
    if (p->expected_info)
        return;
    struct problem factoring = *p;
    for (struct operand *x = factoring.operands; x < factoring.operands + OPERAND_COUNT; x++)
        x->data = x->before.a;
    factoring.b.data = copy_inputs(p).b.data;
    call_openblas_expert(&factoring);
    p->itype = 3;
    p->equed = factoring.equed;
    p->f.written = p->p.written = 0;
}

static bool is_side_scaled(const struct problem *p, bool of_rows)
{
    return strchr(of_rows ? "RBY" : "CBY", p->equed);
}

static void prepare_expert(struct problem *p)
{
    (is_definite(p) ? &POSV : &GESV)->prepare(p);
    add_output_operand(p, &p->f, p->type, p->n, p->n);
    add_output_operand(p, &p->c, p->type, p->n, p->nrhs);
    add_operand(p, &p->r, get_real_type_code(p->type), get_offset(p, REALS_END), 1);
    p->f.written = p->a.written;
    p->r.written = 'G';
    p->equed = '?';
    if (p->itype == 3)
        prepare_given_factors(p);
    for (int64_t i = 0; i < get_offset(p, p->itype == 3 ? ROW_SCALES : REALS_END); i++)
        set_element(p->r.before, i, 0, -1);
    for (int64_t i = get_offset(p, COLUMN_SCALES); is_definite(p) && i < p->r.before.m; i++)
        set_element(p->r.before, i, 0, -1);
    poison_matrix(p, p->c.before, 'G', true);
    if (get_fact(p) != 'E')
        p->a.written = 0;
    p->b.written = get_fact(p) == 'E' || is_side_scaled(p, p->trans == 'N') ? 'G' : 0;
    if (p->expected_info)
        p->c.written = 0;
}

static double count_expert_flops(const struct problem *p)
{
    const struct routine *solver =
        get_fact(p) == 'F' ? (is_definite(p) ? &POTRS : &GETRS) : (is_definite(p) ? &POSV : &GESV);
    return solver->count_flops(p);
}

/* Returns the scale factors of the rows or the columns, raised to `power`, as a column. */
static struct matrix get_scales(const struct problem *p, bool of_rows, double power)
{
    const struct matrix scales = allocate_scratch(p->n, 1);
    const enum real_argument argument = of_rows || is_definite(p) ? ROW_SCALES : COLUMN_SCALES;
    for (int64_t i = 0; i < p->n; i++)
        set_element(scales, i, 0,
                    is_side_scaled(p, of_rows) ? pow(get_result(p, argument, i), power) : 1);
    return scales;
}

static struct view view_system_matrix(const struct problem *p, struct matrix A)
{
    return is_definite(p) ? hermitian(A, p->uplo) : make_view(A);
}

/* The errors in A = R A0 C and in B = R B0, or C B0. */
static double compute_scaling_error(const struct problem *p)
{
    const struct view A = view_system_matrix(p, p->a.after), B = make_view(p->b.after);
    const struct matrix X = make_probes(p, p->n), W = make_probes(p, p->nrhs);
    const struct matrix B0 = scale_rows_by_values(get_scales(p, p->trans == 'N', 1),
                                                  apply_view(make_view(p->b.before), W));
    const double error = compute_scaled_error(p, apply_view(B, W), B0, W, norm(B), 1);
    if (get_fact(p) != 'E')
        return error;
    const struct matrix A0 = scale_rows_by_values(
        get_scales(p, true, 1), apply_view(view_system_matrix(p, p->a.before),
                                           scale_rows_by_values(get_scales(p, false, 1), X)));
    return max_or_nan(error, compute_scaled_error(p, apply_view(A, X), A0, X, norm(A), 1));
}

static double compute_factor_residual(struct problem *p)
{
    struct problem factoring = *p;
    factoring.a.before = p->a.after;
    factoring.a.after = p->f.after;
    const double residual = (is_definite(p) ? &POTRF : &GETRF)->compute_residual(&factoring);
    p->error_message = factoring.error_message;
    return residual;
}

static double compute_ratio(double x, double y)
{
    return x == y ? 1 : max_or_nan(x / y, y / x);
}

/* Returns the largest ratio between an estimate and LAPACK's. Those of a matrix that is singular
   to working precision depend on rounding errors. */
static double compare_with_lapack(struct problem *p)
{
    struct problem expected = copy_inputs(p);
    call_openblas_expert(&expected);
    const double eps = get_epsilon(p->type);
    if (p->equed != expected.equed)
        p->error_message = "equed differs from LAPACK's";
    if (!is_definite(p) && !p->expected_info &&
        !(compute_ratio(get_result(p, RPIVOT, 0), get_result(&expected, RPIVOT, 0)) < 2))
        p->error_message = "the pivot growth differs from LAPACK's";
    if (get_result(&expected, RCOND, 0) < 10 * eps)
        return get_result(p, RCOND, 0) / (10 * eps);
    double ratio = compute_ratio(get_result(p, RCOND, 0), get_result(&expected, RCOND, 0));
    for (int64_t j = 0; j < p->nrhs; j++) {
        ratio = max_or_nan(ratio,
                           compute_ratio(get_result(p, FERR, j), get_result(&expected, FERR, j)));
        ratio = max_or_nan(ratio, compute_ratio(fmax(get_result(p, BERR, j), eps),
                                                fmax(get_result(&expected, BERR, j), eps)));
        if (!(get_result(p, BERR, j) >= 0))
            p->error_message = "berr is negative or NaN";
    }
    return ratio;
}

static double compute_expert_residual(struct problem *p)
{
    double residual = compute_scaling_error(p);
    if (get_fact(p) != 'F')
        residual = max_or_nan(residual, compute_factor_residual(p));
    if (p->exact)
        residual = max_or_nan(residual, compare_with_lapack(p));
    const double rcond = get_result(p, RCOND, 0);
    if (p->expected_info ? rcond != 0 : (p->info == p->n + 1) != (rcond < get_epsilon(p->type)))
        p->error_message = "rcond contradicts info";
    if (p->expected_info)
        return residual;
    const struct view A = op(p->trans, view_system_matrix(p, p->a.after));
    const struct matrix X =
        scale_rows_by_values(get_scales(p, p->trans != 'N', -1), make_dense(make_view(p->c.after)));
    return max_or_nan(residual,
                      compute_solve_residual(p, A, norm(A), make_view(X), make_view(p->b.after)));
}

#define EXPERT_DESCRIPTION                                                                         \
    DEFAULT_FAMILIES | FAMILY(SINGULAR),                                                           \
        .has_panels = true, .is_expert_driver = true, .prepare = prepare_expert,                   \
        count_expert_flops, call_hyla_expert, call_openblas_expert, compute_expert_residual
const struct routine GESVX = {"gesvx", "itype,trans,n,nrhs", EXPERT_DESCRIPTION};
const struct routine POSVX = {"posvx", "itype,uplo,n,nrhs", EXPERT_DESCRIPTION};
