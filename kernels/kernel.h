/* The operations that back ends provide, and their contracts. kernels/ops has their descriptors.

   Results equal those of Reference BLAS and LAPACK up to rounding, also with NaN, subnormal and
   huge entries. A kernel accesses only the elements that its contract names: the rest of a block
   may be uninitialized, or in use by another task. Blocks are never empty, and may have any
   alignment that is valid for their elements' real part. Option characters are upper case. */
#ifndef KERNELS_KERNEL_H
#define KERNELS_KERNEL_H

#include "kernels/block.h"

enum kernel {
    /* c = a within `band`, for any type. The host operand is an address, usually in pinned
       memory. */
    KERNEL_UPLOAD,
    KERNEL_DOWNLOAD,
    KERNEL_COPY, /* a is on this device or on an accessible peer */

    KERNEL_ADJOINT, /* c = a^H, or with transa = 'T' a^T */
    KERNEL_SET,     /* within `band`: c(i,j) = alpha, but c(i,i) = beta */
    /* Within `band`: c = alpha c; c is not read if alpha = 0. With `hermitian`, the imaginary part
       of the diagonal is set to zero. */
    KERNEL_SCALE,
    /* For i = 0 .. a.rows - 1, or the reverse with `backward`: exchanges rows (side 'L') or columns
       ('R') i and a(i) - 1 - first of c. The list may be of any length, and a(i) - 1 - first may be
       any row of c. */
    KERNEL_SWAP,

    /* BLAS. The output is always c, which is not read if beta = 0. */
    KERNEL_GEMM,  /* transa, transb, alpha, beta */
    KERNEL_TRSM,  /* side, uplo, transa, diag, alpha; correct even if 1 / a(i,i) overflows */
    KERNEL_TRMM,  /* side, uplo, transa, diag, alpha */
    KERNEL_SYRK,  /* uplo, transa, alpha, beta; herk with `hermitian` */
    KERNEL_SYR2K, /* uplo, transa, alpha, beta; her2k with `hermitian` */
    KERNEL_SYMM,  /* side, uplo, alpha, beta; hemm with `hermitian` */

    /* For each row i of op(a), restricted to `band`: c(i) = the norm of the concatenation of c(i)
       and that row. `norm` is 'M' for the largest modulus, '1' for the sum of the moduli, or 'F'
       for the 2-norm, which overflows or underflows only if its value does. A sum weights column k
       by b(k), if b has a buffer. With `hermitian` the imaginary parts of a are ignored; any other
       NaN propagates to the result. The arithmetic is in double precision, and c is of either real
       type. */
    KERNEL_NORMS,
    /* Within `band`: c(i,j) = b(i,0) a(i,j) b(first + j,1), from double to single precision. */
    KERNEL_LAG2S,

    /* Panels, in place on c, which has no more columns than rows. */
    KERNEL_GETRF, /* b = first + the 1-based pivots; result->info as getrf, without `first` */
    KERNEL_POTRF, /* uplo; c is square; result->info as potrf, which stops at a NaN too */
    KERNEL_GEQRF, /* b = tau */

    /* On entry the strict upper triangle of c is that of V^H V, and a = tau, which may hold zeros.
       On exit c is larft's T (forward, columnwise), with zeros below the diagonal. */
    KERNEL_LARFT,
    KERNEL_TRTRI, /* uplo, diag; in place on c, which is not singular */
    KERNEL_LAUUM, /* uplo; in place on c */

    KERNEL_FIND_ZERO, /* result->info = the 1-based index of a's first zero diagonal entry */
    /* c = a, but c(i) = i + 1 where a(i) is outside 1 .. a.rows, in which case result->info = 1. */
    KERNEL_CHECK_PIVOTS,

    /* c(i,j) = a(row i, column j). The column b lists the 0-based row indices and then the column
       indices, or with side 'R' the column indices first. If b ends after the first list, the
       second list is 0, 1, ... */
    KERNEL_GATHER,
    KERNEL_SCATTER, /* c(row i, column j) = a(i,j), for such lists without duplicates */
    KERNEL_ADD,     /* c = c + a */

    /* The first `first` sweeps of bulge chasing. c has 2 w rows, for a bandwidth w of up to 64, and
       c(i - j, j) is element (i,j) of a Hermitian matrix with a real diagonal: zero for i - j > w,
       except for the bulges of earlier sweeps. On exit c holds a similar matrix that is real and
       tridiagonal in the first `first` columns, whose other rows are scratch. b, if it has a
       buffer, receives the reflectors in the layout of kernels/host/chase.h. */
    KERNEL_SB2ST,
    /* As KERNEL_SB2ST, for a lower band that becomes lower bidiagonal, Q^H c P. c has 3 w rows, and
       element (i,j) is c(w + i - j, j). b receives the reflectors of Q, and then those of P. */
    KERNEL_GB2BD,
    KERNEL_APPLY_Q2, /* c = Q c, where a has the reflectors of Q for a bandwidth of 64 */

    /* Divide and conquer, with the tree of kernels/secular/tree.h. c = the tree of the matrix whose
       diagonal and subdiagonal are the real parts of a's two rows. Its first column has the
       eigenvalues in ascending order, or NaN if the matrix is not finite. */
    KERNEL_STEDC,
    /* As KERNEL_STEDC, for the upper bidiagonal matrix with the diagonals in a. c has one more row,
       and the singular values are in descending order. */
    KERNEL_BDSDC,
    /* c = the leading rows of a tree node's vectors, starting at vector `first`. The node has up to
       MAX_TREE_LEAF_SIZE rows, and a holds those rows of the fields of its level and of all lower
       levels. */
    KERNEL_LEAF_VECTORS,
    /* c = the block of a merge matrix U with row fields a and pair fields b */
    KERNEL_MERGE_VECTORS,

    /* A Bunch-Kaufman panel, as kernels/bunch_kaufman.h describes it; uplo, hermitian. c is the
       entire trailing matrix, a receives the pivots, and b the factors of the deferred update. */
    KERNEL_LASYF,
    KERNEL_COUNT
};

/* The offsets of the row list and the column list in the index operand of a gather or a scatter; -1
   for an omitted list. */
struct index_lists {
    int64_t rows, cols;
};

static inline struct index_lists get_index_lists(char side, struct block indices,
                                                 struct block packed)
{
    const int64_t length = side == 'L' ? packed.rows : packed.cols;
    const int64_t second = indices.rows > length ? length : -1;
    const struct index_lists lists = {side == 'L' ? 0 : second, side == 'L' ? second : 0};
    return lists;
}

/* The arithmetic that a kernel may use instead of its type's native arithmetic. A back end may
   ignore this option. */
enum arithmetic {
    ARITHMETIC_NATIVE,
    /* Each fp32 value as the sum of two fp16 values, for a factorization that is iteratively
       refined. An entry of a product's operand may have a relative error of 2^-22 or an absolute
       error of 2^-30, and an entry of 65520 or more may become NaN. */
    ARITHMETIC_SPLIT,
    ARITHMETIC_INTEGER,       /* fp64 by integer residues, with no greater error */
    ARITHMETIC_ALWAYS_INTEGER /* ARITHMETIC_INTEGER even where it is slower */
};

/* A kernel's output to the host. It is in pinned memory, is zero when the kernel is enqueued, and
   is read after a later event has fired. */
struct kernel_result {
    int64_t info;
    int64_t emulated_count; /* the number of products computed with ARITHMETIC_INTEGER */
};

struct arguments {
    char side, uplo, transa, transb, diag, norm;
    bool hermitian; /* for real types it changes nothing, and 'C' means 'T' */
    bool backward;
    bool from_peer; /* for KERNEL_COPY: a is on another device */
    bool imported;  /* and a belongs to another process */
    struct scalar alpha, beta;
    struct block a, b, c;
    struct band band;
    int64_t first;
    struct block work; /* a column with the length that get_workspace_size returns */
    enum arithmetic arithmetic;
    /* For non-native arithmetic: a column of doubles, aligned to 1 KiB, that only this queue uses.
       It may be of any size, or empty. */
    struct block scratch;
    struct kernel_result *result;
};

enum status {
    STATUS_OK,
    STATUS_PENDING,   /* an event has not fired yet */
    STATUS_NO_MEMORY, /* rejected; the device remains usable */
    STATUS_FAILED     /* the device is no longer usable */
};

/* Returns the operand whose size determines the workspace: a if the call has one, otherwise c. */
static inline struct block get_panel_operand(const struct arguments *args)
{
    return args->a.rows > 0 ? args->a : args->c;
}

struct kernel_descriptor;
struct queue;

/* Enqueues the operation and returns without waiting for the device. The host's kernels ignore
   `queue` and are synchronous. With integer arithmetic, GEMM and SYRK may first wait for the
   queue's earlier work and for one pass over their operands. */
typedef enum status kernel_function(struct queue *queue, enum kernel kernel,
                                    const struct arguments *arguments);

struct kernel_table {
    /* A back end must provide the three copy kernels. Kernels with a NULL entry run on the host. */
    kernel_function *run[KERNEL_COUNT];
    /* Returns the number of elements of `work` that a kernel with a workspace needs if
       get_panel_operand is rows x cols: at most about three panels and a few cols x cols blocks.
       The result does not decrease with `rows` or `cols`. NULL means that no kernel needs a
       workspace. */
    int64_t (*get_workspace_size)(enum kernel kernel, enum type type, int64_t rows, int64_t cols);
    /* get_kernel_descriptor, in the host's table only. */
    const struct kernel_descriptor *(*get_descriptor)(enum kernel kernel);
};

#endif
