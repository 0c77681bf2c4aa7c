/* The level-3 BLAS products. Each block column of C is a sum over blocks of the inner dimension. */
#include "dag/algorithms/algorithms.h"
#include "dag/block_columns.h"
#include "dag/region.h"

#include <math.h>

/* Adds to `task` the terms first .. end - 1 of the sum for the block column C, which starts at
   column j. */
typedef void add_terms_function(struct task *task, const struct product *product, int64_t first,
                                int64_t end, struct scalar beta, struct view C, int64_t j);

static int64_t choose_depth(const struct graph *g, const struct product *product, int64_t width)
{
    const struct geometry *geometry = graph_get_geometry(g);
    if (graph_is_in_place(g, product->A) && graph_is_in_place(g, product->B))
        return geometry->tuning.depth;
    const struct view C = product->C;
    const int64_t column_bytes = max64(C.rows, min64(width, C.cols)) * get_element_size(C.type);
    const int64_t max_depth = geometry->budget / MIN_BUDGET_COLUMNS / column_bytes;
    return min64(geometry->tuning.depth,
                 max_depth >= 128 ? max_depth / 128 * 128 : max64(max_depth, 1));
}

static bool should_split_k(const struct graph *g, const struct product *product)
{
    const struct geometry *geometry = graph_get_geometry(g);
    const struct view C = product->C;
    return geometry->period > 1 && !geometry->is_replay &&
           has_long_inner_dimension(C.rows, C.cols, product->A.cols) &&
           get_packed_bytes(C.type, C.rows, C.cols) <= geometry->budget / 4;
}

/* Each device sums its own blocks of the inner dimension, so each block is transferred only
   once. */
static void accumulate_split_k(struct graph *g, const char *name, add_terms_function *add_terms,
                               const struct product *product)
{
    const struct geometry *geometry = graph_get_geometry(g);
    const struct view C = product->C;
    const int64_t inner = product->A.cols,
                  depth = min64(choose_depth(g, product, C.cols),
                                ceil_div(inner, min64(geometry->period, 8)));
    const bool reads_c = !scalar_equals(product->beta, 0);
    struct view sums[MAX_OWNERS + 1] = {0};
    for (int64_t k = 0; k < inner; k += depth) {
        struct view *sum = &sums[geometry->owners[k / depth % geometry->period]];
        if (!sum->array) {
            *sum = assign_block_index(graph_create_temporary(g, C, C.rows, C.cols), k / depth);
            struct task task = make_task(g, "zero", PRIORITY_LIGHT, *sum);
            task_set(&task, 0, 0, *sum);
            if (k == 0 && reads_c)
                task_copy(&task, C, restrict_band(*sum, C.band.low, C.band.high));
            task_submit(&task);
        }
        struct task task =
            make_task(g, name, PRIORITY_BULK, restrict_band(*sum, C.band.low, C.band.high));
        add_terms(&task, product, k, min64(k + depth, inner), k == 0 ? product->beta : ONE,
                  task.target, 0);
        task_submit(&task);
    }
    const struct view total = sums[geometry->owners[0]];
    for (const struct view *sum = sums; sum <= sums + MAX_OWNERS; sum++) {
        struct task task = make_task(g, "add", PRIORITY_BULK, total);
        if (sum->array && sum->array != total.array)
            task_add(&task, *sum, total);
        task_submit(&task);
    }
    const struct block_columns columns = partition_columns(g, C);
    for (int64_t j = 0; j < columns.count; j++) {
        const struct view Cj = assign_block_index(get_block_column(&columns, j), 0);
        struct task task = make_task(g, "copy", PRIORITY_BULK, Cj);
        task_copy(&task,
                  restrict_band(get_columns(total, get_column_start(&columns, j),
                                            get_column_end(&columns, j)),
                                Cj.band.low, Cj.band.high),
                  Cj);
        task_submit(&task);
        graph_write_back(g, Cj);
    }
}

static void accumulate_product(struct graph *g, const char *name, add_terms_function *add_terms,
                               struct product product)
{
    const int64_t inner = product.A.cols;
    if (inner == 0 || scalar_equals(product.alpha, 0)) {
        dag_scale(g, product.hermitian && is_lower(product.C), product.beta, product.C);
        return;
    }
    if (should_split_k(g, &product)) {
        accumulate_split_k(g, name, add_terms, &product);
        return;
    }
    const struct block_columns C = partition_columns(g, product.C);
    const int64_t depth = choose_depth(g, &product, C.width);
    for (struct superpanel superpanel = make_group_iterator(g, &C);
         advance_superpanel(&superpanel);) {
        for (int64_t k = 0; k < inner; k += depth) {
            for (int64_t j = superpanel.first; j < superpanel.end; j++) {
                struct task task = make_task(g, name, PRIORITY_BULK, get_block_column(&C, j));
                add_terms(&task, &product, k, min64(k + depth, inner), k ? ONE : product.beta,
                          get_block_column(&C, j), get_column_start(&C, j));
                task_submit(&task);
            }
        }
        write_back_superpanel(&superpanel);
    }
}

static void add_gemm_terms(struct task *task, const struct product *product, int64_t first,
                           int64_t end, struct scalar beta, struct view C, int64_t j)
{
    task_gemm(task, product->alpha, get_columns(product->A, first, end),
              get_submatrix(product->B, first, j, end - first, C.cols), beta, C);
}

/* Returns the number of rows of C to process at a time. Out of core, a square superpanel minimizes
   the transfers. */
static int64_t choose_height(const struct graph *g, struct view C)
{
    const struct geometry *geometry = graph_get_geometry(g);
    const double elements = 0.6 * (double)geometry->budget / (double)get_element_size(C.type);
    if (graph_is_in_place(g, C) ||
        (double)C.rows * (double)C.cols * geometry->max_per_period <= elements * geometry->period)
        return C.rows;
    const int64_t height = ceil_div(C.rows, ceil_div(C.rows, (int64_t)sqrt(elements) + 1));
    return height >= 1024 ? ceil_div(height, 128) * 128 : height;
}

void dag_gemm(struct graph *g, struct product product)
{
    /* Block columns partition the longer side. A nearly square C is not transposed, since columns
       are the fastest to transfer. */
    if (product.C.rows > 2 * product.C.cols)
        product = (struct product){false,
                                   product.alpha,
                                   product.beta,
                                   transposed(product.B),
                                   transposed(product.A),
                                   transposed(product.C)};
    const int64_t m = product.C.rows, height = choose_height(g, product.C);
    for (int64_t i = 0; i < m; i += height) {
        struct product block_row = product;
        block_row.A = get_rows(product.A, i, min64(i + height, m));
        block_row.C = get_rows(product.C, i, min64(i + height, m));
        accumulate_product(g, "gemm", add_gemm_terms, block_row);
    }
}

/* A block column of the full A is a mirrored block row, a diagonal block and a block column. */
static void add_symm_terms(struct task *task, const struct product *product, int64_t first,
                           int64_t end, struct scalar beta, struct view C, int64_t j)
{
    const struct view A = product->A, B = get_submatrix(product->B, first, j, end - first, C.cols);
    const struct view row = get_submatrix(A, first, 0, end - first, first);
    const struct view column = get_rows_from(get_columns(A, first, end), first);
    task_add_operand(task, C, scalar_equals(beta, 0) ? MODE_WRITE : MODE_UPDATE);
    task_add_operand(task, column, MODE_READ);
    task_gemm(task, product->alpha, get_transpose_or_adjoint(row, product->hermitian), B, beta,
              get_rows_above(C, first));
    task_symm(task, product->hermitian, product->alpha, get_top_square(column), B, beta,
              get_rows(C, first, end));
    task_gemm(task, product->alpha, get_rows_below_square(column), B, beta, get_rows_from(C, end));
}

void dag_symm(struct graph *g, struct product product)
{
    accumulate_product(g, "symm", add_symm_terms, product);
}

static void add_syrk_terms(struct task *task, const struct product *product, int64_t first,
                           int64_t end, struct scalar beta, struct view C, int64_t j)
{
    task_syrk(task, product->hermitian, product->alpha,
              get_rows_from(get_columns(product->A, first, end), j), beta, get_rows_from(C, j));
}

void dag_syrk(struct graph *g, struct product product)
{
    product.B = product.A;
    accumulate_product(g, "syrk", add_syrk_terms, product);
}

static void add_syr2k_terms(struct task *task, const struct product *product, int64_t first,
                            int64_t end, struct scalar beta, struct view C, int64_t j)
{
    task_syr2k(task, product->hermitian, product->alpha,
               get_rows_from(get_columns(product->A, first, end), j),
               get_rows_from(get_columns(product->B, first, end), j), beta, get_rows_from(C, j));
}

void dag_syr2k(struct graph *g, struct product product)
{
    accumulate_product(g, "syr2k", add_syr2k_terms, product);
}

void dag_scale(struct graph *g, bool hermitian, struct scalar alpha, struct view matrix)
{
    if (scalar_equals(alpha, 1))
        return;
    const struct block_columns C = partition_columns(g, matrix);
    for (struct superpanel superpanel = make_group_iterator(g, &C);
         advance_superpanel(&superpanel);) {
        for (int64_t j = superpanel.first; j < superpanel.end; j++) {
            struct task task = make_task(g, "scale", PRIORITY_BULK, get_block_column(&C, j));
            task_scale(&task, hermitian, alpha,
                       is_lower(matrix) ? get_panel(&C, j) : get_block_column(&C, j));
            task_submit(&task);
        }
        write_back_superpanel(&superpanel);
    }
}

void dag_copy(struct graph *g, struct view A, struct view destination)
{
    const struct block_columns C = partition_columns(g, destination);
    for (int64_t j = 0; j < C.count; j++) {
        struct task task = make_task(g, "copy", PRIORITY_BULK, get_block_column(&C, j));
        task_copy(&task, get_columns(A, get_column_start(&C, j), get_column_end(&C, j)),
                  task.target);
        task_submit(&task);
    }
}
