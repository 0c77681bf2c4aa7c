/* Runs a command, and forwards Hyla's messages to and from it as a slow or faulty link would.

       relay [OPTION...] COMMAND...

       --delay MS, --rate MBIT    apply to each direction
       --cut N                    disconnects within message N, counted over both directions
       --stall-up N, --stall-down N   drops that direction's messages from message N on
       --sigterm N                sends SIGTERM to the command before message N
       --spoil-up SEED, --spoil-down SEED   corrupts a word of one of the first --among N messages
       --log FILE                 receives the message count, round trips and command's status */
#include "kernels/base/clock.h"
#include "src/cli/flags.h"
#include "src/remote/channel.h"
#include "testing/common/random.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UP, DOWN };
enum {
    DELAY,
    RATE,
    DISCONNECT,
    STALL,
    CORRUPT = STALL + 2,
    CORRUPT_RANGE = CORRUPT + 2,
    TERMINATE,
    LOG,
    OPTION_COUNT
};

static double option_values[OPTION_COUNT];
static pid_t child;
static _Atomic int64_t message_count;

/* A message in transit. `round_trips` is the number of round trips that it can depend on. */
struct message {
    double delivery_time;
    int64_t round_trips;
    size_t bytes;
    char *data;
};

static struct stream {
    struct channel from, to;
    int message_pipe[2]; /* a pipe */
    _Atomic int64_t round_trips;
} streams[2];

static void sleep_until(double time)
{
    usleep((useconds_t)(1e6 * fmax(time - get_monotonic_seconds(), 0)));
}

/* Shuts down both directions, so that the command reads end of file. */
static void disconnect_link(void)
{
    shutdown(streams[UP].to.fd, SHUT_RDWR);
}

static void *disconnect_after_delay(void *unused)
{
    usleep(100000);
    disconnect_link();
    return unused;
}

/* A reader of a corrupted message may block indefinitely, so the link is disconnected 0.1 s
   later. */
static void corrupt_message(struct message message, uint64_t seed)
{
    static const int64_t EDGES[] = {
        0, 1, -1, 2, 16, 34, 65536, INT32_MAX, INT32_MIN, INT64_C(1) << 40, INT64_MAX, INT64_MIN};
    const int64_t words = min64((int64_t)message.bytes, sizeof(struct command) + 16) / 8;
    char *address = message.data + 8 * get_random_index(seed, 1, words);
    int64_t word;
    memcpy(&word, address, sizeof word);
    const int64_t mutation_kind = get_random_index(seed, 2, 3),
                  edge = EDGES[get_random_index(seed, 3, sizeof EDGES / sizeof *EDGES)];
    word = mutation_kind == 0
               ? edge
               : (int64_t)(mutation_kind == 1
                               ? (uint64_t)word + (uint64_t)get_random_index(seed, 3, 9) - 4
                               : (uint64_t)word ^ UINT64_C(1) << get_random_index(seed, 3, 64));
    memcpy(address, &word, sizeof word);
    pthread_t thread;
    if (pthread_create(&thread, NULL, disconnect_after_delay, NULL) == 0)
        pthread_detach(thread);
}

static void *deliver_messages(void *argument)
{
    struct stream *stream = argument;
    for (struct message message; read(stream->message_pipe[0], &message, sizeof message) > 0;
         free(message.data)) {
        sleep_until(message.delivery_time);
        stream->round_trips = message.round_trips;
        channel_write(&stream->to, message.data, message.bytes);
        channel_flush(&stream->to);
    }
    if (stream == &streams[UP])
        shutdown(stream->to.fd, SHUT_WR);
    return NULL;
}

static struct message read_message(struct stream *stream, bool is_first, bool *is_counted)
{
    struct header header = {0};
    struct message message = {0};
    if (is_first) {
        message.data = malloc(80);
        channel_read_line(&stream->from, message.data, 80);
        message.bytes = strlen(message.data);
    } else if (channel_read(&stream->from, &header, sizeof header)) {
        message.bytes = sizeof header + header.length;
        message.data = memcpy(malloc(message.bytes), &header, sizeof header);
        channel_read(&stream->from, message.data + sizeof header, header.length);
    }
    *is_counted = header.kind != RESPONSE_HEARTBEAT;
    return message;
}

static void *forward_messages(void *argument)
{
    struct stream *stream = argument;
    const int direction = stream == &streams[DOWN];
    const uint64_t seed = (uint64_t)option_values[CORRUPT + direction];
    pthread_t delivery_thread;
    if (pipe(stream->message_pipe) != 0 ||
        pthread_create(&delivery_thread, NULL, deliver_messages, stream) != 0)
        abort();
    double link_idle_time = 0;
    for (int64_t message_index = 0; !stream->from.error; message_index++) {
        bool is_counted;
        struct message message = read_message(stream, message_index == 0, &is_counted);
        const int64_t step = is_counted && !stream->from.error;
        const double number = (double)(step + atomic_fetch_add(&message_count, step));
        const bool is_last = option_values[DISCONNECT] && number >= option_values[DISCONNECT];
        if (stream->from.error ||
            (option_values[STALL + direction] && number >= option_values[STALL + direction]))
            message.bytes = 0;
        if (is_counted && number == option_values[TERMINATE])
            kill(child, SIGTERM);
        if (seed && message.bytes &&
            message_index == get_random_index(seed, 0, (int64_t)option_values[CORRUPT_RANGE]))
            corrupt_message(message, seed);
        message.bytes /= is_last ? 2 : 1;
        link_idle_time =
            fmax(link_idle_time, get_monotonic_seconds()) +
            (option_values[RATE] ? 8e-6 * (double)message.bytes / option_values[RATE] : 0);
        message.delivery_time = link_idle_time + 1e-3 * option_values[DELAY];
        message.round_trips = streams[!direction].round_trips + (direction == UP);
        if (write(stream->message_pipe[1], &message, sizeof message) < 0 || is_last)
            break;
        sleep_until(link_idle_time - 0.02); /* the link buffers 20 ms of data */
    }
    close(stream->message_pipe[1]);
    pthread_join(delivery_thread, NULL);
    if (direction == DOWN || !stream->from.error)
        disconnect_link();
    return NULL;
}

static void start_command(char **command)
{
    int socket_ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socket_ends) != 0 ||
        (child = fork()) < 0)
        abort();
    if (child == 0) {
        dup2(socket_ends[1], STDIN_FILENO);
        dup2(socket_ends[1], STDOUT_FILENO);
        execvp(command[0], command);
        _exit(127);
    }
    close(socket_ends[1]);
    streams[UP].from.fd = STDIN_FILENO;
    streams[UP].to.fd = streams[DOWN].from.fd = socket_ends[0];
    streams[DOWN].to.fd = STDOUT_FILENO;
}

int main(int argc, char **argv)
{
    static const char *const NAMES[OPTION_COUNT] = {
        "delay",    "rate",       "cut",   "stall-up", "stall-down",
        "spoil-up", "spoil-down", "among", "sigterm",  "log"};
    struct option options[OPTION_COUNT + 1] = {{0}};
    for (int i = 0; i < OPTION_COUNT; i++)
        options[i] = (struct option){NAMES[i], .has_arg = required_argument};
    const char *log = NULL;
    struct flag_parser flags = {argc, argv, .options = options};
    for (int i; (i = parse_next_flag(&flags)) != FLAGS_OPERAND;) {
        if (i == FLAGS_END)
            exit_with_usage_error("no command after", "relay");
        option_values[i] = strtod(flags.value, NULL);
        log = i == LOG ? flags.value : log;
    }
    start_command(argv + flags.next_index - 1);
    signal(SIGPIPE, SIG_IGN);
    pthread_t upstream_thread;
    int status = 0;
    if (pthread_create(&upstream_thread, NULL, forward_messages, &streams[UP]) != 0)
        abort();
    forward_messages(&streams[DOWN]);
    waitpid(child, &status, 0);
    FILE *file = log ? fopen(log, "w") : NULL;
    if (file) {
        fprintf(file, "%d %d %d\n", (int)message_count, (int)streams[UP].round_trips, status);
        fclose(file);
    }
    _exit(EXIT_SUCCESS);
}
