/* The memory of a problem's operands, and the sentinels in it. */
#include "testing/routines/problem.h"

#include "testing/common/program.h"
#include "testing/common/random.h"
#include "testing/routines/guard_pages.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The number of sentinels before and after a guarded operand. An odd number also misaligns the
   operand. */
enum { MARGIN = 3 };

enum { SMALL_BYTES = 100 << 10 };

/* Host buffers are reused from one problem to the next: page faults and pinning can take longer
   than the routine. */
struct buffer {
    void *memory;
    size_t bytes;
};

struct buffers {
    struct buffer before[OPERAND_COUNT], after[OPERAND_COUNT], pinned[OPERAND_COUNT], original;
};

static struct buffers shared_buffers;

static struct buffers *get_buffers(const struct problem *p)
{
    return p->private_buffers ? p->private_buffers : &shared_buffers;
}

/* A small matrix is always reallocated, so that it lies in the heap as an application's would. */
static char *reserve_buffer(struct buffer *buffer, size_t bytes)
{
    if (!buffer->memory || buffer->bytes < bytes || bytes < SMALL_BYTES) {
        free(buffer->memory);
        *buffer = (struct buffer){malloc(bytes), bytes};
    }
    if (!buffer->memory)
        exit_with_error(EXIT_FAILURE, "no memory for an operand of %.3g GB", 1e-9 * (double)bytes);
    return buffer->memory;
}

static char *reserve_pinned_buffer(struct buffer *buffer, size_t bytes)
{
    if (!buffer->memory || buffer->bytes < bytes) {
        hyla_free(buffer->memory);
        *buffer = (struct buffer){hyla_malloc(HYLA_MEMORY_PINNED, bytes), bytes};
    }
    return buffer->memory;
}

void free_pinned_operands(void)
{
    for (int i = 0; i < OPERAND_COUNT; i++) {
        hyla_free(shared_buffers.pinned[i].memory);
        shared_buffers.pinned[i] = (struct buffer){0};
    }
}

void problem_use_private_buffers(struct problem *p)
{
    p->private_buffers = allocate_or_exit(1, sizeof *p->private_buffers);
}

void problem_free(struct problem *p)
{
    problem_unstage_operands(p);
    for (int i = 0; i < OPERAND_COUNT; i++) {
        free(p->private_buffers->before[i].memory);
        free(p->private_buffers->after[i].memory);
        hyla_free(p->private_buffers->pinned[i].memory);
    }
    free(p->private_buffers->original.memory);
    free(p->private_buffers);
    p->private_buffers = NULL;
}

static size_t get_margin_bytes(const struct problem *p, struct matrix A)
{
    return p->guarded ? MARGIN * get_type_bytes(A.type) : 0;
}

static size_t get_total_bytes(const struct problem *p, struct matrix A)
{
    return max_i64(A.ld * A.n, 1) * get_type_bytes(A.type) + 2 * get_margin_bytes(p, A);
}

/* Writes signalling NaNs. Arithmetic makes such a NaN quiet, and the payload distinguishes adjacent
   elements. */
static void write_sentinels(struct matrix A, struct row_range rows, int64_t j)
{
    char *to = locate_element(A, rows.first, j), *end = locate_element(A, rows.end, j);
    bool is_double = A.type == 'd' || A.type == 'z';
    for (uint32_t count = (uint32_t)(j * A.ld + rows.first); to < end; to += is_double ? 8 : 4) {
        uint64_t nan64 = UINT64_C(0x7ff4000000000000) | count;
        uint32_t nan32 = UINT32_C(0x7fa00000) | (count++ & 0xfffff);
        memcpy(to, is_double ? (void *)&nan64 : (void *)&nan32, is_double ? 8 : 4);
    }
}

struct part {
    struct matrix A;
    char uplo;
    bool with_diagonal;
};

static void poison_column(int64_t j, void *context)
{
    const struct part *part = context;
    write_sentinels(part->A, get_triangle_rows(part->uplo, part->with_diagonal, part->A.m, j), j);
}

void poison_matrix(const struct problem *p, struct matrix A, char uplo, bool with_diagonal)
{
    if (p->guarded)
        parallel_for(A.n, A.m * A.n, poison_column, &(struct part){A, uplo, with_diagonal});
}

void add_operand(struct problem *p, struct operand *operand, char type, int64_t m, int64_t n)
{
    struct matrix A = {type, m, n, p->pad < 0 ? m | 1 : max_i64(m + p->pad, 1), NULL};
    if ((double)A.ld * (double)n > 1e15)
        exit_with_error(EXIT_FAILURE, "no memory for an operand of %.3g elements",
                        (double)A.ld * (double)n);
    A.a = reserve_buffer(&get_buffers(p)->before[operand - p->operands], get_total_bytes(p, A)) +
          get_margin_bytes(p, A);
    *operand = (struct operand){.before = A, .ld = A.ld};

    for (int64_t j = 0; j < n; j++)
        write_sentinels(A, (struct row_range){m, A.ld}, j);
    if (p->guarded) {
        write_sentinels(A, (struct row_range){-MARGIN, 0}, 0);
        write_sentinels(A, (struct row_range){0, MARGIN + (n == 0)}, n);
    }
}

void save_original_matrix(struct problem *p)
{
    struct matrix A = p->a.before;
    p->original = A;
    p->original.a = reserve_buffer(&get_buffers(p)->original, get_total_bytes(p, A));
    parallel_copy(p->original.a, A.a, A.ld * A.n * get_type_bytes(A.type));
}

/* Copies an operand with its margins, or only its span if it has guard pages. */
static void copy_operand(const struct problem *p, const struct operand *operand, void *to,
                         const void *from)
{
    size_t margin = get_margin_bytes(p, operand->before),
           bytes = get_total_bytes(p, operand->before);
    if (operand->fenced)
        margin = 0, bytes = get_span_bytes(operand->before);
    to = (char *)to - margin;
    from = (const char *)from - margin;
    int status = 0;
    if (operand->on_device)
        status = hyla_memcpy(to, from, bytes);
    else if (bytes < (1 << 22))
        memcpy(to, from, bytes);
    else
        parallel_copy(to, from, bytes);
    if (status != 0)
        exit_with_error(EXIT_FAILURE, "hyla_memcpy: %s", hyla_strerror(status));
}

/* A timed problem is restored many times, and a device-to-device copy is much faster than an
   upload. */
static void save_on_device(const struct problem *p, struct operand *operand)
{
    struct hyla_device device;
    size_t bytes = get_total_bytes(p, operand->before);
    if (hyla_device(0, &device) == 0 && bytes < device.memory / 4)
        operand->saved = hyla_malloc(HYLA_MEMORY_DEVICE, bytes);
    if (operand->saved)
        copy_operand(p, operand, operand->saved, operand->data);
}

static bool stage_operand(struct problem *p, int i, enum hyla_memory kind)
{
    struct operand *operand = &p->operands[i];
    size_t margin = get_margin_bytes(p, operand->before),
           bytes = get_total_bytes(p, operand->before);
    operand->after = operand->before;
    if (kind == HYLA_MEMORY_HOST && !operand->written && !p->guarded) {
        operand->data = operand->before.a;
        return true;
    }

    char *host = kind == HYLA_MEMORY_PINNED
                     ? reserve_pinned_buffer(&get_buffers(p)->pinned[i], bytes)
                     : reserve_buffer(&get_buffers(p)->after[i], bytes);
    char *argument = kind == HYLA_MEMORY_DEVICE ? hyla_malloc(kind, bytes) : host;
    if (!host || !argument)
        return false;
    operand->on_device = kind == HYLA_MEMORY_DEVICE;
    operand->after.a = host + margin;
    operand->data = argument + margin;
    copy_operand(p, operand, operand->data, operand->before.a);
    if (operand->on_device && operand->written && !p->guarded)
        save_on_device(p, operand);
    return true;
}

/* Moves an operand from pageable memory to a mapping that ends in guard pages. */
static bool move_before_guard_pages(const struct problem *p, struct operand *operand)
{
    void *memory = allocate_with_guard_pages(operand->before);
    if (!memory)
        return false;
    operand->fenced = true;
    operand->data = memory;
    copy_operand(p, operand, memory, operand->before.a);
    return true;
}

bool needs_device(const char *memory)
{
    return find_word_index("host,fenced", memory) < 0;
}

bool problem_stage_operands(struct problem *p, const char *memory)
{
    const bool fenced = strcmp(memory, "fenced") == 0;
    for (int i = 0; i < OPERAND_COUNT; i++) {
        int64_t kind = fenced ? HYLA_MEMORY_HOST : find_word_index("host,pinned,device", memory);
        if (kind < 0)
            kind = get_random_index(p->seed, i, 3);
        if (!p->operands[i].before.type)
            continue;
        if (!stage_operand(p, i, (enum hyla_memory)kind) ||
            (fenced && !move_before_guard_pages(p, &p->operands[i])))
            return false;
    }
    return true;
}

void problem_unstage_operands(struct problem *p)
{
    for (struct operand *operand = p->operands; operand < p->operands + OPERAND_COUNT; operand++) {
        if (operand->on_device) {
            hyla_free((char *)operand->data - get_margin_bytes(p, operand->before));
            hyla_free(operand->saved);
        }
        if (operand->fenced)
            free_with_guard_pages(operand->data, operand->before);
        operand->on_device = operand->fenced = false;
        operand->data = operand->saved = NULL;
    }
}

void problem_restore(struct problem *p)
{
    for (struct operand *operand = p->operands; operand < p->operands + OPERAND_COUNT; operand++)
        if (operand->written || (p->guarded && operand->data))
            copy_operand(p, operand, operand->data,
                         operand->saved ? operand->saved : operand->before.a);
}

void problem_fetch_results(struct problem *p)
{
    for (struct operand *operand = p->operands; operand < p->operands + OPERAND_COUNT; operand++)
        if ((operand->on_device || operand->fenced) && (operand->written || p->guarded))
            copy_operand(p, operand, operand->after.a, operand->data);
}

struct comparison {
    const struct operand *operand;
    atomic_bool differs;
};

static bool are_rows_unchanged(const struct operand *operand, int64_t first, int64_t end, int64_t j)
{
    return memcmp(locate_element(operand->before, first, j),
                  locate_element(operand->after, first, j),
                  (end - first) * get_type_bytes(operand->before.type)) == 0;
}

static void compare_column(int64_t j, void *context)
{
    struct comparison *comparison = context;
    const struct operand *operand = comparison->operand;
    struct row_range output = {0, 0};
    if (operand->written)
        output = get_triangle_rows(operand->written, !operand->unit_diagonal, operand->before.m, j);
    if (!are_rows_unchanged(operand, 0, output.first, j) ||
        !are_rows_unchanged(operand, output.end, operand->ld, j))
        comparison->differs = true;
}

bool is_operand_intact(const struct problem *p, const struct operand *operand)
{
    struct matrix A = operand->before;
    if (!A.type)
        return true;
    struct comparison comparison = {operand, false};
    parallel_for(A.n, A.ld * A.n, compare_column, &comparison);
    int64_t margin = p->guarded ? MARGIN : 0;
    return !comparison.differs && are_rows_unchanged(operand, -margin, 0, 0) &&
           are_rows_unchanged(operand, 0, margin, A.n);
}
