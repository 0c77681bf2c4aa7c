/* The expensive routines of ScaLAPACK and the PBLAS that Hyla lacks. They are forwarded unchanged
   to the program's library, and are intercepted only so that the report can show their time. */
#include "src/api/standard/forward.h"

/* Even the eigensolvers may offload their inner calls of p?gemm, since that is why programs load
   Hyla. */
#define DEFINE(name, count) DEFINE_FORWARDER(name##_, false, name, false, count)
#define DEFINE_REAL(name, count) DEFINE(ps##name, count) DEFINE(pd##name, count)
#define DEFINE_COMPLEX(name, count) DEFINE(pc##name, count) DEFINE(pz##name, count)
#define DEFINE_ALL(name, count) DEFINE_REAL(name, count) DEFINE_COMPLEX(name, count)

/* Each routine, with its number of arguments. */
// clang-format off
/* symmetric and Hermitian eigenproblems */
DEFINE_REAL(syev, 15)   DEFINE_COMPLEX(heev, 17)
DEFINE_REAL(syevd, 17)  DEFINE_COMPLEX(heevd, 19)
DEFINE_REAL(syevr, 24)  DEFINE_COMPLEX(heevr, 26)
DEFINE_REAL(syevx, 29)  DEFINE_COMPLEX(heevx, 31)
DEFINE_REAL(sygvx, 34)  DEFINE_COMPLEX(hegvx, 36)
DEFINE_REAL(sygst, 13)  DEFINE_COMPLEX(hegst, 13)
DEFINE_REAL(syngst, 15) DEFINE_COMPLEX(hengst, 15)
DEFINE_REAL(sytrd, 12)  DEFINE_COMPLEX(hetrd, 12)
/* singular values, least squares and orthogonal factors */
DEFINE_REAL(gesvd, 20)  DEFINE_COMPLEX(gesvd, 21)
DEFINE_REAL(orgqr, 11)  DEFINE_COMPLEX(ungqr, 11)
DEFINE_REAL(ormqr, 17)  DEFINE_COMPLEX(unmqr, 17)
DEFINE_ALL(gels, 15)
/* inverses */
DEFINE_ALL(getri, 11)   DEFINE_ALL(potri, 7)      DEFINE_ALL(trtri, 8)
/* level 3 PBLAS */
DEFINE_ALL(symm, 18)    DEFINE_COMPLEX(hemm, 18)
DEFINE_ALL(syrk, 14)    DEFINE_COMPLEX(herk, 14)
DEFINE_ALL(syr2k, 18)   DEFINE_COMPLEX(her2k, 18)
DEFINE_ALL(trmm, 15)
    // clang-format on
