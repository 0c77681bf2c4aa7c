/* Row and column interchanges. A short pivot list is applied one swap at a time. A long list is
   composed into a permutation. For rows, each column is permuted while the next is prefetched. For
   columns, the permutation is applied cycle by cycle. */
#include "kernels/host/loops.h"
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <stdlib.h>
#include <string.h>

enum { ITEM_ELEMENTS = 1 << 14 };

/* Compiled into each caller, for an element size that is a constant there. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct move {
    int32_t to, from;
};

struct swaps {
    const int *pivots;
    int64_t count, first;
    bool backward;
    struct block C;
    int64_t item_width; /* columns, or for side 'R' rows */

    /* These are NULL unless the list is composed. */
    int32_t *source;    /* of each row or column */
    char *buffers;      /* for each thread: a column, or for side 'R' `item_width` elements */
    struct move *moves; /* for side 'R', cycle after cycle */
    int64_t move_count;
};

static struct move get_swap(const struct swaps *s, int64_t step)
{
    const int64_t i = s->backward ? s->count - 1 - step : step;
    return (struct move){(int32_t)i, (int32_t)(s->pivots[i] - 1 - s->first)};
}

ALWAYS_INLINE void swap_bytes(char *x, char *y, int64_t size)
{
    char old_x[16], old_y[16];
    memcpy(old_x, x, (size_t)size);
    memcpy(old_y, y, (size_t)size);
    memcpy(x, old_y, (size_t)size);
    memcpy(y, old_x, (size_t)size);
}

ALWAYS_INLINE void swap_rows_in_column(struct swaps s, char *column, const char *next, int64_t size)
{
    for (int64_t step = 0; step < s.count; step++) {
        const struct move rows = get_swap(&s, step);
        __builtin_prefetch(next + rows.from * size, 1, 2);
        if (rows.to != rows.from)
            swap_bytes(column + rows.to * size, column + rows.from * size, size);
    }
}

ALWAYS_INLINE void permute_rows(struct swaps s, char *column, const char *next, int64_t size)
{
    char *buffer = s.buffers + thread_pool_get_thread_id() * s.C.rows * size;
    const int64_t per_line = CACHE_LINE / size;
    int64_t i = 0;
    for (; i + per_line <= s.C.rows; i += per_line) {
        __builtin_prefetch(next + i * size, 1, 2);
#pragma GCC unroll 16
        for (int64_t k = 0; k < per_line; k++)
            memcpy(buffer + (i + k) * size, column + s.source[i + k] * size, (size_t)size);
    }
    for (; i < s.C.rows; i++)
        memcpy(buffer + i * size, column + s.source[i] * size, (size_t)size);
    memcpy(column, buffer, (size_t)(s.C.rows * size));
}

ALWAYS_INLINE void swap_rows_sized(const struct swaps *s, int64_t begin, int64_t end, int64_t size)
{
    for (int64_t j = begin; j < end; j++) {
        char *column = get_element_address(s->C, 0, j);
        const char *next = get_element_address(s->C, 0, min64(j + 1, s->C.cols - 1));
        if (s->source)
            permute_rows(*s, column, next, size);
        else
            swap_rows_in_column(*s, column, next, size);
    }
}

static void swap_rows(int64_t item, void *context)
{
    const struct swaps *s = context;
    const int64_t begin = item * s->item_width, end = min64(begin + s->item_width, s->C.cols);
    if (get_element_size(s->C.type) == 4)
        swap_rows_sized(s, begin, end, 4);
    else if (get_element_size(s->C.type) == 8)
        swap_rows_sized(s, begin, end, 8);
    else
        swap_rows_sized(s, begin, end, 16);
}

static void swap_columns(int64_t item, void *context)
{
    const struct swaps *s = context;
    const int64_t top = item * s->item_width;
    const int64_t bytes = min64(s->item_width, s->C.rows - top) * get_element_size(s->C.type);
    for (int64_t step = 0; step < s->count; step++) {
        const struct move columns = get_swap(s, step);
        if (columns.to == columns.from)
            continue;
        char *x = get_element_address(s->C, top, columns.to);
        char *y = get_element_address(s->C, top, columns.from);
        int64_t done = 0;
        for (; done + 16 <= bytes; done += 16)
            swap_bytes(x + done, y + done, 16);
        for (; done < bytes; done += 4)
            swap_bytes(x + done, y + done, 4);
    }
}

/* The first column of a cycle is saved for the cycle's last move. */
static void cycle_columns(int64_t item, void *context)
{
    const struct swaps *s = context;
    const int64_t top = item * s->item_width, size = get_element_size(s->C.type);
    const size_t bytes = (size_t)(min64(s->item_width, s->C.rows - top) * size);
    char *saved = s->buffers + thread_pool_get_thread_id() * s->item_width * size;
    int32_t first = -1;
    for (const struct move *move = s->moves; move < s->moves + s->move_count; move++) {
        char *to = get_element_address(s->C, top, move->to);
        if (first < 0) {
            first = move->to;
            memcpy(saved, to, bytes);
        }
        memcpy(to, move->from == first ? saved : get_element_address(s->C, top, move->from), bytes);
        first = move->from == first ? -1 : first;
    }
}

static void list_cycles(struct swaps *s)
{
    for (int32_t i = 0; i < s->C.cols; i++) {
        for (int32_t to = i; s->source[to] != to;) {
            const int32_t from = s->source[to];
            s->moves[s->move_count++] = (struct move){to, from};
            s->source[to] = to;
            to = from;
        }
    }
}

/* If an allocation fails, s->source stays NULL and the swaps are applied one at a time. */
static void compose_permutation(struct swaps *s, char side)
{
    const int64_t order = side == 'L' ? s->C.rows : s->C.cols;
    const int64_t buffer_length = side == 'L' ? order : s->item_width;
    s->buffers =
        malloc((size_t)(thread_pool_get_size() * buffer_length * get_element_size(s->C.type)));
    s->moves = side == 'R' ? malloc((size_t)order * sizeof *s->moves) : NULL;
    if (!s->buffers || (side == 'R' && !s->moves) ||
        !(s->source = calloc((size_t)order, sizeof *s->source)))
        return;
    for (int32_t i = 0; i < order; i++)
        s->source[i] = i;
    for (int64_t step = 0; step < s->count; step++) {
        const struct move pair = get_swap(s, step);
        swap_bytes((char *)&s->source[pair.to], (char *)&s->source[pair.from], sizeof *s->source);
    }
    if (side == 'R')
        list_cycles(s);
}

static struct swaps make_swaps(struct block pivots, int64_t first, struct block C)
{
    return (struct swaps){get_element_address(pivots, 0, 0), pivots.rows, first, .C = C};
}

void swap_rows_serial(struct block pivots, int64_t first, struct block C)
{
    struct swaps s = make_swaps(pivots, first, C);
    s.item_width = C.cols;
    swap_rows(0, &s);
}

void host_swap(char side, bool backward, struct block pivots, int64_t first, struct block C)
{
    if (pivots.rows == 0)
        return;
    struct swaps s = make_swaps(pivots, first, C);
    s.backward = backward;
    const int64_t order = side == 'L' ? C.rows : C.cols, length = side == 'L' ? C.cols : C.rows;
    s.item_width =
        max64(max64(ITEM_ELEMENTS / s.count, 512), ceil_div(length, thread_pool_get_size()));
    if (s.count >= 256 && s.count >= order / 4 && length >= 16)
        compose_permutation(&s, side);
    if (side == 'L')
        s.item_width =
            s.source ? max64(ITEM_ELEMENTS / s.count, 8) : max64(ITEM_ELEMENTS / (8 * s.count), 2);
    thread_pool_run_copy(ceil_div(length, s.item_width),
                         side == 'L' ? swap_rows
                         : s.source  ? cycle_columns
                                     : swap_columns,
                         &s);
    free(s.source);
    free(s.moves);
    free(s.buffers);
}

bool host_check_pivots(struct block P, struct block C)
{
    const int *from = get_element_address(P, 0, 0);
    int *to = get_element_address(C, 0, 0);
    bool found = false;
    for (int64_t i = 0; i < P.rows; i++) {
        const bool is_invalid = from[i] < 1 || from[i] > P.rows;
        to[i] = is_invalid ? (int)(i + 1) : from[i];
        found |= is_invalid;
    }
    return found;
}
