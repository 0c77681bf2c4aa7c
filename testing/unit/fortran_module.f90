! What the module adds: any way of naming an array, settings, errors, memory and counters.
program fortran_module
    use, intrinsic :: iso_c_binding
    use hyla
    implicit none
    integer, parameter :: dp = kind(1d0)
    real(dp), parameter :: start(3, 3) = reshape([7, 7, 7, 7, 4, 2, 7, 7, 5], [3, 3])
    real(dp), parameter :: factored(3, 3) = reshape([7, 7, 7, 7, 2, 1, 7, 7, 2], [3, 3])
    integer :: info

    call test_arrays()
    call test_mixed()
    call test_strings()
    call test_devices()

contains

    include "check.fi"

    subroutine factor_assumed_size(a, lda)
        integer, intent(in) :: lda
        real(dp), intent(inout) :: a(lda, *)
        call hpotrf("L", 2, a, lda, info)
    end subroutine

    subroutine factor_assumed_shape(a)
        real(dp), intent(inout) :: a(:, :)
        call hpotrf("L", 2, a, 2, info)
    end subroutine

    ! With offloading forced, even these small systems are refined.
    subroutine test_mixed()
        real(dp) :: a(2, 2), x(2)
        complex(dp) :: z(2, 2), y(2)
        integer :: ipiv(2), iter
        a = reshape([4, 2, 2, 5], [2, 2])
        z = a
        info = hyla_set("HYLA_DEVICES", "none") + hyla_set("HYLA_OFFLOAD", "always")
        call hgesv_mixed(2, 1, a, 2, ipiv, [8d0, 12d0], 2, x, 2, iter, info)
        call check(info == 0 .and. iter >= 0 .and. all(abs(x - [1, 2]) < 1d-15), "hgesv_mixed")
        call hposv_mixed("U", 2, 1, z, 2, [(0d0, 8d0), (0d0, 12d0)], 2, y, 2, iter, info)
        call check(info == 0 .and. iter >= 0 .and. all(z == a), "hposv_mixed leaves A")
        call check(all(abs(y - [(0, 1), (0, 2)]) < 1d-15), "hposv_mixed")
        info = hyla_set("HYLA_DEVICES", "") + hyla_set("HYLA_OFFLOAD", "")
    end subroutine

    ! Each call factors the lower right 2 x 2 corner.
    subroutine test_arrays()
        real(dp), target :: a(3, 3)
        real(dp), pointer :: corner(:, :)
        real(dp) :: flat(9), product(2, 2), size_wanted
        a = start
        call hpotrf("Lower", 2, a(2, 2), 3, info)
        call check(info == 0 .and. all(a == factored), "an element")
        a = start
        call hdpotrf("L", 2, a(2:, 2:), 2, info)
        call check(info == 0 .and. all(a == factored), "a section, which is packed")
        a = start
        corner => a(2:, 2:)
        call hpotrf("L", 2, corner, 2, info)
        call check(info == 0 .and. all(a == factored), "a pointer to a section")
        a = start
        call factor_assumed_shape(a(2:, 2:))
        call check(info == 0 .and. all(a == factored), "an assumed-shape array")
        a = start
        call factor_assumed_size(a(2, 2), 3)
        call check(info == 0 .and. all(a == factored), "an assumed-size array")
        flat = reshape(start, [9])
        call hpotrf("L", 2, flat(5:), 3, info)
        call check(info == 0 .and. all(reshape(flat, [3, 3]) == factored), "a vector")

        call hgemm("N", "N", 2, 2, 3, 1.0_dp, a(2:, :), 2, transpose(a), 3, 0.0_dp, product, 2)
        call check(all(product == matmul(a(2:, :), transpose(a(:2, :)))), "an expression")
        call hgeqrf(3, 2, a, 3, flat, size_wanted, -1, info)
        call check(info == 0 .and. size_wanted == 2, "a query into a scalar")
    end subroutine

    subroutine test_strings()
        character(16) :: value, padded = "HYLA_NB"
        character(2) :: short
        call check(hyla_check_environment() == 0, "the environment")
        call check(hyla_set(padded, "128   ") == 0, "blanks are dropped")
        call check(hyla_set("HYLA_NB", "wide") == hyla_error_setting, "a bad value")
        call check(hyla_set("HYLA_TRACE", repeat("x", 5000)) == hyla_error_setting, "a long value")
        info = hyla_get("HYLA_NB", value)
        call check(info == 0 .and. value == "128", "a value is padded")
        info = hyla_get("HYLA_NB", short)
        call check(info == 0 .and. short == "12", "a value is cut")
        info = hyla_set("HYLA_NB", " ") + hyla_get("HYLA_NB", value)
        call check(info == 0 .and. value == "auto", "blank is the default")
        info = hyla_get("HYLA_NOTHING", value)
        call check(info == hyla_error_setting .and. value == "", "a bad name")
        call check(hyla_accepts("HYLA_PANEL") == "auto, cpu or device", "hyla_accepts")
        call check(hyla_accepts("HYLA_NOTHING") == "", "hyla_accepts of a bad name")
        call check(hyla_strerror(-4) == "argument 4 has an illegal value", "hyla_strerror")
        call check(verify(trim(hyla_version()), "0123456789.") == 0, "hyla_version")
    end subroutine

    subroutine test_devices()
        real(dp), target :: a(3, 3)
        real(dp), pointer :: on_device(:, :)
        type(c_ptr) :: memory
        call check(hyla_set("HYLA_DEVICES", "emu") == 0, "choosing emu")
        call check(hyla_start() == 1, "hyla_start")
        memory = hyla_malloc(hyla_memory_device, c_sizeof(a))
        call check(c_associated(memory), "hyla_malloc")
        call c_f_pointer(memory, on_device, [3, 3])
        a = start
        call check(hyla_memcpy(memory, c_loc(a), c_sizeof(a)) == 0, "an upload")
        call hpotrf("L", 2, on_device(2, 2), 3, info)
        call check(hyla_memcpy(c_loc(a), memory, c_sizeof(a)) == 0, "a download")
        call check(info == 0 .and. all(a == factored), "a matrix on the device")
        call check(hyla_count(hyla_count_offloaded) == 1, "the call was offloaded")
        call check(hyla_block_width() > 0, "hyla_block_width")
        call hyla_free(memory)
        call hyla_release()
        call check(hyla_count(hyla_count_device_bytes) == 0, "hyla_release")
    end subroutine

end program
