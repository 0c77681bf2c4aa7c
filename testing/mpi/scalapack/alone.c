/* A program that is linked with libhyla_scalapack and no ScaLAPACK. */
#include "testing/common/scalapack.h"

#include <stdio.h>

int main(void)
{
    const int one = 1, descriptor[] = {1, 0, 1, 1, 1, 1, 0, 0, 1};
    int info = 0;
    pdpotrf_("L", &one, &(double){4}, &one, &one, descriptor, &info, 1);
    printf("info = %d\n", info);
    return 0;
}
