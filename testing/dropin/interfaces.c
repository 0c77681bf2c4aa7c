/* Compares every LAPACK routine except the eigensolvers with the program's own library, in every
   type, symbol name format and layout. No library in this program defines the names that contain 64
   or scipy, so Hyla implements those without one. */
#include "testing/unit/check.h"

#include <dlfcn.h>
#include <hyla.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LD = 9,
    REALS = 2 * LD * LD,
    LWORK = 4096,
    MAX_ARGUMENTS = 18,
    ROW_MAJOR = 101,
    COLUMN_MAJOR = 102
};

/* A character for each argument. The options are s(ide), u(plo), t(rans), d(iag), n(orm) and
   e (the norms that are not estimated). A digit is a size. A, B, T(au, or X) and P(ivots) are
   arrays, l is a leading dimension, a is anorm, and R is rcond. */
static const struct routine {
    const char *real_name, *complex_name, *arguments;
    bool has_work;
} routines[] = {
    {"getrf", "getrf", "75AlP", false},     {"getrs", "getrs", "t73AlPBl", false},
    {"gesv", "gesv", "73AlPBl", false},     {"getri", "getri", "7AlP", true},
    {"potrf", "potrf", "u7Al", false},      {"potrs", "potrs", "u73AlBl", false},
    {"posv", "posv", "u73AlBl", false},     {"potri", "potri", "u7Al", false},
    {"trtri", "trtri", "ud7Al", false},     {"trtrs", "trtrs", "utd73AlBl", false},
    {"geqrf", "geqrf", "75AlT", true},      {"orgqr", "ungqr", "754AlT", true},
    {"ormqr", "unmqr", "st754AlTBl", true}, {"gels", "gels", "t753AlBl", true},
    {"sgesv", "cgesv", "73AlPBlTl", false}, {"sposv", "cposv", "u73AlBlTl", false},
    {"gecon", "gecon", "n7AlaR", false},    {"pocon", "pocon", "u7AlaR", false},
    {"trcon", "trcon", "nud7AlR", false},   {"lange", "lange", "n75Al", false},
    {"lange", "lange", "e75Al", false},     {"lansy", "lansy", "nu7Al", false},
    {"lansy", "lanhe", "eu7Al", false},
};

static const struct name_format {
    const char *prefix, *suffix;
    bool ilp64;
} fortran[] = {{"", "_", false},
               {"", "_64_", true},
               {"scipy_", "_", false},
               {"scipy_", "_64_", true}},
  lapacke[] = {{"LAPACKE_", "", false},
               {"LAPACKE_", "64_", true},
               {"LAPACKE_", "_64", true},
               {"scipy_LAPACKE_", "", false},
               {"scipy_LAPACKE_", "64_", true}};

static const char OPTIONS[] = "sutdne";
static const double ANORM = 9;

enum interface { FORTRAN, LAPACKE, LAPACKE_WORK };

struct test_case {
    const struct routine *routine;
    char type;
    enum interface interface;
    int layout;
    int options;         /* a bit for each of OPTIONS */
    int corrupted_index; /* of the argument that is made illegal or NaN, or -1 */
};

struct call_result {
    union reals {
        float s[REALS];
        double d[REALS];
    } arrays[3];
    union {
        int32_t lp64[2 * LD];
        int64_t ilp64[LD];
    } pivots;
    int64_t info, iter;
};

static int xerbla_call_count;
static char xerbla_message[32]; /* the name and position in the last call of xerbla_ */

void xerbla_(const char *name, const int *position, size_t length);
void xerbla_(const char *name, const int *position, size_t length)
{
    int name_length = 0;
    while (name_length < (int)length && name[name_length] > ' ')
        name_length++;
    snprintf(xerbla_message, sizeof xerbla_message, "%.*s %d", name_length, name, *position);
    xerbla_call_count++;
}

void LAPACKE_xerbla(const char *name, int info);
void LAPACKE_xerbla(const char *name, int info)
{
    (void)name, (void)info;
    xerbla_call_count++;
}

static bool is_single(const struct test_case *t)
{
    return t->type == 's' || t->type == 'c';
}

static bool is_complex(const struct test_case *t)
{
    return t->type == 'c' || t->type == 'z';
}

static bool is_mixed(const struct routine *routine)
{
    return routine->real_name[0] == 's';
}

static bool is_norm(const struct routine *routine)
{
    return strncmp(routine->real_name, "lan", 3) == 0;
}

static void set_real(const struct test_case *t, union reals *array, int i, double value)
{
    if (is_single(t))
        array->s[i] = (float)value;
    else
        array->d[i] = value;
}

static double get_real(const struct test_case *t, const union reals *array, int i)
{
    return is_single(t) ? array->s[i] : array->d[i];
}

/* Either triangle of A defines a positive definite matrix. For LU the rows are permuted, so that it
   must pivot. */
static void init_operands(const struct test_case *t, bool ilp64, struct call_result *o)
{
    const int parts = 1 + is_complex(t);
    const bool factors = strstr("getrf sgesv", t->routine->real_name);
    memset(o, 0, sizeof *o);
    for (int array = 0; array < 3; array++)
        for (int i = 0; i < REALS; i++)
            set_real(t, &o->arrays[array], i, sin(1 + i * i + array) / 2);
    for (int i = 0; i < LD; i++) {
        const int row = factors && i < 4 ? (i + 1) % 4 : i;
        for (int part = 0; part < parts; part++)
            set_real(t, &o->arrays[0], (row + i * LD) * parts + part, part ? 0 : 6);
        if (ilp64)
            o->pivots.ilp64[i] = i < 5 ? i + 2 : i + 1;
        else
            o->pivots.lp64[i] = i < 5 ? i + 2 : i + 1;
    }
}

static intptr_t make_argument(const struct test_case *t, int position, struct call_result *o)
{
    const char kind = t->routine->arguments[position], *kinds = OPTIONS, *arrays = "ABT";
    const bool is_corrupted = position == t->corrupted_index;
    if (strchr(kinds, kind)) {
        const ptrdiff_t i = strchr(kinds, kind) - kinds;
        const char *option_values = is_complex(t) ? "LRLUNCNU1IMF" : "LRLUNTNU1IMF";
        return is_corrupted ? '/' : option_values[2 * i + (t->options >> i & 1)];
    }
    if (strchr(arrays, kind)) {
        union reals *array = &o->arrays[strchr(arrays, kind) - arrays];
        if (is_corrupted)
            set_real(t, array, 1 + is_complex(t), NAN); /* in one triangle and not in the other */
        return (intptr_t)array;
    }
    if (kind == 'R')
        return (intptr_t)&o->arrays[2];
    if (kind == 'l')
        return is_corrupted ? 2 : LD;
    return kind == 'P' ? (intptr_t)&o->pivots : is_corrupted ? -1 : kind - '0';
}

/* Every argument except anorm fits an integer register or a stack slot. anorm is passed in a
   floating-point register at any position, and the callee ignores surplus arguments. */
#define INVOKE(Result, address, Real, anorm, x)                                                    \
    ((Result(*)(Real, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,        \
                intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t))(  \
        address))((Real)(anorm), (x)[0], (x)[1], (x)[2], (x)[3], (x)[4], (x)[5], (x)[6], (x)[7],   \
                  (x)[8], (x)[9], (x)[10], (x)[11], (x)[12], (x)[13], (x)[14])

/* A norm is stored in the third array. */
static int64_t invoke_routine(const struct test_case *t, void *address, double anorm,
                              const intptr_t *x, struct call_result *o)
{
    if (!is_norm(t->routine))
        return is_single(t) ? INVOKE(int64_t, address, float, anorm, x)
                            : INVOKE(int64_t, address, double, anorm, x);
    set_real(t, &o->arrays[2], 0,
             is_single(t) ? INVOKE(float, address, float, 0, x)
                          : INVOKE(double, address, double, 0, x));
    if (t->layout != ROW_MAJOR && t->layout != COLUMN_MAJOR && t->interface == LAPACKE_WORK)
        set_real(t, &o->arrays[2], 0, -1); /* LAPACKE specifies no value, only the call of xerbla */
    return 0;
}

static void format_symbol_name(const struct test_case *t, const struct name_format *s,
                               char name[64])
{
    snprintf(name, 64, "%s%c%s%s%s", s->prefix, t->type,
             is_complex(t) ? t->routine->complex_name : t->routine->real_name,
             t->interface == LAPACKE_WORK ? "_work" : "", s->suffix);
}

static void run_routine(const struct test_case *t, const struct name_format *s,
                        struct call_result *o)
{
    static double work[2 * LWORK];
    const bool by_address = t->interface == FORTRAN;
    intptr_t values[MAX_ARGUMENTS], x[MAX_ARGUMENTS];
    int count = 0;
    for (int i = 0; i < MAX_ARGUMENTS; i++)
        x[i] = 1;
    init_operands(t, s->ilp64, o);
    if (!by_address)
        x[count++] = t->layout;
    double anorm = 0;
    float single_anorm;
    for (int i = 0; t->routine->arguments[i]; i++) {
        if (t->routine->arguments[i] == 'a') {
            single_anorm = (float)(anorm = i == t->corrupted_index ? -ANORM : ANORM);
            if (by_address)
                x[count++] = is_single(t) ? (intptr_t)&single_anorm : (intptr_t)&anorm;
            continue;
        }
        values[count] = make_argument(t, i, o);
        const bool is_array = strchr("ABTPR", t->routine->arguments[i]);
        x[count] = by_address && !is_array ? (intptr_t)&values[count] : values[count];
        count++;
    }
    const int workspaces = strchr(t->routine->arguments, 'R') ? 2 : is_norm(t->routine);
    for (int i = 0; t->interface != LAPACKE && i < workspaces; i++)
        x[count++] = (intptr_t)(work + i * LWORK / 2);
    if (t->routine->has_work && t->interface != LAPACKE) {
        static const int64_t lwork = LWORK;
        x[count++] = (intptr_t)work;
        x[count++] = by_address ? (intptr_t)&lwork : lwork;
    }
    if (is_mixed(t->routine)) {
        for (int i = 0; t->interface != LAPACKE && i < 2 + is_complex(t); i++)
            x[count++] = (intptr_t)(work + i * LWORK / 2);
        o->iter = INT64_MIN / 2 - 77;
        x[count++] = (intptr_t)&o->iter;
    }
    x[count] = (intptr_t)&o->info;

    char name[64];
    format_symbol_name(t, s, name);
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!CHECK(address))
        exit(check_status());
    const int64_t result = invoke_routine(t, address, anorm, x, o),
                  info = by_address ? o->info : result;
    o->info = s->ilp64 ? info : (int32_t)info;
    o->iter = s->ilp64 ? o->iter : (int32_t)o->iter;
    for (int i = 0; s->ilp64 && i < LD; i++)
        o->pivots.lp64[i] = o->pivots.ilp64[i] >> 32 ? -1 : (int32_t)o->pivots.ilp64[i];
}

static bool are_results_close(const struct test_case *t, const struct call_result *x,
                              const struct call_result *y)
{
    bool is_close = x->info == y->info && memcmp(&x->pivots, &y->pivots, LD * sizeof(int32_t)) == 0;
    /* A holds factors once a mixed-precision solver has fallen back to double precision. After an
       error, LAPACKE copies rows of X that were never set. */
    const int arrays = is_mixed(t->routine) && x->info < 0 ? 2 : 3;
    for (int array = y->iter == -1; array < arrays; array++) {
        for (int i = 0; i < REALS; i++) {
            const double p = get_real(t, &x->arrays[array], i),
                         q = get_real(t, &y->arrays[array], i);
            is_close &= (isnan(p) && isnan(q)) ||
                        fabs(p - q) <= (is_single(t) ? 2e-5 : 4e-14) * fmax(1, fabs(p));
        }
    }
    return is_close;
}

static bool has_expected_xerbla_call(const struct test_case *t, int64_t info)
{
    char name[64], expected[96];
    format_symbol_name(t, &(struct name_format){"", "", false}, name);
    snprintf(expected, sizeof expected, "%s %d", name, (int)-info);
    return xerbla_call_count == 1 && strcasecmp(xerbla_message, expected) == 0;
}

static void compare_with_library(const struct test_case *t)
{
    const struct name_format *formats = t->interface == FORTRAN ? fortran : lapacke;
    const int count = t->interface == FORTRAN ? 4 : 5;
    struct call_result expected, actual;
    hyla_set("HYLA_OFFLOAD", "never");
    xerbla_call_count = 0;
    run_routine(t, formats, &expected);
    const bool called_xerbla = xerbla_call_count > 0;
    const bool legal = is_norm(t->routine)
                           ? !called_xerbla && get_real(t, &expected.arrays[2], 0) >= 0
                           : expected.info == 0;

    /* The last iteration tests a name that no library defines, with offloading disabled. */
    for (int i = 0; i <= count; i++) {
        const struct name_format *s = &formats[i < count ? i : 1];
        const int64_t offloaded = hyla_count(HYLA_COUNT_OFFLOADED);
        hyla_set("HYLA_OFFLOAD", i < count ? "always" : "never");
        xerbla_call_count = 0;
        run_routine(t, s, &actual);
        if (CHECK(are_results_close(t, &expected, &actual)) &&
            CHECK_EQUAL(xerbla_call_count > 0, called_xerbla) &&
            CHECK(!is_mixed(t->routine) || actual.info != 0 || t->corrupted_index >= 0 ||
                  (i < count ? actual.iter > 0 && actual.iter < 9 : actual.iter == -1)) &&
            CHECK(t->interface != FORTRAN || t->corrupted_index < 0 ||
                  has_expected_xerbla_call(t, actual.info)) &&
            CHECK_EQUAL(hyla_count(HYLA_COUNT_OFFLOADED) - offloaded, i < count && legal))
            continue;
        char name[64];
        format_symbol_name(t, s, name);
        fprintf(stderr, "  %s, turn %d, layout %d, options %d, spoiled %d: info %d, not %d\n", name,
                i, t->layout, t->options, t->corrupted_index, (int)actual.info, (int)expected.info);
    }
}

/* Only LAPACKE checks for NaN, and LAPACK does not check the arguments of a norm. */
static bool can_corrupt(const struct test_case *t, char kind)
{
    return strchr("ABT", kind) ? t->interface == LAPACKE
                               : !strchr("PR", kind) && !is_norm(t->routine);
}

static void test_arguments(struct test_case t)
{
    const char *arguments = t.routine->arguments;
    int used = 0;
    for (int i = 0; OPTIONS[i]; i++)
        used |= (strchr(arguments, OPTIONS[i]) != NULL) << i;
    t.corrupted_index = -1;
    for (t.options = 0; t.options <= used; t.options++)
        if (!(t.options & ~used))
            compare_with_library(&t);
    t.options = t.type == 's' || t.type == 'z' ? used : 0;
    for (t.corrupted_index = 0; arguments[t.corrupted_index]; t.corrupted_index++)
        if (can_corrupt(&t, arguments[t.corrupted_index]))
            compare_with_library(&t);
}

int main(void)
{
    CHECK(hyla_set("HYLA_DEVICES", "emu,emu") == 0 && hyla_set("HYLA_NB", "3") == 0);
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        for (const char *type = is_mixed(&routines[i]) ? "dz" : "sdcz"; *type; type++) {
            test_arguments(
                (struct test_case){&routines[i], *type, FORTRAN, .layout = COLUMN_MAJOR});
            for (enum interface interface = LAPACKE; interface <= LAPACKE_WORK; interface++) {
                test_arguments(
                    (struct test_case){&routines[i], *type, interface, .layout = COLUMN_MAJOR});
                test_arguments(
                    (struct test_case){&routines[i], *type, interface, .layout = ROW_MAJOR});
                compare_with_library(
                    &(struct test_case){&routines[i], *type, interface, 100, 0, -1});
            }
        }
    }
    return check_status();
}
