/* Test matrices for the eigensolvers, the SVD and the indefinite solvers. */
#ifndef TESTING_ROUTINES_SPECTRA_H
#define TESTING_ROUTINES_SPECTRA_H

#include "testing/routines/inputs.h"

#define HERMITIAN_FAMILIES (DEFAULT_FAMILIES | FAMILY(CLUSTERED) | FAMILY(GLUED) | FAMILY(LOW_RANK))

/* Generates a Hermitian A from the problem's family. */
void add_hermitian_matrix(struct problem *p);

/* Generates an m x n A. For the clustered, glued and low-rank families it is the leading block of a
   Hermitian matrix. */
void add_rectangular_matrix(struct problem *p);

/* Generates A and its pivots as sytrf or hetrf returns them, and saves the unfactored A in
   p->original. Defined in indefinite.c. */
void add_indefinite_factors(struct problem *p);

/* Generates a positive definite B, with a norm of about 1 and a small condition number. */
void add_definite_b(struct problem *p);

#endif
