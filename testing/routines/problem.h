/* A test problem: the arguments of one call of one routine, and its operands before and after the
   call. */
#ifndef TESTING_ROUTINES_PROBLEM_H
#define TESTING_ROUTINES_PROBLEM_H

#include "testing/common/generate.h"
#include "testing/common/options.h"

#include <hyla.h>

/* LAPACK's bound on a scaled residual. */
#define RESIDUAL_THRESHOLD 30.0

/* One value from each axis. */
struct case_spec {
    const char *value[AXIS_COUNT];
};

struct operand {
    struct matrix before, after; /* on the host; `type` is 0 if the routine has no such operand */
    void *data; /* the pointer passed to the routine: `after`, or a copy in other memory */
    int64_t ld;
    char written;       /* 'G', 'L' or 'U' for the part that the routine may change, or 0 */
    bool unit_diagonal; /* the diagonal is excluded from `written` */
    bool overwritten;   /* the routine does not read the initial values of `written` */
    bool on_device, fenced;
    void *saved; /* a copy of `before` on the device, if memory permits */
};

enum { OPERAND_COUNT = 7 };

union typed_scalar {
    float complex single;
    double complex full;
};

struct problem {
    const struct routine *routine;
    char type, side, uplo, trans, transb, diag, norm, job, range;
    /* elements that must not be read are NaN, and sentinels surround each operand */
    bool guarded;
    bool exact; /* residuals are formed in full, not estimated from one vector */
    int itype;  /* 0 for a standard eigenproblem */
    int64_t m, n, k, nrhs;
    double complex alpha, beta;
    union typed_scalar typed_alpha, typed_beta;
    double anorm; /* the norm of A, for the condition estimators */
    int64_t pad;  /* -1 makes each leading dimension odd */
    double cond;
    uint64_t seed;
    enum family family;
    int expected_info, info; /* problem_check sets `info` */
    char equed;              /* the argument of gesvx and posvx */

    union {
        struct {
            /* p holds the pivots, tau or eigenvalues, q integers, f separate factors, and r reals
             */
            struct operand a, b, c, p, q, f, r;
        };
        struct operand operands[OPERAND_COUNT];
    };
    struct matrix original; /* the matrix whose factors are in `a` before the call */
    /* NULL if the operands are in the buffers shared by all problems */
    struct buffers *private_buffers;
    const char *error_message; /* why the check failed, or NULL */
};

/* Initializes `p` from `case_spec`. Returns false if the routine does not support that
   combination. */
bool problem_define(struct problem *p, const struct case_spec *case_spec);

/* Sets the arguments that the routine lacks to defaults, clamps sizes that may not exceed another
   size, and rounds the scalars to the problem's type. problem_define calls it. */
void problem_normalize(struct problem *p);

/* Gives `p` private buffers, so that it can coexist with other problems. Call it before
   problem_prepare, and release the buffers with problem_free. */
void problem_use_private_buffers(struct problem *p);
void problem_free(struct problem *p);

/* Generates the operands. Without private buffers, the next problem reuses their memory. */
void problem_prepare(struct problem *p);

/* Copies the operands' initial values to the kind of memory that `memory`, a value of --memory,
   names. Returns false if allocation fails. Call problem_unstage_operands afterwards in either
   case. */
bool problem_stage_operands(struct problem *p, const char *memory);
void problem_unstage_operands(struct problem *p);

/* Returns whether `memory`, a value of --memory, requires a device. */
bool needs_device(const char *memory);

/* Frees the pinned buffers that are cached between problems. Required before the devices change. */
void free_pinned_operands(void);

/* Restores the operands' initial values after a call. */
void problem_restore(struct problem *p);

/* Calls Hyla, in a new graph if `in_graph`, and returns info. */
int problem_call(const struct problem *p, bool in_graph);

/* Copies the results to `after`, and for a guarded problem the inputs too. */
void problem_fetch_results(struct problem *p);

/* Checks `info` and the fetched results. Returns the largest scaled residual, or NaN if `info` is
   unexpected, and sets or clears p->error_message. */
double problem_check(struct problem *p, int info);

/* Returns whether the operand exists and the routine reads its initial values. */
bool is_operand_read(const struct operand *operand);
/* Returns the call's real flop count, which is four times as large for complex types. */
double problem_count_flops(const struct problem *p);

/* For the routines' prepare functions: allocates an m x n operand, which is an input until
   `written` is set. */
void add_operand(struct problem *p, struct operand *operand, char type, int64_t m, int64_t n);
/* Copies the initial A to p->original. */
void save_original_matrix(struct problem *p);

/* Fills the triangle `uplo` of A ('G' for all of A) with signalling NaNs, if the problem is
   guarded. */
void poison_matrix(const struct problem *p, struct matrix A, char uplo, bool with_diagonal);

/* Returns whether every element that the routine may not write, sentinels included, is bitwise
   unchanged. */
bool is_operand_intact(const struct problem *p, const struct operand *operand);

#endif
