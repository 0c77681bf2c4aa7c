/* Left-looking LU. Every process keeps a copy of the pivot rows, which form the top of the leaf. */
#include "dag/algorithms/grid/leaf.h"

#include "kernels/host/element.h"
#include "kernels/host/operations.h"

/* One process's pivot row for a column, and the diagonal row if the process owns it. */
struct leaf_candidate {
    double magnitude;
    int64_t row, has_diagonal;
    union element elements[2 * MAX_PANEL_LEAF_WIDTH];
};

enum { PIVOT_ROW, DIAGONAL_ROW };

static struct block get_candidate_row(const struct leaf_candidate *x, struct block A, int row_kind)
{
    return get_sub_block(make_block(A.type, x->elements, 1, 2 * A.cols, 1), 0, row_kind * A.cols, 1,
                         A.cols);
}

static void copy_row(struct block from, struct block to)
{
    host_copy(from, to, make_full_band());
}

/* As in i?amax, the lower row index wins a tie. */
static void combine_candidates(void *accumulator, const void *other, const void *leaf)
{
    struct leaf_candidate *x = accumulator;
    const struct leaf_candidate *y = other;
    const struct block A = *(const struct block *)leaf;
    if (y->magnitude > x->magnitude || (y->magnitude == x->magnitude && y->row < x->row)) {
        x->magnitude = y->magnitude;
        x->row = y->row;
        copy_row(get_candidate_row(y, A, PIVOT_ROW), get_candidate_row(x, A, PIVOT_ROW));
    }
    if (y->has_diagonal)
        copy_row(get_candidate_row(y, A, DIAGONAL_ROW), get_candidate_row(x, A, DIAGONAL_ROW));
    x->has_diagonal |= y->has_diagonal;
}

static struct block get_local_row(struct block A, struct axis rows, int64_t i)
{
    return get_sub_block(A, get_local_index(rows, i), 0, 1, A.cols);
}

/* Finishes column j - 1 of L, and updates column j unless it is past the last. */
static struct largest_entry eliminate_column(struct block A, struct axis rows, struct block top,
                                             int64_t j)
{
    const int64_t below = get_local_index(rows, j);
    return host_eliminate(get_sub_block(A, below, 0, A.rows - below, j),
                          j > 0 ? get_element(top, j - 1, j - 1) : ZERO,
                          get_element_address(top, 0, j),
                          get_sub_block(A, below, j, A.rows - below, j < A.cols));
}

/* As in i?amax, a NaN is chosen only if it comes first. */
static void set_local_candidate(struct leaf_candidate *candidate, struct block A, struct axis rows,
                                int64_t j, struct largest_entry column_max)
{
    candidate->magnitude = column_max.size;
    candidate->row = column_max.size < 0
                         ? UNBOUNDED
                         : get_global_index(rows, get_local_index(rows, j) + column_max.row);
    candidate->has_diagonal = get_axis_owner(rows, j) == rows.self;
    if (candidate->has_diagonal) {
        const struct scalar first = get_element(get_local_row(A, rows, j), 0, j);
        if (isnan(first.re) || isnan(first.im))
            candidate->magnitude = INFINITY, candidate->row = j;
        copy_row(get_local_row(A, rows, j), get_candidate_row(candidate, A, DIAGONAL_ROW));
    }
    if (candidate->magnitude >= 0)
        copy_row(get_local_row(A, rows, candidate->row),
                 get_candidate_row(candidate, A, PIVOT_ROW));
}

static int factor_on_host(const struct grid *grid, struct block A, struct axis rows,
                          struct block top, int *pivots, int64_t first)
{
    const int64_t bytes =
        (int64_t)offsetof(struct leaf_candidate, elements) + 2 * A.cols * get_element_size(A.type);
    struct leaf_candidate best = {0}, other;
    int info = 0;
    for (int64_t j = 0; j < A.cols; j++) {
        if (graph_has_failed(grid->graph))
            return 0;
        host_substitute(top, get_sub_block(top, 0, j, j, 1));
        set_local_candidate(&best, A, rows, j, eliminate_column(A, rows, top, j));
        if (!all_reduce(grid, get_column_group(grid), &best, &other, bytes, combine_candidates, &A))
            return 0;
        pivots[j] = (int)(first + best.row + 1);
        copy_row(get_candidate_row(&best, A, PIVOT_ROW), get_sub_block(top, j, 0, 1, A.cols));
        if (get_axis_owner(rows, best.row) == rows.self)
            copy_row(get_candidate_row(&best, A, DIAGONAL_ROW), get_local_row(A, rows, best.row));
        if (info == 0 && scalar_equals(get_element(top, j, j), 0))
            info = (int)(first + j + 1);
    }
    eliminate_column(A, rows, top, A.cols);
    return info;
}

static void copy_leaf(struct graph *g, struct view from, struct view to)
{
    struct task task = make_task(g, "copy leaf", PRIORITY_HIGH, to);
    task_copy(&task, from, to);
    task_submit(&task);
}

/* A is copied because a temporary is downloaded only to pinned memory, whereas A would also be
   copied to the caller's memory. */
int factor_leaf(const struct grid *grid, struct distributed_matrix A, struct block top, int *pivots,
                int64_t first)
{
    const struct view copy = create_distributed_temporary(grid, A.local, A.rows, A.cols).local;
    copy_leaf(grid->graph, A.local, copy);
    const int info = factor_on_host(grid, graph_acquire(grid->graph, copy, MODE_UPDATE), A.rows,
                                    top, pivots, first);
    copy_leaf(grid->graph, copy, A.local);
    graph_discard(grid->graph, copy);
    return info;
}
