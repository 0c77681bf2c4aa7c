/* Times calls with the host's wall clock. */
#include "timing/time/timing.h"

#include "src/tune/median.h"
#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Short calls are timed in batches of BATCH_SECONDS, and for at least MIN_TOTAL_SECONDS regardless
   of the repeat count. OpenBLAS's warm-up cost is negligible in a call of LONG_SECONDS. */
#define BATCH_SECONDS 2e-4
#define MIN_TOTAL_SECONDS 0.03
#define LONG_SECONDS 0.5
enum { EXTRA_SAMPLES = 200 };

struct trial {
    struct problem *p;
    enum caller caller;
    int info; /* the last unexpected info, or expected_info */
    int64_t calls, batch, count;
    double first_seconds, *samples;
};

static void call_routine(struct trial *trial)
{
    const struct problem *p = trial->p;
    int info = trial->caller == CALLER_OPENBLAS   ? p->routine->call_openblas(p)
               : trial->caller == CALLER_BLOCKING ? p->routine->call_hyla(p)
                                                  : problem_call(p, true);
    if (info != p->expected_info)
        trial->info = info;
    trial->calls++;
}

static double time_single_call(struct trial *trial)
{
    problem_restore(trial->p);
    double start = get_monotonic_seconds();
    call_routine(trial);
    return get_monotonic_seconds() - start;
}

/* Each call needs its input restored, so the time of restoring is measured separately and
   subtracted. */
static double time_batch(struct trial *trial, int64_t count)
{
    double start = get_monotonic_seconds();
    for (int64_t i = 0; i < count; i++)
        problem_restore(trial->p);
    double middle = get_monotonic_seconds();
    for (int64_t i = 0; i < count; i++) {
        problem_restore(trial->p);
        call_routine(trial);
    }
    return fmax((get_monotonic_seconds() - middle) - (middle - start), 1e-9) / (double)count;
}

void wait_for_idle_cores(void)
{
    const struct timespec pause = {.tv_nsec = 10000000};
    for (int tries = 0; tries < 50; tries++) {
        clock_t before = clock();
        nanosleep(&pause, NULL);
        if (clock() - before < CLOCKS_PER_SEC / 200)
            return;
    }
}

static struct trial start_trial(struct problem *p, enum caller caller, int64_t repeats)
{
    struct trial trial = {p, caller, p->expected_info, .batch = 1};
    trial.samples = allocate_or_exit(repeats + EXTRA_SAMPLES, sizeof *trial.samples);
    trial.first_seconds = time_single_call(&trial);
    trial.calls = 0;
    if (caller == CALLER_OPENBLAS && trial.first_seconds > LONG_SECONDS)
        trial.samples[trial.count++] = trial.first_seconds;
    return trial;
}

static void measure_sample(struct trial *trial)
{
    double seconds = 0;
    if (trial->batch == 1) {
        seconds = time_single_call(trial);
        if (seconds < BATCH_SECONDS / 8 && !trial->p->a.on_device)
            trial->batch = (int64_t)(BATCH_SECONDS / fmax(seconds, 1e-7));
    }
    trial->samples[trial->count++] = trial->batch > 1 ? time_batch(trial, trial->batch) : seconds;
}

static bool needs_more_samples(const struct trial *trial, int64_t repeats, double start)
{
    return trial->count < repeats ||
           (trial->first_seconds < LONG_SECONDS && trial->count < EXTRA_SAMPLES &&
            get_monotonic_seconds() - start < MIN_TOTAL_SECONDS);
}

/* The operands must hold this trial's result. */
static struct row finish_trial(struct trial *trial)
{
    struct row row = {.seconds = compute_median(trial->samples, trial->count),
                      .first_seconds = trial->first_seconds,
                      .is_hyla = trial->caller != CALLER_OPENBLAS};
    snprintf(row.implementation, sizeof row.implementation, row.is_hyla ? "Hyla" : "OpenBLAS");
    if (!row.is_hyla) {
        const char *version = openblas_get_config() + strlen("OpenBLAS ");
        snprintf(row.note, sizeof row.note, "version %.*s", (int)strcspn(version, " "), version);
    }
    free(trial->samples);
    problem_fetch_results(trial->p);
    row.residual = problem_check(trial->p, trial->info);
    row.failure_reason = trial->p->error_message;
    return row;
}

/* Interleaving exposes both libraries to the same background load. */
static void interleave_samples(struct trial *hyla_trial, int64_t repeats, struct row *openblas)
{
    struct trial openblas_trial = start_trial(hyla_trial->p, CALLER_OPENBLAS, repeats + 1);
    measure_sample(hyla_trial);
    measure_sample(&openblas_trial);
    for (double start = get_monotonic_seconds(); needs_more_samples(hyla_trial, repeats, start);) {
        measure_sample(hyla_trial);
        measure_sample(&openblas_trial);
    }
    *openblas = finish_trial(&openblas_trial);
    time_single_call(hyla_trial);
}

struct row measure_problem(struct problem *p, enum caller caller, int64_t repeats,
                           struct row *openblas)
{
    int64_t recoveries = hyla_count(HYLA_COUNT_RECOVERIES);
    int64_t offloaded_before = hyla_count(HYLA_COUNT_OFFLOADED);
    int64_t emulated = hyla_count(HYLA_COUNT_EMULATED);
    struct trial trial = start_trial(p, caller, repeats);

    int64_t offloaded = hyla_count(HYLA_COUNT_OFFLOADED);
    if (offloaded != offloaded_before)
        wait_for_idle_cores();
    int64_t uploaded = hyla_count(HYLA_COUNT_UPLOADED_BYTES);
    int64_t downloaded = hyla_count(HYLA_COUNT_DOWNLOADED_BYTES);
    if (openblas && offloaded == offloaded_before && trial.first_seconds < LONG_SECONDS)
        interleave_samples(&trial, repeats, openblas);
    else
        for (double start = get_monotonic_seconds(); needs_more_samples(&trial, repeats, start);)
            measure_sample(&trial);
    uploaded = hyla_count(HYLA_COUNT_UPLOADED_BYTES) - uploaded;
    downloaded = hyla_count(HYLA_COUNT_DOWNLOADED_BYTES) - downloaded;

    struct row row = finish_trial(&trial);
    row.offloaded = hyla_count(HYLA_COUNT_OFFLOADED) > offloaded;
    if (row.offloaded) {
        row.block_width = hyla_block_width();
        row.uploaded = uploaded / max_i64(trial.calls, 1);
        row.downloaded = downloaded / max_i64(trial.calls, 1);
    }
    if (hyla_count(HYLA_COUNT_EMULATED) != emulated)
        snprintf(row.note, sizeof row.note, "with integer products");
    if (hyla_count(HYLA_COUNT_RECOVERIES) != recoveries)
        snprintf(row.note, sizeof row.note, "recovered from a device failure");
    return row;
}
