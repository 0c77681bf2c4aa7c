/* The steps of a graph that are not BLAS or LAPACK routines: the program's tasks, copies and
   determinants. */
#include "dag/algorithms/algorithms.h"
#include "dag/algorithms/layout.h"
#include "dag/footprint.h"
#include "kernels/base/active_calls.h"
#include "src/api/graph.h"
#include "src/machine/backends.h"
#include "src/machine/settings.h"
#include "src/plan/search.h"

#include <ctype.h>
#include <stdlib.h>

struct user_task {
    hyla_task *function;
    void *context;
    struct block block;
    int flags;
};

static int run_user_task(const struct block *operands, const void *context)
{
    const struct user_task *user = context;
    const struct block A = operands[0].buffer ? operands[0] : user->block;
    add_dependent_work(+1);
    const int info = user->function(A.rows, A.cols, A.buffer ? get_element_address(A, 0, 0) : NULL,
                                    A.ld, user->context);
    add_dependent_work(-1);
    return info;
}

static enum mode get_access_mode(int flags)
{
    return (flags & HYLA_READ ? MODE_READ : 0) | (flags & HYLA_WRITE ? MODE_WRITE : 0);
}

static void build_user_task(struct graph *g, const struct view *views, const void *context)
{
    const struct user_task *user = context;
    struct task task = make_task(g, "task", PRIORITY_BULK, views[0]);
    task.placement = user->flags & HYLA_ON_CALLER ? PLACE_CALLER : PLACE_CPU;
    task.function = run_user_task;
    task.context = user;
    task.context_size = sizeof *user;
    task_add_operand(&task, views[0], get_access_mode(user->flags));
    task_submit(&task);
}

int hyla_graph_task(hyla_graph *graph, hyla_task *task, void *context, struct hyla_matrix matrix,
                    int flags)
{
    struct user_task user = {task, context, .flags = flags};
    if (check_can_add_step(graph))
        return check_can_add_step(graph);
    if (!task)
        return -2;
    if (!convert_matrix_to_block(matrix, &user.block))
        return -4;
    if (!get_access_mode(flags) || (flags & ~(HYLA_READ | HYLA_WRITE | HYLA_ON_CALLER)))
        return -5;
    return add_custom_step(graph, &(struct step){{{user.block, .mode = get_access_mode(flags)}},
                                                 .can_fail = true,
                                                 .allows_speculation = true,
                                                 .build = build_user_task,
                                                 .context = &user});
}

enum { FROM, TO };

/* `band` and `source` are oriented as the destination is stored. The source may be stored
   `transposed` relative to the destination, or have general strides (`is_strided`). */
struct copy_step {
    struct band band;
    bool transposed, is_strided;
    struct strided_matrix source;
};

static void build_copy(struct graph *g, const struct view *v, const void *context)
{
    const struct copy_step *copy = context;
    struct strided_matrix source = copy->source;
    source.extent = v[FROM];
    if (copy->is_strided)
        dag_copy_strided(g, &source, copy->band, v[TO]);
    else
        dag_copy_band(g, copy->transposed ? transposed(v[FROM]) : v[FROM], copy->band, v[TO]);
}

static struct hyla_strided transpose_strided(struct hyla_strided x)
{
    return (struct hyla_strided){x.type, x.n, x.m, x.a, x.column_step, x.row_step};
}

/* Returns false unless `x` is a valid column-major matrix. The stride of a dimension of length 1 is
   ignored. */
static bool convert_to_column_major(struct hyla_strided x, struct block *block)
{
    const int64_t ld = x.n > 1 && x.m > 0 ? x.column_step : max64(x.m, 1);
    return (x.row_step == 1 || x.m <= 1 || x.n == 0) &&
           convert_matrix_to_block((struct hyla_matrix){x.type, x.m, x.n, x.a, ld}, block);
}

/* Sets `extent` to one column that spans the lowest to the highest address of `x`. Returns false if
   `x` is invalid or the span overflows. */
static bool compute_extent(struct hyla_strided x, struct block *extent)
{
    int64_t row_span, column_span;
    if (!convert_matrix_to_block((struct hyla_matrix){x.type, x.m, x.n, x.a, max64(x.m, 1)},
                                 extent) ||
        __builtin_mul_overflow(x.m - 1, x.row_step, &row_span) ||
        __builtin_mul_overflow(x.n - 1, x.column_step, &column_span) ||
        max64(row_span, column_span) > UNBOUNDED / 16 ||
        min64(row_span, column_span) < -UNBOUNDED / 16)
        return false;
    const int64_t length = llabs(row_span) + llabs(column_span) + 1;
    *extent = make_block(
        extent->type, get_element_address(*extent, min64(row_span, 0) + min64(column_span, 0), 0),
        length, 1, length);
    return true;
}

static struct tuning choose_copy_tuning(struct block C)
{
    struct settings settings;
    settings_read(&settings);
    const int64_t width =
        settings.nb > 0 ? settings.nb : max64(get_transfer_width(C) / 512, 1) * 512;
    return (struct tuning){width, width, width, .skips_write_back = true, .hides_width = true};
}

int hyla_graph_copy(hyla_graph *graph, char part, struct hyla_strided from, struct hyla_strided to)
{
    struct copy_step copy = {.band = make_full_band()};
    struct step step = {
        {{.mode = MODE_READ}, {.mode = MODE_WRITE}}, .build = build_copy, .context = &copy};
    struct block *A = &step.arguments[FROM].block, *C = &step.arguments[TO].block;
    if (check_can_add_step(graph))
        return check_can_add_step(graph);
    part = (char)toupper((unsigned char)part);
    if (part != 'A' && part != 'L' && part != 'U')
        return -2;
    copy.band.low = part == 'L' ? 0 : copy.band.low;
    copy.band.high = part == 'U' ? 0 : copy.band.high;
    if (!convert_to_column_major(to, C)) {
        from = transpose_strided(from);
        to = transpose_strided(to);
        copy.band = transpose_band(copy.band);
    }
    if (!convert_to_column_major(to, C) || C->type == TYPE_INT || from.m > to.m || from.n > to.n)
        return -4;
    if (from.m < 0 || from.n < 0)
        return -3;
    if (from.m == 0 || from.n == 0)
        from = (struct hyla_strided){.type = to.type};
    copy.transposed = !convert_to_column_major(from, A);
    copy.is_strided = (copy.transposed && !convert_to_column_major(transpose_strided(from), A)) ||
                      A->type != C->type;
    if (copy.is_strided) {
        if (!compute_extent(from, A) || is_on_device(A->buffer))
            return -3;
        copy.source = (struct strided_matrix){
            .block = make_block(A->type, from.a, from.m, from.n, from.column_step),
            .row_stride = from.row_step};
    }
    if (A->type == TYPE_INT || (is_complex(A->type) && !is_complex(C->type)))
        return -3;
    if (footprints_overlap(*A, *C))
        return -4;
    step.tuning = choose_copy_tuning(*C);
    return add_custom_step(graph, &step);
}

static void build_determinant(struct graph *g, const struct view *v, const void *context)
{
    (void)context;
    dag_compute_determinant(g, v[0], v[1], v[2]);
}

int hyla_graph_determinant(hyla_graph *graph, struct hyla_matrix factors, const int *ipiv,
                           double result[3])
{
    struct block LU;
    if (check_can_add_step(graph))
        return check_can_add_step(graph);
    if (!convert_matrix_to_block(factors, &LU) || LU.type == TYPE_INT || LU.rows != LU.cols ||
        LU.rows == 0)
        return -2;
    if (!ipiv || !result)
        return ipiv ? -4 : -3;
    return add_custom_step(
        graph, &(struct step){{{LU, .mode = MODE_READ},
                               {make_block(TYPE_INT, ipiv, LU.rows, 1, LU.rows), .mode = MODE_READ},
                               {make_block(TYPE_D, result, 3, 1, 3), .mode = MODE_WRITE}},
                              .build = build_determinant});
}
