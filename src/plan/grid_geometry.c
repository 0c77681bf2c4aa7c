#include "src/plan/grid_geometry.h"

#include "dag/algorithms/grid/sweep.h"
#include "dag/block_columns.h"
#include "dag/runtime.h"
#include "src/plan/grid_cost.h"

#include <math.h>

/* A gathered panel may use the larger of two sizes: the device memory that the matrix leaves free
   over FREE_MEMORY_DIVISOR, and the budget over BUDGET_DIVISOR. */
enum { FREE_MEMORY_DIVISOR = 4, BUDGET_DIVISOR = 48 };

static int64_t get_max_panel_width(const struct grid *grid, struct distributed_matrix A,
                                   enum grid_panel panel)
{
    const int64_t rows =
        panel == GRID_PANEL_GATHERED ? A.rows.length : get_max_local_length(A.rows);
    const int64_t max_length = max64(max64(rows, get_max_local_length(A.cols)), 1);
    return grid->budget / MIN_BUDGET_COLUMNS / (max_length * get_element_size(A.local.type));
}

/* Block columns of equal width need a multiple of `block`. */
static int64_t choose_panel_width(int64_t requested, int64_t max_width, int64_t block)
{
    const int64_t width = max64(min64(requested, max_width), 1);
    return width > block ? width / block * block : width;
}

/* Returns the devices' total speed in units of the fastest device's, rounded down. A device that is
   nearly as fast counts as 1. */
static int count_equivalent_devices(const struct work_partition *shares)
{
    double sum = 0;
    for (int i = 0; i < shares->count; i++)
        sum += shares->devices[i].speed < EQUAL_SPEED_RATIO * shares->devices->speed
                   ? shares->devices[i].speed / shares->devices->speed
                   : 1;
    return (int)fmax(sum, 1);
}

static int64_t choose_gathered_rows(const struct grid *grid, struct distributed_matrix A,
                                    const struct machine *machine, const struct settings *settings)
{
    if (settings->grid_panel != GRID_PANEL_AUTO || A.rows.process_count == 1)
        return settings->grid_panel == GRID_PANEL_DISTRIBUTED ? 0 : UNBOUNDED;
    const enum type type = A.local.type;
    const int64_t max_bytes = max64(get_unused_device_bytes(grid, A, false) / FREE_MEMORY_DIVISOR,
                                    grid->budget / BUDGET_DIVISOR);
    struct resources resources;
    resources_init(machine, type, settings, &resources);
    return min64(get_max_gathered_rows(&(struct grid_model){&resources, grid, type}),
                 max_bytes / (grid->width * get_element_size(type)));
}

int64_t propose_geometry(struct grid *grid, struct distributed_matrix A,
                         const struct machine *machine, const struct settings *settings,
                         const struct tuning *tuning)
{
    const int64_t requested =
        settings->nb > 0 ? tuning->depth : min64(max64(tuning->depth, 512), 1024);
    grid->owner_period = count_equivalent_devices(&tuning->partition);
    grid->has_single_device = machine->count <= 1;
    grid->budget = machine->count > 0 ? graph_get_budget(grid->graph) : UNBOUNDED;
    const int64_t max_width = get_max_panel_width(grid, A, settings->grid_panel);
    grid->width = choose_panel_width(requested, max_width, A.cols.block_size);
    grid->max_gathered_rows = choose_gathered_rows(grid, A, machine, settings);
    return max_width;
}

void agree_on_geometry(struct grid *grid, int64_t *vote)
{
    int64_t values[] = {*vote,
                        grid->width,
                        grid->budget,
                        grid->owner_period,
                        grid->max_gathered_rows,
                        grid->has_single_device,
                        grid->shares_gpu};
    grid->network->allreduce_min(grid->network, values, sizeof values / sizeof *values);
    *vote = values[0];
    grid->width = values[1];
    grid->budget = values[2];
    grid->owner_period = (int)values[3];
    grid->max_gathered_rows = values[4];
    grid->has_single_device = values[5];
    grid->shares_gpu = values[6];
}

/* A chunk holds two square blocks of a panel, or eight if each chunk waits for a time slice of a
   shared GPU. The message buffers use at most an eighth of a device's memory. */
void reserve_message_buffers(struct grid *grid, struct distributed_matrix A)
{
    const int64_t length = max64(A.rows.length, A.cols.length),
                  order = min64(min64(grid->width, length), MAX_MESSAGE_BYTES);
    const int64_t squares = grid->shares_gpu && length >= 16 * order ? 8 : 2;
    const int64_t max_bytes = min64(grid->budget / 8 / CHUNKS_PER_MESSAGE_BUFFER,
                                    squares * MAX_MESSAGE_BYTES / 8),
                  unit = get_element_size(TYPE_Z);
    grid->chunk_bytes =
        max64(min64(squares * order * order * get_element_size(A.local.type), max_bytes) / unit,
              1) *
        unit;
    grid->budget -= CHUNKS_PER_MESSAGE_BUFFER * grid->chunk_bytes;
}
