/* A process that fails stops sending and receiving, which would block the others. So it sends a
   short failure notification to each process. A process that knows of a failure cancels its
   receives and discards incoming messages, so that every send completes. A successful call pays
   only for the final reduction of info. */
#include "src/mpi/network.h"

#include "kernels/base/list.h"
#include "src/mpi/cuda_support.h"

#include <limits.h>

enum { ROW_COMM, COLUMN_COMM, GRID_COMM, COMM_COUNT };
enum { FAILURE_TAG = MESSAGE_TAG_COUNT };

struct message_state {
    LIST(MPI_Request) requests;
    LIST(struct message *) messages; /* one for each request */
    /* since the last agree_on_info; sent_counts is by rank */
    int64_t *sent_counts, received_count;
    int failure;
    MPI_Request *failure_requests; /* by rank */
    void *discard_buffer;          /* for discarded messages; its pages are not touched otherwise */
};

struct mpi_network {
    struct network network;
    MPI_Comm comms[COMM_COUNT];
    struct message_state *traffic;
};

static const struct mpi_network *get_mpi_network(const struct network *network)
{
    return (const struct mpi_network *)network;
}

static void reduce_min(const struct network *network, int64_t *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MIN,
                  get_mpi_network(network)->comms[GRID_COMM]);
}

static void gather_all(const struct network *network, const void *local, size_t bytes,
                       void *gathered)
{
    MPI_Allgather(local, (int)bytes, MPI_BYTE, gathered, (int)bytes, MPI_BYTE,
                  get_mpi_network(network)->comms[GRID_COMM]);
}

static bool post_message(const struct network *network, struct message *message)
{
    const struct mpi_network *mpi = get_mpi_network(network);
    struct message_state *traffic = mpi->traffic;
    if (!LIST_ADD(traffic->requests, MPI_REQUEST_NULL))
        return false;
    if (!LIST_ADD(traffic->messages, message)) {
        traffic->requests.count--;
        return false;
    }
    const int row = message->peer / network->shape[1], column = message->peer % network->shape[1];
    const int comm_index = row == network->coordinates[0]      ? ROW_COMM
                           : column == network->coordinates[1] ? COLUMN_COMM
                                                               : GRID_COMM;
    const int peer = (const int[]){column, row, message->peer}[comm_index];
    MPI_Request *request = &traffic->requests.items[traffic->requests.count - 1];
    if (message->is_send)
        MPI_Isend(message->address, (int)message->bytes, MPI_BYTE, peer, message->tag,
                  mpi->comms[comm_index], request);
    else
        MPI_Irecv(message->address, (int)message->bytes, MPI_BYTE, peer, message->tag,
                  mpi->comms[comm_index], request);
    traffic->sent_counts[message->peer] += message->is_send;
    return true;
}

static void discard_incoming_messages(const struct mpi_network *mpi)
{
    for (int i = 0; i < COMM_COUNT; i++) {
        int arrived;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, mpi->comms[i], &arrived, &status);
        if (arrived)
            MPI_Recv(mpi->traffic->discard_buffer, MAX_MESSAGE_BYTES, MPI_BYTE, status.MPI_SOURCE,
                     status.MPI_TAG, mpi->comms[i], MPI_STATUS_IGNORE);
        mpi->traffic->received_count += arrived;
    }
}

static struct message *poll_messages(const struct network *network)
{
    struct message_state *traffic = get_mpi_network(network)->traffic;
    if (traffic->failure)
        discard_incoming_messages(get_mpi_network(network));
    int index, found, cancelled;
    MPI_Status status;
    MPI_Testany((int)traffic->requests.count, traffic->requests.items, &index, &found, &status);
    if (!found || index == MPI_UNDEFINED)
        return NULL;
    struct message *message = traffic->messages.items[index];
    LIST_DELETE(traffic->requests, index);
    LIST_DELETE(traffic->messages, index);
    if (!message->is_send) {
        MPI_Test_cancelled(&status, &cancelled);
        traffic->received_count += !cancelled;
    }
    return message;
}

static int propagate_failure(const struct network *network, int error)
{
    const struct mpi_network *mpi = get_mpi_network(network);
    struct message_state *traffic = mpi->traffic;
    MPI_Comm grid_comm = mpi->comms[GRID_COMM];
    if (traffic->failure)
        return traffic->failure;
    int arrived;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, FAILURE_TAG, grid_comm, &arrived, &status);
    if (arrived) {
        MPI_Recv(&traffic->failure, sizeof(int), MPI_BYTE, status.MPI_SOURCE, FAILURE_TAG,
                 grid_comm, MPI_STATUS_IGNORE);
        traffic->received_count++;
    } else if (error) {
        traffic->failure = error;
        for (int rank = 0; rank < network_get_size(network); rank++) {
            MPI_Isend(&traffic->failure, sizeof(int), MPI_BYTE, rank, FAILURE_TAG, grid_comm,
                      &traffic->failure_requests[rank]);
            traffic->sent_counts[rank]++;
        }
    }
    for (int64_t i = 0; traffic->failure && i < traffic->messages.count; i++)
        if (!traffic->messages.items[i]->is_send)
            MPI_Cancel(&traffic->requests.items[i]);
    return traffic->failure;
}

static void reset_message_state(const struct network *network)
{
    struct message_state *traffic = get_mpi_network(network)->traffic;
    for (int rank = 0; rank < network_get_size(network); rank++) {
        traffic->sent_counts[rank] = 0;
        traffic->failure_requests[rank] = MPI_REQUEST_NULL;
    }
    traffic->received_count = traffic->failure = 0;
}

static int agree_on_info(const struct network *network, int info)
{
    const struct mpi_network *mpi = get_mpi_network(network);
    struct message_state *traffic = mpi->traffic;
    MPI_Comm grid_comm = mpi->comms[GRID_COMM];
    int min_info = info ? info : INT_MAX;
    MPI_Request reduction;
    propagate_failure(network, info < 0 ? info : 0);
    MPI_Iallreduce(MPI_IN_PLACE, &min_info, 1, MPI_INT, MPI_MIN, grid_comm, &reduction);
    for (int is_complete = 0; !is_complete; MPI_Test(&reduction, &is_complete, MPI_STATUS_IGNORE))
        if (traffic->failure)
            discard_incoming_messages(mpi);
    if (min_info < 0) { // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): MPI_Test has ended it
        int64_t expected_count;
        MPI_Reduce_scatter_block(traffic->sent_counts, &expected_count, 1, MPI_INT64_T, MPI_SUM,
                                 grid_comm);
        while (traffic->received_count < expected_count)
            discard_incoming_messages(mpi);
        for (int rank = 0; rank < network_get_size(network); rank++)
            MPI_Wait(&traffic->failure_requests[rank], MPI_STATUS_IGNORE);
    }
    reset_message_state(network);
    return min_info == INT_MAX ? 0 : min_info;
}

static void free_network(struct mpi_network *mpi)
{
    if (mpi && mpi->traffic) {
        LIST_FREE(mpi->traffic->requests);
        LIST_FREE(mpi->traffic->messages);
        free(mpi->traffic->sent_counts);
        free(mpi->traffic->failure_requests);
        free(mpi->traffic->discard_buffer);
        free(mpi->traffic);
    }
    free(mpi);
}

static struct mpi_network *allocate_network(size_t rank_count)
{
    struct mpi_network *mpi = calloc(1, sizeof *mpi);
    struct message_state *traffic = mpi ? (mpi->traffic = calloc(1, sizeof *traffic)) : NULL;
    if (traffic && (traffic->sent_counts = malloc(rank_count * sizeof *traffic->sent_counts)) &&
        (traffic->failure_requests = malloc(rank_count * sizeof(MPI_Request))) &&
        (traffic->discard_buffer = malloc(MAX_MESSAGE_BYTES)))
        return mpi;
    free_network(mpi);
    return NULL;
}

/* A node is identified by its first rank. Links are not measured: the bandwidth is assumed to be
   that of PCI Express 5 within a node, and 100 Gbit/s between nodes. */
static void detect_node_topology(struct mpi_network *mpi)
{
    struct network *network = &mpi->network;
    MPI_Comm node;
    MPI_Comm_split_type(mpi->comms[GRID_COMM], MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    network->node = network_get_rank(network);
    MPI_Bcast(&network->node, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    int extremes[] = {network->node, -network->node};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MIN, mpi->comms[COLUMN_COMM]);
    network->latency = 2e-6;
    network->bandwidth = extremes[0] == -extremes[1] ? 50e9 : 12.5e9;
}

struct network *network_open(MPI_Comm comm, int rows, int columns, int row, int column)
{
    struct mpi_network *mpi = allocate_network((size_t)rows * (size_t)columns);
    int ready = mpi != NULL;
    MPI_Allreduce(MPI_IN_PLACE, &ready, 1, MPI_INT, MPI_MIN, comm);
    if (!mpi || !ready) {
        free_network(mpi);
        return NULL;
    }
    mpi->network = (struct network){.shape = {rows, columns},
                                    .coordinates = {row, column},
                                    .cuda_aware = can_pass_device_memory(),
                                    .allreduce_min = reduce_min,
                                    .allgather = gather_all,
                                    .post_message = post_message,
                                    .poll_message = poll_messages,
                                    .propagate_error = propagate_failure,
                                    .agree_on_info = agree_on_info};
    reset_message_state(&mpi->network);
    MPI_Comm_split(comm, 0, network_get_rank(&mpi->network), &mpi->comms[GRID_COMM]);
    /* A failed message cannot be recovered, and continuing would give incorrect results. */
    MPI_Comm_set_errhandler(mpi->comms[GRID_COMM], MPI_ERRORS_ARE_FATAL);
    MPI_Comm_split(mpi->comms[GRID_COMM], row, column, &mpi->comms[ROW_COMM]);
    MPI_Comm_split(mpi->comms[GRID_COMM], column, row, &mpi->comms[COLUMN_COMM]);
    detect_node_topology(mpi);
    return &mpi->network;
}

void network_close(struct network *network)
{
    struct mpi_network *mpi = (struct mpi_network *)network;
    for (int i = 0; i < COMM_COUNT; i++)
        MPI_Comm_free(&mpi->comms[i]);
    free_network(mpi);
}
