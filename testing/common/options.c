#include "testing/common/options.h"

#include "testing/common/generate.h"
#include "testing/common/program.h"

#include <hyla.h>
#include <stdlib.h>
#include <string.h>

const char OPTIONS_HELP[] =
    "Lists, such as 0,1,100:500:100 or 16:4096:x2; every combination is run:\n"
    "  --type s,d,c,z       --n N   --m N   --k N (both follow n)   --nrhs N\n"
    "  --shape MxN[xK]      instead of --m, --n and --k\n"
    "  --side L,R   --uplo L,U   --trans N,T,C   --transb N,T,C   --diag N,U\n"
    "  --norm 1,I,M,F   --range A,I,V (I: the middle --k)   --itype 1,2,3\n"
    "  (for gesvx and posvx, --itype is fact = E,N,F; for geqrt and gemqrt, --nrhs is nb)\n"
    "  --job V,N,A,O (for an SVD: the thin factors, none, all, or one of them in A)\n"
    "  --alpha X   --beta X such as 1,0,0.7-0.4i\n"
    "  --pad N,odd          leading dimension less the number of rows\n"
    "  --matrix all," FAMILY_NAMES "\n"
    "  --cond X   --seed N\n"
    "  --memory host,pinned,device,mixed,fenced\n"
    "  --mode blocking,graph   --graph (the same as --mode graph)\n"
    "  --offload --panel --nb --device-memory --emu-seed   the HYLA_ settings of those names\n"
    "  --devices LIST       one HYLA_DEVICES; repeat the option for more\n";

enum kind { KIND_WORD, KIND_INTEGER, KIND_SCALAR, KIND_SHAPE, KIND_SETTING, KIND_ROUTINE };

static const struct {
    const char *name;
    enum kind kind;
    /* accepted in addition to the values of `kind`; the first is the default */
    const char *words;
    const char *setting; /* the HYLA_ setting that the axis controls, or NULL */
} AXES[AXIS_COUNT] = {
    [AXIS_DEVICES] = {"devices", KIND_SETTING, "", "HYLA_DEVICES"},
    [AXIS_EMU_SEED] = {"emu-seed", KIND_SETTING, "", "HYLA_EMU_SEED"},
    [AXIS_ROUTINE] = {"routine", KIND_ROUTINE, "all", NULL},
    [AXIS_TYPE] = {"type", KIND_WORD, "d,s,c,z", NULL},
    [AXIS_SHAPE] = {"shape", KIND_SHAPE, "none", NULL},
    [AXIS_N] = {"n", KIND_INTEGER, "0", NULL},
    [AXIS_M] = {"m", KIND_INTEGER, "n", NULL},
    [AXIS_K] = {"k", KIND_INTEGER, "n", NULL},
    [AXIS_NRHS] = {"nrhs", KIND_INTEGER, "1,n", NULL},
    [AXIS_SIDE] = {"side", KIND_WORD, "L,R", NULL},
    [AXIS_UPLO] = {"uplo", KIND_WORD, "L,U", NULL},
    [AXIS_TRANS] = {"trans", KIND_WORD, "N,T,C", NULL},
    [AXIS_TRANSB] = {"transb", KIND_WORD, "N,T,C", NULL},
    [AXIS_DIAG] = {"diag", KIND_WORD, "N,U", NULL},
    [AXIS_NORM] = {"norm", KIND_WORD, "1,I,M,F", NULL},
    [AXIS_JOB] = {"job", KIND_WORD, "V,N,A,O", NULL},
    [AXIS_RANGE] = {"range", KIND_WORD, "A,I,V", NULL},
    [AXIS_ITYPE] = {"itype", KIND_WORD, "1,2,3", NULL},
    [AXIS_ALPHA] = {"alpha", KIND_SCALAR, "1", NULL},
    [AXIS_BETA] = {"beta", KIND_SCALAR, "0", NULL},
    [AXIS_PAD] = {"pad", KIND_INTEGER, "0,odd", NULL},
    [AXIS_MATRIX] = {"matrix", KIND_WORD, FAMILY_NAMES, NULL},
    [AXIS_COND] = {"cond", KIND_SCALAR, "1e16", NULL},
    [AXIS_SEED] = {"seed", KIND_INTEGER, "1", NULL},
    [AXIS_MEMORY] = {"memory", KIND_WORD, "host,pinned,device,mixed,fenced", NULL},
    [AXIS_MODE] = {"mode", KIND_WORD, "blocking,graph", NULL},
    [AXIS_OFFLOAD] = {"offload", KIND_SETTING, "", "HYLA_OFFLOAD"},
    [AXIS_PANEL] = {"panel", KIND_SETTING, "", "HYLA_PANEL"},
    [AXIS_NB] = {"nb", KIND_SETTING, "", "HYLA_NB"},
    [AXIS_DEVICE_MEMORY] = {"device-memory", KIND_SETTING, "", "HYLA_DEVICE_MEMORY"},
};

const char *get_axis_name(enum axis axis)
{
    return AXES[axis].name;
}

const char *get_axis_setting(enum axis axis)
{
    return AXES[axis].setting;
}

/* The first call must come before any setting is changed. */
static const char *get_initial_setting(enum axis axis)
{
    static char values[AXIS_COUNT][512];
    static bool is_initialized;
    if (!is_initialized && hyla_check_environment() != 0)
        exit(EXIT_USAGE); /* the library has printed the reason */
    for (int a = 0; a < AXIS_COUNT && !is_initialized; a++)
        if (AXES[a].setting && hyla_get(AXES[a].setting, values[a], sizeof values[a]) != 0)
            exit_with_error(EXIT_FAILURE, "the library does not know %s", AXES[a].setting);
    is_initialized = true;
    return values[axis];
}

static void validate_value(enum axis axis, const char *value)
{
    const char *name = AXES[axis].name, *setting = AXES[axis].setting;
    int64_t sizes[3];
    if (find_word_index(AXES[axis].words, value) >= 0)
        return;
    switch (AXES[axis].kind) {
    case KIND_WORD:
        parse_choice(name, value, AXES[axis].words);
        break;
    case KIND_INTEGER:
        parse_integer(name, value, 0);
        break;
    case KIND_SCALAR:
        if (creal(parse_scalar(name, value)) < 1 && axis == AXIS_COND)
            exit_with_error(EXIT_USAGE, "--cond takes numbers from 1 up, not '%s'", value);
        break;
    case KIND_SHAPE:
        parse_shape(value, sizes);
        break;
    case KIND_SETTING:
        if (!*value || hyla_set(setting, value) != 0)
            exit_with_error(EXIT_USAGE, "--%s takes %s, not '%s'", name, hyla_accepts(setting),
                            value);
        break;
    case KIND_ROUTINE:
        break;
    }
}

static void extend_axis(struct options *options, enum axis axis, const char *text)
{
    struct list *list = &options->axes[axis];
    int first = list->count;
    if (axis == AXIS_DEVICES)
        list_append(list, format_string("%s", text));
    else if (AXES[axis].kind == KIND_WORD && strcmp(text, "all") == 0)
        list_extend(list, AXES[axis].name, AXES[axis].words);
    else
        list_extend(list, AXES[axis].name, text);
    for (int i = first; i < list->count; i++)
        validate_value(axis, list->values[i]);
}

static void extend_given_axis(struct options *options, enum axis axis, const char *text)
{
    extend_axis(options, axis, text);
    options->given[axis] = true;
}

static enum axis find_axis(const char *option)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        if (strncmp(option, "--", 2) == 0 && strcmp(option + 2, AXES[axis].name) == 0)
            return axis;
    exit_with_usage_error("unknown option", option);
}

/* Indices in the option table: the axes, then --graph, then the extra options. */
enum { OPTION_GRAPH = AXIS_COUNT, FIRST_EXTRA };

static struct option *create_option_table(const struct extra_option *extras)
{
    int count = 0;
    while (extras[count].name)
        count++;
    struct option *table = allocate_or_exit(FIRST_EXTRA + count + 1, sizeof *table);
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        table[axis] = (struct option){AXES[axis].name, .has_arg = required_argument};
    table[OPTION_GRAPH].name = "graph";
    for (int i = 0; i < count; i++)
        table[FIRST_EXTRA + i] = (struct option){
            extras[i].name, .has_arg = extras[i].value ? required_argument : no_argument};
    return table;
}

void options_parse(struct options *options, int argc, char **argv,
                   const struct extra_option *extras)
{
    *options = (struct options){0};
    get_initial_setting(AXIS_DEVICES);
    struct option *table = create_option_table(extras);
    struct flag_parser flags = {argc, argv, .options = table};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_END;) {
        if (i < AXIS_COUNT)
            extend_given_axis(options, i == FLAGS_OPERAND ? AXIS_ROUTINE : i, flags.value);
        else if (i == OPTION_GRAPH)
            extend_given_axis(options, AXIS_MODE, "graph");
        else if (extras[i - FIRST_EXTRA].value)
            *extras[i - FIRST_EXTRA].value = flags.value;
        else
            *extras[i - FIRST_EXTRA].flag = true;
    }
    free(table);
    if (options->given[AXIS_SHAPE]) {
        if (options->given[AXIS_M] || options->given[AXIS_N] || options->given[AXIS_K])
            exit_with_error(EXIT_USAGE, "--shape cannot be combined with --m, --n or --k");
        extend_given_axis(options, AXIS_N, "0");
    }
}

void options_set_defaults(struct options *options, const char *text)
{
    char *copy = format_string("%s", text), *rest = copy;
    while (rest) {
        enum axis axis = find_axis(strsep(&rest, " "));
        const char *value = strsep(&rest, " ");
        if (value && options->axes[axis].count == 0)
            extend_axis(options, axis, value);
    }
    free(copy);
}

void options_complete(struct options *options)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        const char *words = AXES[axis].words;
        if (options->axes[axis].count == 0)
            list_append(&options->axes[axis],
                        AXES[axis].setting
                            ? format_string("%s", get_initial_setting(axis))
                            : format_string("%.*s", (int)strcspn(words, ","), words));
    }
}

void options_free(struct options *options)
{
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        list_free(&options->axes[axis]);
}
