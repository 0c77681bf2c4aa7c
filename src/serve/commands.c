/* Validates the client's commands before they reach a GPU. The values in index operands are the
   exception: queues.c validates them immediately before the launch. */
#include "dag/footprint.h"
#include "src/serve/server.h"

/* Sums and products of a few sizes up to this limit fit in 64 bits. */
static const int64_t MAX_EXTENT = INT64_C(1) << 40;

/* In elements, as required for arguments.scratch. */
enum { SCRATCH_ALIGNMENT = 128 };

static bool is_between(int64_t value, int64_t min_value, int64_t max_value)
{
    return value >= min_value && value <= max_value;
}

static const char *check_block(const struct served_buffer *buffer, struct wire_block x,
                               int64_t max_extent, struct block *block)
{
    int64_t end;
    if (!is_between(x.type, TYPE_S, TYPE_INT))
        return "a type is not valid";
    x.ld = x.cols == 1 ? x.rows : x.ld;
    if (!is_between(x.rows, 1, max_extent) || !is_between(x.cols, 1, max_extent) ||
        !is_between(x.ld, x.rows, max_extent) || !is_between(x.offset, 0, MAX_EXTENT))
        return "a size is not valid";
    if (__builtin_mul_overflow(x.cols - 1, x.ld, &end) ||
        end > buffer->bytes / get_element_size((enum type)x.type) - x.offset - x.rows)
        return "an operand is out of bounds";
    *block = (struct block){(enum type)x.type, buffer->memory, x.offset, x.rows, x.cols, x.ld};
    return NULL;
}

static bool is_copy(int kernel)
{
    return kernel == KERNEL_UPLOAD || kernel == KERNEL_DOWNLOAD || kernel == KERNEL_COPY;
}

static const char *check_operand(const struct server *s, const struct command *command, int operand,
                                 struct queue_entry *entry)
{
    const struct served_device *device = &s->devices[command->device];
    const struct wire_block x = command->blocks[operand];
    if (!is_between(x.buffer, 0, MAX_SERVED_BUFFERS - 1) || !s->buffers[x.buffer].device)
        return "a buffer does not exist";
    const struct served_buffer *buffer = &s->buffers[x.buffer];
    if (buffer->device != device) {
        if (entry->kernel != KERNEL_COPY || operand != OPERAND_A ||
            !(device->source_mask >> (buffer->device - s->devices) & 1))
            return "a buffer is on another GPU";
        entry->arguments.from_peer = true;
    }
    return check_block(buffer, x,
                       is_copy(entry->kernel) || operand >= OPERAND_WORK ? MAX_EXTENT : INT32_MAX,
                       get_block_operand(&entry->arguments, operand));
}

/* The operands of a copy or a BLAS kernel may overlap, since they can be different triangles of one
   block. Any other kernel may store indices in its outputs, which therefore must not overlap
   another operand. */
static bool has_aliases(const struct kernel_descriptor *kernel, const struct queue_entry *entry)
{
    const bool may_overlap = is_copy(entry->kernel) || kernel->flops > 0;
    for (int i = 0; i < entry->access_count; i++) {
        for (int j = 0; j < i; j++) {
            const struct block_access x = entry->accesses[i], y = entry->accesses[j];
            const bool is_scratch = entry->arguments.scratch.buffer && i == entry->access_count - 1;
            if ((x.written || y.written) && (!may_overlap || is_scratch) &&
                x.block.buffer == y.block.buffer && footprints_overlap(x.block, y.block))
                return true;
        }
    }
    return false;
}

static bool fits_in_chunk(struct block X)
{
    return X.rows <= WIRE_CHUNK_BYTES / get_element_size(X.type) / X.cols;
}

static const char *check_kernel(const struct server *s, const struct command *command,
                                struct queue_entry *entry)
{
    const enum kernel index = (enum kernel)entry->kernel;
    const struct kernel_descriptor *kernel = get_kernel_descriptor(index);
    struct arguments *x = &entry->arguments;
    /* Whether an operand is used may depend on whether it has a buffer. */
    struct arguments presence = *x;
    presence.b.buffer = command->blocks[OPERAND_B].buffer == NO_BUFFER ? NULL : x;
    presence.scratch.buffer = command->blocks[OPERAND_SCRATCH].buffer == NO_BUFFER ? NULL : x;
    for (int i = 0; i < BLOCK_OPERAND_COUNT; i++) {
        const enum mode mode =
            is_host_operand(index, i) ? 0 : get_operand_mode(kernel, &presence, i);
        const char *error_message = mode ? check_operand(s, command, i, entry) : NULL;
        if (error_message)
            return error_message;
        if (mode)
            entry->accesses[entry->access_count++] =
                (struct block_access){*get_block_operand(x, i), mode & MODE_WRITE};
    }
    if (index == KERNEL_UPLOAD || index == KERNEL_DOWNLOAD) {
        const struct block X = entry->accesses->block;
        *(index == KERNEL_UPLOAD ? &x->a : &x->c) =
            make_block(X.type, NULL, X.rows, X.cols, X.rows);
        if (!fits_in_chunk(X))
            return "a transfer is too large";
    }
    if (get_index_operand(index) >= 0 &&
        !fits_in_chunk(*get_block_operand(x, get_index_operand(index))))
        return "there are too many indices";
    if (x->scratch.buffer && (x->scratch.type != TYPE_D || x->scratch.cols != 1 ||
                              x->scratch.offset % SCRATCH_ALIGNMENT != 0))
        return "the scratch memory is not valid";
    entry->needs_completion = index == KERNEL_DOWNLOAD || has_kernel_result(kernel, x);
    const char *mismatch = find_argument_error(index, kernel, x);
    return mismatch ? mismatch : has_aliases(kernel, entry) ? "operands overlap" : NULL;
}

const char *check_command(const struct server *s, const struct command *x,
                          struct queue_entry *entry)
{
    if (!is_between(x->device, 0, s->device_count - 1) ||
        !is_between(x->queue, 0, QUEUES_PER_DEVICE - 1))
        return "a queue does not exist";
    if (!is_between(x->kernel, 0, EVENT_MARKER) ||
        (x->kernel != EVENT_MARKER && !s->devices[x->device].backend->kernels.run[x->kernel]))
        return "a kernel does not exist";
    if (!is_between(x->arithmetic, ARITHMETIC_NATIVE, ARITHMETIC_ALWAYS_INTEGER) ||
        !is_between(x->first, -INT32_MAX, INT32_MAX) ||
        !is_between(x->band.low, -2 * UNBOUNDED, 2 * UNBOUNDED) ||
        !is_between(x->band.high, -2 * UNBOUNDED, 2 * UNBOUNDED))
        return "an option is not valid";
    *entry = (struct queue_entry){(int)x->kernel,
                                  {x->side, x->uplo, x->transa, x->transb, x->diag, x->norm,
                                   x->hermitian, x->backward, .alpha = x->alpha, .beta = x->beta,
                                   .band = x->band, .first = x->first,
                                   .arithmetic = (enum arithmetic)x->arithmetic},
                                  .needs_completion = true};
    return x->kernel == EVENT_MARKER ? NULL : check_kernel(s, x, entry);
}
