/* The Hermitian eigensolvers, and sygst. The operand c is Z, p has the eigenvalues, and q has their
   count followed by isuppz or ifail. */
#include "testing/common/program.h"
#include "testing/routines/residuals.h"
#include "testing/routines/spectra.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

/* Up to this order the eigenvalues are compared with those of LAPACK's QR iteration. */
enum { MAX_COMPARED_ORDER = 1024 };

static bool is_generalized(const struct problem *p)
{
    return routine_has_axis(p->routine, AXIS_ITYPE);
}

static bool has_range_argument(const struct problem *p)
{
    return routine_has_axis(p->routine, AXIS_RANGE);
}

/* Range 'I' requests the middle k eigenvalues. */
static int64_t get_first_requested_index(const struct problem *p)
{
    return p->range == 'I' ? (p->n - p->k) / 2 : 0;
}

static int64_t get_max_requested_count(const struct problem *p)
{
    return p->range == 'I' ? p->k : p->n;
}

static double get_lower_bound(const struct problem *p)
{
    return -0.5 * get_problem_scale(p);
}

static double get_upper_bound(const struct problem *p)
{
    return 1.5 * get_problem_scale(p);
}

static void prepare_eigen(struct problem *p)
{
    add_hermitian_matrix(p);
    p->expected_info = insert_nan(p, p->uplo, true);
    /* Hyla preserves A unless the eigenvectors overwrite it. Other libraries destroy A. */
    p->a.written = (char)(p->job == 'V' && !has_range_argument(p) ? 'G' : p->guarded ? 0 : p->uplo);
    if (is_generalized(p)) {
        add_definite_b(p);
        p->b.written = p->uplo;
    }
    if (is_generalized(p) && p->family == FAMILY_SINGULAR && p->n > 0) {
        set_element(p->b.before, get_first_zero_index(p, p->n), get_first_zero_index(p, p->n), -1);
        p->expected_info = (int)(p->n + get_first_zero_index(p, p->n) + 1);
    }
    add_output_operand(p, &p->p, get_real_type_code(p->type), p->n, 1);
    if (has_range_argument(p))
        add_output_operand(p, &p->q, 'i', 1 + 2 * p->n, 1);
    if (has_range_argument(p) && p->job == 'V')
        add_output_operand(p, &p->c, p->type, p->n, get_max_requested_count(p));
}

static double count_eigen_flops(const struct problem *p)
{
    const double n = (double)p->n, m = p->job == 'V' ? (double)get_max_requested_count(p) : 0;
    return n * n * (4 * n / 3 + 2 * m + (is_generalized(p) ? 4 * n / 3 + m : 0));
}

static struct view get_cholesky_factor(const struct problem *p, struct matrix B)
{
    return op(p->uplo == 'L' ? 'N' : 'C', triangle(B, p->uplo, 'N'));
}

/* Returns B^-1 X, using the Cholesky factor of B. */
static struct matrix solve_with_b(const struct problem *p, struct matrix X)
{
    const struct matrix L = make_dense(get_cholesky_factor(p, p->b.after)),
                        Y = make_dense(make_view(X));
    LAPACKE_zpotrs_work(LAPACK_COL_MAJOR, 'L', (int)L.m, (int)Y.n, L.a, (int)L.ld, Y.a, (int)Y.ld);
    return Y;
}

/* LAPACK's ratios: the equation's residual, and Z^H Z = I in the problem's inner product. */
static double compute_vector_residual(const struct problem *p, int64_t count)
{
    const struct view A = hermitian(p->a.before, p->uplo), B = hermitian(p->b.before, p->uplo);
    const struct view Z =
        make_view(get_leading_block(has_range_argument(p) ? p->c.after : p->a.after, p->n, count));
    const struct matrix X = make_probes(p, count), ZX = apply_view(Z, X),
                        ZWX = apply_view(Z, scale_rows_by_values(p->p.after, X));
    const struct matrix left = p->itype == 2   ? apply_view(A, apply_view(B, ZX))
                               : p->itype == 3 ? apply_view(B, apply_view(A, ZX))
                                               : apply_view(A, ZX);
    const struct matrix inner = p->itype == 3 ? solve_with_b(p, ZX)
                                : p->itype    ? apply_view(B, ZX)
                                              : ZX;
    const double scale = norm(A) * (p->itype ? norm(Z) : 1), n = (double)p->n;
    return max_or_nan(
        compute_scaled_error(p, left, p->itype == 1 ? apply_view(B, ZWX) : ZWX, X, scale, n),
        compute_scaled_error(p, apply_view(op('C', Z), inner), X, X, 1, n));
}

/* Stores all the eigenvalues by LAPACK's QR iteration. Returns 0, or NaN if that fails. */
static double compute_lapack_values(const struct problem *p, double *values)
{
    const struct matrix A = make_dense(hermitian(p->a.before, p->uplo));
    const int n = (int)p->n;
    const int info = p->itype
                         ? LAPACKE_zhegv(LAPACK_COL_MAJOR, p->itype, 'N', 'L', n, A.a, n,
                                         make_dense(hermitian(p->b.before, p->uplo)).a, n, values)
                         : LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', n, A.a, n, values);
    return info == 0 ? 0 : NAN;
}

/* Moves the operand to new scratch memory that holds its initial values. */
static void duplicate_operand(struct operand *x)
{
    const int64_t bytes = x->before.m * x->before.n * (int64_t)get_type_bytes(x->before.type);
    x->data = allocate_scratch(bytes / (int64_t)sizeof(double complex) + 1, 1).a;
    x->ld = x->before.m;
    x->after = (struct matrix){x->before.type, x->before.m, x->before.n, x->ld, x->data};
    convert_matrix(x->before, x->after);
}

/* Stores all the eigenvalues from a call of Hyla that also returns every vector. Returns the
   residual of those vectors, which bounds the values' errors and takes O(n^2) to check. */
static double compute_certified_values(const struct problem *p, double *values)
{
    struct problem full = *p;
    full.routine = p->itype ? &SYGVD : &SYEVD;
    full.job = 'V';
    duplicate_operand(&full.a);
    duplicate_operand(&full.p);
    if (p->itype)
        duplicate_operand(&full.b);
    if (full.routine->call_hyla(&full) != 0)
        return NAN;
    for (int64_t i = 0; i < p->n; i++)
        values[i] = creal(get_element(full.p.after, i, 0));
    return compute_vector_residual(&full, p->n);
}

/* Compares the eigenvalues with the requested range of the reference values. For range 'V', an
   eigenvalue within rounding error of a bound may be included or omitted. */
static double compute_value_residual(const struct problem *p, int64_t count)
{
    double *reference = allocate_scratch(p->n, 1).a, min_error = INFINITY;
    const int n = (int)p->n;
    const double reference_residual =
        (n <= MAX_COMPARED_ORDER ? compute_lapack_values : compute_certified_values)(p, reference);
    if (!(reference_residual < RESIDUAL_THRESHOLD))
        return reference_residual;
    for (int64_t first = 0; first + count <= n; first++) {
        if (p->range != 'V' && first != get_first_requested_index(p))
            continue;
        double error = 0;
        for (int64_t i = 0; i < count; i++)
            error = max_or_nan(error,
                               fabs(creal(get_element(p->p.after, i, 0)) - reference[first + i]));
        if (p->range == 'V' && first > 0)
            error = max_or_nan(error, reference[first - 1] - get_lower_bound(p));
        if (p->range == 'V' && first + count < n)
            error = max_or_nan(error, get_upper_bound(p) - reference[first + count]);
        min_error = fmin(min_error, error);
    }
    return min_error == 0
               ? 0
               : min_error / fmax(-reference[0], reference[n - 1]) / n / get_epsilon(p->type);
}

/* All the eigenvalues of a standard problem sum to the trace of A, and their squares to the trace
   of A^2. */
static double compute_trace_residual(const struct problem *p)
{
    const double scale = norm(hermitian(p->a.before, p->uplo));
    long double trace = 0, squares = 0;
    for (int64_t j = 0; j < p->n && scale > 0; j++) {
        const struct row_range rows = get_triangle_rows(p->uplo, false, p->n, j);
        const double w = creal(get_element(p->p.after, j, 0)) / scale,
                     d = creal(get_element(p->a.before, j, j)) / scale;
        trace += d - w;
        squares += d * d - w * w;
        for (int64_t i = rows.first; i < rows.end; i++)
            squares += 2 * pow(cabs(get_element(p->a.before, i, j)) / scale, 2);
    }
    return (double)(fabsl(trace) + fabsl(squares)) / (double)p->n / get_epsilon(p->type);
}

static bool is_unchanged_from(const struct operand *x, int64_t i, int64_t j)
{
    const char *first = locate_element(x->before, i, j),
               *end = locate_element(x->before, 0, x->before.n);
    return !x->before.type ||
           memcmp(first, locate_element(x->after, i, j), (size_t)(end - first)) == 0;
}

/* Checks the count, order and range of the eigenvalues. Returns an error message, or NULL. */
static const char *validate_eigenvalues(const struct problem *p, int64_t count)
{
    if (p->range == 'V' ? count < 0 || count > p->n : count != get_max_requested_count(p))
        return "the number of eigenvalues is wrong";
    for (int64_t i = 0; i < count; i++) {
        const double w = creal(get_element(p->p.after, i, 0));
        if (i > 0 && !(w >= creal(get_element(p->p.after, i - 1, 0))))
            return "the eigenvalues do not ascend";
        if (p->range == 'V' && p->guarded && !(w > get_lower_bound(p) && w <= get_upper_bound(p)))
            return "an eigenvalue is out of range";
    }
    if (p->guarded && p->c.before.type &&
        !(is_unchanged_from(&p->c, 0, count) && is_unchanged_from(&p->p, count, 0)))
        return "wrote beyond the eigenpairs that it found";
    return NULL;
}

static double compute_eigen_residual(struct problem *p)
{
    const int64_t count = has_range_argument(p) ? *(const int *)p->q.after.a : p->n;
    if (p->expected_info)
        return has_range_argument(p) && count != 0 ? INFINITY : 0;
    p->error_message = validate_eigenvalues(p, count);
    if (p->error_message || p->n == 0)
        return 0;
    double residual = p->job == 'V' && count > 0 ? compute_vector_residual(p, count) : 0;
    if (p->n <= MAX_COMPARED_ORDER || count < p->n || (p->itype && p->job == 'N'))
        residual = max_or_nan(residual, compute_value_residual(p, count));
    else if (!p->itype)
        residual = max_or_nan(residual, compute_trace_residual(p));
    if (!p->itype)
        return residual;
    const struct view L = get_cholesky_factor(p, p->b.after), B = hermitian(p->b.before, p->uplo);
    const struct matrix X = make_probes(p, p->n);
    return max_or_nan(residual, compute_scaled_error(p, apply_view(L, apply_view(op('C', L), X)),
                                                     apply_view(B, X), X, norm(B), (double)p->n));
}

/* The arguments of each kind of driver, with `M` for a matrix. */
#define STANDARD(M) p->job, p->uplo, (int)p->n, M(p->a), p->p.data
#define GENERALIZED(M) p->itype, p->job, p->uplo, (int)p->n, M(p->a), M(p->b), p->p.data
#define SUBSET                                                                                     \
    get_lower_bound(p), get_upper_bound(p), (int)get_first_requested_index(p) + 1,                 \
        (int)(get_first_requested_index(p) + get_max_requested_count(p)), 0, p->q.data, p->p.data, \
        p->c.data, (int)max_i64(p->c.ld, 1), (int *)p->q.data + 1
#define STANDARD_SUBSET(M) p->job, p->range, p->uplo, (int)p->n, M(p->a), SUBSET
#define GENERALIZED_SUBSET(M)                                                                      \
    p->itype, p->job, p->range, p->uplo, (int)p->n, M(p->a), M(p->b), SUBSET
#define REDUCTION(M) p->itype, p->uplo, (int)p->n, M(p->a), M(p->b)

#define DESCRIBE(NAME, name, end, ARGUMENTS, ...)                                                  \
    static int name##_hyla(const struct problem *p)                                                \
    {                                                                                              \
        return HYLA(p, name, ARGUMENTS(MATRIX));                                                   \
    }                                                                                              \
    const struct routine NAME = {#name, __VA_ARGS__, .lapack_types = true,                         \
                                 .call_hyla = name##_hyla, .call_openblas = end##_openblas};
#define DESCRIBE_BOTH(END, end, ARGUMENTS, ...)                                                    \
    static int end##_openblas(const struct problem *p)                                             \
    {                                                                                              \
        return BY_TYPE(p, LAPACKE_ssy##end, LAPACKE_dsy##end, LAPACKE_che##end, LAPACKE_zhe##end,  \
                       LAPACK_COL_MAJOR, ARGUMENTS(LAPACK_MATRIX));                                \
    }                                                                                              \
    DESCRIBE(SY##END, sy##end, end, ARGUMENTS, __VA_ARGS__, .orthogonal = true)                    \
    DESCRIBE(HE##END, he##end, end, ARGUMENTS, __VA_ARGS__, .hermitian = true)
#define DRIVER(END, end, ARGUMENTS, axes)                                                          \
    DESCRIBE_BOTH(END, end, ARGUMENTS, axes, HERMITIAN_FAMILIES | FAMILY(NAN) | FAMILY(SINGULAR),  \
                  .any_cond = true, .prepare = prepare_eigen, .count_flops = count_eigen_flops,    \
                  .compute_residual = compute_eigen_residual)

DRIVER(EV, ev, STANDARD, "job,uplo,n")
DRIVER(EVD, evd, STANDARD, "job,uplo,n")
DRIVER(EVR, evr, STANDARD_SUBSET, "job,range,uplo,n,k")
DRIVER(EVX, evx, STANDARD_SUBSET, "job,range,uplo,n,k")
DRIVER(GV, gv, GENERALIZED, "itype,job,uplo,n")
DRIVER(GVD, gvd, GENERALIZED, "itype,job,uplo,n")
DRIVER(GVX, gvx, GENERALIZED_SUBSET, "itype,job,range,uplo,n,k")

/* Any triangle with a real, positive diagonal is a Cholesky factor. */
static void prepare_sygst(struct problem *p)
{
    add_hermitian_matrix(p);
    add_definite_b(p);
    p->a.written = p->uplo;
}

static double count_sygst_flops(const struct problem *p)
{
    return pow((double)p->n, 3);
}

static double compute_sygst_residual(struct problem *p)
{
    require_real_diagonal(p, p->a.after);
    const struct view L = get_cholesky_factor(p, p->b.before), F = p->itype == 1 ? L : op('C', L);
    const struct view inner = hermitian(p->itype == 1 ? p->a.after : p->a.before, p->uplo),
                      outer = hermitian(p->itype == 1 ? p->a.before : p->a.after, p->uplo);
    const struct matrix X = make_probes(p, p->n);
    return compute_scaled_error(p, apply_view(F, apply_view(inner, apply_view(op('C', F), X))),
                                apply_view(outer, X), X, norm(inner) * norm(L) * norm(op('C', L)),
                                (double)p->n);
}

DESCRIBE_BOTH(GST, gst, REDUCTION, "itype,uplo,n", HERMITIAN_FAMILIES, .any_cond = true,
              .prepare = prepare_sygst, .count_flops = count_sygst_flops,
              .compute_residual = compute_sygst_residual)
