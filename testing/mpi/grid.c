/* Tests the distributed algorithms against LAPACK on the full matrix, of which every rank has a
   copy.

       mpirun -n 6 grid CASES [FIRST]    random grids, layouts and settings
       mpirun -n 4 grid losses           one rank loses its device at each operation in turn

   TEST_DEVICES replaces the emu devices, and TEST_TRANSPORT the random choice of transport. */
#include "kernels/host/element.h"
#include "src/api/interposer.h"
#include "src/core/linpack.h"
#include "src/mpi/network.h"
#include "testing/common/random.h"
#include "testing/unit/check.h"

#include <cblas.h>
#include <complex.h>
#include <float.h>
#include <hyla.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 60, SENTINEL = -777, PADDING = 2, THRESHOLD = 30 };

typedef double complex dcomplex;

struct test_matrix {
    int64_t m, n;
    dcomplex full[(MAX_SIZE + 1) * (MAX_SIZE + 1)];
    struct distribution layout;
    struct block local;
};

static struct test_matrix A, B, C;
static int rank, rank_count;
static uint64_t seed, sample_count;

static int64_t sample_below(int64_t count)
{
    return get_random_index(seed, sample_count++, count);
}

static dcomplex *get_entry_address(struct test_matrix *X, int64_t i, int64_t j)
{
    return &X->full[i + j * X->m];
}

static struct axis make_random_axis(const struct network *network, enum dimension d, int64_t length)
{
    const int64_t block = 1 + sample_below(sample_below(4) ? 6 : MAX_SIZE);
    const int source = (int)sample_below(network->shape[d]);
    return (struct axis){d,      network->shape[d],           network->coordinates[d],
                         source, 1 + sample_below(block + 2), block,
                         length};
}

/* Stores the global indices that this rank owns, found by assigning each index in order. Returns
   their count. */
static int64_t list_local_indices(struct axis axis, int64_t indices[])
{
    int64_t count = 0, remaining = axis.first_block_size;
    for (int64_t i = 0, process = axis.source; i < axis.length; i++) {
        if (process == axis.self)
            indices[count++] = i;
        if (--remaining == 0) {
            remaining = axis.block_size;
            process = (process + 1) % axis.process_count;
        }
    }
    return count;
}

static void init_random_matrix(struct test_matrix *X, const struct network *network, enum type type,
                               int64_t m, int64_t n)
{
    X->m = m;
    X->n = n;
    X->layout.rows = make_random_axis(network, GRID_ROWS, m);
    X->layout.cols = make_random_axis(network, GRID_COLUMNS, n);
    X->local = make_block(type, NULL, m, n, 0);
    for (int64_t i = 0; i < m * n; i++, sample_count += 2)
        X->full[i] = CMPLX((float)get_random_real(seed, sample_count),
                           is_complex(type) ? (float)get_random_real(seed, sample_count + 1) : 0);
}

static void distribute_matrix(struct test_matrix *X)
{
    int64_t rows[MAX_SIZE + 1], cols[MAX_SIZE + 1];
    const int64_t m = list_local_indices(X->layout.rows, rows),
                  n = list_local_indices(X->layout.cols, cols);
    X->local.ld = m + PADDING;
    X->local.buffer = malloc((size_t)(X->local.ld * max64(n, 1) * get_element_size(X->local.type)));
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < X->local.ld; i++) {
            const dcomplex x = i < m ? *get_entry_address(X, rows[i], cols[j]) : SENTINEL;
            put_element(X->local, i, j, (struct scalar){creal(x), cimag(x)});
        }
    }
}

/* Collective. Replaces X->full with the ranks' local parts, and checks their padding. */
static void gather_matrix(struct test_matrix *X)
{
    int64_t rows[MAX_SIZE + 1], cols[MAX_SIZE + 1];
    const int64_t m = list_local_indices(X->layout.rows, rows),
                  n = list_local_indices(X->layout.cols, cols);
    bool is_padding_intact = true;
    memset(X->full, 0, sizeof X->full);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < X->local.ld; i++) {
            const struct scalar x = get_element(X->local, i, j);
            if (i < m)
                *get_entry_address(X, rows[i], cols[j]) = CMPLX(x.re, x.im);
            else
                is_padding_intact &= x.re == SENTINEL && x.im == 0;
        }
    }
    CHECK(is_padding_intact);
    MPI_Allreduce(MPI_IN_PLACE, X->full, (int)(2 * X->m * X->n), MPI_DOUBLE, MPI_SUM,
                  MPI_COMM_WORLD);
}

static bool is_same_number(dcomplex x, dcomplex y)
{
    return x == y || (isnan(creal(x)) && isnan(creal(y)));
}

/* Collective. Returns whether the distributed matrix still has the values of X->full. */
static bool is_unchanged(const struct test_matrix *X)
{
    static struct test_matrix actual;
    bool is_same = true;
    actual = *X;
    gather_matrix(&actual);
    for (int64_t i = 0; i < X->m * X->n; i++)
        is_same &= is_same_number(actual.full[i], X->full[i]);
    return is_same;
}

/* The 1-norm, which is NaN if an element is. */
static double compute_norm(const struct test_matrix *X)
{
    return LAPACKE_zlange_work(LAPACK_COL_MAJOR, '1', (int)X->m, (int)X->n, X->full, (int)X->m,
                               NULL);
}

/* LAPACK's test: |R| / (n scale eps) is at most THRESHOLD, where eps is the unit roundoff. */
static void check_residual(const struct test_matrix *R, int64_t n, double scale)
{
    const double eps = (is_single(R->local.type) ? FLT_EPSILON : DBL_EPSILON) / 2;
    const double norm = compute_norm(R), unit = (double)n * scale * eps;
    if (!CHECK(norm <= THRESHOLD * unit))
        fprintf(stderr, "the scaled residual is %g\n", norm / unit);
}

/* Z = alpha op(X) op(Y) + beta Z, on the full matrices. */
static void multiply_matrices(CBLAS_TRANSPOSE op_x, CBLAS_TRANSPOSE op_y, dcomplex alpha,
                              const struct test_matrix *X, const struct test_matrix *Y,
                              dcomplex beta, struct test_matrix *Z)
{
    cblas_zgemm(CblasColMajor, op_x, op_y, (int)Z->m, (int)Z->n,
                (int)(op_x == CblasNoTrans ? X->n : X->m), &alpha, X->full, (int)X->m, Y->full,
                (int)Y->m, &beta, Z->full, (int)Z->m);
}

/* Sets T to the m x n lower or upper trapezoid of X. */
static void extract_triangle(const struct test_matrix *X, char uplo, int64_t m, int64_t n,
                             struct test_matrix *T)
{
    *T = (struct test_matrix){.m = m, .n = n};
    LAPACKE_zlacpy_work(LAPACK_COL_MAJOR, uplo, (int)m, (int)n, X->full, (int)X->m, T->full,
                        (int)m);
}

/* Sets H to the Hermitian matrix that has the triangle `uplo` of X. */
static void expand_triangle(const struct test_matrix *X, char uplo, struct test_matrix *H)
{
    *H = *X;
    for (int64_t j = 0; j < H->n; j++)
        for (int64_t i = 0; i < H->m; i++)
            if (uplo == 'L' ? i < j : i > j)
                *get_entry_address(H, i, j) = conj(*get_entry_address(H, j, i));
}

/* Collective. Checks |P X - L U| / (n |X| eps), where X->full has the input. */
static void check_lu_factors(const struct test_matrix *X, const int pivots[])
{
    static struct test_matrix factors, L, U, R;
    const int64_t k = min64(X->m, X->n);
    factors = R = *X;
    gather_matrix(&factors);
    extract_triangle(&factors, 'L', X->m, k, &L);
    extract_triangle(&factors, 'U', k, X->n, &U);
    for (int64_t i = 0; i < k; i++)
        *get_entry_address(&L, i, i) = 1;
    LAPACKE_zlaswp_work(LAPACK_COL_MAJOR, (int)R.n, R.full, (int)R.m, 1, (int)k, pivots, 1);
    multiply_matrices(CblasNoTrans, CblasNoTrans, -1, &L, &U, 1, &R);
    check_residual(&R, X->n, compute_norm(X));
}

/* Collective. Checks |X - L L^H| / (n |X| eps) or the same with U^H U, where X->full has the input,
   and that the other triangle is unchanged. */
static void check_cholesky_factor(const struct test_matrix *X, char uplo)
{
    static struct test_matrix factor, T, R;
    bool is_other_triangle_intact = true;
    factor = *X;
    gather_matrix(&factor);
    for (int64_t j = 0; j < X->n; j++)
        for (int64_t i = 0; i < X->m; i++)
            if (uplo == 'L' ? i < j : i > j)
                is_other_triangle_intact &=
                    is_same_number(*get_entry_address(&factor, i, j), X->full[i + j * X->m]);
    CHECK(is_other_triangle_intact);
    extract_triangle(&factor, uplo, X->n, X->n, &T);
    expand_triangle(X, uplo, &R);
    const double norm = compute_norm(&R);
    multiply_matrices(uplo == 'L' ? CblasNoTrans : CblasConjTrans,
                      uplo == 'L' ? CblasConjTrans : CblasNoTrans, -1, &T, &T, 1, &R);
    check_residual(&R, X->n, norm);
}

/* Collective. Checks |Y - M X| / (|M| |X| eps), where Y->full has the right-hand sides and the
   local parts of Y have the solution X. */
static void check_solution(const struct test_matrix *M, const struct test_matrix *Y)
{
    static struct test_matrix X, R;
    X = R = *Y;
    gather_matrix(&X);
    multiply_matrices(CblasNoTrans, CblasNoTrans, -1, M, &X, 1, &R);
    check_residual(&R, 1, compute_norm(M) * compute_norm(&X));
}

static struct grid_call current_call;

/* The argument check receives the global sizes, and a leading dimension that is always valid. */
#define CHECKED_CALL(name, type, ...)                                                              \
    hyla_interposer.check.name(init_call(&current_call.call, type, ""), __VA_ARGS__)
#define GLOBAL_MATRIX(X) &(X), INT64_MAX

/* Collective. Dispatches current_call and checks that every rank gets the info `expected`. Returns
   false if it does not; only the loss of a device is not counted as a failed check. */
static bool dispatch_checked_call(int check_info, bool linpack, const struct network *network,
                                  int expected)
{
    int info = INT32_MIN;
    CHECK_EQUAL(check_info, 0);
    for (int i = 0; i < current_call.call.operand_count; i++) {
        if (current_call.call.uses[i].storage == VECTOR)
            continue;
        const struct test_matrix *X = current_call.call.blocks[i].buffer;
        current_call.call.blocks[i] = X->local;
        current_call.layouts[i] = X->layout;
    }
    current_call.policy = linpack ? LINPACK_POLICY : (struct grid_policy){0};
    const int64_t offloaded = hyla_count(HYLA_COUNT_OFFLOADED);
    CHECK_EQUAL(hyla_interposer.dispatch_on_grid(&current_call, network, &info),
                DECISION_OFFLOADED);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_OFFLOADED), offloaded + 1);
    int64_t extremes[] = {info, -info};
    network->allreduce_min(network, extremes, 2);
    CHECK_EQUAL(extremes[0], -extremes[1]);
    return extremes[0] != HYLA_ERROR_DEVICE_LOST && CHECK_EQUAL(extremes[0], expected);
}

static CBLAS_TRANSPOSE to_cblas_transpose(char trans)
{
    return trans == 'N' ? CblasNoTrans : trans == 'T' ? CblasTrans : CblasConjTrans;
}

static bool test_gemm(const struct network *network, int64_t max_size)
{
    const enum type type = (enum type)sample_below(4);
    const int64_t m = 1 + sample_below(max_size), n = 1 + sample_below(max_size),
                  k = 1 + sample_below(max_size);
    const char transa = "NTC"[sample_below(2 + is_complex(type))],
               transb = "NTC"[sample_below(2 + is_complex(type))];
    const dcomplex alpha = CMPLX(0.5, is_complex(type) ? -1 : 0),
                   beta = sample_below(2) ? 0 : 2 * alpha;
    init_random_matrix(&A, network, type, transa == 'N' ? m : k, transa == 'N' ? k : m);
    init_random_matrix(&B, network, type, transb == 'N' ? k : n, transb == 'N' ? n : k);
    init_random_matrix(&C, network, type, m, n);
    for (int64_t i = 0; beta == 0 && i < m * n; i++)
        C.full[i] = NAN;
    distribute_matrix(&A);
    distribute_matrix(&B);
    distribute_matrix(&C);
    if (beta == 0)
        memset(C.full, 0, sizeof C.full);
    const double scale =
        cabs(alpha) * compute_norm(&A) * compute_norm(&B) + cabs(beta) * compute_norm(&C);
    multiply_matrices(to_cblas_transpose(transa), to_cblas_transpose(transb), alpha, &A, &B, beta,
                      &C);
    const bool succeeded = dispatch_checked_call(
        CHECKED_CALL(gemm, type, transa, transb, m, n, k, alpha, GLOBAL_MATRIX(A), GLOBAL_MATRIX(B),
                     beta, GLOBAL_MATRIX(C)),
        false, network, 0);
    CHECK(is_unchanged(&A));
    CHECK(is_unchanged(&B));
    if (succeeded) {
        static struct test_matrix R;
        R = C;
        gather_matrix(&R);
        cblas_zaxpy((int)(m * n), &(dcomplex){-1}, C.full, 1, R.full, 1);
        check_residual(&R, 1, scale);
    }
    free(B.local.buffer);
    free(C.local.buffer);
    return succeeded;
}

/* Each column has equal candidates for its pivot, and the arithmetic is exact. */
static void make_ties(struct test_matrix *X)
{
    const int64_t stride = 1 + sample_below(X->m);
    for (int64_t j = 0; j < X->n; j++)
        for (int64_t i = 0; i < X->m; i++)
            *get_entry_address(X, (i + stride) % X->m, j) = i < j ? 0 : (i + j) % 3 ? 1 : -1;
}

/* In double precision, where rounding does not change the pivots. */
static bool test_getrf(const struct network *network, int64_t max_size)
{
    const enum type type = sample_below(2) ? TYPE_D : TYPE_Z;
    const int64_t m = 1 + sample_below(max_size),
                  n = sample_below(2) ? m : 1 + sample_below(max_size), k = min64(m, n);
    int pivots[MAX_SIZE], expected[MAX_SIZE];
    init_random_matrix(&A, network, type, m, n);
    const int64_t kind = sample_below(4);
    if (kind == 0)
        make_ties(&A);
    for (int64_t zeros = kind == 1 ? 2 : 0; zeros > 0; zeros--)
        memset(get_entry_address(&A, 0, sample_below(n)), 0, (size_t)m * sizeof(dcomplex));
    distribute_matrix(&A);
    C = A;
    const int info =
        LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, (int)m, (int)n, C.full, (int)m, expected);
    const bool succeeded = dispatch_checked_call(
        CHECKED_CALL(getrf, type, m, n, GLOBAL_MATRIX(A), pivots), false, network, info);
    if (succeeded) {
        CHECK(memcmp(pivots, expected, (size_t)k * sizeof(int)) == 0);
        check_lu_factors(&A, expected);
    }
    return succeeded;
}

static bool test_linpack(const struct network *network, int64_t max_size)
{
    const int64_t n = 1 + sample_below(max_size);
    int pivots[MAX_SIZE];
    double x[MAX_SIZE];
    init_random_matrix(&A, network, TYPE_D, n, n + 1);
    distribute_matrix(&A);
    const bool succeeded = dispatch_checked_call(
        CHECKED_CALL(linpack, TYPE_D, n, GLOBAL_MATRIX(A), pivots, x), true, network, 0);
    double residual = 0, size = 0;
    for (int64_t i = 0; succeeded && i < n; i++) {
        dcomplex sum = -*get_entry_address(&A, i, n);
        for (int64_t j = 0; j < n; j++)
            sum += *get_entry_address(&A, i, j) * x[j];
        residual += cabs(sum);
        size += 1 + fabs(x[i]);
    }
    CHECK(residual <= 16 * (double)n * 0x1p-53 * size);
    return succeeded;
}

/* The other triangle is NaN, to detect reads, or finite, to detect writes. */
static bool test_potrf(const struct network *network, int64_t max_size)
{
    const enum type type = (enum type)sample_below(4);
    const int64_t n = 1 + sample_below(max_size),
                  bad_column = sample_below(4) ? -1 : sample_below(n);
    const char uplo = "LU"[sample_below(2)];
    const bool poisoned = sample_below(2);
    init_random_matrix(&A, network, type, n, n);
    for (int64_t j = 0; j < n; j++) {
        *get_entry_address(&A, j, j) = j == bad_column ? -1 : (double)(2 * n);
        for (int64_t i = 0; i < j && poisoned; i++)
            *(uplo == 'L' ? get_entry_address(&A, i, j) : get_entry_address(&A, j, i)) = NAN;
    }
    distribute_matrix(&A);
    const bool succeeded = dispatch_checked_call(
        CHECKED_CALL(potrf, type, uplo, n, GLOBAL_MATRIX(A)), false, network, (int)bad_column + 1);
    if (succeeded && bad_column < 0)
        check_cholesky_factor(&A, uplo);
    return succeeded;
}

/* A is diagonally dominant, with its rows reversed for gesv. If A has a zero column, B must not
   change. */
static bool test_solve(const struct network *network, int64_t max_size, bool definite)
{
    const enum type type = (enum type)sample_below(4);
    const int64_t n = 1 + sample_below(max_size),
                  nrhs = sample_below(2) ? 1 : sample_below(max_size / 2);
    const int64_t bad_column = sample_below(5) ? -1 : sample_below(n);
    const char uplo = "LU"[sample_below(2)];
    int pivots[MAX_SIZE];
    init_random_matrix(&A, network, type, n, n);
    init_random_matrix(&B, network, type, n, nrhs);
    B.layout.rows = A.layout.rows;
    for (int64_t j = 0; j < n; j++)
        *get_entry_address(&A, definite ? j : n - 1 - j, j) = (double)(2 * n);
    if (bad_column >= 0)
        memset(get_entry_address(&A, 0, bad_column), 0, (size_t)n * sizeof(dcomplex));
    distribute_matrix(&A);
    distribute_matrix(&B);
    C = A;
    const int m = (int)n;
    const int info = definite ? LAPACKE_zpotrf_work(LAPACK_COL_MAJOR, uplo, m, C.full, m)
                              : LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, m, m, C.full, m, pivots);
    const bool succeeded = dispatch_checked_call(
        definite ? CHECKED_CALL(posv, type, uplo, n, nrhs, GLOBAL_MATRIX(A), GLOBAL_MATRIX(B))
                 : CHECKED_CALL(gesv, type, n, nrhs, GLOBAL_MATRIX(A), pivots, GLOBAL_MATRIX(B)),
        false, network, info);
    if (succeeded && info != 0) {
        CHECK(is_unchanged(&B));
    } else if (succeeded && definite) {
        check_cholesky_factor(&A, uplo);
        expand_triangle(&A, uplo, &C);
        check_solution(&C, &B);
    } else if (succeeded) {
        check_lu_factors(&A, pivots);
        check_solution(&A, &B);
    }
    free(B.local.buffer);
    return succeeded;
}

static bool test_gesv(const struct network *network, int64_t max_size)
{
    return test_solve(network, max_size, false);
}

static bool test_posv(const struct network *network, int64_t max_size)
{
    return test_solve(network, max_size, true);
}

static bool (*const tests[])(const struct network *, int64_t) = {
    test_getrf, test_linpack, test_potrf, test_gemm, test_gesv, test_posv};
static const char *const transports[] = {"ipc", "device", "pinned"};
static const char *const panels[] = {"gathered", "distributed", "auto"};
enum { TEST_COUNT = sizeof tests / sizeof *tests };

static void set_integer_setting(const char *name, int64_t value)
{
    char text[32];
    snprintf(text, sizeof text, "%ld", (long)value);
    CHECK_EQUAL(hyla_set(name, value ? text : NULL), 0);
}

/* Grid positions are assigned in the reverse order of the MPI ranks. */
static struct network *open_grid(int rows)
{
    const int columns = rank_count / rows, position = rank_count - 1 - rank;
    return network_open(MPI_COMM_WORLD, rows, columns, position % rows, position / rows);
}

static void test_random_case(int64_t case_index)
{
    const char *devices = getenv("TEST_DEVICES");
    seed = get_random_bits(1, (uint64_t)case_index);
    sample_count = 0;
    int rows;
    while (rank_count % (rows = 1 + (int)sample_below(rank_count)) != 0)
        continue;
    hyla_set("HYLA_DEVICES", devices ? devices : (sample_below(3) + rank) % 3 ? "emu" : "emu,emu");
    set_integer_setting("HYLA_EMU_SEED", devices || sample_below(4) ? 0 : 1 + case_index + rank);
    set_integer_setting("HYLA_NB", sample_below(8) ? 2 + sample_below(12) : sample_below(2));
    set_integer_setting("HYLA_DEVICE_MEMORY", sample_below(3) ? 0 : 24000 + sample_below(40000));
    hyla_set("HYLA_PANEL", sample_below(3) ? "device" : "cpu");
    const char *transport = transports[sample_below(3)];
    hyla_set("HYLA_TRANSPORT", getenv("TEST_TRANSPORT") ? getenv("TEST_TRANSPORT") : transport);
    hyla_set("HYLA_GRID_PANEL", panels[sample_below(3)]);

    const long failed = checks_failed;
    struct network *network = open_grid(rows);
    CHECK(tests[case_index % TEST_COUNT](network, MAX_SIZE));
    network_close(network);
    free(A.local.buffer);
    if (checks_failed > failed)
        fprintf(stderr, "rank %d of %d x %d; repeat: grid 1 %ld\n", rank, rows, rank_count / rows,
                (long)case_index);
}

/* Checks that no rank hangs, that all ranks get the same info, and that a successful call is
   correct. The device loss is injected at every `stride`th operation. */
static void test_device_loss(int64_t stride)
{
    enum { MAX_OPERATION_COUNT = 5000 }; /* ends the loop if a routine always fails */
    struct network *network = open_grid(2);
    hyla_set("HYLA_DEVICES", "emu");
    hyla_set("HYLA_NB", "3");
    for (int trial = 0; trial < 3 * TEST_COUNT; trial++) {
        int64_t operation = -(trial % stride);
        hyla_set("HYLA_TRANSPORT", transports[trial / TEST_COUNT]);
        hyla_set("HYLA_GRID_PANEL", panels[trial / TEST_COUNT % 2]);
        bool succeeded = false;
        for (; !succeeded && operation < MAX_OPERATION_COUNT; free(A.local.buffer)) {
            operation += stride;
            set_integer_setting("HYLA_EMU_FAIL", rank == 1 ? operation : 0);
            seed = 3;
            sample_count = 0;
            succeeded = tests[trial % TEST_COUNT](network, 16);
        }
        CHECK(succeeded);
        CHECK(operation > 5);
    }
    network_close(network);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    hyla_set("HYLA_OFFLOAD", "always");
    const int64_t cases = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    const int64_t first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (argc > 1 && strcmp(argv[1], "losses") == 0)
        test_device_loss(max64(first, 1));
    for (int64_t case_index = first; case_index < first + cases; case_index++)
        test_random_case(case_index);
    MPI_Allreduce(MPI_IN_PLACE, &checks_failed, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return rank == 0 ? check_status() : 0;
}
