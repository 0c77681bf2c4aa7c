/* Tasks: short sequences of operations on views, each run in order on one device or on the CPU.

       struct task task = make_task(g, "update", PRIORITY_BULK, C);
       task_gemm(&task, MINUS_ONE, L, U, ONE, C);
       task_submit(&task);

   Tasks take effect as if run in submission order. The runtime derives placement, transfers and
   dependencies from the views. An operation with an empty result is omitted. */
#ifndef DAG_TASK_H
#define DAG_TASK_H

#include "dag/view.h"
#include "kernels/ops/ops.h"

#define ZERO make_real_scalar(0)
#define ONE make_real_scalar(1)
#define MINUS_ONE make_real_scalar(-1)

struct graph;

/* Selects the device queue that runs a task. */
enum priority_class {
    PRIORITY_HIGH,  /* the critical path */
    PRIORITY_LIGHT, /* short kernels that a bulk task waits for; they precede bulk tasks too */
    PRIORITY_BULK,
    PRIORITY_UPLOAD,
    PRIORITY_DOWNLOAD,
    PRIORITY_COUNT
};

enum placement {
    PLACE_OWNER, /* on the owner of the target's block index */
    PLACE_PANEL, /* on that owner, or with tuning.cpu_panels on the CPU, using a copy */
    PLACE_DATA,  /* where the target is valid: a swap or a scan costs less than a transfer */
    PLACE_CPU,
    PLACE_CALLER /* on the thread that waits for the graph, in submission order */
};

struct operand {
    struct view view;
    enum mode mode;
};

struct operation {
    enum kernel kernel;
    bool hermitian, backward;
    struct scalar alpha, beta;
    int64_t first;
    struct view a, b, c;
    char norm;
};

/* Returns the flop count of a level-3 BLAS operation, and 0 for any other operation. */
double count_operation_flops(const struct operation *operation);

/* A task's callback. `operands` are in host memory, in the order of the task_add_operand calls.
   Returns an info value. */
typedef int task_function(const struct block *operands, const void *context);

enum { MAX_OPERANDS = 6, MAX_OPERATIONS = 6 };

struct task {
    struct graph *graph;
    const char *name;
    enum priority_class priority;
    enum placement placement;
    struct view target; /* the main result, or the main input of a task with no result */
    int operand_count, operation_count;
    /* MAX_OPERANDS or MAX_OPERATIONS was exceeded; the task must not run */
    bool has_overflowed;
    struct operand operands[MAX_OPERANDS];
    struct operation operations[MAX_OPERATIONS];
    task_function *function; /* if set, runs instead of `operations` */
    const void *context;     /* copied at submission */
    size_t context_size;
};

/* Returns a task with no operations. `name` appears in traces, and must outlive the task's job. */
struct task make_task(struct graph *g, const char *name, enum priority_class priority,
                      struct view target);

/* Declares A as an operand with access `mode`. Operations declare their operands implicitly;
   declare an enclosing view first to have several of its submatrices transferred together. */
void task_add_operand(struct task *task, struct view A, enum mode mode);

/* Plans the task and submits its jobs, normally without waiting for them. The task is copied. An
   error is recorded in the graph. */
void task_submit(struct task *task);

/* Returns whether a nonzero info from the task stops the rest of its step. */
bool task_can_halt(const struct task *task);

/* Returns whether the task is a single operation whose kernel is reversible. */
bool task_is_reversible(const struct task *task);

/* Append C = A; C = constant off-diagonal and diagonal values; C = alpha C; and C = C + A. */
void task_copy(struct task *task, struct view A, struct view C);
void task_set(struct task *task, double off_diagonal, double diagonal, struct view C);
void task_scale(struct task *task, bool hermitian, struct scalar alpha, struct view C);
void task_add(struct task *task, struct view A, struct view C);

/* C(i,j) = A(row i, column j), or C(row i, column j) = A(i,j). `indices` lists the row indices and
   then the column indices, which may be omitted if they are 0, 1, ... A and C must have the same
   `transposed` flag. */
void task_gather(struct task *task, struct view A, struct view indices, struct view C);
void task_scatter(struct task *task, struct view A, struct view indices, struct view C);

/* For each i, in reverse order if `backward`, exchanges rows i and P(i) - 1 - first of C. */
void task_swap(struct task *task, struct view P, int64_t first, bool backward, struct view C);

/* C = alpha A B + beta C; for symm, A is the lower triangle of a symmetric matrix. */
void task_gemm(struct task *task, struct scalar alpha, struct view A, struct view B,
               struct scalar beta, struct view C);
void task_symm(struct task *task, bool hermitian, struct scalar alpha, struct view A, struct view B,
               struct scalar beta, struct view C);

/* C = alpha A A^H + beta C, or alpha A B^H + conj(alpha) B A^H + beta C, on a lower trapezoid C. */
void task_syrk(struct task *task, bool hermitian, struct scalar alpha, struct view A,
               struct scalar beta, struct view C);
void task_syr2k(struct task *task, bool hermitian, struct scalar alpha, struct view A,
                struct view B, struct scalar beta, struct view C);

/* C = alpha T^-1 C, or alpha T C, for a triangle T. */
void task_trsm(struct task *task, struct scalar alpha, struct view T, struct view C);
void task_trmm(struct task *task, struct scalar alpha, struct view T, struct view C);

/* y(i) = the combined norm of y(i) and row i of A; see KERNEL_NORMS. `weights` may be empty. */
void task_accumulate_norms(struct task *task, char norm, bool real_parts, struct view A,
                           struct view weights, struct view y);

/* C = A in single precision. Stored row i is multiplied by scales(i, 0), and stored column j by
   scales(first + j, 1). */
void task_lag2s(struct task *task, struct view A, struct view scales, int64_t first, struct view C);

/* Panel factorizations, in place on C. `first` is the index of the panel's first row, and is added
   to the pivots P and to the step's info. A failed potrf stops its step. */
void task_getrf(struct task *task, struct view C, struct view P, int64_t first);
void task_potrf(struct task *task, struct view C, int64_t first);
void task_geqrf(struct task *task, struct view C, struct view tau);

/* See kernels/kernel.h for the contracts of these operations. `reflectors` may be empty for
   task_chase_bulges. */
void task_chase_bulges(struct task *task, bool bidiagonal, int64_t sweeps, struct view band,
                       struct view reflectors);
void task_apply_q2(struct task *task, struct view reflectors, struct view Z);
void task_divide_and_conquer(struct task *task, struct view T, struct view tree);
void task_form_leaf_vectors(struct task *task, struct view levels, int64_t first, struct view Q);
void task_form_merge_vectors(struct task *task, struct view rows, struct view pairs, struct view U);
void task_lasyf(struct task *task, bool hermitian, struct view C, struct view pivots, int64_t first,
                struct view factors);

/* In place on the triangle T; see KERNEL_LARFT, KERNEL_TRTRI and KERNEL_LAUUM. */
void task_larft(struct task *task, struct view tau, struct view T);
void task_trtri(struct task *task, struct view T);
void task_lauum(struct task *task, struct view T);

/* If A has a zero diagonal entry, sets the step's info to `first` plus the 1-based index of the
   first such entry. */
void task_find_zero(struct task *task, struct view A, int64_t first);

/* C = P, with each pivot outside 1 .. P.rows replaced by its 1-based row index. If any pivot is
   replaced, the step's info becomes first + 1. */
void task_check_pivots(struct task *task, struct view P, int64_t first, struct view C);

#endif
