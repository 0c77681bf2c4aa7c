/* Creates, runs and verifies a double-precision call of any routine of testing/routines. For the
   tests of the runtime, which treats all routines and types alike. */
#ifndef TESTING_UNIT_CALLS_H
#define TESTING_UNIT_CALLS_H

#include "testing/common/random.h"
#include "testing/routines/routine.h"
#include "testing/unit/runtime.h"

#include <cblas.h>

/* Indices of a problem's operands. P is the pivots, or tau. */
enum { A, B, C, P };
enum { UPDATE = HYLA_READ | HYLA_WRITE };

/* Iterates over the library's routines that take doubles, visiting each once. */
#define FOR_EACH_FUNCTION(r)                                                                       \
    for (const struct routine *const *next = ROUTINES, *r; (r = *next); next++)                    \
        if (!r->hermitian && r != &CHAIN)

/* The reference checks link OpenBLAS, which therefore reads its environment before keep_blas_serial
   runs. */
__attribute__((constructor)) static void keep_linked_blas_serial(void)
{
    if (!getenv("OPENBLAS_NUM_THREADS"))
        openblas_set_num_threads(1);
}

static inline int64_t min_int64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_int64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Returns a call with random options, alpha = 1/2 and beta = 1. A routine without an m argument
   gets n = `m`. `k` is also the number of right-hand sides. */
static inline struct problem make_random_call(const struct routine *routine, uint64_t seed,
                                              int64_t m, int64_t n, int64_t k)
{
    const uint64_t bits = get_random_bits(seed, (uint64_t)get_routine_index(routine));
    struct problem call = {routine,
                           'd',
                           .side = "LR"[bits & 1],
                           .uplo = "LU"[bits >> 1 & 1],
                           .trans = "NT"[bits >> 2 & 1],
                           .transb = "NT"[bits >> 3 & 1],
                           .diag = "NU"[bits >> 4 & 1],
                           .norm = "1I"[bits >> 5 & 1],
                           .job = "VVVN"[bits >> 6 & 3],
                           .range = "AIIV"[bits >> 8 & 3],
                           .itype = 1 + (int)((bits >> 10) % 3),
                           .m = m,
                           .n = routine_has_axis(routine, AXIS_M) ? n : m,
                           .k = k,
                           .nrhs = k,
                           .alpha = 0.5,
                           .beta = 1,
                           .pad = 1,
                           .seed = seed};
    problem_normalize(&call);
    return call;
}

static inline void print_call(FILE *file, const struct problem *x)
{
    fprintf(file, "%s %c%c%c%c%c%c%c%c%d m=%d n=%d k=%d nrhs=%d alpha=%g beta=%g", x->routine->name,
            x->side, x->uplo, x->trans, x->transb, x->diag, x->norm, x->job, x->range, x->itype,
            (int)x->m, (int)x->n, (int)x->k, (int)x->nrhs, creal(x->alpha), creal(x->beta));
}

/* Returns `call` with newly allocated operands and guard regions, which problem_free releases.
   `memory` is a value of hyla-test's --memory. */
static inline struct problem create_problem_in(struct problem call, const char *memory)
{
    call.guarded = call.exact = true;
    problem_use_private_buffers(&call);
    problem_prepare(&call);
    if (!CHECK(problem_stage_operands(&call, memory)))
        exit(1);
    return call;
}

static inline struct problem create_problem(struct problem call)
{
    return create_problem_in(call, "host");
}

static inline struct hyla_matrix get_operand_matrix(const struct operand *x)
{
    return (struct hyla_matrix){x->before.type, x->before.m, x->before.n, x->data, x->ld};
}

/* Calls Hyla's routine for `x`, and returns its info. */
static inline int run_problem(const struct problem *x)
{
    return x->routine->call_hyla(x);
}

/* Applies all of hyla-test's checks to the result. Prints the failed check, if any, and returns
   whether all passed. */
static inline bool verify_result(struct problem *x, int info)
{
    problem_fetch_results(x);
    const double residual = problem_check(x, info);
    if (x->error_message) {
        print_call(stderr, x);
        fprintf(stderr, ": %s (info %d, residual %g)\n", x->error_message, info, residual);
    }
    return !x->error_message;
}

/* Runs `call` on newly allocated operands, and returns whether the result is correct. */
static inline bool run_and_verify(struct problem call)
{
    struct problem x = create_problem(call);
    const bool is_correct = verify_result(&x, run_problem(&x));
    problem_free(&x);
    return is_correct;
}

#endif
