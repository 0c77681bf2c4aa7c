#include "dag/block_columns.h"

#include "dag/region.h"

/* A block column has at most 1 / TAPER_DIVISOR of the remaining columns, subject to min_width. */
enum { TAPER_DIVISOR = 6 };

/* Device memory that a superpanel leaves free for streamed panels and workspace, in panels. */
enum { RESERVED_PANELS_IN_CORE = 2, RESERVED_PANELS_OUT_OF_CORE = 4 };

/* The block columns of a very tall matrix have little work, so pinned memory must hold this many of
   them: the download of one then overlaps the write-back of another. */
enum { CHUNKS_IN_FLIGHT = 3 };

int64_t get_max_block_width(const struct graph *g, struct view A)
{
    const struct geometry *geometry = graph_get_geometry(g);
    const int64_t column_bytes = max64(A.rows, 1) * get_element_size(A.type);
    const bool in_place = graph_is_in_place(g, A);
    int64_t max_width = geometry->budget / MIN_BUDGET_COLUMNS / column_bytes;
    if (in_place && !geometry->tuning.needs_workspace)
        max_width = UNBOUNDED;
    if ((!in_place && !geometry->tuning.skips_write_back) || geometry->tuning.cpu_panels)
        max_width =
            min64(max_width, max64(geometry->max_chunk_bytes /
                                       (A.rows / 64 > A.cols ? CHUNKS_IN_FLIGHT : 1) / column_bytes,
                                   32));
    if (max_width >= geometry->tuning.width)
        return geometry->tuning.width;
    /* GEMM works in tiles, and is fastest with aligned operands. */
    return max_width >= 128  ? max_width / 128 * 128
           : max_width >= 16 ? max_width / 16 * 16
                             : max64(max_width, 1);
}

int64_t get_next_boundary(int64_t column, int64_t end, int64_t width, int64_t min_width)
{
    while (width >= 2 * min_width && width * TAPER_DIVISOR > end - column)
        width = width / 2 / min_width * min_width;
    return width < end - column ? column + width : end;
}

static struct block_columns build_block_columns(struct graph *g, struct view A, int64_t boundary,
                                                int64_t width, int64_t min_width)
{
    int64_t *boundaries = graph_allocate(g, (size_t)(A.cols / min_width + 3) * sizeof *boundaries);
    int64_t count = 0;
    for (int64_t column = 0; boundaries && column < A.cols && A.rows > 0;
         boundaries[++count] = column)
        column = get_next_boundary(column, column < boundary ? boundary : A.cols, width, min_width);
    if (!graph_get_geometry(g)->tuning.hides_width)
        graph_record_width(g, min64(width, max64(A.rows, A.cols)));
    return (struct block_columns){
        A, count, width, min64(width, graph_get_geometry(g)->tuning.depth), boundaries, false};
}

struct block_columns partition_columns_at(struct graph *g, struct view A, int64_t boundary)
{
    const int64_t width = get_max_block_width(g, A);
    return build_block_columns(g, A, boundary, width,
                               min64(graph_get_geometry(g)->tuning.min_width, width));
}

struct block_columns partition_columns_evenly(struct graph *g, struct view A, int64_t width)
{
    return build_block_columns(g, A, A.cols, width, width);
}

struct block_columns partition_columns(struct graph *g, struct view A)
{
    return partition_columns_at(g, A, A.cols);
}

struct block_columns create_column_workspace(struct graph *g, const struct block_columns *A,
                                             int64_t rows)
{
    struct block_columns W = *A;
    W.matrix = graph_create_temporary(g, A->matrix, rows, A->matrix.cols);
    return W;
}

struct superpanel make_superpanel_iterator(struct graph *g, const struct block_columns *A)
{
    return (struct superpanel){.graph = g, .matrix = A, .max_width = UNBOUNDED};
}

struct superpanel make_group_iterator(struct graph *g, const struct block_columns *A)
{
    return (struct superpanel){.graph = g,
                               .matrix = A,
                               .max_width = graph_get_geometry(g)->tuning.group_width,
                               .is_independent = true};
}

/* Returns an upper bound on the columns that one device owns in block columns first .. end - 1. */
static int64_t count_columns_per_device(const struct superpanel *superpanel, int64_t first,
                                        int64_t end)
{
    const struct geometry *geometry = graph_get_geometry(superpanel->graph);
    int64_t max_count = ceil_div(end - first, geometry->period), owner_counts[MAX_OWNERS + 1] = {0};
    for (int64_t j = first; j < end && geometry->max_per_period > 1; j++)
        max_count = max64(max_count, ++owner_counts[geometry->owners[j % geometry->period]]);
    return min64(get_block_columns(superpanel->matrix, first, end).cols,
                 max_count * superpanel->matrix->width);
}

static int64_t count_bytes_per_device(const struct superpanel *superpanel,
                                      const struct block_columns *A, int64_t first, int64_t end)
{
    if (!A || graph_is_in_place(superpanel->graph, A->matrix))
        return 0;
    const struct view columns = get_block_columns(A, first, end);
    const int64_t rows = columns.rows - min64(max64(columns.band.low, 0), columns.rows);
    const int64_t cols = count_columns_per_device(superpanel, first, end);
    return get_packed_bytes(columns.type, columns.transposed ? cols : rows,
                            columns.transposed ? rows : cols);
}

int64_t keep_trailing_resident(struct graph *g, const struct block_columns *A, int reserved_count)
{
    const struct superpanel superpanel = make_superpanel_iterator(g, A);
    const int64_t block_column_bytes =
        get_packed_bytes(A->matrix.type, A->matrix.rows, min64(A->width, A->matrix.cols));
    const int64_t available_bytes =
        graph_get_geometry(g)->budget - reserved_count * block_column_bytes;
    int64_t first = A->count;
    while (first > 0 &&
           count_bytes_per_device(&superpanel, A, first - 1, A->count) <= available_bytes)
        first--;
    if (first < A->count)
        graph_keep_resident(g, A, first, A->count, 0);
    return first;
}

/* Returns the end of the superpanel that starts at `first`, with at most `max_width` columns and
   `budget` bytes on each device. */
static int64_t find_superpanel_end(const struct superpanel *superpanel, int64_t first,
                                   int64_t max_width, int64_t budget)
{
    int64_t end = first + 1;
    while (end < superpanel->matrix->count &&
           count_columns_per_device(superpanel, first, end + 1) <= max_width &&
           count_bytes_per_device(superpanel, superpanel->matrix, first, end + 1) +
                   count_bytes_per_device(superpanel, superpanel->workspace, first, end + 1) <=
               budget)
        end++;
    return end;
}

/* QR, which uses superpanel->workspace, also needs square blocks for its reflectors and for its
   panel workspace. */
static int64_t get_reflector_bytes(enum type type, int64_t width)
{
    return get_packed_bytes(type, width, 4 * width + 16) + get_packed_bytes(type, 128, 1);
}

static double count_span_elements(const struct block_columns *A, int64_t first, int64_t end)
{
    return (double)max64(region_count_elements(view_get_region(get_block_columns(A, first, end))),
                         1);
}

/* The first group is mapped statically, and its work overlaps the upload of the operands that all
   block columns need. Each later group is one block column, assigned dynamically. */
static void assign_next_group(struct superpanel *superpanel, int64_t previous_count)
{
    struct graph *g = superpanel->graph;
    const struct block_columns *A = superpanel->matrix;
    const int64_t j = superpanel->first;
    if (j > 0) {
        const double element_flops = (graph_get_assigned_flops(g) - superpanel->initial_flops) /
                                     count_span_elements(A, j - previous_count, j);
        graph_assign_dynamically(g, element_flops * count_span_elements(A, j, j + 1),
                                 element_flops * count_span_elements(A, j, A->count));
        superpanel->end = j + 1;
    }
    superpanel->initial_flops = graph_get_assigned_flops(g);
    graph_keep_resident(g, superpanel->matrix, superpanel->first, superpanel->end, 0);
}

bool advance_superpanel(struct superpanel *superpanel)
{
    struct graph *g = superpanel->graph;
    const struct block_columns *A = superpanel->matrix, *W = superpanel->workspace;
    graph_allow_eviction(g);
    if (W && superpanel->first < superpanel->end)
        graph_discard(g, get_block_columns(W, superpanel->first, superpanel->end));
    const int64_t previous_count = superpanel->end - superpanel->first,
                  first = superpanel->first = superpanel->end;
    if (first == A->count || graph_has_failed(g))
        return false;

    const int64_t max_dimension = max64(A->matrix.rows, A->matrix.cols),
                  width = min64(A->width, max_dimension);
    const int64_t panel_bytes = get_packed_bytes(A->matrix.type, A->matrix.rows, width);
    const int64_t available_bytes =
        graph_get_geometry(g)->budget - (W ? get_reflector_bytes(A->matrix.type, width) : 0);
    const int64_t matrix_bytes = count_bytes_per_device(superpanel, A, 0, A->count);
    const int64_t group_end = find_superpanel_end(superpanel, 0, superpanel->max_width, UNBOUNDED);
    if (matrix_bytes + count_bytes_per_device(superpanel, W, 0, group_end) <=
        available_bytes - RESERVED_PANELS_IN_CORE * panel_bytes) {
        superpanel->end = find_superpanel_end(superpanel, first, superpanel->max_width, UNBOUNDED);
        if (superpanel->is_independent && graph_get_geometry(g)->is_dynamic)
            assign_next_group(superpanel, previous_count);
        else
            graph_keep_resident(g, A, 0, A->count, 0);
    } else {
        const int64_t budget = available_bytes - RESERVED_PANELS_OUT_OF_CORE * panel_bytes;
        superpanel->end = find_superpanel_end(superpanel, first, UNBOUNDED, budget);
        const int64_t superpanel_bytes =
            count_bytes_per_device(superpanel, A, first, superpanel->end);
        graph_keep_resident(g, A, first, superpanel->end,
                            max64(W ? superpanel_bytes : max64(superpanel_bytes, budget), 1));
    }
    if (W)
        graph_keep_resident(g, W, first, superpanel->end, 0);
    return true;
}

void write_back_superpanel(const struct superpanel *superpanel)
{
    for (int64_t j = superpanel->first; j < superpanel->end; j++)
        graph_write_back(superpanel->graph, get_block_column(superpanel->matrix, j));
}
