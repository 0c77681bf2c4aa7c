#include "testing/routines/problem.h"

#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <math.h>
#include <string.h>

static void round_scalar(const struct problem *p, enum axis axis, double complex *scalar,
                         union typed_scalar *typed)
{
    struct matrix cell = {p->type, 1, 1, 1, typed};
    const bool real = p->routine == &HERK || (p->routine == &HER2K && axis == AXIS_BETA);
    set_element(cell, 0, 0,
                !routine_has_axis(p->routine, axis) ? 1
                : real                              ? creal(*scalar)
                                                    : *scalar);
    *scalar = get_element(cell, 0, 0);
}

void problem_normalize(struct problem *p)
{
    const struct routine *routine = p->routine;
    int64_t *const sizes[] = {&p->m, &p->k, &p->nrhs};
    char *const options[] = {&p->side, &p->uplo, &p->trans, &p->transb,
                             &p->diag, &p->norm, &p->job,   &p->range};
    for (enum axis axis = AXIS_M; axis <= AXIS_NRHS; axis++)
        if (!routine_has_axis(routine, axis))
            *sizes[axis - AXIS_M] = p->n;
    for (enum axis axis = AXIS_SIDE; axis <= AXIS_RANGE; axis++)
        if (!routine_has_axis(routine, axis))
            *options[axis - AXIS_SIDE] = 'N';
    if (routine == &ORGQR || routine == &UNGQR) {
        p->n = min_i64(p->n, p->m);
        p->k = min_i64(p->k, p->n);
    }
    if (routine == &ORGLQ || routine == &UNGLQ) {
        p->m = min_i64(p->m, p->n);
        p->k = min_i64(p->k, p->m);
    }
    if (routine == &ORMQR || routine == &UNMQR || routine == &ORMLQ || routine == &UNMLQ ||
        routine == &GEMQRT)
        p->k = min_i64(p->k, p->side == 'L' ? p->m : p->n);
    if (routine == &GEQRT || routine == &GEMQRT)
        p->nrhs = max_i64(min_i64(p->nrhs, routine == &GEQRT ? min_i64(p->m, p->n) : p->k), 1);
    if (routine_has_axis(routine, AXIS_RANGE))
        p->k = min_i64(max_i64(p->k, 1), p->n);
    p->itype *= routine_has_axis(routine, AXIS_ITYPE);
    p->anorm = 1;
    round_scalar(p, AXIS_ALPHA, &p->alpha, &p->typed_alpha);
    round_scalar(p, AXIS_BETA, &p->beta, &p->typed_beta);
}

static int64_t parse_size(const struct problem *p, const struct case_spec *case_spec,
                          enum axis axis, int64_t from_shape)
{
    const char *text = case_spec->value[axis];
    if (from_shape >= 0)
        return from_shape;
    return strcmp(text, "n") == 0 ? p->n : parse_integer(get_axis_name(axis), text, 0);
}

bool problem_define(struct problem *p, const struct case_spec *case_spec)
{
    const char *const *value = case_spec->value;
    const struct routine *routine = find_routine_by_name(value[AXIS_ROUTINE]);
    *p = (struct problem){routine,
                          *value[AXIS_TYPE],
                          .side = *value[AXIS_SIDE],
                          .uplo = *value[AXIS_UPLO],
                          .trans = *value[AXIS_TRANS],
                          .transb = *value[AXIS_TRANSB],
                          .diag = *value[AXIS_DIAG],
                          .norm = *value[AXIS_NORM],
                          .job = *value[AXIS_JOB],
                          .range = *value[AXIS_RANGE],
                          .itype = *value[AXIS_ITYPE] - '0',
                          .alpha = parse_scalar("alpha", value[AXIS_ALPHA]),
                          .beta = parse_scalar("beta", value[AXIS_BETA])};

    int64_t shape[3] = {-1, -1, -1};
    if (strcmp(value[AXIS_SHAPE], "none") != 0)
        parse_shape(value[AXIS_SHAPE], shape);
    p->n = parse_size(p, case_spec, AXIS_N, shape[1]);
    p->m = parse_size(p, case_spec, AXIS_M, shape[0]);
    p->k = parse_size(p, case_spec, AXIS_K, shape[2]);
    p->nrhs = parse_size(p, case_spec, AXIS_NRHS, -1);
    problem_normalize(p);

    p->pad = strcmp(value[AXIS_PAD], "odd") == 0 ? -1 : parse_integer("pad", value[AXIS_PAD], 0);
    p->family = find_word_index(FAMILY_NAMES, value[AXIS_MATRIX]);
    p->seed = parse_integer("seed", value[AXIS_SEED], 0);
    p->cond = creal(parse_scalar("cond", value[AXIS_COND]));
    /* Grading alone leads to info = n + 1 without the risk of a pivot that is exactly zero. */
    if (!routine->any_cond && !(routine == &GESVX && p->family == FAMILY_GRADED))
        p->cond = fmin(p->cond, 0.01 / get_epsilon(p->type));

    bool is_unsupported = is_complex(p->type) ? p->trans == routine->invalid_trans
                                              : p->trans == 'C' && routine->lapack_trans;
    is_unsupported |= routine->double_only && (p->type == 's' || p->type == 'c');
    is_unsupported |= routine->lapack_types && routine->hermitian != is_complex(p->type);
    is_unsupported |= !routine->all_jobs && (p->job == 'A' || p->job == 'O');
    is_unsupported |= routine->norms && !strchr(routine->norms, p->norm);
    return !is_unsupported && (routine->families & 1U << p->family);
}

void problem_prepare(struct problem *p)
{
    p->routine->prepare(p);
    free_all_scratch();
}

int problem_call(const struct problem *p, bool in_graph)
{
    if (!in_graph)
        return p->routine->call_hyla(p);
    hyla_graph *graph = hyla_graph_open();
    if (!graph)
        return HYLA_ERROR_NO_MEMORY;
    hyla_graph_record(graph);
    int record_info = p->routine->call_hyla(p);
    int info = hyla_graph_close(graph);
    return record_info ? record_info : info;
}

double problem_check(struct problem *p, int info)
{
    static const char *const OVERWRITE_MESSAGES[OPERAND_COUNT] = {
        "wrote outside the output, in or around A",
        "wrote outside the output, in or around B",
        "wrote outside the output, in or around C",
        "wrote outside the output, in or around the pivots, tau or eigenvalues",
        "wrote outside the output, in or around the integers",
        "wrote outside the output, in or around the factors",
        "wrote outside the output, in or around the real results"};

    p->error_message = NULL;
    p->info = info;
    const bool is_warning = p->routine->is_expert_driver && !p->expected_info && info == p->n + 1;
    if (info != p->expected_info && !is_warning) {
        p->error_message = info < 0 ? hyla_strerror(info) : "wrong info";
        return NAN;
    }
    double residual = p->routine->compute_residual(p);
    free_all_scratch();
    for (int i = 0; i < OPERAND_COUNT && p->guarded; i++)
        if (!is_operand_intact(p, &p->operands[i]))
            p->error_message = OVERWRITE_MESSAGES[i];
    if (!p->error_message && !(residual < RESIDUAL_THRESHOLD))
        p->error_message = "residual";
    return residual;
}

bool is_operand_read(const struct operand *operand)
{
    return operand->before.type && !(operand->written && operand->overwritten);
}

double problem_count_flops(const struct problem *p)
{
    return (is_complex(p->type) ? 4 : 1) * p->routine->count_flops(p);
}
