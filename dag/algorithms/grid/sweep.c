#include "dag/algorithms/grid/sweep.h"

#include "dag/block_columns.h"
#include "dag/region.h"

/* Device memory reserved in addition to a superpanel, for the panels in use and in transfer: the
   number of local parts of panels, and the number of gathered panels. */
enum { RESERVED_PANELS = 8, RESERVED_GATHERED_PANELS = 3 };

int64_t get_superblock_width(const struct grid *grid, struct axis cols)
{
    return grid->width * cols.process_count;
}

int64_t get_update_part_end(const struct grid *grid, struct axis cols, struct range columns,
                            int64_t left)
{
    const int64_t superblock = get_superblock_width(grid, cols);
    const int64_t count = grid->has_single_device ? ceil_div(columns.end - columns.first,
                                                             UPDATE_PART_COUNT * superblock)
                                                  : 1;
    return min64((left / superblock + count) * superblock, columns.end);
}

struct distributed_matrix slice_superblock(const struct grid *grid, struct distributed_matrix A,
                                           struct range columns)
{
    const int64_t block_index = columns.first / get_superblock_width(grid, A.cols);
    A = slice_grid_columns(A, columns.first, columns.end);
    A.local.block_index = block_index;
    return A;
}

static struct block_columns make_local_block_columns(const struct grid *grid,
                                                     struct distributed_matrix A)
{
    const int64_t superblock = get_superblock_width(grid, A.cols),
                  count = ceil_div(A.cols.length, superblock);
    int64_t *cuts = graph_allocate(grid->graph, (size_t)(count + 1) * sizeof *cuts);
    for (int64_t j = 0; cuts && j <= count; j++)
        cuts[j] = get_local_index(A.cols, min64(j * superblock, A.cols.length));
    graph_record_width(grid->graph, grid->width);
    return (struct block_columns){A.local, count, .boundaries = cuts};
}

/* Returns an upper bound on the bytes of columns left .. right - 1 on any device of any process. */
static int64_t get_max_device_bytes(const struct grid *grid, struct distributed_matrix A,
                                    int64_t left, int64_t right)
{
    const int64_t rows = get_max_local_length(A.rows),
                  cols = get_max_local_length(slice_axis(A.cols, left, right));
    const int64_t device_cols = min64(cols, ceil_div(cols, grid->owner_period) + grid->width);
    return get_packed_bytes(A.local.type, A.local.transposed ? device_cols : rows,
                            A.local.transposed ? rows : device_cols);
}

static int64_t get_superpanel_budget(const struct grid *grid, struct distributed_matrix A,
                                     bool exchanges_rows)
{
    const int64_t max_length = max64(get_max_local_length(A.rows), get_max_local_length(A.cols));
    const int64_t gathered = exchanges_rows && A.rows.process_count > 1
                                 ? min64(A.rows.length, grid->max_gathered_rows)
                                 : 0;
    return grid->budget -
           get_packed_bytes(A.local.type,
                            RESERVED_PANELS * max_length + RESERVED_GATHERED_PANELS * gathered,
                            grid->width);
}

int64_t get_unused_device_bytes(const struct grid *grid, struct distributed_matrix A,
                                bool exchanges_rows)
{
    return get_superpanel_budget(grid, A, exchanges_rows) -
           get_max_device_bytes(grid, A, 0, A.cols.length);
}

struct upload_overlap plan_upload_overlap(const struct grid *grid, struct distributed_matrix A,
                                          int64_t depth, bool exchanges_rows)
{
    const int64_t superblock = get_superblock_width(grid, A.cols), n = A.cols.length;
    const int64_t part_width = min64(ceil_div(n / UPDATE_PART_COUNT, superblock) * superblock, n);
    const int64_t panel_bytes = get_packed_bytes(
        A.local.type, get_max_local_length(A.rows) + get_max_local_length(A.cols) + 1, grid->width);
    const int64_t panel_count =
        min64(min64(part_width, depth) / grid->width - 1,
              get_unused_device_bytes(grid, A, exchanges_rows) / panel_bytes);
    return panel_count > 1
               ? (struct upload_overlap){(int)min64(panel_count, PANEL_SLOT_COUNT), part_width}
               : (struct upload_overlap){0, n};
}

static int64_t find_superpanel_end(const struct grid *grid, struct distributed_matrix A,
                                   int64_t left, int64_t budget)
{
    const int64_t superblock = get_superblock_width(grid, A.cols), n = A.cols.length;
    int64_t right = min64(left + superblock, n);
    while (right < n && get_max_device_bytes(grid, A, left, min64(right + superblock, n)) <= budget)
        right = min64(right + superblock, n);
    return right;
}

static struct range get_panel_range(const struct sweep *sweep, int64_t first)
{
    return (struct range){first, min64(first + sweep->grid->width, sweep->depth)};
}

static struct range get_update_range(const struct sweep *sweep, struct range panel,
                                     struct range superpanel)
{
    return (struct range){sweep->is_factorization ? max64(panel.end, superpanel.first)
                                                  : superpanel.first,
                          superpanel.end};
}

/* Block indices increase from one panel to the next, so a device processes the panels in order.
   Leftmost-first scheduling would leave the device idle, since messages are sent in order and would
   wait for the last block column. */
static void apply_panel_in_parts(const struct sweep *sweep, int slot, struct range panel,
                                 struct range columns, enum priority_class priority)
{
    const struct grid *grid = sweep->grid;
    const int64_t superblock = get_superblock_width(grid, sweep->result.cols);
    const int64_t stride =
        graph_get_geometry(grid->graph)->period * ceil_div(sweep->result.cols.length, superblock);
    for (int64_t left = columns.first, right; left < columns.end; left = right) {
        right = sweep->exchanges_rows ? get_update_part_end(grid, sweep->result.cols, columns, left)
                                      : min64((left / superblock + 1) * superblock, columns.end);
        sweep->apply_panel(sweep, slot, (struct range){left, right},
                           left / superblock + panel.first / grid->width * stride, priority);
    }
}

static void write_back_columns(const struct sweep *sweep, struct range columns)
{
    const struct view local_columns =
        slice_grid_columns(sweep->result, columns.first, columns.end).local;
    if (!is_empty(local_columns))
        graph_write_back(sweep->grid->graph, local_columns);
}

/* Without row exchanges, a factorization needs nothing above its superblocks on the diagonal. */
static void prefetch_result(const struct sweep *sweep)
{
    const struct distributed_matrix A = sweep->result;
    const int64_t superblock = get_superblock_width(sweep->grid, A.cols), n = A.cols.length;
    for (int64_t left = 0; left < n; left += superblock) {
        const struct distributed_matrix B =
            slice_superblock(sweep->grid, A, (struct range){left, min64(left + superblock, n)});
        graph_prefetch(sweep->grid->graph,
                       slice_grid_rows(B, sweep->exchanges_rows ? 0 : left, A.rows.length).local);
    }
}

/* Applies panels 0 .. k to the columns that become active after panel k. */
static void apply_deferred_panels(const struct sweep *sweep, struct upload_overlap overlap, int k)
{
    const int64_t n = sweep->result.cols.length;
    const struct range columns = {count_active_columns(overlap, k, n),
                                  count_active_columns(overlap, k + 1, n)};
    for (int slot = 0; slot <= k && columns.first < columns.end; slot++) {
        graph_begin_panel(sweep->grid->graph);
        apply_panel_in_parts(sweep, slot, get_panel_range(sweep, slot * sweep->grid->width),
                             columns, PRIORITY_BULK);
    }
    for (int slot = 0; slot <= k && k + 1 == overlap.panel_count; slot++)
        sweep->drop_panel(sweep, slot);
}

static bool sweep_superpanel(const struct sweep *sweep, struct range superpanel,
                             struct upload_overlap overlap)
{
    const struct grid *grid = sweep->grid;
    const int64_t depth =
        sweep->is_factorization ? min64(sweep->depth, superpanel.end) : sweep->depth;
    for (int64_t k = 0; k * grid->width < depth; k++) {
        const struct range panel = get_panel_range(sweep, k * grid->width),
                           next = get_panel_range(sweep, panel.end);
        const bool needs_factoring = sweep->is_factorization && panel.first >= superpanel.first;
        const int slot = k < overlap.panel_count ? (int)k : 0;
        struct range columns = get_update_range(sweep, panel, superpanel);
        graph_begin_panel(grid->graph);
        if (!sweep->prepare_panel(sweep, slot, panel, needs_factoring, columns) ||
            graph_has_failed(grid->graph))
            return false;
        if (sweep->is_factorization && next.first >= superpanel.first && next.first < depth) {
            apply_panel_in_parts(sweep, slot, panel, next, PRIORITY_HIGH);
            columns.first = next.end;
        }
        columns.end = count_active_columns(overlap, k, columns.end);
        apply_panel_in_parts(sweep, slot, panel, columns, PRIORITY_BULK);
        if (k >= overlap.panel_count)
            sweep->drop_panel(sweep, slot);
        else
            apply_deferred_panels(sweep, overlap, slot);
        if (needs_factoring)
            write_back_columns(sweep, panel);
    }
    write_back_columns(sweep, superpanel);
    return true;
}

bool run_sweep(const struct sweep *sweep)
{
    const struct grid *grid = sweep->grid;
    const struct distributed_matrix A = sweep->result;
    const struct block_columns block_columns = make_local_block_columns(grid, A);
    const int64_t superblock = get_superblock_width(grid, A.cols), n = A.cols.length;
    const int64_t budget = get_superpanel_budget(grid, A, sweep->exchanges_rows);
    bool ok = !graph_has_failed(grid->graph);
    for (struct range superpanel = {0, 0}; superpanel.end < n && ok;) {
        superpanel =
            (struct range){superpanel.end, find_superpanel_end(grid, A, superpanel.end, budget)};
        const bool in_core = superpanel.first == 0 && superpanel.end == n;
        graph_keep_resident(grid->graph, &block_columns, superpanel.first / superblock,
                            ceil_div(superpanel.end, superblock), in_core ? 0 : max64(budget, 1));
        const struct upload_overlap overlap =
            in_core && sweep->is_factorization
                ? plan_upload_overlap(grid, A, sweep->depth, sweep->exchanges_rows)
                : (struct upload_overlap){0};
        if (overlap.panel_count > 0)
            prefetch_result(sweep);
        ok = sweep_superpanel(sweep, superpanel, overlap);
        graph_allow_eviction(grid->graph);
    }
    return ok;
}
