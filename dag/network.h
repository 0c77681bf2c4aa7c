/* The MPI operations that the runtime and the distributed algorithms use. Only the thread that
   called Hyla may invoke them, as plain MPI_Init requires. */
#ifndef DAG_NETWORK_H
#define DAG_NETWORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How matrices are transferred between two processes. */
enum transport {
    TRANSPORT_AUTO,
    TRANSPORT_IPC,    /* GPU to GPU within a node; MPI carries only offsets and acknowledgments */
    TRANSPORT_DEVICE, /* MPI is given device memory */
    TRANSPORT_PINNED, /* MPI is given host memory that the GPUs copy to and from */
    TRANSPORT_COUNT
};

static inline const char *get_transport_name(enum transport transport)
{
    return (const char *const[]){"auto", "ipc", "device", "pinned"}[transport];
}

enum { MAX_MESSAGE_BYTES = 64 << 20 /* bytes */, MESSAGE_TAG_COUNT = 32000 };

struct job;

/* Sends and receives with the same tag are matched in the order of posting. */
struct message {
    void *address;
    int64_t bytes;
    int peer, tag;
    bool is_send;
    struct job *job; /* the job that ends when the message completes, or NULL */
};

/* Ranks are in row-major order on the process grid. */
struct network {
    int shape[2], coordinates[2]; /* the grid's dimensions; this process's row and column */
    int node;                     /* equal for processes that can share memory */
    bool cuda_aware;              /* the MPI library reports support for CUDA device memory */
    /* assumed within a grid column, in seconds and bytes per second */
    double latency, bandwidth;

    /* Collectives, for use while the graph has no messages in flight. allreduce_min replaces each
       value by its minimum over the grid. allgather concatenates `bytes` bytes from each process,
       in rank order. */
    void (*allreduce_min)(const struct network *network, int64_t *values, int count);
    void (*allgather)(const struct network *network, const void *own, size_t bytes, void *all);

    /* Starts `message`, which must remain valid until it completes. Returns false when out of
       memory. */
    bool (*post_message)(const struct network *network, struct message *message);
    /* Returns a completed message, or NULL. Never blocks. */
    struct message *(*poll_message)(const struct network *network);
    /* Sends `error` to the other processes if it is not 0, and returns any known error. After an
       error, messages complete without being delivered, and no more may be posted. */
    int (*propagate_error)(const struct network *network, int error);
    /* Collective; call it after this process's messages have completed. Returns the minimum nonzero
       `info` of all processes, or 0, and leaves no message in flight. A negative `info` is
       propagated as an error. */
    int (*agree_on_info)(const struct network *network, int info);
};

static inline int network_get_size(const struct network *network)
{
    return network->shape[0] * network->shape[1];
}

static inline int network_get_rank(const struct network *network)
{
    return network->coordinates[0] * network->shape[1] + network->coordinates[1];
}

#endif
