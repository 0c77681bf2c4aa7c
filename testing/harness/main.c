/* hyla-test: checks the accuracy of every routine on this machine. */
#include "testing/harness/harness.h"

#include "testing/common/program.h"

#include <inttypes.h>
#include <stdlib.h>

static const char USAGE[] =
    "usage: hyla-test [ROUTINE...] [OPTION...]\n"
    "Prints each case's scaled residual, which must be under 30. With no routine and no size, "
    "runs\n"
    "a standard suite. Exits with 0 if all cases pass, 1 if any fails, and 2 for bad usage.\n";

static const char EXTRA_OPTIONS_HELP[] =
    "Other options:\n"
    "  --sweep N            N random cases for each --seed, instead of every combination\n"
    "  --check auto|exact|estimate   residuals in full, or in O(n^2); auto: in full up to 512\n"
    "  --corrupt result|nan|outside  spoil each result, to see it fail\n"
    "  --list               print each routine with its kind and its standard names\n"
    "  --quiet              print only the failures and the total\n";

static const char ALL_VARIANTS[] =
    "--type s,d,c,z --side L,R --uplo L,U --trans N,T,C --transb N,T,C --diag N,U "
    "--norm 1,I,M,F --job V,N,A,O --range A,I,V --itype 1,2,3 --offload always";
static const char DEFAULT_VALUES[] = "--n 100 --nrhs 3 --alpha 0.7-0.4i --beta -1.3+0.2i --pad 3";

static const char *const STANDARD_SUITE[] = {
    "--n 0,1,150 --nb 32 --panel cpu,device --job V --range I --itype 1",
    "--routine getrf,geqrf,gels --shape 170x70,70x170 --nb 32 --panel cpu,device --matrix all",
    ("--routine potrf,gesv,getri,potri,trtrs,gecon,pocon,trcon,lange --n 100 --nb 32 --trans N "
     "--diag N --matrix all"),
    "--routine gesdd,gelsd --shape 90x40,40x90 --nb 16 --job V --matrix all",
    "--routine syevd,heevd,sysv,hesv --n 100 --nb 32 --job V --uplo L --matrix all",
    "--routine getrf,potrf,geqrf,gemm --type d --n 2000 --trans N --transb N",
};

static void run_combinations(struct harness *harness, struct options *options)
{
    options_set_defaults(options, DEFAULT_VALUES);
    options_complete(options);
    expand_routines(options);
    struct case_iterator cases;
    start_cases(&cases, options);
    do
        run_case(harness, &cases.case_spec);
    while (advance_case(&cases));
}

static bool has_explicit_cases(const struct options *options)
{
    for (enum axis axis = AXIS_SHAPE; axis <= AXIS_K; axis++)
        if (options->given[axis])
            return true;
    return options->given[AXIS_ROUTINE];
}

int main(int argc, char **argv)
{
    struct harness harness = {.program = argv[0], .check = "auto"};
    const char *sweep = NULL;
    bool help = false, list = false;
    const struct extra_option extras[] = {{"sweep", &sweep, NULL},
                                          {"check", &harness.check, NULL},
                                          {"corrupt", &harness.corrupt, NULL},
                                          {"quiet", NULL, &harness.quiet},
                                          {"list", NULL, &list},
                                          {"help", NULL, &help},
                                          {NULL, NULL, NULL}};
    struct options options;
    options_parse(&options, argc, argv, extras);
    parse_choice("check", harness.check, "auto,exact,estimate");
    if (harness.corrupt)
        parse_choice("corrupt", harness.corrupt, CORRUPTIONS);
    report_fatal_signals();

    if (help) {
        fputs(USAGE, stdout);
        print_routine_names();
        printf("%s%s", OPTIONS_HELP, EXTRA_OPTIONS_HELP);
    } else if (list) {
        list_routines();
    } else if (sweep) {
        options_set_defaults(&options, ALL_VARIANTS);
        run_sweep(&harness, &options, parse_integer("sweep", sweep, 1));
    } else if (has_explicit_cases(&options)) {
        options_set_defaults(&options, ALL_VARIANTS);
        run_combinations(&harness, &options);
    } else {
        for (size_t i = 0; i < LENGTH(STANDARD_SUITE); i++) {
            options_free(&options);
            options_parse(&options, argc, argv, extras);
            options_set_defaults(&options, STANDARD_SUITE[i]);
            options_set_defaults(&options, ALL_VARIANTS);
            run_combinations(&harness, &options);
        }
    }
    options_free(&options);
    free_pinned_operands();
    if (help || list)
        return EXIT_SUCCESS;
    if (harness.passed + harness.failed == 0)
        exit_with_error(EXIT_USAGE, "no routine named has a case with these options");
    printf("%" PRId64 " passed, %" PRId64 " failed\n", harness.passed, harness.failed);
    return harness.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
