/* Buffered I/O for one direction of a link. stdio is unsuitable: a forked child would flush its
   buffer, and it has no timeout. Functions that return bool return false once the channel has
   failed. One thread at a time may use a channel. */
#ifndef SRC_REMOTE_CHANNEL_H
#define SRC_REMOTE_CHANNEL_H

#include "src/remote/wire.h"

#include <stdatomic.h>

struct channel {
    int fd;
    bool is_socket;         /* if true, writes raise no SIGPIPE */
    int error;              /* an errno value; EPIPE at end of file */
    _Atomic int64_t bytes;  /* total read, or passed to channel_write */
    atomic_bool is_waiting; /* a read of `fd` is in progress */
    /* Optional. Called before each read of `fd`. Returns 0 or an errno value. */
    int (*wait_for_input)(struct channel *channel);
    size_t first, end;
    char buffer[64 << 10];
};

/* Reads exactly `bytes` bytes. Discards them if `address` is NULL. */
bool channel_read(struct channel *channel, void *address, size_t bytes);

/* Reads one line including its newline, or at most size - 1 bytes, and null-terminates `line`. */
bool channel_read_line(struct channel *channel, char *line, size_t size);

/* Writes `bytes` bytes, or zeros if `address` is NULL. They may stay buffered until
   channel_flush. */
bool channel_write(struct channel *channel, const void *address, size_t bytes);
bool channel_flush(struct channel *channel);

/* Writes a message header and `body`. The caller must then write `payload_bytes` more bytes. */
bool channel_send(struct channel *channel, enum message_kind kind, const void *body, size_t bytes,
                  size_t payload_bytes);

/* These count, read and write the elements of A that are within `band`, column by column. A must be
   in host memory to be read or written. */
size_t count_bytes_in_band(struct block A, struct band band);
bool channel_read_block(struct channel *channel, struct block A, struct band band);
bool channel_write_block(struct channel *channel, struct block A, struct band band);

/* Truncates untrusted `text`, a buffer of `size` bytes, at its first line break, and replaces each
   byte that is not printable ASCII by '?'. Returns `text`. */
const char *sanitize_text(char *text, size_t size);

#endif
