/* Runs random programs of routines and user tasks on overlapping submatrices as one graph, and
   compares them with the same calls made sequentially on the host.

       graph_programs [FIRST_SEED [COUNT]]

   The host runs each candidate step on three models of the arrays, two of which are perturbed in
   opposite directions. A step on which the models differ is ill-conditioned, and is resampled. In
   the models, NaN and a pivot of 0 mark the values that a failure has left unspecified. */
#include "testing/unit/calls.h"

enum { ARRAYS = 3, PIVOTS = ARRAYS, ORDER = 24, LD = ORDER + 1, STEPS = 40, MODELS = 3 };
enum { MAX_ROUTINES = 256, TASK = MAX_ROUTINES };

static const double PERTURBATION = 1e-12, TOLERANCE = 1e-9;

struct model {
    double values[ARRAYS][LD * ORDER];
    int pivots[ORDER];
};

/* A `stride` of 2 selects every other column. */
struct submatrix {
    int array, use;
    int64_t i, j, m, n, stride;
};

struct step {
    struct problem call; /* with no routine for a user's task */
    struct submatrix submatrices[OPERAND_COUNT];
    int flags, task_info; /* of a user's task, whose matrix is A */
    uint64_t stream;
    int info;
};

struct failure {
    struct submatrix submatrix;
    int step;
};

static struct {
    uint64_t stream, sample_count;
    bool may_fail, verbose;
    int64_t granularity;
    struct model models[MODELS];
    struct hyla_matrix arrays[ARRAYS + 1];
    hyla_graph *graph;
    struct step steps[STEPS];
    int count, reported;
    /* outputs of failed steps that have not been overwritten */
    struct failure failures[STEPS * OPERAND_COUNT];
    int failure_count;
} program;

static int64_t step_counts[TASK + 1], skipped_count, failed_count;

static int64_t sample_below(int64_t count)
{
    return get_random_index(program.stream, program.sample_count++, count);
}

static struct submatrix make_full_submatrix(int array)
{
    return (struct submatrix){array, 0, 0, 0, ORDER, array == PIVOTS ? 1 : ORDER, 1};
}

static struct hyla_matrix slice_array(struct hyla_matrix array, struct submatrix p)
{
    struct hyla_matrix x = get_submatrix(array, p.i, p.j, p.m, p.n);
    x.lda *= p.stride ? p.stride : 1;
    return x;
}

static struct hyla_matrix get_model_array(struct model *model, int array)
{
    return array == PIVOTS ? (struct hyla_matrix){'i', ORDER, 1, model->pivots, ORDER}
                           : (struct hyla_matrix){'d', ORDER, ORDER, model->values[array], LD};
}

static struct hyla_matrix get_model_matrix(struct model *model, struct submatrix p)
{
    return slice_array(get_model_array(model, p.array), p);
}

static int64_t get_end_column(struct submatrix p)
{
    return p.j + (p.n - 1) * p.stride + 1;
}

static bool has_overlap(struct submatrix p, struct submatrix q)
{
    return p.array == q.array && p.i < q.i + q.m && q.i < p.i + p.m && p.j < get_end_column(q) &&
           q.j < get_end_column(p);
}

static bool contains_submatrix(struct submatrix p, struct submatrix q)
{
    return p.array == q.array && p.i <= q.i && q.i + q.m <= p.i + p.m && p.j <= q.j &&
           get_end_column(q) <= get_end_column(p);
}

static int64_t sample_size(void)
{
    return program.granularity *
           (1 + sample_below(ORDER / program.granularity * (sample_below(4) ? 2 : 3) / 3));
}

static int64_t sample_offset(int64_t size)
{
    return program.granularity * sample_below((ORDER - size) / program.granularity + 1);
}

/* A submatrix is often at the position of an earlier step's operand, or on the diagonal, which is
   dominant. */
static struct submatrix sample_submatrix(char type, int64_t m, int64_t n, int use)
{
    if (type == 'i')
        return (struct submatrix){PIVOTS, use, sample_below(2) ? 0 : sample_offset(m), 0, m, 1, 1};
    struct submatrix p = {
        (int)sample_below(ARRAYS), use, sample_offset(m), sample_offset(n), m, n, 1};
    const struct submatrix old =
        program.steps[sample_below(program.count + 1) % STEPS].submatrices[sample_below(C + 1)];
    if (sample_below(2) && old.use && old.i + m <= ORDER && old.j + n <= ORDER)
        p.array = old.array, p.i = old.i, p.j = old.j;
    else if (sample_below(2))
        p.i = p.j = min_int64(p.i, p.j);
    if (!program.may_fail && p.j + 2 * n <= ORDER && sample_below(8) == 0)
        p.stride = 2;
    return p;
}

/* A task that writes produces a matrix that is a valid input for any routine. */
static int run_user_task(int64_t m, int64_t n, void *a, int64_t lda, void *context)
{
    const struct step *step = context;
    const struct hyla_matrix x = {'d', m, n, a, lda};
    for (int64_t j = 0; j < n && (step->flags & HYLA_WRITE); j++) {
        for (int64_t i = 0; i < m; i++) {
            const double old = step->flags & HYLA_READ ? *get_entry_pointer(x, i, j) : 0;
            *get_entry_pointer(x, i, j) =
                sin(old + get_random_real(step->stream, i + j * m)) / 4 + (i == j ? 3 : 0);
        }
    }
    return step->task_info;
}

static int run_step(struct step *step, const struct hyla_matrix v[OPERAND_COUNT], hyla_graph *graph)
{
    for (int o = 0; o < OPERAND_COUNT; o++)
        step->call.operands[o].data = v[o].a, step->call.operands[o].ld = v[o].lda;
    if (step->call.routine)
        return run_problem(&step->call);
    return graph ? hyla_graph_task(graph, run_user_task, step, v[A], step->flags)
                 : run_user_task(v[A].m, v[A].n, v[A].a, v[A].lda, step);
}

/* The contents of A after a mixed-precision solver depend on rounding, and so do the signs of
   eigenvectors and singular vectors, and error bounds. gemqrt needs a T that belongs to its V. */
static bool is_eligible(const struct routine *routine)
{
    return !routine->double_only && !routine->lapack_types && !routine->all_jobs &&
           !routine->is_expert_driver && routine != &GELSS && routine != &GEMQRT;
}

static const struct routine *sample_routine(void)
{
    const struct routine *chosen = NULL;
    int64_t seen = 0;
    FOR_EACH_FUNCTION (routine)
        if (is_eligible(routine) && sample_below(++seen) == 0)
            chosen = routine;
    return chosen;
}

/* The routine's description gives the shapes and access modes of the operands, and their positions
   are random. Returns false if a written operand overlaps another. */
static bool sample_step(struct step *step)
{
    const int64_t m = sample_size(), n = sample_below(2) ? m : sample_size(), k = sample_size();
    *step = (struct step){.stream = (uint64_t)sample_below(INT64_MAX)};
    if (sample_below(5) == 0) {
        step->submatrices[A] = sample_submatrix('d', m, n, 1 + (int)sample_below(3));
        step->flags = step->submatrices[A].use | (sample_below(4) ? 0 : HYLA_ON_CALLER);
        step->task_info = program.may_fail && sample_below(6) == 0 ? 77 : 0;
        return true;
    }
    step->call = make_random_call(sample_routine(), step->stream, m, n, k);
    step->call.beta = (double)sample_below(3) / 2;
    problem_normalize(&step->call);
    problem_prepare(&step->call);
    if (step->call.routine == &GELSD) /* only the other libraries' gelsd writes A */
        step->call.a.written = 0;
    for (int o = 0; o < OPERAND_COUNT; o++) {
        const struct operand *x = &step->call.operands[o];
        const int use = (is_operand_read(x) ? HYLA_READ : 0) | (x->written ? HYLA_WRITE : 0);
        if (!use)
            continue;
        const struct submatrix p = step->submatrices[o] =
            sample_submatrix(x->before.type, x->before.m, x->before.n, use);
        for (const struct submatrix *q = step->submatrices; q < step->submatrices + o; q++)
            if (q->use && ((p.use | q->use) & HYLA_WRITE) && has_overlap(p, *q))
                return false;
    }
    return true;
}

static bool is_specified(struct hyla_matrix x)
{
    for (int64_t j = 0; j < x.n; j++)
        for (int64_t i = 0; i < x.m; i++)
            if (x.type == 'i' ? ((int *)x.a)[i] == 0 : isnan(*get_entry_pointer(x, i, j)))
                return false;
    return true;
}

static void make_unspecified(struct submatrix p)
{
    for (struct model *model = program.models; model < program.models + MODELS; model++) {
        if (p.array == PIVOTS)
            memset(model->pivots + p.i, 0, (size_t)p.m * sizeof(int));
        else
            fill_entries(get_model_matrix(model, p), NAN, NAN);
    }
}

static void perturb_models(struct submatrix p, uint64_t stream)
{
    for (int64_t j = 0; j < p.n && p.array != PIVOTS; j++) {
        for (int64_t i = 0; i < p.m; i++) {
            const double change = PERTURBATION * get_random_real(stream, i + j * p.m);
            *get_entry_pointer(get_model_matrix(&program.models[1], p), i, j) += change;
            *get_entry_pointer(get_model_matrix(&program.models[2], p), i, j) -= change;
        }
    }
}

/* Compares only the entries that are specified in `x`. */
static bool is_within_tolerance(struct hyla_matrix x, struct hyla_matrix y, double tolerance)
{
    for (int64_t j = 0; j < x.n; j++) {
        for (int64_t i = 0; i < x.m; i++) {
            if (x.type == 'i' ? ((int *)x.a)[i] != 0 && ((int *)x.a)[i] != ((int *)y.a)[i]
                              : !isnan(*get_entry_pointer(x, i, j)) &&
                                    !(fabs(*get_entry_pointer(x, i, j) -
                                           *get_entry_pointer(y, i, j)) <= tolerance))
                return false;
        }
    }
    return true;
}

static bool is_well_conditioned(struct submatrix p)
{
    static const struct model zero;
    const struct hyla_matrix x = get_model_matrix(&program.models[0], p);
    return (p.array == PIVOTS ||
            is_within_tolerance(x, get_model_matrix((struct model *)&zero, p), 50)) &&
           is_within_tolerance(x, get_model_matrix(&program.models[1], p), 200 * PERTURBATION) &&
           is_within_tolerance(x, get_model_matrix(&program.models[2], p), 200 * PERTURBATION);
}

static void clear_failures(struct submatrix p)
{
    for (int f = program.failure_count - 1; f >= 0; f--)
        if (contains_submatrix(p, program.failures[f].submatrix))
            program.failures[f] = program.failures[--program.failure_count];
}

static bool reads_submatrix(const struct step *step, struct submatrix p)
{
    for (int o = 0; o < OPERAND_COUNT; o++)
        if ((step->submatrices[o].use & HYLA_READ) && has_overlap(step->submatrices[o], p))
            return true;
    return false;
}

/* The two cases in which a step may start before it is known that it will be skipped. */
static bool may_start_early(const struct step *step, struct failure failure)
{
    const struct step *earlier = &program.steps[failure.step];
    const struct submatrix *first = step->submatrices;
    if (earlier->call.routine == &POTRF && failure.step == program.count - 1 &&
        (step->call.routine == &TRTRI || step->call.routine == &POTRI))
        return true;
    while (first < step->submatrices + P && !(first->use & HYLA_WRITE))
        first++;
    return !earlier->call.routine && earlier->info != HYLA_ERROR_SKIPPED &&
           (first->use & HYLA_WRITE) && contains_submatrix(*first, failure.submatrix);
}

static bool run_in_models(struct step *step)
{
    bool is_usable = true;
    for (int o = 0; o < OPERAND_COUNT; o++)
        if ((step->submatrices[o].use & HYLA_READ) &&
            !is_specified(get_model_matrix(program.models, step->submatrices[o])))
            return false;
    for (int w = 0; w < MODELS; w++) {
        struct hyla_matrix v[OPERAND_COUNT];
        for (int o = 0; o < OPERAND_COUNT; o++)
            v[o] = get_model_matrix(&program.models[w], step->submatrices[o]);
        const int info = run_step(step, v, NULL);
        is_usable &= info >= 0 && (w == 0 || info == step->info) && (info == 0 || program.may_fail);
        step->info = info;
    }
    for (int o = 0; o < OPERAND_COUNT && is_usable && step->info == 0; o++) {
        if (step->submatrices[o].use & HYLA_WRITE) {
            is_usable = is_well_conditioned(step->submatrices[o]);
            perturb_models(step->submatrices[o], step->stream + o);
        }
    }
    /* LAPACK specifies only the norms of the residual rows, which depend on the reflectors. */
    if (step->call.routine == &GELSD && step->call.m > step->call.n) {
        struct submatrix residuals = step->submatrices[B];
        residuals.i += step->call.n;
        residuals.m -= step->call.n;
        make_unspecified(residuals);
    }
    return is_usable;
}

static bool has_valid_pivots(const struct step *step)
{
    const struct submatrix p = step->submatrices[P];
    for (int64_t i = 0; i < p.m && p.array == PIVOTS && p.use == HYLA_READ; i++)
        if (program.models[0].pivots[p.i + i] < 1 || program.models[0].pivots[p.i + i] > p.m)
            return false;
    /* LAPACK's getri assumes that the last row was not interchanged. */
    return step->call.routine != &GETRI || program.models[0].pivots[p.i + p.m - 1] == p.m;
}

/* Computes the step's expected results and info in the models. Returns false if the step is
   rejected, and the models may then be modified. */
static bool predict_step(struct step *step)
{
    bool is_skipped = false, early = true;
    for (int f = 0; f < program.failure_count; f++) {
        if (reads_submatrix(step, program.failures[f].submatrix)) {
            is_skipped = true;
            early &= may_start_early(step, program.failures[f]);
        }
    }
    step->info = HYLA_ERROR_SKIPPED;
    if (!has_valid_pivots(step) || (is_skipped ? sample_below(2) : !run_in_models(step)) ||
        (!is_skipped && step->info > 0 && step->call.routine && sample_below(3)))
        return false;
    for (int o = 0; o < OPERAND_COUNT; o++) {
        const struct submatrix p = step->submatrices[o];
        if (!(p.use & HYLA_WRITE))
            continue;
        clear_failures(p);
        if (step->info != 0)
            program.failures[program.failure_count++] = (struct failure){p, program.count};
        if (step->info != 0 && (!is_skipped || early))
            make_unspecified(p);
    }
    return true;
}

static void print_submatrix(struct submatrix p)
{
    if (p.m > 0)
        printf(" %d(%d+%d,%d+%d%s)", p.array, (int)p.i, (int)p.m, (int)p.j, (int)p.n,
               p.stride > 1 ? " by 2" : "");
}

static void print_step(const struct step *step)
{
    printf("%2d: ", program.count);
    if (!step->call.routine)
        printf("task with flags %d", step->flags);
    else
        print_call(stdout, &step->call);
    for (int o = 0; o < OPERAND_COUNT; o++)
        print_submatrix(step->submatrices[o]);
    printf(", info %d\n", step->info);
}

static void add_step(void)
{
    static struct model before[MODELS];
    struct step *step = &program.steps[program.count];
    memcpy(before, program.models, sizeof before);
    set_setting("HYLA_OFFLOAD", "never");
    while (!sample_step(step) || !predict_step(step))
        memcpy(program.models, before, sizeof before);
    if (program.verbose)
        print_step(step);

    struct hyla_matrix v[OPERAND_COUNT];
    for (int o = 0; o < OPERAND_COUNT; o++)
        v[o] = slice_array(program.arrays[step->submatrices[o].array], step->submatrices[o]);
    set_setting("HYLA_OFFLOAD", sample_below(10) ? "always" : "never");
    set_setting("HYLA_PANEL", sample_below(2) ? "cpu" : "device");
    hyla_graph_record(program.graph);
    CHECK_EQUAL(run_step(step, v, program.graph), 0);
    hyla_graph_record(NULL);
    CHECK_EQUAL(hyla_graph_steps(program.graph), ++program.count);
    step_counts[step->call.routine ? get_routine_index(step->call.routine) : TASK]++;
    skipped_count += step->info == HYLA_ERROR_SKIPPED;
    failed_count += step->info > 0;
}

/* Copies column by column, since the graph may still own the rest of the array. */
static void copy_matrix(struct hyla_matrix to, struct hyla_matrix from)
{
    const size_t bytes = (size_t)to.m * (to.type == 'i' ? sizeof(int) : sizeof(double));
    for (int64_t j = 0; j < to.n; j++)
        CHECK_EQUAL(hyla_memcpy(get_entry_pointer(to, 0, j), get_entry_pointer(from, 0, j), bytes),
                    0);
}

static void compare_with_model(struct submatrix p)
{
    static struct model actual;
    copy_matrix(get_model_matrix(&actual, p), slice_array(program.arrays[p.array], p));
    if (CHECK(is_within_tolerance(get_model_matrix(program.models, p), get_model_matrix(&actual, p),
                                  TOLERANCE)))
        return;
    for (int64_t i = p.i; i < p.i + p.m && program.verbose; i++) {
        printf("array %d, row %2d, from column %d: ", p.array, (int)i, (int)p.j);
        for (int64_t j = p.j; j < get_end_column(p); j += p.stride) {
            const struct submatrix one = {p.array, 0, i, j, 1, 1, 1};
            putchar(is_within_tolerance(get_model_matrix(program.models, one),
                                        get_model_matrix(&actual, one), TOLERANCE)
                        ? '.'
                        : 'X');
        }
        putchar('\n');
    }
}

/* Stores new values in a submatrix that the caller owns, and in the models. */
static void reinitialize_submatrix(struct submatrix p)
{
    struct step step = {.flags = HYLA_WRITE, .stream = (uint64_t)sample_below(INT64_MAX)};
    for (struct model *model = program.models; model < program.models + MODELS; model++) {
        const struct hyla_matrix x = get_model_matrix(model, p);
        for (int64_t i = 0; i < p.m && p.array == PIVOTS; i++)
            ((int *)x.a)[i] = 1 + (int)get_random_index(step.stream, i, i + 1);
        if (p.array != PIVOTS)
            run_user_task(x.m, x.n, x.a, x.lda, &step);
    }
    perturb_models(p, step.stream);
    clear_failures(p);
    copy_matrix(slice_array(program.arrays[p.array], p), get_model_matrix(program.models, p));
}

static int pop_first_unreported_info(void)
{
    int info = 0;
    for (; program.reported < program.count; program.reported++)
        info = info ? info : program.steps[program.reported].info;
    return info;
}

static void wait_for_steps(void)
{
    CHECK_EQUAL(hyla_graph_wait(program.graph), pop_first_unreported_info());
    for (int s = 0; s < program.count; s++)
        if (!CHECK_EQUAL(hyla_graph_info(program.graph, s), program.steps[s].info))
            fprintf(stderr, "  in step %d\n", s);
}

/* The graph may accept a submatrix that no step has referenced, if it lies among the columns of a
   referenced one. */
static bool is_expected_info(struct submatrix p, int info)
{
    bool has_failed = false, is_referenced = false, is_array_referenced = false, reported = false;
    for (int f = 0; f < program.failure_count; f++)
        has_failed |= has_overlap(program.failures[f].submatrix, p);
    for (const struct step *step = program.steps; step < program.steps + program.count; step++) {
        reported |= step->info == info;
        for (const struct submatrix *q = step->submatrices; q < step->submatrices + OPERAND_COUNT;
             q++) {
            is_referenced |= q->use && has_overlap(*q, p);
            is_array_referenced |= q->use && q->array == p.array;
        }
    }
    if (has_failed)
        return info != 0 && info != HYLA_ERROR_SKIPPED && reported;
    return info == 0 ? is_array_referenced : info == -2 && !is_referenced;
}

static void synchronize_at_random(void)
{
    static const char *const names[] = {"wait", "fetch", "release", "discard"};
    const int kind = (int)sample_below(LENGTH(names));
    const int64_t m = sample_size(), n = sample_size();
    const struct submatrix p = sample_below(3) ? sample_submatrix('d', m, n, 0)
                                               : make_full_submatrix((int)sample_below(ARRAYS + 1));
    const struct hyla_matrix x = slice_array(program.arrays[p.array], p);
    if (program.verbose)
        printf("%s", names[kind]), print_submatrix(p), printf("\n");
    if (kind == 0) {
        wait_for_steps();
        return;
    }
    const int info = (kind == 1   ? hyla_graph_fetch
                      : kind == 2 ? hyla_graph_release
                                  : hyla_graph_discard)(program.graph, x);
    if (!CHECK(kind == 3 ? info == 0 : is_expected_info(p, info)))
        fprintf(stderr, "  %s returned %d\n", names[kind], info);
    if (kind != 3)
        compare_with_model(p);
    if (kind != 1)
        reinitialize_submatrix(p);
}

static void run_program(uint64_t seed, bool has_devices, bool verbose)
{
    const long failures_before = checks_failed;
    memset(&program, 0, sizeof program);
    program.stream = get_random_bits(seed, 0);
    program.verbose = verbose;
    program.may_fail = sample_below(2);
    program.granularity = sample_below(2) ? 4 : 1;
    const int64_t cap = sample_below(2) ? 0 : 2000 + sample_below(12000), nb = 2 + sample_below(8);
    const bool is_pageable = sample_below(2) || !has_devices;
    set_number("HYLA_DEVICE_MEMORY", cap);
    set_number("HYLA_NB", nb);
    if (verbose)
        printf("cap %d, nb %d\n", (int)cap, (int)nb);
    for (int a = 0; a <= ARRAYS; a++) {
        const enum hyla_memory kind =
            is_pageable ? HYLA_MEMORY_HOST : (enum hyla_memory)sample_below(3);
        program.arrays[a] = get_model_array(program.models, a);
        program.arrays[a].a = allocate_or_exit(kind, get_matrix_bytes(program.arrays[a]));
        reinitialize_submatrix(make_full_submatrix(a));
        if (verbose)
            printf("array %d is in memory of kind %d\n", a, kind);
    }
    hyla_release();
    program.graph = require_nonnull(hyla_graph_open());
    while (program.count < STEPS) {
        add_step();
        if (sample_below(program.may_fail ? 5 : 10) == 0)
            synchronize_at_random();
    }
    if (sample_below(2))
        wait_for_steps();
    CHECK_EQUAL(hyla_graph_close(program.graph), pop_first_unreported_info());
    CHECK(cap == 0 || hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) <= cap);
    for (int a = 0; a <= ARRAYS; a++) {
        compare_with_model(make_full_submatrix(a));
        hyla_free(program.arrays[a].a);
    }
    if (checks_failed > failures_before)
        fprintf(stderr, "  to see the program and repeat it: graph_programs %d\n", (int)seed);
}

int main(int argc, char **argv)
{
    static const char *const device_lists[] = {"emu", "emu,emu", "emu,emu,emu", "emu", "none"};
    const int64_t first = argc > 1 ? strtoll(argv[1], NULL, 10) : 0;
    const int64_t count = argc > 2    ? strtoll(argv[2], NULL, 10)
                          : argc > 1  ? 1
                          : SANITIZED ? 25
                                      : 100;
    keep_blas_serial();
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int64_t seed = first; seed < first + count; seed++) {
        const int64_t before = get_offload_count();
        set_setting("HYLA_DEVICES", get_test_devices(device_lists[seed % LENGTH(device_lists)]));
        set_number("HYLA_EMU_SEED", seed + 1);
        const int devices = hyla_start();
        run_program((uint64_t)seed, devices > 0, count == 1);
        CHECK(devices >= 0 && (get_offload_count() > before) == (devices > 0));
    }
    FOR_EACH_FUNCTION (routine)
        CHECK(count < 40 || !is_eligible(routine) || step_counts[get_routine_index(routine)] > 0);
    CHECK(count < 40 || (step_counts[TASK] > 0 && failed_count > 0 && skipped_count > 0));
    printf("%d steps, of which %d offloaded, %d failed and %d skipped\n", (int)count * STEPS,
           (int)get_offload_count(), (int)failed_count, (int)skipped_count);
    return check_status();
}
