/* Validation of a kernel call against the kernel's descriptor. emu validates Hyla's own calls, and
   a server validates its client's. */
#ifndef KERNELS_OPS_CONTRACT_H
#define KERNELS_OPS_CONTRACT_H

#include "kernels/ops/ops.h"

enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_WORK, OPERAND_SCRATCH, BLOCK_OPERAND_COUNT };

static inline struct block *get_block_operand(struct arguments *args, int operand)
{
    struct block *const blocks[BLOCK_OPERAND_COUNT] = {&args->a, &args->b, &args->c, &args->work,
                                                       &args->scratch};
    return blocks[operand];
}

/* Returns the access mode of `operand`, or 0 if the call does not use it. */
static inline enum mode get_operand_mode(const struct kernel_descriptor *kernel,
                                         const struct arguments *args, int operand)
{
    const enum mode modes[BLOCK_OPERAND_COUNT] = {
        kernel->a.mode, args->b.buffer || !kernel->b.optional ? kernel->b.mode : 0, kernel->c.mode,
        kernel->has_workspace ? MODE_SCRATCH : 0,
        args->arithmetic != ARITHMETIC_NATIVE && args->scratch.buffer ? MODE_SCRATCH : 0};
    return modes[operand];
}

/* Whether `operand` is the host side of a transfer. */
static inline bool is_host_operand(enum kernel kernel, int operand)
{
    return (kernel == KERNEL_UPLOAD && operand == OPERAND_A) ||
           (kernel == KERNEL_DOWNLOAD && operand == OPERAND_C);
}

/* Returns the operand that holds the kernel's pivots or indices, or -1 if it has none. */
static inline int get_index_operand(enum kernel kernel)
{
    return kernel == KERNEL_SWAP                                 ? OPERAND_A
           : kernel == KERNEL_GATHER || kernel == KERNEL_SCATTER ? OPERAND_B
                                                                 : -1;
}

/* Returns an upper bound, in elements, on get_workspace_size over all back ends. */
int64_t get_max_workspace_size(enum kernel kernel, enum type type, int64_t rows, int64_t cols);

/* Returns a static message if the options, types or sizes in `args` are invalid, or else NULL. */
const char *find_argument_error(enum kernel index, const struct kernel_descriptor *kernel,
                                const struct arguments *args);

/* Whether all pivots or indices of the call are within their matrices. The index operand must be in
   host memory. */
bool has_valid_indices(enum kernel kernel, const struct arguments *args);

#endif
