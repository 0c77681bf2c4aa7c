/* The divide-and-conquer kernels, on the thread pool. */
#include "kernels/host/element.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"
#include "kernels/secular/bisection.h"

#include <string.h>

/* The number of rows or columns in one work item. */
enum { CHUNK = 32 };

struct merge_context {
    struct level level;
    enum merge_phase phase;
};

static void merge_rows(int64_t chunk, void *context)
{
    const struct merge_context *x = context;
    for (int64_t i = chunk * CHUNK; i < min64((chunk + 1) * CHUNK, x->level.n); i++)
        merge_row(x->level, x->phase, i);
}

struct refine_context {
    struct level root;
    bool single_precision;
};

static void refine_values(int64_t chunk, void *context)
{
    const struct refine_context *x = context;
    for (int64_t i = chunk * CHUNK; i < min64((chunk + 1) * CHUNK, x->root.n); i++)
        refine_value(x->root, x->single_precision, i);
}

void host_divide_and_conquer(struct block T, struct block tree)
{
    const int64_t n = tree.rows;
    struct level level = {make_table(tree), n, count_tree_levels(n), n > T.cols};
    for (int64_t i = 0; i < n; i++) {
        get_field(level.tree, UNSCALED_DIAGONAL)[i] = i < T.cols ? get_element(T, 0, i).re : 0;
        get_field(level.tree, SUBDIAGONAL)[i] = i + 1 < T.cols ? get_element(T, 1, i).re : 0;
    }
    choose_scale(level.tree, n);
    for (int64_t i = 0; i < n; i++)
        tear_row(level.tree, n, level.singular, i);
    while (level.depth-- > 0)
        for (enum merge_phase phase = MERGE_SORT; phase < MERGE_PHASE_COUNT; phase++)
            thread_pool_run(ceil_div(n, CHUNK), merge_rows, &(struct merge_context){level, phase});
    thread_pool_run(ceil_div(n, CHUNK), refine_values,
                    &(struct refine_context){level, is_single(T.type)});
    finish_values(level);
}

struct write_context {
    struct block rows, pairs, result;
    int64_t first;
};

static void write_leaf_column(int64_t j, void *context)
{
    const struct write_context *w = context;
    const int64_t n = w->rows.rows;
    double x[MAX_TREE_LEAF_SIZE] = {0}, y[MAX_TREE_LEAF_SIZE];
    x[w->first + j] = 1;
    for (int level = 0; level < count_tree_levels(n); level++) {
        for (int64_t i = 0; i < n; i++)
            y[i] = apply_tree_level(make_table(w->rows), n, level, x, i);
        memcpy(x, y, (size_t)n * sizeof *x);
    }
    for (int64_t i = 0; i < w->result.rows; i++)
        put_element(w->result, i, j, make_real_scalar(x[i]));
}

void host_leaf_vectors(struct block levels, int64_t first, struct block Q)
{
    thread_pool_run(Q.cols, write_leaf_column,
                    &(struct write_context){levels, .result = Q, .first = first});
}

static void write_merge_columns(int64_t chunk, void *context)
{
    const struct write_context *w = context;
    const struct table rows = make_table(w->rows), pairs = make_table(w->pairs);
    for (int64_t j = chunk * CHUNK; j < min64((chunk + 1) * CHUNK, w->result.cols); j++)
        for (int64_t i = 0; i < w->result.rows; i++)
            put_element(w->result, i, j, make_real_scalar(compute_merge_entry(rows, i, pairs, j)));
}

void host_merge_vectors(struct block rows, struct block pairs, struct block U)
{
    thread_pool_run(ceil_div(U.cols, CHUNK), write_merge_columns,
                    &(struct write_context){rows, pairs, U, 0});
}
