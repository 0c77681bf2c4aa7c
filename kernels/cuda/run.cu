/* The table of this back end's kernels, and the operation that runs each. */
#include "kernels/cuda/driver.cuh"
#include "kernels/cuda/integer.cuh"
#include "kernels/cuda/operations.cuh"
#include "kernels/ops/ops.h"

namespace hyla
{
namespace
{

using Operation = void (*)(Queue *queue, const Arguments &x);

#define OPERATION(call) [](Queue *queue, const Arguments &x) { call; }

const struct {
    enum kernel kernel;
    Operation operation;
} KERNELS[] = {
    {KERNEL_UPLOAD, OPERATION(transfer_band(queue, x.band, x.a, x.c))},
    {KERNEL_DOWNLOAD, OPERATION(transfer_band(queue, x.band, x.a, x.c))},
    {KERNEL_COPY, OPERATION((x.imported    ? transfer_band
                             : x.from_peer ? copy_from_peer
                                           : copy)(queue, x.band, x.a, x.c))},
    {KERNEL_ADJOINT, OPERATION(copy_adjoint(queue, x.transa != 'T', x.a, x.c))},
    {KERNEL_SET, OPERATION(set_elements(queue, x.band, x.alpha, x.beta, x.c))},
    {KERNEL_SCALE, OPERATION(scale(queue, x.band, x.hermitian, x.alpha, x.c))},
    {KERNEL_SWAP, OPERATION(swap(queue, x.side, x.backward, x.a, x.first, x.c))},
    {KERNEL_GEMM, OPERATION(gemm(queue, x.transa, x.transb, x.alpha, x.a, x.b, x.beta, x.c))},
    {KERNEL_TRSM, OPERATION(trsm(queue, x.side, x.uplo, x.transa, x.diag, x.alpha, x.a, x.c))},
    {KERNEL_TRMM, OPERATION(trmm(queue, x.side, x.uplo, x.transa, x.diag, x.alpha, x.a, x.c))},
    {KERNEL_SYRK, OPERATION(syrk(queue, x.hermitian, x.uplo, x.transa, x.alpha, x.a, x.beta, x.c))},
    {KERNEL_SYR2K,
     OPERATION(syr2k(queue, x.hermitian, x.uplo, x.transa, x.alpha, x.a, x.b, x.beta, x.c))},
    {KERNEL_SYMM,
     OPERATION(symm(queue, x.hermitian, x.side, x.uplo, x.alpha, x.a, x.b, x.beta, x.c))},
    {KERNEL_NORMS,
     OPERATION(compute_norms(queue, x.norm, x.band, x.transa, x.hermitian, x.a, x.b, x.c))},
    {KERNEL_LAG2S, OPERATION(lag2s(queue, x.band, x.a, x.b, x.first, x.c))},
    {KERNEL_GETRF, OPERATION(getrf(queue, x.c, x.b, x.first, &x.result->info))},
    {KERNEL_POTRF, OPERATION(potrf(queue, x.uplo, x.c, &x.result->info))},
    {KERNEL_GEQRF, OPERATION(geqrf(queue, x.c, x.b, x.work))},
    {KERNEL_LARFT, OPERATION(larft(queue, x.a, x.c))},
    {KERNEL_TRTRI, OPERATION(trtri(queue, x.uplo, x.diag, x.c))},
    {KERNEL_LAUUM, OPERATION(lauum(queue, x.uplo, x.c))},
    {KERNEL_FIND_ZERO, OPERATION(find_zero_diagonal(queue, x.a, &x.result->info))},
    {KERNEL_CHECK_PIVOTS, OPERATION(check_pivots(queue, x.a, x.c, &x.result->info))},
    {KERNEL_GATHER, OPERATION(gather(queue, x.side, false, x.a, x.b, x.c))},
    {KERNEL_SCATTER, OPERATION(gather(queue, x.side, true, x.c, x.b, x.a))},
    {KERNEL_ADD, OPERATION(add(queue, x.a, x.c))},
    {KERNEL_SB2ST, OPERATION(chase_bulges(queue, false, x.first, x.c, x.b, x.work))},
    {KERNEL_GB2BD, OPERATION(chase_bulges(queue, true, x.first, x.c, x.b, x.work))},
    {KERNEL_APPLY_Q2, OPERATION(apply_q2(queue, x.a, x.c, x.work))},
    {KERNEL_STEDC, OPERATION(build_secular_tree(queue, x.a, x.c))},
    {KERNEL_BDSDC, OPERATION(build_secular_tree(queue, x.a, x.c))},
    {KERNEL_LEAF_VECTORS, OPERATION(form_leaf_vectors(queue, x.a, x.first, x.c))},
    {KERNEL_MERGE_VECTORS, OPERATION(form_merge_vectors(queue, x.a, x.b, x.c))},
    {KERNEL_LASYF, OPERATION(lasyf(queue, x.hermitian, x.uplo, x.c, x.a, x.first, x.b))},
};

Operation operations[KERNEL_COUNT];
const struct kernel_table *host_table;

/* cuBLAS and Hyla's kernels load a complex element in one access, which needs alignment to its full
   size. copy_in replaces a misaligned block by an aligned copy, which lasts for the lifetime of
   this object. */
class AlignedOperand
{
    Queue *const queue;
    const Block original;
    Block &block;

  public:
    AlignedOperand(Queue *owner, Block &operand) : queue(owner), original(operand), block(operand)
    {
    }
    AlignedOperand(const AlignedOperand &) = delete;
    ~AlignedOperand()
    {
        if (block.buffer != original.buffer)
            cudaFreeAsync(block.buffer, queue->stream);
    }

    void copy_in()
    {
        const int64_t size = get_element_size(block.type);
        if (uintptr_t(block.buffer) % size == 0)
            return;
        void *buffer;
        check_result(cudaMallocAsync(&buffer, block.rows * block.cols * size, queue->stream),
                     "allocating an aligned copy");
        block = make_block(block.type, buffer, block.rows, block.cols, block.rows);
        copy(queue, make_full_band(), original, block);
    }

    void copy_out(Band band) const
    {
        if (block.buffer != original.buffer)
            copy(queue, band, block, original);
    }
};

void enqueue_aligned(Queue *queue, enum kernel kernel, Arguments x)
{
    AlignedOperand a(queue, x.a), b(queue, x.b), c(queue, x.c), work(queue, x.work);
    for (AlignedOperand *operand : {&a, &b, &c, &work})
        operand->copy_in();
    operations[kernel](queue, x);
    const struct kernel_descriptor *descriptor = host_table->get_descriptor(kernel);
    c.copy_out(get_written_band(descriptor, &x));
    if (descriptor->b.mode & MODE_WRITE)
        b.copy_out(make_full_band());
}

} // namespace

Status run(Queue *queue, enum kernel kernel, const Arguments *arguments)
{
    const bool is_copy =
        kernel == KERNEL_UPLOAD || kernel == KERNEL_DOWNLOAD || kernel == KERNEL_COPY;
    queue->arithmetic = arguments->arithmetic;
    queue->scratch = arguments->scratch;
    queue->abort_flag = nullptr;
    return run_guarded(queue->context, [&] {
        if (is_copy)
            operations[kernel](queue, *arguments);
        else
            enqueue_aligned(queue, kernel, *arguments);
    });
}

struct kernel_table make_kernel_table(const struct kernel_table *host)
{
    struct kernel_table table = {};
    host_table = host;
    for (const auto &entry : KERNELS) {
        operations[entry.kernel] = entry.operation;
        table.run[entry.kernel] = run;
    }
    table.run[KERNEL_GEMM] = table.run[KERNEL_SYRK] = run_product;
    table.get_workspace_size = [](enum kernel kernel, Type, int64_t rows, int64_t cols) {
        if (kernel == KERNEL_SB2ST || kernel == KERNEL_GB2BD)
            return get_chase_workspace_size(rows, cols);
        return kernel == KERNEL_GEQRF      ? get_geqrf_workspace_size(rows, cols)
               : kernel == KERNEL_APPLY_Q2 ? get_apply_q2_workspace_size(rows, cols)
                                           : 0;
    };
    return table;
}

} // namespace hyla
