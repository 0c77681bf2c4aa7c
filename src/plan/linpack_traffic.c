/* Counts the messages of Linpack on a grid without sending them. Every row of a panel is assumed
   equally likely to be a pivot. A test compares the counts with those of real runs. */
#include "dag/algorithms/grid/leaf.h"
#include "dag/algorithms/grid/sweep.h"
#include "src/plan/grid_cost.h"

#include <math.h>

struct traffic_counter {
    const struct grid *grid;
    struct traffic_estimate total;
};

static void add_short_messages(struct traffic_counter *counter, double repetitions, double bytes)
{
    counter->total.messages += repetitions;
    counter->total.bytes += repetitions * bytes;
}

/* A matrix is sent in chunks of full columns, or of parts of one column. */
static void add_matrix(struct traffic_counter *counter, double repetitions, double rows,
                       double cols)
{
    const double chunk_elements = (double)counter->grid->chunk_bytes / sizeof(double);
    if (rows > 0)
        counter->total.messages +=
            repetitions * (rows > chunk_elements ? cols * ceil(rows / chunk_elements)
                                                 : ceil(cols / floor(chunk_elements / rows)));
    counter->total.bytes += repetitions * rows * cols * sizeof(double);
}

/* Adds a matrix whose row count has a Poisson distribution. Nothing is sent if the count is 0. */
static void add_poisson_rows(struct traffic_counter *counter, double repetitions, double mean_rows,
                             double cols)
{
    const double send_probability = -expm1(-mean_rows);
    if (send_probability > 0)
        add_matrix(counter, repetitions * send_probability, mean_rows / send_probability, cols);
}

static double count_owned(struct axis axis, int process)
{
    return (double)count_owned_below(axis, process, axis.length);
}

/* Adds a gather to process (row, column), or to that grid column if `row` is negative. */
static void add_gather(struct traffic_counter *counter, struct axis rows, struct axis cols, int row,
                       int column)
{
    for (int q = 0; q < cols.process_count; q++)
        for (int p = 0; p < rows.process_count && count_owned(cols, q) > 0; p++)
            add_matrix(counter, q != column || (row >= 0 && p != row), count_owned(rows, p),
                       count_owned(cols, q));
}

static void add_leaves(struct traffic_counter *counter, int processes, double width)
{
    const double power_of_two = exp2(floor(log2(processes))),
                 message_count = power_of_two * log2(power_of_two) + 2 * (processes - power_of_two);
    const double leaf = fmin((double)choose_panel_leaf_width(counter->grid->width), width);
    add_short_messages(counter, message_count * width, (3 + 2 * leaf) * sizeof(double));
    add_short_messages(counter, message_count * ceil(width / leaf),
                       2 * leaf * width * sizeof(double));
}

/* `rows` and `cols` are the axes of the panel. */
static void add_panel(struct traffic_counter *counter, struct axis rows, struct axis cols,
                      int64_t first)
{
    const int peer_count = network_get_size(counter->grid->network) - 1;
    const double width = (double)cols.length;
    const struct axis top = slice_axis(rows, 0, cols.length),
                      below = slice_axis(rows, cols.length, rows.length);
    const int64_t chosen = choose_panel_owner_column(counter->grid, cols, first);
    const int root = is_gathered(counter->grid, rows.length) ? get_axis_owner(rows, chosen) : -1;
    add_gather(counter, rows, cols, root, get_axis_owner(cols, chosen));
    if (root < 0)
        add_leaves(counter, rows.process_count, width);
    for (int p = 0; p < rows.process_count; p++) {
        add_matrix(counter, peer_count,
                   root < 0    ? count_owned(top, p)
                   : p == root ? width
                               : 0,
                   width);
        add_matrix(counter, cols.process_count - (root < 0 || p == root), count_owned(below, p),
                   width);
    }
    add_short_messages(counter, peer_count, (width + 1) * sizeof(int));
}

static void add_row_exchange(struct traffic_counter *counter, struct axis rows, int64_t width,
                             double columns)
{
    const struct axis top = slice_axis(rows, 0, width),
                      below = slice_axis(rows, width, rows.length);
    const double height = (double)rows.length;
    for (int p = 0; p < rows.process_count; p++) {
        add_poisson_rows(counter, rows.process_count - 1,
                         (double)width * count_owned(rows, p) / height, columns);
        for (int q = 0; q < rows.process_count && count_owned(top, p) > 0; q++)
            add_poisson_rows(counter, p != q, count_owned(top, p) * count_owned(below, q) / height,
                             columns);
    }
}

static void add_update(struct traffic_counter *counter, struct axis rows, int64_t width,
                       struct axis cols, struct range columns)
{
    for (int64_t left = columns.first, right; left < columns.end; left = right) {
        right = get_update_part_end(counter->grid, cols, columns, left);
        for (int q = 0; q < cols.process_count; q++)
            if (count_owned(slice_axis(cols, left, right), q) > 0)
                add_row_exchange(counter, rows, width,
                                 count_owned(slice_axis(cols, left, right), q));
    }
}

/* `rows` and `cols` are the axes of a diagonal block. */
static void add_substitution(struct traffic_counter *counter, struct axis rows, struct axis cols)
{
    add_gather(counter, rows, cols, rows.source, cols.source);
    for (int p = 0; p < rows.process_count; p++)
        add_matrix(counter, cols.process_count - (p == rows.source), count_owned(rows, p), 1);
    for (int q = 0; q < cols.process_count; q++)
        add_matrix(counter, rows.process_count - (q == cols.source), count_owned(cols, q), 1);
    add_matrix(counter, network_get_size(counter->grid->network) - 1, (double)rows.length, 1);
}

struct traffic_estimate estimate_linpack_traffic(const struct grid *grid,
                                                 struct distributed_matrix A)
{
    const struct axis rows = A.rows, cols = A.cols;
    const struct upload_overlap head = plan_upload_overlap(grid, A, rows.length, true);
    struct traffic_counter counter = {.grid = grid};
    const int64_t n = rows.length;
    for (int64_t first = 0, end; first < n; first = end) {
        end = min64(first + grid->width, n);
        const int64_t next = min64(end + grid->width, n);
        const struct axis trailing_rows = slice_axis(rows, first, n),
                          panel = slice_axis(cols, first, end);
        add_panel(&counter, trailing_rows, panel, first);
        add_update(&counter, trailing_rows, end - first, cols, (struct range){end, next});
        for (int64_t k = first / grid->width, left = next; left < cols.length; k++) {
            const int64_t right = count_active_columns(head, k, cols.length);
            add_update(&counter, trailing_rows, end - first, cols, (struct range){left, right});
            left = right;
        }
        add_substitution(&counter, slice_axis(rows, first, end), panel);
    }
    add_gather(&counter, rows, slice_axis(cols, n, n + 1), -1, cols.source);
    return counter.total;
}
