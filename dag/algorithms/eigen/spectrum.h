/* The selection of a subset of the eigenvalues, by value or by index. */
#ifndef DAG_ALGORITHMS_EIGEN_SPECTRUM_H
#define DAG_ALGORITHMS_EIGEN_SPECTRUM_H

#include "kernels/block.h"

struct spectrum {
    char range; /* 'A' for all, 'V' for values in (vl, vu], or 'I' for indices il .. iu */
    double vl, vu;
    int64_t il, iu; /* 1-based */
};

struct eigenvalue_selection {
    int64_t first, count;
};

/* Returns the 0-based range of the `requested` eigenvalues in `values`, a real column in ascending
   order. For range 'I', `values` is not read. */
struct eigenvalue_selection select_eigenvalues(const struct spectrum *requested,
                                               struct block values);

#endif
