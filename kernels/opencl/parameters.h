/* The parameters that the host passes to a kernel. This header is both C and OpenCL C. */
#ifndef KERNELS_OPENCL_PARAMETERS_H
#define KERNELS_OPENCL_PARAMETERS_H

/* In swap, solve and multiply, a work-group has TEAM work-items, one for each row. It processes
   TEAM_COLUMNS columns of C, or in swap, TEAM_WORDS words of each row. */
#define TEAM_COLUMNS 8
#define TEAM_WORDS 16

/* Element (i, j) is at index offset + i * down + j * across of its buffer. Exchanging the two
   strides transposes a matrix, and negating them turns an upper triangle into a lower one. */
struct layout {
    long offset, down, across;
};

struct parameters {
    long rows, cols;
    long low, high; /* the band */
    struct layout a, c;
    long words; /* in an element, of 32 bits each */
    long first;
    long row_list, column_list; /* offsets of the lists in a gather's indices, or -1 */
    long conjugate, hermitian, unit, backward;
};

#ifdef __OPENCL_VERSION__

/* Every kernel begins with these arguments. */
#define ARGUMENTS(Scalar, Element)                                                                 \
    const struct parameters p, const Scalar alpha, const Scalar beta, global const Element *a,     \
        global Element *c

#define TEAMWORK __attribute__((reqd_work_group_size(TEAM, 1, 1)))

#define AT(layout, i, j) ((layout).offset + (i) * (layout).down + (j) * (layout).across)

/* A work-item has a row, and some of the columns. */
#define FOR_MY_ELEMENTS(i, j)                                                                      \
    for (long i = get_global_id(0), j = get_global_id(1); i < p.rows && j < p.cols;                \
         j += get_global_size(1))                                                                  \
        if (p.low <= i - j && i - j <= p.high)

#endif

#endif
