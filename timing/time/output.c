/* Table and CSV output. Each row is flushed immediately, so an interrupted run keeps its
   results. */
#include "timing/time/timing.h"

#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_table;
static FILE *csv_files[2];

static bool is_column(enum axis axis)
{
    return axis != AXIS_SHAPE && axis != AXIS_EMU_SEED;
}

void output_open(bool csv, const char *file)
{
    has_table = !csv;
    csv_files[0] = csv ? stdout : NULL;
    csv_files[1] = file ? fopen(file, "w") : NULL;
    if (file && !csv_files[1])
        exit_with_error(EXIT_USAGE, "cannot write %s: %s", file, strerror(errno));
    for (size_t f = 0; f < LENGTH(csv_files); f++) {
        if (!csv_files[f])
            continue;
        for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
            if (is_column(axis))
                fprintf(csv_files[f], "%s,", get_axis_name(axis));
        fputs("implementation,seconds,gflops,ratio,first-seconds,residual,verdict,offloaded,"
              "block-width,uploaded-bytes,downloaded-bytes,peak-device-bytes,note\n",
              csv_files[f]);
    }
}

void output_close(void)
{
    if (csv_files[1] && (ferror(csv_files[1]) || fclose(csv_files[1]) != 0))
        exit_with_error(EXIT_FAILURE, "the CSV file could not be written");
}

static void write_text(FILE *file, const char *text)
{
    fprintf(file, strchr(text, ',') ? "\"%s\"," : "%s,", text);
}

static void write_number(FILE *file, double number)
{
    fprintf(file, isfinite(number) && number > 0 ? "%.6g," : ",", number);
}

static const char *get_status_text(const struct row *row)
{
    return row->failure_reason    ? "FAILED"
           : row->simulated       ? "simulated"
           : isnan(row->seconds)  ? "not run"
           : isnan(row->residual) ? ""
                                  : "passed";
}

static void write_csv(const char *const fields[AXIS_COUNT], const struct row *row, double gflops,
                      double ratio)
{
    for (size_t f = 0; f < LENGTH(csv_files); f++) {
        FILE *file = csv_files[f];
        if (!file)
            continue;
        for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
            if (is_column(axis))
                write_text(file, fields[axis] ? fields[axis] : "");
        write_text(file, row->implementation);
        write_number(file, row->seconds);
        write_number(file, gflops);
        write_number(file, ratio);
        write_number(file, row->first_seconds);
        fprintf(file, isnan(row->residual) ? "," : "%.3g,", row->residual);
        write_text(file, get_status_text(row));
        if (row->is_hyla)
            fprintf(file, "%s,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",",
                    row->offloaded ? "yes" : "no", row->block_width, row->uploaded, row->downloaded,
                    row->peak_bytes);
        else
            fputs(",,,,,", file);
        fprintf(file, "\"%s\"\n", row->failure_reason ? row->failure_reason : row->note);
    }
    fflush(NULL);
}

static void print_seconds(double seconds)
{
    static const char *const UNITS[] = {"s ", "ms", "us", "ns"};
    size_t unit = 0;
    for (; seconds < 1 && unit + 1 < LENGTH(UNITS); unit++)
        seconds *= 1000;
    printf(" %8.3f %s", seconds, UNITS[unit]);
}

void print_startup(const struct case_spec *choice, int devices, double seconds)
{
    if (has_table) {
        struct hyla_device device;
        printf("Hyla %s on %d cores", hyla_version(), count_allowed_cores());
        for (int i = 0; i < devices && hyla_device(i, &device) == 0; i++)
            printf(", %s (%s)", device.name, device.model);
        printf("; start-up took %.3f s. The ratio is a peer's time over Hyla's.\n", seconds);
        printf("  %-16s %11s %10s %7s %11s %9s\n", "", "median", "GFLOP/s", "ratio", "first call",
               "residual");
    }
    const char *fields[AXIS_COUNT] = {
        [AXIS_DEVICES] = choice->value[AXIS_DEVICES], [AXIS_ROUTINE] = "start"};
    write_csv(fields, &(struct row){"Hyla", .seconds = seconds, .residual = NAN}, 0, 0);
}

void print_simulation_header(void)
{
    if (has_table)
        printf("Hyla %s, in simulated time. Nothing is computed.\n  %-16s %11s %10s\n",
               hyla_version(), "", "time", "GFLOP/s");
}

void print_sustained_rate(const struct case_spec *choice, int64_t order, double gflops)
{
    char n[32];
    snprintf(n, sizeof n, "%" PRId64, order);
    struct row row = {"cuBLAS", .seconds = 2e-9 * pow((double)order, 3) / gflops, .residual = NAN};
    if (has_table) {
        printf("sustained dgemm n=%s\n  %-16s", n, row.implementation);
        print_seconds(row.seconds);
        printf(" %10.2f\n", gflops);
    }
    const char *fields[AXIS_COUNT] = {[AXIS_DEVICES] = choice->value[AXIS_DEVICES],
                                      [AXIS_ROUTINE] = "sustained",
                                      [AXIS_TYPE] = "d",
                                      [AXIS_N] = n};
    write_csv(fields, &row, gflops, 0);
}

void print_case_heading(const struct problem *p, const struct case_spec *choice)
{
    if (has_table) {
        print_case(stdout, p, choice);
        printf("\n");
        fflush(stdout);
    }
}

static void print_row(const struct row *row, double gflops, double ratio)
{
    printf("  %-16s", row->implementation);
    if (!isnan(row->seconds)) {
        print_seconds(row->seconds);
        printf(ratio > 0 ? " %10.2f %7.3f" : " %10.2f        ", gflops, ratio);
        if (row->first_seconds > 0)
            print_seconds(row->first_seconds);
        if (!row->simulated)
            printf(" %*.2e", row->first_seconds > 0 ? 9 : 21, row->residual);
    }
    printf(" %s", get_status_text(row));
    if (row->failure_reason)
        printf(" (%s)", row->failure_reason);
    if (row->offloaded)
        printf("; offloaded, nb %" PRId64 ", %.4g GB up, %.4g down", row->block_width,
               1e-9 * (double)row->uploaded, 1e-9 * (double)row->downloaded);
    else if (row->is_hyla)
        printf("; on the host");
    if (row->peak_bytes > 0)
        printf(", %.4g GB held", 1e-9 * (double)row->peak_bytes);
    printf("%s%s\n", *row->note ? "; " : "", row->note);
}

void print_linpack_prediction(const struct hyla_grid *grid, const struct row *row)
{
    char n[32];
    snprintf(n, sizeof n, "%" PRId64, grid->n);
    const double gflops = 1e-9 * grid->flops / row->seconds;
    struct row annotated = *row;
    snprintf(annotated.note, sizeof annotated.note,
             "nb %" PRId64 ", %.1f%% of DGEMM; a rank receives %.0f bytes in %.0f messages",
             row->block_width, 100 * gflops / grid->dgemm_gflops, grid->received_bytes,
             grid->messages);
    if (has_table) {
        printf("linpack n=%s layout=%" PRId64 "\n  %-16s", n, grid->nb, row->implementation);
        print_seconds(row->seconds);
        printf(" %10.0f simulated; %s\n", gflops, annotated.note);
    }
    const char *fields[AXIS_COUNT] = {[AXIS_ROUTINE] = "linpack", [AXIS_TYPE] = "d", [AXIS_N] = n};
    write_csv(fields, &annotated, gflops, 0);
}

void print_result_row(const struct problem *p, const struct case_spec *choice,
                      const struct row *row, double baseline_seconds)
{
    double gflops = row->seconds > 0 ? 1e-9 * problem_count_flops(p) / row->seconds : 0;
    double ratio = baseline_seconds > 0 ? row->seconds / baseline_seconds : 0;
    if (has_table)
        print_row(row, gflops, ratio);

    char buffers[AXIS_COUNT][32];
    const char *fields[AXIS_COUNT];
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        fields[axis] = routine_has_axis(p->routine, axis)
                           ? format_axis_value(p, choice, axis, buffers[axis])
                           : NULL;
    write_csv(fields, row, gflops, ratio);
}
