/* gemv, which Hyla lacks, and in which iterative solvers spend most of their time. It is
   intercepted only so that the report can show that time. A call may take 20 ns, so without a
   report each entry point only jumps to the program's library. */
#include "src/api/standard/forward.h"
#include "src/api/standard/intercept.h"

static const atomic_bool BEFORE_FIRST_CALL = true;

/* Points to true if calls must take the path that can time them. */
static const atomic_bool *_Atomic needs_timing = &BEFORE_FIRST_CALL;

/* Returns the library's function if the call can go straight to it, and otherwise NULL. */
static inline void (*find_untimed_function(const struct symbol *symbol, const void *caller))(void)
{
    const struct binding *binding = find_binding(symbol, caller);
    return binding && !atomic_load_explicit(needs_timing, memory_order_relaxed)
               ? binding->target.function
               : NULL;
}

/* Returns NULL if libhyla cannot be used. */
static const struct interposer *begin_timing(struct forwarded_call *call)
{
    const struct interposer *hyla = open_interposer();
    if (!hyla)
        return NULL;
    if (needs_timing == &BEFORE_FIRST_CALL)
        needs_timing = hyla->get_reporting_flag();
    hyla->begin_forwarded_call(call);
    return hyla;
}

/* Defines the function type and the timed path that the symbols of one interface and precision
   share. */
#define DEFINE_TIMED(interface, name, parameters, arguments)                                       \
    typedef void interface##name##_routine parameters;                                             \
    NOT_INLINED void time_##interface##name(UNPACK parameters, struct symbol *symbol,              \
                                            const void *caller)                                    \
    {                                                                                              \
        const struct target target = require_target(symbol, caller);                               \
        struct forwarded_call call = {#name, CURRENT_CALL_SITE, .is_lightweight = true};           \
        const struct interposer *hyla = begin_timing(&call);                                       \
        ((interface##name##_routine *)target.function)(UNPACK arguments);                          \
        if (hyla)                                                                                  \
            hyla->end_forwarded_call(&call);                                                       \
    }

#define DEFINE_SYMBOL(spelling, wide, name, interface, parameters, arguments)                      \
    interface##name##_routine spelling;                                                            \
    void spelling parameters                                                                       \
    {                                                                                              \
        static struct symbol symbol = {#spelling, wide, NULL};                                     \
        void (*const function)(void) =                                                             \
            find_untimed_function(&symbol, __builtin_return_address(0));                           \
        if (__builtin_expect(function != NULL, true))                                              \
            ((interface##name##_routine *)function)(UNPACK arguments);                             \
        else                                                                                       \
            time_##interface##name(UNPACK arguments, &symbol, __builtin_return_address(0));        \
    }

/* trans_length is forwarded unchanged, even from a C caller that omitted it. */
#define FORTRAN_PARAMETERS                                                                         \
    (const char *trans, const void *m, const void *n, const void *alpha, const void *a,            \
     const void *lda, const void *x, const void *incx, const void *beta, void *y,                  \
     const void *incy, size_t trans_length)
#define FORTRAN_ARGUMENTS (trans, m, n, alpha, a, lda, x, incx, beta, y, incy, trans_length)

/* An int64_t parameter also carries a 32-bit integer unchanged. */
#define CBLAS_PARAMETERS(scalar)                                                                   \
    (int layout, int trans, int64_t m, int64_t n, scalar alpha, const void *a, int64_t lda,        \
     const void *x, int64_t incx, scalar beta, void *y, int64_t incy)
#define CBLAS_ARGUMENTS (layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy)

#define DEFINE_GEMV(name, scalar)                                                                  \
    DEFINE_TIMED(fortran_, name, FORTRAN_PARAMETERS, FORTRAN_ARGUMENTS)                            \
    FOR_EACH_FORTRAN_SYMBOL(DEFINE_SYMBOL, name, fortran_, FORTRAN_PARAMETERS, FORTRAN_ARGUMENTS)  \
    DEFINE_TIMED(cblas_, name, CBLAS_PARAMETERS(scalar), CBLAS_ARGUMENTS)                          \
    FOR_EACH_C_SYMBOL(DEFINE_SYMBOL, cblas_, name, cblas_, CBLAS_PARAMETERS(scalar),               \
                      CBLAS_ARGUMENTS)

DEFINE_GEMV(sgemv, float)
DEFINE_GEMV(dgemv, double)
DEFINE_GEMV(cgemv, const void *)
DEFINE_GEMV(zgemv, const void *)
