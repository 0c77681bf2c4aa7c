#include "testing/routines/cases.h"

#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <inttypes.h>
#include <string.h>

void expand_routines(struct options *options)
{
    struct list *given = &options->axes[AXIS_ROUTINE], names = {0};
    for (int i = 0; i < given->count; i++)
        if (strcmp(given->values[i], "all") != 0)
            list_append(&names, format_string("%s", find_routine_by_name(given->values[i])->name));
        else
            for (int r = 0; ROUTINES[r]; r++)
                list_append(&names, format_string("%s", ROUTINES[r]->name));
    list_free(given);
    *given = names;
}

void print_routine_names(void)
{
    printf("Routines: all");
    for (int r = 0; ROUTINES[r]; r++)
        printf("%s%s", r % 14 == 13 ? "\n          " : " ", ROUTINES[r]->name);
    printf("\n");
}

void list_routines(void)
{
    for (const struct routine *const *next = ROUTINES, *r; (r = *next); next++) {
        if (r == &CHAIN)
            continue;
        const int length = (int)strcspn(r->name, "_");
        printf("%s %s", r->name,
               r->double_only                    ? "mixed"
               : routine_has_axis(r, AXIS_ALPHA) ? "blas"
                                                 : "lapack");
        if (r->double_only)
            printf(" ds%.*s zc%.*s", length, r->name, length, r->name);
        else
            for (const char *type = r->hermitian    ? "cz"
                                    : r->orthogonal ? "sd"
                                                    : "sdcz";
                 *type; type++)
                printf(" %c%s", *type, r->name);
        printf("\n");
    }
}

static void load_current_case(struct case_iterator *cases)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        cases->case_spec.value[axis] = cases->options->axes[axis].values[cases->index[axis]];
}

void start_cases(struct case_iterator *cases, const struct options *options)
{
    *cases = (struct case_iterator){.options = options};
    load_current_case(cases);
}

bool advance_case(struct case_iterator *cases)
{
    const struct routine *routine = find_routine_by_name(cases->case_spec.value[AXIS_ROUTINE]);
    for (int axis = AXIS_COUNT - 1; axis >= 0; axis--) {
        if (routine_has_axis(routine, axis) &&
            ++cases->index[axis] < cases->options->axes[axis].count) {
            cases->changed_axis = axis;
            load_current_case(cases);
            return true;
        }
        cases->index[axis] = 0;
    }
    return false;
}

/* Setting HYLA_DEVICES again would reopen the devices, so only changed values are set. */
int apply_settings(const struct case_spec *case_spec)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        const char *setting = get_axis_setting(axis), *value = case_spec->value[axis];
        char current[512];
        if (!setting ||
            (hyla_get(setting, current, sizeof current) == 0 && strcmp(current, value) == 0))
            continue;
        if (axis < AXIS_ROUTINE)
            free_pinned_operands();
        if (hyla_set(setting, value) != 0)
            exit_with_error(EXIT_USAGE, "%s takes %s, not '%s'", setting, hyla_accepts(setting),
                            value);
    }
    int devices = hyla_start();
    if (devices < 0)
        exit_with_error(1, "devices %s: %s", case_spec->value[AXIS_DEVICES],
                        hyla_strerror(devices));
    return devices;
}

const char *format_axis_value(const struct problem *p, const struct case_spec *case_spec,
                              enum axis axis, char buffer[static 32])
{
    const int64_t sizes[] = {p->n, p->m, p->k, p->nrhs};
    if (axis < AXIS_N || axis > AXIS_NRHS)
        return case_spec->value[axis];
    snprintf(buffer, 32, "%" PRId64, sizes[axis - AXIS_N]);
    return buffer;
}

static bool is_relevant_axis(const struct problem *p, enum axis axis)
{
    if (axis == AXIS_COND)
        return (p->family >= FAMILY_CONDITIONED && p->family <= FAMILY_GRADED) ||
               p->family == FAMILY_CLUSTERED || p->family == FAMILY_GLUED;
    return axis != AXIS_ROUTINE && axis != AXIS_SHAPE && routine_has_axis(p->routine, axis);
}

int print_case(FILE *file, const struct problem *p, const struct case_spec *case_spec)
{
    static const enum axis PRINTED_AXES[] = {
        AXIS_M,      AXIS_N,      AXIS_K,     AXIS_NRHS, AXIS_SIDE,          AXIS_UPLO,
        AXIS_TRANS,  AXIS_TRANSB, AXIS_DIAG,  AXIS_NORM, AXIS_JOB,           AXIS_RANGE,
        AXIS_ITYPE,  AXIS_ALPHA,  AXIS_BETA,  AXIS_PAD,  AXIS_MATRIX,        AXIS_COND,
        AXIS_MEMORY, AXIS_MODE,   AXIS_PANEL, AXIS_NB,   AXIS_DEVICE_MEMORY, AXIS_DEVICES};
    int length = fprintf(file, "%c%s", p->type, p->routine->name);
    for (size_t i = 0; i < LENGTH(PRINTED_AXES); i++) {
        char buffer[32];
        const char *text = format_axis_value(p, case_spec, PRINTED_AXES[i], buffer);
        bool can_omit = PRINTED_AXES[i] >= AXIS_PAD || PRINTED_AXES[i] == AXIS_DEVICES;
        if (is_relevant_axis(p, PRINTED_AXES[i]) &&
            !(can_omit && find_word_index("0,random,host,blocking,auto", text) >= 0))
            length += fprintf(file, " %s=%s", get_axis_name(PRINTED_AXES[i]), text);
    }
    return length;
}

void print_arguments(FILE *file, const struct problem *p, const struct case_spec *case_spec)
{
    fputs(p->routine->name, file);
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        char buffer[32];
        if (is_relevant_axis(p, axis))
            fprintf(file, " --%s %s", get_axis_name(axis),
                    format_axis_value(p, case_spec, axis, buffer));
    }
}
