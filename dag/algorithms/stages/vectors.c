/* Forms the vectors of the tridiagonal or bidiagonal matrix from its tree, and back-transforms
   them. The vectors of each child of a node are formed in sequence, and multiplied by that child's
   rows of the node's U. The columns of this product are independent, which allows several devices,
   a subset of the vectors, and a result that exceeds device memory. */
#include "dag/algorithms/stages/stages.h"

#include "kernels/secular/tree.h"

struct subtree {
    struct view levels;
    int level;
    struct node node;
};

/* Returns the node's rows of `count` fields, starting at field `first` of the node's level. */
static struct view get_node_fields(struct subtree x, int first, int count)
{
    return get_submatrix(x.levels, x.node.start, x.level * LEVEL_FIELDS + first, x.node.size,
                         count);
}

static void form_leaf(struct graph *g, struct subtree x, int64_t first, struct view Z)
{
    const struct block_columns columns = partition_by_device(g, Z);
    for (int64_t j = 0; j < columns.count; j++) {
        struct task task = make_task(g, "leaf", PRIORITY_BULK, get_block_column(&columns, j));
        if (x.node.size == 1)
            task_set(&task, 1, 1, task.target);
        else
            task_form_leaf_vectors(&task, get_node_fields(x, 0, count_level_columns(x.node.size)),
                                   first + get_column_start(&columns, j), task.target);
        task_submit(&task);
    }
}

/* Sets the rows of Z from `top` on to Q times the same rows of U. `rows` and `pairs` define the
   rows and columns of U. */
static void merge_child_vectors(const struct superpanel *superpanel, struct view Q,
                                struct view rows, struct view pairs, int64_t top)
{
    struct graph *g = superpanel->graph;
    const struct block_columns *Z = superpanel->matrix;
    for (int64_t k = 0; k < Q.cols; k += Z->depth) {
        const int64_t end = min64(k + Z->depth, Q.cols);
        for (int64_t j = superpanel->first; j < superpanel->end; j++) {
            const struct view C = get_rows(get_block_column(Z, j), top, top + Q.rows);
            const struct view U =
                assign_block_index(graph_create_temporary(g, C, end - k, C.cols), j);
            struct task task = make_task(g, "secular vectors", PRIORITY_BULK, U);
            task_form_merge_vectors(&task, get_rows(rows, top + k, top + end),
                                    get_matching_rows(pairs, Z, j), U);
            task_submit(&task);

            task = make_task(g, "merge", PRIORITY_BULK, C);
            task_gemm(&task, ONE, get_columns(Q, k, end), U, k == 0 ? ZERO : ONE, C);
            task_submit(&task);
            graph_discard(g, U);
        }
    }
}

/* Z may lack the node's last row. */
static void form_node(struct graph *g, struct subtree x, int64_t first, struct view Z)
{
    if (x.node.size <=
        min64(max64(graph_get_geometry(g)->tuning.min_width, 2), MAX_TREE_LEAF_SIZE)) {
        form_leaf(g, x, first, Z);
        return;
    }
    const struct block_columns columns = partition_by_device(g, Z);
    for (int second = 0;
         second < 2 && get_child_node(x.node, second).start < x.node.start + Z.rows &&
         !graph_has_failed(g);
         second++) {
        const struct node child = get_child_node(x.node, second);
        const int64_t top = child.start - x.node.start;
        const struct view Q =
            graph_create_temporary(g, Z, min64(child.size, Z.rows - top), child.size);
        form_node(g, (struct subtree){x.levels, x.level + 1, child}, 0, Q);
        for (struct superpanel superpanel = make_superpanel_iterator(g, &columns);
             advance_superpanel(&superpanel);)
            merge_child_vectors(&superpanel, Q, get_node_fields(x, 0, ROW_FIELDS),
                                get_rows_from(get_node_fields(x, ROW_FIELDS, PAIR_FIELDS), first),
                                top);
        graph_discard(g, Q);
    }
}

void form_vectors(struct graph *g, const struct band_form *form, enum side side, int64_t first,
                  struct view Z)
{
    const struct tuning saved_tuning = graph_get_geometry(g)->tuning;
    struct tuning tuning = saved_tuning;
    tuning.width = max64(Z.rows, saved_tuning.width);
    tuning.skips_write_back = tuning.hides_width = true;
    tuning.cpu_panels = false;
    graph_set_tuning(g, &tuning);
    const int64_t n = form->tree.rows, left = TREE_SCRATCH + side * count_level_columns(n);
    const struct view levels = get_columns(form->tree, left, left + count_level_columns(n));
    form_node(g, (struct subtree){levels, 0, {0, n}}, first, Z);
    if (!form->bidiagonal)
        graph_discard(g, form->tree);
    if (form->width > 0)
        apply_q2_to_vectors(g, form, side, Z);
    graph_set_tuning(g, &saved_tuning);
    const struct view V = form->panels[side].V;
    dag_ormqr(g, false, V, form->panels[side].tau, get_rows_from(Z, Z.rows - V.rows));
}
