/* Seeded random cases. */
#include "testing/harness/harness.h"

#include "testing/common/program.h"
#include "testing/common/random.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The number of tasks grows as the square or cube of the blocks along a side. */
enum { MAX_SIZE = 130, MAX_BLOCKS = 10, MAX_REJECTIONS = 10000 };

struct sampler {
    const struct options *options;
    uint64_t stream, sample_count;
    struct case_spec case_spec;
    char numbers[AXIS_COUNT][24];
};

static int64_t sample_below(struct sampler *sampler, int64_t count)
{
    return get_random_index(sampler->stream, sampler->sample_count++, count);
}

static void set_axis_number(struct sampler *sampler, enum axis axis, int64_t number)
{
    if (sampler->options->given[axis])
        return;
    snprintf(sampler->numbers[axis], sizeof sampler->numbers[axis], "%" PRId64, number);
    sampler->case_spec.value[axis] = sampler->numbers[axis];
}

/* Bugs cluster at block boundaries, so half of the sizes are within one of a multiple of nb. */
static int64_t sample_size(struct sampler *sampler, int64_t nb)
{
    int64_t max_size = min_i64(nb * MAX_BLOCKS, max_i64(MAX_SIZE, 3 * nb));
    if (sample_below(sampler, 12) == 0)
        return sample_below(sampler, 3);
    if (sample_below(sampler, 2) == 0)
        return nb * (1 + sample_below(sampler, max_size / nb)) + sample_below(sampler, 3) - 1;
    return 1 + sample_below(sampler, max_size);
}

static void sample_case(struct sampler *sampler, bool has_devices, bool has_addresses)
{
    for (enum axis axis = AXIS_ROUTINE; axis < AXIS_COUNT; axis++) {
        const struct list *list = &sampler->options->axes[axis];
        sampler->case_spec.value[axis] = list->values[sample_below(sampler, list->count)];
    }
    const char **memory = &sampler->case_spec.value[AXIS_MEMORY];
    if (!has_addresses && !sampler->options->given[AXIS_MEMORY] && strcmp(*memory, "host") != 0)
        *memory = has_devices ? "pinned" : "host";

    int64_t nb = strtoll(sampler->case_spec.value[AXIS_NB], NULL, 10);
    for (enum axis axis = AXIS_N; axis <= AXIS_NRHS; axis++)
        set_axis_number(sampler, axis, sample_size(sampler, nb > 0 ? nb : MAX_SIZE));
    if (sample_below(sampler, 3) == 0)
        set_axis_number(sampler, AXIS_NRHS, 1 + sample_below(sampler, 3));
    snprintf(sampler->numbers[AXIS_SEED], sizeof sampler->numbers[0], "%" PRId64,
             sample_below(sampler, 1000000));
    sampler->case_spec.value[AXIS_SEED] = sampler->numbers[AXIS_SEED];

    struct problem p;
    if (problem_define(&p, &sampler->case_spec) && sample_below(sampler, 3) == 0)
        set_axis_number(sampler, AXIS_DEVICE_MEMORY,
                        get_sufficient_memory_cap(&p) +
                            sample_below(sampler, 3 * get_sufficient_memory_cap(&p)));
}

/* Opening a GPU is slow, so all `count` cases for one device list run consecutively. */
static void sweep_devices(struct harness *harness, struct sampler *sampler, const char *devices,
                          int64_t count)
{
    const struct list *seeds = &sampler->options->axes[AXIS_EMU_SEED];
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++)
        sampler->case_spec.value[axis] = sampler->options->axes[axis].values[0];
    sampler->case_spec.value[AXIS_DEVICES] = devices;
    const int count_in_use = apply_settings(&sampler->case_spec);
    const bool has_devices = count_in_use > 0,
               has_addresses = count_in_use > count_opencl_devices();

    for (int rejections = 0; count > 0;) {
        sample_case(sampler, has_devices, has_addresses);
        sampler->case_spec.value[AXIS_EMU_SEED] =
            seeds->values[sample_below(sampler, seeds->count)];
        if (strstr(devices, "emu") && !strstr(devices, "cuda"))
            set_axis_number(sampler, AXIS_EMU_SEED,
                            sample_below(sampler, 4) ? 1 + sample_below(sampler, 1000000) : 0);
        bool ran = run_case(harness, &sampler->case_spec);
        count -= ran;
        rejections = ran ? 0 : rejections + 1;
        if (rejections > MAX_REJECTIONS)
            exit_with_error(EXIT_USAGE, "no routine named has a case with these options");
    }
}

void run_sweep(struct harness *harness, struct options *options, int64_t count)
{
    options_set_defaults(
        options, "--nb 1,2,3,5,8,13,16,24,32,48 --panel cpu,device --pad 0,0,1,3,odd,17 "
                 "--alpha 1,1,-1,0.7-0.4i,-2.5+1i,0.3,0.5+2i,0 --beta 0,1,-1.3+0.2i "
                 "--matrix random,random,random," FAMILY_NAMES " --cond 1e2,1e5,1e8,1e12,1e16 "
                 "--memory host,host,host,pinned,device,mixed --mode blocking,blocking,graph");
    options_complete(options);
    expand_routines(options);

    const struct list *devices = &options->axes[AXIS_DEVICES], *seeds = &options->axes[AXIS_SEED];
    for (int s = 0; s < seeds->count; s++) {
        struct sampler sampler = {
            .options = options,
            .stream = get_random_bits(parse_integer("seed", seeds->values[s], 0), 0)};
        for (int d = 0; d < devices->count; d++)
            sweep_devices(harness, &sampler, devices->values[d], (count + d) / devices->count);
    }
}
