/* Handles one call of a standard name, in any interface:

       struct standard_call standard;
       begin_standard_call(&standard, target, TYPE_D, "dpotrf", COLUMN_MAJOR);
       if (!HANDLE_CALL(standard, potrf, , uplo, n, a, lda)) {
           target.function(the caller's arguments);
           end_standard_call(&standard);
       } */
#ifndef SRC_API_STANDARD_INTERCEPT_H
#define SRC_API_STANDARD_INTERCEPT_H

#include "src/api/signatures.h"
#include "src/api/standard/loader.h"
#include "src/api/standard/target.h"

/* The values of CBLAS and LAPACKE. */
enum { ROW_MAJOR = 101, COLUMN_MAJOR = 102 };

struct standard_call {
    struct intercepted_call intercepted;
    const struct interposer *interposer; /* set by HANDLE_CALL */
    int layout;
    bool has_info; /* BLAS and the norms can report a failure only through xerbla */
    bool is_query;
    /* of dsgesv and its variants, in the caller's integer width; else NULL */
    void *caller_iter;
    int iter;

    int info;         /* of a call that Hyla handled, with Fortran's argument positions */
    bool is_declined; /* libhyla declined the call, and expects finish_call */
};

/* The info for an invalid layout, which has no position among Fortran's arguments. */
#define BAD_LAYOUT (-100)

static inline void begin_standard_call(struct standard_call *call, struct target target,
                                       enum type type, const char *name, int layout)
{
    init_call(&call->intercepted.call, type, name);
    call->intercepted.call.row_major = layout == ROW_MAJOR;
    call->intercepted.is_ilp64 = target.is_ilp64;
    call->intercepted.has_library = target.function;
    call->intercepted.rejects_nan = call->is_query = call->is_declined = false;
    call->intercepted.workspaces.position = 0;
    call->has_info = true;
    call->caller_iter = NULL;
    call->iter = 0;
    call->layout = layout;
}

static inline void set_workspaces(struct standard_call *call, const struct workspaces *workspaces)
{
    if (!has_sized_workspaces(workspaces))
        return;
    call->intercepted.workspaces = *workspaces;
    call->is_query = is_workspace_query(workspaces);
}

/* All integer parameters of the C interfaces are declared with 64 bits. A 32-bit argument occupies
   the low half of the same register or stack slot, so one function handles both widths. */
static inline int64_t decode_integer_argument(bool is_ilp64, int64_t slot)
{
    return is_ilp64 ? slot : (int32_t)slot;
}

static inline int64_t load_integer_argument(bool is_ilp64, const void *address)
{
    return is_ilp64 ? *(const int64_t *)address : *(const int32_t *)address;
}

static inline void store_integer_argument(const struct standard_call *call, void *address,
                                          int value)
{
    if (call->intercepted.is_ilp64)
        *(int64_t *)address = value;
    else
        *(int32_t *)address = value;
}

/* A workspace query reads no array, and programs query before they allocate the arrays. */
#define VALUE_OF_ARRAY(p, x) (standard.is_query ? (void *)&standard : x)
#define VALUE_OF_ITER(p, x) (&standard.iter)
#define ADDRESS_OF_WORK(x) x

/* Whether a BLAS call is small enough to forward without checks; an illegal call would be forwarded
   too. The checks would take as long as a 4 x 4 dgemm. */
#define IS_NEGLIGIBLE(p, signature)                                                                \
    (target.function && is_negligible(0 FOR_EACH_ARGUMENT(SIZE_BITS, p, signature)))
#define SIZE_BITS(p, kind, name) KIND_##kind(BY_CLASS, BITS_OF_)(p, name)
#define BITS_OF_SIZE(p, name) | VALUE_OF_SIZE(p, name)
#define BITS_OF_OPTION HYLA_OMIT
#define BITS_OF_STRIDE HYLA_OMIT
#define BITS_OF_SCALAR HYLA_OMIT
#define BITS_OF_REAL HYLA_OMIT
#define BITS_OF_ARRAY HYLA_OMIT

/* `sizes` is the bitwise or of the call's sizes. */
static inline bool is_negligible(uint64_t sizes)
{
    const struct interposer *interposer = sizes < 128 ? open_interposer() : NULL;
    return interposer && interposer->is_size_ignored((double)sizes);
}

/* Checks and dispatches the call. Each of its arguments is preceded by a comma. True if the call is
   complete. Otherwise the program's library must run it, followed by end_standard_call. */
#define HANDLE_CALL(standard, name, ...)                                                           \
    (standard.intercepted.site = CURRENT_CALL_SITE,                                                \
     handle_standard_call(                                                                         \
         &standard, (standard.interposer = open_interposer())                                      \
                        ? standard.interposer->check.name(&standard.intercepted.call __VA_ARGS__)  \
                        : 0))

/* Implements HANDLE_CALL, given the check's `info`. Sets call->info, and reports a failure through
   xerbla or on standard error. */
bool handle_standard_call(struct standard_call *call, int info);

static inline void end_standard_call(const struct standard_call *call)
{
    if (call->is_declined)
        call->interposer->finish_call(&call->intercepted);
}

/* All symbols of a routine share one copy of its body. */
#define NOT_INLINED __attribute__((noinline)) static

/* Defines the exported function `spelling`, which passes its arguments to `body`. `result` is the
   return type, and `give` is empty for void and otherwise `return`. */
#define EXPORT(spelling, wide, body, result, give, parameters, arguments)                          \
    result spelling parameters;                                                                    \
    result spelling parameters                                                                     \
    {                                                                                              \
        static struct symbol symbol = {#spelling, wide, NULL};                                     \
        give body(find_target(&symbol, __builtin_return_address(0)), UNPACK arguments);            \
    }

/* The five symbols of a CBLAS or LAPACKE routine: the plain name, OpenBLAS's name64_, the reference
   library's name_64, and the first two with the scipy_ prefix of the Python wheels. */
#define FOR_EACH_C_SYMBOL(EACH, prefix, name, ...)                                                 \
    EACH(prefix##name, false, name, __VA_ARGS__)                                                   \
    EACH(prefix##name##64_, true, name, __VA_ARGS__)                                               \
    EACH(prefix##name##_64, true, name, __VA_ARGS__)                                               \
    EACH(scipy_##prefix##name, false, name, __VA_ARGS__)                                           \
    EACH(scipy_##prefix##name##64_, true, name, __VA_ARGS__)

#define EXPORT_FOR_C(result, give, prefix, name, ...)                                              \
    FOR_EACH_C_SYMBOL(EXPORT, prefix, name, result, give, __VA_ARGS__)

#endif
