#include "dag/task.h"

#include "dag/region.h"

struct task make_task(struct graph *g, const char *name, enum priority_class priority,
                      struct view target)
{
    return (struct task){.graph = g, .name = name, .priority = priority, .target = target};
}

void task_add_operand(struct task *task, struct view A, enum mode mode)
{
    if (is_empty(A))
        return;
    for (int i = 0; i < task->operand_count; i++) {
        struct operand *operand = &task->operands[i];
        if (view_contains(operand->view, A)) {
            /* Reading an operand that the task has already written needs no MODE_READ. */
            operand->mode |= mode & MODE_WRITE;
            return;
        }
    }
    if (task->operand_count < MAX_OPERANDS)
        task->operands[task->operand_count++] = (struct operand){A, mode};
    else
        task->has_overflowed = true;
}

bool task_can_halt(const struct task *task)
{
    bool halts = false;
    for (int i = 0; i < task->operation_count; i++)
        halts |= get_kernel_descriptor(task->operations[i].kernel)->stops_on_info;
    return halts;
}

bool task_is_reversible(const struct task *task)
{
    return task->operation_count == 1 &&
           get_kernel_descriptor(task->operations->kernel)->is_reversible;
}

double count_operation_flops(const struct operation *operation)
{
    const int flop_factor =
        get_kernel_descriptor(operation->kernel)->flops * (is_complex(operation->c.type) ? 4 : 1);
    return flop_factor == 0
               ? 0
               : flop_factor * (double)region_count_elements(view_get_region(operation->c)) *
                     (double)operation->a.cols;
}

static void add_operation(struct task *task, struct operation operation)
{
    const struct kernel_descriptor *kernel = get_kernel_descriptor(operation.kernel);
    if (is_empty(kernel->c.mode ? operation.c : operation.a))
        return;
    task_add_operand(task, operation.c, kernel->c.mode);
    task_add_operand(task, operation.a, kernel->a.mode);
    task_add_operand(task, operation.b, kernel->b.mode);
    if (task->operation_count < MAX_OPERATIONS)
        task->operations[task->operation_count++] = operation;
    else
        task->has_overflowed = true;
}

/* If `factor` is zero, operation.c is declared write-only, so its old values are not
   transferred. */
static void add_scaling_operation(struct task *task, struct operation operation,
                                  struct scalar factor)
{
    if (scalar_equals(factor, 0))
        task_add_operand(task, operation.c, MODE_WRITE);
    add_operation(task, operation);
}

void task_copy(struct task *task, struct view A, struct view C)
{
    const enum kernel kernel = A.transposed == C.transposed ? KERNEL_COPY : KERNEL_ADJOINT;
    add_operation(task, (struct operation){.kernel = kernel, .a = A, .c = C});
}

void task_set(struct task *task, double off_diagonal, double diagonal, struct view C)
{
    const struct scalar alpha = make_real_scalar(off_diagonal), beta = make_real_scalar(diagonal);
    add_operation(task, (struct operation){KERNEL_SET, .alpha = alpha, .beta = beta, .c = C});
}

void task_scale(struct task *task, bool hermitian, struct scalar alpha, struct view C)
{
    add_scaling_operation(task, (struct operation){KERNEL_SCALE, hermitian, .alpha = alpha, .c = C},
                          alpha);
}

void task_add(struct task *task, struct view A, struct view C)
{
    add_operation(task, (struct operation){KERNEL_ADD, .a = A, .c = C});
}

void task_gather(struct task *task, struct view A, struct view indices, struct view C)
{
    add_operation(task, (struct operation){KERNEL_GATHER, .a = A, .b = indices, .c = C});
}

void task_scatter(struct task *task, struct view A, struct view indices, struct view C)
{
    if (!is_empty(A))
        add_operation(task, (struct operation){KERNEL_SCATTER, .a = A, .b = indices, .c = C});
}

void task_swap(struct task *task, struct view P, int64_t first, bool backward, struct view C)
{
    if (!is_empty(P))
        add_operation(task, (struct operation){KERNEL_SWAP, .backward = backward, .first = first,
                                               .a = P, .c = C});
}

static void add_product(struct task *task, enum kernel kernel, bool hermitian, struct scalar alpha,
                        struct view A, struct view B, struct scalar beta, struct view C)
{
    if (A.cols > 0)
        add_scaling_operation(task,
                              (struct operation){kernel, hermitian, .alpha = alpha, .beta = beta,
                                                 .a = A, .b = B, .c = C},
                              beta);
}

void task_gemm(struct task *task, struct scalar alpha, struct view A, struct view B,
               struct scalar beta, struct view C)
{
    add_product(task, KERNEL_GEMM, false, alpha, A, B, beta, C);
}

void task_symm(struct task *task, bool hermitian, struct scalar alpha, struct view A, struct view B,
               struct scalar beta, struct view C)
{
    add_product(task, KERNEL_SYMM, hermitian, alpha, A, B, beta, C);
}

void task_syrk(struct task *task, bool hermitian, struct scalar alpha, struct view A,
               struct scalar beta, struct view C)
{
    add_product(task, KERNEL_SYRK, hermitian, alpha, A, (struct view){0}, beta, C);
}

void task_syr2k(struct task *task, bool hermitian, struct scalar alpha, struct view A,
                struct view B, struct scalar beta, struct view C)
{
    add_product(task, KERNEL_SYR2K, hermitian, alpha, A, B, beta, C);
}

void task_trsm(struct task *task, struct scalar alpha, struct view T, struct view C)
{
    add_operation(task, (struct operation){KERNEL_TRSM, .alpha = alpha, .a = T, .c = C});
}

void task_trmm(struct task *task, struct scalar alpha, struct view T, struct view C)
{
    add_operation(task, (struct operation){KERNEL_TRMM, .alpha = alpha, .a = T, .c = C});
}

void task_accumulate_norms(struct task *task, char norm, bool real_parts, struct view A,
                           struct view weights, struct view y)
{
    if (!is_empty(A))
        add_operation(task, (struct operation){KERNEL_NORMS, real_parts, .a = A, .b = weights,
                                               .c = y, .norm = norm});
}

void task_lag2s(struct task *task, struct view A, struct view scales, int64_t first, struct view C)
{
    add_operation(task,
                  (struct operation){KERNEL_LAG2S, .first = first, .a = A, .b = scales, .c = C});
}

static void add_panel_operation(struct task *task, enum kernel kernel, struct view C,
                                struct view pivots_or_tau, int64_t first)
{
    task->placement = PLACE_PANEL;
    add_operation(task, (struct operation){kernel, .first = first, .b = pivots_or_tau, .c = C});
}

void task_getrf(struct task *task, struct view C, struct view P, int64_t first)
{
    add_panel_operation(task, KERNEL_GETRF, C, P, first);
}

void task_potrf(struct task *task, struct view C, int64_t first)
{
    add_panel_operation(task, KERNEL_POTRF, C, (struct view){0}, first);
}

void task_geqrf(struct task *task, struct view C, struct view tau)
{
    add_panel_operation(task, KERNEL_GEQRF, C, tau, 0);
}

void task_chase_bulges(struct task *task, bool bidiagonal, int64_t sweeps, struct view band,
                       struct view reflectors)
{
    add_operation(task, (struct operation){bidiagonal ? KERNEL_GB2BD : KERNEL_SB2ST,
                                           .first = sweeps, .b = reflectors, .c = band});
}

void task_apply_q2(struct task *task, struct view reflectors, struct view Z)
{
    add_operation(task, (struct operation){KERNEL_APPLY_Q2, .a = reflectors, .c = Z});
}

void task_divide_and_conquer(struct task *task, struct view T, struct view tree)
{
    add_operation(task, (struct operation){tree.rows > T.cols ? KERNEL_BDSDC : KERNEL_STEDC, .a = T,
                                           .c = tree});
}

void task_form_leaf_vectors(struct task *task, struct view levels, int64_t first, struct view Q)
{
    add_operation(task,
                  (struct operation){KERNEL_LEAF_VECTORS, .first = first, .a = levels, .c = Q});
}

void task_form_merge_vectors(struct task *task, struct view rows, struct view pairs, struct view U)
{
    add_operation(task, (struct operation){KERNEL_MERGE_VECTORS, .a = rows, .b = pairs, .c = U});
}

void task_lasyf(struct task *task, bool hermitian, struct view C, struct view pivots, int64_t first,
                struct view factors)
{
    add_operation(task, (struct operation){KERNEL_LASYF, hermitian, .first = first, .a = pivots,
                                           .b = factors, .c = C});
}

void task_larft(struct task *task, struct view tau, struct view T)
{
    add_operation(task, (struct operation){KERNEL_LARFT, .a = tau, .c = T});
}

void task_trtri(struct task *task, struct view T)
{
    add_operation(task, (struct operation){KERNEL_TRTRI, .c = T});
}

void task_lauum(struct task *task, struct view T)
{
    add_operation(task, (struct operation){KERNEL_LAUUM, .c = T});
}

void task_find_zero(struct task *task, struct view A, int64_t first)
{
    task->placement = PLACE_DATA;
    task->target = restrict_band(A, 0, 0);
    add_operation(task, (struct operation){KERNEL_FIND_ZERO, .first = first, .a = task->target});
}

void task_check_pivots(struct task *task, struct view P, int64_t first, struct view C)
{
    add_operation(task, (struct operation){KERNEL_CHECK_PIVOTS, .first = first, .a = P, .c = C});
}
