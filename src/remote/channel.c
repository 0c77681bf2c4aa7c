#include "src/remote/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Returns the number of bytes read, which is 0 after a failure. */
static size_t read_available(struct channel *channel, void *address, size_t max_bytes)
{
    ssize_t bytes_read = 0;
    channel->is_waiting = true;
    while (!channel->error && bytes_read <= 0 &&
           !(channel->wait_for_input && (channel->error = channel->wait_for_input(channel)))) {
        bytes_read = read(channel->fd, address, max_bytes);
        channel->error = bytes_read == 0 ? EPIPE : bytes_read < 0 && errno != EINTR ? errno : 0;
    }
    channel->is_waiting = false;
    channel->bytes += bytes_read > 0 ? bytes_read : 0;
    return bytes_read > 0 ? (size_t)bytes_read : 0;
}

bool channel_read(struct channel *channel, void *address, size_t bytes)
{
    for (size_t done = 0; done < bytes && !channel->error;) {
        const size_t buffered = channel->end - channel->first, remaining = bytes - done;
        if (buffered > 0) {
            const size_t chunk_bytes = buffered < remaining ? buffered : remaining;
            if (address)
                memcpy((char *)address + done, channel->buffer + channel->first, chunk_bytes);
            channel->first += chunk_bytes;
            done += chunk_bytes;
        } else if (address && remaining >= sizeof channel->buffer) {
            done += read_available(channel, (char *)address + done, remaining);
        } else {
            channel->first = 0;
            channel->end = read_available(channel, channel->buffer, sizeof channel->buffer);
        }
    }
    return !channel->error;
}

bool channel_read_line(struct channel *channel, char *line, size_t size)
{
    size_t length = 0;
    while (length + 1 < size && channel_read(channel, &line[length], 1) && line[length++] != '\n')
        continue;
    line[length] = '\0';
    return !channel->error;
}

static void write_all(struct channel *channel, const char *address, size_t bytes)
{
    for (size_t done = 0; done < bytes && !channel->error;) {
        const ssize_t bytes_written =
            channel->is_socket ? send(channel->fd, address + done, bytes - done, MSG_NOSIGNAL)
                               : write(channel->fd, address + done, bytes - done);
        channel->error = bytes_written < 0 && errno != EINTR ? errno : 0;
        done += bytes_written > 0 ? (size_t)bytes_written : 0;
    }
}

bool channel_flush(struct channel *channel)
{
    write_all(channel, channel->buffer, channel->end);
    channel->end = 0;
    return !channel->error;
}

bool channel_write(struct channel *channel, const void *address, size_t bytes)
{
    channel->bytes += (int64_t)bytes;
    if (address && bytes >= sizeof channel->buffer && channel_flush(channel)) {
        write_all(channel, address, bytes);
        return !channel->error;
    }
    for (size_t done = 0; done < bytes && !channel->error;) {
        const size_t capacity = sizeof channel->buffer - channel->end;
        const size_t chunk_bytes = capacity < bytes - done ? capacity : bytes - done;
        if (address)
            memcpy(channel->buffer + channel->end, (const char *)address + done, chunk_bytes);
        else
            memset(channel->buffer + channel->end, 0, chunk_bytes);
        channel->end += chunk_bytes;
        done += chunk_bytes;
        if (chunk_bytes == capacity)
            channel_flush(channel);
    }
    return !channel->error;
}

bool channel_send(struct channel *channel, enum message_kind kind, const void *body, size_t bytes,
                  size_t payload_bytes)
{
    const struct header header = {kind, (uint32_t)(bytes + payload_bytes)};
    return channel_write(channel, &header, sizeof header) && channel_write(channel, body, bytes);
}

/* Returns the size in bytes of the part of column j within `band`, and sets *first_row to its
   start. */
static size_t get_column_segment(struct block A, struct band band, int64_t j, int64_t *first_row)
{
    *first_row = min64(max64(j + band.low, 0), A.rows);
    return (size_t)(max64(min64(j + band.high + 1, A.rows) - *first_row, 0) *
                    get_element_size(A.type));
}

size_t count_bytes_in_band(struct block A, struct band band)
{
    size_t bytes = 0;
    for (int64_t j = 0, first_row; j < A.cols; j++)
        bytes += get_column_segment(A, band, j, &first_row);
    return bytes;
}

/* Returns A as a single column if its elements are contiguous and all within *band. */
static struct block flatten_if_contiguous(struct block A, struct band *band)
{
    if (A.ld != A.rows || !band_covers_block(*band, A))
        return A;
    *band = make_full_band();
    return get_sub_block(A, 0, 0, A.rows * A.cols, 1);
}

bool channel_read_block(struct channel *channel, struct block A, struct band band)
{
    A = flatten_if_contiguous(A, &band);
    for (int64_t j = 0, first_row; j < A.cols; j++) {
        const size_t bytes = get_column_segment(A, band, j, &first_row);
        channel_read(channel, get_element_address(A, first_row, j), bytes);
    }
    return !channel->error;
}

bool channel_write_block(struct channel *channel, struct block A, struct band band)
{
    A = flatten_if_contiguous(A, &band);
    for (int64_t j = 0, first_row; j < A.cols; j++) {
        const size_t bytes = get_column_segment(A, band, j, &first_row);
        channel_write(channel, get_element_address(A, first_row, j), bytes);
    }
    return !channel->error;
}

const char *sanitize_text(char *text, size_t size)
{
    text[size - 1] = '\0';
    text[strcspn(text, "\r\n")] = '\0';
    for (char *c = text; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return text;
}
