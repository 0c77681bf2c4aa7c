/* A = Q R by Householder reflectors, and forming and applying Q. */
#include "dag/algorithms/algorithms.h"
#include "dag/block_columns.h"

/* The block reflector I - V T V^H. V1, the unit triangle at the top of V, is stored explicitly, so
   that applying the reflector needs only GEMM and does not access the stored R. */
struct reflector {
    struct view storage_block; /* T above V1 */
    struct view T, V1, V2;
};

static struct view make_type_prototype(struct view A)
{
    return (struct view){.type = A.type};
}

/* Returns a temporary for T and V1 of every panel of V. */
static struct view create_reflector_storage(struct graph *g, struct view V, int64_t width)
{
    return graph_create_temporary(g, make_type_prototype(V), 2 * min64(width, V.cols), V.cols);
}

/* A GPU's GEMM adds the terms of each entry in order. The reflectors of a rank-deficient matrix
   have many equal entries, so in V^H V the rounding errors of that sum do not cancel: at n=16384, Q
   would be orthogonal only to 16 n eps. Forming and applying Q therefore use partial sums, of the
   number of rows returned here. geqrf does not, since it forms T on its critical path.
 */
static int64_t get_partial_sum_rows(struct view V)
{
    enum { MIN_ROWS = 512, MAX_PARTIAL_SUMS = 16 };
    return max64(ceil_div(V.rows, (int64_t)MAX_PARTIAL_SUMS * MIN_ROWS), 1) * MIN_ROWS;
}

/* V is the panel whose first row is `first`. V^H V is summed in parts of `sum_rows` rows. */
static struct reflector form_reflector(struct graph *g, struct view V, struct view tau,
                                       struct view storage, int64_t first, int64_t sum_rows)
{
    const struct view storage_block =
        assign_block_index(get_submatrix(storage, 0, first, 2 * V.cols, V.cols), V.block_index);
    const struct view V1 = V.transposed ? adjoint(get_rows_below_square(storage_block))
                                        : get_rows_below_square(storage_block);
    const struct reflector H = {storage_block, get_top_square(storage_block), V1,
                                get_rows_below_square(V)};
    struct task task = make_task(g, "larft", PRIORITY_HIGH, storage_block);
    task_add_operand(&task, storage_block, MODE_WRITE);
    task_add_operand(&task, strictly_lower(V), MODE_READ);
    task_set(&task, 0, 1, H.V1);
    task_copy(&task, strictly_lower(get_top_square(V)), strictly_lower(H.V1));
    task_gemm(&task, ONE, adjoint(H.V1), H.V1, ZERO, H.T);
    for (int64_t top = 0; top < H.V2.rows; top += sum_rows) {
        if (task.operation_count == MAX_OPERATIONS - 1) {
            task_submit(&task);
            task = make_task(g, "larft", PRIORITY_HIGH, storage_block);
            task_add_operand(&task, storage_block, MODE_UPDATE);
            task_add_operand(&task, strictly_lower(V), MODE_READ);
        }
        const struct view rows = get_rows(H.V2, top, min64(top + sum_rows, H.V2.rows));
        task_gemm(&task, ONE, adjoint(rows), rows, ONE, H.T);
    }
    task_larft(&task, get_rows(tau, first, first + V.cols), H.T);
    task_submit(&task);
    return H;
}

/* C = H C, or H^H C if `inverse`. H acts on the last rows of C. */
static void apply_reflector(struct graph *g, const struct reflector *H, bool inverse,
                            struct view block_column, struct view W, bool is_next_panel)
{
    const int64_t width = H->T.cols;
    const struct view C = get_rows_from(block_column, block_column.rows - H->V2.rows - width);
    const struct view C1 = get_rows_above(C, width), C2 = get_rows_from(C, width);
    const struct view W1 = get_rows_above(W, width), W2 = get_rows(W, width, 2 * width);
    struct task task = is_next_panel ? make_task(g, "look ahead", PRIORITY_HIGH, C)
                                     : make_task(g, "update", PRIORITY_BULK, C);
    task_add_operand(&task, C, MODE_UPDATE);
    task_add_operand(&task, W, MODE_SCRATCH);
    task_add_operand(&task, H->storage_block, MODE_READ);
    task_gemm(&task, ONE, adjoint(H->V1), C1, ZERO, W1);
    task_gemm(&task, ONE, adjoint(H->V2), C2, ONE, W1);
    task_gemm(&task, ONE, inverse ? adjoint(H->T) : H->T, W1, ZERO, W2);
    task_gemm(&task, MINUS_ONE, H->V1, W2, ONE, C1);
    task_gemm(&task, MINUS_ONE, H->V2, W2, ONE, C2);
    task_submit(&task);
}

/* The kernel requires stored columns, so a panel of an adjoint view is factored in
   transpose_buffer. */
static void factor_panel(struct graph *g, struct view V, struct view tau,
                         struct view transpose_buffer)
{
    struct task task = make_task(g, "geqrf", PRIORITY_HIGH, V);
    task_add_operand(&task, V, MODE_UPDATE);
    if (V.transposed) {
        transpose_buffer = get_submatrix(transpose_buffer, 0, 0, V.rows, V.cols);
        task_add_operand(&task, transpose_buffer, MODE_SCRATCH);
        task_copy(&task, V, transpose_buffer);
        task_geqrf(&task, transpose_buffer, tau);
        task_copy(&task, transpose_buffer, V);
    } else {
        task_geqrf(&task, V, tau);
    }
    task_submit(&task);
}

void dag_geqrf(struct graph *g, struct view matrix, struct view tau)
{
    const struct block_columns A = partition_columns_at(g, matrix, tau.rows);
    const int64_t width = min64(A.width, tau.rows);
    const struct block_columns W = create_column_workspace(g, &A, 2 * width);
    const struct view storage =
        create_reflector_storage(g, get_columns(matrix, 0, tau.rows), width);
    const struct view transpose_buffer =
        graph_create_temporary(g, make_type_prototype(matrix), matrix.rows, width);
    struct superpanel superpanel = make_superpanel_iterator(g, &A);
    for (superpanel.workspace = &W; advance_superpanel(&superpanel);) {
        for (int64_t k = 0; k < superpanel.end; k++) {
            const bool has_panel = get_column_start(&A, k) < tau.rows;
            if (has_panel && k >= superpanel.first)
                factor_panel(g, get_panel(&A, k), get_matching_rows(tau, &A, k), transpose_buffer);
            if (has_panel && k + 1 < superpanel.end) {
                const struct reflector H = form_reflector(g, get_panel(&A, k), tau, storage,
                                                          get_column_start(&A, k), matrix.rows);
                for (int64_t j = max64(k + 1, superpanel.first); j < superpanel.end; j++)
                    apply_reflector(g, &H, true, get_block_column(&A, j), get_block_column(&W, j),
                                    j == k + 1);
                graph_discard(g, H.storage_block);
            }
            if (has_panel && k >= superpanel.first)
                graph_write_back(g, get_matching_rows(tau, &A, k));
            if (k >= superpanel.first)
                graph_write_back(g, get_block_column(&A, k));
        }
    }
}

/* Sets Q to a block column of the identity, whose diagonal starts in row `first`. */
static void set_identity(struct task *task, struct view Q, int64_t first)
{
    task_set(task, 0, 0, get_rows_above(Q, first));
    task_set(task, 0, 1, get_rows_from(Q, first));
}

/* Overwrites the block column Q, which stores H's vectors, with the same columns of H: [0; I - V1
   M; -V2 M], where M = T V1^H. */
static void expand_reflector(struct graph *g, const struct reflector *H, struct view Q,
                             int64_t first, struct view W)
{
    const struct view M = get_top_square(W);
    struct task task = make_task(g, "orgqr", PRIORITY_BULK, Q);
    task_add_operand(&task, Q, MODE_UPDATE);
    task_add_operand(&task, W, MODE_SCRATCH);
    task_add_operand(&task, H->storage_block, MODE_READ);
    task_gemm(&task, ONE, H->T, adjoint(H->V1), ZERO, M);
    task_trmm(&task, MINUS_ONE, transposed(upper(M)), transposed(H->V2));
    set_identity(&task, get_rows_above(Q, first + Q.cols), first);
    task_gemm(&task, MINUS_ONE, H->V1, M, ONE, get_top_square(get_rows_from(Q, first)));
    task_submit(&task);
}

/* Proceeds from right to left, since a block column of Q needs the reflectors stored in it and to
   its left. */
void dag_orgqr(struct graph *g, struct view matrix, struct view tau)
{
    const struct block_columns Q = reverse_block_columns(partition_columns_at(g, matrix, tau.rows));
    const struct block_columns W = create_column_workspace(g, &Q, 2 * min64(Q.width, tau.rows));
    const struct view storage =
        create_reflector_storage(g, get_columns(matrix, 0, tau.rows), Q.width);
    struct superpanel superpanel = make_superpanel_iterator(g, &Q);
    for (superpanel.workspace = &W; advance_superpanel(&superpanel);) {
        for (int64_t k = superpanel.first; k < Q.count; k++) {
            if (get_column_start(&Q, k) < tau.rows) {
                const struct reflector H =
                    form_reflector(g, get_panel(&Q, k), tau, storage, get_column_start(&Q, k),
                                   get_partial_sum_rows(matrix));
                for (int64_t j = superpanel.first; j < min64(k, superpanel.end); j++)
                    apply_reflector(g, &H, false, get_block_column(&Q, j), get_block_column(&W, j),
                                    false);
                if (k < superpanel.end)
                    expand_reflector(g, &H, get_block_column(&Q, k), get_column_start(&Q, k),
                                     get_block_column(&W, k));
                graph_discard(g, H.storage_block);
            } else if (k < superpanel.end) {
                struct task task =
                    make_task(g, "identity", PRIORITY_LIGHT, get_block_column(&Q, k));
                task_add_operand(&task, get_block_column(&Q, k), MODE_WRITE);
                set_identity(&task, get_block_column(&Q, k), get_column_start(&Q, k));
                task_submit(&task);
            }
        }
        write_back_superpanel(&superpanel);
    }
}

void dag_ormqr(struct graph *g, bool inverse, struct view V, struct view tau, struct view matrix)
{
    const struct block_columns C = partition_columns(g, matrix),
                               W = create_column_workspace(g, &C, 2 * min64(C.depth, V.cols));
    const struct view storage = create_reflector_storage(g, V, C.depth);
    const int64_t panel_count = ceil_div(V.cols, C.depth);
    struct superpanel superpanel = make_superpanel_iterator(g, &C);
    for (superpanel.workspace = &W; advance_superpanel(&superpanel);) {
        for (int64_t k = 0; k < panel_count; k++) {
            const int64_t first = (inverse ? k : panel_count - 1 - k) * C.depth;
            const struct view Vk = get_columns(V, first, min64(first + C.depth, V.cols));
            const struct reflector H = form_reflector(g, get_rows_from(Vk, first), tau, storage,
                                                      first, get_partial_sum_rows(V));
            for (int64_t j = superpanel.first; j < superpanel.end; j++)
                apply_reflector(g, &H, inverse, get_block_column(&C, j), get_block_column(&W, j),
                                false);
            graph_discard(g, H.storage_block);
        }
        write_back_superpanel(&superpanel);
    }
}

/* Returns the reflector of columns first .. end - 1 of V. */
static struct reflector form_panel_reflector(struct graph *g, struct view V, struct view tau,
                                             struct view storage, int64_t first, int64_t end)
{
    return form_reflector(g, get_rows_from(get_columns(V, first, end), first), tau, storage, first,
                          get_partial_sum_rows(V));
}

/* Sets T to zero, except for the diagonal blocks of `factor`, which have up to `nb` columns and
   are stored side by side from row `first_row`. */
static void store_diagonal_blocks(struct graph *g, struct view factor, int64_t nb,
                                  int64_t first_row, struct view T)
{
    struct task task = make_task(g, "copy", PRIORITY_LIGHT, T);
    task_set(&task, 0, 0, T);
    for (int64_t j = 0; j < T.cols; j += nb) {
        if (task.operation_count == MAX_OPERATIONS) {
            task_submit(&task);
            task = make_task(g, "copy", PRIORITY_LIGHT, T);
            task_add_operand(&task, T, MODE_UPDATE);
        }
        const int64_t order = min64(nb, T.cols - j);
        task_add_operand(&task, factor, MODE_READ);
        task_copy(&task, get_submatrix(factor, j, j, order, order),
                  get_submatrix(T, first_row, j, order, order));
    }
    task_submit(&task);
}

/* For nb <= width. The factor of consecutive blocks has their factors on its diagonal, so one
   panel yields several. */
static void form_narrow_factors(struct graph *g, struct view V, struct view tau, struct view T,
                                int64_t width)
{
    const int64_t nb = T.rows, panel_width = width / nb * nb;
    const struct view storage = create_reflector_storage(g, V, panel_width);
    for (int64_t first = 0; first < V.cols; first += panel_width) {
        const int64_t end = min64(first + panel_width, V.cols);
        V.block_index = T.block_index = first / width;
        const struct reflector H = form_panel_reflector(g, V, tau, storage, first, end);
        store_diagonal_blocks(g, H.T, nb, 0, get_columns(T, first, end));
        graph_discard(g, H.storage_block);
        graph_write_back(g, get_columns(T, first, end));
    }
}

/* Subtracts T V^H [V1; V2] H.T from the top of C, where V and T are the same columns of an earlier
   panel of H's block, and V has only H's rows. */
static void add_panel_coupling(struct graph *g, const struct reflector *H, struct view V,
                               struct view T, struct view W, struct view C)
{
    const struct view W1 = get_rows_above(W, V.cols), W2 = get_rows_from(W, V.cols);
    struct task task = make_task(g, "larft", PRIORITY_BULK, C);
    task_add_operand(&task, C, MODE_UPDATE);
    task_add_operand(&task, W, MODE_SCRATCH);
    task_add_operand(&task, H->storage_block, MODE_READ);
    task_add_operand(&task, V, MODE_READ);
    task_gemm(&task, ONE, adjoint(get_rows_above(V, C.cols)), H->V1, ZERO, W1);
    task_gemm(&task, ONE, adjoint(get_rows_from(V, C.cols)), H->V2, ONE, W1);
    task_gemm(&task, ONE, W1, H->T, ZERO, W2);
    task_gemm(&task, MINUS_ONE, T, W2, ONE, get_rows_above(C, T.rows));
    task_submit(&task);
}

/* For one block V of more than `width` reflectors, whose factor is formed a panel at a time. */
static void form_wide_factor(struct graph *g, struct view V, struct view tau, struct view T,
                             int64_t width)
{
    const struct view storage = create_reflector_storage(g, V, width),
                      W = graph_create_temporary(g, make_type_prototype(V), 2 * width, V.cols);
    for (int64_t first = 0; first < V.cols; first += width) {
        const int64_t end = min64(first + width, V.cols);
        V.block_index = T.block_index = first / width;
        const struct reflector H = form_panel_reflector(g, V, tau, storage, first, end);
        const struct view Tj = get_columns(T, first, end),
                          Wj = assign_block_index(get_columns(W, first, end), T.block_index);
        store_diagonal_blocks(g, H.T, width, first, Tj);
        for (int64_t i = 0; i < first; i += width)
            add_panel_coupling(g, &H, get_rows_from(get_columns(V, i, i + width), first),
                               get_submatrix(T, 0, i, i + width, width), Wj, Tj);
        graph_discard(g, H.storage_block);
        graph_discard(g, Wj);
        graph_write_back(g, Tj);
    }
}

/* The factorization uses its own block width, so its speed does not depend on nb. */
void dag_geqrt(struct graph *g, struct view matrix, struct view T)
{
    if (is_empty(matrix))
        return;
    const struct view tau = graph_create_host_matrix(g, matrix.type, T.cols, 1),
                      V = get_columns(matrix, 0, T.cols);
    dag_geqrf(g, matrix, tau);
    const int64_t nb = T.rows, width = get_max_block_width(g, matrix);
    if (nb <= width) {
        form_narrow_factors(g, V, tau, T, width);
        return;
    }
    for (int64_t first = 0; first < V.cols; first += nb) {
        const int64_t end = min64(first + nb, V.cols);
        form_wide_factor(g, get_rows_from(get_columns(V, first, end), first),
                         get_rows(tau, first, end), get_columns(T, first, end), width);
    }
}

/* Returns a temporary column with the diagonals of T's blocks. No kernel copies a diagonal to a
   column, so each part of it is multiplied by a vector of ones. */
static struct view extract_tau(struct graph *g, struct view T)
{
    const int64_t nb = T.rows, width = min64(nb, get_max_block_width(g, T));
    const struct view tau = graph_create_temporary(g, make_type_prototype(T), T.cols, 1),
                      W = graph_create_temporary(g, make_type_prototype(T), width, width + 1);
    for (int64_t j = 0, order; j < T.cols; j += order) {
        order = min64(min64(width, nb - j % nb), T.cols - j);
        const struct view D = get_submatrix(W, 0, 0, order, order),
                          ones = get_submatrix(W, 0, width, order, 1);
        struct task task = make_task(g, "extract tau", PRIORITY_HIGH, tau);
        task_add_operand(&task, tau, j == 0 ? MODE_WRITE : MODE_UPDATE);
        task_add_operand(&task, W, MODE_SCRATCH);
        if (j == 0)
            task_set(&task, 0, 0, tau);
        task_set(&task, 0, 0, D);
        task_set(&task, 1, 1, ones);
        task_copy(&task, restrict_band(get_submatrix(T, j % nb, j, order, order), 0, 0),
                  restrict_band(D, 0, 0));
        task_gemm(&task, ONE, D, ones, ZERO, get_rows(tau, j, j + order));
        task_submit(&task);
    }
    return tau;
}

/* V and the diagonals of T's blocks determine Q, which is applied in blocks of the step's own
   width. */
void dag_gemqrt(struct graph *g, bool inverse, struct view V, struct view T, struct view matrix)
{
    if (is_empty(V) || is_empty(matrix))
        return;
    dag_ormqr(g, inverse, V, extract_tau(g, T), matrix);
}
