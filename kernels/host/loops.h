/* Single-threaded vector loops. OpenBLAS cannot provide them, because its thread count is one
   setting for the entire process. */
#ifndef KERNELS_HOST_LOOPS_H
#define KERNELS_HOST_LOOPS_H

#include "kernels/block.h"

enum { SMALL_ORDER = 64, CACHE_LINE = 64 };

/* The blocks x and y are columns of one length, and may be empty. */
struct loops {
    /* x = alpha x */
    void (*scale)(struct scalar alpha, struct block x);
    /* y = y - A x */
    void (*subtract)(struct block A, const void *x, struct block y);
    /* B = L^-1 B, for a small unit lower triangle */
    void (*substitute)(struct block L, struct block B);
    /* x^H y */
    struct scalar (*dot)(struct block x, struct block y);
    /* If the largest |re| + |im| in x exceeds *size, stores it in *size and returns its first
       index. Otherwise returns -1. */
    int64_t (*search)(struct block x, double *size);
    /* C = C - op(A) B, where op is 'N' or 'C'. `scratch` is aligned to 64 bytes. */
    void (*multiply)(char op, struct block A, struct block B, struct block C, void *scratch);

    /* A copy that writes whole cache lines without reading them first, which saves a third of the
       traffic. Other threads may see it only after end_streaming. */
    void (*stream)(char *to, const char *from, size_t bytes);

    /* For an A of up to SMALL_ORDER rows. With `hermitian`, A is the lower triangle of a Hermitian
       matrix with a real diagonal. */
    /* y = A^H x */
    void (*project)(bool hermitian, struct block A, const void *x, void *y);
    /* A = A - x y^H, and with `hermitian` also - y x^H */
    void (*update)(bool hermitian, const void *x, const void *y, struct block A);
};

/* Returns the static table of loops for `type` and the current vector width. */
const struct loops *get_vector_loops(enum type type);

/* Makes this thread's `stream` copies visible to other threads. */
void end_streaming(void);

/* Returns the scratch size for products in which B has at most `depth` rows; a multiple of 64. */
int64_t get_multiply_scratch_bytes(enum type type, int64_t depth);

/* Returns this CPU's maximum vector width in bytes: 16, 32 or 64. host_load selects that width with
   set_vector_bytes; tests may then select a smaller one. */
int get_max_vector_bytes(void);
void set_vector_bytes(int bytes);

#endif
