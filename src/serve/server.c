/* One server session: the handshake, request handling, device and memory limits, and shutdown. */
#include "src/serve/server.h"

#include "dag/device.h"
#include "kernels/base/thread.h"
#include "src/machine/automatic.h"
#include "src/machine/host_library.h"

#include <hyla/control.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void server_send_reply(struct server *s, enum message_kind kind, const struct reply *reply,
                       size_t payload_bytes)
{
    pthread_mutex_lock(&s->send_lock);
    channel_send(&s->out, kind, reply, sizeof *reply, payload_bytes);
    channel_write(&s->out, NULL, payload_bytes);
    channel_flush(&s->out);
    pthread_mutex_unlock(&s->send_lock);
}

/* No exit handler is run, because other threads may be inside a vendor library. The driver reclaims
   the memory, and the next client's buffers are zeroed on allocation. */
void server_abort(struct server *s, const char *format, ...)
{
    struct reply reply = {STATUS_FAILED, .text = ""};
    va_list values;
    va_start(values, format);
    vsnprintf(reply.text, sizeof reply.text, format, values);
    va_end(values);
    server_send_reply(s, RESPONSE_ABORT, &reply, 0);
    _exit(EXIT_FAILURE);
}

static _Noreturn void reject_message(struct server *s, const char *reason)
{
    server_abort(s, "the server has refused a command: %s", reason);
}

static void set_reply_error(struct reply *reply, enum status status, const char *reason)
{
    reply->status = status;
    snprintf(reply->text, sizeof reply->text, "%.255s", reason);
}

static void list_gpus(const struct server *s, struct reply *reply)
{
    struct device_settings exported = s->settings.devices;
    if (exported.automatic)
        exported.count = select_automatic_devices(exported.names);
    reply->words[0] = min64(exported.count, MAX_SERVED_DEVICES);
    for (int i = 0; i < reply->words[0]; i++) {
        reply->words[1 + 2 * i] = exported.names[i].backend;
        reply->words[2 + 2 * i] = exported.names[i].gpu;
    }
}

/* Returns the back end of the requested GPU, or NULL with the error in `reply`. */
static const struct backend *find_gpu(struct server *s, const struct wire_request *request,
                                      struct device_name *name, struct gpu_info *description,
                                      struct reply *reply)
{
    if ((uint64_t)request->words[0] >= BACKEND_COUNT || (uint64_t)request->words[1] > INT32_MAX)
        reject_message(s, "a device's name is not valid");
    *name = (struct device_name){(enum backend_id)request->words[0], .gpu = (int)request->words[1]};
    bool is_exported = s->settings.devices.automatic;
    for (int i = 0; i < s->settings.devices.count; i++)
        is_exported |= is_same_device(s->settings.devices.names[i], *name);
    char reason[sizeof((struct plug_in *)0)->status_text] =
        "it is not among the server's --devices";
    const struct backend *backend =
        is_exported ? get_backend_for_gpu(*name, reason, sizeof reason) : NULL;
    if (backend && backend->describe_gpu(name->gpu, description) != STATUS_OK)
        set_reply_error(reply, STATUS_FAILED, backend->get_last_error());
    else if (!backend || (get_backend_kind(name->backend)->needs_host_library &&
                          !host_open_with_reason(reason, sizeof reason)))
        set_reply_error(reply, STATUS_FAILED, reason);
    return reply->status == STATUS_OK ? backend : NULL;
}

static int64_t get_memory_limit(const struct server *s)
{
    return s->settings.device_memory ? (int64_t)s->settings.device_memory : UNBOUNDED;
}

static void describe_gpu(struct server *s, const struct wire_request *request, struct reply *reply)
{
    struct device_name name;
    struct gpu_info description = {0};
    const struct backend *backend = find_gpu(s, request, &name, &description, reply);
    if (!backend)
        return;
    snprintf(reply->text, sizeof reply->text, "%s", description.model);
    reply->words[GPU_MEMORY] = min64((int64_t)description.memory, get_memory_limit(s));
    reply->words[GPU_SINGLE_RATE] = (int64_t)(1e3 * description.gflops_single);
    reply->words[GPU_DOUBLE_RATE] = (int64_t)(1e3 * description.gflops_double);
    reply->words[GPU_LINK_RATE] = (int64_t)(1e3 * description.link_gbs);
    reply->words[GPU_MAX_BUFFER_BYTES] = (int64_t)description.max_buffer_bytes;
    reply->words[GPU_SINGLE_ONLY] = description.single_only;
    reply->words[GPU_COMPILE_MILLISECONDS] = (int64_t)(1e3 * description.compile_seconds);
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        reply->words[GPU_KERNEL_MASK] |= backend->kernels.run[kernel] ? INT64_C(1) << kernel : 0;
}

static void open_served_device(struct server *s, const struct wire_request *request,
                               struct reply *reply)
{
    struct served_device device = {0};
    struct gpu_info description = {0};
    if (s->device_count == MAX_SERVED_DEVICES) {
        set_reply_error(reply, STATUS_FAILED, "the server has opened as many devices as it may");
        return;
    }
    if (!(device.backend = find_gpu(s, request, &device.name, &description, reply)))
        return;
    struct open_options options = {.gpu = device.name.gpu,
                                   .wake = notify_server_threads,
                                   .wake_argument = s,
                                   .seed = (uint64_t)request->words[2]};
    for (int i = 0; i < s->device_count; i++)
        options.ordinal += s->devices[i].backend == device.backend;
    if (open_context(device.backend, &options, &device.context) != STATUS_OK) {
        set_reply_error(reply, STATUS_FAILED, device.backend->get_last_error());
        return;
    }
    device.polled = !device.backend->has_event_callbacks || description.needs_polling;
    for (int i = 0; i < s->device_count; i++) {
        struct served_device *other = &s->devices[i];
        if (other->backend != device.backend)
            continue;
        device.source_mask |=
            (uint32_t)device.backend->can_access_peer(device.context, other->context) << i;
        const bool is_readable = device.backend->can_access_peer(other->context, device.context);
        other->source_mask |= (uint32_t)is_readable << s->device_count;
        reply->words[OPENED_READER_MASK] |= (int64_t)is_readable << i;
    }
    reply->words[OPENED_SOURCE_MASK] = device.source_mask;
    reply->words[OPENED_INDEX] = s->device_count;
    s->devices[s->device_count++] = device;
}

static struct served_device *get_served_device(struct server *s, int64_t index)
{
    if (index < 0 || index >= s->device_count)
        reject_message(s, "a GPU does not exist");
    return &s->devices[index];
}

/* Devices that are opened on the same GPU share one memory limit. */
static int64_t get_remaining_quota(const struct server *s, const struct served_device *device)
{
    int64_t quota = get_memory_limit(s);
    for (const struct served_device *x = s->devices; x < s->devices + s->device_count; x++)
        quota -= is_same_device(x->name, device->name) ? x->allocated_bytes : 0;
    return quota;
}

static void query_free_memory(const struct server *s, const struct served_device *device,
                              struct reply *reply)
{
    size_t bytes = 0;
    if (device->backend->get_free_memory(device->context, &bytes) != STATUS_OK)
        set_reply_error(reply, STATUS_FAILED, device->backend->get_last_error());
    reply->words[0] = min64((int64_t)bytes, get_remaining_quota(s, device));
}

static void allocate_buffer(struct server *s, struct served_device *device, int64_t bytes,
                            struct reply *reply)
{
    struct served_buffer buffer = {.device = device};
    int index = 0;
    while (index < MAX_SERVED_BUFFERS && s->buffers[index].device)
        index++;
    if (bytes < 0 || bytes > get_remaining_quota(s, device) / 16 * 16 - (bytes == 0) ||
        index == MAX_SERVED_BUFFERS) {
        set_reply_error(reply, STATUS_NO_MEMORY, "that is past the server's limits");
        return;
    }
    buffer.bytes = ceil_div(max64(bytes, 1), 16) * 16;
    const enum status status =
        device->backend->allocate(device->context, (size_t)buffer.bytes, &buffer.memory);
    if (status != STATUS_OK) {
        set_reply_error(reply, status, device->backend->get_last_error());
        return;
    }
    clear_buffer(s, &buffer);
    device->allocated_bytes += buffer.bytes;
    s->buffers[reply->words[0] = index] = buffer;
}

static void release_buffer(struct server *s, int64_t index)
{
    if (index < 0 || index >= MAX_SERVED_BUFFERS || !s->buffers[index].device)
        reject_message(s, "a buffer does not exist");
    struct served_buffer *buffer = &s->buffers[index];
    clear_buffer(s, buffer);
    buffer->device->backend->release(buffer->device->context, buffer->memory);
    buffer->device->allocated_bytes -= buffer->bytes;
    buffer->device = NULL;
}

static bool handle_request(struct server *s, struct header header)
{
    struct wire_request request;
    struct reply reply = {STATUS_OK, .text = ""};
    if (header.length < sizeof request ||
        header.length > sizeof request + (header.kind == REQUEST_PING ? WIRE_CHUNK_BYTES : 0))
        reject_message(s, "a length is not valid");
    if (!channel_read(&s->in, &request, sizeof request) ||
        !channel_read(&s->in, NULL, header.length - sizeof request))
        return false;
    const int64_t first_word = request.words[0];
    switch (header.kind) {
    case REQUEST_HEARTBEAT:
        s->heartbeat_milliseconds = max64(first_word, 1);
        return true;
    case REQUEST_RELEASE:
        release_buffer(s, first_word);
        return true;
    case REQUEST_PING:
        server_send_reply(s, RESPONSE_REPLY, &reply,
                          (size_t)max64(min64(first_word, WIRE_CHUNK_BYTES), 0));
        return true;
    case REQUEST_LIST:
        list_gpus(s, &reply);
        break;
    case REQUEST_DESCRIBE:
        describe_gpu(s, &request, &reply);
        break;
    case REQUEST_OPEN:
        open_served_device(s, &request, &reply);
        break;
    case REQUEST_FREE_BYTES:
        query_free_memory(s, get_served_device(s, first_word), &reply);
        break;
    case REQUEST_ALLOCATE:
        allocate_buffer(s, get_served_device(s, first_word), request.words[1], &reply);
        break;
    default:
        reject_message(s, "a message is of no known kind");
    }
    server_send_reply(s, RESPONSE_REPLY, &reply, 0);
    return true;
}

static bool handle_command(struct server *s, size_t length)
{
    struct command command;
    struct queue_entry entry;
    if (length < sizeof command)
        reject_message(s, "a length is not valid");
    if (!channel_read(&s->in, &command, sizeof command))
        return false;
    const char *error_message = check_command(s, &command, &entry);
    if (error_message)
        reject_message(s, error_message);
    const struct arguments *x = &entry.arguments;
    if (length - sizeof command !=
        (entry.kernel == KERNEL_UPLOAD ? count_bytes_in_band(x->a, x->band) : 0))
        reject_message(s, "a length is not valid");
    return enqueue_command(
        s,
        get_served_queue(s, &s->devices[command.device], (int)command.queue, command.high_priority),
        &entry);
}

static bool exchange_greetings(struct server *s)
{
    char line[80];
    channel_write(&s->out, GREETING, strlen(GREETING));
    channel_flush(&s->out);
    channel_read_line(&s->in, line, sizeof line);
    const bool is_match = strcmp(line, GREETING) == 0;
    if (*line && !is_match)
        fprintf(stderr, "hyla: the client said '%s', and not " GREETING,
                sanitize_text(line, sizeof line));
    return is_match;
}

static sigset_t make_signal_set(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/* The first SIGTERM asks the client to drain the devices. The second terminates the server
   immediately. */
static void *wait_for_sigterm(void *server)
{
    const sigset_t sigterm_set = make_signal_set(SIGTERM);
    int signal;
    sigwait(&sigterm_set, &signal);
    server_send_reply(server, RESPONSE_DRAIN, &(struct reply){0}, 0);
    sigwait(&sigterm_set, &signal);
    _exit(128 + SIGTERM);
}

int hyla_serve(int input, int output)
{
    static struct server server;
    struct server *s = &server;
    pthread_mutex_init(&s->send_lock, NULL);
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->changed, NULL);
    s->in.fd = input;
    s->out.fd = output;
    settings_read(&s->settings);
    sigset_t blocked = make_signal_set(SIGTERM);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_t launcher, responder, signal_thread;
    if (!exchange_greetings(s))
        return HYLA_ERROR_RUNTIME;
    if (!thread_start(&signal_thread, "signals", wait_for_sigterm, s) ||
        !thread_start(&launcher, "launcher", launch_commands, s) ||
        !thread_start(&responder, "answerer", send_completions, s))
        server_abort(s, "the server can start no threads");

    for (struct header header; channel_read(&s->in, &header, sizeof header) &&
                               (header.kind == REQUEST_COMMAND ? handle_command(s, header.length)
                                                               : handle_request(s, header));)
        continue;

    for (int index = 0; index < MAX_SERVED_BUFFERS; index++)
        if (s->buffers[index].device)
            release_buffer(s, index);
    s->stopping = true;
    notify_server_threads(s);
    pthread_join(launcher, NULL);
    pthread_join(responder, NULL);
    free_served_queues(s);
    for (int i = 0; i < s->device_count; i++)
        s->devices[i].backend->close(s->devices[i].context);
    return 0;
}
