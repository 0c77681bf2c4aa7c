/* Tests every argument check of every routine, under each type prefix. The arguments of a legal
   call are invalidated one at a time, and info must be minus the argument's position in the public
   declaration. */
#include "testing/unit/check.h"

#include <hyla/control.h>
#include <hyla/routines.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* The sizes all differ, so that a check against another size is detected. */
enum { K = 2, NRHS = 3, N = 4, M = 5, ELEMENTS = 32 };

/* The arguments of the next routine to be called, under their names in HYLA_ROUTINES. */
static char side, uplo, trans, transa, transb, diag, norm, jobz, jobu, jobvt, range, fact;
static int64_t m, n, k, nrhs, lda, ldb, ldc, ldz, ldu, ldvt, itype, il, iu, nb, ldt, ldv, ldaf, ldx;
static float alpha, beta, anorm, vl, vu, abstol, cutoff;
static void *a, *b, *c, *tau, *ipiv, *rcond, *value, *w, *z, *isuppz, *ifail, *found, *s, *u, *vt,
    *rank, *t, *v, *af, *equed, *r, *x, *ferr, *berr, *rpivot;

#define FOR_EACH_ROUTINE(X)                                                                        \
    HYLA_ROUTINES(X, h, , , )                                                                      \
    HYLA_ROUTINES(X, hs, , , )                                                                     \
    HYLA_ROUTINES(X, hd, , , ) HYLA_ROUTINES(X, hc, , , ) HYLA_ROUTINES(X, hz, , , )

#define HYLA_MATRIX_OUT(_, t, x) _(t, OUT, x) _(t, STRIDE, ld##x)

/* The eigensolvers' m is an output and not a size, so it is named `found` here. */
#undef HYLA_SUBSET
#define HYLA_SUBSET(_, t)                                                                          \
    _(t, REAL, vl)                                                                                 \
    _(t, REAL, vu)                                                                                 \
    _(t, INDEX, il)                                                                                \
    _(t, INDEX, iu) _(t, REAL, abstol) _(t, COUNT, found) _(t, REALS, w) HYLA_MATRIX_OUT(_, t, z)

/* gelsd's rcond is an input and not a result, so it is named `cutoff` here. */
#undef HYLA_GELSD
#define HYLA_GELSD(_, t)                                                                           \
    _(t, SIZE, m)                                                                                  \
    _(t, SIZE, n)                                                                                  \
    _(t, SIZE, nrhs)                                                                               \
    HYLA_MATRIX_OUT(_, t, a)                                                                       \
    HYLA_MATRIX_OUT(_, t, b) _(t, REALS, s) _(t, REAL, cutoff) _(t, COUNT, rank)

#define DEFINE_CALL(h, name, parameters, arguments)                                                \
    static int call_##h##name(void)                                                                \
    {                                                                                              \
        return h##name arguments;                                                                  \
    }
FOR_EACH_ROUTINE(DEFINE_CALL)

#define LIST_ROUTINE(h, name, parameters, arguments) {#h, #name, #arguments, call_##h##name},
static const struct routine {
    const char *prefix, *name, *arguments;
    int (*call)(void);
} routines[] = {FOR_EACH_ROUTINE(LIST_ROUTINE)};

/* One of the three pointers is set. */
static const struct argument {
    const char *name;
    char *option;
    int64_t *size;
    void **array;
} arguments[] = {
    {"side", .option = &side},
    {"uplo", .option = &uplo},
    {"trans", .option = &trans},
    {"transa", .option = &transa},
    {"transb", .option = &transb},
    {"diag", .option = &diag},
    {"norm", .option = &norm},
    {"jobz", .option = &jobz},
    {"jobu", .option = &jobu},
    {"jobvt", .option = &jobvt},
    {"ldu", .size = &ldu},
    {"ldvt", .size = &ldvt},
    {"s", .array = &s},
    {"u", .array = &u},
    {"vt", .array = &vt},
    {"range", .option = &range},
    {"itype", .size = &itype},
    {"il", .size = &il},
    {"iu", .size = &iu},
    {"ldz", .size = &ldz},
    {"w", .array = &w},
    {"z", .array = &z},
    {"isuppz", .array = &isuppz},
    {"ifail", .array = &ifail},
    {"m", .size = &m},
    {"n", .size = &n},
    {"k", .size = &k},
    {"nrhs", .size = &nrhs},
    {"lda", .size = &lda},
    {"ldb", .size = &ldb},
    {"ldc", .size = &ldc},
    {"a", .array = &a},
    {"b", .array = &b},
    {"c", .array = &c},
    {"tau", .array = &tau},
    {"ipiv", .array = &ipiv},
    {"fact", .option = &fact},
    {"nb", .size = &nb},
    {"ldt", .size = &ldt},
    {"ldv", .size = &ldv},
    {"ldaf", .size = &ldaf},
    {"ldx", .size = &ldx},
    {"t", .array = &t},
    {"v", .array = &v},
    {"af", .array = &af},
    {"r", .array = &r},
    {"x", .array = &x},
    {"ferr", .array = &ferr},
    {"berr", .array = &berr},
};

/* Legal calls with the minimum leading dimensions. `transposed` applies to every operand. */
static const struct legal_call {
    const char *names;
    char side;
    bool transposed;
    int64_t lda, ldb, ldc;
} legal_calls[] = {
    {" gemm ", 'L', false, M, K, M},
    {" gemm ", 'L', true, K, N, M},
    {" symm hemm trmm trsm ", 'L', false, M, M, M},
    {" symm hemm trmm trsm ", 'R', true, N, M, M},
    {" syrk herk syr2k her2k ", 'L', false, N, N, N},
    {" syrk herk syr2k her2k ", 'L', true, K, K, N},
    {" getrf geqrf geqrt orgqr ungqr lange ", 'L', false, M, 0, 0},
    {" getrs gesv getri potrf potrs posv potri trtri trtrs ", 'L', false, N, N, 0},
    {" gecon pocon trcon lansy lanhe ", 'L', false, N, 0, 0},
    {" syev heev syevd heevd syevr heevr syevx heevx ", 'L', false, N, 0, 0},
    {" sygv hegv sygvd hegvd sygvx hegvx sygst hegst ", 'L', false, N, N, 0},
    {" getrs trtrs gesvx posvx ", 'L', true, N, N, 0},
    {" ormqr unmqr gemqrt ", 'L', false, M, 0, M},
    {" ormqr unmqr gemqrt ", 'R', true, N, 0, M},
    {" sytrf hetrf sytrs hetrs sysv hesv sytri hetri sycon hecon ", 'L', false, N, N, 0},
    {" gelqf gesdd gesvd gelsd gelss ", 'L', false, M, M, 0},
    {" orglq unglq ", 'L', false, N, 0, 0},
    {" ormlq unmlq ", 'L', false, K, 0, M},
    {" ormlq unmlq ", 'R', true, K, 0, M},
    {" gels ", 'L', false, M, M, 0},
    {" gels ", 'L', true, M, M, 0},
};

#define END(array) ((array) + sizeof(array) / sizeof *(array))

static bool is_routine_listed(const struct routine *routine, const char *names)
{
    char word[16];
    snprintf(word, sizeof word, " %s ", routine->name);
    return strstr(names, word);
}

/* Returns the 1-based position of the argument `name`, or 0 if `routine` has no such argument. */
static int find_position(const struct routine *routine, const char *name)
{
    const char *word = routine->arguments;
    for (int p = 1; *(word += strspn(word, "(), ")); p++) {
        const size_t length = strcspn(word, ", )");
        if (length == strlen(name) && strncmp(word, name, length) == 0)
            return p;
        word += length;
    }
    return 0;
}

/* Returns the characters that Reference LAPACK accepts for `option`. */
static const char *get_valid_options(const struct routine *routine, const char *option)
{
    const bool is_complex = routine->prefix[1] == 'c' || routine->prefix[1] == 'z';
    if (option == &side)
        return "LlRr";
    if (option == &uplo)
        return "LlUu";
    if (option == &fact)
        return "NnEeFf";
    if (option == &diag)
        return "NnUu";
    if (find_position(routine, "vt") && option != &trans)
        return "AaSsOoNn";
    if (option == &jobz)
        return "NnVv";
    if (option == &range)
        return "AaIiVv";
    if (option == &norm)
        return find_position(routine, "rcond") ? "1OoIi" : "1OoIiMmFfEe";
    if (is_routine_listed(routine, " ormqr unmqr ormlq unmlq gemqrt gels "))
        return is_complex ? "NnCc" : "NnTt";
    if (is_complex && is_routine_listed(routine, " syrk syr2k "))
        return "NnTt";
    return is_complex && is_routine_listed(routine, " herk her2k ") ? "NnCc" : "NnTtCc";
}

static void prepare_arguments(const struct routine *routine, const struct legal_call *legal_call)
{
    static double _Complex storage[10][ELEMENTS];
    static int pivots[M];
    memset(storage, 0, sizeof storage);
    for (int i = 0; i < M; i++)
        pivots[i] = i + 1;
    a = storage[0], b = storage[1], c = storage[2], tau = storage[3], ipiv = pivots;
    side = legal_call->side, uplo = 'L', diag = 'U';
    trans = transa = transb = get_valid_options(routine, &trans)[legal_call->transposed ? 2 : 0];
    m = M, n = N, k = K, nrhs = NRHS;
    lda = legal_call->lda, ldb = legal_call->ldb, ldc = legal_call->ldc;
    alpha = beta = anorm = 1;
    norm = '1', rcond = value = storage[1];
    static int integers[1 + 2 * N];
    jobz = 'V', range = 'I', itype = il = 1, iu = ldz = N, vl = abstol = 0, vu = 1;
    w = storage[3], z = storage[2], found = integers, isuppz = ifail = integers + 1;
    s = w, u = b, vt = c, rank = found, ldu = M, ldvt = N, cutoff = -1;
    static char equed_option;
    equed_option = 'N', equed = &equed_option, fact = 'E', nb = ldt = K, ldv = lda, ldaf = ldx = N;
    v = a, t = af = storage[4], r = storage[5], x = storage[6], ferr = storage[7];
    berr = storage[8], rpivot = storage[9];
    if (find_position(routine, "equed"))
        rcond = storage[9] + 1;
    if (find_position(routine, "vt"))
        jobz = jobu = jobvt = 'A';
    if (is_routine_listed(routine, " orglq unglq "))
        m = N, n = M;
}

static void prepare_empty_arguments(const struct routine *routine,
                                    const struct legal_call *legal_call)
{
    prepare_arguments(routine, legal_call);
    m = n = k = nrhs = iu = 0;
    lda = ldb = ldc = ldz = ldu = ldvt = nb = ldt = ldv = ldaf = ldx = 1;
    t = v = af = r = x = ferr = berr = NULL;
    a = b = c = tau = ipiv = w = z = isuppz = ifail = s = u = vt = NULL;
}

static void expect_info(const struct routine *routine, int expected)
{
    const int info = routine->call();
    /* The matrices are zero, so a legal call may find one singular. */
    if (!CHECK_EQUAL(info > 0 ? 0 : info, expected))
        fprintf(stderr,
                "  %s%s: side=%c uplo=%c trans=%c,%c,%c diag=%c m=%ld n=%ld k=%ld nrhs=%ld "
                "lda=%ld ldb=%ld ldc=%ld\n",
                routine->prefix, routine->name, side, uplo, trans, transa, transb, diag, (long)m,
                (long)n, (long)k, (long)nrhs, (long)lda, (long)ldb, (long)ldc);
}

/* `illegal_name` is NULL for a legal call. */
static void expect_illegal_argument(const struct routine *routine, const char *illegal_name)
{
    expect_info(routine, illegal_name ? -find_position(routine, illegal_name) : 0);
}

static bool is_leading_dimension(const struct argument *argument)
{
    return argument->name[0] == 'l';
}

static void invalidate_argument(const struct argument *argument)
{
    if (argument->option)
        *argument->option = '/';
    else if (argument->size)
        *argument->size = is_leading_dimension(argument) ? *argument->size - 1 : -1;
    else if (argument->array)
        *argument->array = NULL;
}

static void test_argument(const struct routine *routine, const struct legal_call *legal_call,
                          const struct argument *argument)
{
    prepare_arguments(routine, legal_call);
    invalidate_argument(argument);
    expect_illegal_argument(routine, argument->name);

    /* info reports the first illegal argument, and LAPACK's checks precede the checks for NULL. */
    for (const struct argument *other = arguments; other < END(arguments); other++) {
        const bool later =
            find_position(routine, other->name) > find_position(routine, argument->name);
        if (argument->array ? later && other->array : later || other->array)
            invalidate_argument(other);
    }
    expect_illegal_argument(routine, argument->name);

    /* Arguments are also checked when the problem is empty. */
    prepare_empty_arguments(routine, legal_call);
    invalidate_argument(argument);
    expect_illegal_argument(routine, argument->array ? NULL : argument->name);

    for (int character = CHAR_MIN; argument->option && character <= CHAR_MAX; character++) {
        prepare_empty_arguments(routine, legal_call);
        *argument->option = (char)character;
        const bool accepted =
            character != 0 && strchr(get_valid_options(routine, argument->option), character);
        expect_illegal_argument(routine, accepted ? NULL : argument->name);
    }
}

/* Tests the constraints between arguments. */
static void test_relations(const struct routine *routine, const struct legal_call *legal_call)
{
    prepare_arguments(routine, legal_call);
    if (is_routine_listed(routine, " orgqr ungqr ")) {
        n = M + 1;
        expect_illegal_argument(routine, "n");
        n = N, k = N + 1;
        expect_illegal_argument(routine, "k");
        n = k = M;
        expect_illegal_argument(routine, NULL);
    } else if (is_routine_listed(routine, " ormqr unmqr ")) {
        k = lda + 1;
        expect_illegal_argument(routine, "k");
        k = lda;
        expect_illegal_argument(routine, NULL);
    } else if (is_routine_listed(routine, " orglq unglq ")) {
        k = m + 1;
        expect_illegal_argument(routine, "k");
        n = m - 1;
        expect_illegal_argument(routine, "n");
    } else if (find_position(routine, "nb")) {
        nb = ldt = (find_position(routine, "k") ? K : N) + 1;
        expect_illegal_argument(routine, "nb");
        nb = 0;
        expect_illegal_argument(routine, "nb");
    } else if (find_position(routine, "equed")) {
        fact = 'F', *(char *)equed = find_position(routine, "s") ? 'R' : 'Y';
        expect_illegal_argument(routine, "equed");
        *(char *)equed = find_position(routine, "s") ? 'Y' : 'B'; /* the scale factors are zero */
        expect_illegal_argument(routine, find_position(routine, "s") ? "s" : "r");
        fact = 'N', r = c = s = NULL;
        expect_illegal_argument(routine, NULL);
        rcond = NULL;
        expect_illegal_argument(routine, "rcond");
        equed = NULL;
        expect_illegal_argument(routine, "equed");
    } else if (find_position(routine, "rank")) {
        rank = NULL;
        expect_illegal_argument(routine, "rank");
    } else if (is_routine_listed(routine, " gels ")) {
        m = lda = N, n = M;
        expect_illegal_argument(routine, NULL);
        ldb = N;
        expect_illegal_argument(routine, "ldb");
    } else if (is_routine_listed(routine, " getrf getrs gesv getri ")) {
        m = n = lda = ldb = (int64_t)INT_MAX + 1;
        expect_info(routine, HYLA_ERROR_TOO_LARGE);
    } else if (find_position(routine, "range")) {
        iu = N + 1;
        expect_illegal_argument(routine, "iu");
        il = N + 1;
        expect_illegal_argument(routine, "il");
        range = 'V', vl = vu;
        expect_illegal_argument(routine, "vu");
        range = 'A', jobz = 'N', z = NULL, ldz = 1;
        expect_illegal_argument(routine, NULL);
        found = NULL;
        expect_illegal_argument(routine, "found");
    } else if (find_position(routine, "norm") || find_position(routine, "anorm")) {
        rcond = value = NULL;
        expect_illegal_argument(routine, find_position(routine, "rcond") ? "rcond" : "value");
        for (int i = 0; i < 3 && find_position(routine, "anorm"); i++) {
            anorm = (float[]){-1, INFINITY, NAN}[i];
            expect_illegal_argument(routine, "anorm");
        }
    } else if (find_position(routine, "alpha")) {
        alpha = 0, a = NULL;
        b = find_position(routine, "c") ? NULL : b;
        expect_illegal_argument(routine, NULL);
    }
}

int main(void)
{
    for (const struct routine *routine = routines; routine < END(routines); routine++) {
        int calls = 0;
        for (const struct legal_call *legal_call = legal_calls; legal_call < END(legal_calls);
             legal_call++) {
            if (!is_routine_listed(routine, legal_call->names))
                continue;
            calls++;
            prepare_arguments(routine, legal_call);
            expect_illegal_argument(routine, NULL);
            for (const struct argument *argument = arguments; argument < END(arguments); argument++)
                if (find_position(routine, argument->name))
                    test_argument(routine, legal_call, argument);
            test_relations(routine, legal_call);
        }
        CHECK(calls > 0);
    }
    return check_status();
}
