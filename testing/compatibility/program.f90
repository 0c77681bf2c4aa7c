! A program that follows the user manual of version 0.1.0, with the module and without it.
program manual_0_1
    use, intrinsic :: iso_c_binding
    use hyla
    implicit none
    integer, parameter :: n = 2
    real(c_double), asynchronous, target :: a(n, n), b(n)
    real :: s(3, 3), tau(2), work(64)
    type(c_ptr) :: graph, previous
    character(16) :: block_width
    integer :: info

    if (hyla_set("HYLA_NB", "8") /= 0) error stop "hyla_set"
    if (hyla_get("HYLA_NB", block_width) /= 0) error stop "hyla_get"
    if (block_width /= "8") error stop "HYLA_NB"
    if (hyla_set("HYLA_NB", "wide") /= hyla_error_setting) error stop "hyla_error_setting"

    s = 0
    s(2:3, 2) = [3, 4]
    call hgeqrf(2, 2, s(2, 2), 3, tau, work, -1, info)
    if (info /= 0 .or. work(1) < 2) error stop "the workspace query of hgeqrf"
    call hgeqrf(2, 2, s(2, 2), 3, tau, work, size(work), info)
    if (info /= 0 .or. abs(s(2, 2) + 5) > 30 * 5 * epsilon(s)) error stop "hgeqrf"

    a = reshape([4, 2, 2, 2], [n, n])
    b = [6, 4]
    graph = hyla_graph_open()
    previous = hyla_graph_record(graph)
    call hpotrf("L", n, a, n, info)
    call hpotrs("L", n, 1, a, n, b, n, info)
    if (hyla_graph_wait(graph) /= 0) error stop "hyla_graph_wait"
    if (hyla_graph_release(graph, hyla_matrix(n, 1, b, n)) /= 0) error stop "hyla_graph_release"
    if (any(b /= 1)) error stop "hpotrs"
    if (hyla_graph_close(graph) /= 0) error stop "hyla_graph_close"

    call call_without_module()
    if (hyla_blas_info() /= 0) error stop "hyla_blas_info"
    if (hyla_count(hyla_count_offloaded) /= 5) error stop "hyla_count"
    print "(a)", "passed"
end program

subroutine call_without_module()
    implicit none
    external :: hgetrf, hzgemm
    double precision :: a(2, 2)
    complex(kind(1d0)) :: x(1), y(1)
    integer :: ipiv(2), info

    a = reshape([1, 2, 1, 4], [2, 2])
    call hgetrf(2, 2, a, 2, ipiv, info)
    if (info /= 0 .or. ipiv(1) /= 2 .or. a(2, 2) /= -1) error stop "hgetrf"
    x = (0, 2)
    call hzgemm("N", "N", 1, 1, 1, (1d0, 0d0), x, 1, x, 1, (0d0, 0d0), y, 1)
    if (y(1) /= -4) error stop "hzgemm"
end subroutine
