/* Splits a matrix into block columns, and groups those into superpanels that fit on the devices.

       struct superpanel superpanel = make_superpanel_iterator(g, &A);
       while (advance_superpanel(&superpanel))
           for (int64_t j = superpanel.first; j < superpanel.end; j++)
               ... get_block_column(&A, j) ...

   A matrix that fits in device memory is one superpanel. */
#ifndef DAG_BLOCK_COLUMNS_H
#define DAG_BLOCK_COLUMNS_H

#include "dag/graph.h"

struct block_columns {
    struct view matrix;
    int64_t count;
    int64_t width; /* the maximum width of a block column */
    int64_t depth; /* the width of other operands' panels; at most `width` */
    const int64_t *boundaries;
    bool backward; /* block column 0 is the rightmost */
};

/* A step can run on the devices under any memory cap that holds this many columns of its tallest
   operand. */
enum { MIN_BUDGET_COLUMNS = 12 };

/* Returns the exclusive end of the block column that starts at `column`. Its width decreases from
   `width` toward `min_width` as `column` approaches `end`. */
int64_t get_next_boundary(int64_t column, int64_t end, int64_t width, int64_t min_width);

/* Splits A according to the step's tuning and memory budget. The graph owns the boundaries. The
   result has no block columns if A is empty or the graph has failed. */
struct block_columns partition_columns(struct graph *g, struct view A);

/* Like partition_columns, with a forced boundary before column `boundary`. */
struct block_columns partition_columns_at(struct graph *g, struct view A, int64_t boundary);

/* Returns the maximum width of the block columns that partition_columns would make. */
int64_t get_max_block_width(const struct graph *g, struct view A);
/* Splits A into block columns of exactly `width` columns, except for the last. */
struct block_columns partition_columns_evenly(struct graph *g, struct view A, int64_t width);

static inline struct block_columns reverse_block_columns(struct block_columns A)
{
    A.backward = true;
    return A;
}

/* Block column j has columns get_column_start(A, j) .. get_column_end(A, j) - 1. */
static inline int64_t get_column_start(const struct block_columns *A, int64_t j)
{
    return A->boundaries[A->backward ? A->count - 1 - j : j];
}

static inline int64_t get_column_end(const struct block_columns *A, int64_t j)
{
    return A->boundaries[A->backward ? A->count - j : j + 1];
}

/* Returns block columns first .. end - 1 as one view, whose block index is `first`. */
static inline struct view get_block_columns(const struct block_columns *A, int64_t first,
                                            int64_t end)
{
    const int64_t left = min64(get_column_start(A, first), get_column_start(A, end - 1));
    const int64_t right = max64(get_column_end(A, first), get_column_end(A, end - 1));
    return assign_block_index(get_columns(A->matrix, left, right), first);
}

static inline struct view get_block_column(const struct block_columns *A, int64_t j)
{
    return get_block_columns(A, j, j + 1);
}

/* Returns block column k without the rows above its diagonal block. */
static inline struct view get_panel(const struct block_columns *A, int64_t k)
{
    return get_rows_from(get_block_column(A, k), get_column_start(A, k));
}

/* Returns the rows of B whose indices are the column indices of block column k of A. */
static inline struct view get_matching_rows(struct view B, const struct block_columns *A, int64_t k)
{
    return get_rows(B, get_column_start(A, k), get_column_end(A, k));
}

/* Returns a temporary with `rows` rows and the same block columns as A. */
struct block_columns create_column_workspace(struct graph *g, const struct block_columns *A,
                                             int64_t rows);

/* For an algorithm that repeatedly uses all of A: keeps as many trailing block columns resident as
   fit in the budget together with `reserved_count` more. The others are transferred on demand.
   Returns the index of the first resident block column, or A->count. */
int64_t keep_trailing_resident(struct graph *g, const struct block_columns *A, int reserved_count);

struct superpanel {
    struct graph *graph;
    const struct block_columns *matrix;
    const struct block_columns
        *workspace;    /* if set, resident with each superpanel and then discarded */
    int64_t max_width; /* columns per device */
    int64_t first, end;
    bool is_independent;
    double initial_flops; /* graph_get_assigned_flops before the superpanel's tasks */
};

/* Returns an iterator positioned before the first superpanel. A must outlive the iterator. */
struct superpanel make_superpanel_iterator(struct graph *g, const struct block_columns *A);

/* Returns an iterator over small groups of independent block columns, so that the first group can
   finish while the others are being uploaded. With a dynamic geometry, each block column after the
   first group goes to an idle owner. */
struct superpanel make_group_iterator(struct graph *g, const struct block_columns *A);

/* Advances to the next superpanel and keeps it resident. Returns false after the last superpanel,
   or if the graph has failed. */
bool advance_superpanel(struct superpanel *superpanel);

/* Calls graph_write_back on each block column of the superpanel, in order. */
void write_back_superpanel(const struct superpanel *superpanel);

#endif
