#include "src/plan/resources.h"

#include "kernels/host/host.h"
#include "kernels/host/thread_pool.h"
#include "kernels/sim/estimates.h"
#include "src/machine/current_profile.h"

#include <math.h>
#include <string.h>

/* A shorter run does not measure a device's speed reliably. */
static const double MIN_SAMPLE_SECONDS = 0.02;

/* The factor applied to the correction of a device that had no work, so that a temporarily slow
   device is tried again. */
static const double CORRECTION_DECAY = 0.95;

/* DGEMM on one core: between the 28 GFLOP/s of AVX2 and the 40 of AVX-512. */
static const double NOMINAL_CORE_GFLOPS = 34;

static struct simulated_host *get_simulated_host(const struct machine *machine)
{
    return machine ? machine->host : NULL;
}

/* Returns the host's record if `device` is NULL. */
static struct speed_record *get_speed_record(const struct machine *machine, struct device *device,
                                             enum type type)
{
    static struct speed_record host[TYPE_INT];
    return &(device                        ? device->speed_records
             : get_simulated_host(machine) ? machine->host->records
                                           : host)[type];
}

static struct rates scale_host_rates(const struct profile_section *host, int core_count,
                                     int thread_count)
{
    if (host->size == thread_count)
        return host->rates;
    const double gflops = 1e-9 / host->rates.seconds[TYPE_D][FAMILY_GEMM][TERM_FLOPS];
    return estimate_host_rates(core_count, thread_count,
                               gflops * thread_count / (double)host->size);
}

struct rates get_host_rates(const struct machine *machine, const struct settings *settings)
{
    if (get_simulated_host(machine))
        return machine->host->rates;
    const struct profile *profile = get_current_profile(settings)->profile;
    return profile ? scale_host_rates(&profile->host, thread_pool_count_cores(),
                                      host_get_thread_count())
                   : estimate_host_rates(thread_pool_count_cores(), host_get_thread_count(),
                                         host_estimate_gflops(TYPE_D));
}

struct rates get_nominal_host_rates(int core_count, const struct settings *settings)
{
    const struct profile *profile = get_current_profile(settings)->profile;
    return profile ? scale_host_rates(&profile->host, core_count, core_count)
                   : estimate_host_rates(core_count, core_count, NOMINAL_CORE_GFLOPS * core_count);
}

static bool is_section_for_device(const struct profile_section *section,
                                  const struct machine *machine, int index)
{
    const struct device *device = machine->devices[index];
    char model[sizeof section->model];
    normalize_model_name(device->description.model, model);
    return !machine->names[index].host &&
           strcmp(section->kind, get_backend_name(machine->names[index].backend)) == 0 &&
           strcmp(section->model, model) == 0 &&
           has_family(&section->rates, TYPE_D, FAMILY_GEMM) == device_supports_type(device, TYPE_D);
}

/* If a model has several profile sections, its devices are matched with them in order. */
const struct rates *get_device_rates(const struct machine *machine, int index,
                                     const struct settings *settings)
{
    const struct rates *rates = &machine->devices[index]->estimates;
    const struct profile *profile = machine->host ? NULL : get_current_profile(settings)->profile;
    for (int i = 0, device_index = 0; profile && i < profile->count; i++) {
        if (!is_section_for_device(&profile->gpus[i], machine, index))
            continue;
        rates = &profile->gpus[i].rates;
        while (!is_section_for_device(&profile->gpus[i], machine, device_index))
            device_index++;
        if (device_index++ == index)
            break;
    }
    return rates;
}

static double get_gemm_seconds_per_flop(const struct resource *resource, enum type type)
{
    return resource->time_scale * resource->rates->seconds[type][FAMILY_GEMM][TERM_FLOPS];
}

int find_speed_class_end(const struct resources *resources, int first, enum type type)
{
    const double slowest =
        get_gemm_seconds_per_flop(&resources->devices[first], type) / EQUAL_SPEED_RATIO;
    int end = first + 1;
    while (end < resources->device_count &&
           get_gemm_seconds_per_flop(&resources->devices[end], type) <= slowest &&
           resources->devices[end].host == resources->devices[first].host)
        end++;
    return end;
}

static bool is_ordered_after(const struct resource *x, const struct resource *y, enum type type)
{
    return !x->host != !y->host
               ? x->host != NULL
               : get_gemm_seconds_per_flop(x, type) > get_gemm_seconds_per_flop(y, type);
}

static void add_resource(struct resources *resources, struct resource resource, enum type type)
{
    int index = resources->device_count++;
    for (; index > 0 && is_ordered_after(&resources->devices[index - 1], &resource, type); index--)
        resources->devices[index] = resources->devices[index - 1];
    resources->devices[index] = resource;
}

static double get_time_scale(const struct machine *machine, struct device *device, enum type type,
                             const struct settings *settings)
{
    return settings->reproducible ? 1
                                  : exp(get_speed_record(machine, device, type)->log_time_scale);
}

static void add_assumed_device(struct resources *resources, enum type type,
                               const struct settings *settings)
{
    const struct profile *profile = get_current_profile(settings)->profile;
    for (int i = 0; profile && i < profile->count; i++) {
        const struct rates *rates = &profile->gpus[i].rates;
        if (strcmp(profile->gpus[i].kind, "emu") != 0 && has_family(rates, type, FAMILY_GEMM))
            add_resource(resources,
                         (struct resource){NULL, rates, 1, INFINITY,
                                           has_family(rates, type, FAMILY_GETRF), false, NULL},
                         type);
    }
    if (resources->device_count == 0) {
        resources->gpu_rates = estimate_gpu_rates(
            &(struct gpu_info){.gflops_single = 30e3, .gflops_double = 30e3, .link_gbs = 25});
        add_resource(resources,
                     (struct resource){NULL, &resources->gpu_rates, 1, INFINITY, true, false, NULL},
                     type);
    }
    resources->device_count = 1;
}

void resources_init(const struct machine *machine, enum type type, const struct settings *settings,
                    struct resources *resources)
{
    resources->device_count = 0;
    resources->host_rates = get_host_rates(machine, settings);
    resources->host = (struct resource){NULL,
                                        &resources->host_rates,
                                        get_time_scale(machine, NULL, type, settings),
                                        INFINITY,
                                        true,
                                        false,
                                        NULL};
    if (!machine)
        add_assumed_device(resources, type, settings);
    for (int i = 0; machine && i < machine->count; i++) {
        struct device *device = machine->devices[i];
        const size_t cap = settings->device_memory, total_memory = device->description.memory;
        add_resource(resources,
                     (struct resource){device, get_device_rates(machine, i, settings),
                                       get_time_scale(machine, device, type, settings),
                                       (double)(cap > 0 && cap < total_memory ? cap : total_memory),
                                       device->backend->kernels.run[KERNEL_GETRF] != NULL,
                                       device->capabilities.is_emulated, machine->names[i].host},
                     type);
    }
}

static void decay_correction(struct speed_record *record)
{
    record->log_time_scale = record->log_time_scale * CORRECTION_DECAY;
}

void resources_decay_corrections(const struct machine *machine, enum type type)
{
    for (int i = 0; i < machine->count; i++)
        decay_correction(get_speed_record(machine, machine->devices[i], type));
    decay_correction(get_speed_record(machine, NULL, type));
}

/* Returns log(measured time / expected time), or NaN if the sample is unreliable. The first call is
   ignored, since it includes compiling and loading kernels. */
static double measure_log_time_scale(struct speed_record *record,
                                     struct run_statistics run_statistics,
                                     const struct device_speed *share)
{
    if (run_statistics.flops == 0 || !atomic_exchange(&record->is_warm, true) ||
        run_statistics.seconds < MIN_SAMPLE_SECONDS)
        return NAN;
    return log(run_statistics.seconds * share->speed / run_statistics.flops);
}

/* Each speed moves halfway to the measured value, by at most a factor of 2. In a factorization the
   panels delay every device, so only the differences between devices count. */
void resources_update_speeds(const struct machine *machine, const struct workload *work,
                             const struct graph *g, const struct work_partition *shares)
{
    struct device_speed owners[MAX_OWNERS + 1];
    double log_scales[MAX_OWNERS + 1], sum = 0;
    int sample_count = 0;
    memcpy(owners, shares->devices, (size_t)shares->count * sizeof *owners);
    owners[shares->count] = (struct device_speed){NULL, shares->host_speed};
    for (int i = 0; i <= shares->count; i++) {
        log_scales[i] =
            measure_log_time_scale(get_speed_record(machine, owners[i].device, work->type),
                                   graph_get_statistics(g, owners[i].device), &owners[i]);
        sum += isfinite(log_scales[i]) ? log_scales[i] : 0;
        sample_count += isfinite(log_scales[i]) != 0;
    }
    const double common_log_scale = has_panels(work) && sample_count > 0 ? sum / sample_count : 0;
    for (int i = 0; i <= shares->count; i++) {
        struct speed_record *record = get_speed_record(machine, owners[i].device, work->type);
        if (isfinite(log_scales[i]))
            record->log_time_scale =
                record->log_time_scale +
                fmin(fmax((log_scales[i] - common_log_scale) / 2, -M_LN2), M_LN2);
    }
    for (int i = 0; i <= machine->count; i++) {
        struct device *device = i < machine->count ? machine->devices[i] : NULL;
        if (graph_get_statistics(g, device).flops == 0)
            decay_correction(get_speed_record(machine, device, work->type));
    }
}
