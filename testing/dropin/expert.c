/* Compares the LAPACKE names of gesvx, posvx, geqrt and gemqrt with the program's own library, in
   both layouts. Netlib's testers cover the Fortran names. */
#include "testing/unit/check.h"

#include <hyla.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { N = 7, NRHS = 2, NB = 3, LD = 8 };

struct operands {
    double complex a[LD * LD], factors[LD * LD], b[LD * LD], x[LD * LD];
    double r[N], c[N], rcond, rpivot, ferr[NRHS], berr[NRHS];
    int ipiv[N];
    char equed;
};

/* A is Hermitian, positive definite, and its row i and column i are scaled by 2^(grading i). */
static void init_operands(struct operands *o, int grading)
{
    memset(o, 0, sizeof *o);
    for (int j = 0; j < LD; j++) {
        for (int i = 0; i < LD; i++) {
            o->a[i + j * LD] =
                ldexp(1, grading * (i + j)) * (i == j ? 9 : sin(i * j) + I * sin(i - j));
            o->b[i + j * LD] = cos(i + 3 * j) + I * i;
        }
    }
}

/* Reference LAPACKE does not copy the scaled B back to a row-major argument, as Hyla does. */
static int call_gesvx(int layout, struct operands *o)
{
    const int info =
        LAPACKE_zgesvx(layout, 'E', 'T', N, NRHS, o->a, LD, o->factors, LD, o->ipiv, &o->equed,
                       o->r, o->c, o->b, LD, o->x, LD, &o->rcond, o->ferr, o->berr, &o->rpivot);
    if (layout == LAPACK_ROW_MAJOR)
        memset(o->b, 0, sizeof o->b);
    return info;
}

static int call_gesvx_work(int layout, struct operands *o)
{
    double complex work[2 * N];
    double rwork[2 * N];
    const int info = LAPACKE_zgesvx_work(layout, 'N', 'C', N, NRHS, o->a, LD, o->factors, LD,
                                         o->ipiv, &o->equed, o->r, o->c, o->b, LD, o->x, LD,
                                         &o->rcond, o->ferr, o->berr, work, rwork);
    o->rpivot = rwork[0];
    return info;
}

static int call_posvx(int layout, struct operands *o)
{
    return LAPACKE_zposvx(layout, 'E', 'U', N, NRHS, o->a, LD, o->factors, LD, &o->equed, o->r,
                          o->b, LD, o->x, LD, &o->rcond, o->ferr, o->berr);
}

/* The unused elements of T are unspecified, so T is tested through gemqrt and then cleared. Older
   versions of LAPACKE mishandle a row-major gemqrt unless V and C are square and nb is k. */
static int call_geqrt_and_gemqrt(int layout, struct operands *o)
{
    const int nb = layout == LAPACK_ROW_MAJOR ? N : NB;
    double complex work[N * N];
    int info = LAPACKE_zgeqrt_work(layout, N, N, nb, o->a, LD, o->factors, LD, work);
    if (info == 0)
        info = LAPACKE_zgemqrt_work(layout, 'L', 'C', N, N, N, nb, o->a, LD, o->factors, LD, o->b,
                                    LD, work);
    memset(o->factors, 0, sizeof o->factors);
    return info;
}

static bool are_arrays_close(const void *actual, const void *expected, size_t bytes)
{
    const double *x = actual, *y = expected;
    double error = 0, norm = 0;
    for (size_t i = 0; i < bytes / sizeof *x; i++) {
        error += fabs(x[i] - y[i]);
        norm += fabs(y[i]);
    }
    return error <= 1e-13 * norm;
}

#define CHECK_CLOSE(field)                                                                         \
    CHECK(are_arrays_close(&actual.field, &expected.field, sizeof actual.field))

static void compare_with_library(int (*call)(int, struct operands *), int layout, int call_count,
                                 int grading)
{
    struct operands expected, actual;
    init_operands(&expected, grading);
    init_operands(&actual, grading);
    hyla_set("HYLA_OFFLOAD", "never");
    CHECK_EQUAL(call(layout, &expected), 0);
    hyla_set("HYLA_OFFLOAD", "always");
    const int64_t offloaded_count = hyla_count(HYLA_COUNT_OFFLOADED);
    CHECK_EQUAL(call(layout, &actual), 0);
    CHECK_EQUAL(hyla_count(HYLA_COUNT_OFFLOADED) - offloaded_count, call_count);
    CHECK(actual.equed == expected.equed &&
          !memcmp(actual.ipiv, expected.ipiv, sizeof actual.ipiv));
    CHECK_CLOSE(a);
    CHECK_CLOSE(factors);
    CHECK_CLOSE(b);
    CHECK_CLOSE(x);
    CHECK_CLOSE(r);
    CHECK_CLOSE(c);
    CHECK_CLOSE(rcond);
    CHECK_CLOSE(rpivot);
    for (int j = 0; j < NRHS; j++)
        CHECK(fabs(actual.ferr[j] - expected.ferr[j]) <= expected.ferr[j] / 2 &&
              actual.berr[j] < 1e-15);
}

/* With fact = 'F', a scale factor that is not positive is an illegal argument. */
static void test_invalid_scales(void)
{
    struct operands o;
    init_operands(&o, 2);
    CHECK(call_gesvx(LAPACK_COL_MAJOR, &o) == 0 && o.equed == 'B');
    for (int position = 12; position >= 11; position--) {
        (position == 11 ? o.r : o.c)[N - 1] = 0;
        const struct operands before = o;
        CHECK_EQUAL(hzgesvx('F', 'N', N, NRHS, o.a, LD, o.factors, LD, o.ipiv, &o.equed, o.r, o.c,
                            o.b, LD, o.x, LD, &o.rcond, o.ferr, o.berr, &o.rpivot),
                    -position);
        CHECK(are_arrays_close(o.b, before.b, sizeof o.b));
    }
}

int main(void)
{
    CHECK(hyla_set("HYLA_DEVICES", "emu,emu") == 0 && hyla_set("HYLA_NB", "3") == 0);
    for (int layout = LAPACK_ROW_MAJOR; layout <= LAPACK_COL_MAJOR; layout++) {
        compare_with_library(call_gesvx, layout, 1, 2);
        compare_with_library(call_gesvx_work, layout, 1, 2);
        compare_with_library(call_posvx, layout, 1, 2);
        compare_with_library(call_geqrt_and_gemqrt, layout, 2, 0);
    }
    test_invalid_scales();
    return check_status();
}
