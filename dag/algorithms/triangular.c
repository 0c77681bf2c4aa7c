/* Triangular solves and products, one block column of the triangle at a time. */
#include "dag/algorithms/triangular.h"

#include "dag/algorithms/algorithms.h"

void eliminate_block_column(struct task *task, struct scalar alpha, struct view T, struct view B)
{
    task_add_operand(task, B, MODE_UPDATE);
    task_add_operand(task, T, MODE_READ);
    task_trsm(task, alpha, get_diagonal_rows(T, T), get_diagonal_rows(T, B));
    if (task->priority == PRIORITY_LIGHT) {
        task_submit(task);
        *task = make_task(task->graph, "update", PRIORITY_BULK, B);
        task_add_operand(task, B, MODE_UPDATE);
    }
    task_gemm(task, MINUS_ONE, get_off_diagonal_rows(T, T), get_diagonal_rows(T, B), alpha,
              get_off_diagonal_rows(T, B));
    task_submit(task);
}

static void multiply_block_column(struct task *task, struct scalar alpha, struct view T,
                                  struct view B)
{
    task_add_operand(task, B, MODE_UPDATE);
    task_add_operand(task, T, MODE_READ);
    task_gemm(task, alpha, get_off_diagonal_rows(T, T), get_diagonal_rows(T, B), ONE,
              get_off_diagonal_rows(T, B));
    task_trmm(task, alpha, get_diagonal_rows(T, T), get_diagonal_rows(T, B));
    task_submit(task);
}

/* A solve starts at the longest column of T, and a product ends there. */
static void apply_to_superpanel(const struct superpanel *superpanel, bool is_solve,
                                struct scalar alpha, struct view T)
{
    const struct block_columns *B = superpanel->matrix;
    const int64_t block_count = ceil_div(T.cols, B->depth);
    const enum priority_class priority = is_solve && B->count > 1 ? PRIORITY_LIGHT : PRIORITY_BULK;
    for (int64_t k = 0; k < block_count; k++) {
        const int64_t first = (is_solve == is_lower(T) ? k : block_count - 1 - k) * B->depth;
        const int64_t end = min64(first + B->depth, T.cols);
        const struct view Tk = get_triangle_rows(T, first, end, get_columns(T, first, end));
        for (int64_t j = superpanel->first; j < superpanel->end; j++) {
            const struct view Bj = get_triangle_rows(T, first, end, get_block_column(B, j));
            struct task task =
                make_task(superpanel->graph, is_solve ? "solve" : "trmm", priority, Bj);
            if (is_solve)
                eliminate_block_column(&task, k == 0 ? alpha : ONE, Tk, Bj);
            else
                multiply_block_column(&task, alpha, Tk, Bj);
        }
    }
}

void solve_superpanel(const struct superpanel *B, struct scalar alpha, struct view T)
{
    apply_to_superpanel(B, true, alpha, T);
}

void swap_superpanel(const struct superpanel *B, struct view P, bool backward)
{
    for (int64_t j = B->first; j < B->end; j++) {
        struct task task =
            make_task(B->graph, "swap", PRIORITY_LIGHT, get_block_column(B->matrix, j));
        task_swap(&task, P, 0, backward, task.target);
        task_submit(&task);
    }
}

static void apply_triangle(struct graph *g, bool is_solve, struct scalar alpha, struct view T,
                           struct view matrix)
{
    if (scalar_equals(alpha, 0)) {
        dag_scale(g, false, ZERO, matrix);
        return;
    }
    const struct block_columns B = partition_columns(g, matrix);
    for (struct superpanel superpanel = make_group_iterator(g, &B);
         advance_superpanel(&superpanel);) {
        apply_to_superpanel(&superpanel, is_solve, alpha, T);
        write_back_superpanel(&superpanel);
    }
}

void dag_trsm(struct graph *g, struct scalar alpha, struct view T, struct view B)
{
    apply_triangle(g, true, alpha, T, B);
}

void dag_trmm(struct graph *g, struct scalar alpha, struct view T, struct view B)
{
    apply_triangle(g, false, alpha, T, B);
}

void dag_require_nonsingular(struct graph *g, struct view T)
{
    if (T.band.low > 0 || T.band.high < 0)
        return;
    const struct block_columns columns = partition_columns(g, T);
    for (int64_t k = 0; k < columns.count; k++) {
        struct task task = make_task(g, "find zero", PRIORITY_LIGHT, get_block_column(&columns, k));
        task_find_zero(&task, get_top_square(get_panel(&columns, k)),
                       get_column_start(&columns, k));
        task_submit(&task);
    }
    graph_add_info_barrier(g);
}

void copy_lower_triangle(struct graph *g, bool hermitian, struct view A, struct view C)
{
    const struct block_columns columns = partition_columns(g, C);
    for (int64_t j = 0; j < columns.count; j++) {
        const struct view Cj = get_panel(&columns, j);
        const int64_t first = get_column_start(&columns, j);
        struct task task = make_task(g, "copy", PRIORITY_BULK, Cj);
        task_copy(&task, get_submatrix(A, first, first, Cj.rows, Cj.cols), Cj);
        if (hermitian)
            task_scale(&task, true, ONE, get_top_square(Cj));
        task_submit(&task);
    }
}
