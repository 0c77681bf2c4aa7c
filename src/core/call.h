/* The representation of a call whose arguments have been checked, which is the same for every
   interface, and the descriptor of its routine. */
#ifndef SRC_CORE_CALL_H
#define SRC_CORE_CALL_H

#include "dag/runtime.h"
#include "src/plan/workload.h"

#include <fenv.h>
#include <stdalign.h>

struct call;
struct call_context;
struct grid;
struct distributed_matrix;

enum storage {
    GENERAL,
    TRIANGLE,         /* the triangle given by the call's uplo and diag */
    TRIANGLE_TO_FULL, /* that triangle is read, and the full matrix is written */
    VECTOR            /* it has no leading dimension: pivots, tau, or a scalar result */
};

enum operand_kind {
    DATA,
    ROW_PIVOTS,  /* getrf's row interchanges */
    BLOCK_PIVOTS /* sytrf's; in a graph the algorithm validates them */
};

/* How a call accesses an operand. */
struct operand_use {
    uint8_t position; /* 1-based position among the routine's arguments */
    uint8_t mode;     /* an enum mode; 0 if the operand is not accessed */
    uint8_t storage;
    uint8_t kind; /* an enum operand_kind */
};

/* The descriptor of a routine. */
struct routine {
    int operand_count;
    struct operand_use uses[MAX_ARGUMENTS];
    bool can_fail; /* with a positive info, or because its input pivots are invalid */

    /* Fills `phases` for the cost model. Returns the number of phases. */
    int (*list_phases)(const struct call *x, struct phase *phases);
    /* Submits the tasks. `v` has a view of each operand. May read x->context. */
    void (*build)(struct graph *g, const struct view *v, const struct call *x);

    /* The remaining members are optional. */

    /* Runs the entire call in the host library, and returns info. If NULL, the host's cores run the
       tasks of `build`. */
    int (*run_on_host)(const struct call *x);
    /* Replaces those tasks for a call below MIN_OFFLOAD_FLOPS, for which a graph costs too much. */
    int (*run_small_on_host)(const struct call *x);
    /* Return the minimum lwork that LAPACK allows, and the minimum lrwork or, if `integers`,
       liwork. */
    int64_t (*get_min_lwork)(const struct call *x);
    int64_t (*get_min_aux_workspace)(const struct call *x, bool integers);
    /* Returns the size of the temporaries, if that is comparable to the size of the operands. */
    double (*get_temporary_bytes)(const struct call *x);
    /* Finishes converting `x` to the transposed equation, after its blocks and uplo have been
       transposed. If NULL, row-major matrices are copied. */
    void (*transpose)(struct call *x);
    /* As `build`, on a process grid. X has the operands with their distributions. */
    void (*build_on_grid)(const struct grid *grid, const struct distributed_matrix *X,
                          const struct call *x);
    /* Modifies `x` before it is recorded in a program's graph. */
    void (*adapt_to_recording)(struct call *x);
    /* For a driver: the factorization that it runs first, on all operands except the last. */
    const struct routine *factorization;

    /* Its tasks depend on the matrix values, so its duration does not measure a device's speed. */
    bool is_data_dependent;
    bool is_unpredictable; /* a simulation, which has no matrix values, cannot run it */
    bool is_blas; /* it has no info, so it must not run out of memory after its first write */
    bool ensures_nonsingular; /* on success, operand 0 has no zero on its diagonal */
    /* Inverts operand 0 in place. In a graph it may run speculatively after a routine with
       ensures_nonsingular. */
    bool is_inversion;
    bool may_offload_inner_calls; /* even if the program's library runs the call itself */
    /* By a standard name, a NaN in an operand gives that operand's negative info, without a call of
       xerbla. */
    bool reports_nan_as_argument;
    bool uses_reduced_workspace; /* less than LAPACK's minimum, which depends on the version */
};

enum { MAX_OPTION_BYTES = 64 };

/* A checked call. Blocks have the shape of the stored matrix, and may be empty; a vector is a
   column. Option characters are upper case. For real types, 'C' has been replaced by 'T' and
   `hermitian` is false. */
struct call {
    const struct routine *routine;
    const char *name; /* a literal, as the report shows it: "dgetrf" */
    enum type type;
    char side, uplo, transa, transb, diag, norm;
    bool hermitian;
    bool row_major;      /* `ld` is the length of a row; only the standard names have such calls */
    bool is_empty;       /* there is nothing to do */
    bool is_speculative; /* it inverts the factor that the graph's last step computes */
    int rounding;        /* the calling thread's rounding mode, an FE_ constant */
    struct scalar alpha, beta;
    void *work;                         /* the work argument of a standard name, or NULL */
    const struct call_context *context; /* valid during `build` */
    /* The routine's private options, set by its check; see DEFINE_CALL_OPTIONS. */
    alignas(double) unsigned char options[MAX_OPTION_BYTES];

    int operand_count;
    struct operand_use uses[MAX_ARGUMENTS];
    struct block blocks[MAX_ARGUMENTS];
};

/* Sets the type, the name and a default for each field that a check may leave unset. Returns
   `call`. An initializer would compile to `rep stos`, which has a high startup latency. */
static inline struct call *init_call(struct call *call, enum type type, const char *name)
{
    call->name = name;
    call->type = type;
    call->side = call->uplo = 'L';
    call->transa = call->transb = call->diag = call->norm = 'N';
    call->hermitian = call->row_major = call->is_empty = call->is_speculative = false;
    call->rounding = FE_TONEAREST;
    call->alpha = make_real_scalar(1);
    call->beta = make_real_scalar(0);
    call->work = NULL;
    return call;
}

static inline bool has_elements(const struct block *A)
{
    return A->rows > 0 && A->cols > 0;
}

static inline double get_operand_bytes(struct block A)
{
    return (double)A.rows * (double)A.cols * (double)get_element_size(A.type);
}

/* Returns the band of elements that the call reads in `operand`. */
static inline struct band get_operand_band(const struct call *call, int operand)
{
    const int64_t unit = call->diag == 'U';
    if (call->uses[operand].storage != TRIANGLE && call->uses[operand].storage != TRIANGLE_TO_FULL)
        return make_full_band();
    return call->uplo == 'L' ? (struct band){unit, UNBOUNDED} : (struct band){-UNBOUNDED, -unit};
}

/* Returns the index of the operand that holds row pivots, or -1 if there is none. */
static inline int find_pivot_operand(const struct call *call)
{
    int operand = call->operand_count - 1;
    while (operand >= 0 && call->uses[operand].kind != ROW_PIVOTS)
        operand--;
    return operand;
}

/* Sets only the type, phases and flops of `w`, which is all that a small call needs. */
static inline void count_call_flops(const struct call *call, struct workload *w)
{
    w->type = call->type;
    w->phase_count = call->routine->list_phases(call, w->phases);
    w->flops = w->phases[0].flops;
    for (int i = 1; i < w->phase_count; i++)
        w->flops += w->phases[i].flops;
    w->flops *= is_complex(call->type) ? 4 : 1;
}

/* Returns the complete workload, including the transfer sizes and the memory footprint. */
struct workload get_call_workload(const struct call *call);

/* Validates input pivots in host memory. Returns 0, or minus their argument position if a pivot
   would exchange a row with memory outside the matrix. */
int check_pivots(const struct call *call);

/* Whether all sizes of the call fit the host library's 32-bit integers. */
bool can_call_host_library(const struct call *call);

/* Runs the entire call on the host. The operands must be in host memory, and host_open must have
   succeeded. Returns info. */
int run_call_on_host(const struct call *call);

/* As run_call_on_host, but always through the routine's `build`, whose tasks use all the cores. */
int run_call_on_cores(const struct call *call);

#endif
