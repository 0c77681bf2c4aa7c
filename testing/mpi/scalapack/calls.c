/* Tests libhyla_scalapack against ScaLAPACK, which receives the same calls under
   HYLA_OFFLOAD=never.

       mpirun -n 4 scalapack random CASES [FIRST]    random grids, descriptors and submatrices
       mpirun -n 4 scalapack spoilt CASES [FIRST]    the same, with one argument corrupted
       mpirun -n 4 scalapack known                   cases whose results are known
       mpirun -n 2 scalapack loss                    a rank loses its device

   TEST_DEVICES replaces the emu devices. */
#include "kernels/host/element.h"
#include "testing/common/random.h"
#include "testing/common/scalapack.h"
#include "testing/unit/check.h"

#include <hyla.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 30, SENTINEL = -777 };
enum routine { GETRF, GESV, POTRF, POSV, GEMM, ROUTINE_COUNT };

struct grid {
    int context, shape[2], coordinates[2];
};

struct operand {
    int corner[2]; /* IA and JA */
    int length[2], first[2], block[2], source[2];
    bool has_first_block;
    int descriptor[11];
    struct block local;
};

struct problem {
    enum routine routine;
    enum type type;
    struct grid grid;
    char options[2];
    int m, n, k;
    struct operand A, B, C;
    bool shares_array; /* B and C are submatrices of A's array */

    int ipiv[2 * 137], info, error_code;
};

static int rank, rank_count, error_code;
static uint64_t seed, sample_count;

/* These replace the error handlers of ScaLAPACK and the PBLAS. */
void pxerbla_(const int *context, const char *name, const int *position);
void PB_Cabort(int context, const char *name, int code);
void PB_Cwarn(int context, int line, const char *name, const char *format, ...);

void pxerbla_(const int *context, const char *name, const int *position)
{
    (void)context, (void)name;
    error_code += *position;
}

void PB_Cabort(int context, const char *name, int code)
{
    pxerbla_(&context, name, &code);
}

void PB_Cwarn(int context, int line, const char *name, const char *format, ...)
{
    (void)context, (void)line, (void)name, (void)format;
}

static int sample_below(int count)
{
    return (int)get_random_index(seed, sample_count++, count);
}

/* Assigns grid positions to ranks in descending order from `start`. Ranks outside the grid get a
   shape of -1. */
static struct grid open_grid(int rows, int columns, int start)
{
    struct grid grid;
    int *map = malloc((size_t)rank_count * sizeof *map);
    for (int i = 0; i < rank_count; i++)
        map[i] = (start + rank_count - i) % rank_count;
    Cblacs_get(0, 0, &grid.context);
    Cblacs_gridmap(&grid.context, map, rows, rows, columns);
    Cblacs_gridinfo(grid.context, &grid.shape[0], &grid.shape[1], &grid.coordinates[0],
                    &grid.coordinates[1]);
    free(map);
    return grid;
}

static bool is_member(const struct grid *grid)
{
    return grid->shape[0] > 0;
}

static void close_grid(const struct grid *grid)
{
    if (is_member(grid))
        Cblacs_gridexit(grid->context);
}

static int get_owner(const struct operand *X, const struct grid *grid, int d, int i)
{
    const int block_index = i < X->first[d] ? 0 : 1 + (i - X->first[d]) / X->block[d];
    return (X->source[d] + block_index) % grid->shape[d];
}

static int count_local_before(const struct operand *X, const struct grid *grid, int d, int end)
{
    int count = 0;
    for (int i = 0; i < end; i++)
        count += get_owner(X, grid, d, i) == grid->coordinates[d];
    return count;
}

/* Sets entry (i, j) on the rank that owns it. Indices are 1-based and relative to the submatrix. */
static void set_global_entry(const struct operand *X, const struct grid *grid, int i, int j,
                             double value)
{
    i += X->corner[0] - 2;
    j += X->corner[1] - 2;
    if (get_owner(X, grid, 0, i) == grid->coordinates[0] &&
        get_owner(X, grid, 1, j) == grid->coordinates[1])
        put_element(X->local, count_local_before(X, grid, 0, i), count_local_before(X, grid, 1, j),
                    make_real_scalar(value));
}

/* Fills in the descriptor and the elements. A rank that owns no column allocates nothing. */
static void allocate_operand(struct operand *X, const struct problem *p, double scale)
{
    const int rows = count_local_before(X, &p->grid, 0, X->length[0]);
    const int cols = count_local_before(X, &p->grid, 1, X->length[1]), ld = cols > 0 ? rows + 2 : 1;
    int *entry = X->descriptor;
    *entry++ = 1 + X->has_first_block;
    *entry++ = p->grid.context;
    const int *pairs[] = {X->length, X->has_first_block ? X->first : NULL, X->block, X->source};
    for (int i = 0; i < 4; i++)
        for (int d = 0; d < 2 && pairs[i]; d++)
            *entry++ = pairs[i][d];
    *entry = ld;

    const size_t bytes = (size_t)get_element_size(p->type) * (size_t)ld * (size_t)cols;
    X->local = make_block(p->type, cols > 0 ? malloc(bytes) : NULL, ld, cols, ld);
    uint64_t index = 0,
             stream = get_random_bits(get_random_bits(seed, sample_count++), (uint64_t)rank);
    for (int j = 0; j < cols; j++)
        for (int i = 0; i < ld; i++, index += 2)
            put_element(X->local, i, j,
                        (struct scalar){scale * get_random_real(stream, index),
                                        scale * get_random_real(stream, index + 1)});
}

static void free_problem(struct problem *p)
{
    free(p->A.local.buffer);
    if (!p->shares_array) {
        free(p->B.local.buffer);
        free(p->C.local.buffer);
    }
}

#define ARGUMENTS(X) p->X.local.buffer, &p->X.corner[0], &p->X.corner[1], p->X.descriptor

/* Returns how many calls were offloaded, those of the BLAS included. */
static int64_t call_routine(struct problem *p)
{
    static pgetrf *const getrf[] = {EACH_TYPE(getrf)};
    static pgesv *const gesv[] = {EACH_TYPE(gesv)};
    static ppotrf *const potrf[] = {EACH_TYPE(potrf)};
    static ppotrs *const posv[] = {EACH_TYPE(posv)};
    static pgemm *const gemm[] = {EACH_TYPE(gemm)};
    const union element alpha = to_element(p->type, (struct scalar){0.5, -1}),
                        beta = to_element(p->type, (struct scalar){-2, 0.25});
    const int64_t before = hyla_count(HYLA_COUNT_OFFLOADED);
    for (size_t i = 0; i < sizeof p->ipiv / sizeof *p->ipiv; i++)
        p->ipiv[i] = SENTINEL;
    p->info = SENTINEL;
    error_code = 0;
    if (p->routine == GETRF)
        getrf[p->type](&p->m, &p->n, ARGUMENTS(A), p->ipiv, &p->info);
    else if (p->routine == GESV)
        gesv[p->type](&p->n, &p->k, ARGUMENTS(A), p->ipiv, ARGUMENTS(B), &p->info);
    else if (p->routine == POTRF)
        potrf[p->type](p->options, &p->n, ARGUMENTS(A), &p->info, 1);
    else if (p->routine == POSV)
        posv[p->type](p->options, &p->n, &p->k, ARGUMENTS(A), ARGUMENTS(B), &p->info, 1);
    else
        gemm[p->type](&p->options[0], &p->options[1], &p->m, &p->n, &p->k, &alpha, ARGUMENTS(A),
                      ARGUMENTS(B), &beta, ARGUMENTS(C));
    p->error_code = error_code;
    return hyla_count(HYLA_COUNT_OFFLOADED) - before;
}

/* Returns a layout that contains a rows x cols submatrix. `block` is 0 for any layout that the
   PBLAS accept. */
static struct operand make_random_layout(const struct grid *grid, int rows, int cols, int block)
{
    struct operand X = {.has_first_block = !block && sample_below(2)};
    for (int d = 0; d < 2; d++) {
        X.block[d] = block ? block : 1 + sample_below(sample_below(4) ? 5 : MAX_SIZE);
        X.first[d] = X.has_first_block ? 1 + sample_below(8) : X.block[d];
        X.source[d] = sample_below(grid->shape[d]);
        X.corner[d] = 1 + (block ? block * sample_below(3) : sample_below(9));
        X.length[d] = X.corner[d] - 1 + (d == 0 ? rows : cols) + 1 + sample_below(3);
    }
    return X;
}

static bool is_untransposed(char trans)
{
    return trans == 'N' || trans == 'n';
}

/* With shares_array, A and B overlap, and C is in the rows below them. */
static void make_product(struct problem *p)
{
    for (int i = 0; i < 2; i++)
        p->options[i] = "NTCntc"[sample_below(6)];
    const bool a = is_untransposed(p->options[0]), b = is_untransposed(p->options[1]);
    p->shares_array = sample_below(4) == 0;
    p->A = p->shares_array ? make_random_layout(&p->grid, 2 * MAX_SIZE, MAX_SIZE + 1, 0)
                           : make_random_layout(&p->grid, a ? p->m : p->k, a ? p->k : p->m, 0);
    allocate_operand(&p->A, p, 1);
    if (p->shares_array) {
        p->B = p->C = p->A;
        p->B.corner[1] += sample_below(2);
        p->C.corner[0] += MAX_SIZE;
        return;
    }
    p->B = make_random_layout(&p->grid, b ? p->k : p->n, b ? p->n : p->k, 0);
    p->C = make_random_layout(&p->grid, p->m, p->n, 0);
    allocate_operand(&p->B, p, 1);
    allocate_operand(&p->C, p, 1);
}

/* Large elements make the matrix well conditioned. For LU they lie off the diagonal, and are the
   pivots whatever the rounding. */
static void make_system(struct problem *p)
{
    const bool lu = p->routine == GETRF || p->routine == GESV;
    const int block = 1 + sample_below(sample_below(4) ? 5 : MAX_SIZE);
    p->m = p->routine == GETRF ? p->m : p->n;
    p->options[0] = "LUlu"[sample_below(4)];
    p->A = make_random_layout(&p->grid, p->m, p->n, block);
    allocate_operand(&p->A, p, 1);
    const int shift = lu ? sample_below(p->m) : 0;
    for (int j = 0; j < min64(p->m, p->n); j++)
        set_global_entry(&p->A, &p->grid, 1 + (j + shift) % p->m, 1 + j, 2 * MAX_SIZE);

    p->k = sample_below(4);
    p->B = make_random_layout(&p->grid, p->n, p->k, block);
    p->B.corner[0] = p->A.corner[0];
    p->B.length[0] = p->A.length[0];
    p->B.source[0] = p->A.source[0];
    p->B.first[1] = p->B.block[1] = 1 + sample_below(3);
    allocate_operand(&p->B, p, 1);
}

/* Changes one argument, usually to an illegal value. Only ScaLAPACK gets arguments that differ
   between ranks: it detects them, whereas the PBLAS would deadlock. No change lets a legal call
   access memory outside its arrays. */
static void corrupt_argument(struct problem *p)
{
    struct operand *X =
        sample_below(2) || p->routine == GETRF || p->routine == POTRF ? &p->A : &p->B;
    const bool product = p->routine == GEMM,
               is_first_process = p->grid.coordinates[0] + p->grid.coordinates[1] == 0;
    const int d = sample_below(2), pairs = X->has_first_block ? 4 : 3;
    switch (sample_below(product ? 8 : 12)) {
    case 0:
        *(sample_below(2) ? &p->n : &p->k) = p->m = -1;
        break;
    case 1:
        p->options[0] = '/';
        break;
    case 2:
        X->corner[d] = sample_below(2) ? 0 : X->length[d] + 1;
        break;
    case 3:
        X->descriptor[0] = 3;
        break;
    case 4:
        X->descriptor[2 + sample_below(2 * pairs - 2)] = -sample_below(2);
        break;
    case 5:
        X->descriptor[2 * pairs + d] = p->grid.shape[d];
        break;
    case 6:
        X->descriptor[2 + 2 * pairs] = 0;
        break;
    case 7:
        p->B.descriptor[1] += 1;
        break;
    case 8:
        X->corner[d]++;
        break;
    case 9:
        p->n -= is_first_process;
        break;
    case 10:
        X->descriptor[8] *= !is_first_process;
        break;
    default:
        X->descriptor[5] *= p->grid.shape[1] == 1 ? 2 : 1;
    }
}

static void make_problem(struct problem *p, const struct grid *grid, int64_t case_index,
                         bool is_corrupted)
{
    sample_count = 100;
    *p = (struct problem){(enum routine)(case_index % ROUTINE_COUNT),
                          (enum type)(case_index / ROUTINE_COUNT % 4), .grid = *grid};
    p->m = 1 + sample_below(MAX_SIZE);
    p->n = 1 + sample_below(MAX_SIZE);
    p->k = 1 + sample_below(MAX_SIZE);
    (p->routine == GEMM ? make_product : make_system)(p);
    if (is_corrupted)
        corrupt_argument(p);
}

static bool are_blocks_close(struct block X, struct block Y)
{
    bool same = true;
    for (int64_t j = 0; j < X.cols; j++) {
        for (int64_t i = 0; i < X.rows; i++) {
            const struct scalar x = get_element(X, i, j), y = get_element(Y, i, j);
            same &= hypot(x.re - y.re, x.im - y.im) <= (is_single(X.type) ? 1e-4 : 1e-12);
        }
    }
    return same;
}

/* Compares only the pivots of the submatrix's rows: ScaLAPACK uses the other entries as
   workspace. */
static bool have_same_pivots(const struct problem *p, const struct problem *q)
{
    const int top = p->A.corner[0] - 1, bottom = top + (int)min64(p->m, p->n);
    bool same = true;
    for (int i = count_local_before(&p->A, &p->grid, 0, top);
         i < count_local_before(&p->A, &p->grid, 0, bottom); i++)
        same &= p->ipiv[i] == q->ipiv[i];
    return same;
}

static void set_integer_setting(const char *name, int value)
{
    char text[32];
    snprintf(text, sizeof text, "%d", value);
    CHECK_EQUAL(hyla_set(name, value ? text : NULL), 0);
}

static void compare_with_scalapack(const struct grid *grid, int64_t case_index, bool is_corrupted)
{
    struct problem actual, expected;
    set_integer_setting("HYLA_NB", 2 + sample_below(10));
    make_problem(&actual, grid, case_index, is_corrupted);
    make_problem(&expected, grid, case_index, is_corrupted);
    hyla_set("HYLA_OFFLOAD", "never");
    CHECK_EQUAL(call_routine(&expected), 0);
    hyla_set("HYLA_OFFLOAD", "always");
    const int64_t offloaded = call_routine(&actual);
    CHECK(is_corrupted || (offloaded > 0 && actual.error_code == 0));
    CHECK_EQUAL(actual.info, expected.info);
    CHECK_EQUAL(actual.error_code, expected.error_code);
    /* A corrupted call that is still legal operates on a different matrix, which may be
       ill-conditioned. */
    if (!is_corrupted || expected.error_code)
        CHECK(have_same_pivots(&actual, &expected) &&
              are_blocks_close(actual.A.local, expected.A.local) &&
              are_blocks_close(actual.B.local, expected.B.local) &&
              are_blocks_close(actual.C.local, expected.C.local));
    free_problem(&actual);
    free_problem(&expected);
}

/* Every case opens a new grid, which reuses the context handle of the previous one. */
static void test_random_case(int64_t case_index, bool is_corrupted)
{
    seed = get_random_bits(6, (uint64_t)case_index);
    sample_count = 0;
    const int rows = 1 + sample_below(rank_count),
              columns = sample_below(4) ? rank_count / rows : 1 + sample_below(rank_count / rows);
    const struct grid grid = open_grid(rows, columns, sample_below(rank_count));
    const long failed = checks_failed;
    if (is_member(&grid))
        compare_with_scalapack(&grid, case_index, is_corrupted);
    close_grid(&grid);
    if (checks_failed > failed)
        fprintf(stderr, "rank %d, %d x %d; repeat: scalapack %s 1 %ld\n", rank, rows, columns,
                is_corrupted ? "spoilt" : "random", (long)case_index);
}

static struct operand make_simple_layout(int rows, int cols, int block)
{
    return (struct operand){{1, 1}, {rows, cols}, {block, block}, .block = {block, block}};
}

/* A is `diagonal` times the identity, and B holds 2, 4, 6 ... in its first column. */
static struct problem make_diagonal_problem(const struct grid *grid, enum routine routine,
                                            char option, int n, int block, double diagonal)
{
    const int k = routine == GEMM ? n : 1;
    struct problem p = {routine, TYPE_D, *grid, {option, option}, n, n, .k = k};
    p.A = make_simple_layout(n, n, block);
    p.B = p.C = make_simple_layout(n, k, block);
    allocate_operand(&p.A, &p, 0);
    allocate_operand(&p.B, &p, 0);
    allocate_operand(&p.C, &p, 0);
    for (int i = 1; i <= n; i++) {
        set_global_entry(&p.A, grid, i, i, diagonal);
        set_global_entry(&p.B, grid, i, 1, 2 * i);
    }
    return p;
}

static void test_diagonal_solve(int rows, int columns)
{
    const struct grid grid = open_grid(rows, columns, 0);
    if (is_member(&grid)) {
        struct problem p = make_diagonal_problem(&grid, GESV, 'N', 8, 2, 2);
        for (int i = 1; i <= 8; i++)
            set_global_entry(&p.C, &grid, i, 1, i);
        CHECK(call_routine(&p) > 0);
        CHECK_EQUAL(p.info, 0);
        CHECK(are_blocks_close(p.B.local, p.C.local));
        free_problem(&p);
    } else {
        /* Outside the grid, ScaLAPACK rejects the context in argument 6. */
        struct problem p = {GESV, TYPE_D, .n = 8, .k = 1, .A.descriptor = {1, -1}};
        CHECK_EQUAL(call_routine(&p), 0);
        CHECK_EQUAL(p.info, -602);
    }
    close_grid(&grid);
}

/* The first of two failures is reported on every rank, and nothing is solved. */
static void test_first_failure_is_reported(const struct grid *grid, enum routine routine, char uplo)
{
    struct problem p = make_diagonal_problem(grid, routine, uplo, 137, 32, 1);
    for (int i = 70; i <= 100; i += 30)
        set_global_entry(&p.A, grid, i, i, routine == GETRF || routine == GESV ? 0 : -1);
    for (int i = 1; i <= 137; i++)
        set_global_entry(&p.C, grid, i, 1, 2 * i);
    CHECK_EQUAL(call_routine(&p), 1);
    CHECK_EQUAL(p.info, 70);
    CHECK(are_blocks_close(p.B.local, p.C.local));
    free_problem(&p);
}

/* Every rank has all of A, which is 2 I. So C = A B / 2 is B. */
static void test_replicated_product(void)
{
    const struct grid grid = open_grid(1, rank_count, 0);
    struct problem p = make_diagonal_problem(&grid, GEMM, 'N', 8, 2, 2);
    free(p.A.local.buffer);
    p.A = make_simple_layout(8, 8, 8);
    p.A.source[1] = grid.coordinates[1];
    allocate_operand(&p.A, &p, 0);
    for (int i = 1; i <= 8; i++)
        set_global_entry(&p.A, &grid, i, i, 2);
    p.A.descriptor[6] = p.A.descriptor[7] = -1;
    call_routine(&p);
    CHECK(p.error_code == 0 && are_blocks_close(p.B.local, p.C.local));
    free_problem(&p);
    close_grid(&grid);
}

static void test_known_cases(void)
{
    test_replicated_product();
    test_diagonal_solve(1, 2);
    test_diagonal_solve(2, 1);
    hyla_set("HYLA_NB", "32");
    for (int rows = 1; rows <= rank_count; rows++) {
        const struct grid grid = open_grid(rows, rank_count / rows, 0);
        for (enum routine routine = GETRF; routine <= POSV && is_member(&grid); routine++)
            for (const char *uplo = routine < POTRF ? "L" : "LU"; *uplo; uplo++)
                test_first_failure_is_reported(&grid, routine, *uplo);
        close_grid(&grid);
    }
}

/* Every rank must receive the error: in info, or through the PBLAS error handler. */
static void test_device_loss(void)
{
    const struct grid grid = open_grid(1, rank_count, 0);
    hyla_set("HYLA_NB", "4");
    for (enum routine routine = GETRF; routine < ROUTINE_COUNT; routine++) {
        set_integer_setting("HYLA_EMU_FAIL", rank == 1 ? 10 + (int)routine : 0);
        struct problem p =
            make_diagonal_problem(&grid, routine, routine == GEMM ? 'N' : 'L', 40, 2, 2);
        call_routine(&p);
        CHECK_EQUAL(routine == GEMM ? -p.error_code : p.info, HYLA_ERROR_DEVICE_LOST);
        free_problem(&p);
    }
    close_grid(&grid);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    const char *mode = argc > 1 ? argv[1] : "", *devices = getenv("TEST_DEVICES");
    const int64_t cases = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    const int64_t first = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    hyla_set("HYLA_DEVICES", devices ? devices : "emu");
    hyla_set("HYLA_OFFLOAD", "always");
    if (strcmp(mode, "known") == 0)
        test_known_cases();
    if (strcmp(mode, "loss") == 0)
        test_device_loss();
    for (int64_t case_index = first; case_index < first + cases; case_index++)
        test_random_case(case_index, strcmp(mode, "spoilt") == 0);
    MPI_Allreduce(MPI_IN_PLACE, &checks_failed, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return rank == 0 ? check_status() : 0;
}
