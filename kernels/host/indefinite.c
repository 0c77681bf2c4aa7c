/* KERNEL_LASYF. It is left-looking, since a pivot may come from any column. */
#include "kernels/bunch_kaufman.h"
#include "kernels/host/blas.h"
#include "kernels/host/number.h"

struct panel {
    struct block A, pivots;
    struct indefinite_panel factors;
    bool reversed, hermitian;
    int64_t n, first;
};

static int64_t get_storage_index(const struct panel *panel, int64_t i)
{
    return panel->reversed ? panel->n - 1 - i : i;
}

/* X is L, W or the candidates, and i is in elimination order. */
static number get_value(const struct panel *panel, struct block X, int64_t i, int64_t j)
{
    return get_number(X, get_storage_index(panel, i), j);
}

static void put_value(const struct panel *panel, struct block X, int64_t i, int64_t j, number value)
{
    put_number(X, get_storage_index(panel, i), j, value);
}

static number conjugate_if_hermitian(const struct panel *panel, number value)
{
    return panel->hermitian ? conj(value) : value;
}

/* Returns A(i, j), which may be in either triangle. */
static number get_entry(const struct panel *panel, int64_t i, int64_t j)
{
    return i >= j ? get_value(panel, panel->A, i, get_storage_index(panel, j))
                  : conjugate_if_hermitian(
                        panel, get_value(panel, panel->A, j, get_storage_index(panel, i)));
}

static void put_entry(const struct panel *panel, int64_t i, int64_t j, number value)
{
    put_value(panel, panel->A, max64(i, j), get_storage_index(panel, min64(i, j)),
              i >= j ? value : conjugate_if_hermitian(panel, value));
}

struct candidate {
    double diagonal, largest;
    int64_t row; /* of the entry `largest` */
};

/* Applies the pending updates to rows k .. n - 1 of `column`, and stores the result as candidate
   `candidate_index`. */
static struct candidate compute_candidate(const struct panel *panel, int64_t k, int64_t column,
                                          int candidate_index)
{
    const struct block C = panel->factors.candidates;
    const int64_t top = panel->reversed ? 0 : k, rows = panel->n - k;
    for (int64_t i = k; i < panel->n; i++)
        put_value(panel, C, i, candidate_index, get_entry(panel, i, column));
    union element storage[MAX_INDEFINITE_PANEL_WIDTH + 1];
    const struct block weights = make_block(C.type, storage, k, 1, k);
    for (int64_t p = 0; p < k; p++)
        put_number(weights, p, 0,
                   conjugate_if_hermitian(panel, get_value(panel, panel->factors.W, column, p)));
    if (k > 0)
        host_gemm('N', 'N', make_real_scalar(-1), get_sub_block(panel->factors.L, top, 0, rows, k),
                  weights, make_real_scalar(1), get_sub_block(C, top, candidate_index, rows, 1));
    if (panel->hermitian)
        put_value(panel, C, column, candidate_index,
                  creal(get_value(panel, C, column, candidate_index)));

    struct candidate found = {get_abs1(get_value(panel, C, column, candidate_index)), 0, column};
    for (int64_t i = k; i < panel->n; i++) {
        const double size = get_abs1(get_value(panel, C, i, candidate_index));
        if (i != column && isgreater(size, found.largest))
            found = (struct candidate){found.diagonal, size, i};
    }
    return found;
}

/* Moves row and column `last` to index `other`, whose previous values are in a candidate column. */
static void swap_symmetric(const struct panel *panel, int64_t k, int64_t last, int64_t other)
{
    const struct indefinite_panel *f = &panel->factors;
    for (int64_t i = last + 1; i < panel->n; i++)
        put_entry(panel, i, other, get_entry(panel, i == other ? last : i, last));
    for (int64_t p = 0; p < k; p++) {
        put_value(panel, f->L, other, p, get_value(panel, f->L, last, p));
        put_value(panel, f->W, other, p, get_value(panel, f->W, last, p));
    }
    for (int candidate_index = 0; candidate_index < 2; candidate_index++) {
        const number saved = get_value(panel, f->candidates, last, candidate_index);
        put_value(panel, f->candidates, last, candidate_index,
                  get_value(panel, f->candidates, other, candidate_index));
        put_value(panel, f->candidates, other, candidate_index, saved);
    }
}

static void put_factors(const struct panel *panel, int64_t i, int64_t k, number l, number w)
{
    put_entry(panel, i, k, l);
    put_value(panel, panel->factors.L, i, k, l);
    put_value(panel, panel->factors.W, i, k, w);
}

static void eliminate_1x1_pivot(const struct panel *panel, int64_t k, int candidate_index,
                                bool regular)
{
    const number pivot = get_value(panel, panel->factors.candidates, k, candidate_index);
    const struct divisor divisor = make_divisor(regular ? pivot : 1);
    put_entry(panel, k, k, pivot);
    for (int64_t i = k + 1; i < panel->n; i++) {
        const number w = get_value(panel, panel->factors.candidates, i, candidate_index);
        put_factors(panel, i, k, divide_number(w, divisor), w);
    }
}

/* The block is divided by its off-diagonal entry, which is its largest. */
static void eliminate_2x2_pivot(const struct panel *panel, int64_t k)
{
    const struct block C = panel->factors.candidates;
    const number a = get_value(panel, C, k, 0), b = get_value(panel, C, k + 1, 0),
                 c = get_value(panel, C, k + 1, 1);
    const struct divisor below = make_divisor(b),
                         above = make_divisor(conjugate_if_hermitian(panel, b));
    const number p = divide_number(c, below), q = divide_number(a, above), t = 1 / (p * q - 1);
    put_entry(panel, k, k, a);
    put_entry(panel, k + 1, k, b);
    put_entry(panel, k + 1, k + 1, c);
    for (int64_t i = k + 2; i < panel->n; i++) {
        const number first = get_value(panel, C, i, 0), second = get_value(panel, C, i, 1);
        put_factors(panel, i, k, t * divide_number(p * first - second, above), first);
        put_factors(panel, i, k + 1, t * divide_number(q * second - first, below), second);
    }
}

/* Returns the number of columns eliminated: 1 or 2. */
static int64_t eliminate_next_pivot(const struct panel *panel, int64_t k)
{
    const struct candidate current = compute_candidate(panel, k, k, 0);
    const bool regular = is_regular_column(current.diagonal, current.largest);
    enum pivot_choice choice = PIVOT_CURRENT_DIAGONAL;
    if (needs_second_candidate(current.diagonal, current.largest)) {
        const struct candidate other = compute_candidate(panel, k, current.row, 1);
        choice = choose_pivot(current.diagonal, current.largest, other.diagonal, other.largest);
    }
    const int64_t last = k + (choice == PIVOT_TWO_BY_TWO),
                  pivot = choice == PIVOT_CURRENT_DIAGONAL ? k : current.row;
    if (pivot != last)
        swap_symmetric(panel, k, last, pivot);
    if (choice == PIVOT_TWO_BY_TWO)
        eliminate_2x2_pivot(panel, k);
    else
        eliminate_1x1_pivot(panel, k, choice == PIVOT_OTHER_DIAGONAL, regular);
    for (int64_t i = k; i <= last; i++) {
        *(int *)get_element_address(panel->pivots, i, PIVOT) =
            (int)(panel->first + pivot + 1) * (last > k ? -1 : 1);
        *(int *)get_element_address(panel->pivots, i, IS_REGULAR) = regular;
        for (int64_t p = 0; p < k; p++) {
            put_value(panel, panel->factors.L, i, p, 0);
            put_value(panel, panel->factors.W, i, p, 0);
        }
    }
    return last + 1 - k;
}

void host_lasyf(bool hermitian, char uplo, struct block A, struct block pivots, int64_t first,
                struct block factors)
{
    const struct panel panel = {
        A, pivots, make_indefinite_panel(factors), uplo == 'U', hermitian, A.rows, first};
    host_set(factors, make_full_band(), make_real_scalar(0), make_real_scalar(0));
    for (int64_t k = *(const int *)get_element_address(pivots, 0, PIVOT) != 0;
         k < min64(panel.factors.width, panel.n);)
        k += eliminate_next_pivot(&panel, k);
}
