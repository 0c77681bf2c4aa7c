/* hyla-conditioning: the time and the errors of the mixed-precision solvers as functions of the
   condition number, compared with the double-precision solvers. */
#include "testing/common/options.h"
#include "testing/common/peers.h"
#include "testing/common/program.h"
#include "timing/conditioning/system.h"

#include <float.h>
#include <hyla.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "usage: hyla-conditioning [OPTION VALUE]... > results.csv\n"
    "Solves systems that are in a device's memory, and prints a row for each solver.\n"
    "  --routine gesv|posv\n"
    "  --n 8192\n"
    "  --spectrum " SPECTRUM_NAMES "\n"
    "  --cond 1e1,1e3,1e5,1e7,1e9,1e12,1e15   for all but random\n"
    "  --repeats 1   the median is printed, and the first system gets one more call to warm up\n"
    "cuSOLVER solves the random system too, if a CUDA GPU is in use.\n";

enum solver { MIXED, DOUBLE, CUSOLVER };

struct plan {
    bool definite;
    int64_t n, repeats;
    struct list spectra, conds;
};

struct result {
    double seconds;
    int info, iter;
};

static struct plan read_plan(int argc, char **argv)
{
    enum { SHOW_HELP, ROUTINE, ORDER, REPEATS, SPECTRUM, COND, COUNT };
    static const struct option OPTIONS[COUNT + 1] = {
        [SHOW_HELP] = {.name = "help"},
        [ROUTINE] = {"routine", .has_arg = required_argument},
        [ORDER] = {"n", .has_arg = required_argument},
        [REPEATS] = {"repeats", .has_arg = required_argument},
        [SPECTRUM] = {"spectrum", .has_arg = required_argument},
        [COND] = {"cond", .has_arg = required_argument}};
    struct plan plan = {.n = 8192, .repeats = 1};
    struct flag_parser flags = {argc, argv, .options = OPTIONS};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_END;) {
        if (i == FLAGS_OPERAND)
            exit_with_usage_error("unexpected argument", flags.value);
        else if (i == SHOW_HELP)
            fputs(HELP, stdout), exit(EXIT_SUCCESS);
        else if (i == ROUTINE)
            plan.definite = parse_choice("routine", flags.value, "gesv,posv");
        else if (i == ORDER || i == REPEATS)
            *(i == ORDER ? &plan.n : &plan.repeats) =
                parse_integer(OPTIONS[i].name, flags.value, 1);
        else
            list_extend(i == COND ? &plan.conds : &plan.spectra, OPTIONS[i].name, flags.value);
    }
    if (plan.n > 1 << 24)
        exit_with_error(EXIT_USAGE, "--n is too large for any device");
    if (plan.spectra.count == 0)
        list_extend(&plan.spectra, "spectrum", SPECTRUM_NAMES);
    if (plan.conds.count == 0)
        list_extend(&plan.conds, "cond", "1e1,1e3,1e5,1e7,1e9,1e12,1e15");
    for (int i = 0; i < plan.spectra.count; i++)
        parse_choice("spectrum", plan.spectra.values[i], SPECTRUM_NAMES);
    for (int i = 0; i < plan.conds.count; i++)
        if (!(creal(parse_scalar("cond", plan.conds.values[i])) >= 1))
            exit_with_error(EXIT_USAGE, "--cond must be at least 1");
    return plan;
}

static struct result run_cusolver(const struct plan *plan, const struct system *s)
{
    const char *error = NULL;
    const struct peers *peers = peers_open(&error);
    const size_t column_bytes = (size_t)s->n * sizeof(double);
    const double unused = 0;
    const struct peer_call call = {plan->definite ? "posv" : "gesv",
                                   'd',
                                   .uplo = 'L',
                                   .trans = 'N',
                                   .m = s->n,
                                   .n = s->n,
                                   .nrhs = 1,
                                   &unused,
                                   &unused,
                                   {{s->copy, s->n, column_bytes * s->n, true, true, true},
                                    {s->x, s->n, column_bytes, true, true, true},
                                    {0},
                                    {s->ipiv, s->n, s->n * sizeof(int), true, false, true}}};
    struct peer_result result;
    if (!peers || (error = peers->run(list_gpus_in_use().ordinals[0], &call, false, &result)))
        exit_with_error(EXIT_FAILURE, "cuSOLVER: %s", error ? error : "peers.so did not load");
    return (struct result){result.resident_seconds, result.info, 0};
}

static struct result run_solver(const struct plan *plan, const struct system *s, enum solver solver)
{
    system_restore(s);
    if (solver == CUSOLVER)
        return run_cusolver(plan, s);
    const int64_t n = s->n;
    struct result r = {.seconds = -get_monotonic_seconds()};
    if (solver == DOUBLE)
        r.info = plan->definite ? hposv('L', n, 1, s->copy, n, s->x, n)
                                : hgesv(n, 1, s->copy, n, s->ipiv, s->x, n);
    else
        r.info = plan->definite ? hposv_mixed('L', n, 1, s->copy, n, s->b, n, s->x, n, &r.iter)
                                : hgesv_mixed(n, 1, s->copy, n, s->ipiv, s->b, n, s->x, n, &r.iter);
    r.seconds += get_monotonic_seconds();
    if (r.info < 0)
        exit_with_error(EXIT_FAILURE, "%s", hyla_strerror(r.info));
    return r;
}

static int compare_seconds(const void *a, const void *b)
{
    const double x = ((const struct result *)a)->seconds, y = ((const struct result *)b)->seconds;
    return (x > y) - (x < y);
}

/* Times `solver` and prints its CSV row. Returns false if a refined solution fails dsgesv's
   convergence criterion. */
static bool print_row(const struct plan *plan, const struct system *s, enum solver solver,
                      const char *spectrum, const char *cond, bool warm_up)
{
    static const char *const NAMES[] = {"mixed", "double", "cuSOLVER"};
    struct result *results = allocate_or_exit(plan->repeats, sizeof *results);
    for (int64_t i = warm_up ? -1 : 0; i < plan->repeats; i++)
        results[max_i64(i, 0)] = run_solver(plan, s, solver);
    const struct result last = results[plan->repeats - 1];
    const struct errors errors = last.info == 0 ? system_check(s) : (struct errors){NAN, NAN};
    qsort(results, plan->repeats, sizeof *results, compare_seconds);
    printf("%s,%lld,%s,%s,%s,%.6f,%d,%d,%.3e,%.3e\n", plan->definite ? "posv" : "gesv",
           (long long)s->n, spectrum, cond, NAMES[solver],
           (results[(plan->repeats - 1) / 2].seconds + results[plan->repeats / 2].seconds) / 2,
           last.info, last.iter, errors.backward, errors.forward);
    if (fflush(stdout) != 0 || ferror(stdout))
        exit_with_error(EXIT_FAILURE, "cannot write the output");
    free(results);
    return solver != MIXED || last.iter < 0 ||
           errors.backward <= sqrt((double)s->n) * DBL_EPSILON / 2;
}

int main(int argc, char **argv)
{
    if (hyla_check_environment() != 0)
        return EXIT_USAGE; /* the library has printed the error */
    struct plan plan = read_plan(argc, argv);
    struct system s = system_create(plan.n);
    bool passed = true, is_warmed_up[CUSOLVER + 1] = {false};
    puts("routine,n,spectrum,cond,solver,seconds,info,iter,backward_error,forward_error");
    for (int i = 0; i < plan.spectra.count; i++) {
        const char *name = plan.spectra.values[i];
        const enum spectrum spectrum = find_word_index(SPECTRUM_NAMES, name);
        const bool random = spectrum == SPECTRUM_RANDOM;
        const enum solver last = random && list_gpus_in_use().count > 0 ? CUSOLVER : DOUBLE;
        for (int j = 0; j < (random ? 1 : plan.conds.count); j++) {
            const char *cond = plan.conds.values[j];
            system_generate(&s, plan.definite, spectrum, creal(parse_scalar("cond", cond)));
            for (enum solver solver = MIXED; solver <= last; is_warmed_up[solver++] = true)
                passed &=
                    print_row(&plan, &s, solver, name, random ? "" : cond, !is_warmed_up[solver]);
        }
    }
    system_free(&s);
    list_free(&plan.spectra);
    list_free(&plan.conds);
    if (!passed)
        exit_with_error(EXIT_FAILURE, "a refined solution does not meet dsgesv's criterion");
}
