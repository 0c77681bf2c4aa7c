/* The test descriptor of each routine, shared by hyla-test and hyla-time. */
#ifndef TESTING_ROUTINES_ROUTINE_H
#define TESTING_ROUTINES_ROUTINE_H

#include "testing/routines/problem.h"

#define FAMILY(name) (1U << FAMILY_##name)
#define DEFAULT_FAMILIES                                                                           \
    (FAMILY(RANDOM) | FAMILY(CONDITIONED) | FAMILY(GRADED) | FAMILY(HUGE) | FAMILY(TINY))

struct routine {
    const char *name;
    const char *arguments; /* its axes among --shape to --beta, such as "uplo,n" */
    unsigned families;
    const char *norms;  /* the accepted values of --norm, or NULL for all */
    bool hermitian;     /* LAPACK has this name for complex data only: hemm, ungqr */
    bool orthogonal;    /* LAPACK has this name for real data only: orgqr */
    bool lapack_types;  /* run only in the types for which LAPACK has the name */
    char invalid_trans; /* the value of trans that is invalid for complex data */
    bool lapack_trans;  /* trans = 'C' is invalid for real data */
    bool has_panels;
    bool is_single_pass; /* makes one pass over A, so its tasks run where A resides */
    bool double_only;
    bool is_expert_driver; /* info = n + 1 is a warning, which comes with a solution */
    bool all_jobs;         /* also accepts the jobs 'A' and 'O' */
    bool any_cond;         /* accepts a matrix that is singular to working precision */

    void (*prepare)(struct problem *p);
    double (*count_flops)(const struct problem *p); /* for real data; LAPACK Working Note 41 */
    int (*call_hyla)(const struct problem *p);
    int (*call_openblas)(const struct problem *p);
    double (*compute_residual)(struct problem *p);
};

extern const struct routine GEMM, SYMM, HEMM, SYRK, HERK, SYR2K, HER2K, TRMM, TRSM, TRTRI, TRTRS,
    GETRF, GETRS, GESV, GETRI, POTRF, POTRS, POSV, POTRI, CHAIN, GEQRF, ORGQR, UNGQR, ORMQR, UNMQR,
    GELS, GESV_MIXED, POSV_MIXED, GECON, POCON, TRCON, LANGE, LANSY, LANHE, SYEV, HEEV, SYEVD,
    HEEVD, SYEVR, HEEVR, SYEVX, HEEVX, SYGV, HEGV, SYGVD, HEGVD, SYGVX, HEGVX, SYGST, HEGST, GELQF,
    ORGLQ, UNGLQ, ORMLQ, UNMLQ, GESDD, GESVD, GELSD, GELSS, SYTRF, HETRF, SYTRS, HETRS, SYSV, HESV,
    SYTRI, HETRI, SYCON, HECON, GEQRT, GEMQRT, GESVX, POSVX;

/* Ends with NULL. */
extern const struct routine *const ROUTINES[];

/* Returns the routine called `name`. Exits with a usage error if there is none. */
const struct routine *find_routine_by_name(const char *name);

/* Returns the index of `routine` in ROUTINES. */
int get_routine_index(const struct routine *routine);

/* Returns whether `axis` applies to `routine`. */
bool routine_has_axis(const struct routine *routine, enum axis axis);

/* Calls the function for the problem's type. */
#define BY_TYPE(p, s, d, c, z, ...)                                                                \
    ((p)->type == 'd'   ? d(__VA_ARGS__)                                                           \
     : (p)->type == 's' ? s(__VA_ARGS__)                                                           \
     : (p)->type == 'z' ? z(__VA_ARGS__)                                                           \
                        : c(__VA_ARGS__))
#define HYLA(p, name, ...) BY_TYPE(p, hs##name, hd##name, hc##name, hz##name, __VA_ARGS__)
#define BLAS(p, real, complex, ...)                                                                \
    BY_TYPE(p, s##real##_, d##real##_, c##complex##_, z##complex##_, __VA_ARGS__)
#define LAPACK2(p, real, complex, ...)                                                             \
    BY_TYPE(p, LAPACKE_s##real##_work, LAPACKE_d##real##_work, LAPACKE_c##complex##_work,          \
            LAPACKE_z##complex##_work, LAPACK_COL_MAJOR, __VA_ARGS__)
#define LAPACK(p, name, ...) LAPACK2(p, name, name, __VA_ARGS__)
/* These LAPACKE functions allocate their own workspace. */
#define LAPACKE2(p, real, complex, ...)                                                            \
    BY_TYPE(p, LAPACKE_s##real, LAPACKE_d##real, LAPACKE_c##complex, LAPACKE_z##complex,           \
            LAPACK_COL_MAJOR, __VA_ARGS__)
#define LAPACKE(p, name, ...) LAPACKE2(p, name, name, __VA_ARGS__)

/* Arguments, as Hyla, LAPACKE and Fortran take them. */
#define MATRIX(operand) (operand).data, (operand).ld
#define LAPACK_MATRIX(operand) (operand).data, (int)(operand).ld
#define FORTRAN_MATRIX(operand) (operand).data, FORTRAN_SIZE((operand).ld)
#define FORTRAN_SIZE(size) (&(int){(int)(size)})
#define FORTRAN_CHAR(letter) (&(char){letter})
#define FORTRAN_SCALAR(scalar) ((void *)&(scalar))

#endif
