#include "dag/algorithms/stages/ordering.h"

#include "dag/block_columns.h"
#include "kernels/host/element.h"

#include <math.h>
#include <string.h>

/* Rows that are out of order by a factor r can increase an eigenvalue's relative error by r^2. */
enum { SIGNIFICANT_RATIO = 4 };

/* An unblocked reduction of this order takes under a second. */
enum { MAX_ONE_STAGE_ORDER = 1024 };

struct grading measure_grading(const double *norms, int64_t row_count)
{
    struct grading grading = {norms, row_count, .max_norm = norms ? 0 : NAN, .min_norm = INFINITY};
    for (int64_t i = 0; norms && i < row_count && !isnan(grading.max_norm); i++) {
        if (norms[i] == 0)
            continue;
        grading.increases |= norms[i] / SIGNIFICANT_RATIO > grading.min_norm;
        grading.decreases |= grading.max_norm / SIGNIFICANT_RATIO > norms[i];
        grading.max_norm = norms[i] <= grading.max_norm ? grading.max_norm : norms[i];
        grading.min_norm = norms[i] < grading.min_norm ? norms[i] : grading.min_norm;
    }
    return grading;
}

/* On such a matrix each stage acts as an elimination without pivoting, and their growth factors
   multiply. Where the scale doubles from row to row, two stages have 20 times the relative error of
   one; at 0.4 bits a row, twice. Delayed updates lose more where the scale falls in steps. */
bool is_steeply_graded(struct grading rows, int64_t order)
{
    return order <= MAX_ONE_STAGE_ORDER && is_graded(rows) &&
           log2(rows.max_norm) - log2(rows.min_norm) > (double)order / 4;
}

bool is_significant_entry(struct graph *g, struct view A, int64_t i, int64_t j,
                          const struct grading *rows, const struct grading *columns)
{
    const struct block entry = graph_acquire(g, get_submatrix(A, i, j, 1, 1), MODE_READ);
    if (!entry.buffer)
        return false;
    const struct scalar value = get_element(entry, 0, 0);
    const double expected_modulus = rows->norms[i] / rows->max_norm * columns->norms[j];
    return hypot(value.re, value.im) > 0x1p-20 * expected_modulus;
}

struct view create_sorting_pivots(struct graph *g, const struct grading *rows, int64_t pivot_count)
{
    if (!rows->increases)
        return (struct view){0};
    const struct view pivots = graph_create_host_matrix(g, TYPE_INT, pivot_count, 1);
    int *swap_rows = graph_acquire(g, pivots, MODE_WRITE).buffer;
    double *norms = graph_allocate(g, (size_t)rows->row_count * sizeof *norms);
    if (!swap_rows || !norms)
        return (struct view){0};
    memcpy(norms, rows->norms, (size_t)rows->row_count * sizeof *norms);
    /* Each pass selects the rows whose norm is within a factor of 2 of the largest remaining
       norm. */
    for (int64_t sorted_count = 0; sorted_count < pivot_count;) {
        double max_norm = 0;
        for (int64_t i = sorted_count; i < rows->row_count; i++)
            max_norm = norms[i] > max_norm ? norms[i] : max_norm;
        for (int64_t i = sorted_count; i < rows->row_count && sorted_count < pivot_count; i++) {
            if (norms[i] >= max_norm / 2) {
                norms[i] = norms[sorted_count];
                swap_rows[sorted_count++] = (int)(i + 1);
            }
        }
    }
    return pivots;
}

struct view create_reversing_pivots(struct graph *g, int64_t row_count)
{
    const struct view pivots = graph_create_host_matrix(g, TYPE_INT, row_count / 2, 1);
    int *swap_rows = graph_acquire(g, pivots, MODE_WRITE).buffer;
    for (int64_t i = 0; swap_rows && i < pivots.rows; i++)
        swap_rows[i] = (int)(row_count - i);
    return pivots;
}

void apply_pivots(struct graph *g, struct view pivots, bool backward, struct view X)
{
    if (is_empty(pivots))
        return;
    const struct block_columns columns = partition_columns(g, X);
    for (int64_t j = 0; j < columns.count; j++) {
        struct task task = make_task(g, "swap", PRIORITY_BULK, get_block_column(&columns, j));
        task_swap(&task, pivots, 0, backward, task.target);
        task_submit(&task);
    }
}
