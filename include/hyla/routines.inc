! The routines for one type. hyla.F90 includes this file four times, having defined
!     TYPED(name)     the specific name, such as hcgetrf
!     LETTER          "c"
!     ELEMENT, PART   complex(c_float) and real(c_float)
!     HAS_MIXED       for the double types
!     IS_COMPLEX      for the complex ones

#define BOUND(routine) bind(c, name="hyla_fortran_"//LETTER//routine)

! Being contiguous, an array section arrives packed, as it would at LAPACK. Being asynchronous too,
! a section that would need a copy is refused if the caller's array is asynchronous.
#define ARRAY dimension(..), contiguous, asynchronous, target

#include "signatures.inc"

interface hyla_matrix
    type(hyla_matrix) function TYPED(matrix)(m, n, a, lda) BOUND("matrix")
        import
        integer(c_int), intent(in) :: m, n, lda
        ELEMENT, asynchronous, target :: a(..)
    end function
end interface

#undef HAS_MIXED
#undef IS_COMPLEX
#undef ARRAY
#undef BOUND
#undef TYPED
#undef LETTER
#undef ELEMENT
#undef PART
