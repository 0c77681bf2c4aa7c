/* Reduction from band to tridiagonal or bidiagonal form by bulge chasing, with form->width sweeps
   per task, and the back-transformation of the vectors (Q2). */
#include "dag/algorithms/stages/stages.h"

#include "kernels/host/chase.h"
#include "kernels/secular/tree.h"

/* Each block reflector is two products. */
enum { BLOCKS_PER_TASK = MAX_OPERATIONS / 2 };

/* The minimum number of sweeps per block reflector. A narrow band would otherwise have too many
   blocks. */
enum { MIN_SWEEPS = 8 };

/* Returns storage for the reflectors of the sweeps from `first` on: the space above the diagonal in
   a block column of form->scratch_square, or a temporary for the first sweeps, whose reflectors are
   too long. */
static struct view get_sweep_storage(struct graph *g, const struct band_form *form, int64_t first,
                                     int64_t cols)
{
    const int64_t n = form->band.cols, left = ceil_div(n, form->width) * form->width - first;
    return left + cols <= form->scratch_square.cols
               ? get_submatrix(form->scratch_square, 0, left, n - first, cols)
               : graph_create_temporary(g, form->band, n - first, cols);
}

static void chase_bulges(struct graph *g, struct band_form *form, bool keep_reflectors)
{
    const int64_t n = form->band.cols, width = form->width;
    struct view *sweeps = graph_allocate(g, (size_t)ceil_div(n, width) * sizeof *sweeps);
    for (int64_t first = 0; sweeps && first < n - 1; first += width) {
        const int64_t count = min64(width, n - 1 - first);
        if (keep_reflectors)
            sweeps[first / width] =
                get_sweep_storage(g, form, first, form->bidiagonal ? 2 * count : count);
        struct task task = make_task(g, "chase", PRIORITY_HIGH, get_columns(form->band, first, n));
        task_chase_bulges(&task, form->bidiagonal, count, task.target, sweeps[first / width]);
        task_submit(&task);
    }
    form->sweeps = sweeps;
}

struct view solve_band(struct graph *g, struct band_form *form, bool keep_reflectors)
{
    const int64_t n = form->band.cols, rows = n + form->bidiagonal;
    if (form->width > 0)
        chase_bulges(g, form, keep_reflectors);
    form->tree = graph_create_temporary(g, (struct view){.type = TYPE_D}, rows,
                                        count_tree_columns(rows, form->bidiagonal));
    struct task task = make_task(g, "divide and conquer", PRIORITY_HIGH, form->tree);
    task_divide_and_conquer(&task, get_two_diagonals(form), form->tree);
    task_submit(&task);
    return get_submatrix(form->tree, 0, 0, n, 1);
}

static int write_blocks(const struct block *operands, const void *context)
{
    host_form_chase_blocks(context, operands[1], operands[0]);
    return 0;
}

/* Applies to Z the block reflectors of steps first .. end - 1, which are stored in `blocks`. W is
   scratch. */
static void apply_block_reflectors(struct graph *g, const struct chase_blocks *x,
                                   struct view blocks, int64_t first, int64_t end, struct view Z,
                                   struct view W)
{
    const int64_t block_width = 2 * x->sweeps;
    blocks = get_columns(blocks, (first - x->first_step) * block_width,
                         (end - x->first_step) * block_width);
    struct task task =
        make_task(g, "undo chase", PRIORITY_BULK,
                  get_rows(Z, get_reflector_top(x, first), get_reflector_bottom(x, end - 1)));
    task_add_operand(&task, task.target, MODE_UPDATE);
    task_add_operand(&task, blocks, MODE_READ);
    task_add_operand(&task, W, MODE_SCRATCH);
    for (int64_t t = first; t < end; t++) {
        const struct view C = get_rows(Z, get_reflector_top(x, t), get_reflector_bottom(x, t));
        const struct view VY =
            get_submatrix(blocks, 0, (t - first) * block_width, C.rows, block_width);
        task_gemm(&task, ONE, adjoint(get_columns(VY, 0, x->sweeps)), C, ZERO, W);
        task_gemm(&task, MINUS_ONE, get_columns(VY, x->sweeps, block_width), W, ONE, C);
    }
    task_submit(&task);
}

/* The host forms the block reflectors explicitly, in batches of about the size of a panel. The
   reflectors begin at row `top` of Z. */
static void multiply_by_sweeps(const struct superpanel *superpanel, struct view reflectors,
                               int64_t top, struct chase_blocks x)
{
    struct graph *g = superpanel->graph;
    const struct block_columns *Z = superpanel->matrix;
    const int64_t step_count = ceil_div(x.n - get_reflector_top(&x, 0), x.bandwidth),
                  height = x.bandwidth + x.sweeps - 1;
    const int64_t max_steps = max64(Z->matrix.rows * Z->depth / (height * 2 * x.sweeps), 1);
    for (; x.first_step < step_count; x.first_step += max_steps) {
        const int64_t end = min64(x.first_step + max_steps, step_count);
        const struct view blocks =
            graph_create_temporary(g, Z->matrix, height, 2 * x.sweeps * (end - x.first_step));
        struct task task = make_task(g, "chase blocks", PRIORITY_BULK, blocks);
        task.function = write_blocks;
        task.context = &x;
        task.context_size = sizeof x;
        task_add_operand(&task, blocks, MODE_WRITE);
        task_add_operand(&task, reflectors, MODE_READ);
        task_submit(&task);
        for (int64_t t = x.first_step; t < end; t += BLOCKS_PER_TASK)
            for (int64_t j = superpanel->first; j < superpanel->end; j++)
                apply_block_reflectors(
                    g, &x, blocks, t, min64(t + BLOCKS_PER_TASK, end),
                    get_rows_from(get_block_column(Z, j), top),
                    get_rows_above(get_block_column(superpanel->workspace, j), x.sweeps));
        graph_discard(g, blocks);
    }
}

/* A reflector overlaps the next step of the previous sweep, but no earlier step. So the groups of
   sweeps are applied in reverse order, and each group from the top down. */
static void apply_q2_by_gemm(const struct superpanel *superpanel, struct view reflectors,
                             int64_t top, int64_t bandwidth)
{
    const int64_t sweeps = max64(bandwidth, MIN_SWEEPS);
    for (int64_t first = (reflectors.cols - 1) / sweeps * sweeps; first >= 0; first -= sweeps)
        multiply_by_sweeps(superpanel, reflectors, top,
                           (struct chase_blocks){reflectors.rows, bandwidth, first,
                                                 min64(sweeps, reflectors.cols - first), 0});
}

static void apply_q2_by_kernel(const struct superpanel *superpanel, struct view reflectors,
                               int64_t top)
{
    for (int64_t j = superpanel->first; j < superpanel->end; j++) {
        struct task task = make_task(superpanel->graph, "undo chase", PRIORITY_BULK,
                                     get_rows_from(get_block_column(superpanel->matrix, j), top));
        task_apply_q2(&task, reflectors, task.target);
        task_submit(&task);
    }
}

/* The stored band is the adjoint of the matrix's band, so the reflectors of the right vectors come
   first. */
void apply_q2_to_vectors(struct graph *g, const struct band_form *form, enum side side,
                         struct view Z)
{
    const int64_t b = form->bandwidth;
    const bool use_kernel = b == MAX_BANDWIDTH && graph_has_device_kernel(g, KERNEL_APPLY_Q2);
    const struct block_columns columns = partition_by_device(g, Z),
                               W = create_column_workspace(g, &columns, max64(b, MIN_SWEEPS));
    struct superpanel superpanel = make_superpanel_iterator(g, &columns);
    for (superpanel.workspace = use_kernel ? NULL : &W; advance_superpanel(&superpanel);) {
        for (int64_t k = ceil_div(Z.rows - 1, form->width) - 1; k >= 0; k--) {
            const int64_t count = form->sweeps[k].cols / (form->bidiagonal ? 2 : 1);
            const struct view reflectors =
                get_columns(form->sweeps[k], side * count, (side + 1) * count);
            if (use_kernel)
                apply_q2_by_kernel(&superpanel, reflectors, k * form->width);
            else
                apply_q2_by_gemm(&superpanel, reflectors, k * form->width, b);
        }
    }
}
