! Generated from routines.txt by `make signatures`. Do not edit.
interface hgemm; subroutine TYPED(gemm)(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, &
    ldc) BOUND("gemm")
    import; character(c_char), intent(in) :: transa, transb
    integer(c_int), intent(in) :: m, n, k, lda, ldb, ldc; ELEMENT, intent(in) :: alpha, beta
    ELEMENT, ARRAY, intent(in) :: a, b
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface hsymm; subroutine TYPED(symm)(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc) &
    BOUND("symm")
    import; character(c_char), intent(in) :: side, uplo
    integer(c_int), intent(in) :: m, n, lda, ldb, ldc; ELEMENT, intent(in) :: alpha, beta
    ELEMENT, ARRAY, intent(in) :: a, b
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface hhemm; subroutine TYPED(hemm)(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc) &
    BOUND("hemm")
    import; character(c_char), intent(in) :: side, uplo
    integer(c_int), intent(in) :: m, n, lda, ldb, ldc; ELEMENT, intent(in) :: alpha, beta
    ELEMENT, ARRAY, intent(in) :: a, b
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface hsyrk; subroutine TYPED(syrk)(uplo, trans, n, k, alpha, a, lda, beta, c, ldc) &
    BOUND("syrk")
    import; character(c_char), intent(in) :: uplo, trans
    integer(c_int), intent(in) :: n, k, lda, ldc; ELEMENT, intent(in) :: alpha, beta
    ELEMENT, ARRAY, intent(in) :: a
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface hherk; subroutine TYPED(herk)(uplo, trans, n, k, alpha, a, lda, beta, c, ldc) &
    BOUND("herk")
    import; character(c_char), intent(in) :: uplo, trans
    integer(c_int), intent(in) :: n, k, lda, ldc; PART, intent(in) :: alpha, beta
    ELEMENT, ARRAY, intent(in) :: a
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface hsyr2k; subroutine TYPED(syr2k)(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc) &
    BOUND("syr2k")
    import; character(c_char), intent(in) :: uplo, trans
    integer(c_int), intent(in) :: n, k, lda, ldb, ldc; ELEMENT, intent(in) :: alpha, beta
    ELEMENT, ARRAY, intent(in) :: a, b
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface hher2k; subroutine TYPED(her2k)(uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc) &
    BOUND("her2k")
    import; character(c_char), intent(in) :: uplo, trans
    integer(c_int), intent(in) :: n, k, lda, ldb, ldc; ELEMENT, intent(in) :: alpha
    PART, intent(in) :: beta
    ELEMENT, ARRAY, intent(in) :: a, b
    ELEMENT, ARRAY, intent(inout) :: c
end subroutine; end interface
interface htrmm; subroutine TYPED(trmm)(side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb) &
    BOUND("trmm")
    import; character(c_char), intent(in) :: side, uplo, transa, diag
    integer(c_int), intent(in) :: m, n, lda, ldb; ELEMENT, intent(in) :: alpha
    ELEMENT, ARRAY, intent(in) :: a
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface htrsm; subroutine TYPED(trsm)(side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb) &
    BOUND("trsm")
    import; character(c_char), intent(in) :: side, uplo, transa, diag
    integer(c_int), intent(in) :: m, n, lda, ldb; ELEMENT, intent(in) :: alpha
    ELEMENT, ARRAY, intent(in) :: a
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface hgetrf; subroutine TYPED(getrf)(m, n, a, lda, ipiv, info) BOUND("getrf")
    import; integer(c_int), intent(in) :: m, n, lda; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a
    integer(c_int), ARRAY, intent(inout) :: ipiv
end subroutine; end interface
interface hgetrs; subroutine TYPED(getrs)(trans, n, nrhs, a, lda, ipiv, b, ldb, info) &
    BOUND("getrs")
    import; character(c_char), intent(in) :: trans; integer(c_int), intent(in) :: n, nrhs, lda, ldb
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    integer(c_int), ARRAY, intent(in) :: ipiv
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface hgesv; subroutine TYPED(gesv)(n, nrhs, a, lda, ipiv, b, ldb, info) BOUND("gesv")
    import; integer(c_int), intent(in) :: n, nrhs, lda, ldb; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b
    integer(c_int), ARRAY, intent(inout) :: ipiv
end subroutine; end interface
interface hgetri; subroutine TYPED(getri)(n, a, lda, ipiv, work, lwork, info) BOUND("getri")
    import; integer(c_int), intent(in) :: n, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    integer(c_int), ARRAY, intent(in) :: ipiv
end subroutine; end interface
interface hpotrf; subroutine TYPED(potrf)(uplo, n, a, lda, info) BOUND("potrf")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a
end subroutine; end interface
interface hpotri; subroutine TYPED(potri)(uplo, n, a, lda, info) BOUND("potri")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a
end subroutine; end interface
interface hpotrs; subroutine TYPED(potrs)(uplo, n, nrhs, a, lda, b, ldb, info) BOUND("potrs")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, nrhs, lda, ldb
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface hposv; subroutine TYPED(posv)(uplo, n, nrhs, a, lda, b, ldb, info) BOUND("posv")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, nrhs, lda, ldb
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b
end subroutine; end interface
interface hsytrf; subroutine TYPED(sytrf)(uplo, n, a, lda, ipiv, work, lwork, info) BOUND("sytrf")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda, lwork
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    integer(c_int), ARRAY, intent(inout) :: ipiv
end subroutine; end interface
interface hhetrf; subroutine TYPED(hetrf)(uplo, n, a, lda, ipiv, work, lwork, info) BOUND("hetrf")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda, lwork
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    integer(c_int), ARRAY, intent(inout) :: ipiv
end subroutine; end interface
interface hsytrs; subroutine TYPED(sytrs)(uplo, n, nrhs, a, lda, ipiv, b, ldb, info) &
    BOUND("sytrs")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, nrhs, lda, ldb
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    integer(c_int), ARRAY, intent(in) :: ipiv
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface hhetrs; subroutine TYPED(hetrs)(uplo, n, nrhs, a, lda, ipiv, b, ldb, info) &
    BOUND("hetrs")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, nrhs, lda, ldb
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    integer(c_int), ARRAY, intent(in) :: ipiv
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface hsysv; subroutine TYPED(sysv)(uplo, n, nrhs, a, lda, ipiv, b, ldb, work, lwork, info) &
    BOUND("sysv")
    import; character(c_char), intent(in) :: uplo
    integer(c_int), intent(in) :: n, nrhs, lda, ldb, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    integer(c_int), ARRAY, intent(inout) :: ipiv
end subroutine; end interface
interface hhesv; subroutine TYPED(hesv)(uplo, n, nrhs, a, lda, ipiv, b, ldb, work, lwork, info) &
    BOUND("hesv")
    import; character(c_char), intent(in) :: uplo
    integer(c_int), intent(in) :: n, nrhs, lda, ldb, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    integer(c_int), ARRAY, intent(inout) :: ipiv
end subroutine; end interface
interface hsytri; subroutine TYPED(sytri)(uplo, n, a, lda, ipiv, work, info) BOUND("sytri")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    integer(c_int), ARRAY, intent(in) :: ipiv
end subroutine; end interface
interface hhetri; subroutine TYPED(hetri)(uplo, n, a, lda, ipiv, work, info) BOUND("hetri")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    integer(c_int), ARRAY, intent(in) :: ipiv
end subroutine; end interface
#ifdef IS_COMPLEX
interface hgesvx; subroutine TYPED(gesvx)(fact, trans, n, nrhs, a, lda, af, ldaf, ipiv, equed, r, &
    c, b, ldb, x, ldx, rcond, ferr, berr, work, rwork, info) BOUND("gesvx")
    import
    ELEMENT, ARRAY, intent(inout) :: work
    PART, ARRAY, intent(inout) :: rwork
#else
interface hgesvx; subroutine TYPED(gesvx)(fact, trans, n, nrhs, a, lda, af, ldaf, ipiv, equed, r, &
    c, b, ldb, x, ldx, rcond, ferr, berr, work, iwork, info) BOUND("gesvx")
    import
    ELEMENT, ARRAY, intent(inout) :: work
    integer(c_int), ARRAY, intent(inout) :: iwork
#endif
    character(c_char), intent(in) :: fact, trans
    integer(c_int), intent(in) :: n, nrhs, lda, ldaf, ldb, ldx
    character(c_char), asynchronous, target, intent(inout) :: equed
    PART, asynchronous, target, intent(inout) :: rcond; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, af, b, x
    integer(c_int), ARRAY, intent(inout) :: ipiv
    PART, ARRAY, intent(inout) :: r, c, ferr, berr
end subroutine; end interface
#ifdef IS_COMPLEX
interface hposvx; subroutine TYPED(posvx)(fact, uplo, n, nrhs, a, lda, af, ldaf, equed, s, b, ldb, &
    x, ldx, rcond, ferr, berr, work, rwork, info) BOUND("posvx")
    import
    PART, ARRAY, intent(inout) :: rwork
#else
interface hposvx; subroutine TYPED(posvx)(fact, uplo, n, nrhs, a, lda, af, ldaf, equed, s, b, ldb, &
    x, ldx, rcond, ferr, berr, work, iwork, info) BOUND("posvx")
    import
    integer(c_int), ARRAY, intent(inout) :: iwork
#endif
    character(c_char), intent(in) :: fact, uplo
    integer(c_int), intent(in) :: n, nrhs, lda, ldaf, ldb, ldx
    character(c_char), asynchronous, target, intent(inout) :: equed
    PART, asynchronous, target, intent(inout) :: rcond; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, af, b, x, work
    PART, ARRAY, intent(inout) :: s, ferr, berr
end subroutine; end interface
interface htrtri; subroutine TYPED(trtri)(uplo, diag, n, a, lda, info) BOUND("trtri")
    import; character(c_char), intent(in) :: uplo, diag; integer(c_int), intent(in) :: n, lda
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a
end subroutine; end interface
interface htrtrs; subroutine TYPED(trtrs)(uplo, trans, diag, n, nrhs, a, lda, b, ldb, info) &
    BOUND("trtrs")
    import; character(c_char), intent(in) :: uplo, trans, diag
    integer(c_int), intent(in) :: n, nrhs, lda, ldb; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    ELEMENT, ARRAY, intent(inout) :: b
end subroutine; end interface
interface hgeqrf; subroutine TYPED(geqrf)(m, n, a, lda, tau, work, lwork, info) BOUND("geqrf")
    import; integer(c_int), intent(in) :: m, n, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, tau, work
end subroutine; end interface
interface hgelqf; subroutine TYPED(gelqf)(m, n, a, lda, tau, work, lwork, info) BOUND("gelqf")
    import; integer(c_int), intent(in) :: m, n, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, tau, work
end subroutine; end interface
interface horgqr; subroutine TYPED(orgqr)(m, n, k, a, lda, tau, work, lwork, info) BOUND("orgqr")
    import; integer(c_int), intent(in) :: m, n, k, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    ELEMENT, ARRAY, intent(in) :: tau
end subroutine; end interface
interface hungqr; subroutine TYPED(ungqr)(m, n, k, a, lda, tau, work, lwork, info) BOUND("ungqr")
    import; integer(c_int), intent(in) :: m, n, k, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    ELEMENT, ARRAY, intent(in) :: tau
end subroutine; end interface
interface horglq; subroutine TYPED(orglq)(m, n, k, a, lda, tau, work, lwork, info) BOUND("orglq")
    import; integer(c_int), intent(in) :: m, n, k, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    ELEMENT, ARRAY, intent(in) :: tau
end subroutine; end interface
interface hunglq; subroutine TYPED(unglq)(m, n, k, a, lda, tau, work, lwork, info) BOUND("unglq")
    import; integer(c_int), intent(in) :: m, n, k, lda, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    ELEMENT, ARRAY, intent(in) :: tau
end subroutine; end interface
interface hormqr; subroutine TYPED(ormqr)(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, &
    info) BOUND("ormqr")
    import; character(c_char), intent(in) :: side, trans
    integer(c_int), intent(in) :: m, n, k, lda, ldc, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a, tau
    ELEMENT, ARRAY, intent(inout) :: c, work
end subroutine; end interface
interface hunmqr; subroutine TYPED(unmqr)(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, &
    info) BOUND("unmqr")
    import; character(c_char), intent(in) :: side, trans
    integer(c_int), intent(in) :: m, n, k, lda, ldc, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a, tau
    ELEMENT, ARRAY, intent(inout) :: c, work
end subroutine; end interface
interface hormlq; subroutine TYPED(ormlq)(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, &
    info) BOUND("ormlq")
    import; character(c_char), intent(in) :: side, trans
    integer(c_int), intent(in) :: m, n, k, lda, ldc, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a, tau
    ELEMENT, ARRAY, intent(inout) :: c, work
end subroutine; end interface
interface hunmlq; subroutine TYPED(unmlq)(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, &
    info) BOUND("unmlq")
    import; character(c_char), intent(in) :: side, trans
    integer(c_int), intent(in) :: m, n, k, lda, ldc, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a, tau
    ELEMENT, ARRAY, intent(inout) :: c, work
end subroutine; end interface
interface hgeqrt; subroutine TYPED(geqrt)(m, n, nb, a, lda, t, ldt, work, info) BOUND("geqrt")
    import; integer(c_int), intent(in) :: m, n, nb, lda, ldt; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, t, work
end subroutine; end interface
interface hgemqrt; subroutine TYPED(gemqrt)(side, trans, m, n, k, nb, v, ldv, t, ldt, c, ldc, &
    work, info) BOUND("gemqrt")
    import; character(c_char), intent(in) :: side, trans
    integer(c_int), intent(in) :: m, n, k, nb, ldv, ldt, ldc; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: v, t
    ELEMENT, ARRAY, intent(inout) :: c, work
end subroutine; end interface
interface hgels; subroutine TYPED(gels)(trans, m, n, nrhs, a, lda, b, ldb, work, lwork, info) &
    BOUND("gels")
    import; character(c_char), intent(in) :: trans
    integer(c_int), intent(in) :: m, n, nrhs, lda, ldb, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
end subroutine; end interface
#ifdef IS_COMPLEX
interface hgelsd; subroutine TYPED(gelsd)(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, &
    rwork, iwork, info) BOUND("gelsd")
    import
    PART, ARRAY, intent(inout) :: rwork
#else
interface hgelsd; subroutine TYPED(gelsd)(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, &
    iwork, info) BOUND("gelsd")
    import
#endif
    integer(c_int), intent(in) :: m, n, nrhs, lda, ldb, lwork; PART, intent(in) :: rcond
    integer(c_int), asynchronous, target, intent(inout) :: rank; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    PART, ARRAY, intent(inout) :: s
    integer(c_int), ARRAY, intent(inout) :: iwork
end subroutine; end interface
#ifdef IS_COMPLEX
interface hgelss; subroutine TYPED(gelss)(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, &
    rwork, info) BOUND("gelss")
    import
    PART, ARRAY, intent(inout) :: rwork
#else
interface hgelss; subroutine TYPED(gelss)(m, n, nrhs, a, lda, b, ldb, s, rcond, rank, work, lwork, &
    info) BOUND("gelss")
    import
#endif
    integer(c_int), intent(in) :: m, n, nrhs, lda, ldb, lwork; PART, intent(in) :: rcond
    integer(c_int), asynchronous, target, intent(inout) :: rank; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    PART, ARRAY, intent(inout) :: s
end subroutine; end interface
#ifdef IS_COMPLEX
interface hgesdd; subroutine TYPED(gesdd)(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, &
    rwork, iwork, info) BOUND("gesdd")
    import
    PART, ARRAY, intent(inout) :: rwork
#else
interface hgesdd; subroutine TYPED(gesdd)(jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, &
    iwork, info) BOUND("gesdd")
    import
#endif
    character(c_char), intent(in) :: jobz; integer(c_int), intent(in) :: m, n, lda, ldu, ldvt, lwork
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, u, vt, work
    PART, ARRAY, intent(inout) :: s
    integer(c_int), ARRAY, intent(inout) :: iwork
end subroutine; end interface
#ifdef IS_COMPLEX
interface hgesvd; subroutine TYPED(gesvd)(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, &
    lwork, rwork, info) BOUND("gesvd")
    import
    PART, ARRAY, intent(inout) :: rwork
#else
interface hgesvd; subroutine TYPED(gesvd)(jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt, work, &
    lwork, info) BOUND("gesvd")
    import
#endif
    character(c_char), intent(in) :: jobu, jobvt
    integer(c_int), intent(in) :: m, n, lda, ldu, ldvt, lwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, u, vt, work
    PART, ARRAY, intent(inout) :: s
end subroutine; end interface
interface hsyev; subroutine TYPED(syev)(jobz, uplo, n, a, lda, w, work, lwork, info) BOUND("syev")
    import; character(c_char), intent(in) :: jobz, uplo; integer(c_int), intent(in) :: n, lda, lwork
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    PART, ARRAY, intent(inout) :: w
end subroutine; end interface
interface hheev; subroutine TYPED(heev)(jobz, uplo, n, a, lda, w, work, lwork, rwork, info) &
    BOUND("heev")
    import; character(c_char), intent(in) :: jobz, uplo; integer(c_int), intent(in) :: n, lda, lwork
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    PART, ARRAY, intent(inout) :: w, rwork
end subroutine; end interface
interface hsyevd; subroutine TYPED(syevd)(jobz, uplo, n, a, lda, w, work, lwork, iwork, liwork, &
    info) BOUND("syevd")
    import; character(c_char), intent(in) :: jobz, uplo
    integer(c_int), intent(in) :: n, lda, lwork, liwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    PART, ARRAY, intent(inout) :: w
    integer(c_int), ARRAY, intent(inout) :: iwork
end subroutine; end interface
interface hheevd; subroutine TYPED(heevd)(jobz, uplo, n, a, lda, w, work, lwork, rwork, lrwork, &
    iwork, liwork, info) BOUND("heevd")
    import; character(c_char), intent(in) :: jobz, uplo
    integer(c_int), intent(in) :: n, lda, lwork, lrwork, liwork; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, work
    PART, ARRAY, intent(inout) :: w, rwork
    integer(c_int), ARRAY, intent(inout) :: iwork
end subroutine; end interface
interface hsyevr; subroutine TYPED(syevr)(jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, &
    w, z, ldz, isuppz, work, lwork, iwork, liwork, info) BOUND("syevr")
    import; character(c_char), intent(in) :: jobz, range, uplo
    integer(c_int), intent(in) :: n, lda, il, iu, ldz, lwork, liwork
    PART, intent(in) :: vl, vu, abstol; integer(c_int), asynchronous, target, intent(inout) :: m
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, z, work
    PART, ARRAY, intent(inout) :: w
    integer(c_int), ARRAY, intent(inout) :: isuppz, iwork
end subroutine; end interface
interface hheevr; subroutine TYPED(heevr)(jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, &
    w, z, ldz, isuppz, work, lwork, rwork, lrwork, iwork, liwork, info) BOUND("heevr")
    import; character(c_char), intent(in) :: jobz, range, uplo
    integer(c_int), intent(in) :: n, lda, il, iu, ldz, lwork, lrwork, liwork
    PART, intent(in) :: vl, vu, abstol; integer(c_int), asynchronous, target, intent(inout) :: m
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, z, work
    PART, ARRAY, intent(inout) :: w, rwork
    integer(c_int), ARRAY, intent(inout) :: isuppz, iwork
end subroutine; end interface
interface hsyevx; subroutine TYPED(syevx)(jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, &
    w, z, ldz, work, lwork, iwork, ifail, info) BOUND("syevx")
    import; character(c_char), intent(in) :: jobz, range, uplo
    integer(c_int), intent(in) :: n, lda, il, iu, ldz, lwork; PART, intent(in) :: vl, vu, abstol
    integer(c_int), asynchronous, target, intent(inout) :: m; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, z, work
    PART, ARRAY, intent(inout) :: w
    integer(c_int), ARRAY, intent(inout) :: iwork, ifail
end subroutine; end interface
interface hheevx; subroutine TYPED(heevx)(jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, &
    w, z, ldz, work, lwork, rwork, iwork, ifail, info) BOUND("heevx")
    import; character(c_char), intent(in) :: jobz, range, uplo
    integer(c_int), intent(in) :: n, lda, il, iu, ldz, lwork; PART, intent(in) :: vl, vu, abstol
    integer(c_int), asynchronous, target, intent(inout) :: m; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, z, work
    PART, ARRAY, intent(inout) :: w, rwork
    integer(c_int), ARRAY, intent(inout) :: iwork, ifail
end subroutine; end interface
interface hsygv; subroutine TYPED(sygv)(itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, &
    info) BOUND("sygv")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb, lwork
    character(c_char), intent(in) :: jobz, uplo; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    PART, ARRAY, intent(inout) :: w
end subroutine; end interface
interface hhegv; subroutine TYPED(hegv)(itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, &
    rwork, info) BOUND("hegv")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb, lwork
    character(c_char), intent(in) :: jobz, uplo; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    PART, ARRAY, intent(inout) :: w, rwork
end subroutine; end interface
interface hsygvd; subroutine TYPED(sygvd)(itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, &
    iwork, liwork, info) BOUND("sygvd")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb, lwork, liwork
    character(c_char), intent(in) :: jobz, uplo; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    PART, ARRAY, intent(inout) :: w
    integer(c_int), ARRAY, intent(inout) :: iwork
end subroutine; end interface
interface hhegvd; subroutine TYPED(hegvd)(itype, jobz, uplo, n, a, lda, b, ldb, w, work, lwork, &
    rwork, lrwork, iwork, liwork, info) BOUND("hegvd")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb, lwork, lrwork, liwork
    character(c_char), intent(in) :: jobz, uplo; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, work
    PART, ARRAY, intent(inout) :: w, rwork
    integer(c_int), ARRAY, intent(inout) :: iwork
end subroutine; end interface
interface hsygvx; subroutine TYPED(sygvx)(itype, jobz, range, uplo, n, a, lda, b, ldb, vl, vu, il, &
    iu, abstol, m, w, z, ldz, work, lwork, iwork, ifail, info) BOUND("sygvx")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb, il, iu, ldz, lwork
    character(c_char), intent(in) :: jobz, range, uplo; PART, intent(in) :: vl, vu, abstol
    integer(c_int), asynchronous, target, intent(inout) :: m; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, z, work
    PART, ARRAY, intent(inout) :: w
    integer(c_int), ARRAY, intent(inout) :: iwork, ifail
end subroutine; end interface
interface hhegvx; subroutine TYPED(hegvx)(itype, jobz, range, uplo, n, a, lda, b, ldb, vl, vu, il, &
    iu, abstol, m, w, z, ldz, work, lwork, rwork, iwork, ifail, info) BOUND("hegvx")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb, il, iu, ldz, lwork
    character(c_char), intent(in) :: jobz, range, uplo; PART, intent(in) :: vl, vu, abstol
    integer(c_int), asynchronous, target, intent(inout) :: m; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a, b, z, work
    PART, ARRAY, intent(inout) :: w, rwork
    integer(c_int), ARRAY, intent(inout) :: iwork, ifail
end subroutine; end interface
interface hsygst; subroutine TYPED(sygst)(itype, uplo, n, a, lda, b, ldb, info) BOUND("sygst")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb; character(c_char), intent(in) :: uplo
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a
    ELEMENT, ARRAY, intent(in) :: b
end subroutine; end interface
interface hhegst; subroutine TYPED(hegst)(itype, uplo, n, a, lda, b, ldb, info) BOUND("hegst")
    import; integer(c_int), intent(in) :: itype, n, lda, ldb; character(c_char), intent(in) :: uplo
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(inout) :: a
    ELEMENT, ARRAY, intent(in) :: b
end subroutine; end interface
interface hgecon; subroutine TYPED(gecon)(norm, n, a, lda, anorm, rcond, work, more_work, info) &
    BOUND("gecon")
    import; character(c_char), intent(in) :: norm; integer(c_int), intent(in) :: n, lda
    PART, intent(in) :: anorm; PART, asynchronous, target, intent(inout) :: rcond
    type(*), dimension(..) :: work, more_work; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
end subroutine; end interface
interface hpocon; subroutine TYPED(pocon)(uplo, n, a, lda, anorm, rcond, work, more_work, info) &
    BOUND("pocon")
    import; character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    PART, intent(in) :: anorm; PART, asynchronous, target, intent(inout) :: rcond
    type(*), dimension(..) :: work, more_work; integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
end subroutine; end interface
interface htrcon; subroutine TYPED(trcon)(norm, uplo, diag, n, a, lda, rcond, work, more_work, &
    info) BOUND("trcon")
    import; character(c_char), intent(in) :: norm, uplo, diag; integer(c_int), intent(in) :: n, lda
    PART, asynchronous, target, intent(inout) :: rcond; type(*), dimension(..) :: work, more_work
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
end subroutine; end interface
#ifdef IS_COMPLEX
interface hsycon; subroutine TYPED(sycon)(uplo, n, a, lda, ipiv, anorm, rcond, work, info) &
    BOUND("sycon")
    import
#else
interface hsycon; subroutine TYPED(sycon)(uplo, n, a, lda, ipiv, anorm, rcond, work, iwork, info) &
    BOUND("sycon")
    import
    integer(c_int), ARRAY, intent(inout) :: iwork
#endif
    character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    PART, intent(in) :: anorm; PART, asynchronous, target, intent(inout) :: rcond
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    integer(c_int), ARRAY, intent(in) :: ipiv
    ELEMENT, ARRAY, intent(inout) :: work
end subroutine; end interface
#ifdef IS_COMPLEX
interface hhecon; subroutine TYPED(hecon)(uplo, n, a, lda, ipiv, anorm, rcond, work, info) &
    BOUND("hecon")
    import
#else
interface hhecon; subroutine TYPED(hecon)(uplo, n, a, lda, ipiv, anorm, rcond, work, iwork, info) &
    BOUND("hecon")
    import
    integer(c_int), ARRAY, intent(inout) :: iwork
#endif
    character(c_char), intent(in) :: uplo; integer(c_int), intent(in) :: n, lda
    PART, intent(in) :: anorm; PART, asynchronous, target, intent(inout) :: rcond
    integer(c_int), intent(out) :: info
    ELEMENT, ARRAY, intent(in) :: a
    integer(c_int), ARRAY, intent(in) :: ipiv
    ELEMENT, ARRAY, intent(inout) :: work
end subroutine; end interface
interface hlange; PART function TYPED(lange)(norm, m, n, a, lda, work) BOUND("lange")
    import; character(c_char), intent(in) :: norm; integer(c_int), intent(in) :: m, n, lda
    type(*), dimension(..) :: work
    ELEMENT, ARRAY, intent(in) :: a
end function; end interface
interface hlansy; PART function TYPED(lansy)(norm, uplo, n, a, lda, work) BOUND("lansy")
    import; character(c_char), intent(in) :: norm, uplo; integer(c_int), intent(in) :: n, lda
    type(*), dimension(..) :: work
    ELEMENT, ARRAY, intent(in) :: a
end function; end interface
interface hlanhe; PART function TYPED(lanhe)(norm, uplo, n, a, lda, work) BOUND("lanhe")
    import; character(c_char), intent(in) :: norm, uplo; integer(c_int), intent(in) :: n, lda
    type(*), dimension(..) :: work
    ELEMENT, ARRAY, intent(in) :: a
end function; end interface
#ifdef HAS_MIXED
interface hgesv_mixed; subroutine TYPED(gesv_mixed)(n, nrhs, a, lda, ipiv, b, ldb, x, ldx, iter, &
    info) BOUND("gesv_mixed")
    import; integer(c_int), intent(in) :: n, nrhs, lda, ldb, ldx
    integer(c_int), intent(out) :: iter, info
    ELEMENT, ARRAY, intent(inout) :: a, x
    integer(c_int), ARRAY, intent(inout) :: ipiv
    ELEMENT, ARRAY, intent(in) :: b
end subroutine; end interface
#endif
#ifdef HAS_MIXED
interface hposv_mixed; subroutine TYPED(posv_mixed)(uplo, n, nrhs, a, lda, b, ldb, x, ldx, iter, &
    info) BOUND("posv_mixed")
    import; character(c_char), intent(in) :: uplo
    integer(c_int), intent(in) :: n, nrhs, lda, ldb, ldx; integer(c_int), intent(out) :: iter, info
    ELEMENT, ARRAY, intent(inout) :: a, x
    ELEMENT, ARRAY, intent(in) :: b
end subroutine; end interface
#endif
