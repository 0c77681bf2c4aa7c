/* KERNEL_LASYF. */
#include "kernels/bunch_kaufman.h"
#include "testing/kernels/fixture.h"

#include <math.h>
#include <stdlib.h>

enum matrix_kind { DENSE, NO_DIAGONAL, ZERO_COLUMN, MATRIX_KINDS };

/* Rows and columns are counted in the order of elimination. */
struct panel {
    struct block A, pivots;
    bool hermitian, forward;
};

static int64_t get_storage_index(const struct panel *x, int64_t i)
{
    return x->forward ? i : x->A.rows - 1 - i;
}

static dcomplex mirror_value(const struct panel *x, dcomplex value)
{
    return x->hermitian ? conj(value) : value;
}

static dcomplex get_symmetric_entry(const struct panel *x, struct block A, int64_t i, int64_t j)
{
    const dcomplex value =
        get_entry(A, get_storage_index(x, max64(i, j)), get_storage_index(x, min64(i, j)));
    return i == j && x->hermitian ? creal(value) : i >= j ? value : mirror_value(x, value);
}

static int *get_pivot_field(const struct panel *x, int64_t k, int field)
{
    return get_element_address(x->pivots, k, field);
}

/* y = L D L^H y for the submatrix from column k on. The panel has not applied its update to the
   trailing matrix, so this function subtracts it. */
static void multiply_by_factors(const struct panel *x, const struct indefinite_panel *update,
                                int64_t k, dcomplex *y)
{
    const int64_t n = x->A.rows;
    if (k >= min64(update->width, n)) {
        dcomplex *sums = calloc_or_exit(n + 1, sizeof *sums);
        for (int64_t i = k; i < n; i++) {
            sums[i] = 0;
            for (int64_t j = k; j < n; j++)
                sums[i] += get_symmetric_entry(x, x->A, i, j) * y[j];
        }
        for (int64_t p = 0; p < update->depth; p++) {
            dcomplex weight = 0;
            for (int64_t j = k; j < n; j++)
                weight += mirror_value(x, get_entry(update->W, get_storage_index(x, j), p)) * y[j];
            for (int64_t i = k; i < n; i++)
                sums[i] -= get_entry(update->L, get_storage_index(x, i), p) * weight;
        }
        for (int64_t i = k; i < n; i++)
            y[i] = sums[i];
        free(sums);
        return;
    }
    const int64_t last = k + (*get_pivot_field(x, k, PIVOT) < 0),
                  other = abs(*get_pivot_field(x, k, PIVOT)) - 1;
    if (!expect_true(other >= last && other < n, "pivot %ld is illegal", (long)k))
        return;
    dcomplex saved = y[last], sums[2] = {0, 0};
    y[last] = y[other], y[other] = saved;
    for (int64_t j = k; j <= last; j++)
        for (int64_t i = last + 1; i < n; i++)
            y[j] += get_symmetric_entry(x, x->A, j, i) * y[i];
    for (int64_t i = k; i <= last; i++)
        for (int64_t j = k; j <= last; j++)
            sums[i - k] += get_symmetric_entry(x, x->A, i, j) * y[j];
    multiply_by_factors(x, update, last + 1, y);
    for (int64_t j = k; j <= last; j++) {
        y[j] = sums[j - k];
        for (int64_t i = last + 1; i < n; i++)
            y[i] += get_symmetric_entry(x, x->A, i, j) * y[j];
    }
    saved = y[last], y[last] = y[other], y[other] = saved;
}

static void check_panel(enum type type, int64_t n, int64_t width, char uplo, bool hermitian,
                        enum matrix_kind kind)
{
    begin_case(type, "order %ld, width %ld, uplo %c, hermitian %d, kind %d", (long)n, (long)width,
               uplo, hermitian, kind);
    const struct panel x = {create_block(type, n, n),
                            create_block(TYPE_INT, min64(width + 1, n), PIVOT_FIELDS), hermitian,
                            uplo == 'L'};
    const struct block factors = create_block(type, n, count_lasyf_columns(width));
    const struct indefinite_panel update = make_indefinite_panel(factors);
    fill_random(x.A, make_triangle_band(uplo, 'N'), 1);
    for (int64_t i = 0; i < n && kind != DENSE; i++)
        set_entry(x.A, i, kind == NO_DIAGONAL ? i : get_storage_index(&x, 0), 0);
    for (int64_t k = 0; k < x.pivots.rows; k++)
        *get_pivot_field(&x, k, PIVOT) = *get_pivot_field(&x, k, IS_REGULAR) = 0;
    run_kernel_in_band(
        KERNEL_LASYF,
        (struct arguments){
            .uplo = uplo, .hermitian = hermitian, .a = x.pivots, .b = factors, .c = x.A},
        make_triangle_band(uplo, 'N'));

    dcomplex *probe = calloc_or_exit(2 * n, sizeof *probe), *y = probe + n;
    for (int64_t i = 0; i < n; i++)
        probe[i] = y[i] = next_random_value(type);
    multiply_by_factors(&x, &update, 0, y);
    long mismatches = 0;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < n; j++)
            y[i] -= get_symmetric_entry(&x, get_snapshot(x.A), i, j) * probe[j];
        mismatches +=
            !(cabs(y[i]) <= 30 * (double)n * sqrt((double)width) * get_unit_roundoff(type));
    }
    expect_true(mismatches == 0, "%ld rows are wrong", mismatches);
    expect_true(*get_pivot_field(&x, 0, IS_REGULAR) ==
                    !(kind == ZERO_COLUMN || (kind == NO_DIAGONAL && n == 1)),
                "the first column is misjudged");
    free(probe);
}

void test_lasyf(enum kernel kernel, enum type type)
{
    (void)kernel;
    static const int64_t shapes[][2] = {
        {1, 1}, {2, 1}, {3, 5}, {9, 3}, {40, 40}, {70, 7}, {200, MAX_INDEFINITE_PANEL_WIDTH}};
    for (int s = 0; s < COUNT(shapes); s++)
        for (int variant = 0; variant < (is_complex(type) ? 4 : 2); variant++)
            for (enum matrix_kind kind = DENSE; kind < MATRIX_KINDS; kind++)
                check_panel(type, shapes[s][0], shapes[s][1], "LU"[variant % 2], variant >= 2,
                            kind);
    if (has_large_cases)
        check_panel(type, 1500, 64, 'U', is_complex(type), DENSE);
}
