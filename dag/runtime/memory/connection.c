/* Connects a graph to the graphs of the other processes: allocates its message buffers, and chooses
   the transport for each peer. */
#include "dag/copy_probe.h"
#include "dag/runtime/memory/message_buffer.h"
#include "dag/runtime/memory/node.h"

#include <stdio.h>
#include <unistd.h>

/* The data that each process sends to all others when connecting. */
struct peer_handshake {
    int node;
    char backend[8]; /* empty if the process does not export its message buffer */
    struct memory_handle handle;
    double token; /* the first word of the message buffer, for verifying a copy */
};

static bool acquire_message_buffer(struct graph *g, struct message_buffer *buffer,
                                   struct memory_node *node)
{
    const int64_t bytes = CHUNKS_PER_MESSAGE_BUFFER * g->connection->chunk_bytes;
    const bool on_device = node->residence == MEMORY_DEVICE;
    if (!node->device || (on_device && !device_allows_buffer_size(node->device, bytes)))
        return false;
    buffer->allocation =
        pool_acquire(node->pool, node->device, bytes, bytes, node->capacity, false);
    if (!buffer->allocation)
        return false;
    buffer->memory = buffer->allocation->memory;
    buffer->residence = node->residence;
    buffer->device = on_device ? node->device : NULL;
    buffer->pool = node->pool;
    g->memory.has_current_limits = false;
    return true;
}

static void release_message_buffer(struct message_buffer *buffer)
{
    if (buffer->pool)
        pool_release(buffer->pool, buffer->allocation);
    else
        free(buffer->memory);
    for (int i = 0; i < MESSAGE_CHANNEL_COUNT; i++)
        accesses_clear(&buffer->channels[i].accesses);
    *buffer = (struct message_buffer){0};
}

static struct block get_buffer_word(const struct graph *g, int64_t index)
{
    return (struct block){TYPE_D, g->connection->device_buffer.memory, index, 1, 1, 1};
}

static void submit_and_wait(struct graph *g, struct job *job)
{
    if (job)
        job_submit(job);
    execution_wait_all(&g->execution);
}

static void transfer_word(struct graph *g, enum kernel kernel, struct block from, struct block to)
{
    struct job *job = job_create(&g->execution, "token", 1, 0);
    if (job) {
        job->device = g->connection->device_buffer.device;
        job->priority = PRIORITY_UPLOAD;
        job->kernel_calls[0] =
            (struct kernel_call){kernel, .a = {.block = from}, .c = {to, .band = make_full_band()}};
    }
    submit_and_wait(g, job);
}

static void export_message_buffer(struct graph *g, struct peer_handshake *local)
{
    struct device *device = g->connection->device_buffer.device;
    if (device->backend->export_memory(device->context, g->connection->device_buffer.memory,
                                       &local->handle) != STATUS_OK)
        return;
    snprintf(local->backend, sizeof local->backend, "%.*s", (int)strcspn(device->name, ": "),
             device->name);
    local->token = get_monotonic_seconds() + getpid();
    transfer_word(g, KERNEL_UPLOAD, make_block(TYPE_D, &local->token, 1, 1, 1),
                  get_buffer_word(g, 0));
}

/* On some machines, copies between GPUs hang, or transfer nothing and report no error. */
static bool import_peer_buffer(struct graph *g, struct peer *peer,
                               const struct peer_handshake *remote)
{
    struct device *device = g->connection->device_buffer.device;
    if (device->backend->import_memory(device->context, &remote->handle, &peer->imported_buffer)) {
        peer->imported_buffer = NULL;
        return false;
    }
    if (g->execution.executor->is_simulated)
        return true;
    const enum probe_result result = probe_copy(
        device, make_block(TYPE_D, peer->imported_buffer, 1, 1, 1), true, &remote->token);
    if (result == PROBE_TIMED_OUT)
        peer->imported_buffer = NULL; /* closing the import would wait for the copy */
    return result == PROBE_PASSED;
}

static void close_peer_buffers(struct graph *g, const struct network *network)
{
    const struct device *device = g->connection->device_buffer.device;
    for (int rank = 0; rank < network_get_size(network); rank++) {
        struct peer *peer = &g->connection->peers[rank];
        if (peer->imported_buffer)
            device->backend->close_import(device->context, peer->imported_buffer);
        peer->imported_buffer = NULL;
    }
}

/* Collective. Sender and receiver must both use IPC, so one failed import disables it for all
   processes. */
static void connect_gpus(struct graph *g, const struct network *network, bool uses_ipc,
                         struct peer_handshake *handshakes)
{
    struct peer_handshake local;
    memset(&local, 0, sizeof local);
    local.node = network->node;
    if (uses_ipc)
        export_message_buffer(g, &local);
    network->allgather(network, &local, sizeof local, handshakes);
    for (int rank = 0; rank < network_get_size(network); rank++)
        g->connection->peers[rank].is_neighbour = handshakes[rank].node == local.node;
    int64_t opened = true;
    for (int rank = 0; rank < network_get_size(network) && opened; rank++)
        if (rank != network_get_rank(network) && local.backend[0] &&
            g->connection->peers[rank].is_neighbour &&
            strcmp(handshakes[rank].backend, local.backend) == 0)
            opened = import_peer_buffer(g, &g->connection->peers[rank], &handshakes[rank]);
    network->allreduce_min(network, &opened, 1);
    if (!opened)
        close_peer_buffers(g, network);
}

/* MPI allows the sender and the receiver to use different kinds of memory. */
static int choose_transports(struct graph *g, const struct network *network, bool uses_device_mpi)
{
    int transport_mask = 0;
    for (int rank = 0; rank < network_get_size(network); rank++) {
        struct peer *peer = &g->connection->peers[rank];
        peer->transport = peer->imported_buffer ? TRANSPORT_IPC
                          : uses_device_mpi     ? TRANSPORT_DEVICE
                                                : TRANSPORT_PINNED;
        transport_mask |= rank == network_get_rank(network) ? 0 : 1 << peer->transport;
    }
    return transport_mask;
}

int graph_connect(struct graph *g, const struct network *network, struct connection_options options)
{
    const size_t size = (size_t)network_get_size(network);
    struct peer_handshake *handshakes = malloc(size * sizeof *handshakes);
    struct connection *connection =
        calloc(1, sizeof *connection + size * sizeof *connection->peers);
    int64_t ready = handshakes && connection;
    network->allreduce_min(network, &ready, 1);
    g->execution.network = network;
    if (!check_allocation(&g->execution, ready && handshakes && connection)) {
        free(handshakes);
        free(connection);
        return 0;
    }
    g->connection = connection;
    connection->chunk_bytes = options.chunk_bytes;

    nodes_update_limits(g);
    const struct backend *backend =
        g->memory.device_count > 0 ? g->memory.nodes->device->backend : NULL;
    const bool has_device_buffer =
        (options.allows_ipc || options.allows_device) && backend && backend->export_memory &&
        acquire_message_buffer(g, &connection->device_buffer, g->memory.nodes);
    connect_gpus(g, network, has_device_buffer && options.allows_ipc, handshakes);
    free(handshakes);
    const int transport_mask =
        choose_transports(g, network,
                          has_device_buffer && options.allows_device &&
                              (network->cuda_aware || !backend->needs_cuda_aware_mpi));
    if ((transport_mask & 1 << TRANSPORT_DEVICE) && backend && backend->enter_context &&
        backend->enter_context(g->memory.nodes->device->context) == STATUS_OK)
        connection->current_device = g->memory.nodes->device;
    if (transport_mask == 1 << TRANSPORT_PINNED)
        release_message_buffer(&connection->device_buffer);
    if ((transport_mask & 1 << TRANSPORT_PINNED) &&
        !acquire_message_buffer(g, &connection->host_buffer, &g->memory.staging)) {
        connection->host_buffer.memory =
            malloc((size_t)(CHUNKS_PER_MESSAGE_BUFFER * connection->chunk_bytes));
        check_allocation(&g->execution, connection->host_buffer.memory);
    }
    return transport_mask;
}

/* The message buffers are released after agree_on_info, when no other process has them imported. */
int graph_disconnect(struct graph *g, int info)
{
    const struct network *network = g->execution.network;
    graph_drain_jobs(g);
    if (g->connection)
        close_peer_buffers(g, network);
    info = network->agree_on_info(network, g->execution.error ? g->execution.error : info);
    if (g->connection) {
        const struct device *current_device = g->connection->current_device;
        if (current_device)
            current_device->backend->leave_context(current_device->context);
        release_message_buffer(&g->connection->device_buffer);
        release_message_buffer(&g->connection->host_buffer);
    }
    free(g->connection);
    g->connection = NULL;
    g->execution.network = NULL;
    return info;
}
