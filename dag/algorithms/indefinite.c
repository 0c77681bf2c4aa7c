/* Solves with Bunch-Kaufman factors. In LAPACK's storage, the swaps of later columns are not
   applied to a column. The host's cores make a copy with all swaps applied, which reduces a solve
   to two triangular solves and one with the block diagonal D. */
#include "dag/algorithms/indefinite.h"

#include "dag/algorithms/algorithms.h"
#include "dag/algorithms/triangular.h"
#include "kernels/bunch_kaufman.h"
#include "kernels/host/number.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <stdlib.h>

enum { SWAP_ROW, PARTNER_OFFSET, PIVOT_TABLE_FIELDS };
enum { DIAGONAL, OFF_DIAGONAL, D_FIELDS };

/* The number of rows of B in one work item of the thread pool. */
enum { CHUNK_ROWS = 256 };

struct factor_context {
    bool hermitian, forward;
    int invalid_pivot_info;
    int64_t first; /* the first column that the task unpacks */
};

/* The context of a parallel loop on the thread pool. */
struct loop_context {
    const struct block *operands;
    const struct factor_context *context;
};

static int *get_int_address(struct block X, int64_t i, int64_t j)
{
    return get_element_address(X, i, j);
}

static int fill_pivot_table(const struct block *operands, const void *context)
{
    const struct factor_context *x = context;
    const struct block pivot_table = operands[0], P = operands[1];
    const int64_t n = P.rows, direction = x->forward ? 1 : -1;
    if (!are_valid_sytrf_pivots(get_int_address(P, 0, 0), n, x->forward))
        return x->invalid_pivot_info;
    for (int64_t i = x->forward ? 0 : n - 1; i >= 0 && i < n; i += direction) {
        const int64_t pivot = *get_int_address(P, i, 0);
        if (pivot < 0) {
            *get_int_address(pivot_table, i, SWAP_ROW) = (int)i + 1;
            *get_int_address(pivot_table, i, PARTNER_OFFSET) = (int)direction;
            i += direction;
        }
        *get_int_address(pivot_table, i, SWAP_ROW) = (int)llabs(pivot);
        *get_int_address(pivot_table, i, PARTNER_OFFSET) = pivot < 0 ? (int)-direction : 0;
    }
    return 0;
}

/* Unpacks column j of a block column. T and A hold its rows from the diagonal block down (lower),
   or down to the diagonal block (upper). */
static void unpack_column(int64_t j, void *context)
{
    const struct loop_context *loop = context;
    const struct factor_context *x = loop->context;
    const struct block T = loop->operands[0], D = loop->operands[1], A = loop->operands[2],
                       pivot_table = loop->operands[3];
    const int64_t top = x->forward ? x->first : 0, direction = x->forward ? 1 : -1,
                  column = x->first + j;
    const bool is_block_start = *get_int_address(pivot_table, column, PARTNER_OFFSET) == direction;
    const number diagonal = get_number(A, column - top, j);
    put_number(D, j, DIAGONAL, x->hermitian ? creal(diagonal) : diagonal);
    put_number(D, j, OFF_DIAGONAL, is_block_start ? get_number(A, column + direction - top, j) : 0);
    if (is_block_start)
        put_number(T, column + direction - top, j, 0);
    const int64_t size = get_element_size(T.type);
    char *const entries = get_element_address(T, 0, j);
    for (int64_t i = column + (is_block_start ? 2 : 1) * direction; i >= 0 && i < pivot_table.rows;
         i += direction) {
        union element temporary;
        char *const entry = entries + (i - top) * size,
                    *const pivot_entry =
                        entries + (*get_int_address(pivot_table, i, SWAP_ROW) - 1 - top) * size;
        copy_element(size, entry, &temporary);
        copy_element(size, pivot_entry, entry);
        copy_element(size, &temporary, pivot_entry);
    }
}

static int unpack_columns(const struct block *operands, const void *context)
{
    const struct factor_context *x = context;
    host_copy(operands[2], operands[0],
              x->forward ? (struct band){0, UNBOUNDED} : (struct band){-UNBOUNDED, x->first});
    thread_pool_run(operands->cols, unpack_column, &(struct loop_context){operands, x});
    return 0;
}

static struct task make_host_task(struct graph *g, const char *name, task_function *function,
                                  const struct factor_context *context, struct view target,
                                  enum mode mode)
{
    struct task task = make_task(g, name, PRIORITY_BULK, target);
    task.function = function;
    task.context = context;
    task.context_size = sizeof *context;
    task_add_operand(&task, target, mode);
    return task;
}

struct unpacked_factors unpack_factors(struct graph *g, const struct indefinite_system *x)
{
    const int64_t n = x->A.rows;
    struct factor_context context = {x->hermitian, is_lower(x->A), x->invalid_pivot_info, 0};
    struct view T = graph_create_temporary(g, x->A, n, n);
    T.band = x->A.band;
    const struct unpacked_factors factors = {
        x->hermitian, context.forward ? strictly_lower(T) : strictly_upper(T),
        graph_create_temporary(g, x->P, n, PIVOT_TABLE_FIELDS),
        graph_create_temporary(g, x->A, n, D_FIELDS)};
    struct task task =
        make_host_task(g, "pivots", fill_pivot_table, &context, factors.pivot_table, MODE_WRITE);
    task_add_operand(&task, x->P, MODE_READ);
    task_submit(&task);
    graph_add_info_barrier(g);

    const struct block_columns columns = partition_columns(g, T);
    for (int64_t j = 0; j < columns.count; j++) {
        const int64_t first = context.first = get_column_start(&columns, j),
                      end = get_column_end(&columns, j);
        const int64_t top = context.forward ? first : 0, rows = context.forward ? n - first : end;
        task = make_host_task(g, "unpack", unpack_columns, &context,
                              get_submatrix(T, top, first, rows, end - first), MODE_WRITE);
        task_add_operand(&task, get_rows(factors.D, first, end), MODE_WRITE);
        task_add_operand(&task, get_submatrix(x->A, top, first, rows, end - first), MODE_READ);
        task_add_operand(&task, factors.pivot_table, MODE_READ);
        task_submit(&task);
    }
    return factors;
}

/* Row i of the solution is (self_weight b(i) - partner_weight b(i + partner)) / divisor. As in the
   factorization, a 2 x 2 block is first divided by its largest entry. */
struct block_row {
    number self_weight, partner_weight;
    struct divisor divisor;
    int partner;
};

static struct block_row make_block_row(const struct factor_context *x, struct block D,
                                       struct block pivot_table, int64_t i)
{
    const int partner = *get_int_address(pivot_table, i, PARTNER_OFFSET);
    if (partner == 0)
        return (struct block_row){1, 0, make_divisor(get_number(D, i, DIAGONAL)), 0};
    /* The stored entry is in the row of the block's other column. */
    const bool is_block_start = (partner > 0) == x->forward;
    const number stored = get_number(D, is_block_start ? i : i + partner, OFF_DIAGONAL),
                 mirror_entry = x->hermitian ? conj(stored) : stored;
    const struct divisor in_row = make_divisor(is_block_start ? mirror_entry : stored),
                         in_column = make_divisor(is_block_start ? stored : mirror_entry);
    const number self_weight = divide_number(get_number(D, i, DIAGONAL), in_column),
                 partner_weight = divide_number(get_number(D, i + partner, DIAGONAL), in_row);
    const number t = 1 / (self_weight * partner_weight - 1);
    return (struct block_row){t * partner_weight, t, in_column, partner};
}

/* A 2 x 2 block is processed by the chunk that contains its upper row. */
static void divide_chunk(int64_t chunk, void *context)
{
    const struct loop_context *loop = context;
    const struct block B = loop->operands[0], D = loop->operands[1],
                       pivot_table = loop->operands[2];
    const int64_t first = chunk * CHUNK_ROWS, count = min64(CHUNK_ROWS, B.rows - first);
    struct block_row rows[CHUNK_ROWS + 1];
    for (int64_t i = 0; i < min64(count + 1, B.rows - first); i++)
        rows[i] = make_block_row(loop->context, D, pivot_table, first + i);
    for (int64_t j = 0; j < B.cols; j++) {
        for (int64_t i = 0; i < count; i++) {
            const struct block_row *row = &rows[i];
            if (row->partner == 0) {
                put_number(B, first + i, j,
                           divide_number(get_number(B, first + i, j), row->divisor));
            } else if (row->partner > 0) {
                const number upper = get_number(B, first + i, j),
                             lower = get_number(B, first + i + 1, j);
                put_number(B, first + i, j,
                           divide_number(row->self_weight * upper - row->partner_weight * lower,
                                         row->divisor));
                put_number(B, first + i + 1, j,
                           divide_number(row[1].self_weight * lower - row[1].partner_weight * upper,
                                         row[1].divisor));
            }
        }
    }
}

static int divide_by_blocks(const struct block *operands, const void *context)
{
    thread_pool_run(ceil_div(operands->rows, CHUNK_ROWS), divide_chunk,
                    &(struct loop_context){operands, context});
    return 0;
}

void solve_unpacked(struct graph *g, const struct unpacked_factors *x, struct view rhs)
{
    const struct factor_context context = {x->hermitian, is_lower(x->T), 0, 0};
    const struct view swaps = get_columns(x->pivot_table, SWAP_ROW, SWAP_ROW + 1);
    const struct block_columns B = partition_columns(g, rhs);
    for (struct superpanel superpanel = make_superpanel_iterator(g, &B);
         advance_superpanel(&superpanel);) {
        swap_superpanel(&superpanel, swaps, !context.forward);
        solve_superpanel(&superpanel, ONE, x->T);
        for (int64_t j = superpanel.first; j < superpanel.end; j++) {
            struct task task = make_host_task(g, "divide", divide_by_blocks, &context,
                                              get_block_column(&B, j), MODE_UPDATE);
            task_add_operand(&task, x->D, MODE_READ);
            task_add_operand(&task, x->pivot_table, MODE_READ);
            task_submit(&task);
        }
        solve_superpanel(&superpanel, ONE, get_transpose_or_adjoint(x->T, x->hermitian));
        swap_superpanel(&superpanel, swaps, context.forward);
        write_back_superpanel(&superpanel);
    }
}

void dag_sytrs(struct graph *g, const struct indefinite_system *x, struct view B)
{
    if (is_empty(B))
        return;
    const struct unpacked_factors factors = unpack_factors(g, x);
    solve_unpacked(g, &factors, B);
}

static int find_zero_block(const struct block *operands, const void *context)
{
    const struct factor_context *x = context;
    const struct block D = operands[0], pivot_table = operands[1];
    for (int64_t k = 0; k < D.rows; k++) {
        const int64_t i = x->forward ? k : D.rows - 1 - k;
        if (*get_int_address(pivot_table, i, PARTNER_OFFSET) == 0 &&
            get_number(D, i, DIAGONAL) == 0)
            return (int)i + 1;
    }
    return 0;
}

struct inversion {
    bool hermitian;
    struct unpacked_factors factors;
};

static int run_sytri(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)result;
    const struct inversion *x = context;
    const struct view A = outputs[0];
    const struct block_columns X =
        partition_columns(g, graph_create_temporary(g, A, A.rows, A.cols));
    for (int64_t j = 0; j < X.count; j++) {
        struct task task = make_task(g, "identity", PRIORITY_BULK, get_block_column(&X, j));
        task_set(&task, 0, 0, task.target);
        task_set(&task, 0, 1, get_panel(&X, j));
        task_submit(&task);
    }
    solve_unpacked(g, &x->factors, X.matrix);
    if (is_lower(A))
        copy_lower_triangle(g, x->hermitian, lower(X.matrix), A);
    else
        copy_lower_triangle(g, x->hermitian,
                            lower(get_transpose_or_adjoint(X.matrix, x->hermitian)),
                            get_transpose_or_adjoint(A, x->hermitian));
    return 0;
}

void dag_sytri(struct graph *g, const struct indefinite_system *x)
{
    if (is_empty(x->A))
        return;
    const struct inversion inversion = {x->hermitian, unpack_factors(g, x)};
    struct task task = make_host_task(g, "find zero", find_zero_block,
                                      &(struct factor_context){.forward = is_lower(x->A)},
                                      inversion.factors.D, MODE_READ);
    task_add_operand(&task, inversion.factors.pivot_table, MODE_READ);
    task_submit(&task);
    graph_add_info_barrier(g);
    graph_run_transaction(
        g, &(struct transaction){run_sytri, &inversion, .outputs = {{x->A, MODE_WRITE}}});
}
