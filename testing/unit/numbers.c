/* Small inputs on which other BLAS and LAPACK libraries have failed. Each runs offloaded, in every
   type, with CPU and device panels, both standalone and embedded in an identity matrix where it
   crosses a block boundary. HYLA_DEVICES selects the devices; the default is one emu device, then
   three. */
#include "testing/unit/check.h"

#include <complex.h>
#include <float.h>
#include <hyla.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define SENTINEL (-777.0)
enum { PADDING = 2, LARGEST_ORDER = 137 };

/* `before` and `after` are the orders of the identities on either side of the small matrix. */
static const struct layout {
    const char *nb;
    int before, after;
} LAYOUTS[] = {{"1", 0, 0}, {"2", 0, 0}, {"4", 3, 4}, {"2", 3, 1}, {"32", 31, 9}};

static char type;
static struct layout layout;

#define TYPED(name, ...)                                                                           \
    (type == 's'   ? hs##name(__VA_ARGS__)                                                         \
     : type == 'd' ? hd##name(__VA_ARGS__)                                                         \
     : type == 'c' ? hc##name(__VA_ARGS__)                                                         \
                   : hz##name(__VA_ARGS__))

/* Evaluates to the routine's info, and checks that the call ran on the devices without a
   recovery. */
#define OFFLOADED(name, ...) (record_counts(), check_offloaded(TYPED(name, __VA_ARGS__), __LINE__))

static int64_t offloads_before, recoveries_before;

static void record_counts(void)
{
    offloads_before = hyla_count(HYLA_COUNT_OFFLOADED);
    recoveries_before = hyla_count(HYLA_COUNT_RECOVERIES);
}

static int check_offloaded(int info, int line)
{
    check_true(hyla_count(HYLA_COUNT_OFFLOADED) > offloads_before, "offloaded", __FILE__, line);
    check_true(hyla_count(HYLA_COUNT_RECOVERIES) == recoveries_before, "no recovery", __FILE__,
               line);
    return info;
}

static bool is_single(void)
{
    return type == 's' || type == 'c';
}

static double get_subnormal(void)
{
    return is_single() ? 0x1p-134 : 0x1p-1030;
}

/* A matrix of the current `type`, with sentinels between its last row and its leading dimension. */
struct matrix {
    int m, n, ld;
    void *a;
};

static void set_entry(struct matrix A, int i, int j, double value)
{
    int index = i + j * A.ld;
    if (type == 's')
        ((float *)A.a)[index] = (float)value;
    else if (type == 'd')
        ((double *)A.a)[index] = value;
    else if (type == 'c')
        ((float complex *)A.a)[index] = (float)value;
    else
        ((double complex *)A.a)[index] = value;
}

static double complex get_entry(struct matrix A, int i, int j)
{
    int index = i + j * A.ld;
    return type == 's'   ? ((float *)A.a)[index]
           : type == 'd' ? ((double *)A.a)[index]
           : type == 'c' ? ((float complex *)A.a)[index]
                         : ((double complex *)A.a)[index];
}

/* The eight buffers are enough for any one case, and are reused in round-robin order. */
static struct matrix create_diagonal_matrix(int m, int n, double diagonal)
{
    static void *storage[8];
    static size_t next;
    void **memory = &storage[next++ % LENGTH(storage)];
    free(*memory);
    *memory = malloc(sizeof(double complex) * (m + PADDING) * n);
    if (!*memory)
        abort();
    struct matrix A = {m, n, m + PADDING, *memory};
    for (int j = 0; j < n; j++)
        for (int i = 0; i < A.ld; i++)
            set_entry(A, i, j, i >= m ? SENTINEL : i == j ? diagonal : 0);
    return A;
}

#define ROWS(...) ((const double[]){__VA_ARGS__})

/* Returns an m x n matrix, given by rows, between the layout's identities. */
static struct matrix create_embedded_matrix(int m, int n, const double *rows)
{
    int first = layout.before, identity_order = layout.before + layout.after;
    struct matrix A = create_diagonal_matrix(m + identity_order, n + identity_order, 0);
    for (int i = 0; i < identity_order; i++)
        set_entry(A, i < first ? i : i + m, i < first ? i : i + n, 1);
    for (int i = 0; i < m; i++)
        for (int j = 0; j < n; j++)
            set_entry(A, first + i, first + j, rows[i * n + j]);
    return A;
}

/* Returns a right-hand side for an embedded matrix, with ones in the rows of the identities. */
static struct matrix create_right_hand_side(int m, const double *rows)
{
    struct matrix b = create_diagonal_matrix(layout.before + m + layout.after, 1, 0);
    for (int i = 0, inner = -layout.before; i < b.m; i++, inner++)
        set_entry(b, i, 0, inner >= 0 && inner < m ? rows[inner] : 1);
    return b;
}

/* Compares exactly, including the sentinels. */
static bool are_matrices_equal(struct matrix A, struct matrix B)
{
    for (int j = 0; j < A.n; j++)
        for (int i = 0; i < A.ld; i++)
            if (get_entry(A, i, j) != get_entry(B, i, j)) {
                fprintf(stderr, "(%d,%d) is %g%+gi, not %g\n", i + 1, j + 1,
                        creal(get_entry(A, i, j)), cimag(get_entry(A, i, j)),
                        creal(get_entry(B, i, j)));
                return false;
            }
    return true;
}

static bool is_close(double complex actual, double expected)
{
    return cabs(actual / expected - 1) <= 4 * (is_single() ? FLT_EPSILON : DBL_EPSILON);
}

/* Returns whether the embedded matrix has the pivots `expected`, and the identities' rows are not
   interchanged. */
static bool has_pivots(const int *ipiv, int count, const int *expected)
{
    int first = layout.before;
    bool is_correct = true;
    for (int i = 0; i < count; i++)
        is_correct = is_correct && ipiv[first + i] == first + expected[i];
    for (int i = 0; i < first + count + layout.after; i++)
        is_correct = is_correct && (ipiv[i] == i + 1 || (i >= first && i < first + count));
    return is_correct;
}

static void test_nan_in_cholesky(void)
{
    const double *inputs[] = {ROWS(4, 0, 0, NAN), ROWS(4, NAN, NAN, 4)};
    for (size_t i = 0; i < LENGTH(inputs); i++)
        for (const char *uplo = "LU"; *uplo; uplo++) {
            struct matrix A = create_embedded_matrix(2, 2, inputs[i]);
            CHECK_EQUAL(OFFLOADED(potrf, *uplo, A.n, A.a, A.ld), layout.before + 2);
        }
}

static struct matrix create_modified_identity(double value)
{
    struct matrix A = create_diagonal_matrix(LARGEST_ORDER, LARGEST_ORDER, 1);
    set_entry(A, 69, 69, value);
    set_entry(A, 99, 99, value);
    return A;
}

static void test_info_across_blocks(void)
{
    if (strcmp(layout.nb, "32") != 0)
        return;
    int ipiv[LARGEST_ORDER];
    struct matrix L = create_modified_identity(-1), U = create_modified_identity(-1),
                  A = create_modified_identity(0);
    CHECK_EQUAL(OFFLOADED(potrf, 'L', L.n, L.a, L.ld), 70);
    CHECK_EQUAL(OFFLOADED(potrf, 'U', U.n, U.a, U.ld), 70);
    CHECK_EQUAL(OFFLOADED(getrf, A.m, A.n, A.a, A.ld, ipiv), 70);
    CHECK(are_matrices_equal(A, create_modified_identity(0)));
}

static void test_zero_pivot(void)
{
    int ipiv[LARGEST_ORDER] = {0};
    struct matrix A = create_embedded_matrix(3, 3, ROWS(0, 1, 1, 0, 2, 1, 0, 4, 4));
    CHECK_EQUAL(OFFLOADED(getrf, A.m, A.n, A.a, A.ld, ipiv), layout.before + 1);
    CHECK(has_pivots(ipiv, 3, (int[]){1, 3, 3}));
    CHECK(are_matrices_equal(A, create_embedded_matrix(3, 3, ROWS(0, 1, 1, 0, 4, 4, 0, 0.5, -1))));
}

static void test_singular_solve(void)
{
    int ipiv[LARGEST_ORDER] = {0};
    struct matrix A = create_embedded_matrix(2, 2, ROWS(1, 2, 2, 4)),
                  b = create_right_hand_side(2, ROWS(5, 7));
    CHECK_EQUAL(OFFLOADED(gesv, A.n, 1, A.a, A.ld, ipiv, b.a, b.ld), layout.before + 2);
    CHECK(are_matrices_equal(b, create_right_hand_side(2, ROWS(5, 7))));
    CHECK(are_matrices_equal(A, create_embedded_matrix(2, 2, ROWS(2, 4, 0.5, 0))));
    CHECK(has_pivots(ipiv, 2, (int[]){2, 2}));
}

static void test_subnormal_pivot(void)
{
    int ipiv[LARGEST_ORDER] = {0};
    double s = get_subnormal();
    struct matrix A = create_embedded_matrix(2, 2, ROWS(s, 1, s / 2, 1));
    CHECK_EQUAL(OFFLOADED(getrf, A.m, A.n, A.a, A.ld, ipiv), 0);
    CHECK(are_matrices_equal(A, create_embedded_matrix(2, 2, ROWS(s, 1, 0.5, 0.5))));
    CHECK(has_pivots(ipiv, 2, (int[]){1, 2}));
}

static void test_pivots_of_nan_matrix(void)
{
    int ipiv[LARGEST_ORDER] = {0};
    double rows[8 * 8];
    for (size_t i = 0; i < LENGTH(rows); i++)
        rows[i] = NAN;
    struct matrix A = create_embedded_matrix(8, 8, rows);
    CHECK(OFFLOADED(getrf, A.m, A.n, A.a, A.ld, ipiv) >= 0);
    for (int i = 0; i < A.n; i++)
        CHECK(i < ipiv[i] && ipiv[i] <= A.n);
}

static struct matrix create_nan_matrix(int order)
{
    struct matrix C = create_diagonal_matrix(order, order, 0);
    for (int j = 0; j < order; j++)
        for (int i = 0; i < order; i++)
            set_entry(C, i, j, NAN);
    return C;
}

static void test_beta_zero(void)
{
    struct matrix A = create_embedded_matrix(2, 2, ROWS(1, 2, 3, 4)),
                  B = create_diagonal_matrix(A.n, A.n, 1);
    struct matrix C = create_nan_matrix(A.n);
    CHECK_EQUAL(OFFLOADED(gemm, 'N', 'N', A.n, A.n, A.n, 1, A.a, A.ld, B.a, B.ld, 0, C.a, C.ld), 0);
    CHECK(are_matrices_equal(C, create_embedded_matrix(2, 2, ROWS(1, 2, 3, 4))));
}

static void test_unreferenced_triangle(void)
{
    struct matrix U = create_embedded_matrix(2, 2, ROWS(4, 2, SENTINEL, 5)),
                  L = create_embedded_matrix(2, 2, ROWS(4, SENTINEL, 2, 5));
    CHECK_EQUAL(OFFLOADED(potrf, 'U', U.n, U.a, U.ld), 0);
    CHECK(are_matrices_equal(U, create_embedded_matrix(2, 2, ROWS(2, 1, SENTINEL, 2))));
    CHECK_EQUAL(OFFLOADED(potrf, 'L', L.n, L.a, L.ld), 0);
    CHECK(are_matrices_equal(L, create_embedded_matrix(2, 2, ROWS(2, SENTINEL, 1, 2))));
}

static void test_no_right_hand_side(void)
{
    int ipiv[LARGEST_ORDER] = {0};
    struct matrix A = create_embedded_matrix(2, 2, ROWS(1, 2, 4, 4)),
                  S = create_embedded_matrix(2, 2, ROWS(4, 2, 2, 5));
    CHECK_EQUAL(OFFLOADED(gesv, A.n, 0, A.a, A.ld, ipiv, NULL, A.ld), 0);
    CHECK(has_pivots(ipiv, 2, (int[]){2, 2}));
    CHECK(are_matrices_equal(A, create_embedded_matrix(2, 2, ROWS(4, 4, 0.25, 1))));
    CHECK_EQUAL(OFFLOADED(posv, 'L', S.n, 0, S.a, S.ld, NULL, S.ld), 0);
    CHECK(are_matrices_equal(S, create_embedded_matrix(2, 2, ROWS(2, 2, 1, 2))));
}

static void test_scaling_in_qr(void)
{
    const double extreme = is_single() ? 1e30 : 1e200, scales[] = {1, extreme, 1 / extreme};
    for (size_t i = 0; i < LENGTH(scales); i++) {
        double t = scales[i];
        struct matrix A = create_embedded_matrix(2, 1, ROWS(3 * t, 4 * t)),
                      tau = create_diagonal_matrix(A.n, 1, 0);
        int k = layout.before;
        CHECK_EQUAL(OFFLOADED(geqrf, A.m, A.n, A.a, A.ld, tau.a), 0);
        CHECK(is_close(get_entry(A, k, k), -5 * t));
        CHECK(is_close(get_entry(A, k + 1, k), 0.5));
        CHECK(is_close(get_entry(tau, k, 0), 1.6));
    }
}

/* The reciprocal of a subnormal overflows. */
static void test_subnormal_triangular_solve(void)
{
    double s = get_subnormal();
    for (const char *uplo = "LU"; *uplo; uplo++)
        for (const char *trans = "NC"; *trans; trans++) {
            struct matrix A = create_embedded_matrix(1, 1, ROWS(s)),
                          b = create_right_hand_side(1, ROWS(s)),
                          B = create_embedded_matrix(1, 1, ROWS(s));
            CHECK_EQUAL(OFFLOADED(trsm, 'L', *uplo, *trans, 'N', A.n, 1, 1, A.a, A.ld, b.a, b.ld),
                        0);
            CHECK(are_matrices_equal(b, create_right_hand_side(1, ROWS(1))));
            CHECK_EQUAL(OFFLOADED(trsm, 'R', *uplo, *trans, 'N', A.n, A.n, 1, A.a, A.ld, B.a, B.ld),
                        0);
            CHECK(are_matrices_equal(B, create_embedded_matrix(1, 1, ROWS(1))));
        }
}

static void test_unit_diagonal_is_not_read(void)
{
    struct matrix A = create_embedded_matrix(2, 2, ROWS(NAN, NAN, 2, NAN)),
                  b = create_right_hand_side(2, ROWS(1, 5));
    CHECK_EQUAL(OFFLOADED(trsm, 'L', 'L', 'N', 'U', A.n, 1, 1, A.a, A.ld, b.a, b.ld), 0);
    CHECK(are_matrices_equal(b, create_right_hand_side(2, ROWS(1, 3))));
    CHECK_EQUAL(OFFLOADED(trmm, 'L', 'L', 'N', 'U', A.n, 1, 1, A.a, A.ld, b.a, b.ld), 0);
    CHECK(are_matrices_equal(b, create_right_hand_side(2, ROWS(1, 5))));
}

/* Only the Fortran entry points have a workspace. */
typedef void fortran_gels(const char *trans, const int *m, const int *n, const int *nrhs, void *a,
                          const int *lda, void *b, const int *ldb, void *work, const int *lwork,
                          int *info);
fortran_gels hsgels_, hdgels_, hcgels_, hzgels_;

/* A square gels needs 2n elements. That size is not representable as a float for the first order,
   or as an int for the second. */
static void test_workspace_query(void)
{
    fortran_gels *const gels[] = {hsgels_, hdgels_, hcgels_, hzgels_};
    const int orders[] = {(1 << 24) + 1, (1 << 30) + 1}, one = 1, query = -1;
    for (size_t t = 0; t < LENGTH(gels); t++)
        for (const int *n = orders; n < orders + LENGTH(orders); n++) {
            type = "sdcz"[t];
            struct matrix work = create_diagonal_matrix(1, 1, 0);
            int info = 1;
            gels[t]("N", n, n, &one, NULL, n, NULL, n, work.a, &query, &info);
            CHECK_EQUAL(info, 0);
            CHECK(creal(get_entry(work, 0, 0)) >= 2.0 * *n);
        }
}

static void (*const CASES[])(void) = {test_nan_in_cholesky,
                                      test_info_across_blocks,
                                      test_zero_pivot,
                                      test_singular_solve,
                                      test_subnormal_pivot,
                                      test_pivots_of_nan_matrix,
                                      test_beta_zero,
                                      test_unreferenced_triangle,
                                      test_no_right_hand_side,
                                      test_scaling_in_qr,
                                      test_subnormal_triangular_solve,
                                      test_unit_diagonal_is_not_read};

static void run_cases(const char *devices, const char *panel)
{
    CHECK_EQUAL(hyla_set("HYLA_PANEL", panel), 0);
    for (size_t l = 0; l < LENGTH(LAYOUTS); l++) {
        layout = LAYOUTS[l];
        CHECK_EQUAL(hyla_set("HYLA_NB", layout.nb), 0);
        for (const char *type_code = "sdcz"; *type_code; type_code++) {
            long failed = checks_failed;
            type = *type_code;
            for (size_t c = 0; c < LENGTH(CASES); c++)
                CASES[c]();
            if (checks_failed > failed)
                fprintf(stderr, "  those had type %c, devices %s, panel %s, nb %s, offset %d\n",
                        type, devices, panel, layout.nb, layout.before);
        }
    }
}

static void run_on_devices(const char *devices)
{
    if (!CHECK_EQUAL(hyla_set("HYLA_DEVICES", devices), 0) || !CHECK(hyla_start() > 0))
        return;
    int64_t cpu_panels = hyla_count(HYLA_COUNT_CPU_PANELS);
    run_cases(devices, "device");
    CHECK_EQUAL(hyla_count(HYLA_COUNT_CPU_PANELS), cpu_panels);
    run_cases(devices, "cpu");
    CHECK(hyla_count(HYLA_COUNT_CPU_PANELS) > cpu_panels);
}

int main(void)
{
    const char *devices = getenv("HYLA_DEVICES");
    CHECK_EQUAL(hyla_set("HYLA_OFFLOAD", "always"), 0);
    test_workspace_query();
    if (devices) {
        run_on_devices(devices);
    } else {
        run_on_devices("emu");
        run_on_devices("emu,emu,emu");
    }
    return check_status();
}
