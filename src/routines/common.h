/* Helpers for the routine files: views for their graphs, phases for the cost model, and workspace
   for the host library. */
#ifndef SRC_ROUTINES_COMMON_H
#define SRC_ROUTINES_COMMON_H

#include "dag/algorithms/algorithms.h"
#include "kernels/host/blas.h"
#include "kernels/host/host.h"
#include "src/routines/arguments.h"
#include "src/routines/checks.h"

#include <hyla/control.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

/* The start of a descriptor: {position, mode, storage, kind} for each operand. */
#define OPERANDS(...)                                                                              \
    sizeof((struct operand_use[]){__VA_ARGS__}) / sizeof(struct operand_use),                      \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Defines get_NAME(call) and set_NAME(call, options), which keep a `struct NAME` in
   call->options. */
#define DEFINE_CALL_OPTIONS(name)                                                                  \
    _Static_assert(sizeof(struct name) <= MAX_OPTION_BYTES, #name " exceeds MAX_OPTION_BYTES");    \
    static inline struct name get_##name(const struct call *call)                                  \
    {                                                                                              \
        struct name options;                                                                       \
        memcpy(&options, call->options, sizeof options);                                           \
        return options;                                                                            \
    }                                                                                              \
    static inline void set_##name(struct call *call, struct name options)                          \
    {                                                                                              \
        memcpy(call->options, &options, sizeof options);                                           \
    }

/* Returns BLAS's op(X), where `trans` is 'N', 'T' or 'C'. */
static inline struct view apply_trans_option(char trans, struct view X)
{
    return trans == 'N' ? X : get_transpose_or_adjoint(X, trans == 'C');
}

/* Returns the triangle of T that x->uplo and x->diag specify. */
static inline struct view select_triangle(const struct call *x, struct view T)
{
    if (x->uplo == 'L')
        return x->diag == 'U' ? strictly_lower(T) : lower(T);
    return x->diag == 'U' ? strictly_upper(T) : upper(T);
}

/* Returns that triangle as a lower one. An upper triangle is transposed, and conjugated if
   `hermitian`. */
static inline struct view view_as_lower(const struct call *x, struct view T, bool hermitian)
{
    return x->uplo == 'L' ? select_triangle(x, T)
                          : get_transpose_or_adjoint(select_triangle(x, T), hermitian);
}

/* X S = (S^T X^T)^T, so an operation from the right is one from the left on transposed views, or on
   adjoint views if `hermitian`. */
static inline struct view view_from_left(const struct call *x, struct view X, bool hermitian)
{
    return x->side == 'L' ? X : get_transpose_or_adjoint(X, hermitian);
}

/* This function and the next two are values for a descriptor's `transpose`. */
static inline void transpose_no_op(struct call *x)
{
    (void)x;
}

static inline void flip_call_side(struct call *x)
{
    x->side = x->side == 'L' ? 'R' : 'L';
}

/* For a result that does not change if the matrix is conjugated. */
static inline void set_adjoint_transa(struct call *x)
{
    x->transa = get_adjoint_option(x->type);
}

static inline double count_block_elements(struct block X)
{
    return (double)X.rows * (double)X.cols;
}

/* Returns the flops of triangularizing X with `count` Householder reflections. */
static inline double count_reflection_flops(struct block X, int64_t count)
{
    const double m = (double)X.rows, n = (double)X.cols, k = (double)count;
    return 4 * m * n * k - 2 * (m + n) * k * k + 4 * k * k * k / 3;
}

static inline struct phase make_phase(struct block X, enum phase_kind kind, enum family family,
                                      int64_t k, double flops)
{
    return (struct phase){kind, family, X.rows, X.cols, k, .flops = flops};
}

/* Returns the phase for `count` solves, each of all of X with a triangle of the given `order`. */
static inline struct phase make_solve_phase(struct block X, int64_t order, double count)
{
    return make_phase(X, PHASE_SOLVE, FAMILY_TRSM, order,
                      count * count_block_elements(X) * (double)order);
}

/* Returns the phase for applying `count` reflections to all of X from `side`. */
static inline struct phase make_reflection_phase(struct block X, char side, int64_t count)
{
    const double m = (double)(side == 'L' ? X.rows : X.cols), k = (double)count;
    struct phase phase = make_phase(X, PHASE_REFLECT, FAMILY_GEQRF, count,
                                    m > 0 ? (4 * m - 2 * k) * k * count_block_elements(X) / m : 0);
    phase.transposed = side == 'R';
    return phase;
}

/* Returns the phase for `count` passes over an operand, with one multiplication and one addition
   per referenced element. */
static inline struct phase make_pass_phase(const struct call *x, int operand, int64_t count)
{
    const double flops_per_element = x->uses[operand].storage == TRIANGLE ? 1 : 2;
    return make_phase(x->blocks[operand], PHASE_PASS, FAMILY_GEMM, count,
                      flops_per_element * count_block_elements(x->blocks[operand]) * (double)count);
}

/* Appends a driver's two solves of X to its factorization in phases[0], and returns the number of
   phases. */
static inline int append_solve_phases(struct phase *phases, struct block X)
{
    phases[1] = phases[2] = make_solve_phase(X, phases->n, 1);
    return X.cols > 0 ? 3 : 1;
}

/* Stores `count` in the integer operand m, unless m is empty or the graph has failed. */
static inline void store_count(struct graph *g, struct view m, int64_t count)
{
    const struct block result = graph_acquire(g, m, MODE_WRITE);
    if (result.buffer)
        *(int *)get_element_address(result, 0, 0) = (int)count;
}

static inline void *get_block_address(struct block X)
{
    return get_element_address(X, 0, 0);
}

static inline void host_solve(char uplo, char trans, char diag, struct block T, struct block X)
{
    host_trsm((struct triangle){'L', uplo, trans, diag, T}, make_real_scalar(1), X);
}

/* Returns whether X is a single column that OpenBLAS's solvers may pass to trsv, which reads past
   its end. */
static inline bool is_unsafe_column(struct block X)
{
    return X.cols == 1 && has_library_overread(X.type);
}

/* The address of one routine of the host library, for each type. */
typedef void *_Atomic routine_cache[TYPE_Z + 1];

/* Returns the host library's routine `stem` for the type of `x`, or NULL if the library lacks it.
   `cache` must be static, and used for only this stem. */
static inline void *find_library_routine(const struct call *x, const char *stem,
                                         routine_cache cache)
{
    if (!cache[x->type]) {
        char name[16];
        snprintf(name, sizeof name, "%c%s_", "sdcz"[x->type], stem);
        cache[x->type] = host_find_symbol(name);
    }
    return cache[x->type];
}

/* Returns the largest absolute value of `count` real numbers, or infinity if one is not finite.
   Comparing their bits as integers raises no floating-point exception. */
static inline double find_max_real(const void *numbers, int64_t count, bool is_float)
{
    union {
        float s;
        double d;
        int32_t bits32;
        int64_t bits64;
    } largest = {.bits64 = 0}, x;
    if (is_float) {
        for (int64_t i = 0; i < count; i++) {
            x.s = ((const float *)numbers)[i];
            largest.bits32 = (int32_t)max64(largest.bits32, x.bits32 & INT32_MAX);
        }
        return largest.bits32 < 0x7f800000 ? largest.s : INFINITY;
    }
    for (int64_t i = 0; i < count; i++) {
        x.d = ((const double *)numbers)[i];
        largest.bits64 = max64(largest.bits64, x.bits64 & INT64_MAX);
    }
    return largest.bits64 < INT64_C(0x7ff) << 52 ? largest.d : INFINITY;
}

/* Returns the largest real or imaginary part of X within `band`, as find_max_real does. */
static inline double find_max_part(struct block X, struct band band)
{
    double largest = 0;
    for (int64_t j = 0; j < X.cols; j++) {
        const int64_t first = max64(j + band.low, 0), end = min64(j + band.high + 1, X.rows);
        const double x = find_max_real(get_element_address(X, first, j),
                                       (end - first) * (1 + is_complex(X.type)), is_single(X.type));
        largest = x > largest ? x : largest;
    }
    return largest;
}

/* Returns whether the square of `magnitude` is a normal number. */
static inline bool is_moderate_magnitude(enum type type, double magnitude)
{
    const double limit = is_single(type) ? 0x1p60 : 0x1p500;
    return isgreater(magnitude, 1 / limit) && isless(magnitude, limit);
}

/* Returns whether an input operand is finite, and far from overflow and underflow. Libraries differ
   on other inputs: they may call xerbla, or return incorrect results. */
static inline bool is_moderate_operand(const struct call *x, int operand)
{
    return is_moderate_magnitude(x->type,
                                 find_max_part(x->blocks[operand], get_operand_band(x, operand)));
}

struct workspace {
    void *address;
    int element_count;
    /* for a larger workspace, malloc is negligible next to the computation */
    alignas(64) char local[16 << 10];
};

/* Provides `size` elements of workspace, followed by `extra` elements for the caller. Returns false
   if the allocation fails. `size` is capped at INT_MAX, since LAPACK reduces its block size if
   lwork is below the optimum. */
static inline bool allocate_host_workspace(struct workspace *work, enum type type, int64_t size,
                                           int64_t extra)
{
    work->element_count = (int)min64(max64(size, 1), INT_MAX);
    const int64_t bytes =
        (work->element_count + extra + has_library_overread(type)) * get_element_size(type);
    work->address = bytes <= (int64_t)sizeof work->local ? work->local : malloc((size_t)bytes);
    return work->address;
}

static inline void free_host_workspace(struct workspace *work)
{
    if (work->address != work->local)
        free(work->address);
}

#endif
