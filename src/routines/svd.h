/* Declarations shared by the SVD routines' checks and their host functions. */
#ifndef SRC_ROUTINES_SVD_H
#define SRC_ROUTINES_SVD_H

#include "src/routines/common.h"

struct svd_options {
    char jobu, jobvt; /* with gesvd's values */
    double rcond;     /* of gelsd and gelss */
};
DEFINE_CALL_OPTIONS(svd_options)

/* With vectors and above this order, the library's gesdd uses divide and conquer. */
enum { MAX_QR_ITERATION_ORDER = 25 };

/* The operand indices of gesdd and gesvd, and those of gelsd and gelss. */
enum { A, S, U, VT };
enum { B = A + 1, VALUES, RANK };

static inline int64_t get_min_dimension(const struct call *x)
{
    return min64(x->blocks[A].rows, x->blocks[A].cols);
}

/* Returns the number of vectors that `job` requests on a side whose vectors have `length`
   elements. */
static inline int64_t count_singular_vectors(const struct call *x, char job, int64_t length)
{
    return job == 'N' ? 0 : job == 'A' ? length : get_min_dimension(x);
}

/* The descriptors' host functions. Each returns the info, or HYLA_ERROR_NO_MEMORY. */
int run_gesdd_on_host(const struct call *x);
int run_gesvd_on_host(const struct call *x);
int run_gelsd_on_host(const struct call *x); /* also of gelss */

#endif
