/* Plans the transfer of a matrix between processes, in chunks.

   With MPI a chunk is one message, from slot to slot. With IPC the sender sends only the offset of
   its slot, and keeps the slot until the receiver has copied from it and acknowledged. */
#include "dag/runtime/executor/progress.h"
#include "dag/runtime/memory/message_buffer.h"
#include "dag/runtime/memory/replica.h"
#include "dag/runtime/memory/transfer.h"
#include "dag/runtime/planner/planner.h"
#include "dag/statistics.h"

/* Jobs become ready in any order, so each job's message has a unique tag above EXCHANGE_TAG. Tags
   are reused only after the graph has been drained. */
enum { EXCHANGE_TAG = 0 };

static struct job *create_message_job(struct graph *g, const char *name, bool is_send, int rank,
                                      void *address, int64_t bytes)
{
    struct peer *peer = &g->connection->peers[rank];
    const int tag = 1 + (int)((is_send ? peer->sent_count++ : peer->received_count++) %
                              (MESSAGE_TAG_COUNT - 1));
    struct job *job = job_create(&g->execution, name, 0, sizeof(int64_t));
    if (job) {
        job->on_caller = true;
        job->message =
            (struct message){address ? address : job->context, bytes, rank, tag, is_send, job};
    }
    return job;
}

static void count_received_message(int64_t bytes)
{
    statistics_add(HYLA_COUNT_MESSAGES, 1);
    statistics_add(HYLA_COUNT_RECEIVED_BYTES, bytes);
}

static int64_t get_slot_bytes(const struct replica *slot)
{
    return slot->block.rows * slot->block.cols * get_element_size(slot->block.type);
}

/* Within a node, MPI copies each message on the receiving thread, in arrival order. To give the
   critical path precedence, bulk receives wait for high-priority receives, and are posted one chunk
   at a time. */
static void order_receive(struct graph *g, struct job *receive, bool is_high_priority)
{
    struct job **last = g->connection->last_receives;
    for (int i = 0; i < 2 && !is_high_priority; i++)
        job_add_dependency(receive, last[i]);
    last[is_high_priority] = receive;
}

static void submit_mpi_message(struct graph *g, struct replica *slot, bool is_send, int rank,
                               bool is_high_priority)
{
    struct block block = slot->block;
    if (slot->device)
        block.buffer = slot->device->backend->get_mpi_address(block.buffer);
    struct job *job = create_message_job(g, "message", is_send, rank,
                                         get_element_address(block, 0, 0), get_slot_bytes(slot));
    if (!job)
        return;
    if (!is_send && !slot->device && g->connection->peers[rank].is_neighbour)
        order_receive(g, job, is_high_priority);
    (is_send ? accesses_add_read : accesses_add_write)(&slot->accesses, job, slot->extent);
    job_submit(job);
}

static void advertise_slot(struct graph *g, struct replica *slot, int rank)
{
    struct job *notification =
        create_message_job(g, "notice", true, rank, NULL, sizeof slot->block.offset);
    struct job *acknowledgment =
        notification ? create_message_job(g, "answer", false, rank, NULL, 0) : NULL;
    if (!acknowledgment)
        return;
    memcpy(notification->context, &slot->block.offset, sizeof slot->block.offset);
    accesses_add_read(&slot->accesses, notification, slot->extent);
    job_submit(notification);
    job_add_dependency(acknowledgment, notification);
    accesses_add_read(&slot->accesses, acknowledgment, slot->extent);
    job_submit(acknowledgment);
}

/* The notification is received directly into the source offset of the copy job. It is posted only
   when the slot is free, which limits the number of outstanding receives, even if the chunk is
   copied directly to `target`. */
static void fetch_slot(struct graph *g, struct replica *slot, struct replica *target, int rank)
{
    struct job *copy = create_fetch_job(g, g->connection->peers[rank].imported_buffer,
                                        replica_get_block(target, slot->extent));
    int64_t *offset = copy ? &copy->kernel_calls->a.block.offset : NULL;
    struct job *notification =
        copy ? create_message_job(g, "notice", false, rank, offset, sizeof *offset) : NULL;
    struct job *acknowledgment =
        notification ? create_message_job(g, "answer", true, rank, NULL, 0) : NULL;
    if (!acknowledgment)
        return;
    job_add_dependency(notification,
                       slot->accesses.writes.count ? slot->accesses.writes.items->job : NULL);
    job_submit(notification);
    job_add_dependency(copy, notification);
    accesses_add_write(&slot->accesses, copy, slot->extent);
    if (target != slot)
        accesses_add_write(&target->accesses, copy, slot->extent);
    job_submit(copy);
    job_add_dependency(acknowledgment, copy);
    job_submit(acknowledgment);
}

/* One chunk that is being relayed, with its slots in the device [0] and host [1] message buffers,
   which are opened on demand. */
struct chunk_relay {
    struct scalapack_array *array;
    struct region chunk;
    bool is_high_priority;
    int channel;
    struct slot slots[2];
};

static struct replica *acquire_slot(struct graph *g, struct chunk_relay *relay, int rank)
{
    const bool pinned = g->connection->peers[rank].transport == TRANSPORT_PINNED;
    struct slot *slot = &relay->slots[pinned];
    if (!slot->replica && !g->execution.error)
        *slot = slot_open(g, pinned ? &g->connection->host_buffer : &g->connection->device_buffer,
                          relay->channel, relay->array, relay->chunk);
    return g->execution.error ? NULL : slot->replica;
}

/* `owner_replica` is NULL if the chunk must be forwarded to other processes. */
static void receive_chunk(struct graph *g, struct chunk_relay *relay, int rank,
                          struct replica *owner_replica)
{
    struct replica *slot = acquire_slot(g, relay, rank);
    if (!slot)
        return;
    const bool uses_ipc = g->connection->peers[rank].transport == TRANSPORT_IPC;
    const bool is_direct = uses_ipc && owner_replica && owner_replica->device == slot->device &&
                           owner_replica != relay->array->origin;
    struct replica *target = is_direct ? owner_replica : slot;
    if (uses_ipc)
        fetch_slot(g, slot, target, rank);
    else
        submit_mpi_message(g, slot, false, rank, relay->is_high_priority);
    replica_mark_written(g, target, relay->chunk, NULL);
    count_received_message(get_slot_bytes(slot));
}

static void send_chunk(struct graph *g, struct chunk_relay *relay, int rank)
{
    struct replica *slot = acquire_slot(g, relay, rank);
    if (!slot)
        return;
    replica_fetch_region(g, slot, relay->chunk);
    if (g->connection->peers[rank].transport == TRANSPORT_IPC)
        advertise_slot(g, slot, rank);
    else
        submit_mpi_message(g, slot, true, rank, relay->is_high_priority);
}

void graph_relay_matrix(struct graph *g, enum priority_class priority, struct view A,
                        int source_rank, const int *target_ranks, int target_count)
{
    if (is_empty(A) || g->execution.error)
        return;
    struct replica *owner_replica =
        source_rank == LOCAL_SOURCE ? NULL : acquire_owner_replica(g, A);
    if (owner_replica)
        replica_adjust_lock(owner_replica, +1);
    const int64_t max_elements = g->connection->chunk_bytes / get_element_size(A.type);
    const int channel = 2 * (priority == PRIORITY_HIGH) + (source_rank == LOCAL_SOURCE);
    struct region remaining = view_get_bounds(A), column = {0}, chunk;
    while (planner_prepare_submission(g) &&
           region_pop_chunk(&remaining, &column, max_elements, &chunk)) {
        struct chunk_relay relay = {A.array, chunk, priority == PRIORITY_HIGH, .channel = channel};
        if (owner_replica)
            receive_chunk(g, &relay, source_rank, target_count == 0 ? owner_replica : NULL);
        for (int i = 0; i < target_count; i++)
            send_chunk(g, &relay, target_ranks[i]);
        if (owner_replica)
            replica_fetch_region(g, owner_replica, chunk);
        slot_close(g, relay.slots[0]);
        slot_close(g, relay.slots[1]);
    }
    if (owner_replica)
        replica_adjust_lock(owner_replica, -1);
}

bool graph_exchange_messages(struct graph *g, struct message *messages, int count)
{
    for (struct message *message = messages; message < messages + count; message++) {
        message->tag = EXCHANGE_TAG;
        message->job = NULL;
        progress_post_message(&g->execution, message);
        if (!message->is_send)
            count_received_message(message->bytes);
    }
    execution_wait_for_count(&g->execution, UNBOUNDED);
    return !g->execution.error;
}

void graph_begin_panel(struct graph *g)
{
    g->step.previous_panel_start_time = g->step.panel_start_time;
    g->step.panel_start_time = ++g->memory.clock;
}
