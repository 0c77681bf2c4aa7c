/* Generation of test matrices. A matrix_spec gives the same matrix on any number of cores. */
#ifndef TESTING_COMMON_GENERATE_H
#define TESTING_COMMON_GENERATE_H

#include "testing/common/matrix.h"

#define FAMILY_NAMES                                                                               \
    "random,conditioned,dependent,graded,singular,huge,tiny,growth,nan,clustered,glued,low-rank"

enum family {
    FAMILY_RANDOM,      /* uniform between -1 and 1 */
    FAMILY_CONDITIONED, /* singular values falling geometrically from 1 to 1/cond; costs O(n^3) */
    FAMILY_DEPENDENT,   /* adjacent columns that differ by about 1/cond */
    FAMILY_GRADED,      /* rows and columns scaled, so that the elements span cond */
    FAMILY_SINGULAR,    /* random, with a pivot that is exactly zero */
    FAMILY_HUGE,        /* near overflow */
    FAMILY_TINY,        /* near underflow */
    FAMILY_GROWTH,      /* Wilkinson's, on which partial pivoting doubles a column at each step */
    FAMILY_NAN,         /* random, with one NaN, which the routine's prepare function inserts */
    /* These families are generated in testing/routines/spectra.c. */
    FAMILY_CLUSTERED, /* three clusters of eigenvalues, each 1/cond wide */
    FAMILY_GLUED,     /* Wilkinson's tridiagonal matrices of order 21, joined by 1/cond */
    FAMILY_LOW_RANK
};

/* For every structure but STRUCTURE_GENERAL, only the triangle `uplo` is meaningful. */
enum structure {
    STRUCTURE_GENERAL,
    STRUCTURE_DEFINITE,
    STRUCTURE_TRIANGULAR,
    STRUCTURE_UNIT_TRIANGULAR
};

struct matrix_spec {
    enum family family;
    enum structure structure;
    char uplo;
    double cond;
    double scale; /* multiplies every element */
    uint64_t stream;
};

/* Returns the scale of a family's elements: LAPACK's SMALL for FAMILY_TINY, LARGE for FAMILY_HUGE,
   and otherwise 1. */
double get_family_scale(enum family family, char type);

/* Fills A as `spec` describes. FAMILY_CONDITIONED allocates scratch matrices. */
void generate_matrix(struct matrix A, struct matrix_spec spec);

#endif
