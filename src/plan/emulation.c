#include "src/plan/emulation.h"

#include "kernels/integer/tiling.h"
#include "src/plan/cost.h"

/* For one queue. On an H200, dgemm at n=32768 takes 15% longer with 1 GiB, and no less with 8. */
static const int64_t MAX_SCRATCH_BYTES = INT64_C(4) << 30;

static bool has_integer_product(const struct machine *machine)
{
    for (int i = 0; i < machine->count; i++)
        if (machine->devices[i]->capabilities.has_integer_product)
            return true;
    return false;
}

/* Returns an upper bound on the size of the call's products. */
static struct extent get_largest_product(const struct workload *work)
{
    const struct phase *phase = work->phases;
    if (has_panels(work))
        return (struct extent){phase->m, max64(phase->n, get_rhs_count(work)),
                               max64(phase->m, phase->n)};
    const bool uses_reflectors = is_workload_kind(work, PHASE_REFLECT);
    return (struct extent){phase->m, phase->n,
                           uses_reflectors ? get_result_block(work).rows : phase->k};
}

/* Returns a scratch size that suffices for any data on any device. */
static int64_t get_scratch_bytes(struct problem_size size)
{
    size.modulus_count = MAX_MODULI;
    size.sum_bytes = sizeof(int32_t);
    const int64_t norm_bytes = get_padded_norm_count(size.total) * get_element_size(TYPE_D);
    const int64_t bytes =
        norm_bytes + get_tile_scratch_bytes(&size, choose_integer_tile(&size, MAX_SCRATCH_BYTES));
    return ceil_div(min64(bytes, MAX_SCRATCH_BYTES), 4096) * 4096;
}

/* Returns the minimum depth at which emulation speeds up a large update. */
static int64_t get_min_profitable_depth(enum type type)
{
    return is_complex(type) ? 1024 : 2048;
}

static int64_t divide_and_clamp(int64_t size, int64_t divisor, int64_t max_size)
{
    return min64(size / divisor / 1024 * 1024, max_size);
}

/* From host memory, each chunk of A is converted once for each task that uses it. */
static void increase_product_depth(const struct workload *work, struct extent size,
                                   struct tuning *tuning)
{
    const int64_t side = min64(size.rows, size.cols);
    if (side < 8 * get_min_profitable_depth(work->type))
        return;
    tuning->depth = max64(tuning->depth, divide_and_clamp(size.depth, 4, 8192));
    tuning->merge_width = tuning->group_width =
        max64(tuning->group_width, divide_and_clamp(side, 2, 16384));
}

/* An update's depth is the panel's width, and panels are factored in FP64. On an H200 at n=32768,
   getrf takes 466, 445 and 418 ms with 2048, 3072 and 4096 columns. */
static void increase_panel_width(const struct workload *work, int device_count,
                                 struct tuning *tuning)
{
    const bool uses_reflectors = work->phases->family == FAMILY_GEQRF;
    const int64_t order = min64(work->phases->m, work->phases->n) / device_count;
    const int64_t width =
        uses_reflectors ? divide_and_clamp(order, 16, 2048) : divide_and_clamp(order, 8, 4096);
    if (tuning->cpu_panels || width < get_min_profitable_depth(work->type) ||
        order < 10 * get_min_profitable_depth(work->type))
        return;
    tuning->width = tuning->depth = max64(tuning->width, width);
    tuning->min_width = get_min_profitable_depth(work->type) / 2;
    tuning->merge_width =
        max64(tuning->merge_width, divide_and_clamp(order, uses_reflectors ? 4 : 2, 16384));
}

static void increase_solve_depth(const struct workload *work, struct extent size,
                                 struct tuning *tuning)
{
    const int64_t depth =
        divide_and_clamp(min64(size.depth, 2 * min64(size.rows, size.cols)), 8, 4096);
    if (depth < get_min_profitable_depth(work->type))
        return;
    tuning->depth = max64(tuning->depth, depth);
    tuning->width = tuning->min_width = max64(tuning->width, depth);
}

void tune_for_emulation(const struct workload *work, const struct machine *machine, bool resident,
                        struct tuning *tuning)
{
    const int parts = get_part_count(work->type);
    const struct extent largest = get_largest_product(work);
    const bool forced = tuning->arithmetic == ARITHMETIC_ALWAYS_INTEGER;
    if (is_single(work->type) || (resident && work->phases->is_native_only) ||
        is_workload_kind(work, PHASE_PASS) || !has_integer_product(machine) ||
        get_extent_volume(largest) == 0) {
        tuning->arithmetic = ARITHMETIC_NATIVE;
        return;
    }
    if (is_workload_kind(work, PHASE_PANELS))
        increase_panel_width(work, machine->count, tuning);
    else if (is_workload_kind(work, PHASE_SOLVE))
        increase_solve_depth(work, largest, tuning);
    else if (is_workload_kind(work, PHASE_PRODUCT) && !resident)
        increase_product_depth(work, largest, tuning);
    const struct problem_size largest_size = {largest, false, parts, get_min_modulus_count(parts),
                                              1};
    struct problem_size task_size = largest_size;
    task_size.total.depth = min64(largest.depth, tuning->depth);
    if (forced || is_integer_profitable(&task_size, MAX_SCRATCH_BYTES))
        tuning->scratch_bytes = get_scratch_bytes(largest_size);
    else
        tuning->arithmetic = ARITHMETIC_NATIVE;
}
