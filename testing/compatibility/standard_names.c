/* A program that calls LAPACK, and is run under `hyla run` as the manual of version 0.1.0 shows. */
#include <lapacke.h>

int main(void)
{
    double a[4] = {0, 1, 2, 0}, b[2] = {2, 2}, real[2], imaginary[2];
    lapack_int ipiv[2];
    if (LAPACKE_dgesv(LAPACK_COL_MAJOR, 2, 1, a, 2, ipiv, b, 2) != 0 || b[0] != 2 || b[1] != 1)
        return 1;
    return LAPACKE_dgeev(LAPACK_COL_MAJOR, 'N', 'N', 2, a, 2, real, imaginary, NULL, 1, NULL, 1);
}
