/* Generated from routines.txt by `make signatures`. Do not edit. */
// clang-format off
#ifndef HYLA_SIGNATURES_H
#define HYLA_SIGNATURES_H

#define HYLA_ARGS_gemm(_, W, D, P) _(P, OPTION, transa) _(P, OPTION, transb) _(P, SIZE, m) \
    _(P, SIZE, n) _(P, SIZE, k) _(P, SCALAR, alpha) _(P, IN, a) _(P, STRIDE, lda) _(P, IN, b) \
    _(P, STRIDE, ldb) _(P, SCALAR, beta) _(P, OUT, c) _(P, STRIDE, ldc)
#define HYLA_ARGS_symm(_, W, D, P) _(P, OPTION, side) _(P, OPTION, uplo) _(P, SIZE, m) \
    _(P, SIZE, n) _(P, SCALAR, alpha) _(P, IN, a) _(P, STRIDE, lda) _(P, IN, b) _(P, STRIDE, ldb) \
    _(P, SCALAR, beta) _(P, OUT, c) _(P, STRIDE, ldc)
#define HYLA_ARGS_syrk(_, W, D, P) _(P, OPTION, uplo) _(P, OPTION, trans) _(P, SIZE, n) \
    _(P, SIZE, k) _(P, SCALAR, alpha) _(P, IN, a) _(P, STRIDE, lda) _(P, SCALAR, beta) \
    _(P, OUT, c) _(P, STRIDE, ldc)
#define HYLA_ARGS_herk(_, W, D, P) _(P, OPTION, uplo) _(P, OPTION, trans) _(P, SIZE, n) \
    _(P, SIZE, k) _(P, REAL, alpha) _(P, IN, a) _(P, STRIDE, lda) _(P, REAL, beta) _(P, OUT, c) \
    _(P, STRIDE, ldc)
#define HYLA_ARGS_syr2k(_, W, D, P) _(P, OPTION, uplo) _(P, OPTION, trans) _(P, SIZE, n) \
    _(P, SIZE, k) _(P, SCALAR, alpha) _(P, IN, a) _(P, STRIDE, lda) _(P, IN, b) _(P, STRIDE, ldb) \
    _(P, SCALAR, beta) _(P, OUT, c) _(P, STRIDE, ldc)
#define HYLA_ARGS_her2k(_, W, D, P) _(P, OPTION, uplo) _(P, OPTION, trans) _(P, SIZE, n) \
    _(P, SIZE, k) _(P, SCALAR, alpha) _(P, IN, a) _(P, STRIDE, lda) _(P, IN, b) _(P, STRIDE, ldb) \
    _(P, REAL, beta) _(P, OUT, c) _(P, STRIDE, ldc)
#define HYLA_ARGS_trmm(_, W, D, P) _(P, OPTION, side) _(P, OPTION, uplo) _(P, OPTION, transa) \
    _(P, OPTION, diag) _(P, SIZE, m) _(P, SIZE, n) _(P, SCALAR, alpha) _(P, IN, a) \
    _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb)
#define HYLA_ARGS_getrf(_, W, D, P) _(P, SIZE, m) _(P, SIZE, n) _(P, OUT, a) _(P, STRIDE, lda) \
    _(P, INTS_OUT, ipiv) W(P, INFO, info)
#define HYLA_ARGS_getrs(_, W, D, P) _(P, OPTION, trans) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, IN, a) \
    _(P, STRIDE, lda) _(P, INTS_IN, ipiv) _(P, OUT, b) _(P, STRIDE, ldb) W(P, INFO, info)
#define HYLA_ARGS_gesv(_, W, D, P) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, OUT, a) _(P, STRIDE, lda) \
    _(P, INTS_OUT, ipiv) _(P, OUT, b) _(P, STRIDE, ldb) W(P, INFO, info)
#define HYLA_ARGS_getri(_, W, D, P) _(P, SIZE, n) _(P, OUT, a) _(P, STRIDE, lda) \
    _(P, INTS_IN, ipiv) W(P, SIZED, work) W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_ARGS_potrf(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, OUT, a) \
    _(P, STRIDE, lda) W(P, INFO, info)
#define HYLA_ARGS_potrs(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, IN, a) \
    _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) W(P, INFO, info)
#define HYLA_ARGS_posv(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) W(P, INFO, info)
#define HYLA_ARGS_sytrf(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, INTS_OUT, ipiv) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, INFO, info)
#define HYLA_ARGS_sytrs(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, IN, a) \
    _(P, STRIDE, lda) _(P, INTS_IN, ipiv) _(P, OUT, b) _(P, STRIDE, ldb) W(P, INFO, info)
#define HYLA_ARGS_sysv(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, INTS_OUT, ipiv) _(P, OUT, b) _(P, STRIDE, ldb) W(P, SIZED, work) \
    W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_ARGS_sytri(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, INTS_IN, ipiv) W(P, WORKSPACE, work) W(P, INFO, info)
#define HYLA_ARGS_gesvx(_, W, D, P) _(P, OPTION, fact) _(P, OPTION, trans) _(P, SIZE, n) \
    _(P, SIZE, nrhs) _(P, OUT, a) _(P, STRIDE, lda) _(P, OUT, af) _(P, STRIDE, ldaf) \
    _(P, INTS_OUT, ipiv) _(P, OPTION_OUT, equed) _(P, REALS, r) _(P, REALS, c) _(P, OUT, b) \
    _(P, STRIDE, ldb) _(P, OUT, x) _(P, STRIDE, ldx) _(P, RESULT, rcond) _(P, REALS, ferr) \
    _(P, REALS, berr) _(P, WORK_RESULT, rpivot) D(W(P, RESULT_WORK, work), ) \
    D(, W(P, WORKSPACE, work)) D(W(P, WORKSPACE, iwork), ) D(, W(P, RESULT_WORK, rwork)) \
    W(P, INFO, info)
#define HYLA_ARGS_posvx(_, W, D, P) _(P, OPTION, fact) _(P, OPTION, uplo) _(P, SIZE, n) \
    _(P, SIZE, nrhs) _(P, OUT, a) _(P, STRIDE, lda) _(P, OUT, af) _(P, STRIDE, ldaf) \
    _(P, OPTION_OUT, equed) _(P, REALS, s) _(P, OUT, b) _(P, STRIDE, ldb) _(P, OUT, x) \
    _(P, STRIDE, ldx) _(P, RESULT, rcond) _(P, REALS, ferr) _(P, REALS, berr) \
    W(P, WORKSPACE, work) D(W(P, WORKSPACE, iwork), ) D(, W(P, WORKSPACE, rwork)) W(P, INFO, info)
#define HYLA_ARGS_trtri(_, W, D, P) _(P, OPTION, uplo) _(P, OPTION, diag) _(P, SIZE, n) \
    _(P, OUT, a) _(P, STRIDE, lda) W(P, INFO, info)
#define HYLA_ARGS_trtrs(_, W, D, P) _(P, OPTION, uplo) _(P, OPTION, trans) _(P, OPTION, diag) \
    _(P, SIZE, n) _(P, SIZE, nrhs) _(P, IN, a) _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) \
    W(P, INFO, info)
#define HYLA_ARGS_geqrf(_, W, D, P) _(P, SIZE, m) _(P, SIZE, n) _(P, OUT, a) _(P, STRIDE, lda) \
    _(P, OUT, tau) W(P, SIZED, work) W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_ARGS_orgqr(_, W, D, P) _(P, SIZE, m) _(P, SIZE, n) _(P, SIZE, k) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, IN, tau) W(P, SIZED, work) W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_ARGS_ormqr(_, W, D, P) _(P, OPTION, side) _(P, OPTION, trans) _(P, SIZE, m) \
    _(P, SIZE, n) _(P, SIZE, k) _(P, IN, a) _(P, STRIDE, lda) _(P, IN, tau) _(P, OUT, c) \
    _(P, STRIDE, ldc) W(P, SIZED, work) W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_ARGS_ormlq(_, W, D, P) _(P, OPTION, side) _(P, OPTION, trans) _(P, SIZE, m) \
    _(P, SIZE, n) _(P, SIZE, k) _(P, IN, a) _(P, STRIDE, lda) _(P, IN, tau) _(P, OUT, c) \
    _(P, STRIDE, ldc) W(P, SIZED, work) W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_ARGS_geqrt(_, W, D, P) _(P, SIZE, m) _(P, SIZE, n) _(P, SIZE, nb) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, OUT, t) _(P, STRIDE, ldt) W(P, WORKSPACE, work) W(P, INFO, info)
#define HYLA_ARGS_gemqrt(_, W, D, P) _(P, OPTION, side) _(P, OPTION, trans) _(P, SIZE, m) \
    _(P, SIZE, n) _(P, SIZE, k) _(P, SIZE, nb) _(P, IN, v) _(P, STRIDE, ldv) _(P, IN, t) \
    _(P, STRIDE, ldt) _(P, OUT, c) _(P, STRIDE, ldc) W(P, WORKSPACE, work) W(P, INFO, info)
#define HYLA_ARGS_gels(_, W, D, P) _(P, OPTION, trans) _(P, SIZE, m) _(P, SIZE, n) \
    _(P, SIZE, nrhs) _(P, OUT, a) _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) \
    W(P, SIZED, work) W(P, WORK_SIZE, lwork) W(P, INFO, info)
#define HYLA_GELSD(_, P) _(P, SIZE, m) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) _(P, REALS, s) _(P, REAL, rcond) \
    _(P, COUNT, rank)
#define HYLA_ARGS_gelsd(_, W, D, P) HYLA_GELSD(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    D(, W(P, QUERIED, rwork)) W(P, QUERIED, iwork) W(P, INFO, info)
#define HYLA_ARGS_gelss(_, W, D, P) HYLA_GELSD(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    D(, W(P, WORKSPACE, rwork)) W(P, INFO, info)
#define HYLA_SVD(_, P) _(P, SIZE, m) _(P, SIZE, n) _(P, OUT, a) _(P, STRIDE, lda) _(P, REALS, s) \
    _(P, OUT, u) _(P, STRIDE, ldu) _(P, OUT, vt) _(P, STRIDE, ldvt)
#define HYLA_ARGS_gesdd(_, W, D, P) _(P, OPTION, jobz) HYLA_SVD(_, P) W(P, SIZED, work) \
    W(P, WORK_SIZE, lwork) D(, W(P, WORKSPACE, rwork)) W(P, WORKSPACE, iwork) W(P, INFO, info)
#define HYLA_ARGS_gesvd(_, W, D, P) _(P, OPTION, jobu) _(P, OPTION, jobvt) HYLA_SVD(_, P) \
    W(P, SIZED, work) W(P, WORK_SIZE, lwork) D(, W(P, WORKSPACE, rwork)) W(P, LAPACKE, superb) \
    W(P, INFO, info)
#define HYLA_EV(_, P) _(P, OPTION, jobz) _(P, OPTION, uplo) _(P, SIZE, n) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, REALS, w)
#define HYLA_ARGS_syev(_, W, D, P) HYLA_EV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, INFO, info)
#define HYLA_ARGS_heev(_, W, D, P) HYLA_EV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, WORKSPACE, rwork) W(P, INFO, info)
#define HYLA_ARGS_syevd(_, W, D, P) HYLA_EV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, SIZED, iwork) W(P, WORK_SIZE, liwork) W(P, INFO, info)
#define HYLA_ARGS_heevd(_, W, D, P) HYLA_EV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, SIZED, rwork) W(P, WORK_SIZE, lrwork) W(P, SIZED, iwork) W(P, WORK_SIZE, liwork) \
    W(P, INFO, info)
#define HYLA_SUBSET(_, P) _(P, REAL, vl) _(P, REAL, vu) _(P, INDEX, il) _(P, INDEX, iu) \
    _(P, REAL, abstol) _(P, COUNT, m) _(P, REALS, w) _(P, OUT, z) _(P, STRIDE, ldz)
#define HYLA_EVX(_, P) _(P, OPTION, jobz) _(P, OPTION, range) _(P, OPTION, uplo) _(P, SIZE, n) \
    _(P, OUT, a) _(P, STRIDE, lda) HYLA_SUBSET(_, P)
#define HYLA_ARGS_syevr(_, W, D, P) HYLA_EVX(_, P) _(P, INTS_OUT, isuppz) W(P, SIZED, work) \
    W(P, WORK_SIZE, lwork) W(P, SIZED, iwork) W(P, WORK_SIZE, liwork) W(P, INFO, info)
#define HYLA_ARGS_heevr(_, W, D, P) HYLA_EVX(_, P) _(P, INTS_OUT, isuppz) W(P, SIZED, work) \
    W(P, WORK_SIZE, lwork) W(P, SIZED, rwork) W(P, WORK_SIZE, lrwork) W(P, SIZED, iwork) \
    W(P, WORK_SIZE, liwork) W(P, INFO, info)
#define HYLA_ARGS_syevx(_, W, D, P) HYLA_EVX(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, WORKSPACE, iwork) _(P, INTS_OUT, ifail) W(P, INFO, info)
#define HYLA_ARGS_heevx(_, W, D, P) HYLA_EVX(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, WORKSPACE, rwork) W(P, WORKSPACE, iwork) _(P, INTS_OUT, ifail) W(P, INFO, info)
#define HYLA_GV(_, P) _(P, SIZE, itype) _(P, OPTION, jobz) _(P, OPTION, uplo) _(P, SIZE, n) \
    _(P, OUT, a) _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) _(P, REALS, w)
#define HYLA_ARGS_sygv(_, W, D, P) HYLA_GV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, INFO, info)
#define HYLA_ARGS_hegv(_, W, D, P) HYLA_GV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, WORKSPACE, rwork) W(P, INFO, info)
#define HYLA_ARGS_sygvd(_, W, D, P) HYLA_GV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, SIZED, iwork) W(P, WORK_SIZE, liwork) W(P, INFO, info)
#define HYLA_ARGS_hegvd(_, W, D, P) HYLA_GV(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, SIZED, rwork) W(P, WORK_SIZE, lrwork) W(P, SIZED, iwork) W(P, WORK_SIZE, liwork) \
    W(P, INFO, info)
#define HYLA_GVX(_, P) _(P, SIZE, itype) _(P, OPTION, jobz) _(P, OPTION, range) _(P, OPTION, uplo) \
    _(P, SIZE, n) _(P, OUT, a) _(P, STRIDE, lda) _(P, OUT, b) _(P, STRIDE, ldb) HYLA_SUBSET(_, P)
#define HYLA_ARGS_sygvx(_, W, D, P) HYLA_GVX(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, WORKSPACE, iwork) _(P, INTS_OUT, ifail) W(P, INFO, info)
#define HYLA_ARGS_hegvx(_, W, D, P) HYLA_GVX(_, P) W(P, SIZED, work) W(P, WORK_SIZE, lwork) \
    W(P, WORKSPACE, rwork) W(P, WORKSPACE, iwork) _(P, INTS_OUT, ifail) W(P, INFO, info)
#define HYLA_ARGS_sygst(_, W, D, P) _(P, SIZE, itype) _(P, OPTION, uplo) _(P, SIZE, n) \
    _(P, OUT, a) _(P, STRIDE, lda) _(P, IN, b) _(P, STRIDE, ldb) W(P, INFO, info)
#define HYLA_ARGS_gecon(_, W, D, P) _(P, OPTION, norm) _(P, SIZE, n) _(P, IN, a) _(P, STRIDE, lda) \
    _(P, REAL, anorm) _(P, RESULT, rcond) W(P, NULL_VECTOR, work) W(P, UNTYPED, more_work) \
    W(P, INFO, info)
#define HYLA_ARGS_pocon(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, IN, a) _(P, STRIDE, lda) \
    _(P, REAL, anorm) _(P, RESULT, rcond) W(P, NULL_VECTOR, work) W(P, UNTYPED, more_work) \
    W(P, INFO, info)
#define HYLA_ARGS_trcon(_, W, D, P) _(P, OPTION, norm) _(P, OPTION, uplo) _(P, OPTION, diag) \
    _(P, SIZE, n) _(P, IN, a) _(P, STRIDE, lda) _(P, RESULT, rcond) W(P, NULL_VECTOR, work) \
    W(P, UNTYPED, more_work) W(P, INFO, info)
#define HYLA_ARGS_sycon(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, IN, a) _(P, STRIDE, lda) \
    _(P, INTS_IN, ipiv) _(P, REAL, anorm) _(P, RESULT, rcond) W(P, WORKSPACE, work) \
    D(W(P, WORKSPACE, iwork), ) W(P, INFO, info)
#define HYLA_ARGS_lange(_, W, D, P) _(P, OPTION, norm) _(P, SIZE, m) _(P, SIZE, n) _(P, IN, a) \
    _(P, STRIDE, lda) W(P, UNTYPED, work) _(P, VALUE, value)
#define HYLA_ARGS_lansy(_, W, D, P) _(P, OPTION, norm) _(P, OPTION, uplo) _(P, SIZE, n) \
    _(P, IN, a) _(P, STRIDE, lda) W(P, UNTYPED, work) _(P, VALUE, value)
#define HYLA_ARGS_gesv_mixed(_, W, D, P) _(P, SIZE, n) _(P, SIZE, nrhs) _(P, OUT, a) \
    _(P, STRIDE, lda) _(P, INTS_OUT, ipiv) _(P, IN, b) _(P, STRIDE, ldb) _(P, OUT, x) \
    _(P, STRIDE, ldx) W(P, MIXED_WORK, work) W(P, MIXED_WORK, swork) D(, W(P, MIXED_WORK, rwork)) \
    _(P, ITER, iter) W(P, INFO, info)
#define HYLA_ARGS_posv_mixed(_, W, D, P) _(P, OPTION, uplo) _(P, SIZE, n) _(P, SIZE, nrhs) \
    _(P, OUT, a) _(P, STRIDE, lda) _(P, IN, b) _(P, STRIDE, ldb) _(P, OUT, x) _(P, STRIDE, ldx) \
    W(P, MIXED_WORK, work) W(P, MIXED_WORK, swork) D(, W(P, MIXED_WORK, rwork)) _(P, ITER, iter) \
    W(P, INFO, info)

#define HYLA_BLAS_SIGNATURES(X, ...) X(gemm, HYLA_ARGS_gemm, SDCZ, __VA_ARGS__) \
    X(symm, HYLA_ARGS_symm, SDCZ, __VA_ARGS__) X(hemm, HYLA_ARGS_symm, CZ, __VA_ARGS__) \
    X(syrk, HYLA_ARGS_syrk, SDCZ, __VA_ARGS__) X(herk, HYLA_ARGS_herk, CZ, __VA_ARGS__) \
    X(syr2k, HYLA_ARGS_syr2k, SDCZ, __VA_ARGS__) X(her2k, HYLA_ARGS_her2k, CZ, __VA_ARGS__) \
    X(trmm, HYLA_ARGS_trmm, SDCZ, __VA_ARGS__) X(trsm, HYLA_ARGS_trmm, SDCZ, __VA_ARGS__)

#define HYLA_LAPACK_SIGNATURES(X, ...) X(getrf, HYLA_ARGS_getrf, SDCZ, __VA_ARGS__) \
    X(getrs, HYLA_ARGS_getrs, SDCZ, __VA_ARGS__) X(gesv, HYLA_ARGS_gesv, SDCZ, __VA_ARGS__) \
    X(getri, HYLA_ARGS_getri, SDCZ, __VA_ARGS__) X(potrf, HYLA_ARGS_potrf, SDCZ, __VA_ARGS__) \
    X(potri, HYLA_ARGS_potrf, SDCZ, __VA_ARGS__) X(potrs, HYLA_ARGS_potrs, SDCZ, __VA_ARGS__) \
    X(posv, HYLA_ARGS_posv, SDCZ, __VA_ARGS__) X(sytrf, HYLA_ARGS_sytrf, SDCZ, __VA_ARGS__) \
    X(hetrf, HYLA_ARGS_sytrf, CZ, __VA_ARGS__) X(sytrs, HYLA_ARGS_sytrs, SDCZ, __VA_ARGS__) \
    X(hetrs, HYLA_ARGS_sytrs, CZ, __VA_ARGS__) X(sysv, HYLA_ARGS_sysv, SDCZ, __VA_ARGS__) \
    X(hesv, HYLA_ARGS_sysv, CZ, __VA_ARGS__) X(sytri, HYLA_ARGS_sytri, SDCZ, __VA_ARGS__) \
    X(hetri, HYLA_ARGS_sytri, CZ, __VA_ARGS__) X(gesvx, HYLA_ARGS_gesvx, SDCZ, __VA_ARGS__) \
    X(posvx, HYLA_ARGS_posvx, SDCZ, __VA_ARGS__) X(trtri, HYLA_ARGS_trtri, SDCZ, __VA_ARGS__) \
    X(trtrs, HYLA_ARGS_trtrs, SDCZ, __VA_ARGS__) X(geqrf, HYLA_ARGS_geqrf, SDCZ, __VA_ARGS__) \
    X(gelqf, HYLA_ARGS_geqrf, SDCZ, __VA_ARGS__) X(orgqr, HYLA_ARGS_orgqr, SD, __VA_ARGS__) \
    X(ungqr, HYLA_ARGS_orgqr, CZ, __VA_ARGS__) X(orglq, HYLA_ARGS_orgqr, SD, __VA_ARGS__) \
    X(unglq, HYLA_ARGS_orgqr, CZ, __VA_ARGS__) X(ormqr, HYLA_ARGS_ormqr, SD, __VA_ARGS__) \
    X(unmqr, HYLA_ARGS_ormqr, CZ, __VA_ARGS__) X(ormlq, HYLA_ARGS_ormlq, SD, __VA_ARGS__) \
    X(unmlq, HYLA_ARGS_ormlq, CZ, __VA_ARGS__) X(geqrt, HYLA_ARGS_geqrt, SDCZ, __VA_ARGS__) \
    X(gemqrt, HYLA_ARGS_gemqrt, SDCZ, __VA_ARGS__) X(gels, HYLA_ARGS_gels, SDCZ, __VA_ARGS__) \
    X(gelsd, HYLA_ARGS_gelsd, SDCZ, __VA_ARGS__) X(gelss, HYLA_ARGS_gelss, SDCZ, __VA_ARGS__) \
    X(gesdd, HYLA_ARGS_gesdd, SDCZ, __VA_ARGS__) X(gesvd, HYLA_ARGS_gesvd, SDCZ, __VA_ARGS__) \
    X(syev, HYLA_ARGS_syev, SD, __VA_ARGS__) X(heev, HYLA_ARGS_heev, CZ, __VA_ARGS__) \
    X(syevd, HYLA_ARGS_syevd, SD, __VA_ARGS__) X(heevd, HYLA_ARGS_heevd, CZ, __VA_ARGS__) \
    X(syevr, HYLA_ARGS_syevr, SD, __VA_ARGS__) X(heevr, HYLA_ARGS_heevr, CZ, __VA_ARGS__) \
    X(syevx, HYLA_ARGS_syevx, SD, __VA_ARGS__) X(heevx, HYLA_ARGS_heevx, CZ, __VA_ARGS__) \
    X(sygv, HYLA_ARGS_sygv, SD, __VA_ARGS__) X(hegv, HYLA_ARGS_hegv, CZ, __VA_ARGS__) \
    X(sygvd, HYLA_ARGS_sygvd, SD, __VA_ARGS__) X(hegvd, HYLA_ARGS_hegvd, CZ, __VA_ARGS__) \
    X(sygvx, HYLA_ARGS_sygvx, SD, __VA_ARGS__) X(hegvx, HYLA_ARGS_hegvx, CZ, __VA_ARGS__) \
    X(sygst, HYLA_ARGS_sygst, SD, __VA_ARGS__) X(hegst, HYLA_ARGS_sygst, CZ, __VA_ARGS__) \
    X(gecon, HYLA_ARGS_gecon, SDCZ, __VA_ARGS__) X(pocon, HYLA_ARGS_pocon, SDCZ, __VA_ARGS__) \
    X(trcon, HYLA_ARGS_trcon, SDCZ, __VA_ARGS__) X(sycon, HYLA_ARGS_sycon, SDCZ, __VA_ARGS__) \
    X(hecon, HYLA_ARGS_sycon, CZ, __VA_ARGS__)

#define HYLA_FUNCTION_SIGNATURES(X, ...) X(lange, HYLA_ARGS_lange, SDCZ, __VA_ARGS__) \
    X(lansy, HYLA_ARGS_lansy, SDCZ, __VA_ARGS__) X(lanhe, HYLA_ARGS_lansy, CZ, __VA_ARGS__)

#define HYLA_MIXED_SIGNATURES(X, ...) X(gesv_mixed, HYLA_ARGS_gesv_mixed, gesv, __VA_ARGS__) \
    X(posv_mixed, HYLA_ARGS_posv_mixed, posv, __VA_ARGS__)

#endif

/* The untyped names of C11, for <hyla/generic.h>. */
#ifdef HYLA_TYPED
#define hgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ...) \
    HYLA_TYPED(gemm, c)(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, __VA_ARGS__)
#define hsymm(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ...) \
    HYLA_TYPED(symm, c)(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, __VA_ARGS__)
#define hhemm(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ...) \
    HYLA_TYPED(hemm, c)(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, __VA_ARGS__)
#define hsyrk(uplo, trans, n, k, alpha, a, lda, beta, c, ...) \
    HYLA_TYPED(syrk, c)(uplo, trans, n, k, alpha, a, lda, beta, c, __VA_ARGS__)
#define hherk(uplo, trans, n, k, alpha, a, lda, beta, c, ...) \
    HYLA_TYPED(herk, c)(uplo, trans, n, k, alpha, a, lda, beta, c, __VA_ARGS__)
#define hsyr2k(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ...) \
    HYLA_TYPED(syr2k, c)(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, __VA_ARGS__)
#define hher2k(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ...) \
    HYLA_TYPED(her2k, c)(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, __VA_ARGS__)
#define htrmm(side, uplo, transa, diag, m, n, alpha, a, lda, b, ...) \
    HYLA_TYPED(trmm, b)(side, uplo, transa, diag, m, n, alpha, a, lda, b, __VA_ARGS__)
#define htrsm(side, uplo, transa, diag, m, n, alpha, a, lda, b, ...) \
    HYLA_TYPED(trsm, b)(side, uplo, transa, diag, m, n, alpha, a, lda, b, __VA_ARGS__)
#define hgetrf(m, n, a, ...) HYLA_TYPED(getrf, a)(m, n, a, __VA_ARGS__)
#define hgetrs(trans, n, nrhs, a, ...) HYLA_TYPED(getrs, a)(trans, n, nrhs, a, __VA_ARGS__)
#define hgesv(n, nrhs, a, ...) HYLA_TYPED(gesv, a)(n, nrhs, a, __VA_ARGS__)
#define hgetri(n, a, ...) HYLA_TYPED(getri, a)(n, a, __VA_ARGS__)
#define hpotrf(uplo, n, a, ...) HYLA_TYPED(potrf, a)(uplo, n, a, __VA_ARGS__)
#define hpotri(uplo, n, a, ...) HYLA_TYPED(potri, a)(uplo, n, a, __VA_ARGS__)
#define hpotrs(uplo, n, nrhs, a, ...) HYLA_TYPED(potrs, a)(uplo, n, nrhs, a, __VA_ARGS__)
#define hposv(uplo, n, nrhs, a, ...) HYLA_TYPED(posv, a)(uplo, n, nrhs, a, __VA_ARGS__)
#define hsytrf(uplo, n, a, ...) HYLA_TYPED(sytrf, a)(uplo, n, a, __VA_ARGS__)
#define hhetrf(uplo, n, a, ...) HYLA_TYPED(hetrf, a)(uplo, n, a, __VA_ARGS__)
#define hsytrs(uplo, n, nrhs, a, ...) HYLA_TYPED(sytrs, a)(uplo, n, nrhs, a, __VA_ARGS__)
#define hhetrs(uplo, n, nrhs, a, ...) HYLA_TYPED(hetrs, a)(uplo, n, nrhs, a, __VA_ARGS__)
#define hsysv(uplo, n, nrhs, a, ...) HYLA_TYPED(sysv, a)(uplo, n, nrhs, a, __VA_ARGS__)
#define hhesv(uplo, n, nrhs, a, ...) HYLA_TYPED(hesv, a)(uplo, n, nrhs, a, __VA_ARGS__)
#define hsytri(uplo, n, a, ...) HYLA_TYPED(sytri, a)(uplo, n, a, __VA_ARGS__)
#define hhetri(uplo, n, a, ...) HYLA_TYPED(hetri, a)(uplo, n, a, __VA_ARGS__)
#define hgesvx(fact, trans, n, nrhs, a, ...) \
    HYLA_TYPED(gesvx, a)(fact, trans, n, nrhs, a, __VA_ARGS__)
#define hposvx(fact, uplo, n, nrhs, a, ...) \
    HYLA_TYPED(posvx, a)(fact, uplo, n, nrhs, a, __VA_ARGS__)
#define htrtri(uplo, diag, n, a, ...) HYLA_TYPED(trtri, a)(uplo, diag, n, a, __VA_ARGS__)
#define htrtrs(uplo, trans, diag, n, nrhs, a, ...) \
    HYLA_TYPED(trtrs, a)(uplo, trans, diag, n, nrhs, a, __VA_ARGS__)
#define hgeqrf(m, n, a, ...) HYLA_TYPED(geqrf, a)(m, n, a, __VA_ARGS__)
#define hgelqf(m, n, a, ...) HYLA_TYPED(gelqf, a)(m, n, a, __VA_ARGS__)
#define horgqr(m, n, k, a, ...) HYLA_TYPED(orgqr, a)(m, n, k, a, __VA_ARGS__)
#define hungqr(m, n, k, a, ...) HYLA_TYPED(ungqr, a)(m, n, k, a, __VA_ARGS__)
#define horglq(m, n, k, a, ...) HYLA_TYPED(orglq, a)(m, n, k, a, __VA_ARGS__)
#define hunglq(m, n, k, a, ...) HYLA_TYPED(unglq, a)(m, n, k, a, __VA_ARGS__)
#define hormqr(side, trans, m, n, k, a, lda, tau, c, ...) \
    HYLA_TYPED(ormqr, c)(side, trans, m, n, k, a, lda, tau, c, __VA_ARGS__)
#define hunmqr(side, trans, m, n, k, a, lda, tau, c, ...) \
    HYLA_TYPED(unmqr, c)(side, trans, m, n, k, a, lda, tau, c, __VA_ARGS__)
#define hormlq(side, trans, m, n, k, a, ...) \
    HYLA_TYPED(ormlq, a)(side, trans, m, n, k, a, __VA_ARGS__)
#define hunmlq(side, trans, m, n, k, a, ...) \
    HYLA_TYPED(unmlq, a)(side, trans, m, n, k, a, __VA_ARGS__)
#define hgeqrt(m, n, nb, a, ...) HYLA_TYPED(geqrt, a)(m, n, nb, a, __VA_ARGS__)
#define hgemqrt(side, trans, m, n, k, nb, v, ldv, t, ldt, c, ...) \
    HYLA_TYPED(gemqrt, c)(side, trans, m, n, k, nb, v, ldv, t, ldt, c, __VA_ARGS__)
#define hgels(trans, m, n, nrhs, a, ...) HYLA_TYPED(gels, a)(trans, m, n, nrhs, a, __VA_ARGS__)
#define hgelsd(m, n, nrhs, a, ...) HYLA_TYPED(gelsd, a)(m, n, nrhs, a, __VA_ARGS__)
#define hgelss(m, n, nrhs, a, ...) HYLA_TYPED(gelss, a)(m, n, nrhs, a, __VA_ARGS__)
#define hgesdd(jobz, m, n, a, ...) HYLA_TYPED(gesdd, a)(jobz, m, n, a, __VA_ARGS__)
#define hgesvd(jobu, jobvt, m, n, a, ...) HYLA_TYPED(gesvd, a)(jobu, jobvt, m, n, a, __VA_ARGS__)
#define hsyev(jobz, uplo, n, a, ...) HYLA_TYPED(syev, a)(jobz, uplo, n, a, __VA_ARGS__)
#define hheev(jobz, uplo, n, a, ...) HYLA_TYPED(heev, a)(jobz, uplo, n, a, __VA_ARGS__)
#define hsyevd(jobz, uplo, n, a, ...) HYLA_TYPED(syevd, a)(jobz, uplo, n, a, __VA_ARGS__)
#define hheevd(jobz, uplo, n, a, ...) HYLA_TYPED(heevd, a)(jobz, uplo, n, a, __VA_ARGS__)
#define hsyevr(jobz, range, uplo, n, a, ...) \
    HYLA_TYPED(syevr, a)(jobz, range, uplo, n, a, __VA_ARGS__)
#define hheevr(jobz, range, uplo, n, a, ...) \
    HYLA_TYPED(heevr, a)(jobz, range, uplo, n, a, __VA_ARGS__)
#define hsyevx(jobz, range, uplo, n, a, ...) \
    HYLA_TYPED(syevx, a)(jobz, range, uplo, n, a, __VA_ARGS__)
#define hheevx(jobz, range, uplo, n, a, ...) \
    HYLA_TYPED(heevx, a)(jobz, range, uplo, n, a, __VA_ARGS__)
#define hsygv(itype, jobz, uplo, n, a, ...) \
    HYLA_TYPED(sygv, a)(itype, jobz, uplo, n, a, __VA_ARGS__)
#define hhegv(itype, jobz, uplo, n, a, ...) \
    HYLA_TYPED(hegv, a)(itype, jobz, uplo, n, a, __VA_ARGS__)
#define hsygvd(itype, jobz, uplo, n, a, ...) \
    HYLA_TYPED(sygvd, a)(itype, jobz, uplo, n, a, __VA_ARGS__)
#define hhegvd(itype, jobz, uplo, n, a, ...) \
    HYLA_TYPED(hegvd, a)(itype, jobz, uplo, n, a, __VA_ARGS__)
#define hsygvx(itype, jobz, range, uplo, n, a, ...) \
    HYLA_TYPED(sygvx, a)(itype, jobz, range, uplo, n, a, __VA_ARGS__)
#define hhegvx(itype, jobz, range, uplo, n, a, ...) \
    HYLA_TYPED(hegvx, a)(itype, jobz, range, uplo, n, a, __VA_ARGS__)
#define hsygst(itype, uplo, n, a, ...) HYLA_TYPED(sygst, a)(itype, uplo, n, a, __VA_ARGS__)
#define hhegst(itype, uplo, n, a, ...) HYLA_TYPED(hegst, a)(itype, uplo, n, a, __VA_ARGS__)
#define hgecon(norm, n, a, ...) HYLA_TYPED(gecon, a)(norm, n, a, __VA_ARGS__)
#define hpocon(uplo, n, a, ...) HYLA_TYPED(pocon, a)(uplo, n, a, __VA_ARGS__)
#define htrcon(norm, uplo, diag, n, a, ...) \
    HYLA_TYPED(trcon, a)(norm, uplo, diag, n, a, __VA_ARGS__)
#define hsycon(uplo, n, a, ...) HYLA_TYPED(sycon, a)(uplo, n, a, __VA_ARGS__)
#define hhecon(uplo, n, a, ...) HYLA_TYPED(hecon, a)(uplo, n, a, __VA_ARGS__)
#define hlange(norm, m, n, a, ...) HYLA_TYPED(lange, a)(norm, m, n, a, __VA_ARGS__)
#define hlansy(norm, uplo, n, a, ...) HYLA_TYPED(lansy, a)(norm, uplo, n, a, __VA_ARGS__)
#define hlanhe(norm, uplo, n, a, ...) HYLA_TYPED(lanhe, a)(norm, uplo, n, a, __VA_ARGS__)
#define hgesv_mixed(n, nrhs, a, ...) HYLA_DOUBLE_TYPED(gesv_mixed, a)(n, nrhs, a, __VA_ARGS__)
#define hposv_mixed(uplo, n, nrhs, a, ...) \
    HYLA_DOUBLE_TYPED(posv_mixed, a)(uplo, n, nrhs, a, __VA_ARGS__)
#endif
