#include "src/plan/grid_cost.h"

#include "dag/algorithms/grid/leaf.h"

#include <math.h>

/* The sequential jobs between one leaf and the next: copies, transfers and an update. */
enum { JOBS_PER_LEAF = 12 };

const struct rates *get_process_rates(const struct grid_model *model)
{
    return model->resources->device_count > 0 ? model->resources->devices->rates
                                              : model->resources->host.rates;
}

/* All rows of the other processes cross the root process's link twice. */
static double estimate_gathered_panel(const struct grid_model *model, double rows)
{
    const struct network *network = model->grid->network;
    const double width = (double)model->grid->width,
                 bytes = rows * width * (double)get_element_size(model->type);
    const struct rates *rates =
        model->resources->device_count > 0 && model->resources->devices->has_panels
            ? get_process_rates(model)
            : model->resources->host.rates;
    const struct duration getrf =
        estimate_shape_duration(rates, (struct shape){FAMILY_GETRF, model->type, rows, width, 0});
    return 2 * bytes * (1 - 1.0 / network->shape[GRID_ROWS]) / network->bandwidth +
           getrf.wait_seconds * rates->contention + getrf.work_seconds;
}

/* A process's rows are downloaded and uploaded again, and for each column the host reads half a
   leaf. */
static double estimate_distributed_panel(const struct grid_model *model, double rows)
{
    const struct network *network = model->grid->network;
    const struct rates *device = get_process_rates(model), *host = model->resources->host.rates;
    const double width = (double)model->grid->width,
                 leaf = (double)choose_panel_leaf_width(model->grid->width);
    const double local_rows = rows / network->shape[GRID_ROWS],
                 row_bytes = width * (double)get_element_size(model->type);
    const double rounds = ceil(log2(network->shape[GRID_ROWS]));
    const double column_seconds = rounds * network->latency + DISPATCH_SECONDS;
    const double leaf_seconds =
        JOBS_PER_LEAF * (DISPATCH_SECONDS + device->launch) + host->latency +
        rounds * (network->latency + 2 * leaf * row_bytes / network->bandwidth);
    return width * column_seconds + width / leaf * leaf_seconds +
           local_rows * row_bytes * (2 / device->link + leaf / 2 / host->memory) +
           get_total_seconds(estimate_shape_duration(
               device, (struct shape){FAMILY_GEMM, model->type, local_rows, width / 2, width}));
}

double estimate_panel_seconds(const struct grid_model *model, bool is_gathered, double rows)
{
    return is_gathered ? estimate_gathered_panel(model, rows)
                       : estimate_distributed_panel(model, rows);
}

/* Both times are linear in the height. */
int64_t get_max_gathered_rows(const struct grid_model *model)
{
    const double low = (double)model->grid->width, high = 1000 * low;
    const double saved_at_low =
        estimate_distributed_panel(model, low) - estimate_gathered_panel(model, low);
    const double saved_at_high =
        estimate_distributed_panel(model, high) - estimate_gathered_panel(model, high);
    const double break_even = low + (high - low) * saved_at_low / (saved_at_low - saved_at_high);
    return saved_at_high < saved_at_low ? (int64_t)fmin(fmax(break_even, 0), (double)UNBOUNDED)
                                        : UNBOUNDED;
}
