/* The Fortran entry points of the routines. */
#include "src/api/fortran.h"
#include "src/api/route.h"
#include "src/api/signatures.h"
#include "src/api/workspace.h"

#include <math.h>
#include <stdio.h>

static _Thread_local int blas_info;

int hyla_blas_info_(void)
{
    return blas_info;
}

/* BLAS and the norms have no info argument, so a failure is printed, as xerbla would print it. */
static void record_blas_info(const struct call *call, int info)
{
    blas_info = info;
    if (info != 0)
        fprintf(stderr, "hyla: h%s failed: %s\n", call->name, hyla_strerror(info));
}

/* A Fortran function must wait for its value, even in a graph. */
static int evaluate_function(struct call *call, int info, void *value)
{
    info = route_call(call, info);
    hyla_graph *graph = info == 0 && !current_predictor ? get_recording_graph() : NULL;
    if (graph)
        info = hyla_graph_release(
            graph, (struct hyla_matrix){is_single(call->type) ? 's' : 'd', 1, 1, value, 1});
    record_blas_info(call, info);
    return info;
}

static inline int route_with_workspaces(struct call *call, int info,
                                        const struct workspaces *workspaces)
{
    if (has_sized_workspaces(workspaces))
        info = check_workspaces(call, info, workspaces);
    return is_workspace_query(workspaces) ? info : route_call(call, info);
}

/* An array argument is a descriptor if it is passed through the Fortran module, and otherwise an
   address. */
static inline void *get_array_address(void *array, bool is_descriptor)
{
    return is_descriptor ? ((const struct fortran_descriptor *)array)->base_addr : array;
}

#define INTERFACE IN_HYLA_FORTRAN
#define DECLARE_OPTION(p, x) const char *x
#define DECLARE_SIZE(p, x) const int *x
#define DECLARE_STRIDE DECLARE_SIZE
#define DECLARE_INDEX DECLARE_SIZE
#define DECLARE_SCALAR(p, x) const void *x
#define DECLARE_REAL DECLARE_SCALAR

#define VALUE_OF_OPTION(p, x) *x
#define VALUE_OF_SIZE(p, x) *x
#define VALUE_OF_STRIDE VALUE_OF_SIZE
#define VALUE_OF_INDEX VALUE_OF_SIZE
#define VALUE_OF_SCALAR(p, x) load_scalar_argument(TYPE_OF_##p, x)
#define VALUE_OF_REAL(p, x) load_real_argument(TYPE_OF_##p, x)
#define VALUE_OF_ITER VALUE_OF_ADDRESS
#define ADDRESS_OF_WORK(x) get_array_address(x, has_descriptors)
/* A workspace query reads no array, and programs query before they allocate the arrays. */
#define VALUE_OF_ARRAY(p, x) (is_query ? (void *)&call : get_array_address(x, has_descriptors))

/* Declares and initializes the locals of an entry point. */
#define BEGIN_CALL(p, is_module, name, signature)                                                  \
    const bool has_descriptors = is_module;                                                        \
    const struct workspaces workspaces = WORKSPACES(p, signature, false);                          \
    const bool is_query = is_workspace_query(&workspaces);                                         \
    struct call call;                                                                              \
    init_call(&call, TYPE_OF_##p, #p #name)

#define DEFINE_BLAS(symbol, p, is_module, name, signature)                                         \
    void symbol HYLA_LIST(PARAMETERS(p, signature))                                                \
    {                                                                                              \
        BEGIN_CALL(p, is_module, name, signature);                                                 \
        record_blas_info(&call, route_call(&call, check_##name(&call VALUES(p, signature))));      \
    }

#define DEFINE_LAPACK(symbol, p, is_module, name, signature)                                       \
    void symbol HYLA_LIST(PARAMETERS(p, signature))                                                \
    {                                                                                              \
        BEGIN_CALL(p, is_module, name, signature);                                                 \
        *(int *)info =                                                                             \
            route_with_workspaces(&call, check_##name(&call VALUES(p, signature)), &workspaces);   \
    }

#define DEFINE_FUNCTION(symbol, p, is_module, name, signature)                                     \
    REAL_OF_##p symbol HYLA_LIST(PARAMETERS(p, signature))                                         \
    {                                                                                              \
        BEGIN_CALL(p, is_module, name, signature);                                                 \
        REAL_OF_##p value = 0;                                                                     \
        const int info =                                                                           \
            evaluate_function(&call, check_##name(&call VALUES(p, signature)), &value);            \
        return info == 0 ? value : NAN;                                                            \
    }

#define DEFINE_FOR_TYPE(p, DEFINE, name, signature)                                                \
    DEFINE(h##p##name##_, p, false, name, signature)                                               \
    DEFINE(hyla_fortran_##p##name, p, true, name, signature)
#define TYPES_DZ(X, ...) X(d, __VA_ARGS__) X(z, __VA_ARGS__)
#define DEFINE_SYMBOLS(name, signature, types, DEFINE, TYPES)                                      \
    DEFINE(h##name##_, d, false, name, signature) TYPES(DEFINE_FOR_TYPE, DEFINE, name, signature)

#pragma GCC diagnostic ignored "-Wunused-parameter" /* the workspaces */
// NOLINTBEGIN(misc-unused-parameters)
HYLA_BLAS_SIGNATURES(DEFINE_SYMBOLS, DEFINE_BLAS, TYPES_SDCZ)
HYLA_LAPACK_SIGNATURES(DEFINE_SYMBOLS, DEFINE_LAPACK, TYPES_SDCZ)
HYLA_FUNCTION_SIGNATURES(DEFINE_SYMBOLS, DEFINE_FUNCTION, TYPES_SDCZ)
HYLA_MIXED_SIGNATURES(DEFINE_SYMBOLS, DEFINE_LAPACK, TYPES_DZ)
// NOLINTEND(misc-unused-parameters)
