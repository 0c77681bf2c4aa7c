/* The untyped names take their type from the matrices; NULL and void * mean double. Include
   <hyla.h> rather than this file. */
#ifndef HYLA_GENERIC_H
#define HYLA_GENERIC_H

#include <hyla/routines.h>

#if defined(__cplusplus) && __cplusplus >= 201103L

#include <type_traits>

namespace hyla_detail
{
template <class... Parameter> struct caller {
    int (*function)(Parameter...);

    template <class... Argument> int operator()(Argument... argument) const
    {
        return function(static_cast<Parameter>(argument)...);
    }
};

/* Lets `function` take void * for its matrices. */
template <class... Parameter> caller<Parameter...> untyped(int (*function)(Parameter...))
{
    return {function};
}
} // namespace hyla_detail

/* These are templates so that overload resolution selects the plain function, for doubles, when all
   matrices are NULL. */
#define HYLA_OVERLOAD(typed, name, parameters, arguments)                                          \
    template <int = 0> int h##name parameters                                                      \
    {                                                                                              \
        return typed##name arguments;                                                              \
    }
HYLA_ROUTINES(HYLA_OVERLOAD, hs, float, float, float)
HYLA_ROUTINES(HYLA_OVERLOAD, hc, hyla_complex_float, hyla_complex_float, float)
HYLA_ROUTINES(HYLA_OVERLOAD, hz, hyla_complex_double, hyla_complex_double, double)
HYLA_MIXED_ROUTINES(HYLA_OVERLOAD, hz, hyla_complex_double)
#undef HYLA_OVERLOAD

#define HYLA_OVERLOAD(typed, name, parameters, arguments)                                          \
    template <class Void, class = typename std::enable_if<std::is_void<Void>::value>::type>        \
    int h##name parameters                                                                         \
    {                                                                                              \
        return hyla_detail::untyped(typed##name) arguments;                                        \
    }
HYLA_ROUTINES(HYLA_OVERLOAD, hd, Void, double, double)
HYLA_MIXED_ROUTINES(HYLA_OVERLOAD, hd, Void)
#undef HYLA_OVERLOAD

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

// clang-format off
#define HYLA_TYPED(name, matrix)                                                                   \
    _Generic((matrix),                                                                             \
             float *: hs##name,               const float *: hs##name,                             \
             hyla_complex_float *: hc##name,  const hyla_complex_float *: hc##name,                \
             hyla_complex_double *: hz##name, const hyla_complex_double *: hz##name,               \
             default: hd##name)
#define HYLA_DOUBLE_TYPED(name, matrix)                                                            \
    _Generic((matrix), hyla_complex_double *: hz##name, default: hd##name)
// clang-format on

/* With those macros defined, this header defines the untyped names. */
#include <hyla/signatures.h>

#endif

#endif
