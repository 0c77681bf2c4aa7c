/* One kernel call. It is validated when it is enqueued, and again when it runs. */
#include "kernels/emu/emu.h"
#include "kernels/integer/product.h"

#include <inttypes.h>
#include <string.h>

static const char *const operand_names[OPERAND_COUNT] = {"a",    "b",       "c",
                                                         "work", "scratch", "outcome"};

const char *get_descriptor_name(enum kernel kernel)
{
    return host_table->get_descriptor(kernel)->name;
}

static enum status report_violation(const struct operation *operation, int operand,
                                    const char *message)
{
    return set_last_error(STATUS_FAILED, "%s: %s %s", get_descriptor_name(operation->kernel),
                          operand_names[operand], message);
}

/* Validates the location of the block X, and replaces its buffer by an address that the host can
   use. */
static enum status resolve_operand(struct operation *operation, int operand, struct block *X)
{
    if (X->rows < 1 || X->cols < 1)
        return report_violation(operation, operand, "is empty");
    if (X->cols > 1 && X->ld < X->rows)
        return report_violation(operation, operand, "has a leading dimension less than its rows");

    const bool on_host = is_host_operand(operation->kernel, operand) || operand == OPERAND_RESULT;
    const struct allocation *allocation = operation->allocations[operand] =
        acquire_allocation(on_host ? get_element_address(*X, 0, 0) : X->buffer);
    if (!allocation && on_host && operand != OPERAND_RESULT)
        return STATUS_OK;
    if (!allocation || allocation->pinned != on_host)
        return report_violation(operation, operand,
                                on_host ? "is not in pinned memory" : "is not in a device buffer");
    if (allocation->released)
        return report_violation(operation, operand, "is in a released buffer");

    const int64_t size = get_element_size(X->type), base = (char *)X->buffer - allocation->address;
    const int64_t begin = base + X->offset * size;
    const int64_t end = begin + ((X->cols - 1) * X->ld + X->rows) * size;
    if (begin < 0 || end > (int64_t)allocation->bytes)
        return set_last_error(STATUS_FAILED,
                              "%s: %s is out of bounds: bytes %" PRId64 " to %" PRId64
                              " of a buffer of %zu",
                              get_descriptor_name(operation->kernel), operand_names[operand], begin,
                              end, allocation->bytes);
    if (begin % (is_complex(X->type) ? size / 2 : size) != 0)
        return report_violation(operation, operand, "is misaligned");
    X->buffer = allocation->storage + begin;
    X->offset = 0;
    return STATUS_OK;
}

enum status prepare_operation(struct operation *operation, enum kernel kernel,
                              const struct arguments *arguments)
{
    *operation = (struct operation){.kernel = kernel, .arguments = *arguments};
    struct arguments *args = &operation->arguments;
    const struct kernel_descriptor *descriptor = host_table->get_descriptor(kernel);
    const char *mismatch = find_argument_error(kernel, descriptor, args);
    if (mismatch)
        return set_last_error(STATUS_FAILED,
                              "%s: %s (a is %" PRId64 " x %" PRId64 ", b %" PRId64 " x %" PRId64
                              ", c %" PRId64 " x %" PRId64 ", work %" PRId64 ")",
                              get_descriptor_name(kernel), mismatch, args->a.rows, args->a.cols,
                              args->b.rows, args->b.cols, args->c.rows, args->c.cols,
                              args->work.rows);

    struct block result =
        make_block(TYPE_D, args->result, sizeof *args->result / sizeof(double), 1, 1);
    const bool integers = allows_integer_product(kernel, args);
    for (int operand = 0; operand < OPERAND_COUNT; operand++) {
        struct block *X = operand == OPERAND_RESULT ? &result : get_block_operand(args, operand);
        const bool used = operand == OPERAND_RESULT ? descriptor->sets_info || integers
                          : operand == OPERAND_SCRATCH
                              ? integers
                              : get_operand_mode(descriptor, args, operand);
        if (!used)
            *X = (struct block){0};
        else if (resolve_operand(operation, operand, X) != STATUS_OK)
            return STATUS_FAILED;
    }
    if (result.buffer && args->result->info != 0)
        return report_violation(operation, OPERAND_RESULT, "is not zero");
    return STATUS_OK;
}

/* A transfer copies half of its elements before the failure; any other kernel does not start. */
static enum status inject_device_loss(const struct operation *operation)
{
    const enum kernel kernel = operation->kernel;
    struct arguments half = operation->arguments;
    if (kernel == KERNEL_UPLOAD || kernel == KERNEL_DOWNLOAD || kernel == KERNEL_COPY) {
        if (half.c.cols > 1)
            half.a.cols = half.c.cols /= 2;
        else
            half.a.rows = half.c.rows /= 2;
        if (half.c.rows > 0)
            host_table->run[kernel](NULL, kernel, &half);
    }
    return set_last_error(STATUS_FAILED, "HYLA_EMU_FAIL lost the device during %s",
                          get_descriptor_name(kernel));
}

enum status run_operation(struct operation *operation)
{
    const enum kernel kernel = operation->kernel;
    const struct arguments *args = &operation->arguments;
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
        if (operation->allocations[operand] && operation->allocations[operand]->released)
            return report_violation(operation, operand,
                                    "was released while the kernel was in its queue");
    if (!has_valid_indices(kernel, args))
        return report_violation(operation, get_index_operand(kernel),
                                kernel == KERNEL_SWAP ? "holds a pivot that is out of bounds"
                                                      : "holds an index that is out of bounds");
    if (operation->injects_loss)
        return inject_device_loss(operation);

    if (args->work.buffer)
        memset(args->work.buffer, POISON,
               (size_t)(args->work.rows * get_element_size(args->work.type)));
    const bool done = allows_integer_product(kernel, args) && run_integer_product(kernel, args);
    if (!done && host_table->run[kernel](NULL, kernel, args) != STATUS_OK)
        return set_last_error(STATUS_FAILED, "%s: the host could not run it",
                              get_descriptor_name(kernel));
    if (operation->injects_wrong_result)
        host_table->run[KERNEL_SCALE](NULL, KERNEL_SCALE,
                                      &(struct arguments){.alpha = make_real_scalar(1.001),
                                                          .c = get_sub_block(args->c, 0, 0, 1, 1),
                                                          .band = make_full_band()});
    return STATUS_OK;
}

void release_operation(struct operation *operation)
{
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
        unref_allocation(operation->allocations[operand]);
}
