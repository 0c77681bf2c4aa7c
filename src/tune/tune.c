/* hyla_tune: measures the host and one GPU of each model, and stores the profile. */
#include "dag/device.h"
#include "dag/runtime.h"
#include "kernels/base/caller.h"
#include "src/machine/current_profile.h"
#include "src/machine/host_library.h"
#include "src/machine/machine.h"
#include "src/tune/measure.h"
#include "src/tune/staging.h"

#include <hyla.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Measuring one device takes at most about DEVICE_TIME_FACTOR * target_seconds. */
static const double DEVICE_TIME_FACTOR = 2500, MAX_TARGET_SECONDS = 8e-3;

struct tuner {
    hyla_progress *progress;
    void *context;
    double target_seconds;
    struct profile profile;
};

__attribute__((format(printf, 2, 3))) static void report_progress(const struct tuner *tuner,
                                                                  const char *format, ...)
{
    char line[PATH_MAX + 256];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    if (tuner->progress)
        tuner->progress(line, tuner->context);
}

/* Returns a buffer order that suffices for kernels of target_seconds, even if the estimate `gflops`
   is several times too low. */
static int64_t choose_buffer_order(const struct tuner *tuner, double gflops,
                                   size_t max_buffer_bytes)
{
    const double required_order = cbrt(32e9 * gflops * tuner->target_seconds);
    int64_t order = 128;
    while (order < 8192 && (double)order < required_order &&
           (size_t)(4 * order * order * get_element_size(TYPE_Z)) <= max_buffer_bytes)
        order *= 2;
    return order;
}

static void report_kernel_rates(const struct tuner *tuner, const struct rates *rates,
                                enum type type)
{
    static const char *const names[] = {"single", "double", "complex", "double complex"};
    const struct shape panel = {FAMILY_GETRF, type, 8192, 256, 0};
    char panel_text[64] = "";
    if (has_family(rates, type, FAMILY_GETRF))
        snprintf(panel_text, sizeof panel_text, ", LU panel of 8192 x 256 in %.3g ms",
                 1e3 * get_total_seconds(estimate_shape_duration(rates, panel)));
    report_progress(tuner, "  %-15s GEMM at %.0f GFLOP/s%s", names[type],
                    estimate_gemm_gflops(rates, type), panel_text);
}

static size_t get_max_buffer_bytes(struct device *device)
{
    const int64_t quarter = device_query_capacity(device, 0, 1) / 4;
    return device_allows_buffer_size(device, quarter) ? (size_t)quarter
                                                      : device->description.max_buffer_bytes;
}

/* Measures staging->device, with staging samples between its kernels, or the host if `staging` is
   NULL. */
static int measure_section(const struct tuner *tuner, struct staging *staging,
                           struct profile_section *section)
{
    struct device *device = staging ? staging->device : NULL;
    const char *name = device ? device->name : "host";
    const size_t max_buffer_bytes = device ? get_max_buffer_bytes(device) : (size_t)256 << 20;
    const double gflops = device ? device->description.gflops_single : host_estimate_gflops(TYPE_S);
    struct rates *rates = &section->rates;
    struct bench bench;
    report_progress(tuner, "%s: %s", name, section->model);
    bench_open(&bench, device ? device->backend : NULL, device ? device->gpu_index : 0,
               choose_buffer_order(tuner, gflops, max_buffer_bytes));
    measure_transfers(&bench, rates);
    if (device && !bench.error_message[0])
        report_progress(tuner, "  link            %.3g GB/s, %.3g bidirectional; launch %.3g us",
                        1e-9 * rates->link, 1e-9 * rates->duplex, 1e6 * rates->launch);
    if (!bench.error_message[0])
        report_progress(tuner, "  memory          %.4g GB/s", 1e-9 * rates->memory);
    for (enum type type = TYPE_S; type < TYPE_INT && !bench.error_message[0]; type++) {
        if (device && !device_supports_type(device, type))
            continue;
        if (staging)
            staging_sample(staging);
        measure_kernels(&bench, type, tuner->target_seconds, rates);
        if (!bench.error_message[0])
            report_kernel_rates(tuner, rates, type);
    }
    if (!bench.error_message[0])
        measure_load(&bench, has_family(rates, TYPE_D, FAMILY_GEMM) ? TYPE_D : TYPE_S,
                     tuner->target_seconds, rates);
    bench_close(&bench);
    if (staging && !bench.error_message[0])
        staging_sample(staging);
    if (!bench.error_message[0])
        return 0;
    report_progress(tuner, "%s cannot be measured: %s", name, bench.error_message);
    return device ? HYLA_ERROR_NO_DEVICE : HYLA_ERROR_NO_MEMORY;
}

/* Returns false if `profile` is full, or already has a section of this kind and model. */
static bool add_gpu_section(struct profile *profile, const struct profile_section *section)
{
    for (int i = 0; i < profile->count; i++)
        if (strcmp(profile->gpus[i].kind, section->kind) == 0 &&
            strcmp(profile->gpus[i].model, section->model) == 0)
            return false;
    if (profile->count == MAX_DEVICES)
        return false;
    profile->gpus[profile->count++] = *section;
    return true;
}

/* Also measures transfers from pageable memory, and updates `best_host_rates` if they are the
   fastest so far. */
static int measure_gpu(const struct tuner *tuner, struct device *device,
                       struct profile_section *section, struct rates *best_host_rates)
{
    /* The transfers must be too large for the CPU caches, like the matrices for which this rate
       matters. */
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rates host = tuner->profile.host.rates;
    const double bytes = fmin(fmin(16 * tuner->target_seconds * host.link, memory / 16),
                              (double)get_max_buffer_bytes(device));
    struct staging staging;
    staging_open(&staging, device, (int64_t)bytes);
    const int error = measure_section(tuner, &staging, section),
              staging_error = staging_close(&staging, &host);
    if (error)
        return error;
    if (staging_error) {
        report_progress(tuner, "%s cannot be measured: %s", device->name,
                        hyla_strerror(staging_error));
        return staging_error;
    }
    report_progress(tuner, "  pageable memory %.3g GB/s, %.3g bidirectional", 1e-9 * host.link,
                    1e-9 * host.duplex);
    if (host.link > best_host_rates->link)
        *best_host_rates = host;
    return 0;
}

static int measure_machine(struct tuner *tuner, const struct machine *machine, double seconds)
{
    struct profile *profile = &tuner->profile;
    struct device *chosen[MAX_DEVICES];
    int count = 0;
    for (int i = 0; i < machine->count; i++) {
        const struct gpu_info *description = &machine->devices[i]->description;
        struct profile_section section = {.size = max64((int64_t)(description->memory >> 20), 1)};
        snprintf(section.kind, sizeof section.kind, "%s",
                 get_backend_name(machine->names[i].backend));
        normalize_model_name(description->model, section.model);
        if (add_gpu_section(profile, &section))
            chosen[count++] = machine->devices[i];
    }
    tuner->target_seconds = fmin(seconds / (1 + count) / DEVICE_TIME_FACTOR, MAX_TARGET_SECONDS);
    profile->host =
        (struct profile_section){"host", .size = host_get_thread_count(), .rates.is_host = true};
    get_cpu_model(profile->host.model);
    int error = measure_section(tuner, NULL, &profile->host);
    struct rates best_host_rates = {0};
    for (int i = 0; i < count && !error; i++)
        error = measure_gpu(tuner, chosen[i], &profile->gpus[i], &best_host_rates);
    if (best_host_rates.link > 0)
        profile->host.rates = best_host_rates;
    return error;
}

static int update_profile(struct tuner *tuner, double seconds)
{
    struct settings settings;
    struct machine machine;
    char reason[REASON_BYTES];
    settings_read(&settings);
    invalidate_profile_cache();
    const struct loaded_profile *old = get_current_profile(&settings);
    if (!old->file[0]) {
        report_progress(tuner, "The profile has nowhere to go: %s", old->reason);
        return HYLA_ERROR_SETTING;
    }
    if (!profile_can_replace(old->file, strcmp(settings.profile, "auto") == 0, reason)) {
        report_progress(tuner, "%s cannot be written: %s", old->file, reason);
        return HYLA_ERROR_SETTING;
    }
    machine_enter(&settings.devices, &machine);
    machine_filter_local(&machine); /* remote links are measured each time they open */
    const bool is_device_missing = machine.error_message[0] && !settings.devices.automatic;
    if (is_device_missing)
        report_progress(tuner, "%s", machine.error_message);
    const int error =
        is_device_missing ? HYLA_ERROR_NO_DEVICE : measure_machine(tuner, &machine, seconds);
    machine_leave();
    if (error)
        return error;
    /* Keep the old sections of GPUs that were not measured in this run. */
    for (int i = 0; old->profile && i < old->profile->count; i++)
        add_gpu_section(&tuner->profile, &old->profile->gpus[i]);
    if (!profile_write(old->file, &tuner->profile, reason)) {
        report_progress(tuner, "%s cannot be written: %s", old->file, reason);
        return HYLA_ERROR_SETTING;
    }
    invalidate_profile_cache();
    report_progress(tuner, "The profile is in %s", old->file);
    return 0;
}

int hyla_tune(double seconds, hyla_progress *progress, void *context)
{
    if (!(seconds > 0))
        return -1;
    if (is_inside_job())
        return HYLA_ERROR_BUSY;
    if (!host_open())
        return HYLA_ERROR_NO_HOST_BLAS;
    struct tuner *tuner = calloc(1, sizeof *tuner);
    if (!tuner)
        return HYLA_ERROR_NO_MEMORY;
    tuner->progress = progress;
    tuner->context = context;
    const struct caller caller = caller_save_state();
    add_dependent_work(+1);
    const int error = update_profile(tuner, seconds);
    add_dependent_work(-1);
    caller_restore_state(&caller);
    free(tuner);
    return error;
}
