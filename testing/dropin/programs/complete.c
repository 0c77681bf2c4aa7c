/* Calls each interface, both with names that Hyla implements and with names that it does not. */
#include <cblas.h>
#include <lapacke.h>
#include <stdbool.h>
#include <stdio.h>

int main(void)
{
    double a[4] = {2, 0, 0, 4}, b[2] = {2, 8}, w[2];
    int ipiv[2];
    const bool is_correct = LAPACKE_dgesv(LAPACK_ROW_MAJOR, 2, 1, a, 2, ipiv, b, 1) == 0 &&
                            cblas_ddot(2, b, 1, b, 1) == 5 &&
                            LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', 2, a, 2, w) == 0 && w[1] == 4;
    puts(is_correct ? "right" : "wrong");
    return !is_correct;
}
