/* A dynamic array. A zero-initialized list is empty. */
#ifndef KERNELS_BASE_LIST_H
#define KERNELS_BASE_LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LIST(T)                                                                                    \
    struct {                                                                                       \
        T *items;                                                                                  \
        int64_t count, capacity;                                                                   \
    }

/* For LIST_ADD: doubles the capacity. `items_member` is the address of the list's `items`, and
   `size` the size of an item. Returns false when out of memory. */
static inline bool list_grow(void *items_member, int64_t *capacity, size_t size)
{
    const int64_t new_capacity = *capacity ? 2 * *capacity : 4;
    void *items;
    memcpy(&items, items_member, sizeof items);
    if (!(items = realloc(items, (size_t)new_capacity * size)))
        return false;
    memcpy(items_member, &items, sizeof items);
    *capacity = new_capacity;
    return true;
}

/* Appends an item. Evaluates to false, with the list unchanged, when out of memory. The item's
   expression must not use the list. */
#define LIST_ADD(list, ...)                                                                        \
    (((list).count < (list).capacity ||                                                            \
      list_grow(&(list).items, &(list).capacity, sizeof(__typeof__(*(list).items)))) &&            \
     ((list).items[(list).count++] = (__VA_ARGS__), true))

/* Deletes item i by moving the last item to index i. */
#define LIST_DELETE(list, i) ((list).items[i] = (list).items[--(list).count])

#define LIST_FREE(list)                                                                            \
    (free((list).items), (list).items = NULL, (list).count = (list).capacity = 0)

#endif
