/* sytrf, sytrs, sysv and sytri, and their Hermitian forms. */
#include "testing/common/program.h"
#include "testing/routines/residuals.h"
#include "testing/routines/spectra.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

static struct view make_symmetric_view(const struct problem *p, struct matrix A)
{
    return p->routine->hermitian ? hermitian(A, p->uplo) : symmetric(A, p->uplo);
}

/* Returns the row that is eliminated at step k. */
static int64_t get_step_row(const struct problem *p, int64_t k)
{
    return p->uplo == 'L' ? k : p->n - 1 - k;
}

/* A singular A has a zero first or last row, because pivoting may move any other zero row. */
static void sytrf_prepare(struct problem *p)
{
    add_hermitian_matrix(p);
    if (!p->routine->hermitian && p->family == FAMILY_CONDITIONED)
        for (int64_t i = 0; i < p->n; i++)
            set_element(p->a.before, i, i,
                        creal(get_element(p->a.before, i, i)) + I * get_problem_scale(p) / 4);
    if (p->family == FAMILY_SINGULAR && p->n > 0) {
        const int64_t zero = get_step_row(p, get_first_zero_index(p, 2) * (p->n - 1));
        for (int64_t i = 0; i < p->n; i++)
            set_element(p->a.before, p->uplo == 'L' ? max_i64(i, zero) : min_i64(i, zero),
                        p->uplo == 'L' ? min_i64(i, zero) : max_i64(i, zero), 0);
        p->expected_info = (int)zero + 1;
    }
    add_output_operand(p, &p->p, 'i', p->n, 1);
    p->a.written = p->uplo;
}

/* A block of D, whose columns are eliminated at steps `first` to `last`. */
struct pivot {
    int64_t first, last, exchanged;
};

/* Decodes ipiv into `pivots`. Returns the number of blocks, or -1 if ipiv is not a valid output of
   sytrf. */
static int64_t read_pivots(const struct problem *p, struct pivot *pivots)
{
    const int *ipiv = p->p.after.a;
    int64_t count = 0;
    for (int64_t k = 0; k < p->n; k = pivots[count++].last + 1) {
        const int entry = ipiv[get_step_row(p, k)];
        const struct pivot x = pivots[count] = (struct pivot){k, k + (entry < 0), llabs(entry) - 1};
        if (x.last == p->n || ipiv[get_step_row(p, x.last)] != entry || x.exchanged < 0 ||
            x.exchanged >= p->n || get_step_row(p, x.exchanged) < x.last)
            return -1;
    }
    return count;
}

/* X = L X or L^H X for one block's columns of L, whose factor is P L. */
static void multiply_by_block(const struct problem *p, struct pivot x, bool mirrored,
                              struct matrix X, double complex *column)
{
    const double complex one = 1;
    const int ld = (int)X.ld, count = (int)X.n;
    const struct row_range rows = get_triangle_rows(p->uplo, false, p->n, get_step_row(p, x.last));
    const int length = (int)(rows.end - rows.first);
    void *rest = locate_element(X, rows.first, 0),
         *last = locate_element(X, get_step_row(p, x.last), 0),
         *other = locate_element(X, x.exchanged, 0);
    if (mirrored)
        cblas_zswap(count, last, ld, other, ld);
    for (int64_t k = x.first; k <= x.last && length > 0; k++) {
        void *pivot_row = locate_element(X, get_step_row(p, k), 0);
        load_rows(p->a.after, rows, get_step_row(p, k), column);
        if (mirrored)
            cblas_zgemm(CblasColMajor, p->routine->hermitian ? CblasConjTrans : CblasTrans,
                        CblasNoTrans, 1, count, length, &one, column, length, rest, ld, &one,
                        pivot_row, ld);
        else
            cblas_zgeru(CblasColMajor, length, count, &one, column, 1, pivot_row, ld, rest, ld);
    }
    if (!mirrored)
        cblas_zswap(count, last, ld, other, ld);
}

static void multiply_by_diagonal(const struct problem *p, struct pivot x, struct matrix X)
{
    const int64_t i = get_step_row(p, x.first), k = get_step_row(p, x.last);
    const double complex below = i == k ? 0 : get_element(p->a.after, k, i),
                         above = p->routine->hermitian ? conj(below) : below;
    for (int64_t j = 0; j < X.n; j++) {
        const double complex first = get_element(X, i, j), last = get_element(X, k, j);
        set_element(X, i, j, get_element(p->a.after, i, i) * first + above * last);
        set_element(X, k, j, below * first + get_element(p->a.after, k, k) * last);
    }
}

/* ||A - L D L^H|| / (n ||A|| eps) */
static double sytrf_residual(struct problem *p)
{
    struct pivot *pivots = allocate_or_exit(p->n + 1, sizeof *pivots);
    const int64_t count = read_pivots(p, pivots);
    const struct matrix X = make_probes(p, p->n), Y = make_dense(make_view(X)),
                        column = allocate_scratch(p->n, 1);
    for (int64_t i = 0; i < count; i++) {
        multiply_by_block(p, pivots[i], true, Y, column.a);
        multiply_by_diagonal(p, pivots[i], Y);
    }
    for (int64_t i = count - 1; i >= 0; i--)
        multiply_by_block(p, pivots[i], false, Y, column.a);
    free(pivots);
    if (count < 0)
        p->error_message = "the pivots are illegal";
    if (p->routine->hermitian)
        require_real_diagonal(p, p->a.after);
    const struct view A = make_symmetric_view(p, p->a.before);
    return compute_scaled_error(p, apply_view(A, X), Y, X, norm(A), (double)p->n);
}

static double sytrf_flops(const struct problem *p)
{
    return pow((double)p->n, 3) / 3;
}

void add_indefinite_factors(struct problem *p)
{
    sytrf_prepare(p);
    factor_input(p, p->routine->hermitian ? &HETRF : &SYTRF);
    p->a.written = p->p.written = 0;
}

static void sytrs_prepare(struct problem *p)
{
    add_indefinite_factors(p);
    add_right_hand_sides(p, 'L', make_symmetric_view(p, p->original), p->nrhs);
}

static double sytrs_flops(const struct problem *p)
{
    return 2 * (double)(p->n * p->n) * (double)p->nrhs;
}

static double compute_solution_residual(const struct problem *p, struct matrix A)
{
    return compute_solve_residual(p, make_symmetric_view(p, A), norm(make_symmetric_view(p, A)),
                                  make_view(p->b.after), make_view(p->b.before));
}

static double sytrs_residual(struct problem *p)
{
    return compute_solution_residual(p, p->original);
}

static void sysv_prepare(struct problem *p)
{
    sytrf_prepare(p);
    add_right_hand_sides(p, 'L', make_symmetric_view(p, p->a.before), p->nrhs);
}

static double sysv_flops(const struct problem *p)
{
    return sytrf_flops(p) + sytrs_flops(p);
}

static double sysv_residual(struct problem *p)
{
    return max_or_nan(sytrf_residual(p),
                      p->expected_info ? 0 : compute_solution_residual(p, p->a.before));
}

static void sytri_prepare(struct problem *p)
{
    add_indefinite_factors(p);
    p->a.written = (char)(p->expected_info ? 0 : p->uplo);
}

static double sytri_flops(const struct problem *p)
{
    return 2 * sytrf_flops(p);
}

static double sytri_residual(struct problem *p)
{
    return p->expected_info ? 0
                            : compute_inverse_residual(p, make_symmetric_view(p, p->original),
                                                       make_symmetric_view(p, p->a.after));
}

#define FACTORS(M) p->uplo, (int)p->n, M(p->a), p->p.data
#define SYSTEM(M) p->uplo, (int)p->n, (int)p->nrhs, M(p->a), p->p.data, M(p->b)
#define WORK , get_lapack_workspace(get_lapack_lwork(p->n))
#define SIZED_WORK WORK, (int)get_lapack_lwork(p->n)

#define DESCRIBE(END, end, ARGUMENTS, work, axes, families)                                        \
    static int end##_hyla(const struct problem *p)                                                 \
    {                                                                                              \
        return p->routine->hermitian ? HYLA(p, he##end, ARGUMENTS(MATRIX))                         \
                                     : HYLA(p, sy##end, ARGUMENTS(MATRIX));                        \
    }                                                                                              \
    static int end##_openblas(const struct problem *p)                                             \
    {                                                                                              \
        return p->routine->hermitian ? LAPACK2(p, sy##end, he##end, ARGUMENTS(LAPACK_MATRIX) work) \
                                     : LAPACK(p, sy##end, ARGUMENTS(LAPACK_MATRIX) work);          \
    }                                                                                              \
    const struct routine SY##END = {"sy" #end, axes, families, PARTS(end)};                        \
    const struct routine HE##END = {"he" #end, axes, families, .hermitian = true, PARTS(end)};
#define PARTS(end)                                                                                 \
    .prepare = sy##end##_prepare, sy##end##_flops, end##_hyla, end##_openblas, sy##end##_residual

#define NONSINGULAR_FAMILIES (DEFAULT_FAMILIES | FAMILY(CLUSTERED))
DESCRIBE(TRF, trf, FACTORS, SIZED_WORK, "uplo,n", NONSINGULAR_FAMILIES | FAMILY(SINGULAR))
DESCRIBE(TRS, trs, SYSTEM, , "uplo,n,nrhs", NONSINGULAR_FAMILIES)
DESCRIBE(SV, sv, SYSTEM, SIZED_WORK, "uplo,n,nrhs", NONSINGULAR_FAMILIES | FAMILY(SINGULAR))
DESCRIBE(TRI, tri, FACTORS, WORK, "uplo,n", NONSINGULAR_FAMILIES | FAMILY(SINGULAR))
