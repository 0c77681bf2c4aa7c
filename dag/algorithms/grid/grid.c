#include "dag/algorithms/grid/grid.h"

#include <string.h>

/* In a binomial tree on any number of processes. */
enum { MAX_CHILDREN = 31 };

struct group make_process_group(const struct grid *grid, int rank, bool spans_rows,
                                bool spans_columns)
{
    const int rows = grid->network->shape[GRID_ROWS], columns = grid->network->shape[GRID_COLUMNS];
    return (struct group){
        (spans_rows ? 0 : rank - rank % columns) + (spans_columns ? 0 : rank % columns),
        spans_columns ? 1 : columns, (spans_rows ? rows : 1) * (spans_columns ? columns : 1)};
}

static int get_member_index(struct group group, int rank)
{
    return (rank - group.first) / group.stride;
}

/* This process's parent and children in a broadcast. */
struct route {
    int from, to[MAX_CHILDREN], count;
};

/* In both the ring and the tree, the member after `root` receives first, because it owns the next
   panel. */
static struct route make_broadcast_route(const struct grid *grid, int root, struct group group,
                                         bool ring)
{
    const int start = get_member_index(group, root), size = group.size;
    const int distance =
        (get_member_index(group, network_get_rank(grid->network)) - start + size) % size;
    int step = 1;
    while (!ring && step <= distance)
        step *= 2;
    const int parent = distance - (ring ? 1 : step / 2);
    struct route route = {.from = distance == 0 ? LOCAL_SOURCE
                                                : get_member_rank(group, (start + parent) % size)};
    for (; distance + step < size && !(ring && route.count > 0); step *= 2)
        route.to[route.count++] = get_member_rank(group, (start + distance + step) % size);
    return route;
}

/* A large matrix is pipelined around a ring, so that each link carries it once. A small matrix uses
   a binomial tree, which has fewer hops. */
void broadcast_matrix(const struct grid *grid, enum priority_class priority, struct view A,
                      int sender, int entry, struct group group)
{
    const int self = network_get_rank(grid->network);
    struct route route = {LOCAL_SOURCE, {entry}, 1};
    if (self != sender || self == entry)
        route = make_broadcast_route(
            grid, entry, group, A.rows * A.cols * get_element_size(A.type) > 2 * grid->chunk_bytes);
    if (self == entry && self != sender)
        route.from = sender;
    if (route.from != LOCAL_SOURCE || route.count > 0)
        graph_relay_matrix(grid->graph, priority, A, route.from, route.to, route.count);
}

void send_matrix(const struct grid *grid, enum priority_class priority, struct view A, int sender,
                 int receiver)
{
    broadcast_matrix(grid, priority, A, sender, receiver,
                     make_process_group(grid, receiver, false, false));
}

bool broadcast_integers(const struct grid *grid, int *values, int64_t count, int root)
{
    const struct route route =
        make_broadcast_route(grid, root, make_process_group(grid, root, true, true), false);
    const int64_t max_count = MAX_MESSAGE_BYTES / sizeof *values;
    for (int64_t done = 0; done < count; done += max_count) {
        void *const chunk = values + done;
        const int64_t bytes = min64(count - done, max_count) * (int64_t)sizeof *values;
        struct message sends[MAX_CHILDREN], receive = {chunk, bytes, .peer = route.from};
        for (int i = 0; i < route.count; i++)
            sends[i] = (struct message){chunk, bytes, route.to[i], .is_send = true};
        graph_exchange_messages(grid->graph, &receive, route.from != LOCAL_SOURCE);
        graph_exchange_messages(grid->graph, sends, route.count);
    }
    return !graph_has_failed(grid->graph);
}

/* Recursive doubling among the first power_of_two members. Each remaining member first sends its
   value to a partner among those, and then receives the result from that partner. */
bool all_reduce(const struct grid *grid, struct group group, void *accumulator, void *scratch,
                int64_t bytes, reduce_function *combine, const void *context)
{
    struct graph *g = grid->graph;
    const int self = get_member_index(group, network_get_rank(grid->network));
    int power_of_two = 1;
    while (2 * power_of_two <= group.size)
        power_of_two *= 2;
    const bool has_partner = (self ^ power_of_two) < group.size;
    struct message pair[] = {
        {scratch, bytes, .peer = get_member_rank(group, self ^ power_of_two)},
        {accumulator, bytes, get_member_rank(group, self ^ power_of_two), .is_send = true}};
    struct message to_partner = pair[1];
    if (self >= power_of_two) {
        pair->address = accumulator;
        return graph_exchange_messages(g, &to_partner, 1) && graph_exchange_messages(g, pair, 1);
    }
    if (has_partner && graph_exchange_messages(g, pair, 1))
        combine(accumulator, scratch, context);
    for (int step = 1; step < power_of_two; step *= 2) {
        pair[0].peer = pair[1].peer = get_member_rank(group, self ^ step);
        if (graph_exchange_messages(g, pair, 2))
            combine(accumulator, scratch, context);
    }
    return graph_exchange_messages(g, &to_partner, has_partner);
}

/* The calling thread fills the list, since the workers may be busy with long copies. */
struct view create_index_list(const struct grid *grid, int64_t count, task_function *fill,
                              const void *context, size_t context_size)
{
    const struct view list =
        graph_create_temporary(grid->graph, (struct view){.type = TYPE_INT}, count, 1);
    struct task task = make_task(grid->graph, "list", PRIORITY_HIGH, list);
    task.placement = PLACE_CALLER;
    task.function = count > 0 ? fill : NULL;
    task.context = context;
    task.context_size = context_size;
    task_add_operand(&task, list, MODE_WRITE);
    task_submit(&task);
    return list;
}

static int copy_integers(const struct block *operands, const void *values)
{
    memcpy(get_element_address(*operands, 0, 0), values, (size_t)operands->rows * sizeof(int));
    return 0;
}

struct view create_integer_list(const struct grid *grid, const int *values, int64_t count)
{
    return create_index_list(grid, count, copy_integers, values, (size_t)count * sizeof *values);
}
