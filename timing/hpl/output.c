#include "timing/hpl/output.h"

#include "testing/common/program.h"

#include <errno.h>
#include <hyla.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char SEPARATOR[] =
    "--------------------------------------------------------------------------------\n";
static const char DOUBLE_SEPARATOR[] =
    "================================================================================\n";

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other_path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

FILE *output_open(const struct request *request)
{
    const struct plan *plan = &request->plan;
    if (plan->unit == UNIT_STDOUT || plan->unit == UNIT_STDERR)
        return plan->unit == UNIT_STDOUT ? stdout : stderr;
    const char *location = format_input_location(request, OUTPUT_LINE);
    if (is_same_file(plan->output, request->file))
        exit_with_error(EXIT_USAGE, "%sthe results would overwrite this file", location);
    FILE *out = fopen(plan->output, "w");
    if (!out)
        exit_with_error(EXIT_USAGE, "%scannot write %s: %s", location, plan->output,
                        strerror(errno));
    return out;
}

void output_close(FILE *out)
{
    if (fflush(out) != 0 || ferror(out) || (out != stdout && out != stderr && fclose(out) != 0))
        exit_with_error(EXIT_FAILURE, "the results could not all be written");
}

static void print_list(FILE *out, const char *name, const struct value_list *values)
{
    fprintf(out, "%-7s:", name);
    for (int i = 0; i < values->count; i++)
        fprintf(out, "%8d ", values->items[i]);
    fputc('\n', out);
}

static void print_plan(FILE *out, const struct request *request)
{
    const struct plan *plan = &request->plan;
    print_list(out, "N", &plan->orders);
    print_list(out, "NB", &plan->block_sizes);
    fprintf(out, "PMAP   : %s-major process mapping\n", plan->column_major ? "Column" : "Row");
    print_list(out, "P", &plan->rows);
    print_list(out, "Q", &plan->columns);
    if (request->file[0])
        fprintf(out,
                "\nLines %d to %d of %s are ignored, and add no runs: PFACT, NBMIN, NDIV, RFACT,\n"
                "BCAST, DEPTH, SWAP and its threshold, L1, U, EQUIL and ALIGN.\n",
                FIRST_TUNING_LINE, LAST_TUNING_LINE, request->file);
}

static void print_cluster(FILE *out, const struct cluster *cluster)
{
    int nodes = 0;
    for (int rank = 0; rank < cluster->size; rank++)
        nodes += cluster->resources[rank].node_group.first == rank;
    fprintf(out, "\nRanks    : %d on %d node%s\nCores    : %d on rank 0\n", cluster->size, nodes,
            nodes == 1 ? "" : "s", count_allowed_cores());
    struct hyla_device device;
    for (int i = 0; i < cluster->resources[0].device_count && hyla_device(i, &device) == 0; i++)
        fprintf(out, "Device   : %s on rank 0, %s\n", device.name, device.model);
    const int n = compute_max_order(cluster, cluster->size), rows = choose_grid_rows(cluster->size);
    const int columns = cluster->size / rows;
    fprintf(out, "Suggested: N=%d NB=%d P=%d Q=%d, for the memory at hand\n", n,
            suggest_block_size(n, rows, columns), rows, columns);
}

void print_header(FILE *out, const struct request *request, const struct cluster *cluster,
                  double startup_seconds)
{
    fprintf(out, "%sHyla %s: %s\n%s", DOUBLE_SEPARATOR, hyla_version(),
            request->mixed ? "Linpack's system in mixed precision. This is NOT an HPL result"
                           : "the Linpack benchmark, in native FP64",
            DOUBLE_SEPARATOR);
    print_plan(out, request);
    print_cluster(out, cluster);
    fprintf(out, "Start-up : %.2f s, not timed\n%s", startup_seconds, SEPARATOR);
    if (request->plan.threshold > 0)
        fprintf(out,
                "- The scaled residual is "
                "||Ax-b||_oo / ( eps * ( || x ||_oo * || A ||_oo + || b ||_oo ) * N )\n"
                "- eps is %e, and the residual must be less than %#.3g\n\n",
                HPL_EPSILON, request->plan.threshold);
    fflush(out);
}

static void print_time(FILE *out, const char *label, time_t timestamp)
{
    char text[64] = "";
    struct tm local;
    if (localtime_r(&timestamp, &local))
        strftime(text, sizeof text, "%a %b %e %H:%M:%S %Y", &local);
    fprintf(out, "HPL_pdgesv() %s %s\n\n", label, text);
}

static void print_refinement(FILE *out, const struct trial_result *result)
{
    fprintf(out, "Mixed    : iter = %d, %s on the %s. The rate counts FP64's operations\n",
            result->iter, result->iter >= 0 ? "refined" : "solved in FP64 after all",
            result->offloaded ? "devices" : "host");
}

/* The GPUs' energy counters are updated about ten times a second. */
static void print_energy(FILE *out, const struct trial_result *result)
{
    const struct energy energy = result->energy;
    if (!(energy.joules > 0))
        return;
    const double watts = energy.joules / result->seconds;
    fprintf(out, "Energy   : %.1f J on %d card%s, %.0f W, %.4g GFLOP/s per watt%s\n", energy.joules,
            energy.gpu_count, energy.gpu_count == 1 ? "" : "s", watts, result->gflops / watts,
            result->seconds < 2 ? " (rough: a short run)" : "");
}

static void print_check(FILE *out, const struct norms *norms, bool passed)
{
    fprintf(out, "%s||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= %16.8e ...... %s\n",
            SEPARATOR, norms->scaled, passed ? "PASSED" : "FAILED");
    if (!passed)
        fprintf(out,
                "||Ax-b||_oo  . . . . . . . . . . . . . . . . . = %18.6f\n"
                "||A||_oo . . . . . . . . . . . . . . . . . . . = %18.6f\n"
                "||x||_oo . . . . . . . . . . . . . . . . . . . = %18.6f\n"
                "||x||_1  . . . . . . . . . . . . . . . . . . . = %18.6f\n"
                "||b||_oo . . . . . . . . . . . . . . . . . . . = %18.6f\n",
                norms->residual, norms->a, norms->x, norms->x_sum, norms->b);
}

void print_trial_result(FILE *out, const struct plan *plan, struct trial trial,
                        const struct trial_result *result)
{
    fprintf(
        out,
        "%sT/V                N    NB     P     Q               Time                 Gflops\n%s",
        DOUBLE_SEPARATOR, SEPARATOR);
    /* Parsers of HPL's output look for a line that begins with W. */
    if (trial.mixed)
        fputs("not-HPL ", out);
    else
        fprintf(out, "W%c%-6s", plan->column_major ? 'C' : 'R',
                result->offloaded ? "hyla" : "host");
    fprintf(out, "%12" PRId64 " %5" PRId64 " %5d %5d %18.2f    %19.4e\n", trial.n, trial.nb,
            result->shape[0], result->shape[1], result->seconds, result->gflops);
    if (trial.mixed) {
        print_refinement(out, result);
    } else {
        print_time(out, "start time", result->start_time);
        print_time(out, "end time  ", result->end_time);
    }
    if (result->info != 0) {
        fprintf(out, "The solve returned %d: %s ...... FAILED\n", result->info,
                hyla_strerror(result->info));
    } else {
        fprintf(out, "Panels   : %" PRId64 " wide\n", result->width);
        print_energy(out, result);
        if (trial.threshold > 0)
            print_check(out, &result->norms, result->passed);
    }
    fflush(out);
}

void print_summary(FILE *out, const struct plan *plan, int passed, int failed)
{
    fprintf(out, "%s\nFinished %6d tests with the following results:\n", DOUBLE_SEPARATOR,
            passed + failed);
    fprintf(out, "         %6d tests completed %s,\n", passed,
            plan->threshold > 0 ? "and passed residual checks" : "without checking");
    if (plan->threshold > 0 || failed > 0)
        fprintf(out, "         %6d tests completed and failed residual checks,\n", failed);
    fprintf(out,
            "              0 tests skipped because of illegal input values.\n%s\nEnd of Tests.\n%s",
            SEPARATOR, DOUBLE_SEPARATOR);
    fflush(out);
}
