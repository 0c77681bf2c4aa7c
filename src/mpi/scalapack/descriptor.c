#include "src/mpi/scalapack/descriptor.h"

enum { BLOCK_CYCLIC = 1, WITH_FIRST_BLOCK = 2 };

/* After the type and the context, the entries come in pairs, for rows and for columns: lengths,
   first blocks if the type has them, blocks, and sources. The leading dimension is last. */
static struct axis parse_axis(const int *descriptor, const struct blacs_grid *grid,
                              enum dimension d)
{
    const int *length = descriptor + 2 + d, *first = length + 2;
    const int *block = descriptor[0] == WITH_FIRST_BLOCK ? first + 2 : first, *source = block + 2;
    return (struct axis){d, grid->shape[d], grid->coordinates[d], *source, *first, *block, *length};
}

/* In the PBLAS, a source of -1 means that the matrix is replicated on every process. */
static bool is_valid_axis_range(struct axis axis, int64_t start, int64_t count)
{
    return axis.first_block_size >= 1 && axis.block_size >= 1 && axis.source >= 0 &&
           axis.source < axis.process_count && start >= 0 && start + count <= axis.length;
}

bool parse_descriptor(struct scalapack_array *array, struct submatrix X,
                      const struct blacs_grid *grid, struct block A)
{
    const int type = X.descriptor[0];
    if ((type != BLOCK_CYCLIC && type != WITH_FIRST_BLOCK) || get_blacs_context(X) != grid->context)
        return false;
    *array = (struct scalapack_array){.rows = parse_axis(X.descriptor, grid, GRID_ROWS),
                                      .cols = parse_axis(X.descriptor, grid, GRID_COLUMNS),
                                      .top = (int64_t)X.i - 1,
                                      .left = (int64_t)X.j - 1,
                                      .ld = X.descriptor[type == WITH_FIRST_BLOCK ? 10 : 8],
                                      .has_first_block = type == WITH_FIRST_BLOCK};
    return is_valid_axis_range(array->rows, array->top, A.rows) &&
           is_valid_axis_range(array->cols, array->left, A.cols) && array->ld >= 1 &&
           (array->ld >= get_local_length(array->rows) || get_local_length(array->cols) == 0);
}

static bool is_block_row_aligned(const struct scalapack_array *A)
{
    return !A->has_first_block && A->top % A->rows.block_size == 0;
}

bool is_aligned_for_factorization(const struct scalapack_array *A)
{
    return is_block_row_aligned(A) && A->left % A->cols.block_size == 0 &&
           A->rows.block_size == A->cols.block_size;
}

bool is_aligned_for_solve(const struct scalapack_array *A, const struct scalapack_array *B)
{
    return is_block_row_aligned(B) && B->rows.block_size == A->rows.block_size &&
           get_axis_owner(B->rows, B->top) == get_axis_owner(A->rows, A->top);
}

struct distribution locate_submatrix(const struct scalapack_array *array, struct block *A)
{
    const struct distribution layout = {
        slice_axis(array->rows, array->top, array->top + A->rows),
        slice_axis(array->cols, array->left, array->left + A->cols)};
    A->ld = max64(array->ld, get_local_length(array->rows));
    if (get_local_length(layout.rows) > 0 && get_local_length(layout.cols) > 0)
        A->buffer = get_element_address(*A, get_local_index(array->rows, array->top),
                                        get_local_index(array->cols, array->left));
    return layout;
}

void distribute_pivots(const struct scalapack_array *A, struct block global_pivots, int *ipiv)
{
    const int *pivots = global_pivots.buffer;
    for (int64_t i = 0; i < global_pivots.rows; i++)
        if (get_axis_owner(A->rows, A->top + i) == A->rows.self)
            ipiv[get_local_index(A->rows, A->top + i)] = (int)(A->top + pivots[i]);
}
