/* The expensive LAPACK routines that Hyla lacks. They are forwarded unchanged to the program's
   library, and are intercepted so that the report can show their time, and so that their vectors
   are reproducible. */
#include "src/api/standard/forward.h"

/* Each routine, with its argument counts for real and for complex types. */
// clang-format off
#define WITH_VECTORS(ALL, REAL, COMPLEX)                                                           \
    /* nonsymmetric eigenproblems */                                                               \
    ALL(geev, 14, 14)  ALL(geevx, 23, 22) ALL(gees, 15, 15)  ALL(geesx, 20, 18)                    \
    ALL(ggev, 17, 17)  ALL(ggev3, 17, 17) ALL(ggevx, 29, 29) ALL(gges, 21, 21)                     \
    ALL(gges3, 21, 21) ALL(hseqr, 14, 13)                                                          \
    /* singular values */                                                                          \
    ALL(gesvdx, 21, 22) ALL(gesvj, 14, 16) ALL(gejsv, 19, 21) ALL(ggsvd3, 24, 25)                  \
    /* eigenproblems in band and packed storage */                                                 \
    REAL(sbev, 11)     REAL(sbevd, 14)    REAL(sbevx, 22)    REAL(spev, 9)      REAL(spevd, 12)    \
    COMPLEX(hbev, 12)  COMPLEX(hbevd, 16) COMPLEX(hbevx, 23) COMPLEX(hpev, 10)  COMPLEX(hpevd, 14)

#define WITHOUT_VECTORS(ALL, COMPLEX)                                                              \
    ALL(gehrd, 9, 9)   ALL(trsyl, 13, 13)                                                          \
    /* least squares and orthogonal factorizations */                                              \
    ALL(gelsy, 13, 14) ALL(gglse, 13, 13)                                                          \
    ALL(geqp3, 9, 10)  ALL(geqlf, 8, 8)   ALL(gerqf, 8, 8)                                         \
    /* expert drivers, and semidefinite and indefinite systems */                                  \
    ALL(sysvx, 20, 20) COMPLEX(hesvx, 20) ALL(pstrf, 9, 9)                                         \
    /* band systems */                                                                             \
    ALL(gbsv, 10, 10)  ALL(gbtrf, 8, 8)   ALL(pbsv, 9, 9)    ALL(pbtrf, 6, 6)
// clang-format on

#define DEFINE(name, count) FOR_EACH_FORTRAN_SYMBOL(DEFINE_FORWARDER, name, FINDS_VECTORS, count)
#define DEFINE_REAL(name, count) DEFINE(s##name, count) DEFINE(d##name, count)
#define DEFINE_COMPLEX(name, count) DEFINE(c##name, count) DEFINE(z##name, count)
#define DEFINE_ALL(name, count, complex_count)                                                     \
    DEFINE_REAL(name, count) DEFINE_COMPLEX(name, complex_count)

#define FINDS_VECTORS true
WITH_VECTORS(DEFINE_ALL, DEFINE_REAL, DEFINE_COMPLEX)
#undef FINDS_VECTORS
#define FINDS_VECTORS false
WITHOUT_VECTORS(DEFINE_ALL, DEFINE_COMPLEX)
