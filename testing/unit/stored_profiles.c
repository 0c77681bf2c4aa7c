/* Profiles of format 1 that earlier versions stored are read in full. The files never change:
   `hyla tune` wrote h200.profile at commit f448715, and emu.profile at commit b77b2c5. */
#include "src/machine/profile.h"
#include "testing/unit/check.h"

#include <hyla.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char H200_PROFILE[] = "testing/compatibility/h200.profile";
static const char EMU_PROFILE[] = "testing/compatibility/emu.profile";

/* The order of the lines in a section of format 1. A GPU has no line for the last family. */
static const enum family FAMILIES[] = {FAMILY_GEMM,  FAMILY_SYRK,  FAMILY_TRSM,  FAMILY_SWAP,
                                       FAMILY_GETRF, FAMILY_POTRF, FAMILY_GEQRF, FAMILY_LIBRARY};
static const enum type TYPES[] = {TYPE_S, TYPE_D, TYPE_C, TYPE_Z};
enum { FAMILIES_ON_HOST = sizeof FAMILIES / sizeof *FAMILIES, LINE_BYTES = 256 };

static bool read_profile(const char *path, struct profile *profile)
{
    char reason[REASON_BYTES];
    const bool is_read = profile_read(path, profile, reason);
    if (!CHECK(is_read))
        fprintf(stderr, "%s: %s\n", path, reason);
    return is_read;
}

/* Checks that the next number on the indented lines of `file` is `value`. */
static void check_next_number(FILE *file, double value)
{
    char word[LINE_BYTES], *end = word;
    double expected = NAN;
    while ((end == word || *end) && fscanf(file, "%255s", word) == 1)
        expected = strtod(word, &end);
    if (!CHECK(value == expected || fabs(value - expected) <= 1e-14 * fabs(value)))
        fprintf(stderr, "the profile has %.17g, but %.17g was read\n", expected, value);
}

static void check_section(FILE *file, const struct profile_section *section, const char *heading)
{
    char line[LINE_BYTES];
    while (fgets(line, sizeof line, file) && strcmp(line, heading) != 0)
        continue;
    const struct rates *rates = &section->rates;
    snprintf(line, sizeof line, "%s %ld %s %s\n", section->kind, (long)section->size,
             rates->is_host ? "threads" : "MiB", section->model);
    CHECK(strcmp(line, heading) == 0);
    const double metrics[] = {1e6 * rates->launch,  1e6 * rates->latency, 1e-9 * rates->link,
                              1e-9 * rates->duplex, 1e-9 * rates->memory, rates->contention,
                              rates->throttling};
    for (size_t i = 0; i < sizeof metrics / sizeof *metrics; i++)
        check_next_number(file, metrics[i]);
    for (size_t t = 0; t < sizeof TYPES / sizeof *TYPES; t++) {
        for (int f = 0; f < FAMILIES_ON_HOST - !rates->is_host; f++) {
            const double *seconds = rates->seconds[TYPES[t]][FAMILIES[f]];
            check_next_number(file, 1e6 * seconds[TERM_STEPS]);
            check_next_number(file, 1e-9 / seconds[TERM_BYTES]);
            check_next_number(file, 1e-9 / seconds[TERM_FLOPS]);
        }
    }
}

/* Most kernels, such as the eigensolvers', have no line in format 1. */
static void check_all_kernels_have_durations(const struct rates *rates)
{
    for (enum type type = TYPE_S; type < TYPE_INT; type++) {
        const struct block A = make_block(type, NULL, 256, 256, 256);
        const struct arguments x = {
            .a = A, .b = A, .c = A, .band = make_full_band(), .transa = 'N'};
        for (enum kernel kernel = KERNEL_DOWNLOAD + 1; kernel < KERNEL_COUNT; kernel++) {
            const double seconds = get_total_seconds(estimate_kernel_duration(rates, kernel, &x));
            if (!CHECK(seconds > 0 && seconds < 10))
                fprintf(stderr, "kernel %d of type %d takes %g s\n", kernel, type, seconds);
        }
    }
}

static void test_stored_profile(const char *path, const char *host_heading, const char *gpu_heading)
{
    static struct profile profile;
    FILE *file = fopen(path, "re");
    if (CHECK(file) && read_profile(path, &profile) && CHECK_EQUAL(profile.count, 1)) {
        check_section(file, &profile.host, host_heading);
        check_section(file, &profile.gpus[0], gpu_heading);
        check_all_kernels_have_durations(&profile.host.rates);
        check_all_kernels_have_durations(&profile.gpus[0].rates);
    }
    if (file)
        fclose(file);
}

/* `hyla tune` stores no line for a kernel that the back end did not have. The estimate for such a
   kernel is within a factor of 2 of its measured time. */
static void test_estimate_of_missing_kernel(enum family family)
{
    static struct profile measured, incomplete;
    char path[] = "/tmp/hyla-profile-XXXXXX", reason[REASON_BYTES];
    if (!read_profile(H200_PROFILE, &measured) || !CHECK(close(mkstemp(path)) == 0))
        return;
    incomplete = measured;
    memset(incomplete.gpus[0].rates.seconds[TYPE_D][family], 0, sizeof(double[TERM_COUNT]));
    if (CHECK(profile_write(path, &incomplete, reason)) && read_profile(path, &incomplete)) {
        const struct shape shape = {family, TYPE_D, 8192, 512, family == FAMILY_SYRK ? 512 : 0};
        const double ratio =
            get_total_seconds(estimate_shape_duration(&incomplete.gpus[0].rates, shape)) /
            get_total_seconds(estimate_shape_duration(&measured.gpus[0].rates, shape));
        if (!CHECK(ratio > 0.5 && ratio < 2))
            fprintf(stderr, "family %d: estimated / measured time is %g\n", family, ratio);
    }
    unlink(path);
}

static int factor_matrix(void *matrix)
{
    return hdpotrf('L', 32768, matrix, 32768);
}

/* The H200 factors the matrix of factor_matrix in 0.25 s. */
static void test_prediction(void)
{
    struct hyla_prediction prediction;
    const struct hyla_scenario scenario = {.profile = H200_PROFILE, .memory = HYLA_MEMORY_DEVICE};
    CHECK_EQUAL(hyla_predict(&scenario, factor_matrix, &prediction, &prediction), 0);
    CHECK(prediction.seconds > 0.2 && prediction.seconds < 0.3);
    CHECK(prediction.offloaded == 1 && prediction.devices == 1);
}

int main(void)
{
    test_stored_profile(H200_PROFILE, "host 16 threads Intel(R) Xeon(R) Processor\n",
                        "cuda 143155 MiB NVIDIA H200\n");
    test_stored_profile(EMU_PROFILE, "host 2 threads AMD EPYC\n", "emu 2048 MiB Emulated device\n");
    for (int f = 1; f < FAMILIES_ON_HOST - 1; f++)
        test_estimate_of_missing_kernel(FAMILIES[f]);
    test_prediction();
    return check_status();
}
