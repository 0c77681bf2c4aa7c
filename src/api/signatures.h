/* Expands the signatures of include/hyla/routines.txt for one interface. The interface defines
   INTERFACE as one of the IN_ macros, and two macros for each class of argument: DECLARE_class(p,
   name) is the parameter, and VALUE_OF_class(p, name) is the value that the check gets. p is the
   type code: s, d, c or z. */
#ifndef SRC_API_SIGNATURES_H
#define SRC_API_SIGNATURES_H

#include "src/api/workspace.h"
#include "src/routines/checks.h"

/* The kinds of argument. The class determines how one is passed, and the role what it sets in
   struct workspaces. In each interface it is a parameter (PARAM), an argument of the check (CHECK),
   BOTH or NONE. */
// clang-format off
/*                                      class     role         C      hfoo_  dfoo_  LAPACKE _work */
#define KIND_OPTION(_, f)         _(f, OPTION,   NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_OPTION_OUT(_, f)     _(f, ADDRESS,  NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_SIZE(_, f)           _(f, SIZE,     NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_STRIDE(_, f)         _(f, STRIDE,   NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_INDEX(_, f)          _(f, INDEX,    NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_SCALAR(_, f)         _(f, SCALAR,   NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_REAL(_, f)           _(f, REAL,     NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_IN(_, f)             _(f, ARRAY,    NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_OUT(_, f)            _(f, ARRAY,    NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_INTS_IN(_, f)        _(f, ARRAY,    NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_INTS_OUT(_, f)       _(f, ARRAY,    NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_REALS(_, f)          _(f, ARRAY,    NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_RESULT(_, f)         _(f, ADDRESS,  NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_COUNT(_, f)          _(f, ADDRESS,  NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_CALLBACK(_, f)       _(f, CALLBACK, NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_ITER(_, f)           _(f, ITER,     NONE,        BOTH,  BOTH,  BOTH,  BOTH,  BOTH)
#define KIND_ABSENT(_, f)         _(f, ADDRESS,  NONE,        CHECK, CHECK, CHECK, CHECK, CHECK)
#define KIND_WORKSPACE(_, f)      _(f, ADDRESS,  NONE,        NONE,  PARAM, PARAM, NONE,  PARAM)
#define KIND_SIZED(_, f)          _(f, ADDRESS,  SIZED,       NONE,  PARAM, PARAM, NONE,  PARAM)
#define KIND_WORK_SIZE(_, f)      _(f, SIZE,     NONE,        NONE,  PARAM, PARAM, NONE,  PARAM)
#define KIND_QUERIED(_, f)        _(f, ADDRESS,  QUERIED,     NONE,  PARAM, PARAM, NONE,  PARAM)
#define KIND_UNTYPED(_, f)        _(f, ADDRESS,  NONE,        NONE,  PARAM, PARAM, NONE,  PARAM)
#define KIND_NULL_VECTOR(_, f)    _(f, ADDRESS,  NULL_VECTOR, NONE,  PARAM, PARAM, NONE,  PARAM)
#define KIND_MIXED_WORK(_, f)     _(f, ADDRESS,  NONE,        NONE,  NONE,  PARAM, NONE,  PARAM)
#define KIND_RESULT_WORK(_, f)    _(f, ARRAY,    NONE,        NONE,  BOTH,  BOTH,  NONE,  BOTH)
#define KIND_WORK_RESULT(_, f)    _(f, ADDRESS,  NONE,        BOTH,  NONE,  NONE,  BOTH,  NONE)
#define KIND_LAPACKE(_, f)        _(f, ADDRESS,  NONE,        NONE,  NONE,  NONE,  PARAM, NONE)
#define KIND_VALUE(_, f)          _(f, VALUE,    NONE,        BOTH,  CHECK, CHECK, CHECK, CHECK)
#define KIND_INFO(_, f)           _(f, ADDRESS,  NONE,        NONE,  PARAM, PARAM, NONE,  NONE)

/* Each pastes one column of a kind to `f`. */
#define BY_CLASS(f, class, ...)                        f##class
#define BY_ROLE(f, class, role, ...)                   f##role
#define IN_C(f, class, role, c, ...)                   f##c
#define IN_HYLA_FORTRAN(f, class, role, c, h, ...)     f##h
#define IN_FORTRAN(f, class, role, c, h, d, l, w)      f##d
#define IN_LAPACKE(f, class, role, c, h, d, l, w)      f##l
#define IN_LAPACKE_WORK(f, class, role, c, h, d, l, w) f##w

#define IF_PARAMETER_BOTH  UNPACK
#define IF_PARAMETER_PARAM UNPACK
#define IF_PARAMETER_CHECK HYLA_OMIT
#define IF_PARAMETER_NONE  HYLA_OMIT
#define IF_CHECKED_BOTH    UNPACK
#define IF_CHECKED_PARAM   HYLA_OMIT
#define IF_CHECKED_CHECK   UNPACK
#define IF_CHECKED_NONE    HYLA_OMIT

#define TYPE_OF_s TYPE_S
#define TYPE_OF_d TYPE_D
#define TYPE_OF_c TYPE_C
#define TYPE_OF_z TYPE_Z
#define REAL_OF_s float
#define REAL_OF_d double
#define REAL_OF_c float
#define REAL_OF_z double

/* X(type_code, ...) for each of the types. */
#define TYPES_SD(X, ...)   X(s, __VA_ARGS__) X(d, __VA_ARGS__)
#define TYPES_CZ(X, ...)   X(c, __VA_ARGS__) X(z, __VA_ARGS__)
#define TYPES_SDCZ(X, ...) TYPES_SD(X, __VA_ARGS__) TYPES_CZ(X, __VA_ARGS__)
// clang-format on

/* For a list of signatures: X(type_code, name, signature) for each standard name. */
#define STANDARD_NAMES(name, signature, types, X) TYPES_##types(X, name, signature)

/* The interface's parameters, their names, and the check's arguments. A comma precedes each. */
#define PARAMETERS(p, signature) FOR_EACH_ARGUMENT(PARAMETER, p, signature)
#define ARGUMENTS(p, signature) FOR_EACH_ARGUMENT(ARGUMENT, p, signature)
#define VALUES(p, signature) FOR_EACH_ARGUMENT(VALUE, p, signature)
#define FOR_EACH_ARGUMENT(X, p, signature) signature(X, X, HYLA_DOMAIN_h##p, p)
#define PARAMETER(p, kind, name)                                                                   \
    KIND_##kind(INTERFACE, IF_PARAMETER_)(, KIND_##kind(BY_CLASS, DECLARE_)(p, name))
#define ARGUMENT(p, kind, name) KIND_##kind(INTERFACE, IF_PARAMETER_)(, name)
#define VALUE(p, kind, name)                                                                       \
    KIND_##kind(INTERFACE, IF_CHECKED_)(, KIND_##kind(BY_CLASS, VALUE_OF_)(p, name))

/* The classes that all interfaces pass in the same way. A function has a local named `value`. */
#define DECLARE_ARRAY(p, x) void *x
#define DECLARE_ADDRESS(p, x) void *x
#define DECLARE_ITER(p, x) void *x
#define DECLARE_CALLBACK(p, x) hyla_callback x
#define VALUE_OF_ADDRESS(p, x) x
#define VALUE_OF_CALLBACK(p, x) x
#define VALUE_OF_VALUE(p, x) (&(x))

/* The struct workspaces of a call. The interface defines ADDRESS_OF_WORK(name). */
#define WORKSPACES(p, signature, has_ilp64)                                                        \
    ((struct workspaces){.position = FIRST_ITEM(1 FOR_EACH_ARGUMENT(POSITION, p, signature)),      \
                         .is_ilp64 = has_ilp64 FOR_EACH_ARGUMENT(WORKSPACE_MEMBER, p, signature)})
#define WORKSPACE_MEMBER(p, kind, name)                                                            \
    KIND_##kind(INTERFACE, IF_PARAMETER_)(KIND_##kind(BY_ROLE, MEMBER_)(p, name))
#define MEMBER_NONE(p, x)
#define MEMBER_SIZED(p, x)                                                                         \
    , .arrays[INDEX_OF_##x] = {true, ADDRESS_OF_WORK(x), VALUE_OF_SIZE(p, l##x)}
#define MEMBER_QUERIED(p, x) , .arrays[INDEX_OF_##x] = {.address = ADDRESS_OF_WORK(x)}
#define MEMBER_NULL_VECTOR(p, x) , .estimator_work = ADDRESS_OF_WORK(x)
#define INDEX_OF_work WORK_ELEMENTS
#define INDEX_OF_rwork WORK_REALS
#define INDEX_OF_iwork WORK_INTEGERS

/* Adds 1 for each argument before the first workspace, where a comma ends the sum. */
#define POSITION(p, kind, name) KIND_##kind(INTERFACE, POSITION_)
#define POSITION_BOTH +1 // NOLINT(bugprone-macro-parentheses)
#define POSITION_PARAM ,
#define POSITION_CHECK
#define POSITION_NONE
#define FIRST_ITEM(...) SELECT_FIRST(__VA_ARGS__, )
#define SELECT_FIRST(first, ...) first

/* C callers often omit the hidden lengths of character arguments, so Hyla never reads them. The
   library gets 1 for each, and ignores any extra ones. */
#define LENGTH_TYPES size_t, size_t, size_t, size_t
#define LENGTHS 1, 1, 1, 1

/* Returns the real number at `address`, or 0 for NULL, which programs pass for a bound that their
   range does not use. */
static inline double load_real_argument(enum type type, const void *address)
{
    if (!address)
        return 0;
    return is_single(type) ? *(const float *)address : *(const double *)address;
}

static inline double _Complex load_scalar_argument(enum type type, const void *address)
{
    if (type == TYPE_C)
        return *(const float _Complex *)address;
    return type == TYPE_Z ? *(const double _Complex *)address : load_real_argument(type, address);
}

#endif
