#include "dag/runtime/memory/message_buffer.h"

#include "dag/runtime/memory/replica.h"

struct slot slot_open(struct graph *g, struct message_buffer *buffer, int channel,
                      struct scalapack_array *array, struct region chunk)
{
    const enum type type = array->shape.type;
    const int64_t rows = chunk.bottom - chunk.top, cols = chunk.right - chunk.left;
    const int64_t channel_bytes = CHUNKS_PER_CHANNEL * g->connection->chunk_bytes;
    const int64_t alignment = channel_bytes % 256 == 0 ? 256 : get_element_size(TYPE_Z);
    const int64_t bytes = ceil_div(rows * cols * get_element_size(type), alignment) * alignment;
    struct slot slot = {.channel = &buffer->channels[channel]};
    const int64_t start =
        slot.channel->next_offset + bytes <= channel_bytes ? slot.channel->next_offset : 0;
    slot.channel->next_offset = start + bytes;
    slot.bytes = make_rectangle(start, start + bytes, 0, 1);

    struct job *slot_free_job = job_create(&g->execution, "slot", 0, 0);
    if (!slot_free_job)
        return slot;
    accesses_add_write(&slot.channel->accesses, slot_free_job, slot.bytes);
    job_submit(slot_free_job);
    const struct block block = {
        type, buffer->memory, (channel * channel_bytes + start) / get_element_size(type),
        rows, cols,           rows};
    slot.replica = replica_wrap_argument(
        g, array, &(struct argument){block, MODE_UPDATE, buffer->residence, buffer->device});
    if (slot.replica) {
        slot.replica->extent = chunk;
        slot.replica->is_slot = true;
        accesses_add_fence(&slot.replica->accesses, slot_free_job, chunk);
    }
    return slot;
}

void slot_close(struct graph *g, struct slot slot)
{
    if (!slot.replica)
        return;
    accesses_add_fence(&slot.channel->accesses,
                       accesses_join_and_clear(&slot.replica->accesses, &g->execution), slot.bytes);
    replica_free(slot.replica);
}

struct job *create_fetch_job(struct graph *g, void *imported_buffer, struct block target)
{
    struct job *job = job_create(&g->execution, "fetch", 1, 0);
    if (!job)
        return NULL;
    const struct block source =
        make_block(target.type, imported_buffer, target.rows, target.cols, target.rows);
    job->device = g->connection->device_buffer.device;
    job->priority = PRIORITY_UPLOAD;
    job->kernel_calls[0] = (struct kernel_call){KERNEL_COPY, .a = {.block = source},
                                                .c = {target, .band = make_full_band()},
                                                .from_peer = true, .imported = true};
    return job;
}
