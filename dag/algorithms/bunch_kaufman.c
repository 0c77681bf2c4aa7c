/* The Bunch-Kaufman factorization. A pivot may come from any column, so there is no look-ahead, and
   a panel needs the entire trailing matrix in one memory. Panels run on the host until the trailing
   matrix fits on the first device, and on that device afterwards. */
#include "dag/algorithms/indefinite.h"

#include "dag/block_columns.h"
#include "dag/region.h"
#include "kernels/bunch_kaufman.h"

/* The width of an update's block columns, in panels. It gives few tasks and small diagonal
   triangles. */
enum { PANELS_PER_UPDATE = 16 };

static struct task make_placed_task(struct graph *g, const char *name, bool on_device,
                                    enum priority_class priority, struct view target)
{
    struct task task = make_task(g, name, priority, target);
    task.placement = on_device ? PLACE_OWNER : PLACE_CPU;
    return task;
}

/* C -= L W^H, for a lower triangle C. L W^H is Hermitian, so a diagonal block is a syr2k with alpha
   = -1/2. */
static void update_trailing_matrix(struct graph *g, bool hermitian, bool on_device, struct view L,
                                   struct view W, struct view C)
{
    const int64_t width = PANELS_PER_UPDATE * L.cols;
    for (int64_t first = 0; first < C.cols; first += width) {
        const int64_t end = min64(first + width, C.cols);
        const struct view Cj = get_submatrix(C, first, first, C.rows - first, end - first),
                          Wj = get_rows(W, first, end);
        struct task task = make_placed_task(g, "update", on_device, PRIORITY_BULK, Cj);
        task_add_operand(&task, Cj, MODE_UPDATE);
        task_syr2k(&task, hermitian, make_real_scalar(-0.5), get_rows(L, first, end), Wj, ONE,
                   get_top_square(Cj));
        task_gemm(&task, MINUS_ONE, get_rows_from(L, end), get_transpose_or_adjoint(Wj, hermitian),
                  ONE, get_rows_below_square(Cj));
        task_submit(&task);
    }
}

static bool fits_on_device(const struct graph *g, struct view A, int64_t remaining, int64_t width)
{
    return get_packed_bytes(A.type, remaining, remaining) +
               get_packed_bytes(A.type, remaining, 2 * count_lasyf_columns(width)) <=
           graph_get_geometry(g)->budget;
}

/* `pivots` has the format of KERNEL_LASYF. */
static void factor_panels(struct graph *g, bool hermitian, struct view A, struct view pivots)
{
    const int64_t n = A.rows,
                  width = min64(min64(get_max_block_width(g, A), MAX_INDEFINITE_PANEL_WIDTH), n),
                  depth = width + 2;
    const bool forward = is_lower(A);
    bool on_device = graph_is_in_place(g, A);
    struct view factors = {0};
    graph_record_width(g, width);
    struct task task = make_placed_task(g, "set", false, PRIORITY_HIGH, pivots);
    task_set(&task, 0, 0, pivots);
    task_submit(&task);
    for (int64_t k = 0; k < n; k += width) {
        const int64_t remaining = n - k, offset = forward ? k : 0, next = forward ? width : 0;
        const bool moves_to_device = !on_device && fits_on_device(g, A, remaining, width);
        if (k == 0 || moves_to_device)
            factors = graph_create_temporary(g, A, remaining, count_lasyf_columns(width));
        on_device |= moves_to_device;
        const struct view trailing = get_submatrix(A, offset, offset, remaining, remaining),
                          panel_factors =
                              get_submatrix(factors, forward ? factors.rows - remaining : 0, 0,
                                            remaining, factors.cols);
        task = make_placed_task(g, "lasyf", on_device, PRIORITY_HIGH, trailing);
        task_lasyf(&task, hermitian, trailing, get_rows(pivots, k, min64(k + width + 1, n)), k,
                   panel_factors);
        task_submit(&task);
        if (remaining <= width)
            return;
        const struct view C =
            get_submatrix(trailing, next, next, remaining - width, remaining - width);
        update_trailing_matrix(g, hermitian, on_device,
                               get_submatrix(panel_factors, next, 0, C.rows, depth),
                               get_submatrix(panel_factors, next, depth, C.rows, depth),
                               forward ? C : get_transpose_or_adjoint(C, hermitian));
    }
}

/* Converts `pivots` from elimination order to LAPACK's format in P. Returns the info. */
static int store_pivots(struct graph *g, bool forward, struct view pivots, struct view P)
{
    const struct block from = graph_acquire(g, pivots, MODE_READ),
                       to = graph_acquire(g, P, MODE_WRITE);
    const int n = (int)P.rows;
    int info = 0;
    for (int k = 0; k < n && from.buffer && to.buffer; k++) {
        const int pivot = *(const int *)get_element_address(from, k, PIVOT),
                  row = forward ? k : n - 1 - k;
        *(int *)get_element_address(to, row, 0) =
            forward ? pivot : (pivot > 0 ? n + 1 : -n - 1) - pivot;
        if (info == 0 && !*(const int *)get_element_address(from, k, IS_REGULAR))
            info = row + 1;
    }
    return info;
}

static int run_sytrf(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)result;
    const struct indefinite_system *x = context;
    const struct view A = outputs[0], P = outputs[1],
                      pivots = graph_create_host_matrix(g, TYPE_INT, A.rows, PIVOT_FIELDS);
    factor_panels(g, x->hermitian, A, pivots);
    return store_pivots(g, is_lower(A), pivots, P);
}

int dag_sytrf(struct graph *g, const struct indefinite_system *x)
{
    const struct transaction transaction = {run_sytrf, x,
                                            .outputs = {{x->A, MODE_UPDATE}, {x->P, MODE_WRITE}}};
    return is_empty(x->A) ? 0 : graph_run_transaction(g, &transaction);
}
