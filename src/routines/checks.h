/* The argument checks, shared by every language, symbol name and integer width.

       struct call call;
       int info = check_potrf(init_call(&call, TYPE_D, "dpotrf"), uplo, n, a, lda);

   Each check binds its routine's descriptor to the call, makes the tests of Reference LAPACK or
   BLAS in the same order, and then tests that no array in use is NULL. It returns 0 with the call
   completed, or minus the position of the first invalid argument, or HYLA_ERROR_TOO_LARGE. The
   interface, and not the check, runs the call and reports errors. */
#ifndef SRC_ROUTINES_CHECKS_H
#define SRC_ROUTINES_CHECKS_H

#include "src/core/call.h"

#include <hyla/routines.h>

/* For use with HYLA_ROUTINES, whose lists come in parentheses. */
#define UNPACK(...) __VA_ARGS__

/* A check has the arguments of the C function. Scalars of all four types convert to double _Complex
   exactly. A real result has the precision of the call's type. It has both the real-only and the
   complex-only arrays, and gets NULL for those that the call's type lacks. */
#define FOR_EACH_CHECK(X) HYLA_SIGNATURES(CHECK_OF, X) HYLA_MIXED_SIGNATURES(CHECK_OF, X)
#define CHECK_OF(name, signature, types, X) X(name, (CHECK_PARAMETERS(signature)))
#define CHECK_PARAMETERS(signature) struct call *call signature(CHECKED, HYLA_OMIT, BOTH_DOMAINS, )
#define BOTH_DOMAINS(real, complex) real complex
#define CHECKED(t, kind, name) , HYLA_TYPE_##kind(void, double _Complex, CHECKED_##kind) name
#define CHECKED_REAL double
#define CHECKED_REALS void
#define CHECKED_RESULT void
#define CHECKED_WORK_RESULT void
#define CHECKED_VALUE void

#define DECLARE_CHECK(name, parameters) int check_##name parameters;
FOR_EACH_CHECK(DECLARE_CHECK)

/* Linpack's solve on a process grid. `ab` is [A b], with n + 1 columns, and is overwritten with
   unspecified values. */
int check_linpack(struct call *call, int64_t n, void *ab, int64_t ld, int *ipiv, void *x);

#endif
