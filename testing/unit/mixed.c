/* Tests which systems the mixed-precision solvers refine, and that the solution has
   double-precision accuracy with or without refinement.

       mixed [ORDER]

   With an ORDER, only the numerical tests run. An ORDER of 600 or more exercises a GPU's tensor
   cores. */
#include "testing/common/random.h"
#include "testing/unit/runtime.h"

#include <complex.h>
#include <float.h>

enum { NRHS = 2, REFINED = 0, ANY_RESULT = 1000, IN_DOUBLE = -1000 };

/* `kind` is 'G' for gesv, or posv's uplo. The matrices are stored as complex for every `type`. */
struct system {
    char type, kind;
    int64_t n;
    double complex *A, *B, *solution;
};

/* The arguments and results of a call, in host memory. */
struct operands {
    double *A, *B, *X;
    int *ipiv, info, iter;
};

static int64_t order = 60;
static enum hyla_memory memory = HYLA_MEMORY_HOST;
static bool on_devices = true;
static int last_iter;

static double complex sample_entry(const struct system *s, uint64_t stream, int64_t i)
{
    return CMPLX(get_random_real(stream, 2 * i),
                 s->type == 'z' ? get_random_real(stream, 2 * i + 1) : 0);
}

static double complex *create_random_matrix(const struct system *s, uint64_t stream, int64_t cols)
{
    double complex *A = allocate_or_exit(HYLA_MEMORY_HOST, s->n * cols * sizeof *A);
    for (int64_t i = 0; i < s->n * cols; i++)
        A[i] = sample_entry(s, stream, i);
    return A;
}

static double complex *create_unitary_matrix(const struct system *s, uint64_t stream)
{
    double complex *Q = create_random_matrix(s, stream, s->n), *tau = create_random_matrix(s, 0, 1);
    CHECK(hgeqrf(s->n, s->n, Q, s->n, tau) == 0 && hungqr(s->n, s->n, s->n, Q, s->n, tau) == 0);
    free(tau);
    return Q;
}

/* The last `decaying_count` singular values decrease from 1 to 1 / cond. */
static struct system create_conditioned_system(char type, char kind, double cond,
                                               int64_t decaying_count)
{
    const int64_t n = order;
    struct system s = {type, kind, n, NULL, NULL, NULL};
    s.A = create_random_matrix(&s, 0, n), s.B = create_random_matrix(&s, 0, NRHS),
    s.solution = create_random_matrix(&s, 1, NRHS);
    double complex *U = create_unitary_matrix(&s, 2),
                   *V = create_unitary_matrix(&s, kind == 'G' ? 3 : 2);
    for (int64_t j = n - decaying_count; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            U[i + j * n] *=
                pow(cond, -(double)(j - n + decaying_count + 1) / (double)decaying_count);
    CHECK_EQUAL(hgemm('N', 'C', n, n, n, 1, U, n, V, n, 0, s.A, n), 0);
    for (int64_t j = 0; j < n && kind != 'G'; j++)
        for (int64_t i = j; i < n; i++)
            s.A[j + i * n] = i == j ? creal(s.A[i + j * n]) : conj(s.A[i + j * n]);
    CHECK_EQUAL(hgemm('N', 'N', n, NRHS, n, 1, s.A, n, s.solution, n, 0, s.B, n), 0);
    free(U), free(V);
    return s;
}

static struct system create_default_system(char type, char kind)
{
    return create_conditioned_system(type, kind, 100, order);
}

static void free_system(struct system s)
{
    free(s.A), free(s.B), free(s.solution);
}

static size_t get_columns_bytes(const struct system *s, int64_t cols)
{
    return s->n * cols * (s->type == 'z' ? 16 : 8);
}

/* The entries that must not be read, the opposite triangle and the diagonal's imaginary parts, are
   NaN. */
static double *create_operand(const struct system *s, const double complex *A, int64_t cols,
                              char part)
{
    double *copy = allocate_or_exit(HYLA_MEMORY_HOST, get_columns_bytes(s, cols)), *next = copy;
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < s->n; i++) {
            const bool unread = (part == 'L' && i < j) || (part == 'U' && i > j);
            *next++ = unread ? NAN : creal(A[i + j * s->n]);
            if (s->type == 'z')
                *next++ = unread || (part != 'G' && i == j) ? NAN : cimag(A[i + j * s->n]);
        }
    return copy;
}

static struct operands create_operands(const struct system *s)
{
    const struct operands x = {create_operand(s, s->A, s->n, s->kind),
                               create_operand(s, s->B, NRHS, 'G'),
                               create_operand(s, s->B, NRHS, 'G'),
                               require_nonnull(calloc(s->n, sizeof(int))), .iter = 777};
    memset(x.X, 0xff, get_columns_bytes(s, NRHS));
    return x;
}

static void free_operands(struct operands x)
{
    free(x.A), free(x.B), free(x.X), free(x.ipiv);
}

/* If `mixed` is false, X holds the right-hand sides and is overwritten with the solution. */
static int call_solver(const struct system *s, bool mixed, void *A, int *ipiv, void *B, void *X,
                       int *iter)
{
    const int64_t n = s->n;
    const bool real = s->type == 'd';
    if (mixed && s->kind == 'G')
        return real ? hdgesv_mixed(n, NRHS, A, n, ipiv, B, n, X, n, iter)
                    : hzgesv_mixed(n, NRHS, A, n, ipiv, B, n, X, n, iter);
    if (mixed)
        return real ? hdposv_mixed(s->kind, n, NRHS, A, n, B, n, X, n, iter)
                    : hzposv_mixed(s->kind, n, NRHS, A, n, B, n, X, n, iter);
    if (s->kind == 'G')
        return real ? hdgesv(n, NRHS, A, n, ipiv, X, n) : hzgesv(n, NRHS, A, n, ipiv, X, n);
    return real ? hdposv(s->kind, n, NRHS, A, n, X, n) : hzposv(s->kind, n, NRHS, A, n, X, n);
}

static struct operands solve_system(const struct system *s, bool mixed)
{
    struct operands x = create_operands(s);
    if (!mixed)
        memcpy(x.X, x.B, get_columns_bytes(s, NRHS));
    void *const host_copies[] = {x.A, x.ipiv, x.B, x.X}, *operand_copies[4];
    const size_t bytes[] = {get_columns_bytes(s, s->n), s->n * sizeof(int),
                            get_columns_bytes(s, NRHS), get_columns_bytes(s, NRHS)};
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(hyla_memcpy(operand_copies[i] = allocate_or_exit(memory, bytes[i]),
                                host_copies[i], bytes[i]),
                    0);
    const int64_t before = get_offload_count(), tasks = hyla_count(HYLA_COUNT_DEVICE_TASKS);
    x.info = call_solver(s, mixed, operand_copies[0], operand_copies[1], operand_copies[2],
                         operand_copies[3], &x.iter);
    if (on_devices)
        CHECK(get_offload_count() == before + 1 && hyla_count(HYLA_COUNT_DEVICE_TASKS) > tasks);
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(hyla_memcpy(host_copies[i], operand_copies[i], bytes[i]), 0);
        hyla_free(operand_copies[i]);
    }
    return x;
}

static double complex get_entry(const struct system *s, const double *X, int64_t i, int64_t j)
{
    return s->type == 'z' ? CMPLX(X[2 * (i + j * s->n)], X[2 * (i + j * s->n) + 1])
                          : X[i + j * s->n];
}

/* dsgesv's stopping criterion, with the residual in extended precision. */
static bool meets_criterion(const struct system *s, const double *X)
{
    bool met = true;
    for (int64_t k = 0; k < NRHS; k++) {
        long double norm = 0, residual = 0, solution = 0;
        for (int64_t i = 0; i < s->n; i++) {
            long double complex r = s->B[i + k * s->n];
            long double sum = 0;
            for (int64_t j = 0; j < s->n; j++) {
                r -= (long double complex)s->A[i + j * s->n] * get_entry(s, X, j, k);
                sum += cabs(s->A[i + j * s->n]);
            }
            met &= !isnan(creall(r));
            norm = fmaxl(norm, sum);
            residual = fmaxl(residual, fabsl(creall(r)) + fabsl(cimagl(r)));
            solution = fmaxl(solution, fabs(creal(get_entry(s, X, i, k))) +
                                           fabs(cimag(get_entry(s, X, i, k))));
        }
        met &= residual <= solution * norm * sqrt((double)s->n) * DBL_EPSILON / 2;
    }
    return met;
}

static void check_refined(const struct system *s, struct operands x)
{
    const struct operands original = create_operands(s);
    CHECK_EQUAL(x.info, 0);
    CHECK(meets_criterion(s, x.X));
    CHECK(memcmp(x.A, original.A, get_columns_bytes(s, s->n)) == 0);
    CHECK(memcmp(x.B, original.B, get_columns_bytes(s, NRHS)) == 0);
    bool pivots = true;
    for (int64_t i = 0; i < s->n && s->kind == 'G'; i++)
        pivots &= x.ipiv[i] > i && x.ipiv[i] <= s->n;
    CHECK(pivots);
    free_operands(original);
}

static void check_in_double(const struct system *s, struct operands x)
{
    const struct operands expected = solve_system(s, false);
    CHECK_EQUAL(x.info, expected.info);
    CHECK((x.info != 0 && s->kind != 'G') ||
          memcmp(x.A, expected.A, get_columns_bytes(s, s->n)) == 0);
    CHECK(memcmp(x.ipiv, expected.ipiv, s->n * sizeof(int)) == 0);
    CHECK(memcmp(x.B, expected.B, get_columns_bytes(s, NRHS)) == 0);
    if (x.info != 0)
        memset(expected.X, 0xff, get_columns_bytes(s, NRHS));
    CHECK(memcmp(x.X, expected.X, get_columns_bytes(s, NRHS)) == 0);
    free_operands(expected);
}

/* `expected` is a value of iter, or REFINED, IN_DOUBLE or ANY_RESULT. Returns the largest
   componentwise relative error of the solution. Frees `s`. */
static double check_system(const char *description, struct system s, int expected)
{
    const long failures_before = checks_failed;
    const struct operands x = solve_system(&s, true);
    last_iter = x.iter;
    CHECK(expected == REFINED     ? x.iter >= 0
          : expected == IN_DOUBLE ? x.iter == -3 || x.iter == -31
                                  : expected == ANY_RESULT || x.iter == expected);
    (x.iter >= 0 ? check_refined : check_in_double)(&s, x);
    if (checks_failed > failures_before)
        fprintf(stderr, "  in %s, type %c, kind %c: iter = %d\n", description, s.type, s.kind,
                x.iter);
    double error = 0;
    for (int64_t i = 0; i < s.n * NRHS; i++)
        error = fmax(error, cabs(get_entry(&s, x.X, i, 0) / s.solution[i] - 1));
    free_operands(x);
    free_system(s);
    return error;
}

/* Classical refinement diverges above a condition number of about 1e8. GMRES converges for larger
   ones, and for any if few singular values are small. */
static void test_conditions(char type, char kind)
{
    for (int digits = 1; digits <= 16; digits += order > 100 ? 3 : 1) {
        const int expected = digits <= 5 ? REFINED : digits >= 15 ? IN_DOUBLE : ANY_RESULT;
        check_system("a geometric spectrum",
                     create_conditioned_system(type, kind, pow(10, digits), order), expected);
    }
    if (kind != 'G')
        return;
    check_system("one small singular value", create_conditioned_system(type, kind, 1e6, 1),
                 REFINED);
    /* These systems take about 17 iterations at the default order. At larger orders they may need
       more than 30. */
    int refined = 0;
    for (int digits = 9; digits <= 12 && order <= 100; digits++) {
        check_system("one tiny singular value",
                     create_conditioned_system(type, kind, pow(10, digits), 1), ANY_RESULT);
        refined += last_iter >= 0;
    }
    CHECK(order > 100 || refined >= 3);
}

/* Scales A and B by `factor`, and the rows and columns by random factors between 2^-spread and
   2^spread. */
static struct system scale_system(struct system s, double factor, int row_spread, int column_spread)
{
    for (int64_t i = 0; i < s.n; i++) {
        const double row_scale = exp2(round(row_spread * get_random_real(4, i)));
        const double column_scale =
            s.kind == 'G' ? exp2(round(column_spread * get_random_real(5, i))) : row_scale;
        for (int64_t j = 0; j < s.n; j++)
            s.A[i + j * s.n] *= row_scale * factor, s.A[j + i * s.n] *= column_scale;
        for (int64_t k = 0; k < NRHS; k++)
            s.B[i + k * s.n] *= row_scale * factor, s.solution[i + k * s.n] /= column_scale;
    }
    return s;
}

/* A single-precision solution would meet the stopping criterion on a badly scaled system. */
static void test_ranges(char type, char kind)
{
    const double tolerance = 1e-10 * (double)order;
    static const double SIZES[] = {0x1p20, 0x1p-30, 0x1p150, 0x1p-170, 0x1p900, 0x1p-900};
    for (int i = 0; i < LENGTH(SIZES); i++)
        CHECK(check_system("a scaled matrix",
                           scale_system(create_default_system(type, kind), SIZES[i], 0, 0),
                           REFINED) < tolerance);
    CHECK(check_system("scaled rows", scale_system(create_default_system(type, kind), 1, 200, 0),
                       REFINED) < tolerance);
    CHECK(check_system("scaled columns", scale_system(create_default_system(type, kind), 1, 0, 200),
                       REFINED) < tolerance);
    CHECK(check_system("both scaled", scale_system(create_default_system(type, kind), 1, 150, 150),
                       REFINED) < tolerance);

    struct system s = create_default_system(type, kind);
    for (int64_t i = 0; i < order; i++)
        s.B[i] = 0, s.B[i + order] *= 0x1p800;
    check_system("a zero and a huge right-hand side", s, REFINED);
}

static struct system set_symmetric_entry(struct system s, int64_t i, int64_t j, double value)
{
    s.A[i + j * s.n] = s.A[j + i * s.n] = value;
    return s;
}

/* Sets row and column k to zero, except for `diagonal`. */
static struct system isolate_diagonal_entry(struct system s, int64_t k, double diagonal)
{
    for (int64_t i = 0; i < s.n; i++)
        set_symmetric_entry(s, i, k, i == k ? diagonal : 0);
    return s;
}

static void test_failures(char type, char kind)
{
    check_system("an infinity",
                 set_symmetric_entry(create_default_system(type, kind), 9, 9, INFINITY), -2);
    check_system("a NaN", set_symmetric_entry(create_default_system(type, kind), 20, 9, NAN), -2);
    check_system(
        "a norm that overflows",
        set_symmetric_entry(set_symmetric_entry(create_default_system(type, kind), 9, 9, DBL_MAX),
                            9, 8, 0x1p1000),
        -2);
    check_system("a subnormal row",
                 isolate_diagonal_entry(create_default_system(type, kind), 9, 0x1p-1060), -2);
    check_system("a zero column", isolate_diagonal_entry(create_default_system(type, kind), 21, 0),
                 -3);
    check_system("a negative pivot",
                 isolate_diagonal_entry(create_default_system(type, kind), 21, -1),
                 kind == 'G' ? REFINED : -3);
    for (int exact = 0; exact < 2; exact++) {
        struct system s = isolate_diagonal_entry(create_default_system(type, kind), 20, 2);
        set_symmetric_entry(isolate_diagonal_entry(s, 21, exact ? 2 : 2 + 0x1p-30), 20, 21, 2);
        check_system("equal rows, or rows that are equal in single precision", s,
                     kind == 'G' ? -3 : ANY_RESULT);
    }
    struct system s = create_default_system(type, kind);
    s.B[3] = NAN;
    check_system("a NaN on the right", s, -31);
    for (int subnormal = 0; subnormal < 2; subnormal++) {
        s = scale_system(create_default_system(type, kind), 0x1p900, 0, 0);
        for (int64_t i = 0; i < order; i++)
            s.B[i] = s.B[i] * 0x1p-900 * (subnormal ? 0x1p-160 : 0x1p-900);
        check_system("a solution that underflows", s, -31);
    }
}

static void test_placements(char type, char kind)
{
    static const char *const DEVICES[] = {"emu", "emu,emu,emu"};
    for (int i = 0; i < 6; i++) {
        set_setting("HYLA_DEVICES", DEVICES[i % 2]);
        set_setting("HYLA_PANEL", i % 4 < 2 ? "device" : "cpu");
        set_number("HYLA_EMU_SEED", 1 + i);
        memory = (enum hyla_memory)(i / 2);
        check_system("a placement", create_conditioned_system(type, kind, 1e5, order), REFINED);
        check_system("a placement", create_conditioned_system(type, kind, 1e16, order), IN_DOUBLE);
    }
    set_setting("HYLA_EMU_SEED", NULL);
    set_setting("HYLA_PANEL", NULL);
    memory = HYLA_MEMORY_HOST;

    set_setting("HYLA_DEVICES", "emu");
    const struct system s = create_default_system(type, kind);
    const int64_t cap = (int64_t)get_columns_bytes(&s, 14);
    set_number("HYLA_DEVICE_MEMORY", cap);
    hyla_release();
    check_system("a memory cap", s, REFINED);
    CHECK(hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) <= cap);
    set_setting("HYLA_DEVICE_MEMORY", NULL);

    on_devices = false;
    set_setting("HYLA_DEVICES", "none");
    check_system("the host", create_conditioned_system(type, kind, 1e5, order), REFINED);
    check_system("the host", create_conditioned_system(type, kind, 1e16, order), IN_DOUBLE);
    set_setting("HYLA_DEVICES", "emu");
    set_setting("HYLA_OFFLOAD", "auto");
    check_system("a system too small to gain", create_default_system(type, kind), -1);
    set_setting("HYLA_OFFLOAD", "always");
    on_devices = true;
}

/* A is uploaded once for all the refinement iterations. */
static void test_traffic(void)
{
    const struct system s = create_default_system('d', 'G');
    const int64_t up = get_uploaded_bytes(), down = get_downloaded_bytes();
    const struct operands x = solve_system(&s, true);
    const int64_t vectors = (int64_t)get_columns_bytes(&s, 10 + 2 * NRHS * (x.iter + 2));
    CHECK(x.iter > 0);
    CHECK(get_uploaded_bytes() - up <= (int64_t)get_columns_bytes(&s, order) + vectors);
    CHECK(get_downloaded_bytes() - down <= vectors);
    free_operands(x);
    free_system(s);
}

/* Injects a device fault at every `stride`-th operation or allocation, until the call completes
   before the fault. */
static void test_faults(char kind, double cond, const char *devices, const char *fault, int stride)
{
    set_setting("HYLA_DEVICES", "none");
    const struct system s = create_conditioned_system('d', kind, cond, order);
    set_setting("HYLA_DEVICES", devices);
    on_devices = false;
    int fallback_count = 0;
    for (int number = 1, failed = true; failed; number += stride) {
        char setting[32];
        snprintf(setting, sizeof setting, "%s%d", fault, number);
        set_setting("HYLA_EMU_FAIL", setting);
        capture_stderr();
        const struct operands x = solve_system(&s, true);
        failed = *end_stderr_capture() != '\0';
        const bool expected = (failed && x.iter == -1) || (x.iter >= 0) == (cond < 1e8);
        if (!CHECK(x.info == 0 && expected && meets_criterion(&s, x.X)))
            fprintf(stderr, "  with HYLA_EMU_FAIL=%s: iter = %d\n", setting, x.iter);
        fallback_count += x.iter == -1;
        free_operands(x);
    }
    CHECK(fallback_count > 0 || *fault);
    set_setting("HYLA_EMU_FAIL", NULL);
    on_devices = true;
    free_system(s);
}

/* A recorded call is one step, and solves in double precision. */
static void test_recording(char type, char kind)
{
    const struct system s = create_default_system(type, kind);
    struct operands x = create_operands(&s);
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    CHECK_EQUAL(call_solver(&s, true, x.A, x.ipiv, x.B, x.X, &x.iter), 0);
    CHECK_EQUAL(x.iter, -1);
    CHECK_EQUAL(hyla_graph_steps(graph), 1);
    x.info = hyla_graph_close(graph);
    check_in_double(&s, x);
    free_operands(x);
    free_system(s);
}

static void test_in_place(double cond, bool refined)
{
    const struct system s = create_conditioned_system('d', 'G', cond, order);
    struct operands x = create_operands(&s);
    CHECK_EQUAL(call_solver(&s, true, x.A, x.ipiv, x.B, x.B, &x.iter), 0);
    CHECK(meets_criterion(&s, x.B) && (x.iter >= 0) == refined);
    free_operands(x);
    free_system(s);
}

static void test_arguments(void)
{
    double A[4] = {1, 4, 2, 4}, B[4] = {0}, X[4] = {0};
    int ipiv[2], iter = 7;
    CHECK_EQUAL(hgesv_mixed(-1, 1, A, 2, ipiv, B, 2, X, 2, &iter), -1);
    CHECK_EQUAL(iter, 0);
    CHECK_EQUAL(hgesv_mixed(2, -1, A, 2, ipiv, B, 2, X, 2, &iter), -2);
    CHECK_EQUAL(hgesv_mixed(2, 1, NULL, 2, ipiv, B, 2, X, 2, &iter), -3);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 1, ipiv, B, 2, X, 2, &iter), -4);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 2, NULL, B, 2, X, 2, &iter), -5);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 2, ipiv, NULL, 2, X, 2, &iter), -6);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 2, ipiv, B, 1, X, 2, &iter), -7);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 2, ipiv, B, 2, NULL, 2, &iter), -8);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 2, ipiv, B, 2, X, 1, &iter), -9);
    CHECK_EQUAL(hgesv_mixed(1, 2, A, 2, ipiv, B, 2, B, 1, &iter), -9);
    CHECK_EQUAL(hgesv_mixed(2, 1, A, 2, ipiv, B, 2, X, 2, NULL), -10);
    CHECK_EQUAL(hposv_mixed('X', 2, 1, A, 2, B, 2, X, 2, &iter), -1);
    CHECK_EQUAL(hposv_mixed('L', 2, 1, A, 1, B, 2, X, 2, &iter), -5);
    CHECK_EQUAL(hposv_mixed('L', 2, 1, A, 2, B, 2, X, 1, &iter), -9);

    iter = 7;
    CHECK_EQUAL(hgesv_mixed(0, 1, NULL, 1, NULL, NULL, 1, NULL, 1, &iter), 0);
    CHECK_EQUAL(iter, 0);
    CHECK_EQUAL(hgesv_mixed(2, 0, A, 2, ipiv, NULL, 2, NULL, 2, &iter), 0);
    CHECK(iter == 0 && A[0] == 1 && A[1] == 4 && ipiv[1] == 2);
}

int main(int argc, char **argv)
{
    const bool numbers_only = argc > 1;
    if (numbers_only)
        order = strtoll(argv[1], NULL, 10);
    else
        keep_blas_serial();
    if (!CHECK(order >= 32))
        return check_status();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_REPRODUCIBLE", "1");
    set_setting("HYLA_NB", numbers_only ? NULL : "24");
    set_setting("HYLA_DEVICES", get_test_devices("emu"));
    static const char *const CASES[] = {"dG", "zL", "zG", "dU", "dL", "zU"};
    for (int i = 0; i < (SANITIZED ? 2 : numbers_only ? 6 : 4); i++) {
        test_conditions(CASES[i][0], CASES[i][1]);
        test_ranges(CASES[i][0], CASES[i][1]);
        test_failures(CASES[i][0], CASES[i][1]);
        test_recording(CASES[i][0], CASES[i][1]);
    }
    if (numbers_only)
        return check_status();
    test_arguments();
    test_traffic();
    test_in_place(10, true);
    test_in_place(1e16, false);
    for (int i = 0; i < (SANITIZED ? 2 : 4); i++)
        test_placements(CASES[i][0], CASES[i][1]);
    test_faults('G', 100, "emu", "", SANITIZED ? 13 : 1);
    test_faults('L', 100, "emu,emu", "", SANITIZED ? 29 : 1);
    test_faults('G', 1e14, "emu,emu", "", SANITIZED ? 97 : 5);
    test_faults('G', 100, "emu", "alloc:", SANITIZED ? 3 : 1);
    return check_status();
}
