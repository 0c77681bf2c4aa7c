/* Tests the algorithms that read intermediate results: gels and the condition estimators. They must
   recover from a device loss at any operation, upload the factors once, and handle Inf and NaN. */
#include "testing/common/random.h"
#include "testing/unit/runtime.h"

enum { N = 40, TALL = 56, ESTIMATORS = 3, GELS = ESTIMATORS };

/* Returns well-conditioned triangular factors. The norm of the upper one is about `scale`. */
static struct hyla_matrix create_factors(double scale)
{
    const struct hyla_matrix A = create_filled_matrix(TALL, N, 0, 0);
    for (int64_t j = 0; j < N; j++)
        for (int64_t i = 0; i < TALL; i++)
            *get_entry_pointer(A, i, j) =
                (get_random_real(1, i + j * TALL) / 4 + (i == j)) * (i <= j ? scale : 1);
    return A;
}

/* `routine_index` selects gecon, pocon or trcon. The last two use the upper triangle. */
static int estimate_rcond(int routine_index, struct hyla_matrix A, double anorm, double *rcond)
{
    *rcond = -1;
    return routine_index == 0   ? hdgecon('1', N, A.a, A.lda, anorm, rcond)
           : routine_index == 1 ? hdpocon('U', N, A.a, A.lda, anorm, rcond)
                                : hdtrcon('I', 'U', 'N', N, A.a, A.lda, rcond);
}

/* Returns a condition estimate, or the solution of gels for a matrix whose entries are so small
   that it must be scaled. */
static struct hyla_matrix compute_result(int routine_index)
{
    const struct hyla_matrix A = create_factors(1), X = create_filled_matrix(TALL, 1, 1, 2);
    for (int64_t i = 0; i < A.m * A.n && routine_index == GELS; i++)
        *get_entry_pointer(A, i, 0) *= 0x1p-1000;
    CHECK_EQUAL(routine_index == GELS ? hdgels('N', TALL, N, 1, A.a, TALL, X.a, TALL)
                                      : estimate_rcond(routine_index, A, 1, X.a),
                0);
    for (int64_t i = 0; i < N && routine_index == GELS; i++)
        *get_entry_pointer(X, i, 0) *= 0x1p-1000;
    hyla_free(A.a);
    return X;
}

static void test_losses(int routine_index, const char *devices)
{
    set_setting("HYLA_DEVICES", "none");
    const struct hyla_matrix expected = compute_result(routine_index);
    set_setting("HYLA_DEVICES", devices);
    int losses = 0;
    for (int operation = 1, lost = true; lost; operation += SANITIZED ? 7 : 1) {
        set_number("HYLA_EMU_FAIL", operation);
        const int64_t recoveries = hyla_count(HYLA_COUNT_RECOVERIES);
        capture_stderr();
        const struct hyla_matrix actual = compute_result(routine_index);
        lost = *end_stderr_capture() != '\0';
        losses += hyla_count(HYLA_COUNT_RECOVERIES) > recoveries;
        if (!CHECK(are_matrices_close(actual, expected)))
            fprintf(stderr, "  routine %d on %s, with HYLA_EMU_FAIL=%d\n", routine_index, devices,
                    operation);
        hyla_free(actual.a);
    }
    CHECK(losses > 0);
    set_setting("HYLA_EMU_FAIL", NULL);
    hyla_free(expected.a);
}

/* The factors are uploaded once for all the solves, and a matrix that is only scanned is not
   uploaded. */
static void test_traffic(void)
{
    enum { ORDER = 200, MAX_SOLVES = 11 };
    const struct hyla_matrix A = create_filled_matrix(ORDER, ORDER, 0.01, 1);
    const int64_t vectors = MAX_SOLVES * (int64_t)sizeof(double[ORDER]);
    int64_t uploaded_before = get_uploaded_bytes();
    const int64_t downloaded_before = get_downloaded_bytes();
    double value;
    CHECK_EQUAL(hdgecon('I', ORDER, A.a, ORDER, 1, &value), 0);
    CHECK(get_uploaded_bytes() > uploaded_before &&
          get_uploaded_bytes() - uploaded_before <= (int64_t)get_matrix_bytes(A) + vectors);
    CHECK(get_downloaded_bytes() - downloaded_before <= vectors);
    uploaded_before = get_uploaded_bytes();
    CHECK_EQUAL(hdlange('M', ORDER, ORDER, A.a, ORDER, &value), 0);
    CHECK(value == 1 && get_uploaded_bytes() == uploaded_before);
    hyla_free(A.a);
}

/* The matrix has so many block columns that each task processes several. */
static void test_wide_matrix_norms(void)
{
    enum { COLUMNS = 5000 };
    const struct hyla_matrix A = create_filled_matrix(3, COLUMNS, -1, 1);
    *get_entry_pointer(A, 2, COLUMNS - 1) = 5;
    const double expected[] = {5, 7, COLUMNS + 4, sqrt(3 * COLUMNS + 24)};
    for (int i = 0; i < LENGTH(expected); i++) {
        double value = 0;
        CHECK_EQUAL(hdlange("M1IF"[i], A.m, A.n, A.a, A.lda, &value), 0);
        CHECK(fabs(value / expected[i] - 1) < 1e-13);
    }
    hyla_free(A.a);
}

static void test_extremes(int routine_index)
{
    struct hyla_matrix A = create_factors(1);
    double unscaled_rcond, rcond;
    CHECK(estimate_rcond(routine_index, A, 1, &unscaled_rcond) == 0 && unscaled_rcond > 0 &&
          unscaled_rcond < 1);
    CHECK(estimate_rcond(routine_index, A, 0, &rcond) == 0 &&
          rcond == (routine_index == 2 ? unscaled_rcond : 0));
    *get_entry_pointer(A, 7, 7) = 0;
    CHECK(estimate_rcond(routine_index, A, 1, &rcond) == 0 && rcond == 0);
    *get_entry_pointer(A, 7, 7) = 0x1p-1070;
    CHECK(estimate_rcond(routine_index, A, 1, &rcond) == 0 && rcond == 0);
    *get_entry_pointer(A, 7, 7) = 1;
    *get_entry_pointer(A, 3, 30) = NAN;
    CHECK(estimate_rcond(routine_index, A, 1, &rcond) == (routine_index == 0) && isnan(rcond));
    hyla_free(A.a);

    /* The norm of the inverse would overflow or underflow, though rcond does not. */
    for (int power = -1020; power <= 1020; power += 2040) {
        A = create_factors(ldexp(1, routine_index == 1 ? power / 2 : power));
        CHECK(estimate_rcond(routine_index, A, ldexp(1, power), &rcond) == 0 &&
              fabs(rcond / unscaled_rcond - 1) < 1e-9);
        hyla_free(A.a);
    }
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "16");
    for (int i = 0; i < 2 * ESTIMATORS; i++) {
        set_setting("HYLA_DEVICES", i < ESTIMATORS ? "none" : get_test_devices("emu"));
        test_extremes(i % ESTIMATORS);
    }
    test_traffic();
    test_wide_matrix_norms();
    for (int routine_index = 0; routine_index <= GELS; routine_index++) {
        test_losses(routine_index, "emu");
        test_losses(routine_index, "emu,emu");
    }
    return check_status();
}
