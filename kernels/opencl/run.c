/* The kernels that this back end has, and the operation that runs each. */
#include "kernels/opencl/operations.h"

static struct triangular make_triangular(struct arguments x)
{
    return (struct triangular){x.side, x.uplo, x.transa, x.diag, x.a};
}

static struct arguments clear_operand_b(struct arguments x)
{
    x.b.buffer = NULL;
    return x;
}

#define KERNELS(X)                                                                                 \
    X(UPLOAD, transfer_band(queue, true, x.band, x.a, x.c))                                        \
    X(DOWNLOAD, transfer_band(queue, false, x.band, x.c, x.a))                                     \
    X(COPY, copy_band(queue, x.band, x.a, x.c))                                                    \
    X(ADJOINT,                                                                                     \
      add_band(queue, make_full_band(), false, x.transa == 'T' ? 'T' : 'C', x.a, ZERO, x.c))       \
    X(SET, set_band(queue, x.band, x.alpha, x.beta, x.c))                                          \
    X(SCALE, scale_band(queue, x.band, x.hermitian, x.alpha, x.c))                                 \
    X(SWAP, apply_swaps(queue, x.side, x.backward, x.a, x.first, x.c))                             \
    X(GEMM, gemm(queue, x.transa, x.transb, x.alpha, x.a, x.b, x.beta, x.c))                       \
    X(TRSM, trsm(queue, make_triangular(x), x.alpha, x.c))                                         \
    X(TRMM, trmm(queue, make_triangular(x), x.alpha, x.c))                                         \
    X(SYRK, update_symmetric_rank_k(queue, clear_operand_b(x)))                                    \
    X(SYR2K, update_symmetric_rank_k(queue, x))                                                    \
    X(SYMM, symm(queue, x))                                                                        \
    X(LARFT, larft(queue, x.a, x.c))                                                               \
    X(TRTRI, trtri(queue, x.uplo, x.diag, x.c))                                                    \
    X(LAUUM, lauum(queue, x.uplo, x.c))                                                            \
    X(GATHER, gather_or_scatter(queue, x.side, false, x.a, x.b, x.c))                              \
    X(SCATTER, gather_or_scatter(queue, x.side, true, x.a, x.b, x.c))                              \
    X(ADD, add_band(queue, make_full_band(), false, 'N', x.a, ONE, x.c))                           \
    X(FIND_ZERO, find_zero(queue, x.a, &x.result->info))

#define DEFINE(name, call)                                                                         \
    static void run_##name(struct queue *queue, struct arguments x)                                \
    {                                                                                              \
        call;                                                                                      \
    }
KERNELS(DEFINE)

#define LIST(name, call) [KERNEL_##name] = run_##name,
static void (*const operations[KERNEL_COUNT])(struct queue *, struct arguments) = {KERNELS(LIST)};

bool has_kernel(enum kernel kernel)
{
    return operations[kernel];
}

#define NAME(name, call) [KERNEL_##name] = #name,
const char *get_kernel_name(enum kernel kernel)
{
    static const char *const names[KERNEL_COUNT] = {KERNELS(NAME)};
    return names[kernel];
}

enum status enqueue_opencl_kernel(struct queue *queue, enum kernel kernel,
                                  const struct arguments *arguments)
{
    operations[kernel](queue, *arguments);
    return queue->failed ? STATUS_FAILED : STATUS_OK;
}
