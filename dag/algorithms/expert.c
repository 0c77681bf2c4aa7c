/* Equilibration is one transaction, on the host's cores. The factorization resumes as getrf and
   potrf do. The solution and its error bounds are a second transaction, in which A and its factors
   stay on the devices and all right-hand sides share each solve. */
#include "dag/algorithms/expert.h"

#include "dag/algorithms/norms.h"
#include "dag/block_columns.h"
#include "kernels/host/element.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

enum { MAX_REFINEMENT_STEPS = 5, ROWS_PER_ITEM = 256, MIN_PARALLEL_ELEMENTS = 1 << 16 };

/* LAPACK scales a side of A if the ratio of its smallest to its largest factor is below this. */
static const double SCALING_THRESHOLD = 0.1;

static double get_safe_minimum(enum type type)
{
    return is_single(type) ? FLT_MIN : DBL_MIN;
}

static double get_unit_roundoff(enum type type)
{
    return (is_single(type) ? FLT_EPSILON : DBL_EPSILON) / 2;
}

/* Returns |re| + |im|. */
static double get_magnitude(struct block X, int64_t i, int64_t j)
{
    const struct scalar x = get_element(X, i, j);
    return fabs(x.re) + fabs(x.im);
}

static struct block get_column_block(struct block X, int64_t j)
{
    return get_sub_block(X, 0, j, X.rows, 1);
}

/* A pass of the host's cores over diag(R) A diag(C), within `band`. R and C are real columns, and
   one without a buffer is all ones. */
struct scaling_pass {
    struct block A, R, C;
    struct band band;
};

static double get_scale_factor(struct block scales, int64_t i)
{
    return scales.buffer ? get_element(scales, i, 0).re : 1;
}

static void run_pass(struct scaling_pass pass, int64_t count, void (*body)(int64_t, void *))
{
    if (pass.A.rows * pass.A.cols >= MIN_PARALLEL_ELEMENTS)
        thread_pool_run(count, body, &pass);
    else
        for (int64_t item = 0; item < count; item++)
            body(item, &pass);
}

static void scale_column(int64_t j, void *context)
{
    const struct scaling_pass *pass = context;
    const double column_factor = get_scale_factor(pass->C, j);
    const int64_t end = min64(j + pass->band.high + 1, pass->A.rows);
    for (int64_t i = max64(j + pass->band.low, 0); i < end; i++) {
        const double factor = column_factor * get_scale_factor(pass->R, i);
        const struct scalar x = get_element(pass->A, i, j);
        put_element(pass->A, i, j, (struct scalar){factor * x.re, factor * x.im});
    }
}

static void scale_rows(struct block X, struct block scales)
{
    run_pass((struct scaling_pass){X, scales, .band = make_full_band()}, X.cols, scale_column);
}

/* Sets ROWS_PER_ITEM elements of R to the largest magnitudes in those rows of A. */
static void find_row_maxima(int64_t item, void *context)
{
    const struct scaling_pass *pass = context;
    const int64_t first = item * ROWS_PER_ITEM, count = min64(ROWS_PER_ITEM, pass->A.rows - first);
    double maxima[ROWS_PER_ITEM] = {0};
    for (int64_t j = 0; j < pass->A.cols; j++) {
        for (int64_t i = 0; i < count; i++) {
            const double magnitude = get_magnitude(pass->A, first + i, j);
            maxima[i] = magnitude > maxima[i] ? magnitude : maxima[i];
        }
    }
    for (int64_t i = 0; i < count; i++)
        put_element(pass->R, first + i, 0, make_real_scalar(maxima[i]));
}

/* Sets C(j) to the largest magnitude in column j of diag(R) A. */
static void find_column_maximum(int64_t j, void *context)
{
    const struct scaling_pass *pass = context;
    double maximum = 0;
    for (int64_t i = 0; i < pass->A.rows; i++) {
        const double magnitude = get_magnitude(pass->A, i, j) * get_scale_factor(pass->R, i);
        maximum = magnitude > maximum ? magnitude : maximum;
    }
    put_element(pass->C, j, 0, make_real_scalar(maximum));
}

struct range {
    double min, max;
};

static struct range find_range(struct block column)
{
    struct range range = {INFINITY, 0};
    for (int64_t i = 0; i < column.rows; i++) {
        const double x = get_element(column, i, 0).re;
        range = (struct range){fmin(range.min, x), fmax(range.max, x)};
    }
    return range;
}

/* Returns LAPACK's rowcnd, colcnd or scond of the scale factors. */
static double compute_scale_ratio(struct block scales)
{
    const struct range range = find_range(scales);
    const double safe_min = get_safe_minimum(scales.type);
    return fmax(range.min, safe_min) / fmin(range.max, 1 / safe_min);
}

/* Replaces each magnitude by its reciprocal, or if `is_definite` by that of its square root.
   Returns false, with all factors 1, if a magnitude is not positive. */
static bool convert_to_scales(struct block magnitudes, bool is_definite)
{
    const double safe_min = get_safe_minimum(magnitudes.type);
    const bool is_valid = find_range(magnitudes).min > 0;
    for (int64_t i = 0; i < magnitudes.rows; i++) {
        const double x = is_valid ? get_element(magnitudes, i, 0).re : 1;
        const double divisor = is_definite ? sqrt(x) : fmin(fmax(x, safe_min), 1 / safe_min);
        put_element(magnitudes, i, 0, make_real_scalar(1 / divisor));
    }
    return is_valid;
}

/* Computes R and C as geequ and poequ do, and returns the choice of laqge and laqsy. If
   `is_definite`, C is R. */
static struct equilibration choose_equilibration(struct scaling_pass pass, bool is_definite)
{
    const int64_t n = pass.A.rows;
    host_set(pass.C, make_full_band(), ONE, ONE);
    if (is_definite)
        for (int64_t i = 0; i < n; i++)
            put_element(pass.R, i, 0, get_element(pass.A, i, i));
    else
        run_pass(pass, ceil_div(n, ROWS_PER_ITEM), find_row_maxima);
    const double largest = find_range(pass.R).max,
                 limit = get_safe_minimum(pass.A.type) / (2 * get_unit_roundoff(pass.A.type));
    if (!convert_to_scales(pass.R, is_definite))
        return (struct equilibration){false, false};
    const bool scales_rows =
        compute_scale_ratio(pass.R) < SCALING_THRESHOLD || largest < limit || largest > 1 / limit;
    if (is_definite)
        return (struct equilibration){scales_rows, scales_rows};
    run_pass(pass, n, find_column_maximum);
    if (!convert_to_scales(pass.C, false))
        return (struct equilibration){false, false};
    return (struct equilibration){scales_rows, compute_scale_ratio(pass.C) < SCALING_THRESHOLD};
}

/* Returns the scale factors of A's rows, or of its columns, or a block without a buffer if that
   side is not scaled. */
static struct block acquire_scales(struct graph *g, const struct expert_system *s, bool of_rows)
{
    const bool is_scaled = of_rows ? s->equed.scales_rows : s->equed.scales_columns;
    return is_scaled ? graph_acquire(g, of_rows ? s->R : s->C, MODE_READ) : (struct block){0};
}

enum { OUTPUT_B, OUTPUT_A, OUTPUT_R, OUTPUT_C };

/* Scales the rows of *B. Without `scales`, excludes B from the transaction's commit. */
static void scale_right_hand_sides(struct graph *g, struct view *B, struct block scales)
{
    B->cols = scales.buffer ? B->cols : 0;
    const struct block block = graph_acquire(g, *B, MODE_UPDATE);
    if (block.buffer)
        scale_rows(block, scales);
}

/* The transaction for fact = 'E'. Its result is a struct equilibration. */
static int equilibrate_system(struct graph *g, struct view *outputs, const void *context,
                              void *result)
{
    const struct expert_system *s = context;
    const bool is_definite = is_lower(s->A);
    struct scaling_pass pass = {graph_acquire(g, outputs[OUTPUT_A], MODE_READ),
                                graph_acquire(g, outputs[OUTPUT_R], MODE_WRITE),
                                .band = outputs[OUTPUT_A].band};
    pass.C = is_definite ? pass.R : graph_acquire(g, outputs[OUTPUT_C], MODE_WRITE);
    if (!pass.A.buffer || !pass.R.buffer || !pass.C.buffer)
        return 0;
    const struct equilibration equed = choose_equilibration(pass, is_definite);
    *(struct equilibration *)result = equed;
    pass.R.buffer = equed.scales_rows ? pass.R.buffer : NULL;
    pass.C.buffer = equed.scales_columns ? pass.C.buffer : NULL;
    outputs[OUTPUT_A].cols = pass.R.buffer || pass.C.buffer ? s->A.cols : 0;
    pass.A = graph_acquire(g, outputs[OUTPUT_A], MODE_UPDATE);
    if (pass.A.buffer)
        run_pass(pass, pass.A.cols, scale_column);
    if (pass.A.buffer && is_definite)
        host_scale(pass.A, (struct band){0, 0}, ONE, true);
    scale_right_hand_sides(g, &outputs[OUTPUT_B], s->trans == 'N' ? pass.R : pass.C);
    return 0;
}

/* The transaction for fact = 'F' with an equilibrated A. */
static int apply_given_scales(struct graph *g, struct view *outputs, const void *context,
                              void *result)
{
    (void)result;
    const struct expert_system *s = context;
    const struct block R = acquire_scales(g, s, true), C = acquire_scales(g, s, false);
    const int info = R.buffer && find_range(R).min <= 0   ? s->invalid_r_info
                     : C.buffer && find_range(C).min <= 0 ? s->invalid_c_info
                                                          : 0;
    scale_right_hand_sides(g, &outputs[OUTPUT_B],
                           info != 0         ? (struct block){0}
                           : s->trans == 'N' ? R
                                             : C);
    return info;
}

/* Scales the system as s->fact requires, and updates s->equed. Returns 0 or a negative info. */
static int scale_system(struct graph *g, struct expert_system *s)
{
    struct transaction transaction = {apply_given_scales, s,
                                      .outputs[OUTPUT_B] = {s->B, MODE_UPDATE}};
    if (s->fact == 'E') {
        transaction.run = equilibrate_system;
        transaction.outputs[OUTPUT_A] =
            (struct operand){s->A.transposed ? adjoint(s->A) : s->A, MODE_UPDATE};
        transaction.outputs[OUTPUT_R] = (struct operand){s->R, MODE_WRITE};
        if (!is_lower(s->A))
            transaction.outputs[OUTPUT_C] = (struct operand){s->C, MODE_WRITE};
        transaction.result = &s->equed;
        transaction.result_size = sizeof s->equed;
    }
    const bool has_scaling = s->fact == 'E' || s->equed.scales_rows || s->equed.scales_columns;
    return has_scaling && !is_empty(s->A) ? graph_run_transaction(g, &transaction) : 0;
}

/* Each block column of the copy is written back, so that an out-of-core factorization can resume
   from it. */
static void factor_copy(struct graph *g, const struct expert_system *s)
{
    const struct block_columns AF = partition_columns(g, s->AF);
    for (int64_t j = 0; j < AF.count; j++) {
        const int64_t first = get_column_start(&AF, j), top = is_lower(s->A) ? first : 0;
        struct task task =
            make_task(g, "copy", PRIORITY_BULK, get_rows_from(get_block_column(&AF, j), top));
        task_copy(&task, get_rows_from(get_columns(s->A, first, get_column_end(&AF, j)), top),
                  task.target);
        task_submit(&task);
        graph_write_back(g, task.target);
    }
    if (is_lower(s->A))
        dag_potrf(g, s->AF);
    else
        dag_getrf(g, s->AF, s->P);
}

/* A host matrix and its memory, which the host may access between an acquire and the next task. */
struct vectors {
    struct view view;
    struct block block;
};

static struct vectors create_vectors(struct graph *g, enum type type, struct view shape)
{
    const struct view X = graph_create_host_matrix(g, type, shape.rows, shape.cols);
    return (struct vectors){X, graph_acquire(g, X, MODE_WRITE)};
}

/* Returns false if the graph has failed. */
static bool acquire_vectors(struct graph *g, struct vectors X)
{
    return graph_acquire(g, X.view, MODE_UPDATE).buffer;
}

/* The state of one right-hand side. */
struct column_state {
    bool is_refined; /* its solution is final */
    double backward_error;
    struct lacn2 estimator;
};

/* The matrices all have the shape of X. */
struct refinement {
    struct graph *graph;
    const struct expert_system *system;
    struct vectors B, X, residuals;
    struct vectors magnitudes, weights; /* |X|, and |op(A)| |X|, as doubles */
    struct column_state *columns;
};

static struct view apply_trans(char trans, struct view A)
{
    return trans == 'N' ? A : get_transpose_or_adjoint(A, trans == 'C');
}

/* Overwrites the first `count` columns of X with op(A)^-1 times them, and acquires X. */
static bool solve_columns(const struct refinement *r, char trans, struct vectors X, int64_t count)
{
    const struct expert_system *s = r->system;
    if (is_lower(s->A))
        dag_potrs(r->graph, s->AF, get_columns(X.view, 0, count));
    else
        dag_getrs(r->graph, apply_trans(trans, s->AF), s->P, get_columns(X.view, 0, count));
    return acquire_vectors(r->graph, X);
}

/* Computes the residuals, and the weights of the columns that are still being refined. */
static bool compute_residuals(const struct refinement *r)
{
    struct graph *g = r->graph;
    const struct view A = apply_trans(r->system->trans, r->system->A);
    const bool is_definite = is_lower(r->system->A);
    host_copy(r->B.block, r->residuals.block, make_full_band());
    for (int64_t j = 0; j < r->X.view.cols; j++)
        for (int64_t i = 0; i < A.rows; i++)
            put_element(r->magnitudes.block, i, j,
                        make_real_scalar(get_magnitude(r->X.block, i, j)));
    (is_definite ? dag_symm : dag_gemm)(
        g, (struct product){is_definite, MINUS_ONE, ONE, A, r->X.view, r->residuals.view});
    for (int64_t j = 0; j < r->X.view.cols; j++)
        if (!r->columns[j].is_refined)
            dag_compute_row_norms(g, '1', is_definite ? SYMMETRY_HERMITIAN : SYMMETRY_NONE, A,
                                  get_columns(r->magnitudes.view, j, j + 1),
                                  get_columns(r->weights.view, j, j + 1));
    return acquire_vectors(g, r->residuals) && acquire_vectors(g, r->weights) &&
           acquire_vectors(g, r->magnitudes) && acquire_vectors(g, r->X);
}

/* The terms of gerfs's error bounds in one row: the magnitude of the residual, |op(A)| |x| + |b|,
   and a term that is nonzero where those may have underflowed. */
struct error_terms {
    double residual, scale, guard;
};

static struct error_terms get_error_terms(const struct refinement *r, int64_t i, int64_t j)
{
    const enum type type = r->X.block.type;
    const double guard = (double)(r->X.block.rows + 1) * get_safe_minimum(type),
                 scale = get_element(r->weights.block, i, j).re + get_magnitude(r->B.block, i, j);
    return (struct error_terms){get_magnitude(r->residuals.block, i, j), scale,
                                scale > guard / get_unit_roundoff(type) ? 0 : guard};
}

/* Returns the componentwise backward error of column j, which is NaN if any term is. */
static double compute_backward_error(const struct refinement *r, int64_t j)
{
    double error = 0;
    for (int64_t i = 0; i < r->X.block.rows; i++) {
        const struct error_terms terms = get_error_terms(r, i, j);
        const double ratio = (terms.residual + terms.guard) / (terms.scale + terms.guard);
        error = ratio > error || isnan(ratio) ? ratio : error;
    }
    return error;
}

/* Refines each column while its backward error is above the unit roundoff and at least halves. On
   success the residuals and weights are those of the final X. */
static bool refine_columns(const struct refinement *r)
{
    const struct block X = r->X.block;
    for (int step = 0; compute_residuals(r); step++) {
        bool is_complete = true;
        for (struct column_state *column = r->columns; column < r->columns + X.cols; column++) {
            if (column->is_refined)
                continue;
            const double previous = step == 0 ? 3 : column->backward_error,
                         error = compute_backward_error(r, column - r->columns);
            column->backward_error = error;
            column->is_refined = step == MAX_REFINEMENT_STEPS ||
                                 !(error > get_unit_roundoff(X.type) && 2 * error <= previous);
            is_complete &= column->is_refined;
        }
        if (is_complete)
            return true;
        if (!solve_columns(r, r->system->trans, r->residuals, X.cols))
            break;
        for (int64_t j = 0; j < X.cols; j++)
            if (!r->columns[j].is_refined)
                host_add(get_column_block(r->residuals.block, j), get_column_block(X, j));
    }
    return false;
}

/* Replaces the weights by w, a componentwise bound on the exact residuals. */
static void bound_residuals(const struct refinement *r)
{
    const struct block X = r->X.block;
    const double rounding = (double)(X.rows + 1) * get_unit_roundoff(X.type);
    for (int64_t j = 0; j < X.cols; j++) {
        for (int64_t i = 0; i < X.rows; i++) {
            const struct error_terms terms = get_error_terms(r, i, j);
            put_element(r->weights.block, i, j,
                        make_real_scalar(terms.residual + rounding * terms.scale + terms.guard));
        }
    }
}

/* Advances the estimators that request the product `kase`, which is diag(w) op(A)^-H for 1 and its
   adjoint for 2. Their vectors are in `probes`, and are packed into the residuals for one solve.
   Returns the number of estimators that have finished, or -1 if the graph has failed. */
static int64_t advance_estimators(const struct refinement *r, struct block probes, int kase)
{
    int64_t count = 0, finished_count = 0;
    for (int64_t j = 0; j < probes.cols; j++) {
        if (r->columns[j].estimator.kase != kase)
            continue;
        const struct block packed = get_column_block(r->residuals.block, count++);
        host_copy(get_column_block(probes, j), packed, make_full_band());
        if (kase == 2)
            scale_rows(packed, get_column_block(r->weights.block, j));
    }
    /* A^T and A^H have inverses with the same magnitudes. */
    const char trans = (kase == 1) == (r->system->trans == 'N') ? 'C' : 'N';
    if (count > 0 && !solve_columns(r, trans, r->residuals, count))
        return -1;
    for (int64_t j = 0, position = 0; j < probes.cols; j++) {
        if (r->columns[j].estimator.kase != kase)
            continue;
        const struct block probe = get_column_block(probes, j);
        host_copy(get_column_block(r->residuals.block, position++), probe, make_full_band());
        if (kase == 1)
            scale_rows(probe, get_column_block(r->weights.block, j));
        finished_count += !host_lacn2(&r->columns[j].estimator, probe);
    }
    return finished_count;
}

/* Leaves in each column's estimator the infinity norm of |op(A)^-1| w. Overwrites r->B. */
static bool estimate_forward_errors(const struct refinement *r)
{
    const struct view X = r->X.view;
    const struct block v = create_vectors(r->graph, X.type, X).block,
                       signs = create_vectors(r->graph, TYPE_INT, X).block, probes = r->B.block;
    if (!v.buffer || !signs.buffer)
        return false;
    bound_residuals(r);
    for (int64_t j = 0; j < X.cols; j++) {
        r->columns[j].estimator = (struct lacn2){.v = get_element_address(v, 0, j),
                                                 .signs = get_element_address(signs, 0, j)};
        host_lacn2(&r->columns[j].estimator, get_column_block(probes, j));
    }
    int kase = 1;
    for (int64_t remaining = X.cols; remaining > 0; kase = 3 - kase) {
        const int64_t finished_count = advance_estimators(r, probes, kase);
        if (finished_count < 0)
            return false;
        remaining -= finished_count;
    }
    return true;
}

enum { OUTPUT_X, OUTPUT_FERR, OUTPUT_BERR, OUTPUT_RCOND, OUTPUT_PIVOT_GROWTH };

/* Stores the solution of the original, unscaled system, and its error bounds. */
static void store_solution(const struct refinement *r, const struct view *outputs)
{
    struct graph *g = r->graph;
    const struct block scales = acquire_scales(g, r->system, r->system->trans != 'N'),
                       X = graph_acquire(g, outputs[OUTPUT_X], MODE_WRITE),
                       ferr = graph_acquire(g, outputs[OUTPUT_FERR], MODE_WRITE),
                       berr = graph_acquire(g, outputs[OUTPUT_BERR], MODE_WRITE);
    if (!X.buffer || !ferr.buffer || !berr.buffer)
        return;
    host_copy(r->X.block, X, make_full_band());
    if (scales.buffer)
        scale_rows(X, scales);
    const double ratio = scales.buffer ? compute_scale_ratio(scales) : 1;
    for (int64_t j = 0; j < X.cols; j++) {
        const double norm = host_find_max_abs(get_column_block(r->magnitudes.block, j)),
                     error = r->columns[j].estimator.estimate;
        put_element(ferr, j, 0, make_real_scalar((norm != 0 ? error / norm : error) / ratio));
        put_element(berr, j, 0, make_real_scalar(r->columns[j].backward_error));
    }
}

static void solve_and_refine(struct graph *g, const struct expert_system *s,
                             const struct view *outputs)
{
    const struct view X = s->X;
    const struct refinement r = {g,
                                 s,
                                 create_vectors(g, X.type, X),
                                 create_vectors(g, X.type, X),
                                 create_vectors(g, X.type, X),
                                 create_vectors(g, TYPE_D, X),
                                 create_vectors(g, TYPE_D, X),
                                 graph_allocate(g, (size_t)X.cols * sizeof(struct column_state))};
    /* Errors are sticky, so this fails if any of the allocations has. */
    const struct block B = graph_acquire(g, s->B, MODE_READ);
    if (!B.buffer)
        return;
    host_copy(B, r.B.block, make_full_band());
    host_copy(B, r.X.block, make_full_band());
    if (!solve_columns(&r, s->trans, r.X, X.cols))
        return;
    tune_for_passes(g, UNLIMITED_WIDTH, UNLIMITED_WIDTH);
    if (refine_columns(&r) && estimate_forward_errors(&r))
        store_solution(&r, outputs);
}

static void fill_output(struct graph *g, struct view output, double value)
{
    const struct block block = graph_acquire(g, output, MODE_WRITE);
    if (block.buffer)
        host_set(block, make_full_band(), make_real_scalar(value), make_real_scalar(value));
}

/* Returns max |A| / max |U| over the first `count` columns, or 1 if those of U are zero. */
static double compute_pivot_growth(struct graph *g, const struct expert_system *s, int64_t count)
{
    const double u_max =
        read_norm(g, 'M', SYMMETRY_NONE, upper(get_submatrix(s->AF, 0, 0, count, count)));
    return u_max == 0 ? 1 : read_norm(g, 'M', SYMMETRY_NONE, get_columns(s->A, 0, count)) / u_max;
}

static double estimate_condition(struct graph *g, const struct expert_system *s)
{
    const struct view rcond = graph_create_host_matrix(g, s->rcond.type, 1, 1);
    const char norm = s->trans == 'N' ? '1' : 'I';
    if (is_lower(s->A))
        dag_pocon(g, s->AF, read_norm(g, norm, SYMMETRY_HERMITIAN, s->A), rcond);
    else
        dag_gecon(g, norm, s->AF, read_norm(g, norm, SYMMETRY_NONE, s->A), rcond, NULL);
    graph_pop_info(g); /* gesvx does not report gecon's info for a NaN */
    const struct block result = graph_acquire(g, rcond, MODE_READ);
    return result.buffer ? get_element(result, 0, 0).re : NAN;
}

struct factored_system {
    const struct expert_system *system;
    int info; /* of the factorization */
};

static int compute_results(struct graph *g, struct view *outputs, const void *context, void *result)
{
    (void)result;
    const struct expert_system *s = ((const struct factored_system *)context)->system;
    const int info = ((const struct factored_system *)context)->info;
    const int64_t n = s->A.rows;
    if (!is_empty(s->pivot_growth))
        fill_output(g, outputs[OUTPUT_PIVOT_GROWTH], compute_pivot_growth(g, s, info ? info : n));
    if (info != 0) {
        outputs[OUTPUT_X].cols = outputs[OUTPUT_FERR].cols = outputs[OUTPUT_BERR].cols = 0;
        fill_output(g, outputs[OUTPUT_RCOND], 0);
        return info;
    }
    if (is_empty(s->X)) {
        fill_output(g, outputs[OUTPUT_FERR], 0);
        fill_output(g, outputs[OUTPUT_BERR], 0);
    } else {
        solve_and_refine(g, s, outputs);
    }
    const double rcond = estimate_condition(g, s);
    fill_output(g, outputs[OUTPUT_RCOND], rcond);
    return rcond < get_unit_roundoff(s->A.type) ? (int)n + 1 : 0;
}

struct equilibration dag_solve_expert(struct graph *g, const struct expert_system *system)
{
    struct expert_system s = *system;
    if (scale_system(g, &s) != 0)
        return s.equed;
    if (s.fact != 'F')
        factor_copy(g, &s);
    const struct factored_system factored = {&s, graph_pop_info(g)};
    if (factored.info < 0) /* the given pivots are invalid */
        graph_set_info(g, factored.info);
    else
        graph_run_transaction(
            g, &(struct transaction){
                   compute_results, &factored,
                   .outputs = {[OUTPUT_X] = {s.X, MODE_WRITE},
                               [OUTPUT_FERR] = {s.ferr, MODE_WRITE},
                               [OUTPUT_BERR] = {s.berr, MODE_WRITE},
                               [OUTPUT_RCOND] = {s.rcond, MODE_WRITE},
                               [OUTPUT_PIVOT_GROWTH] = {s.pivot_growth, MODE_WRITE}}});
    return s.equed;
}
