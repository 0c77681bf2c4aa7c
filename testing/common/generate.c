#include "testing/common/generate.h"

#include "testing/common/program.h"
#include "testing/common/random.h"
#include "testing/common/view.h"

#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

/* Wilkinson's matrix restarts after this many rows, as growth of 2^63 still fits a float. */
enum { GROWTH_ORDER = 64, DEPENDENT_COLUMNS = 4 };

struct fill_context {
    struct matrix A;
    struct matrix_spec spec;
};

double get_family_scale(enum family family, char type)
{
    double small = (type == 's' || type == 'c' ? FLT_MIN : DBL_MIN) / get_epsilon(type) / 8;
    return family == FAMILY_TINY ? small : family == FAMILY_HUGE ? 1 / small : 1;
}

static bool is_triangular(enum structure structure)
{
    return structure == STRUCTURE_TRIANGULAR || structure == STRUCTURE_UNIT_TRIANGULAR;
}

/* Falls geometrically from 1 to 1/span as i goes from 0 to count - 1. */
static double get_grading_factor(double span, int64_t i, int64_t count)
{
    return count > 1 ? pow(span, -(double)i / (double)(count - 1)) : 1;
}

static inline double complex make_random_element(bool imaginary, uint64_t column_stream, int64_t i)
{
    double real = get_random_real(column_stream, 2 * i);
    return imaginary ? real + I * get_random_real(column_stream, 2 * i + 1) : real;
}

static double get_growth_element(const struct fill_context *context, int64_t i, int64_t j)
{
    bool triangular = is_triangular(context->spec.structure);
    if (i == j || (!triangular && j == context->A.n - 1))
        return 1;
    return (triangular || i > j) && i / GROWTH_ORDER == j / GROWTH_ORDER ? -1 : 0;
}

/* A random Hermitian matrix has no eigenvalue below -1.7 sqrt(n), so a shift makes it definite. The
   inverse of a random triangular matrix grows exponentially with n, unless the off-diagonal
   elements are scaled down. */
static void fill_random(const struct fill_context *context, struct row_range rows, int64_t j,
                        double complex *x)
{
    const struct matrix_spec *spec = &context->spec;
    bool imaginary = is_complex(context->A.type);
    double root = sqrt((double)context->A.n);
    double scale = is_triangular(spec->structure) ? spec->scale / root : spec->scale;
    uint64_t column_stream = get_random_bits(spec->stream, j);
    for (int64_t i = rows.first; i < rows.end; i++)
        x[i - rows.first] = scale * make_random_element(imaginary, column_stream, i);

    if (spec->structure != STRUCTURE_GENERAL && rows.first <= j && j < rows.end) {
        double complex d = make_random_element(imaginary, column_stream, j);
        d = is_triangular(spec->structure) ? d + copysign(1, creal(d)) : 2 * root + 3 + creal(d);
        x[j - rows.first] = spec->scale * d;
    }
}

static void apply_family(const struct fill_context *context, struct row_range rows, int64_t j,
                         double complex *x)
{
    const struct matrix_spec *spec = &context->spec;
    if (spec->family == FAMILY_GRADED) {
        double span = sqrt(spec->cond), column_factor = get_grading_factor(span, j, context->A.n);
        for (int64_t i = rows.first; i < rows.end; i++)
            x[i - rows.first] *= column_factor * get_grading_factor(span, i, context->A.m);
    } else if (spec->family == FAMILY_DEPENDENT) {
        uint64_t group_stream = get_random_bits(~spec->stream, j / DEPENDENT_COLUMNS);
        for (int64_t i = rows.first; i < rows.end; i++)
            x[i - rows.first] = x[i - rows.first] / spec->cond +
                                make_random_element(is_complex(context->A.type), group_stream, i);
    } else if (spec->family == FAMILY_GROWTH) {
        for (int64_t i = rows.first; i < rows.end; i++)
            x[i - rows.first] = get_growth_element(context, i, j);
    }
}

static void fill_column(int64_t j, void *context)
{
    const struct fill_context *filling = context;
    double complex x[STRIP_LENGTH];
    for (int64_t i = 0; i < filling->A.m; i += STRIP_LENGTH) {
        struct row_range rows = {i, min_i64(i + STRIP_LENGTH, filling->A.m)};
        fill_random(filling, rows, j, x);
        apply_family(filling, rows, j, x);
        store_rows(filling->A, rows, j, x);
    }
}

static void fill_by_columns(struct matrix A, struct matrix_spec spec)
{
    struct fill_context context = {A, spec};
    parallel_for(A.n, A.m * A.n, fill_column, &context);
}

static void require_lapack_success(int info)
{
    if (info != 0)
        exit_with_error(EXIT_FAILURE, "LAPACK could not make a test matrix: info %d", info);
}

/* Overwrites A with its QR factors and returns tau. Real data stays real in complex arithmetic. */
static struct matrix factor_qr(struct matrix A)
{
    struct matrix tau = allocate_scratch(A.n, 1);
    require_lapack_success(
        LAPACKE_zgeqrf(LAPACK_COL_MAJOR, (int)A.m, (int)A.n, A.a, (int)A.ld, tau.a));
    return tau;
}

static struct matrix make_orthonormal_columns(char type, int64_t m, int64_t n, uint64_t stream)
{
    struct matrix typed = allocate_scratch(m, n);
    typed.type = type;
    fill_by_columns(typed, (struct matrix_spec){.scale = 1, .stream = stream});
    struct matrix Q = make_dense(make_view(typed)), tau = factor_qr(Q);
    require_lapack_success(
        LAPACKE_zungqr(LAPACK_COL_MAJOR, (int)m, (int)n, (int)n, Q.a, (int)Q.ld, tau.a));
    return Q;
}

/* U S V^H, or for a triangle the R of its QR factorization, which has the same singular values. */
static void fill_conditioned(struct matrix A, struct matrix_spec spec)
{
    int64_t rank = min_i64(A.m, A.n);
    struct matrix U = make_orthonormal_columns(A.type, A.m, rank, spec.stream),
                  S = allocate_scratch(rank, rank);
    struct matrix V = spec.structure == STRUCTURE_DEFINITE
                          ? U
                          : make_orthonormal_columns(A.type, A.n, rank, ~spec.stream);
    for (int64_t i = 0; i < rank; i++)
        set_element(S, i, i, spec.scale * get_grading_factor(spec.cond, i, rank));
    struct matrix M =
        apply_view(make_view(U), apply_view(make_view(S), make_dense(op('C', make_view(V)))));

    if (is_triangular(spec.structure)) {
        factor_qr(M);
        if (spec.structure == STRUCTURE_UNIT_TRIANGULAR)
            for (int64_t j = 0; j < M.n; j++)
                for (int64_t i = 0; i < j; i++)
                    set_element(M, i, j, get_element(M, i, j) / get_element(M, i, i));
        M = make_dense(op(spec.uplo == 'L' ? 'T' : 'N', make_view(M)));
    }
    convert_matrix(M, A);
}

void generate_matrix(struct matrix A, struct matrix_spec spec)
{
    if (A.m == 0 || A.n == 0)
        return;
    if (spec.family == FAMILY_CONDITIONED)
        fill_conditioned(A, spec);
    else
        fill_by_columns(A, spec);
}
