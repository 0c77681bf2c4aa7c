/* Declarations of the BLACS and ScaLAPACK functions that the tests and timing programs call. Those
   libraries install no header. */
#ifndef TESTING_COMMON_SCALAPACK_H
#define TESTING_COMMON_SCALAPACK_H

#include <stddef.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridmap(int *context, const int *ranks, int ld, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_gridexit(int context);
int numroc_(const int *n, const int *nb, const int *process, const int *source, const int *count);

/* An array, and IA, JA and DESCA. */
#define SUBMATRIX void *, const int *, const int *, const int *

typedef void pgemm(const char *transa, const char *transb, const int *m, const int *n, const int *k,
                   const void *alpha, SUBMATRIX, SUBMATRIX, const void *beta, SUBMATRIX);
typedef void pgetrf(const int *m, const int *n, SUBMATRIX, int *ipiv, int *info);
typedef void pgesv(const int *n, const int *nrhs, SUBMATRIX, int *ipiv, SUBMATRIX, int *info);
typedef void ppotrf(const char *uplo, const int *n, SUBMATRIX, int *info, size_t);
typedef void ppotrs(const char *uplo, const int *n, const int *nrhs, SUBMATRIX, SUBMATRIX,
                    int *info, size_t);

#define EACH_TYPE(name) ps##name##_, pd##name##_, pc##name##_, pz##name##_
pgemm EACH_TYPE(gemm);
pgetrf EACH_TYPE(getrf);
pgesv EACH_TYPE(gesv);
ppotrf EACH_TYPE(potrf);
ppotrs EACH_TYPE(potrs), EACH_TYPE(posv);

#endif
