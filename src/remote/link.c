#include "src/remote/link.h"

#include "kernels/base/clock.h"
#include "kernels/base/thread.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The rate is measured with pings of increasing size, until one takes MIN_PING_SECONDS or the size
   would exceed MAX_PING_BYTES. */
static const double MIN_PING_SECONDS = 0.02;
enum { MAX_PING_BYTES = WIRE_CHUNK_BYTES };

/* Sets link->reason unless it is already set. Returns false. */
__attribute__((format(printf, 2, 3))) static bool record_failure(struct link *link,
                                                                 const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!link->reason[0])
        vsnprintf(link->reason, sizeof link->reason, format, values);
    va_end(values);
    return false;
}

static void read_shell_stderr(struct link *link)
{
    size_t length = strlen(link->stderr_tail);
    if (length > sizeof link->stderr_tail / 2) {
        memmove(link->stderr_tail, link->stderr_tail + length - sizeof link->stderr_tail / 2,
                sizeof link->stderr_tail / 2 + 1);
        length = sizeof link->stderr_tail / 2;
    }
    const ssize_t bytes_read = read(link->shell.stderr_fd, link->stderr_tail + length,
                                    sizeof link->stderr_tail - length - 1);
    link->stderr_tail[length + (size_t)(bytes_read > 0 ? bytes_read : 0)] = '\0';
    if (bytes_read == 0 || (bytes_read < 0 && errno != EINTR)) {
        close(link->shell.stderr_fd);
        link->shell.stderr_fd = -1;
    }
}

/* Waits until `fd` is readable or, if `fd` is -1, until the shell's standard error closes. Returns
   0, ETIMEDOUT after `timeout` seconds, or another errno value. */
static int wait_for_fd(struct link *link, int fd, double timeout)
{
    for (const double deadline = get_monotonic_seconds() + timeout;
         fd >= 0 || link->shell.stderr_fd >= 0;) {
        struct pollfd fds[] = {{fd, POLLIN, 0}, {link->shell.stderr_fd, POLLIN, 0}};
        const double remaining = fmax(deadline - get_monotonic_seconds(), 0);
        if (poll(fds, 2, (int)(1000 * remaining) + 1) < 0 && errno != EINTR)
            return errno;
        if (fds[1].revents)
            read_shell_stderr(link);
        if (fds[0].revents)
            break;
        if (remaining == 0)
            return ETIMEDOUT;
    }
    return 0;
}

static int wait_for_server(struct channel *in)
{
    struct link *link = (struct link *)in;
    return wait_for_fd(link, in->fd, link->timeout);
}

/* Derives link->reason from the shell's exit status and the preceding line of its standard
   error. */
static void diagnose_disconnect(struct link *link, bool has_greeted)
{
    if (link->in.error == ETIMEDOUT) {
        record_failure(link, "nothing has come for %g s, which is HYLA_REMOTE_TIMEOUT",
                       link->timeout);
        return;
    }
    wait_for_fd(link, -1, 0.2);
    char *exit_line = strstr(link->stderr_tail, SHELL_EXIT_PREFIX);
    const long status = exit_line ? strtol(exit_line + strlen(SHELL_EXIT_PREFIX), NULL, 10) : 0;
    char *end = exit_line ? exit_line : link->stderr_tail + strlen(link->stderr_tail), *line;
    while (end > link->stderr_tail && strchr("\r\n", end[-1]))
        end--;
    *end = '\0';
    line =
        strrchr(link->stderr_tail, '\n') ? strrchr(link->stderr_tail, '\n') + 1 : link->stderr_tail;
    record_failure(link, "%s%s%.300s",
                   has_greeted ? "the link was cut"
                   : status == 127
                       ? "hyla is not on the PATH there, or the remote shell is not here"
                   : status == 255 ? "the login failed"
                                   : "hyla serve did not start",
                   *line ? ": " : "", sanitize_text(line, strlen(line) + 1));
}

static bool receive_greeting(struct link *link)
{
    char line[80];
    channel_read_line(&link->in, line, sizeof line);
    if (strcmp(line, GREETING) == 0)
        return true;
    if (!*line)
        return false;
    if (strncmp(line, GREETING_PREFIX, strlen(GREETING_PREFIX)) == 0)
        return record_failure(link, "the versions differ: it speaks %s, and this is %.*s",
                              sanitize_text(line, sizeof line), (int)strlen(GREETING) - 1,
                              GREETING);
    return record_failure(
        link, "a login script there prints text, which it must not unless it is interactive: '%s'",
        sanitize_text(line, sizeof line));
}

static bool record_protocol_error(struct link *link)
{
    return link->in.error ? false : record_failure(link, "the server has sent what it should not");
}

static bool receive_completion(struct link *link, size_t length)
{
    struct wire_completion completion;
    if (length < sizeof completion || !channel_read(&link->in, &completion, sizeof completion) ||
        (uint64_t)completion.device >= MAX_SERVED_DEVICES ||
        (uint64_t)completion.queue >= QUEUES_PER_DEVICE)
        return record_protocol_error(link);
    pthread_mutex_lock(&link->lock);
    struct context *context = link->contexts[completion.device];
    struct pending_completion *x =
        context ? STAILQ_FIRST(&context->queues[completion.queue].pending) : NULL;
    if (x)
        STAILQ_REMOVE_HEAD(&context->queues[completion.queue].pending, next);
    pthread_mutex_unlock(&link->lock);

    const bool is_valid =
        x && length - sizeof completion == count_bytes_in_band(x->target, x->band) &&
        completion.result.info >= 0 && completion.result.info <= x->max_info &&
        completion.result.emulated_count >= 0 && completion.result.emulated_count <= INT32_MAX &&
        channel_read_block(&link->in, x->target, x->band);
    if (is_valid && x->result) {
        x->result->info = x->result->info ? x->result->info : completion.result.info;
        x->result->emulated_count += completion.result.emulated_count;
    }
    if (is_valid && x->event) {
        pthread_mutex_lock(&link->lock); /* prevents the context from closing */
        x->event->completed++;
        context->wake(context->wake_argument);
        pthread_mutex_unlock(&link->lock);
    }
    free(x);
    return is_valid || record_protocol_error(link);
}

/* Detects a link that has stalled only from client to server, over which heartbeats still
   arrive. */
static bool handle_heartbeat(struct link *link, int64_t acknowledged_bytes, bool is_waiting)
{
    const bool is_stalled = is_waiting && acknowledged_bytes == link->acknowledged_bytes &&
                            acknowledged_bytes < link->out.bytes;
    link->acknowledged_bytes = acknowledged_bytes;
    link->stalled_since = is_stalled ? link->stalled_since : get_monotonic_seconds();
    return get_monotonic_seconds() - link->stalled_since < link->timeout ||
           record_failure(link, "nothing has reached it for %g s, which is HYLA_REMOTE_TIMEOUT",
                          link->timeout);
}

static bool handle_reply(struct link *link, const struct reply *reply)
{
    pthread_mutex_lock(&link->lock);
    struct reply *pending_reply = link->pending_reply;
    if (pending_reply)
        *pending_reply = *reply;
    link->pending_reply = NULL;
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
    return pending_reply || record_protocol_error(link);
}

static bool receive_message(struct link *link)
{
    struct header header;
    struct reply reply;
    if (!channel_read(&link->in, &header, sizeof header))
        return false;
    if (header.kind == RESPONSE_COMPLETION)
        return receive_completion(link, header.length);
    if (header.length < sizeof reply || header.length > sizeof reply + MAX_PING_BYTES ||
        !channel_read(&link->in, &reply, sizeof reply) ||
        !channel_read(&link->in, NULL, header.length - sizeof reply))
        return record_protocol_error(link);
    sanitize_text(reply.text, sizeof reply.text);
    switch (header.kind) {
    case RESPONSE_REPLY:
        return handle_reply(link, &reply);
    case RESPONSE_HEARTBEAT:
        return handle_heartbeat(link, reply.words[0], reply.words[1]);
    case RESPONSE_DRAIN:
        if (!atomic_exchange(&link->draining, true))
            link->drain_callback();
        return true;
    case RESPONSE_ABORT:
        return record_failure(link, "%s", reply.text);
    default:
        return record_protocol_error(link);
    }
}

static void mark_link_lost(struct link *link)
{
    shutdown(link->shell.socket, SHUT_RDWR);
    pthread_mutex_lock(&link->lock);
    link->lost = true;
    link->pending_reply = NULL;
    for (int i = 0; i < MAX_SERVED_DEVICES; i++)
        if (link->contexts[i])
            link->contexts[i]->wake(link->contexts[i]->wake_argument);
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
}

static void *read_messages(void *argument)
{
    struct link *link = argument;
    const bool has_greeted = receive_greeting(link);
    while (has_greeted && receive_message(link))
        continue;
    if (!link->reason[0])
        diagnose_disconnect(link, has_greeted);
    mark_link_lost(link);
    return NULL;
}

/* Gives the reader thread up to 2 s to determine the cause of a failure, then waits until the link
   is lost. Returns false. */
static bool shut_down_link(struct link *link)
{
    shutdown(link->shell.socket, SHUT_WR);
    const struct timespec deadline = {time(NULL) + 2, 0};
    pthread_mutex_lock(&link->lock);
    while (!link->lost && pthread_cond_timedwait(&link->changed, &link->lock, &deadline) == 0)
        continue;
    shutdown(link->shell.socket, SHUT_RDWR);
    while (!link->lost)
        pthread_cond_wait(&link->changed, &link->lock);
    pthread_mutex_unlock(&link->lock);
    return false;
}

void link_disconnect(struct link *link)
{
    shutdown(link->shell.socket, SHUT_RDWR);
    shut_down_link(link);
}

static bool send_request(struct link *link, enum message_kind kind, struct wire_request request,
                         size_t payload_bytes)
{
    pthread_mutex_lock(&link->send_lock);
    const bool sent = channel_send(&link->out, kind, &request, sizeof request, payload_bytes) &&
                      channel_write(&link->out, NULL, payload_bytes) && channel_flush(&link->out);
    pthread_mutex_unlock(&link->send_lock);
    return sent || shut_down_link(link);
}

bool link_send_request(struct link *link, enum message_kind kind, struct wire_request request)
{
    return send_request(link, kind, request, 0);
}

static bool send_and_wait(struct link *link, enum message_kind kind, struct wire_request request,
                          size_t payload_bytes, struct reply *reply)
{
    reply->status = STATUS_PENDING;
    pthread_mutex_lock(&link->request_lock);
    pthread_mutex_lock(&link->lock);
    link->pending_reply = link->lost ? NULL : reply;
    pthread_mutex_unlock(&link->lock);
    send_request(link, kind, request, payload_bytes);
    pthread_mutex_lock(&link->lock);
    while (link->pending_reply)
        pthread_cond_wait(&link->changed, &link->lock);
    pthread_mutex_unlock(&link->lock);
    pthread_mutex_unlock(&link->request_lock);
    return !link->lost;
}

bool link_call_server(struct link *link, enum message_kind kind, struct wire_request request,
                      struct reply *reply)
{
    return send_and_wait(link, kind, request, 0, reply);
}

bool link_send_command(struct queue *queue, const struct command *command,
                       const struct block *source, const struct pending_completion *pending)
{
    struct link *link = queue->context->link;
    struct pending_completion *copy = pending ? malloc(sizeof *copy) : NULL;
    if (pending && !copy)
        return shut_down_link(link);
    if (copy) {
        *copy = *pending;
        pthread_mutex_lock(&link->lock);
        STAILQ_INSERT_TAIL(&queue->pending, copy, next);
        pthread_mutex_unlock(&link->lock);
    }
    const size_t payload_bytes = source ? count_bytes_in_band(*source, command->band) : 0;
    pthread_mutex_lock(&link->send_lock);
    const bool sent =
        channel_send(&link->out, REQUEST_COMMAND, command, sizeof *command, payload_bytes) &&
        (!source || channel_write_block(&link->out, *source, command->band)) &&
        (command->kernel != EVENT_MARKER || channel_flush(&link->out));
    pthread_mutex_unlock(&link->send_lock);
    return sent || shut_down_link(link);
}

static double time_ping(struct link *link, size_t upload_bytes, size_t download_bytes)
{
    struct reply reply;
    const double start = get_monotonic_seconds();
    send_and_wait(link, REQUEST_PING, (struct wire_request){{(int64_t)download_bytes}},
                  upload_bytes, &reply);
    return get_monotonic_seconds() - start;
}

/* link->rate is the mean over both directions. */
static void measure_link(struct link *link)
{
    time_ping(link, 0, 0); /* the first ping waits for the login */
    link->round_trip = fmax(fmin(time_ping(link, 0, 0), time_ping(link, 0, 0)), 1e-6);
    double seconds = 0;
    for (size_t bytes = 64 << 10; bytes <= MAX_PING_BYTES && seconds < MIN_PING_SECONDS;
         bytes *= 8) {
        seconds = time_ping(link, bytes, bytes) - link->round_trip;
        link->rate = 2 * (double)bytes / fmax(seconds, 1e-4);
    }
}

struct link *link_open(const char *shell, const char *host, double timeout,
                       void (*drain_callback)(void))
{
    struct link *link = calloc(1, sizeof *link);
    if (!link)
        return NULL;
    link->timeout = timeout;
    link->drain_callback = drain_callback;
    pthread_mutex_init(&link->send_lock, NULL);
    pthread_mutex_init(&link->request_lock, NULL);
    pthread_mutex_init(&link->lock, NULL);
    pthread_cond_init(&link->changed, NULL);
    const int error = shell_start(shell, host, &link->shell);
    link->in.fd = link->out.fd = link->shell.socket;
    link->in.wait_for_input = wait_for_server;
    link->out.is_socket = true;
    link->has_reader = !error && thread_start(&link->reader, "link", read_messages, link);
    if (!link->has_reader) {
        record_failure(link, "the remote shell cannot be started: %s",
                       strerror(error ? error : EAGAIN));
        mark_link_lost(link);
        return link;
    }
    channel_write(&link->out, GREETING, strlen(GREETING));
    link_send_request(link, REQUEST_HEARTBEAT,
                      (struct wire_request){{(int64_t)(1000 * timeout / 4)}});
    measure_link(link);
    return link;
}

void link_detach_after_fork(struct link *link)
{
    close(link->shell.socket);
    link->shell.socket = link->in.fd = link->out.fd = -1;
    link->lost = true;
}

void link_close(struct link *link)
{
    link_disconnect(link);
    if (link->has_reader)
        pthread_join(link->reader, NULL);
    close(link->shell.socket);
    close(link->shell.stderr_fd);
    pthread_cond_destroy(&link->changed);
    free(link);
}
