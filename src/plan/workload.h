/* The cost model's description of a call: its phases, and the bytes that it transfers. */
#ifndef SRC_PLAN_WORKLOAD_H
#define SRC_PLAN_WORKLOAD_H

#include "kernels/sim/rates.h"

/* Each phase operates on an m x n matrix. All except PHASE_PASS overwrite it. */
enum phase_kind {
    PHASE_PRODUCT, /* with inner length k; FAMILY_SYRK if the result is a triangle */
    PHASE_SOLVE,   /* solves or products with triangles of order k */
    PHASE_REFLECT, /* k Householder reflections */
    PHASE_PANELS,  /* a factorization, whose panels are the family's kernel */
    PHASE_INVERSE, /* products that proceed panel by panel, like the family's factorization */
    PHASE_PASS,    /* k memory-bound passes */
    /* Follows an eigensolver's products: its remaining cost for order m and k vectors. n is 0. */
    PHASE_TRIDIAGONAL,
    PHASE_BIDIAGONAL /* the same for an SVD, with the vectors of both sides in k */
};

struct phase {
    enum phase_kind kind;
    enum family family;
    int64_t m, n, k;
    double flops;      /* as for a real type */
    bool transposed;   /* the matrix is partitioned into block rows, not block columns */
    bool tiled;        /* it can be partitioned in both dimensions */
    bool can_use_host; /* the host may compute some of the block columns */
    /* on device-resident data it is one kernel, which cannot be emulated */
    bool is_native_only;
};

enum { MAX_PHASES = 4 };

/* The first phase determines the partitioning, and the other phases use its block columns. */
struct workload {
    enum type type;
    int phase_count;
    struct phase phases[MAX_PHASES];
    double flops; /* real operations; 0 if the call at most scales or clears its result */
    double upload_bytes, download_bytes; /* if the matrices are in host memory */
    double footprint;                    /* bytes of the operands and the large temporaries */
    int nominal_core_count; /* if not 0, the host is priced by get_nominal_host_rates */
};

/* The host completes this many operations within the minimum latency of an offloaded call. */
#define MIN_OFFLOAD_FLOPS 2e7

/* Returns the operation count, or for a PHASE_PASS that of a product with the same duration. */
static inline double get_workload_weight(const struct workload *w)
{
    const struct phase *first = w->phases;
    return first->kind == PHASE_PASS && w->flops > 0 ? 40 * (double)first->m * (double)first->n
                                                     : w->flops;
}

/* Whether the first phase is of the given kind. */
static inline bool is_workload_kind(const struct workload *w, enum phase_kind kind)
{
    return w->phases->kind == kind;
}

static inline bool has_panels(const struct workload *w)
{
    return is_workload_kind(w, PHASE_PANELS) || is_workload_kind(w, PHASE_INVERSE);
}

/* Whether the call computes eigenvectors or singular vectors. */
static inline bool computes_vectors(const struct workload *w)
{
    const struct phase *last_phase = &w->phases[w->phase_count - 1];
    return (last_phase->kind == PHASE_TRIDIAGONAL || last_phase->kind == PHASE_BIDIAGONAL) &&
           last_phase->k > 0;
}

/* Returns the type and size of the view that is partitioned into block columns. It has no
   buffer. */
static inline struct block get_result_block(const struct workload *w)
{
    const struct phase *phase = w->phases;
    return make_block(w->type, NULL, phase->transposed ? phase->n : phase->m,
                      phase->transposed ? phase->m : phase->n, 1);
}

/* Returns the number of a driver's right-hand sides, or 0 for other routines. */
static inline int64_t get_rhs_count(const struct workload *w)
{
    return has_panels(w) && w->phase_count > 1 ? w->phases[w->phase_count - 1].n : 0;
}

#endif
