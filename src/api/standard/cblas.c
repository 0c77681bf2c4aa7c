/* The CBLAS entry points. */
#include "src/api/standard/intercept.h"

/* CBLAS numbers the options of each kind from `first`. Any other value maps to the terminating NUL,
   which no check accepts. */
#define OPTION_CHARACTER(option, first, letters)                                                   \
    letters[min64((unsigned)(option)-first, sizeof letters - 1)]

#define OPTION_trans(x) OPTION_CHARACTER(x, 111, "NTC")
#define OPTION_transa OPTION_trans
#define OPTION_transb OPTION_trans
#define OPTION_uplo(x) OPTION_CHARACTER(x, 121, "UL")
#define OPTION_diag(x) OPTION_CHARACTER(x, 131, "NU")
#define OPTION_side(x) OPTION_CHARACTER(x, 141, "LR")

/* After the layout, CBLAS has the arguments of C. Real scalars are passed by value, and complex
   scalars by address. */
#define INTERFACE IN_C
#define DECLARE_OPTION(p, x) int x
#define DECLARE_SIZE(p, x) int64_t x
#define DECLARE_STRIDE DECLARE_SIZE
#define DECLARE_REAL(p, x) REAL_OF_##p x
#define DECLARE_SCALAR(p, x) HYLA_DOMAIN_h##p(REAL_OF_##p, const void *) x

#define VALUE_OF_OPTION(p, x) OPTION_##x(x)
#define VALUE_OF_SIZE(p, x) decode_integer_argument(target.is_ilp64, x)
#define VALUE_OF_STRIDE VALUE_OF_SIZE
#define VALUE_OF_REAL(p, x) x
#define VALUE_OF_SCALAR(p, x) HYLA_DOMAIN_h##p(x, load_scalar_argument(TYPE_OF_##p, x))

#define DEFINE(p, name, signature)                                                                 \
    NOT_INLINED void p##name(struct target target, int layout PARAMETERS(p, signature))            \
    {                                                                                              \
        typedef void routine(int layout PARAMETERS(p, signature));                                 \
        struct standard_call standard;                                                             \
        standard.is_declined = false;                                                              \
        if (!IS_NEGLIGIBLE(p, signature)) {                                                        \
            begin_standard_call(&standard, target, TYPE_OF_##p, #p #name, layout);                 \
            standard.has_info = false;                                                             \
            if (HANDLE_CALL(standard, name, VALUES(p, signature)))                                 \
                return;                                                                            \
        }                                                                                          \
        ((routine *)target.function)(layout ARGUMENTS(p, signature));                              \
        end_standard_call(&standard);                                                              \
    }                                                                                              \
    EXPORT_FOR_C(void, , cblas_, p##name, (int layout PARAMETERS(p, signature)),                   \
                 (layout ARGUMENTS(p, signature)))

HYLA_BLAS_SIGNATURES(STANDARD_NAMES, DEFINE)
