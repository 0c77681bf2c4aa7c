#include "src/api/convert.h"

#include "kernels/host/element.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Returns a row-major operand as it is stored: its transpose in column-major order. A vector has
   rows of one element. */
static struct block get_stored_block(const struct call *call, int operand)
{
    const struct block A = call->blocks[operand];
    return make_block(A.type, A.buffer, A.cols, A.rows,
                      call->uses[operand].storage == VECTOR ? 1 : A.ld);
}

struct nan_scan {
    struct block A;
    struct band band;
    atomic_bool found;
};

static void scan_column(int64_t j, void *context)
{
    struct nan_scan *scan = context;
    const struct block A = scan->A;
    const int64_t end = min64(A.rows, j + scan->band.high + 1);
    for (int64_t i = max64(0, j + scan->band.low); i < end; i++) {
        const struct scalar element = get_element(A, i, j);
        if (isunordered(element.re, element.im))
            scan->found = true;
    }
}

static bool has_nan(struct block A, struct band band)
{
    struct nan_scan scan = {A, band, false};
    if (A.rows * A.cols >= 1 << 18)
        thread_pool_run(scan.A.cols, scan_column, &scan);
    else
        for (int64_t j = 0; j < scan.A.cols; j++)
            scan_column(j, &scan);
    return scan.found;
}

int find_nan(const struct call *call)
{
    for (int i = 0; i < call->operand_count; i++) {
        const struct block A = call->blocks[i];
        if (call->uses[i].mode & MODE_READ && A.buffer && A.type != TYPE_INT &&
            (call->row_major
                 ? has_nan(get_stored_block(call, i), transpose_band(get_operand_band(call, i)))
                 : has_nan(A, get_operand_band(call, i))))
            return -call->uses[i].position;
    }
    return 0;
}

void transpose_call(struct call *call)
{
    if (!call->routine->transpose)
        return;
    for (int i = 0; i < call->operand_count; i++)
        if (call->uses[i].storage != VECTOR)
            call->blocks[i] = get_stored_block(call, i);
    call->row_major = false;
    call->uplo = call->uplo == 'L' ? 'U' : 'L';
    call->routine->transpose(call);
}

/* Replaces the buffer of `A` by a new one, or by NULL if `A` is empty or has no buffer. Returns
   false when out of memory. */
static bool allocate_copy(struct block *A)
{
    const bool is_used = A->buffer && A->rows > 0 && A->cols > 0;
    *A = make_block(A->type, NULL, A->rows, A->cols, max64(A->rows, 1));
    if (is_used)
        A->buffer =
            reallocarray(NULL, (size_t)A->cols, (size_t)(A->rows * get_element_size(A->type)));
    return !is_used || A->buffer;
}

/* The adjoint of the stored block is the conjugate of the matrix. That is harmless: from conjugated
   inputs each routine computes conjugated outputs, which copy_to_row_major conjugates again. */
static bool copy_to_column_major(struct block stored, struct block *copy)
{
    const bool allocated = allocate_copy(copy);
    if (copy->buffer)
        host_adjoint(stored, *copy);
    return allocated;
}

static void copy_to_row_major(struct block copy, struct block stored, bool is_written)
{
    if (copy.buffer && is_written)
        host_adjoint(copy, stored);
    free(copy.buffer);
}

/* A pivot beyond 32 bits must not wrap into a valid one. */
static bool convert_pivots_to_int32(const int64_t *pivots64, struct block *pivots32, bool is_read)
{
    const bool allocated = allocate_copy(pivots32);
    for (int64_t i = 0; pivots32->buffer && i < pivots32->rows; i++)
        ((int *)pivots32->buffer)[i] =
            is_read ? (int)max64(-INT_MAX, min64(pivots64[i], INT_MAX)) : 0;
    return allocated;
}

static void convert_pivots_to_int64(struct block pivots32, int64_t *pivots64, bool is_written)
{
    for (int64_t i = 0; is_written && pivots32.buffer && i < pivots32.rows; i++)
        pivots64[i] = ((const int *)pivots32.buffer)[i];
    free(pivots32.buffer);
}

/* A real vector is its own conjugate. */
static bool needs_layout_copy(const struct call *call, int operand)
{
    return call->row_major &&
           (call->uses[operand].storage != VECTOR || is_complex(call->blocks[operand].type));
}

bool convert_operands(const struct intercepted_call *intercepted, struct call *call)
{
    bool is_allocated = true;
    *call = intercepted->call;
    call->row_major = false;
    for (int i = 0; i < call->operand_count; i++) {
        struct block *A = &call->blocks[i];
        if (needs_layout_copy(&intercepted->call, i))
            is_allocated &= copy_to_column_major(get_stored_block(&intercepted->call, i), A);
        else if (intercepted->is_ilp64 && A->type == TYPE_INT)
            is_allocated &= convert_pivots_to_int32(A->buffer, A, call->uses[i].mode & MODE_READ);
    }
    if (!is_allocated)
        convert_results(intercepted, call, false);
    return is_allocated;
}

void convert_results(const struct intercepted_call *intercepted, const struct call *call,
                     bool has_run)
{
    for (int i = 0; i < call->operand_count; i++) {
        const bool is_written = has_run && call->uses[i].mode & MODE_WRITE;
        if (needs_layout_copy(&intercepted->call, i))
            copy_to_row_major(call->blocks[i], get_stored_block(&intercepted->call, i), is_written);
        else if (intercepted->is_ilp64 && call->blocks[i].type == TYPE_INT)
            convert_pivots_to_int64(call->blocks[i], intercepted->call.blocks[i].buffer,
                                    is_written);
    }
}
