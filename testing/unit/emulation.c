/* Tests HYLA_EMULATE against sums in double-double arithmetic. HYLA_DEVICES replaces the emu
   device.

   With a number k as its argument, the program only prints the errors of products with that inner
   dimension. */
#include "testing/unit/calls.h"

#include <complex.h>
#include <float.h>

static const double UNIT_ROUNDOFF = DBL_EPSILON / 2;
static const double complex SENTINEL = -777;

/* C = alpha op(A) op(B) + beta C. With `uplo`, B is A: herk if `transa` or `transb` is 'C', else
   syrk. */
struct product {
    char type, transa, transb, uplo;
    int64_t m, n, k;
    double complex alpha, beta;
    /* Makes term l of vector v, which is a row of op(A) or a column of op(B), from a random x. */
    double complex (*shape)(const struct product *p, int operand, int64_t v, int64_t l,
                            double complex x);
    double parameter;
    struct hyla_matrix x[3];
};

static size_t get_storage_bytes(struct hyla_matrix x)
{
    return get_matrix_bytes(x) * (x.type == 'z' ? 2 : 1);
}

static double *get_entry_parts(struct hyla_matrix x, char trans, int64_t i, int64_t j)
{
    const int64_t index = trans == 'N' ? i + j * x.lda : j + i * x.lda;
    return get_entry_pointer(x, x.type == 'z' ? 2 * index : index, 0);
}

static double complex load_entry(struct hyla_matrix x, char trans, int64_t i, int64_t j)
{
    const double *parts = get_entry_parts(x, trans, i, j);
    const double complex value = CMPLX(parts[0], x.type == 'z' ? parts[1] : 0);
    return trans == 'C' ? conj(value) : value;
}

static void store_entry(struct hyla_matrix x, char trans, int64_t i, int64_t j,
                        double complex value)
{
    double *parts = get_entry_parts(x, trans, i, j);
    parts[0] = creal(value);
    if (x.type == 'z')
        parts[1] = trans == 'C' ? -cimag(value) : cimag(value);
}

static double complex get_random_entry(int operand, int64_t i, int64_t j)
{
    const uint64_t stream = get_random_bits(operand, i);
    return CMPLX(get_random_real(stream, 2 * j), get_random_real(stream, 2 * j + 1));
}

static struct hyla_matrix create_padded_matrix(char type, char trans, int64_t m, int64_t n)
{
    const int64_t rows = trans == 'N' ? m : n, cols = trans == 'N' ? n : m,
                  ld = rows + 2 + rows % 3;
    const size_t bytes = get_storage_bytes((struct hyla_matrix){type, rows, cols, NULL, ld});
    const struct hyla_matrix x = {type, rows, cols, allocate_or_exit(HYLA_MEMORY_HOST, bytes), ld};
    for (int64_t i = 0; i < x.lda * x.n; i++)
        store_entry(x, 'N', i, 0, SENTINEL);
    return x;
}

static bool is_written(const struct product *p, int64_t i, int64_t j)
{
    return i < p->m && (!p->uplo || (p->uplo == 'L' ? i >= j : i <= j));
}

static bool is_hermitian(const struct product *p)
{
    return p->uplo && (p->transa == 'C' || p->transb == 'C');
}

static void fill_product(struct product *p)
{
    p->x[A] = create_padded_matrix(p->type, p->transa, p->m, p->k);
    p->x[B] = create_padded_matrix(p->type, p->transb, p->k, p->n);
    p->x[C] = create_padded_matrix(p->type, 'N', p->m, p->n);
    for (int64_t l = 0; l < p->k; l++) {
        for (int64_t i = 0; i < p->m; i++) {
            const double complex x = get_random_entry(A, i, l);
            store_entry(p->x[A], p->transa, i, l, p->shape ? p->shape(p, A, i, l, x) : x);
        }
    }
    for (int64_t j = 0; j < p->n; j++) {
        for (int64_t l = 0; l < p->k; l++) {
            const double complex x = get_random_entry(B, j, l);
            store_entry(p->x[B], p->transb, l, j, p->shape ? p->shape(p, B, j, l, x) : x);
        }
    }
    if (p->uplo)
        memcpy(p->x[B].a, p->x[A].a, get_storage_bytes(p->x[A]));
    for (int64_t j = 0; j < p->n; j++)
        for (int64_t i = 0; i < p->m; i++)
            if (is_written(p, i, j))
                store_entry(p->x[C], 'N', i, j, p->beta == 0 ? NAN : get_random_entry(C, i, j));
}

static void free_product(const struct product *p)
{
    for (int o = A; o <= C; o++)
        hyla_free(p->x[o].a);
}

static int call_product(const struct product *p, void *const x[3])
{
    const int64_t lda = p->x[A].lda, ldb = p->x[B].lda, ldc = p->x[C].lda;
    const double alpha = creal(p->alpha), beta = creal(p->beta);
    if (!p->uplo && p->type == 'd')
        return hdgemm(p->transa, p->transb, p->m, p->n, p->k, alpha, x[A], lda, x[B], ldb, beta,
                      x[C], ldc);
    if (!p->uplo)
        return hzgemm(p->transa, p->transb, p->m, p->n, p->k, p->alpha, x[A], lda, x[B], ldb,
                      p->beta, x[C], ldc);
    if (p->type == 'd')
        return hdsyrk(p->uplo, p->transa, p->n, p->k, alpha, x[A], lda, beta, x[C], ldc);
    if (is_hermitian(p))
        return hzherk(p->uplo, p->transa, p->n, p->k, alpha, x[A], lda, beta, x[C], ldc);
    return hzsyrk(p->uplo, p->transa, p->n, p->k, p->alpha, x[A], lda, p->beta, x[C], ldc);
}

struct result {
    struct hyla_matrix C;
    int64_t emulated;
};

/* The operands are copied to device memory, so that the product is one kernel. */
static struct result compute_product(const struct product *p, const char *emulate)
{
    struct result result = {create_padded_matrix(p->type, 'N', p->m, p->n),
                            -hyla_count(HYLA_COUNT_EMULATED)};
    void *x[3];
    for (int o = A; o <= C; o++) {
        x[o] = allocate_or_exit(HYLA_MEMORY_DEVICE, get_storage_bytes(p->x[o]));
        CHECK_EQUAL(hyla_memcpy(x[o], p->x[o].a, get_storage_bytes(p->x[o])), 0);
    }
    set_setting("HYLA_EMULATE", emulate);
    const int64_t before = get_offload_count();
    CHECK_EQUAL(call_product(p, x), 0);
    CHECK_EQUAL(get_offload_count(), before + 1);
    result.emulated += hyla_count(HYLA_COUNT_EMULATED);
    CHECK_EQUAL(hyla_memcpy(result.C.a, x[C], get_storage_bytes(result.C)), 0);
    for (int o = A; o <= C; o++)
        hyla_free(x[o]);
    return result;
}

struct double_double {
    double high, low;
};

static void add_product(struct double_double *sum, double a, double b)
{
    const double term = a * b, high = sum->high + term, rounded_term = high - sum->high;
    sum->low += (sum->high - (high - rounded_term)) + (term - rounded_term) + fma(a, b, -term);
    sum->high = high;
}

static void add_complex_product(struct double_double sum[2], double complex a, double complex b)
{
    add_product(&sum[0], creal(a), creal(b));
    if (cimag(a) != 0 || cimag(b) != 0) {
        add_product(&sum[0], -cimag(a), cimag(b));
        add_product(&sum[1], creal(a), cimag(b));
        add_product(&sum[1], cimag(a), creal(b));
    }
}

struct entry_error {
    double actual;
    double size; /* the entry of |alpha| |A| |B| + |beta| |C| */
};

static struct entry_error compute_entry_error(const struct product *p, struct hyla_matrix result,
                                              int64_t i, int64_t j)
{
    struct double_double sum[2] = {{0}}, difference[2] = {{0}};
    double size = 0;
    for (int64_t l = 0; l < p->k; l++) {
        const double complex a = load_entry(p->x[A], p->transa, i, l),
                             b = load_entry(p->x[B], p->transb, l, j);
        add_complex_product(sum, a, b);
        size += cabs(a * b);
    }
    double complex old = p->beta == 0 ? 0 : load_entry(p->x[C], 'N', i, j);
    if (is_hermitian(p) && i == j) {
        old = creal(old);
        CHECK(cimag(load_entry(result, 'N', i, j)) == 0);
    }
    add_complex_product(difference, p->alpha, CMPLX(sum[0].high, sum[1].high));
    add_complex_product(difference, p->alpha, CMPLX(sum[0].low, sum[1].low));
    add_complex_product(difference, p->beta, old);
    add_complex_product(difference, -1, load_entry(result, 'N', i, j));
    return (struct entry_error){
        hypot(difference[0].high + difference[0].low, difference[1].high + difference[1].low),
        cabs(p->alpha) * size + cabs(p->beta * old)};
}

struct error_statistics {
    double max, rms; /* in units of the unit roundoff times entry_error's `size` */
};

/* A large result is sampled, with some entries from every row and every column. */
static struct error_statistics compute_error_statistics(const struct product *p,
                                                        struct hyla_matrix result)
{
    const int64_t sample_stride = min_int64(1 + p->m * p->n / 2049, min_int64(p->m, p->n));
    double max_error = 0, squares = 0, count = 0;
    bool intact = true;
    for (int64_t j = 0; j < p->n; j++) {
        for (int64_t i = 0; i < result.lda; i++) {
            if (!is_written(p, i, j)) {
                intact &= load_entry(result, 'N', i, j) == load_entry(p->x[C], 'N', i, j);
            } else if ((i + j) % sample_stride == 0) {
                const struct entry_error entry_error = compute_entry_error(p, result, i, j);
                const double relative = entry_error.actual == 0
                                            ? 0
                                            : entry_error.actual / entry_error.size / UNIT_ROUNDOFF;
                max_error = isnan(max_error) || relative <= max_error ? max_error : relative;
                squares += relative * relative;
                count++;
            }
        }
    }
    CHECK(intact);
    return (struct error_statistics){max_error, sqrt(squares / count)};
}

enum expected_path { NATIVE, EMULATED, EXACT, ANY_PATH };

/* An emulated product must meet the error bound of a double-precision sum. A native product must
   have the same bits as with HYLA_EMULATE=off. Returns whether the product was emulated. */
static bool check_product(const char *name, struct product p, const char *emulate,
                          enum expected_path expected_path)
{
    const long failed = checks_failed;
    fill_product(&p);
    const struct result result = compute_product(&p, emulate);
    CHECK(expected_path == ANY_PATH || (result.emulated > 0) == (expected_path != NATIVE));
    if (result.emulated) {
        const double unit =
            expected_path == EXACT ? UNIT_ROUNDOFF : 1; /* the reference has an error too */
        CHECK(compute_error_statistics(&p, result.C).max <= unit * (double)p.k);
    } else {
        const struct result native = compute_product(&p, "off");
        CHECK(memcmp(result.C.a, native.C.a, get_storage_bytes(native.C)) == 0);
        hyla_free(native.C.a);
    }
    if (checks_failed > failed)
        fprintf(stderr, "  %s (%g): %c %c%c%c m=%d n=%d k=%d\n", name, p.parameter, p.type,
                p.transa, p.transb, p.uplo ? p.uplo : ' ', (int)p.m, (int)p.n, (int)p.k);
    hyla_free(result.C.a);
    free_product(&p);
    return result.emulated > 0;
}

static struct product make_product(char type, int64_t m, int64_t n, int64_t k)
{
    return (struct product){type, 'N', 'N', 0, m, n, k, .alpha = 1, .beta = 0};
}

/* Tests every pair of transposition options, with each kind of alpha and beta among them. */
static void test_options(char type, int64_t m, int64_t n, int64_t k)
{
    const double complex unit = type == 'z' ? CMPLX(0.6, -0.8) : -1;
    const double complex scalars[] = {1, 0.7 * unit, -1, 0, -0.0};
    for (int i = 0; i < 9; i++) {
        struct product p = make_product(type, m, n, k);
        p.transa = "NTC"[i % 3];
        p.transb = "NTC"[i / 3];
        p.alpha = scalars[(i + i / 3) % 3];
        p.beta = scalars[i % 5];
        if (type == 'z' || (p.transa != 'C' && p.transb != 'C'))
            check_product("letters", p, "always", EMULATED);
    }
    static const char *const transposes[] = {"NT", "TN", "NC", "CN"};
    for (int i = 0; i < (type == 'z' ? 8 : 4); i++) {
        struct product p = {
            type, transposes[i / 2][0], transposes[i / 2][1], "LU"[i % 2], m, m, k, .alpha = 1};
        p.alpha = is_hermitian(&p) ? -0.7 : 0.7 * unit;
        p.beta = i % 3;
        check_product("triangle", p, "always", EMULATED);
    }
}

#define SHAPE(name)                                                                                \
    static double complex name(const struct product *p, int operand, int64_t v, int64_t l,         \
                               double complex x)

static double complex scale_by_power_of_two(double complex x, double exponent)
{
    return x * exp2(round(exponent));
}

SHAPE(make_graded_vectors)
{
    return (void)l, scale_by_power_of_two(x, p->parameter * get_random_real(operand, v));
}

/* The large terms of A multiply the small terms of B. */
SHAPE(make_graded_terms)
{
    return (void)v,
           scale_by_power_of_two(x, (operand == A ? 1 : -1) * p->parameter * get_random_real(0, l));
}

SHAPE(make_scattered_scales)
{
    return scale_by_power_of_two(x,
                                 p->parameter * get_random_real(~(uint64_t)operand, v * p->k + l));
}

/* Each pair of terms cancels, to within the parameter. */
SHAPE(make_cancelling_terms)
{
    const double complex shared = get_random_entry(operand, v, l / 2);
    return operand == A ? shared : (l % 2 ? -shared : shared) + p->parameter * x;
}

/* One large element sets the scale and contributes nothing, and the other elements all round in the
   same direction. */
SHAPE(make_outlier)
{
    (void)x;
    if (l == 0)
        return operand == A ? exp2(p->parameter) : 0;
    return get_random_entry(operand, v, 0);
}

/* Parallel vectors, with norms throughout a binade, have the largest products. */
SHAPE(make_parallel_vectors)
{
    (void)l, (void)x;
    return exp2((double)v / (double)(operand == A ? p->m : p->n)) *
           (operand == A && v % 2 ? -1 : 1);
}

SHAPE(make_integers)
{
    (void)operand, (void)v, (void)l;
    return CMPLX(round(creal(x) * p->parameter), round(cimag(x) * p->parameter));
}

SHAPE(make_sparse)
{
    return fabs(get_random_real(~(uint64_t)operand, v * p->k + l)) < p->parameter ? 0 : x;
}

SHAPE(replace_entry_of_A)
{
    return operand == A && v == 9 && l == 5 ? p->parameter : x;
}

SHAPE(replace_last_entry_of_B)
{
    if (operand != B || v != p->n - 1 || l != p->k - 1)
        return x;
    return p->type == 'z' ? CMPLX(1, p->parameter) : p->parameter;
}

SHAPE(make_nan_among_zeros)
{
    (void)p, (void)x;
    return operand == A && v == 2 && l == 3 ? NAN : 0;
}

SHAPE(scale_some_vectors)
{
    return (void)l, v % 5 == operand ? x * p->parameter : x;
}

SHAPE(make_real)
{
    return (void)p, (void)operand, (void)v, (void)l, creal(x);
}

static void test_data_patterns(char type)
{
#define CASE(shape, parameter, way)                                                                \
    {                                                                                              \
#shape, shape, parameter, way                                                              \
    }
    static const struct {
        const char *name;
        __typeof__(make_sparse) *shape;
        double parameter;
        enum expected_path expected_path;
    } cases[] = {
        CASE(make_graded_vectors, 450, EMULATED),
        CASE(make_graded_vectors, 700, NATIVE),
        CASE(make_graded_terms, 4, EMULATED),
        CASE(make_graded_terms, 60, NATIVE),
        CASE(make_scattered_scales, 6, EMULATED),
        CASE(make_scattered_scales, 60, NATIVE),
        CASE(make_cancelling_terms, 1e-14, EMULATED),
        CASE(make_cancelling_terms, 0, EXACT),
        CASE(make_parallel_vectors, 0, EMULATED),
        CASE(make_integers, 9, EXACT),
        CASE(make_integers, 1 << 23, EXACT),
        CASE(make_sparse, 0.1, EMULATED),
        CASE(make_sparse, 0.7, NATIVE),
        CASE(make_sparse, 1, EXACT),
        CASE(make_real, 0, EMULATED),
        CASE(replace_entry_of_A, NAN, NATIVE),
        CASE(replace_entry_of_A, -INFINITY, NATIVE),
        CASE(replace_entry_of_A, DBL_MAX, NATIVE),
        CASE(replace_entry_of_A, 0x1p-1060, EMULATED),
        CASE(replace_last_entry_of_B, NAN, NATIVE),
        CASE(replace_last_entry_of_B, INFINITY, NATIVE),
        CASE(make_nan_among_zeros, 0, NATIVE),
        CASE(scale_some_vectors, 0, EMULATED),
        CASE(scale_some_vectors, 0x1p-1040, NATIVE),
        CASE(scale_some_vectors, 0x1p-530, NATIVE),
        CASE(scale_some_vectors, 0x1p500, NATIVE),
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        struct product p = make_product(type, 16, 14, 96);
        p.shape = cases[i].shape;
        p.parameter = cases[i].parameter;
        check_product(cases[i].name, p, "always", cases[i].expected_path);
    }

    /* The loop exercises every number of moduli. */
    struct product p = make_product(type, 8, 8, 256);
    p.shape = make_outlier;
    while (check_product("spiked", p, "always", p.parameter < 8 ? EMULATED : ANY_PATH) &&
           CHECK(p.parameter < 40))
        p.parameter += 1;
}

static void test_native_fallbacks(void)
{
    struct product p = make_product('d', 20, 20, 64);
    check_product("the default", p, NULL, NATIVE);
    check_product("too small to gain", p, "1", NATIVE);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_DEVICE_BYTES), 0);
    check_product("shallow", make_product('d', 20, 20, 15), "always", NATIVE);
    p.alpha = INFINITY;
    check_product("infinite alpha", p, "always", NATIVE);

    static float ones[32 * 32], result[32 * 32];
    for (int i = 0; i < LENGTH(ones); i++)
        ones[i] = 1;
    set_setting("HYLA_EMULATE", "always");
    CHECK_EQUAL(hsgemm('N', 'N', 32, 32, 32, 1, ones, 32, ones, 32, 0, result, 32), 0);
    CHECK(result[0] == 32 && hyla_count(HYLA_COUNT_EMULATED) == 0);
}

/* The first cap is sufficient for a few tiles of the smallest size, and the second for none. */
static void test_memory_cap(char type)
{
    const int64_t cap = type == 'z' ? 900 << 10 : 600 << 10;
    set_number("HYLA_DEVICE_MEMORY", cap);
    hyla_release();
    test_options(type, 35, 37, 50);
    CHECK(hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) <= cap);
    set_setting("HYLA_DEVICE_MEMORY", "64K");
    check_product("no room", make_product(type, 35, 37, 50), "always", NATIVE);
    set_setting("HYLA_DEVICE_MEMORY", NULL);
}

/* Returns op(A) op(B) for untransposed operands, summed sequentially in double precision. */
static struct hyla_matrix compute_sequential_product(const struct product *p)
{
    const struct hyla_matrix result = create_padded_matrix(p->type, 'N', p->m, p->n);
    for (int64_t j = 0; j < p->n; j++) {
        for (int64_t i = 0; i < p->m; i++) {
            double re = 0, im = 0;
            for (int64_t l = 0; l < p->k; l++) {
                const double complex a = load_entry(p->x[A], 'N', i, l),
                                     b = load_entry(p->x[B], 'N', l, j);
                re = fma(creal(a), creal(b), fma(-cimag(a), cimag(b), re));
                im = fma(creal(a), cimag(b), fma(cimag(a), creal(b), im));
            }
            store_entry(result, 'N', i, j, CMPLX(re, im));
        }
    }
    return result;
}

/* At this inner dimension the norms are those for which scaling by a power of two loses the most
   precision. */
static void test_rms_error(char type)
{
    struct product p = make_product(type, 32, 32, type == 'z' ? 450 : 480);
    fill_product(&p);
    const struct result result = compute_product(&p, "always");
    const struct hyla_matrix in_order = compute_sequential_product(&p);
    CHECK_EQUAL(result.emulated, 1);
    CHECK(compute_error_statistics(&p, result.C).rms <= compute_error_statistics(&p, in_order).rms);
    hyla_free(in_order.a);
    hyla_free(result.C.a);
    free_product(&p);
}

/* The operands are in host memory, so products are partitioned into tasks. */
static void test_routines(void)
{
    set_setting("HYLA_EMULATE", "always");
    set_setting("HYLA_NB", "32");
    FOR_EACH_FUNCTION (routine) {
        const int64_t before = hyla_count(HYLA_COUNT_EMULATED);
        CHECK(run_and_verify(make_random_call(routine, 1, routine == &SYTRF ? 600 : 90, 80, 70)));
        const bool has_products =
            !routine_has_axis(routine, AXIS_NORM) && routine != &POCON && routine != &SYCON;
        if (has_products && !routine->double_only &&
            !CHECK(hyla_count(HYLA_COUNT_EMULATED) > before))
            fprintf(stderr, "  %s\n", routine->name);
    }
    set_setting("HYLA_NB", NULL);
}

/* Large enough for several iterations of the GPU kernels, and for emulation under
   HYLA_EMULATE=1. */
static void test_large_products(char type)
{
    test_options(type, 531, 300, 400);
    check_product("tall", make_product(type, 9000, 700, 130), "always", EMULATED);
    check_product("wide", make_product(type, 3, 70000, 16), "always", EMULATED);
    struct product p = make_product(type, 3, 3, 140000);
    p.shape = make_parallel_vectors;
    check_product("deep", p, "always", EMULATED);
    if (type == 'z')
        check_product("large enough to gain", make_product(type, 2048, 2048, 2048), "1", EMULATED);
}

static void print_errors(char type, int64_t k)
{
    struct product p = make_product(type, 2048, 2048, k);
    fill_product(&p);
    for (int is_emulated = 0; is_emulated < 2; is_emulated++) {
        const struct result result = compute_product(&p, is_emulated ? "always" : "off");
        const struct error_statistics error_statistics = compute_error_statistics(&p, result.C);
        CHECK_EQUAL(result.emulated, is_emulated);
        printf("%cgemm %-8s  errors over u |A| |B|: largest %.2f, root mean square %.3f\n", type,
               is_emulated ? "emulated" : "native", error_statistics.max, error_statistics.rms);
        fflush(stdout);
        hyla_free(result.C.a);
    }
    free_product(&p);
}

int main(int argc, char **argv)
{
    const char *devices = get_test_devices("emu");
    keep_blas_serial();
    set_setting("HYLA_DEVICES", devices);
    set_setting("HYLA_OFFLOAD", "always");
    if (argc > 1) {
        print_errors('d', strtol(argv[1], NULL, 10));
        print_errors('z', strtol(argv[1], NULL, 10));
        return check_status();
    }
    test_native_fallbacks();
    for (const char *type = "dz"; *type; type++) {
        test_options(*type, 19, 17, 70);
        check_product("smallest", make_product(*type, 1, 1, 16), "always", EMULATED);
        test_data_patterns(*type);
        test_memory_cap(*type);
        test_rms_error(*type);
        if (strstr(devices, "cuda"))
            test_large_products(*type);
    }
    test_routines();
    return check_status();
}
