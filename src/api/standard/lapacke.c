/* The LAPACKE entry points, with and without _work. */
#include "src/api/standard/intercept.h"

#include <hyla/control.h>

/* Converts the info to LAPACKE's convention, in which the layout is argument 1. */
static int64_t get_lapacke_info(const struct standard_call *call)
{
    enum { TRANSPOSE_MEMORY_ERROR = -1011, WORK_MEMORY_ERROR = -1010 };
    if (call->info == BAD_LAYOUT)
        return -1;
    if (call->info == HYLA_ERROR_NO_MEMORY)
        return call->layout == ROW_MAJOR ? TRANSPOSE_MEMORY_ERROR : WORK_MEMORY_ERROR;
    return call->info < 0 && call->info > BAD_LAYOUT ? call->info - 1 : call->info;
}

#define DECLARE_OPTION(p, x) char x
#define DECLARE_SIZE(p, x) int64_t x
#define DECLARE_STRIDE DECLARE_SIZE
#define DECLARE_INDEX DECLARE_SIZE
#define DECLARE_REAL(p, x) REAL_OF_##p x

#define VALUE_OF_OPTION(p, x) x
#define VALUE_OF_SIZE(p, x) decode_integer_argument(target.is_ilp64, x)
#define VALUE_OF_STRIDE VALUE_OF_SIZE
#define VALUE_OF_INDEX VALUE_OF_SIZE
#define VALUE_OF_REAL(p, x) x

/* `suffix` is empty or _work. `value` is the result of a norm. */
#define DEFINE(result, p, name, signature, check, suffix, iter_address)                            \
    NOT_INLINED result p##name##suffix(struct target target, int layout PARAMETERS(p, signature))  \
    {                                                                                              \
        typedef result routine(int layout PARAMETERS(p, signature));                               \
        struct standard_call standard;                                                             \
        result value = 0;                                                                          \
        begin_standard_call(&standard, target, TYPE_OF_##p, #p #name, layout);                     \
        set_workspaces(&standard, &WORKSPACES(p, signature, target.is_ilp64));                     \
        standard.intercepted.rejects_nan = !*#suffix;                                              \
        standard.caller_iter = iter_address;                                                       \
        if (HANDLE_CALL(standard, check, VALUES(p, signature)))                                    \
            return standard.info == 0 ? value : (result)get_lapacke_info(&standard);               \
        value = ((routine *)target.function)(layout ARGUMENTS(p, signature));                      \
        end_standard_call(&standard);                                                              \
        return value;                                                                              \
    }                                                                                              \
    EXPORT_FOR_C(result, return, LAPACKE_, p##name##suffix, (int layout PARAMETERS(p, signature)), \
                 (layout ARGUMENTS(p, signature)))

#define DEFINE_LAPACK(p, name, signature, suffix)                                                  \
    DEFINE(int64_t, p, name, signature, name, suffix, NULL)
#define DEFINE_FUNCTION(p, name, signature, suffix)                                                \
    DEFINE(REAL_OF_##p, p, name, signature, name, suffix, NULL)
#define DEFINE_MIXED(name, signature, end, suffix)                                                 \
    DEFINE(int64_t, d, s##end, signature, name, suffix, iter)                                      \
    DEFINE(int64_t, z, c##end, signature, name, suffix, iter)
#define DEFINE_TYPES(name, signature, types, X, suffix) TYPES_##types(X, name, signature, suffix)
#define DEFINE_ROUTINES(suffix)                                                                    \
    HYLA_LAPACK_SIGNATURES(DEFINE_TYPES, DEFINE_LAPACK, suffix)                                    \
    HYLA_FUNCTION_SIGNATURES(DEFINE_TYPES, DEFINE_FUNCTION, suffix)                                \
    HYLA_MIXED_SIGNATURES(DEFINE_MIXED, suffix)

#define INTERFACE IN_LAPACKE
DEFINE_ROUTINES()
#undef INTERFACE
#define INTERFACE IN_LAPACKE_WORK
DEFINE_ROUTINES(_work)
