/* The routines, which routines.txt lists. Include <hyla.h> rather than this file.

   Each takes the arguments of its BLAS or LAPACK namesake, less the workspace, and returns info.
   Matrices are column-major, and pivots count from 1. Each has five names:

       hsgetrf, hdgetrf, hcgetrf, hzgetrf    float, double, and their complex forms
       hgetrf                                double; in C11 and C++, any of the four

   On real data hemm, herk, her2k, lanhe, hetrf and its relatives are symm, syrk, syr2k, lansy and
   sytrf's. On any data orgqr and ungqr are one routine, as are the other pairs of or and un, and
   each eigensolver's two names: on complex data syev is heev. */
#ifndef HYLA_ROUTINES_H
#define HYLA_ROUTINES_H

#include <hyla/signatures.h>
#include <stdint.h>

#ifdef __cplusplus
#include <complex>
typedef std::complex<float> hyla_complex_float;
typedef std::complex<double> hyla_complex_double;
#else
typedef float _Complex hyla_complex_float;
typedef double _Complex hyla_complex_double;
#endif

/* A callback argument is cast to this type from the function type that LAPACK specifies. */
typedef void (*hyla_callback)(void);

/* X(name, signature, types, ...) for each routine that has four types.

   signature(_, W, D, P) expands to _(P, kind, name) for each argument of the C function, and to
   W(P, kind, name) for each workspace or other argument that C lacks. D(real, complex) selects
   between arguments that depend on the type. */
#define HYLA_SIGNATURES(...)                                                                       \
    HYLA_BLAS_SIGNATURES(__VA_ARGS__)                                                              \
    HYLA_LAPACK_SIGNATURES(__VA_ARGS__) HYLA_FUNCTION_SIGNATURES(__VA_ARGS__)

#define HYLA_DOMAIN_h(real, complex) real
#define HYLA_DOMAIN_hs(real, complex) real
#define HYLA_DOMAIN_hd(real, complex) real
#define HYLA_DOMAIN_hc(real, complex) complex
#define HYLA_DOMAIN_hz(real, complex) complex
#define HYLA_OMIT(...)

/* The C type of each kind of argument. T is the type of the elements, S that of the scalars, and R
   that of their real parts. */
// clang-format off
#define HYLA_TYPE_OPTION(T, S, R)      char
#define HYLA_TYPE_OPTION_OUT(T, S, R)  char *
#define HYLA_TYPE_SIZE(T, S, R)        int64_t
#define HYLA_TYPE_STRIDE(T, S, R)      int64_t
#define HYLA_TYPE_INDEX(T, S, R)       int64_t
#define HYLA_TYPE_SCALAR(T, S, R)      S
#define HYLA_TYPE_REAL(T, S, R)        R
#define HYLA_TYPE_IN(T, S, R)          const T *
#define HYLA_TYPE_OUT(T, S, R)         T *
#define HYLA_TYPE_INTS_IN(T, S, R)     const int *
#define HYLA_TYPE_INTS_OUT(T, S, R)    int *
#define HYLA_TYPE_REALS(T, S, R)       R *
#define HYLA_TYPE_RESULT(T, S, R)      R *
#define HYLA_TYPE_WORK_RESULT(T, S, R) R *
#define HYLA_TYPE_VALUE(T, S, R)       R *
#define HYLA_TYPE_COUNT(T, S, R)       int *
#define HYLA_TYPE_ITER(T, S, R)        int *
#define HYLA_TYPE_CALLBACK(T, S, R)    hyla_callback
// clang-format on

/* X(prefix, name, (parameters), (arguments)) for each routine, as C declares it. */
#define HYLA_ROUTINES(X, h, T, S, R) HYLA_SIGNATURES(HYLA_IN_C, , X, h, (T, S, R))
#define HYLA_MIXED_ROUTINES(X, h, T) HYLA_MIXED_SIGNATURES(HYLA_IN_C, , X, h, (T, T, double))

/* Pasting the empty `e` to a name keeps a program's macro of that name from replacing it. */
#define HYLA_IN_C(name, signature, types, e, X, h, t)                                              \
    HYLA_APPLY(X, h, name##e, e,                                                                   \
               HYLA_LIST(signature(HYLA_PARAMETER, HYLA_OMIT, HYLA_DOMAIN_##h, t)),                \
               HYLA_LIST(signature(HYLA_ARGUMENT, HYLA_OMIT, HYLA_DOMAIN_##h, t)))
#define HYLA_APPLY(X, h, name, e, parameters, arguments) X(h, name##e, parameters, arguments)

/* Each expands to a comma followed by the argument, and HYLA_LIST drops the first comma. */
#define HYLA_PARAMETER(t, kind, name) , HYLA_TYPE_##kind t name
#define HYLA_ARGUMENT(t, kind, name) , name
#define HYLA_LIST(...) (HYLA_REST(__VA_ARGS__))
#define HYLA_REST(first, ...) __VA_ARGS__

#ifdef __cplusplus
extern "C" {
#endif

#define HYLA_DECLARE(h, name, parameters, arguments) int h##name parameters;
HYLA_ROUTINES(HYLA_DECLARE, h, double, double, double)
HYLA_ROUTINES(HYLA_DECLARE, hs, float, float, float)
HYLA_ROUTINES(HYLA_DECLARE, hd, double, double, double)
HYLA_ROUTINES(HYLA_DECLARE, hc, hyla_complex_float, hyla_complex_float, float)
HYLA_ROUTINES(HYLA_DECLARE, hz, hyla_complex_double, hyla_complex_double, double)
HYLA_MIXED_ROUTINES(HYLA_DECLARE, h, double)
HYLA_MIXED_ROUTINES(HYLA_DECLARE, hd, double)
HYLA_MIXED_ROUTINES(HYLA_DECLARE, hz, hyla_complex_double)
#undef HYLA_DECLARE

#ifdef __cplusplus
}
#endif

#endif
