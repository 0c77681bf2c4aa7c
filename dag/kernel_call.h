/* Kernel calls: operations whose operands are bound to memory. This module converts them to kernel
   arguments, and merges adjacent ones. */
#ifndef DAG_KERNEL_CALL_H
#define DAG_KERNEL_CALL_H

#include "dag/task.h"

/* A stored block, and the transposition and conjugation that the operation applies to it. `band` is
   in stored coordinates. */
struct tile {
    struct block block;
    struct band band;
    bool transposed, conjugated;
};

struct kernel_call {
    enum kernel kernel;
    bool hermitian, backward;
    struct scalar alpha, beta;
    int64_t first;
    struct tile a, b, c;
    struct block work;
    enum arithmetic arithmetic;
    struct block scratch;
    bool from_peer, imported;
    char norm;
};

/* Binds the operands of `operation` to the tiles a, b and c. */
struct kernel_call make_kernel_call(const struct operation *operation, struct tile a, struct tile b,
                                    struct tile c);

/* Enqueues the call on `queue` with the kernels of `table`. Host kernels take a NULL `queue` and
   finish before returning. A symmetric update of a trapezoid takes up to three kernels. */
enum status kernel_call_run(const struct kernel_call *kernel_call, const struct kernel_table *table,
                            struct queue *queue, struct kernel_result *result);

/* Returns the number of columns of the result, after any transposition. */
int64_t kernel_call_get_width(const struct kernel_call *kernel_call);

/* Returns whether `right` applies the same operation as `left` to the next columns in memory. */
bool kernel_call_can_merge(const struct kernel_call *left, const struct kernel_call *right);

/* Returns one kernel call that is equivalent to both. Requires kernel_call_can_merge. */
struct kernel_call kernel_call_merge(struct kernel_call left, const struct kernel_call *right);

#endif
