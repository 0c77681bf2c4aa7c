! The routines whose arguments differ between real and complex data, through the module.
program fortran_svd
    use hyla
    implicit none
    integer, parameter :: dp = kind(1d0), m = 3, n = 2, lwork = 64
    ! Its singular values are 5 and 2, and its leading square has the condition number 3/2.
    real(dp), parameter :: given(m, n) = reshape([3, 0, 4, 0, 2, 0], [m, n])
    real(dp) :: a(m, n), b(m), u(m, m), vt(n, n), work(lwork), s(n), rwork(lwork), rcond
    complex(dp) :: za(m, n), zb(m), zu(m, m), zvt(n, n), zwork(lwork)
    integer :: iwork(lwork), rank, info, checks = 0

    call start()
    call hgesdd("A", m, n, a, m, s, u, m, vt, n, work, lwork, iwork, info)
    call expect("dgesdd", s(1)*u(3, 1)*vt(1, 1), 4d0)
    call hgesdd("S", m, n, za, m, s, zu, m, zvt, n, zwork, lwork, rwork, iwork, info)
    call expect("zgesdd", aimag(s(1)*zu(3, 1)*zvt(1, 1)), 4d0)
    call hgesvd("S", "A", m, n, a, m, s, u, m, vt, n, work, lwork, info)
    call expect("dgesvd", s(2)*u(2, 2)*vt(2, 2), 2d0)
    call hgesvd("N", "N", m, n, za, m, s, zu, 1, zvt, 1, zwork, lwork, rwork, info)
    call expect("zgesvd", s(1), 5d0)

    call hgelsd(m, n, 1, a, m, b, m, s, -1d0, rank, work, lwork, iwork, info)
    call expect("dgelsd", rank*sum(b(:n)), 4d0)
    call hgelsd(m, n, 1, za, m, zb, m, s, 0.5d0, rank, zwork, lwork, rwork, iwork, info)
    call expect("zgelsd", rank*real(sum(zb(:n))), 1d0)
    call hgelss(m, n, 1, a, m, b, m, s, 0.5d0, rank, work, lwork, info)
    call expect("dgelss", rank*sum(b(:n)), 1d0)
    call hgelss(m, n, 1, za, m, zb, m, s, -1d0, rank, zwork, lwork, rwork, info)
    call expect("zgelss", rank*real(sum(zb(:n))), 4d0)

    call hsycon("L", n, a, m, [1, 2], 3d0, rcond, work, iwork, info)
    call expect("dsycon", rcond, 2/3d0)
    za = given
    call hhecon("U", n, za, m, [1, 2], 3d0, rcond, zwork, info)
    call expect("zhecon", rcond, 2/3d0)
    print "(i0, a)", checks, " checks, 0 wrong"

contains

    subroutine start()
        a = given
        b = sum(given, 2)
        za = a*(0, 1)
        zb = b*(0, 1)
    end subroutine

    subroutine expect(routine, actual, expected)
        character(*), intent(in) :: routine
        real(dp), value :: actual, expected
        if (info /= 0 .or. .not. abs(actual - expected) < 1d-14) error stop routine//" is wrong"
        checks = checks + 1
        call start()
    end subroutine
end program
