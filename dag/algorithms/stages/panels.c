/* The building blocks of a reduction to band form. Each panel is as wide as the band. */
#include "dag/algorithms/stages/stages.h"

#include "kernels/host/chase.h"
#include "kernels/host/operations.h"

/* The products' speed grows with the bandwidth, and so does the host's time for the chase. */
static int64_t choose_bandwidth(const struct graph *g, int64_t n, int64_t width)
{
    const bool use_max_bandwidth = n >= 4096 || graph_has_device_kernel(g, KERNEL_SB2ST);
    const int64_t preferred = min64(use_max_bandwidth ? MAX_BANDWIDTH : MAX_BANDWIDTH / 2, n);
    return min64(preferred, width >= 4 ? width / 2 : width);
}

/* The padding stays zero. */
struct reduction begin_reduction(struct graph *g, enum type type, int64_t n, int reserved_count,
                                 struct band_form *form)
{
    const struct view prototype = {.type = type};
    const int64_t sides = form->bidiagonal ? 2 : 1;
    const int64_t max_width =
        max64(get_max_block_width(g, graph_create_temporary(g, prototype, n, n)) / sides, 1);
    const int64_t b = form->bandwidth = choose_bandwidth(g, n, max_width),
                  order = ceil_div(n, b) * b;
    form->width = min64(max_width / b * b, order);
    form->band = graph_create_host_matrix(g, type, (sides + 1) * b, n);
    const struct tuning tuning = make_uniform_tuning(g, form->width);
    graph_set_tuning(g, &tuning);
    struct reduction r = {g,
                          partition_columns_evenly(
                              g, graph_create_temporary(g, prototype, order, order), form->width),
                          b,
                          UNBOUNDED,
                          graph_create_temporary(g, prototype, order, b),
                          graph_create_temporary(g, prototype, sides * form->width, b)};
    const int64_t first_resident = keep_trailing_resident(g, &r.A, reserved_count);
    if (graph_get_geometry(g)->period == 1 && graph_has_device_kernel(g, KERNEL_SB2ST))
        r.first_merged = first_resident;
    return r;
}

void end_reduction(const struct reduction *r)
{
    graph_discard(r->graph, r->VT);
    graph_discard(r->graph, r->scratch);
    graph_allow_eviction(r->graph);
}

struct view factor_band_panel(const struct reduction *r, struct view panel, struct view tau,
                              struct view V)
{
    struct task task = make_task(r->graph, "geqrf", PRIORITY_HIGH, panel);
    task_geqrf(&task, panel, tau);
    task_submit(&task);

    const struct view T = get_top_square(r->scratch),
                      VT = get_rows_from(r->VT, r->VT.rows - V.rows);
    task = make_task(r->graph, "larft", PRIORITY_HIGH, assign_block_index(VT, panel.block_index));
    task_add_operand(&task, T, MODE_SCRATCH);
    task_set(&task, 0, 1, V);
    task_copy(&task, strictly_lower(panel), strictly_lower(V));
    task_gemm(&task, ONE, adjoint(V), V, ZERO, T);
    task_larft(&task, tau, T);
    task_gemm(&task, ONE, V, T, ZERO, VT);
    task_submit(&task);
    return VT;
}

/* The owner of a block column computes its rows of Y without communication. */
void multiply_by_adjoint(const struct reduction *r, struct view X, struct view Y)
{
    const int64_t top = r->A.matrix.rows - X.rows, left = r->A.matrix.cols - Y.rows;
    for (int64_t j = left / r->A.width; j < r->A.count; j = get_task_group_end(r, j)) {
        const int64_t first = max64(get_column_start(&r->A, j), left),
                      end = get_column_end(&r->A, get_task_group_end(r, j) - 1);
        const struct view Yj = assign_block_index(get_rows(Y, first - left, end - left), j);
        struct task task = make_task(r->graph, "multiply", PRIORITY_BULK, Yj);
        task_gemm(&task, ONE, adjoint(get_submatrix(r->A.matrix, top, first, X.rows, end - first)),
                  X, ZERO, Yj);
        task_submit(&task);
    }
}

/* The band's last 2 b rows begin with the diagonal. */
static int store_band(const struct block *operands, const void *context)
{
    const struct block band = operands[0], L = operands[1];
    const int64_t b = *(const int64_t *)context;
    struct block as_full = get_sub_block(band, band.rows - 2 * b, 0, L.rows, L.cols);
    as_full.ld--;
    host_set(band, make_full_band(), ZERO, ZERO);
    host_copy(L, as_full, (struct band){0, b});
    return 0;
}

void extract_band(const struct reduction *r, struct view L, int64_t k, const struct band_form *form)
{
    const int64_t n = form->band.cols, first = get_column_start(&r->A, k),
                  end = min64(get_column_end(&r->A, k), n);
    L = get_submatrix(L, first, first, min64(end + r->bandwidth, n) - first, end - first);
    struct task task =
        make_task(r->graph, "band", PRIORITY_BULK, get_columns(form->band, first, end));
    task.function = store_band;
    task.context = &r->bandwidth;
    task.context_size = sizeof r->bandwidth;
    task_add_operand(&task, task.target, MODE_WRITE);
    task_add_operand(&task, restrict_band(L, 0, r->bandwidth), MODE_READ);
    task_submit(&task);
}
