/* The entry points of ScaLAPACK and the PBLAS. Each has the arguments of the corresponding LAPACK
   routine, with IA, JA and DESCA in place of LDA. */
#include "src/api/interposer.h"
#include "src/api/signatures.h"
#include "src/mpi/scalapack/intercept.h"

#define INTERFACE IN_FORTRAN
#define DECLARE_OPTION(p, x) const char *x
#define DECLARE_SIZE(p, x) const int *x
#define DECLARE_STRIDE(p, x) const int *x##_i, const int *x##_j, const int *x
#define DECLARE_SCALAR(p, x) const void *x

#define FORWARD(p, kind, name) , KIND_##kind(BY_CLASS, FORWARD_)(name)
#define FORWARD_OPTION(x) x
#define FORWARD_SIZE(x) x
#define FORWARD_STRIDE(x) x##_i, x##_j, x
#define FORWARD_SCALAR(x) x
#define FORWARD_ARRAY(x) x
#define FORWARD_ADDRESS(x) x

/* The checks get a leading dimension that always passes, and a dummy address on a process that owns
   no element and passes NULL. */
#define VALUE_OF_OPTION(p, x) *x
#define VALUE_OF_SIZE(p, x) *x
#define VALUE_OF_STRIDE(p, x) (v.x = (struct submatrix){*x##_i, *x##_j, x}, INT64_MAX)
#define VALUE_OF_SCALAR(p, x) load_scalar_argument(TYPE_OF_##p, x)
#define VALUE_OF_ARRAY(p, x) (x ? x : (void *)&v)

/* `t` is the type code. The statement `before` handles the arguments that the check lacks. */
#define DEFINE(t, name, signature, before)                                                         \
    void p##t##name##_ HYLA_LIST(PARAMETERS(t, signature));                                        \
    void p##t##name##_ HYLA_LIST(PARAMETERS(t, signature))                                         \
    {                                                                                              \
        typedef void routine HYLA_LIST(PARAMETERS(t, signature), LENGTH_TYPES);                    \
        static struct symbol symbol = {.symbol_name = "p" #t #name "_"};                           \
        struct scalapack_call v;                                                                   \
        const bool is_intercepted =                                                                \
            begin_scalapack_call(&v, &symbol, __builtin_return_address(0), CURRENT_CALL_SITE,      \
                                 TYPE_OF_##t, "p" #t #name);                                       \
        before;                                                                                    \
        if (!is_intercepted ||                                                                     \
            !handle_scalapack_call(&v, hyla_interposer.check.name(&v.call VALUES(t, signature))))  \
            ((routine *)v.target.function)                                                         \
                HYLA_LIST(FOR_EACH_ARGUMENT(FORWARD, t, signature), LENGTHS);                      \
        end_scalapack_call(&v);                                                                    \
    }

TYPES_SDCZ(DEFINE, gemm, HYLA_ARGS_gemm, )
TYPES_SDCZ(DEFINE, trsm, HYLA_ARGS_trmm, )
TYPES_SDCZ(DEFINE, getrf, HYLA_ARGS_getrf, v.info = info)
TYPES_SDCZ(DEFINE, getrs, HYLA_ARGS_getrs, v.info = info)
TYPES_SDCZ(DEFINE, gesv, HYLA_ARGS_gesv, v.info = info)
TYPES_SDCZ(DEFINE, potrf, HYLA_ARGS_potrf, v.info = info)
TYPES_SDCZ(DEFINE, potrs, HYLA_ARGS_potrs, v.info = info)
TYPES_SDCZ(DEFINE, posv, HYLA_ARGS_posv, v.info = info)
TYPES_SDCZ(DEFINE, geqrf, HYLA_ARGS_geqrf, (v.info = info, v.is_query = *lwork == -1))
