/* The state and internal interface of `hyla serve`. The reader thread receives and validates the
   client's messages, the launcher thread launches and polls the commands, and the responder thread
   sends completions and heartbeats. */
#ifndef SRC_SERVE_SERVER_H
#define SRC_SERVE_SERVER_H

#include "src/machine/backends.h"
#include "src/remote/channel.h"

#include <pthread.h>

enum {
    ENTRIES_PER_QUEUE = 512,
    LAUNCHES_PER_QUEUE = 8,
    SLOTS_PER_QUEUE = 3,
    MAX_DEPENDENCIES = 8,
    /* the last queue of a device, which zeroes its buffers */
    INTERNAL_QUEUE = QUEUES_PER_DEVICE
};

struct served_device {
    struct device_name name;
    const struct backend *backend;
    struct context *context;
    bool polled;
    int64_t allocated_bytes;
    uint32_t source_mask; /* bit i: this device can read the memory of device i */
    struct served_queue *queues[INTERNAL_QUEUE + 1];
};

struct served_buffer {
    struct served_device *device; /* NULL if this table entry is unused */
    void *memory;
    int64_t bytes;
};

/* A validated command. */
struct queue_entry {
    int kernel; /* or EVENT_MARKER */
    struct arguments arguments;
    bool needs_completion;
    struct block indices; /* a host copy that the preceding entry downloads, or empty */

    int access_count;
    struct block_access {
        struct block block;
        bool written;
    } accesses[BLOCK_OPERAND_COUNT];

    int dependency_count;
    struct queue_position {
        const struct served_queue *queue;
        int64_t finished;
    } dependencies[MAX_DEPENDENCIES];
    int64_t min_retired; /* its slot is free once queue->retired reaches this */
};

/* A ring buffer of entries. Each counter has one writer thread, and received >= launched >=
   finished >= retired. An entry is retired once its completion, if any, has been written to the
   output channel. */
struct served_queue {
    struct served_device *device;
    int index;
    bool high_priority;
    _Atomic int64_t received, launched, finished, retired;
    struct served_queue *next;

    struct queue *backend_queue;
    struct event *events[LAUNCHES_PER_QUEUE];
    struct kernel_result *results; /* pinned, one for each entry */
    int64_t slots_acquired;
    struct slot {
        void *memory;        /* pinned, WIRE_CHUNK_BYTES long */
        int64_t min_retired; /* the slot is free once `retired` reaches this */
    } slots[SLOTS_PER_QUEUE];
    struct queue_entry entries[ENTRIES_PER_QUEUE];
};

struct server {
    struct channel in, out;
    pthread_mutex_t send_lock;
    struct settings settings; /* the exported devices, and the memory limit for each GPU */

    int device_count;
    struct served_device devices[MAX_SERVED_DEVICES];
    struct served_buffer buffers[MAX_SERVED_BUFFERS];
    struct served_queue *_Atomic queues;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic int64_t change_count;
    _Atomic int64_t heartbeat_milliseconds;
    atomic_bool stopping;
};

/* Sends the formatted reason to the client, and terminates the process without running exit
   handlers. */
_Noreturn __attribute__((format(printf, 2, 3))) void server_abort(struct server *s,
                                                                  const char *format, ...);
/* Sends `reply` followed by `payload_bytes` zero bytes, and flushes the channel. Thread-safe. */
void server_send_reply(struct server *s, enum message_kind kind, const struct reply *reply,
                       size_t payload_bytes);

/* Validates the command `x` and fills `entry`. Returns a static error message, or NULL if the
   command is valid. The host operand of a transfer is left without a buffer. */
const char *check_command(const struct server *s, const struct command *x,
                          struct queue_entry *entry);

/* The next three functions are for the reader thread only. */

/* Returns queue `index` of `device`, and creates it with the given priority on first use. */
struct served_queue *get_served_queue(struct server *s, struct served_device *device, int index,
                                      bool high_priority);

/* Appends `entry` to `queue`, blocking while the queue is full, and reads the elements of an
   upload. Returns false if the client has disconnected. */
bool enqueue_command(struct server *s, struct served_queue *queue, struct queue_entry *entry);

/* Zeroes `buffer` after all earlier commands that use it, and waits for that to finish. */
void clear_buffer(struct server *s, const struct served_buffer *buffer);

/* The entry points of the launcher and responder threads, which return once `stopping` is set and
   all entries are processed. */
void *launch_commands(void *server);
void *send_completions(void *server);
/* Increments change_count and wakes all waiting threads. Any thread may call it. */
void notify_server_threads(void *server);

/* Frees all queues. The launcher and responder threads must have been joined. */
void free_served_queues(struct server *s);

#endif
