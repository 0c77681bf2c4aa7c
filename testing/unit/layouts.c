/* The steps that copy between layouts and find determinants, and dry runs. */
#include "testing/unit/runtime.h"

#include <complex.h>

enum { M = 13, N = 9, CAPACITY = 2000 };

static double complex source[CAPACITY], target[CAPACITY];

static double complex *get_strided_entry(struct hyla_strided x, int64_t i, int64_t j)
{
    return (double complex *)x.a + i * x.row_step + j * x.column_step;
}

static void check_copy(char part, struct hyla_strided from, struct hyla_strided to)
{
    for (int i = 0; i < CAPACITY; i++) {
        source[i] = i + I * (i + 1);
        target[i] = -1;
    }
    const int64_t before = get_downloaded_bytes();
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    CHECK_EQUAL(hyla_graph_copy(graph, part, from, to), 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK_EQUAL(get_downloaded_bytes() - before, hyla_start() > 0 ? to.m * to.n * 16 : 0);
    int64_t mismatch_count = 0;
    for (int64_t j = 0; j < to.n; j++) {
        for (int64_t i = 0; i < to.m; i++) {
            const bool copied =
                i < from.m && j < from.n && (part == 'L' ? i >= j : part != 'u' || i <= j);
            mismatch_count +=
                *get_strided_entry(to, i, j) != (copied ? *get_strided_entry(from, i, j) : 0);
            *get_strided_entry(to, i, j) = -1;
        }
    }
    for (int i = 0; i < CAPACITY; i++)
        mismatch_count += target[i] != -1 || source[i] != i + I * (i + 1);
    CHECK_EQUAL(mismatch_count, 0);
}

static void test_copies(void)
{
    static const int64_t FROM[][2] = {{1, M + 2}, {N, 1}, {3, 50}, {-1, M},
                                      {40, -2},   {0, 1}, {1, 1}};
    static const int64_t SIZES[][2] = {{M, N}, {M - 5, N - 6}, {1, N}, {0, N}};
    for (int f = 0; f < LENGTH(FROM); f++) {
        for (int s = 0; s < LENGTH(SIZES); s++) {
            const struct hyla_strided from = {
                'z', SIZES[s][0], SIZES[s][1], source + CAPACITY / 2, FROM[f][0], FROM[f][1]};
            for (const char *part = "ALu"; *part; part++) {
                check_copy(*part, from, (struct hyla_strided){'z', M, N, target, 1, M + 1});
                check_copy(*part, from, (struct hyla_strided){'z', M, N, target, N + 3, 1});
            }
        }
    }
}

static void test_illegal_arguments(void)
{
    const struct hyla_strided x = {'z', 4, 4, source, 1, 4}, y = {'z', 4, 4, target, 4, 1};
    const struct hyla_strided from[] = {{'x', 4, 4, source, 1, 4},
                                        {'i', 4, 4, source, 1, 4},
                                        {'z', -1, 4, source, 1, 4},
                                        {'z', -1, 0, source, 1, 4},
                                        {'z', 4, 4, NULL, 1, 4},
                                        {'z', 4, 4, source, INT64_MAX, 4},
                                        {'z', 4, 4, source, 2, INT64_MIN / 4}};
    const struct hyla_strided to[] = {{'z', 3, 4, target, 1, 4},
                                      {'z', 4, 4, target, 2, 8},
                                      {'z', 4, 4, target, 1, 3},
                                      {'z', 4, 4, source + 5, 1, 4},
                                      {'z', 4, 4, NULL, 1, 4}};
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    CHECK_EQUAL(hyla_graph_copy(NULL, 'A', x, y), -1);
    CHECK_EQUAL(hyla_graph_copy(graph, 'D', x, y), -2);
    for (int i = 0; i < LENGTH(from); i++)
        CHECK_EQUAL(hyla_graph_copy(graph, 'A', from[i], y), -3);
    for (int i = 0; i < LENGTH(to); i++)
        CHECK_EQUAL(hyla_graph_copy(graph, 'A', x, to[i]), -4);
    CHECK_EQUAL(hyla_graph_copy(graph, 'A', x, (struct hyla_strided){'d', 4, 4, target, 1, 4}), -3);
    double result[3];
    const struct hyla_matrix square = {'z', 4, 4, source, 4};
    CHECK_EQUAL(
        hyla_graph_determinant(graph, get_submatrix(square, 0, 0, 4, 3), (int[4]){0}, result), -2);
    CHECK_EQUAL(hyla_graph_determinant(graph, square, NULL, result), -3);
    CHECK_EQUAL(hyla_graph_determinant(graph, square, (int[4]){0}, NULL), -4);
    CHECK_EQUAL(hyla_graph_steps(graph), 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
}

/* The manual's example, from floats: [0 2; 4 1] x = [2; 5], with the determinant -8. */
static void test_row_major_solve(void)
{
    const float a[] = {0, 2, 4, 1};
    double lu[4] = {0}, b[] = {2, 5}, determinant[3];
    int ipiv[2];
    const struct hyla_matrix factors = {'d', 2, 2, lu, 2};
    hyla_graph *graph = require_nonnull(hyla_graph_open());
    hyla_graph_record(graph);
    CHECK_EQUAL(hyla_graph_copy(graph, 'A', (struct hyla_strided){'s', 2, 2, (void *)a, 2, 1},
                                (struct hyla_strided){'d', 2, 2, lu, 1, 2}),
                0);
    CHECK_EQUAL(hgesv(2, 1, lu, 2, ipiv, b, 2), 0);
    CHECK_EQUAL(hyla_graph_determinant(graph, factors, ipiv, determinant), 0);
    CHECK_EQUAL(hyla_graph_discard(graph, factors), 0);
    CHECK_EQUAL(hyla_graph_close(graph), 0);
    CHECK(b[0] == 1 && b[1] == 1);
    CHECK(fabs(determinant[0] - log(8)) < 1e-15 && determinant[1] == -1 && determinant[2] == 0);
    CHECK(has_entries(factors, 0, 0) == (hyla_start() > 0));
}

static void test_dry_run(void)
{
    double a = 4;
    const int64_t calls = hyla_count(HYLA_COUNT_CALLS);
    CHECK_EQUAL(hyla_dry_run(1), 0);
    CHECK_EQUAL(hpotrf('L', 5000, &a, 5000), hyla_start() > 0);
    CHECK_EQUAL(hpotrf('L', 5000, &a, 1), -4);
    CHECK_EQUAL(hyla_dry_run(0), 1);
    CHECK(a == 4 && hyla_count(HYLA_COUNT_CALLS) == calls);
    CHECK(hpotrf('L', 1, &a, 1) == 0 && a == 2);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "4");
    for (int on_devices = 0; on_devices < 2; on_devices++) {
        set_setting("HYLA_DEVICES", on_devices ? get_test_devices("emu,emu") : "none");
        test_copies();
        test_illegal_arguments();
        test_row_major_solve();
        test_dry_run();
    }
    return check_status();
}
