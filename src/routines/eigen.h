/* Declarations shared by the eigensolvers' checks and their host functions. */
#ifndef SRC_ROUTINES_EIGEN_H
#define SRC_ROUTINES_EIGEN_H

#include "dag/algorithms/eigen/spectrum.h"
#include "src/routines/common.h"

/* The operand indices. The operands that a driver lacks are empty. INDEX_LIST is isuppz or
   ifail. */
enum { A, B, W, Z, M, INDEX_LIST };

/* The suffix of the LAPACK driver's name. DRIVER_R and DRIVER_X compute subsets of the spectrum. */
enum driver { DRIVER_PLAIN, DRIVER_D, DRIVER_R, DRIVER_X };

struct eigen_options {
    enum driver driver;
    /* called by the complex routine's name, so it has that routine's workspaces */
    bool has_rwork;
    bool has_vectors;
    int itype; /* 0 for a standard problem */
    struct spectrum requested;
    double abstol;
};
DEFINE_CALL_OPTIONS(eigen_options)

/* Returns the index of the operand that receives the eigenvectors. */
static inline int get_eigenvector_operand(const struct call *x)
{
    return get_eigen_options(x).driver >= DRIVER_R ? Z : A;
}

/* Fills `list` as ifail, with every vector converged, or as isuppz, with support 1 .. n for every
   vector. Does nothing if its buffer is NULL. */
void fill_isuppz_or_ifail(const struct call *x, struct block list);

/* The descriptors' host functions. Each returns the info, or HYLA_ERROR_NO_MEMORY. */
int run_eigen_on_host(const struct call *x);
int run_sygst_on_host(const struct call *x);

#endif
