/* Message buffers, through which matrices are sent between processes: one on the first device,
   which the other processes of the node import, and one in pinned memory. A message is packed into
   a slot of the buffer that its transport uses.

   A message buffer has four channels, each a ring of slots. So a high-priority message never waits
   for a slot behind a bulk message, nor a receive behind a send. */
#ifndef DAG_RUNTIME_MEMORY_MESSAGE_BUFFER_H
#define DAG_RUNTIME_MEMORY_MESSAGE_BUFFER_H

#include "dag/runtime/state.h"

enum {
    MESSAGE_CHANNEL_COUNT = 4,
    CHUNKS_PER_CHANNEL = CHUNKS_PER_MESSAGE_BUFFER / MESSAGE_CHANNEL_COUNT
};

struct message_buffer {
    void *memory; /* NULL if no transport uses it */
    enum memory_kind residence;
    struct device *device; /* NULL on the host */
    struct pool *pool;     /* NULL for pageable memory */
    struct allocation *allocation;
    struct channel {
        int64_t next_offset;         /* in bytes from the start of the channel */
        struct access_list accesses; /* with a row for each byte */
    } channels[MESSAGE_CHANNEL_COUNT];
};

struct connection {
    int64_t chunk_bytes; /* the maximum size of a message */
    struct message_buffer device_buffer, host_buffer;
    /* whose context has been made current on the calling thread, for MPI */
    struct device *current_device;
    /* from neighbours into host memory: [0] bulk, [1] high priority */
    struct job *last_receives[2];
    struct peer {
        enum transport transport;
        bool is_neighbour;                  /* on this node */
        void *imported_buffer;              /* the peer's message buffer, for TRANSPORT_IPC */
        int64_t sent_count, received_count; /* messages so far, which determine the tags */
    } peers[];
};

/* A replica of one chunk, with contiguous columns, in a range of a channel. */
struct slot {
    struct replica *replica; /* NULL when out of memory */
    struct channel *channel;
    struct region bytes;
};

/* Allocates the next slot of channel number `channel` for `chunk` of `array`. Jobs that access the
   slot wait for the previous users of its bytes. */
struct slot slot_open(struct graph *g, struct message_buffer *buffer, int channel,
                      struct scalapack_array *array, struct region chunk);
/* Frees the slot's replica, if any. Later users of its bytes wait for its jobs. */
void slot_close(struct graph *g, struct slot slot);

/* Returns an unsubmitted job that copies from a peer's `imported_buffer` to `target`, or NULL when
   out of memory. The caller sets the source offset. */
struct job *create_fetch_job(struct graph *g, void *imported_buffer, struct block target);

#endif
