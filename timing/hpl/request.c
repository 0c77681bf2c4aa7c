#include "timing/hpl/request.h"

#include "testing/common/options.h"
#include "testing/common/program.h"

#include <errno.h>
#include <hyla.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HPL_THRESHOLD 16.0
enum { MAX_FILE_BYTES = 1 << 20 };

const char USAGE[] =
    "usage: [mpirun -n RANKS] hyla-hpl [FILE] [-N ORDER] [-NB WIDTH] [-P ROWS] [-Q COLUMNS]\n"
    "                                  [--share] [--suggest] [--mixed]\n"
    "Solves HPL's problem with the devices of HYLA_DEVICES. Exits with 0 if every residual "
    "passes.\n"
    "  FILE        in the form of HPL.dat. Without FILE or -N, ./HPL.dat is read if it exists.\n"
    "              Options override its lines\n"
    "  -N ORDER    by default, one that takes a few seconds here\n"
    "  -NB WIDTH   the block width of the layout and the panels; by default Hyla's own choice\n"
    "  -P ROWS, -Q COLUMNS  the process grid; by default the squarest one of all the ranks\n"
    "  --share     also time sustained DGEMM on the CUDA GPUs, and print the share of it reached\n"
    "  --mixed     solve with hgesv_mixed, in one process. That is not an HPL result\n"
    "  --suggest   solve nothing, and print an HPL.dat for these ranks and their memory\n";

/* A number is 0 if it was not given. */
struct arguments {
    const char *file;
    int order, rows, columns;
};

const char *format_input_location(const struct request *request, int line)
{
    static char location[PATH_MAX + 16];
    snprintf(location, sizeof location, "%s:%d: ", request->file, line);
    return line > 0 ? location : "";
}

static void parse_block_width(struct request *request, const char *text)
{
    if (hyla_set("HYLA_NB", text) != 0 ||
        hyla_get("HYLA_NB", request->width, sizeof request->width) != 0)
        exit_with_error(EXIT_USAGE, "-NB takes %s, not '%s'", hyla_accepts("HYLA_NB"), text);
}

static struct arguments parse_arguments(struct request *request, int argc, char **argv)
{
    enum { HELP, SHARE, SUGGEST, MIXED, ORDER, WIDTH, ROWS, COLUMNS, COUNT };
    static const struct option OPTIONS[COUNT + 1] = {
        [HELP] = {.name = "help"},
        [SHARE] = {.name = "share"},
        [SUGGEST] = {.name = "suggest"},
        [MIXED] = {.name = "mixed"},
        [ORDER] = {"N", .has_arg = required_argument},
        [WIDTH] = {"NB", .has_arg = required_argument},
        [ROWS] = {"P", .has_arg = required_argument},
        [COLUMNS] = {"Q", .has_arg = required_argument}};
    struct arguments arguments = {0};
    struct flag_parser flags = {argc, argv, OPTIONS, .allows_single_dash = true};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_END;) {
        request->help |= i == HELP;
        request->compare_dgemm |= i == SHARE;
        request->suggest |= i == SUGGEST;
        request->mixed |= i == MIXED;
        if (i == ORDER)
            arguments.order = (int)parse_integer("-N", flags.value, 1);
        else if (i == WIDTH)
            parse_block_width(request, flags.value);
        else if (i == ROWS)
            arguments.rows = (int)parse_integer("-P", flags.value, 1);
        else if (i == COLUMNS)
            arguments.columns = (int)parse_integer("-Q", flags.value, 1);
        else if (i == FLAGS_OPERAND && arguments.file)
            exit_with_error(EXIT_USAGE, "one file is read, not both '%s' and '%s'", arguments.file,
                            flags.value);
        else if (i == FLAGS_OPERAND)
            arguments.file = flags.value;
    }
    return arguments;
}

static void read_file(struct request *request, const char *name)
{
    snprintf(request->file, sizeof request->file, "%s", name);
    char *bytes = allocate_or_exit(MAX_FILE_BYTES, 1);
    FILE *file = fopen(name, "rb");
    const size_t size = file ? fread(bytes, 1, MAX_FILE_BYTES, file) : 0;
    const int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    struct parse_error input_error;
    const bool is_valid = input_parse(bytes, size, &request->plan, &input_error);
    free(bytes);
    if (error)
        exit_with_error(EXIT_USAGE, "cannot read %s: %s", name, strerror(error));
    if (!is_valid)
        exit_with_error(EXIT_USAGE, "%s%s", format_input_location(request, input_error.line),
                        input_error.text);
}

struct value_list make_single_value_list(int64_t value)
{
    return (struct value_list){.count = 1, .items = {(int)min_i64(value, INT_MAX)}};
}

int choose_grid_rows(int ranks)
{
    int rows = 1;
    for (int side = 2; side <= ranks / side; side++)
        if (ranks % side == 0)
            rows = side;
    return rows;
}

/* A dimension that is 0 was not specified, and is chosen to use as many ranks as possible. */
static void set_grid_shape(struct plan *plan, int rows, int columns, int ranks)
{
    if (rows == 0 && columns == 0)
        rows = choose_grid_rows(ranks);
    plan->rows = make_single_value_list(rows > 0 ? rows : max_i64(ranks / max_i64(columns, 1), 1));
    plan->columns =
        make_single_value_list(columns > 0 ? columns : max_i64(ranks / plan->rows.items[0], 1));
}

static void require_ranks(const struct request *request, int ranks)
{
    const struct plan *plan = &request->plan;
    for (int i = 0; i < plan->rows.count; i++) {
        const int rows = plan->rows.items[i], columns = plan->columns.items[i];
        if ((int64_t)rows * columns > ranks)
            exit_with_error(
                EXIT_USAGE, "%sa %d x %d grid needs %" PRId64 " ranks, and this run has %d",
                format_input_location(request, rows > ranks ? plan->rows.line : plan->columns.line),
                rows, columns, (int64_t)rows * columns, ranks);
    }
}

void request_read(struct request *request, int argc, char **argv, int ranks)
{
    struct plan *plan = &request->plan;
    *request = (struct request){.plan = {.unit = UNIT_STDOUT, .threshold = HPL_THRESHOLD}};
    const struct arguments arguments = parse_arguments(request, argc, argv);
    if (request->help)
        return;
    if (request->mixed && ranks > 1)
        exit_with_error(EXIT_USAGE, "--mixed runs in one process, and this run has %d", ranks);
    if (arguments.file)
        read_file(request, arguments.file);
    else if (!arguments.order && !request->suggest && access("HPL.dat", F_OK) == 0)
        read_file(request, "HPL.dat");

    const int64_t width = strtoll(request->width, NULL, 10);
    if (arguments.order)
        plan->orders = make_single_value_list(arguments.order);
    if (width > 0)
        plan->block_sizes = make_single_value_list(width);
    if (arguments.rows || arguments.columns || plan->rows.count == 0)
        set_grid_shape(plan, arguments.rows, arguments.columns, ranks);
    require_ranks(request, ranks);
}
