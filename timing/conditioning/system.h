/* Linear systems with a known solution, generated and checked in device memory. */
#ifndef TIMING_CONDITIONING_SYSTEM_H
#define TIMING_CONDITIONING_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

#define SPECTRUM_NAMES "random,geometric,arithmetic"

/* Except for SPECTRUM_RANDOM, the singular values decrease from 1 to 1/cond. */
enum spectrum { SPECTRUM_RANDOM, SPECTRUM_GEOMETRIC, SPECTRUM_ARITHMETIC };

struct system {
    int64_t n;
    double *A, *b, *solution;
    double *copy, *x; /* for a solver to overwrite */
    int *ipiv;
    double *U, *V;  /* random orthogonal matrices, made when first needed */
    double *buffer; /* pinned host memory for a block of columns */
    double norm;    /* the infinity norm of A */
};

struct errors {
    double backward; /* |b - A x| / (|A| |x|), in the infinity norm */
    double forward;  /* |x - solution| / |solution| */
};

/* Allocates a system of order n, which system_free frees. Every function here exits on failure. */
struct system system_create(int64_t n);
void system_free(struct system *s);

/* Generates A and `solution`, and sets b = A * solution. If `definite`, A is symmetric positive
   definite; for SPECTRUM_RANDOM, n is then added to its diagonal. */
void system_generate(struct system *s, bool definite, enum spectrum spectrum, double cond);

/* Copies A to `copy`, and b to x. */
void system_restore(const struct system *s);

/* Returns the errors of the computed solution s->x. */
struct errors system_check(const struct system *s);

#endif
