/* Estimates the duration of Linpack on a grid, by simulating one panel at a time. The processes of
   a grid column run in lockstep, so each column has one timeline, that of its busiest process.
   Simulating the task graphs would take too long for a thousand processes. */
#include "dag/algorithms/grid/sweep.h"
#include "dag/simulation.h"
#include "src/plan/grid_cost.h"

#include <math.h>

/* The jobs for one chunk of a message, at one endpoint: acquiring a slot, a copy, the message and
   releasing the slot. */
enum { JOBS_PER_CHUNK = 4 };

/* The end times of a grid column's last update, of that update's first part, and of the previous
   update. */
struct timeline {
    double update_end, first_part_end, previous_update_end;
};

struct step_model {
    const struct grid_model *model;
    struct axis rows, cols; /* from the panel's top left corner */
    double width, height;   /* `height` is that of a process's L21 */
    bool gathered;
};

static double estimate_kernel_seconds(const struct grid_model *model, enum family family, double m,
                                      double n, double k)
{
    const struct duration time = estimate_shape_duration(
        get_process_rates(model), (struct shape){family, model->type, m, n, k});
    return time.wait_seconds +
           fmax(time.work_seconds, time.arithmetic_seconds * get_process_rates(model)->throttling);
}

static double get_matrix_bytes(const struct grid_model *model, double rows, double cols)
{
    return rows * cols * (double)get_element_size(model->type);
}

static double estimate_wire_seconds(const struct grid_model *model, double bytes)
{
    return bytes / model->grid->network->bandwidth;
}

/* Returns the seconds until the first chunk of a message of `bytes` is on the next process's
   device. */
static double estimate_hop_seconds(const struct grid_model *model, double bytes)
{
    return model->grid->network->latency + 3 * DISPATCH_SECONDS +
           estimate_wire_seconds(model, fmin(bytes, (double)model->grid->chunk_bytes));
}

/* The owner of the top rows sends the displaced rows in addition to its part of U. */
static double estimate_row_exchange(const struct step_model *step, double columns)
{
    const double peer_count = step->rows.process_count - 1,
                 bytes = get_matrix_bytes(step->model, step->width, columns);
    return peer_count == 0 || columns == 0
               ? 0
               : estimate_wire_seconds(step->model, 2 * bytes * peer_count / (peer_count + 1)) +
                     ceil(log2(peer_count + 1)) *
                         estimate_hop_seconds(step->model, bytes / (peer_count + 1)) +
                     3 * peer_count * get_process_rates(step->model)->launch;
}

static double estimate_trailing_update(const struct step_model *step, double columns)
{
    return (step->rows.process_count > 1 ? 1.5 : 1) *
               estimate_kernel_seconds(step->model, FAMILY_SWAP, columns, step->width, 0) +
           estimate_kernel_seconds(step->model, FAMILY_TRSM, columns, step->width, 0) +
           estimate_kernel_seconds(step->model, FAMILY_GEMM, step->height, columns, step->width);
}

/* Returns the calling thread's time to submit a panel's messages. */
static double estimate_planning_seconds(const struct step_model *step, double columns)
{
    const double chunks = get_matrix_bytes(step->model, step->width, step->height + columns) /
                          (double)step->model->grid->chunk_bytes;
    return PLANNING_SECONDS * JOBS_PER_CHUNK *
           (2 * chunks + 3.0 * (UPDATE_PART_COUNT + 1) * (step->rows.process_count - 1));
}

static double estimate_panel_device_seconds(const struct step_model *step)
{
    const double rows = step->gathered ? (double)step->rows.length : step->height;
    return estimate_shape_duration(
               get_process_rates(step->model),
               (struct shape){FAMILY_GETRF, step->model->type, rows, step->width, 0})
        .work_seconds;
}

/* Simulates the factorization, broadcast and update of a panel that is up to date at `ready_time`.
   Returns the time at which the next panel is up to date. */
static double simulate_step(const struct step_model *step, struct timeline *timelines,
                            double ready_time)
{
    const struct grid_model *model = step->model;
    const int columns = step->cols.process_count, owner_of_panel = get_axis_owner(step->cols, 0);
    const struct axis trailing = slice_axis(step->cols, (int64_t)step->width, step->cols.length);
    const double panel_bytes = get_matrix_bytes(model, step->height, step->width),
                 next_width = fmin(step->width, (double)trailing.length);
    const double forward_seconds = columns > 1 ? estimate_wire_seconds(model, panel_bytes) : 0;
    const double factored_time =
        ready_time + estimate_panel_seconds(model, step->gathered, (double)step->rows.length);
    const double pivots_time =
        factored_time +
        ceil(log2(network_get_size(model->grid->network))) *
            estimate_hop_seconds(model, get_matrix_bytes(model, step->width, step->width));
    double arrival = pivots_time;
    for (int distance = 0; distance < columns; distance++) {
        const int q = (owner_of_panel + distance) % columns;
        struct timeline *timeline = &timelines[q];
        const double local_cols = (double)count_owned_below(trailing, q, trailing.length);
        /* The panel is received into the buffer of the panel two steps earlier. */
        if (distance > 0)
            arrival = fmax(arrival + estimate_hop_seconds(model, panel_bytes),
                           fmax(factored_time, timeline->previous_update_end) + forward_seconds);
        const double exchange_start = fmax(pivots_time, timeline->first_part_end),
                     exchange_seconds = estimate_row_exchange(step, local_cols / UPDATE_PART_COUNT);
        if (q == get_axis_owner(trailing, 0))
            ready_time =
                fmax(fmax(exchange_start + estimate_row_exchange(step, next_width), arrival) +
                         estimate_trailing_update(step, next_width),
                     pivots_time + estimate_planning_seconds(step, local_cols));
        const double update_seconds =
            UPDATE_PART_COUNT * estimate_trailing_update(step, local_cols / UPDATE_PART_COUNT) +
            (distance == 0 ? estimate_panel_device_seconds(step) : 0);
        const double update_start =
            fmax(fmax(arrival, exchange_start + exchange_seconds), timeline->update_end);
        *timeline = (struct timeline){
            fmax(update_start + update_seconds,
                 exchange_start + UPDATE_PART_COUNT * exchange_seconds + forward_seconds +
                     update_seconds / UPDATE_PART_COUNT),
            update_start + update_seconds / UPDATE_PART_COUNT, timeline->update_end};
    }
    return ready_time;
}

/* One grid column at a time reads its part of U. */
static double estimate_substitution(const struct grid_model *model, struct axis rows)
{
    const double width = (double)model->grid->width, n = (double)rows.length;
    const double hops = 1 + ceil(log2(rows.process_count));
    const double sum_seconds = model->grid->network->shape[GRID_COLUMNS] *
                               (get_process_rates(model)->launch + DISPATCH_SECONDS);
    return ceil(n / width) *
           (hops * estimate_hop_seconds(model, get_matrix_bytes(model, width, 1)) + sum_seconds +
            estimate_kernel_seconds(model, FAMILY_TRSM, 1, width, 0) +
            estimate_kernel_seconds(model, FAMILY_GEMM, n / 2 / rows.process_count, 1, width));
}

double estimate_linpack_seconds(const struct grid_model *model, struct distributed_matrix A)
{
    const struct axis rows = A.rows, cols = A.cols;
    const int64_t early_panels =
        max64(plan_upload_overlap(model->grid, A, rows.length, true).panel_count, 1);
    struct timeline *timelines = calloc((size_t)cols.process_count, sizeof *timelines);
    if (!timelines)
        return -1;
    const double link = fmin(STAGING_RATE_FRACTION * model->resources->host.rates->link,
                             get_process_rates(model)->link);
    const double column_seconds =
        get_matrix_bytes(model, (double)get_max_local_length(rows), 1) / link;
    const double upload_seconds = column_seconds * (double)get_max_local_length(cols);
    double ready_time = column_seconds * (double)model->grid->width, end = 0;
    for (int q = 0; q < cols.process_count; q++)
        timelines[q] = (struct timeline){.update_end = upload_seconds / UPDATE_PART_COUNT,
                                         .first_part_end = ready_time};
    for (int64_t first = 0, last; first < rows.length; first = last) {
        last = min64(first + model->grid->width, rows.length);
        const struct step_model step = {
            model,
            slice_axis(rows, first, rows.length),
            slice_axis(cols, first, cols.length),
            (double)(last - first),
            (double)get_max_local_length(slice_axis(rows, last, rows.length)),
            is_gathered(model->grid, rows.length - first)};
        ready_time = simulate_step(&step, timelines, ready_time);
        /* The last part of the matrix is updated by the early panels only after its upload. */
        for (int q = 0; q < cols.process_count && first / model->grid->width == early_panels - 1;
             q++)
            timelines[q].update_end = fmax(
                timelines[q].update_end,
                upload_seconds + (timelines[q].update_end - upload_seconds / UPDATE_PART_COUNT) /
                                     UPDATE_PART_COUNT);
    }
    for (int q = 0; q < cols.process_count; q++)
        end = fmax(end, timelines[q].update_end);
    free(timelines);
    return end + estimate_substitution(model, rows);
}
