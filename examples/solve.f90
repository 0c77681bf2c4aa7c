! Solves A X = B, and checks the answer with a product.
!
!     gfortran -I FOLDER_OF_HYLA_MOD solve.f90 -lhyla
program solve
    use hyla
    implicit none
    integer, parameter :: dp = kind(1d0), n = 500, nrhs = 4
    real(dp), allocatable :: a(:, :), lu(:, :), b(:, :), x(:, :)
    real(dp) :: residual
    integer :: ipiv(n), info

    allocate (a(n, n), b(n, nrhs))
    call random_number(a)
    call random_number(b)
    allocate (lu, source=a)
    allocate (x, source=b)

    call hgesv(n, nrhs, lu, n, ipiv, x, n, info)
    if (info /= 0) error stop "hgesv: "//trim(hyla_strerror(info))

    ! B = B - A X
    call hgemm("N", "N", n, nrhs, n, -1.0_dp, a, n, x, n, 1.0_dp, b, n)
    residual = norm2(b)/(n*epsilon(residual)*norm2(a)*norm2(x))
    print "(a, i0, a, es8.1)", "n = ", n, ", scaled residual", residual
    if (.not. residual < 16) error stop "the residual is too large"
    deallocate (a, lu, b, x)
end program
