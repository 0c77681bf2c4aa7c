/* The standard Fortran entry points, such as dgemm_. */
#include "src/api/standard/intercept.h"

#include <math.h>

#define INTERFACE IN_FORTRAN
#define DECLARE_OPTION(p, x) const char *x
#define DECLARE_SIZE(p, x) const void *x
#define DECLARE_STRIDE DECLARE_SIZE
#define DECLARE_INDEX DECLARE_SIZE
#define DECLARE_SCALAR DECLARE_SIZE
#define DECLARE_REAL DECLARE_SIZE

#define VALUE_OF_OPTION(p, x) *x
#define VALUE_OF_SIZE(p, x) load_integer_argument(target.is_ilp64, x)
#define VALUE_OF_STRIDE VALUE_OF_SIZE
#define VALUE_OF_INDEX(p, x) (x ? VALUE_OF_SIZE(p, x) : 0)
#define VALUE_OF_SCALAR(p, x) load_scalar_argument(TYPE_OF_##p, x)
#define VALUE_OF_REAL(p, x) load_real_argument(TYPE_OF_##p, x)

/* Defines the function `name` with the body `...`, and its exported symbols. */
#define DEFINE(result, give, p, name, signature, ...)                                              \
    NOT_INLINED result p##name(struct target target PARAMETERS(p, signature))                      \
    {                                                                                              \
        typedef result routine HYLA_LIST(PARAMETERS(p, signature), LENGTH_TYPES);                  \
        struct standard_call standard;                                                             \
        __VA_ARGS__                                                                                \
    }                                                                                              \
    FOR_EACH_FORTRAN_SYMBOL(EXPORT, p##name, result, give, HYLA_LIST(PARAMETERS(p, signature)),    \
                            HYLA_LIST(ARGUMENTS(p, signature)))

#define BEGIN(p, name) begin_standard_call(&standard, target, TYPE_OF_##p, #p #name, COLUMN_MAJOR)
#define CALL_LIBRARY(p, signature)                                                                 \
    ((routine *)target.function) HYLA_LIST(ARGUMENTS(p, signature), LENGTHS)

// clang-format off
#define DEFINE_BLAS(p, name, signature)                                                            \
    DEFINE(void, , p, name, signature,                                                             \
        standard.is_declined = false;                                                              \
        if (!IS_NEGLIGIBLE(p, signature)) {                                                        \
            BEGIN(p, name);                                                                        \
            standard.has_info = false;                                                             \
            if (HANDLE_CALL(standard, name, VALUES(p, signature)))                                 \
                return;                                                                            \
        }                                                                                          \
        CALL_LIBRARY(p, signature);                                                                \
        end_standard_call(&standard);)

/* info is also set before the library gets the call: OpenBLAS's getrs leaves it unset after
   xerbla. */
#define DEFINE_WITH_INFO(p, name, signature, check, iter_address)                                  \
    DEFINE(void, , p, name, signature,                                                             \
        BEGIN(p, name);                                                                            \
        const struct workspaces workspaces = WORKSPACES(p, signature, target.is_ilp64);            \
        set_workspaces(&standard, &workspaces);                                                    \
        standard.intercepted.call.work = workspaces.estimator_work;                                \
        standard.caller_iter = iter_address;                                                       \
        const bool is_complete = HANDLE_CALL(standard, check, VALUES(p, signature));               \
        store_integer_argument(&standard, info, standard.info);                                    \
        if (is_complete)                                                                           \
            return;                                                                                \
        CALL_LIBRARY(p, signature);                                                                \
        end_standard_call(&standard);)

#define DEFINE_FUNCTION(p, name, signature)                                                        \
    DEFINE(REAL_OF_##p, return, p, name, signature,                                                \
        REAL_OF_##p value = 0;                                                                     \
        BEGIN(p, name);                                                                            \
        standard.has_info = false;                                                                 \
        if (HANDLE_CALL(standard, name, VALUES(p, signature)))                                     \
            return standard.info == 0 ? value : NAN;                                               \
        value = CALL_LIBRARY(p, signature);                                                        \
        end_standard_call(&standard);                                                              \
        return value;)
// clang-format on

#define DEFINE_LAPACK(p, name, signature) DEFINE_WITH_INFO(p, name, signature, name, NULL)
#define DEFINE_MIXED(name, signature, end, unused)                                                 \
    DEFINE_WITH_INFO(d, s##end, signature, name, iter)                                             \
    DEFINE_WITH_INFO(z, c##end, signature, name, iter)

HYLA_BLAS_SIGNATURES(STANDARD_NAMES, DEFINE_BLAS)
HYLA_LAPACK_SIGNATURES(STANDARD_NAMES, DEFINE_LAPACK)
HYLA_FUNCTION_SIGNATURES(STANDARD_NAMES, DEFINE_FUNCTION)
HYLA_MIXED_SIGNATURES(DEFINE_MIXED, )
