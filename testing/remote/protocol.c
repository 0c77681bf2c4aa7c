/* Tests the server's responses to a client that violates the protocol. Each case starts its own
   server. */
#include "src/remote/channel.h"
#include "testing/unit/runtime.h"

#include "kernels/backend.h"

#include <sys/socket.h>
#include <sys/wait.h>

enum { EMU = 2, BYTES = 1024 };
enum { MATRIX, INDICES, OTHER_GPU_BUFFER };

static struct channel in, out;
static pid_t server;

static struct reply read_reply(enum message_kind kind)
{
    struct header header = {0};
    struct reply reply = {.status = -1};
    channel_flush(&out);
    if (CHECK(channel_read(&in, &header, sizeof header) && header.kind == kind))
        channel_read(&in, &reply, sizeof reply);
    return reply;
}

static struct reply send_request(enum message_kind kind, int64_t first, int64_t second)
{
    channel_send(&out, kind, &(struct wire_request){{first, second}}, sizeof(struct wire_request),
                 0);
    return read_reply(RESPONSE_REPLY);
}

/* Starts a server, opens two devices, and allocates the buffers MATRIX, INDICES and
   OTHER_GPU_BUFFER. */
static void start_server(void)
{
    int socket_ends[2];
    char line[80];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socket_ends) == 0);
    if ((server = fork()) == 0) {
        dup2(socket_ends[1], STDIN_FILENO);
        dup2(socket_ends[1], STDOUT_FILENO);
        execlp("hyla", "hyla", "serve", "--device-memory", "16M", (char *)NULL);
        _exit(127);
    }
    close(socket_ends[1]);
    in = out = (struct channel){socket_ends[0], .is_socket = true};
    channel_write(&out, GREETING, strlen(GREETING));
    CHECK(channel_read_line(&in, line, sizeof line) && strcmp(line, GREETING) == 0);
    CHECK(send_request(REQUEST_OPEN, EMU, 0).status == STATUS_OK &&
          send_request(REQUEST_OPEN, EMU, 0).status == STATUS_OK);
    for (int buffer = MATRIX; buffer <= OTHER_GPU_BUFFER; buffer++)
        CHECK_EQUAL(send_request(REQUEST_ALLOCATE, buffer == OTHER_GPU_BUFFER, BYTES).words[0],
                    buffer);
}

static void stop_server(int expected_status)
{
    int status = -1;
    close(in.fd);
    CHECK(waitpid(server, &status, 0) == server && WIFEXITED(status) &&
          WEXITSTATUS(status) == expected_status);
}

static const struct wire_block NONE = {.buffer = NO_BUFFER}, SQUARE = {TYPE_D, MATRIX, 0, 4, 4, 4},
                               PAIR = {TYPE_INT, INDICES, 0, 2, 1, 2};

static struct command make_command(int kernel, struct wire_block a, struct wire_block b,
                                   struct wire_block c)
{
    return (struct command){.kernel = kernel,
                            .side = 'L',
                            .uplo = 'L',
                            .transa = 'N',
                            .transb = 'N',
                            .diag = 'N',
                            .blocks = {a, b, c, NONE, NONE},
                            .band = make_full_band()};
}

static void send_command(struct command command, const void *elements, size_t bytes)
{
    channel_send(&out, REQUEST_COMMAND, &command, sizeof command, bytes);
    channel_write(&out, elements, bytes);
}

/* Stores the valid index 1 and `index` in INDICES, and checks that the server rejects `command`
   with a message that contains `reason`. */
static void check_rejected(struct command command, int index, const char *reason)
{
    start_server();
    send_command(make_command(KERNEL_UPLOAD, NONE, NONE, PAIR), (int[]){1, index}, sizeof(int[2]));
    send_command(command, NULL, 0);
    const struct reply end = read_reply(RESPONSE_ABORT);
    if (!CHECK(strstr(end.text, "refused a command") && strstr(end.text, reason)))
        fprintf(stderr, "  '%s' lacks '%s'\n", end.text, reason);
    stop_server(EXIT_FAILURE);
}

static void test_blocks(void)
{
    static const struct {
        struct wire_block block;
        const char *reason;
    } CASES[] = {{{TYPE_D, MATRIX, 113, 4, 4, 4}, "out of bounds"},
                 {{TYPE_Z, MATRIX, 0, 8, 9, 8}, "out of bounds"},
                 {{TYPE_D, MATRIX, 0, 1, INT64_C(1) << 32, INT64_C(1) << 33}, "out of bounds"},
                 {{TYPE_D, MATRIX, -1, 4, 4, 4}, "a size"},
                 {{TYPE_D, MATRIX, 0, 4, 4, 3}, "a size"},
                 {{TYPE_D, MATRIX, 0, 0, 4, 4}, "a size"},
                 {{TYPE_INT + 1, MATRIX, 0, 4, 4, 4}, "a type"},
                 {{TYPE_D, OTHER_GPU_BUFFER + 1, 0, 4, 4, 4}, "does not exist"},
                 {{TYPE_D, MAX_SERVED_BUFFERS, 0, 4, 4, 4}, "does not exist"},
                 {{TYPE_D, OTHER_GPU_BUFFER, 0, 4, 4, 4}, "another GPU"}};
    for (int i = 0; i < LENGTH(CASES); i++)
        check_rejected(make_command(KERNEL_DOWNLOAD, CASES[i].block, NONE, NONE), 0,
                       CASES[i].reason);
}

static void test_kernels(void)
{
    const struct wire_block rows = {TYPE_D, MATRIX, 64, 2, 4, 2};
    struct command illegal = make_command(KERNEL_TRTRI, NONE, NONE, SQUARE);
    illegal.uplo = 'X';
    check_rejected(illegal, 0, "letter");
    check_rejected(make_command(EVENT_MARKER + 1, NONE, NONE, SQUARE), 0, "a kernel");
    check_rejected(make_command(KERNEL_GEMM, SQUARE, SQUARE, rows), 0, "sizes do not agree");
    check_rejected(
        make_command(KERNEL_GEQRF, NONE, (struct wire_block){TYPE_D, MATRIX, 64, 4, 1, 4}, SQUARE),
        0, "does not exist");
    check_rejected(make_command(KERNEL_UPLOAD, NONE, NONE, SQUARE), 0, "a length");
    check_rejected(
        make_command(KERNEL_SWAP, PAIR, NONE, (struct wire_block){TYPE_D, INDICES, 0, 4, 4, 4}), 1,
        "overlap");
    check_rejected(make_command(KERNEL_SWAP, PAIR, NONE, SQUARE), 5, "an index");
    check_rejected(make_command(KERNEL_SWAP, PAIR, NONE, SQUARE), 0, "an index");
    check_rejected(make_command(KERNEL_GATHER, SQUARE, PAIR, rows), 4, "an index");
    check_rejected(make_command(KERNEL_SCATTER, rows, PAIR, SQUARE), -1, "an index");
}

/* emu fills new allocations with NaN, so the zeros show that the server clears them. */
static void test_memory(void)
{
    struct header header;
    struct wire_completion response;
    double elements[BYTES / sizeof(double)] = {1};
    start_server();
    send_command(make_command(KERNEL_DOWNLOAD,
                              (struct wire_block){TYPE_D, MATRIX, 0, LENGTH(elements), 1, 1}, NONE,
                              NONE),
                 NULL, 0);
    channel_flush(&out);
    CHECK(channel_read(&in, &header, sizeof header) &&
          channel_read(&in, &response, sizeof response) &&
          channel_read(&in, elements, sizeof elements));
    CHECK(has_entries((struct hyla_matrix){'d', LENGTH(elements), 1, elements, 1}, 0, 0));

    /* The two devices are the same GPU, and share one memory cap. */
    CHECK_EQUAL(send_request(REQUEST_ALLOCATE, 0, 10 << 20).status, STATUS_OK);
    CHECK_EQUAL(send_request(REQUEST_ALLOCATE, 1, 10 << 20).status, STATUS_NO_MEMORY);
    CHECK_EQUAL(send_request(REQUEST_ALLOCATE, 1, INT64_MAX).status, STATUS_NO_MEMORY);
    CHECK_EQUAL(send_request(REQUEST_FREE_BYTES, 1, 0).words[0], (6 << 20) - 3 * BYTES);
    send_command(make_command(KERNEL_DOWNLOAD,
                              (struct wire_block){TYPE_D, OTHER_GPU_BUFFER + 1, 0, 1 << 20, 1, 1},
                              NONE, NONE),
                 NULL, 0);
    CHECK(strstr(read_reply(RESPONSE_ABORT).text, "too large"));
    stop_server(EXIT_FAILURE);

    start_server();
    channel_send(&out, REQUEST_PING, NULL, 0, UINT32_MAX);
    CHECK(strstr(read_reply(RESPONSE_ABORT).text, "a length"));
    stop_server(EXIT_FAILURE);

    start_server();
    stop_server(EXIT_SUCCESS);
}

int main(void)
{
    test_blocks();
    test_kernels();
    test_memory();
    return check_status();
}
