/* Tests transfer volumes: each result is downloaded once, and each block of a product with a large
   inner dimension is uploaded to one device. */
#include "testing/unit/calls.h"

enum { N = 40, LARGE_K = 16 * N + 5 };

/* The bound allows four vectors in addition to the `elements` of the matrix. */
static void test_single_download(const struct routine *routine, uint64_t seed, int64_t elements)
{
    struct problem x = create_problem(make_random_call(routine, seed, N, N, 1));
    const int64_t before = get_downloaded_bytes();
    CHECK(verify_result(&x, run_problem(&x)));
    const int64_t downloaded_elements = (get_downloaded_bytes() - before) / (int64_t)sizeof(double);
    if (!CHECK(downloaded_elements >= elements && downloaded_elements <= elements + INT64_C(4) * N))
        fprintf(stderr, "  %s brought %d elements home\n", routine->name, (int)downloaded_elements);
    problem_free(&x);
}

/* Without peer copies, any block that two devices needed would be uploaded twice. */
static void test_large_k_product(const struct routine *routine, uint64_t seed, int64_t factors)
{
    struct problem call = make_random_call(routine, seed, N, N, LARGE_K);
    call.beta = (double)(seed % 2) / 2;
    struct problem x = create_problem(call);
    const int64_t uploaded_before = get_uploaded_bytes(),
                  downloaded_before = get_downloaded_bytes();
    CHECK(verify_result(&x, run_problem(&x)));
    const int64_t bytes = N * sizeof(double);
    CHECK(get_uploaded_bytes() - uploaded_before <= (factors * LARGE_K + INT64_C(3) * N) * bytes);
    CHECK(get_downloaded_bytes() - downloaded_before >
          INT64_C(2) * N * bytes); /* the sums of two other devices */
    problem_free(&x);
}

int main(void)
{
    keep_blas_serial();
    set_setting("HYLA_OFFLOAD", "always");
    set_setting("HYLA_NB", "8");
    set_setting("HYLA_DEVICES", "emu");
    static const struct routine *const squares[] = {&GEMM,  &TRMM,  &GETRF, &GESV,
                                                    &GETRI, &GEQRF, &ORGQR, &GELS};
    static const struct routine *const triangles[] = {&SYRK, &TRTRI, &POTRF, &POSV, &POTRI, &SYGST};
    for (uint64_t seed = 0; seed < 4; seed++) {
        for (int r = 0; r < LENGTH(squares); r++)
            test_single_download(squares[r], seed, (int64_t)N * N);
        for (int r = 0; r < LENGTH(triangles); r++)
            test_single_download(triangles[r], seed, N * (N - 1) / 2);
    }
    set_setting("HYLA_DEVICES", "emu,emu,emu");
    set_setting("HYLA_PEER_COPY", "off");
    for (uint64_t seed = 0; seed < 8; seed++) {
        test_large_k_product(&GEMM, seed, 2);
        test_large_k_product(&SYRK, seed, 1);
        test_large_k_product(&SYR2K, seed, 2);
    }
    return check_status();
}
