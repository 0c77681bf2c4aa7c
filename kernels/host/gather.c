/* Gathers and scatters of indexed rows and columns. The columns are divided among the threads. */
#include "kernels/host/operations.h"
#include "kernels/host/thread_pool.h"

#include <string.h>

enum { CHUNK_BYTES = 256 << 10 };

struct gather_context {
    struct block full, packed;
    const int *rows, *cols; /* NULL for all, in order */
    bool scatters;
    int64_t chunk_columns;
};

/* Inlined for each `size`, so that copying an element needs no call of memcpy. */
__attribute__((always_inline)) static inline void copy_rows(const struct gather_context *gather,
                                                            char *full, char *packed, int64_t size)
{
    for (int64_t i = 0; i < gather->packed.rows; i++) {
        char *full_element = full + size * (gather->rows ? gather->rows[i] : i),
             *packed_element = packed + size * i;
        memcpy(gather->scatters ? full_element : packed_element,
               gather->scatters ? packed_element : full_element, (size_t)size);
    }
}

static void copy_columns(int64_t item, void *context)
{
    const struct gather_context *gather = context;
    const int64_t first = item * gather->chunk_columns,
                  size = get_element_size(gather->packed.type);
    for (int64_t j = first; j < min64(first + gather->chunk_columns, gather->packed.cols); j++) {
        char *full = get_element_address(gather->full, 0, gather->cols ? gather->cols[j] : j);
        char *packed = get_element_address(gather->packed, 0, j);
        if (size == 4)
            copy_rows(gather, full, packed, 4);
        else if (size == 8)
            copy_rows(gather, full, packed, 8);
        else
            copy_rows(gather, full, packed, 16);
    }
}

void host_gather(char side, bool scatters, struct block full, struct block indices,
                 struct block packed)
{
    const struct index_lists lists = get_index_lists(side, indices, packed);
    struct gather_context gather = {
        full,
        packed,
        lists.rows < 0 ? NULL : get_element_address(indices, lists.rows, 0),
        lists.cols < 0 ? NULL : get_element_address(indices, lists.cols, 0),
        scatters,
        ceil_div(CHUNK_BYTES, max64(packed.rows, 1) * get_element_size(packed.type))};
    thread_pool_run_copy(ceil_div(packed.cols, gather.chunk_columns), copy_columns, &gather);
}
