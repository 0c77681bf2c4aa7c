! Fortran without the module: the typed names, workspaces, and errors.
program fortran_plain
    use, intrinsic :: iso_fortran_env, only: int64
    implicit none
    integer, parameter :: sp = kind(1.0), dp = kind(1d0), m = 7, n = 5, k = 3
    real(dp) :: a(m, m), c(m, m), tau(m), work(64)
    integer :: ipiv(m), info

    call test_typed_names()
    call test_workspace_sizes()
    call test_large_queries()
    call test_errors()

contains

    include "check.fi"

    subroutine test_typed_names()
        real(sp) :: s(2) = 4
        real(dp) :: d(2) = 4
        complex(sp) :: x(2) = 4
        complex(dp) :: z(2) = 4
        integer :: infos(5)
        infos = -99
        call hspotrf("Lower", 1, s, 1, infos(1))
        call hdpotrf("l", 1, d, 1, infos(2))
        call hcpotrf("Upper", 1, x, 1, infos(3))
        call hzpotrf("u", 1, z, 1, infos(4))
        call check(all(infos == [0, 0, 0, 0, -99]), "info is one default integer")
        call check(all(s == [2, 4] .and. d == [2, 4] .and. x == [2, 4] .and. z == [2, 4]), "types")
    end subroutine

    ! Calls one of the routines that have a workspace, on the identity.
    subroutine run(which, lwork)
        integer, intent(in) :: which, lwork
        integer :: i
        a = 0
        do i = 1, m
            a(i, i) = 1
            ipiv(i) = i
        end do
        c = 1
        tau = 0.5
        work = -1
        select case (which)
        case (1); call hgetri(n, a, m, ipiv, work, lwork, info)
        case (2); call hgeqrf(m, n, a, m, tau, work, lwork, info)
        case (3); call hgeqrf(0, n, a, m, tau, work, lwork, info)
        case (4); call horgqr(m, n, k, a, m, tau, work, lwork, info)
        case (5); call hormqr("L", "N", m, n, k, a, m, tau, c, m, work, lwork, info)
        case (6); call hormqr("R", "N", m, n, k, a, m, tau, c, m, work, lwork, info)
        case (7); call hgels("N", m, n, k, a, m, c, m, work, lwork, info)
        case (8); call hgels("N", k, n, m, a, m, c, m, work, lwork, info)
        end select
    end subroutine

    logical function untouched()
        untouched = sum(a) == m .and. all(c == 1) .and. all(tau == 0.5) .and. all(work(2:) == -1)
    end function

    subroutine test_workspace_sizes()
        integer, parameter :: least(8) = [n, n, 1, n, n, m, 2*n, k + m]
        integer, parameter :: position(8) = [6, 7, 7, 8, 12, 12, 10, 10]
        integer :: i
        do i = 1, size(least)
            call run(i, -1)
            call check(info == 0 .and. work(1) == least(i) .and. untouched(), "a query")
            call run(i, least(i) - 1)
            call check(info == -position(i) .and. untouched(), "too short a workspace")
            call run(i, -2)
            call check(info == -position(i) .and. untouched(), "a negative lwork")
            call run(i, least(i))
            call check(info == 0 .and. work(1) == least(i), "the least workspace")
        end do
        call hgeqrf(m, n, a, m - 1, tau, work, -1, info)
        call check(info == -4, "a query checks the other arguments")
    end subroutine

    subroutine test_large_queries()
        integer, parameter :: odd = 2**24 + 1, most = huge(1)
        real(sp) :: s(1), s_work(1)
        complex(sp) :: x(1), x_work(1)
        call hsgeqrf(1, odd, s, 1, s, s_work, -1, info)
        call check(info == 0 .and. int(s_work(1)) == odd + 1, "a size is rounded up")
        call hcgels("N", most, most, 1, x, most, x, most, x_work, -1, info)
        call check(info == 0 .and. x_work(1) == 2.0**32, "a complex size is rounded up")
        call hgels("N", most, most, 1, a, most, c, most, work, -1, info)
        call check(info == 0 .and. int(work(1), int64) == 2_int64*most, "a size does not wrap")
    end subroutine

    subroutine test_errors()
        integer, external :: hyla_blas_info
        a = 0
        c = 1
        call hgetrf(m, n, a, m - 1, ipiv, info)
        call check(info == -4, "a bad argument of LAPACK")
        call hgetrf(m, n, a, m, ipiv, info)
        call check(info == 1, "a singular matrix")
        call hgemm("N", "N", m, n, k, 1d0, a, m, a, m, 0d0, c, m - 1)
        call check(hyla_blas_info() == -13, "a bad argument of BLAS")
        call check(all(c == 1), "it changes nothing")
        call hgemm("N", "N", m, n, k, 1d0, a, m, a, m, 0d0, c, m)
        call check(hyla_blas_info() == 0, "the next call clears it")
    end subroutine

end program
