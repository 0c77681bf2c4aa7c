#include "testing/common/view.h"

#include "testing/common/program.h"

#include <cblas.h>
#include <math.h>

struct view make_view(struct matrix A)
{
    return triangle(A, 'G', 'N');
}

struct view triangle(struct matrix A, char uplo, char diag)
{
    return (struct view){.A = A, .uplo = uplo, .diag = diag, .factor = 1};
}

struct view symmetric(struct matrix A, char uplo)
{
    return (struct view){.A = A, .uplo = uplo, .diag = 'N', .mirror = 'T', .factor = 1};
}

struct view hermitian(struct matrix A, char uplo)
{
    return (struct view){.A = A, .uplo = uplo, .diag = 'R', .mirror = 'C', .factor = 1};
}

struct view op(char trans, struct view V)
{
    V.transposed ^= trans != 'N';
    V.conjugated ^= trans == 'C';
    if (trans == 'C')
        V.factor = conj(V.factor);
    return V;
}

struct view scaled(double complex factor, struct view V)
{
    V.factor *= factor;
    return V;
}

int64_t count_view_rows(struct view V)
{
    return V.transposed ? V.A.n : V.A.m;
}

int64_t count_view_columns(struct view V)
{
    return V.transposed ? V.A.m : V.A.n;
}

static double compute_abs1(double complex x)
{
    return fabs(creal(x)) + fabs(cimag(x));
}

/* Loads into x the stored elements of column j in the strip that starts at row `top`. Returns their
   row range. */
static struct row_range load_strip(const struct view *V, int64_t top, int64_t j, double complex *x)
{
    struct row_range rows = get_triangle_rows(V->uplo, true, V->A.m, j);
    rows.first = max_i64(rows.first, top);
    rows.end = max_i64(rows.first, min_i64(rows.end, top + STRIP_LENGTH));
    int64_t count = rows.end - rows.first;
    load_rows(V->A, rows, j, x);

    if (V->diag != 'N' && rows.first <= j && j < rows.end)
        x[j - rows.first] = V->diag == 'R' ? creal(x[j - rows.first]) : V->diag == 'U';
    if (V->absolute)
        for (int64_t i = 0; i < count; i++)
            x[i] = compute_abs1(x[i]);
    else if (V->conjugated && is_complex(V->A.type))
        for (int64_t i = 0; i < count; i++)
            x[i] = conj(x[i]);
    return rows;
}

/* The triangle that a symmetric or Hermitian view does not store. */
static struct view get_mirrored_triangle(struct view V)
{
    struct view image = op(V.mirror, V);
    image.factor = V.factor;
    image.diag = '0';
    image.mirror = 0;
    return image;
}

static void add_stored_elements(struct view V, struct matrix D)
{
    double complex x[STRIP_LENGTH], *d = D.a;
    for (int64_t j = 0; j < V.A.n; j++)
        for (int64_t top = 0; top < V.A.m; top += STRIP_LENGTH) {
            struct row_range rows = load_strip(&V, top, j, x);
            for (int64_t i = rows.first; i < rows.end; i++)
                d[V.transposed ? j + i * D.ld : i + j * D.ld] += V.factor * x[i - rows.first];
        }
}

struct matrix make_dense(struct view V)
{
    struct matrix D = allocate_scratch(count_view_rows(V), count_view_columns(V));
    add_stored_elements(V, D);
    if (V.mirror)
        add_stored_elements(get_mirrored_triangle(V), D);
    return D;
}

struct matrix identity(int64_t m, int64_t n)
{
    struct matrix X = allocate_scratch(m, n);
    for (int64_t i = 0; i < min_i64(m, n); i++)
        set_element(X, i, i, 1);
    return X;
}

/* y += V x. Strips are short enough that OpenBLAS processes them on the calling thread. */
struct product {
    struct view V;
    const double complex *x;
    double complex *y;
};

static void multiply_strip(int64_t strip, void *context)
{
    const struct product *p = context;
    double complex a[STRIP_LENGTH];
    for (int64_t j = 0; j < p->V.A.n; j++) {
        struct row_range rows = load_strip(&p->V, strip * STRIP_LENGTH, j, a);
        double complex weight = p->V.factor * p->x[j];
        cblas_zaxpy((int)(rows.end - rows.first), &weight, a, 1, p->y + rows.first, 1);
    }
}

static void multiply_column(int64_t j, void *context)
{
    const struct product *p = context;
    double complex a[STRIP_LENGTH], sum = 0, part;
    for (int64_t top = 0; top < p->V.A.m; top += STRIP_LENGTH) {
        struct row_range rows = load_strip(&p->V, top, j, a);
        cblas_zdotu_sub((int)(rows.end - rows.first), a, 1, p->x + rows.first, 1, &part);
        sum += part;
    }
    p->y[j] += p->V.factor * sum;
}

static void multiply_stored_elements(struct view V, struct matrix x, struct matrix y)
{
    struct product product = {V, x.a, y.a};
    if (V.transposed)
        parallel_for(V.A.n, V.A.m * V.A.n, multiply_column, &product);
    else
        parallel_for(ceil_div_i64(V.A.m, STRIP_LENGTH), V.A.m * V.A.n, multiply_strip, &product);
}

struct matrix apply_view(struct view V, struct matrix X)
{
    struct matrix Y = allocate_scratch(count_view_rows(V), X.n);
    if (X.n == 1) {
        multiply_stored_elements(V, X, Y);
        if (V.mirror)
            multiply_stored_elements(get_mirrored_triangle(V), X, Y);
    } else if (X.n > 0 && X.m > 0 && Y.m > 0) {
        struct matrix D = make_dense(V);
        const double complex one = 1;
        cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, (int)Y.m, (int)Y.n, (int)X.m, &one,
                    D.a, (int)D.ld, X.a, (int)X.ld, &one, Y.a, (int)Y.ld);
    }
    return Y;
}

static struct matrix add_with_sign(struct matrix X, double sign, struct matrix Y)
{
    struct matrix Z = allocate_scratch(X.m, X.n);
    const double complex *x = X.a, *y = Y.a;
    double complex *z = Z.a;
    for (int64_t j = 0; j < X.n; j++)
        for (int64_t i = 0; i < X.m; i++)
            z[i + j * Z.ld] = x[i + j * X.ld] + sign * y[i + j * Y.ld];
    return Z;
}

struct matrix add_matrices(struct matrix X, struct matrix Y)
{
    return add_with_sign(X, 1, Y);
}

struct matrix subtract_matrices(struct matrix X, struct matrix Y)
{
    return add_with_sign(X, -1, Y);
}

struct matrix pad_rows(struct matrix X, int64_t m)
{
    struct matrix Y = allocate_scratch(m, X.n);
    convert_matrix(X, Y);
    return Y;
}

/* y -= tau v (v^H y) */
static void apply_reflector(int64_t length, double complex tau, const double complex *v,
                            double complex *y)
{
    double complex sum = 0, part;
    for (int64_t i = 0; i < length; i += STRIP_LENGTH) {
        cblas_zdotc_sub((int)min_i64(STRIP_LENGTH, length - i), v + i, 1, y + i, 1, &part);
        sum -= tau * part;
    }
    for (int64_t i = 0; i < length; i += STRIP_LENGTH)
        cblas_zaxpy((int)min_i64(STRIP_LENGTH, length - i), &sum, v + i, 1, y + i, 1);
}

struct matrix multiply_by_q(char trans, struct matrix V, struct matrix tau, struct matrix X)
{
    struct matrix Y = pad_rows(X, X.m);
    double complex *v = allocate_scratch(V.m, 1).a;
    for (int64_t step = 0; step < V.n; step++) {
        int64_t k = trans == 'N' ? V.n - 1 - step : step;
        double complex t = get_element(tau, k, 0);
        load_rows(V, (struct row_range){k, V.m}, k, v);
        v[0] = 1;
        for (int64_t j = 0; j < Y.n; j++)
            apply_reflector(V.m - k, trans == 'N' ? t : conj(t), v, locate_element(Y, k, j));
    }
    return Y;
}

double max_or_nan(double a, double b)
{
    return isnan(a) || a > b ? a : b;
}

static double find_max_real_part(struct matrix x)
{
    double largest = 0;
    for (int64_t i = 0; i < x.m; i++)
        largest = max_or_nan(largest, creal(get_element(x, i, 0)));
    return largest;
}

double norm(struct view V)
{
    if (V.factor == 0)
        return 0;
    struct matrix ones = allocate_scratch(count_view_rows(V), 1);
    for (int64_t i = 0; i < ones.m; i++)
        set_element(ones, i, 0, 1);
    V.absolute = true;
    V.factor = cabs(V.factor);
    return find_max_real_part(apply_view(op('T', V), ones));
}

double compute_column_norm(struct matrix X, int64_t j)
{
    const double complex *x = locate_element(X, 0, j);
    double sum = 0;
    for (int64_t i = 0; i < X.m; i++)
        sum += compute_abs1(x[i]);
    return sum;
}

static void find_column_max(int64_t j, void *context)
{
    const struct product *p = context;
    double complex a[STRIP_LENGTH];
    double largest = 0;
    for (int64_t top = 0; top < p->V.A.m; top += STRIP_LENGTH) {
        struct row_range rows = load_strip(&p->V, top, j, a);
        for (int64_t i = 0; i < rows.end - rows.first; i++)
            largest = max_or_nan(largest, creal(a[i]) * creal(a[i]) + cimag(a[i]) * cimag(a[i]));
    }
    p->y[j] = largest;
}

double find_max_squared_modulus(struct view V)
{
    struct matrix by_column = allocate_scratch(V.A.n, 1);
    struct product search = {.V = V, .y = by_column.a};
    parallel_for(V.A.n, V.A.m * V.A.n, find_column_max, &search);
    return find_max_real_part(by_column);
}
