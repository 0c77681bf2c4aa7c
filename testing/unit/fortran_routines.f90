! Every routine from Fortran: through the module in four types, and without it.
module routine_tests
    implicit none
    integer, parameter :: sp = kind(1.0), dp = kind(1d0)

    ! These all differ, so that arguments out of order show.
    integer, parameter :: k = 3, n = 5, m = 7, lda = 9, ldb = 10, ldc = 11, lwork = 12
    integer :: checks = 0

contains

    subroutine test_single()
        use hyla
        real(sp) :: alpha, beta, a(lda, 8), b(ldb, 8), c(ldc, 8), tau(8), work(lwork)
        real(sp) :: con_work(4*n), eigen_work(26*n)
        real(sp) :: part
        integer :: second_work(2*n)
        include "fortran_routines.fi"
    end subroutine

    subroutine test_double()
        use hyla
        real(dp) :: alpha, beta, a(lda, 8), b(ldb, 8), c(ldc, 8), tau(8), work(lwork)
        real(dp) :: con_work(4*n), eigen_work(26*n)
        real(dp) :: part
        integer :: second_work(2*n)
        include "fortran_routines.fi"
    end subroutine

    subroutine test_single_complex()
        use hyla
        complex(sp) :: alpha, beta, a(lda, 8), b(ldb, 8), c(ldc, 8), tau(8), work(lwork)
        complex(sp) :: con_work(4*n), eigen_work(26*n)
        real(sp) :: part, second_work(2*n)
        include "fortran_routines.fi"
    end subroutine

    subroutine test_double_complex()
        use hyla
        complex(dp) :: alpha, beta, a(lda, 8), b(ldb, 8), c(ldc, 8), tau(8), work(lwork)
        complex(dp) :: con_work(4*n), eigen_work(26*n)
        real(dp) :: part, second_work(2*n)
        include "fortran_routines.fi"
    end subroutine

    subroutine test_without_module()
        real(dp) :: alpha, beta, a(lda, 8), b(ldb, 8), c(ldc, 8), tau(8), work(lwork)
        real(dp) :: con_work(4*n), eigen_work(26*n)
        real(dp) :: part
        integer :: second_work(2*n)
        external :: hgemm, hsymm, hhemm, hsyrk, hherk, hsyr2k, hher2k, htrmm, htrsm, hgetrf, hgetrs
        external :: hgesv, hgetri, hpotrf, hpotrs, hposv, hpotri, htrtri, htrtrs, hgeqrf, horgqr
        external :: hungqr, hormqr, hunmqr, hgels, hgecon, hpocon, htrcon
        external :: hsyev, hheev, hsyevd, hheevd, hsyevr, hheevr, hsyevx, hheevx, hsygv, hhegv
        external :: hsygvd, hhegvd, hsygvx, hhegvx, hsygst, hhegst
        external :: hsysv, hhesv, hsytrf, hhetrf, hsytrs, hhetrs, hsytri, hhetri
        external :: hgelqf, horglq, hunglq, hormlq, hunmlq, hgeqrt, hgemqrt, hgesvx, hposvx
        real(dp), external :: hlange, hlansy, hlanhe
        include "fortran_routines.fi"
    end subroutine

    ! Real and imaginary parts of a Hermitian matrix of order 8 whose diagonal dominates, unlike for
    ! each ld.
    function definite(parts, ld) result(values)
        integer, intent(in) :: parts, ld
        real(dp) :: values(parts, ld, 8)
        integer :: i, j
        do concurrent(i=1:ld, j=1:8)
            values(1, i, j) = sin(real(i*j + ld, dp)) + merge(12, 0, i == j)
            values(2:, i, j) = sin(real((i - j)*ld, dp))
        end do
    end function

    function identity(order) result(z)
        integer, intent(in) :: order
        complex(dp) :: z(order, order)
        integer :: i, j
        z = reshape([((merge(1, 0, i == j), i=1, order), j=1, order)], shape(z))
    end function

    real(dp) function norm1(a)
        complex(dp), intent(in) :: a(:, :)
        norm1 = maxval(sum(abs(a), 1))
    end function

    function h(a) result(z)
        complex(dp), intent(in) :: a(:, :)
        complex(dp) :: z(size(a, 2), size(a, 1))
        z = conjg(transpose(a))
    end function

    function lower(a) result(z)
        complex(dp), intent(in) :: a(:, :)
        complex(dp) :: z(size(a, 1), size(a, 2))
        integer :: j
        z = a
        do j = 2, size(a, 2)
            z(:j - 1, j) = 0
        end do
    end function

    ! The symmetric and the Hermitian matrix that have a's lower triangle.
    function mirrored(a) result(z)
        complex(dp), intent(in) :: a(:, :)
        complex(dp) :: z(size(a, 1), size(a, 2))
        z = lower(a) + transpose(a) - lower(transpose(a))
    end function

    function hermitian(a) result(z)
        complex(dp), intent(in) :: a(:, :)
        complex(dp) :: z(size(a, 1), size(a, 2))
        z = lower(a) + h(a) - conjg(lower(transpose(a)))
    end function

    subroutine compare(routine, actual, expected, eps)
        character(*), intent(in) :: routine
        complex(dp), intent(in) :: actual(:, :), expected(:, :)
        real(dp), intent(in) :: eps
        if (.not. all(abs(actual - expected) <= 30*eps*maxval(abs(expected)))) then
            error stop routine//" gave a wrong result"
        end if
        checks = checks + 1
    end subroutine

end module

program fortran_routines
    use routine_tests
    implicit none
    call test_single()
    call test_double()
    call test_single_complex()
    call test_double_complex()
    call test_without_module()
    print "(i0, a)", checks, " checks, 0 wrong"
end program
