/* The protocol between a client and `hyla serve`.

   Each side first sends the line GREETING. Messages follow: a header, and then `length` bytes.
   Numbers are little-endian, as on every machine that Hyla runs on. Devices, queues and buffers are
   identified by indices into the server's tables, never by addresses.

   Each request gets a reply, except REQUEST_HEARTBEAT, REQUEST_RELEASE and REQUEST_COMMAND. Three
   kinds of command get a completion, in queue order: a download, with its elements; a kernel that
   has a result, with that result; and an EVENT_MARKER, once the queue has reached it. The server
   preserves the order of commands that access the same memory. */
#ifndef SRC_REMOTE_WIRE_H
#define SRC_REMOTE_WIRE_H

#include "kernels/ops/contract.h"

#define GREETING_PREFIX "hyla remote protocol "
#define GREETING GREETING_PREFIX "1\n"
_Static_assert(KERNEL_COUNT == 34, "other kernels make another protocol");

/* The limits of a session. */
enum {
    MAX_SERVED_DEVICES = 16, /* open devices */
    QUEUES_PER_DEVICE = 15,
    MAX_SERVED_BUFFERS = 1 << 16,
    WIRE_CHUNK_BYTES = 4 << 20 /* limit for one transfer, or for a kernel's index operand */
};

enum message_kind {
    /* From the client. Each comment lists the words of the request. */
    REQUEST_HEARTBEAT = 1, /* heartbeat interval in milliseconds */
    REQUEST_PING,          /* the reply's payload size; the request may have a payload too */
    REQUEST_LIST,          /* none. Reply: a count, then the kind and GPU index of each */
    REQUEST_DESCRIBE,      /* kind, GPU index */
    REQUEST_OPEN,          /* kind, GPU index, emu's seed. Reply: the OPENED_ words */
    REQUEST_FREE_BYTES,    /* device index. Reply: the free bytes */
    REQUEST_ALLOCATE,      /* device index, bytes. Reply: the index of a zeroed buffer */
    REQUEST_RELEASE,       /* buffer index */
    REQUEST_COMMAND,       /* a struct command, followed by an upload's elements */
    /* From the server. */
    RESPONSE_REPLY,
    RESPONSE_COMPLETION, /* followed by a download's elements */
    RESPONSE_HEARTBEAT,  /* a reply: bytes read so far, and whether a read is blocked */
    RESPONSE_DRAIN,      /* a reply that asks the client to drain the devices */
    RESPONSE_ABORT       /* a reply whose text is the reason */
};

struct header {
    uint32_t kind, length;
};

struct wire_request {
    int64_t words[3];
};

struct reply {
    int64_t status; /* an enum status */
    int64_t words[1 + 2 * MAX_SERVED_DEVICES];
    char text[256];
};

/* Word indices in the replies to REQUEST_DESCRIBE and REQUEST_OPEN. Rates are in MFLOP/s or
   MB/s. */
enum {
    GPU_MEMORY,
    GPU_SINGLE_RATE,
    GPU_DOUBLE_RATE,
    GPU_LINK_RATE,
    GPU_MAX_BUFFER_BYTES,
    GPU_SINGLE_ONLY,
    GPU_COMPILE_MILLISECONDS,
    GPU_KERNEL_MASK /* one bit for each supported kernel */
};
/* The masks have one bit for each device index: the devices whose memory the opened device can
   read, and the devices that can read its memory. */
enum { OPENED_INDEX, OPENED_SOURCE_MASK, OPENED_READER_MASK };

enum { EVENT_MARKER = KERNEL_COUNT }; /* a value of command.kernel that records an event */
enum { NO_BUFFER = -1 };              /* also for the host operand of a transfer */

struct command {
    int64_t device, queue, high_priority, kernel;
    char side, uplo, transa, transb, diag, norm, hermitian, backward;
    struct scalar alpha, beta;
    struct wire_block {
        int64_t type, buffer, offset, rows, cols, ld;
    } blocks[BLOCK_OPERAND_COUNT];
    struct band band;
    int64_t first, arithmetic;
};

struct wire_completion {
    int64_t device, queue;
    struct kernel_result result;
};

/* Returns whether the server sends a completion with the result of this kernel call. */
static inline bool has_kernel_result(const struct kernel_descriptor *kernel,
                                     const struct arguments *x)
{
    return kernel->sets_info || (kernel->flops > 0 && x->arithmetic >= ARITHMETIC_INTEGER);
}

#endif
