/* SUMMA: each process receives the rows of a panel of A, and the columns of a panel of B, that
   match its part of C. */
#include "dag/algorithms/grid/algorithms.h"
#include "dag/algorithms/grid/sweep.h"

struct product {
    struct scalar alpha, beta;
    struct distributed_matrix A, B;
    struct terms {
        struct distributed_matrix A, B;
        struct scalar beta;
        int64_t left; /* the column of C at which B starts */
    } terms[PANEL_SLOT_COUNT];
};

static bool broadcast_panels(const struct sweep *sweep, int slot, struct range panel,
                             bool needs_factoring, struct range columns)
{
    (void)needs_factoring;
    struct product *product = sweep->context;
    const struct distributed_matrix C =
        slice_grid_columns(sweep->result, columns.first, columns.end);
    const struct distributed_matrix A = slice_grid_columns(product->A, panel.first, panel.end);
    const struct distributed_matrix B =
        slice_grid_matrix(product->B, panel.first, panel.end, columns.first, columns.end);
    struct terms *terms = &product->terms[slot];
    terms->A =
        convert_layout(sweep->grid, PRIORITY_HIGH, A, C.rows, make_replicated_axis(A.cols.length));
    terms->B =
        convert_layout(sweep->grid, PRIORITY_BULK, B, make_replicated_axis(B.rows.length), C.cols);
    terms->beta = panel.first == 0 ? product->beta : ONE;
    terms->left = columns.first;
    return true;
}

static void multiply_panels(const struct sweep *sweep, int slot, struct range columns,
                            int64_t block_index, enum priority_class priority)
{
    const struct product *product = sweep->context;
    const struct terms *terms = &product->terms[slot];
    const struct view C = slice_grid_columns(sweep->result, columns.first, columns.end).local;
    const struct view B =
        slice_grid_columns(terms->B, columns.first - terms->left, columns.end - terms->left).local;
    struct task task =
        make_task(sweep->grid->graph, "gemm", priority, assign_block_index(C, block_index));
    task_gemm(&task, product->alpha, terms->A.local, B, terms->beta, C);
    task_submit(&task);
}

static void drop_panels(const struct sweep *sweep, int slot)
{
    const struct product *product = sweep->context;
    drop_layout_copy(sweep->grid, product->terms[slot].A, product->A);
    drop_layout_copy(sweep->grid, product->terms[slot].B, product->B);
}

void grid_gemm(const struct grid *grid, struct scalar alpha, struct distributed_matrix A,
               struct distributed_matrix B, struct scalar beta, struct distributed_matrix C)
{
    struct product product = {alpha, beta, A, .B = B};
    run_sweep(&(struct sweep){C, A.cols.length, false, false, broadcast_panels, multiply_panels,
                              drop_panels, grid, &product});
}
