/* Scales A, factors it in single precision and refines the solution, all in one transaction. The
   caller's matrices are written after the transaction, so a double-precision solver can run after
   any failure. */
#include "dag/algorithms/mixed/system.h"
#include "dag/block_columns.h"
#include "kernels/host/operations.h"

/* factors = R A S. Each block column is converted on the device that will factor it. */
static void convert_to_single(const struct mixed_system *s)
{
    const struct block_columns C = partition_columns(s->graph, s->factors);
    for (struct superpanel superpanel = make_superpanel_iterator(s->graph, &C);
         advance_superpanel(&superpanel);) {
        for (int64_t j = superpanel.first; j < superpanel.end; j++) {
            const int64_t first = get_column_start(&C, j), top = s->hermitian ? first : 0;
            struct task task = make_task(s->graph, "narrow", PRIORITY_BULK,
                                         get_rows_from(get_block_column(&C, j), top));
            task_lag2s(&task, get_rows_from(get_columns(s->A, first, get_column_end(&C, j)), top),
                       get_rows_from(s->scales.view, top), first - top, task.target);
            task_submit(&task);
        }
        write_back_superpanel(&superpanel);
    }
}

/* Returns the factorization's info. The factors' host memory is accessed only if they do not fit on
   the devices. */
static int factor_in_single(struct mixed_system *s, const struct tuning *tuning)
{
    struct graph *g = s->graph;
    const struct view F =
        graph_create_host_matrix(g, get_single_type(s->A.type), s->A.rows, s->A.cols);
    s->factors = !s->hermitian ? F : s->A.transposed ? adjoint(upper(F)) : lower(F);

    /* Scratch memory is allocated only from the capacity that remains after A and the factors. */
    struct tuning conversion_tuning = *tuning;
    conversion_tuning.scratch_bytes = 0;
    graph_set_tuning(g, &conversion_tuning);
    convert_to_single(s);
    graph_set_tuning(g, tuning);
    if (s->hermitian)
        dag_potrf(g, s->factors);
    else
        dag_getrf(g, s->factors, s->P);
    return graph_pop_info(g);
}

/* C = A, on the host, so that writing C back does not depend on a device. */
static void copy_through_host(struct graph *g, struct view A, struct view C)
{
    const struct block from = graph_acquire(g, A, MODE_READ);
    const struct block to = from.buffer ? graph_acquire(g, C, MODE_WRITE) : from;
    if (to.buffer)
        host_copy(from, to, make_full_band());
    graph_write_back(g, C);
}

static int factor_and_refine(struct mixed_system *s, const struct refinement_plan *plan,
                             struct view B, struct view X)
{
    struct graph *g = s->graph;
    tune_for_passes(g, s->width, s->width);
    const int iter = compute_equilibration(s);
    if (iter != 0)
        return iter;
    if (factor_in_single(s, &plan->factor_tuning) != 0)
        return ITER_NO_FACTORS;
    graph_acquire(g, s->P, MODE_READ);
    if (is_empty(B))
        return 0;

    const struct host_vectors rhs_copy = create_host_vectors(g, B.type, B.rows, B.cols);
    const struct block rhs = graph_acquire(g, B, MODE_READ);
    if (!rhs.buffer)
        return ITER_NO_SPEEDUP;
    host_copy(rhs, rhs_copy.block, make_full_band());
    return refine_solution(s, plan->max_steps, rhs_copy.block,
                           (struct host_vectors){X, graph_acquire(g, X, MODE_WRITE)});
}

struct refinement {
    struct mixed_system *system;
    const struct refinement_plan *plan;
    struct view B, X;
};

/* The result is LAPACK's `iter`. The pivots and X are host matrices, even in a step that cannot
   resume, because the caller's must stay unmodified if `iter` is negative. */
static int run_refinement(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)g, (void)outputs;
    const struct refinement *x = context;
    *(int *)result = x->plan->max_steps > 0 ? factor_and_refine(x->system, x->plan, x->B, x->X)
                                            : ITER_NO_SPEEDUP;
    return 0;
}

int dag_refine(struct graph *g, const struct refinement_plan *plan, struct view A, struct view P,
               struct view B, struct view X)
{
    struct mixed_system s = {g, is_lower(A), plan->width > 0 ? plan->width : UNLIMITED_WIDTH, A,
                             .P = graph_create_host_matrix(g, TYPE_INT, P.rows, 1)};
    const struct view solution = graph_create_host_matrix(g, X.type, X.rows, X.cols);
    int iter;
    const struct refinement refinement = {&s, plan, B, solution};
    graph_run_transaction(g, &(struct transaction){run_refinement, &refinement, .result = &iter,
                                                   .result_size = sizeof iter});
    if (iter >= 0) {
        copy_through_host(g, s.P, P);
        copy_through_host(g, solution, X);
    }
    return graph_has_failed(g) ? ITER_NO_SPEEDUP : iter;
}
