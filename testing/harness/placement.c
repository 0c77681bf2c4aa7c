/* Checks from the library's counters where a call ran: a correct result from the host does not test
   the devices. */
#include "testing/harness/harness.h"

#include "testing/common/program.h"
#include "testing/routines/routine.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct counters read_counters(void)
{
    return (struct counters){hyla_count(HYLA_COUNT_OFFLOADED), hyla_count(HYLA_COUNT_DEVICE_TASKS),
                             hyla_count(HYLA_COUNT_CPU_PANELS), hyla_count(HYLA_COUNT_RECOVERIES)};
}

int64_t get_sufficient_memory_cap(const struct problem *p)
{
    int64_t max_dimension = max_i64(max_i64(p->m, p->n), max_i64(p->k, p->nrhs));
    return 24 * max_dimension * (int64_t)get_type_bytes(p->type) + 4096;
}

/* Returns the cap in bytes, or INFINITY if `text` is not a number. The library has validated
   `text`. */
static double parse_memory_cap(const char *text)
{
    static const char UNITS[] = "KMGT";
    char *end;
    double count = strtod(text, &end);
    const char *unit = *end ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    return end == text ? INFINITY : ldexp(count, unit ? 10 * (int)(unit - UNITS + 1) : 0);
}

static bool has_arithmetic(const struct problem *p)
{
    bool zero_matrix =
        p->routine == &GELS && p->family == FAMILY_SINGULAR && min_i64(p->m, p->n) == 1;
    return p->m > 0 && p->n > 0 && p->k > 0 && p->nrhs > 0 && p->alpha != 0 && p->anorm != 0 &&
           !zero_matrix;
}

static bool is_fault_injection_enabled(void)
{
    char value[32];
    return hyla_get("HYLA_EMU_FAIL", value, sizeof value) == 0 && strcmp(value, "off") != 0;
}

int count_opencl_devices(void)
{
    int count = 0;
    struct hyla_device device;
    for (int i = 0; hyla_device(i, &device) == 0; i++)
        count += strncmp(device.name, "opencl:", strlen("opencl:")) == 0;
    return count;
}

const char *check_placement(const struct problem *p, const struct case_spec *case_spec,
                            int device_count, struct counters before)
{
    struct counters now = read_counters();
    double cap = parse_memory_cap(case_spec->value[AXIS_DEVICE_MEMORY]);
    if ((double)hyla_count(HYLA_COUNT_PEAK_DEVICE_BYTES) > cap)
        return "device memory went over the cap";
    if (is_fault_injection_enabled())
        return NULL;
    if (now.recoveries != before.recoveries)
        return "a device failed, and the call recovered";
    if (device_count == 0 || strcmp(case_spec->value[AXIS_OFFLOAD], "always") != 0 ||
        !has_arithmetic(p) || cap < (double)get_sufficient_memory_cap(p))
        return NULL;
    if (now.offloaded == before.offloaded)
        return "not offloaded";

    const bool has_given_factors = p->routine->is_expert_driver && p->itype == 3;
    const char *panel =
        p->routine->has_panels && !has_given_factors ? case_spec->value[AXIS_PANEL] : "none";
    bool cpu_panels = now.cpu_panels != before.cpu_panels;
    if (strcmp(panel, "cpu") == 0 && !cpu_panels)
        return "no panel ran on the CPU";
    if (strcmp(panel, "device") == 0 && cpu_panels && count_opencl_devices() == 0)
        return "a panel ran on the CPU";
    bool one_cpu_panel = cpu_panels && hyla_block_width() >= min_i64(p->m, p->n);
    /* OpenCL has no kernel for the panel of sytrf either. */
    one_cpu_panel |= (p->routine == &SYTRF || p->routine == &HETRF) && count_opencl_devices() > 0 &&
                     hyla_block_width() >= p->n;
    /* trcon ends after the norm of its triangle, if that is NaN. */
    const bool one_pass =
        p->routine->is_single_pass || (p->routine == &TRCON && p->family == FAMILY_NAN);
    const bool runs_on_host = one_pass && !p->a.on_device;
    if (now.device_tasks == before.device_tasks && !one_cpu_panel && !p->expected_info &&
        !runs_on_host)
        return "no task ran on a device";
    return NULL;
}
