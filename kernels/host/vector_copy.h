/* BLAS's copy. Its loop is inline, for libhyla_lapack, which has none of the host's kernels. */
#ifndef KERNELS_HOST_VECTOR_COPY_H
#define KERNELS_HOST_VECTOR_COPY_H

#include <stdint.h>
#include <string.h>

/* Element i is copied from x + i x_stride to y + i y_stride. `size` and the strides are in
   bytes. */
struct vector_copy {
    int64_t size, n;
    const char *x;
    int64_t x_stride;
    char *y;
    int64_t y_stride;
};

static inline __attribute__((always_inline)) void copy_fixed_size_elements(struct vector_copy c,
                                                                           size_t size)
{
    for (int64_t i = 0; i < c.n; i++)
        memmove(c.y + i * c.y_stride, c.x + i * c.x_stride, size);
}

static inline void copy_elements(struct vector_copy c)
{
    if (c.size == 4)
        copy_fixed_size_elements(c, 4);
    else if (c.size == 8)
        copy_fixed_size_elements(c, 8);
    else
        copy_fixed_size_elements(c, 16);
}

/* Copies on the thread pool. The vectors must not overlap. */
void host_copy_vector(struct vector_copy c);

#endif
