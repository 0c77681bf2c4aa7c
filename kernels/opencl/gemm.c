/* CLBlast's GEMM. For a large product it makes padded copies of all three operands. The copies are
   stored in the queue's workspace, and the product is split until they fit. */
#include "kernels/opencl/operations.h"

#include <clblast_c.h>

/* A multiple of CLBlast's tiles. */
enum { TILE = 128 };

struct product {
    char transa, transb;
    struct scalar alpha, beta;
    struct block A, B, C;
};

/* There are four compute queues, and all their workspaces fit in the GPU memory that the runtime
   does not use. */
static size_t get_workspace_capacity(const struct gpu_info *gpu)
{
    return (size_t)min64(min64((int64_t)gpu->memory / 64, (int64_t)gpu->max_buffer_bytes),
                         192 << 20);
}

static int64_t get_inner_dimension(const struct product *x)
{
    return x->transa == 'N' ? x->A.cols : x->A.rows;
}

static CLBlastTranspose to_clblast_transpose(char trans)
{
    return trans == 'N'   ? CLBlastTransposeNo
           : trans == 'T' ? CLBlastTransposeYes
                          : CLBlastTransposeConjugate;
}

#define SHAPE(x)                                                                                   \
    CLBlastLayoutColMajor, to_clblast_transpose((x)->transa), to_clblast_transpose((x)->transb),   \
        (size_t)(x)->C.rows, (size_t)(x)->C.cols, (size_t)get_inner_dimension(x)
#define OFFSET_AND_LD(A) (size_t)(A).offset, (size_t)(A).ld
#define OPERANDS(x, type)                                                                          \
    alpha.type, (x)->A.buffer, OFFSET_AND_LD((x)->A), (x)->B.buffer, OFFSET_AND_LD((x)->B),        \
        beta.type, (x)->C.buffer, OFFSET_AND_LD((x)->C), &queue->handle, reset_last_event(queue),  \
        queue->workspace

size_t get_gemm_workspace_bytes(struct queue *queue, char transa, char transb, struct block A,
                                struct block B, struct block C)
{
    const struct product *x = &(struct product){transa, transb, .A = A, B, C};
    static __typeof__(CLBlastSGemmTempBufferSize) *const size_functions[] = {
        [TYPE_S] = CLBlastSGemmTempBufferSize,
        [TYPE_D] = CLBlastDGemmTempBufferSize,
        [TYPE_C] = CLBlastCGemmTempBufferSize,
        [TYPE_Z] = CLBlastZGemmTempBufferSize};
    size_t bytes = 0;
    check_queue_result(queue,
                       size_functions[x->C.type](SHAPE(x), OFFSET_AND_LD(x->A), OFFSET_AND_LD(x->B),
                                                 OFFSET_AND_LD(x->C), &queue->handle, &bytes),
                       "sizing CLBlast's GEMM");
    return bytes;
}

static CLBlastStatusCode call_clblast(struct queue *queue, const struct product *x)
{
    const union element alpha = make_element(x->C.type, x->alpha);
    const union element beta = make_element(x->C.type, scalar_equals(x->beta, 0) ? ZERO : x->beta);
    switch (x->C.type) {
    case TYPE_S:
        return CLBlastSgemmWithTempBuffer(SHAPE(x), OPERANDS(x, s));
    case TYPE_D:
        return CLBlastDgemmWithTempBuffer(SHAPE(x), OPERANDS(x, d));
    case TYPE_C:
        return CLBlastCgemmWithTempBuffer(SHAPE(x), OPERANDS(x, c));
    default:
        return CLBlastZgemmWithTempBuffer(SHAPE(x), OPERANDS(x, z));
    }
}

/* Rows (side 'L') or columns ('R') of op(A). */
static struct block slice_operand(char side, char trans, struct block A, int64_t first, int64_t end)
{
    return slice_block((side == 'L') == (trans == 'N') ? 'L' : 'R', A, first, end);
}

/* The product with its longest dimension restricted to first .. end - 1. */
static struct product slice_product(struct product x, int64_t longest, int64_t first, int64_t end)
{
    if (longest == x.C.cols) {
        x.B = slice_operand('R', x.transb, x.B, first, end);
        x.C = slice_block('R', x.C, first, end);
    } else if (longest == x.C.rows) {
        x.A = slice_operand('L', x.transa, x.A, first, end);
        x.C = slice_block('L', x.C, first, end);
    } else {
        x.A = slice_operand('R', x.transa, x.A, first, end);
        x.B = slice_operand('L', x.transb, x.B, first, end);
        x.beta = first == 0 ? x.beta : ONE;
    }
    return x;
}

static void multiply_in_chunks(struct queue *queue, struct product x)
{
    if (queue->failed)
        return;
    const size_t capacity = get_workspace_capacity(&queue->context->device->description);
    const size_t needed = get_gemm_workspace_bytes(queue, x.transa, x.transb, x.A, x.B, x.C);
    const int64_t longest = max64(max64(x.C.rows, x.C.cols), get_inner_dimension(&x));
    if (needed > capacity && longest > TILE) {
        multiply_in_chunks(queue, slice_product(x, longest, 0, get_split_point(longest, TILE)));
        multiply_in_chunks(queue,
                           slice_product(x, longest, get_split_point(longest, TILE), longest));
        return;
    }
    if (needed > 0 && !queue->workspace)
        queue->failed |= allocate_buffer(queue->context, capacity, &queue->workspace) != STATUS_OK;
    if (!queue->failed)
        check_queue_result(queue, call_clblast(queue, &x), "CLBlast's GEMM");
}

void gemm(struct queue *queue, char transa, char transb, struct scalar alpha, struct block A,
          struct block B, struct scalar beta, struct block C)
{
    /* The first call in each type compiles. First calls are serialized, so that identical devices
       share one compilation. */
    static pthread_mutex_t compile_lock = PTHREAD_MUTEX_INITIALIZER;
    if (scalar_equals(alpha, 0)) {
        scale_band(queue, make_full_band(), false, beta, C);
        return;
    }
    const bool first = !queue->context->has_multiplied[C.type];
    queue->context->has_multiplied[C.type] = true;
    if (first) {
        pthread_mutex_lock(&compile_lock);
        override_faulty_tuning(queue, C.type);
    }
    multiply_in_chunks(queue, (struct product){transa, transb, alpha, beta, A, B, C});
    if (first)
        pthread_mutex_unlock(&compile_lock);
}
