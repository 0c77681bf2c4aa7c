/* Matrices distributed over a process grid, and their redistribution between layouts. */
#ifndef DAG_ALGORITHMS_GRID_DISTRIBUTED_H
#define DAG_ALGORITHMS_GRID_DISTRIBUTED_H

#include "dag/algorithms/grid/grid.h"

/* `rows` and `cols` are the axes of `local` after any transposition. */
struct distributed_matrix {
    struct view local;
    struct axis rows, cols;
};

/* Returns global rows top .. bottom - 1 and columns left .. right - 1 of A. */
static inline struct distributed_matrix slice_grid_matrix(struct distributed_matrix A, int64_t top,
                                                          int64_t bottom, int64_t left,
                                                          int64_t right)
{
    const struct view rows =
        get_rows(A.local, get_local_index(A.rows, top), get_local_index(A.rows, bottom));
    return (struct distributed_matrix){
        get_columns(rows, get_local_index(A.cols, left), get_local_index(A.cols, right)),
        slice_axis(A.rows, top, bottom), slice_axis(A.cols, left, right)};
}

static inline struct distributed_matrix slice_grid_rows(struct distributed_matrix A, int64_t top,
                                                        int64_t bottom)
{
    return slice_grid_matrix(A, top, bottom, 0, A.cols.length);
}

static inline struct distributed_matrix slice_grid_columns(struct distributed_matrix A,
                                                           int64_t left, int64_t right)
{
    return slice_grid_matrix(A, 0, A.rows.length, left, right);
}

static inline struct distributed_matrix mirror_distributed(struct distributed_matrix A,
                                                           bool hermitian)
{
    return (struct distributed_matrix){get_transpose_or_adjoint(A.local, hermitian), A.cols,
                                       A.rows};
}

/* Returns A as a matrix that is replicated on every process. */
static inline struct distributed_matrix make_replicated_matrix(struct view A)
{
    return (struct distributed_matrix){A, make_replicated_axis(A.rows),
                                       make_replicated_axis(A.cols)};
}

/* Returns a temporary with the given axes, and with the type, orientation and block index of
   `prototype`. */
struct distributed_matrix create_distributed_temporary(const struct grid *grid,
                                                       struct view prototype, struct axis rows,
                                                       struct axis cols);

/* Returns storage for A in the layout of `rows` and `cols`: A itself if it has that layout, and
   otherwise an uninitialized temporary. Release it with drop_layout_copy. */
struct distributed_matrix get_layout_storage(const struct grid *grid, struct distributed_matrix A,
                                             struct axis rows, struct axis cols);

/* Copies A to B. Both must be transposed views, or neither. Does nothing if B is A. */
void redistribute_matrix(const struct grid *grid, enum priority_class priority,
                         struct distributed_matrix A, struct distributed_matrix B);

/* Returns A in the layout of `rows` and `cols`, by get_layout_storage and redistribute_matrix. */
struct distributed_matrix convert_layout(const struct grid *grid, enum priority_class priority,
                                         struct distributed_matrix A, struct axis rows,
                                         struct axis cols);

/* Drops `copy`, a result of get_layout_storage or convert_layout for A, unless it is A itself. */
void drop_layout_copy(const struct grid *grid, struct distributed_matrix copy,
                      struct distributed_matrix A);

/* A matrix with no elements on a process has no array there, but a temporary always has an
   array. */
static inline bool has_same_array(struct distributed_matrix A, struct distributed_matrix B)
{
    return A.local.array == B.local.array;
}

/* Returns the rank of the process that owns all of A. Both axes of A must have a single owner. */
int get_owner_rank(const struct grid *grid, struct distributed_matrix A);

#endif
