/* Inverses in place, from triangles and from LU factors. */
#include "dag/algorithms/algorithms.h"
#include "dag/algorithms/triangular.h"

/* Block column j of the result depends on the triangle's block columns from j on, counted from the
   right for an upper triangle. So panel k first updates the block columns before k, and is then
   overwritten with the first term of its own result. In this order the inversion can overlap a
   factorization panel by panel. */
typedef void panel_update_function(struct graph *g, struct view panel, struct view rows);
typedef void panel_start_function(struct graph *g, struct view panel);

/* Returns the rows of block column j in which panel k has entries. */
static struct view get_panel_rows(const struct block_columns *T, int64_t k, int64_t j)
{
    return get_triangle_rows(T->matrix, get_column_start(T, k), get_column_end(T, k),
                             get_block_column(T, j));
}

static void apply_panels(const struct superpanel *superpanel, const struct block_columns *T,
                         panel_update_function *update_columns, panel_start_function *start_panel)
{
    for (int64_t k = superpanel->first; k < T->count; k++) {
        for (int64_t j = superpanel->first; j < min64(k, superpanel->end); j++)
            update_columns(superpanel->graph, get_panel_rows(T, k, k), get_panel_rows(T, k, j));
        if (k < superpanel->end)
            start_panel(superpanel->graph, get_panel_rows(T, k, k));
    }
}

/* Unless is_final, a result that fits on the devices is not written back. */
static void process_panels(struct graph *g, struct view matrix, bool is_final,
                           panel_update_function *update_columns, panel_start_function *start_panel)
{
    const struct block_columns L = partition_columns(g, matrix);
    for (struct superpanel superpanel = make_superpanel_iterator(g, &L);
         advance_superpanel(&superpanel);) {
        apply_panels(&superpanel, &L, update_columns, start_panel);
        if (is_final || superpanel.end - superpanel.first < L.count)
            write_back_superpanel(&superpanel);
    }
}

static void substitute_panel(struct graph *g, struct view L, struct view X)
{
    struct task task = make_task(g, "solve", PRIORITY_LIGHT, X);
    eliminate_block_column(&task, ONE, L, X);
}

/* The diagonal block D and the rest R become D^-1 and -R D^-1, the first step of solving for
   columns of the identity. */
static void invert_panel(struct graph *g, struct view T)
{
    const struct view D = get_diagonal_rows(T, T);
    struct task task = make_task(g, "trtri", PRIORITY_LIGHT, T);
    task_add_operand(&task, T, MODE_UPDATE);
    task_trsm(&task, MINUS_ONE, transposed(D), transposed(get_off_diagonal_rows(T, T)));
    task_trtri(&task, D);
    task_submit(&task);
}

void dag_trtri(struct graph *g, struct view L)
{
    process_panels(g, L, true, substitute_panel, invert_panel);
}

/* The top block of X becomes L^H X. */
static void multiply_by_panel_adjoint(struct graph *g, struct view L, struct view X)
{
    const struct view top = get_rows_above(X, L.cols);
    struct task task = make_task(g, "update", PRIORITY_BULK, X);
    task_add_operand(&task, X, MODE_UPDATE);
    task_add_operand(&task, L, MODE_READ);
    task_trmm(&task, ONE, adjoint(get_top_square(L)), top);
    task_gemm(&task, ONE, adjoint(get_rows_below_square(L)), get_rows_from(X, L.cols), ONE, top);
    task_submit(&task);
}

static void square_panel(struct graph *g, struct view L)
{
    struct task task = make_task(g, "lauum", PRIORITY_BULK, L);
    task_add_operand(&task, L, MODE_UPDATE);
    task_lauum(&task, get_top_square(L));
    task_syrk(&task, true, ONE, adjoint(get_rows_below_square(L)), ONE, get_top_square(L));
    task_submit(&task);
}

void dag_potri(struct graph *g, struct view L)
{
    process_panels(g, L, false, substitute_panel, invert_panel);
    process_panels(g, L, true, multiply_by_panel_adjoint, square_panel);
}

/* Copies the strictly lower part of the panel L to W, and zeroes that part of L. */
static void move_panel_to_workspace(struct graph *g, struct view L, struct view W)
{
    struct task task = make_task(g, "copy", PRIORITY_LIGHT, W);
    task_copy(&task, strictly_lower(L), strictly_lower(W));
    task_submit(&task);

    task = make_task(g, "zero", PRIORITY_LIGHT, strictly_lower(L));
    task_set(&task, 0, 0, strictly_lower(L));
    task_submit(&task);
}

/* Solves X L = U^-1 from the right, overwriting L and U, and undoes the pivoting. A block column of
   U^-1 depends on no column to its right, so X can overwrite those columns before the block column
   is formed. */
void dag_getri(struct graph *g, struct view LU, struct view P)
{
    dag_require_nonsingular(g, upper(LU));
    const struct block_columns X = reverse_block_columns(partition_columns(g, LU)),
                               L = create_column_workspace(g, &X, LU.rows);
    struct block_columns U = X;
    U.matrix = upper(LU);
    struct superpanel superpanel = make_group_iterator(g, &X);
    for (superpanel.workspace = &L; advance_superpanel(&superpanel);) {
        apply_panels(&superpanel, &U, substitute_panel, invert_panel);
        for (int64_t j = superpanel.first; j < superpanel.end; j++)
            move_panel_to_workspace(g, get_panel(&X, j), get_panel(&L, j));
        for (int64_t k = 0; k < superpanel.end; k++) {
            if (k >= superpanel.first) {
                struct task task = make_task(g, "solve", PRIORITY_HIGH, get_block_column(&X, k));
                task_trsm(&task, ONE, transposed(strictly_lower(get_top_square(get_panel(&L, k)))),
                          transposed(get_block_column(&X, k)));
                task_submit(&task);
            }
            for (int64_t j = max64(k + 1, superpanel.first); j < superpanel.end; j++) {
                struct task task = make_task(g, "update", PRIORITY_BULK, get_block_column(&X, j));
                task_gemm(&task, MINUS_ONE, get_block_column(&X, k),
                          get_matching_rows(get_block_column(&L, j), &X, k), ONE,
                          get_block_column(&X, j));
                task_submit(&task);
            }
            if (k >= superpanel.first)
                graph_write_back(g, get_block_column(&X, k));
        }
    }

    /* In host memory one task suffices, since the thread pool partitions its rows. */
    const struct block_columns rows = partition_columns(g, transposed(LU));
    const int64_t blocks_per_task = graph_is_valid_on_host(LU) ? rows.count : 1;
    for (int64_t i = 0; i < rows.count; i += blocks_per_task) {
        struct task task =
            make_task(g, "swap", PRIORITY_BULK, get_block_columns(&rows, i, i + blocks_per_task));
        task.placement = PLACE_DATA;
        task_swap(&task, P, 0, true, task.target);
        task_submit(&task);
    }
}
