/* Each eigenvalue, SVD and least-squares driver must have the relative accuracy of LAPACK's driver
   of the same name, on graded, block-diagonal and penalty matrices. OpenBLAS has Reference LAPACK's
   code for all of these drivers.

       relative_accuracy [ORDER [BLOCK_WIDTH]]

   With no arguments, each case runs in one type and one triangle or shape, sampled from a fixed
   seed: strongly graded at order 32, and weakly graded at order 72, where the reduction has two
   stages. With an ORDER each case runs in all variants. HYLA_DEVICES replaces the emulated
   devices. */
#include "testing/common/jacobi.h"
#include "testing/common/view.h"
#include "testing/unit/calls.h"

enum profile { UNIFORM, DECREASING, INCREASING, PEAK, SAWTOOTH, STEPS, SHUFFLED };
enum penalty { NO_PENALTY, FIRST_ROW, MIDDLE_ROW, LAST_ROW };
enum { DENSE = INT32_MAX, BLOCK_COUNT = 3, RIGHT_HAND_SIDES = 3 };

/* A(i,j) = row scale i * H(i,j) * column scale j, where H is well-conditioned. */
struct matrix_kind {
    const char *name;
    enum profile rows, columns;
    int bandwidth;
    bool block_diagonal, indefinite;
    enum penalty penalty; /* the diagonal entry that is huge */
};

static const struct matrix_kind KINDS[] = {
    {"decreasing", DECREASING, DECREASING, .bandwidth = DENSE},
    {"increasing", INCREASING, INCREASING, .bandwidth = DENSE},
    {"indefinite", DECREASING, DECREASING, DENSE, .indefinite = true},
    {"shuffled", SHUFFLED, SHUFFLED, .bandwidth = DENSE},
    {"decreasing band", DECREASING, DECREASING, .bandwidth = 3},
    {"increasing tridiagonal", INCREASING, INCREASING, 1, .indefinite = true},
    {"peaked tridiagonal", PEAK, PEAK, .bandwidth = 1},
    {"shuffled tridiagonal", SHUFFLED, SHUFFLED, .bandwidth = 1},
    {"blocks", STEPS, STEPS, DENSE, .block_diagonal = true},
    {"coupled blocks", STEPS, STEPS, .bandwidth = DENSE},
    {"graded blocks", SAWTOOTH, SAWTOOTH, DENSE, .block_diagonal = true},
    {"dense, first penalty", .bandwidth = DENSE, .penalty = FIRST_ROW},
    {"dense, last penalty", .bandwidth = DENSE, .penalty = LAST_ROW},
    {"tridiagonal, first penalty", .bandwidth = 1, .penalty = FIRST_ROW},
    {"tridiagonal, middle penalty", .bandwidth = 1, .penalty = MIDDLE_ROW},
    {"decreasing rows", DECREASING, UNIFORM, .bandwidth = DENSE},
    {"decreasing columns", UNIFORM, DECREASING, .bandwidth = DENSE},
    {"increasing columns", UNIFORM, INCREASING, .bandwidth = DENSE},
    {"shuffled columns", UNIFORM, SHUFFLED, .bandwidth = DENSE},
};

/* A real matrix and its exact eigenvalues or singular values. The problems use the matrix with
   random phases or signs. */
struct reference {
    const struct matrix_kind *kind;
    int64_t m, n; /* m >= n */
    double *a, *values;
};

static bool runs_all_variants;

static bool is_single_precision(char type)
{
    return type == 's' || type == 'c';
}

/* From 0 for the largest scale to 1 for the smallest. */
static double get_depth(enum profile profile, int64_t i, int64_t n)
{
    const double position = (double)min_int64(i, n) / (double)n;
    const double block = fmin(floor(BLOCK_COUNT * position), BLOCK_COUNT - 1);
    const double depths[] = {[UNIFORM] = 0,
                             [DECREASING] = position,
                             [INCREASING] = 1 - position,
                             [PEAK] = fabs(2 * position - 1),
                             [SAWTOOTH] = 1 - (BLOCK_COUNT * position - block),
                             [STEPS] = block / (BLOCK_COUNT - 1),
                             [SHUFFLED] = fabs(get_random_real(1, (uint64_t)i))};
    return depths[profile];
}

/* `range` is the ratio of the largest scale to the smallest. A band of the SVD is upper. */
static double get_entry(const struct reference *r, bool symmetric, double range, int64_t i,
                        int64_t j)
{
    const struct matrix_kind *kind = r->kind;
    const int64_t n = r->n, penalty_row = (kind->penalty - FIRST_ROW) * (n - 1) / 2;
    if (llabs(i - j) > kind->bandwidth || (!symmetric && kind->bandwidth < DENSE && i > j) ||
        (kind->block_diagonal && get_depth(STEPS, i, n) != get_depth(STEPS, j, n)))
        return 0;
    if (kind->penalty != NO_PENALTY && i == j && i == penalty_row)
        return range * range;
    const int64_t index = symmetric ? min_int64(i, j) * n + max_int64(i, j) : i * n + j;
    const double off_diagonal =
        get_random_real(2, (uint64_t)index) / (2 * sqrt(fmin((double)n, 2.0 * kind->bandwidth)));
    const double entry = i != j ? off_diagonal : kind->indefinite && i % 3 == 1 ? -1 : 1;
    return entry * pow(range, 1 - get_depth(kind->rows, i, n) - get_depth(kind->columns, j, n));
}

static struct reference create_reference(const struct matrix_kind *kind, bool symmetric,
                                         double range, int64_t m, int64_t n)
{
    const struct reference r = {kind, m, n, require_nonnull(calloc((size_t)(m * n), sizeof *r.a)),
                                require_nonnull(calloc((size_t)n, sizeof *r.values))};
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            r.a[i + j * m] = get_entry(&r, symmetric, range, i, j);
    if (symmetric)
        compute_reference_eigenvalues(n, r.a, r.values);
    else
        compute_reference_singular_values(m, n, r.a, r.values);
    return r;
}

static double complex get_phase(char type, int64_t i)
{
    const double angle = get_random_real(3, (uint64_t)i);
    return is_complex(type) ? cexp(I * M_PI * angle) : copysign(1, angle);
}

static bool solves_least_squares(const struct problem *p)
{
    return routine_has_axis(p->routine, AXIS_NRHS);
}

/* The matrix of a generalized problem is multiplied on both sides by these scales, and B is
   diagonal. */
static double get_metric_scale(const struct problem *p, int64_t i)
{
    return p->itype ? ldexp(1, (int)(i % 7) - 3) : 1;
}

/* Entry (i, k) of the solution X, or of the Y for which X = A^H Y if A is wide. The columns have
   very different scales. */
static double complex get_solution_entry(const struct reference *r, char type, int64_t i, int64_t k)
{
    const double scale = pow(is_single_precision(type) ? 1e24 : 1e250, (double)(1 - k));
    return scale * get_phase(type, i + k) / fabs(r->a[i + i * r->m]);
}

static struct matrix create_solution(const struct problem *p, const struct reference *r)
{
    const struct matrix X = allocate_scratch(r->n, p->nrhs);
    for (int64_t k = 0; k < X.n; k++)
        for (int64_t i = 0; i < X.m; i++)
            set_element(X, i, k, get_solution_entry(r, p->type, i, k));
    return p->m < p->n ? apply_view(op('C', make_view(p->a.before)), X) : X;
}

/* A wide problem gets the transpose. */
static void store_operands(const struct problem *p, const struct reference *r)
{
    for (int64_t j = 0; j < p->n; j++) {
        for (int64_t i = 0; i < p->m; i++) {
            const double entry = p->m < p->n ? r->a[j + i * r->m] : r->a[i + j * r->m];
            const double scale = get_metric_scale(p, i) * get_metric_scale(p, j);
            const double complex phase = get_phase(p->type, i) * conj(get_phase(p->type, j));
            set_element(p->a.before, i, j, entry * scale * (i == j ? 1 : phase));
            if (p->itype)
                set_element(p->b.before, i, j, i == j ? scale : 0);
        }
    }
    if (solves_least_squares(p))
        convert_matrix(apply_view(make_view(p->a.before), create_solution(p, r)),
                       get_leading_block(p->b.before, p->m, p->nrhs));
}

/* Returns the real part of u^H A v for column k of U and of V, which is the eigenvalue or singular
   value that the vectors correspond to. */
static double compute_rayleigh_quotient(struct matrix A, struct matrix U, struct matrix V,
                                        int64_t k)
{
    const double complex *a = A.a, *u = locate_element(U, 0, k), *v = locate_element(V, 0, k);
    double complex sum = 0;
    for (int64_t j = 0; j < A.n; j++) {
        double complex product;
        cblas_zdotc_sub((int)A.m, u, 1, a + j * A.ld, 1, &product);
        sum += product * v[j];
    }
    return creal(sum);
}

enum metric { VALUES, VECTORS, SOLUTIONS, METRIC_COUNT };

/* Row k has the relative errors of value k, of its vectors' Rayleigh quotient, and of column k of
   the solution, whose entries are weighted by their columns' norms. */
static struct matrix measure_errors(const struct problem *p, const struct reference *r)
{
    const struct matrix errors = allocate_scratch(r->n, METRIC_COUNT),
                        A = make_dense(make_view(p->a.before));
    const bool is_svd = routine_has_axis(p->routine, AXIS_M);
    const int64_t count = p->range == 'I' ? p->k : r->n, first = (r->n - count) / 2;
    for (int64_t k = 0; k < count && p->routine != &GELS; k++)
        set_element(errors, k, VALUES, get_element(p->p.after, k, 0) / r->values[first + k] - 1);
    if (p->job == 'V') {
        const struct matrix U = make_dense(make_view(p->c.after.type ? p->c.after : p->a.after)),
                            V = is_svd ? make_dense(op('C', make_view(p->b.after))) : U;
        for (int64_t k = 0; k < count; k++)
            set_element(errors, k, VECTORS,
                        compute_rayleigh_quotient(A, U, V, k) / r->values[first + k] - 1);
    }
    const struct matrix X =
        solves_least_squares(p) ? create_solution(p, r) : allocate_scratch(0, 0);
    for (int64_t k = 0; k < X.n; k++) {
        double error = 0, norm = 0;
        for (int64_t i = 0; i < X.m; i++) {
            const double weight = p->m < p->n ? 1 : fabs(r->a[i + i * r->m]);
            error = max_or_nan(error,
                               weight * cabs(get_element(p->b.after, i, k) - get_element(X, i, k)));
            norm = fmax(norm, weight * cabs(get_element(X, i, k)));
        }
        set_element(errors, k, SOLUTIONS, error / norm);
    }
    return errors;
}

/* Returns the largest error of a metric in rows first .. last, as far as they exist. */
static double find_largest_error(struct matrix errors, enum metric metric, int64_t first,
                                 int64_t last)
{
    double largest = 0;
    for (int64_t k = max_int64(first, 0); k <= min_int64(last, errors.m - 1); k++)
        largest = max_or_nan(largest, cabs(get_element(errors, k, metric)));
    return largest;
}

/* No error may exceed THRESHOLD times LAPACK's largest, or times sqrt(m) eps. Where LAPACK loses
   digits, rounding determines which values are affected, so the errors of adjacent values bound an
   error only within THRESHOLD squared. A LAPACK error above 0.01 has no correct digits, and gives
   no bound. */
static void compare_errors(const struct problem *p, const struct reference *r, const char *offload,
                           struct matrix actual, struct matrix lapack)
{
    static const char *const METRIC_NAMES[] = {"value", "vector", "solution"};
    const double floor = sqrt((double)r->m) * get_epsilon(p->type);
    for (enum metric metric = VALUES; metric < METRIC_COUNT; metric++) {
        const double largest = find_largest_error(lapack, metric, 0, lapack.m);
        const int64_t radius = metric == SOLUTIONS ? 0 : 3;
        bool passed = true;
        for (int64_t k = 0; k < actual.m && passed; k++) {
            const double error = cabs(get_element(actual, k, metric));
            const double local = find_largest_error(lapack, metric, k - radius, k + radius);
            const double bound = fmax(fmin(largest, RESIDUAL_THRESHOLD * local), floor);
            passed = !(local < 0.01) || error <= RESIDUAL_THRESHOLD * bound;
            if (!passed)
                fprintf(stderr,
                        "%c%s offload=%s job=%c uplo=%c range=%c m=%d n=%d, %s: %s %d has a "
                        "relative error of %.1e, and LAPACK's %.1e\n",
                        p->type, p->routine->name, offload, p->job, p->uplo, p->range, (int)p->m,
                        (int)p->n, r->kind->name, METRIC_NAMES[metric], (int)k, error, local);
        }
        record_check(passed);
    }
}

/* Runs the problem in LAPACK, then in Hyla on the host and on the devices. */
static void run_case(struct problem p, const struct reference *r)
{
    problem_normalize(&p);
    problem_use_private_buffers(&p);
    problem_prepare(&p);
    store_operands(&p, r);
    CHECK(problem_stage_operands(&p, "host"));
    CHECK_EQUAL(p.routine->call_openblas(&p), 0);
    const struct matrix lapack = measure_errors(&p, r);
    for (int on_devices = 0; on_devices < 2; on_devices++) {
        const char *offload = on_devices ? "always" : "never";
        set_setting("HYLA_OFFLOAD", offload);
        const int64_t expected_offloads = get_offload_count() + on_devices;
        problem_restore(&p);
        CHECK_EQUAL(run_problem(&p), 0);
        CHECK_EQUAL(get_offload_count(), expected_offloads);
        compare_errors(&p, r, offload, measure_errors(&p, r), lapack);
    }
    problem_free(&p);
    free_all_scratch();
}

/* Bit 0 of a variant selects complex data, and bit 1 the upper triangle or a wide matrix. */
static void run_variants(const struct routine *const drivers[2], char job, bool single_precision,
                         const struct reference *r, int selected_variant)
{
    for (int variant = 0; variant < 4; variant++) {
        const bool transposed = variant & 2;
        if (runs_all_variants || variant == selected_variant % 4)
            run_case((struct problem){drivers[variant & 1],
                                      (single_precision ? "sc" : "dz")[variant & 1],
                                      .uplo = transposed ? 'U' : 'L', .trans = 'N', .job = job,
                                      .range = transposed ? 'I' : 'A', .itype = 1,
                                      .m = transposed ? r->n : r->m, .n = transposed ? r->m : r->n,
                                      .k = r->n - 4, .nrhs = RIGHT_HAND_SIDES},
                     r);
    }
}

/* `jobs` lists the values of the job to run. */
static void test_drivers(const struct routine *const drivers[][2], int driver_count,
                         const char *jobs, bool single_precision, struct reference r)
{
    static int selected_variant;
    for (int i = 0; i < driver_count; i++)
        for (const char *job = jobs; *job; job++)
            run_variants(drivers[i], *job, single_precision, &r,
                         (int)(get_random_bits(4, (uint64_t)selected_variant++) >> 33));
    free(r.a);
    free(r.values);
}

static void test_kind(const struct matrix_kind *kind, bool single_precision, int64_t n,
                      double range)
{
    const struct routine *const eigensolvers[][2] = {
        {&SYEV, &HEEV}, {&SYEVD, &HEEVD}, {&SYEVR, &HEEVR}, {&SYEVX, &HEEVX},
        {&SYGV, &HEGV}, {&SYGVD, &HEGVD}, {&SYGVX, &HEGVX}};
    const struct routine *const svds[][2] = {{&GESDD, &GESDD}, {&GESVD, &GESVD}};
    const struct routine *const solvers[][2] = {{&GELS, &GELS}, {&GELSD, &GELSD}, {&GELSS, &GELSS}};
    if (kind->rows == kind->columns)
        test_drivers(eigensolvers, LENGTH(eigensolvers), "NV", single_precision,
                     create_reference(kind, true, range, n, n));
    const int64_t row_counts[] = {n, n + n / 4, 3 * n};
    for (int i = 0; i < LENGTH(row_counts); i++) {
        test_drivers(svds, LENGTH(svds), "NV", single_precision,
                     create_reference(kind, false, range, row_counts[i], n));
        /* The condition number stays below 1 / rcond, so that the rank is n. */
        test_drivers(solvers, LENGTH(solvers), "N", single_precision,
                     create_reference(kind, false, pow(range, 0.35), row_counts[i], n));
    }
}

int main(int argc, char **argv)
{
    keep_blas_serial();
    runs_all_variants = argc > 1;
    set_setting("HYLA_NB", argc > 2 ? argv[2] : argc > 1 ? "auto" : "24");
    set_setting("HYLA_DEVICES", get_test_devices("emu,emu"));
    for (int i = 0; i < LENGTH(KINDS); i++) {
        const int64_t n = argc > 1 ? max_int64(strtol(argv[1], NULL, 10), 8) : 32;
        test_kind(&KINDS[i], true, n, 1e5);
        test_kind(&KINDS[i], false, n, 1e12);
        if (argc == 1)
            test_kind(&KINDS[i], false, 72, 1e5);
    }
    return check_status();
}
