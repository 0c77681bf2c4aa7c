/* Forwards a call of a routine that Hyla lacks to the program's library, unchanged, and times it
   for the report. */
#ifndef SRC_API_STANDARD_FORWARD_H
#define SRC_API_STANDARD_FORWARD_H

#include "src/api/standard/target.h"

#include <stddef.h>

/* As find_target, but falls back to Hyla's own host library. Exits with status 127, as the dynamic
   loader would, if that lacks the routine too. */
struct target require_target(struct symbol *symbol, const void *caller);

/* Calls the program's Fortran routine `symbol` with `argument_count` arguments, at most 36. `name`
   must be a string literal. `returns_vectors` is as in struct forwarded_call. */
void forward_call(const char *name, bool returns_vectors, struct symbol *symbol, const void *caller,
                  void *const *arguments, size_t argument_count);

#define FIRST_6(_) _(0), _(1), _(2), _(3), _(4), _(5)
#define FIRST_7(_) FIRST_6(_), _(6)
#define FIRST_8(_) FIRST_7(_), _(7)
#define FIRST_9(_) FIRST_8(_), _(8)
#define FIRST_10(_) FIRST_9(_), _(9)
#define FIRST_11(_) FIRST_10(_), _(10)
#define FIRST_12(_) FIRST_11(_), _(11)
#define FIRST_13(_) FIRST_12(_), _(12)
#define FIRST_14(_) FIRST_13(_), _(13)
#define FIRST_15(_) FIRST_14(_), _(14)
#define FIRST_16(_) FIRST_15(_), _(15)
#define FIRST_17(_) FIRST_16(_), _(16)
#define FIRST_18(_) FIRST_17(_), _(17)
#define FIRST_19(_) FIRST_18(_), _(18)
#define FIRST_20(_) FIRST_19(_), _(19)
#define FIRST_21(_) FIRST_20(_), _(20)
#define FIRST_22(_) FIRST_21(_), _(21)
#define FIRST_23(_) FIRST_22(_), _(22)
#define FIRST_24(_) FIRST_23(_), _(23)
#define FIRST_25(_) FIRST_24(_), _(24)
#define FIRST_26(_) FIRST_25(_), _(25)
#define FIRST_27(_) FIRST_26(_), _(26)
#define FIRST_28(_) FIRST_27(_), _(27)
#define FIRST_29(_) FIRST_28(_), _(28)
#define FIRST_30(_) FIRST_29(_), _(29)
#define FIRST_31(_) FIRST_30(_), _(30)
#define FIRST_32(_) FIRST_31(_), _(31)
#define FIRST_33(_) FIRST_32(_), _(32)
#define FIRST_34(_) FIRST_33(_), _(33)
#define FIRST_35(_) FIRST_34(_), _(34)
#define FIRST_36(_) FIRST_35(_), _(35)

/* Defines the exported function `spelling`, which the report shows as `name`. */
#define DEFINE_FORWARDER(spelling, wide, name, finds_vectors, count)                               \
    void spelling(FIRST_##count(FORWARDED_PARAMETER));                                             \
    void spelling(FIRST_##count(FORWARDED_PARAMETER))                                              \
    {                                                                                              \
        static struct symbol symbol = {#spelling, wide, NULL};                                     \
        forward_call(#name, finds_vectors, &symbol, __builtin_return_address(0),                   \
                     (void *const[]){FIRST_##count(FORWARDED_ARGUMENT)}, count);                   \
    }
#define FORWARDED_PARAMETER(i) void *a##i
#define FORWARDED_ARGUMENT(i) a##i

#endif
