/* The fixture of kernel-test: one back end, and one arena that holds the operands of a case with
   sentinels between them. The entire arena is uploaded before a kernel and downloaded after it. */
#ifndef TESTING_KERNELS_FIXTURE_H
#define TESTING_KERNELS_FIXTURE_H

#include "kernels/backend.h"
#include "kernels/ops/ops.h"

#include <complex.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef double complex dcomplex;

/* device.c. An error from the back end itself terminates the program. */

extern const struct backend *backend; /* NULL for the host */
extern bool has_tensor_cores;

/* Opens device 0 of the back end `name`, or the host for "host", with an arena of arena_bytes. */
void open_fixture(const char *name, size_t arena_bytes);
void close_fixture(void);
/* Returns whether the back end implements `kernel`. */
bool has_kernel(enum kernel kernel);
/* Returns zeroed memory, which the caller frees. Exits when out of memory. */
void *calloc_or_exit(int64_t count, size_t size);

/* Empties the arena, which invalidates all blocks. The formatted text is printed with each
   failure. */
void begin_case(enum type type, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Allocates a block in the arena: filled with sentinels, at an odd offset, and with up to 3 rows of
   padding. */
struct block create_block(enum type type, int64_t rows, int64_t cols);
/* Allocates an aligned block with no padding between its columns. */
struct block create_dense_block(enum type type, int64_t rows, int64_t cols);

/* Run a kernel, and check that it modified only the band `written` of c (all of c for
   run_test_kernel), its workspaces, and the other operands that its descriptor marks as written. */
struct kernel_result run_kernel_in_band(enum kernel kernel, struct arguments arguments,
                                        struct band written);
struct kernel_result run_test_kernel(enum kernel kernel, struct arguments arguments);
/* Returns the copy of A that was taken before the last kernel ran. */
struct block get_snapshot(struct block A);
/* Returns the median time of 7 runs of a kernel, each on the same input. */
double measure_kernel_seconds(enum kernel kernel, struct arguments arguments);

/* main.c */

extern bool has_large_cases;
extern char case_name[256];

/* Counts a check, and prints the message if it failed. Returns `passed`. */
bool expect_true(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Returns monotonic time in seconds. */
double read_clock(void);
/* Runs `test` with each SIMD width on the host, or once on a device. */
void for_each_vector_width(enum type type, void (*test)(enum type));

/* matrix.c */

/* A sequential random number generator. next_random_index returns 0 to bound - 1. */
void seed_random(uint64_t seed);
int64_t next_random_index(int64_t bound);
dcomplex next_random_value(enum type type); /* parts in (-1, 1), exact in single precision */

double get_unit_roundoff(enum type type);
/* Returns 2^-1030, or 2^-134 in single precision: a subnormal whose reciprocal overflows. */
double get_subnormal(enum type type);
struct scalar to_scalar(dcomplex value);
/* Read or write A(i, j), converting from or to A's type. */
dcomplex get_entry(struct block A, int64_t i, int64_t j);
void set_entry(struct block A, int64_t i, int64_t j, dcomplex value);
/* Returns whether A(i, j) and B(k, l) are bitwise equal. */
bool have_same_bits(struct block A, int64_t i, int64_t j, struct block B, int64_t k, int64_t l);
/* Returns the band of the triangle `uplo`, without the diagonal if `diag` is 'U'. */
struct band make_triangle_band(char uplo, char diag);
bool is_in_band(struct band band, int64_t i, int64_t j);

/* Fill the elements of A that are in `band`. */
void fill_random(struct block A, struct band band, double scale);
void fill_constant(struct block A, struct band band, dcomplex value);
struct block create_random_block(enum type type, int64_t rows, int64_t cols);
/* Returns a well-conditioned triangular matrix, with NaN wherever a kernel must not read. */
struct block create_random_triangle(enum type type, char uplo, char diag, int64_t n);
/* Create a block from `values`, or check it against them to 8 eps. `values` is row-major. */
struct block create_block_from_values(enum type type, int64_t rows, int64_t cols,
                                      const double *values);
void expect_values(struct block A, const double *values);

/* chase.c */

/* Returns random unitary reflectors for `sweeps` sweeps of bulge chasing at order n. */
struct block create_random_reflectors(enum type type, int64_t n, int64_t sweeps);

/* residual.c */

/* op(A). If `uplo` is set, A is that triangle: with a unit diagonal if `diag` is 'U', and extended
   to a symmetric or Hermitian matrix if `mirror` is 'T' or 'C'. A factor with no block is the
   identity. */
struct factor {
    struct block A;
    char op, uplo, diag, mirror;
};

struct term {
    dcomplex alpha;
    struct factor left, right;
};

/* Checks that the sum of the terms alpha left right, a rows x cols matrix, is at most 30 eps times
   the sum of their absolute values. Terms with alpha = 0 are not read. */
void expect_zero_sum(int64_t rows, int64_t cols, const struct term *terms, int count);

/* The tests. A test_function checks `kernel` in one element type. */

typedef void test_function(enum kernel kernel, enum type type);

test_function test_copy, test_adjoint, test_set, test_scale, test_swap, test_find_zero,
    test_check_pivots, test_gather, test_add;
test_function test_gemm, test_triangular, test_rank_update, test_symm, test_trtri, test_lauum;
test_function test_getrf, test_potrf, test_geqrf, test_larft;
test_function test_chase, test_apply_q2, test_secular, test_bdsdc, test_lasyf;
test_function test_norms, test_lag2s, test_split;
void test_thread_pool(void);
void test_emu(void);
/* Prints the rates of `kernel`, if it has a benchmark. */
void time_kernel(enum kernel kernel);

#endif
