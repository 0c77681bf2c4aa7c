/* Every info has a distinct message, and the Fortran BLAS interface, which has no info argument,
   prints that message. */
#include "testing/unit/child.h"

#include <hyla.h>
#include <limits.h>
#include <string.h>

void hctrsm_(const char *side, const char *uplo, const char *transa, const char *diag, const int *m,
             const int *n, const void *alpha, const void *a, const int *lda, void *b,
             const int *ldb);

static void call_with_legal_and_illegal_arguments(void)
{
    const int one = 1, two = 2;
    const hyla_complex_float alpha = 1, a[4] = {1};
    hyla_complex_float b[2] = {1};
    hctrsm_("L", "L", "N", "U", &two, &one, &alpha, a, &two, b, &two);
    hctrsm_("L", "L", "N", "U", &two, &one, &alpha, a, &one, b, &two);
    CHECK_EQUAL(htrsm('L', 'L', 'N', 'U', 2, 1, alpha, a, 2, b, 1), -11);
}

int main(void)
{
    const char *unknown = hyla_strerror(INT_MIN);
    for (int error = HYLA_ERROR_INTERNAL; error <= HYLA_ERROR_NO_MEMORY; error++) {
        CHECK(strcmp(hyla_strerror(error), unknown) != 0);
        for (int other = HYLA_ERROR_INTERNAL; other < error; other++)
            CHECK(strcmp(hyla_strerror(error), hyla_strerror(other)) != 0);
    }
    const char *first_message = hyla_strerror(-1);
    for (int index = 1; index <= 1000; index++) {
        char expected[64];
        snprintf(expected, sizeof expected, "argument %d has an illegal value", index);
        CHECK_TEXT(hyla_strerror(-index), expected);
    }
    CHECK_TEXT(first_message, "argument 1 has an illegal value"); /* no buffer is reused */
    CHECK_TEXT(hyla_strerror(-2000), unknown);
    CHECK(strcmp(hyla_strerror(0), "success") == 0);
    CHECK(strstr(hyla_strerror(INT_MAX), "singular"));
    CHECK(strcmp(hyla_version(), HYLA_VERSION) == 0);
    CHECK_TEXT(run_in_child(call_with_legal_and_illegal_arguments),
               "hyla: hctrsm failed: argument 9 has an illegal value\n");
    return check_status();
}
