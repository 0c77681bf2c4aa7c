/* The bytes that the cost model predicts each routine to transfer must match the routine's test
   description. */
#include "testing/unit/calls.h"
#include "testing/unit/model/model.h"

enum { N = 40 };

/* The description fills a triangle that is not read with NaN. Reflectors are transferred together
   with the triangle opposite them. */
static bool is_triangle(const struct problem *x, const struct operand *operand)
{
    const struct matrix X = operand->before;
    return x->routine != &ORGQR && x->routine != &ORMQR && x->routine != &ORGLQ &&
           x->routine != &ORMLQ && x->routine != &GEMQRT &&
           !isnan(creal(get_element(X, 0, N - 1))) != !isnan(creal(get_element(X, N - 1, 0)));
}

/* The model omits vectors, and counts a triangle as half a square. */
static void test_routine(const struct routine *routine, uint64_t seed)
{
    struct problem call = make_random_call(routine, seed, N, N, N);
    call.beta = (double)(seed % 2);
    problem_normalize(&call);
    struct problem x = create_problem(call);
    double upload_bytes = 0, download_bytes = 0;
    for (const struct operand *o = x.operands; o < x.operands + OPERAND_COUNT; o++) {
        if (o->before.n < N)
            continue;
        const double bytes = sizeof(double) * N * N;
        upload_bytes += !is_operand_read(o) ? 0 : is_triangle(&x, o) ? bytes / 2 : bytes;
        download_bytes += !o->written ? 0 : o->written == 'G' ? bytes : bytes / 2;
    }
    if (!CHECK(run_problem(&x) == 0 && modelled_upload_bytes == upload_bytes &&
               modelled_download_bytes == download_bytes)) {
        print_call(stderr, &x);
        fprintf(stderr, ": %g up and %g down, not %g and %g\n", modelled_upload_bytes,
                modelled_download_bytes, upload_bytes, download_bytes);
    }
    problem_free(&x);
}

int main(void)
{
    FOR_EACH_FUNCTION (routine)
        for (uint64_t seed = 0; seed < 4; seed++)
            test_routine(routine, seed);
    return check_status();
}
