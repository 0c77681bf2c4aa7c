/* The operations, with the contracts of kernels/kernel.h. Each enqueues its work, or sets
   queue->failed.

   Only GEMM comes from CLBlast. The other operations are recursions of GEMMs with small custom leaf
   kernels, because each CLBlast routine is a program that takes seconds to compile, and its trsm
   inverts blocks. */
#ifndef KERNELS_OPENCL_OPERATIONS_H
#define KERNELS_OPENCL_OPERATIONS_H

#include "kernels/opencl/opencl.h"
#include "kernels/opencl/parameters.h"

#define ZERO ((struct scalar){0, 0})
#define ONE ((struct scalar){1, 0})
#define MINUS_ONE ((struct scalar){-1, 0})

static inline struct band make_triangle_band(char uplo, char diag)
{
    const int64_t skip = diag == 'U';
    return uplo == 'L' ? (struct band){skip, UNBOUNDED} : (struct band){-UNBOUNDED, -skip};
}

/* Returns the rows (side 'L') or columns ('R') first .. end - 1 of A. */
static inline struct block slice_block(char side, struct block A, int64_t first, int64_t end)
{
    return side == 'L' ? get_sub_block(A, first, 0, end - first, A.cols)
                       : get_sub_block(A, 0, first, A.rows, end - first);
}

/* Returns a multiple of `unit` near n / 2. `unit` must be less than n. */
static inline int64_t get_split_point(int64_t n, int64_t unit)
{
    return ceil_div(n, unit) / 2 * unit;
}

/* A triangle, split after n1 rows and columns. */
struct halves {
    int64_t n1;
    struct block first, second, off_diagonal;
};

static inline struct halves split_triangle(struct block A, char uplo, int64_t leaf)
{
    const int64_t n1 = get_split_point(A.rows, leaf), n2 = A.rows - n1;
    return (struct halves){n1, get_sub_block(A, 0, 0, n1, n1), get_sub_block(A, n1, n1, n2, n2),
                           uplo == 'L' ? get_sub_block(A, n1, 0, n2, n1)
                                       : get_sub_block(A, 0, n1, n1, n2)};
}

/* Returns a block with the type and shape of A in the queue's scratch buffer. */
static inline struct block get_scratch_block(const struct queue *queue, struct block A)
{
    return make_block(A.type, queue->scratch, A.rows, A.cols, A.rows);
}

/* launch.c */

enum { ELEMENTWISE_GROUP_SIZE = 64 /* work-items */ };

union element {
    cl_int integer;
    cl_float s;
    cl_double d;
    cl_float2 c;
    cl_double2 z;
};

union element make_element(enum type type, struct scalar value);

struct launch {
    enum type type;
    struct parameters p;
    struct scalar alpha, beta;
    void *a, *c;
    void *indices; /* of a gather */
    int64_t items[2];
    int64_t work_group_count; /* if nonzero, replaces `items` */
};

static inline struct layout make_layout(struct block A, bool transposed)
{
    return transposed ? (struct layout){A.offset, A.ld, 1} : (struct layout){A.offset, 1, A.ld};
}

/* Returns the launch arguments for a kernel that visits each element of C within `band`. */
struct launch make_elementwise_launch(struct band band, struct block A, struct block C);
/* Enqueues the kernel `entry`, compiling its program at first use. Does nothing on a failed
   queue. */
void launch_kernel(struct queue *queue, enum entry entry, struct launch x);

/* transfer.c */

/* Copies the elements within `band` from `host` to `device` if `upload`, and otherwise back. */
void transfer_band(struct queue *queue, bool upload, struct band band, struct block host,
                   struct block device);

/* elementwise.c */

void copy_band(struct queue *queue, struct band band, struct block A, struct block C);
void set_band(struct queue *queue, struct band band, struct scalar alpha, struct scalar beta,
              struct block C);
/* C = op(A) + beta C within the band. With `hermitian` both diagonals are taken to be real. */
void add_band(struct queue *queue, struct band band, bool hermitian, char trans, struct block A,
              struct scalar beta, struct block C);
void scale_band(struct queue *queue, struct band band, bool hermitian, struct scalar alpha,
                struct block C);
void apply_swaps(struct queue *queue, char side, bool backward, struct block pivots, int64_t first,
                 struct block C);
void gather_or_scatter(struct queue *queue, char side, bool scatters, struct block A,
                       struct block indices, struct block C);
/* KERNEL_FIND_ZERO. The host address `index` receives the result asynchronously. */
void find_zero(struct queue *queue, struct block A, int64_t *index);

/* gemm.c */

/* Returns the bytes that CLBlast needs for its padded copies of the operands. */
size_t get_gemm_workspace_bytes(struct queue *queue, char transa, char transb, struct block A,
                                struct block B, struct block C);
/* Replaces CLBlast's parameters for the device, if it would give wrong products with them. */
void override_faulty_tuning(struct queue *queue, enum type type);
void gemm(struct queue *queue, char transa, char transb, struct scalar alpha, struct block A,
          struct block B, struct scalar beta, struct block C);

/* symmetric.c */

/* syrk, or syr2k if b has a buffer. */
void update_symmetric_rank_k(struct queue *queue, struct arguments args);
void symm(struct queue *queue, struct arguments args);

/* triangular.c */

struct triangular {
    char side, uplo, trans, diag;
    struct block A;
};

void trsm(struct queue *queue, struct triangular T, struct scalar alpha, struct block C);
void trmm(struct queue *queue, struct triangular T, struct scalar alpha, struct block C);
void trtri(struct queue *queue, char uplo, char diag, struct block C);
void lauum(struct queue *queue, char uplo, struct block C);
void larft(struct queue *queue, struct block tau, struct block C);

#endif
