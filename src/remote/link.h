/* The client's side of a connection to one server. A reader thread receives and validates every
   message from the server. After any failure, the link and all its devices are lost. */
#ifndef SRC_REMOTE_LINK_H
#define SRC_REMOTE_LINK_H

#include "kernels/backend.h"
#include "src/remote/channel.h"
#include "src/remote/shell.h"

#include <pthread.h>
#include <sys/queue.h>

enum { BACKEND_KINDS = 3 };

struct event {
    struct link *link;
    _Atomic int64_t recorded, completed;
};

/* A completion that the server has yet to send: for an event marker, a kernel with a result, or a
   download. */
struct pending_completion {
    STAILQ_ENTRY(pending_completion) next;
    struct event *event;
    struct kernel_result *result;
    int64_t max_info;
    struct block target;
    struct band band;
};

struct queue {
    struct context *context;
    _Atomic bool is_open;
    bool high_priority;
    STAILQ_HEAD(, pending_completion) pending; /* protected by link->lock */
};

struct context {
    struct link *link;
    int index;
    uint32_t source_mask; /* bit i: this device can read the memory of device i */
    void (*wake)(void *argument);
    void *wake_argument;
    struct queue queues[QUEUES_PER_DEVICE];
};

struct link {
    struct channel in; /* first member, so that wait_for_input can cast it to the link */
    struct channel out;
    struct shell shell;
    double timeout, round_trip, rate; /* in seconds; `rate` is in bytes per second */
    void (*drain_callback)(void);
    pthread_t reader;
    bool has_reader;

    pthread_mutex_t send_lock;    /* protects `out` */
    pthread_mutex_t request_lock; /* allows one outstanding request at a time */
    pthread_mutex_t lock;         /* protects pending_reply, contexts and their queues */
    pthread_cond_t changed;
    struct reply *pending_reply;
    struct context *contexts[MAX_SERVED_DEVICES];
    atomic_bool draining;
    atomic_bool lost; /* the reader thread no longer accesses the link */
    char reason[512]; /* valid once `lost` is set */

    /* Used only by the reader thread. */
    char stderr_tail[1024];     /* the end of the shell's standard error */
    int64_t acknowledged_bytes; /* read by the server, as of its last heartbeat */
    double stalled_since;

    struct backend backends[BACKEND_KINDS];
};

/* Starts `hyla serve` on `host` through the command `shell`, and measures the link. `timeout` is in
   seconds. Returns NULL only if out of memory; if the connection fails, the link is returned with
   `lost` set. The reader thread calls `drain_callback` when the server requests draining. Free the
   link with link_close. */
struct link *link_open(const char *shell, const char *host, double timeout,
                       void (*drain_callback)(void));

/* Shuts down the connection, and waits until the link is marked lost. */
void link_disconnect(struct link *link);

/* Disconnects and frees `link`, which must have no open contexts. */
void link_close(struct link *link);

/* Closes the inherited socket in a forked child, which must not keep the server running. */
void link_detach_after_fork(struct link *link);

/* Both send a request and are thread-safe. link_call_server also waits for the reply, whose text is
   sanitized. On failure they return false, after the link has been marked lost. */
bool link_call_server(struct link *link, enum message_kind kind, struct wire_request request,
                      struct reply *reply);
bool link_send_request(struct link *link, enum message_kind kind, struct wire_request request);

/* Sends `command` on `queue`. `source` is the host block of an upload, and `pending` describes the
   expected completion and is copied; either may be NULL. Only an EVENT_MARKER flushes the channel.
   Returns false if the link is lost. */
bool link_send_command(struct queue *queue, const struct command *command,
                       const struct block *source, const struct pending_completion *pending);

#endif
