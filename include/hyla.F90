! Hyla for Fortran 2018. The routines take the arguments of their BLAS and LAPACK namesakes; the
! rest is as in <hyla.h>. There are only interfaces and constants here, and no object to link.
module hyla
    use, intrinsic :: iso_c_binding, only: c_char, c_double, c_float, c_int, c_int64_t, c_ptr, &
                                           c_size_t, c_funptr
    implicit none
    private :: c_char, c_double, c_float, c_int, c_int64_t, c_ptr, c_size_t, c_funptr

    enum, bind(c)
        enumerator :: hyla_error_no_memory = -1001, hyla_error_device_lost = -1002
        enumerator :: hyla_error_no_device = -1003, hyla_error_no_host_blas = -1004
        enumerator :: hyla_error_setting = -1005, hyla_error_runtime = -1006
        enumerator :: hyla_error_skipped = -1007, hyla_error_pending = -1008
        enumerator :: hyla_error_busy = -1009, hyla_error_too_large = -1010
        enumerator :: hyla_error_internal = -1011
    end enum

    enum, bind(c)
        enumerator :: hyla_memory_host, hyla_memory_pinned, hyla_memory_device
    end enum

    enum, bind(c)
        enumerator :: hyla_count_calls, hyla_count_offloaded, hyla_count_device_tasks
        enumerator :: hyla_count_cpu_panels, hyla_count_uploaded_bytes, hyla_count_downloaded_bytes
        enumerator :: hyla_count_recoveries, hyla_count_device_bytes, hyla_count_pinned_bytes
        enumerator :: hyla_count_peak_device_bytes, hyla_count_emulated
        enumerator :: hyla_count_messages, hyla_count_received_bytes
    end enum

    enum, bind(c)
        enumerator :: hyla_read = 1, hyla_write = 2, hyla_on_caller = 4
    end enum

    ! hyla_matrix(m, n, a, lda) makes one. It never copies `a`, so lda is that of the whole array.
    type, bind(c) :: hyla_matrix
        character(c_char) :: type
        integer(c_int64_t) :: m, n
        type(c_ptr) :: a
        integer(c_int64_t) :: lda
    end type

    abstract interface
        integer(c_int) function hyla_task(m, n, a, lda, context) bind(c)
            import
            integer(c_int64_t), value :: m, n, lda
            type(c_ptr), value :: a, context
        end function
    end interface

    ! Errors and settings. Strings are padded with blanks.
    interface
        ! The info of this thread's last BLAS routine or norm, which has no argument for it.
        integer(c_int) function hyla_blas_info()
            import
        end function

        character(128) function hyla_strerror(info)
            import
            integer(c_int), intent(in) :: info
        end function

        character(32) function hyla_version()
        end function

        ! A blank value restores the default.
        integer(c_int) function hyla_set(name, value)
            import
            character(*), intent(in) :: name, value
        end function

        integer(c_int) function hyla_get(name, value)
            import
            character(*), intent(in) :: name
            character(*), intent(out) :: value
        end function

        character(128) function hyla_accepts(name)
            character(*), intent(in) :: name
        end function

        integer(c_int) function hyla_check_environment() bind(c)
            import
        end function
    end interface

    ! Devices, memory and counters.
    interface
        integer(c_int) function hyla_start() bind(c)
            import
        end function

        subroutine hyla_release() bind(c)
        end subroutine

        integer(c_int64_t) function hyla_block_width() bind(c)
            import
        end function

        type(c_ptr) function hyla_malloc(kind, bytes) bind(c)
            import
            integer(c_int), value :: kind
            integer(c_size_t), value :: bytes
        end function

        subroutine hyla_free(memory) bind(c)
            import
            type(c_ptr), value :: memory
        end subroutine

        integer(c_int) function hyla_memcpy(to, from, bytes) bind(c)
            import
            type(c_ptr), value :: to, from
            integer(c_size_t), value :: bytes
        end function

        integer(c_int64_t) function hyla_count(counter) bind(c)
            import
            integer(c_int), value :: counter
        end function
    end interface

    ! Graphs. A graph uses its arrays after the calls that name them have returned, so declare them
    ! `asynchronous, target`, and pass no expressions.
    interface
        type(c_ptr) function hyla_graph_open() bind(c)
            import
        end function

        type(c_ptr) function hyla_graph_open_on(stream) bind(c)
            import
            type(c_ptr), value :: stream
        end function

        type(c_ptr) function hyla_graph_record(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        integer(c_int) function hyla_graph_task(graph, task, context, matrix, flags) bind(c)
            import
            type(c_ptr), value :: graph, context
            procedure(hyla_task) :: task
            type(hyla_matrix), value :: matrix
            integer(c_int), value :: flags
        end function

        integer(c_int64_t) function hyla_graph_steps(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        integer(c_int) function hyla_graph_wait(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function

        integer(c_int) function hyla_graph_fetch(graph, matrix) bind(c)
            import
            type(c_ptr), value :: graph
            type(hyla_matrix), value :: matrix
        end function

        integer(c_int) function hyla_graph_release(graph, matrix) bind(c)
            import
            type(c_ptr), value :: graph
            type(hyla_matrix), value :: matrix
        end function

        integer(c_int) function hyla_graph_discard(graph, matrix) bind(c)
            import
            type(c_ptr), value :: graph
            type(hyla_matrix), value :: matrix
        end function

        integer(c_int) function hyla_graph_close(graph) bind(c)
            import
            type(c_ptr), value :: graph
        end function
    end interface

    ! Steps count from 0, in integers of either width.
    interface hyla_graph_info
        integer(c_int) function hyla_graph_info_64(graph, step) bind(c, name="hyla_graph_info")
            import
            type(c_ptr), value :: graph
            integer(c_int64_t), value :: step
        end function

        integer(c_int) function hyla_fortran_graph_info(graph, step) bind(c)
            import
            type(c_ptr), value :: graph
            integer(c_int), value :: step
        end function
    end interface

    interface hyla_matrix
        type(hyla_matrix) function himatrix(m, n, a, lda) bind(c, name="hyla_fortran_imatrix")
            import
            integer(c_int), intent(in) :: m, n, lda
            integer(c_int), asynchronous, target :: a(..)
        end function
    end interface

! Joins two words: Fortran's preprocessors do not all have C's operator for that.
#define PREFIX(letters) letters

#define TYPED(name) PREFIX(hs)name
#define LETTER "s"
#define ELEMENT real(c_float)
#define PART real(c_float)
#include "hyla/routines.inc"

#define TYPED(name) PREFIX(hd)name
#define LETTER "d"
#define ELEMENT real(c_double)
#define PART real(c_double)
#define HAS_MIXED
#include "hyla/routines.inc"

#define TYPED(name) PREFIX(hc)name
#define LETTER "c"
#define ELEMENT complex(c_float)
#define IS_COMPLEX
#define PART real(c_float)
#include "hyla/routines.inc"

#define TYPED(name) PREFIX(hz)name
#define LETTER "z"
#define ELEMENT complex(c_double)
#define IS_COMPLEX
#define PART real(c_double)
#define HAS_MIXED
#include "hyla/routines.inc"

end module
