#include "dag/kernel_call.h"

struct kernel_call make_kernel_call(const struct operation *operation, struct tile a, struct tile b,
                                    struct tile c)
{
    return (struct kernel_call){operation->kernel,
                                operation->hermitian,
                                operation->backward,
                                operation->alpha,
                                operation->beta,
                                operation->first,
                                a,
                                b,
                                c,
                                .norm = operation->norm};
}

static int64_t get_logical_rows(struct tile A)
{
    return A.transposed ? A.block.cols : A.block.rows;
}

static int64_t get_logical_cols(struct tile A)
{
    return A.transposed ? A.block.rows : A.block.cols;
}

/* The band of the result is not adjusted for the offset (i, j). */
static struct tile get_subtile(struct tile A, int64_t i, int64_t j, int64_t rows, int64_t cols)
{
    A.block = A.transposed ? get_sub_block(A.block, j, i, cols, rows)
                           : get_sub_block(A.block, i, j, rows, cols);
    return A;
}

static struct tile get_tile_rows(struct tile A, int64_t first, int64_t end)
{
    return get_subtile(A, first, 0, end - first, get_logical_cols(A));
}

static struct tile transform_tile(struct tile A, bool transpose, bool conjugate)
{
    A.transposed ^= transpose;
    A.conjugated ^= conjugate;
    return A;
}

static struct scalar conjugate_scalar_if(bool conjugate, struct scalar x)
{
    return (struct scalar){x.re, conjugate ? -x.im : x.im};
}

static char get_trans_option(struct tile A)
{
    return (char)(!A.transposed ? 'N' : A.conjugated && is_complex(A.block.type) ? 'C' : 'T');
}

static void set_triangle_options(struct arguments *arguments, struct tile T)
{
    arguments->uplo = T.band.low >= 0 ? 'L' : 'U';
    arguments->diag = T.band.low > 0 || T.band.high < 0 ? 'U' : 'N';
}

/* Kernels write their result in stored orientation. The equation is therefore transposed and
   conjugated like the result, which exchanges left with right and lower with upper. */
static struct arguments make_kernel_arguments(const struct kernel_call *kernel_call)
{
    const struct kernel_descriptor *kernel = get_kernel_descriptor(kernel_call->kernel);
    const struct tile c = kernel_call->c;
    const bool symmetric = kernel->transposition == TRANSPOSE_NEITHER;
    const bool transpose = c.transposed && !symmetric, conjugate = c.conjugated && !symmetric;
    const bool exchange = transpose && kernel->transposition == TRANSPOSE_AND_EXCHANGE;
    const struct tile a =
        transform_tile(exchange ? kernel_call->b : kernel_call->a, transpose, conjugate);
    const struct tile b =
        transform_tile(exchange ? kernel_call->a : kernel_call->b, transpose, conjugate);
    struct arguments arguments = {
        .side = c.transposed ? 'R' : 'L',
        .transa = get_trans_option(a),
        .transb = get_trans_option(b),
        .norm = kernel_call->norm,
        .hermitian = kernel_call->hermitian,
        .backward = kernel_call->backward,
        .from_peer = kernel_call->from_peer,
        .imported = kernel_call->imported,
        .alpha = conjugate_scalar_if(conjugate, kernel_call->alpha),
        .beta = conjugate_scalar_if(conjugate, kernel_call->beta),
        .a = a.block,
        .b = b.block,
        .c = c.block,
        .band = is_band_on_input(kernel) ? a.band : c.band,
        .first = kernel_call->first,
        .work = kernel_call->work,
        .arithmetic = kernel_call->arithmetic,
        .scratch = kernel_call->scratch,
    };
    set_triangle_options(&arguments, kernel->a.elements == ELEMENTS_TRIANGLE ? a : c);
    return arguments;
}

static enum status run_single_kernel(const struct kernel_call *kernel_call,
                                     const struct kernel_table *table, struct queue *queue,
                                     struct kernel_result *result)
{
    struct arguments arguments = make_kernel_arguments(kernel_call);
    arguments.result = result;
    return table->run[kernel_call->kernel](queue, kernel_call->kernel, &arguments);
}

/* A symmetric update of a trapezoid is an update of its triangle, and one or two GEMMs for the rows
   below. */
static enum status run_trapezoid(const struct kernel_call *kernel_call,
                                 const struct kernel_table *table, struct queue *queue,
                                 struct kernel_result *result)
{
    const int64_t m = get_logical_rows(kernel_call->c), n = get_logical_cols(kernel_call->c);
    const bool has_b = get_kernel_descriptor(kernel_call->kernel)->b.mode;
    struct kernel_call top = *kernel_call, bottom = *kernel_call;
    top.a = get_tile_rows(kernel_call->a, 0, n);
    top.b = has_b ? get_tile_rows(kernel_call->b, 0, n) : top.a;
    top.c = get_tile_rows(kernel_call->c, 0, n);
    enum status status = run_single_kernel(&top, table, queue, result);

    bottom.kernel = KERNEL_GEMM;
    bottom.a = get_tile_rows(kernel_call->a, n, m);
    bottom.b = transform_tile(top.b, true, kernel_call->hermitian);
    bottom.c = get_tile_rows(kernel_call->c, n, m);
    if (status == STATUS_OK)
        status = run_single_kernel(&bottom, table, queue, result);

    bottom.a = get_tile_rows(kernel_call->b, n, m);
    bottom.b = transform_tile(top.a, true, kernel_call->hermitian);
    bottom.alpha = conjugate_scalar_if(kernel_call->hermitian, kernel_call->alpha);
    bottom.beta = make_real_scalar(1);
    if (status == STATUS_OK && has_b)
        status = run_single_kernel(&bottom, table, queue, result);
    return status;
}

enum status kernel_call_run(const struct kernel_call *kernel_call, const struct kernel_table *table,
                            struct queue *queue, struct kernel_result *result)
{
    if (get_kernel_descriptor(kernel_call->kernel)->transposition == TRANSPOSE_NEITHER &&
        get_logical_rows(kernel_call->c) > get_logical_cols(kernel_call->c))
        return run_trapezoid(kernel_call, table, queue, result);
    return run_single_kernel(kernel_call, table, queue, result);
}

int64_t kernel_call_get_width(const struct kernel_call *kernel_call)
{
    return get_logical_cols(kernel_call->c);
}

static bool is_same_tile(struct tile A, struct tile B)
{
    return A.block.buffer == B.block.buffer && A.block.offset == B.block.offset &&
           A.block.rows == B.block.rows && A.block.cols == B.block.cols &&
           A.block.ld == B.block.ld && A.transposed == B.transposed && A.conjugated == B.conjugated;
}

/* Returns whether B consists of the columns immediately after A, from row `row_offset` down. */
static bool is_right_neighbour(struct tile A, struct tile B, int64_t row_offset)
{
    return is_same_tile(get_subtile(A, row_offset, get_logical_cols(A),
                                    get_logical_rows(A) - row_offset, get_logical_cols(B)),
                        B) &&
           (!A.transposed || A.block.rows + B.block.rows <= A.block.ld);
}

static bool is_same_scalar(struct scalar x, struct scalar y)
{
    return x.re == y.re && x.im == y.im;
}

bool kernel_call_can_merge(const struct kernel_call *left, const struct kernel_call *right)
{
    if (left->kernel != right->kernel || left->first != right->first ||
        left->backward != right->backward || !is_same_scalar(left->alpha, right->alpha) ||
        !is_same_scalar(left->beta, right->beta))
        return false;
    const int64_t m = get_logical_rows(left->c), n = get_logical_cols(left->c);
    switch (get_kernel_descriptor(left->kernel)->merge_rule) {
    case MERGE_SAME_A:
        return is_right_neighbour(left->c, right->c, 0) && is_same_tile(left->a, right->a) &&
               left->a.band.low == right->a.band.low && left->a.band.high == right->a.band.high;
    case MERGE_SAME_A_ADJACENT_B:
        return is_right_neighbour(left->c, right->c, 0) && is_same_tile(left->a, right->a) &&
               is_right_neighbour(left->b, right->b, 0);
    case MERGE_TRAPEZOIDS:
        return is_right_neighbour(left->c, right->c, n) &&
               is_same_tile(get_tile_rows(left->a, n, m), right->a);
    case MERGE_NEVER:
        break;
    }
    return false;
}

static struct tile widen_tile(struct tile A, int64_t extra_cols)
{
    return get_subtile(A, 0, 0, get_logical_rows(A), get_logical_cols(A) + extra_cols);
}

struct kernel_call kernel_call_merge(struct kernel_call left, const struct kernel_call *right)
{
    left.c = widen_tile(left.c, get_logical_cols(right->c));
    if (get_kernel_descriptor(left.kernel)->merge_rule == MERGE_SAME_A_ADJACENT_B)
        left.b = widen_tile(left.b, get_logical_cols(right->c));
    return left;
}
